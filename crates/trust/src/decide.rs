//! The standard's decision tree. The first rule that fits wins: untrusted, then a tier that
//! evidence backs, then community.
//!
//! Whatever it looks at in a list, `index::excerpt` must copy.

use serde::{Deserialize, Serialize};
use vetgate_model::ServerId;
use vetgate_model::text::one_line;

use crate::lookalike::{Suspect, SuspectPackage};
use crate::{Placed, Repository, Tier, TierPolicy, TrustVerdict, View};

const PER_PUBLISHER: &str = "per-publisher";
const NAME_WIDTH: usize = 120;

/// Where a server's publisher stands, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Standing {
    pub publisher: Option<String>,
    pub tier: Tier,
    pub verdict: TrustVerdict,
    pub reason: String,
    /// The publisher's evidence names this very server.
    pub covered: bool,
    /// Why the tier is overdue for another look.
    pub stale: Option<String>,
    /// A sentence on the trusted name that this one could be mistaken for.
    pub lookalike: Option<String>,
    /// Why it would be untrusted, were it not for the user's override.
    pub lifted: Option<String>,
    /// The meter that its usage counts towards.
    pub meter: Option<String>,
    pub policy: TierPolicy,
}

impl Standing {
    pub fn is_blocked(&self) -> bool {
        self.verdict == TrustVerdict::BlockedUntrusted
    }

    pub fn is_curated(&self) -> bool {
        self.verdict == TrustVerdict::AttachAllowed
    }

    /// Where a launch stands that brings in the code of both.
    #[must_use]
    pub fn lower(self, other: Self) -> Self {
        let allow_destructive = self.policy.allow_destructive && other.policy.allow_destructive;
        let lookalike = self.lookalike.clone().or(other.lookalike.clone());
        let lower = std::cmp::min_by_key(self, other, |it| (it.verdict, it.tier));
        Self { lookalike, policy: TierPolicy { allow_destructive, ..lower.policy }, ..lower }
    }

    /// Where a launch stands whose code is this publisher's only by name.
    #[must_use]
    pub fn for_other_code(mut self) -> Self {
        if std::mem::take(&mut self.policy.allow_destructive) {
            self.reason += "; this launch takes code from elsewhere, so destructive calls ask";
        }
        self
    }

    /// The tier as it is shown everywhere: with its staleness.
    pub fn tier_label(&self) -> String {
        match (self.verdict, &self.stale) {
            (TrustVerdict::UnknownPublisher, _) => "unknown publisher".to_owned(),
            (_, Some(_)) => format!("{} (stale)", self.tier),
            (_, None) => self.tier.to_string(),
        }
    }

    /// What else a person should know, a sentence each.
    pub fn warnings(&self) -> Vec<String> {
        let stale = self.stale.iter().map(|why| format!("This trust is stale: {why}."));
        let lifted = self
            .lifted
            .iter()
            .map(|why| format!("Only your override keeps it from being untrusted: {why}."));
        self.lookalike.iter().cloned().chain(lifted).chain(stale).collect()
    }
}

impl View {
    /// For a repository that is taken at its word. A server needs [`Self::of_server`].
    pub fn of_repository(&self, repository: &Repository) -> Standing {
        let owner = repository.owner.as_str();
        let mut standing = match self.place(owner).filter(|_| repository.is_on_github) {
            Some(placed) => {
                let covered = self
                    .listing(owner)
                    .is_some_and(|it| it.servers.contains(&repository.to_string()));
                let mut standing = self.placed(owner, placed, covered);
                if placed.tier.is_elevated() && !covered && !repository.name.is_empty() {
                    standing.reason += "; no evidence covers this repository, and at the gate only a listed package or URL gets the tier";
                }
                standing
            }
            None => self.unknown(Some(owner), format!("{} is on no list", shown(owner))),
        };
        if !standing.tier.is_elevated() {
            standing.lookalike = self.lookalike_of_repository(repository);
        }
        self.suspect(standing, repository)
    }

