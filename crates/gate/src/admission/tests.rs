//! The order of the rules that decide at start, and what each of them matches.

use vetgate_model::{ArtifactKind, ServerId};
use vetgate_state::{REVOCATION_VERSION, Revocation};

use super::*;
use crate::samples::{
    COMMUNITY, FIRST_PARTY, LINE, UNKNOWN, UNTRUSTED, VERIFIED, at, candidate, pin, publisher_of,
    release, sheet, signed,
};

/// What a rule decides, and how to make it match.
type Rule<'a> = (&'a str, &'a dyn Fn(&mut Records, &mut Policy));

fn revocation(line: &str, lifts: bool, second: i64) -> Revocation {
    let candidate = candidate(line);
    Revocation {
        version: REVOCATION_VERSION,
        lifts,
        server: candidate.server,
        artifact: release(1),
        launch_digest: candidate.launch_digest,
        reason: String::new(),
        at: at(second),
        undoes: None,
    }
}

fn facts<'a>(candidate: &'a Candidate, records: &'a Records, policy: Policy) -> Facts<'a> {
    Facts { candidate, records, project: Some(Path::new("/here")), policy, started: at(100) }
}

fn decide(line: &str, records: &Records, policy: Policy) -> &'static str {
    facts(&candidate(line), records, policy).decide(None).word()
}

/// A server whose code is here already, and is `artifact`.
fn present(artifact: Artifact) -> Candidate {
    let mut candidate = candidate(LINE);
    candidate.code = Code::Present { artifact, start: Box::default() };
    candidate
}

fn unpinned() -> Artifact {
    Artifact { kind: ArtifactKind::Unpinned { reason: String::new() }, ..release(9) }
}

#[test]
fn of_any_rules_that_match_the_first_decides() {
    let connect = signed(sheet(LINE, 1, Verdict::Connect, 1));
    let reject = sheet(LINE, 1, Verdict::Reject, 0);
    let (revoked, own, other) =
        (revocation(LINE, false, 0), pin(LINE, 1, &[]), pin("demo@2.0.0", 2, &[]));
    let rules: [Rule; 9] = [
        ("untrusted", &|records, _| records.publisher = publisher_of(UNTRUSTED)),
        ("rejected", &|records, _| records.memory.learn_sheet(&reject, "signer", None)),
        ("revoked", &|it, _| it.memory.learn_revocation(&revoked, "signer")),
        ("approved", &|records, _| records.sheets.push(connect.clone())),
        ("unapproved", &|records, _| records.memory.learn_sheet(&connect.content, "signer", None)),
        ("unapproved", &|_, policy| policy.require_approval = true),
        ("unconfirmed", &|records, policy| {
            policy.prompt_every_start = true;
            records.pins.push(own.clone());
        }),
        ("pinned", &|records, _| records.pins.push(own.clone())),
        ("held", &|records, _| records.pins.insert(0, other.clone())),
    ];
    let candidate = candidate(LINE);
    for chosen in 0..1_u32 << rules.len() {
        let (mut records, mut policy) = (Records::default(), Policy::default());
        let matching = || (0..).zip(&rules).filter(|(bit, _)| chosen >> bit & 1 == 1);
        matching().for_each(|(_, (_, arrange))| arrange(&mut records, &mut policy));
        let expected = matching().next().map_or("new", |(_, (word, _))| word);
        let admission = facts(&candidate, &records, policy).decide(None);
        assert_eq!(admission.word(), expected, "rules {chosen:09b}");
        assert_eq!(admission.admitted().is_some(), ["approved", "pinned"].contains(&expected));
        assert_eq!(admission.can_attach(), ["unconfirmed", "held", "new"].contains(&expected));
    }
}

#[test]
fn the_newest_sheet_for_a_subject_stands_and_others_have_no_say() {
    let connect = signed(sheet(LINE, 1, Verdict::Connect, 1));
    let remediate = |line, major| signed(sheet(line, major, Verdict::Remediate, 2));
    for (newest_first, expected) in [
        ([remediate(LINE, 1), connect.clone()], "new"),
        ([connect.clone(), remediate(LINE, 1)], "approved"),
        ([remediate("demo@2.0.0", 2), connect.clone()], "approved"),
        ([remediate("demo@1.0.0 --other", 1), connect.clone()], "approved"),
    ] {
        let records = Records { sheets: newest_first.into(), ..Records::default() };
        assert_eq!(decide(LINE, &records, Policy::default()), expected);
    }
}

#[test]
fn a_revocation_binds_one_launch_and_a_rejection_binds_all() {
    let (mut records, other) = (Records::default(), "demo@1.0.0 --other");
    records.memory.learn_revocation(&revocation(LINE, false, 1), "signer");
    assert_eq!(decide(other, &records, Policy::default()), "new");
    records.memory.learn_sheet(&sheet(LINE, 1, Verdict::Reject, 1), "signer", None);
    assert_eq!(decide(other, &records, Policy::default()), "rejected");
    assert_eq!(decide("demo@2.0.0", &records, Policy::default()), "new");
}

#[test]
fn only_a_later_lift_ends_a_revocation() {
    let mut records = Records::default();
    records.memory.learn_revocation(&revocation(LINE, false, 5), "signer");
    for (second, expected) in [(4, "revoked"), (5, "revoked"), (6, "new")] {
        records.memory.learn_revocation(&revocation(LINE, true, second), "signer");
        assert_eq!(decide(LINE, &records, Policy::default()), expected);
    }
}

