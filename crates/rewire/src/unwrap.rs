//! From a wrapped entry, as it reads now, to one that starts its server directly.

use std::collections::BTreeMap;

use vetgate_clients::{
    CommandShape, Dialect, Entry, GATES_VARIABLES, Gated, Inside, Spelling, Stdio,
};
use vetgate_subject::{HEADER_VARIABLE, URL_VARIABLE};

use crate::Undo;
use crate::editor::{Editor, quoted};
use crate::spelling::{KIND_KEYS, command_keys};

/// A wrapped entry, and what `vetgate run` is given in it.
pub(crate) struct Unwrapping<'a> {
    pub entry: &'a Entry,
    pub stdio: &'a Stdio,
    pub gated: Gated,
}

impl<'a> Unwrapping<'a> {
    pub(crate) fn of(entry: &'a Entry) -> Result<Self, String> {
        let (vetgate_clients::Launch::Stdio(stdio), Some(gated)) = (&entry.launch, entry.gated())
        else {
            return Err("it does not start through vetgate".into());
        };
        match &gated.inside {
            Inside::Named(_) | Inside::Desk => {
                Err("it names no command or URL of its own to go back to".into())
            }
            Inside::Command(words) if !stdio.words().ends_with(words) || words.is_empty() => {
                Err("vetgate stands inside a longer line there; edit that by hand".into())
            }
            _ => Ok(Self { entry, stdio, gated }),
        }
    }

    /// The command's words, or the URL with its secrets.
    pub(crate) fn original(&self) -> Vec<String> {
        match &self.gated.inside {
            Inside::Command(words) => words.clone(),
            Inside::Url(url) => {
                let fill = |url: String, (name, it): (&String, &String)| {
                    url.replace(&format!("{{{name}}}"), it)
                };
                vec![self.moved(URL_VARIABLE).fold(url.clone(), fill)]
            }
            Inside::Named(_) | Inside::Desk => Vec::new(),
        }
    }

    fn moved(&self, prefix: &str) -> impl Iterator<Item = (&String, &String)> {
        self.stdio.env.iter().filter(move |(name, _)| name.starts_with(prefix))
    }

    /// The texts of the entry that may hold a secret, and that wrapping moved.
    pub(crate) fn moved_texts(&self) -> Vec<String> {
        let values = self.moved(HEADER_VARIABLE).chain(self.moved(URL_VARIABLE));
        self.original().into_iter().take(1).chain(values.map(|it| it.1.clone())).collect()
    }

    pub(crate) fn apply(&self, undo: Option<&Undo>, editor: &mut Editor) -> Option<()> {
        let (original, [program, args]) = (self.original(), command_keys(self.stdio.shape));
        let head = self.stdio.words().len().checked_sub(original.len())?;
        let mut added = Vec::new();
        match (&self.gated.inside, self.stdio.shape) {
            (Inside::Url(_), _) => added = self.restore_url(original.first()?, undo, editor)?,
            (_, CommandShape::List) => editor.behead(args, head)?,
            _ => {
                editor.set(program, &quoted(original.first()?))?;
                editor.behead(args, head)?;
            }
        }
        let is_added =
            |name: &&String| added.contains(name) || GATES_VARIABLES.contains(&name.as_str());
        let count = self.stdio.passed_variables.iter().take_while(is_added).count();
        match self.entry.client.dialect {
            Dialect::Codex => editor.behead(&["env_vars"], count),
            _ => Some(()),
        }
    }

    /// Gives the variables that the client was told to pass on for headers.
    fn restore_url(
        &self,
        url: &str,
        undo: Option<&Undo>,
        editor: &mut Editor,
    ) -> Option<Vec<String>> {
        let spelling = self.entry.client.spelling;
        let is_sse = url.split('?').next()?.trim_end_matches('/').ends_with("/sse");
        let usual_kind =
            if is_sse && spelling.remote_kind != "remote" { "sse" } else { spelling.remote_kind };
        let kind = undo.and_then(|it| it.kind.as_deref()).unwrap_or(usual_kind);
        for key in KIND_KEYS {
            if editor.raw(&[key]).is_some_and(|raw| raw.contains(spelling.local_kind)) {
                editor.set(&[key], &quoted(kind))?;
            }
        }
        let usual_key = if is_sse && spelling.url == "httpUrl" { "url" } else { spelling.url };
        let url_key = undo.and_then(|it| it.url_key.as_deref()).unwrap_or(usual_key);
        let key = command_keys(self.stdio.shape).first()?.first()?;
        editor.rename(&[], key, url_key)?;
        editor.set(&[url_key], &quoted(url))?;
        if editor.has("args") {
            editor.remove(&[], "args")?;
        }
        self.restore_headers(spelling, url_key, editor)
    }

    fn restore_headers(
        &self,
        spelling: Spelling,
        after: &str,
        editor: &mut Editor,
    ) -> Option<Vec<String>> {
        let (is_codex, mut passed) = (self.entry.client.dialect == Dialect::Codex, Vec::new());
        let mut headers = BTreeMap::new();
        for (name, value) in self.gated.values("--header").filter_map(|it| it.split_once(':')) {
            let bearer = value.trim().strip_prefix("Bearer ${").and_then(|it| it.strip_suffix('}'));
            match bearer.filter(|_| is_codex && name.eq_ignore_ascii_case("authorization")) {
                Some(variable) => {
                    editor.insert(&[], after, "bearer_token_env_var", &quoted(variable))?;
                    passed.push(variable.to_owned());
                }
                None => drop(headers.insert(name, value.trim().to_owned())),
            }
        }
        for (name, variable) in
            self.gated.values("--header-env").filter_map(|it| it.split_once('='))
        {
            match self.stdio.env.get(variable) {
                Some(value) => drop(headers.insert(name, value.clone())),
                None if is_codex => {
                    editor.put("env_http_headers", after, name, variable)?;
                    passed.push(variable.to_owned());
                }
                None => drop(headers.insert(name, self.entry.client.reference(variable)?)),
            }
        }
        let moved: Vec<_> = self.moved(HEADER_VARIABLE).chain(self.moved(URL_VARIABLE)).collect();
        if moved.len() == self.stdio.env.len() && editor.has(spelling.env) {
            editor.remove(&[], spelling.env)?;
        } else {
            moved.into_iter().try_for_each(|(name, _)| editor.remove(&[spelling.env], name))?;
        }
        if self.entry.client.dialect == Dialect::Continue && !headers.is_empty() {
            let nested = serde_json::json!({ "headers": headers }).to_string();
            return editor.insert(&[], after, "requestOptions", &nested).map(|()| passed);
        }
        headers.iter().try_for_each(|(name, it)| editor.put(spelling.headers, after, name, it))?;
        Some(passed)
    }
}
