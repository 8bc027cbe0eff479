//! Test presets: CTest selects, and we resolve the rest.

use serde_json::{Value, json};

use super::Cmake;
use crate::support::*;

const TESTS: &str = r#"
script(shows "env | grep -e ^MY_ -e ^CMAKE_CONFIG | sort > seen")
script(hangs "exec sleep 600")
script(left_out false)
"#;

/// A project whose test preset `gpu` has these further fields.
fn with_preset(cmake: Cmake, fields: Value) -> Project {
    let project = Project::new("");
    cmake.configure(&project, TESTS);
    let shared = json!({
        "version": 6,
        "configurePresets": [{
            "name": "build",
            "binaryDir": "${sourceDir}/${presetName}",
            "environment": {"MY_CONFIGURED": "${presetName}", "MY_BOTH": "configure"},
        }],
        "testPresets": [
            {
                "name": "first", "hidden": true, "configurePreset": "build",
                "environment": {"MY_ORDER": "first", "MY_BOTH": "test", "MY_NULL": "inherited"},
                "filter": {"exclude": {"name": "left_out"}},
                "execution": {"timeout": 1},
            },
            {"name": "second", "hidden": true, "environment": {"MY_ORDER": "second"}},
        ],
    });
    let mut preset = json!({
        "name": "gpu", "inherits": ["first", "second"], "configuration": "Release",
        "environment": {
            "MY_NULL": null,
            "MY_PATH": "$env{MY_ORDER}${pathListSep}$penv{MY_PATH}",
            "MY_PLAIN": "${dollar}{x} $5 ${sourceDirName}",
        },
        "execution": {"jobs": 2},
    });
    let further = fields.as_object().unwrap().clone();
    preset.as_object_mut().unwrap().extend(further);
    let own = json!({"version": 6, "include": ["cmake/shared.json"], "testPresets": [preset]});
    project.write("cmake/shared.json", shared.to_string());
    project.write("CMakePresets.json", own.to_string());
    project
}

fn resolves_as_ctest_does(cmake: Cmake) {
    let (project, ctest) = (with_preset(cmake, json!({})), cmake.program("ctest"));
    let with_variables = |call: Call| call.env("MY_PATH", "outer").env("MY_NULL", "outer");
    with_variables(project.program(&ctest).with("--preset gpu -R shows")).exits(0);
    let expected = project.read("build/seen");
    assert!(expected.contains("MY_PATH=first:outer\n"), "{expected}");
    project.write("build/seen", "");

    let call = project.command(&format!("run -- {ctest} --preset gpu"));
    with_variables(call).on("gb10").exits(1);
    assert_eq!(project.read("build/seen"), expected);
    assert_eq!(project.each("outcome"), "hangs=timeout shows=pass");
    assert_eq!(project.result("shows")["suite"], "Demo");
}

#[test]
#[ignore = "needs CMake"]
fn a_preset_means_what_it_does_to_the_installed_ctest() {
    resolves_as_ctest_does(Cmake::OnPath);
}

#[test]
#[ignore = "needs the newest CMake"]
fn a_preset_means_what_it_does_to_the_newest_ctest() {
    resolves_as_ctest_does(Cmake::Newest);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_presets_repeat_is_carried_out() {
    let repeat = json!({"execution": {"repeat": {"mode": "until-fail", "count": 3}}});
    let project = with_preset(Cmake::OnPath, repeat);
    project
        .command("run -- ctest --preset gpu")
        .on("gb10")
        .ran();
    let tries = |result: &serde_json::Value| result["attempts"].as_array().map(Vec::len);
    assert_eq!(
        project.records("result").iter().filter_map(tries).max(),
        Some(3)
    );
}

#[test]
#[ignore = "needs CMake"]
fn an_unknown_preset_gets_ctests_own_message() {
    let project = with_preset(Cmake::OnPath, json!({}));
    let ran = project.command("run -- ctest --preset cpu").exits(2);
    ran.says("No such test preset");
}
