//! Filling in an entry's slots, with real values or with dummies, to start the server.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use vetgate_files::RealPath;
use vetgate_sandbox::Program;
use vetgate_secrets::{Redactor, Secret, dummy, in_arguments, in_variable};
use vetgate_source::Start;

use crate::slots::splice;
use crate::spelled::secrets_of;
use crate::{
    BridgePlan, Candidate, Host, PLAN_VARIABLE, SubjectError, Vault, is_loader, key_for, loads_code,
};

/// Named like loaders, but a Python server would misread text without them.
const ENCODINGS: [&str; 2] = ["PYTHONIOENCODING", "PYTHONUTF8"];

/// The arguments and variables that a server is really given.
#[derive(Clone, Default)]
pub struct Invocation {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The variables of this process that it inherits.
    pub inherited: BTreeMap<OsString, OsString>,
    /// Loader variables of this process that it does not inherit, since no pin covers them.
    pub dropped: Vec<String>,
    /// For a remote server, what the bridge is told.
    pub bridge: Option<BridgePlan>,
}

impl Candidate {
    /// The server as its user configured it.
    pub fn invocation(&self, host: &Host, data: &Path) -> Result<Invocation, SubjectError> {
        if let Some(remote) = self.remote() {
            return Ok(Invocation::of_bridge(remote.plan(host)?, host));
        }
        let host = &self.surroundings(host, data);
        let fill_argument = |word: &String| {
            self.words.replace(word, |reference| {
                let value = self.words.value_of(reference, host)?;
                match reference.leads && value.starts_with('-') && reference.default != Some(&value)
                {
                    true => Err(SubjectError::OptionInSlot(reference.name.to_owned())),
                    false => Ok(value),
                }
            })
        };
        let mut invocation = Invocation {
            args: self.words.args.iter().map(fill_argument).collect::<Result<_, _>>()?,
            env: self.data_variables(data, |name| host.variable(name).is_none()),
            ..Invocation::default()
        };
        for (name, value) in &self.words.env {
            let value = self.words.revealed(name, self.words.fill(value, host)?)?;
            invocation.env.insert(name.clone(), value);
        }
        self.keep_data_out_of_code(&mut invocation.env, data);
        for (name, value) in &host.variables {
            match name.to_str().filter(|name| is_loader(name) && !ENCODINGS.contains(name)) {
                Some(name) if invocation.env.contains_key(name) || !loads_code(name) => {}
                Some(name) => invocation.dropped.push(name.to_owned()),
                None => drop(invocation.inherited.insert(name.clone(), value.clone())),
            }
        }
        Ok(invocation)
    }

    /// The server with nothing inherited, and a dummy for each secret but those named in `real`.
    pub fn dummy_invocation(&self, host: &Host, data: &Path, real: &[String]) -> Invocation {
        if let Some(remote) = self.remote() {
            return Invocation::of_bridge(remote.dummy_plan(host, real), host);
        }
        let host = &self.surroundings(host, data);
        let is_real = |name: &str| real.iter().any(|kept| kept == name);
        let masked = |text: &str, secrets: &[Secret]| {
            splice(text, secrets, |name, value| match is_real(name) {
                true => value.to_owned(),
                false => dummy(name, value),
            })
        };
        let filled = |text: &str, keep: bool| {
            let Ok(text) = self.words.replace::<Infallible>(text, |reference| {
                let name = reference.name;
                Ok(match self.words.value_of(reference, host) {
                    Ok(value) if keep || is_real(name) => value,
                    Ok(value) => masked(&value, &in_variable(name, &value)),
                    Err(_) => dummy(name, ""),
                })
            });
            text
        };
        let kept: Vec<_> = real.iter().filter_map(|name| host.variable(name)).collect();
        // A value is a secret by its own name, or by the name of the place that it fills.
        let masked_again = |text: &str, mut secrets: Vec<Secret>| {
            secrets.retain(|it| !text.get(it.range.clone()).is_some_and(|it| kept.contains(&it)));
            masked(text, &secrets)
        };
        let args: Vec<_> = self.words.args.iter().map(|word| filled(word, false)).collect();
        let args = args.iter().zip(in_arguments(&args)).map(|(word, it)| masked_again(word, it));
        let mut env = self.data_variables(data, |_| true);
        env.extend(
            real.iter().filter_map(|name| Some((name.clone(), host.variable(name)?.into()))),
        );
        for (name, value) in &self.words.env {
            let value = match (Vault::is_reference(value), is_real(name)) {
                (true, true) => self.words.revealed(name, value.clone()).unwrap_or_default(),
                (true, false) => dummy(name, ""),
                (false, is_real) => filled(value, is_real),
            };
            let secrets = if is_real(name) { Vec::new() } else { in_variable(name, &value) };
            env.insert(name.clone(), masked_again(&value, secrets));
        }
        self.keep_data_out_of_code(&mut env, data);
        Invocation { args: args.collect(), env, ..Invocation::default() }
    }
}

