//! One verdict for a broken environment, with what a person needs to find the cause.

use std::path::Path;

use super::Environment;
use crate::device::probe;
use crate::error::Result;
use crate::process::{Invocation, run_to_end};
use crate::text::{clip, count, one_line, quoted, size};

/// Named one by one, so that no secret is ever shown.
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
    /// What `doctor` adds to a survey: the checks that a run would make next, and a line for each.
    pub(crate) fn examine(&self, like: &Invocation) -> Result<Vec<String>> {
        let mut lines = self.machine.header();
        lines.extend(self.libraries.iter().map(|path| format!("library: {path}")));
        if !like.launcher.is_empty() {
            let ranks = self
                .ranks
                .map_or("an unknown number of ranks".into(), |ranks| {
                    count(ranks, "rank")
                });
            lines.push(format!(
                "launcher: {ranks}; cards are chosen by {}",
                if self.launcher_places {
                    "the launcher"
                } else {
                    "gpu-expect"
                }
            ));
        }
        lines.extend(
            self.folder_for_leases()?
                .map(|folder| format!("locks: {}", folder.display())),
        );
        lines.push(
            match self
                .guard
                .as_ref()
                .map(|guard| (guard, self.check_launcher(guard, like)))
            {
                None => "guard: off".into(),
                Some((guard, Ok(()))) => format!("guard: a budget of {}", size(guard.budget())),
                Some((_, Err(why))) if self.needs_guard(false) => {
                    return Err(super::unguarded("the probe", &why));
                }
                Some(_) => {
                    "guard: it does not attach, so `max-allocs` and watches cannot work".into()
                }
            },
        );
        lines.extend(
            self.skipped
                .iter()
                .chain(&self.warnings)
                .map(|warning| format!("warning: {warning}")),
        );
        Ok(lines)
    }

    /// Describes how `failed` ended. If it has a launcher, `again` is tried without.
    pub(crate) fn diagnose(
        &self,
        what: &str,
        failed: &Invocation,
        how: &str,
        output: &str,
        again: &Invocation,
    ) -> String {
        let mut text = format!(
            "the environment is broken, and no test is to blame: {}\n",
            one_line(what)
        );
        let mut fact = |key: &str, value: &str| {
            text += &format!("  {key}: {}\n", one_line(&clip(value, 4000)))
        };
        fact("command", &failed.to_string());
        let folder = std::path::absolute(failed.folder.as_deref().unwrap_or(Path::new(".")))
            .unwrap_or_default();
        fact("working directory", &folder.to_string_lossy());
        fact("ended with", how);
        let mut libraries = self.libraries.clone();
        if let Some(launcher) = failed.launcher.first() {
            let resolved = failed
                .resolve(launcher.as_ref())
                .and_then(|path| path.canonicalize().ok());
            fact(
                "launcher",
                &resolved.map_or("not found".into(), |path| {
                    path.to_string_lossy().into_owned()
                }),
            );
            let again = again.without_launcher();
            let direct = run_to_end(&again, &self.token, self.start_limit, &mut |_| {});
            let subject = if again.args == failed.args {
                "it"
            } else {
                "listing its tests"
            };
            let result = if direct.succeeded() {
                "works".into()
            } else {
                format!("fails too ({})", direct.how())
            };
            fact("without the launcher", &format!("{subject} {result}"));
            libraries.extend(
                direct
                    .frames(probe::LOADED)
                    .filter(|_| self.libraries.is_empty())
                    .flat_map(str::lines)
                    .map(String::from),
            );
        }
        fact(
            "CUDA libraries",
            &if libraries.is_empty() {
                "none was seen to load".into()
            } else {
                libraries.join(", ")
            },
        );
        for (name, value) in VARIABLES
            .iter()
            .filter_map(|name| Some((name, failed.var(name)?)))
        {
            fact(name, &value.to_string_lossy());
        }
        text + if output.trim().is_empty() {
            "  output: none".into()
        } else {
            format!("  output:\n{}", quoted(output))
        }
        .trim_end()
    }
}
