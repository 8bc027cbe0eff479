//! The page's long texts. Each is kept once, however many results share it.

use std::borrow::Cow;

use indexmap::IndexSet;
use model::text::{size, without_colour};

/// All texts together stay near this, so that the page can be mailed.
const BUDGET_BYTES: usize = 12 << 20;
/// A text of this length is never shortened.
const ALWAYS_WHOLE_BYTES: usize = 512;

/// A text's place in [`Texts`].
pub(super) type TextId = usize;

#[derive(Default)]
pub(super) struct Texts(IndexSet<String>);

impl Texts {
    /// Keeps a text. An empty one has no place.
    pub(super) fn add(&mut self, text: &str) -> Option<TextId> {
        let text = without_colour(text);
        let text = text.trim_end();
        if text.is_empty() {
            return None;
        }
        let known = self.0.get_index_of(text);
        Some(known.unwrap_or_else(|| self.0.insert_full(text.to_owned()).0))
    }

    /// The texts in order. If they are over the budget, the longest lose their
    /// middles.
    pub(super) fn within_budget(&self) -> Vec<Cow<'_, str>> {
        let lengths = || self.0.iter().map(String::len);
        let total = |longest: usize| lengths().map(|length| length.min(longest)).sum::<usize>();
        let mut longest = lengths().max().unwrap_or(0);
        while total(longest) > BUDGET_BYTES && longest > ALWAYS_WHOLE_BYTES {
            longest = (longest * 3 / 4).max(ALWAYS_WHOLE_BYTES);
        }
        self.0.iter().map(|text| ends_of(text, longest)).collect()
    }
}

/// The start and the end of a text, since the cause is mostly at one of them.
fn ends_of(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(bytes / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
    let left_out = size((text.len() - start.len() - end.len()) as u64);
    format!("{start}\n[{left_out} left out of this page; the report has it]\n{end}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_that_many_results_share_is_kept_once_and_whole() {
        let (mut texts, long) = (Texts::default(), "x".repeat(30_000));
        for _ in 0..1000 {
            assert_eq!(texts.add(&long), Some(0));
        }
        assert_eq!(texts.within_budget(), [long]);
    }

    #[test]
    fn over_the_budget_long_texts_keep_their_ends_and_say_so() {
        let mut texts = Texts::default();
        texts.add("short");
        for number in 0..500 {
            texts.add(&format!("start {number} {} end", "é".repeat(15_000)));
        }
        let kept = texts.within_budget();
        assert_eq!(kept[0], "short");
        assert!(kept[1].starts_with("start 0 é") && kept[1].ends_with("é end"));
        assert!(kept[1].contains("left out of this page"));
        assert!(kept.concat().len() < BUDGET_BYTES + 500 * 100);
    }
}
