//! The values that vetgate reasons about. Nothing here does I/O.
//!
//! Start with [`Subject`], which is what a pin or a verdict is about. A [`Sheet`] records one
//! review of it, step by step, and ends in a [`Verdict`].

mod artifact;
mod confinement;
mod decision;
mod digest;
mod ecosystem;
mod entry;
pub mod fetch;
mod finding;
mod guarantee;
pub mod json;
mod launch;
mod launch_line;
mod principal;
pub mod risk;
pub mod rule;
mod server;
mod sheet;
mod step;
mod subject;
mod surface;
pub mod text;
mod verdict;

pub use artifact::{Artifact, ArtifactKind, LockedPackage};
pub use confinement::{CredentialGrant, Guards, Limits, Sandbox, SecretSource, TokenExchange};
pub use decision::{Decision, Ruling, Sighted, Triage};
pub use digest::{Digest, InvalidDigest};
pub use ecosystem::{
    Ecosystem, IndexOption, Launcher, Naming, Registry, VersionScheme, normal_pypi_name,
};
pub use entry::{Entry, OauthClient, Remote};
pub use finding::{Confidence, Finding, Level, OWASP_TOP_TEN, Span};
pub use guarantee::Guarantee;
pub use launch::Launch;
pub use launch_line::{
    LaunchLine, LocalCommand, PackageRequest, Requirement, Target, UnpinnedCommand,
};
pub use principal::{Principal, PrincipalKind, Role};
pub use server::ServerId;
pub use sheet::{
    CHECKLIST, Conditions, Dossier, Provenance, Remediation, SHEET_VERSION, Sheet, SignOff,
    ToolSummary,
};
pub use step::{Failure, Grade, Step, StepResult};
pub use subject::Subject;
pub use surface::{
    Change, Greeting, Item, ItemKey, ItemKind, Listing, Piece, Slot, SlotKind, Surface, Variation,
};
pub use verdict::{Outcome, Verdict};