    /// `declared` is the repository that the package says it comes from. It can only lower the tier.
    pub fn of_server(&self, server: &ServerId, declared: Option<&str>) -> Standing {
        let (id, claim) = (server.to_string(), Repository::claimed_by(server));
        let owner = self.vouching().find_map(|list| list.claimant_of(&id));
        let declared = declared.and_then(Repository::parse).filter(|it| !it.owner.is_empty());
        let (standing, claims) = match owner
            .and_then(|(name, listing)| Some((name, listing, self.place(name)?)))
        {
            Some((name, listing, placed)) => {
                let mut standing = self.placed(name, placed, true);
                standing.reason += &format!(", and its evidence lists {}", shown(&id));
                let covered = listing.servers.iter().filter_map(|it| Repository::parse(it));
                let covered: Vec<_> = covered.collect();
                // A flag on one of several repositories counts for the package that names it.
                let is_known = declared.as_ref().is_some_and(|it| covered.contains(it));
                (
                    standing,
                    if is_known {
                        Vec::from_iter(declared)
                    } else {
                        covered.into_iter().chain(declared).collect()
                    },
                )
            }
            None => {
                let mut reason = format!("no publisher's evidence lists {}", shown(&id));
                if let Some(repository) = &declared {
                    reason += &format!(
                        ", and its own claim to come from {} proves nothing",
                        shown(&repository.to_string())
                    );
                }
                let lookalike = self.lookalike_of_package(&id);
                let lookalike = lookalike.or_else(|| {
                    claim.iter().chain(&declared).find_map(|it| self.lookalike_of_repository(it))
                });
                (
                    Standing { lookalike, ..self.unknown(None, reason) },
                    claim.into_iter().chain(declared).collect(),
                )
            }
        };
        claims.iter().fold(standing, |standing, claim| self.suspect(standing, claim))
    }

    fn placed(&self, publisher: &str, placed: Placed<'_>, covered: bool) -> Standing {
        let (tier, name) = (placed.tier, shown(publisher));
        let policy = self.policy(tier, placed.listed.map(|it| it.1));
        let verdict = match (policy.blocked_at_attach, policy.attach_without_prompt) {
            (true, _) => TrustVerdict::BlockedUntrusted,
            (false, true) => TrustVerdict::AttachAllowed,
            (false, false) => TrustVerdict::AttachWithPrompt,
        };
        let listed = placed
            .listed
            .map(|(tier, list)| format!("the list `{}` has {name} as {tier}", shown(&list.name)));
        let is_lifted =
            tier > Tier::Untrusted && placed.listed.is_some_and(|it| it.0 == Tier::Untrusted);
        let meter = policy
            .metering
            .as_ref()
            .map(|it| if it == PER_PUBLISHER { format!("publisher:{name}") } else { it.clone() });
        Standing {
            reason: listed
                .clone()
                .filter(|_| !placed.is_override)
                .unwrap_or_else(|| format!("your override has {name} as {tier}")),
            publisher: Some(name),
            tier,
            verdict,
            covered,
            stale: self.staleness(publisher),
            lookalike: None,
            lifted: listed.filter(|_| is_lifted),
            meter,
            policy,
        }
    }

    fn unknown(&self, publisher: Option<&str>, reason: String) -> Standing {
        let publisher = publisher.filter(|name| !name.is_empty()).map(shown);
        Standing {
            meter: Some(format!("publisher:{}", publisher.as_deref().unwrap_or("unknown"))),
            publisher,
            tier: Tier::Community,
            verdict: TrustVerdict::UnknownPublisher,
            reason,
            covered: false,
            stale: None,
            lookalike: None,
            lifted: None,
            policy: self.policy(Tier::Community, None),
        }
    }

