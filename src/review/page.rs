//! Headings, tables and sentences, written once for both the terminal and Markdown.

use crate::report::markdown;
use crate::text::one_line;

pub(crate) struct Page {
    markdown: bool,
    pub text: String,
}

/// The column whose cells may be links.
const ISSUE: &str = "issue";

impl Page {
    pub(crate) fn new(markdown: bool) -> Self {
        Self {
            markdown,
            text: String::new(),
        }
    }

    fn block(&mut self, block: &str) {
        self.text += if self.text.is_empty() { "" } else { "\n" };
        self.text += block;
    }

    fn inline(&self, text: &str) -> String {
        if self.markdown {
            markdown::text(text)
        } else {
            one_line(text).into_owned()
        }
    }

    pub(super) fn heading(&mut self, text: &str) {
        self.block(&format!(
            "{}{}\n",
            if self.markdown { "### " } else { "" },
            self.inline(text)
        ));
    }

    /// It begins with words of ours.
    pub(super) fn sentence(&mut self, text: &str) {
        self.block(&(self.inline(text) + "\n"));
    }

    /// Each item begins with words of ours.
    pub(super) fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.block(
                &items
                    .iter()
                    .map(|item| format!("- {}\n", self.inline(item)))
                    .collect::<String>(),
            );
        }
    }

    pub(super) fn table<const N: usize>(
        &mut self,
        head: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let cell = |(column, text): (usize, &String)| {
            if self.markdown && head[column] == ISSUE {
                markdown::issue(text)
            } else {
                self.inline(text)
            }
        };
        let rows: Vec<Vec<String>> = rows
            .into_iter()
            .map(|row| row.iter().enumerate().map(cell).collect())
            .collect();
        if rows.is_empty() {
            return;
        }
        if self.markdown {
            return self.block(&markdown::table(&head, rows));
        }
        // One long cell must not push every row's later columns off the screen.
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .filter(|width| *width <= 60)
                .fold(head[column].len(), usize::max)
        };
        let widths: [usize; N] = std::array::from_fn(width);
        let line = |row: &Vec<String>| {
            row.iter()
                .zip(widths)
                .map(|(cell, width)| format!("  {cell:width$}"))
                .collect::<String>()
                .trim_end()
                .to_owned()
                + "\n"
        };
        self.block(
            &std::iter::once(&head.map(String::from).to_vec())
                .chain(&rows)
                .map(line)
                .collect::<String>(),
        );
    }
}
