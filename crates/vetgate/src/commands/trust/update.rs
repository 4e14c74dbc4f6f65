use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use jiff::Timestamp;
use vetgate_model::text::{count, one_line, some_of};
use vetgate_state::Layer;
use vetgate_state::audit::{About, Event};

use crate::context::Context;
use crate::options::Consent;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Update {
    /// The bundle, with its .sig beside it
    bundle: PathBuf,
    /// Install it for every user of this machine
    #[arg(long)]
    system: bool,
    #[command(flatten)]
    consent: Consent,
}

impl Update {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (workspace, file) = (&context.workspace, self.bundle.display());
        if !self.bundle.is_file() {
            bail!("{file}: no such file; download the bundle and its .sig first");
        }
        let refuse = |why: String| {
            context
                .audit(&About::default(), Event::new("trust-update", "refused").because(&why))?;
            console::say(&format!("Not installed: {file} {why}"));
            Ok(Answer::No)
        };
        let signed = match workspace.read_bundle(&self.bundle)? {
            Ok(signed) => signed,
            Err(why) => return refuse(why.to_string()),
        };
        let (view, new) = (workspace.publishers()?, &signed.content.manifest);
        let (name, older) = (one_line(&new.name, 80), |later| {
            let misdated = workspace.installed_list(&new.name).filter(|_| later > Timestamp::now());
            let way_back = misdated.map(|folder| {
                format!(". That is in the future; if its keeper's clock was wrong, remove {} and run this again", folder.display())
            });
            format!(
                "was issued on {}, before the installed one of {later}{}",
                new.issued,
                way_back.unwrap_or_default()
            )
        });
        let installed = view.lists.iter().map(|it| &it.manifest).rfind(|it| it.name == new.name);
        if let Some(later) = installed.map(|it| it.issued).filter(|at| *at > new.issued) {
            return refuse(older(later));
        }
        let before = |publisher| installed.and_then(|it| it.known_publishers.get(publisher));
        let changed = new
            .known_publishers
            .iter()
            .filter(|(publisher, tier)| before(*publisher) != Some(tier));
        let changed =
            changed.map(|(publisher, tier)| format!("{} is {tier}", one_line(publisher, 80)));
        let gone = installed
            .iter()
            .flat_map(|it| it.known_publishers.keys())
            .filter(|it| !new.known_publishers.contains_key(*it));
        let changes: Vec<_> =
            changed.chain(gone.map(|it| format!("{} is dropped", one_line(it, 80)))).collect();
        let summary =
            if changes.is_empty() { "no tier changes".to_owned() } else { some_of(&changes, 20) };
        // A trusted signer vouches for an update. A list that is new here is the user's own choice.
        let question = format!("Trust the list `{name}`, signed by {} ({summary})?", signed.signer);
        if installed.is_none() && !context.confirm(self.consent, &question)? {
            return Ok(Answer::No);
        }
        context.audit(
            &About::default(),
            Event::new("trust-update", "accepted").on(&name).because(&summary),
        )?;
        if let Some(later) = workspace.install_bundle(
            &signed.content,
            if self.system { Layer::System } else { Layer::User },
        )? {
            return refuse(older(later));
        }
        let publishers = count(new.known_publishers.len(), "publisher");
        console::print_line(&format!(
            "Installed the list `{name}` of {}, with {publishers}: {summary}.",
            new.issued
        ))
        .map(|()| Answer::Yes)
    }
}
