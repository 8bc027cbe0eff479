//! Finds a Rust test's failure in what it printed.

use model::text::without_colour;

/// The panics of other threads, then the test's own last panic or error. Earlier panics of its own
/// were caught, so they are not why it failed.
pub fn message(test: &str, output: &str) -> Option<String> {
    let output = without_colour(output);
    let (mut others, mut own, mut lines) = (Vec::new(), None, output.lines().peekable());
    let is_next = |line: &str| {
        [
            "note: run with",
            "note: Some details",
            "stack backtrace:",
            "Stack backtrace:",
        ]
        .iter()
        .any(|end| line.starts_with(end))
            || panicked(line).is_some()
    };
    while let Some(line) = lines.next() {
        let (thread, first) = match (
            panicked(line),
            line.strip_prefix("Error: ")
                .or(line.strip_prefix("note: test did not panic")),
        ) {
            (Some(found), _) => found,
            (None, Some(_)) => (
                test,
                line.trim_start_matches("Error: ")
                    .trim_start_matches("note: "),
            ),
            (None, None) => continue,
        };
        let rest = std::iter::from_fn(|| lines.next_if(|line| !is_next(line)));
        let text = std::iter::once(first)
            .chain(rest)
            .collect::<Vec<_>>()
            .join("\n")
            .trim()
            .to_owned();
        if thread == test || thread == "main" {
            own = Some(text)
        } else {
            others.push(text)
        }
    }
    others.extend(own);
    Some(others.join("\n")).filter(|message| !message.is_empty())
}

/// The thread, and what of the message is on this line.
fn panicked(line: &str) -> Option<(&str, &str)> {
    let (thread, rest) = line.split_once("thread '")?.1.split_once("' ")?;
    if rest.ends_with("has overflowed its stack") {
        return Some((thread, "stack overflow"));
    }
    // Before Rust 1.73 the message stood in quotes, ahead of the place.
    let old = rest.split_once("panicked at ")?.1.strip_prefix('\'');
    Some((
        thread,
        old.map_or("", |old| {
            old.rsplit_once("', ").map_or(old, |(message, _)| message)
        }),
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_failure_is_told_from_other_output() {
        for (output, wanted) in [
            (
                "noise\n\nthread 't' (7) panicked at a.rs:1:2:\nboom\n left: 1\nnote: run with x\n",
                Some("boom\n left: 1"),
            ),
            (
                "thread 't' panicked at a.rs:1:2:\ncaught\nthread 't' panicked at a.rs:3:4:\nreal\n",
                Some("real"),
            ),
            (
                "thread '<unnamed>' panicked at a.rs:1:2:\ninner\nthread 't' panicked at a.rs:3:4:\nAny\n",
                Some("inner\nAny"),
            ),
            (
                "thread 'main' panicked at 'old style', a.rs:1:2\n",
                Some("old style"),
            ),
            ("Error: Custom(3)\n", Some("Custom(3)")),
            ("only output\n", None),
        ] {
            assert_eq!(super::message("t", output).as_deref(), wanted);
        }
    }
}
