//! What the decision could look at for one question, copied out of each index.

use std::collections::BTreeSet;

use vetgate_model::ServerId;

use super::parts::strings;
use super::{ELEVATED, Index, PACKAGES, URLS};
use crate::identity::is_under;
use crate::lookalike::{Suspect, SuspectPackage};
use crate::{List, Manifest, Repository};

/// The owners and servers that a view must answer for.
#[derive(Clone, Debug, Default)]
pub struct Question {
    owners: BTreeSet<String>,
    servers: BTreeSet<String>,
}

impl Question {
    /// Adds the owner, with all of its repositories.
    pub fn owner(mut self, name: &str) -> Self {
        self.owners.insert(name.to_owned());
        self
    }

    /// Adds what [`crate::View::of_server`] asks with the same arguments.
    pub fn server(mut self, server: &ServerId, declared: Option<&str>) -> Self {
        let claims = [Repository::claimed_by(server), declared.and_then(Repository::parse)];
        self.owners.extend(claims.into_iter().flatten().map(|it| it.owner));
        self.servers.insert(server.to_string());
        self
    }
}

/// A whole list, or the head of one with the index that holds the rest.
pub struct Source {
    pub list: List,
    pub index: Option<Index>,
}

/// Lists that answer one question as the whole ones would.
pub struct Excerpt {
    pub lists: Vec<List>,
    /// Only these publishers' overrides can bear on the answer.
    pub publishers: BTreeSet<String>,
}

/// `None` if an index turns out to be damaged.
pub fn excerpt(mut sources: Vec<Source>, question: &Question) -> Option<Excerpt> {
    let vouching = sources.iter().filter(|it| it.list.may_raise);
    let generic = vouching.flat_map(|it| it.list.manifest.generic_slugs.iter().cloned());
    let (generic, mut publishers) = (generic.collect(), question.owners.clone());
    for Source { list: List { manifest, .. }, index } in &mut sources {
        if let Some(index) = index {
            index.copy_like_owners(&question.owners, manifest)?;
            index.copy_claimants(&question.servers, &generic, manifest)?;
        }
        // One list may tie a server to a publisher whom another list places or flags.
        for id in &question.servers {
            let Some((name, listing)) = manifest.claimant_of(id) else { continue };
            let covered = listing.servers.iter().filter_map(|it| Repository::parse(it));
            publishers.extend(covered.map(|it| it.owner).chain([name.clone()]));
        }
    }
    for Source { list, index } in &mut sources {
        let Some(index) = index else { continue };
        publishers.iter().try_for_each(|name| index.copy(name, &mut list.manifest))?;
    }
    Some(Excerpt { lists: sources.into_iter().map(|it| it.list).collect(), publishers })
}

impl Index {
    /// For each of `owners`, the first elevated publisher that it could be mistaken for.
    fn copy_like_owners(&self, owners: &BTreeSet<String>, manifest: &mut Manifest) -> Option<()> {
        if owners.is_empty() {
            return Some(());
        }
        let part = self.parts.get(ELEVATED)?;
        let elevated = strings(&part)?;
        let mut found = owners
            .iter()
            .map(|owner| Suspect::new(owner))
            .filter_map(|owner| elevated.clone().find(|it| owner.resemblance(it).is_some()));
        found.try_for_each(|name| self.copy(name, manifest))
    }

    /// For each of `servers`, the first publishers that list it, or a package like it.
    fn copy_claimants(
        &self,
        servers: &BTreeSet<String>,
        generic: &BTreeSet<String>,
        manifest: &mut Manifest,
    ) -> Option<()> {
        if servers.is_empty() {
            return Some(());
        }
        let (packages, urls) = (self.parts.get(PACKAGES)?, self.parts.get(URLS)?);
        let (packages, urls) = (strings(&packages)?, strings(&urls)?);
        for id in servers {
            let suspect = SuspectPackage::new(id, |slug| generic.contains(slug));
            let found = [
                first(packages.clone(), |it| it == id),
                first(urls.clone(), |it| is_under(id, it)),
                suspect.and_then(|ours| first(packages.clone(), |it| ours.likeness(it).is_some())),
            ];
            found.into_iter().flatten().try_for_each(|name| self.copy(name, manifest))?;
        }
        Some(())
    }
}

/// The publisher of the first claim that fits. Claims and publishers alternate in `column`.
fn first<'a>(
    mut column: impl Iterator<Item = &'a str>,
    fits: impl Fn(&'a str) -> bool,
) -> Option<&'a str> {
    std::iter::from_fn(|| column.next().zip(column.next())).find(|it| fits(it.0)).map(|it| it.1)
}
