//! `gateway key`. Whoever can reach the database may do this, so it works before anyone has signed in.

use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::{Subcommand, ValueEnum};
use jiff::Timestamp;
use serde_json::json;
use vetgate_model::Role;
use vetgate_model::text::one_line;
use vetgate_serve::{Gateway, Settings, public_url};
use vetgate_state::audit::{About, Event};
use vetgate_store::{ApiKey, Entry, Store};

use crate::console;
use crate::context::Context;
use crate::options::Output;

#[derive(Subcommand)]
pub(super) enum Key {
    /// Print a new key. It is shown this once
    Issue {
        /// What it is for
        name: String,
        /// What it may do in the console and the API
        #[arg(long, value_enum, default_value_t, ignore_case = true)]
        role: RoleName,
        /// A group that policy sees it in
        #[arg(long = "group", value_name = "GROUP")]
        groups: Vec<String>,
        /// How long it lasts
        #[arg(long, default_value_t = 90, value_parser = clap::value_parser!(u32).range(1..=366))]
        days: u32,
    },
    /// List the keys, without their secrets
    List(Output),
    /// Take a key out of use, on every replica
    Remove {
        /// Its id in `vetgate gateway key list`
        id: String,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum RoleName {
    #[default]
    Member,
    Viewer,
    Approver,
    Admin,
}

impl From<RoleName> for Role {
    fn from(name: RoleName) -> Self {
        match name {
            RoleName::Member => Self::Member,
            RoleName::Viewer => Self::Viewer,
            RoleName::Approver => Self::Approver,
            RoleName::Admin => Self::Admin,
        }
    }
}

impl Key {
    pub(super) async fn run(
        self,
        context: &Context,
        settings: &Settings,
        store: &Store,
    ) -> Result<()> {
        let (keys, by) = (
            store.shared(0).await?.unwrap_or_default().keys,
            format!("operator:{}", context.author()),
        );
        match self {
            Self::Issue { name, role, groups, days } => {
                let (workspace, url) = (&context.workspace, public_url(settings, settings.listen)?);
                let identity =
                    Gateway::identity(settings, &workspace.host, &workspace.places, store, &url)
                        .await?;
                let life = Duration::from_secs(86_400) * days;
                let (key, text) = identity.issue_key(&name, groups, role.into(), life, &by).await?;
                console::say(&format!(
                    "Key {} lasts until {:.0}. Send it as `Authorization: Bearer KEY`.",
                    key.id, key.expires
                ));
                console::print_line(&text)
            }
            Self::List(output) if output.is_json() => {
                let shown = |ApiKey { id, principal, created_by, created, expires, .. }: ApiKey| {
                    json!({
                        "id": id, "name": principal.name, "role": principal.role, "groups": principal.groups,
                        "createdBy": created_by, "created": created, "expires": expires,
                    })
                };
                console::print_json(&json!({ "keys": Vec::from_iter(keys.into_iter().map(shown)) }))
            }
            Self::List(_) if keys.is_empty() => {
                console::print_line("No keys. To issue one: vetgate gateway key issue NAME")
            }
            Self::List(_) => {
                keys.iter().try_for_each(|ApiKey { id, principal, expires, .. }| {
                    let role = format!("{:?}", principal.role).to_lowercase();
                    console::print_line(&format!(
                        "{id}  {role:8}  until {expires:.0}  {}",
                        one_line(&principal.name, 100)
                    ))
                })
            }
            Self::Remove { id } => {
                let missing = || {
                    anyhow!(
                        "no key has the id {}; see: vetgate gateway key list",
                        one_line(&id, 40)
                    )
                };
                let holder = keys.into_iter().find(|it| it.id == id).ok_or_else(missing)?.principal;
                let event =
                    Event { by, ..Event::new("key", "removed").on(&id).because(&holder.name) };
                let (at, about) = (Timestamp::now(), About::default());
                store
                    .append(vec![Entry {
                        at,
                        user: holder.id,
                        user_name: holder.name,
                        about,
                        event,
                    }])
                    .await?;
                store.remove_key(&id).await?;
                console::print_line("Removed.")
            }
        }
    }
}
