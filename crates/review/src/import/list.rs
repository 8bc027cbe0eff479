//! Reads an exclusion list: names one to a line, GoogleTest filters, or
//! pytest's arguments, bare or within a command.
//!
//! No line is passed over in silence, since a test that the old list held back
//! would then start. Each one is a comment, gives patterns, or is [`Left`].

use model::manifest::Pattern;
use model::text::plain_spaces;

use super::forms::{self, Excluded, Refusal};

const DESELECT: &str = "--deselect";
const FILTERS: [&str; 2] = ["--gtest_filter=", "GTEST_FILTER="];
/// pytest's other ways to leave tests out. Each takes a value.
const OTHER_SELECTIONS: [&str; 4] = ["-k", "-m", "--ignore", "--ignore-glob"];

pub const FORMS: Refusal = "import reads names one to a line, `NAME SKIP (reason)`, `NAME,Fail`, \
    a GoogleTest filter, and pytest's --deselect arguments";

/// Something in the list that no pattern can stand for.
pub struct Left {
    pub line: usize,
    pub text: String,
    pub why: Refusal,
}

#[derive(Default)]
pub(super) struct Exclusions {
    pub tests: Vec<Excluded>,
    pub left: Vec<Left>,
}

/// One line, or several that the shell would read as one.
struct ListLine {
    /// The number of its first line in the file.
    number: usize,
    text: String,
}

/// The error is the first line of a file that is no list of ours, such as JSON or a program.
pub(super) fn read(saved: &str) -> Result<Exclusions, Left> {
    let text = plain_spaces(saved);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.lines().zip(1..).map(|(text, number)| ListLine {
        number,
        text: text.trim().to_owned(),
    });
    let lines: Vec<ListLine> = lines.collect();

    let mut exclusions = Exclusions::default();
    if lines.iter().any(ListLine::has_flag) {
        for line in joined(lines) {
            exclusions.read_command(&line);
        }
    } else {
        for line in lines.iter().filter(|line| !line.is_comment()) {
            if forms::is_syntax(&line.text) {
                return Err(Left {
                    line: line.number,
                    text: line.text.clone(),
                    why: FORMS,
                });
            }
            exclusions.read_bare(line);
        }
    }
    Ok(exclusions)
}

impl ListLine {
    fn is_comment(&self) -> bool {
        self.text.is_empty() || self.text.starts_with('#')
    }

    /// Whether it has a flag that excludes tests, outside a comment.
    fn has_flag(&self) -> bool {
        let (code, _) = self.text.split_once(" #").unwrap_or((&self.text, ""));
        !self.is_comment() && mentions_flag(code)
    }
}

fn mentions_flag(text: &str) -> bool {
    text.contains(DESELECT) || FILTERS.iter().any(|flag| text.contains(flag))
}

/// Joins each line to the next where it goes on: after a backslash, within
/// quotes, or between `--deselect` and its value.
fn joined(lines: Vec<ListLine>) -> Vec<ListLine> {
    let mut commands = Vec::new();
    let mut lines = lines.into_iter();
    while let Some(mut command) = lines.next() {
        let mut open_quote = None;
        let mut last = command.text.clone();
        while goes_on(&last, &mut open_quote)
            && let Some(next) = lines.next()
        {
            command.text += "\n";
            command.text += &next.text;
            last = next.text;
        }
        commands.push(command);
    }
    commands
}

/// Whether a command goes on after this line. `open_quote` is carried from one
/// line to the next.
fn goes_on(line: &str, open_quote: &mut Option<char>) -> bool {
    let mut chars = line.chars();
    let mut previous = ' ';
    while let Some(c) = chars.next() {
        match (c, *open_quote) {
            ('#', None) if previous.is_whitespace() => return false,
            ('\\', None | Some('"')) if chars.next().is_none() => return true,
            ('"' | '\'', None) => *open_quote = Some(c),
            (c, Some(quote)) if c == quote => *open_quote = None,
            _ => {}
        }
        previous = c;
    }
    open_quote.is_some() || line.ends_with(DESELECT)
}

impl Exclusions {
    fn add(&mut self, line: &ListLine, text: &str, pattern: Result<Pattern, Refusal>) {
        match pattern {
            Ok(pattern) => self.tests.push(Excluded {
                pattern,
                outcome: None,
                reason: None,
            }),
            Err(why) => self.refuse(line, text, why),
        }
    }

    fn refuse(&mut self, line: &ListLine, text: &str, why: Refusal) {
        self.left.push(Left {
            line: line.number,
            text: text.to_owned(),
            why,
        });
    }

    fn add_filter(&mut self, line: &ListLine, filter: &str) {
        for (piece, pattern) in forms::filter(filter) {
            self.add(line, piece, pattern);
        }
    }

    /// Reads a line of a file with no flags: a name, or a filter by itself.
    fn read_bare(&mut self, line: &ListLine) {
        if let Some(judged) = forms::with_outcome(&line.text) {
            return match judged {
                Ok(test) => self.tests.push(test),
                Err(why) => self.refuse(line, &line.text, why),
            };
        }
        let Some(text) = unquoted(&line.text) else {
            return self.refuse(line, &line.text, "its quotes do not enclose one name");
        };
        if text.starts_with("--") || (is_other_selection(&text) && text.contains(' ')) {
            self.refuse(line, &text, OTHER_OPTION);
        } else if is_filter(&text) {
            self.add_filter(line, &text);
        } else {
            self.add(line, &text, forms::name(&text));
        }
    }

