//! What trusted signers have said, remembered so that an old checkout does not unsay it.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vetgate_files::{Access, read_versioned, to_pretty_json, write_atomic};
use vetgate_model::{Artifact, ArtifactKind, Digest, ServerId, Sheet, Verdict};

use crate::clock::after;
use crate::{Places, Revocation, StateError, Undone};

const MEMORY_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    version: u32,
    /// Those of one kind and artifact stand together, newest first.
    blocks: Vec<Block>,
    lifts: Vec<Lift>,
    approvals: Vec<Approval>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum BlockKind {
    /// The artifact may not run, however it is launched.
    Rejected,
    Revoked {
        launch: Digest,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    #[serde(flatten)]
    pub kind: BlockKind,
    pub server: ServerId,
    pub artifact: Artifact,
    pub signer: String,
    pub reason: String,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lift {
    artifact: Digest,
    launch: Digest,
    at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    undoes: Option<Undone>,
}

/// A project, or the user layer, has had a CONNECT for a server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Approval {
    project: Option<String>,
    server: ServerId,
    at: Timestamp,
    /// Sheets up to `at` no longer bind this scope.
    forgotten: bool,
}

impl Default for Memory {
    fn default() -> Self {
        Self { version: MEMORY_VERSION, blocks: vec![], lifts: vec![], approvals: vec![] }
    }
}

impl Block {
    /// Whether it is about `artifact`. A release is the same one whichever day its tree was locked.
    pub fn is_about(&self, artifact: &Artifact) -> bool {
        let same_release = match (&self.artifact.kind, &artifact.kind) {
            (
                ArtifactKind::Packages { ecosystem: ours, roots: blocked, .. },
                ArtifactKind::Packages { ecosystem, roots, .. },
            ) => blocked.first().is_some_and(|blocked| {
                let mut roots = roots.iter().filter(|root| root.name == blocked.name);
                ours == ecosystem && roots.any(|root| root.version == blocked.version)
            }),
            // Other scopes reach the same code.
            (ArtifactKind::Remote { url: blocked, .. }, ArtifactKind::Remote { url, .. }) => {
                blocked == url
            }
            _ => artifact.revision().is_some_and(|it| Some(it) == self.artifact.revision()),
        };
        self.artifact.digest == artifact.digest
            || (self.kind == BlockKind::Rejected && same_release)
    }

    fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.artifact == other.artifact
    }

    fn bears_on(&self, artifact: &Digest, its_launch: &Digest) -> bool {
        let is_its_launch = match &self.kind {
            BlockKind::Rejected => true,
            BlockKind::Revoked { launch } => launch == its_launch,
        };
        *artifact == self.artifact.digest && is_its_launch
    }

    fn is_lifted_by(&self, lift: &Lift) -> bool {
        self.bears_on(&lift.artifact, &lift.launch)
            && lift.undoes.as_ref().map_or(lift.at > self.at, |it| it.covers(self.at))
    }
}

