//! Charges each of a checker's findings to its test.
//!
//! A finding may come late, or only at exit, and valgrind reports each place
//! once. So the order of the output is only a hint. A checked process's results
//! wait for its end, and a finding counts against a test that it ran alone.

use std::collections::HashSet;

use model::error::Result;
use model::outcome::{Attempt, Outcome};
use model::report::ErrorRecord;
use model::termination::Termination;

use super::state::{Runner, Unplaced};
use crate::batch::{Conclusion, Effect, Rerun, TestIndex};
use crate::checker::{Finding, FindingParser, Said};
use crate::framework::Feed;
use crate::process::run_watching;
use crate::process::{Piece, Then};

impl Runner<'_, '_> {
    /// The effects of a process that can be acted on now.
    pub(super) fn checked_effects(
        &mut self,
        index: usize,
        termination: Option<Termination>,
    ) -> Result<Vec<Effect>> {
        let process = &mut self.processes[index];
        let effects = process.batch.take_effects();
        if process.parser.is_none() {
            return Ok(effects);
        }
        let (held, mut effects): (Vec<_>, Vec<_>) = effects.into_iter().partition(|effect| {
            matches!(
                effect,
                Effect::Concluded(..) | Effect::Requeue(..) | Effect::FailedAtExit { .. }
            )
        });
        process.held.extend(held);
        if let Some(termination) = termination {
            let just_started = effects.iter().filter(|effect| match effect {
                Effect::Started(test) => process.top_of(*test) == *test,
                _ => false,
            });
            let started = process.started.len() + just_started.count();
            effects.extend(self.settle(index, termination, started)?);
        }
        Ok(effects)
    }

    /// Gives the held effects of a process that has ended, with its findings charged.
    /// `started` is the number of tests that began in it.
    fn settle(
        &mut self,
        index: usize,
        termination: Termination,
        started: usize,
    ) -> Result<Vec<Effect>> {
        let process = &mut self.processes[index];
        let (program, mut held) = (process.program, std::mem::take(&mut process.held));
        let checking = &self.context.checking[program];
        let parser = process.parser.take().expect("it is checked");
        let said = parser.finish(termination);
        let writer = (&process.invocation, process.child.id());
        checking.log(&said.log, writer, &mut self.findings.log_files)?;
        // An experiment of `--blame` repeats tests whose findings are known.
        if process.jobs().any(|job| !job.prelude().is_empty()) && started > 1 {
            return Ok(held);
        }

        // One that did harm must not run again, and its result stands.
        let (mut harmful, mut ran) = (Vec::new(), Vec::new());
        for effect in &held {
            match effect {
                Effect::Concluded(test, _) if process.job(*test).is_none() => {}
                Effect::Concluded(test, conclusion) if conclusion.did_harm => harmful.push(*test),
                Effect::Concluded(test, _) => ran.push(*test),
                _ => {}
            }
        }
        if said.needs_excuse {
            checking.excuses_no_cuda.set(true);
            return Ok(self.run_again(index, held, &[ran]));
        }

        let findings = self.findings_of_tests(index, said, &mut held)?;
        let is_whole = self.context.programs[program].feed() == Feed::Itself;
        let only = harmful.last().or(ran.last()).filter(|_| started <= 1);
        let name = |test: &TestIndex| self.processes[index].batch.name(*test).to_owned();
        let (mut hints, mut charged) = (Vec::new(), HashSet::new());
        for finding in findings {
            let culprit = only
                .copied()
                .or(finding.during.filter(|test| harmful.contains(test)));
            let key = (program, finding.identity());
            let unplaced = self.findings.unplaced.entry(key).or_default();
            if let Some(conclusion) = conclusion_of(&mut held, culprit) {
                let is_only_a_status = is_whole && checking.may_set_status();
                let first = charged.insert(culprit).then_some(is_only_a_status);
                charge(conclusion, &finding.text, first);
                unplaced
                    .retain(|one| !culprit.is_some_and(|test| one.suspects.contains(&name(&test))));
            } else {
                hints.push(finding.during);
                unplaced.push(Unplaced {
                    text: finding.text,
                    suspects: ran.iter().chain(&harmful).map(name).collect(),
                });
            }
        }

        // A process that died was never searched for leaks.
        let is_unchecked = !harmful.is_empty() && !ran.is_empty();
        if started <= 1 || (hints.is_empty() && !is_unchecked) {
            return Ok(held);
        }
        let mut cohorts = split_at_suspects(&ran, &hints);
        if cohorts.len() == 1 && !is_unchecked {
            cohorts = ran.chunks(ran.len().div_ceil(2)).map(Vec::from).collect();
        }
        self.keep_failures(index, &held, &ran);
        Ok(self.run_again(index, held, &cohorts))
    }

    /// A test that failed in this company may well pass in the next.
    fn keep_failures(&mut self, index: usize, held: &[Effect], tests: &[TestIndex]) {
        for effect in held {
            if let Effect::Concluded(test, conclusion) = effect
                && conclusion
                    .attempts
                    .iter()
                    .any(|attempt| attempt.outcome.is_failure())
                && tests.contains(test)
                && let Some(job) = self.processes[index].job_mut(*test)
                && job.attempts.is_empty()
            {
                job.attempts.clone_from(&conclusion.attempts);
            }
        }
    }

