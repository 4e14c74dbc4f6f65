//! Finding the secrets that a server is given, and putting marked dummies in their places.

use std::convert::Infallible;
use std::path::Path;

use vetgate_secrets::{Secret, in_arguments, in_variable, is_marked, is_secret, marked_dummy};

use crate::{Candidate, Host, Invocation, template};

/// A secret, or what stands in for one. It has no `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct Key {
    /// The variable or option that holds it. A second one there is `NAME#2`.
    pub name: String,
    pub value: String,
}

/// A dummy in the shape of `value`, and unlike any other.
pub fn new_placeholder(name: &str, value: &str) -> String {
    use std::hash::{BuildHasher, RandomState};
    marked_dummy(name, value, RandomState::new().hash_one(name) | 1)
}

impl Invocation {
    /// Shorter values also occur by chance, so copies of them are not sought.
    pub const DISTINCTIVE: usize = 8;

    /// Calls `replace` with each secret in its variables and arguments, and puts in what that gives.
    fn replace_keys(&mut self, mut replace: impl FnMut(&Key) -> Option<String>) {
        let mut seen: Vec<String> = Vec::new();
        let mut within = |text: &mut String, holder: Option<&str>, secrets: Vec<Secret>| {
            let mut edits = Vec::new();
            for Secret { name, range } in secrets {
                let name = holder.map_or(name, str::to_owned);
                seen.push(name.clone());
                let name = match seen.iter().filter(|it| **it == name).count() {
                    1 => name,
                    nth => format!("{name}#{nth}"),
                };
                let value = text.get(range.clone()).unwrap_or_default().to_owned();
                edits.extend(replace(&Key { name, value }).map(|new| (range, new)));
            }
            edits.into_iter().rev().for_each(|(range, new)| text.replace_range(range, &new));
        };
        for (name, value) in &mut self.env {
            let secrets = in_variable(name, value);
            within(value, Some(name), secrets);
        }
        let secrets = in_arguments(&self.args);
        self.args.iter_mut().zip(secrets).for_each(|(word, secrets)| within(word, None, secrets));
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.env.values_mut().chain(&mut self.args)
    }

    /// Puts what `make` gives in place of the secret `name`, and of each copy of it.
    ///
    /// One that the entry does not hold is taken from `variable`, and becomes a variable. Gives the
    /// old value, which is empty if there was none, and the new one.
    pub fn swap_key(
        &mut self,
        name: &str,
        variable: Option<&str>,
        make: impl Fn(&str) -> String,
    ) -> (String, String) {
        let mut swapped = None;
        self.replace_keys(|key| {
            let pair = (key.name == name).then(|| (key.value.clone(), make(&key.value)))?;
            Some(swapped.insert(pair).1.clone())
        });
        let (old, new) = swapped.unwrap_or_else(|| {
            let old = self.env.get(name).map(String::as_str).or(variable).unwrap_or_default();
            let (old, new) = (old.to_owned(), make(old));
            self.env.insert(name.to_owned(), new.clone());
            (old, new)
        });
        self.inherited.remove(std::ffi::OsStr::new(name));
        self.swap_copies(&old, &new);
        (old, new)
    }

    /// An inherited variable that holds a copy is dropped.
    pub fn swap_copies(&mut self, old: &str, new: &str) {
        let is_distinctive = old.len() >= Self::DISTINCTIVE;
        for text in self.texts().filter(|it| is_distinctive || (*it == old && !old.is_empty())) {
            *text = text.replace(old, new);
        }
        self.inherited.retain(|_, it| !(is_distinctive && it.to_string_lossy().contains(old)));
    }
}

