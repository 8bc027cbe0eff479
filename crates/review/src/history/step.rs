//! Finds a clear step up in a series of measurements, and nothing in noise.
//!
//! It works on logarithms, since noise grows with what is measured, and on
//! medians, since a busy machine gives single values of any size.

/// The fewest values on each side of a step.
const LEAST_VALUES: usize = 3;
/// After this many values, a step need not top the spikes before it.
const SETTLED: usize = 5;
/// How far the usual values after a step must lie above those before it.
const MARGIN: f64 = 1.2;

/// How large a step must be to matter.
pub(super) struct Threshold {
    pub ratio: f64,
    pub difference: f64,
}

pub(super) struct Step {
    /// The place of the first value after it.
    pub at: usize,
    /// The medians on each side.
    pub before: f64,
    pub after: f64,
}

/// The step up that still lasts at the end of `values`, which have the oldest first.
pub(super) fn find(values: &[f64], threshold: &Threshold) -> Option<Step> {
    let logs: Vec<f64> = values.iter().map(|value| value.max(1.0).ln()).collect();
    let mut start = 0;
    // A change that is no clear step up may hide a later one that is.
    while logs.len() - start >= 2 * LEAST_VALUES {
        let at = start + largest_change(&logs[start..]);
        let step = Step {
            at,
            before: median(&values[start..at]),
            after: median(&values[at..]),
        };
        let is_large = step.after >= step.before * threshold.ratio
            && step.after - step.before >= threshold.difference;
        if is_large && is_clear(&logs[start..], at - start) {
            return Some(step);
        }
        start = at;
    }
    None
}

/// The place that best parts the values into two levels. It is never the first.
fn largest_change(values: &[f64]) -> usize {
    let smooth = without_spikes(values);
    let (count, total) = (values.len() as f64, smooth.iter().sum::<f64>());
    let (mut best, mut best_gain, mut sum) = (1, 0.0, 0.0);
    for at in 1..values.len() {
        sum += smooth[at - 1];
        let (left, right) = (at as f64, count - at as f64);
        let gain = (sum / left - (total - sum) / right).powi(2) * left * right;
        if gain > best_gain {
            (best, best_gain) = (at, gain);
        }
    }
    // A spike shortly before the change draws it one value early.
    let (before, after) = (median(&values[..best]), median(&values[best..]));
    let is_early = (values[best] - before).abs() < (values[best] - after).abs();
    best + usize::from(is_early && best + 1 < values.len())
}

/// Each value becomes the median of itself and its two nearest neighbours.
fn without_spikes(values: &[f64]) -> Vec<f64> {
    let middle = |at: usize| {
        let at = at.clamp(1, values.len() - 2);
        let (a, b) = (values[at - 1], values[at + 1]);
        values[at].clamp(a.min(b), a.max(b))
    };
    (0..values.len()).map(middle).collect()
}

/// Whether the values from `at` on stand apart from those before, and from the noise.
fn is_clear(logs: &[f64], at: usize) -> bool {
    let (before, after) = (sorted(&logs[..at]), sorted(&logs[at..]));
    if before.len().min(after.len()) < LEAST_VALUES {
        return false;
    }
    let spikes = if after.len() < SETTLED {
        0
    } else {
        before.len() / 5
    };
    let highest_before = before[before.len() - 1 - spikes];
    let lowest_after = after[after.len() / 8];
    let latest = median(&logs[logs.len() - LEAST_VALUES..]);
    let stands_apart = lowest_after.min(latest) - highest_before >= MARGIN.ln();

    // The median move between neighbours is close to the standard deviation.
    // Few values say little about it, so a short series must show more.
    let moves: Vec<f64> = logs.windows(2).map(|two| (two[1] - two[0]).abs()).collect();
    let deviations = 3.0 + 20.0 / logs.len() as f64;
    stands_apart && median(&after) - median(&before) >= deviations * median(&moves)
}

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted
}

/// There is at least one value.
pub(super) fn median(values: &[f64]) -> f64 {
    let mut values = values.to_vec();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

#[cfg(test)]
mod tests {
    use super::*;

    const THRESHOLD: Threshold = Threshold {
        ratio: 1.5,
        difference: 10.0,
    };

    /// Runs of levels, each with its length, within a fifth either way.
    fn noisy(seed: u64, levels: &[(f64, usize)]) -> Vec<f64> {
        let mut rng = fastrand::Rng::with_seed(seed);
        let exact = levels.iter().flat_map(|&(level, n)| vec![level; n]);
        exact.map(|level| level * (0.8 + 0.4 * rng.f64())).collect()
    }

    fn step_at(values: &[f64]) -> Option<usize> {
        find(values, &THRESHOLD).map(|step| step.at)
    }

    #[test]
    fn it_finds_where_a_step_begins() {
        for seed in 0..300 {
            let before = 5 + seed as usize % 40;
            let values = noisy(seed, &[(100.0, before), (400.0, 50 - before)]);
            assert_eq!(step_at(&values), Some(before), "{values:?}");
        }
    }

    #[test]
    fn noise_and_spikes_are_no_step() {
        for seed in 0..3000 {
            let mut rng = fastrand::Rng::with_seed(!seed);
            let mut values = noisy(seed, &[(100.0, rng.usize(..60))]);
            for value in values
                .iter_mut()
                .skip(rng.usize(..4))
                .step_by(rng.usize(3..20))
            {
                *value *= 1.0 + 9.0 * rng.f64();
            }
            assert_eq!(step_at(&values), None, "{values:?}");
        }
    }

    #[test]
    fn a_spike_hides_no_step() {
        let levels = [(100.0, 8), (2000.0, 1), (100.0, 1), (400.0, 10)];
        assert_eq!(step_at(&noisy(1, &levels)), Some(10));
    }

    #[test]
    fn only_a_step_up_that_lasts_counts() {
        for (levels, wanted) in [
            (&[(400.0, 10), (100.0, 10)][..], None),
            (&[(100.0, 10), (400.0, 30), (100.0, 3)], None),
            (&[(100.0, 10), (400.0, 2)], None),
            (&[(1.0, 10), (5.0, 10)], None),
            (&[(900.0, 10), (100.0, 10), (400.0, 10)], Some(20)),
        ] {
            assert_eq!(step_at(&noisy(2, levels)), wanted, "{levels:?}");
        }
    }
}
