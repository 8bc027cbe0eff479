//! Standard output.

use std::io::Write;

use model::error::{Error, Result};
use model::github;

/// Prints `text` as it is. A reader that has gone, such as `head`, is no error.
/// A full disk is.
pub(super) fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(why) if why.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::Environment(
            format!("the output cannot be written: {why}"),
        )),
        _ => Ok(()),
    }
}

/// Prints what people read, which in CI goes to a log that obeys commands.
pub(super) fn say(text: &str) -> Result<()> {
    if github::is_active() {
        print(&github::defused(text))
    } else {
        print(text)
    }
}
