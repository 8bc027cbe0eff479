//! The tests that a project declares, as `ctest --show-only=json-v1` gives them.

use std::path::PathBuf;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

/// One `add_test`.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Declared {
    pub name: String,
    /// Empty if CTest found no executable.
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default, deserialize_with = "by_name")]
    pub properties: Properties,
    /// Its number among all of the project's tests.
    #[serde(skip)]
    pub number: usize,
    /// How many earlier tests of the project have the same name.
    #[serde(skip)]
    pub namesakes: usize,
}

/// The properties that change a verdict or an order.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "SCREAMING_SNAKE_CASE")]
pub(super) struct Properties {
    pub working_directory: PathBuf,
    pub environment: Vec<String>,
    pub environment_modification: Vec<String>,
    pub timeout: Option<f64>,
    pub timeout_after_match: Option<TimeoutAfterMatch>,
    pub will_fail: bool,
    pub pass_regular_expression: Vec<String>,
    pub fail_regular_expression: Vec<String>,
    pub skip_regular_expression: Vec<String>,
    pub skip_return_code: Option<i32>,
    pub disabled: bool,
    pub required_files: Vec<PathBuf>,
    /// CTest has added what the fixtures imply.
    pub depends: Vec<String>,
    pub fixtures_setup: Vec<String>,
    pub fixtures_required: Vec<String>,
    pub fixtures_cleanup: Vec<String>,
    pub run_serial: bool,
    pub resource_lock: Vec<String>,
    pub processors: Option<usize>,
    pub resource_groups: Vec<ResourceGroup>,
    pub generated_resource_spec_file: Option<PathBuf>,
    pub cost: f64,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct TimeoutAfterMatch {
    pub regex: Vec<String>,
    pub timeout: f64,
}

#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
pub(super) struct ResourceGroup {
    pub requirements: Vec<Requirement>,
}

/// Some slots of one resource.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
pub(super) struct Requirement {
    #[serde(rename = ".type")]
    pub kind: String,
    pub slots: u32,
}

impl Declared {
    /// Reads CTest's answer. Its warnings, and what the project's scripts
    /// print, come before the JSON.
    pub(super) fn parse_all(output: &str) -> serde_json::Result<Vec<Self>> {
        #[derive(Deserialize)]
        struct Answer {
            tests: Vec<Declared>,
        }
        let start = output.rfind("{\n  \"backtraceGraph\"").unwrap_or(0);
        let mut json = serde_json::Deserializer::from_str(&output[start..]);
        Answer::deserialize(&mut json).map(|answer| answer.tests)
    }

    /// Its name, with a number if an earlier test has the same.
    pub(super) fn unique_name(&self) -> String {
        match self.namesakes {
            0 => self.name.clone(),
            earlier => format!("{} #{}", self.name, earlier + 1),
        }
    }
}

impl Properties {
    pub(super) fn is_fixture(&self) -> bool {
        !self.fixtures_setup.is_empty() || !self.fixtures_cleanup.is_empty()
    }
}

/// Properties come as a list of names and values.
fn by_name<'de, D: Deserializer<'de>>(list: D) -> Result<Properties, D::Error> {
    #[derive(Deserialize)]
    struct Property {
        name: String,
        value: Value,
    }
    let list = Vec::<Property>::deserialize(list)?;
    let map: Map<_, _> = list
        .into_iter()
        .map(|property| (property.name, property.value))
        .collect();
    Properties::deserialize(Value::Object(map)).map_err(D::Error::custom)
}
