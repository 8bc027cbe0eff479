//! Ends a child whose processes fill the host's memory, by whatever means.
//!
//! It needs no hook. It looks at `/proc` as seldom as it can: the less room is left,
//! the sooner it looks again.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use model::termination::Termination;
use rustix::process::{Pid, Signal, kill_process};

use super::supervisor::parent_of;

/// Faster than a GB10's allocations, or any memset.
const FASTEST_BYTES_PER_SECOND: f64 = 32e9;
const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub(super) struct Watchdog {
    root: u32,
    budget: u64,
    pub next_look: Instant,
    /// Whether each process descends from `root`. That does not change, since the root adopts orphans.
    is_ours: HashMap<u32, bool>,
    last: Option<Sample>,
}

/// In bytes.
#[derive(Clone, Copy)]
struct Sample {
    /// What our processes hold.
    held: u64,
    /// What the host has left.
    available: u64,
}

impl Watchdog {
    pub(super) fn new(root: u32, budget: u64) -> Self {
        Self {
            root,
            budget,
            // Most processes end sooner.
            next_look: Instant::now() + 5 * SHORTEST_PAUSE,
            is_ours: HashMap::new(),
            last: None,
        }
    }

    /// Kills the processes if it is time to look and they must go, and says why.
    pub(super) fn look(&mut self) -> Option<Termination> {
        if Instant::now() < self.next_look {
            return None;
        }
        let host = std::fs::read_to_string("/proc/meminfo").unwrap_or_default();
        // Half of what the guard keeps in reserve.
        let floor = (sum_of(&host, &["MemTotal:"]) / 40).max(256 << 20);
        let available = Some(sum_of(&host, &["MemAvailable:"])).filter(|bytes| *bytes > 0);
        let pids = self.processes();
        let now = Sample {
            held: held_by(&pids, "status", &["RssAnon:", "RssShmem:"]),
            available: available.unwrap_or(u64::MAX),
        };
        let last = self.last.replace(now);
        let room = self
            .budget
            .saturating_sub(now.held)
            .min(now.available.saturating_sub(floor));
        let pause = Duration::from_secs_f64(room as f64 / FASTEST_BYTES_PER_SECOND);
        self.next_look = Instant::now() + pause.clamp(SHORTEST_PAUSE, LONGEST_PAUSE);

        let exhausts_host = last.is_some_and(|last| now.exhausts_host(last, floor));
        if !exhausts_host && !self.is_past_budget(&pids, now.held) {
            return None;
        }
        for pid in pids.iter().filter_map(|pid| Pid::from_raw(*pid as i32)) {
            // It may have ended since.
            let _ = kill_process(pid, Signal::KILL);
        }
        let budget = (!exhausts_host).then_some(self.budget);
        Some(Termination::TookMemory {
            held: now.held,
            budget,
        })
    }

    /// The quick figure counts the pages that forks share once for each.
    fn is_past_budget(&mut self, pids: &[u32], held: u64) -> bool {
        if held <= self.budget || pids.len() == 1 {
            return held > self.budget;
        }
        let began = Instant::now();
        let exact = held_by(pids, "smaps_rollup", &["Pss_Anon:", "Pss_Shmem:"]);
        self.next_look += began.elapsed() * 4;
        exact > self.budget
    }

    /// All below the root.
    fn processes(&mut self) -> Vec<u32> {
        let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids: Vec<u32> = entries
            .filter_map(|one| one.file_name().to_str()?.parse().ok())
            .collect();
        let known = std::mem::take(&mut self.is_ours);
        self.is_ours = pids
            .iter()
            .filter_map(|pid| Some((*pid, *known.get(pid)?)))
            .collect();
        let root = self.root;
        pids.into_iter()
            .filter(|pid| *pid != root && self.descends(*pid))
            .collect()
    }

    fn descends(&mut self, pid: u32) -> bool {
        if let Some(known) = self.is_ours.get(&pid) {
            return *known;
        }
        let is_ours = pid == self.root
            || parent_of(pid as i32).is_some_and(|parent| self.descends(parent as u32));
        self.is_ours.insert(pid, is_ours);
        is_ours
    }
}

impl Sample {
    /// Whether the host is nearly out of memory, and it is we who are taking the rest.
    fn exhausts_host(self, last: Self, floor: u64) -> bool {
        let grown = self.held.saturating_sub(last.held);
        let lost = last.available.saturating_sub(self.available);
        self.available < floor && self.held > floor && lost > 0 && grown > lost / 2
    }
}

fn held_by(pids: &[u32], file: &str, keys: &[&str]) -> u64 {
    let texts = pids
        .iter()
        .filter_map(|pid| std::fs::read(format!("/proc/{pid}/{file}")).ok());
    texts
        .map(|text| sum_of(&String::from_utf8_lossy(&text), keys))
        .sum()
}

/// Adds up lines such as `RssAnon:  123 kB`, in bytes.
fn sum_of(text: &str, keys: &[&str]) -> u64 {
    let values = text
        .lines()
        .filter_map(|line| keys.iter().find_map(|key| line.strip_prefix(key)));
    let numbers = values.filter_map(|value| value.split_whitespace().next()?.parse::<u64>().ok());
    numbers.sum::<u64>() << 10
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_that_others_take_ends_no_test() {
        let sample = |held, available| Sample { held, available };
        let last = sample(500, 200);
        assert!(sample(650, 50).exhausts_host(last, 100));
        assert!(!sample(510, 50).exhausts_host(last, 100));
        assert!(!sample(590, 110).exhausts_host(last, 100));
        assert!(!sample(60, 50).exhausts_host(sample(20, 90), 100));
    }
}
