//! The skips that apply, as they travel to every process of a test. The guard and
//! the pytest plugin read them, and stop a withheld test where it would start.

/// The path of the list. Its first line is the manifest's folder, and each other is a [`Rule`].
pub const FILE: &str = "GPU_EXPECT_WITHHELD";
/// Names that the runner means to start although some rule matches them, a line for each.
pub const EXCEPT: &str = "GPU_EXPECT_WITHHELD_EXCEPT";

/// Stands for a wildcard, since a name may hold `*`.
pub const WILDCARD: char = '\x1e';
const BETWEEN_FIELDS: char = '\x1f';

pub struct Rule<'a> {
    /// False for an entry of a test's own, which shows that it is another test.
    pub withholds: bool,
    pub suite: &'a str,
    pub test: &'a str,
    pub reason: &'a str,
}

impl<'a> Rule<'a> {
    pub fn to_line(&self) -> String {
        let verb = if self.withholds { "withhold" } else { "allow" };
        let fields = [verb, self.suite, self.test, self.reason];
        fields.join(&BETWEEN_FIELDS.to_string()).replace('\n', " ") + "\n"
    }

    fn parse(line: &'a str) -> Option<Self> {
        let mut fields = line.split(BETWEEN_FIELDS);
        Some(Self {
            withholds: fields.next()? == "withhold",
            suite: fields.next()?,
            test: fields.next()?,
            reason: fields.next()?,
        })
    }
}

/// Why the list withholds this test of this program, if it does.
pub fn reason<'a>(list: &'a str, program: &str, test: &str) -> Option<&'a str> {
    let program = program.replace('-', "_");
    let rules = list.lines().skip(1).filter_map(Rule::parse);
    // The rules come with the most decisive first.
    let mut matching = rules.filter(|rule| fits(rule.test, test) && fits(rule.suite, &program));
    matching
        .next()
        .filter(|rule| rule.withholds)
        .map(|rule| rule.reason)
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once(WILDCARD) else {
        return pattern == name;
    };
    let (middle, last) = rest.rsplit_once(WILDCARD).unwrap_or(("", rest));
    let inside = name
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    let after = |rest: &str, piece| rest.find(piece).map(|at| at + str::len(piece));
    let mut pieces = middle.split(WILDCARD);
    inside.is_some_and(|inside| {
        pieces
            .try_fold(inside, |rest, piece| Some(&rest[after(rest, piece)?..]))
            .is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_rule_that_matches_decides() {
        let rule = |withholds, suite: &str, test: &str| {
            let [suite, test] = [suite, test].map(|text| text.replace('*', "\x1e"));
            Rule {
                withholds,
                suite: &suite,
                test: &test,
                reason: "Big.",
            }
            .to_line()
        };
        let list = "/\n".to_owned() + &rule(false, "my_host", "A.Big") + &rule(true, "*", "A.*i*g");
        assert_eq!(reason(&list, "gpu", "A.Big"), Some("Big."));
        assert_eq!(reason(&list, "my-host", "A.Big"), None);
        assert_eq!(reason(&list, "gpu", "A.Bug"), None);
    }
}
