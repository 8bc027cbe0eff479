//! Adds up what the guard counted while one test ran.

/// One report of the guard's, about one process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub allocations: u64,
    pub live_before: u64,
    pub peak: u64,
    pub live_after: u64,
}

/// What a test used, over all of its processes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub allocations: u64,
    /// The most that was live at once, above what was live at its start.
    pub peak_bytes: u64,
    /// How much more was live after it than before.
    pub leaked_bytes: u64,
    /// How much less was live after it than before.
    pub released_bytes: u64,
}

/// The counts of each process of a test, by process id.
#[derive(Debug, Default)]
pub(super) struct Meter(Vec<(u32, Counts)>);

impl Meter {
    pub(super) fn add(&mut self, pid: u32, counts: Counts) {
        let Some((_, total)) = self.0.iter_mut().rev().find(|(id, _)| *id == pid) else {
            return self.0.push((pid, counts));
        };
        total.allocations = total.allocations.saturating_add(counts.allocations);
        total.peak = total.peak.max(counts.peak);
        total.live_after = counts.live_after;
    }

    /// Ranks are copies of one test, so the worst of them is held to its
    /// limits. Helper processes are part of the test, and add up.
    pub(super) fn total(&self, has_ranks: bool) -> Usage {
        let each =
            |figure: fn(&Counts) -> u64| self.0.iter().map(move |(_, counts)| figure(counts));
        let sum = |figure| each(figure).fold(0, u64::saturating_add);
        let limited = |figure| {
            if has_ranks {
                each(figure).max().unwrap_or(0)
            } else {
                sum(figure)
            }
        };
        Usage {
            allocations: limited(|counts| counts.allocations),
            peak_bytes: sum(|counts| counts.peak.saturating_sub(counts.live_before)),
            leaked_bytes: limited(|counts| counts.live_after.saturating_sub(counts.live_before)),
            released_bytes: limited(|counts| counts.live_before.saturating_sub(counts.live_after)),
        }
    }
}

/// The tests of one process whose allocations are still live.
#[derive(Debug, Default)]
pub(super) struct Leaks(Vec<(String, u64)>);

impl Leaks {
    /// Less than this is a cache or a handle, and explains no lack of memory.
    const MUCH: u64 = 1 << 20;
    const MOST_NAMED: usize = 10;

    pub(super) fn record(&mut self, test: &str, usage: Usage) {
        if usage.leaked_bytes > 0 {
            self.0.push((test.to_owned(), usage.leaked_bytes));
        }
        // Counts do not say whose memory was freed. The newest is likeliest.
        let mut released = usage.released_bytes;
        while let Some((_, held)) = self.0.last_mut().filter(|_| released > 0) {
            let part = released.min(*held);
            (*held, released) = (*held - part, released - part);
            if *held == 0 {
                self.0.pop();
            }
        }
    }

    /// The tests that hold most of it, the largest first.
    pub(super) fn holders(&self) -> Vec<String> {
        let mut leaks: Vec<_> = self.0.iter().collect();
        leaks.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
        let total = leaks
            .iter()
            .map(|(_, bytes)| *bytes)
            .fold(0, u64::saturating_add);
        let largest = leaks.first().map_or(0, |(_, bytes)| *bytes);
        leaks
            .into_iter()
            .take_while(|(_, bytes)| total >= Self::MUCH && *bytes >= largest / 20)
            .take(Self::MOST_NAMED)
            .map(|(test, _)| test.clone())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helper_processes_add_up_and_ranks_do_not() {
        let mut meter = Meter::default();
        for (pid, allocations) in [(1, 2), (2, 4), (1, 3)] {
            meter.add(
                pid,
                Counts {
                    allocations,
                    ..Counts::default()
                },
            );
        }
        assert_eq!(meter.total(false).allocations, 9);
        assert_eq!(meter.total(true).allocations, 5);
    }

    #[test]
    fn freed_memory_is_taken_from_the_newest_leak() {
        let mut leaks = Leaks::default();
        for (test, leaked, released) in [("a", 4, 0), ("b", 8, 0), ("c", 2, 0), ("d", 0, 7)] {
            let usage = Usage {
                leaked_bytes: leaked << 20,
                released_bytes: released << 20,
                ..Usage::default()
            };
            leaks.record(test, usage);
        }
        assert_eq!(leaks.holders(), ["a", "b"]);
    }
}
