//! Asks git which of some commits descend from which.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use model::git;

/// A set of the commits that were asked about, a bit for each.
type Bits = Rc<Vec<u64>>;

/// Commits are known by their places in the list that was asked about.
pub(super) struct Ancestry {
    /// For each commit: itself and its ancestors. It is empty for one that git
    /// does not know.
    lineage: Vec<Bits>,
}

impl Ancestry {
    /// Without git or a repository in `folder`, no two commits are related.
    pub(super) fn of(commits: &[&str], folder: &Path) -> Self {
        let mut lineage = vec![Bits::default(); commits.len()];
        if commits.len() < 2 {
            return Self { lineage };
        }
        let places: HashMap<&str, usize> = commits.iter().copied().zip(0..).collect();
        let history = rev_list(commits, folder).unwrap_or_default();
        // Parents come before their children, so each set builds on finished ones.
        let mut reached: HashMap<&str, Bits> = HashMap::new();
        for line in history.lines() {
            let mut words = line.split(' ');
            let commit = words.next().unwrap_or_default();
            let parents = words.filter_map(|parent| reached.get(parent).cloned());
            let mut bits = parents.reduce(union).unwrap_or_default();
            if let Some(&place) = places.get(commit) {
                let words = Rc::make_mut(&mut bits);
                words.resize(commits.len().div_ceil(64), 0);
                words[place / 64] |= 1 << (place % 64);
                lineage[place] = bits.clone();
            }
            reached.insert(commit, bits);
        }
        Self { lineage }
    }

    pub(super) fn knows(&self, commit: usize) -> bool {
        !self.lineage[commit].is_empty()
    }

    pub(super) fn descends(&self, commit: usize, from: usize) -> bool {
        let word = self.lineage[commit].get(from / 64);
        commit != from && word.is_some_and(|word| word & 1 << (from % 64) != 0)
    }
}

fn union(a: Bits, b: Bits) -> Bits {
    if b.is_empty() || a == b {
        a
    } else if a.is_empty() {
        b
    } else {
        Rc::new(a.iter().zip(&*b).map(|(a, b)| a | b).collect())
    }
}

/// A line for each of these commits and their ancestors: itself, then its parents.
fn rev_list(commits: &[&str], folder: &Path) -> Option<String> {
    let mut args = vec![
        "rev-list",
        "--topo-order",
        "--reverse",
        "--parents",
        "--ignore-missing",
    ];
    // A report's text must never become an option, a range or a branch.
    let is_id = |text: &&str| text.len() >= 40 && text.bytes().all(|b| b.is_ascii_hexdigit());
    args.extend(commits.iter().copied().filter(is_id));
    git::ask(folder, &args)
}
