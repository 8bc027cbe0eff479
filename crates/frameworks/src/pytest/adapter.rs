//! Starts further pytest processes, and decodes what the plugin says.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use model::capture::Capture;
use model::outcome::Outcome;
use model::termination::Termination;
use model::text;
use runner::batch::{Channel, Decoder, Event, OnFault, Protocol, Sink, TestEnd};
use runner::framework::{Adapter, Feed, Placement};
use runner::process::Invocation;
use serde::de::DeserializeOwned;

use super::names;
use super::plugin::Plugin;
use super::protocol::{self, Collected, End, Request, WorkerExit};

/// A variable takes 128 KiB. Names grow as JSON, and their files come too.
const IN_A_VARIABLE: Feed = Feed::Arguments(40_000);

pub(super) struct Workers {
    plugin: Plugin,
    feed: Feed,
    /// Each selected name, and its file.
    files: HashMap<String, PathBuf>,
}

impl Workers {
    pub(super) fn new(plugin: Plugin, collected: &Collected) -> Self {
        let tests = collected.tests.iter().filter(|test| test.selected);
        let tests = tests.map(|test| (test.name.clone(), collected.files[test.file].clone()));
        let modules = collected.uncollected.iter();
        let modules = modules.map(|module| (module.name.clone(), module.file.clone()));
        // mpirun gives standard input to one rank only.
        let takes_input = collected.has_input && plugin.settings.may_fork;
        Self {
            plugin,
            feed: if takes_input {
                Feed::Input
            } else {
                IN_A_VARIABLE
            },
            files: tests.chain(modules).collect(),
        }
    }

    /// How a worker's collection differs from the listing, if it does.
    fn difference(&self, collected: &Collected) -> Option<String> {
        if collected.is_partial {
            return None;
        }
        let listed: BTreeSet<&str> = self.files.keys().map(String::as_str).collect();
        let found: BTreeSet<&str> = collected.selected().collect();
        let sides = [("lacks", &listed - &found), ("also has", &found - &listed)];
        let sides = sides.iter().filter(|(_, names)| !names.is_empty());
        let sides: Vec<String> = sides
            .map(|(verb, names)| format!("{verb} {}", text::some_of(names, 3)))
            .collect();
        (!sides.is_empty()).then(|| sides.join(", and "))
    }
}

impl Adapter for Workers {
    fn protocol(&self) -> Protocol {
        Protocol {
            channel: Channel::Private,
            on_fault: OnFault::Leaves,
            ..Protocol::PLAIN
        }
    }

    fn feed(&self, _launched: bool) -> Feed {
        self.feed
    }

    fn keeps_fixtures(&self) -> bool {
        true
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], placement: Placement) {
        self.plugin.apply(invocation, |settings| {
            if self.feed != Feed::Input {
                settings.tests = Some(tests.iter().map(|test| (*test).to_owned()).collect());
            }
            if placement.is_alone {
                let files = tests.iter().map(|test| self.files.get(*test).cloned());
                settings.files = files.collect();
                settings.may_fork = false;
            }
        });
    }

    fn select_for_debugger(&self, invocation: &mut Invocation, test: &str, _: Placement) {
        self.plugin
            .apply(invocation, |settings| settings.debugged = Some(test.into()));
        // Ours go last, but before any `--`.
        let arguments = &mut invocation.args;
        let end = arguments.iter().position(|word| word == "--");
        let end = end.unwrap_or(arguments.len());
        let ours = ["--capture=no", "--continue-on-collection-errors"];
        arguments.splice(end..end, ours.map(Into::into));
    }

    fn request(&self, tests: &[&str], is_last: bool) -> Vec<u8> {
        let request = serde_json::to_string(&Request { tests, is_last });
        (request.expect("names are plain text") + "\n").into_bytes()
    }

    fn decoder(&self, _: &[&str]) -> Box<dyn Decoder + '_> {
        Box::new(Frames {
            workers: self,
            running: None,
            has_timed_out: false,
            captures: Vec::new(),
        })
    }

    fn list_only(&self, invocation: &mut Invocation) {
        self.plugin
            .apply(invocation, |settings| settings.tests = Some(Vec::new()));
    }

    fn rerun_arguments(&self, tests: &[&str]) -> Vec<String> {
        // A node id starts from the root folder, and an argument from here.
        let here = std::env::current_dir().unwrap_or_default();
        let argument = |test: &&str| match self.files.get(*test) {
            Some(file) => names::with_path(test, &names::relative(file, &here)),
            None => (*test).to_owned(),
        };
        tests.iter().map(argument).collect()
    }
}

