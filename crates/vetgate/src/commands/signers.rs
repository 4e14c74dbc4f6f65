use std::path::Path;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use serde_json::json;
use vetgate_model::text::{count, one_line};
use vetgate_report::table;
use vetgate_sign::{AllowedSigners, PublicKey};
use vetgate_state::audit::{About, Event};

use crate::context::Context;
use crate::options::{Consent, Output};
use crate::{Answer, console};

const KEY_FILE_LIMIT: u64 = 64 << 10;

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Signers {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// Show each key, and whether it counts (the default)
    List(Output),
    /// Trust a key
    Add {
        /// Whose key it is, such as an email address
        name: String,
        /// A public key, or its .pub file
        key: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Stop trusting a key. The sheets that it signed no longer count
    Remove {
        /// The key, as `vetgate signers` lists it
        #[arg(value_name = "NAME|FINGERPRINT")]
        signer: String,
    },
}

impl Signers {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let places = &context.workspace.places;
        match self.action.unwrap_or(Action::List(self.output)) {
            Action::List(output) => return list(context, output),
            Action::Add { name, key, consent } => {
                let key = read_key(&key)?;
                let question = format!("Run every server that {} approves?", key.fingerprint());
                if !context.confirm(consent, &question)? {
                    return Ok(Answer::No);
                }
                context.audit(
                    &About::default(),
                    Event::new("signer", "added").on(&name).because(&key.fingerprint()),
                )?;
                AllowedSigners::add(&places.allowed_signers(), &name, &key)?;
                let trust = context.workspace.trust()?;
                if let (None, Some((list, why))) = (trust.name_of(&key), trust.listed_in_vain(&key))
                {
                    bail!("the key is now in {}, but does not count: {why}", list.display());
                }
                places.announce_change()?;
                console::print_line(&format!("Trusting {name} ({})", key.fingerprint()))?;
            }
            Action::Remove { signer } => {
                let removed = AllowedSigners::remove(&places.allowed_signers(), &signer)?;
                // Whatever follows, and also for a removal that was cut short.
                places.announce_change()?;
                if removed == 0 {
                    bail!(
                        "your own list has no signer `{}`; see: vetgate signers",
                        one_line(&signer, 120)
                    );
                }
                context.audit(&About::default(), Event::new("signer", "removed").on(&signer))?;
                console::print_line(&format!("Removed {}.", count(removed, "key")))?;
            }
        }
        Ok(Answer::Yes)
    }
}

fn read_key(typed: &str) -> Result<PublicKey> {
    let path = Path::new(typed);
    let from_file =
        if path.is_file() { vetgate_files::read_text(path, KEY_FILE_LIMIT)? } else { None };
    Ok(PublicKey::parse(from_file.as_deref().unwrap_or(typed).trim())?)
}

fn list(context: &Context, output: Output) -> Result<Answer> {
    let trust = context.workspace.trust()?;
    trust.problems().for_each(|problem| console::say(&format!("warning: {problem}")));
    let (mut rows, mut objects) = (Vec::new(), Vec::new());
    for list in &trust.lists {
        for entry in &list.signers.entries {
            let expired =
                (!entry.is_valid_at(Timestamp::now())).then_some("it is outside its dates");
            let (ignored, file) = (list.ignored.or(expired), list.path.display().to_string());
            let fingerprint = entry.key.fingerprint();
            objects.push(json!({
                "name": entry.principals, "key": entry.key.to_string(), "fingerprint": fingerprint,
                "file": file, "trusted": ignored.is_none(), "reason": ignored,
            }));
            let place =
                ignored.map_or_else(|| file.clone(), |why| format!("{file} (ignored: {why})"));
            rows.push(vec![entry.principals.clone(), fingerprint, place]);
        }
    }
    match (output.is_json(), rows.is_empty()) {
        (true, _) => console::print_json(&json!({ "signers": objects }))?,
        (false, true) => console::print_line(
            "No signer is trusted. `vetgate approve` creates your key, and `vetgate signers add` trusts another.",
        )?,
        (false, false) => {
            console::print(&table(&["NAME", "KEY", "LISTED IN"], &rows, console::look()))?
        }
    }
    Ok(Answer::Yes)
}
