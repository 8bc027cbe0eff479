//! Finds pytest in the user's words.

use model::names::program_name;

use crate::launchers::Launcher;

/// After these options of a launcher, `pytest` names a package or an environment.
const NAMING_OPTIONS: [&str; 5] = ["--with", "--group", "--extra", "--name", "-n"];

/// A command line, in three parts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct PytestCommand {
    pub launcher: Vec<String>,
    /// `pytest`, or `python ... -m pytest`. Never empty.
    pub program: Vec<String>,
    pub arguments: Vec<String>,
}

impl PytestCommand {
    pub(super) fn parse(words: &[String]) -> Option<Self> {
        let (start, end) = (0..words.len()).find_map(|index| program_ending_at(words, index))?;
        Some(Self {
            launcher: words[..start].to_vec(),
            program: words[start..=end].to_vec(),
            arguments: words[end + 1..].to_vec(),
        })
    }

    /// A script that passes its arguments on to pytest.
    pub(super) fn of_script(words: &[String]) -> Self {
        Self {
            launcher: Vec::new(),
            program: words.to_vec(),
            arguments: Vec::new(),
        }
    }

    /// Whether these words are surely meant for pytest. After any program but a
    /// launcher, the word `pytest` may be a mere filter.
    pub(super) fn is_evident(&self) -> bool {
        self.launcher
            .first()
            .is_none_or(|first| Launcher::named(first).is_some())
    }

    /// The whole command, less the files and node ids in `paths`.
    pub(super) fn without_paths(&self, paths: &[String]) -> Vec<String> {
        let mut arguments = self.arguments.clone();
        for path in paths {
            if let Some(index) = arguments.iter().rposition(|word| word == path) {
                arguments.remove(index);
            }
        }
        [&self.launcher[..], &self.program, &arguments].concat()
    }
}

/// The first and last place of the program's words, if pytest is named at `place`.
fn program_ending_at(words: &[String], index: usize) -> Option<(usize, usize)> {
    let (before, word) = (&words[..index], words[index].as_str());
    let previous = before.last().map_or("", String::as_str);
    if word == "-mpytest" || (word == "pytest" && previous == "-m") {
        let is_python = |word: &String| program_name(word).starts_with("python");
        return Some((before.iter().rposition(is_python).unwrap_or(0), index));
    }
    let is_script = ["pytest", "pytest-3", "py.test", "py.test-3"].contains(&program_name(word));
    (is_script && !NAMING_OPTIONS.contains(&previous)).then_some((index, index))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(line: &str) -> Option<String> {
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        let command = PytestCommand::parse(&words).filter(PytestCommand::is_evident)?;
        let parts = [command.launcher, command.program, command.arguments];
        Some(parts.map(|part| part.join(" ")).join("|"))
    }

    #[test]
    fn a_command_is_split_around_pytest() {
        for (line, wanted) in [
            (".venv/bin/pytest -k pytest", "|.venv/bin/pytest|-k pytest"),
            ("python3 -X dev -m pytest a", "|python3 -X dev -m pytest|a"),
            ("coverage run -m pytest", "|coverage run -m pytest|"),
            (
                "uv run --with pytest pytest a",
                "uv run --with pytest|pytest|a",
            ),
            (
                "mpirun -n 2 python -mpytest",
                "mpirun -n 2|python -mpytest|",
            ),
        ] {
            assert_eq!(parts(line).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn another_programs_filter_is_not_taken_for_pytest() {
        assert_eq!(parts("./suite pytest"), None);
        assert_eq!(parts("ctest -L pytest"), None);
    }
}
