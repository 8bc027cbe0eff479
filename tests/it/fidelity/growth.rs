//! What would make time grow faster than the work. `benches/compare.py` has the times.

use super::{run, with_ctest};
use crate::support::*;

/// A Go package with these tests, in which each process logs its two filters.
fn with_go(manifest: &str, tests: &str) -> Project {
    let project = Project::new(manifest);
    project.write("go.mod", "module a\ngo 1.21\n");
    let main = r#"package a
import ("flag"; "fmt"; "os"; "testing")
func TestMain(m *testing.M) {
    flag.Parse()
    if flag.Lookup("test.list").Value.String() == "" {
        log, _ := os.OpenFile("filters", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
        fmt.Fprintf(log, "%s\t%s\n", flag.Lookup("test.run").Value, flag.Lookup("test.skip").Value)
    }
    os.Exit(m.Run())
}
"#;
    project.write("a_test.go", format!("{main}{tests}\n"));
    project
}

/// Go keeps one compiled expression, so it compiles a long one again for each test
/// if there is another beside it. This gives the number of processes.
fn assert_no_long_filter_has_a_rival(project: &Project) -> usize {
    let log = project.read("filters");
    for (run, skip) in log.lines().map(|line| line.split_once('\t').unwrap()) {
        let levels = run.split('/').chain(skip.split('/'));
        let mut expressions = Vec::from_iter(levels.filter(|level| !level.is_empty()));
        expressions.dedup();
        let is_short = |expression: &&str| expression.len() < 100;
        assert!(
            expressions.len() == 1 || expressions.iter().all(is_short),
            "{run} {skip}"
        );
    }
    log.lines().count()
}

#[test]
#[ignore = "needs Go"]
fn one_withheld_go_subtest_costs_one_process() {
    let mut tests =
        r#"func TestAlloc(t *testing.T) { t.Run("big", func(*testing.T) { panic(0) }) }"#
            .to_owned();
    tests.extend((0..500).map(|n| format!("\nfunc TestKernel{n}(*testing.T) {{}}")));
    let project = with_go(
        &entry("TestAlloc/big", "all = 'skip'\noptional = true"),
        &tests,
    );
    run(&project, "go test .").exits(0).says("501 passed");
    assert_eq!(assert_no_long_filter_has_a_rival(&project), 2);
}

#[test]
#[ignore = "needs Go"]
fn one_crash_in_a_go_table_costs_one_process() {
    let project = with_go(
        "",
        r#"func TestTable(t *testing.T) {
        for n := 0; n < 3000; n++ {
            t.Run(fmt.Sprint("shape", n), func(*testing.T) { if n == 1500 { panic(0) } })
        }
    }"#,
    );
    run(&project, "go test .").exits(1).says("2999 passed");
    assert_eq!(assert_no_long_filter_has_a_rival(&project), 2);
}

/// A fork costs in proportion to the memory that it copies.
#[test]
#[ignore = "needs CTest"]
fn what_is_forked_for_a_ctest_test_does_not_grow_with_the_project() {
    let pages_of_parent = |others: usize| {
        let mut tests = "add_test(t sh -c \"cat /proc/$PPID/statm > pages\")\n".to_owned();
        tests.extend((0..others).map(|n| format!("add_test(other{n} true {n})\n")));
        let project = with_ctest(&tests);
        project.command("run --only t -- ctest").on("h100").exits(0);
        let pages = project.read("pages");
        // The sixth figure is the size of its data.
        pages.split(' ').nth(5).unwrap().parse::<usize>().unwrap()
    };
    let (small, large) = (pages_of_parent(0), pages_of_parent(5000));
    assert!(large < small + small / 4, "{small} and {large} pages");
}
