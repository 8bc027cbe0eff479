//! The end of a run: its gates, the explanation of each red, and its exit code.

use anstyle::AnsiColor;
use model::error::{Error, Exit, Result};
use model::finding::Level;
use model::manifest::Match;
use model::report::{EndRecord, ErrorRecord, Record, SuiteRecord};
use model::text::{clip, one_line, quoted};
use model::{github, markdown};

use super::gates::Gates;
use super::recorder::{MOST_EXPLAINED, Recorder};
use super::{file, naming};

impl<'m> Recorder<'m> {
    /// As [`Self::abandon`], for a run that never reached the suites that it was meant to run.
    pub fn abandon_unbegun(mut self, meant: &[SuiteRecord], error: Error) -> Error {
        // The first error is the one to tell.
        let _ = meant
            .iter()
            .try_for_each(|suite| self.file.write(&Record::Suite(suite)));
        let is_refusal = matches!(error, Error::Input(_) | Error::Manifest(_));
        let refused = is_refusal && !self.file.has_replaced;
        self.break_off(error, refused)
    }

    /// Ends a run that could not go on. No test is blamed, and no audit takes an
    /// older run for the newest.
    pub fn abandon(self, error: Error) -> Error {
        self.break_off(error, false)
    }

    fn break_off(mut self, error: Error, refused: bool) -> Error {
        self.explain_reds(std::iter::empty());
        self.explain_errors();
        self.console.line("");
        // The first error is the one to tell.
        let _ = self
            .error(ErrorRecord::new("", error.to_string(), ""))
            .and_then(|()| self.close(error.exit(), refused));
        github::annotate(
            Level::Error,
            &self.manifest.source.path,
            None,
            "gpu-expect could not run the tests",
            &error.to_string(),
        );
        error
    }

    /// `names` and `matches` are those of all the suites' tests, selected or not.
    pub fn finish<'n>(
        mut self,
        names: impl Iterator<Item = &'n str> + Clone,
        matches: impl IntoIterator<Item = Match<'m>>,
    ) -> Result<Exit> {
        if !self.run.skipped
            && self.run.run_id.is_none()
            && self.tally.done() >= self.tally.selected
        {
            self.apply_gates(names.clone(), matches)?;
        }
        let exit = Exit::red_if(self.is_red());
        self.explain_reds(names);
        self.explain_errors();
        self.point_to_update();
        self.close(exit, false)?;
        if exit == Exit::Red {
            self.console.line(&format!(
                "\nreport: {}",
                one_line(&self.file.path.to_string_lossy())
            ));
        }
        let (word, colour) = if exit == Exit::Red {
            ("FAILED", AnsiColor::Red)
        } else {
            ("ok", AnsiColor::Green)
        };
        let summary = self.summary();
        self.console.line(&format!(
            "\ntest result: {}. {summary}\n",
            self.console.paint(colour, word)
        ));
        self.console.flush();
        if exit == Exit::Red || self.run.run_id.is_none() {
            self.tell_github(word, &summary);
        }
        Ok(exit)
    }

    /// Applies what holds only for the suites that ran in full.
    fn apply_gates<'n>(
        &mut self,
        names: impl Iterator<Item = &'n str> + Clone,
        matches: impl IntoIterator<Item = Match<'m>>,
    ) -> Result<()> {
        let gates = Gates {
            manifest: self.manifest,
            suites: &self.suites,
        };
        let (mut shortfalls, warnings) = (gates.shortfalls(), gates.warnings(names, matches));
        let is_any_off = gates.is_any_off();
        // A filter may well pick only tests that the manifest withholds.
        let must_execute =
            self.run.filters.is_empty() || (self.tally.ignored > 0 && !self.may_only_skip);
        let is_idle = self.tally.executed == self.fixtures && self.errors.is_empty();
        if must_execute && is_idle && self.run.shard.is_none() {
            let message = "no test was executed, so nothing was shown to work";
            match self.fixtures {
                0 => shortfalls.push(message.into()),
                // An audit applies each gate again, and cannot tell a fixture from a test.
                _ => self.error(ErrorRecord::new(
                    "",
                    format!("{message}; only fixtures ran"),
                    "",
                ))?,
            }
        }
        if is_any_off && self.run.shard.is_none() && !self.run.rerun && !self.may_only_skip {
            self.console.warn(
                "min-passed is off, since only some tests were selected; \
                 if they are the whole suite, give `run` the option --full",
            );
        }
        for warning in warnings.iter().take(MOST_EXPLAINED) {
            self.console.warn(warning);
        }
        if warnings.len() > MOST_EXPLAINED {
            let more = warnings.len() - MOST_EXPLAINED;
            self.console.warn(&format!(
                "and {more} more; `gpu-expect lint REPORT` finds them"
            ));
        }
        for message in shortfalls {
            self.error(ErrorRecord {
                gate: true,
                ..ErrorRecord::new("", message, "")
            })?;
        }
        Ok(())
    }

    fn explain_errors(&mut self) {
        for error in self.errors.iter().take(MOST_EXPLAINED) {
            let suite = if error.suite.is_empty() {
                String::new()
            } else {
                format!("{}: ", error.suite)
            };
            let text = format!(
                "\n{}: {}\n{}",
                self.console.paint(AnsiColor::Red, "error"),
                one_line(&(suite + &error.message)),
                quoted(&error.output)
            );
            self.console.line(text.trim_end());
        }
    }

    fn close(&mut self, exit: Exit, refused: bool) -> Result<()> {
        if let Some(events) = &self.events {
            events.suite_ended(
                exit != Exit::Green,
                self.tally.filtered_out,
                self.began.elapsed(),
            );
        }
        for ((path, suites), junit) in self.junit_files.iter().zip(self.junit.iter().cycle()) {
            let labels: Vec<String> = suites.iter().map(|suite| self.suite_label(suite)).collect();
            naming::create(path)
                .and_then(|out| junit.write(&self.run, &labels, out))
                .map_err(|why| file::unwritable(path, &why))?;
        }
        self.file.write(&Record::End(&EndRecord {
            exit: exit as u8,
            refused,
        }))?;
        self.file.flush()
    }

    fn summary(&self) -> String {
        let text = self.tally.summary(self.errors.len());
        let mark = if self.run.simulated {
            " (SIMULATED)"
        } else if self.run.skipped {
            " (NO DEVICE: nothing was tested)"
        } else {
            ""
        };
        format!(
            "{text}finished in {:.2}s{mark}",
            self.began.elapsed().as_secs_f64()
        )
    }

    fn tell_github(&self, word: &str, summary: &str) {
        let reds = self
            .reds
            .iter()
            .map(|red| (&*red.label, red.cause.line, &*red.headline, &*red.message));
        let all = reds.chain(
            self.errors
                .iter()
                .map(|error| ("(no test)", None, &*error.message, &*error.output)),
        );
        for (label, line, headline, detail) in all.clone().take(github::MOST_ANNOTATIONS) {
            github::annotate(
                Level::Error,
                &self.manifest.source.path,
                line,
                label,
                &format!("{headline}\n{detail}"),
            );
        }
        github::summarise(|| {
            let rows = all.map(|(label, _, headline, detail)| {
                [label, headline, &clip(detail, 300)]
                    .map(markdown::text)
                    .to_vec()
            });
            let table = if self.is_red() {
                markdown::table(&["test", "verdict", "failure"], rows)
            } else {
                String::new()
            };
            format!(
                "### gpu-expect on {}: {word}\n\n{summary}\n\n{table}",
                markdown::text(&self.run.machine.title())
            )
        });
    }
}
