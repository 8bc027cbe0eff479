//! `check`: judges results that another tool wrote.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::device::Machine;
use crate::error::{Error, Exit, Result};
use crate::frameworks::reading::{self, Gathered};
use crate::frameworks::{self, Framework};
use crate::manifest::Manifest;
use crate::names::SuiteId;
use crate::options::{Judging, Shard};
use crate::report::{
    self, Console, Look, Measures, Recorder, RunRecord, Style, SuiteRecord, TestRecord,
};

#[derive(clap::Args)]
pub(super) struct Check {
    /// Where the tests ran: a profile, or a file from `gpu-expect probe --json`
    #[arg(long, env = "GPU_EXPECT_DEVICE", value_name = "DEVICE")]
    device: String,
    /// The files' format [default: told from each file]
    #[arg(long, value_parser = frameworks::ALL.format_parser(), ignore_case = true)]
    format: Option<&'static Framework>,
    /// The suite of tests whose file names none [default: the file's name, without its extension]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// The results are of a filtered run, so min-passed does not apply
    #[arg(long)]
    partial: bool,
    /// The results are part I of N of a run, whose reports `audit` joins
    #[arg(long, env = "GPU_EXPECT_SHARD", value_name = "I/N", value_parser = Shard::parse)]
    shard: Option<Shard>,
    #[command(flatten)]
    judging: Judging,
    /// Result files; none, or `-`, is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl Check {
    pub(super) fn execute(mut self) -> Result<Exit> {
        if self.files.is_empty() {
            self.files.push("-".into());
        }
        let inputs = self
            .files
            .iter()
            .map(PathBuf::as_path)
            .chain(self.device.split(',').map(Path::new));
        report::forget_earlier(&self.judging, inputs)?;
        let (manifest, machine) = (
            Manifest::load(self.judging.file.manifest.as_deref())?,
            Machine::load(&self.device)?,
        );
        manifest.check_labels(&self.judging.labels)?;
        let resolver = manifest
            .on_machine(&machine, &self.judging.labels)?
            .swap_remove(0);
        let run = RunRecord {
            filters: Vec::from_iter(self.partial.then(|| "--partial".into())),
            shard: self.shard,
            ..RunRecord::new(
                machine,
                &self.judging.labels,
                RunRecord::commit_in(manifest.folder()),
            )
        };
        let Gathered {
            mut suites,
            errors,
            warnings,
            ..
        } = match self.gather(&manifest, &run.machine) {
            Ok(gathered) => gathered,
            Err(why) => {
                return Err(Recorder::unstarted(
                    &manifest,
                    &self.judging,
                    "check",
                    run,
                    why,
                ));
            }
        };

        let title = suites
            .keys()
            .next()
            .map_or("check".into(), |first| format!("check-{first}"));
        let console = Console::new(Look {
            style: Style::Notable,
            colour: None,
            show_output: false,
        });
        let mut recorder = Recorder::begin(&manifest, &self.judging, &title, run, console)?;
        let ids: Vec<SuiteId> = suites.keys().map(SuiteId::new).collect();
        let is_part_of_a_run = self.partial || self.shard.is_some();
        let sizes = ids.iter().zip(suites.values()).map(|(id, suite)| {
            let tests = suite.tests.len();
            SuiteRecord::new(
                id,
                (!suite.partial && !is_part_of_a_run).then_some(tests),
                tests,
            )
        });
        recorder.announce("checking", &sizes.collect::<Vec<_>>())?;
        warnings
            .iter()
            .for_each(|warning| recorder.console.warn(warning));
        for (suite, results) in ids.iter().zip(suites.values_mut()) {
            for (name, attempts) in &mut results.tests {
                let name = name.as_str();
                let expected = resolver.expectation(suite, name);
                let expected = expected.map_err(|why| manifest.error([why]))?;
                let (attempts, measures) = (std::mem::take(attempts), Measures::default());
                let test =
                    TestRecord::judged(&manifest, (suite, name), &expected, attempts, measures);
                recorder.result(suite, test, &expected, || None)?;
            }
        }
        for error in errors {
            recorder.error(error)?;
        }
        let tests = ids
            .iter()
            .zip(suites.values())
            .flat_map(|(suite, results)| {
                results.tests.keys().map(move |name| (suite, name.as_str()))
            });
        recorder.finish(tests)
    }

    fn gather<'m>(&self, manifest: &'m Manifest, machine: &Machine) -> Result<Gathered<'m>> {
        if let Some(unlike) = self
            .judging
            .require
            .and_then(|required| machine.unlike(required.0))
        {
            return Err(Error::Environment(unlike));
        }
        let required = self.judging.require.is_some();
        let mut gathered = Gathered {
            skip_output: manifest.skip_output(),
            required,
            ..Gathered::default()
        };
        self.files
            .iter()
            .try_for_each(|file| self.read(file, &mut gathered))?;
        // An empty shard has still run its suite.
        if gathered.suites.is_empty() {
            gathered.suite("");
        }
        if self.partial
            && self.shard.is_none()
            && gathered.suites.values().all(|suite| suite.tests.is_empty())
        {
            gathered.error("", "the results hold no test", "");
        }
        Ok(gathered)
    }

    fn read(&self, path: &Path, into: &mut Gathered) -> Result<()> {
        let is_input = path == Path::new("-");
        let path = if is_input { Path::new("stdin") } else { path };
        into.default_suite = self.suite.clone().unwrap_or_else(|| {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        let formats = frameworks::ALL.formats(self.format);
        let read = match is_input {
            true => reading::read(std::io::stdin().lock(), None, &formats, into),
            false => File::open(path)
                .map_err(|why| why.to_string())
                .and_then(|file| {
                    let length = file.metadata().ok().map(|facts| facts.len());
                    reading::read(file, length, &formats, into)
                }),
        };
        read.map_err(|why| Error::in_file(path, why))
    }
}
