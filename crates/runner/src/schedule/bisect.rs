//! Finds out whether a test failed because of the tests before it, and of which.
//!
//! It is a state machine over places in the list of those tests. Each
//! experiment is one process: some of them, and then the victim.

/// A bisect makes no more experiments than this.
const MOST_EXPERIMENTS: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Next {
    /// Run these tests, then the victim, and tell whether it failed.
    Run(Vec<usize>),
    Done(Cause),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    FailsAlone,
    /// It passed alone, and also after the very same tests.
    DoesNotRepeat,
    /// It passes alone, and fails after these. `is_smallest` says that it needs
    /// every one of them.
    FailsAfter {
        tests: Vec<usize>,
        is_smallest: bool,
    },
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Alone,
    Replay,
    /// The victim fails after the first `enough` candidates and the culprits,
    /// and not after the first `too_few` and the culprits.
    Halving {
        too_few: usize,
    },
    /// Do the culprits that are known suffice?
    CulpritsOnly,
}

#[derive(Debug)]
pub(super) struct Bisect {
    stage: Stage,
    /// With this many of the first tests, and the culprits, the victim fails.
    enough: usize,
    /// Tests without which it passes. They all come after the first `enough`.
    culprits: Vec<usize>,
    /// Whether to go on from "the tests before it" to "these very tests".
    names_culprits: bool,
    pub experiments: usize,
}

impl Bisect {
    /// The victim failed after `predecessors` other tests. The first experiment runs it alone.
    pub(super) fn new(predecessors: usize, names_culprits: bool) -> Self {
        Self {
            stage: Stage::Alone,
            enough: predecessors,
            culprits: Vec::new(),
            names_culprits,
            experiments: 1,
        }
    }

    /// Takes the result of the last experiment.
    pub(super) fn next(&mut self, has_failed: bool) -> Next {
        match (self.stage, has_failed) {
            (Stage::Alone, true) => Next::Done(Cause::FailsAlone),
            (Stage::Alone, false) if self.enough == 0 => Next::Done(Cause::DoesNotRepeat),
            (Stage::Alone, false) => self.run(Stage::Replay, self.enough),
            (Stage::Replay, false) => Next::Done(Cause::DoesNotRepeat),
            (Stage::Replay, true) if !self.names_culprits => self.done(false),
            (Stage::Replay, true) | (Stage::CulpritsOnly, false) => self.halve(0),
            (Stage::Halving { too_few }, true) => {
                self.enough = too_few.midpoint(self.enough);
                self.halve(too_few)
            }
            (Stage::Halving { too_few }, false) => self.halve(too_few.midpoint(self.enough)),
            (Stage::CulpritsOnly, true) => {
                self.enough = 0;
                self.done(true)
            }
        }
    }

    fn halve(&mut self, too_few: usize) -> Next {
        if self.enough - too_few > 1 {
            return self.run(Stage::Halving { too_few }, too_few.midpoint(self.enough));
        }
        // That one test makes the difference.
        self.enough -= 1;
        self.culprits.insert(0, self.enough);
        match self.enough {
            0 => self.done(true),
            _ => self.run(Stage::CulpritsOnly, 0),
        }
    }

    fn run(&mut self, stage: Stage, first: usize) -> Next {
        if self.experiments == MOST_EXPERIMENTS {
            return self.done(false);
        }
        self.stage = stage;
        self.experiments += 1;
        Next::Run(self.with_culprits(first))
    }

    fn done(&self, is_smallest: bool) -> Next {
        let tests = self.with_culprits(self.enough);
        Next::Done(Cause::FailsAfter { tests, is_smallest })
    }

    fn with_culprits(&self, first: usize) -> Vec<usize> {
        (0..first).chain(self.culprits.iter().copied()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cause for a victim that fails after all of `causes`, and the experiments made.
    fn bisect_for(predecessors: usize, causes: &[usize]) -> (Cause, usize) {
        let (mut bisect, mut before) = (Bisect::new(predecessors, true), Vec::new());
        loop {
            match bisect.next(causes.iter().all(|cause| before.contains(cause))) {
                Next::Run(tests) => before = tests,
                Next::Done(cause) => return (cause, bisect.experiments),
            }
        }
    }

    fn smallest(tests: &[usize]) -> Cause {
        Cause::FailsAfter {
            tests: tests.to_vec(),
            is_smallest: true,
        }
    }

    #[test]
    fn one_culprit_is_found_wherever_it_is() {
        for culprit in 0..199 {
            let (cause, experiments) = bisect_for(199, &[culprit]);
            assert_eq!(cause, smallest(&[culprit]));
            assert!(experiments <= 11, "{experiments} for {culprit}");
        }
    }

    #[test]
    fn a_pair_is_found_wherever_it_is() {
        for (first, second) in
            (0..40).flat_map(|second| (0..second).map(move |first| (first, second)))
        {
            assert_eq!(
                bisect_for(40, &[first, second]).0,
                smallest(&[first, second])
            );
        }
    }

    #[test]
    fn at_the_limit_it_gives_a_set_that_still_fails() {
        let causes: Vec<usize> = (0..200).step_by(5).collect();
        let (Cause::FailsAfter { tests, is_smallest }, experiments) = bisect_for(200, &causes)
        else {
            panic!("the failure repeats");
        };
        assert_eq!((is_smallest, experiments), (false, MOST_EXPERIMENTS));
        assert!(tests.len() < 200 && causes.iter().all(|cause| tests.contains(cause)));
    }
}