#[test]
fn an_earlier_connect_binds_its_own_project_or_every_project_of_the_user() {
    let connect = sheet("demo@2.0.0", 2, Verdict::Connect, 1);
    let scopes = [(Some("/here"), "unapproved"), (Some("/there"), "pinned"), (None, "unapproved")];
    for (project, expected) in scopes {
        let mut records = Records { pins: vec![pin(LINE, 1, &[])], ..Records::default() };
        records.memory.learn_sheet(&connect, "signer", project.map(Path::new));
        assert_eq!(decide(LINE, &records, Policy::default()), expected);
    }
}

#[test]
fn an_earlier_connect_for_an_extra_package_binds_too_and_is_named_before_policy() {
    let mut earlier = sheet(LINE, 1, Verdict::Connect, 1);
    earlier.subject.server = ServerId::url("pkg:npm/extra");
    let mut records = Records::default();
    records.memory.learn_sheet(&earlier, "signer", None);
    let policy = Policy { require_approval: true, ..Policy::default() };
    for (line, expected) in
        [("-p demo -p extra demo", Demand::ApprovedBefore), (LINE, Demand::Policy)]
    {
        let candidate = candidate(line);
        let admission = facts(&candidate, &records, policy).decide(None);
        assert!(matches!(admission, Admission::Unapproved(it) if it == expected), "{line}");
    }
}

#[test]
fn only_an_elevated_tier_with_a_plain_launch_attaches_silently() {
    let usual = Policy::default();
    for (package, line, policy, expected) in [
        (FIRST_PARTY, LINE, usual, "curated"),
        (VERIFIED, LINE, usual, "curated"),
        (VERIFIED, LINE, Policy { prompt_every_start: true, ..usual }, "curated"),
        (COMMUNITY, LINE, usual, "new"),
        (UNKNOWN, LINE, usual, "new"),
        (FIRST_PARTY, "-p demo -p extra demo", usual, "new"),
        (FIRST_PARTY, "--registry=https://other.example demo", usual, "new"),
        (FIRST_PARTY, LINE, Policy { prompt_every_attach: true, ..usual }, "new"),
        (FIRST_PARTY, LINE, Policy { require_approval: true, ..usual }, "unapproved"),
    ] {
        let records = Records { publisher: publisher_of(package), ..Records::default() };
        assert_eq!(decide(line, &records, policy), expected, "{package} {line}");
    }
    let (publisher, pins) = (publisher_of(FIRST_PARTY), vec![pin("demo@2.0.0", 2, &[])]);
    assert_eq!(decide(LINE, &Records { publisher, pins, ..Records::default() }, usual), "held");
}

#[test]
fn under_prompt_every_start_only_an_elevated_tier_or_a_fresh_answer_admits() {
    let policy = Policy { prompt_every_start: true, ..Policy::default() };
    for (package, second, expected) in [
        (COMMUNITY, 99, "unconfirmed"),
        (COMMUNITY, 100, "pinned"),
        (COMMUNITY, 101, "pinned"),
        (VERIFIED, 99, "pinned"),
    ] {
        let pins = vec![Pin { at: at(second), ..pin(LINE, 1, &[]) }];
        let records = Records { publisher: publisher_of(package), pins, ..Records::default() };
        assert_eq!(decide(LINE, &records, policy), expected, "{package} {second}");
    }
}

#[test]
fn a_sheet_admits_only_the_code_that_it_graded_and_never_unpinned_code() {
    for (graded, here, expected) in [
        (release(1), release(1), "approved"),
        (release(1), release(2), "new"),
        (unpinned(), unpinned(), "new"),
    ] {
        let mut connect = sheet(LINE, 1, Verdict::Connect, 1);
        connect.subject.artifact = graded;
        let records = Records { sheets: vec![signed(connect)], ..Records::default() };
        let candidate = present(here);
        assert_eq!(facts(&candidate, &records, Policy::default()).decide(None).word(), expected);
    }
}

#[test]
fn a_floating_line_starts_its_own_pin_and_a_running_server_is_judged_as_what_it_is() {
    let (floating, pins) =
        (candidate("demo"), vec![pin("demo@2.0.0", 2, &[]), pin("demo", 1, &[])]);
    let mut records = Records { pins, ..Records::default() };
    records.memory.learn_sheet(&sheet("demo", 3, Verdict::Reject, 1), "signer", None);
    for (running, word, version) in [
        (None, "pinned", Some("1.0.0")),
        (Some(release(2)), "pinned", Some("2.0.0")),
        (Some(release(3)), "rejected", None),
        (Some(release(4)), "held", None),
    ] {
        let admission = facts(&floating, &records, Policy::default()).decide(running.as_ref());
        let admitted = admission.admitted().and_then(|it| it.artifact.version());
        assert_eq!((admission.word(), admitted), (word, version));
    }
}

#[test]
fn a_rejection_follows_the_code_to_another_name_and_the_name_to_unknown_code() {
    for (is_same_name, candidate, expected) in [
        (true, present(release(1)), "rejected"),
        (false, present(release(1)), "rejected"),
        (true, present(release(2)), "new"),
        (true, present(unpinned()), "rejected"),
        (false, present(unpinned()), "new"),
        (true, candidate("demo"), "rejected"),
        (false, candidate("demo"), "new"),
    ] {
        let (mut reject, mut records) = (sheet(LINE, 1, Verdict::Reject, 1), Records::default());
        if !is_same_name {
            reject.subject.server = ServerId::url("pkg:npm/other");
        }
        records.memory.learn_sheet(&reject, "signer", None);
        assert_eq!(facts(&candidate, &records, Policy::default()).decide(None).word(), expected);
    }
}