    /// `standing`, or `untrusted` if anything disqualifies the claim.
    fn suspect(&self, standing: Standing, claim: &Repository) -> Standing {
        let (owner, placed) = (&claim.owner, self.place(&claim.owner));
        let is_lifted = self.overlay_may_raise
            && placed.is_some_and(|it| it.is_override && it.tier > Tier::Untrusted);
        let banned = placed
            .filter(|it| it.tier == Tier::Untrusted)
            .map(|it| self.placed(owner, it, false).reason);
        let was_banned = || placed.and_then(|it| self.placed(owner, it, false).lifted);
        match banned.or_else(|| self.disqualification(claim)).or_else(was_banned) {
            None => standing,
            Some(_) if standing.is_blocked() => standing,
            Some(why) if is_lifted => Standing { lifted: Some(why), ..standing },
            Some(reason) => Standing {
                tier: Tier::Untrusted,
                verdict: TrustVerdict::BlockedUntrusted,
                meter: None,
                lookalike: standing.lookalike,
                policy: self.policy(Tier::Untrusted, None),
                ..self.unknown(Some(owner), reason)
            },
        }
    }

    fn disqualification(&self, claim: &Repository) -> Option<String> {
        let (whole, lists) = (claim.to_string(), || self.lists.iter().map(|it| &it.manifest));
        if claim.owner.is_empty() {
            return Some(format!("{} names no owner", shown(&claim.name)));
        }
        if let Some(flag) =
            lists().find_map(|list| list.flags.get(&whole).or(list.flags.get(&claim.owner)))
        {
            return Some(format!(
                "{} is flagged for review since {}, because {}",
                shown(&whole),
                flag.since,
                one_line(&flag.reason, 300)
            ));
        }
        // The same name on another forge is another owner.
        let is_elsewhere = !claim.is_on_github && !claim.is_in_registry;
        let is_reclassified =
            self.listing(&claim.owner).is_some_and(|it| it.servers.contains(&whole));
        let is_first_party = self
            .place(&claim.owner)
            .and_then(|it| it.listed)
            .is_some_and(|it| it.0 == Tier::FirstParty);
        let slug = claim.name.replace('_', "-");
        let original = lists().filter_map(|list| list.canonical_slugs.get(&slug)).find(|it| {
            (is_elsewhere || !(**it == claim.owner || is_reclassified || is_first_party))
                && !self.is_generic(&slug)
        })?;
        Some(format!(
            "{} is a fork: it puts the first-party name `{}`, which is {}'s, under another owner. That flags it for review, and a real hard fork needs evidence and a changelog row",
            shown(&whole),
            shown(&claim.name),
            shown(original)
        ))
    }

    /// Calling a name generic clears its forks, which a list that may only lower must not do.
    pub(crate) fn is_generic(&self, slug: &str) -> bool {
        self.vouching().any(|list| list.generic_slugs.contains(slug))
    }

    fn elevated(&self) -> impl Iterator<Item = &String> {
        let all = self.vouching().flat_map(|list| &list.known_publishers);
        all.filter(|(_, tier)| tier.is_elevated()).map(|(name, _)| name)
    }

    fn lookalike_of_repository(&self, repository: &Repository) -> Option<String> {
        let (owner, name) = (Suspect::new(&repository.owner), Suspect::new(&repository.name));
        let mut slugs = self.vouching().flat_map(|list| list.canonical_slugs.keys());
        let like_owner =
            self.elevated().find_map(|it| Some((&repository.owner, it, owner.resemblance(it)?)));
        let like_owner = like_owner
            .filter(|_| self.place(&repository.owner).is_none_or(|it| it.listed.is_none()));
        let (ours, theirs, how) = like_owner
            .or_else(|| slugs.find_map(|it| Some((&repository.name, it, name.resemblance(it)?))))?;
        Some(lookalike(ours, theirs, how))
    }

    fn lookalike_of_package(&self, id: &str) -> Option<String> {
        let suspect = SuspectPackage::new(id, |slug| self.is_generic(slug))?;
        let listings = self.vouching().flat_map(|list| list.publishers.values());
        let (ours, theirs, how) =
            listings.flat_map(|it| &it.packages).find_map(|listed| suspect.likeness(listed))?;
        Some(lookalike(ours, theirs, how))
    }
}

fn lookalike(ours: &str, theirs: &str, how: &str) -> String {
    format!("`{}` looks like the listed `{}`, with {how}.", shown(ours), shown(theirs))
}

fn shown(name: &str) -> String {
    one_line(name, NAME_WIDTH)
}

#[cfg(test)]
mod tests;
