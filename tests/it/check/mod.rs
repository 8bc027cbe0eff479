//! `gpu-expect check`, on files that the real tools wrote: see `fixtures/results/make.sh`.

mod ctest;
mod dating;
mod go;
mod junit;
mod logs;
mod pytest;

use crate::support::*;

fn sample(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("results/{name}"))).unwrap()
}

fn check(project: &Project, content: impl AsRef<[u8]>) -> Call {
    project.write("results.txt", content);
    project.command("check --device gb10 results.txt")
}

const GTEST: &str = "Nine.Asserts=fail Nine.First=pass Nine.Fourth=pass \
                Nine.FourthAgain=pass Nine.Skips=skip Ranks.OnlyOneFails=pass Ranks.Pass=pass \
                     Small/Sized.Fits/0=pass Small/Sized.Fits/1=pass Small/Sized.Fits/2=pass";

/// Each sample, its outcomes, and its one test that fails with "sums differ".
fn samples() -> [(&'static str, String, &'static str); 9] {
    let python = "test_gpu::test_fails=fail test_gpu::test_param[a::b]=pass \
                  test_gpu::test_param[x[1]]=pass test_gpu::test_teardown=fail \
                  test_gpu::test_xfail=skip";
    let cargo = "fails=fail panics=pass same_name=pass same_name=pass slow=skip \
                 src/lib.rs - documented=pass x_aborts=skip y_flaky=skip";
    [
        ("cargo.log", cargo.into(), "fails"),
        (
            "libtest.jsonl",
            "fails=fail panics=pass same_name=pass slow=skip".into(),
            "fails",
        ),
        (
            "nextest.xml",
            "fails=fail panics=pass same_name=pass same_name=pass slow=pass \
             x_aborts=crash y_flaky=fail"
                .into(),
            "fails",
        ),
        ("gtest.log", GTEST.into(), "Nine.Asserts"),
        (
            "gtest.xml",
            format!("More.DISABLED_Off=skip {GTEST}"),
            "Nine.Asserts",
        ),
        (
            "ctest.xml",
            "absent=missing fails=fail passes=pass skips=skip".into(),
            "fails",
        ),
        (
            "ctest.log",
            "absent=missing fails=fail passes=pass skips=skip".into(),
            "",
        ),
        ("pytest.xml", python.into(), "test_gpu::test_fails"),
        (
            "go.jsonl",
            "TestParent/sub=fail TestParent=fail TestPass=pass \
                      TestSkip=skip"
                .into(),
            "TestParent/sub",
        ),
    ]
}

#[test]
fn each_format_is_told_and_read() {
    let project = Project::new("");
    for (file, outcomes, failing) in samples() {
        let clean = sample(file);
        let utf16: Vec<u8> = format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let timed: String = clean
            .lines()
            .map(|line| format!("2026-12-25T10:00:00.1234567Z \x1b[1m{line}\x1b(B\x1b[m\n"))
            .collect();
        let timed = if file.ends_with(".xml") {
            format!("\n{clean}")
        } else {
            timed
        };
        // A terminal pads its lines, and a JSON tool spaces and orders the fields in its own way.
        let padded = clean.lines().map(|line| {
            serde_json::from_str(line)
                .map_or(line.into(), |json: serde_json::Value| json.to_string())
        });
        for saved in [
            padded
                .map(|line| line + "  \n")
                .collect::<String>()
                .into_bytes(),
            clean.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{clean}").into_bytes(),
            utf16,
            timed.into_bytes(),
            clean.into_bytes(),
        ] {
            check(&project, saved).exits(1);
            assert_eq!(
                (project.each("outcome"), project.records("error")),
                (outcomes.clone(), vec![]),
                "{file}"
            );
            assert!(
                failing.is_empty()
                    || text(&project.result(failing)["message"]).contains("sums differ"),
                "{file}"
            );
        }
    }
}

