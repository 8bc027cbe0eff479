//! Asks git which of some commits lead up to the one that is checked out, and how.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use model::error::{Error, Result};
use model::git;

/// A set of ranks, a bit for each.
type Bits = Rc<Vec<u64>>;

/// A commit is known by its rank, which is higher than those of its ancestors.
#[derive(Default)]
pub(super) struct Ancestry {
    ranks: HashMap<String, usize>,
    /// By rank: the commit itself and its ancestors.
    lineage: Vec<Bits>,
    /// The clone lacks some of its history.
    pub is_shallow: bool,
}

impl Ancestry {
    /// `None` outside a repository.
    pub(super) fn of(commits: &HashSet<&str>, folder: &Path) -> Result<Option<Self>> {
        let list = [
            "rev-list",
            "--topo-order",
            "--reverse",
            "--parents",
            "HEAD",
            "--",
        ];
        let history = git::ask_if_inside(folder, &list).map_err(|why| {
            Error::Environment(format!("git must say which commit is later, but {why}"))
        })?;
        let Some(history) = history else {
            return Ok(None);
        };
        let shallow = git::ask(folder, &["rev-parse", "--is-shallow-repository"]);
        let mut ancestry = Self {
            is_shallow: shallow.as_deref() == Some("true"),
            ..Self::default()
        };
        // Parents come before their children, so each set builds on finished ones.
        let mut reached: HashMap<&str, Bits> = HashMap::new();
        for line in history.lines() {
            let mut words = line.split(' ');
            let commit = words.next().unwrap_or_default();
            let parents = words.filter_map(|parent| reached.get(parent).cloned());
            let mut bits = parents.reduce(union).unwrap_or_default();
            if commits.contains(commit) {
                let rank = ancestry.lineage.len();
                let words = Rc::make_mut(&mut bits);
                words.resize(commits.len().div_ceil(64), 0);
                words[rank / 64] |= 1 << (rank % 64);
                ancestry.lineage.push(bits.clone());
                ancestry.ranks.insert(commit.to_owned(), rank);
            }
            reached.insert(commit, bits);
        }
        Ok(Some(ancestry))
    }

    /// `None` unless it is the checked-out commit or an ancestor of that.
    pub(super) fn rank(&self, commit: &str) -> Option<usize> {
        self.ranks.get(commit).copied()
    }

    pub(super) fn descends(&self, rank: usize, from: usize) -> bool {
        rank != from && self.lineage[rank][from / 64] & 1 << (from % 64) != 0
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
