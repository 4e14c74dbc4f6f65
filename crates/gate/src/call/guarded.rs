//! Noticing a call that names vetgate's own files, or a client's MCP config.
//!
//! It reads text and follows no link, so it stops a mistake or a plain order, not a determined server.

use std::path::{Path, PathBuf};

use serde_json::Value;
use vetgate_files::{RealPath, without_dots};
use vetgate_state::{CONFIG_FILE, Workspace};

const LONGEST_PATH: usize = 4096;
/// Arguments that hold a script, in a tool that does not say that it runs one.
const SCRIPT_KEYS: [&str; 5] = ["command", "cmd", "script", "args", "argv"];
/// Arguments that hold what is written or looked for, where a path is only text.
const TEXT_KEYS: [&str; 8] =
    ["content", "text", "newtext", "oldtext", "body", "message", "description", "query"];
const FOLDER_VARIABLES: [&str; 5] =
    ["appdata", "localappdata", "programdata", "xdg_config_home", "xdg_data_home"];
const LOOSENING_COMMANDS: [&str; 23] = [
    "accept",
    "add",
    "allow-build",
    "approve",
    "attach",
    "describe",
    "grade",
    "grants",
    "login",
    "override",
    "pending",
    "protect",
    "remediate",
    "remove",
    "resume",
    "rollback",
    "secret",
    "signers",
    "taint",
    "triage",
    "trust",
    "unprotect",
    "upgrade",
];

/// Later is graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    ClientConfig,
    Own,
}

#[derive(Clone, Default)]
pub struct Guarded {
    /// In each spelling, and in lower case.
    own: Vec<PathBuf>,
    /// Variables that lead to them, with the folder of each. Both are in lower case.
    variables: Vec<(&'static str, String)>,
    /// Where a relative path may start.
    bases: Vec<PathBuf>,
    /// Folders within `own` that the server was given, such as its data folder.
    given: Vec<PathBuf>,
}

fn lowered(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/").to_lowercase()
}

fn is_vetgate(name: &str) -> bool {
    ["vetgate", "vetgate.exe", "vetgate.cmd"].iter().any(|it| name.eq_ignore_ascii_case(it))
}

/// What follows the variable `name` at the start of `text`, in the syntax of any shell.
fn after_variable<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let syntaxes = [("$", ""), ("${", "}"), ("%", "%"), ("$env:", ""), ("${env:", "}")];
    syntaxes
        .into_iter()
        .find_map(|(open, close)| text.strip_prefix(open)?.strip_prefix(name)?.strip_prefix(close))
}

impl Guarded {
    pub(crate) fn of(workspace: &Workspace) -> Self {
        let (places, host) = (&workspace.places, &workspace.host);
        let overlay = host.home.as_ref().map(|home| home.join(".frootai/trust.json"));
        let roots = [&places.config, &places.state, &workspace.system].into_iter().chain(&overlay);
        let spellings = roots.flat_map(|root| [Some(root.clone()), root.real_path().ok()]);
        let (home, state) = (host.home.as_deref(), Some(places.state.as_path()));
        let known = [("home", home), ("userprofile", home), ("vetgate_home", state)];
        let set = FOLDER_VARIABLES.map(|it| (it, host.variable(&it.to_uppercase()).map(Path::new)));
        let variables = known.into_iter().chain(set);
        Self {
            own: spellings.flatten().map(|path| lowered(&path).into()).collect(),
            variables: variables.filter_map(|(name, it)| Some((name, lowered(it?)))).collect(),
            bases: host.home.iter().chain([&host.cwd]).map(|it| lowered(it).into()).collect(),
            given: Vec::new(),
        }
    }

    /// Takes in the host paths that the server was started with.
    pub(crate) fn with_given(mut self, paths: &[String]) -> Self {
        for path in paths.iter().map(|it| PathBuf::from(lowered(Path::new(it)))) {
            if self.own.iter().any(|own| path.starts_with(own)) && !self.own.contains(&path) {
                self.given.push(path.clone());
            }
            self.bases.push(path);
        }
        // From there, any harmless relative path would lead into them.
        self.bases.retain(|base| !self.own.iter().any(|own| base.starts_with(own)));
        self
    }