#[test]
fn suites_and_attempts_are_the_same_from_every_source() {
    let project = Project::new(
        &(entry(
            "fails",
            "suite = 'my-crate'\nall = 'fail'\nmessage = 'left: 1'",
        ) + &entry("x_aborts", "suite = 'second'\nall = 'crash'")
            + &entry("y_flaky", "all = ['pass', 'fail']\nattempts = 2")),
    );
    check(&project, sample("cargo.log")).exits(0);
    check(&project, sample("nextest.xml")).exits(0);
    assert_eq!(
        project.result("y_flaky")["attempts"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn results_may_come_on_standard_input() {
    let project = Project::new(&entry("fails", "suite = 'my-crate'\nall = 'fail'"));
    project.shell(&format!(
        "{COMMAND} check --device h100 --suite my_crate < \"$FIXTURES/results/libtest.jsonl\""
    ));
}

#[test]
fn a_file_that_is_not_in_the_named_format_is_refused() {
    let project = Project::new("");
    project.write("results.txt", sample("nextest.xml"));
    project
        .command("check --device gb10 --format go results.txt")
        .exits(2)
        .says("no test results in the format");
}

#[test]
fn the_report_does_not_overwrite_the_results() {
    let project = Project::new("");
    project.write("results.txt", sample("nextest.xml"));
    project
        .command("check --device gb10 --report results.txt results.txt")
        .exits(2)
        .says("must not overwrite");
    assert_eq!(project.read("results.txt"), sample("nextest.xml"));
}

#[test]
fn go_junit_report_names_tests_as_go_does() {
    let project = Project::new(&entry(
        "TestA/sub",
        "suite = 'example.com/gpu'\nall = 'fail'\nmessage = 'differ'",
    ));
    let suite = |cases: &str| {
        format!(
            r#"<testsuites>
            <testsuite name="example.com/gpu" id="0">{cases}</testsuite></testsuites>"#
        )
    };
    let case = r#"<testcase name="TestA/sub" classname="example.com/gpu">
        <failure message="Failed"><![CDATA[a_test.go:4: differ]]></failure></testcase>"#;
    check(&project, suite(case)).exits(0);
    let broken = r#"<testcase name="[build failed]" classname="example.com/gpu">
        <error message="Build error"/></testcase>"#;
    check(&project, suite(&[case, broken].concat()))
        .exits(1)
        .says("a step that is no test failed");
}

#[test]
fn a_crash_inside_a_ctest_log_shows_what_never_reported() {
    let project = Project::new("");
    assert!(sample("ctest-nine.log").contains("1 tests failed out of 1"));
    check(&project, sample("ctest-nine.log"))
        .exits(1)
        .says("nine: 6 of 9 tests never reported");
    assert_eq!(
        project.each("outcome"),
        "Nine.Asserts=fail Nine.First=pass Nine.Segfaults=crash"
    );
}

/// A project in which no outcome of a test is red.
fn lenient() -> Project {
    Project::new(&entry("*", "all = ['pass', 'fail', 'crash']"))
}

#[test]
fn tests_behind_an_abort_never_reported() {
    let project = lenient();
    check(&project, sample("cargo-abort.log"))
        .exits(1)
        .says("1 of 3 tests never reported");
    assert_eq!(project.each("outcome"), "same_name=pass x_aborts=crash");
}

#[test]
fn a_quiet_log_names_no_test() {
    check(&lenient(), sample("cargo-quiet.log"))
        .exits(1)
        .says("its totals show 4 tests, and it names 0");
}

#[test]
fn tests_behind_a_go_panic_never_ran() {
    check(&lenient(), sample("go-panic.jsonl"))
        .exits(1)
        .says("its later tests never ran");
}

#[test]
fn totals_that_show_more_tests_are_red() {
    let xml = "<testsuite name='s' tests='6'><testcase name='a'/></testsuite>";
    check(&lenient(), xml)
        .exits(1)
        .says("its totals show 6 tests, and it names 1");
}

#[test]
fn totals_that_show_more_failures_are_red() {
    let xml = "<testsuite name='s' failures='1'><testcase name='a'/></testsuite>";
    check(&lenient(), xml)
        .exits(1)
        .says("show a failure that no test");
}

#[test]
fn junit_with_no_test_is_red() {
    check(&lenient(), "<testsuites/>")
        .exits(1)
        .says("no test was executed");
}

#[test]
fn what_holds_no_results_is_refused_with_the_cause() {
    let project = lenient();
    for (content, cause) in [
        (" \n", "it is empty"),
        ("all good!", "its format is unknown"),
        ("<html></html>", "not JUnit XML"),
        (
            " Nextest run ID 1 with nextest profile",
            "give its JUnit file",
        ),
    ] {
        check(&project, content).exits(2).says(cause);
    }
}

#[test]
fn a_test_that_ran_despite_a_skip_is_red() {
    let project = lenient();
    check(&project, sample("libtest.jsonl")).exits(0);
    project.manifest(&entry("panics", "all = 'skip'"));
    check(&project, sample("libtest.jsonl"))
        .exits(1)
        .says("It ran, though the manifest says");
}

#[test]
fn input_past_a_limit_is_refused() {
    let project = Project::new("");
    check(&project, "<testsuite>".repeat(100))
        .exits(2)
        .says("nest deeper than the limit of 64");
    project.shell("truncate -s 3G results.txt");
    project
        .command("check --device gb10 results.txt")
        .exits(2)
        .says("larger than the limit of 2.0 GiB");
    project.shell("echo x > results.txt; truncate -s 65M results.txt");
    project
        .command("check --device gb10 results.txt")
        .exits(2)
        .says("longer than the limit of 64.0 MiB");
}

#[test]
fn cut_input_is_never_green_and_mangled_input_never_panics() {
    let project = Project::new(&entry("*", "all = ['pass', 'fail', 'crash']"));
    let mut rng = fastrand::Rng::with_seed(7);
    // Each with the text at which its last run opens, and that at which it has closed.
    for (file, opens, closes) in [
        ("cargo.log", "Doc-tests my_crate", "filtered out"),
        ("libtest.jsonl", "{", "\"exec_time\""),
        ("nextest.xml", "<", "</testsuites"),
        ("gtest.log", "Running", "tests, listed below"),
        ("gtest.xml", "<", "</testsuites"),
        ("pytest.xml", "<", "</testsuites"),
        ("go.jsonl", "{", "\"Elapsed\""),
        ("ctest-nine.log", "Test project", "% tests passed"),
    ] {
        let whole = sample(file);
        assert_eq!(
            check(&project, &whole).ran().code,
            Some(i32::from(file == "ctest-nine.log")),
            "{file}"
        );
        let inside = whole.find(opens).unwrap() + opens.len()
            ..whole
                .rfind(closes)
                .or(whole.rfind("test, listed below"))
                .unwrap();
        for _ in 0..15 {
            let cut = rng.usize(inside.clone());
            let ran = check(&project, &whole.as_bytes()[..cut]).ran();
            assert!(
                matches!(ran.code, Some(1 | 2)),
                "{file} cut at {cut}:\n{}",
                ran.all
            );

            let mut mangled = whole.clone().into_bytes();
            for _ in 0..rng.usize(1..20) {
                let (at, from) = (rng.usize(..mangled.len()), rng.usize(..whole.len() - 40));
                match rng.u8(..3) {
                    0 => mangled[at] = rng.u8(..),
                    1 => drop(mangled.drain(at..mangled.len().min(at + 30))),
                    _ => drop(mangled.splice(at..at, whole.bytes().skip(from).take(40))),
                }
            }
            let ran = check(&project, mangled).ran();
            assert!(matches!(ran.code, Some(0..=2)), "{file}:\n{}", ran.all);
        }
    }
}
