//! `secret`: what a credential's `from_keyring` names.

use std::io::Read;

use anyhow::{Result, anyhow, bail};
use clap::Subcommand;
use vetgate_model::text::one_line;
use vetgate_state::audit::{About, Event};
use vetgate_subject::{Keeping, Vault};

use crate::context::Context;
use crate::{Answer, console};

const LARGEST: u64 = 64 << 10;

#[derive(Subcommand)]
pub(crate) enum Secret {
    /// Keep a secret under NAME. It is read from standard input, and never from an argument
    Set {
        /// The name that `from_keyring` gives in a credential
        name: String,
    },
    /// Forget the secret under NAME
    Remove {
        /// The name under which it was kept
        name: String,
    },
}

impl Secret {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Set { name } => {
                keep(context, &name, &read_secret()?)?;
                console::print_line(&format!(
                    "Kept. A credential takes it with: from_keyring = {name:?}"
                ))?;
            }
            Self::Remove { name } => {
                context.audit(&About::default(), Event::new("secret", "removed").on(&name))?;
                let forgotten =
                    context.workspace.places.keyring().forget(&Vault::reference_for(&name));
                forgotten
                    .map_err(|why| anyhow!("{} was not forgotten: {why}", one_line(&name, 80)))?;
                console::print_line("Forgotten.")?;
            }
        }
        Ok(Answer::Yes)
    }
}

pub(super) fn keep(context: &Context, name: &str, value: &str) -> Result<()> {
    context.audit(&About::default(), Event::new("secret", "kept").on(name))?;
    let kept = context.workspace.places.keyring().keep(&Vault::reference_for(name), value);
    if let Keeping::File { reason } = kept.map_err(anyhow::Error::msg)? {
        console::say(&format!("It goes to a private file, not to the system keyring: {reason}."));
    }
    Ok(())
}

fn read_secret() -> Result<String> {
    let text = if console::has_person() {
        console::ask_for_secret("The secret (not shown):")?
    } else {
        let mut bytes = Vec::new();
        if std::io::stdin().take(LARGEST + 1).read_to_end(&mut bytes)? as u64 > LARGEST {
            bail!("a secret can have at most 64 KiB");
        }
        vetgate_files::decode(bytes).map_err(|problem| anyhow!("standard input: {problem}"))?
    };
    match text.trim() {
        "" => bail!("no secret was given; type it, or pipe it in"),
        secret => Ok(secret.to_owned()),
    }
}
