//! Removes names and memory models from entries, and adds entries.

use std::collections::{BTreeMap, BTreeSet};

use model::device::MemoryModel;
use model::text::Word;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Key, Table, TableLike, Value};

use super::comments::{Remains, indent, last_item, remove_key, retain_items, text as decor_text};

/// What becomes of one entry: it is replaced by these variants of itself. With
/// none, it goes.
pub type Removal = Vec<Variant>;

/// An entry with some of its names, and without some of its memory models.
pub struct Variant {
    /// The names that stay, as indexes in `test`.
    pub names: BTreeSet<usize>,
    /// The models on which these names now pass.
    pub fixed_on: BTreeSet<MemoryModel>,
    /// Whether a failure is still expected, which `message` needs.
    pub expects_failure: bool,
}

fn parse(text: &str) -> DocumentMut {
    text.parse().expect("it has been read as a manifest")
}

/// Applies `removals`, which are filed by their entries' indexes.
pub fn remove(text: &str, removals: &BTreeMap<usize, Removal>) -> String {
    let mut document = parse(text);
    let mut remains = Remains::default();
    match document.get_mut("expect") {
        Some(Item::ArrayOfTables(tables)) => remove_in_tables(tables, removals, &mut remains),
        Some(Item::Value(Value::Array(list))) => remove_in_list(list, removals),
        _ => {}
    }
    remains.put_back(&mut document);
    document.to_string()
}

fn remove_in_tables(
    tables: &mut ArrayOfTables,
    removals: &BTreeMap<usize, Removal>,
    remains: &mut Remains,
) {
    for (index, mut table) in std::mem::take(tables).into_iter().enumerate() {
        let Some(variants) = removals.get(&index) else {
            tables.push(table);
            continue;
        };
        let Some((first, others)) = variants.split_first() else {
            remains.add(&table);
            continue;
        };
        let copies: Vec<_> = others.iter().map(|other| copy_of(&table, other)).collect();
        first.apply(&mut table);
        tables.push(table);
        tables.extend(copies);
    }
}

/// A variant of `table`, to stand right below it.
fn copy_of(table: &Table, variant: &Variant) -> Table {
    let mut copy = table.clone();
    copy.decor_mut().set_prefix("\n");
    // It must not come between the entry and its `[expect.when]`.
    if let Some(when) = copy.get_mut("when")
        && let Some(below) = when.as_table().filter(|when| !when.is_dotted())
    {
        let position = below.position();
        when.make_value();
        copy.set_position(position);
        copy.key_mut("when").iter_mut().for_each(|key| key.fmt());
    }
    variant.apply_to_copy(&mut copy);
    copy
}

fn remove_in_list(list: &mut Array, removals: &BTreeMap<usize, Removal>) {
    let items: Vec<Value> = list.iter().cloned().collect();
    list.clear();
    let mut gone = BTreeSet::new();
    for (index, item) in items.into_iter().enumerate() {
        let variants = removals.get(&index);
        if variants.is_some_and(Vec::is_empty) {
            gone.insert(list.len());
        }
        let Some((first, others)) = variants.and_then(|variants| variants.split_first()) else {
            list.push_formatted(item);
            continue;
        };
        let mut edited = item.clone();
        first.apply(as_entry(&mut edited));
        list.push_formatted(edited);
        for other in others {
            let mut copy = item.clone();
            other.apply_to_copy(as_entry(&mut copy));
            push_like_the_last(list, copy);
        }
    }
    retain_items(list, |index| !gone.contains(&index));
}

fn as_entry(item: &mut Value) -> &mut dyn TableLike {
    item.as_inline_table_mut().expect("each entry is a table")
}

/// Appends an item, on a line of its own if the last one has one.
fn push_like_the_last(list: &mut Array, item: Value) {
    let space = last_item(list).and_then(|last| last.decor().prefix()?.as_str());
    let prefix = match space.map(|space| space.rsplit_once('\n')) {
        Some(Some((_, indent))) => format!("\n{indent}"),
        Some(None) => " ".to_owned(),
        None => String::new(),
    };
    list.push_formatted(item.decorated(prefix, ""));
}

