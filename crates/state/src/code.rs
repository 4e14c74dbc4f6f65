//! Getting a server's code onto this machine, from the lock that the records name.

use std::path::PathBuf;

use vetgate_model::text::one_line;
use vetgate_model::{Artifact, ArtifactKind, Decision, Ruling, ServerId};
use vetgate_source::{Asked, BuildNeed, Lock, Progress, SourceError, Start};
use vetgate_subject::{Candidate, Code, Fetched};

use crate::{Layer, Places, Records, StateError, Workspace};

/// Which lock to use for a launch line that several could satisfy.
#[derive(Clone, Copy)]
pub enum Reuse<'a> {
    /// Resolve again.
    Nothing,
    /// That of a pin or a trusted sheet.
    Trusted,
    /// Also a lock that the project holds, and before all others that of this earlier review.
    ForReview(Option<&'a Artifact>),
}

pub struct Obtained {
    pub artifact: Artifact,
    pub start: Start,
    pub lock: Option<Lock>,
    /// The lock came from the project, and no trusted sheet vouches for it.
    pub is_project_lock: bool,
    /// Install scripts that were not run, since no decision allows them.
    pub skipped: Vec<BuildNeed>,
}

impl Obtained {
    fn unlocked(artifact: Artifact, start: Start) -> Self {
        Self { artifact, start, lock: None, is_project_lock: false, skipped: Vec::new() }
    }
}

impl Places {
    /// The folder of the user's OAuth logins to remote servers.
    pub fn logins(&self) -> PathBuf {
        self.state.join("logins")
    }
}

impl Workspace {
    /// How to start exactly `artifact`, if the store holds it unchanged. Quick, and offline.
    pub fn open(&self, candidate: &Candidate, artifact: &Artifact) -> Result<Start, SourceError> {
        match &candidate.code {
            Code::Package(request) => self.places.store().open(artifact, request),
            Code::Fetched(fetched) if !artifact.is_pinned() => fetched.start_as_typed(),
            Code::Fetched(fetched) => self.places.store().open(artifact, &fetched.request),
            Code::Present { start, .. } => Ok((**start).clone()),
        }
    }

    /// As [`Self::open`], after installing `artifact` from its lock if need be.
    pub fn install(
        &self,
        candidate: &Candidate,
        artifact: &Artifact,
        progress: Progress<'_>,
    ) -> Result<Start, StateError> {
        match (self.open(candidate, artifact), candidate.code.to_lock()) {
            (Err(SourceError::NotInstalled), Some(request)) => {
                let lock = self.needed_lock(&candidate.server, artifact)?;
                Ok(self.places.store().install(&lock, artifact.builds(), request, progress)?)
            }
            (opened, _) => Ok(opened?),
        }
    }

    pub fn needed_lock(&self, server: &ServerId, artifact: &Artifact) -> Result<Lock, StateError> {
        self.lock_of(server, artifact)?.ok_or_else(|| StateError::NoLock(artifact.label()))
    }

    /// Locks and installs the code that the candidate's line asks for. A repository or an image
    /// that cannot be had comes back unpinned, with the reason, unless it was pinned before.
    pub fn obtain(
        &self,
        candidate: &Candidate,
        records: &Records,
        reuse: Reuse<'_>,
        progress: Progress<'_>,
    ) -> Result<Obtained, StateError> {
        let locked = |request| self.obtain_locked(candidate, request, records, reuse, progress);
        match &candidate.code {
            Code::Package(request) => locked(request.into()),
            Code::Present { artifact, start } => {
                Ok(Obtained::unlocked(artifact.clone(), (**start).clone()))
            }
            Code::Fetched(fetched) => match locked((&fetched.request).into()) {
                Err(StateError::Source(error)) if !was_pinned(candidate, records) => {
                    let typed = as_typed(&candidate.server, fetched, &error, reuse, progress);
                    Ok(typed.ok_or(error)?)
                }
                other => other,
            },
        }
    }

    fn obtain_locked(
        &self,
        candidate: &Candidate,
        request: Asked<'_>,
        records: &Records,
        reuse: Reuse<'_>,
        progress: Progress<'_>,
    ) -> Result<Obtained, StateError> {
        let (lock, is_project_lock) =
            self.lock_for(candidate, request, records, reuse, progress)?;
        let decisions = self.decisions(&candidate.server, records)?;
        let may_build = |need: &BuildNeed| is_allowed(&decisions, need);
        let (allowed, skipped): (Vec<_>, _) = lock.build_needs().into_iter().partition(may_build);
        let mut builds: Vec<_> = allowed.into_iter().map(|need| need.package).collect();
        builds.sort();
        builds.dedup();
        let (store, artifact) = (self.places.store(), lock.artifact(&builds));
        store.keep_lock(&lock)?;
        let start = match (&artifact.kind, reuse) {
            // Only a review reads an image's layers. The engine pulls its own copy.
            (ArtifactKind::Image { .. }, Reuse::Trusted) => store.open(&artifact, request)?,
            _ => store.install(&lock, &builds, request, progress)?,
        };
        Ok(Obtained { artifact, start, lock: Some(lock), is_project_lock, skipped })
    }

