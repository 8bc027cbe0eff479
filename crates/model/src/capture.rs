//! Keeps the two ends of any amount of output: the cause of a failure is at one or the other.

use crate::text;

/// Kept from each end.
const END_BYTES: usize = 16 << 10;

#[derive(Debug, Default)]
pub struct Capture {
    text: String,
    /// Bytes cut out after the first `END_BYTES`.
    left_out: usize,
}

impl Capture {
    pub fn push(&mut self, more: &str) {
        self.text += more;
        if self.text.len() > 8 * END_BYTES {
            self.cut();
        }
    }

    fn cut(&mut self) {
        let middle = self.text.floor_char_boundary(END_BYTES)
            ..self.text.ceil_char_boundary(self.text.len() - END_BYTES);
        self.left_out += middle.len();
        // Spaces keep the place of the cut the same, whatever characters come after it.
        let padding = " ".repeat(END_BYTES - middle.start);
        self.text.replace_range(middle, &padding);
    }

    pub fn take(&mut self) -> String {
        if self.text.len() > 2 * END_BYTES + 4 {
            self.cut();
        }
        let Self { mut text, left_out } = std::mem::take(self);
        if left_out > 0 {
            text.insert_str(
                text.floor_char_boundary(END_BYTES),
                &format!("\n[{} left out]\n", text::size(left_out as u64)),
            );
        }
        text
    }

    /// The two ends of one text.
    pub fn ends_of(text: String) -> String {
        Self { text, left_out: 0 }.take()
    }
}
