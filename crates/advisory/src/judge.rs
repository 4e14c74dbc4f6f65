//! What a report means for a review, and for a sheet that is signed already.

use serde_json::json;
use vetgate_model::{Finding, Level};
use vetgate_sign::digest_json;

use crate::{Match, Report, Severity};

pub const ADVISORY_RULE: &str = "advisory";
pub const MALWARE_RULE: &str = "known-malware";

/// One for each match, in the report's order.
pub fn findings(report: &Report) -> Vec<Finding> {
    report.matches.iter().map(Match::finding).collect()
}

impl Match {
    pub fn finding(&self) -> Finding {
        let (rule, level) = match self.severity {
            Severity::Malicious => (MALWARE_RULE, Level::Error),
            _ if !self.is_severe() => (ADVISORY_RULE, Level::Note),
            _ if self.is_root => (ADVISORY_RULE, Level::Error),
            // A dependency's flaw may lie in code that the server never calls.
            _ => (ADVISORY_RULE, Level::Warning),
        };
        let Self { package, version, id, .. } = self;
        let judged = json!({"rule": rule, "package": package, "version": version, "advisory": id});
        let finding =
            Finding::general(digest_json("finding", &judged), rule, level, self.to_string());
        Finding { excerpt: self.summary.clone(), ..finding }
    }
}

/// The matches of `now` that `then` had under none of their names, or that have since become
/// severe or malicious.
pub fn newly_known<'a>(then: Option<&Report>, now: &'a Report) -> Vec<&'a Match> {
    let weight = |it: &Match| (it.is_severe(), it.severity == Severity::Malicious);
    let earlier = then.map(|it| it.matches.as_slice()).unwrap_or_default();
    let was_known =
        |new: &Match| earlier.iter().any(|old| old.is_twin_of(new) && weight(old) >= weight(new));
    now.matches.iter().filter(|it| !was_known(it)).collect()
}
