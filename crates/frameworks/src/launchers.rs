//! The programs that stand in front of a test program, and start it.

use model::names::program_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Launcher {
    /// It starts several copies of the program, and passes its arguments on.
    Ranks,
    /// It passes the arguments on, and may add a verdict of its own.
    Tool,
    /// It passes the arguments on, and sets a limit or the like for all that follows.
    Setting,
    /// It sets up an environment, and has its own way of naming the program.
    Environment,
}

const KNOWN: [(Launcher, &str); 4] = [
    (
        Launcher::Setting,
        "flock nice numactl stdbuf taskset time timeout xvfb-run",
    ),
    (
        Launcher::Ranks,
        "aprun jsrun lrun mpiexec mpirun orterun oshrun prterun srun torchrun",
    ),
    (
        Launcher::Tool,
        "compute-sanitizer cuda-memcheck ncu nsys valgrind",
    ),
    (
        Launcher::Environment,
        "cmake conda env flux hatch mamba micromamba pdm pipenv pixi poetry uv",
    ),
];

impl Launcher {
    /// The launcher that a word of a command names, if any.
    pub(crate) fn named(word: &str) -> Option<Self> {
        let mut known = KNOWN.into_iter();
        let (launcher, _) =
            known.find(|(_, names)| names.split(' ').any(|name| name == stem(word)))?;
        Some(launcher)
    }
}

/// `mpiexec` for Debian's `/usr/bin/mpiexec.openmpi`, and for Windows's `mpiexec.exe`.
/// Any other ending stays: `env.sh` is the project's own script, and may do anything.
pub(crate) fn stem(word: &str) -> &str {
    let name = program_name(word);
    match name.split_once('.') {
        Some((stem, "bin" | "exe" | "hydra" | "mpich" | "openmpi")) => stem,
        _ => name,
    }
}
