//! What a tool such as CTest must know of a framework's arguments, to open a
//! test into its cases or to run it whole without some of them.

use std::ffi::OsString;

use crate::process::Invocation;

pub trait Selector: Sync {
    /// The one case that the arguments name, and the other arguments. The
    /// caller looks for that name in the listing, so it may be a guess.
    fn one_case(&self, arguments: &[OsString]) -> Option<(String, Vec<OsString>)>;

    /// The invocation selects `kept` and `withheld`. This makes it select only
    /// `kept`, and changes nothing else.
    fn narrow(&self, invocation: &mut Invocation, kept: &[&str], withheld: &[&str]);

    /// The `SKIP_REGULAR_EXPRESSION` that the framework's test discovery sets.
    fn skip_expression(&self) -> Option<&str> {
        None
    }

    /// The `SKIP_RETURN_CODE` that it sets.
    fn skip_status(&self) -> Option<i32> {
        None
    }
}
