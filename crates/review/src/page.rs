//! Headings, tables and sentences, written once for both the terminal and
//! Markdown.

use model::markdown;
use model::text::one_line;

/// The heading of the column whose cells may be links.
const ISSUE: &str = "issue";

/// A longer cell does not widen its column on the terminal. It would push the
/// later columns of every row off the screen.
const WIDEST_ALIGNED: usize = 60;

/// A command's output, as blocks with an empty line between them.
pub struct Page {
    markdown: bool,
    pub text: String,
}

impl Page {
    pub fn new(markdown: bool) -> Self {
        Self {
            markdown,
            text: String::new(),
        }
    }

    fn block(&mut self, block: &str) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += block;
    }

    /// Text that stays text within a line.
    fn inline(&self, text: &str) -> String {
        if self.markdown {
            markdown::text(text)
        } else {
            one_line(text).into_owned()
        }
    }

    pub(super) fn heading(&mut self, text: &str) {
        let mark = if self.markdown { "### " } else { "" };
        self.block(&format!("{mark}{}\n", self.inline(text)));
    }

    /// Adds a paragraph. It must begin with words of ours, since the start of a
    /// line has meanings in Markdown that are not escaped.
    pub(super) fn sentence(&mut self, text: &str) {
        self.block(&format!("{}\n", self.inline(text)));
    }

    /// Adds a list, unless it is empty. Each item must begin with words of ours.
    pub(super) fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            let line = |item: &String| format!("- {}\n", self.inline(item));
            self.block(&items.iter().map(line).collect::<String>());
        }
    }

    /// Adds a table, unless it has no rows.
    pub(super) fn table<const N: usize>(
        &mut self,
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let escaped = |row: [String; N]| -> Vec<String> {
            let cells = head.iter().zip(&row);
            cells.map(|(head, text)| self.cell(head, text)).collect()
        };
        let rows: Vec<_> = rows.into_iter().map(escaped).collect();
        if rows.is_empty() {
            return;
        }
        self.block(&if self.markdown {
            markdown::table(&head, rows)
        } else {
            aligned(&head, &rows)
        });
    }

    fn cell(&self, heading: &str, text: &str) -> String {
        if self.markdown && heading == ISSUE {
            markdown::issue(text)
        } else {
            self.inline(text)
        }
    }
}

/// A table for the terminal, with its columns padded to one width.
fn aligned(head: &[&str], rows: &[Vec<String>]) -> String {
    let width_of = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        let widths = widths.filter(|width| *width <= WIDEST_ALIGNED);
        widths.fold(head[column].len(), usize::max)
    };
    let widths: Vec<usize> = (0..head.len()).map(width_of).collect();

    let head: Vec<String> = head.iter().map(ToString::to_string).collect();
    let mut table = String::new();
    for row in std::iter::once(&head).chain(rows) {
        let cells = row.iter().zip(&widths);
        let line: String = cells
            .map(|(cell, &width)| format!("  {cell:width$}"))
            .collect();
        table += line.trim_end();
        table.push('\n');
    }
    table
}
