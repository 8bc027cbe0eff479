//! `-T Test`: the results as CTest leaves them for CDash.

use std::io;
use std::path::Path;

use model::report::read::{Report, StoredTest};
use model::text::legal_in_xml;
use model::verdict::Verdict;
use quick_xml::escape::escape;

/// Writes `Testing/TAG/Test.xml` in the build folder. An expected divergence has passed.
pub(super) fn write(report: &Report, build: &Path) -> io::Result<()> {
    let testing = build.join("Testing");
    // `ctest -T Start` has chosen a tag, for all the steps of one dashboard.
    let known = std::fs::read_to_string(testing.join("TAG")).unwrap_or_default();
    let digits = String::from_iter(report.run.time.chars().filter(char::is_ascii_digit));
    let new = format!(
        "{}-{}\nExperimental\nExperimental\n",
        &digits[..8],
        &digits[8..12]
    );
    let text = if known.trim().is_empty() { new } else { known };
    let mut lines = text.lines();
    let (tag, group) = (
        lines.next().unwrap_or_default(),
        lines.next().unwrap_or("Experimental"),
    );
    std::fs::create_dir_all(testing.join(tag))?;
    std::fs::write(testing.join("TAG"), &text)?;

    let settings = std::fs::read_to_string(build.join("DartConfiguration.tcl")).unwrap_or_default();
    let setting = |key| {
        text_of(
            settings
                .lines()
                .find_map(|line| line.strip_prefix(key))
                .unwrap_or_default(),
        )
    };
    let (name, site, stamp) = (
        setting("BuildName: "),
        setting("Site: "),
        text_of(&format!("{tag}-{group}")),
    );
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <Site BuildName=\"{name}\" BuildStamp=\"{stamp}\" Name=\"{site}\" Generator=\"ctest\">\n\
         <Testing>\n<TestList>\n"
    );
    xml.extend(
        report
            .tests()
            .map(|(_, test)| format!("<Test>./{}</Test>\n", text_of(&test.name))),
    );
    xml += "</TestList>\n";
    xml.extend(report.tests().map(|(_, test)| element(test)));
    for error in &report.errors {
        xml += &test_element(
            "gpu-expect",
            "failed",
            0.0,
            &format!("{}\n{}", error.message, error.output),
        );
    }
    std::fs::write(
        testing.join(tag).join("Test.xml"),
        xml + "</Testing>\n</Site>\n",
    )
}

fn element(test: &StoredTest) -> String {
    let status = match test.verdict {
        Verdict::Pass | Verdict::ExpectedDivergence => "passed",
        Verdict::Skipped => "notrun",
        Verdict::UnexpectedPass | Verdict::UnexpectedFailure => "failed",
    };
    let texts = test
        .attempts()
        .iter()
        .flat_map(|attempt| [&*attempt.message, &*attempt.output]);
    let seconds = test.duration_us.unwrap_or(0) as f64 / 1e6;
    test_element(
        &test.name,
        status,
        seconds,
        Vec::from_iter(texts).join("\n").trim(),
    )
}

fn test_element(name: &str, status: &str, seconds: f64, output: &str) -> String {
    let (name, output) = (text_of(name), text_of(output));
    format!(
        "<Test Status=\"{status}\"><Name>{name}</Name><Path>.</Path><FullName>./{name}</FullName>\
         <FullCommandLine></FullCommandLine><Results>\
         <NamedMeasurement type=\"numeric/double\" name=\"Execution Time\">\
         <Value>{seconds}</Value></NamedMeasurement>\
         <Measurement><Value>{output}</Value></Measurement></Results></Test>\n"
    )
}

fn text_of(text: &str) -> String {
    escape(legal_in_xml(text)).into()
}
