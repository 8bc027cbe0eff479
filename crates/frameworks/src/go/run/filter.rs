//! The expressions of `-test.run` and `-test.skip`.
//!
//! One is a list of alternatives, joined by `|`. Each alternative has a regular
//! expression for each level of a name, joined by `/`.

use std::collections::BTreeMap;

use model::text::escaped;

/// One regular expression for each level. There is at least one.
pub(super) type Alternative = Vec<String>;

/// Splits the user's expression where Go does: outside brackets and parentheses.
pub(super) fn parse(expression: &str) -> Vec<Alternative> {
    let (mut alternatives, mut levels, mut level) = (Vec::new(), Vec::new(), String::new());
    let (mut brackets, mut parentheses) = (0_usize, 0_isize);
    let mut letters = expression.chars();
    while let Some(letter) = letters.next() {
        if matches!(letter, '/' | '|') && brackets == 0 && parentheses == 0 {
            levels.push(std::mem::take(&mut level));
            if letter == '|' {
                alternatives.push(std::mem::take(&mut levels));
            }
            continue;
        }
        level.push(letter);
        match letter {
            '[' => brackets += 1,
            ']' => brackets = brackets.saturating_sub(1),
            '(' if brackets == 0 => parentheses += 1,
            ')' if brackets == 0 => parentheses -= 1,
            '\\' => level.extend(letters.next()),
            _ => {}
        }
    }
    levels.push(level);
    alternatives.push(levels);
    alternatives
}

pub(super) fn join(alternatives: &[Alternative]) -> String {
    let each: Vec<String> = alternatives.iter().map(|levels| levels.join("/")).collect();
    each.join("|")
}

/// Joins alternatives for `-test.skip`.
///
/// Go stops at the first that matches as far as the name goes, and skips
/// nothing if that one is longer than the name. So the short ones come first.
pub(super) fn join_skips(mut alternatives: Vec<Alternative>) -> String {
    alternatives.sort_by_key(Vec::len);
    join(&alternatives)
}

pub(super) fn escape(text: &str) -> String {
    escaped(text, r"\.+*?()|[]{}^$")
}

/// A level that matches just these.
pub(super) fn one_of<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    match &names.into_iter().map(escape).collect::<Vec<_>>()[..] {
        [name] => format!("^{name}$"),
        names => format!("^({})$", names.join("|")),
    }
}

/// Alternatives that match just these tests and subtests, one for each parent.
pub(super) fn exactly(names: &[&str]) -> Vec<Alternative> {
    let mut by_parent: BTreeMap<Vec<&str>, Vec<&str>> = BTreeMap::new();
    for name in names {
        let mut levels: Vec<&str> = name.split('/').collect();
        let last = levels.pop().unwrap_or_default();
        by_parent.entry(levels).or_default().push(last);
    }
    let alternative = |(parents, last): (Vec<&str>, Vec<&str>)| {
        let parents = parents.into_iter().map(|level| one_of([level]));
        parents.chain([one_of(last)]).collect()
    };
    by_parent.into_iter().map(alternative).collect()
}

/// One expression for a test and for some of its subtests, so that Go compiles it
/// once. `None` if they lie deeper, or are named as top-level tests are.
pub(super) fn for_both_levels(top: &str, subtests: &[&str]) -> Option<String> {
    let mut names = vec![top];
    for subtest in subtests {
        let own = subtest.strip_prefix(top)?.strip_prefix('/');
        names.push(own.filter(|own| !own.contains('/') && !is_test(own))?);
    }
    Some(one_of(names))
}

/// Whether Go would run a function of this name as a test. `TestMain` may print
/// other lines.
pub(super) fn is_test(name: &str) -> bool {
    let has_prefix = ["Test", "Example", "Fuzz"]
        .iter()
        .any(|prefix| name.starts_with(prefix));
    has_prefix && name != "TestMain" && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_is_split_only_outside_brackets() {
        let parsed = parse(r"A/(b|c/d)|[/|]\//e");
        assert_eq!(parsed, [["A", "(b|c/d)"], [r"[/|]\/", "e"]]);
    }

    #[test]
    fn siblings_share_an_alternative_and_short_ones_come_first() {
        let skips = join_skips(exactly(&["A/b/c", "B/x(1)", "B/y"]));
        assert_eq!(skips, r"^B$/^(x\(1\)|y)$|^A$/^b$/^c$");
    }
}
