//! Removes keys, list items and tables from a document, and keeps their comments.
//!
//! toml_edit stores a comment in the blank space, or decor, of whatever follows
//! or precedes it. So each removal hands the comments to a neighbour.

use std::collections::BTreeMap;

use toml_edit::visit_mut::{VisitMut, visit_table_mut};
use toml_edit::{Array, Decor, DocumentMut, Item, RawString, Table, TableLike, Value};

/// The blank space and comments that a piece of decor holds.
pub(super) fn text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

/// The last line of some blank space, which indents what follows.
fn last_line(space: &str) -> &str {
    space.rsplit('\n').next().unwrap_or_default()
}

/// The space before a key or value on its own line.
pub(super) fn indent(decor: &Decor) -> &str {
    last_line(text(decor.prefix()))
}

pub(super) fn last_item(list: &Array) -> Option<&Value> {
    list.get(list.len().checked_sub(1)?)
}

/// The comments of something that is being removed, in the file's order.
#[derive(Default)]
struct Comments(Vec<String>);

impl Comments {
    fn add_space(&mut self, space: &str) {
        let lines = space.lines().map(str::trim_start);
        let comments = lines.filter(|line| line.starts_with('#'));
        self.0.extend(comments.map(String::from));
    }

    /// Adds those in and after a value. Those before it are the caller's.
    fn add_value(&mut self, value: &Value) {
        match value {
            Value::Array(array) => {
                for item in array {
                    self.add_space(text(item.decor().prefix()));
                    self.add_value(item);
                }
                self.add_space(text(Some(array.trailing())));
            }
            Value::InlineTable(table) => {
                self.add_keys(table);
                self.add_space(text(Some(table.trailing())));
            }
            _ => {}
        }
        self.add_space(text(value.decor().suffix()));
    }

    fn add_keys(&mut self, table: &dyn TableLike) {
        for (name, _) in table.iter() {
            self.add_key(table, name);
        }
    }

    fn add_key(&mut self, table: &dyn TableLike, name: &str) {
        let Some((key, item)) = table.get_key_value(name) else {
            return;
        };
        self.add_space(text(key.leaf_decor().prefix()));
        match item {
            Item::Value(value) => self.add_value(value),
            Item::Table(inner) => {
                self.add_space(text(inner.decor().prefix()));
                self.add_table(inner);
            }
            Item::None | Item::ArrayOfTables(_) => {}
        }
    }

    /// Adds those on a table's header line and below it.
    fn add_table(&mut self, table: &Table) {
        self.add_space(text(table.decor().suffix()));
        self.add_keys(table);
    }

    /// Each on a line of its own.
    fn lines(&self, indent: &str) -> String {
        let line = |comment| format!("{indent}{comment}\n");
        self.0.iter().map(line).collect()
    }
}

/// Removes a key. Its comments go above the next key, or else above the one before.
pub(super) fn remove_key(table: &mut dyn TableLike, name: &str) {
    let mut comments = Comments::default();
    comments.add_key(table, name);
    let is_plain = |item: &Item| item.as_table_like().is_none_or(|inner| !inner.is_dotted());
    let keys: Vec<String> = table
        .iter()
        .filter(|(_, item)| item.is_value() && is_plain(item))
        .map(|(key, _)| key.to_owned())
        .collect();
    let Some(index) = keys.iter().position(|key| key == name) else {
        return;
    };
    table.remove(name);

    let neighbour = keys.get(index + 1).or(keys[..index].last());
    let Some(mut key) = neighbour.and_then(|key| table.key_mut(key)) else {
        return;
    };
    if !comments.0.is_empty() {
        let decor = key.leaf_decor_mut();
        let before = text(decor.prefix());
        let indent = last_line(before);
        let above = &before[..before.len() - indent.len()];
        decor.set_prefix(format!("{above}{}{indent}", comments.lines(indent)));
    }
}

/// Keeps the items of a list at the indexes for which `keep` holds.
pub(super) fn retain_items(array: &mut Array, keep: impl Fn(usize) -> bool) {
    let items: Vec<Value> = array.iter().cloned().collect();
    array.clear();
    let mut gone: Option<Value> = None;
    for (index, mut item) in items.into_iter().enumerate() {
        if let Some(gone) = gone.take() {
            let before = text(item.decor().prefix());
            let space = close_gap(&gone, before, Next::Item, array);
            item.decor_mut().set_prefix(space);
        }
        if keep(index) {
            array.push_formatted(item);
        } else {
            gone = Some(item);
        }
    }
    if let Some(gone) = gone {
        let space = close_gap(&gone, text(Some(array.trailing())), Next::Bracket, array);
        array.set_trailing(space);
    }
}

/// What follows a list item that is removed.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    Item,
    Bracket,
}