struct Frames<'a> {
    workers: &'a Workers,
    running: Option<String>,
    /// pytest-timeout has said that it ends the process.
    has_timed_out: bool,
    captures: Vec<PathBuf>,
}

impl Decoder for Frames<'_> {
    fn frame(&mut self, kind: &str, text: &str, sink: &mut dyn Sink) {
        match kind {
            protocol::NOTE => parse(text).into_iter().for_each(|note| sink.note(note)),
            protocol::CAPTURES => self.captures.extend(parse::<PathBuf>(text)),
            protocol::START => (self.running, self.has_timed_out) = (parse(text), false),
            protocol::END => self.running = None,
            protocol::REPLACED => self.end_if_timed_out(sink),
            _ => {}
        }
        if let Some(event) = self.event(kind, text) {
            sink.event(event);
        }
    }

    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        self.has_timed_out |= text.contains("+++ Timeout +++");
        sink.output(text);
    }

    fn finish(&mut self, _: Termination, sink: &mut dyn Sink) {
        for path in std::mem::take(&mut self.captures) {
            let captured = std::fs::read(&path).unwrap_or_default();
            self.text(&String::from_utf8_lossy(&captured), sink);
            // The folder goes at the end of the run anyway.
            let _ = std::fs::remove_file(path);
        }
        self.end_if_timed_out(sink);
    }
}

impl Frames<'_> {
    /// With the method `thread`, pytest-timeout prints the stacks and exits.
    fn end_if_timed_out(&mut self, sink: &mut dyn Sink) {
        if let Some(name) = self.running.take().filter(|_| self.has_timed_out) {
            sink.event(Event::End(TestEnd::new(
                name,
                Outcome::Timeout,
                "pytest-timeout ended it",
            )));
            sink.event(Event::ExitExplained);
        }
    }
    fn event(&self, kind: &str, text: &str) -> Option<Event<'static>> {
        Some(match kind {
            protocol::IMPORTED => Event::Progress,
            protocol::LISTING => match self.workers.difference(&parse(text)?) {
                Some(difference) => collected_other_tests(&difference),
                None => Event::Progress,
            },
            protocol::UNKNOWN => {
                collected_other_tests(&format!("lacks {}", parse::<String>(text)?))
            }
            protocol::START => Event::Start(parse::<String>(text)?.into()),
            protocol::END => Event::End(test_end(parse(text)?)),
            protocol::ERROR => Event::Error(parse(text)?),
            protocol::FINISHED => Event::Finished,
            protocol::SPENT => Event::Spent,
            protocol::REPLACED => Event::Replaced(parse::<WorkerExit>(text)?.into()),
            _ => return None,
        })
    }
}

fn parse<T: DeserializeOwned>(text: &str) -> Option<T> {
    serde_json::from_str(text).ok()
}

fn test_end(end: End) -> TestEnd<'static> {
    let further = end.further_failures.into_iter();
    TestEnd {
        further_failures: further.map(Capture::ends_of).collect(),
        duration: Duration::try_from_secs_f64(end.seconds).ok(),
        ..TestEnd::new(end.name, end.outcome, Capture::ends_of(end.message))
    }
}

fn collected_other_tests(difference: &str) -> Event<'static> {
    Event::Fatal(format!(
        "a pytest worker collected other tests than the listing did: it {difference}.\n\
         Test ids must be the same in every process. Look for ids made of random values, \
         addresses, times, or the cards that a process sees."
    ))
}
