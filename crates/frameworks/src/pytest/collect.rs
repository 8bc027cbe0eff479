//! Has pytest collect, and keeps that process for the first tests.

use model::error::{Error, Result};
use model::outcome::{Attempt, Outcome};
use model::termination::Termination;
use model::text;
use runner::environment::Environment;
use runner::framework::KeptProcess;
use runner::process::{Finished, Invocation};

use super::plugin::Plugin;
use super::protocol::{self, Collected, Settings};

/// Each costs a whole time limit.
const MOST_HANGING_MODULES: usize = 8;
/// pytest's exit status for a bad command line or configuration.
const USAGE_ERROR: Termination = Termination::Status(4);

pub(super) struct Collection {
    pub collected: Collected,
    pub process: KeptProcess,
    /// How each of the settings' `fatal_modules` ended its process.
    pub deaths: Vec<Attempt>,
}

/// Collects with the plugin's settings, as `change` leaves them. A module whose
/// import kills pytest is added to those settings, and pytest is started again.
pub(super) fn collect(
    environment: &Environment,
    invocation: &Invocation,
    plugin: &mut Plugin,
    change: impl Fn(&mut Settings),
) -> Result<Collection> {
    let mut deaths = Vec::new();
    loop {
        let mut prepared = environment.prepare(invocation, environment.all_cards());
        plugin.apply(&mut prepared, &change);
        let mut importing = None;
        let started = KeptProcess::start(environment, &prepared, |kind, text| {
            match kind {
                protocol::IMPORTING => importing = serde_json::from_str::<String>(text).ok(),
                protocol::IMPORTED => importing = None,
                protocol::LISTING => return serde_json::from_str(text).ok(),
                _ => {}
            }
            None
        });
        let finished = match started {
            Ok((collected, process)) => {
                return Ok(Collection {
                    collected,
                    process,
                    deaths,
                });
            }
            Err(finished) => finished,
        };
        let hangs = deaths
            .iter()
            .filter(|death: &&Attempt| death.outcome == Outcome::Timeout)
            .count();
        let is_new = |module: &String| !plugin.settings.fatal_modules.contains(module);
        match importing.filter(|module| is_new(module) && hangs < MOST_HANGING_MODULES) {
            Some(module) => plugin.settings.fatal_modules.push(module),
            None => return Err(did_not_collect(environment, &prepared, &finished)),
        }
        deaths.push(death_at_import(finished));
    }
}

fn death_at_import(finished: Finished) -> Attempt {
    let outcome = match finished.termination {
        Ok(Termination::TimedOut(_)) => Outcome::Timeout,
        _ => Outcome::Crash,
    };
    let message = format!("{} while the module was imported", finished.how());
    Attempt {
        output: finished.output,
        ..Attempt::new(outcome, message)
    }
}

fn did_not_collect(environment: &Environment, failed: &Invocation, finished: &Finished) -> Error {
    let output = text::without_colour(&finished.output);
    if matches!(finished.termination, Ok(USAGE_ERROR)) {
        let said = text::quoted(output.trim());
        return Error::Input(format!("pytest ran no test:\n{}", said.trim_end()));
    }
    let (what, how) = ("pytest did not list its tests.", finished.how());
    Error::Environment(environment.diagnose(what, failed, &how, &output, failed))
}