impl Invocation {
    /// The bridge is vetgate itself. It needs the proxies and certificates, and sends only its plan.
    fn of_bridge(plan: BridgePlan, host: &Host) -> Self {
        let mut inherited = host.variables.clone();
        inherited.retain(|name, _| !name.to_str().is_some_and(is_loader));
        Self { inherited, bridge: Some(plan), ..Self::default() }
    }

    pub fn program(&self, start: &Start, cwd: &Path) -> Program {
        let mut env = self.inherited.clone();
        env.extend(self.env.iter().map(|(name, value)| (key_for(name), value.into())));
        let plan = self.bridge.as_ref().and_then(|plan| serde_json::to_string(plan).ok());
        env.extend(plan.map(|plan| (PLAN_VARIABLE.into(), plan.into())));
        // An empty `PATH` would have the server look for programs in its working folder.
        if cfg!(unix) {
            env.entry("PATH".into()).or_insert_with(|| vetgate_files::SYSTEM_PATH.into());
        }
        let mut prepend = |name: &str, first: Vec<PathBuf>| {
            let rest = env.get(OsStr::new(name)).into_iter().flat_map(std::env::split_paths);
            if let Ok(joined) = std::env::join_paths(first.into_iter().chain(rest)) {
                env.insert(name.into(), joined);
            }
        };
        prepend("PATH", start.path_prepend.clone());
        let (lists, others): (Vec<_>, Vec<_>) = start
            .env
            .iter()
            .partition(|(name, _)| name.ends_with("PATH") && !name.contains("SAFE"));
        for (name, value) in lists {
            prepend(name, std::env::split_paths(value).collect());
        }
        env.extend(others.into_iter().map(|(name, value)| (key_for(name), value.into())));
        let home = env.get(OsStr::new("HOME")).or_else(|| env.get(OsStr::new("USERPROFILE")));
        let (args, mut own) = start.wired(&self.args, Path::new(home.unwrap_or(&OsString::new())));
        own.retain(|name, _| !self.env.contains_key(name));
        env.extend(own.into_iter().map(|(name, value)| (key_for(name), value.into())));
        Program { path: start.program.clone(), args, env, cwd: cwd.to_owned() }
    }

