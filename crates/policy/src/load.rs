//! From files to validated rules.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::thread;

use cedar_policy::{PolicySet, Schema, ValidationMode, Validator};
use cedar_policy_core::ast;

use crate::error::{Flaw, PolicyError, Problem, Source};
use crate::question::Action;
use crate::rule::{Effect, Rule};

pub(crate) const DEFAULTS: &str = include_str!("defaults.cedar");
pub(crate) const SCHEMA: &str = include_str!("schema.cedarschema");

const MAX_FILES: usize = 64;
const MAX_FILE_BYTES: u64 = 256 * 1024;
const MAX_RULES: usize = 2_000;
const MAX_DEPTH: usize = 32;
const MAX_PROBLEMS_PER_FILE: usize = 100;
/// Cedar's parser and validator recurse, so they get a stack of known size.
const STACK_BYTES: usize = 32 * 1024 * 1024;

const SEE_SCHEMA: &str = "compare it with the schema in `vetgate policy show`";
const SEE_SYNTAX: &str =
    "write `forbid (principal, action, resource) when { … };`, with text in straight quotes";
const SEE_DEPTH: &str = "use a set in place of a long chain of `||`, or split the rule";

#[derive(Default)]
pub(crate) struct Loaded {
    pub(crate) rules: Vec<Rule>,
    pub(crate) warnings: Vec<String>,
    problems: Vec<Problem>,
    places_by_id: HashMap<String, String>,
}

pub(crate) fn load(files: &[PathBuf], with_defaults: bool) -> Result<Loaded, PolicyError> {
    if let Some(extra) = files.get(MAX_FILES) {
        let message = format!("there are more than {MAX_FILES} policy files");
        return Err(refuse(&extra.display().to_string(), message, "join some of them"));
    }
    thread::scope(|scope| {
        let loader = thread::Builder::new().stack_size(STACK_BYTES);
        let running = loader.spawn_scoped(scope, || load_here(files, with_defaults));
        let running = running.map_err(|error| refuse("<policy>", error, "free some memory"))?;
        running.join().map_err(|_| refuse("<policy>", "Cedar crashed", "report this as a bug"))?
    })
}

fn load_here(files: &[PathBuf], with_defaults: bool) -> Result<Loaded, PolicyError> {
    let (schema, _) = Schema::from_cedarschema_str(SCHEMA)
        .map_err(|error| refuse("<schema>", error, "report this as a bug"))?;
    let validator = Validator::new(schema);
    let mut loaded = Loaded::default();
    if with_defaults {
        loaded.add(&Source::new("<defaults>".to_owned(), DEFAULTS.to_owned()), &validator);
    }
    let default_count = loaded.rules.len();
    for path in files {
        match read(path) {
            Ok(source) => loaded.add(&source, &validator),
            Err(error) => loaded.problems.extend(error.problems),
        }
    }
    if !loaded.problems.is_empty() {
        return Err(PolicyError { problems: loaded.problems });
    }
    loaded.warn_of_permits(default_count);
    Ok(loaded)
}

fn read(path: &Path) -> Result<Source, PolicyError> {
    let file = path.display().to_string();
    match vetgate_files::read_text(path, MAX_FILE_BYTES) {
        Ok(Some(text)) => Ok(Source::new(file, text)),
        Ok(None) => Err(refuse(&file, "there is no such file", "create it, or correct the path")),
        Err(error) => {
            let fix = format!("give a readable text file of at most {} KiB", MAX_FILE_BYTES / 1024);
            Err(refuse(&file, error, &fix))
        }
    }
}

fn refuse(file: &str, message: impl ToString, fix: &str) -> PolicyError {
    let (file, message, fix) = (file.to_owned(), message.to_string(), fix.to_owned());
    PolicyError { problems: vec![Problem { file, line: 1, column: 1, message, fix }] }
}

impl Loaded {
    fn add(&mut self, source: &Source, validator: &Validator) {
        let mut flaws = match PolicySet::from_str_with_depth_limit(&source.text, MAX_DEPTH) {
            Ok(set) if self.rules.len() + set.num_of_policies() > MAX_RULES => {
                let message = format!("there are more than {MAX_RULES} rules in all");
                vec![Flaw::new(None, message, "join rules by using groups and sets")]
            }
            Ok(set) => self.add_rules(&set, source, validator),
            Err(errors) => {
                let fix = |message: String| {
                    if message.contains("depth") { SEE_DEPTH } else { SEE_SYNTAX }
                };
                errors.iter().map(|it| Flaw::of_cedar(it, fix(it.to_string()))).collect()
            }
        };
        flaws.sort_by_key(|flaw| flaw.offset);
        flaws.truncate(MAX_PROBLEMS_PER_FILE);
        self.problems.extend(flaws.into_iter().map(|flaw| source.place(flaw)));
        self.problems.dedup();
    }

    fn add_rules(&mut self, set: &PolicySet, source: &Source, validator: &Validator) -> Vec<Flaw> {
        let checked = validator.validate(set, ValidationMode::Strict);
        let mut flaws: Vec<_> =
            checked.validation_errors().map(|it| Flaw::of_cedar(it, SEE_SCHEMA)).collect();
        let mut doubts: Vec<_> =
            checked.validation_warnings().map(|it| Flaw::of_cedar(it, SEE_SCHEMA)).collect();
        if set.is_empty() {
            doubts.push(Flaw::new(None, "the file has no rules", "add one, or leave the file out"));
        }
        doubts.sort_by_key(|doubt| doubt.offset);
        self.warnings.extend(doubts.into_iter().map(|doubt| source.place(doubt).to_string()));

        let set: &ast::PolicySet = set.as_ref();
        flaws.extend(set.templates().map(|template| {
            Flaw::new(template.loc(), "a template never applies", "name a user, group or server")
        }));
        let mut policies: Vec<_> = set.policies().collect();
        policies.sort_by_key(|policy| policy.loc().map(|loc| loc.start()));
        for policy in policies {
            let rule = Rule::new(policy, source, &mut flaws);
            let place = format!("{}:{}", rule.file, rule.line);
            if rule.is_named
                && let Some(first) = self.places_by_id.insert(rule.id.clone(), place)
            {
                let message = format!("the id `{}` is already used at {first}", rule.id);
                flaws.push(Flaw::new(policy.loc(), message, "give each rule its own id"));
            }
            self.rules.push(rule);
        }
        flaws
    }

    fn warn_of_permits(&mut self, default_count: usize) {
        let is_permit = |rule: &&Rule| rule.effect == Effect::Permit;
        if default_count > 0 {
            let idle = self.rules.iter().skip(default_count).filter(is_permit);
            self.warnings.extend(idle.map(|Rule { file, line, .. }| {
                format!(
                    "{file}:{line}: this permit allows nothing more, as the defaults permit \
                     everyone\n  fix: write `forbid … unless {{ … }}`, or turn the defaults off"
                )
            }));
        }
        for action in [Action::Use, Action::Call] {
            if !self.rules.iter().filter(is_permit).any(|rule| rule.covers(action)) {
                self.warnings.push(format!(
                    "no rule permits Action::\"{}\", so every call is denied\n  \
                     fix: add a permit, or turn the defaults on",
                    action.word()
                ));
            }
        }
    }
}
