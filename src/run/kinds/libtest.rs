//! An unmodified Rust test binary, driven through libtest's JSON events.

use super::program::{Program, listing};
use super::worker::{self, Worker};
use crate::environment::Environment;
use crate::error::Result;
use crate::pool::CardSet;
use crate::process::{Ending, Invocation, Piece};
use crate::results::libtest_json::{self, Line};
use crate::results::panic;
use crate::run::suite::{Adapter, Event, Feed, Suite, Test};

struct Libtest;

fn speak_json(invocation: &mut Invocation, more: &[&str]) {
    // Any value unlocks libtest's JSON. This one unlocks nothing in a rustc that a test starts.
    if invocation.var("RUSTC_BOOTSTRAP").is_none() {
        invocation.set("RUSTC_BOOTSTRAP", "-1");
    }
    invocation.args = ["-Zunstable-options", "--format=json"]
        .iter()
        .chain(more)
        .map(Into::into)
        .collect();
}

pub(super) fn list(program: Program, environment: &Environment) -> Result<Suite> {
    let selection = program.selection()?;
    let mut invocation = program.invocation.clone();
    Libtest.list_only(&mut invocation);
    let (mut tests, is_ours) = listing(&invocation, environment, |lines| {
        let mut tests = Vec::new();
        for text in lines {
            match libtest_json::parse(text).map(|(_, line)| line) {
                Some(Line::Discovered(name, ignored)) => {
                    tests.push(Test::listed(name.into_owned(), ignored))
                }
                Some(Line::Listed) => return Some((tests, text.contains(worker::LISTING_KEY))),
                _ => {}
            }
        }
        None
    })?;
    selection.apply(&mut tests);
    let adapter: Box<dyn Adapter> = if is_ours {
        Box::new(Worker)
    } else {
        Box::new(Libtest)
    };
    Ok(Suite {
        name: program.name,
        invocation: program.invocation,
        adapter,
        tests,
        rerun: program.rerun,
    })
}

impl Adapter for Libtest {
    fn feed(&self, launched: bool) -> Feed {
        if launched {
            Feed::ONE_ARGUMENT
        } else {
            Feed::Arguments(512 << 10)
        }
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], _: &Environment, _: CardSet) {
        assert!(
            !tests.is_empty(),
            "--exact with no names would run every test"
        );
        // We capture the output ourselves: what libtest holds is lost when a test aborts.
        speak_json(
            invocation,
            &[
                "--test-threads=1",
                "--nocapture",
                "--include-ignored",
                "--exact",
            ],
        );
        invocation.args.extend(tests.iter().map(Into::into));
    }

    fn event<'a>(&self, piece: &Piece<'a>) -> Option<(&'a str, Event<'a>)> {
        let Piece::Text(text) = *piece else {
            return None;
        };
        let (before, line) = libtest_json::parse(text)?;
        let event = match line {
            Line::Started(name) => Event::Start(name),
            Line::Ended {
                name,
                outcome,
                message,
                ..
            } => Event::End(name, outcome, message),
            Line::Finished { .. } => Event::Finished,
            Line::Began(_) => Event::Noise,
            _ => return None,
        };
        Some((before, event))
    }

    fn failure(&self, test: &str, output: &str) -> Option<String> {
        panic::message(test, output)
    }

    fn failing_exit(&self) -> Option<Ending> {
        Some(Ending::Status(101))
    }

    fn list_only(&self, invocation: &mut Invocation) {
        speak_json(invocation, &["--list"]);
    }

    fn rerun_arguments(&self, test: &str) -> Vec<String> {
        Worker.rerun_arguments(test)
    }
}
