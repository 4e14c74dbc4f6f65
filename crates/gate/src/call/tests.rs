//! The ruling on one call: which ground decides, and which grants can stand in for an answer.

use serde_json::{Value, json};
use vetgate_model::ItemKind;
use vetgate_model::rule::{Action, Rule};
use vetgate_risk::{CallRisk, Context, Definition, Profile};
use vetgate_state::{DeclaredRule, Handling, Layer};

use super::guarded::Touch;
use super::*;
use crate::Objection;
use crate::samples::{COMMUNITY, FIRST_PARTY, UNKNOWN, VERIFIED, at, publisher_of};

const TOOL: &str = "work";
const READ: &str = "get_note";
const WRITE: &str = "create_note";
const DESTRUCTIVE: &str = "delete_note";
/// Critical and irreversible.
const GRAVE: &str = "delete_cluster";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Passes,
    Observed,
    Refused,
    Asks(Wider),
}
use Fate::{Observed, Passes, Refused};
const ASKS: Fate = Fate::Asks(Wider::StandingOrTimed);
const ASKS_BAR_A_STANDING_GRANT: Fate = Fate::Asks(Wider::Standing);
const ASKS_EVERY_TIME: Fate = Fate::Asks(Wider::None);

/// A call of `TOOL` and its terms, owned, so that a table's rows can change them.
#[derive(Clone)]
struct Scene {
    terms: Terms,
    risk: CallRisk,
    touch: Option<Touch>,
    mismatch: Option<String>,
    limit: Option<DeclaredRule>,
    secret: Option<String>,
    sends_out: bool,
    flow: Option<String>,
}

type Change = fn(&mut Scene);

fn risk(name: &str, annotations: Value) -> CallRisk {
    let tool = json!({ "name": name, "annotations": annotations });
    Profile::of(&Definition::of(ItemKind::Tool, &tool)).judge_call(&json!({}), &Context::default())
}

fn rule(layer: Layer, action: Option<Action>) -> DeclaredRule {
    let rule = Rule { tools: vec![TOOL.into()], action, ..Rule::default() };
    DeclaredRule { layer, file: "vetgate.toml".into(), line: 1, rule }
}

fn scene(package: &str, like: &str) -> Scene {
    Scene {
        terms: Terms { publisher: publisher_of(package), ..Terms::default() },
        risk: risk(like, json!({})),
        touch: None,
        mismatch: None,
        limit: None,
        secret: None,
        sends_out: false,
        flow: None,
    }
}

impl Scene {
    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    fn add(&mut self, layer: Layer, action: Action) {
        self.terms.rules.push(rule(layer, Some(action)));
    }

    fn leak(&mut self, handling: Handling) {
        self.secret = Some("a token".into());
        self.terms.policy.on_secret = self.terms.policy.on_secret.max(handling);
    }

    fn ruling(&self) -> (Fate, String) {
        let ruling = self.terms.rule_on(&Call {
            tool: TOOL,
            risk: &self.risk,
            rules: &self.terms.rules,
            touch: self.touch,
            mismatch: self.mismatch.clone(),
            limit: self.limit.as_ref().map(|it| (it, 7)),
            secret: self.secret.clone(),
            sends_out: self.sends_out,
            flow: self.flow.clone(),
            now: at(0),
        });
        match ruling {
            Ruling::Pass => (Passes, String::new()),
            Ruling::Observe(reason) => (Observed, reason),
            Ruling::Refuse(reason) => (Refused, reason),
            Ruling::Ask(Concern { reason, wider }) => (Fate::Asks(wider), reason),
        }
    }

    fn fate(&self) -> Fate {
        self.ruling().0
    }
}

