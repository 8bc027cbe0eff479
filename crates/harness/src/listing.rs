//! `--list`. Neither the device nor the manifest has a say here, so every
//! machine lists the same tests.

use libtest_mimic::FormatSetting;
use runner::console::Console;
use runner::framework::Test;
use runner::harness::arguments::{Arguments, trial_of};
use runner::harness::worker::{LISTING_KEY, RELEASE};
use serde_json::json;

pub(crate) fn print(tests: Vec<Test>, arguments: &Arguments) {
    // Selecting also drops the mark of an ignored test that is asked for, but
    // a listing shows it as it is written.
    let mut marked = tests.clone();
    arguments.select(&mut marked);
    let selected = tests
        .iter()
        .zip(marked)
        .filter_map(|(test, marked)| marked.selected.then_some(test));
    match arguments.mimic.format {
        Some(FormatSetting::Json) => print_json(selected),
        _ => print_text(selected),
    }
}

fn print_json<'a>(tests: impl Iterator<Item = &'a Test>) {
    let mut console = Console::plain();
    for test in tests {
        let name = json!(test.name.name);
        let is_ignored = test.ignored.is_some();
        let reason = json!(test.ignored.as_deref().unwrap_or_default());
        console.raw(&format!(
            "{{ \"type\": \"test\", \"event\": \"discovered\", \"name\": {name}, \
             \"ignore\": {is_ignored}, \"ignore_message\": {reason} }}\n"
        ));
    }
    console.raw(&format!(
        "{{ \"type\": \"suite\", \"event\": \"completed\", \"{LISTING_KEY}\": \"{RELEASE}\" }}\n"
    ));
}

fn print_text<'a>(tests: impl Iterator<Item = &'a Test>) {
    // libtest-mimic would panic on a closed pipe, as in `--list | head`.
    // SAFETY: it only restores the signal's default action.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let listing = libtest_mimic::Arguments {
        list: true,
        ..Default::default()
    };
    let _ = libtest_mimic::run(&listing, tests.map(trial_of).collect());
}