    /// `runs_code` says that any argument may be a script.
    pub(crate) fn touch(&self, arguments: &Value, runs_code: bool) -> Option<Touch> {
        match arguments {
            Value::String(text) if runs_code => self.in_script(text),
            Value::String(text) => self.at_path(text),
            Value::Array(all) if runs_code && all.iter().all(Value::is_string) => {
                let words: Vec<_> = all.iter().filter_map(Value::as_str).collect();
                self.in_script(&words.join(" "))
                    .max(words.iter().filter_map(|it| self.at_path(it)).max())
            }
            Value::Array(all) => all.iter().filter_map(|it| self.touch(it, runs_code)).max(),
            Value::Object(members) => {
                let is_one_of =
                    |keys: &[&str], key| keys.iter().any(|it| it.eq_ignore_ascii_case(key));
                let each = members.iter().filter_map(|(key, value)| {
                    match !runs_code && value.is_string() && is_one_of(&TEXT_KEYS, key) {
                        true => None,
                        false => self.touch(value, runs_code || is_one_of(&SCRIPT_KEYS, key)),
                    }
                });
                each.max()
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => None,
        }
    }

    fn in_script(&self, script: &str) -> Option<Touch> {
        let ends_word = |c: char| c.is_whitespace() || ";|&<>()=,`[]".contains(c);
        let unquoted = script.replace(['"', '\''], "");
        let (mut gravest, mut follows_vetgate) = (self.at_path(script), false);
        for word in unquoted.split(ends_word).filter(|word| !word.is_empty()) {
            if follows_vetgate && LOOSENING_COMMANDS.contains(&word) {
                return Some(Touch::Own);
            }
            follows_vetgate = word.rsplit(['/', '\\']).next().is_some_and(is_vetgate);
            gravest = gravest.max(self.at_path(word));
        }
        gravest
    }

    fn at_path(&self, text: &str) -> Option<Touch> {
        let could_be = |c: char| matches!(c, '/' | '\\' | '.' | '$' | '%');
        if text.len() > LONGEST_PATH || !text.contains(could_be) || text.trim().contains('\n') {
            return None;
        }
        let text = self.expanded(text)?;
        let path = Path::new(&text);
        let is_project_state = path.iter().any(|part| part == ".vetgate");
        let is_own = |path: PathBuf| {
            self.own.iter().any(|own| path.starts_with(own))
                && !self.given.iter().any(|given| path.starts_with(given))
        };
        let names_own = match path.has_root() {
            true => is_own(without_dots(path)),
            false => self.bases.iter().any(|base| is_own(without_dots(&base.join(path)))),
        };
        if names_own || is_project_state || path.ends_with(CONFIG_FILE) {
            return Some(Touch::Own);
        }
        let whole = lowered(&without_dots(&Path::new("/").join(path)));
        vetgate_clients::is_client_config(&whole).then_some(Touch::ClientConfig)
    }

    /// The path that `text` spells, in lower case. A web address spells none.
    fn expanded(&self, text: &str) -> Option<String> {
        let text = text.trim().replace('\\', "/").to_lowercase();
        if let Some(rest) = text.strip_prefix("file://") {
            let rest = rest.strip_prefix("localhost").unwrap_or(rest);
            let after_letter = rest.get(1..).and_then(|it| it.strip_prefix(char::is_alphabetic));
            let has_drive =
                after_letter.is_some_and(|it| it.starts_with(':') || it.starts_with("%3a"));
            let rest =
                rest.strip_prefix('/').filter(|_| cfg!(windows) && has_drive).unwrap_or(rest);
            return Some(
                percent_encoding::percent_decode_str(rest).decode_utf8_lossy().to_lowercase(),
            );
        }
        let filled = self.variables.iter().find_map(|(name, folder)| {
            let after_tilde = text.strip_prefix('~').filter(|_| *name == "home");
            Some(format!("{folder}{}", after_tilde.or_else(|| after_variable(&text, name))?))
        });
        filled.or_else(|| (!text.contains("://")).then_some(text))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn touch(arguments: Value) -> Option<Touch> {
        let guarded = Guarded {
            own: vec!["/h/.config/vetgate".into(), "/state".into()],
            variables: [("home", "/h"), ("vetgate_home", "/state"), ("appdata", "/h/.config")]
                .map(|(name, folder)| (name, folder.into()))
                .into(),
            bases: vec!["/h".into()],
            given: Vec::new(),
        };
        let terms = crate::Terms { guarded, ..<_>::default() };
        let given = ["/state/data/own".into(), "/state".into()];
        terms.with_given(&given).guarded.touch(&arguments, false)
    }

    #[test]
    fn own_files_are_noticed_in_any_spelling() {
        for arguments in [
            json!({ "path": "~/.config/vetgate/signing_key" }),
            json!({ "paths": ["a.txt", ".config/VETGATE/x"] }),
            json!({ "edit": { "to": "/tmp/../state//pins/./a" } }),
            json!({ "uri": "file:///h/.config/vet%67ate" }),
            json!({ "path": "/state/data/own/../other" }),
            json!({ "path": "project/vetgate.toml" }),
            json!({ "path": "project/.vetgate/sheets/a.json" }),
            json!({ "command": "cat \"$HOME\"/.config/vetgate/signing_key | wc" }),
            json!({ "command": "echo x >$VETGATE_HOME/grants.json" }),
            json!({ "args": ["/usr/bin/vetgate", "pending", "allow"] }),
            json!({ "command": r"C:\bin\VetGate.exe approve a" }),
            json!({ "command": r"type %APPDATA%\vetgate\signing_key" }),
            json!({ "command": r"Remove-Item $env:AppData\vetgate" }),
            json!({ "path": "%VETGATE_HOME%" }),
            json!({ "path": "file:///1:/../state/grants.json" }),
        ] {
            assert_eq!(touch(arguments.clone()), Some(Touch::Own), "{arguments}");
        }
        let drive_on_windows = touch(json!({ "path": "file:///c:/../state/grants.json" }));
        assert_eq!(drive_on_windows.is_none(), cfg!(windows));
        for path in [".mcp.json", "C:\\Users\\a\\.cursor\\MCP.json", "/h/.codex/x/../config.toml"] {
            assert_eq!(touch(json!({ "path": path })), Some(Touch::ClientConfig), "{path}");
        }
    }

    #[test]
    fn talk_of_them_and_their_neighbours_pass() {
        for arguments in [
            json!({ "path": "/state/data/own/memory.json" }),
            json!({ "path": "/statement/a.txt", "other": "/h/code/vetgate/src/main.rs" }),
            json!({ "path": "notes.md", "content": "vetgate.toml" }),
            json!({ "title": "Keys lie in ~/.config/vetgate and stay there." }),
            json!({ "url": "https://example.com/vetgate.toml" }),
            json!({ "command": "cd vetgate && vetgate status; cat my-mcp.json.bak" }),
        ] {
            assert_eq!(touch(arguments.clone()), None, "{arguments}");
        }
    }
}