    /// The findings that some test of the process must have made. Notes go into `held`,
    /// and an exit status that the findings explain is taken out of it.
    fn findings_of_tests(
        &mut self,
        index: usize,
        said: Said,
        held: &mut Vec<Effect>,
    ) -> Result<Vec<Finding>> {
        let program = self.processes[index].program;
        for finding in &said.dismissed {
            self.findings
                .unplaced
                .remove(&(program, finding.identity()));
        }
        for note in said.notes() {
            match conclusion_of(held, note.during) {
                Some(conclusion) => conclusion.notes.push(note.text.clone()),
                None => held.push(Effect::Note(note.text.clone())),
            }
        }

        let mut findings = said.findings;
        // A checker whose words we cannot read may still fail the process.
        for effect in held.iter() {
            if let Effect::FailedAtExit { output, .. } = effect
                && findings.is_empty()
                && said.lacks_summary
            {
                findings.push(Finding::new(format!(
                    "its checker failed the process\n{output}"
                )));
            }
        }
        held.retain(|effect| findings.is_empty() || !matches!(effect, Effect::FailedAtExit { .. }));

        if findings.iter().any(|finding| finding.during.is_none()) {
            self.find_those_of_no_test(index)?;
        }
        if let Some(known) = self.findings.of_no_test.get(&program) {
            findings.retain(|finding| !known.contains(&finding.identity()));
        }
        Ok(findings)
    }

    /// Drops the results of these tests. Each cohort gets a process of its own.
    fn run_again(
        &mut self,
        index: usize,
        held: Vec<Effect>,
        cohorts: &[Vec<TestIndex>],
    ) -> Vec<Effect> {
        let process = &mut self.processes[index];
        let mut again = HashSet::new();
        for cohort in cohorts {
            self.findings.cohorts += 1;
            for test in cohort {
                if let Some(job) = process.job_mut(*test) {
                    job.cohort = self.findings.cohorts;
                    again.insert(*test);
                }
            }
        }
        let kept = held.into_iter().filter_map(|effect| match effect {
            Effect::Concluded(test, _) if again.contains(&test) => {
                Some(Effect::Requeue(test, Rerun::InAnyProcess))
            }
            Effect::Concluded(test, _) if again.contains(&process.top_of(test)) => None,
            Effect::FailedAtExit { .. } => None,
            effect => Some(effect),
        });
        kept.collect()
    }

    /// Lists the program's tests under its checker, once. What that finds is no test's.
    fn find_those_of_no_test(&mut self, index: usize) -> Result<()> {
        let (program, cards) = (self.processes[index].program, self.processes[index].cards);
        let (listed, environment) = (&self.context.programs[program], self.context.environment);
        if listed.feed() == Feed::Itself || self.findings.of_no_test.contains_key(&program) {
            return Ok(());
        }
        let checking = &self.context.checking[program];
        let mut listing = environment.prepare(&listed.program.invocation, cards);
        checking.apply(&listed.program.invocation, &mut listing);
        listed.adapter.list_only(&mut listing);

        let mut parser = FindingParser::new(checking);
        let mut see = |piece: &Piece| {
            if let Piece::Text(text) = piece {
                text.split_inclusive('\n')
                    .for_each(|line| _ = parser.text(line, None));
            }
            Then::default()
        };
        let finished = run_watching(
            &listing,
            &environment.token,
            environment.start_limit,
            &mut see,
        );
        let said = parser.finish(finished.termination.unwrap_or(Termination::Stopped));

        let known = self.findings.of_no_test.entry(program).or_default();
        for finding in said
            .findings
            .into_iter()
            .filter(|one| known.insert(one.identity()))
        {
            let message = "a finding is made even where no test runs";
            self.results
                .recorder
                .error(ErrorRecord::of(listed.suite(), message, finding.text))?;
        }
        Ok(())
    }

    /// No more tests will run.
    pub(super) fn report_unplaced_findings(&mut self) -> Result<()> {
        for ((program, identity), mut all) in std::mem::take(&mut self.findings.unplaced) {
            let known = self.findings.of_no_test.get(&program);
            if let Some(Unplaced { text, .. }) = all.pop()
                && !known.is_some_and(|known| known.contains(&identity))
            {
                let message = "a finding was made that no test makes alone";
                let suite = self.context.programs[program].suite();
                self.results
                    .recorder
                    .error(ErrorRecord::of(suite, message, text))?;
            }
        }
        Ok(())
    }
}

/// Each test during which a finding was printed by itself, and the runs of others between them.
fn split_at_suspects(tests: &[TestIndex], hints: &[Option<TestIndex>]) -> Vec<Vec<TestIndex>> {
    let is_suspect = |test: &TestIndex| hints.contains(&Some(*test));
    let cohorts = tests.chunk_by(|a, b| !is_suspect(a) && !is_suspect(b));
    cohorts.map(Vec::from).collect()
}

fn conclusion_of(held: &mut [Effect], wanted: Option<TestIndex>) -> Option<&mut Conclusion> {
    held.iter_mut().find_map(|effect| match effect {
        Effect::Concluded(test, conclusion) if Some(*test) == wanted => Some(&mut **conclusion),
        _ => None,
    })
}

/// Each finding is a failure of its own, so an entry for one does not accept another.
///
/// `first` is set for a test's first finding, and says whether a failure of the test may be
/// no more than the checker's exit status.
fn charge(conclusion: &mut Conclusion, text: &str, first: Option<bool>) {
    let attempts = &mut conclusion.attempts;
    match (
        attempts
            .iter()
            .position(|attempt| attempt.outcome.is_failure()),
        first,
    ) {
        (None, _) => {
            attempts.truncate(1);
            (attempts[0].outcome, attempts[0].message) = (Outcome::Fail, text.to_owned());
        }
        (Some(at), Some(_)) if conclusion.did_harm => {
            // An entry that names only the signal must not accept the finding.
            let how = std::mem::replace(&mut attempts[at].message, text.to_owned());
            conclusion
                .notes
                .extend(how.lines().next().map(String::from));
        }
        (Some(at), Some(true)) => attempts[at].message = text.to_owned(),
        (Some(_), _) => attempts.push(Attempt::further_failure(text.to_owned())),
    }
}
