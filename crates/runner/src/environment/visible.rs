//! `CUDA_VISIBLE_DEVICES`, read as CUDA reads it.

pub(super) const VARIABLE: &str = "CUDA_VISIBLE_DEVICES";

/// The cards that `value` shows out of `uuids`, in its order.
///
/// A word is an ordinal, or the start of a UUID. The first word that names no
/// card ends the list.
pub(super) fn choose<'a>(value: &str, uuids: &[&'a str]) -> Vec<&'a str> {
    let find = |word: &str| match word.parse::<usize>() {
        Ok(ordinal) => uuids.get(ordinal).copied(),
        Err(_) if word.len() <= "GPU-".len() => None,
        Err(_) => uuids.iter().copied().find(|uuid| uuid.starts_with(word)),
    };
    let mut chosen = Vec::new();
    for uuid in value.split(',').map(str::trim).map_while(find) {
        if !chosen.contains(&uuid) {
            chosen.push(uuid);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::choose;

    const CARDS: [&str; 3] = ["GPU-aa11", "GPU-bb22", "GPU-cc33"];

    #[test]
    fn ordinals_and_uuids_choose_and_reorder() {
        assert_eq!(choose("2, GPU-aa", &CARDS), ["GPU-cc33", "GPU-aa11"]);
    }

    #[test]
    fn a_word_that_names_no_card_ends_the_list() {
        for value in ["1,3,0", "1,-1,0", "1,GPU-dd,0", "1,,0"] {
            assert_eq!(choose(value, &CARDS), ["GPU-bb22"], "{value}");
        }
    }

    #[test]
    fn an_empty_value_shows_no_card() {
        assert!(choose("", &CARDS).is_empty());
    }
}