    /// The host paths that the server is given, and so may mention in what it lists.
    pub fn paths(&self, start: &Start, cwd: &Path) -> Vec<String> {
        if self.bridge.is_some() {
            return Vec::new();
        }
        let inherited = ["HOME", "USERPROFILE", "TMPDIR", "SHELL"].into_iter();
        let inherited = inherited.filter_map(|name| self.inherited.get(OsStr::new(name))?.to_str());
        let values =
            self.args.iter().map(|word| word.split_once('=').map_or(word.as_str(), |it| it.1));
        let words = values.chain(self.env.values().map(String::as_str)).chain(inherited);
        let given = words.map(|word| (Path::new(word).is_absolute(), cwd.join(word)));
        let given =
            given.filter(|(is_absolute, path)| *is_absolute || path.exists()).map(|it| it.1);
        let all =
            given.chain([cwd.to_owned(), std::env::temp_dir()]).chain(start.reads.iter().cloned());
        let spellings =
            all.flat_map(|path| [path.real_path().ok(), Some(path.components().collect())]);
        let mut paths: Vec<_> =
            spellings.flatten().map(|path| path.display().to_string()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// Knows every secret that the server is given.
    pub fn redactor(&self) -> Redactor {
        if let Some(plan) = &self.bridge {
            return Redactor::new(plan.secrets.iter().cloned());
        }
        let inherited = self.inherited.iter().filter_map(|(k, v)| Some((k.to_str()?, v.to_str()?)));
        let declared = self.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let found = secrets_of(&self.args, declared.chain(inherited));
        Redactor::new(found.into_iter().map(|(_, value)| value))
    }
}

#[cfg(test)]
mod tests {
    use vetgate_model::Entry;

    use super::*;
    use crate::Origin;

    const REAL: &str = "q7Lr0vXw93kzPb41Tn";

    fn host() -> Host {
        let variables = [
            ("VAULT_TOKEN", REAL),
            ("X", REAL),
            ("FLAG", "--all"),
            ("LD_PRELOAD", "x"),
            ("PYTHONUTF8", "1"),
        ];
        let variables = variables.into_iter().map(|(k, v)| (k.into(), v.into())).collect();
        Host { home: Some("/h".into()), cwd: "/h".into(), variables }
    }

    fn candidate(line: &str, origin: &Origin) -> Candidate {
        let entry =
            Entry { command: line.split(' ').map(Into::into).collect(), ..Entry::default() };
        Candidate::new(&entry, origin, &host()).unwrap()
    }

    #[test]
    fn slots_are_filled_and_loaders_dropped() {
        let line = "npx a ~/x ${X} ${VETGATE_DATA}/db ${NONE:-d}";
        let filled = candidate(line, &Origin::Config).invocation(&host(), Path::new("/d")).unwrap();
        assert_eq!(filled.args, ["/h/x", REAL, "/d/db", "d"]);
        assert_eq!(filled.dropped, ["LD_PRELOAD"]);
        assert!(!filled.inherited.contains_key(OsStr::new("LD_PRELOAD")));
        assert!(filled.inherited.contains_key(OsStr::new("PYTHONUTF8")));
    }

    #[test]
    #[cfg(unix)]
    fn a_server_without_a_search_path_gets_the_systems() {
        let program = Invocation::default().program(&Start::default(), Path::new("/h"));
        assert_eq!(program.env[OsStr::new("PATH")], vetgate_files::SYSTEM_PATH);
    }

    #[test]
    fn a_slot_can_neither_be_missing_nor_become_an_option() {
        let fill = |line, origin| candidate(line, origin).invocation(&host(), Path::new("/d"));
        assert!(matches!(fill("npx a ${NONE}", &Origin::Config), Err(SubjectError::Unset(_))));
        assert!(matches!(
            fill("npx a ${FLAG}", &Origin::Config),
            Err(SubjectError::OptionInSlot(_))
        ));
        assert_eq!(fill("npx a ${FLAG}", &Origin::CommandLine).unwrap().args, ["${FLAG}"]);
    }

    #[test]
    fn no_real_secret_reaches_a_review_unless_it_is_named() {
        let line =
            format!("env A=${{VAULT_TOKEN}} API_KEY=${{X}} npx a --token ${{X}} --password={REAL}");
        let candidate = candidate(&line, &Origin::Config);
        let leaks = |real: &[String]| {
            let filled = candidate.dummy_invocation(&host(), Path::new("/d"), real);
            let all = filled.args.iter().chain(filled.env.values());
            all.filter(|text| text.contains(REAL)).count()
        };
        assert_eq!(leaks(&[]), 0);
        assert_eq!(leaks(&["API_KEY".to_owned()]), 1);
    }
}
