//! A finding in one line that is the same in every run, for `message` to name.

/// `Invalid read in scale()`: what was found, and in which function.
pub(super) fn title(finding: &str) -> String {
    let kind = kind(finding.lines().next().unwrap_or_default());
    match finding.lines().find_map(function) {
        Some(function) => format!("{kind} in {function}()"),
        None => kind,
    }
}

/// The head's words up to its first number, or after its numbers if it begins with one.
fn kind(head: &str) -> String {
    const LEADS_TO_A_NUMBER: [&str; 8] = [
        "of", "size", "in", "on", "address", "loss", "record", "(error",
    ];
    let words = Vec::from_iter(head.split_whitespace().take_while(|word| *word != "at"));
    let runs = words.split(|word| word.contains(|c: char| c.is_ascii_digit()));
    let run = match head.starts_with(char::is_alphabetic) {
        true => runs.into_iter().next(),
        false => runs.max_by_key(|run| run.len()),
    };
    let mut run = run.unwrap_or_default().to_vec();
    while run
        .pop_if(|last| LEADS_TO_A_NUMBER.contains(last))
        .is_some()
    {}
    run.join(" ")
}

/// The function in a line of a stack, unless it is one that every such finding has.
fn function(line: &str) -> Option<String> {
    const COMMON: &str =
        "by thread pc kernel operator malloc calloc realloc free memalign memcpy memmove memset";
    const RUNTIMES: [&str; 5] = [
        "__interceptor",
        "__cuda",
        "libcuda",
        "cudaMalloc",
        "cudaLaunch",
    ];
    let line = line
        .replace("Frame:", "at ")
        .replace("(anonymous namespace)::", "");
    let begins_frame = |word: &&str| ["at", "by"].contains(word) || word.starts_with('#');
    let mut words = line
        .split_whitespace()
        .skip_while(|word| !begins_frame(word))
        .skip(1);
    let word = words.find(|word| !word.starts_with("0x") && !["in", "void"].contains(word))?;
    let name = word.split(['(', '+', '[', '<']).next()?;

    let is_drivers = name
        .strip_prefix("cu")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let is_common = COMMON.split(' ').any(|common| common == word)
        || RUNTIMES.iter().any(|runtime| name.starts_with(runtime));
    (name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !is_common && !is_drivers)
        .then(|| name.to_owned())
}
