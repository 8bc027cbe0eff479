//! `import`.

use crate::support::*;

const TRACKING: &str = "--reason 'Reboots the host.' --issue '#7' --until 0.9";

fn import(project: &Project, list: &str) -> Call {
    project.write("old.txt", list);
    project.command(&format!("import --on unified {TRACKING} old.txt"))
}

/// A list as Notepad saves it.
fn from_windows(list: &str) -> String {
    format!("\u{feff}{}", list.replace('\n', "\r\n"))
}

/// The patterns that a list gives, and what `import` printed.
fn imported(list: &str, exit: i32) -> (Vec<String>, Ran) {
    let project = Project::new("");
    let ran = import(&project, list).exits(exit);
    let audit = project.command("audit --milestone 0.1 --format json");
    let entries = audit.exits(0).json()["entries"].take();
    let patterns = entries[0]["tests"].as_array().cloned().unwrap_or_default();
    (patterns.iter().map(text).collect(), ran)
}

fn patterns(list: &str) -> Vec<String> {
    imported(list, 0).0
}

#[test]
fn a_list_of_names_withholds_just_those_tests() {
    let project = Project::new("");
    let list = "# On the GB10\npool::big  # reboots\n\n  'alloc::*'\n\"copy\"\n";
    import(&project, &from_windows(list)).exits(0);
    let tests = "pool::big pool::big2 alloc::a alloc::b copy copy::peer";
    project.mock(tests).exits(0);
    let mut started = project.started();
    started.sort();
    assert_eq!(started, ["copy::peer", "pool::big2"]);
}

#[test]
fn the_tests_still_run_on_other_memory_models() {
    let project = Project::new("");
    import(&project, "big").exits(0);
    project.mock("big").on("h100").exits(0);
    assert_eq!(project.started(), ["big"]);
}

#[test]
#[ignore = "needs GoogleTest"]
fn a_filter_withholds_what_googletest_left_out() {
    const SOURCE: &str = "#include <gtest/gtest.h>\n\
        TEST(Pool, Big) {}\nTEST(Pool, Bigger) {}\nTEST(Copy, Big) {}\nTEST(Copy, Peer) {}\n\
        struct Sizes : testing::TestWithParam<int> {};\nTEST_P(Sizes, Fit) {}\n\
        INSTANTIATE_TEST_SUITE_P(All, Sizes, testing::Values(1, 2));";
    let recipe = format!("echo '{SOURCE}' | c++ -x c++ - -lgtest -lgtest_main -o suite");
    let project = Project::new("").with_compiled(&recipe);
    let old = "# Nightly\n./suite \\\n  --gtest_filter='*-Pool.Big:*.Peer:All/Sizes.*/1' # slow\n";

    let ran = project.shell(old).out;
    let ran = ran
        .lines()
        .filter_map(|line| line.strip_prefix("[ RUN      ] "));
    let mut by_googletest: Vec<_> = ran.collect();
    by_googletest.sort_unstable();
    assert_eq!(by_googletest.len(), 3);

    import(&project, &from_windows(old)).exits(0);
    project.command("run -- ./suite").on("gb10").exits(0);
    assert_eq!(passed(&project), by_googletest);
}

/// The names of the tests that passed, in order.
fn passed(project: &Project) -> Vec<String> {
    let mut results = project.records("result");
    results.retain(|result| result["outcome"] == "pass");
    let mut names: Vec<_> = results.iter().map(|one| text(&one["name"])).collect();
    names.sort();
    names
}

#[test]
fn a_deselected_prefix_withholds_each_test_that_begins_with_it() {
    let project = Project::new("");
    let list = "python -m pytest tests \\\n  --deselect 'a.py::test_b' --deselect=b.py # slow\n";
    import(&project, &from_windows(list)).exits(0);
    let tests = "a.py::test_a a.py::test_b a.py::test_big[1] b.py::test_a ab.py::test_a";
    project.mock(tests).exits(0);
    assert_eq!(passed(&project), ["a.py::test_a", "ab.py::test_a"]);
}

#[test]
#[ignore = "needs pytest"]
fn deselect_withholds_what_pytest_left_out() {
    const MODULE: &str = "import pytest\n\
        def test_a(): pass\ndef test_b(): pass\ndef test_big(): pass\n\
        @pytest.mark.parametrize('size', ['1 GB', '1 GB?', '2'])\ndef test_c(size): pass\n\
        class TestD:\n def test_b(self): pass\n";
    let project = Project::new("");
    project.write("pytest.ini", "[pytest]\n");
    for file in ["test_x.py", "test_x2.py", "slow/test_y.py"] {
        project.write(file, MODULE);
    }
    let old = "# Nightly\npytest -q --collect-only --deselect slow/ \\\n\
        --deselect=test_x.py::test_b --deselect 'test_x.py::test_c[1 GB]' \\\n\
        --deselect \"test_x2.py::TestD\" # reboots\n";

    let listed = project.shell(old).out;
    let mut by_pytest: Vec<_> = listed.lines().filter(|line| line.contains("::")).collect();
    by_pytest.sort_unstable();
    assert_eq!(by_pytest.len(), 10);

    import(&project, &from_windows(old)).exits(0);
    project.command("run -- pytest").on("gb10").exits(0);
    assert_eq!(passed(&project), by_pytest);
}