    /// Reads a line of a file that holds flags, as a shell would.
    fn read_command(&mut self, line: &ListLine) {
        let Ok(words) = shell_words::split(&line.text) else {
            return self.refuse(line, &line.text, "a quote is not closed");
        };
        if words.iter().any(|word| mentions_flag(word)) {
            self.read_words(line, &words);
        } else if !words.is_empty() {
            let why = "the file holds flags, and this line has no --deselect or --gtest_filter";
            self.refuse(line, &line.text, why);
        }
    }

    /// Reads the flags among a command's words.
    fn read_words(&mut self, line: &ListLine, words: &[String]) {
        // Other words name the program and what it runs, if there is a program.
        let has_program = words.first().is_some_and(|first| !first.starts_with('-'));
        let mut words = words.iter().map(String::as_str);
        let mut previous = "";
        while let Some(word) = words.next() {
            let (flag, attached) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (word, None),
            };
            let runs_module = flag == "-m" && previous.contains("python");
            if let Some(filter) = FILTERS.iter().find_map(|flag| word.strip_prefix(flag)) {
                self.add_filter(line, filter);
            } else if flag == DESELECT {
                let prefix = attached.or_else(|| words.next()).unwrap_or_default();
                if let Some(pieces) = later_pieces(prefix, words.clone()) {
                    words.nth(pieces - 1);
                    self.refuse(
                        line,
                        prefix,
                        "its parameters hold a space; put it in quotes",
                    );
                } else {
                    self.add(line, prefix, forms::prefix(prefix));
                }
            } else if OTHER_SELECTIONS.contains(&word) && !runs_module {
                let value = words.next().unwrap_or_default();
                self.refuse(line, &format!("{word} {value}"), OTHER_OPTION);
            } else if is_other_selection(word) && !runs_module {
                self.refuse(line, word, OTHER_OPTION);
            } else if mentions_flag(word) {
                self.read_nested(line, word, attached);
            } else if !has_program && !word.starts_with('-') {
                self.refuse(line, word, "no --deselect stands before it");
            }
            previous = word;
        }
    }

    /// Reads the flags inside one word, as in `PYTEST_ADDOPTS="--deselect a"`.
    fn read_nested(&mut self, line: &ListLine, word: &str, assigned: Option<&str>) {
        let is_variable = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let inner = assigned.filter(|_| word.split('=').next().is_some_and(is_variable));
        match shell_words::split(inner.unwrap_or(word)) {
            Ok(words) if words != [word] => self.read_words(line, &words),
            _ => self.refuse(line, word, "the flag in it is not a word of its own"),
        }
    }
}

const OTHER_OPTION: Refusal = "only --deselect and --gtest_filter name tests; \
                               pass this to the command under `run`";

/// Whether the text begins with one of pytest's other selections.
fn is_other_selection(text: &str) -> bool {
    OTHER_SELECTIONS.iter().any(|flag| text.starts_with(flag))
}

/// If `test[a b]` was written without quotes, how many further words it became.
fn later_pieces<'w>(prefix: &str, rest: impl Iterator<Item = &'w str>) -> Option<usize> {
    if !prefix.contains('[') || prefix.ends_with(']') {
        return None;
    }
    let mut pieces = rest.take_while(|word| !word.starts_with("--"));
    Some(pieces.position(|word| word.ends_with(']'))? + 1)
}

/// A line without its quotes and its comment. Unquoted, a name may hold spaces
/// and apostrophes, as Catch2's do.
fn unquoted(line: &str) -> Option<String> {
    if line.starts_with(['"', '\'']) {
        let [name] = shell_words::split(line).ok()?.try_into().ok()?;
        return Some(name);
    }
    let is_comment = |(at, _): &(usize, &str)| line[..*at].ends_with(char::is_whitespace);
    let comment = line.match_indices('#').find(is_comment);
    let end = comment.map_or(line.len(), |(at, _)| at);
    Some(line[..end].trim_end().to_owned())
}

/// Whether a line with no flag is a GoogleTest filter, and not one name.
fn is_filter(text: &str) -> bool {
    let is_filter_char = |c: char| c.is_ascii_alphanumeric() || "_./*?:-".contains(c);
    let joins_patterns = text.contains("*-") || text.contains(':');
    let has_gtest_form = text.chars().all(is_filter_char) && !text.contains("::");
    let is_negative = text.starts_with('-') || text.starts_with("*-");
    is_negative || (has_gtest_form && joins_patterns && text.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The patterns in a list, and the texts that none can stand for.
    fn imported(list: &str) -> [Vec<String>; 2] {
        let Exclusions { tests, left } = read(list).ok().unwrap();
        let patterns = tests.iter().map(|test| test.pattern.to_string()).collect();
        [patterns, left.into_iter().map(|left| left.text).collect()]
    }

    #[test]
    fn a_bare_list_holds_names_and_filters() {
        let [patterns, left] = imported("# why\nit's a name # flaky\n-A.b:C.*\nD.?\n");
        assert_eq!(patterns, ["it's a name", "A.b", "C.*"]);
        assert_eq!(left, ["D.?"]);
    }

    #[test]
    fn a_command_is_read_as_a_shell_would() {
        let list = "python -m pytest -k slow \\\n --deselect a.py::t --deselect b.py::t[x y]";
        let [patterns, left] = imported(list);
        assert_eq!(patterns, ["a.py::t*"]);
        assert_eq!(left, ["-k slow", "b.py::t[x"]);
    }
}
