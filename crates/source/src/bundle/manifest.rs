//! A bundle's `manifest.json`, and how it says to start the server on this platform.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use vetgate_files::{FileError, inside, read_text};
use vetgate_model::fetch::BundleRequest;

use super::loaders::{leave_the_script_to_run, options_in, outside_loader};
use super::template::{FOLDER, Setting, Template};
use crate::archive::set_mode;
use crate::error::shown;
use crate::local::start_interpreter;
use crate::runtime::family_of;
use crate::start::Head;
use crate::{CodeMap, Place, SourceError, Start, Wiring, tool};

#[derive(Deserialize)]
pub(crate) struct Manifest {
    name: String,
    version: String,
    server: Server,
    #[serde(default)]
    pub(super) user_config: BTreeMap<String, Setting>,
    #[serde(default)]
    repository: Value,
    #[serde(default)]
    compatibility: Compatibility,
}

#[derive(Default, Deserialize)]
struct Compatibility {
    platforms: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Server {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    mcp_config: Config,
}

#[derive(Default, Deserialize)]
struct Config {
    command: Option<String>,
    args: Option<Vec<String>>,
    env: Option<BTreeMap<String, String>>,
    #[serde(default)]
    platform_overrides: BTreeMap<String, Config>,
}

/// Paths are relative to the unpacked bundle.
#[derive(Serialize, Deserialize)]
pub(crate) struct Layout {
    /// This machine's program that runs `entry`. `None` if that is a program itself.
    interpreter: Option<String>,
    entry: PathBuf,
    template: Template,
    repository: Option<String>,
}

fn refusal(problem: &str) -> SourceError {
    SourceError::Unsupported(format!("the bundle {problem}"))
}

/// In Node's words, as the manifest has them.
fn platform() -> &'static str {
    match std::env::consts::OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    }
}

impl Manifest {
    pub(crate) fn read(tree: &Path) -> Result<Self, SourceError> {
        let text = read_text(&tree.join("manifest.json"), 4 << 20)?;
        let text = text.ok_or_else(|| refusal("has no manifest.json at its top"))?;
        serde_json::from_str(&text).map_err(|error| {
            refusal(&format!(
                "has a manifest.json that is not valid: {}",
                shown(&error.to_string())
            ))
        })
    }

    pub(super) fn name_and_version(&self) -> (String, String) {
        (shown(&self.name), shown(&self.version))
    }

    /// Refuses a command that would run code from outside the bundle, which no digest covers.
    pub(crate) fn layout(&self, tree: &Path) -> Result<Layout, SourceError> {
        if self.server.kind == "uv" {
            return Err(refusal(
                "leaves its dependencies to uv; use its PyPI package or repository",
            ));
        }
        if self
            .compatibility
            .platforms
            .as_ref()
            .is_some_and(|it| !it.iter().any(|it| it == platform()))
        {
            return Err(refusal(&format!("does not run on {}", platform())));
        }
        let usual = &self.server.mcp_config;
        let configs = || usual.platform_overrides.get(platform()).into_iter().chain([usual]);
        let command = configs().find_map(|it| it.command.as_deref());
        let command = command.ok_or_else(|| refusal("names no command in `mcp_config`"))?;
        let args = configs().find_map(|it| it.args.as_ref()).into_iter().flatten();
        let env = configs().find_map(|it| it.env.as_ref()).into_iter().flatten();
        let mut template = Template {
            folder: PathBuf::new(),
            args: args.map(|word| anchored(word, tree)).collect(),
            env: env.map(|(name, value)| (name.clone(), anchored(value, tree))).collect(),
            settings: self.user_config.clone(),
        };
        if template.repeats_too_much() {
            return Err(refusal("fills in more than 4 MiB of defaults"));
        }
        let program = format!("{command}{}", std::env::consts::EXE_SUFFIX);
        let (interpreter, entry) = match file_in(tree, command).or_else(|| file_in(tree, &program))
        {
            Some(entry) => as_program(tree, entry, &mut template)?,
            None => (Some(command.to_owned()), Self::script(tree, command, &mut template)?),
        };
        if let Some(name) = outside_loader(&template) {
            return Err(refusal(&format!("has `{}` load code that is not in it", shown(name))));
        }
        let url = self.repository.get("url").unwrap_or(&self.repository).as_str();
        let repository = url.map(|url| shown(&tool::without_keys(url)));
        Ok(Layout { interpreter, entry, template, repository })
    }

