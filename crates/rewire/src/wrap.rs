//! From an entry to one that starts the same server through `vetgate run`.

use std::collections::BTreeMap;
use std::ops::Range;

use vetgate_clients::{CommandShape, Dialect, Entry, Launch, Remote, Spelling, Stdio, Transport};
use vetgate_model::Target;
use vetgate_subject::{HEADER_VARIABLE, URL_VARIABLE, in_header, loads_code};

use crate::editor::{Editor, quoted};
use crate::layout::Shape;
use crate::spelling::{KIND_KEYS, command_keys};

const URL_KEYS: [&str; 5] = ["url", "httpUrl", "serverUrl", "uri", "baseUrl"];
/// Keys that set up a connection in a way that `vetgate run` is not told of.
const CONNECTION_KEYS: [&str; 4] =
    ["authProviderType", "oauth_resource", "targetAudience", "apiKey"];
const NESTED_HEADERS: [&str; 2] = ["requestOptions", "requestInit"];

#[derive(Clone)]
pub struct Wrapping {
    /// vetgate, as the entry is to name it.
    pub program: String,
    /// Local code is pinned, in place of being `--dev`.
    pub pins_local_code: bool,
    /// Variables that vetgate needs, for a client that passes on only those that an entry names.
    pub passed: Vec<String>,
}

/// The words and variables that an entry must have after a change.
pub(crate) struct Meant {
    pub words: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Wrapping {
    pub(crate) fn apply(&self, entry: &Entry, editor: &mut Editor) -> Result<Meant, String> {
        let mut head = vec![self.program.clone(), "run".to_owned()];
        match entry.name.starts_with('-') {
            true => head.push(format!("--name={}", entry.name)),
            false => head.extend(["--name".to_owned(), entry.name.clone()]),
        }
        let is_given =
            |key: &&str| editor.raw(&[key]).is_some_and(|it| it.len() > 2 && it != "null");
        if ["command", "cmd"].into_iter().chain(URL_KEYS).filter(is_given).count() > 1 {
            return Err("it has more than one command or URL; keep the one that is used".into());
        }
        let meant = match &entry.launch {
            Launch::Stdio(stdio) => self.local(entry, stdio, head, editor)?,
            Launch::Remote(remote) => self.remote(entry, remote, head, editor)?,
            Launch::Unspecified => {
                return Err(
                    "it has no command or URL: an extension or another file supplies it".into()
                );
            }
        };
        meant.ok_or_else(crate::rewrite::odd_layout)
    }

    fn local(
        &self,
        entry: &Entry,
        stdio: &Stdio,
        mut head: Vec<String>,
        editor: &mut Editor,
    ) -> Result<Option<Meant>, String> {
        let line = vetgate_command::parse(&stdio.words()).map_err(|error| error.to_string())?;
        let [program, args] = command_keys(stdio.shape);
        if editor.shape(args) == Some(Shape::Scalar) && !stdio.args.is_empty() {
            return Err("its `args` is one string; make it a list".into());
        }
        if matches!(line.target, Target::Local(_)) && !self.pins_local_code {
            head.push("--dev".to_owned());
        }
        // The gate drops such a variable unless it is declared, also where it cannot find this file.
        let loaders = stdio.env.keys().filter(|name| loads_code(name));
        head.extend(loaders.flat_map(|name| ["--env".to_owned(), name.clone()]));
        head.push("--".to_owned());
        let words = [head.clone(), stdio.words()].concat();
        let mut edit = || {
            let anchor = program.last()?;
            if stdio.shape == CommandShape::List {
                editor.prepend(args, anchor, &head)?;
            } else {
                editor.set(program, &quoted(&self.program))?;
                editor.prepend(args, anchor, words.get(1..=head.len())?)?;
            }
            self.pass(entry, &stdio.passed_variables, Vec::new(), editor)
        };
        Ok(edit().map(|()| Meant { words, env: stdio.env.clone() }))
    }

    fn pass(
        &self,
        entry: &Entry,
        already: &[String],
        mut names: Vec<String>,
        editor: &mut Editor,
    ) -> Option<()> {
        if entry.client.dialect == Dialect::Codex && entry.syntax == vetgate_clients::Syntax::Toml {
            names.extend(self.passed.iter().filter(|it| !already.contains(it)).cloned());
            editor.prepend(&["env_vars"], "args", &names)?;
        }
        Some(())
    }

    fn remote(
        &self,
        entry: &Entry,
        remote: &Remote,
        mut words: Vec<String>,
        editor: &mut Editor,
    ) -> Result<Option<Meant>, String> {
        check_reachable(remote, editor)?;
        let spelling = entry.client.spelling;
        let (url, mut env) = without_secrets(entry, &remote.url);
        let mut option = |name: &str, value: String| match value.starts_with('-') {
            true => words.push(format!("{name}={value}")),
            false => words.extend([name.to_owned(), value]),
        };
        option("--url", url);
        let mut variables = Vec::new();
        for (name, value) in &remote.headers {
            // Such a client fills a reference into a header alone, so vetgate must do it instead.
            if entry.client.variables.is_empty()
                && value.contains("${")
                && in_header(name, value).is_empty()
            {
                option("--header", format!("{name}: {value}"));
                continue;
            }
            let tame = name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            let variable = format!("{HEADER_VARIABLE}{tame}");
            option("--header-env", format!("{name}={variable}"));
            env.insert(variable.clone(), value.clone());
            variables.push((name.as_str(), variable));
        }
        let mut passed: Vec<_> = remote.header_variables.values().cloned().collect();
        for (name, variable) in &remote.header_variables {
            option("--header-env", format!("{name}={variable}"));
        }
        if let Some(variable) = &remote.bearer_variable {
            option("--header", format!("Authorization: Bearer ${{{variable}}}"));
            passed.push(variable.clone());
        }
        for (key, value) in &remote.oauth {
            match key.to_lowercase().replace('_', "").as_str() {
                "scope" | "scopes" => option("--scope", value.clone()),
                "enabled" => {}
                _ => {
                    return Err(
                        "it names its own OAuth client; declare that in vetgate.toml, and \
                                start it with `vetgate run NAME`"
                            .into(),
                    );
                }
            }
        }
        let mut edit = || {
            let anchor = to_command(remote, spelling, &words, editor)?;
            let is_whole = variables.len() == remote.headers.len();
            let renamed = move_headers(spelling, is_whole.then_some(&variables), editor)?;
            for (name, value) in
                env.iter().filter(|it| !(renamed && it.0.starts_with(HEADER_VARIABLE)))
            {
                editor.put(spelling.env, anchor, name, value)?;
            }
            // These clients refuse a command's entry that has a URL's keys.
            let refused: &[_] = match entry.client.dialect {
                Dialect::Codex => &["env_http_headers", "bearer_token_env_var", "oauth", "auth"],
                Dialect::Opencode => &["oauth"],
                _ => &[],
            };
            for key in refused.iter().chain(&NESTED_HEADERS) {
                if editor.has(key) {
                    editor.remove(&[], key)?;
                }
            }
            self.pass(entry, &[], passed.clone(), editor)
        };
        Ok(edit().map(|()| Meant { words, env }))
    }
}

fn check_reachable(remote: &Remote, editor: &Editor) -> Result<(), String> {
    if remote.transport == Transport::WebSocket {
        return Err("it uses a WebSocket, which the gate does not speak".into());
    }
    let has_options = |key: &&str| editor.names(&[key]).iter().any(|name| name != "headers");
    let helper = remote.headers_helper.as_ref().map(|_| "headersHelper");
    let own = CONNECTION_KEYS.into_iter().find(|key| editor.has(key));
    match helper.or(own).or(NESTED_HEADERS.into_iter().find(has_options)) {
        Some(key) => Err(format!("the gate cannot do what its `{key}` does")),
        None => Ok(()),
    }
}

/// Turns the URL's member into the command's. Gives the key of the last member that it wrote.
fn to_command(
    remote: &Remote,
    spelling: Spelling,
    words: &[String],
    editor: &mut Editor,
) -> Option<&'static str> {
    for key in KIND_KEYS {
        if editor.shape(&[key]) == Some(Shape::Scalar) {
            editor.set(&[key], &quoted(spelling.local_kind))?;
        }
    }
    let [program, args] = command_keys(spelling.shape);
    let key = program.last()?;
    if editor.has(key) {
        editor.remove(&[], key)?;
    }
    editor.rename(&[], remote.url_key, key)?;
    if spelling.shape == CommandShape::List {
        editor.set(program, &editor.list(words))?;
    } else {
        editor.set(program, &quoted(words.first()?))?;
        editor.prepend(args, key, words.get(1..)?)?;
    }
    args.last().copied()
}

