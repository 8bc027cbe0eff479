use proptest::prelude::*;
use proptest::sample::select;

use crate::device::Machine;
use crate::manifest::Manifest;
use crate::manifest::pattern::tests::seeded;

const CONFLICT: &str = "a conflict";

fn manifest(entries: &[impl AsRef<str>]) -> Manifest {
    let mut text = String::from("version = 1\n");
    for entry in entries {
        text += &format!("[[expect]]\nreason = 'r'\n{}\n", entry.as_ref());
    }
    Manifest::parse("m.toml".as_ref(), &text).unwrap()
}

/// What is expected of the test `ab` in the suite `suite`. The text holds all
/// that a verdict depends on.
fn expected_on(device: &str, entries: &[impl AsRef<str>]) -> String {
    let manifest = manifest(entries);
    let machine = Machine::load(device).unwrap();
    let resolver = &manifest.on_machine(&machine, &[]).unwrap()[0];
    let expected = resolver.expectation("suite", "ab");
    expected.map_or(CONFLICT.into(), |expected| expected.to_string())
}

fn expected(entries: &[&str]) -> String {
    expected_on("gb10", entries)
}

#[test]
fn a_skip_beats_a_narrower_pattern() {
    let entries = ["test = 'ab'\nall = 'fail'", "test = '*'\nunified = 'skip'"];
    assert_eq!(expected(&entries), "skip");
}

#[test]
fn a_narrower_pattern_beats_a_suite_and_a_named_model() {
    let wide = "test = 'a*'\nunified = 'fail'\nsuite = '*'";
    assert_eq!(expected(&[wide, "test = 'ab'\nall = 'pass'"]), "pass");
}

#[test]
fn a_condition_beats_a_named_model() {
    let named = "test = 'ab'\nunified = 'fail'";
    let conditional = "test = 'ab'\nall = 'crash'\nwhen = { gpus = 1 }";
    assert_eq!(expected(&[named, conditional]), "crash");
}

#[test]
fn an_empty_when_is_no_condition() {
    let named = "test = 'ab'\nunified = 'fail'";
    let empty = "test = 'ab'\nall = 'crash'\nwhen = {}";
    assert_eq!(expected(&[named, empty]), "fail");
}

#[test]
fn entries_for_another_model_or_suite_do_not_apply() {
    let other_model = "test = 'ab'\ndiscrete = 'fail'";
    let other_suite = "test = 'ab'\nall = 'fail'\nsuite = 'other'";
    assert_eq!(expected(&[other_model, other_suite]), "pass");
}

#[test]
fn entries_that_tie_and_agree_share_their_messages() {
    let with_message = "test = 'a*'\nall = 'fail'\nmessage = 'x'";
    let without = "test = '*b'\nall = 'fail'";
    assert_eq!(expected(&[with_message, without]), "fail with \"x\"");
}

#[test]
fn entries_that_tie_must_agree_on_outcomes() {
    let entries = ["test = 'a*'\nall = 'fail'", "test = '*b'\nall = 'crash'"];
    assert_eq!(expected(&entries), CONFLICT);
}

#[test]
fn entries_that_tie_must_agree_on_attempts() {
    let once = "test = 'a*'\nall = ['pass', 'fail']";
    let twice = "test = '*b'\nall = ['pass', 'fail']\nattempts = 2";
    assert_eq!(expected(&[once, twice]), CONFLICT);
}

#[test]
fn each_condition_holds_on_the_right_devices() {
    for (when, on_gb10, on_wsl) in [
        ("name = ['*GB10', 'x']", true, false),
        ("memory = '>= 100GB'", true, false),
        ("memory = '> 121 GiB, < 122gib'", true, false),
        ("compute = '< 9.0'", false, true),
        ("compute = '= 12'", true, false),
        ("compute = '> 12'", false, false),
        ("compute = '<= 12'", true, true),
        ("os = 'WSL'", false, true),
        ("arch = 'aarch64', gpus = '= 1'", true, false),
        ("concurrent-managed-access = false", false, true),
        ("simulated = true", false, false),
    ] {
        let entry = [format!("test = 'ab'\nall = 'fail'\nwhen = {{ {when} }}")];
        let holds = |device| expected_on(device, &entry) == "fail";
        assert_eq!(holds("gb10"), on_gb10, "{when}");
        assert_eq!(holds("rtx-wsl"), on_wsl, "{when}");
    }
}

/// Entries that mostly match `ab`, and differ in each way that precedence sees.
fn entries() -> impl Strategy<Value = Vec<String>> {
    const TESTS: &[&str] = &["'ab'", "'a*'", "'*b'", "'*'", "'a*b'", "['ab', '*']", "'x'"];
    const KEYS: &[&str] = &["all", "unified", "discrete"];
    const OUTCOMES: &[&str] = &[
        "'pass'",
        "'fail'",
        "'fail'\nmessage = 'm'",
        "'fail'\nmessage = 'n'",
        "'crash'",
        "'skip'",
    ];
    const LIMITS: &[&str] = &["", "", "suite = 's*'", "when.gpus = 1", "when.gpus = 2"];
    let parts = (
        select(TESTS),
        select(KEYS),
        select(OUTCOMES),
        select(LIMITS),
    );
    let entry = parts.prop_map(|(test, key, outcome, limit)| {
        format!("test = {test}\n{key} = {outcome}\n{limit}")
    });
    prop::collection::vec(entry, 2..6)
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_order_of_entries_never_matters(
        (written, shuffled) in entries()
            .prop_flat_map(|entries| (Just(entries.clone()), Just(entries).prop_shuffle())),
    ) {
        prop_assert_eq!(expected_on("gb10", &written), expected_on("gb10", &shuffled));
    }

    /// `explain` gives its reasons by `beats`, so they must be the true ones.
    #[test]
    fn an_entry_decides_exactly_when_no_other_beats_it(entries in entries()) {
        let manifest = manifest(&entries);
        let machine = Machine::load("gb10").unwrap();
        let resolver = &manifest.on_machine(&machine, &[]).unwrap()[0];
        let mut applying = manifest.matching("ab");
        applying.retain(|found| resolver.applies_to(found, "suite"));

        let unbeaten = resolver.unbeaten(&applying, "suite");
        for found in &applying {
            let beats = |other| resolver.beats(other, found, "suite").is_some();
            let is_beaten = applying.iter().any(beats);
            let is_kept = unbeaten.iter().any(|kept| kept.pattern.span == found.pattern.span);
            prop_assert_eq!(is_kept, !is_beaten);
        }
    }
}
