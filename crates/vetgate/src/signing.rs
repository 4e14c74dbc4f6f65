//! Choosing the key that signs, and archiving a signed sheet.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use jiff::Timestamp;
use jiff::civil::Date;
use vetgate_files::{Access, remove_file, write_atomic};
use vetgate_gate::Case;
use vetgate_model::{Sheet, SignOff};
use vetgate_sign::{AllowedSigners, PublicKey, Signer};
use vetgate_state::audit::{About, Event};

use crate::console;
use crate::context::Context;
use crate::options::Consent;

#[derive(Args)]
pub(crate) struct KeyChoice {
    /// Sign with this SSH key, or with the agent's key for this .pub file [default: vetgate's own]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// Sign with the SSH agent's key; name it by fingerprint or comment if it holds several
    #[arg(long, value_name = "KEY", num_args = 0..=1, require_equals = true, conflicts_with = "key")]
    agent: Option<Option<String>>,
}

#[derive(Args)]
pub(crate) struct FollowUp {
    /// Who owns remediation and the next review [default: the grader]
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// An earlier day for the next review than policy sets
    #[arg(long, value_name = "YYYY-MM-DD")]
    regrade_by: Option<Date>,
}

impl FollowUp {
    pub(crate) fn apply(&self, sheet: &mut Sheet) -> Result<()> {
        let remediation = &mut sheet.remediation;
        if self.regrade_by.is_some_and(|date| date > remediation.regrade_by) {
            bail!(
                "policy wants the next review by {}; choose that day or an earlier one",
                remediation.regrade_by
            );
        }
        remediation.regrade_by = self.regrade_by.unwrap_or(remediation.regrade_by);
        if let Some(owner) = &self.owner {
            remediation.owner.clone_from(owner);
        }
        Ok(())
    }
}

impl KeyChoice {
    /// A trusted key and its name. `None` if the person would rather not trust it.
    pub(crate) fn signer(
        &self,
        context: &Context,
        consent: Consent,
    ) -> Result<Option<(Signer, String)>> {
        let workspace = &context.workspace;
        let signer = match (&self.key, &self.agent) {
            (Some(path), _) => Signer::from_file(path)?,
            (None, Some(choice)) => Signer::from_agent(choice.as_deref())?,
            (None, None) => own_key(context)?,
        };
        let (key, trust) = (signer.public_key(), workspace.trust()?);
        if let Some(name) = trust.name_of(key).map(str::to_owned) {
            return Ok(Some((signer, name)));
        }
        let list = workspace.places.allowed_signers();
        if let Some(why) = trust.lists.iter().find(|it| it.path == list).and_then(|it| it.ignored) {
            bail!(
                "{} is not a trusted signer, and cannot become one in {}: {why}; sign with a trusted key (--key)",
                key.fingerprint(),
                list.display()
            );
        }
        let name = signer_name(context);
        let question =
            format!("{} is not a trusted signer yet. Trust it as {name}?", key.fingerprint());
        if !context.confirm(consent, &question)? {
            return Ok(None);
        }
        add_signer(context, key)?;
        Ok(Some((signer, name)))
    }
}

/// vetgate's own key. Its first use creates it and, where the user's signers count, trusts it.
pub(crate) fn own_key(context: &Context) -> Result<Signer> {
    let places = &context.workspace.places;
    let (path, list) = (places.signing_key(), places.allowed_signers());
    // It tells a key whose first use was cut short from one that its owner no longer trusts.
    let mark = path.with_added_extension("new");
    if path.symlink_metadata().is_err() {
        write_atomic(&mark, b"", Access::Private)?;
    }
    let (signer, _) = Signer::own(&path, context.author())?;
    if mark.exists() {
        console::say(&format!("Created your signing key: {}", path.display()));
        let (key, trust) = (signer.public_key(), context.workspace.trust()?);
        let counts = trust.lists.iter().any(|it| it.path == list && it.ignored.is_none());
        if counts && trust.name_of(key).is_none() {
            add_signer(context, key)?;
        }
        remove_file(&mark)?;
    }
    Ok(signer)
}

fn signer_name(context: &Context) -> String {
    let tame = |c: char| if c.is_alphanumeric() || "@.+_-".contains(c) { c } else { '-' };
    context.author().chars().map(tame).collect()
}

fn add_signer(context: &Context, key: &PublicKey) -> Result<()> {
    let name = signer_name(context);
    let event = Event::new("signer", "added").on(&name).because(&key.fingerprint());
    context.audit(&About::default(), event)?;
    AllowedSigners::add(&context.workspace.places.allowed_signers(), &name, key)?;
    console::say(&format!("Teammates trust it with: vetgate signers add {name} '{key}'"));
    Ok(())
}

/// Signs `sheet` and stores it, with its lock, where the gate looks.
pub(crate) fn archive_sheet(
    context: &Context,
    case: &Case,
    mut sheet: Sheet,
    checklist: Vec<String>,
    (signer, name): (Signer, String),
) -> Result<()> {
    let (workspace, verdict) = (&context.workspace, sheet.outcome.verdict);
    sheet.sign_off =
        Some(SignOff { signer: name, at: case.records.next_time(Timestamp::now()), checklist });
    let (archive, subject) = (workspace.archive_for(&case.located), &sheet.subject);
    let about = About { subject: Some(subject.digest.clone()), ..case.about() };
    let event = Event::new("sign", &verdict.to_string().to_lowercase());
    context.audit(&about, event.because(&signer.public_key().fingerprint()))?;
    if subject.artifact.lock().is_some() {
        archive.write_lock(
            &subject.server,
            &workspace.needed_lock(&subject.server, &subject.artifact)?,
        )?;
    }
    let path = archive.write_sheet(&sheet, &signer)?;
    workspace.records(&case.located.candidate)?;
    workspace.places.announce_change()?;
    console::print_line(&format!(
        "Signed {verdict} for {}: {}",
        subject.artifact.label(),
        path.display()
    ))?;
    if archive.project.is_some() {
        console::say(&format!("Commit vetgate.toml and {} to share it.", archive.folder.display()));
    }
    Ok(())
}
