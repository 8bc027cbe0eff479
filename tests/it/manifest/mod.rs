//! Reading manifests and device files, as people save and mistype them.

mod import;
mod keys;
mod spellings;

use crate::support::*;

#[test]
fn errors_come_all_at_once_with_their_places() {
    let project = Project::new(
        "labels = ['asan']\n[run]\ntimeuot = '5m'\n\n[[expect]]\ntest = 'a'\nunified = \
         'fial'\nreason = 'TODO'\n\
         [[expect]]\ntest = 'b'\nall = 'fail'\nwhen = { memroy = '> 1GB', label = \
         'asna', os = 'linx' }\nreason = 'r'\nuntil = 'soon'\n",
    );
    let ran = project.command("lint").exits(2);
    ran.says("unknown key `timeuot`; did you mean `timeout`?\n --> expectations.toml:4:1")
        .says("8 | unified = 'fial'");
    for hint in [
        "`fail`?",
        "`memory`?",
        "`asan`?",
        "`linux`?",
        "placeholder",
        "cannot be compared",
    ] {
        ran.says(hint);
    }
}

#[test]
fn line_ends_a_byte_order_mark_and_letter_case_change_nothing() {
    let clean = "version = 1\n[[expect]]\ntest = 'a'\nunified = 'fail'\nmessage = '''\n\
                 one\ntwo'''\nreason = 'r'\n";
    let project = Project::new("");
    let explained = |saved: String| {
        project.write("expectations.toml", saved);
        project.command("explain a").exits(0).out
    };
    let wanted = explained(clean.into());
    assert!(wanted.contains(r#"fail with "one\ntwo""#), "{wanted}");
    for saved in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace("'fail'", "' FAIL '"),
    ] {
        assert_eq!(explained(saved), wanted);
    }
}

#[test]
fn a_later_version_is_refused_before_its_keys_are() {
    let project = Project::new("");
    project.write("expectations.toml", "version = 2\nfuture = true");
    project
        .command("lint")
        .exits(2)
        .says("upgrade")
        .lacks("future");
}

#[test]
fn a_manifest_in_utf_16_is_read() {
    let project = Project::new("");
    let text = format!("\u{feff}version = 1\n{}", entry("größe", "all = 'fail'"));
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("expectations.toml", bytes);
    project.command("explain größe").exits(0).says("fail");
}

#[test]
fn a_manifest_past_the_limit_is_refused() {
    let project = Project::new("");
    project.shell("truncate -s 1G expectations.toml");
    project
        .command("lint")
        .exits(2)
        .says("larger than the limit of 32.0 MiB");
}

#[test]
fn an_absent_manifest_is_named() {
    Project::new("")
        .shell(&format!("cd / && {COMMAND} lint; test $? = 2"))
        .says("no expectations.toml");
}

#[test]
fn it_is_found_upwards() {
    let project = Project::new(&entry("a", "all = 'fail'"));
    project
        .shell(&format!("mkdir -p x/y && cd x/y && {COMMAND} lint"))
        .says("../../expectations.toml: 1 entry");
}

#[test]
fn a_fact_that_a_device_file_lacks_is_an_error() {
    let project = Project::new(&entry("a", "all = 'fail'\nwhen = { memory-pools = false }"));
    project.write(
        "bare.json",
        "\u{feff}{\"version\": 1, \"devices\": [{\"name\": \"X\", \
                    \"memory_model\": \"unified\", \"memory_bytes\": 99}]}\r\n",
    );
    project
        .command("explain a --device bare.json")
        .exits(2)
        .says("do not say `memory-pools`");
    project
        .mock("a")
        .on("bare.json")
        .exits(2)
        .says("do not say `memory-pools`");
}

#[test]
fn a_device_file_of_a_later_version_is_refused() {
    let project = Project::new("");
    project.write("later.json", "{\"version\": 2}");
    project
        .command("explain a --device later.json")
        .exits(2)
        .says("upgrade");
}

#[test]
fn labels_switch_entries_on() {
    let project = Project::new(
        &("labels = ['asan']".to_owned()
            + &entry("panic", "all = 'fail'\nwhen = { label = 'asan' }")),
    );
    project.mock("panic").exits(101);
    project
        .mock("panic")
        .env("GPU_EXPECT_LABEL", "ASAN")
        .exits(0);
}

#[test]
fn init_overwrites_no_manifest() {
    let project = Project::new("# mine");
    project.command("init").exits(2);
    assert!(project.read("expectations.toml").contains("# mine"));
}

#[test]
fn init_hides_no_skip_of_a_manifest_above() {
    let project = Project::new(&entry("huge", "unified = 'skip'"));
    let init = |folder: &str, flags: &str| {
        let line = format!("mkdir -p {folder} && cd {folder} && exec \"$0\" init {flags}");
        project
            .program("sh")
            .args(["-c", &line, env!("CARGO_BIN_EXE_gpu-expect")])
    };
    init("a", "").exits(2).says("would hide its skips");
    assert!(!project.path("a/expectations.toml").exists());
    init("a", "--manifest expectations.toml").exits(0);

    project.manifest(&entry("huge", "unified = 'fail'"));
    init("b", "").exits(0);
}

#[test]
fn init_writes_a_clean_manifest() {
    let project = Project::new("");
    project.command("init --manifest new.toml").exits(0);
    project
        .command("lint --deny-warnings --manifest new.toml")
        .exits(0);
}

#[test]
fn the_examples_that_init_writes_are_right() {
    let project = Project::new("");
    project.command("init --manifest new.toml").exits(0);
    let is_example = |line: &str| {
        line.starts_with("[[")
            || line
                .split_once(" = ")
                .is_some_and(|(key, _)| !key.contains(' '))
    };
    let examples: Vec<_> = project
        .read("new.toml")
        .lines()
        .map(|line| {
            line.strip_prefix("# ")
                .filter(|line| is_example(line))
                .unwrap_or(line)
                .to_owned()
        })
        .collect();
    project.write("new.toml", examples.join("\n"));
    project
        .command("lint --manifest new.toml")
        .exits(0)
        .says("2 entries, 0 errors");
}

#[test]
fn the_schema_knows_every_key() {
    let project = Project::new("");
    let schema = project.command("schema").exits(0).json();
    let entry = &schema["properties"]["expect"]["items"];
    assert_eq!(
        (&entry["required"], &entry["additionalProperties"]),
        (&serde_json::json!(["test", "reason"]), &false.into())
    );
    assert_eq!(entry["anyOf"][3]["required"][0], "all");
    assert_eq!(
        entry["properties"]["when"]["properties"]["memory-pools"]["type"],
        "boolean"
    );
}

#[test]
fn completions_know_the_flags() {
    let project = Project::new("");
    project
        .command("completions bash")
        .exits(0)
        .says("--milestone");
}
