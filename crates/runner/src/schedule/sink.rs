//! Passes a decoder's events to the batch, with the time at which they were read.

use std::time::Duration;

use model::debug;

use crate::batch::{Batch, Event, Sink};
use crate::console::Console;

pub(super) struct LiveSink<'s, 'a> {
    pub batch: &'s mut Batch<'a>,
    now: Duration,
    echo: Option<&'s mut Console>,
    pub plan_subtest: Option<&'s mut PlanSubtest<'s>>,
}

/// Takes a subtest's name, and its top-level test's.
type PlanSubtest<'s> = dyn FnMut(&mut Batch, &str, &str) -> Option<()> + 's;

impl<'s, 'a> LiveSink<'s, 'a> {
    pub(super) fn new(
        batch: &'s mut Batch<'a>,
        now: Duration,
        echo: Option<&'s mut Console>,
    ) -> Self {
        Self {
            batch,
            now,
            echo,
            plan_subtest: None,
        }
    }

    pub(super) fn echo(&mut self, text: &str) {
        if let Some(console) = self.echo.as_mut().filter(|_| !text.is_empty()) {
            console.raw(text);
        }
    }
}

impl Sink for LiveSink<'_, '_> {
    fn output(&mut self, text: &str) {
        self.echo(text);
        self.batch.output(text);
    }

    fn note(&mut self, text: String) {
        self.batch.note(text);
    }

    fn event(&mut self, event: Event) -> bool {
        if let Event::Replaced(termination) = &event {
            debug!("a forked worker ended ({termination}), and another takes over");
        }
        if let (Event::StartSubtest(name, held_by), Some(plan)) = (&event, &mut self.plan_subtest)
            && let Some(top) = held_by.last()
        {
            plan(self.batch, name, top);
        }
        self.batch.event(event, self.now)
    }
}
