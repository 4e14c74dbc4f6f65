//! Several lists and a user's overlay, seen as one.

use std::collections::BTreeSet;

use jiff::civil::Date;

use crate::{Listing, Manifest, Overlay, Tier, TierPolicy};

#[derive(Clone)]
pub struct List {
    pub manifest: Manifest,
    /// False where policy lets this list only lower what the others say.
    pub may_raise: bool,
}

#[derive(Clone)]
pub struct View {
    /// Of two lists that name a publisher the later counts, unless either says `untrusted`.
    pub lists: Vec<List>,
    pub overlay: Overlay,
    pub overlay_may_raise: bool,
    pub today: Date,
}

/// A publisher's tier, and who says so.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub tier: Tier,
    /// The tier in the lists, and the list that gives it.
    pub listed: Option<(Tier, &'a Manifest)>,
    pub is_override: bool,
}

impl View {
    pub fn place(&self, publisher: &str) -> Option<Placed<'_>> {
        let mut listed: Option<(Tier, &Manifest)> = None;
        for List { manifest, may_raise } in &self.lists {
            let Some(&tier) = manifest.known_publishers.get(publisher) else { continue };
            let before = listed.map_or(Tier::Community, |it| it.0);
            if before != Tier::Untrusted && (*may_raise || tier <= before) {
                listed = Some((tier, manifest));
            }
        }
        let ceiling = listed.map_or(Tier::Community, |it| it.0);
        let own = self
            .overlay
            .tiers
            .get(publisher)
            .filter(|it| self.overlay_may_raise || **it <= ceiling);
        let tier = own.copied().or(listed.map(|it| it.0))?;
        Some(Placed { tier, listed, is_override: own.is_some() })
    }

    /// Every publisher that a list or the overlay names.
    pub fn publishers(&self) -> BTreeSet<&str> {
        let listed = self.lists.iter().flat_map(|list| list.manifest.known_publishers.keys());
        listed.chain(self.overlay.tiers.keys()).map(String::as_str).collect()
    }

    /// The lists whose evidence may tie a package to a publisher, the one that counts most first.
    pub(crate) fn vouching(&self) -> impl Iterator<Item = &Manifest> {
        self.lists.iter().rev().filter(|list| list.may_raise).map(|list| &list.manifest)
    }

    pub fn listing(&self, publisher: &str) -> Option<&Listing> {
        self.vouching().find_map(|manifest| manifest.publishers.get(publisher))
    }

    pub fn staleness(&self, publisher: &str) -> Option<String> {
        let is_elevated = self.place(publisher)?.tier.is_elevated();
        self.listing(publisher).filter(|_| is_elevated)?.staleness(self.today)
    }

    /// From the list that gives the tier, or else from the first. An overlay has no policies, and
    /// a list that may only lower cannot loosen the first's.
    pub(crate) fn policy(&self, tier: Tier, list: Option<&Manifest>) -> TierPolicy {
        let block = |first: Option<&Manifest>| {
            let mut lists = first.into_iter().chain(self.lists.iter().map(|it| &it.manifest));
            lists.find_map(|it| it.policies.get(&tier)).cloned().unwrap_or_default().capped(tier)
        };
        match self.vouching().any(|it| list.is_some_and(|list| std::ptr::eq(it, list))) {
            true => block(list),
            false => block(list).within(&block(None)),
        }
    }
}
