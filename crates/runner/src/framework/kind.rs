//! Kinds of test program, and telling which a file is.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use aho_corasick::{AhoCorasick, MatchKind};
use model::error::{Error, Result};

use super::flags::{Arguments, Role, as_text};
use super::listing::Lister;
use super::preferences::Preferences;
use super::program::{ListedProgram, Program};
use super::selector::Selector;
use crate::console::Style;
use crate::process::Invocation;

const WINDOW_BYTES: u64 = 128 << 10;

/// A framework whose tests live in a program that we can start.
pub trait ProgramKind: Sync {
    /// Text of which one is in the bytes of every such program.
    fn signs(&self) -> &[&str];

    /// Whether its signs show that `main` is the framework's, whatever other
    /// framework is linked in.
    fn owns_main(&self) -> bool {
        false
    }

    /// False if each word after such a program is another program.
    fn takes_arguments(&self) -> bool {
        true
    }

    /// Reads the program's arguments, if its framework has a table of flags.
    fn arguments(&self, _words: &[OsString]) -> Option<Arguments> {
        None
    }

    /// What the program's arguments ask of the whole run.
    fn preferences(&self, program: &Program, style: Style) -> Result<Preferences> {
        let Some(arguments) = self.arguments(&program.invocation.args) else {
            return Ok(Preferences::new(style));
        };
        let arguments = arguments.honoured()?;
        Ok(Preferences {
            filters: as_text(arguments.with_roles(&[Role::Selects, Role::Narrows])),
            most_failures: arguments.has_role(Role::FailsFast).then_some(1),
            dry_run: arguments.has_role(Role::Lists),
            ..Preferences::new(style)
        })
    }

    /// The invocation without what only a single process can honour, such as a
    /// file of results.
    fn honourable(&self, invocation: &Invocation) -> Invocation {
        let mut honourable = invocation.clone();
        if let Some(arguments) = self.arguments(&invocation.args)
            && arguments.all.iter().any(|argument| argument.is_refused())
        {
            honourable.args = arguments.words(|argument| !argument.is_refused());
        }
        honourable
    }

    /// Where the program would write its JUnit.
    fn junit(&self, _invocation: &Invocation) -> Option<PathBuf> {
        None
    }

    /// Present if a tool such as CTest may open such a program into its cases.
    fn selector(&self) -> Option<&'static dyn Selector> {
        None
    }

    /// Lists the tests, and marks those that the user's arguments select.
    fn list(&self, program: Program, lister: &Lister) -> Result<ListedProgram>;

    /// As `list`, with each test once: every rank of a launcher lists them all.
    fn list_once(&self, program: Program, lister: &Lister) -> Result<ListedProgram> {
        let junit = self.junit(&program.invocation);
        let mut listed = self.list(program, lister)?;
        listed.junit = junit;
        let mut seen = HashSet::with_capacity(listed.tests.len());
        let names = listed.tests.iter().map(|test| &test.name.name);
        let are_first: Vec<bool> = names.map(|name| seen.insert(name)).collect();
        let mut are_first = are_first.into_iter();
        listed.tests.retain(|_| are_first.next() == Some(true));
        Ok(listed)
    }
}

/// Tells a program's kind from its bytes. Asking the program would run it,
/// withheld tests and all, if it were of another kind.
pub struct Recogniser {
    signs: AhoCorasick,
    /// One for each sign.
    kinds: Vec<&'static dyn ProgramKind>,
}

impl Recogniser {
    pub fn new(kinds: impl Iterator<Item = &'static dyn ProgramKind>) -> Self {
        let pairs = kinds.flat_map(|kind| kind.signs().iter().map(move |sign| (*sign, kind)));
        let (signs, kinds): (Vec<_>, Vec<_>) = pairs.unzip();
        // Only this kind of match is searched for with vector instructions, and
        // a CUDA program may have a gigabyte.
        let signs = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostFirst)
            .build(signs);
        Self {
            signs: signs.expect("the signs are few and short"),
            kinds,
        }
    }

    /// A program with the signs of two frameworks has no known kind. It may use
    /// one only for its mocks, and would run every test on the wrong flags.
    pub fn kind_of(&self, path: &Path) -> Result<Option<&'static dyn ProgramKind>> {
        let unreadable = |why| Error::in_file(path, why);
        let mut file = File::open(path).map_err(unreadable)?;
        let mut kinds: Vec<&'static dyn ProgramKind> = Vec::new();
        let mut window = Vec::new();
        while self.advance(&mut window, &mut file).map_err(unreadable)? {
            for sign in self.signs.find_iter(&window) {
                let kind = self.kinds[sign.pattern().as_usize()];
                if kind.owns_main() {
                    return Ok(Some(kind));
                }
                if !kinds.iter().any(|known| known.signs() == kind.signs()) {
                    kinds.push(kind);
                }
            }
        }
        Ok(kinds.pop().filter(|_| kinds.is_empty()))
    }

    /// Moves the window on, and keeps enough of its end for a sign that lies
    /// across the edge. False at the end of the file.
    fn advance(&self, window: &mut Vec<u8>, file: &mut File) -> io::Result<bool> {
        window.drain(..window.len().saturating_sub(self.signs.max_pattern_len()));
        Ok(file.take(WINDOW_BYTES).read_to_end(window)? > 0)
    }
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|facts| facts.is_file() && facts.permissions().mode() & 0o111 != 0)
}
