//! Seeded projects, each run bare and under `run`. Every test logs what it saw.

use std::collections::BTreeSet;

use super::{run, with_ctest, with_gtest, with_pytest};
use crate::support::*;

const SEEDS: u64 = 6;
const TESTS: usize = 6;

/// `step NAME` is the body of every test. It logs its name, its surroundings and whether it has
/// company, and fails if `$BAD` has its name.
const STEP: &str = r#"
mkdir busy 2>/dev/null && alone=alone || alone=company
echo "$1 cards=${CUDA_VISIBLE_DEVICES-all} own=${OWN-} ${PARALLEL:-$alone}" >> log
sleep 0.02
[ $alone = company ] || rmdir busy
case " $BAD " in *" $1 "*) exit 1 ;; esac"#;

fn pick<'a>(rng: &mut fastrand::Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// `is_red_in` says whether the bare tool's output calls a test failed.
fn compare(
    project: &Project,
    rng: &mut fastrand::Rng,
    line: &str,
    is_red_in: fn(&str, &str) -> bool,
) {
    project.script("step", STEP);
    let names = Vec::from_iter((0..TESTS).map(|test| format!("t{test}")));
    let bad = Vec::from_iter(names.iter().filter(|_| rng.u8(..5) == 0).cloned()).join(" ");
    let cards = rng.usize(1..=3);
    let choice = Vec::from_iter((0..cards).map(|card| card.to_string())).join(",");
    // Tests that overlap get a card each, which is a difference that the docs give.
    let is_parallel = line.contains(" -j") || line.contains(" -n");

    let observe = |call: Call| {
        project.write("log", "");
        let call = call.env("BAD", &bad).env("CUDA_VISIBLE_DEVICES", &choice);
        let ran = call
            .env("PARALLEL", if is_parallel { "parallel" } else { "" })
            .ran();
        let is_compared = |word: &&str| !(is_parallel && word.starts_with("cards="));
        let compared = |line: &str| Vec::from_iter(line.split(' ').filter(is_compared)).join(" ");
        let mut starts = Vec::from_iter(project.read("log").lines().map(compared));
        starts.sort();
        (ran, starts)
    };
    let (bare, bare_starts) = observe(project.program("sh").args(["-c", line]));
    let (ours, our_starts) = observe(run(project, line).on(&vec!["h100"; cards].join(",")));

    let story = format!("{line}, BAD={bad}\n{}\n{}", bare.all, ours.all);
    assert_eq!(our_starts, bare_starts, "{story}");
    assert_eq!(ours.code == Some(0), bare.code == Some(0), "{story}");
    let reds = project
        .records("result")
        .into_iter()
        .filter(|one| text(&one["verdict"]).starts_with("unexpected"));
    let reds = BTreeSet::from_iter(reds.map(|one| text(&one["name"])));
    for name in &names {
        let is_red = reds.iter().any(|red| red.ends_with(name));
        assert_eq!(is_red, is_red_in(&bare.out, name), "{name}: {story}");
    }
}

#[test]
#[ignore = "needs CTest"]
fn ctest() {
    for mut rng in (0..2 * SEEDS).map(fastrand::Rng::with_seed) {
        // The first always passes and runs, so the run is neither empty nor taken for a broken machine.
        let mut tests = String::from("add_test(first true)\n");
        for test in 0..TESTS {
            let property = pick(
                &mut rng,
                &[
                    "LABELS quick",
                    "WILL_FAIL ON",
                    "DISABLED ON",
                    "ENVIRONMENT OWN=1",
                    "SKIP_RETURN_CODE 1",
                    "RUN_SERIAL ON",
                    "DEPENDS first",
                    "RESOURCE_GROUPS 2,gpus:1",
                    "RESOURCE_LOCK card",
                ],
            );
            tests += &format!(
                "add_test(t{test} sh ./step t{test})\nset_tests_properties(t{test} PROPERTIES {property})\n"
            );
        }
        let options = pick(
            &mut rng,
            &[
                "",
                "-j3",
                "-E t2",
                "-LE quick",
                "--repeat until-fail:2",
                "--repeat until-pass:3",
            ],
        );
        compare(
            &with_ctest(&tests),
            &mut rng,
            &format!("ctest {options}"),
            |out, name| out.contains(&format!("- {name} (Failed)")),
        );
    }
}

#[test]
#[ignore = "needs GoogleTest"]
fn googletest() {
    let case = |test| {
        format!(
            "TEST(S, {}t{test}) {{ EXPECT_EQ(0, system(\"./step t{test}\")); }}\n",
            if test == 4 { "DISABLED_" } else { "" }
        )
    };
    let source: String = (0..TESTS).map(case).collect();
    for mut rng in (0..SEEDS).map(fastrand::Rng::with_seed) {
        let options = pick(
            &mut rng,
            &[
                "",
                "--gtest_filter=-S.t1",
                "--gtest_repeat=2",
                "--gtest_also_run_disabled_tests",
            ],
        );
        compare(
            &with_gtest(Project::new(""), &source),
            &mut rng,
            &format!("./t {options}"),
            |out, name| {
                out.lines()
                    .any(|line| line.starts_with("[  FAILED  ]") && line.ends_with(name))
            },
        );
    }
}

#[test]
#[ignore = "needs pytest and xdist"]
fn pytest() {
    for mut rng in (0..SEEDS).map(fastrand::Rng::with_seed) {
        let mut source = String::from("def test_first(): pass\n");
        for test in 0..TESTS {
            let mark = pick(
                &mut rng,
                &[
                    "filterwarnings('ignore')",
                    "skip",
                    "xfail",
                    "xfail(strict=True)",
                    "skipif(False, reason='')",
                ],
            );
            source += &format!(
                "@pytest.mark.{mark}\ndef test_t{test}(): assert os.system('./step t{test}') == 0\n"
            );
        }
        let options = pick(
            &mut rng,
            &[
                "",
                "-n 2",
                "-k 'not t3'",
                "-n 2 --dist loadfile",
                "--runxfail",
            ],
        );
        compare(
            &with_pytest(&source),
            &mut rng,
            &format!("pytest {options}"),
            |out, name| out.contains(&format!("FAILED test_a.py::test_{name}")),
        );
    }
}
