//! Who published a server, and how much may happen unasked. Nothing here does I/O.
//!
//! A [`Manifest`] is one list. A [`View`] stacks lists and a user's [`Overlay`], and decides.

mod bundle;
mod decide;
mod evidence;
mod identity;
mod impersonation;
mod index;
mod lookalike;
mod manifest;
mod narrowing;
mod overlay;
mod tier;
mod view;

pub use bundle::{BUNDLE_VERSION, Bundle, BundleKind};
pub use decide::Standing;
pub use evidence::{
    CONTACT_SUFFIX, Evidence, EvidenceError, Front, Signals, contacts_in, redacted,
};
pub use identity::{Repository, is_publisher_name};
pub use impersonation::Suspicion;
pub use index::{Checksum, Excerpt, Index, Question, ReadAt, Source, excerpt};
pub use manifest::{Flag, Listing, MANIFEST_VERSION, Manifest, REVIEW_DAYS};
pub use narrowing::narrowed;
pub use overlay::{OVERLAY_VERSION, Overlay};
pub use tier::{Tier, TierPolicy, TrustVerdict};
pub use view::{List, Placed, View};

/// The name of the list that ships with vetgate. A newer bundle of that name replaces it.
pub const DEFAULT_LIST: &str = "default";
pub const DEFAULT_MANIFEST: &str = include_str!("../list/trust.json");
/// Each publisher of the default list that has a file, with the file's text.
pub const DEFAULT_EVIDENCE: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/evidence.rs"));
