//! `update`.

use crate::support::*;

const WHY: &str = "--reason 'No pools yet.' --issue '#7' --until 0.68";
const TAIL: &str = "reason = \"No pools yet.\"\nissue = \"#7\"\nuntil = \"0.68\"\n";

const FAILURES: &[(&str, Option<&str>)] = &[
    ("a", Some("no pool at 0x7f00")),
    ("b", Some("no pool at 0x1234")),
    ("c", Some("other")),
    ("d", None),
];

/// A project whose `r.jsonl` has three new failures.
fn with_failures() -> Project {
    let project = Project::new("# keep me\n");
    project.night("r.jsonl", "gb10", FAILURES).exits(1);
    project
}

#[test]
fn new_entries_need_a_real_reason_and_tracking() {
    let project = with_failures();
    let before = project.read("expectations.toml");
    for refused in [
        "",
        "--reason TODO --permanent",
        "--reason real",
        "--reason real --until 1.0",
        "--reason real --issue x --until soon",
    ] {
        project
            .command(&format!("update {refused} r.jsonl"))
            .exits(2);
    }
    assert_eq!(project.read("expectations.toml"), before);
}

#[test]
fn a_dry_run_prints_the_difference_and_writes_nothing() {
    let project = with_failures();
    project
        .command(&format!("update {WHY} --dry-run r.jsonl"))
        .exits(0)
        .says("+message = \"no pool at\"");
    assert_eq!(
        project.read("expectations.toml"),
        "version = 1\n# keep me\n"
    );
}

#[test]
fn it_adds_entries_for_the_observed_model_grouped_by_message() {
    let project = with_failures();
    project.command(&format!("update {WHY} r.jsonl")).exits(0);
    let wanted = format!(
        "version = 1\n# keep me\n\
             \n[[expect]]\ntest = [\n    \"a\",\n    \"b\",\n]\n\
             unified = \"fail\"\nmessage = \"no pool at\"\n{TAIL}\
             \n[[expect]]\ntest = \"c\"\nunified = \"fail\"\nmessage = \"other\"\n{TAIL}"
    );
    assert_eq!(project.read("expectations.toml"), wanted);
}

#[test]
fn after_it_the_same_run_is_green_and_calls_for_no_edit() {
    let project = with_failures();
    project.command(&format!("update {WHY} r.jsonl")).exits(0);
    project.night("r.jsonl", "gb10", FAILURES).exits(0);
    project
        .command("update r.jsonl")
        .exits(0)
        .says("made 0 edits");
}

#[test]
fn it_narrows_by_when_where_devices_disagree_and_marks_flakes_where_nights_do() {
    let project = Project::new("");
    project.commit();
    project
        .night("1.jsonl", "orin", &[("a", Some("x")), ("b", Some("y"))])
        .exits(1);
    project
        .night("2.jsonl", "gb10", &[("a", None), ("b", Some("y"))])
        .exits(1);
    project
        .night("3.jsonl", "gb10", &[("a", None), ("b", None)])
        .exits(0);
    project
        .command(&format!("update {WHY} 1.jsonl 2.jsonl 3.jsonl"))
        .exits(0);
    let manifest = project.read("expectations.toml");
    assert!(
        manifest.contains("test = \"a\"\nunified = \"fail\"\nwhen = { name = \"Orin\" }\n"),
        "{manifest}"
    );
    assert!(
        manifest.contains("test = \"b\"\nunified = [\"pass\", \"fail\"]\nmessage"),
        "{manifest}"
    );
}

#[test]
fn it_removes_fixed_names_and_touches_nothing_else() {
    let entries = |first: &str, second: &str, rest: &str| {
        let text = format!(
            "version = 1\n\n# one\n[[expect]]\ntest = [\n{first}  'kept', # why\n]\n\
             unified = 'fail'\nreason = 'r'\n\n[[expect]]\n{second}reason   = 'r'\n{rest}"
        );
        format!("\u{feff}{text}").replace('\n', "\r\n")
    };
    let project = Project::new("");
    let both = "test = ['b', 'c']\nunified = 'fail'\ndiscrete = 'crash' # still\n";
    let rest = entry("d", "unified = 'fail'") + &entry("e", "all = 'fail'");
    project.write("expectations.toml", entries("  'a',\n", both, &rest));
    project
        .night(
            "r.jsonl",
            &project.probed("gb10"),
            &[
                ("a", None),
                ("kept", Some("x")),
                ("b", None),
                ("c", Some("x")),
                ("d", None),
                ("e", None),
            ],
        )
        .exits(1);
    project
        .command("update r.jsonl")
        .exits(0)
        .says("made 4 edits");
    let rest = "\n[[expect]]\ntest = \"b\"\ndiscrete = 'crash' # still\nreason   = 'r'\n"
        .to_owned()
        + &entry("e", "unified = \"pass\"\nall = 'fail'");
    assert_eq!(
        project.read("expectations.toml"),
        entries("", &both.replace("'b', ", ""), &rest)
    );
}