    /// The file of the bundle that the interpreter `command` is given.
    fn script(tree: &Path, command: &str, template: &mut Template) -> Result<PathBuf, SourceError> {
        let family = family_of(Path::new(command));
        let is_known = matches!(&*family, "node" | "python" | "sh" | "bash")
            && (!command.contains(['/', '\\'])
                || command.starts_with("/bin/")
                || command.starts_with("/usr/bin/"))
            && !command.contains("..");
        let options = options_in(&template.args);
        let is_known = is_known && leave_the_script_to_run(&family, options);
        let mut operands = template.args.iter().skip(options.len());
        let script = match operands.next().map(String::as_str) {
            Some("-m") if family == "python" => {
                // Otherwise a module in the working folder would come first.
                template.env.insert("PYTHONSAFEPATH".to_owned(), "1".to_owned());
                template.env.entry("PYTHONPATH".to_owned()).or_insert_with(|| FOLDER.to_owned());
                operands
                    .next()
                    .zip(template.env.get("PYTHONPATH"))
                    .and_then(|(it, path)| module_in(tree, it, path))
            }
            word => word.and_then(|word| file_in(tree, word)),
        };
        script.filter(|_| is_known).ok_or_else(|| {
            refusal(&format!(
                "has `{}` run code that is not in it; add that command itself",
                shown(command)
            ))
        })
    }
}

/// A sandbox grants an interpreter only when it is the program, so a script's own is named.
fn as_program(
    tree: &Path,
    entry: PathBuf,
    template: &mut Template,
) -> Result<(Option<String>, PathBuf), FileError> {
    let path = tree.join(&entry);
    set_mode(&path, 0o755).map_err(FileError::during("write", &path))?;
    let Some(Head::Script(words)) = Head::of_file(&path) else { return Ok((None, entry)) };
    let Some((interpreter, options)) = words.split_first() else { return Ok((None, entry)) };
    let script = format!("{FOLDER}/{}", entry.display());
    template.args.splice(..0, options.iter().cloned().chain([script]));
    Ok((Some(interpreter.clone()), entry))
}

/// The file that `python -m` starts, if a folder of the bundle on `search_path` has it.
fn module_in(tree: &Path, module: &str, search_path: &str) -> Option<PathBuf> {
    let name = module.replace('.', "/");
    search_path.split([':', ';']).find_map(|folder| {
        ["/__main__.py", ".py"]
            .iter()
            .find_map(|ending| file_in(tree, &format!("{folder}/{name}{ending}")))
    })
}

/// `None` also if another variable, or a longer name for the folder, could make it lead elsewhere.
pub(super) fn place_in(word: &str) -> Option<PathBuf> {
    let word = word.replace("${/}", "/").replace("${pathSeparator}", "/");
    let rest = match word.strip_prefix(FOLDER) {
        None => word.as_str(),
        Some("") => "",
        Some(rest) => rest.strip_prefix('/')?.trim_start_matches('/'),
    };
    inside(Path::new(rest)).filter(|_| !rest.contains("${"))
}

fn file_in(tree: &Path, word: &str) -> Option<PathBuf> {
    place_in(word).filter(|place| tree.join(place).is_file())
}

/// A relative path in a manifest means the bundle's file, wherever the server starts.
fn anchored(word: &str, tree: &Path) -> String {
    let path = place_in(word).filter(|_| !word.starts_with(FOLDER)).map(|place| tree.join(place));
    match path.is_some_and(|path| path.is_file() || (word.contains('/') && path.is_dir())) {
        true => format!("{FOLDER}/{word}"),
        false => word.to_owned(),
    }
}

impl Layout {
    pub(crate) fn start(self, tree: &Path, request: &BundleRequest) -> Result<Start, SourceError> {
        self.template.check(&request.settings).map_err(SourceError::NoCommand)?;
        let (root, entry) = (tree.to_owned(), tree.join(&self.entry));
        let mut start = match self.interpreter.as_deref() {
            None => Start { program: entry.clone(), ..Start::default() },
            Some("python") => {
                start_interpreter("python3").or_else(|_| start_interpreter("python"))?
            }
            Some(name) => start_interpreter(name)?,
        };
        start.reads.push(root.clone());
        if start.runtime.as_deref() == Some("python") {
            let switches = ["PYTHONDONTWRITEBYTECODE", "PYTHONNOUSERSITE"];
            start.env.extend(switches.map(|name| (name.to_owned(), "1".to_owned())));
        }
        let (own, entries) = (vec![root.clone()], vec![entry]);
        Ok(Start {
            repository: self.repository,
            wiring: Wiring::Settings(Box::new(Template { folder: root.clone(), ..self.template })),
            place: Place::Known(Box::new(CodeMap { root, own, entries, ..CodeMap::default() })),
            ..start
        })
    }
}
