//! `exclusions`: the skips of one device, in the syntax of a tool that we do not drive.

use std::path::Path;

use model::error::Result;
use model::finding::Finding;
use model::manifest::{At, Entry, Manifest, Pattern};
use model::names::SuiteId;
use model::text::escaped;

/// CMake's regular expressions take about twice as many bytes, and fail in silence beyond 64 KiB.
const MOST_CTEST_BYTES: usize = 30_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Gtest,
    Ctest,
    Pytest,
    Nextest,
    Names,
}

/// One pattern of a skip, with its `suite` if the tool must still tell that apart.
struct Skip<'m> {
    test: &'m At<Pattern>,
    suite: Option<&'m At<Pattern>>,
}

/// The text that leaves out exactly the tests of `skips`. `suite` is the one that
/// the tool will run, by each of its names.
pub fn exclusions(
    manifest: &Manifest,
    skips: &[&Entry],
    syntax: Syntax,
    suite: Option<&SuiteId>,
) -> Result<String> {
    let pytest = SuiteId::new("pytest");
    let suite = suite.or((syntax == Syntax::Pytest).then_some(&pytest));
    let (mut parts, mut errors) = (Vec::new(), Vec::new());
    for entry in skips
        .iter()
        .filter(|entry| suite.is_none_or(|suite| entry.in_suite(suite)))
    {
        for test in entry.test.iter() {
            let skip = Skip {
                test,
                suite: entry.suite.as_ref().filter(|_| suite.is_none()),
            };
            match skip.written(syntax, manifest.folder()) {
                Ok(part) if parts.contains(&part) => {}
                Ok(part) => parts.push(part),
                Err(why) => {
                    let message = format!("`{}` cannot be left out exactly: {why}", test.value);
                    errors.push(Finding::error(&test.span, message));
                }
            }
        }
    }
    if !errors.is_empty() {
        return Err(manifest.error(errors));
    }
    // With no skip, each still gives a value that its tool accepts.
    Ok(match (syntax, parts.is_empty()) {
        (Syntax::Gtest, true) => "*\n".into(),
        (Syntax::Gtest, false) => format!("*-{}\n", parts.join(":")),
        (Syntax::Ctest, true) => "^$\n".into(),
        (Syntax::Ctest, false) if parts.concat().len() > MOST_CTEST_BYTES => {
            let why = "its skips are too long for one of CTest's expressions; use --for names";
            return Err(model::error::Error::in_file(&manifest.source.path, why));
        }
        (Syntax::Ctest, false) => format!("^({})$\n", parts.join("|")),
        (Syntax::Pytest, true) => "--deselect=::\n".into(),
        (Syntax::Nextest, true) => "all()\n".into(),
        (Syntax::Nextest, false) => format!("not ({})\n", parts.join(" | ")),
        (Syntax::Pytest | Syntax::Names, _) => {
            parts.iter().map(|part| format!("{part}\n")).collect()
        }
    })
}

impl Skip<'_> {
    fn written(&self, syntax: Syntax, folder: &Path) -> Result<String, String> {
        let pieces = self.test.pieces();
        if pieces.iter().any(|piece| piece.contains(['\n', '\r'])) {
            return Err("it holds a line break".into());
        }
        match (syntax, self.suite) {
            (Syntax::Names, _) => Ok(self.test.to_string()),
            (Syntax::Nextest, suite) => {
                let test = format!("test(/^{}$/)", expression(&pieces));
                Ok(suite.map_or(test.clone(), |suite| {
                    format!("({} & {test})", cargo_target(suite))
                }))
            }
            (_, Some(suite)) => Err(format!(
                "it is only for the suite `{}`; say with --suite which one the tool runs",
                suite.value
            )),
            (Syntax::Gtest, _) if pieces.iter().any(|piece| piece.contains([':', '?', '*'])) => {
                Err("GoogleTest's filter has no way to say `:`, `?` or `*`. \
                     If it is for another framework, give the entry its `suite`"
                    .into())
            }
            (Syntax::Gtest, _) => Ok(pieces.join("*")),
            (Syntax::Ctest, _) => Ok(expression(&pieces)),
            (Syntax::Pytest, _) => deselection(&pieces, folder),
        }
    }
}

/// A regular expression that CMake and Rust read alike.
fn expression(pieces: &[impl AsRef<str>]) -> String {
    let escape = |piece: &str| escaped(piece, r"\^$.|?*+()[]{}/");
    Vec::from_iter(pieces.iter().map(|piece| escape(piece.as_ref()))).join(".*")
}

/// A suite is a target's name or `package/target`, with `-` and `_` alike.
fn cargo_target(suite: &Pattern) -> String {
    let name = expression(&suite.pieces())
        .replace('-', "_")
        .replace('_', "[-_]");
    match name.split_once(r"\/") {
        Some((package, target)) => format!("package(/^{package}$/) & binary(/^{target}$/)"),
        None => format!("binary(/^{name}$/)"),
    }
}

/// pytest deselects every node id that begins with what it is given.
fn deselection(pieces: &[impl AsRef<str>], folder: &Path) -> Result<String, String> {
    let start = pieces[0].as_ref();
    let (file, inside) = start.split_once("::").unwrap_or((start, ""));
    // `tests.test_a*` matches a test's dotted name, which pytest does not know.
    let is_dotted = start.contains("::") || (file.contains('.') && !file.contains('/'));
    match pieces {
        _ if is_dotted && !file.ends_with(".py") => return Err("it is no node id".into()),
        [_, last] if last.as_ref().is_empty() => {}
        [_] if !file.ends_with(".py") => return Err("it is no node id".into()),
        [_] if inside.ends_with(']') => {}
        [_] => {
            let source = std::fs::read(folder.join(file));
            let source = source.map_err(|why| format!("{file} cannot be read: {why}"))?;
            let name = inside.rsplit("::").next().unwrap_or_default();
            if let Some(other) = longer_name(&String::from_utf8_lossy(&source), name) {
                return Err(format!(
                    "--deselect would take `{other}` too; {USE_THE_PLUGIN}"
                ));
            }
        }
        _ => {
            return Err(format!(
                "--deselect takes only the start of a node id; {USE_THE_PLUGIN}"
            ));
        }
    }
    let argument = format!("--deselect={start}");
    let needs_quotes = argument.contains(|c: char| c.is_whitespace() || r#"'"\"#.contains(c));
    Ok(if needs_quotes {
        shell_words::quote(&argument).into()
    } else {
        argument
    })
}

const USE_THE_PLUGIN: &str = "install the wheel, whose plugin makes bare pytest skip it";

/// A word of the source that begins with `name`, and goes on.
fn longer_name<'s>(source: &'s str, name: &str) -> Option<&'s str> {
    let mut words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|word| word.len() > name.len() && word.starts_with(name))
}