/// The space that replaces the item `gone` and the space on both sides of it.
/// `kept` holds the items before it.
fn close_gap(gone: &Value, after: &str, next: Next, kept: &Array) -> String {
    let before = text(gone.decor().prefix());
    let mut comments = Comments::default();
    comments.add_value(gone);
    comments.add_space(after);
    // With no comma after the last item, the space before `]` is that item's.
    let after = match next {
        Next::Bracket if after.is_empty() => text(gone.decor().suffix()),
        _ => after,
    };

    if let Some((above, indent)) = before.rsplit_once('\n') {
        let lead = match next {
            Next::Bracket if after.contains('\n') => last_line(after),
            _ => indent,
        };
        return format!("{above}\n{}{lead}", comments.lines(indent));
    }
    if !comments.0.is_empty() {
        let indent = last_line(after);
        return format!(" {}{indent}", comments.lines(indent).trim_start());
    }
    // Where commas come first on their lines, the item before has ended its line.
    let previous = last_item(kept);
    let line_is_ended = previous.is_some_and(|item| text(item.decor().suffix()).contains('\n'));
    match next {
        Next::Bracket if line_is_ended => String::new(),
        Next::Bracket => after.to_owned(),
        Next::Item if after.contains('\n') && previous.is_some() => after.to_owned(),
        Next::Item => before.to_owned(),
    }
}

/// The comments of tables that were removed, by their positions in the document.
#[derive(Default)]
pub(super) struct Remains(BTreeMap<isize, String>);

impl Remains {
    /// Keeps the comments above and inside `table`.
    pub(super) fn add(&mut self, table: &Table) {
        let above = text(table.decor().prefix());
        let mut inside = Comments::default();
        inside.add_table(table);
        let remains = above.trim_end_matches([' ', '\t']).to_owned() + &inside.lines("");
        if remains.contains('#') {
            self.0.insert(table.position().unwrap_or_default(), remains);
        }
    }

    /// Puts each above the table that followed it, or at the end of the document.
    pub(super) fn put_back(self, document: &mut DocumentMut) {
        let mut positions = Vec::new();
        EachHeader(|table: &mut Table| positions.extend(table.position()))
            .visit_document_mut(document);
        positions.sort_unstable();

        let mut above: BTreeMap<Option<isize>, String> = BTreeMap::new();
        for (position, remains) in self.0 {
            let next = positions.get(positions.partition_point(|other| *other < position));
            above.entry(next.copied()).or_default().push_str(&remains);
        }
        let at_the_end = above.remove(&None).unwrap_or_default();
        document.set_trailing(at_the_end + text(Some(document.trailing())));
        EachHeader(|table: &mut Table| {
            if let Some(remains) = above.remove(&table.position()) {
                let decor = table.decor_mut();
                decor.set_prefix(remains + text(decor.prefix()));
            }
        })
        .visit_document_mut(document);
    }
}

/// Calls a function for each table that has a header line.
struct EachHeader<F>(F);

impl<F: FnMut(&mut Table)> VisitMut for EachHeader<F> {
    fn visit_table_mut(&mut self, table: &mut Table) {
        if !table.is_implicit() && !table.is_dotted() {
            (self.0)(table);
        }
        visit_table_mut(self, table);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `list` without its items that are called `x`.
    fn without_x(list: &str) -> String {
        let mut document: DocumentMut = format!("a = {list}").parse().unwrap();
        let array = document["a"].as_array_mut().unwrap();
        let stays: Vec<_> = array.iter().map(|x| x.as_str() != Some("x")).collect();
        retain_items(array, |index| stays[index]);
        document.to_string()["a = ".len()..].trim_end().to_owned()
    }

    #[test]
    fn a_list_keeps_its_layout() {
        for (before, after) in [
            ("['x', 'a', 'x', 'b', 'x']", "['a', 'b']"),
            ("[ 'a', 'x' ]", "[ 'a' ]"),
            ("[\n  'x',\n  'a',\n  'x',\n]", "[\n  'a',\n]"),
            ("[\n  'a',\n  'x'\n]", "[\n  'a'\n]"),
            ("['a', 'x',\n 'b']", "['a',\n 'b']"),
            ("[ 'a'\n, 'x'\n, 'x'\n]", "[ 'a'\n]"),
            ("[\n  'a', # 1\n  'x', # 2\n]", "[\n  'a', # 1\n  # 2\n]"),
        ] {
            assert_eq!(without_x(before), after);
        }
    }

    #[test]
    fn a_list_keeps_every_comment_wherever_it_stands() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let names: Vec<_> = (0..5).map(|_| ["'a'", "'x'"][rng.usize(..2)]).collect();
            let mut comments = 0;
            let mut space = || match rng.usize(..4) {
                0 => String::new(),
                1 => " ".into(),
                2 => "\n  ".into(),
                _ => {
                    comments += 1;
                    format!(" # {comments}\n  ")
                }
            };
            let items: Vec<_> = names.iter().map(|x| space() + x + &space()).collect();
            let end = [String::new(), format!(",{}", space())];
            let list = format!("[{}{}]", items.join(","), end[seed as usize % 2]);

            let edited = without_x(&list);
            let numbers = |text: &str| text.matches(char::is_numeric).collect::<String>();
            assert_eq!(numbers(&edited), numbers(&list), "{list}");
            let left: Value = edited.parse().expect(&edited);
            let kept = names.iter().filter(|name| **name == "'a'").count();
            assert!(
                kept == 0 || left.as_array().unwrap().len() == kept,
                "{list}"
            );
        }
    }
}
