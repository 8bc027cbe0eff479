//! Runs the packages of a `go test` command.
//!
//! | file | job |
//! | --- | --- |
//! | `command` | has Go build each package's test program, and say how it would start it |
//! | `flags` | the user's `-test.*` flags, as that program gets them |
//! | `filter` | the expressions of `-test.run` and `-test.skip` |
//! | `skips` | the subtests that the manifest withholds |
//! | `package` | lists one package's tests, and starts some of them |
//! | `module` | the packages that the command leaves out |

mod command;
mod filter;
mod flags;
mod module;
mod package;
mod skips;

use std::path::Path;
use std::rc::Rc;

use model::error::{Error, Result};
use model::names::SuiteId;
use runner::framework::{
    Expansion, Lister, Listing, Preferences, Program, Recogniser, Tool, UserCommand,
};

use self::command::GoTest;
use self::flags::Flags;
use self::module::RestOfModule;

pub struct Go;

impl Tool for Go {
    fn recognises(&self, words: &[String]) -> bool {
        let name = Path::new(&words[0]).file_name();
        // Another release is installed as `go1.22.3`.
        name.is_some_and(|name| name == "go" || name.to_string_lossy().starts_with("go1."))
    }

    fn expand(&self, command: &UserCommand, _: Recogniser) -> Result<Expansion> {
        let go = GoTest::new(command.words)?;
        let (build_folder, built) = go.build(&command.launcher)?;
        let mut packages = Vec::new();
        for (name, mut invocation) in built {
            let flags = Flags::take_from(&mut invocation)?;
            let program = Program {
                suite: SuiteId::new(name),
                rerun: [command.rerun.clone(), go.for_rerun()].concat(),
                invocation,
            };
            packages.push((program, flags));
        }

        let preferences = match packages.first() {
            Some((_, flags)) => flags.preferences(command.style, go.is_verbose()),
            None => Preferences::new(command.style),
        };
        let suites = packages
            .iter()
            .map(|(program, _)| program.suite.clone())
            .collect();
        let rest = RestOfModule {
            go: command.words[0].clone(),
        };
        let shared = Rc::new(package::Shared {
            _build_folder: build_folder,
            for_program: go.for_program().to_vec(),
        });
        let list = move |lister: &Lister| {
            if lister.environment.ranks.is_some_and(|ranks| ranks > 1) {
                let why = "`go test` cannot be run behind a launcher that starts several ranks";
                return Err(Error::Input(why.into()));
            }
            let each = packages.into_iter();
            let listed =
                each.map(|(program, flags)| package::list(program, flags, &shared, lister));
            Ok(Listing::of(listed.collect::<Result<_>>()?).leaving_out(rest))
        };
        Ok(Expansion {
            suites,
            preferences,
            notes: Vec::new(),
            probe_like: command.launched(),
            list: Box::new(list),
        })
    }
}
