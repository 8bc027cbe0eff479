//! A test's `ENVIRONMENT` and `ENVIRONMENT_MODIFICATION`.

use std::ffi::OsString;

use runner::process::Invocation;

use super::declared::Properties;

/// Gives the invocation the test's variables. The error says which
/// modification makes no sense.
pub(super) fn apply(properties: &Properties, invocation: &mut Invocation) -> Result<(), String> {
    for assignment in &properties.environment {
        assign(assignment, invocation);
    }
    let unmodified = invocation.clone();
    for modification in &properties.environment_modification {
        modify(modification, &unmodified, invocation).ok_or_else(|| {
            format!("its ENVIRONMENT_MODIFICATION `{modification}` is not NAME=OPERATION:VALUE")
        })?;
    }
    Ok(())
}

/// Takes `NAME=VALUE`. A name alone removes the variable.
pub(super) fn assign(assignment: &str, invocation: &mut Invocation) {
    match assignment.split_once('=') {
        Some(("", _)) => {}
        Some((name, value)) => invocation.set(name, value),
        None if assignment.is_empty() => {}
        None => invocation.unset(assignment),
    }
}

fn modify(modification: &str, unmodified: &Invocation, invocation: &mut Invocation) -> Option<()> {
    let (name, change) = modification.split_once('=')?;
    let (operation, value) = change.split_once(':')?;
    let changed = match operation {
        "set" => Some(value.into()),
        "unset" => None,
        "reset" => unmodified.var(name),
        _ => Some(extended(invocation.var(name), operation, value)?),
    };
    invocation.env.insert(name.into(), changed);
    Some(())
}

/// For operations such as `path_list_append`.
fn extended(old: Option<OsString>, operation: &str, value: &str) -> Option<OsString> {
    let (kind, end) = operation.rsplit_once('_')?;
    let separator = match kind {
        "string" => "",
        "path_list" => ":",
        "cmake_list" => ";",
        _ => return None,
    };
    let old = old.unwrap_or_default();
    let separator = if old.is_empty() { "" } else { separator };
    let parts: [OsString; 2] = match end {
        "append" => [old, value.into()],
        "prepend" => [value.into(), old],
        _ => return None,
    };
    Some(parts.join(separator.as_ref()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_gets_a_separator_only_between_items() {
        let prepend = |old: Option<&str>| extended(old.map(Into::into), "path_list_prepend", "a");
        assert_eq!(prepend(Some("b")).unwrap(), "a:b");
        assert_eq!(prepend(None).unwrap(), "a");
        assert_eq!(extended(None, "path_list_insert", "a"), None);
    }
}
