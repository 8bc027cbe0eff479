//! Small things done to text: suggesting, shortening, and making users' text
//! safe to print.

use std::borrow::Cow;
use std::cmp::Reverse;

/// The candidate that is most like `word`.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Edit distance is too slow for 100,000 long names, so it ranks only those
    // that begin and end most like the word.
    const SHORTLIST: usize = 64;
    const MOST_CHARS: usize = 300;
    let mut shortlist: Vec<_> = candidates
        .into_iter()
        .map(|name| (Reverse(shared_ends(word, name)), name))
        .collect();
    if shortlist.len() > SHORTLIST {
        shortlist.select_nth_unstable(SHORTLIST);
        shortlist.truncate(SHORTLIST);
    }

    let comparable = |text| clip(text, MOST_CHARS).to_lowercase();
    let word = comparable(word);
    let likeness = |name| {
        let share = strsim::normalized_damerau_levenshtein(&word, &comparable(name));
        (share * 1e6) as u32
    };
    let names = shortlist.into_iter().map(|(_, name)| name);
    names.max_by_key(|name| (likeness(name), Reverse(*name)))
}

/// How many bytes two texts share at their starts and at their ends.
fn shared_ends(one: &str, other: &str) -> usize {
    let same = |(a, b): &(u8, u8)| a == b;
    let starts = one.bytes().zip(other.bytes());
    let ends = one.bytes().rev().zip(other.bytes().rev());
    starts.take_while(same).count() + ends.take_while(same).count()
}

/// "unknown `what` `word`; did you mean ...?"
pub fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut message = format!("unknown {what} `{}`", clip(word, 100));
    if let Some(near) = nearest(word, known) {
        message += &format!("; did you mean `{near}`?");
    }
    message
}

/// At most `chars` characters, then `...`.
pub fn clip(text: &str, chars: usize) -> Cow<'_, str> {
    if text.len() <= chars {
        return text.into();
    }
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// Whether it looks like a space but is not one, as a no-break space is.
pub fn is_unusual_space(c: char) -> bool {
    c.is_whitespace() && !c.is_ascii()
}

/// `text` with a plain space for each unusual one.
pub fn plain_spaces(text: &str) -> String {
    text.replace(is_unusual_space, " ")
}

/// `text` without the escape sequences that colour a terminal.
pub fn without_colour(text: &str) -> Cow<'_, str> {
    if text.contains('\x1b') {
        anstream::adapter::strip_str(text).to_string().into()
    } else {
        text.into()
    }
}

/// One line that cannot move a terminal's cursor: line breaks become spaces, and
/// other control characters are spelled out.
pub fn one_line(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' | '\t' => line.push(' '),
            c if c.is_control() => line.extend(c.escape_default()),
            c => line.push(c),
        }
    }
    line.into()
}

/// Every line of `text` behind a bar, so that none can pass for a line of ours
/// or for a CI command.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::new();
    for line in text.trim_matches('\n').lines() {
        quoted += format!("  | {}", one_line(&without_colour(line))).trim_end();
        quoted.push('\n');
    }
    quoted
}

/// "1.5 GiB".
pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ies"),
        (_, None) => format!("{number} {noun}s"),
    }
}

/// The first few items, and how many more there are.
pub fn some_of<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(most)
        .map(|item| item.as_ref().to_owned())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A TOML string on one line.
pub fn toml_string(text: &str) -> String {
    // JSON's escapes are TOML's too. TOML also forbids a bare DEL, and a space
    // that is not a plain one should show.
    let mut string = String::new();
    for c in serde_json::Value::from(text).to_string().chars() {
        if c == '\x7f' || is_unusual_space(c) {
            string += &format!("\\u{:04x}", u32::from(c));
        } else {
            string.push(c);
        }
    }
    string
}

/// A hash that is the same in every release and on every machine: shards depend on it.
pub fn stable_hash(text: &str) -> u64 {
    // FNV-1a, then SplitMix64's finish, since FNV's low bits follow the last
    // letter too closely.
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for byte in text.as_bytes() {
        hash = (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    }
    hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ hash >> 31
}

/// Defines an enum whose variants are written as fixed words, in files and on
/// the console. Each word is given once, for serde, `Display` and [`Word`].
///
/// strum would need each word twice, for serde and for itself, and its traits would
/// become part of the public `MemoryModel`.
///
/// ```text
/// words! {
///     enum Level as "level" {
///         Error = "error",
///     }
/// }
/// ```
#[macro_export]
macro_rules! words {
    (
        $(#[$meta:meta])*
        $vis:vis enum $name:ident as $what:literal {
            $($(#[$doc:meta])* $variant:ident = $word:literal,)+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        $vis enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $crate::text::Word for $name {
            const WHAT: &'static str = $what;
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::text::Word::word(*self))
            }
        }
    };
}
pub use crate::words;

/// An enum that [`words!`] defined.
pub trait Word: Copy + 'static {
    /// What its words are called in an error, such as "outcome".
    const WHAT: &'static str;
    /// Every variant, in the order of their definition.
    const ALL: &'static [Self];

    fn word(self) -> &'static str;

    /// Reads the word as a person types it, in any letter case.
    fn from_word(text: &str) -> Result<Self, String> {
        let all = || Self::ALL.iter().copied();
        let found = all().find(|known| known.word().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| unknown(Self::WHAT, text, all().map(Self::word)))
    }
}

/// Spells out the control characters, which XML 1.0 has no way to write.
pub fn legal_in_xml(text: &str) -> String {
    let mut legal = String::new();
    for c in without_colour(text).chars() {
        match c {
            '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {
                legal.extend(c.escape_default())
            }
            c => legal.push(c),
        }
    }
    legal
}

/// Puts a backslash before each character of `text` that is among `special`.
pub fn escaped(text: &str, special: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if special.contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
