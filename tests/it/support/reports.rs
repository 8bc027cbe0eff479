//! Reading what a run recorded, and making reports for the review commands.

use std::collections::BTreeSet;
use std::fs::File;
use std::time::SystemTime;

use serde_json::{Value, json};

use super::call::Call;
use super::project::Project;

/// The text of a JSON string. Any other value is empty.
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Project {
    /// Each start that a test logged: its name, process id and cards.
    pub fn starts(&self) -> Vec<[String; 3]> {
        let fields = |line: &str| {
            let fields: Vec<_> = line.splitn(3, ' ').map(String::from).collect();
            fields.try_into().unwrap()
        };
        self.read("starts.log").lines().map(fields).collect()
    }

    /// The names of the tests that started, in order.
    pub fn started(&self) -> Vec<String> {
        self.starts().into_iter().map(|[name, ..]| name).collect()
    }

    /// In how many processes tests started.
    pub fn processes(&self) -> usize {
        let pids = self.starts().into_iter().map(|[_, pid, _]| pid);
        pids.collect::<BTreeSet<_>>().len()
    }

    /// The records of one type in a report.
    pub fn records_in(&self, file: &str, kind: &str) -> Vec<Value> {
        self.read(file)
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|record| record["type"] == kind)
            .collect()
    }

    /// The records of one type in `report.jsonl`, where calls write by default.
    pub fn records(&self, kind: &str) -> Vec<Value> {
        self.records_in("report.jsonl", kind)
    }

    #[track_caller]
    pub fn result(&self, name: &str) -> Value {
        let mut results = self.records("result").into_iter();
        match results.find(|result| result["name"] == name) {
            Some(result) => result,
            None => panic!("no result for {name} in\n{}", self.read("report.jsonl")),
        }
    }

    /// How many attempts a test's result has.
    #[track_caller]
    pub fn attempts(&self, name: &str) -> usize {
        self.result(name)["attempts"].as_array().unwrap().len()
    }

    /// `name=VALUE` of one field of each result, in order of name.
    pub fn each(&self, key: &str) -> String {
        let pair = |result: &Value| format!("{}={}", text(&result["name"]), text(&result[key]));
        let mut pairs: Vec<_> = self.records("result").iter().map(pair).collect();
        pairs.sort();
        pairs.join(" ")
    }

    /// Writes a device file as a probe on that real device would, and returns
    /// its name.
    pub fn probed(&self, profile: &str) -> String {
        let probe = self.command(&format!("probe --json --simulate {profile}"));
        let facts = probe.exits(0).out.replace("\"simulator\"", "\"probe\"");
        let file = format!("{profile}.json");
        self.write(&file, facts);
        file
    }

    /// A call of `check` that makes a report of the suite `gpu`. Each test is
    /// a name, and its failure's text if it failed.
    pub fn night(&self, report: &str, device: &str, tests: &[(&str, Option<&str>)]) -> Call {
        let failed = tests.iter().filter(|test| test.1.is_some()).count();
        let passed = tests.len() - failed;

        let mut events = vec![json!({
            "type": "suite", "event": "started", "test_count": tests.len(),
        })];
        for (name, failure) in tests {
            let event = if failure.is_some() { "failed" } else { "ok" };
            let message = failure.unwrap_or_default();
            events.push(json!({
                "type": "test", "name": name, "event": event, "message": message,
            }));
        }
        events.push(json!({
            "type": "suite", "event": "ok", "passed": passed, "failed": failed,
        }));

        let lines: Vec<_> = events.iter().map(Value::to_string).collect();
        self.write("gpu.log", lines.join("\n"));
        // The report is dated by the file, whose own clock may not tell two nights apart.
        let log = File::options().append(true).open(self.path("gpu.log"));
        log.unwrap().set_modified(SystemTime::now()).unwrap();
        self.command(&format!(
            "check --device {device} --report {report} gpu.log"
        ))
    }
}
