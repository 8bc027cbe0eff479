//! A checker's words in a command.

use std::cell::Cell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};
use std::ops::Range;
use std::path::PathBuf;

use model::checker::{Checker, options};
use model::error::{Error, Result};

use crate::process::Invocation;

/// The checker of a program's tests.
#[derive(Default)]
pub(crate) struct Checking {
    pub checker: Checker,
    /// Where its words are among those of the program's command.
    span: Range<usize>,
    /// Those words, less `--log-file`: findings must come in order with the tests' output.
    words: Vec<String>,
    /// What begins each of compute-sanitizer's lines.
    pub prefix: String,
    log_file: Option<String>,
    /// compute-sanitizer has failed a process for not using CUDA, which hides its true status.
    pub excuses_no_cuda: Cell<bool>,
    /// `--error-exitcode` is left out, so that the status is the program's own.
    pub keeps_status: Cell<bool>,
}

/// Takes the checker out of the launcher. Only tests are checked, and not the probe or a listing.
pub(crate) fn take_checker(invocation: &mut Invocation) {
    if let Some((_, span)) = Checker::find(&invocation.launcher) {
        invocation.launcher.drain(span);
    }
}

impl Checking {
    /// With `is_whole`, the command is one test, and may have a checker of its own.
    pub(crate) fn of(invocation: &Invocation, is_whole: bool) -> Result<Self> {
        let most = if is_whole {
            usize::MAX
        } else {
            invocation.launcher.len()
        };
        let all = Vec::from_iter(invocation.words().take(most));
        let found = Checker::find(&all).filter(|(_, span)| !is_whole || span.end < all.len());
        let Some((checker, span)) = found else {
            return Ok(Self::default());
        };
        let words = all[span.clone()]
            .iter()
            .map(|word| word.to_string_lossy().into_owned());
        let mut words: Vec<String> = words.collect();
        let hides = |word: &&String| {
            ["--xml=yes", "--log-fd=", "--log-socket="]
                .iter()
                .any(|flag| word.starts_with(flag))
        };
        if let Some(word) = words.iter().find(hides) {
            let why = format!("with {word}, no finding could be read; use --log-file");
            return Err(Error::Input(why));
        }

        let log_file = take_option(&mut words, "--log-file");
        Ok(Self {
            checker,
            span,
            prefix: option(&words, "--prefix").map_or("=========".into(), |(_, text)| text),
            words,
            log_file,
            excuses_no_cuda: Cell::new(false),
            keeps_status: Cell::new(false),
        })
    }

    /// Puts the checker into a prepared command, which `take_checker` has been through.
    pub(crate) fn apply(&self, original: &Invocation, prepared: &mut Invocation) {
        if self.checker == Checker::None {
            return;
        }
        let mut words = self.words.clone();
        if self.keeps_status.get() {
            take_option(&mut words, "--error-exitcode");
        }
        if self.excuses_no_cuda.get() {
            take_option(&mut words, "--require-cuda-init");
            words.splice(1..1, ["--require-cuda-init".into(), "no".into()]);
        }
        let words = words.into_iter().map(OsString::from);

        let Range { start, end } = self.span;
        if start < original.launcher.len() {
            prepared.launcher.splice(start..start, words);
        } else {
            let mut all = Vec::from_iter(prepared.words().map(OsString::from));
            all.splice(start..end, words);
            prepared.args = all.split_off(prepared.launcher.len() + 1);
            prepared.program = all.pop().unwrap_or_default().into();
        }
    }

    /// Whether a finding may change the exit status. That of a sanitizer that is compiled in does.
    pub(crate) fn may_set_status(&self) -> bool {
        let is_asked =
            option(&self.words, "--error-exitcode").is_some() && !self.keeps_status.get();
        self.checker == Checker::None || is_asked
    }

    /// Adds one process's lines to the `--log-file`. `begun` holds the files of this run.
    pub(crate) fn log(
        &self,
        text: &str,
        (invocation, pid): (&Invocation, u32),
        begun: &mut HashSet<PathBuf>,
    ) -> Result<()> {
        let Some(name) = &self.log_file else {
            return Ok(());
        };
        let mut name = name.replace("%p", &pid.to_string());
        while let Some((before, rest)) = name.split_once("%q{")
            && let Some((variable, after)) = rest.split_once('}')
        {
            let value = invocation.var(variable).unwrap_or_default();
            name = format!(
                "{before}{}{after}",
                value.to_string_lossy().replace('%', "")
            );
        }
        let path = invocation
            .folder
            .clone()
            .unwrap_or_default()
            .join(name.replace("%%", "%"));
        let file = match begun.insert(path.clone()) {
            true => File::create(&path),
            false => File::options().append(true).open(&path),
        };
        let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|why| Error::in_file(&path, why))
    }
}

/// The span of an option among a checker's words, and its value.
fn option(words: &[String], name: &str) -> Option<(Range<usize>, String)> {
    let found = options(words)
        .into_iter()
        .find(|option| option.name == name)?;
    Some((found.span, found.value.to_owned()))
}

fn take_option(words: &mut Vec<String>, name: &str) -> Option<String> {
    let (span, value) = option(words, name)?;
    words.drain(span);
    Some(value)
}

/// Whether ASan, LSan or TSan is compiled into the program, or preloaded.
pub(crate) fn has_sanitizer(invocation: &Invocation) -> bool {
    /// The names of a program's dynamic symbols and libraries come early in it.
    const HEAD: u64 = 8 << 20;

    let mut bytes = invocation
        .var("LD_PRELOAD")
        .unwrap_or_default()
        .into_encoded_bytes();
    if let Some(Ok(file)) = invocation.resolve(&invocation.program).map(File::open) {
        // What cannot be read cannot be run either.
        let _ = file.take(HEAD).read_to_end(&mut bytes);
    }
    // They are put together here, as a harness would otherwise find them in itself.
    let mut names = ["a", "l", "t"].into_iter().flat_map(|kind| {
        let kind = std::hint::black_box(kind);
        [format!("__{kind}san_init"), format!("lib{kind}san.so")]
    });
    names.any(|name| {
        // SAFETY: both are live slices. This is quick in a debug build too.
        let found = unsafe {
            libc::memmem(
                bytes.as_ptr().cast(),
                bytes.len(),
                name.as_ptr().cast(),
                name.len(),
            )
        };
        !found.is_null()
    })
}
