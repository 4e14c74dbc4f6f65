//! How findings and a reviewer's decisions become grades, and which decisions a sheet keeps.

use jiff::Timestamp;
use serde_json::json;
use vetgate_model::Grade::{Fail, NotApplicable, Open, Pass};
use vetgate_model::{
    Artifact, ArtifactKind, Digest, Ecosystem, Entry, Failure, ItemKey, ItemKind, Level, Triage,
};
use vetgate_subject::{Candidate, Host, Origin, subject_of};
use vetgate_surface::{from_items, plain_item};

use super::*;

const BUILT: &str = "ladder@1.0.0";

fn digest(number: u8) -> Digest {
    Digest::from_sha256([number; 32])
}

fn decision(ruling: Ruling, judged: Digest) -> Decision {
    let (author, evidence) = ("reviewer".into(), "It was read.".into());
    Decision { ruling, judged, author, at: Timestamp::UNIX_EPOCH, evidence }
}

fn triage(outcome: Triage, finding: u8) -> Decision {
    decision(Ruling::Triage { outcome, about: None }, digest(finding))
}

fn finding(level: Level, id: u8) -> Finding {
    Finding::general(digest(id), "typosquat", level, "it looks like another".into())
}

fn weighed(findings: Vec<Finding>, decisions: &[Decision]) -> Check {
    Check::weighing(Step::Provenance, &[], String::new(), findings, decisions, |_| None)
}

/// A review of a package with one harmless tool, of which no static check has run.
fn draft(code: u8) -> Draft {
    let entry = Entry { command: vec!["npx".into(), "demo".into()], ..Entry::default() };
    let candidate = Candidate::new(&entry, &Origin::Config, &Host::default()).unwrap();
    let kind = ArtifactKind::Packages {
        ecosystem: Ecosystem::Npm,
        lock: digest(code),
        roots: Vec::new(),
        package_count: 1,
        builds: vec![BUILT.into()],
    };
    let tool = json!({ "name": "get_note", "description": "Returns a note." });
    let surface = from_items(vec![plain_item(ItemKey::new(ItemKind::Tool, "get_note"), tool)]);
    let draft = json!({
        "version": 1, "at": "2030-01-01T00:00:00Z", "evidence": {},
        "provenance": { "repository": "claimed", "confirmed": false },
        "conditions": vetgate_model::Conditions::default(),
        "greeting": vetgate_model::Greeting::default(),
        "subject": subject_of(&candidate, Artifact { digest: digest(code), kind }, surface),
    });
    serde_json::from_value(draft).unwrap()
}

fn graded(draft: &Draft, decisions: &[Decision]) -> Sheet {
    draft.sheet(&Grader { name: "demo", author: "reviewer", policy: Policy::default(), decisions })
}

fn grades(sheet: &Sheet) -> Vec<Grade> {
    sheet.steps.iter().map(|row| row.grade).collect()
}

fn passes_for_open_steps(draft: &Draft) -> Vec<Decision> {
    let open = draft.automatic_steps(&[]).into_iter().filter(|row| row.grade == Open);
    let pass = |step| Ruling::Pass { step, repository: Some("confirmed".into()) };
    open.map(|row| decision(pass(row.step), row.judges)).collect()
}

#[test]
fn an_error_fails_and_a_warning_waits_until_it_is_triaged() {
    let outcomes =
        [None, Some(Triage::FalseAlarm), Some(Triage::Confirmed), Some(Triage::Mitigated)];
    for (level, expected) in [
        (Level::Note, [Pass; 4]),
        (Level::Warning, [Open, Pass, Fail, Open]),
        (Level::Error, [Fail, Pass, Fail, Fail]),
    ] {
        let grade = |outcome: Option<Triage>| {
            let decisions = Vec::from_iter(outcome.map(|it| triage(it, 1)));
            row(Step::Provenance, weighed(vec![finding(level, 1)], &decisions), None).grade
        };
        assert_eq!(outcomes.map(grade), expected, "{level}");
    }
}

#[test]
fn a_grade_does_not_cover_a_later_warning_or_error() {
    let before = weighed(Vec::new(), &[]).judges;
    for (level, is_covered) in [(Level::Note, true), (Level::Warning, false), (Level::Error, false)]
    {
        assert_eq!(weighed(vec![finding(level, 1)], &[]).judges == before, is_covered, "{level}");
    }
}

