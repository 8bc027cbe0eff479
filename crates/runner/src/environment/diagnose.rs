//! One verdict for a broken environment, with what a person needs to find the cause.

use std::path::Path;

use model::text::{clip, one_line, quoted};

use super::probe;
use super::state::Environment;
use crate::process::{Finished, Invocation, run_to_end};

const MAX_FACT_BYTES: usize = 4000;

/// The variables to show. They are named one by one, so that no secret is shown.
const VARIABLES: &[&str] = &[
    "PATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LD_AUDIT",
    "LOADEDMODULES",
    "CUDA_HOME",
    "CUDA_PATH",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_INJECTION64_PATH",
    "CUDA_MPS_PIPE_DIRECTORY",
    "NVIDIA_VISIBLE_DEVICES",
    "NVIDIA_DRIVER_CAPABILITIES",
    "SLURM_JOB_ID",
    "SLURM_JOB_NODELIST",
    "LSB_JOBID",
];

impl Environment {
    /// Describes how `failed` ended. If it has a launcher, `again` is tried without.
    pub fn diagnose(
        &self,
        what: &str,
        failed: &Invocation,
        how: &str,
        output: &str,
        again: &Invocation,
    ) -> String {
        let folder = failed.folder.as_deref().unwrap_or(Path::new("."));
        let folder = std::path::absolute(folder).unwrap_or_default();
        let mut text = format!(
            "the environment is broken, and no test is to blame: {}\n",
            one_line(what)
        );
        text += &fact("command", &failed.to_string());
        text += &fact("working directory", &folder.to_string_lossy());
        text += &fact("ended with", how);

        let mut libraries = self.libraries.clone();
        if !failed.launcher.is_empty() {
            let again = again.without_launcher();
            let direct = run_to_end(&again, &self.token, self.start_limit);
            text += &launcher_facts(failed, &again, &direct);
            if libraries.is_empty() {
                let loaded = direct.frames(probe::LOADED).flat_map(str::lines);
                libraries.extend(loaded.map(String::from));
            }
        }
        if libraries.is_empty() {
            libraries.push("none was seen to load".into());
        }
        text += &fact("CUDA libraries", &libraries.join(", "));

        for name in VARIABLES {
            if let Some(value) = failed.var(name) {
                text += &fact(name, &value.to_string_lossy());
            }
        }
        if output.trim().is_empty() {
            text + "  output: none"
        } else {
            text + "  output:\n" + quoted(output).trim_end()
        }
    }

    /// As [`Self::diagnose`], for a program that runs no test, and so can be tried again as it is.
    pub(super) fn diagnose_helper(
        &self,
        what: &str,
        failed: &Invocation,
        finished: &Finished,
    ) -> String {
        self.diagnose(what, failed, &finished.how(), &finished.output, failed)
    }
}

fn fact(key: &str, value: &str) -> String {
    format!("  {key}: {}\n", one_line(&clip(value, MAX_FACT_BYTES)))
}

/// Which file the launcher of `failed` is, and how `again` did without it.
fn launcher_facts(failed: &Invocation, again: &Invocation, direct: &Finished) -> String {
    let launcher = failed.resolve(failed.launcher[0].as_ref());
    let launcher = match launcher.and_then(|path| path.canonicalize().ok()) {
        Some(path) => path.display().to_string(),
        None => "not found".into(),
    };
    let subject = if again.args == failed.args {
        "it"
    } else {
        "listing its tests"
    };
    let result = if direct.succeeded() {
        format!("{subject} works")
    } else {
        format!("{subject} fails too ({})", direct.how())
    };
    fact("launcher", &launcher) + &fact("without the launcher", &result)
}
