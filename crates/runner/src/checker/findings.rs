//! Finds the findings in what one process prints.

use model::capture::Capture;
use model::checker::Checker;
use model::termination::Termination;
use model::text::without_colour;

use super::Checking;
use super::title::title;
use crate::batch::TestIndex;

const MOST_LINES: usize = 40;
const MOST_FINDINGS: usize = 2000;
const LONGEST_LINE: usize = 4096;

/// How compute-sanitizer's findings begin. With no backtrace, some are one line.
const HEADS: [&str; 7] = [
    "Invalid ",
    "Program hit ",
    "Leaked ",
    "Uninitialized ",
    "Barrier ",
    "Error: ",
    "Warning: ",
];
/// What a checker says that is no finding, or only repeats how the process ended.
const REMARKS: [&str; 6] = [
    "process didn't terminate successfully",
    "Target application returned an error",
    "Process terminating with",
    "are still reachable",
    "are indirectly lost",
    NO_CUDA,
];
const NO_CUDA: &str = "terminated before first instrumented API call";

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub text: String,
    /// The test that was running when it was printed. Output may come late.
    pub during: Option<TestIndex>,
    /// A sanitizer that is compiled in made it.
    is_compiled_in: bool,
}

impl Finding {
    pub(crate) fn new(text: String) -> Self {
        Self {
            text,
            during: None,
            is_compiled_in: false,
        }
    }

    /// What it has in common with itself in another process: its first line.
    pub(crate) fn identity(&self) -> String {
        self.text.lines().next().unwrap_or_default().to_owned()
    }
}

/// All that the checkers said of a process.
#[derive(Default)]
pub(crate) struct Said {
    pub findings: Vec<Finding>,
    /// Those that the checker did not count, or that did not fail the process.
    pub dismissed: Vec<Finding>,
    /// The checker's own lines, as they would be in its log file.
    pub log: String,
    /// There is a checker, and it has not counted its findings.
    pub lacks_summary: bool,
    /// compute-sanitizer failed the process for never using CUDA, which it can be told not to do.
    pub needs_excuse: bool,
}

impl Said {
    /// The findings of a sanitizer that let the process succeed.
    pub(crate) fn notes(&self) -> impl Iterator<Item = &Finding> {
        self.dismissed
            .iter()
            .filter(|finding| finding.is_compiled_in)
    }
}

pub(crate) struct FindingParser<'a> {
    checking: &'a Checking,
    /// The start of a line that has not ended.
    partial: String,
    open: Option<Finding>,
    findings: Vec<Finding>,
    /// The summary with the highest count. Each rank and each fork has one.
    summary: Option<(u64, String)>,
    log: Capture,
    never_used_cuda: bool,
    /// The process was started with leave not to use CUDA.
    is_excused: bool,
}

impl<'a> FindingParser<'a> {
    pub(crate) fn new(checking: &'a Checking) -> Self {
        Self {
            checking,
            partial: String::new(),
            open: None,
            findings: Vec::new(),
            summary: None,
            log: Capture::default(),
            never_used_cuda: false,
            is_excused: checking.excuses_no_cuda.get(),
        }
    }

    /// Takes a line, or a part of one. True if all of it is the checker's.
    pub(crate) fn text(&mut self, text: &str, during: Option<TestIndex>) -> bool {
        if self.partial.len() > LONGEST_LINE {
            self.partial.clear();
        }
        self.partial += text;
        if !text.ends_with('\n') {
            return false;
        }
        let whole = std::mem::take(&mut self.partial);
        let line = without_colour(whole.trim_end());
        let Some(rest) = self.after_prefix(&line) else {
            self.sanitizers_line(&line, during);
            return false;
        };
        self.log.push(&format!("{line}\n"));
        self.checkers_line(rest, during);
        let prefix = if self.checking.checker == Checker::Valgrind {
            "=="
        } else {
            &self.checking.prefix
        };
        text.starts_with(prefix.trim_end())
    }