impl Candidate {
    /// The server with a marked dummy for each secret, and those dummies.
    ///
    /// `undeclared` are further variables that it is to have.
    pub fn marked_invocation(
        &self,
        host: &Host,
        data: &Path,
        undeclared: &[String],
    ) -> (Invocation, Vec<Key>) {
        let mut host = self.surroundings(host, data);
        let guards = &self.launch.guards;
        let granted: Vec<_> = guards.each_credential().map(|it| &it.name).collect();
        let mut in_slots = self.slot_names();
        in_slots.retain(|name| is_secret(name, "${value}") || granted.contains(&name));
        let marked = |name: &String, host: &Host| Key {
            name: name.clone(),
            value: new_placeholder(name, host.variable(name).unwrap_or_default()),
        };
        let in_slots: Vec<_> = in_slots.iter().map(|name| marked(name, &host)).collect();
        host.variables
            .extend(in_slots.iter().map(|it| (crate::key_for(&it.name), (&it.value).into())));
        let mut invocation = self.dummy_invocation(&host, data, &[]);
        for name in guards.sandbox.iter().flat_map(|it| &it.env).chain(undeclared) {
            let is_key = is_secret(name, "${value}");
            let value = host.variable(name).or(is_key.then_some("")).map(str::to_owned);
            if let Some(value) = value.filter(|_| !crate::is_loader(name)) {
                invocation.env.entry(name.clone()).or_insert(value);
            }
        }
        let mut keys = Vec::new();
        invocation.replace_keys(|Key { name, value }| {
            let value = if is_marked(value) { value.clone() } else { new_placeholder(name, value) };
            keys.push(Key { name: name.clone(), value: value.clone() });
            Some(value)
        });
        for key in in_slots {
            let is_known = keys.iter().any(|it| it.value.contains(&key.value));
            let is_given = invocation.texts().any(|text| text.contains(&key.value));
            keys.extend((is_given && !is_known).then_some(key));
        }
        for name in granted {
            let is_alias = |it: &Key| host.variable(name).is_some_and(|own| it.value.contains(own));
            match keys.iter().position(|it| it.name == *name || is_alias(it)) {
                Some(at) => {
                    keys.iter_mut().skip(at).take(1).for_each(|it| it.name.clone_from(name))
                }
                None => {
                    let make = |old: &str| new_placeholder(name, old);
                    let (_, value) = invocation.swap_key(name, host.variable(name), make);
                    keys.push(Key { name: name.clone(), value });
                }
            }
        }
        (invocation, keys)
    }

    /// The variables that its entry refers to.
    fn slot_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        let texts = self.words.args.iter().chain(self.words.env.values());
        for text in texts.filter(|_| self.words.has_references) {
            let Ok(_) = template::replace::<Infallible>(text, |reference| {
                names.push(reference.name.to_owned());
                Ok(String::new())
            });
        }
        names.sort();
        names.dedup();
        names
    }
}

#[cfg(test)]
mod tests {
    use vetgate_model::Entry;

    use super::*;
    use crate::Origin;

    const REAL: &str = "q7Lr0vXw93kzPb41Tn";
    const LINE: &str =
        "env API_KEY=${X} DB=postgres://u:${X}2@db/a NOTE=x-${MY_TOKEN} npx a --token ${X}3";

    fn setting() -> (Candidate, Host) {
        let variables = [("X", REAL.to_owned()), ("MY_TOKEN", format!("{REAL}4"))];
        let variables = variables.into_iter().map(|(k, v)| (k.into(), v.into())).collect();
        let host = Host { home: None, cwd: "/h".into(), variables };
        let entry =
            Entry { command: LINE.split(' ').map(Into::into).collect(), ..Entry::default() };
        (Candidate::new(&entry, &Origin::Config, &host).unwrap(), host)
    }

    #[test]
    fn each_secret_gets_a_dummy_of_its_own_wherever_it_stands() {
        let (candidate, host) = setting();
        let (mut invocation, keys) = candidate.marked_invocation(&host, Path::new("/d"), &[]);
        let names: Vec<_> = keys.iter().map(|it| it.name.as_str()).collect();
        assert_eq!(names, ["API_KEY", "DB", "token", "MY_TOKEN"]);
        assert!(invocation.texts().all(|text| !text.contains(REAL)));
        for key in &keys {
            assert_eq!(invocation.texts().filter(|it| it.contains(&key.value)).count(), 1);
        }
    }

    #[test]
    fn a_swap_gives_the_real_value_and_leaves_no_copy() {
        let (candidate, host) = setting();
        for (name, ending) in [("API_KEY", ""), ("DB", "2"), ("token", "3"), ("MY_TOKEN", "4")] {
            let mut invocation = candidate.invocation(&host, Path::new("/d")).unwrap();
            let (old, _) = invocation.swap_key(name, host.variable(name), |_| "new".into());
            assert_eq!(old, format!("{REAL}{ending}"));
            assert!(invocation.texts().all(|text| !text.contains(&old)), "{name}");
            assert!(invocation.inherited.values().all(|it| !it.to_string_lossy().contains(&old)));
        }
    }
}
