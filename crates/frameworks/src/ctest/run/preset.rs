//! What a test preset says that CTest's listing does not: its build folder,
//! its environment and how its tests are to be run.
//!
//! CTest has read the same files by now, and has refused a preset that is
//! unknown, hidden, switched off or in a circle.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use model::error::{Error, Result};
use model::input::{MAX_FILE_BYTES, read_file};
use serde_json::{Map, Value};

use super::arguments::{Arguments, Jobs, refusal, repeat, seconds};

const FILES: [&str; 2] = ["CMakeUserPresets.json", "CMakePresets.json"];
/// Variables may refer to each other no deeper than this.
const DEEPEST: usize = 64;

type Fields = Map<String, Value>;

pub(super) struct Preset {
    pub build_folder: PathBuf,
    pub environment: BTreeMap<String, String>,
    /// It chooses among the project's tests.
    pub has_filter: bool,
}

impl Preset {
    /// Reads the preset, and gives `arguments` each of its settings that the
    /// command line does not override.
    pub(super) fn apply(name: &str, arguments: &mut Arguments) -> Result<Self> {
        let files = Files::read()?;
        let mut test = files.resolve("testPresets", name)?;
        let configure = files.resolve("configurePresets", test.text("configurePreset"))?;
        test.inherit_from_configure(&configure);

        let configuration = Some(test.text("configuration")).filter(|own| !own.is_empty());
        if arguments.configuration.is_none() {
            arguments.configuration = configuration.map(String::from);
        }
        test.apply_execution(arguments)?;
        test.apply_output(arguments)?;
        if test.fields.contains_key("overwriteConfigurationFile") {
            return Err(test.refuse("overwriteConfigurationFile", "--overwrite"));
        }
        let build_folder = configure.expand(configure.text("binaryDir"), 0)?;
        Ok(Self {
            build_folder: files.source.join(build_folder),
            environment: test.environment()?,
            has_filter: test.fields.contains_key("filter"),
        })
    }
}

/// The presets of the current folder, and of the files that they include.
struct Files {
    source: PathBuf,
    /// By the name of their list and their own, with the folder of their file.
    presets: HashMap<(String, String), (Fields, PathBuf)>,
}

impl Files {
    fn read() -> Result<Self> {
        let source = std::env::current_dir().map_err(|why| Error::in_file(Path::new("."), why))?;
        let mut waiting: Vec<PathBuf> = FILES.iter().map(|file| source.join(file)).collect();
        waiting.retain(|path| path.is_file());
        let mut files = Self {
            source,
            presets: HashMap::new(),
        };
        let mut seen = HashSet::new();
        while let Some(path) = waiting.pop() {
            if seen.insert(path.clone()) {
                waiting.extend(files.add(&path)?);
            }
        }
        Ok(files)
    }

    /// Takes the presets of one file, and gives the files that it includes.
    fn add(&mut self, path: &Path) -> Result<Vec<PathBuf>> {
        let (text, folder) = (
            read_file(path, MAX_FILE_BYTES)?,
            path.parent().unwrap_or(path),
        );
        let parse = |text: &str| {
            serde_json::from_str::<Fields>(text).map_err(|why| Error::in_file(path, why))
        };
        let mut json = parse(&text)?;
        // Before version 12, it is the folder of the preset that inherits the field.
        if json.get("version").and_then(Value::as_u64) >= Some(12) {
            let quoted = Value::from(folder.to_string_lossy()).to_string();
            json = parse(&text.replace("${fileDir}", &quoted[1..quoted.len() - 1]))?;
        }
        for (list, presets) in &json {
            let presets = presets.as_array().into_iter().flatten();
            for fields in presets.filter_map(Value::as_object) {
                let name = texts(fields.get("name")).concat();
                let preset = (fields.clone(), folder.to_owned());
                self.presets.insert((list.clone(), name), preset);
            }
        }
        let file = Resolved {
            fields: Fields::new(),
            source: &self.source,
            folder,
        };
        let included = texts(json.get("include")).into_iter();
        included
            .map(|name| Ok(folder.join(file.expand(name, 0)?)))
            .collect()
    }

    fn resolve(&self, list: &str, name: &str) -> Result<Resolved<'_>> {
        let found = self.presets.get(&(list.to_owned(), name.to_owned()));
        let unknown = || Error::Input(format!("`{name}` is not among the {list}"));
        let (own, folder) = found.ok_or_else(unknown)?;
        let mut fields = own.clone();
        for parent in texts(own.get("inherits")) {
            fill(&mut fields, &self.resolve(list, parent)?.fields);
        }
        Ok(Resolved {
            fields,
            source: &self.source,
            folder,
        })
    }
}

/// Adds what `own` lacks from `parent`, also inside objects.
fn fill(own: &mut Fields, parent: &Fields) {
    for (key, inherited) in parent {
        match (own.get_mut(key), inherited) {
            (None, _) => _ = own.insert(key.clone(), inherited.clone()),
            (Some(Value::Object(own)), Value::Object(parent)) => fill(own, parent),
            _ => {}
        }
    }
}

/// A string, or an array of them.
fn texts(value: Option<&Value>) -> Vec<&str> {
    match value {
        Some(Value::Array(values)) => values.iter().filter_map(Value::as_str).collect(),
        value => value.and_then(Value::as_str).into_iter().collect(),
    }
}

