//! Drives an unmodified Rust test binary through libtest's JSON events.

use model::error::{Error, Result};
use runner::batch::{Decoder, Event, Protocol, Sink};
use runner::console::Style;
use runner::framework::{
    Adapter, Feed, ListedProgram, Lister, Placement, Preferences, Program, ProgramKind, Test,
};
use runner::harness::arguments::Arguments;
use runner::harness::worker::{self, Worker};
use runner::process::Invocation;
use runner::rust_panic;

use super::json::{self, JsonEvent};
use crate::running::Exclusions;

pub struct Libtest;

impl ProgramKind for Libtest {
    fn signs(&self) -> &[&str] {
        &[
            "force-run-in-process",
            "test_main_static",
            worker::LISTING_KEY,
        ]
    }

    fn owns_main(&self) -> bool {
        true
    }

    fn preferences(&self, program: &Program, style: Style) -> Result<Preferences> {
        arguments_of(program)?.preferences(style)
    }

    fn list(&self, mut program: Program, lister: &Lister) -> Result<ListedProgram> {
        let arguments = arguments_of(&program)?;
        let mut invocation = program.invocation.clone();
        ask_for_json(&mut invocation, &["--list"]);
        let (mut tests, release) = lister.run(&invocation, parse_listing)?;
        let adapter: Box<dyn Adapter> = match release {
            None => Box::new(LibtestAdapter {
                exclusions: Exclusions::among(&tests),
            }),
            Some(release) if release == worker::RELEASE => Box::new(Worker),
            Some(release) => {
                // The first release gave only the number 1.
                let (theirs, ours) = (release.as_str().unwrap_or("0.1.0"), worker::RELEASE);
                let why = format!(
                    "it is built on gpu-expect {theirs}, and this command is {ours}. Use one release \
                     for both, or run that target with a bare `cargo test`"
                );
                return Err(Error::in_file(&program.invocation.program, why));
            }
        };
        arguments.select(&mut tests);
        program.rerun.extend(arguments.for_rerun());
        Ok(ListedProgram::new(program, adapter, tests))
    }
}

fn arguments_of(program: &Program) -> Result<Arguments> {
    let given = program.invocation.args.iter().cloned();
    Arguments::parse_for(&program.suite.name, given).map_err(|why| {
        let why = why.to_string();
        let why = why.trim_start_matches("error: ").trim_end();
        Error::Input(format!("the tests' arguments: {why}"))
    })
}

/// The tests, and for our own harness, its release.
fn parse_listing(printed: &str) -> Option<(Vec<Test>, Option<serde_json::Value>)> {
    let mut tests = Vec::new();
    for text in printed.lines() {
        match json::parse(text).map(|(_, line)| line) {
            Some(JsonEvent::Discovered(name, ignored)) => tests.push(Test {
                ignored,
                ..Test::new(name)
            }),
            Some(JsonEvent::Listed(release)) => return Some((tests, release)),
            _ => {}
        }
    }
    None
}

/// Replaces the arguments with those for JSON output, and `more`.
fn ask_for_json(invocation: &mut Invocation, more: &[&str]) {
    // Any value unlocks libtest's JSON. To a rustc that a test starts, this one
    // names a crate that does not exist, and so changes nothing.
    if invocation.var("RUSTC_BOOTSTRAP").is_none() {
        invocation.set("RUSTC_BOOTSTRAP", "gpu_expect_libtest_json");
    }
    let arguments = ["-Zunstable-options", "--format=json"].iter().chain(more);
    invocation.args = arguments.map(Into::into).collect();
}

/// Drives one binary.
struct LibtestAdapter {
    exclusions: Exclusions,
}

impl Adapter for LibtestAdapter {
    fn protocol(&self) -> Protocol {
        Protocol {
            failure_status: Some(101),
            failure_text: rust_panic::message,
            ..Protocol::PLAIN
        }
    }

    fn feed(&self, launched: bool) -> Feed {
        let room = if launched {
            Feed::ONE_ARGUMENT_BYTES
        } else {
            512 << 10
        };
        self.exclusions.feed(room)
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], _: Placement) {
        assert!(
            !tests.is_empty(),
            "--exact with no names would run every test"
        );
        // We capture the output ourselves: what libtest holds is lost when a test aborts.
        let flags = [
            "--test-threads=1",
            "--nocapture",
            "--report-time",
            "--include-ignored",
            "--exact",
        ];
        ask_for_json(invocation, &flags);
        // libtest compares each of its tests with each name, so the shorter list is
        // much the quicker.
        match self.exclusions.shorter_than(tests) {
            Some(others) => {
                let skips = others.iter().map(|name| format!("--skip={name}").into());
                invocation.args.extend(skips);
            }
            None => invocation.args.extend(tests.iter().map(Into::into)),
        }
    }

    fn select_for_debugger(&self, invocation: &mut Invocation, test: &str, _: Placement) {
        let arguments = [
            "--test-threads=1",
            "--nocapture",
            "--include-ignored",
            "--exact",
            test,
        ];
        invocation.args = arguments.map(Into::into).into();
    }

    fn decoder(&self, _: &[&str]) -> Box<dyn Decoder> {
        Box::new(JsonDecoder)
    }

    fn end_markers(&self) -> &[&str] {
        &[r#"{ "type": "test", "name": ""#]
    }

    fn list_only(&self, invocation: &mut Invocation) {
        ask_for_json(invocation, &["--list"]);
    }

    fn rerun_arguments(&self, tests: &[&str]) -> Vec<String> {
        Worker.rerun_arguments(tests)
    }
}

struct JsonDecoder;

impl Decoder for JsonDecoder {
    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        let Some((before, line)) = json::parse(text) else {
            return sink.output(text);
        };
        let event = match line {
            JsonEvent::Began(tests) => Event::Announced(tests),
            JsonEvent::Started(name) => Event::Start(name),
            JsonEvent::Ended(end, _) => Event::End(end),
            JsonEvent::Finished(_) => Event::Finished,
            JsonEvent::Discovered(..) | JsonEvent::Listed(_) => return sink.output(text),
        };
        sink.line(text, before, event);
    }
}
