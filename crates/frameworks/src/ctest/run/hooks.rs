//! The commands that `CTestCustom.cmake` has CTest run before and after all tests.
//!
//! CTest runs both when it only lists, and has no way to run one alone. So a
//! check in the second would pass before any test had run.

use std::path::Path;

use model::error::{Error, Result};
use runner::process::Invocation;

use super::tree::BuildTree;

const FILES: [&str; 2] = ["CTestCustom.cmake", "CTestCustom.ctest"];
const HOOKS: [&str; 2] = ["CTEST_CUSTOM_PRE_TEST", "CTEST_CUSTOM_POST_TEST"];

/// A run of one folder lists the whole project too.
pub(super) fn refuse(tree: &BuildTree, ctest: &str) -> Result<()> {
    refuse_in(&tree.folder, ctest)?;
    if tree.top_of_tests() != tree.folder {
        refuse_in(tree.top_of_tests(), ctest)?;
    }
    Ok(())
}

fn refuse_in(folder: &Path, ctest: &str) -> Result<()> {
    let mut files = FILES.iter().map(|name| folder.join(name));
    let Some(file) = files.find(|file| file.is_file()) else {
        return Ok(());
    };
    let printed = print_hooks(&file, ctest).map_err(|why| Error::in_file(&file, why))?;
    let is_set = |hook: &&str| printed.lines().any(|line| line == *hook);
    match HOOKS.into_iter().find(is_set) {
        None => Ok(()),
        Some(hook) => Err(Error::in_file(
            &file,
            format!(
                "{hook} cannot be honoured. Make its command a test with FIXTURES_SETUP or \
                 FIXTURES_CLEANUP, or give the results of ctest to `gpu-expect check`"
            ),
        )),
    }
}

/// Has CTest read the file, and print the name of each hook that it sets.
fn print_hooks(file: &Path, ctest: &str) -> std::io::Result<String> {
    let mut script = String::from(
        "get_filename_component(CMAKE_CURRENT_SOURCE_DIR \"$ENV{CUSTOM_FILE}\" DIRECTORY)\n\
         include(\"$ENV{CUSTOM_FILE}\")\n",
    );
    for hook in HOOKS {
        script += &format!("if(NOT \"${{{hook}}}\" STREQUAL \"\")\nmessage({hook})\nendif()\n");
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("hooks.cmake");
    std::fs::write(&path, script)?;
    let mut reading = Invocation::of(ctest).with_args(["-S".as_ref(), path.as_os_str()]);
    // A relative `include` in it starts from its folder.
    reading.set("CUSTOM_FILE", std::path::absolute(file)?);
    reading.folder = file.parent().map(Into::into);
    Ok(reading.output()?.stderr)
}
