//! Reading a sheet's dossier for the report. Pure, and only from what the sheet records.

mod conduct;
mod gaps;

use std::path::Path;

use serde::{Deserialize, Serialize};
use vetgate_model::{ArtifactKind, Dossier, Sheet};
use vetgate_provenance::Facts;
use vetgate_report::briefing::{Briefing, Publisher};
use vetgate_trust::{Standing, Tier, TrustVerdict};

use crate::credentials::{Arrival, Credential};
use crate::staging::lies_in_a_store;
use crate::{Evidence, Staging};
pub use gaps::gaps;

/// Whose code it is, as a part of the dossier. Older sheets have it only in step 2's prose.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Maker {
    /// The standing by which the gate goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    publisher: Option<Standing>,
    /// That of the repository which its signed provenance names.
    #[serde(skip_serializing_if = "Option::is_none")]
    attested_publisher: Option<Standing>,
    is_signed: bool,
}

impl Maker {
    pub(crate) const PART: &str = "maker";

    pub(crate) fn seen_in(evidence: &Evidence) -> Self {
        let origin = &evidence.inquiry.origin;
        Self {
            publisher: evidence.publisher.clone(),
            attested_publisher: origin.attested_publisher.clone(),
            is_signed: origin.is_signed(),
        }
    }

    fn of(sheet: &Sheet) -> Self {
        sheet.dossier.part(Self::PART).unwrap_or_else(|| {
            let release = sheet.dossier.part::<Facts>(Dossier::RELEASE);
            let is_signed = release.is_some_and(|it| it.attestation.verified().is_some());
            Self { is_signed, ..Self::default() }
        })
    }

    /// The standing that says the most of who published it.
    pub(crate) fn standing(&self) -> Option<&Standing> {
        let listed = self.publisher.as_ref();
        listed.filter(|it| it.covered).or(self.attested_publisher.as_ref()).or(listed)
    }
}

pub fn briefing(sheet: &Sheet) -> Briefing {
    let (maker, staging) = (Maker::of(sheet), staging_of(sheet));
    let stores = sheet.subject.launch.guards.sandbox.iter().flat_map(|it| [&it.read, &it.write]);
    let stores = stores.flatten().filter(|it| lies_in_a_store(Path::new(it))).cloned();
    Briefing {
        publisher: maker.standing().map(publisher),
        is_signed_by_maker: maker.is_signed,
        gaps: gaps(sheet),
        held_keys: unbrokered_keys(sheet).into_iter().chain(stores).collect(),
        at_start: staging.iter().flat_map(|it| conduct::attempts(sheet, it, None)).collect(),
        tools: conduct::of_each_tool(sheet, maker.publisher, staging.as_ref()),
    }
}

fn publisher(standing: &Standing) -> Publisher {
    let is_unknown = standing.verdict == TrustVerdict::UnknownPublisher;
    let meaning = match standing.tier {
        _ if is_unknown => "No trust list vouches for it",
        Tier::FirstParty => "The highest tier",
        Tier::Verified => "A trust list vouches for it",
        Tier::Community => "Known, but not vouched for",
        Tier::Untrusted => "The gate refuses its servers",
    };
    Publisher {
        // Any package can name any owner's repository.
        name: standing.publisher.clone().filter(|_| !is_unknown),
        tier: standing.tier_label(),
        grounds: format!("{meaning}: {}.", standing.reason.replace('`', "\"")),
        warnings: standing.warnings(),
    }
}

pub(crate) fn is_signed_by_maker(sheet: &Sheet) -> bool {
    Maker::of(sheet).is_signed
}

pub(crate) fn is_remote(sheet: &Sheet) -> bool {
    matches!(sheet.subject.artifact.kind, ArtifactKind::Remote { .. })
}

pub(crate) fn staging_of(sheet: &Sheet) -> Option<Staging> {
    sheet.dossier.part(Dossier::STAGING)
}

/// The names of the credentials whose real value the server gets. Sorted.
pub(crate) fn unbrokered_keys(sheet: &Sheet) -> Vec<String> {
    let guards = &sheet.subject.launch.guards;
    let recorded = sheet.dossier.part::<Vec<Credential>>(Dossier::CREDENTIALS);
    let given = recorded.unwrap_or_else(|| crate::credentials::given(&sheet.subject));
    let given = given.into_iter().filter(|it| it.arrives != Arrival::Undeclared).map(|it| it.name);
    let inherited = guards.sandbox.iter().flat_map(|it| &it.env);
    let inherited = inherited.filter(|name| vetgate_secrets::is_secret(name, "${value}"));
    let injected = guards.credentials.iter().filter(|it| it.inject).map(|it| &it.name);
    let mut names: Vec<_> = given.chain(inherited.chain(injected).cloned()).collect();
    names.retain(|name| guards.grants_of(name).next().is_none_or(|it| it.inject));
    names.sort();
    names.dedup();
    names
}
