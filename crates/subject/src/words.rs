//! An entry's words: filled in for a start, or with slots for a launch.

use std::collections::BTreeMap;
use std::path::PathBuf;

use vetgate_model::PackageRequest;
use vetgate_secrets::Secret;

use crate::roots::Roots;
use crate::slots::slotted;
use crate::template::{self, Reference};
use crate::{ClientStart, Host, SubjectError, Vault, is_loader};

/// An entry's arguments and variables as they were typed, secrets included.
#[derive(Clone, Default)]
pub(crate) struct Words {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub roots: Roots,
    pub has_references: bool,
    pub client: Option<ClientStart>,
    pub cwd: PathBuf,
}

impl Words {
    pub(crate) fn fill(&self, text: &str, host: &Host) -> Result<String, SubjectError> {
        self.replace(text, |reference| self.value_of(reference, host))
    }

    pub(crate) fn replace<E>(
        &self,
        text: &str,
        mut fill: impl FnMut(Reference<'_>) -> Result<String, E>,
    ) -> Result<String, E> {
        let text = self.roots.with_home(text);
        if !self.has_references {
            return Ok(text);
        }
        template::replace(&text, |reference| match &self.client {
            Some(client) if !client.slots.contains_key(reference.inside) => {
                Ok(format!("${{{}}}", reference.inside))
            }
            _ => fill(reference),
        })
    }

    pub(crate) fn revealed(&self, name: &str, value: String) -> Result<String, SubjectError> {
        match &self.client {
            Some(client) => client.revealed(name, value),
            None => Ok(value),
        }
    }

    pub(crate) fn value_of(
        &self,
        reference: Reference<'_>,
        host: &Host,
    ) -> Result<String, SubjectError> {
        if let Some(slot) = self.client.as_ref().and_then(|it| it.slots.get(reference.inside)) {
            return slot.clone().ok_or_else(|| SubjectError::Unset(reference.name.to_owned()));
        }
        let shown = |path: &PathBuf| path.display().to_string();
        let variable = host.variable(reference.name).map(str::to_owned);
        let value = match reference.name {
            "project" => self.roots.project.as_ref().map(shown),
            "workspaceFolder" => variable.or_else(|| Some(shown(&self.cwd))),
            "userHome" => self.roots.home.as_ref().map(shown),
            _ => variable.filter(|value| !value.is_empty() || reference.default.is_none()),
        };
        let value = value.or_else(|| reference.default.map(str::to_owned));
        value.ok_or_else(|| SubjectError::Unset(reference.name.to_owned()))
    }

    pub(crate) fn add_client_indexes(&self, request: &mut PackageRequest, host: &Host) {
        for (name, value) in self.env.iter().filter(|_| self.client.is_some()) {
            let value = self.fill(value, host).unwrap_or_else(|_| value.clone());
            crate::client::add_indexes(request, name, &value);
        }
    }

    /// The program that `typed` names, on the client's own `PATH` if that has it.
    pub(crate) fn program(&self, typed: &str, host: &Host) -> Result<String, SubjectError> {
        let program = self.fill(typed, host)?;
        Ok(self.client.as_ref().and_then(|it| it.find(&program)).unwrap_or(program))
    }

    /// `words` as a launch holds them.
    pub(crate) fn slotted(&self, words: &[String]) -> Vec<String> {
        let secrets = vetgate_secrets::in_arguments(words);
        words.iter().zip(&secrets).map(|(word, secrets)| self.with_slots(word, secrets)).collect()
    }

    pub(crate) fn slotted_variables(
        &self,
        host: &Host,
    ) -> Result<BTreeMap<String, String>, SubjectError> {
        let slotted = |(name, value): (&String, &String)| {
            // A slot in a loader variable would let any code in, so its value is what is pinned.
            let value = match is_loader(name) {
                true => self.roots.portable(&self.fill(value, host)?),
                false if Vault::is_reference(value) => format!("${{secret:{name}}}"),
                false => self.with_slots(value, &vetgate_secrets::in_variable(name, value)),
            };
            Ok((name.clone(), value))
        };
        self.env.iter().map(slotted).collect()
    }

    fn with_slots(&self, text: &str, secrets: &[Secret]) -> String {
        self.roots.portable(&slotted(text, secrets))
    }
}
