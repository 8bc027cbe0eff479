//! Suites whose tests do what `ACTIONS` says: see `fixtures/actions.c`.

use serde_json::Value;

use super::call::Call;
use super::project::Project;
use super::reports::text;

const LIBRARY: &str = "cc -shared -fPIC -I\"$ROOT/include\" \"$FIXTURES/actions.c\" \
    -Lfake -lcuda -ldl -Wl,-soname,libactions.so -o fake/libactions.so";
const PROGRAM: &str =
    "cc -DPROGRAM -I\"$ROOT/include\" \"$FIXTURES/actions.c\" -Lfake -lcuda -ldl -o actions";
const LIBTEST: &str = "rustc --edition 2024 --test \"$FIXTURES/actions.rs\" -Lfake \
    -Clink-arg=-Wl,-rpath-link,fake -o libtest";
const GTEST: &str =
    "c++ \"$FIXTURES/actions.cc\" -Lfake -lactions -Wl,-rpath-link,fake -lgtest -o gtest";

impl Project {
    /// Adds the fake driver, the program `actions`, and the suite `libtest`.
    pub fn with_actions(self) -> Self {
        self.with_linked(&format!("{LIBRARY} && {PROGRAM} && {LIBTEST}"))
    }

    /// Adds the fake driver, the program `actions`, and the suite `gtest`.
    pub fn with_gtest_actions(self) -> Self {
        self.with_linked(&format!("{LIBRARY} && {PROGRAM} && {GTEST}"))
    }

    /// Runs one test, in a program of its own, on the fake driver.
    pub fn act(&self, steps: &str) -> Call {
        let call = self.command("run --kind exe -- ./actions");
        call.env("ACTIONS", steps)
    }

    /// Runs the four tests of `libtest`, on the fake driver.
    pub fn act_in_libtest(&self, actions: &str) -> Call {
        let call = self.command("run -- ./libtest").env("ACTIONS", actions);
        call.env("ACTIONS_LOG", self.path("starts.log"))
    }

    /// One field of each result, in order of name. A number that is left out is 0.
    pub fn column(&self, key: &str) -> String {
        let mut results = self.records("result");
        results.sort_by_key(|result| text(&result["name"]));
        let show = |result: &Value| match &result[key] {
            Value::String(word) => word.clone(),
            Value::Null => "0".into(),
            other => other.to_string(),
        };
        results.iter().map(show).collect::<Vec<_>>().join(" ")
    }
}
