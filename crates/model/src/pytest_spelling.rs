//! The two spellings of a pytest test: its node id, and the dotted form that
//! JUnit files hold.

/// What `check` calls the test in pytest's JUnit file.
pub fn dotted(node_id: &str) -> String {
    let (address, parameters) = node_id.split_at(node_id.find('[').unwrap_or(node_id.len()));
    let mut parts: Vec<&str> = address.split("::").collect();
    let module = parts[0].strip_suffix(".py").unwrap_or(parts[0]);
    let module = module.replace('/', ".");
    parts[0] = &module;
    match parts.split_last() {
        Some((test, scopes @ [_, ..])) => format!("{}::{test}{parameters}", scopes.join(".")),
        _ => format!("{module}{parameters}"),
    }
}

/// The node ids of the function, the classes, the module and the packages that
/// hold a test, innermost first.
pub fn holders(node_id: &str) -> Vec<String> {
    let (file, inside) = node_id.split_at(node_id.find("::").unwrap_or(node_id.len()));
    let parameters = inside.find('[');
    let scopes = inside[..parameters.unwrap_or(inside.len())].rmatch_indices("::");
    let inner_ends = parameters.into_iter().chain(scopes.map(|(end, _)| end));
    let ends = inner_ends
        .map(|end| file.len() + end)
        .chain(file.rmatch_indices('/').map(|(end, _)| end));
    ends.map(|end| node_id[..end].to_owned()).collect()
}

/// Turns `tests.test_a.TestB` and `test_c` into `tests/test_a.py::TestB::test_c`.
///
/// `file` is only written under `junit_family=xunit1`. Without it, pytest's
/// conventions for names say where the module ends and the classes begin.
pub fn node_id(class: &str, name: &str, file: &str) -> String {
    let dotted = file.trim_end_matches(".py").replace(['/', '\\'], ".");
    // An inherited test has the file of its base class.
    let after_file = class
        .strip_prefix(&dotted)
        .filter(|rest| !file.is_empty() && (rest.is_empty() || rest.starts_with('.')));
    if let Some(classes) = after_file {
        let (file, classes) = (file.replace('\\', "/"), classes.replace('.', "::"));
        return format!("{file}{classes}::{name}");
    }

    let parts: Vec<&str> = class.split('.').collect();
    let module = parts
        .iter()
        .rposition(|part| !part.starts_with(char::is_uppercase));
    let (path, classes) = parts.split_at(module.unwrap_or(0) + 1);
    let mut id = path.join("/") + ".py";
    for part in classes.iter().chain([&name]) {
        id.extend(["::", part]);
    }
    id
}

/// The other spelling of a name that somebody wrote, if it looks like a whole
/// name of a pytest test.
pub fn other_spelling(written: &str) -> Option<String> {
    // Parameters may hold anything, `::` and `*` too.
    let address = written
        .split('[')
        .next()
        .filter(|text| !text.contains('*'))?;
    let (scope, inside) = address.split_once("::")?;
    if scope.ends_with(".py") {
        return Some(dotted(written));
    }
    let is_module = |part: &str| part.starts_with("test_") || part.ends_with("_test");
    let is_dotted = scope.split('.').any(is_module) && !inside.contains("::");
    let (_, name) = written.split_once("::")?;
    is_dotted.then(|| node_id(scope, name, ""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dotted_form_leaves_parameters_alone() {
        let id = "tests/test_a.py::TestB::test_c[x/y.py::z]";
        assert_eq!(dotted(id), "tests.test_a.TestB::test_c[x/y.py::z]");
        assert_eq!(dotted("tests/test_a.py"), "tests.test_a");
    }

    #[test]
    fn a_node_id_and_its_dotted_form_spell_each_other() {
        for (id, dotted) in [
            ("test_a.py::test_b", "test_a::test_b"),
            ("t/a_test.py::test_b", "t.a_test::test_b"),
            ("t/test_a.py::B::C::test_d", "t.test_a.B.C::test_d"),
            ("t/test_a.py::b[x::y/*.py]", "t.test_a::b[x::y/*.py]"),
        ] {
            assert_eq!(other_spelling(id).unwrap(), dotted);
            assert_eq!(other_spelling(dotted).unwrap(), id);
        }
    }

    #[test]
    fn parameters_hold_nothing() {
        assert_eq!(
            holders("t/a.py::B::c[x::y/z]"),
            ["t/a.py::B::c", "t/a.py::B", "t/a.py", "t"]
        );
        assert_eq!(holders("a.py"), [""; 0]);
    }

    #[test]
    fn other_names_and_wildcards_have_no_other_spelling() {
        for name in ["pool::trim", "a::test_b::c", "Pool.Trim", "test_a.py::*"] {
            assert_eq!(other_spelling(name), None, "{name}");
        }
    }
}