#[test]
fn it_lists_what_it_cannot_safely_edit() {
    let before = entry("wide::*", "all = 'fail'")
        + &entry("never", "all = 'skip'")
        + &entry("mixed", "all = 'fail'");
    let project = Project::new(&before);
    project
        .night(
            "1.jsonl",
            "gb10",
            &[
                ("wide::a", None),
                ("never", None),
                ("spaced ", Some("x")),
                ("mixed", None),
            ],
        )
        .exits(1);
    project
        .night("2.jsonl", "thor", &[("mixed", Some("x"))])
        .exits(0);
    let ran = project
        .command(&format!("update {WHY} 1.jsonl 2.jsonl"))
        .exits(1);
    ran.says("spaced : its name begins or ends")
        .says("a skip is never removed")
        .says("covers it with the pattern")
        .says("mixed: it passes in some");
    assert_eq!(
        project.read("expectations.toml"),
        format!("version = 1\n{before}")
    );
}

#[test]
fn it_lists_a_red_that_has_no_test() {
    let project = Project::new("");
    project
        .command("check --device gb10 --report 3.jsonl")
        .args([fixture("results/ctest-nine.log")])
        .exits(1);
    project
        .command(&format!("update {WHY} --dry-run 3.jsonl"))
        .exits(1)
        .says("no entry can accept this: 6 of 9");
}

#[test]
fn it_lists_a_missing_test() {
    let project = Project::new("");
    project
        .command("check --device gb10 --report 3.jsonl")
        .args([fixture("results/ctest.xml")])
        .exits(1);
    project
        .command(&format!("update {WHY} --dry-run 3.jsonl"))
        .exits(1)
        .says("absent: it is missing");
    assert_eq!(project.read("expectations.toml"), "version = 1\n");
}

#[test]
fn it_refuses_simulated_and_incomplete_reports_unless_told() {
    let project = Project::new("");
    project.mock("panic").exits(101);
    project
        .command(&format!("update {WHY} report.jsonl"))
        .exits(2)
        .says("--allow-simulated");
    project.shell("head -n -1 report.jsonl > cut.jsonl");
    project
        .command(&format!("update {WHY} --allow-simulated cut.jsonl"))
        .exits(2)
        .says("--allow-incomplete");
    project
        .command(&format!(
            "update {WHY} --allow-simulated --allow-incomplete cut.jsonl"
        ))
        .exits(0);
    project.mock("panic").exits(0);
}

#[test]
fn it_removes_an_entry_that_the_removal_of_another_uncovers() {
    let project = Project::new(
        &(entry("a", "unified = 'fail'") + &entry("a", "unified = 'crash'\nsuite = 'gpu'")),
    );
    project
        .night("r.jsonl", &project.probed("gb10"), &[("a", None)])
        .exits(1);
    project.command("update r.jsonl").exits(0);
    assert_eq!(project.read("expectations.toml"), "version = 1\n");
}

#[test]
fn it_cuts_no_neighbour_of_an_inline_entry() {
    let fixed = "{ test = 'a', unified = 'fail', reason = 'r' }, ";
    let before = format!("expect = [\n{fixed}{{ test = 'b', all = 'skip', reason = 'r' }},\n]\n");
    assert_eq!(after_a_passes(&before), before.replace(fixed, ""));
}

/// The manifest, after its version line, once `a` has passed on a real GB10.
fn after_a_passes(manifest: &str) -> String {
    let project = Project::new(manifest);
    let spark = project.probed("gb10");
    project.night("r.jsonl", &spark, &[("a", None)]).exits(1);
    project.command("update r.jsonl").exits(0);
    project.read("expectations.toml")["version = 1\n".len()..].to_owned()
}

#[test]
fn it_splits_an_inline_entry() {
    let before = "expect = [\n  { test = ['a', 'b'], all = 'fail', reason = 'r' },\n]\n";
    let after = "expect = [\n  { test = ['b'], all = 'fail', reason = 'r' },\n  \
                 { test = \"a\", unified = \"pass\", all = 'fail', reason = 'r' },\n]\n";
    assert_eq!(after_a_passes(before), after);
}

