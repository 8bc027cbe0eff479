//! The audit of random histories equals a plain model of `docs/clearing.md`.

use std::collections::BTreeSet;

use super::made_up::*;
use crate::support::*;

/// Each commit's parents. 3 merges two branches, 4 is checked out, and 5 and 6
/// do not lead up to it.
const PARENTS: [&[usize]; 7] = [&[], &[0], &[0], &[1, 2], &[3], &[4], &[2]];
const HEAD: usize = 4;
const TESTS: [&str; 2] = ["a", "b"];

#[derive(Clone, Copy, Debug)]
struct Night {
    commit: usize,
    job: usize,
    /// For each test: `!` fails, `?` skips, a space passes, and `None` lacks it.
    tests: [Option<char>; 2],
    is_rerun: bool,
    is_cut_off: bool,
    has_error: bool,
}

fn descends(commit: usize, from: usize) -> bool {
    let mut parents = PARENTS[commit].iter();
    parents.any(|parent| *parent == from || descends(*parent, from))
}

fn leads_to(commit: usize, later: usize) -> bool {
    commit == later || descends(later, commit)
}

/// The red tests that stand, each with its job, and whether anything else blocks.
fn model(all: &[Night]) -> (BTreeSet<(usize, &'static str)>, bool) {
    let nights = || all.iter().filter(|night| leads_to(night.commit, HEAD));
    let may_clear = |new: &Night, old: &Night, is_red: &dyn Fn(&Night) -> bool| {
        let of_its_job = || nights().filter(|night| night.job == new.job);
        let was_red_too = of_its_job().any(|night| night.commit == old.commit && is_red(night));
        let is_new = !of_its_job().any(|night| leads_to(night.commit, old.commit));
        descends(new.commit, old.commit) && (new.job == old.job || was_red_too || is_new)
    };
    let (mut reds, mut blocks) = (BTreeSet::new(), nights().next().is_none());
    for old in nights() {
        for (test, name) in TESTS.into_iter().enumerate() {
            let fails = |night: &Night| night.tests[test] == Some('!');
            let mends = |new: &Night| match new.tests[test] {
                Some(mark) => mark == ' ',
                None => !new.is_cut_off && !new.is_rerun,
            };
            if fails(old) && !nights().any(|new| mends(new) && may_clear(new, old, &fails)) {
                reds.insert((old.job, name));
            }
        }
        let is_red = |night: &Night| night.has_error || night.is_cut_off;
        let ended = || nights().filter(|new| !new.is_cut_off && (old.is_rerun || !new.is_rerun));
        let repeats = |new: &Night| (new.job, new.commit) == (old.job, old.commit);
        blocks |=
            old.has_error && !ended().any(|new| !new.has_error && may_clear(new, old, &is_red));
        blocks |=
            old.is_cut_off && !ended().any(|new| repeats(new) || may_clear(new, old, &is_red));
    }
    (reds, blocks)
}

fn repository(project: &Project) -> Vec<String> {
    project.commit();
    let mut ids: Vec<String> = Vec::new();
    for (number, parents) in PARENTS.iter().enumerate() {
        let parents = String::from_iter(parents.iter().map(|at| format!(" -p {}", ids[*at])));
        let git = "git -c user.name=t -c user.email=t@example.com";
        let made = project.shell(&format!(
            "{git} commit-tree HEAD^{{tree}} -m {number}{parents}"
        ));
        ids.push(made.out.trim().to_owned());
    }
    project.shell(&format!("git checkout -q {}", ids[HEAD]));
    ids
}

fn report(night: &Night, ids: &[String], random: &mut fastrand::Rng) -> Run {
    // Some clocks are in the future.
    let mut run = day(random.u64(..5000))
        .at(&ids[night.commit])
        .with("command", [format!("job{}", night.job)])
        .with("rerun", night.is_rerun);
    let marked = TESTS.iter().zip(night.tests);
    let marked = marked.filter_map(|(name, mark)| Some(format!(" {name}{}", mark?)));
    run = run.tests(&format!("steady{}", String::from_iter(marked)));
    if night.has_error {
        run = run.error("teardown failed");
    }
    if night.is_cut_off { run.cut_off() } else { run }
}

#[test]
fn whatever_the_clocks_and_the_order_of_the_files() {
    let project = Project::new("");
    let ids = repository(&project);
    let mut random = fastrand::Rng::with_seed(20);
    let mut answers = [0, 0];
    for _ in 0..400 {
        let marks = [Some(' '), Some(' '), Some(' '), Some('!'), Some('?'), None];
        let nights: Vec<Night> = (0..random.usize(1..8))
            .map(|_| Night {
                commit: random.usize(..PARENTS.len()),
                job: random.usize(..3),
                tests: TESTS.map(|_| random.choice(marks).unwrap()),
                is_rerun: random.u8(..8) == 0,
                is_cut_off: random.u8(..8) == 0,
                has_error: random.u8(..10) == 0,
            })
            .collect();
        let runs = nights.iter().map(|night| report(night, &ids, &mut random));
        save(&project, &Vec::from_iter(runs));
        let audit = project.command("audit --milestone 1 --format json reports");
        let audit = audit.ran().json();

        let found = audit["reds"].as_array().unwrap().iter().map(|red| {
            let file: usize = text(&red["report"])["reports/".len()..][..3]
                .parse()
                .unwrap();
            let name = TESTS.into_iter().find(|name| red["name"] == *name);
            (nights[file].job, name.unwrap())
        });
        let (reds, blocks) = model(&nights);
        assert_eq!(BTreeSet::from_iter(found), reds, "{nights:#?}");
        let may_cut = reds.is_empty() && !blocks;
        assert_eq!(audit["may_cut"], may_cut, "{nights:#?}\n{audit:#}");
        answers[usize::from(may_cut)] += 1;
    }
    assert!(answers.iter().all(|times| *times > 80), "{answers:?}");
}
