//! The standard's tier table and decision tree, and the rulings on identity, lists and overrides.

use serde_json::{Value, json};

use super::*;
use crate::Tier::{Community, FirstParty, Untrusted, Verified};
use crate::TrustVerdict::{AttachAllowed, AttachWithPrompt, BlockedUntrusted, UnknownPublisher};
use crate::{List, Overlay};

const PEAR: &str = "pkg:npm/@pearworks/orchard";
const PLUM: &str = "pkg:npm/@plumco/jam";
const FIG: &str = "pkg:npm/@figtree/leaf";
const QUINCE: &str = "pkg:npm/@quince/paste";
const STRANGER: &str = "pkg:npm/ladder";
const FORK: &str = "pkg:npm/@someone/orchard-mcp";

fn list(mut manifest: Value, may_raise: bool) -> List {
    let head = json!({ "version": 1, "name": "other", "issued": "2030-01-01T00:00:00Z", "policies": {}, "knownPublishers": {} });
    for (key, value) in head.as_object().unwrap() {
        manifest.as_object_mut().unwrap().entry(key).or_insert(value.clone());
    }
    List { manifest: serde_json::from_value(manifest).unwrap(), may_raise }
}

fn listing(servers: &[&str], packages: &[&str]) -> Value {
    json!({ "lastReviewed": "2030-01-01", "servers": servers, "packages": packages })
}

fn view() -> View {
    let mut pear = listing(&["pearworks/orchard-mcp"], &[PEAR]);
    pear["urls"] = json!(["https://mcp.pear.example/v1/"]);
    let flag = json!({ "reason": "a security fix went unanswered", "since": "2030-01-01" });
    let manifest = json!({
        "name": "first",
        "policies": {
            "first-party-ms": { "attachWithoutPrompt": true, "allowDestructive": true, "metering": "own" },
            "verified-publisher": { "attachWithoutPrompt": true, "metering": "per-publisher" },
            "community": { "metering": "per-publisher" },
            "untrusted": { "blockedAtAttach": true },
        },
        "knownPublishers": {
            "pearworks": FirstParty, "sister": FirstParty, "plumco": Verified, "damson": Verified,
            "figtree": Community, "heir": Community, "pearwerks": Community, "quince": Untrusted,
        },
        "canonicalSlugs": { "orchard-mcp": "pearworks", "mcp-server": "pearworks", "cider-mcp": "figtree" },
        "genericSlugs": ["mcp-server"],
        "flags": { "damson/stone": flag, "deleted": flag },
        "publishers": {
            "pearworks": pear,
            "plumco": listing(&["plumco/jam"], &[PLUM]),
            "damson": listing(&["damson/stone", "damson/skin"], &["pkg:pypi/damson"]),
            "figtree": listing(&["figtree/leaf"], &[FIG]),
            "heir": listing(&["heir/orchard-mcp"], &[]),
            "quince": listing(&["quince/paste"], &[QUINCE]),
        },
    });
    View {
        lists: vec![list(manifest, true)],
        overlay: Overlay::default(),
        overlay_may_raise: true,
        today: jiff::civil::date(2030, 3, 31),
    }
}

fn with_list(manifest: Value, may_raise: bool) -> View {
    let mut view = view();
    view.lists.push(list(manifest, may_raise));
    view
}

fn overriding(publisher: &str, tier: Tier, overlay_may_raise: bool) -> View {
    let overlay = Overlay { tiers: [(publisher.to_owned(), tier)].into(), ..Overlay::default() };
    View { overlay, overlay_may_raise, ..view() }
}

impl View {
    /// `subject` is a purl, a URL, or `owner/repository`.
    fn of(&self, subject: &str) -> Standing {
        match subject.starts_with("pkg:") || subject.starts_with("https:") {
            true => self.of_server(&ServerId::url(subject), None),
            false => self.of_repository(&Repository::parse(subject).unwrap()),
        }
    }
}

/// Attaches unasked, runs destructive calls unasked, is refused.
fn flags(policy: &TierPolicy) -> [bool; 3] {
    [policy.attach_without_prompt, policy.allow_destructive, policy.blocked_at_attach]
}

fn every_block() -> impl Iterator<Item = TierPolicy> {
    (0..8).map(|bits| TierPolicy {
        attach_without_prompt: bits & 1 != 0,
        allow_destructive: bits & 2 != 0,
        blocked_at_attach: bits & 4 != 0,
        metering: Some("meter".into()),
    })
}

