//! Who published a release, from signatures and attestations. See `docs/provenance.md`.
//!
//! [`look_up`] asks the user's registry and verifies what it serves, giving [`Facts`].
//! [`findings`] judges those, with no I/O. [`signed_tag`] checks code that comes from git.

mod attestation;
mod facts;
mod findings;
mod npm;
#[doc(hidden)]
pub mod parsers;
mod pypi;
mod repository;
mod roots;
mod site;
mod tag;
mod text;

use std::time::{Duration, Instant};

pub use facts::{Attested, Checked, Facts, Previous, Publisher, RegistrySignature, SignedTag};
pub use findings::findings;
pub use repository::repository_name;
pub use roots::{Roots, RootsError};
pub use tag::{best_signed_tag, signed_tag, signed_tag_object};
use vetgate_model::{Ecosystem, PackageRequest};

/// Longer limits are cut to this, so that adding one to the clock cannot overflow.
const LONGEST_LIMIT: Duration = Duration::from_secs(60 * 60);

type LookUp = fn(&Release<'_>, &Roots, Instant) -> Result<Facts, String>;

/// A release in any other registry is not checked.
const LOOK_UPS: &[(Ecosystem, LookUp)] =
    &[(Ecosystem::Npm, npm::look_up), (Ecosystem::Pypi, pypi::look_up)];

/// One locked release of a request's main package.
#[derive(Clone, Debug)]
pub struct Release<'a> {
    pub request: &'a PackageRequest,
    pub version: String,
    /// File names and digests: for npm no name and `sha512-BASE64`, for PyPI SHA-256 in hex.
    pub digests: Vec<(String, String)>,
    /// As the archive's own manifest writes it. Without one, the registry's copy is used.
    pub claimed_repository: Option<String>,
}

/// Asks the user's own registry, and no other host, for at most `limit`.
///
/// What could not be reached is [`Checked::NotChecked`] in the result.
pub fn look_up(release: &Release<'_>, roots: &Roots, limit: Duration) -> Facts {
    let deadline = Instant::now() + limit.min(LONGEST_LIMIT);
    let ecosystem = release.request.ecosystem;
    let listed = match ecosystem.ability(LOOK_UPS) {
        _ if !vetgate_source::is_version(ecosystem, &release.version) => {
            Err("the lock names no exact version; review the server again".to_owned())
        }
        Some(look_up) => look_up(release, roots, deadline),
        None => Err(format!(
            "vetgate cannot ask {} who published a release; confirm that yourself",
            ecosystem.registry().name
        )),
    };
    let facts = listed.unwrap_or_else(|cause| Facts {
        bytes: Checked::NotChecked(cause.clone()),
        signature: match ecosystem.registry().signs_releases {
            true => Checked::NotChecked(cause.clone()),
            false => Checked::Absent,
        },
        attestation: Checked::NotChecked(cause),
        ..Facts::default()
    });
    let claimed = release.claimed_repository.as_deref().and_then(repository_name);
    Facts {
        ecosystem: Some(ecosystem),
        version: text::name(&release.version),
        claimed_repository: claimed.or(facts.claimed_repository),
        ..facts
    }
}
