//! Filling in an entry such that the server gets placeholders, and the broker the secrets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use vetgate_egress::Credential;
use vetgate_files::{find_program, search_path};
use vetgate_model::{CredentialGrant, Guards, SecretSource};
use vetgate_state::Workspace;
use vetgate_subject::{Candidate, Host, Invocation, SubjectError, new_placeholder};

use crate::ConfineError;
use crate::sources::Source;

pub(crate) struct Filled {
    pub invocation: Invocation,
    pub brokered: Vec<Credential>,
    pub secrets: Vec<String>,
    /// The brokered secrets that are at hand without running a command.
    pub withheld: Vec<String>,
}

pub(crate) fn fill(
    workspace: &Workspace,
    candidate: &Candidate,
    data: &Path,
) -> Result<Filled, ConfineError> {
    let (guards, real_host) =
        (&candidate.launch.guards, &candidate.surroundings(&workspace.host, data));
    let (mut host, mut brokered, mut secrets) = (workspace.host.clone(), Vec::new(), Vec::new());
    let mut withheld = Vec::new();
    // An entry may refer to a variable that is not set, since the secret comes from elsewhere.
    for grant in guards.each_credential().filter(|it| it.source.is_some()) {
        host.variables
            .insert(vetgate_subject::key_for(&grant.name), new_placeholder(&grant.name, "").into());
    }
    let mut invocation = candidate.invocation(&host, data)?;
    for grant in guards.each_credential() {
        let name = &grant.name;
        let source = grant.source.as_ref().map(|it| Source::of(it, workspace, candidate, data));
        let source = source.transpose()?;
        let variable = if source.is_some() { &host } else { real_host }.variable(name);
        let injected = match source.as_ref().filter(|_| grant.inject).map(Source::fetch) {
            Some(Err(problem)) => return Err(ConfineError::Secret { name: name.clone(), problem }),
            other => other.and_then(Result::ok),
        };
        let make = |old: &str| match grant.inject {
            true => injected.clone().unwrap_or_else(|| old.to_owned()),
            false => new_placeholder(name, old),
        };
        let (old, new) = invocation.swap_key(name, variable, make);
        if old.is_empty() && source.is_none() {
            return Err(SubjectError::Unset(name.clone()).into());
        }
        secrets.extend([old.clone(), new.clone()]);
        if !grant.inject {
            let source = source.unwrap_or(Source::Known(old));
            // A command may ask its owner, so it waits until the secret is needed.
            if let Some(Ok(real)) = (!matches!(source, Source::Command(_))).then(|| source.fetch())
            {
                invocation.swap_copies(&real, &new);
                secrets.push(real.clone());
                withheld.push(real);
            }
            brokered.push(Credential {
                name: name.clone(),
                placeholder: new,
                secret: Arc::new(move || source.fetch()),
                grants: guards.grants_of(name).cloned().collect(),
                client_secrets: client_secrets(guards, name, real_host)?,
            });
        }
    }
    for variable in guards.credentials.iter().flat_map(variables_of) {
        invocation.inherited.remove(std::ffi::OsStr::new(variable));
        secrets.extend(real_host.variable(variable).map(str::to_owned));
    }
    withheld.retain(|it| it.len() >= Invocation::DISTINCTIVE);
    Ok(Filled { invocation, brokered, secrets, withheld })
}

/// The gate's variables in which a grant finds secrets.
fn variables_of(grant: &CredentialGrant) -> impl Iterator<Item = &String> {
    let source =
        if let Some(SecretSource::Variable(name)) = &grant.source { Some(name) } else { None };
    grant.exchange.iter().flat_map(|it| &it.client_secret_variable).chain(source)
}

fn client_secrets(
    guards: &Guards,
    name: &str,
    host: &Host,
) -> Result<BTreeMap<String, String>, SubjectError> {
    let exchanges = guards.grants_of(name).flat_map(|grant| &grant.exchange);
    let secret = |variable: &String| match host.variable(variable) {
        Some(value) => Ok((variable.clone(), value.to_owned())),
        None => Err(SubjectError::Unset(variable.clone())),
    };
    exchanges.flat_map(|it| &it.client_secret_variable).map(secret).collect()
}

/// The files that secrets are read from, which may lie in a granted folder.
pub(crate) fn source_files(
    workspace: &Workspace,
    candidate: &Candidate,
    data: &Path,
) -> Vec<PathBuf> {
    let file = |grant: &CredentialGrant| match &grant.source {
        Some(SecretSource::File(path)) => candidate.path_of(path, &workspace.host, data).ok(),
        _ => None,
    };
    candidate.launch.guards.credentials.iter().filter_map(file).collect()
}

/// The files that a source's command may run outside the sandbox.
pub(crate) fn command_files(workspace: &Workspace, guards: &Guards) -> Vec<PathBuf> {
    let cwd = Source::folder_for_commands(&workspace.host);
    let mut files = Vec::new();
    for grant in &guards.credentials {
        let Some(SecretSource::Command(words)) = &grant.source else { continue };
        files.extend(words.iter().map(|word| cwd.join(word)).filter(|it| it.is_file()));
        files.extend(words.first().and_then(|name| find_program(name, &search_path())));
    }
    files.retain(|it| it.is_absolute());
    files
}
