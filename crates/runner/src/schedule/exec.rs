//! `exec`: any command, in the environment that a test would have.

use std::process::ExitStatus;

use model::checker::Checker;
use model::error::{Error, Result};
use model::manifest::Manifest;
use model::text::count;

use super::foreground::Foreground;
use crate::console::Console;
use crate::environment::Environment;
use crate::options::Options;
use crate::pool::{Card, CardSet, Pool, Request};
use crate::process::Invocation;

/// Runs `command` on `gpus` idle cards, or on all of them.
pub fn exec(
    manifest: Option<&Manifest>,
    options: &Options,
    command: &Invocation,
    gpus: Option<usize>,
) -> Result<ExitStatus> {
    let mut environment = Environment::survey(manifest, options, command)?;
    if let Some(manifest) = manifest {
        let checker = Checker::of(&Vec::from_iter(command.words()));
        let resolvers = manifest.under(checker, &environment.machine, &options.judging.labels)?;
        environment.withhold(&resolvers)?;
    }
    let mut console = Console::on_stderr();
    for warning in environment.skipped.iter().chain(&environment.warnings) {
        console.warn(warning);
    }
    console.flush();
    if environment.needs_guard(false) {
        let name = command.program.to_string_lossy();
        environment.check_guard(std::iter::once((&*name, command)))?;
    }

    let pool = pool_of_whole_cards(&environment);
    let request = Request {
        slots: 1,
        gpus: cards_to_lease(&environment, gpus)? as u32,
        memory: 0,
        card_sizes: Vec::new(),
        exclusive: true,
        allowed: CardSet::first(pool.cards().len()),
    };
    let foreground =
        Foreground::lease(&environment, pool, &request, options.leasing.lock_timeout.0)?;
    let mut prepared = foreground.prepare(command);
    prepared.launcher.clone_from(&command.launcher);
    // No time limit would end the wait.
    prepared.set(native::guard::MAY_LEAVE_WORK, "1");
    let _inner_locks = environment.share_lease(&mut prepared)?;
    foreground.run(&prepared)
}

fn cards_to_lease(environment: &Environment, wanted: Option<usize>) -> Result<usize> {
    let offered = environment.machine.devices.len();
    match wanted {
        Some(wanted) if wanted > offered => Err(Error::Environment(format!(
            "--gpus asks for {}, but this machine offers {offered}",
            count(wanted, "GPU")
        ))),
        wanted => Ok(wanted.unwrap_or(offered)),
    }
}

/// With no device, it has one card that stands for none.
fn pool_of_whole_cards(environment: &Environment) -> Pool {
    let devices = &environment.machine.devices;
    let card = |index: usize| {
        let uuid = devices.get(index).and_then(|device| device.uuid.clone());
        Card {
            uuid: uuid.unwrap_or_else(|| index.to_string()),
            slots: 1,
            memory: 0,
        }
    };
    Pool::new((0..devices.len().max(1)).map(card).collect())
}