/// Each ground against a first party's destructive call, strictest first, with words of its reason.
const GROUNDS: [(Change, Fate, &str); 14] = [
    (|it| it.touch = Some(Touch::Own), Refused, "vetgate's own state"),
    (|it| it.add(Layer::User, Action::Deny), Refused, "A rule in the user config denies"),
    (|it| it.terms.guards.hide.push(TOOL.into()), Refused, "entry hides"),
    (|it| it.terms.policy.read_only = true, Refused, "read-only"),
    (|it| it.mismatch = Some("no id".into()), Refused, "schema: no id"),
    (|it| it.limit = Some(rule(Layer::User, None)), Refused, "again in 7 s"),
    (|it| it.leak(Handling::Block), Refused, "Policy blocks it"),
    (|it| it.leak(Handling::Hold), ASKS_EVERY_TIME, "hold a token"),
    (|it| it.flow = Some("data could leave".into()), ASKS_EVERY_TIME, "data could leave"),
    (|it| it.touch = it.touch.max(Some(Touch::ClientConfig)), ASKS_EVERY_TIME, "MCP config"),
    (|it| it.add(Layer::User, Action::Confirm), ASKS_EVERY_TIME, "user config says so"),
    (|it| it.terms.guards.confirm.push(TOOL.into()), ASKS_BAR_A_STANDING_GRANT, "entry says so"),
    (|it| it.terms.publisher = publisher_of(VERIFIED), ASKS, "delete"),
    (|it| it.terms.policy.follow_advice = true, ASKS, "`approvalRecommendation` is single"),
];

#[test]
fn of_any_two_grounds_the_stricter_decides() {
    let plain = scene(FIRST_PARTY, DESTRUCTIVE);
    assert_eq!(plain.fate(), Passes);
    for (at, (ground, expected, words)) in GROUNDS.into_iter().enumerate() {
        for (milder, ..) in &GROUNDS[at..] {
            let (fate, reason) = plain.with(ground).with(milder).ruling();
            assert!(fate == expected && reason.contains(words), "{words}: {fate:?}, {reason}");
        }
    }
}

#[test]
fn only_a_first_party_runs_destructive_calls_unasked_and_a_setting_ends_that() {
    let always = [Passes, Passes, ASKS, ASKS_BAR_A_STANDING_GRANT];
    let rows: [(_, Change, _); 10] = [
        (FIRST_PARTY, |_| {}, [Passes; 4]),
        (VERIFIED, |_| {}, always),
        (COMMUNITY, |_| {}, always),
        (UNKNOWN, |_| {}, always),
        (FIRST_PARTY, |it| it.terms.publisher = None, always),
        (FIRST_PARTY, |it| it.terms.guards.confirm_destructive = true, always),
        (FIRST_PARTY, |it| it.terms.policy.follow_advice = true, always),
        (
            FIRST_PARTY,
            |it| it.terms.policy.confirm_critical = true,
            [Passes, Passes, Passes, ASKS_BAR_A_STANDING_GRANT],
        ),
        (
            VERIFIED,
            |it| it.terms.policy.forbid_grants = true,
            [Passes, Passes, ASKS_EVERY_TIME, ASKS_EVERY_TIME],
        ),
        (FIRST_PARTY, |it| it.terms.policy.read_only = true, [Passes, Refused, Refused, Refused]),
    ];
    for (row, (package, change, expected)) in rows.into_iter().enumerate() {
        let scenes = [READ, WRITE, DESTRUCTIVE, GRAVE].map(|it| scene(package, it).with(change));
        assert_eq!(scenes.each_ref().map(Scene::fate), expected, "row {row}");
        let runs = scenes.map(|it| it.terms.lets_run(TOOL, &it.risk));
        assert_eq!(runs, expected.map(|it| it == Passes), "row {row}");
    }
}

#[test]
fn no_timed_grant_covers_a_grave_call_or_one_that_wants_several_people() {
    use vetgate_model::risk::Approval;
    for (like, approval) in [(GRAVE, Approval::Single), (DESTRUCTIVE, Approval::Multi)] {
        let mut scene = scene(VERIFIED, like);
        scene.risk.assessment.risk.approval_recommendation = approval;
        assert_eq!(scene.fate(), ASKS_BAR_A_STANDING_GRANT, "{like}");
    }
}

#[test]
fn a_clients_config_may_be_read_and_vetgates_own_files_may_not() {
    for (touch, expected) in
        [(Touch::ClientConfig, [Passes, ASKS_EVERY_TIME]), (Touch::Own, [Refused, Refused])]
    {
        let fate = |like| scene(FIRST_PARTY, like).with(|it| it.touch = Some(touch)).fate();
        assert_eq!([READ, WRITE].map(fate), expected, "{touch:?}");
    }
}

