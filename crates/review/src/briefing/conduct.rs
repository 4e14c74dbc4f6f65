//! For each tool: whether the gate asks, which keys it gets, and what staging saw of it.

use std::collections::{BTreeMap, BTreeSet};

use vetgate_gate::Terms;
use vetgate_model::text::one_line;
use vetgate_model::{Sheet, Verdict};
use vetgate_report::briefing::{Area, Asking, Attempt, Conduct};

use crate::Staging;
use crate::staging::{Ending, Reach, Standing, Target};
use crate::steps::inventory::{Offer, offers};

/// A reach keeps this much of a tool's name.
const RECORDED_NAME: usize = 80;

pub(super) fn of_each_tool(
    sheet: &Sheet,
    publisher: Option<vetgate_trust::Standing>,
    staging: Option<&Staging>,
) -> BTreeMap<String, Conduct> {
    let guards = &sheet.subject.launch.guards;
    let terms = Terms { publisher, guards: guards.clone(), ..Terms::default() };
    let conduct = |offer: Offer<'_>| {
        let name = &offer.item.key.name;
        let grants = guards.credentials.iter();
        let grants = grants.filter(|it| !it.inject && vetgate_egress::is_granted_to(it, name));
        let asking = asking(&offer, &terms, sheet.outcome.verdict);
        let conduct = Conduct {
            asking,
            brokered_keys: Vec::from_iter(BTreeSet::from_iter(grants.map(|it| it.name.clone()))),
            attempts: staging.map(|it| attempts(sheet, it, Some(name))).unwrap_or_default(),
            caveat: staging.filter(|_| asking != Asking::Hidden).and_then(|it| caveat(it, name)),
        };
        (name.clone(), conduct)
    };
    let tools = offers(&sheet.subject.surface, &sheet.decisions).into_iter();
    tools.filter(Offer::is_tool).map(conduct).collect()
}

fn asking(offer: &Offer<'_>, terms: &Terms, verdict: Verdict) -> Asking {
    let (name, guards) = (&offer.item.key.name, &terms.guards);
    // Step 7 fails wherever a destructive tool would run unasked.
    let asks_in_any_tier =
        offer.risk().destructive && (guards.confirm_destructive || verdict == Verdict::Connect);
    if guards.hides(name) {
        Asking::Hidden
    } else if guards.confirms(name) {
        Asking::Always
    } else if terms.lets_run(name, &offer.worst_call()) {
        Asking::Never
    } else if terms.publisher.is_none() && !asks_in_any_tier {
        Asking::Unknown
    } else if offer.has_one_risk {
        Asking::Always
    } else {
        Asking::Sometimes
    }
}

/// During the calls of `tool`, or else only while it started.
pub(super) fn attempts(sheet: &Sheet, staging: &Staging, tool: Option<&str>) -> Vec<Attempt> {
    let has_sandbox = sheet.subject.launch.guards.sandbox.is_some();
    let tool = tool.map(|it| one_line(it, RECORDED_NAME));
    let is_its =
        |it: &&Reach| tool.as_ref().map_or(it.tools.is_empty(), |tool| it.tools.contains(tool));
    let attempt = |reach: &Reach| Attempt {
        area: match reach.target {
            Target::Read(_) => Area::Reads,
            Target::Write(_) => Area::Writes,
            Target::Host(_) => Area::Hosts,
            Target::Secret(_) => Area::Keys,
            Target::Run(_) => Area::Programs,
        },
        what: reach.target.to_string(),
        is_outside_sandbox: has_sandbox
            && reach.standing != Standing::Granted
            && !reach.target.is_temporary_write(),
    };
    let uses = staging.key_uses.iter();
    let uses = uses.filter(|it| it.tool.as_ref().map(|it| one_line(it, RECORDED_NAME)) == tool);
    let sent = BTreeSet::from_iter(uses.map(|it| format!("send {} to {}", it.name, it.host)));
    let sent =
        sent.into_iter().map(|what| Attempt { area: Area::Keys, what, is_outside_sandbox: false });
    staging.reaches.iter().filter(is_its).map(attempt).chain(sent).collect()
}

fn caveat(staging: &Staging, tool: &str) -> Option<&'static str> {
    let endings: Vec<_> =
        staging.calls.iter().filter(|it| it.tool == tool).map(|it| it.ending).collect();
    match endings.first() {
        _ if endings.contains(&Ending::Crashed) => Some("its call ended the server"),
        _ if endings.contains(&Ending::Answered) => None,
        Some(Ending::Silent) => Some("its call got no answer"),
        Some(_) => Some("its call gave an error, so it may reach further"),
        None => Some("it was not called"),
    }
}