#[test]
fn each_tier_gets_its_row_of_the_standards_table() {
    let view = view();
    for (server, label, verdict, policy, meter) in [
        (PEAR, "first-party-ms", "attach-allowed", [true, true, false], Some("own")),
        (
            PLUM,
            "verified-publisher",
            "attach-allowed",
            [true, false, false],
            Some("publisher:plumco"),
        ),
        (FIG, "community", "attach-with-prompt", [false; 3], Some("publisher:figtree")),
        (STRANGER, "unknown publisher", "unknown-publisher", [false; 3], Some("publisher:unknown")),
        (
            "lone/ladder",
            "unknown publisher",
            "unknown-publisher",
            [false; 3],
            Some("publisher:lone"),
        ),
        (QUINCE, "untrusted", "blocked-untrusted", [false, false, true], None),
        (FORK, "untrusted", "blocked-untrusted", [false, false, true], None),
    ] {
        let it = view.of(server);
        assert_eq!((&*it.tier_label(), it.verdict.word()), (label, verdict), "{server}");
        assert_eq!((flags(&it.policy), it.meter.as_deref()), (policy, meter), "{server}");
        assert_eq!([it.is_curated(), it.is_blocked()], [policy[0], policy[2]], "{server}");
        assert_eq!((it.lifted, it.stale), (None, None), "{server}");
    }
}

#[test]
fn a_list_may_be_stricter_than_the_table_and_never_looser() {
    for tier in Tier::ALL {
        for block in every_block() {
            let [attaches, destroys, is_blocked] = flags(&block);
            let expected = match tier {
                FirstParty => [attaches && !is_blocked, destroys, is_blocked],
                Verified => [attaches && !is_blocked, false, is_blocked],
                Community => [false, false, is_blocked],
                Untrusted => [false, false, true],
            };
            let capped = block.capped(tier);
            assert_eq!(flags(&capped), expected, "{tier} {block:?}");
            assert_eq!(capped.metering.is_none(), expected[2], "{tier} {block:?}");
        }
    }
}

#[test]
fn a_tier_follows_only_from_a_listed_package_or_url() {
    let view = view();
    for (server, declared, is_listed) in [
        (PEAR, None, true),
        (PEAR, Some("lone/ladder"), true),
        ("https://mcp.pear.example/v1", None, true),
        ("https://mcp.pear.example/v1/sse", None, true),
        ("https://mcp.pear.example/v10", None, false),
        ("https://mcp.pear.example/v1/../v2", None, false),
        ("https://mcp.pear.example/v1/%2e%2e/v2", None, false),
        ("https://mcp.pear.example", None, false),
        ("pkg:npm/@pearworks/ladder", None, false),
        ("https://github.com/pearworks/orchard-mcp", None, false),
        (STRANGER, Some("pearworks/orchard-mcp"), false),
        (STRANGER, Some("ladder"), false),
    ] {
        let it = view.of_server(&ServerId::url(server), declared);
        let expected = match is_listed {
            true => (FirstParty, AttachAllowed, Some("pearworks")),
            false => (Community, UnknownPublisher, None),
        };
        assert_eq!((it.tier, it.verdict, it.publisher.as_deref()), expected, "{server}");
        assert_eq!(it.covered, is_listed, "{server}");
    }
}

#[test]
fn a_repository_is_taken_at_its_word_and_told_when_no_evidence_covers_it() {
    let view = view();
    for (repository, tier, covered, is_told) in [
        ("pearworks/orchard-mcp", FirstParty, true, false),
        ("pearworks/ladder", FirstParty, false, true),
        ("pearworks/", FirstParty, false, false),
        ("figtree/ladder", Community, false, false),
        ("gitlab:pearworks/ladder", Community, false, false),
    ] {
        let it = view.of(repository);
        let found = (it.tier, it.covered, it.reason.contains("no evidence covers"));
        assert_eq!(found, (tier, covered, is_told), "{repository}");
    }
}

#[test]
fn a_fork_a_missing_owner_or_a_flag_is_untrusted_and_nothing_else_is() {
    let view = view();
    for (subject, why) in [
        ("someone/orchard-mcp", Some("is a fork")),
        ("someone/Orchard_MCP", Some("is a fork")),
        ("plumco/orchard-mcp", Some("is a fork")),
        ("gitlab:pearworks/orchard-mcp", Some("is a fork")),
        ("gitlab:heir/orchard-mcp", Some("is a fork")),
        ("https://github.com/someone/orchard-mcp", Some("is a fork")),
        ("pkg:docker/ghcr.io/someone/orchard-mcp", Some("is a fork")),
        ("/ladder", Some("names no owner")),
        ("damson/stone", Some("a security fix went unanswered")),
        ("deleted/anything", Some("is flagged")),
        ("quince/anything", Some("the list `first` has quince as untrusted")),
        ("pkg:npm/@quince/unlisted", Some("has quince as untrusted")),
        ("pearworks/orchard-mcp", None),
        ("pkg:npm/@pearworks/orchard-mcp", None),
        ("figtree/cider-mcp", None),
        ("sister/orchard-mcp", None),
        ("heir/orchard-mcp", None),
        ("someone/mcp-server", None),
        ("someone/mcp_server", None),
        ("damson/skin", None),
    ] {
        let it = view.of(subject);
        assert_eq!([it.is_blocked(), it.tier == Untrusted], [why.is_some(); 2], "{subject}");
        assert!(it.reason.contains(why.unwrap_or_default()), "{subject}: {}", it.reason);
    }
}

