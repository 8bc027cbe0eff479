//! `check`: judges results that another tool wrote.

mod dating;

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use clap::builder::PossibleValue;
use frameworks::formats;
use frameworks::reading::{self, Format, Gathered};
use model::device::Machine;
use model::error::{Error, Exit, Result};
use model::git;
use model::manifest::{Manifest, Resolver};
use model::names::{SuiteId, TestId};
use model::report::{Measures, RunRecord, Shard, SuiteRecord, TestRecord};
use runner::console::{Console, Look, Style};
use runner::options::Judging;
use runner::recording::{self, Recorder, ReportFile};

use super::choices::one_of;

const STANDARD_INPUT: &str = "-";

#[derive(clap::Args)]
pub(super) struct Check {
    /// Where the tests ran: a profile, or a file from `gpu-expect probe --json`
    #[arg(long, env = "GPU_EXPECT_DEVICE", value_name = "DEVICE")]
    device: String,
    /// The files' format [default: told from each file]
    #[arg(long, value_parser = one_of(formats::ALL, format_value), ignore_case = true)]
    format: Option<&'static Format>,
    /// The suite of tests whose file names none, and a further name for the others [default: the
    /// file's name, without its extension]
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
            self.files.push(STANDARD_INPUT.into());
        }
        let files = self.files.iter().map(PathBuf::as_path);
        let inputs = files.chain(self.device.split(',').map(Path::new));
        recording::check_outputs(&self.judging, inputs)?;

        let manifest = Manifest::load(self.judging.file.manifest.as_deref())?;
        let machine = Machine::load(&self.device)?;
        let labels = &self.judging.labels;
        manifest.check_labels(labels)?;
        let resolvers = manifest.on_machine(&machine, labels)?;
        let mut run = RunRecord {
            filters: Vec::from_iter(self.partial.then(|| "--partial".into())),
            shard: self.shard,
            dirty: git::is_dirty(manifest.folder()),
            ..RunRecord::new(machine, labels, manifest.folder())
        };
        let file = ReportFile::open(&self.judging, manifest.folder(), &run)?;
        let gathered = match self.gather(&manifest, &run.machine) {
            Ok(gathered) => gathered,
            Err(why) => {
                let (file, console) = (file.named("check", &run)?, Console::plain());
                let recorder = Recorder::begin(&manifest, &self.judging, file, run, console);
                // Results that cannot be read are those of a run that went wrong.
                return Err(recorder.abandon(why));
            }
        };
        let times: Vec<_> = self.files.iter().map(|file| written_at(file)).collect();
        dating::date(&mut run, &times, manifest.folder());
        self.judge(gathered, run, file, &manifest, &resolvers[0])
    }

    fn judge(
        &self,
        mut gathered: Gathered,
        mut run: RunRecord,
        file: ReportFile,
        manifest: &Manifest,
        resolver: &Resolver,
    ) -> Result<Exit> {
        let ids: Vec<SuiteId> = gathered.suites.keys().map(|id| self.spelled(id)).collect();
        let title = format!("check-{}", ids[0].name);
        let console = Console::new(Look {
            style: Style::Notable,
            colour: None,
            show_output: false,
        });

        let is_whole_run = !self.partial && self.shard.is_none();
        let sizes = ids.iter().zip(gathered.suites.values()).map(|(id, suite)| {
            let tests = suite.tests.len();
            SuiteRecord::new(id, (is_whole_run && !suite.partial).then_some(tests), tests)
        });
        let sizes: Vec<SuiteRecord> = sizes.collect();
        run.suites_hash = RunRecord::hash_of(&sizes);

        let file = file.named(&title, &run)?;
        let mut recorder = Recorder::begin(manifest, &self.judging, file, run, console);
        recorder.announce("checking", &sizes)?;
        for warning in &gathered.warnings {
            recorder.console.warn(warning);
        }

        let (mut names, mut all_matches) = (Vec::new(), Vec::new());
        for (suite, results) in ids.iter().zip(gathered.suites.values_mut()) {
            for (name, attempts) in results.take_tests() {
                let matches = manifest.matching_in(suite, &name);
                let expected = resolver.decide(&matches, suite, &name);
                let expected = expected.map_err(|why| manifest.error([why]))?;
                let measures = Measures::default();
                let test = TestRecord::judged(
                    manifest,
                    TestId { suite, test: &name },
                    &expected,
                    attempts,
                    measures,
                );
                recorder.result(suite, test, &expected, || None)?;
                names.push(name.name);
                all_matches.extend(matches);
            }
        }
        for error in gathered.errors {
            recorder.error(error)?;
        }
        recorder.finish(names.iter().map(String::as_str), all_matches)
    }

    /// The suite with what `--suite` adds. That takes no spelling away.
    fn spelled(&self, suite: &SuiteId) -> SuiteId {
        match (self.suite.as_deref(), &self.files[..]) {
            // With several files, one's name would also stand for the others' tests.
            (Some(given), [file]) if given == suite.name && file != STANDARD_INPUT => {
                suite.also_named(Some(&stem(file)))
            }
            (given, _) => suite.also_named(given),
        }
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
        let is_input = path == STANDARD_INPUT;
        let shown = if is_input { Path::new("stdin") } else { path };
        into.default_suite = self.suite.clone().unwrap_or_else(|| stem(shown));
        let formats = match self.format {
            Some(named) => std::slice::from_ref(named),
            None => formats::ALL,
        };
        let length = regular_file(path).map(|file| file.len());
        let read = match is_input {
            true => reading::read(std::io::stdin().lock(), length, formats, into),
            false => File::open(path)
                .map_err(|why| why.to_string())
                .and_then(|file| reading::read(file, length, formats, into)),
        };
        read.map_err(|why| Error::in_file(shown, why))
    }
}

fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

/// The facts of an input, unless it is a pipe or a device.
fn regular_file(path: &Path) -> Option<Metadata> {
    let path = match path == STANDARD_INPUT {
        true => Path::new("/dev/stdin"),
        false => path,
    };
    path.metadata().ok().filter(Metadata::is_file)
}

/// A pipe's results are as new as its reading.
fn written_at(path: &Path) -> SystemTime {
    let modified = regular_file(path).and_then(|file| file.modified().ok());
    modified.unwrap_or_else(SystemTime::now)
}

fn format_value(format: &Format) -> PossibleValue {
    let value = PossibleValue::new(format.name).help(format.about);
    value.aliases(format.aliases)
}
