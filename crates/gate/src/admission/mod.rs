//! Whether a server may start, decided on its artifact and launch before any process exists.

mod advisories;
mod case;
mod explain;
#[cfg(test)]
mod tests;

use std::path::Path;

use jiff::Timestamp;
use vetgate_model::{Artifact, Sheet, Subject, Verdict};
use vetgate_state::{Block, BlockKind, Pin, Policy, Records, Signed};
use vetgate_subject::{Candidate, Code};
use vetgate_trust::Standing;

pub use case::Case;

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub candidate: &'a Candidate,
    pub records: &'a Records,
    pub project: Option<&'a Path>,
    pub policy: Policy,
    /// When this gate started. Under `prompt_every_start`, only a later pin is consent.
    pub started: Timestamp,
}

#[derive(Clone, Copy)]
pub enum Admission<'a> {
    Untrusted(&'a Standing),
    /// The artifact was rejected, or the subject revoked.
    Blocked(&'a Block),
    Approved(&'a Signed<Sheet>),
    /// Only a CONNECT sheet would do, and none matches.
    Unapproved(Demand),
    Pinned(&'a Pin),
    /// It matches its pin, and policy wants a person at every start.
    Unconfirmed(&'a Pin),
    /// It differs from its pin.
    Held(&'a Pin),
    /// It is new, and its publisher's tier lets it attach without a prompt.
    Curated(&'a Standing),
    New,
}

/// Why a pin is not enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Policy,
    ApprovedBefore,
}

impl<'a> Admission<'a> {
    /// The subject that may run, if one may.
    pub fn admitted(self) -> Option<&'a Subject> {
        match self {
            Self::Approved(sheet) => Some(&sheet.content.subject),
            Self::Pinned(pin) => Some(&pin.subject),
            _ => None,
        }
    }

    /// Whether the user's consent would admit it.
    pub fn can_attach(self) -> bool {
        matches!(self, Self::Unconfirmed(_) | Self::Held(_) | Self::Curated(_) | Self::New)
    }

    /// One word for tables, JSON and the audit log.
    pub fn word(self) -> &'static str {
        match self {
            Self::Blocked(Block { kind: BlockKind::Rejected, .. }) => "rejected",
            Self::Blocked(_) => "revoked",
            Self::Untrusted(_) => "untrusted",
            Self::Curated(_) => "curated",
            Self::Approved(_) => "approved",
            Self::Unapproved(_) => "unapproved",
            Self::Pinned(_) => "pinned",
            Self::Unconfirmed(_) => "unconfirmed",
            Self::Held(_) => "held",
            Self::New => "new",
        }
    }
}

impl<'a> Facts<'a> {
    /// The first rule that matches decides. `running` narrows the question to that artifact.
    pub fn decide(&self, running: Option<&Artifact>) -> Admission<'a> {
        let publisher = self.records.publisher.as_ref();
        if let Some(standing) = publisher.filter(|it| it.is_blocked()) {
            return Admission::Untrusted(standing);
        }
        let curated = publisher.filter(|it| it.is_curated() && !self.candidate.needs_a_person());
        let asks_every_start = self.policy.prompt_every_start && curated.is_none();
        let is_meant = |artifact: &Artifact| match running {
            Some(running) => running.digest == artifact.digest,
            None => self.candidate.fits(artifact),
        };
        let sheet = self.standing_sheets().find(|sheet| {
            let Sheet { outcome, subject, .. } = &sheet.content;
            outcome.verdict == Verdict::Connect
                && subject.artifact.is_pinned()
                && is_meant(&subject.artifact)
        });
        let asked = self.candidate.asked();
        let pins = self.records.pins.iter().filter(|pin| is_meant(&pin.subject.artifact));
        let pin = pins.min_by_key(|pin| pin.asked != asked);

        let present = match &self.candidate.code {
            Code::Present { artifact, .. } => Some(artifact),
            Code::Package(_) | Code::Fetched(_) => None,
        };
        let recorded = sheet.map(|it| &it.content.subject).or(pin.map(|it| &it.subject));
        if let Some(block) = self.block_on(running.or(recorded.map(|it| &it.artifact)).or(present))
        {
            return Admission::Blocked(block);
        }
        match (sheet, self.demand(), pin) {
            (Some(sheet), ..) => Admission::Approved(sheet),
            (None, Some(demand), _) => Admission::Unapproved(demand),
            (None, None, Some(pin)) if asks_every_start && pin.at < self.started => {
                Admission::Unconfirmed(pin)
            }
            (None, None, Some(pin)) => Admission::Pinned(pin),
            (None, None, None) => match (self.records.pins.first(), curated) {
                (Some(pin), _) => Admission::Held(pin),
                (None, Some(standing)) if !self.policy.prompt_every_attach => {
                    Admission::Curated(standing)
                }
                (None, _) => Admission::New,
            },
        }
    }

    /// For each artifact, the newest sheet about this launch of it. Newest first.
    pub fn standing_sheets(&self) -> impl Iterator<Item = &'a Signed<Sheet>> + use<'a> {
        let (Self { candidate, records, .. }, mut seen) = (*self, Vec::new());
        records.sheets_of(&candidate.server).filter(move |sheet| {
            let Subject { launch_digest, artifact, .. } = &sheet.content.subject;
            let is_first =
                *launch_digest == candidate.launch_digest && !seen.contains(&&artifact.digest);
            seen.extend(is_first.then_some(&artifact.digest));
            is_first
        })
    }

    /// What forbids `artifact` under this launch. Without one: any code that the line could mean.
    pub fn block_on(&self, artifact: Option<&Artifact>) -> Option<&'a Block> {
        let candidate = self.candidate;
        self.records.memory.blocks().find(|block| {
            let is_ours = candidate.identities().any(|server| *server == block.server);
            let is_its_code = match artifact {
                // Nothing shows that unpinned code is not the code that was blocked.
                Some(artifact) if !artifact.is_pinned() => is_ours,
                Some(artifact) => block.is_about(artifact),
                None => is_ours && candidate.fits(&block.artifact),
            };
            is_its_code
                && match &block.kind {
                    BlockKind::Rejected => true,
                    BlockKind::Revoked { launch } => *launch == candidate.launch_digest,
                }
        })
    }

    fn demand(&self) -> Option<Demand> {
        let had_connect = self.candidate.identities().any(|server| {
            [self.project, None].into_iter().any(|it| self.records.memory.has_approved(it, server))
        });
        match (had_connect, self.policy.require_approval) {
            (true, _) => Some(Demand::ApprovedBefore),
            (false, true) => Some(Demand::Policy),
            (false, false) => None,
        }
    }
}