#[test]
fn a_filter_is_read_in_each_way_that_people_keep_one() {
    for list in [
        "-A.b:C.*",
        "*-A.b:C.*:",
        "'-A.b:C.*' # both",
        "--gtest_filter=-A.b:C.*",
        "export GTEST_FILTER=\"-A.b:C.*\"",
        "./t --gtest_filter=\"-A.b:\\\nC.*\"",
    ] {
        assert_eq!(patterns(list), ["A.b", "C.*"], "{list}");
    }
}

#[test]
fn deselect_is_read_in_each_way_that_people_keep_it() {
    for list in [
        "--deselect a.py\n--deselect=\"b.py::t[x y?]\"",
        "--deselect\na.py\n--deselect\n'b.py::t[x y?]'",
        "--deselect a.py\r--deselect\u{a0}'b.py::t[x y?]'\r",
        "# It's slow\nPYTEST_ADDOPTS=\"--deselect a.py\n  --deselect 'b.py::t[x y?]'\"",
        "addopts = -v --deselect a.py --deselect 'b.py::t[x y?]'",
    ] {
        assert_eq!(patterns(list), ["a.py*", "b.py::t[x y?]*"], "{list}");
    }
}

#[test]
fn a_name_may_hold_spaces_dashes_and_apostrophes() {
    let names = [
        "the pool's limit",
        "test-hello",
        "TestA/b#01",
        "a.py::t[1-2]",
    ];
    assert_eq!(patterns(&names.join("\n")), names);
}

#[test]
fn what_cannot_be_carried_over_is_listed_and_the_rest_is_imported() {
    for (list, left, kept) in [
        (
            "--gtest_filter=Pool.*-A.b",
            "`Pool.*` (old.txt:1): a positive",
            "A.b",
        ),
        ("Pool.*-A.b", "a positive filter", "A.b"),
        ("-A.b\nPool.a:Pool.b", "(old.txt:2): a positive", "A.b"),
        ("-A.b:Pool.Size?", "`Pool.Size?` (old.txt:1): `?`", "A.b"),
        ("-A.b:-C.d", "a second `-`", "A.b"),
        ("GTEST_FILTER=-A.b:$MORE", "shell variable", "A.b"),
        ("a\nsize_?", "`size_?` (old.txt:2)", "a"),
        ("a\nb.py::t[2*3]", "a part of the name", "a"),
        ("a\n--ignore=b.py", "`--ignore=b.py`", "a"),
        ("--deselect a --deselect 'b*'", "literally", "a*"),
        ("pytest --deselect a -k 'not big'", "`-k not big`", "a*"),
        ("pytest --deselect a -mslow", "`-mslow`", "a*"),
        (
            "--deselect a\n--deselect t[x y z]",
            "put it in quotes",
            "a*",
        ),
        ("--deselect a\nb.py::t", "`b.py::t` (old.txt:2)", "a*"),
        (
            "--deselect a\n--deselect b.py::t b.py::u",
            "`b.py::u`",
            "a*",
        ),
        ("--deselect a\n--deselect 'b", "not closed", "a*"),
    ] {
        let (patterns, ran) = imported(list, 1);
        ran.says(left).says("1 left to you");
        assert_eq!(patterns[0], kept, "{list}");
    }
}

#[test]
fn a_second_import_adds_only_what_is_new() {
    let project = Project::new("");
    import(&project, "a\nb\na")
        .exits(0)
        .says("added 2 patterns");
    let again = import(&project, "a\nb\nc").exits(0);
    again.says("added 1 pattern; 2 withheld already");
    project.command("lint --deny-warnings").exits(0);
}

#[test]
fn the_entry_names_its_models_and_suite_and_is_tracked() {
    let project = Project::new("# Mine.\n");
    project.write("old.txt", "a");
    let flags = format!("--on coherent,Unified --suite gpu {TRACKING}");
    project.command(&format!("import {flags} old.txt")).exits(0);
    assert_eq!(
        project.read("expectations.toml"),
        "version = 1\n# Mine.\n\n[[expect]]\ntest = \"a\"\nsuite = \"gpu\"\n\
         unified = \"skip\"\ncoherent = \"skip\"\n\
         reason = \"Reboots the host.\"\nissue = \"#7\"\nuntil = \"0.9\"\n"
    );
}

#[test]
fn a_dry_run_prints_the_entry_and_writes_nothing() {
    let project = Project::new("");
    let ran = import(&project, "a").with("--dry-run").exits(0);
    ran.says("+unified = \"skip\"").says("would add 1 pattern");
    assert_eq!(project.read("expectations.toml"), "version = 1\n");
}

#[test]
fn a_reason_and_its_tracking_are_required() {
    let project = Project::new("");
    project.write("old.txt", "a");
    for flags in ["", "--permanent", "--reason r", "--reason TODO --permanent"] {
        let line = format!("import --on all {flags} old.txt");
        project.command(&line).exits(2);
    }
}

#[test]
fn a_list_that_excludes_nothing_is_refused() {
    let project = Project::new("");
    import(&project, "# None yet.\n")
        .exits(2)
        .says("excludes no test");
}

#[test]
fn a_name_that_is_listed_as_failing_and_as_skipped_is_withheld() {
    let project = Project::new("");
    import(&project, "a,Fail\na,Skip\n").exits(0);
    project.mock("a b").exits(0);
    assert_eq!(project.started(), ["b"]);
}
