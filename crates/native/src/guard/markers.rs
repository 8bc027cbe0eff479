//! Finds the framework's end-of-test markers in standard output.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::{config, sys};

struct Marker {
    text: Vec<u8>,
    /// How much of it the output so far ends with. An XML writer puts out a
    /// tag in several calls.
    matched: AtomicUsize,
}

static MARKERS: OnceLock<Vec<Marker>> = OnceLock::new();

pub fn load() {
    let variable = std::env::var(config::MARKERS).unwrap_or_default();
    let texts = variable.split(config::SEPARATOR);
    let markers = texts.filter(|text| !text.is_empty()).map(|text| Marker {
        text: text.into(),
        matched: AtomicUsize::new(0),
    });
    let _ = MARKERS.set(markers.collect());
}

fn markers() -> &'static [Marker] {
    MARKERS.get().map_or(&[], Vec::as_slice)
}

/// Whether a marker ends in `bytes`, which are the next of the output.
pub fn feed(bytes: &[u8]) -> bool {
    let mut any = false;
    for marker in markers() {
        let (found, matched) = marker.scan(marker.matched.load(Relaxed), bytes);
        marker.matched.store(matched, Relaxed);
        any |= found;
    }
    any
}

/// Whether `bytes` hold a whole marker.
pub fn occur_in(bytes: &[u8]) -> bool {
    markers().iter().any(|marker| marker.scan(0, bytes).0)
}

impl Marker {
    /// Goes on from `matched`. Says whether the marker was completed, and how
    /// much of it `bytes` end with.
    fn scan(&self, mut matched: usize, mut bytes: &[u8]) -> (bool, usize) {
        let mut found = false;
        loop {
            if matched == 0 {
                bytes = sys::skip_to(self.text[0], bytes);
            }
            let Some((byte, rest)) = bytes.split_first() else {
                return (found, matched);
            };
            (matched, bytes) = (self.after(matched, *byte), rest);
            if matched == self.text.len() {
                (found, matched) = (true, 0);
            }
        }
    }

    /// The longest start of the marker that its first `matched` bytes and then `byte` end with.
    fn after(&self, matched: usize, byte: u8) -> usize {
        if self.text[matched] == byte {
            return matched + 1;
        }
        let seen = &self.text[..matched];
        let fits = |len: &usize| self.text[*len] == byte && seen.ends_with(&self.text[..*len]);
        (0..matched).rfind(fits).map_or(0, |len| len + 1)
    }
}