/// A preset with all that it inherits.
struct Resolved<'f> {
    fields: Fields,
    source: &'f Path,
    /// That of the file that defines it.
    folder: &'f Path,
}

impl Resolved<'_> {
    fn text(&self, key: &str) -> &str {
        let value = self.fields.get(key).and_then(Value::as_str);
        value.unwrap_or_default()
    }

    fn object(&self, key: &str) -> impl Iterator<Item = (&String, &Value)> {
        let value = self.fields.get(key).and_then(Value::as_object);
        value.into_iter().flatten()
    }

    fn inherit_from_configure(&mut self, configure: &Resolved) {
        let mut inherited = configure.fields.clone();
        let takes_variables = self.fields.get("inheritConfigureEnvironment") != Some(&false.into());
        inherited.retain(|key, _| key == "generator" || (key == "environment" && takes_variables));
        fill(&mut self.fields, &inherited);
    }

    fn apply_execution(&self, arguments: &mut Arguments) -> Result<()> {
        for (key, value) in self.object("execution") {
            let text = value.as_str().map_or(value.to_string(), String::from);
            match (key.as_str(), text.as_str()) {
                (_, "false") | ("interactiveDebugging", _) => {}
                ("noTestsAction", "default" | "error") | ("testLoad", "0") => {}
                ("jobs", level) => arguments.jobs = arguments.jobs.or(Jobs::parse(level)),
                ("timeout", _) => {
                    arguments.timeout = arguments.timeout.or(value.as_f64().and_then(seconds));
                }
                ("resourceSpecFile", path) => {
                    let path = self.expand(path, 0)?;
                    arguments.resource_spec.get_or_insert(path.into());
                }
                ("stopOnFailure", _) => arguments.stops_on_failure = true,
                ("scheduleRandom", _) => arguments.shuffles = true,
                ("showOnly", _) => arguments.only_shows = true,
                ("repeat", _) => {
                    let mode = value["mode"].as_str().unwrap_or_default();
                    arguments
                        .repeat
                        .get_or_insert(repeat(&format!("{mode}:{}", value["count"]))?);
                }
                ("noTestsAction", _) => {
                    return Err(self.refuse("execution.noTestsAction", "--no-tests=ignore"));
                }
                _ => return Err(self.refuse(&format!("execution.{key}"), "")),
            }
        }
        Ok(())
    }

    fn apply_output(&self, arguments: &mut Arguments) -> Result<()> {
        for (key, value) in self.object("output") {
            let path = || {
                self.expand(value.as_str().unwrap_or_default(), 0)
                    .map(PathBuf::from)
            };
            match key.as_str() {
                "verbosity" => arguments.is_verbose |= value != "default",
                "outputJUnitFile" => _ = arguments.junit.get_or_insert(path()?),
                "outputLogFile" => _ = arguments.log.get_or_insert(path()?),
                _ => {}
            }
        }
        Ok(())
    }

    /// `flag` is the argument that does the same as the field.
    fn refuse(&self, field: &str, flag: &str) -> Error {
        let what = format!("{field}, in the preset `{}`", self.text("name"));
        refusal(&what, flag)
    }

    /// A variable that is null stays as the user has it.
    fn environment(&self) -> Result<BTreeMap<String, String>> {
        let variables = self.object("environment");
        let set = variables.filter_map(|(name, value)| Some((name, value.as_str()?)));
        set.map(|(name, value)| Ok((name.clone(), self.expand(value, 0)?)))
            .collect()
    }

    /// Replaces the macros in `text`, which is `depth` variables deep.
    fn expand(&self, text: &str, depth: usize) -> Result<String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            expanded += before;
            rest = after;
            let parts = after.split_once('{').and_then(|(namespace, inside)| {
                let is_macro = ["", "env", "penv", "vendor"].contains(&namespace);
                Some((namespace, inside.split_once('}').filter(|_| is_macro)?))
            });
            match parts {
                Some((namespace, (name, after))) => {
                    expanded += &self.value_of(namespace, name, depth)?;
                    rest = after;
                }
                None => expanded.push('$'),
            }
        }
        Ok(expanded + rest)
    }

    fn value_of(&self, namespace: &str, name: &str, depth: usize) -> Result<String> {
        let shown = |path: &Path| path.display().to_string();
        let own = self.fields.get("environment");
        let own = own.and_then(|variables| variables.get(name)?.as_str());
        Ok(match (namespace, name, own) {
            ("env", _, Some(value)) if depth < DEEPEST => self.expand(value, depth + 1)?,
            ("env", _, None) | ("penv", ..) => std::env::var(name).unwrap_or_default(),
            ("", "sourceDir", _) => shown(self.source),
            ("", "sourceParentDir", _) => shown(self.source.parent().unwrap_or(self.source)),
            ("", "sourceDirName", _) => shown(self.source.file_name().unwrap_or_default().as_ref()),
            ("", "fileDir", _) => shown(self.folder),
            ("", "presetName", _) => self.text("name").into(),
            ("", "generator", _) => self.text("generator").into(),
            ("", "hostSystemName", _) => "Linux".into(),
            ("", "dollar", _) => "$".into(),
            ("", "pathListSep", _) => ":".into(),
            _ => return Err(self.refuse(&format!("macro ${namespace}{{{name}}}"), "")),
        })
    }
}