    /// The rest of a line of the checker's. It may follow a test's unfinished line.
    fn after_prefix<'l>(&self, line: &'l str) -> Option<&'l str> {
        let rest = match self.checking.checker {
            Checker::None => return None,
            Checker::Valgrind => line
                .match_indices("==")
                .find_map(|(at, _)| after_pid(&line[at..]))?,
            _ => line.split_once(self.checking.prefix.trim_end())?.1,
        };
        rest.strip_prefix(' ').or(rest.is_empty().then_some(""))
    }

    fn checkers_line(&mut self, line: &str, during: Option<TestIndex>) {
        self.never_used_cuda |= line.contains(NO_CUDA);
        let counted = line
            .strip_prefix("ERROR SUMMARY: ")
            .or(line.strip_prefix("RACECHECK SUMMARY: "));
        if let Some(Ok(count)) = counted
            .and_then(|rest| rest.split(' ').next())
            .map(str::parse)
        {
            self.summary = self.summary.take().max(Some((count, line.to_owned())));
        }

        match &mut self.open {
            Some(open) if line.starts_with(' ') && !line.trim().is_empty() => open.add(line),
            _ => {
                self.close();
                self.open = Some(Finding {
                    during,
                    ..Finding::new(line.trim().to_owned())
                });
            }
        }
    }

    /// ASan, LSan and TSan have no prefix, and end each report with a summary.
    fn sanitizers_line(&mut self, line: &str, during: Option<TestIndex>) {
        let head = ["ERROR: AddressSanitizer: ", "WARNING: ThreadSanitizer: "]
            .iter()
            .find_map(|head| line.find(head))
            .or(line.starts_with("Direct leak of ").then_some(0))
            .or(line.starts_with("Indirect leak of ").then_some(0));
        if let Some(at) = head {
            self.close();
            let text = line[at..].to_owned();
            self.open = Some(Finding {
                text,
                during,
                is_compiled_in: true,
            });
        } else if let Some(open) = self.open.as_mut().filter(|open| open.is_compiled_in) {
            if line.starts_with("SUMMARY: ") {
                self.close();
            } else if !line.is_empty() {
                open.add(line);
            }
        }
    }

    fn close(&mut self) {
        let Some(mut block) = self.open.take() else {
            return;
        };
        let head = block.text.lines().next().unwrap_or_default();
        let has_a_place = block.text.lines().skip(1).any(|line| {
            ["at ", "Saved host backtrace"]
                .iter()
                .any(|word| line.trim_start().starts_with(word))
        });
        let is_headed = self.checking.checker != Checker::Valgrind
            && HEADS.iter().any(|known| head.starts_with(known));
        let is_finding = (block.is_compiled_in || has_a_place || is_headed)
            && !REMARKS.iter().any(|remark| head.contains(remark));
        block.text = format!("{}\n{}", title(&block.text), block.text);
        // A kernel's fault is reported for each of its threads.
        let repeats =
            |last: &Finding| last.during == block.during && last.identity() == block.identity();
        if is_finding
            && self.findings.len() < MOST_FINDINGS
            && !self.findings.last().is_some_and(repeats)
        {
            self.findings.push(block);
        }
    }

    pub(crate) fn finish(mut self, termination: Termination) -> Said {
        self.text("\n", None);
        self.close();
        // A test can print anything, but it does not change the count.
        let counts_none =
            matches!(self.summary, Some((0, _))) && matches!(termination, Termination::Status(_));
        let (dismissed, mut findings): (_, Vec<_>) =
            self.findings
                .into_iter()
                .partition(|finding| match finding.is_compiled_in {
                    true => termination == Termination::SUCCESS,
                    false => counts_none,
                });
        let lacks_summary = self.summary.is_none() && self.checking.checker != Checker::None;
        if let Some((1.., summary)) = self.summary
            && findings.is_empty()
            && !self.never_used_cuda
        {
            findings.push(Finding::new(format!(
                "the checker counted findings\n{summary}"
            )));
        }
        Said {
            findings,
            dismissed,
            lacks_summary,
            log: self.log.take(),
            needs_excuse: self.never_used_cuda && !self.is_excused,
        }
    }
}

impl Finding {
    fn add(&mut self, line: &str) {
        if self.text.lines().count() < MOST_LINES {
            self.text += "\n";
            self.text += line;
        }
    }
}

/// What follows valgrind's `==1234==`, which may hold a time too.
fn after_pid(text: &str) -> Option<&str> {
    let (pid, rest) = text.strip_prefix("==")?.split_once("==")?;
    let is_pid = pid.ends_with(|c: char| c.is_ascii_digit())
        && pid.chars().all(|c| c.is_ascii_digit() || ":. ".contains(c));
    is_pid.then_some(rest)
}