#[test]
fn the_repository_that_a_package_names_can_lower_its_tier() {
    let view = view();
    for (server, declared, tier) in [
        (PEAR, Some("someone/orchard-mcp"), Untrusted),
        (STRANGER, Some("quince/ladder"), Untrusted),
        // One of its publisher's two repositories is flagged.
        ("pkg:pypi/damson", Some("damson/skin"), Verified),
        ("pkg:pypi/damson", Some("damson/stone"), Untrusted),
        ("pkg:pypi/damson", Some("lone/ladder"), Untrusted),
        ("pkg:pypi/damson", None, Untrusted),
    ] {
        let it = view.of_server(&ServerId::url(server), declared);
        assert_eq!(it.tier, tier, "{server} {declared:?}");
    }
    let banned = view.of_server(&ServerId::url(QUINCE), Some("someone/orchard-mcp"));
    assert_eq!((banned.publisher.as_deref(), banned.covered), (Some("quince"), true));
}

#[test]
fn the_later_list_counts_unless_it_may_not_raise_or_either_says_untrusted() {
    for (publisher, later, may_raise, expected) in [
        ("plumco", FirstParty, true, Some(FirstParty)),
        ("plumco", FirstParty, false, Some(Verified)),
        ("plumco", Community, true, Some(Community)),
        ("plumco", Community, false, Some(Community)),
        ("plumco", Untrusted, false, Some(Untrusted)),
        ("quince", Verified, true, Some(Untrusted)),
        ("lone", Verified, true, Some(Verified)),
        ("lone", Verified, false, None),
        ("lone", Community, false, Some(Community)),
    ] {
        let view = with_list(json!({ "knownPublishers": { publisher: later } }), may_raise);
        let tier = view.place(publisher).map(|it| it.tier);
        assert_eq!(tier, expected, "{publisher} {later} {may_raise}");
    }
}

#[test]
fn a_list_that_may_only_lower_vouches_for_nothing_and_clears_no_fork() {
    for (manifest, subject, raised, kept) in [
        (
            json!({ "publishers": { "plumco": listing(&[], &[STRANGER]) } }),
            STRANGER,
            Verified,
            Community,
        ),
        (
            json!({ "publishers": { "someone": listing(&["someone/orchard-mcp"], &[]) } }),
            FORK,
            Community,
            Untrusted,
        ),
        (json!({ "genericSlugs": ["orchard-mcp"] }), FORK, Community, Untrusted),
    ] {
        let tiers = [true, false].map(|it| with_list(manifest.clone(), it).of(subject).tier);
        assert_eq!(tiers, [raised, kept], "{manifest}");
    }
    let mut view = view();
    view.lists.insert(0, list(json!({ "canonicalSlugs": { "orchard-mcp": "someone" } }), false));
    assert_eq!(view.of(FORK).tier, Untrusted);
}

#[test]
fn a_policy_block_is_its_lists_own_and_looser_than_the_firsts_only_if_that_may_raise() {
    for (first, later) in every_block().flat_map(|it| every_block().map(move |b| (it.clone(), b))) {
        let manifest = json!({
            "knownPublishers": { "pearworks": FirstParty }, "policies": { "first-party-ms": later },
        });
        let [one, other] = [&first, &later].map(|it| flags(&it.capped(FirstParty)));
        let stricter = [one[0] && other[0], one[1] && other[1], one[2] || other[2]];
        let mut view = with_list(manifest, true);
        view.lists[0].manifest.policies.insert(FirstParty, first.clone());
        for (may_raise, expected) in [(true, other), (false, stricter)] {
            view.lists[1].may_raise = may_raise;
            let it = view.of(PEAR);
            assert_eq!(flags(&it.policy), expected, "{first:?} {later:?} {may_raise}");
            let found = [it.is_curated(), it.is_blocked(), it.meter.is_none()];
            assert_eq!(found, [expected[0], expected[2], expected[2]]);
        }
    }
}

