//! Whether an unlisted package passes itself off as a listed publisher's.

use vetgate_model::text::one_line;
use vetgate_model::{Ecosystem, ServerId};

use crate::lookalike::{SuspectPackage, is_deceptive, parts};
use crate::{Listing, Repository, View};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspicion {
    pub message: String,
    /// No honest package would do this.
    pub is_near_certain: bool,
}

impl View {
    /// How the package's name imitates a listed one. `declared` is the repository that it claims.
    pub fn typosquat(&self, server: &ServerId, declared: Option<&str>) -> Option<Suspicion> {
        let id = self.unlisted(server)?;
        let suspect = SuspectPackage::new(&id, |slug| self.is_generic(slug))?;
        let mut listings = self.vouching().flat_map(|list| list.publishers.values());
        let (listing, (ours, theirs, how)) = listings.find_map(|listing| {
            Some((listing, listing.packages.iter().find_map(|it| suspect.likeness(it))?))
        })?;
        let claims_theirs = declared.and_then(Repository::parse).is_some_and(|repository| {
            covers(listing, &repository)
                && is_outside_scopes(&id, listing, &repository) == Some(true)
        });
        let (ours, theirs) = (one_line(ours, 120), one_line(theirs, 120));
        Some(Suspicion {
            is_near_certain: claims_theirs || is_deceptive(&ours, &theirs),
            message: format!("`{ours}` looks like the listed `{theirs}`, with {how}"),
        })
    }

    /// Why the package is unlikely to come from `declared`, if that is a listed publisher's.
    pub fn false_claim(&self, server: &ServerId, declared: &str) -> Option<Suspicion> {
        let (id, repository) = (self.unlisted(server)?, Repository::parse(declared)?);
        let listing = self.listing(&repository.owner).filter(|it| covers(it, &repository))?;
        let is_outside = is_outside_scopes(&id, listing, &repository);
        (id.starts_with("pkg:") && is_outside != Some(false)).then(|| Suspicion {
            is_near_certain: is_outside == Some(true),
            message: format!(
                "it claims to come from {repository}, and that publisher's evidence does not list it"
            ),
        })
    }

    fn unlisted(&self, server: &ServerId) -> Option<String> {
        let id = server.to_string();
        self.vouching().all(|list| list.claimant_of(&id).is_none()).then_some(id)
    }
}

fn covers(listing: &Listing, repository: &Repository) -> bool {
    repository.is_on_github && listing.servers.contains(&repository.to_string())
}

/// `None` where the publisher's own packages have no scope to tell them by.
fn is_outside_scopes(id: &str, listing: &Listing, repository: &Repository) -> Option<bool> {
    let (ecosystem, _) = Ecosystem::of_purl(id).filter(|it| it.0.registry().has_scopes)?;
    let scope_of = |purl: &str| {
        let (_, name) = Ecosystem::of_purl(purl).filter(|it| it.0 == ecosystem)?;
        Some(parts(name).0.to_owned())
    };
    let (ours, theirs) = (scope_of(id)?, listing.packages.iter().filter_map(|it| scope_of(it)));
    let theirs: Vec<_> = theirs.collect();
    if !ours.is_empty() && (theirs.contains(&ours) || ours == repository.owner) {
        return Some(false);
    }
    (!theirs.is_empty() && theirs.iter().all(|scope| !scope.is_empty())).then_some(true)
}