#[test]
fn a_secret_in_the_arguments_is_handled_as_policy_says() {
    for (handling, staying, leaving) in [
        (Handling::Mark, Passes, ASKS_EVERY_TIME),
        // The secret is gone by then.
        (Handling::Redact, Passes, Passes),
        (Handling::Hold, ASKS_EVERY_TIME, ASKS_EVERY_TIME),
        (Handling::Block, Refused, Refused),
    ] {
        let mut scene = scene(FIRST_PARTY, READ).with(|it| it.leak(handling));
        assert_eq!(scene.fate(), staying, "{handling:?}");
        scene.sends_out = true;
        assert_eq!(scene.fate(), leaving, "{handling:?}");
        assert_eq!(scene.with(|it| it.secret = None).fate(), Passes, "{handling:?}");
    }
}

#[test]
fn the_strictest_rule_that_has_not_lapsed_counts() {
    use Action::{Allow, Confirm, Deny, Hide};
    for (rules, expected) in [
        (&[(None, 1), (Some(Allow), 1)][..], Passes),
        (&[(Some(Confirm), 1), (Some(Allow), 1)], ASKS_EVERY_TIME),
        (&[(Some(Deny), 1), (Some(Confirm), 1)], Refused),
        (&[(Some(Hide), 1), (None, 1)], Refused),
        (&[(Some(Deny), 0), (Some(Confirm), 1)], ASKS_EVERY_TIME),
        (&[(Some(Confirm), 0)], Passes),
    ] {
        let mut scene = scene(FIRST_PARTY, READ);
        for (action, until) in rules {
            let mut rule = rule(Layer::User, *action);
            rule.rule.until = Some(at(*until));
            scene.terms.rules.push(rule);
        }
        assert_eq!(scene.fate(), expected, "{rules:?}");
    }
    let mut lapsed = rule(Layer::User, None);
    lapsed.rule.until = Some(at(0));
    assert_eq!(scene(FIRST_PARTY, READ).with(|it| it.limit = Some(lapsed)).fate(), Passes);
}

#[test]
fn a_rules_reason_is_passed_on_unless_a_project_wrote_it() {
    for (layer, reason, expected) in [
        (Layer::System, "audit", "A rule in the system config denies this tool (audit)."),
        (Layer::User, "", "A rule in the user config denies this tool."),
        (Layer::Project, "audit", "A rule in the project config denies this tool."),
    ] {
        let mut scene = scene(FIRST_PARTY, READ).with(|it| it.add(layer, Action::Deny));
        scene.terms.rules[0].rule.reason = reason.into();
        assert_eq!(scene.ruling().1, expected);
    }
}

#[test]
fn declared_advice_asks_of_anyone_but_a_first_party() {
    for (annotations, expected) in [
        (json!({ "approvalRecommendation": "none", "minTrustLevel": 2 }), [Passes; 4]),
        (json!({ "approvalRecommendation": "single" }), [ASKS, ASKS, ASKS, Passes]),
        (json!({ "minTrustLevel": 3 }), [ASKS, Passes, Passes, Passes]),
        (json!({ "minTrustLevel": 4 }), [ASKS, ASKS, Passes, Passes]),
        (json!({ "minTrustLevel": 5 }), [ASKS, ASKS, ASKS, Passes]),
    ] {
        let risk = risk(READ, annotations.clone());
        let fate = |package| Scene { risk: risk.clone(), ..scene(package, READ) }.fate();
        assert_eq!(
            [UNKNOWN, COMMUNITY, VERIFIED, FIRST_PARTY].map(fate),
            expected,
            "{annotations}"
        );
    }
}

