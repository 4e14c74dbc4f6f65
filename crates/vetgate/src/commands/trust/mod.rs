//! `trust`: publishers' tiers, the evidence for them, and the user's overrides.

mod look_up;
mod overrides;
mod update;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use vetgate_trust::Tier;

pub(super) use look_up::{evidence_of, standing_of};

use crate::Answer;
use crate::context::Context;
use crate::options::{Consent, Output};

#[derive(Subcommand)]
pub(crate) enum Trust {
    /// Give a publisher's tier and verdict, with the reason
    Check {
        /// A repository, a package as pkg:npm/NAME, a URL, or a declared server's name
        #[arg(value_name = "ORG/REPO")]
        subject: String,
        #[command(flatten)]
        output: Output,
    },
    /// Show every publisher, with your overrides merged in
    List(Output),
    /// Show the evidence behind a publisher's tier
    Evidence {
        /// Its GitHub owner, as `vetgate trust list` names it
        publisher: String,
        #[command(flatten)]
        output: Output,
    },
    /// Override a publisher's tier on this machine
    Set {
        /// Its GitHub owner, as `vetgate trust list` names it
        publisher: String,
        /// first-party-ms, verified-publisher, community or untrusted
        tier: Tier,
        #[command(flatten)]
        consent: Consent,
    },
    /// Go back to the listed tier
    Unset {
        /// Its GitHub owner, as `vetgate trust list` names it
        publisher: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Print your overrides as a trust.json to share
    Export(Output),
    /// Take the publishers' tiers in a trust.json as your overrides
    Import {
        /// A file that `vetgate trust export` printed
        file: PathBuf,
        #[command(flatten)]
        consent: Consent,
    },
    /// Install a list from a signed bundle
    Update(update::Update),
}

impl Trust {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Check { subject, output } => look_up::check(context, &subject, output),
            Self::List(output) => look_up::list(context, output),
            Self::Evidence { publisher, output } => look_up::evidence(context, &publisher, output),
            Self::Set { publisher, tier, consent } => {
                overrides::set(context, &publisher, Some(tier), consent)
            }
            Self::Unset { publisher, consent } => {
                overrides::set(context, &publisher, None, consent)
            }
            Self::Export(_) => overrides::export(context),
            Self::Import { file, consent } => overrides::import(context, &file, consent),
            Self::Update(command) => command.run(context),
        }
    }
}