#[test]
fn a_manual_grade_settles_open_or_adds_a_failure_and_never_overrules_one() {
    let step = Step::Provenance;
    let failure = Failure { reason: "seen".into(), local_fix: None, unpinnable: false };
    let rulings = [
        Ruling::Withdrawn,
        Ruling::Pass { step, repository: None },
        Ruling::NotApplicable { step },
        Ruling::Fail { step, failure },
    ];
    for (levels, does_not_apply, expected) in [
        (&[][..], false, [Pass, Pass, Pass, Fail]),
        (&[], true, [NotApplicable, NotApplicable, NotApplicable, Fail]),
        (&[Level::Warning], true, [Open, Pass, NotApplicable, Fail]),
        (&[Level::Warning, Level::Error], true, [Fail; 4]),
    ] {
        for (ruling, grade) in rulings.iter().zip(expected) {
            let findings = levels.iter().map(|level| finding(*level, 1)).collect();
            let check = Check { does_not_apply, ..weighed(findings, &[]) };
            let row = row(step, check, Some(&decision(ruling.clone(), digest(0))));
            let (adds, settles) = (matches!(ruling, Ruling::Fail { .. }), grade != expected[0]);
            assert_eq!(row.grade, grade, "{levels:?} {ruling:?}");
            assert_eq!(row.graded_by.is_some(), adds || settles);
            assert_eq!(row.evidence.contains("It was read."), settles && !adds);
            assert_eq!(row.failures.iter().any(|it| it.reason == "seen"), adds);
            assert_eq!(row.to_check.is_empty(), grade != Open);
        }
    }
}

#[test]
fn what_was_not_checked_is_open_and_a_grade_holds_only_for_the_code_that_it_judged() {
    let (first, unchecked) = (draft(1), [Pass, Open, Open, Pass, Open, Open, Open]);
    let sheet = graded(&first, &[]);
    assert_eq!((sheet.outcome.verdict, grades(&sheet)), (Verdict::Remediate, unchecked.into()));
    assert!(!sheet.provenance.confirmed);

    let passes = passes_for_open_steps(&first);
    let sheet = graded(&first, &passes);
    assert_eq!((sheet.outcome.verdict, sheet.decisions.len()), (Verdict::Connect, 5));
    assert_eq!(sheet.provenance.repository.as_deref(), Some("confirmed"));
    assert!(sheet.provenance.confirmed);

    let sheet = graded(&draft(2), &passes);
    assert_eq!((grades(&sheet), sheet.decisions), (unchecked.into(), Vec::new()));
}

#[test]
fn a_rejected_server_is_not_staged_and_only_triage_undoes_that() {
    let mut draft = draft(1);
    draft.evidence.inquiry.origin.findings.push(finding(Level::Error, 9));
    let mut decisions = passes_for_open_steps(&draft);
    let judges = |sheet: &Sheet, at: usize| sheet.steps[at].judges.clone();
    let pass = Ruling::Pass { step: Step::Provenance, repository: None };
    decisions.push(decision(pass, judges(&graded(&draft, &[]), 1)));
    draft.evidence.noise.push("Listening.".into());
    let rejected = graded(&draft, &decisions);
    assert_eq!(rejected.outcome.verdict, Verdict::Reject);
    assert_eq!(grades(&rejected), [Pass, Fail, Pass, Pass, Pass, Pass, Open]);

    decisions.push(triage(Triage::FalseAlarm, 9));
    let cleared = graded(&draft, &decisions);
    assert_eq!(cleared.outcome.verdict, Verdict::Remediate);
    assert_eq!(grades(&cleared), [Pass, Pass, Pass, Pass, Pass, Pass, Fail]);
    assert_eq!(judges(&rejected, 6), judges(&cleared, 6));
    assert!(can_be_mitigated(&cleared.steps[6].findings[0]));
    assert!(!can_be_mitigated(&cleared.steps[1].findings[0]));
}

#[test]
fn a_sheet_keeps_each_grant_once_and_only_the_builds_of_its_own_code() {
    let build = |package: &str, id| {
        decision(Ruling::Build { package: package.into(), allowed: true }, digest(id))
    };
    let grant = |id| decision(Ruling::Grant { grant: String::new() }, digest(id));
    let all = [build(BUILT, 1), build("other@1.0.0", 2), grant(3), grant(3), grant(4)];
    assert_eq!(graded(&draft(1), &all).decisions, [build(BUILT, 1), grant(3), grant(4)]);
}
