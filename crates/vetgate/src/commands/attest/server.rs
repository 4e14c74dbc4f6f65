//! Checking a server by a fresh review, and naming the code that an entry means.

use anyhow::{Result, anyhow, bail};
use vetgate_attest::{ArchiveDigest, Coverage, Subject};
use vetgate_gate::Case;
use vetgate_model::{Artifact, ArtifactKind, Digest, ServerId};
use vetgate_provenance::Checked as LookUp;
use vetgate_review::Examined;
use vetgate_source::Lock;
use vetgate_source::listing::Listed;
use vetgate_state::Reuse;
use vetgate_subject::Code;

use super::Checked;
use super::checks::Seen;
use crate::console;
use crate::context::Context;
use crate::reviewing::{Aim, Reviewing};

pub(super) fn check(
    context: &Context,
    case: &Case,
    reviewing: &Reviewing,
    update: bool,
) -> Result<Checked> {
    let (Examined { draft, lock }, _) = reviewing.run(context, case, Aim::Line { update })?;
    let (reviewed, inquiry) = (&draft.subject, &draft.evidence.inquiry);
    if let ArtifactKind::Unpinned { reason } = &reviewed.artifact.kind {
        bail!("a record is bound to code, and this code is not pinned, because {reason}");
    }
    let mut seen = Seen::of(Some(&draft), inquiry.reading.clone());
    seen.provenance = inquiry.origin.release.as_ref().map(|facts| match &facts.attestation {
        LookUp::Verified(_) => (Coverage::Ran, "Signed provenance holds".to_owned()),
        LookUp::Invalid(_) => (Coverage::Ran, "Signed provenance does not hold".to_owned()),
        LookUp::Absent => (Coverage::Partly, "Its registry serves no signed provenance".to_owned()),
        LookUp::NotChecked(_) => (Coverage::Partly, "Signed provenance was not checked".to_owned()),
    });
    seen.advisories =
        inquiry.advisories.as_ref().map(|report| match report.is_fresh(draft.made()) {
            true => (Coverage::Ran, "Its locked tree, on the day of the scan".to_owned()),
            false => (Coverage::Partly, "Recent advisories were not to be had".to_owned()),
        });
    // An extra package on the line is read only as a dependency, so its archive is not vouched for.
    let mut own = named_packages(lock.as_ref());
    own.retain(|it| ServerId::package(it.ecosystem, &it.name) == reviewed.server);
    let subject = subject_of(reviewed.digest.clone(), &reviewed.server, &reviewed.artifact, own);
    Ok(Checked { subject, repository: draft.provenance.repository.clone(), seen })
}

/// The code that would start. A package is resolved if need be, and is not started.
pub(super) fn identify(case: &Case) -> Result<Subject> {
    let Case { workspace, located, records, .. } = case;
    let (candidate, admission) = (&located.candidate, case.decide());
    let (artifact, lock) = match (admission.admitted(), &candidate.code) {
        (Some(it), _) => (it.artifact.clone(), workspace.lock_of(&it.server, &it.artifact)?),
        (None, Code::Present { artifact, .. }) => (artifact.clone(), None),
        (None, code) => {
            let request = code.to_lock().ok_or_else(|| anyhow!("its code cannot be locked"))?;
            let (lock, _) = console::with_progress(|progress| {
                workspace.lock_for(candidate, request, records, Reuse::Trusted, progress)
            })?;
            (lock.artifact(&[]), Some(lock))
        }
    };
    Ok(subject_of(
        artifact.digest.clone(),
        &candidate.server,
        &artifact,
        named_packages(lock.as_ref()),
    ))
}

fn named_packages(lock: Option<&Lock>) -> Vec<Listed> {
    lock.map(Lock::packages).into_iter().flatten().filter(|it| it.is_root).collect()
}

fn subject_of(digest: Digest, server: &ServerId, code: &Artifact, named: Vec<Listed>) -> Subject {
    let archives = named.into_iter().flat_map(|package| {
        package.digests.into_iter().map(move |it| ArchiveDigest::locked(package.ecosystem, it))
    });
    Subject {
        digest,
        server: server.clone(),
        version: code.version().map(str::to_owned),
        artifact: code.is_pinned().then(|| code.digest.clone()),
        revision: code.revision().map(|(id, folder)| {
            folder.map_or_else(|| id.to_owned(), |folder| format!("{id}:{folder}"))
        }),
        archives: archives.collect(),
    }
}
