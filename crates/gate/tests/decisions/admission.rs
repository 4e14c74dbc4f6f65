//! The order of the rules that decide at start.

use std::path::Path;

use serde_json::json;
use vetgate_gate::admission::Facts;
use vetgate_model::{Digest, Outcome, SHEET_VERSION, Sheet, Step, StepResult, Verdict};
use vetgate_sign::{AllowedSigners, Signer};
use vetgate_state::{
    Layer, Policy, REVOCATION_VERSION, Records, Revocation, Signed, Workspace, read_sheet,
};
use vetgate_subject::Host;

use crate::samples::{at, candidate, pin, release};

const LINE: &str = "demo@1.0.0";

/// What a rule decides, and how to make it match.
type Rule<'a> = (&'a str, &'a dyn Fn(&mut Records, &mut Policy));

fn sheet(line: &str, major: u8, verdict: Verdict, second: i64) -> Sheet {
    let (grade, failures) = match verdict {
        Verdict::Connect => ("PASS", json!([])),
        Verdict::Remediate => ("OPEN", json!([])),
        Verdict::Reject => ("FAIL", json!([{ "reason": "a failure" }])),
    };
    let row = |step| {
        let judges = Digest::from_sha256([0; 32]);
        json!({ "step": step, "title": "", "grade": grade, "evidence": "", "failures": failures, "judges": judges })
    };
    let steps: Vec<StepResult> = serde_json::from_value(json!(Step::ALL.map(row))).unwrap();
    let (pinned, date) = (pin(line, major, &[]), jiff::civil::date(2027, 1, 1));
    Sheet {
        version: SHEET_VERSION,
        name: "demo".into(),
        outcome: Outcome::of(&steps),
        provenance: Default::default(),
        grader: "grader".into(),
        date,
        remediation: vetgate_model::Remediation { owner: "owner".into(), regrade_by: date },
        steps,
        tools: Vec::new(),
        decisions: Vec::new(),
        conditions: Default::default(),
        sign_off: Some(vetgate_model::SignOff {
            signer: "signer".into(),
            at: at(second),
            checklist: Vec::new(),
        }),
        dossier: Default::default(),
        greeting: pinned.greeting,
        subject: pinned.subject,
    }
}

/// Only a check of a real signature makes a `Signed`.
fn signed(sheet: &Sheet) -> Signed<Sheet> {
    let folder = tempfile::tempdir().unwrap();
    let places = [("VETGATE_HOME", "user"), ("VETGATE_SYSTEM_DIR", "system")];
    let variables = places.map(|(name, place)| (name.into(), folder.path().join(place).into()));
    let host = Host { home: None, cwd: folder.path().into(), variables: variables.into() };
    let workspace = Workspace::load(host).unwrap();
    let (signer, _) = Signer::own(&workspace.places.signing_key(), "signer").unwrap();
    AllowedSigners::add(&workspace.places.allowed_signers(), "signer", signer.public_key())
        .unwrap();
    let path = workspace.archive(Layer::User).write_sheet(sheet, &signer).unwrap();
    read_sheet(&path, &workspace.trust().unwrap()).unwrap().unwrap()
}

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

fn decide(line: &str, records: &Records, policy: Policy) -> &'static str {
    let (candidate, project) = (&candidate(line), Some(Path::new("/here")));
    Facts { candidate, records, project, policy, started: at(100) }.decide(None).word()
}

#[test]
fn of_any_rules_that_match_the_first_decides() {
    let connect = signed(&sheet(LINE, 1, Verdict::Connect, 1));
    let reject = sheet(LINE, 1, Verdict::Reject, 0);
    let rules: [Rule; 8] = [
        ("rejected", &|records, _| records.memory.learn_sheet(&reject, "signer", None)),
        ("revoked", &|it, _| it.memory.learn_revocation(&revocation(LINE, false, 0), "signer")),
        ("approved", &|records, _| records.sheets.push(connect.clone())),
        ("unapproved", &|records, _| records.memory.learn_sheet(&connect.content, "signer", None)),
        ("unapproved", &|_, policy| policy.require_approval = true),
        ("unconfirmed", &|records, policy| {
            policy.prompt_every_start = true;
            records.pins.push(pin(LINE, 1, &[]));
        }),
        ("pinned", &|records, _| records.pins.push(pin(LINE, 1, &[]))),
        ("held", &|records, _| records.pins.insert(0, pin("demo@2.0.0", 2, &[]))),
    ];
    for chosen in 0..1_u32 << rules.len() {
        let (mut records, mut policy) = (Records::default(), Policy::default());
        let matching = || (0..).zip(&rules).filter(|(bit, _)| chosen >> bit & 1 == 1);
        matching().for_each(|(_, (_, arrange))| arrange(&mut records, &mut policy));
        let expected = matching().next().map_or("new", |(_, (word, _))| word);
        assert_eq!(decide(LINE, &records, policy), expected, "rules {chosen:08b}");
    }
}

#[test]
fn the_newest_sheet_for_a_subject_stands_and_others_have_no_say() {
    let connect = signed(&sheet(LINE, 1, Verdict::Connect, 1));
    let remediate = |line, major| signed(&sheet(line, major, Verdict::Remediate, 2));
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