    /// As [`Self::known_lock`], resolving the request if no lock is known.
    pub fn lock_for<'a>(
        &self,
        candidate: &Candidate,
        request: impl Into<Asked<'a>>,
        records: &Records,
        reuse: Reuse<'_>,
        progress: Progress<'_>,
    ) -> Result<(Lock, bool), StateError> {
        let request = request.into();
        if let Some(known) = self.known_lock(candidate, request, records, reuse)? {
            return Ok(known);
        }
        let decisions = self.decisions(&candidate.server, records)?;
        let may_build = |need: &BuildNeed| is_allowed(&decisions, need);
        Ok((self.places.store().resolve(request, &may_build, progress)?, false))
    }

    /// A lock that fits the request, and whether it is only the project that offers it.
    pub fn known_lock<'a>(
        &self,
        candidate: &Candidate,
        request: impl Into<Asked<'a>>,
        records: &Records,
        reuse: Reuse<'_>,
    ) -> Result<Option<(Lock, bool)>, StateError> {
        let (server, request) = (&candidate.server, request.into());
        let first_of = |artifacts: Vec<&Artifact>| -> Result<_, StateError> {
            for artifact in artifacts.into_iter().filter(|it| candidate.fits(it)) {
                if let Some(lock) = self.lock_of(server, artifact)?.filter(|it| it.fits(request)) {
                    return Ok(Some((lock, false)));
                }
            }
            Ok(None)
        };
        let graded = records.sheets_of(server).map(|sheet| &sheet.content.subject.artifact);
        let pinned = records.pins.iter().map(|pin| &pin.subject.artifact);
        let reviewed = match reuse {
            Reuse::Nothing => return Ok(None),
            Reuse::Trusted => return first_of(pinned.chain(graded).collect()),
            Reuse::ForReview(reviewed) => reviewed,
        };
        if let Some(known) = first_of(reviewed.into_iter().chain(graded).collect())? {
            return Ok(Some(known));
        }
        let mut offered = Vec::new();
        if self.project.is_some() {
            for path in self.archive(Layer::Project).locks_about(server)? {
                offered.extend(Lock::read(&path)?.filter(|lock| lock.fits(request)));
            }
        }
        match offered.into_iter().max_by_key(|lock| release_order(&lock.artifact(&[]))) {
            Some(lock) => Ok(Some((lock, true))),
            None => first_of(pinned.collect()),
        }
    }
}

/// A failure must not turn a launch that is held to its code into one that is not.
fn was_pinned(candidate: &Candidate, records: &Records) -> bool {
    let graded = records.sheets_of(&candidate.server).map(|sheet| &sheet.content.subject);
    let mut subjects = graded.chain(records.pins.iter().map(|pin| &pin.subject));
    subjects.any(|it| it.artifact.is_pinned() && it.launch_digest == candidate.launch_digest)
}

/// The line as its launcher runs it, if `error` says that the code is out of reach, and not that
/// it is wrong or that the disk is full.
fn as_typed(
    server: &ServerId,
    fetched: &Fetched,
    error: &SourceError,
    reuse: Reuse<'_>,
    progress: Progress<'_>,
) -> Option<Obtained> {
    let reason = match (error, reuse) {
        _ if error.is_from_a_full_disk() => return None,
        (SourceError::NeedsBuild(_), Reuse::Trusted) => {
            "it needs a build that nobody has allowed; `vetgate review` says how".to_owned()
        }
        (SourceError::NeedsBuild(_), _)
        | (SourceError::Tampered { .. } | SourceError::WrongArchive { .. }, _)
        | (SourceError::WrongLock, _) => return None,
        _ => format!("locking it failed ({})", one_line(&error.to_string(), 600)),
    };
    let start = fetched.start_as_typed().ok()?;
    progress(&format!("warning: its code is not pinned, because {reason}"));
    Some(Obtained::unlocked(vetgate_source::unpinned_artifact(server, &reason), start))
}

fn is_allowed(decisions: &[Decision], need: &BuildNeed) -> bool {
    let standing = Decision::standing(decisions, &need.digest);
    standing.is_some_and(|it| matches!(it.ruling, Ruling::Build { allowed: true, .. }))
}

/// The numbers in a version: enough to prefer the later of two locks.
fn release_order(artifact: &Artifact) -> Vec<u64> {
    let numbers = artifact.version().unwrap_or_default().split(|c: char| !c.is_ascii_digit());
    numbers.filter_map(|number| number.parse().ok()).collect()
}
