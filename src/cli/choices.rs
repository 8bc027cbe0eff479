//! Flags whose value names a row of a table.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

/// Parses the word for one of `rows`, which `--help` lists.
pub(super) fn one_of<Row: Sync>(
    rows: &'static [Row],
    value_of: fn(&Row) -> PossibleValue,
) -> impl TypedValueParser<Value = &'static Row> {
    PossibleValuesParser::new(rows.iter().map(value_of)).map(move |word| {
        let found = rows.iter().find(|row| value_of(row).matches(&word, true));
        found.expect("clap accepts only the table's words")
    })
}
