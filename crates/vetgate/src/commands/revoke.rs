use anyhow::{Result, bail};
use clap::Args;
use jiff::Timestamp;
use vetgate_gate::{Admission, Case};
use vetgate_model::{Artifact, ServerId};
use vetgate_secrets::Redactor;
use vetgate_state::audit::Event;
use vetgate_state::{REVOCATION_VERSION, Revocation};

use crate::context::Context;
use crate::options::{Consent, Server};
use crate::signing::KeyChoice;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Revoke {
    #[command(flatten)]
    server: Server,
    /// Why, for whoever is refused
    #[arg(long, value_name = "TEXT", alias = "evidence", default_value = "no reason was given")]
    reason: String,
    /// Lift the revocation or rejection that blocks the server
    #[arg(long)]
    lift: bool,
    #[command(flatten)]
    key: KeyChoice,
    #[command(flatten)]
    consent: Consent,
}

impl Revoke {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (workspace, case) = (&context.workspace, context.case(&self.server)?);
        let archive = workspace.archive_for(&case.located);
        archive.finish_revocations()?;
        if let (Admission::Blocked(_), false) = (case.decide(), self.lift) {
            console::print_line(&format!(
                "{} {} already.",
                case.located.name,
                case.cause(case.decide())
            ))?;
            return Ok(Answer::Yes);
        }
        let (server, artifact) = self.target(context, &case)?;
        let label = artifact.label();
        if self.lift
            && !context.confirm(self.consent, &format!("Let {label} be approved and run again?"))?
        {
            return Ok(Answer::No);
        }
        let Some((signer, _)) = self.key.signer(context, self.consent)? else {
            return Ok(Answer::No);
        };
        let (launch, now) = (&case.located.candidate.launch_digest, Timestamp::now());
        let revocation = Revocation {
            version: REVOCATION_VERSION,
            undoes: self.lift.then(|| case.records.memory.undone(&artifact.digest, launch, now)),
            lifts: self.lift,
            server,
            artifact,
            launch_digest: launch.clone(),
            reason: Redactor::new([]).redact(&self.reason).into_owned(),
            at: case.records.next_time(now),
        };
        let (word, done) =
            if self.lift { ("lifted", "Lifted the block on") } else { ("revoked", "Revoked") };
        context.audit(
            &case.about(),
            Event::new("revoke", word).on(&label).because(&revocation.reason),
        )?;
        let path = archive.write_revocation(&revocation, &signer)?;
        workspace.records(&case.located.candidate)?;
        workspace.places.announce_change()?;
        console::print_line(&format!("{done} {label}: {}", path.display()))?;
        if archive.project.is_some() {
            console::say("Commit it and its signature to share them.");
        }
        Ok(Answer::Yes)
    }

    fn target(&self, context: &Context, case: &Case) -> Result<(ServerId, Artifact)> {
        let (name, admission) = (&case.located.name, case.decide());
        if self.lift {
            let reviewed =
                || case.facts().block_on(Some(&context.draft(case).ok()?.subject.artifact));
            let block =
                if let Admission::Blocked(block) = admission { Some(block) } else { reviewed() };
            let Some(block) = block else {
                bail!("nothing blocks {name}, so there is nothing to lift")
            };
            return Ok((block.server.clone(), block.artifact.clone()));
        }
        let pinned = case.records.pins.iter().map(|pin| &pin.subject);
        let mut known = admission.admitted().into_iter().chain(pinned);
        match known.find(|subject| case.located.candidate.fits(&subject.artifact)) {
            Some(subject) => Ok((subject.server.clone(), subject.artifact.clone())),
            None => bail!(
                "{name} is neither approved nor attached as it is now, so there is nothing to revoke"
            ),
        }
    }
}