#[test]
fn inferred_advice_asks_only_by_a_setting() {
    use vetgate_model::risk::{Approval, TrustLevel};
    let rows: [(Change, _); 2] = [
        (|it| it.risk.assessment.risk.approval_recommendation = Approval::Single, ASKS),
        (|it| it.risk.assessment.risk.min_trust_level = TrustLevel::Five, Passes),
    ];
    for (advise, of_a_first_party) in rows {
        let follow: Change = |it| it.terms.policy.follow_advice = true;
        let verified = scene(VERIFIED, READ).with(advise);
        assert_eq!([verified.fate(), verified.with(follow).fate()], [Passes, ASKS]);
        assert_eq!(scene(FIRST_PARTY, READ).with(advise).with(follow).fate(), of_a_first_party);
    }
}

#[test]
fn observing_lets_through_all_but_what_the_user_may_not_try_out() {
    let rows: [(_, Change, _); 14] = [
        (READ, |_| {}, Passes),
        (DESTRUCTIVE, |_| {}, Observed),
        (READ, |it| it.add(Layer::User, Action::Deny), Observed),
        (DESTRUCTIVE, |it| it.add(Layer::System, Action::Allow), Observed),
        (READ, |it| it.add(Layer::System, Action::Deny), Refused),
        (READ, |it| it.add(Layer::System, Action::Confirm), ASKS_EVERY_TIME),
        (READ, |it| it.touch = Some(Touch::Own), Refused),
        (READ, |it| it.terms.guards.hide.push(TOOL.into()), Refused),
        (READ, |it| it.terms.guards.confirm.push(TOOL.into()), ASKS_BAR_A_STANDING_GRANT),
        (DESTRUCTIVE, |it| it.terms.guards.confirm_destructive = true, ASKS),
        (
            READ,
            |it| {
                it.terms.guards.confirm_destructive = true;
                it.mismatch = Some("no id".into());
            },
            Observed,
        ),
        (DESTRUCTIVE, |it| it.terms.policy.require_approval = true, ASKS),
        (DESTRUCTIVE, |it| it.terms.policy.forbid_grants = true, ASKS_EVERY_TIME),
        (DESTRUCTIVE, |it| it.terms.settings.forbids_observing = true, ASKS),
    ];
    for (row, (like, change, expected)) in rows.into_iter().enumerate() {
        let mut scene = scene(VERIFIED, like).with(change);
        assert_eq!(scene.terms.against_observing(), None, "row {row}");
        scene.terms.settings.observe = true;
        assert_eq!(scene.fate(), expected, "row {row}");
    }
    let mut terms = Terms::default();
    (terms.settings.observe, terms.policy.require_approval) = (true, true);
    assert_eq!(terms.against_observing(), Some("approval is required"));
}

#[test]
fn a_tool_is_hidden_by_its_entry_or_by_a_hide_rule_that_names_it() {
    let rows: [(Change, _); 3] = [
        (|it| it.terms.guards.hide.push(TOOL.into()), true),
        (|it| it.add(Layer::Project, Action::Hide), true),
        (|it| it.add(Layer::Project, Action::Deny), false),
    ];
    for (change, expected) in rows {
        let terms = scene(FIRST_PARTY, READ).with(change).terms;
        assert_eq!([terms.hides(TOOL), terms.hides("other")], [expected, false]);
    }
}

#[test]
fn a_further_policy_can_only_tighten() {
    let ask = |reason: &str, wider| Ruling::Ask(Concern { reason: reason.into(), wider });
    let (own, refuse) =
        (|| ask("own", Wider::StandingOrTimed), |it: &str| Ruling::Refuse(it.into()));
    let deny = || Some(Objection::Deny("theirs".into()));
    let two = || Some(Objection::Approvers(2, "theirs".into()));
    for (ruling, objection, expected) in [
        (Ruling::Pass, None, (Ruling::Pass, 0)),
        (own(), None, (own(), 0)),
        (Ruling::Pass, deny(), (refuse("theirs"), 0)),
        (own(), deny(), (refuse("theirs"), 0)),
        (refuse("own"), deny(), (refuse("own"), 0)),
        (refuse("own"), two(), (refuse("own"), 0)),
        (Ruling::Pass, two(), (ask("theirs", Wider::None), 2)),
        (Ruling::Observe("own".into()), two(), (ask("theirs", Wider::None), 2)),
        (own(), two(), (ask("theirs; and own", Wider::None), 2)),
    ] {
        assert_eq!(ruling.tightened_by(objection), expected);
    }
}