impl Variant {
    fn apply(&self, entry: &mut dyn TableLike) {
        if let Some(names) = entry.get_mut("test").and_then(Item::as_array_mut) {
            retain_items(names, |index| self.names.contains(&index));
        }
        self.remove_models(entry);
    }

    /// A copy lists its names afresh: their comments stay with the first variant.
    fn apply_to_copy(&self, entry: &mut dyn TableLike) {
        if let Some(test) = entry.get_mut("test").and_then(Item::as_value_mut)
            && let Some(all) = test.as_array()
        {
            let kept = self.names.iter().filter_map(|at| all.get(*at)?.as_str());
            let names: Vec<&str> = kept.collect();
            let new = match names[..] {
                [one] => Value::from(one),
                _ => Value::from_iter(names),
            };
            replace(test, new);
        }
        self.remove_models(entry);
    }

    fn remove_models(&self, entry: &mut dyn TableLike) {
        let has_all = entry.contains_key("all");
        for model in &self.fixed_on {
            match entry.get_mut(model.word()).and_then(Item::as_value_mut) {
                Some(outcome) if has_all => replace(outcome, "pass".into()),
                Some(_) => remove_key(entry, model.word()),
                None => insert_before(entry, "all", model.word(), "pass".into()),
            }
        }
        if !self.expects_failure {
            remove_key(entry, "message");
        }
    }
}

/// Changes a value, and keeps the space and the comment around it.
fn replace(value: &mut Value, mut new: Value) {
    *new.decor_mut() = value.decor().clone();
    *value = new;
}

fn insert_before(table: &mut dyn TableLike, before: &str, name: &str, value: Value) {
    let later: Vec<Key> = table
        .iter()
        .skip_while(|(key, _)| *key != before)
        .filter_map(|(key, _)| table.key(key).cloned())
        .collect();
    let mut key = Key::new(name);
    if let Some(next) = later.first() {
        key.leaf_decor_mut().set_prefix(indent(next.leaf_decor()));
    }
    table.entry_format(&key).or_insert(Item::Value(value));
    // A table only appends, so the later keys are moved behind the new one.
    for key in later {
        if let Some(item) = table.remove(key.get()) {
            table.entry_format(&key).or_insert(item);
        }
    }
}

/// Adds entries at the end. Each is the text of an `[[expect]]` table.
pub fn append(text: &str, entries: &[String]) -> String {
    if entries.is_empty() {
        return text.to_owned();
    }
    let mut document = parse(text);
    // TOML lets no table join a list that is written inline.
    if let Some(list) = document.get_mut("expect").and_then(Item::as_array_mut) {
        append_to_list(list, entries.iter().map(|entry| as_inline_table(entry)));
        return document.to_string();
    }
    let mut text = text.to_owned();
    for entry in entries {
        while !text.ends_with("\n\n") {
            text.push('\n');
        }
        text += entry;
    }
    text
}

/// Appends items. A comment after the last one stays on that one's line.
fn append_to_list(list: &mut Array, items: impl Iterator<Item = Value>) {
    let first_new = list.len();
    let mut closing = String::new();
    if let Some(last) = list.iter_mut().last() {
        closing += decor_text(last.decor().suffix());
        last.decor_mut().set_suffix("");
    }
    closing += decor_text(Some(list.trailing()));
    items.for_each(|item| push_like_the_last(list, item));

    if let Some((comments, _)) = closing.rsplit_once('\n')
        && comments.contains('#')
        && let Some(first) = list.get_mut(first_new)
    {
        let prefix = format!("{comments}\n{}", indent(first.decor()));
        first.decor_mut().set_prefix(prefix);
        closing.drain(..comments.len());
    }
    list.set_trailing(closing);
}

/// An `[[expect]]` table, written on one line.
fn as_inline_table(entry: &str) -> Value {
    let document = parse(entry);
    let table = document["expect"][0].as_table().cloned();
    let mut inline = table.unwrap_or_default().into_inline_table();
    for (_, value) in inline.iter_mut() {
        value.as_array_mut().into_iter().for_each(Array::fmt);
    }
    inline.into()
}