#[test]
fn it_adds_to_an_inline_list() {
    let project = Project::new("expect = [] # none yet\n");
    let failing = [("a", Some("no pool")), ("b", Some("no pool"))];
    project.night("r.jsonl", "gb10", &failing).exits(1);
    project.command(&format!("update {WHY} r.jsonl")).exits(0);
    let manifest = project.read("expectations.toml");
    assert!(
        manifest.contains("[{ test = [\"a\", \"b\"], unified"),
        "{manifest}"
    );
    assert!(manifest.ends_with("}] # none yet\n"), "{manifest}");
    project.night("r.jsonl", "gb10", &failing).exits(0);
}

#[test]
fn it_takes_a_name_from_a_list_whose_commas_come_first() {
    let list = |names| format!("[[expect]]\ntest = [ {names}  ]\nunified = 'fail'\nreason = 'r'\n");
    let after = after_a_passes(&list("'z'\n  , 'a'\n  , 'b'\n"));
    assert_eq!(after, list("'z'\n  , 'b'\n"));
}

#[test]
fn it_keeps_the_comment_of_a_key_that_goes() {
    let entry = |keys| format!("[[expect]]\ntest = 'a'\n{keys}\ncoherent = 'fail'\nreason = 'r'\n");
    let after = after_a_passes(&entry("# above\nunified = 'fail' # beside"));
    assert_eq!(after, entry("# above\n# beside"));
}

#[test]
fn it_keeps_the_comments_of_an_entry_that_goes() {
    let before = "\n# above\n[[expect]] # head\ntest = ['a', # name\n]\nunified = 'fail'\n\
                  reason = 'r'\n[expect.when]\ngpus = 1 # one\n\n[run]\n";
    let after = "\n# above\n# head\n# name\n# one\n\n[run]\n";
    assert_eq!(after_a_passes(before), after);
}

#[test]
fn a_split_entry_keeps_its_table_of_conditions() {
    let before = "[[expect]]\ntest = ['a', 'b']\nall = 'fail'\nreason = 'r'\n\
                  [expect.when]\ngpus = 1\n";
    let copy = "\n[[expect]]\ntest = \"a\"\nunified = \"pass\"\nall = 'fail'\nreason = 'r'\n\
                when = { gpus = 1 }\n";
    assert_eq!(after_a_passes(before), before.replace("'a', ", "") + copy);
}

#[test]
fn it_leaves_a_new_message_under_a_pattern_to_the_user() {
    let wide = entry("a*", "unified = 'fail'\nmessage = 'known'");
    let project = Project::new(&wide);
    project.commit();
    project
        .night("1.jsonl", "gb10", &[("a", Some("known"))])
        .exits(0);
    project
        .night("2.jsonl", "gb10", &[("a", Some("new"))])
        .exits(1);
    project
        .command(&format!("update {WHY} 1.jsonl 2.jsonl"))
        .exits(1)
        .says("edit that one");
    assert_eq!(
        project.read("expectations.toml"),
        format!("version = 1\n{wide}")
    );
}

#[test]
fn it_keeps_an_exception_to_a_wider_entry() {
    let wide = entry("a*", "discrete = 'fail'");
    let before = entry("a", "unified = 'fail'\ndiscrete = 'pass'") + &wide;
    assert_eq!(
        after_a_passes(&before),
        entry("a", "discrete = 'pass'") + &wide
    );
}

#[test]
fn a_comment_after_the_last_inline_entry_stays_with_it() {
    for comma in ["", ","] {
        let last = "{ test = 'z', all = 'fail', reason = 'r' }";
        let project = Project::new(&format!("expect = [\n  {last}{comma} # z\n]\n"));
        project
            .night("r.jsonl", "gb10", &[("a", Some("x"))])
            .exits(1);
        project.command(&format!("update {WHY} r.jsonl")).exits(0);
        let manifest = project.read("expectations.toml");
        assert!(
            manifest.contains(&format!("{last}, # z\n  {{ test = \"a\"")),
            "{manifest}"
        );
        assert!(manifest.ends_with(&format!("}}{comma}\n]\n")), "{manifest}");
    }
}

#[test]
fn what_a_full_run_leaves_out_keeps_its_entry_and_gets_no_wildcard() {
    let project = Project::new(&entry("a::slow", "all = 'fail'"));
    let source = "mod a { #[test] fn good() {} #[test] fn slow() { panic!() } }
        mod b {
            #[test] fn x() { panic!() } #[test] fn y() { panic!() } #[test] fn z() { panic!() }
            #[test] fn slow() {}
        }";
    project.write("t.rs", source);
    project.shell("rustc --test t.rs");
    project
        .command("run --full -- ./t --skip slow")
        .on("gb10")
        .exits(1);
    project
        .command("update --allow-simulated --reason Known. --permanent report.jsonl")
        .exits(0);
    project.command("run -- ./t").on("gb10").exits(0);
}