impl Memory {
    /// Rejections and revocations that no later statement lifts. Of several alike, the newest.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let stands = |block: &&Block| !self.lifts.iter().any(|lift| block.is_lifted_by(lift));
        self.blocks.chunk_by(Block::is_like).filter_map(move |alike| alike.iter().find(stands))
    }

    /// What a lift that is signed at `now` undoes.
    pub fn undone(&self, artifact: &Digest, launch: &Digest, now: Timestamp) -> Undone {
        let known = self.blocks.iter().filter(|block| block.bears_on(artifact, launch));
        let blocks: Vec<_> = known.map(|block| block.at).collect();
        Undone { until: blocks.iter().max().map(|latest| now.min(*latest)), blocks }
    }

    /// What bears on one server. Code can be blocked under another name, so every block does.
    pub(crate) fn about(&self, candidate: &vetgate_subject::Candidate) -> Self {
        let approvals =
            self.approvals.iter().filter(|it| candidate.identities().any(|own| *own == it.server));
        let (blocks, approvals) = (self.blocks().cloned().collect(), approvals.cloned().collect());
        Self { blocks, approvals, ..Self::default() }
    }

    /// Whether `project`, or the user layer for `None`, has had a CONNECT for `server`.
    pub fn has_approved(&self, project: Option<&Path>, server: &ServerId) -> bool {
        self.approvals.iter().any(|it| it.is_for(project, server) && !it.forgotten)
    }

    pub fn forget_approval(&mut self, project: Option<&Path>, server: &ServerId) {
        let matching = self.approvals.iter_mut().filter(|it| it.is_for(project, server));
        matching.for_each(|approval| approval.forgotten = true);
    }

    /// A time later than now and than every statement known, whatever this machine's clock says.
    pub fn next_time(&self, now: Timestamp) -> Timestamp {
        let blocks = self.blocks.iter().map(|it| it.at);
        let times = blocks.chain(self.lifts.iter().map(|it| it.at));
        after(times.chain(self.approvals.iter().map(|it| it.at)).max(), now)
    }

    /// `project` is the one whose archive holds the sheet.
    pub fn learn_sheet(&mut self, sheet: &Sheet, signer: &str, project: Option<&Path>) {
        let Some(at) = sheet.sign_off.as_ref().map(|sign_off| sign_off.at) else { return };
        let server = sheet.subject.server.clone();
        match sheet.outcome.verdict {
            Verdict::Remediate => {}
            Verdict::Connect => {
                match self.approvals.iter_mut().find(|it| it.is_for(project, &server)) {
                    Some(known) if known.at >= at => {}
                    Some(known) => (known.at, known.forgotten) = (at, false),
                    None => {
                        let project = project.map(|path| path.display().to_string());
                        self.approvals.push(Approval { project, server, at, forgotten: false });
                    }
                }
            }
            Verdict::Reject => {
                let failed = sheet.steps.iter().filter(|step| !step.failures.is_empty());
                let failed = failed.map(|it| format!("step {} failed ({})", it.step, it.title));
                self.learn_block(Block {
                    kind: BlockKind::Rejected,
                    server,
                    artifact: sheet.subject.artifact.clone(),
                    signer: signer.to_owned(),
                    reason: failed.collect::<Vec<_>>().join("; "),
                    at,
                });
            }
        }
    }

    pub fn learn_revocation(&mut self, revocation: &Revocation, signer: &str) {
        let Revocation {
            lifts, server, artifact, launch_digest: launch, reason, at, undoes, ..
        } = revocation.clone();
        if !lifts {
            let (kind, signer) = (BlockKind::Revoked { launch }, signer.to_owned());
            return self.learn_block(Block { kind, server, artifact, signer, reason, at });
        }
        let artifact = artifact.digest;
        let is_same =
            |it: &&mut Lift| (it.at, &it.artifact, &it.launch) == (at, &artifact, &launch);
        // A bound that was once seen to be in the future is not believed when its day comes.
        let believed = |undoes: Option<Undone>| undoes.map(|it| it.believed_at(Timestamp::now()));
        match self.lifts.iter_mut().find(is_same) {
            Some(known) => known.undoes = believed(known.undoes.take()),
            None => self.lifts.push(Lift { artifact, launch, at, undoes: believed(undoes) }),
        }
    }

    /// An older one is kept too, since a lift may be for the newer alone.
    fn learn_block(&mut self, block: Block) {
        let first =
            self.blocks.iter().position(|it| it.is_like(&block)).unwrap_or(self.blocks.len());
        let alike = self.blocks.iter().skip(first).take_while(|it| it.is_like(&block));
        if alike.clone().all(|it| it.at != block.at) {
            let place = first + alike.filter(|it| it.at > block.at).count();
            self.blocks.insert(place, block);
        }
    }
}

impl Approval {
    fn is_for(&self, project: Option<&Path>, server: &ServerId) -> bool {
        self.server == *server && self.project == project.map(|path| path.display().to_string())
    }
}

impl Places {
    fn memory_path(&self) -> PathBuf {
        self.state.join("memory.json")
    }

    pub fn memory(&self) -> Result<Memory, StateError> {
        Ok(read_versioned(&self.memory_path(), MEMORY_VERSION)?.unwrap_or_default())
    }

    /// Applies `change` to the stored memory, which is locked and written only if that changes it.
    pub fn update_memory(&self, change: impl Fn(&mut Memory)) -> Result<Memory, StateError> {
        let stored = self.memory()?;
        let mut memory = stored.clone();
        change(&mut memory);
        if memory == stored {
            return Ok(memory);
        }
        let (_lock, path) = (self.lock("memory")?, self.memory_path());
        let mut memory = self.memory()?;
        change(&mut memory);
        write_atomic(&path, to_pretty_json(&path, &memory)?.as_bytes(), Access::Private)?;
        Ok(memory)
    }
}
