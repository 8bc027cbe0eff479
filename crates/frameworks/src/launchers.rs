//! The programs that stand in front of a test program, and start it.

use model::names::program_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Launcher {
    /// It starts several copies of the program, and passes its arguments on.
    Ranks,
    /// It passes the arguments on, and may add a verdict of its own.
    Tool,
    /// It sets up an environment, and has its own way of naming the program.
    Environment,
}

const KNOWN: [(Launcher, &str); 3] = [
    (
        Launcher::Ranks,
        "aprun jsrun lrun mpiexec mpirun orterun oshrun prterun srun",
    ),
    (
        Launcher::Tool,
        "compute-sanitizer cuda-memcheck ncu nice nsys numactl stdbuf taskset timeout valgrind xvfb-run",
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
pub(crate) fn stem(word: &str) -> &str {
    program_name(word).split('.').next().unwrap_or_default()
}