#[test]
fn an_override_wins_where_it_may_raise_and_otherwise_only_lowers() {
    for (publisher, tier, subject, if_it_may, if_not) in [
        ("plumco", Untrusted, PLUM, BlockedUntrusted, BlockedUntrusted),
        ("plumco", Community, PLUM, AttachWithPrompt, AttachWithPrompt),
        ("figtree", Verified, FIG, AttachAllowed, AttachWithPrompt),
        ("figtree", Verified, "pkg:npm/@figtree/unlisted", UnknownPublisher, UnknownPublisher),
        ("lone", Verified, "pkg:npm/@lone/ladder", UnknownPublisher, UnknownPublisher),
        ("lone", Untrusted, "pkg:npm/@lone/ladder", BlockedUntrusted, BlockedUntrusted),
        ("lone", Community, "lone/ladder", AttachWithPrompt, AttachWithPrompt),
        ("quince", Community, QUINCE, AttachWithPrompt, BlockedUntrusted),
        ("someone", Community, FORK, UnknownPublisher, BlockedUntrusted),
        ("someone", Untrusted, FORK, BlockedUntrusted, BlockedUntrusted),
        ("lone", Community, FORK, BlockedUntrusted, BlockedUntrusted),
    ] {
        let verdicts = [true, false].map(|it| overriding(publisher, tier, it).of(subject).verdict);
        assert_eq!(verdicts, [if_it_may, if_not], "{publisher} {tier} {subject}");
    }
    let raised = overriding("figtree", Verified, true).of(FIG);
    assert_eq!(flags(&raised.policy), [true, false, false]);
    assert!(raised.reason.starts_with("your override has figtree as verified-publisher"));
    assert!(overriding("lone", Community, true).publishers().is_superset(&["lone", "heir"].into()));
}

#[test]
fn an_override_that_lifts_untrusted_says_what_it_lifts() {
    for (publisher, tier, subject, lifted) in [
        ("quince", Community, QUINCE, Some("has quince as untrusted")),
        ("quince", Community, "pkg:npm/@quince/unlisted", Some("has quince as untrusted")),
        ("someone", Community, FORK, Some("is a fork")),
        ("damson", Verified, "damson/stone", Some("is flagged")),
        ("quince", Untrusted, QUINCE, None),
        ("figtree", Verified, FIG, None),
    ] {
        let warnings = overriding(publisher, tier, true).of(subject).warnings();
        assert_eq!(warnings.len(), lifted.iter().len(), "{subject}: {warnings:?}");
        assert!(warnings.concat().contains(lifted.unwrap_or_default()), "{warnings:?}");
    }
}

#[test]
fn a_launch_with_two_publishers_code_gets_no_more_than_either() {
    let (view, lowest_first) = (view(), [QUINCE, STRANGER, FIG, PLUM, PEAR]);
    for (at, lower) in lowest_first.into_iter().enumerate() {
        for higher in &lowest_first[at..] {
            assert_eq!(view.of(lower).lower(view.of(higher)), view.of(lower), "{lower} {higher}");
            assert_eq!(view.of(higher).lower(view.of(lower)), view.of(lower), "{higher} {lower}");
        }
    }
    let asking = Standing { verdict: AttachWithPrompt, ..view.of(PEAR) };
    assert!(!asking.lower(view.of(PLUM)).policy.allow_destructive);
    assert!(view.of(QUINCE).lower(view.of("pkg:npm/orchard")).lookalike.is_some());
}

#[test]
fn an_elevated_tier_is_stale_from_the_ninetieth_day_and_still_holds() {
    let mut view = view();
    view.today = view.today.tomorrow().unwrap();
    let it = view.of(PLUM);
    assert_eq!((&*it.tier_label(), it.verdict), ("verified-publisher (stale)", AttachAllowed));
    assert_eq!(it.warnings(), ["This trust is stale: its review has been due since 2030-04-01."]);
    assert_eq!(view.of(FIG).stale, None);
}

#[test]
fn a_look_alike_is_named_and_changes_no_tier() {
    let view = view();
    for (subject, like) in [
        ("pearw0rks/ladder", Some("`pearw0rks` looks like the listed `pearworks`")),
        ("lone/orchad-mcp", Some("`orchad-mcp` looks like the listed `orchard-mcp`")),
        ("pkg:npm/orchard", Some("`orchard` looks like the listed `@pearworks/orchard`")),
        ("pkg:npm/@pearw0rks/ladder", Some("the listed `pearworks`")),
        ("pearwerks/ladder", None),
        ("figtrea/ladder", None),
        ("plumco/orchad-mcp", None),
        (STRANGER, None),
    ] {
        let it = view.of(subject);
        assert!(!it.is_blocked(), "{subject}");
        assert_eq!(it.warnings().len(), like.iter().len(), "{subject}");
        assert!(it.warnings().concat().contains(like.unwrap_or_default()), "{:?}", it.lookalike);
    }
    assert!(view.of("pearw0rks/orchard-mcp").lookalike.is_some());
}
