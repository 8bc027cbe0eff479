//! What a batch knows before its first event.

/// What a framework declares about the way that it reports.
#[derive(Clone, Copy, Debug)]
pub struct Protocol {
    pub concurrency: Concurrency,
    pub channel: Channel,
    pub on_fault: OnFault,
    /// The exit status of a process in which a test has failed.
    pub failure_status: Option<i32>,
    /// Finds a failure's own text, given the test's name and its output.
    pub failure_text: fn(&str, &str) -> Option<String>,
}

impl Protocol {
    /// One test at a time, reported among the tests' own output, by a
    /// framework that knows nothing of CUDA.
    pub const PLAIN: Self = Self {
        concurrency: Concurrency::OneAtATime,
        channel: Channel::Shared,
        on_fault: OnFault::GoesOn,
        failure_status: None,
        failure_text: |_, _| None,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Concurrency {
    OneAtATime,
    /// Several tests may be running at once.
    Overlapping,
}

/// How events reach us.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// As lines of output, which a test can imitate.
    Shared,
    /// In a way that no test imitates by accident.
    Private,
}

/// What the framework does when a test leaves a sticky error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFault {
    /// Nothing: the next tests would meet the error, so we end the process.
    GoesOn,
    /// It ends the process by itself, if the guard has told it of the error.
    Leaves,
    /// It asks the driver itself, gives the error with the test's end, and ends the process.
    ReportsAndLeaves,
}

/// Which tests a process may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    /// Only those that it was given.
    Closed,
    /// Any, as in a log of a run that someone else started.
    Open,
}

/// What is known of the guard in a process.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GuardState {
    /// It is off, or has not spoken.
    Absent,
    /// The program is a script. Its commands have the guard, though none of
    /// them says so.
    Assumed,
    Attached,
    /// It is loaded, but cannot count, for this reason.
    Unusable(String),
}

impl GuardState {
    pub(super) fn is_working(&self) -> bool {
        matches!(self, Self::Assumed | Self::Attached)
    }
}

/// What holds for one process.
#[derive(Clone, Debug)]
pub struct Rules<'a> {
    pub protocol: Protocol,
    pub plan: Plan,
    /// How many copies of the program run, if that is known.
    pub ranks: Option<usize>,
    /// Until the guard speaks.
    pub guard: GuardState,
    /// A passing test that prints one of these has really skipped.
    pub skip_output: &'a [&'a str],
    /// Under `--require`, such a test has failed.
    pub device_required: bool,
    pub is_simulated: bool,
}

impl Rules<'_> {
    /// For the log of one process.
    pub fn of_log(protocol: Protocol) -> Self {
        Self {
            protocol,
            plan: Plan::Open,
            ranks: Some(1),
            guard: GuardState::Absent,
            skip_output: &[],
            device_required: false,
            is_simulated: false,
        }
    }

    pub(super) fn has_one_rank(&self) -> bool {
        self.ranks == Some(1)
    }

    /// Whether a test must end before the next can begin.
    pub(super) fn is_serial(&self) -> bool {
        self.has_one_rank() && self.protocol.concurrency == Concurrency::OneAtATime
    }

    /// Whether a result may be the test's own imitation, with the true one
    /// still to come. It then stands only once the framework has moved on.
    pub(super) fn awaits_confirmation(&self) -> bool {
        self.is_serial() && self.protocol.channel == Channel::Shared
    }
}