/// Renames the headers to their `variables` where they stand, and says so. Otherwise they go.
fn move_headers(
    spelling: Spelling,
    variables: Option<&Vec<(&str, String)>>,
    editor: &mut Editor,
) -> Option<bool> {
    let Some(key) = ["headers", "http_headers"].into_iter().find(|key| editor.has(key)) else {
        return Some(false);
    };
    let can_stay = !editor.has(spelling.env) && editor.shape(&[key]) == Some(Shape::Map);
    let Some(variables) = variables.filter(|_| can_stay) else {
        return editor.remove(&[], key).map(|()| false);
    };
    variables.iter().try_for_each(|(name, variable)| editor.rename(&[key], name, variable))?;
    editor.rename(&[], key, spelling.env).map(|()| true)
}

/// Others can read a command line, so secrets in `url`, and references in its query, become variables.
fn without_secrets(entry: &Entry, url: &str) -> (String, BTreeMap<String, String>) {
    let query = url.find('?').unwrap_or(url.len());
    let references = entry.client.variables_in(url).into_iter().map(|it| it.range);
    let references: Vec<_> = references.collect();
    let is_apart =
        |it: &Range<usize>| references.iter().all(|own| own.end <= it.start || it.end <= own.start);
    let secrets = vetgate_secrets::in_arguments(&[url.to_owned()]).concat();
    let secrets =
        secrets.into_iter().map(|it| it.range).filter(|it| !it.is_empty() && is_apart(it));
    let mut parts: Vec<_> =
        references.iter().filter(|it| it.start > query).cloned().chain(secrets).collect();
    parts.sort_by_key(|part| part.start);
    let (mut shown, mut env, mut from) = (String::new(), BTreeMap::new(), 0);
    for (index, part) in parts.into_iter().enumerate() {
        let name = format!("{URL_VARIABLE}{}", index + 1);
        shown.push_str(&format!("{}{{{name}}}", url.get(from..part.start).unwrap_or_default()));
        from = part.end;
        env.insert(name, url.get(part).unwrap_or_default().to_owned());
    }
    (shown + url.get(from..).unwrap_or_default(), env)
}
