//! The smallest change to an entry that closes what a review found, and can be closed here.

mod broker;
mod sandbox;

use vetgate_model::text::some_of;
use vetgate_model::{ArtifactKind, Decision, Entry, Finding};
use vetgate_state::{Denial, Want};

use crate::Draft;
use crate::staging::verdicts::{CRASH_RULE, ERROR_HANDLING_RULE};
use crate::steps::inventory::{Offer, offers};
use crate::steps::staging::{NOISE_RULE, findings, unasked};

/// What the person asking has settled.
#[derive(Clone, Copy)]
pub struct Wishes<'a> {
    /// The sandbox is new, so all that is declared is proposed. An existing one is taken as meant.
    pub is_first_sandbox: bool,
    /// Also propose what was reached for without being declared, and what was denied at run time.
    pub grants_observed: bool,
    /// Propose only what confines it, and nothing that makes it ask or hides a tool.
    pub confines_only: bool,
    pub denials: &'a [Denial],
    /// Variables of the user's that hold no secret.
    pub settings: &'a [String],
    /// Whether this machine has a program. No sandbox starts with a helper that is missing.
    pub is_installed: &'a dyn Fn(&str) -> bool,
}

#[derive(Clone, Default)]
pub struct Proposal {
    pub entry: Entry,
    /// A sentence for each change.
    pub reasons: Vec<String>,
    /// What was seen and is not granted, each with the grant that would allow it, if one should.
    pub withheld: Vec<(String, Option<Want>)>,
    /// Findings that the gate closes as it is, to be recorded as mitigated.
    pub mitigated: Vec<Finding>,
    /// None of the hosts that one of its keys went to is granted, so it is unlikely to work.
    pub lacks_a_key: bool,
}

/// `draft` is a review of `entry`.
pub fn propose(
    entry: &Entry,
    draft: &Draft,
    decisions: &[Decision],
    wishes: Wishes<'_>,
) -> Proposal {
    let mut proposal = Proposal { entry: entry.clone(), ..Proposal::default() };
    let is_image = matches!(draft.subject.artifact.kind, ArtifactKind::Image { .. });
    if draft.evidence.staging.is_some() && !draft.is_remote() || is_image {
        sandbox::propose(&mut proposal, draft, wishes);
        broker::propose(&mut proposal, draft, wishes);
    } else if let Some(why) = &draft.evidence.not_staged
        && !draft.is_remote()
        && entry.guards.sandbox.is_none()
    {
        let what = format!("A sandbox. It is drawn up from staging, and there was none: {why}.");
        proposal.withheld.push((what, None));
    }
    if !wishes.confines_only {
        proposal.pin();
        proposal.guard_tools(draft, decisions);
        let is_filtered =
            |it: &Finding| [NOISE_RULE, ERROR_HANDLING_RULE].contains(&it.rule.as_str());
        let untriaged = findings(draft)
            .into_iter()
            .filter(|it| Decision::triage_of(decisions, &it.id).is_none());
        proposal.mitigated = untriaged.filter(is_filtered).collect();
    }
    proposal
}

impl Proposal {
    fn pin(&mut self) {
        if std::mem::take(&mut self.entry.dev) {
            self.reasons.push("Pin its code, which `dev = true` leaves free to change.".to_owned());
        }
    }

    fn guard_tools(&mut self, draft: &Draft, decisions: &[Decision]) {
        let (guards, tools) = (&mut self.entry.guards, offers(&draft.subject.surface, decisions));
        let crashes = findings(draft)
            .into_iter()
            .filter(|it| it.rule == CRASH_RULE && Decision::triage_of(decisions, &it.id).is_none());
        let crashing: Vec<_> = crashes
            .filter_map(|it| it.item)
            .map(|it| it.name)
            .filter(|it| !guards.hides(it))
            .collect();
        if !crashing.is_empty() {
            self.reasons.push(format!("Hide {}, on which the server ends.", some_of(&crashing, 8)));
            guards.hide.extend(crashing);
        }
        type Test = fn(&Offer<'_>) -> bool;
        let tests: [(Test, &str); 2] = [
            (|it| it.is_unaccepted_critical(), "which is critical and cannot be undone"),
            (|it| it.is_unclear(), "whose text does not say what it does"),
        ];
        for (test, why) in tests {
            let due = tools.iter().filter(|it| it.is_tool() && test(it) && !it.is_guarded(guards));
            let names: Vec<_> = due.map(|it| it.item.key.name.clone()).collect();
            if !names.is_empty() {
                self.reasons.push(format!(
                    "Ask a person before each call of {}, {why}.",
                    some_of(&names, 8)
                ));
                guards.confirm.extend(names);
            }
        }
        let mut unasked = unasked(draft, decisions);
        unasked.retain(|it| !guards.hides(it) && !guards.confirms(it));
        if !unasked.is_empty() {
            guards.confirm_destructive = true;
            self.reasons.push(format!(
                "Ask before a destructive call of {}, which its tier would let run.",
                some_of(&unasked, 8)
            ));
        }
    }
}

/// Says whether `item` was new.
fn add(list: &mut Vec<String>, item: &str) -> bool {
    let is_new = list.iter().all(|it| it != item);
    list.extend(is_new.then(|| item.to_owned()));
    is_new
}
