//! What a batch asks of whoever feeds it.

use std::time::Duration;

use model::outcome::Attempt;
use native::codes::Code;

use super::roster::TestIndex;
use super::usage::Usage;

/// Each planned test leaves in exactly one `Concluded` or `Requeue`.
#[derive(Debug)]
pub enum Effect {
    Started(TestIndex),
    Concluded(TestIndex, Box<Conclusion>),
    /// The test has no result from this process.
    Requeue(TestIndex, Rerun),
    /// What the framework says of no one test, such as its warnings.
    Note(String),
    /// The process is of no more use.
    Stop,
    /// The whole run stops, for this fault of the suite's.
    Fatal(String),
    /// A test ran without the guard that it needs. The text says why, if the
    /// guard did.
    Unguarded(String),
    CardFault(&'static Code),
    /// With no guard to ask the driver, a sticky error was inferred from the test's output.
    FaultInText(TestIndex),
    /// A test tried to start NVIDIA's own runtime on the simulator.
    MetOwnRuntime,
    /// A failure that no test explains, and the output around it.
    Error {
        message: String,
        output: String,
    },
    /// Such a failure, where the tests had all ended and the process gave a status.
    FailedAtExit {
        message: String,
        output: String,
    },
    /// One of these tests did harm, and each is queued to run alone. If none
    /// then fails, `message` is a failure that no test explains.
    Suspects {
        tests: Vec<TestIndex>,
        message: String,
    },
    /// The process ended before any test had a result.
    ExitedBeforeAnyTest {
        output: String,
    },
}

/// How a test that has no result is to run.
#[derive(Debug)]
pub enum Rerun {
    /// With others, as before.
    InAnyProcess,
    /// In a process of its own. The attempts are kept, but not judged.
    Alone(Vec<Attempt>),
}

/// What became of a test in one process.
#[derive(Debug, Default)]
pub struct Conclusion {
    /// How many tests had run before it in the same process.
    pub tests_before: usize,
    /// One for each rank, and at least one.
    pub attempts: Vec<Attempt>,
    /// When it began, and how long it took.
    pub time: Option<(Duration, Duration)>,
    /// `None` where the guard did not count.
    pub usage: Option<Usage>,
    pub refusals: Vec<String>,
    /// What a person should know of it, though it be green.
    pub notes: Vec<String>,
    /// The guard or the driver had no memory for one of its requests.
    pub ran_out_of_memory: bool,
    /// The earlier tests that hold the memory which this one lacked.
    pub caused_by: Vec<String>,
    /// It crashed, hung, or left a sticky error.
    pub did_harm: bool,
    /// Something else killed its process, so another try could do harm.
    pub killed: bool,
    /// For a subtest: its parents, innermost first.
    pub held_by: Vec<String>,
}
