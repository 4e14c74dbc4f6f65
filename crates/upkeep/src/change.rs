//! Changes to a list in memory. Each adds a changelog row; [`List::save`] writes them.

use jiff::civil::Date;
use serde_json::json;
use vetgate_model::text::one_line;
use vetgate_trust::{Evidence, Front, Signals, Tier, contacts_in, is_publisher_name, redacted};

use crate::changelog::Row;
use crate::compose::RECLASSIFIED;
use crate::coverage::unmarked;
use crate::criteria::{DECISION, is_server_name};
use crate::facts::LAST_RELEASE;
use crate::list::{EVIDENCE_VERSION, Entry};
use crate::requests::{ANSWER_DAYS, Answer, Request};
use crate::{List, Rejection, Result, Rule, UpkeepError, days_after, invalid, owner_of};

const LONGEST_TEXT: usize = 2000;

/// Who changes what about whom, when and why.
pub struct Act {
    /// A publisher, or for a reclassification one of its repositories.
    subject: String,
    reason: String,
    reviewer: String,
    today: Date,
}

/// What a promotion adds to a publisher's evidence.
#[derive(Default)]
pub struct Claims {
    pub organization: Option<String>,
    pub servers: Vec<String>,
    pub packages: Vec<String>,
    pub urls: Vec<String>,
    pub signals: Signals,
    pub last_release: Option<Date>,
}

/// `text` as one line that may be published.
fn public(what: &str, text: &str) -> Result<String> {
    let line = one_line(text, LONGEST_TEXT + 1);
    if line.is_empty() || line.chars().count() > LONGEST_TEXT {
        return invalid(format!(
            "the {what} must be written out, in 1 to {LONGEST_TEXT} characters"
        ));
    }
    if !contacts_in(&line).is_empty() || redacted(&line).trim_end() != line {
        return invalid(format!("the {what} is published, and must hold no contact or secret"));
    }
    Ok(line)
}

impl Act {
    pub fn new(subject: &str, reason: &str, reviewer: &str, today: Date) -> Result<Self> {
        let subject = subject.trim().to_lowercase();
        if !is_publisher_name(&subject) && !is_server_name(&subject) {
            return invalid(format!("`{}` is no GitHub owner's name", one_line(&subject, 80)));
        }
        let (reason, reviewer) = (public("reason", reason)?, public("reviewer's name", reviewer)?);
        Ok(Self { subject, reason, reviewer, today })
    }

    pub fn publisher(&self) -> &str {
        owner_of(&self.subject)
    }

    fn whole_publisher(&self) -> Result<&str> {
        match self.subject.contains('/') {
            true => invalid(format!("a tier belongs to a publisher; name {}", self.publisher())),
            false => Ok(&self.subject),
        }
    }

    fn confirm(&self, front: &mut Front, tier: Tier) {
        (front.tier, front.last_reviewed) = (tier, self.today);
        front.reviewer.clone_from(&self.reviewer);
    }
}

impl List {
    pub fn tier_of(&self, publisher: &str) -> Option<Tier> {
        self.entries.get(publisher).map(|it| it.evidence.front.tier)
    }

    /// Records a request, whose reason is the signal on offer. Returns the day its answer is due.
    pub fn request(&mut self, act: &Act, servers: &[String]) -> Result<Date> {
        let name = act.whole_publisher()?;
        let servers: Vec<_> = servers.iter().map(|it| it.trim().to_lowercase()).collect();
        if servers.is_empty()
            || servers.iter().any(|it| !is_server_name(it) || owner_of(it) != name)
        {
            return invalid(format!("name each server as {name}/REPOSITORY: there are no aliases"));
        }
        if let Some(tier) = self.tier_of(name).filter(|it| it.is_elevated()) {
            return invalid(format!("{name} is {tier} already"));
        }
        if let Some(open) = self.requests.open_of(name) {
            return invalid(format!("{name} has had an open request since {}", open.date));
        }
        let reason = format!("Requested promotion for {}: {}", servers.join(", "), act.reason);
        self.add_row(act, self.tier_of(name), unmarked(&reason));
        let (publisher, offer) = (name.to_owned(), act.reason.clone());
        let request =
            Request { publisher, date: act.today, servers, offer, thread: None, answer: None };
        self.requests.requests.push(request);
        Ok(days_after(act.today, ANSWER_DAYS))
    }

    /// Records the issue or pull request in which the publisher's open request was made.
    pub fn set_thread(&mut self, publisher: &str, number: u64) {
        if let Some(request) = self.requests.open_of(publisher) {
            request.thread = Some(number);
        }
    }

    /// What to post about the publisher's last request, if that was rejected and has a thread.
    pub fn rejection_of(&self, publisher: &str) -> Option<Rejection> {
        let request = self.requests.requests.iter().rfind(|it| it.publisher == publisher)?;
        let Some(Answer::Rejected { reason, remedy, .. }) = &request.answer else { return None };
        let head = format!("The request of {} to promote `{publisher}` is rejected.", request.date);
        let text = format!("{head}\n\nReason: {reason}\n\nRemedy: {remedy}");
        Some(Rejection { thread: request.thread?, text })
    }

    pub fn reject(&mut self, act: &Act, remedy: &str) -> Result<()> {
        let (name, remedy) = (act.whole_publisher()?, public("remedy", remedy)?);
        let Some(request) = self.requests.open_of(name) else {
            return invalid(format!("{name} has no open request"));
        };
        let row = format!("Request rejected: {} Remedy: {remedy}", act.reason);
        request.answer =
            Some(Answer::Rejected { date: act.today, reason: act.reason.clone(), remedy });
        self.add_row(act, self.tier_of(name), unmarked(&row));
        Ok(())
    }

    /// Raises the publisher if it meets the criteria of `tier`. `look_up` brings its facts up to date.
    pub fn promote(
        &mut self,
        act: &Act,
        tier: Tier,
        claims: Claims,
        look_up: impl FnOnce(&mut Self, &str),
    ) -> Result<()> {
        let name = act.whole_publisher()?;
        let mut evidence = self.evidence_for(act);
        let front = &mut evidence.front;
        if front.tier == Tier::Untrusted {
            let why = format!("it is untrusted; first run `vetgate upkeep reclassify {name}`");
            return Err(UpkeepError::Refused(vec![Rule::Flags.fails(name, why)]));
        }
        if !tier.is_elevated() || tier <= front.tier {
            return invalid(format!("{name} is {}, so {tier} is no promotion", front.tier));
        }
        let asked = self.requests.open_of(name).map(|it| it.servers.clone()).unwrap_or_default();
        let servers = if claims.servers.is_empty() { asked } else { claims.servers };
        add(&mut front.servers_covered, servers.iter().map(|it| it.to_lowercase()));
        add(&mut front.packages, claims.packages);
        add(&mut front.urls, claims.urls);
        if let Some(organization) = claims.organization {
            front.organization = public("organisation's name", &organization)?;
        }
        if claims.signals.any() {
            front.signals = claims.signals;
        }
        front.other.extend(claims.last_release.map(|it| (LAST_RELEASE.to_owned(), json!(it))));
        act.confirm(front, tier);
        self.record_if_met(act, evidence, format!("Promoted: {}", act.reason), look_up)?;
        self.close_granted_requests();
        Ok(())
    }

    /// The evidence decides, so a promotion that was cut short after it leaves no request open.
    pub(crate) fn close_granted_requests(&mut self) {
        for request in self.requests.requests.iter_mut().filter(|it| it.answer.is_none()) {
            let front = self.entries.get(&request.publisher).map(|it| &it.evidence.front);
            let granted = front.filter(|it| it.tier.is_elevated());
            request.answer = granted.map(|it| Answer::Promoted { date: it.last_reviewed });
        }
    }

    /// Confirms that the tier still holds, which starts the next 90 days.
    pub fn review(&mut self, act: &Act, look_up: impl FnOnce(&mut Self, &str)) -> Result<()> {
        let name = act.whole_publisher()?;
        let Some(tier) = self.tier_of(name) else {
            return invalid(format!("{name} is not on this list"));
        };
        let (mut evidence, reason) = (self.evidence_for(act), format!("Reviewed: {}", act.reason));
        act.confirm(&mut evidence.front, tier);
        match tier.is_elevated() {
            true => self.record_if_met(act, evidence, reason, look_up),
            false => self.record(act, evidence, reason),
        }
    }

    pub fn demote(&mut self, act: &Act) -> Result<()> {
        let name = act.whole_publisher()?;
        if !self.tier_of(name).is_some_and(Tier::is_elevated) {
            return invalid(format!("{name} has no elevated tier on this list"));
        }
        let mut evidence = self.evidence_for(act);
        act.confirm(&mut evidence.front, Tier::Community);
        self.record(act, evidence, format!("Demoted: {}", act.reason))
    }

    pub fn revoke(&mut self, act: &Act) -> Result<()> {
        let name = act.whole_publisher()?;
        if self.tier_of(name) == Some(Tier::Untrusted) {
            return invalid(format!("{name} is untrusted already"));
        }
        let mut evidence = self.evidence_for(act);
        act.confirm(&mut evidence.front, Tier::Untrusted);
        self.record(act, evidence, format!("Revoked: {}", act.reason))
    }

    /// Clears a hard fork, a flag or a revocation. It never gives an elevated tier.
    pub fn reclassify(&mut self, act: &Act, proof: &str) -> Result<()> {
        let (subject, proof) = (&act.subject, public("evidence", proof)?);
        let mut evidence = self.evidence_for(act);
        let (front, is_repository) = (&mut evidence.front, subject.contains('/'));
        let is_revoked = !is_repository && front.tier == Tier::Untrusted;
        let is_fork = is_repository && self.slugs().is_uncleared_fork(front, subject);
        if !is_revoked && !is_fork && !self.flags_of(front).contains_key(subject) {
            return invalid(format!("{subject} is not a fork, flagged or untrusted on this list"));
        }
        if is_revoked {
            act.confirm(front, Tier::Community);
        }
        add(&mut front.servers_covered, is_repository.then(|| subject.clone()));
        let earlier = front.other.get(RECLASSIFIED).and_then(|it| it.as_object());
        let mut cleared = earlier.cloned().unwrap_or_default();
        cleared.insert(subject.clone(), json!(act.today));
        front.other.insert(RECLASSIFIED.to_owned(), cleared.into());
        self.record(
            act,
            evidence,
            format!("Reclassified {subject}: {} Evidence: {proof}", act.reason),
        )
    }

    /// The publisher's file, or a new one.
    fn evidence_for(&self, act: &Act) -> Evidence {
        let new = || Evidence {
            front: Front {
                publisher: act.publisher().to_owned(),
                organization: String::new(),
                tier: Tier::Community,
                servers_covered: Vec::new(),
                packages: Vec::new(),
                urls: Vec::new(),
                canonical_slugs: Vec::new(),
                last_reviewed: act.today,
                reviewer: act.reviewer.clone(),
                signals: Signals::default(),
                third_party_wrapper: false,
                contact_overlay: None,
                contact_last_reachable: None,
                other: [("version".to_owned(), json!(EVIDENCE_VERSION))].into(),
            },
            body: format!("\n# {}\n", act.publisher()),
        };
        self.entries.get(act.publisher()).map_or_else(new, |it| it.evidence.clone())
    }

    /// A refusal leaves the list as it was.
    fn record_if_met(
        &mut self,
        act: &Act,
        evidence: Evidence,
        reason: String,
        look_up: impl FnOnce(&mut Self, &str),
    ) -> Result<()> {
        let name = act.publisher();
        let before = (self.entries.clone(), self.changelog.clone(), self.facts.clone());
        self.record(act, evidence, reason)?;
        look_up(self, name);
        let mut found = self.shared_claims();
        found.retain(|it| it.subject == name);
        if let Some(entry) = self.entries.get(name) {
            found.extend(self.judge(name, &entry.evidence, &self.slugs(), act.today));
            let leaks = contacts_in(&entry.text).into_iter();
            found.extend(leaks.map(|_| Rule::Contact.fails(name, "its file gives a contact")));
        }
        if found.is_empty() {
            return Ok(());
        }
        (self.entries, self.changelog, self.facts) = before;
        found.sort();
        found.dedup();
        Err(UpkeepError::Refused(found))
    }

    fn record(&mut self, act: &Act, mut evidence: Evidence, reason: String) -> Result<()> {
        let paragraph = format!("{}, {}. {reason}", act.today, act.reviewer);
        evidence.body = with_decision(&evidence.body, &paragraph);
        let text = evidence.render().map_err(|it| UpkeepError::Invalid(it.to_string()))?;
        let reason = self.with_coverage(act.publisher(), &evidence.front, &reason);
        self.add_row(act, Some(evidence.front.tier), reason);
        self.edited.insert(act.publisher().to_owned());
        self.entries.insert(act.publisher().to_owned(), Entry { evidence, text });
        Ok(())
    }

    fn add_row(&mut self, act: &Act, to: Option<Tier>, reason: String) {
        let (publisher, reviewer) = (act.publisher().to_owned(), act.reviewer.clone());
        let (tier, last) =
            (self.tier_of(&publisher), self.changelog.rows_of(&publisher).next_back());
        // A change that was cut short has its row already, and the rows must join without a gap.
        let from = if last.is_some_and(|it| (it.from, it.to) == (tier, to)) { to } else { tier };
        self.changelog.push(Row { date: act.today, publisher, from, to, reason, reviewer });
    }
}

fn add(list: &mut Vec<String>, more: impl IntoIterator<Item = String>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

/// The newest decision comes first in its section.
fn with_decision(body: &str, paragraph: &str) -> String {
    let mut lines: Vec<_> = body.lines().collect();
    match lines.iter().position(|line| line.trim().eq_ignore_ascii_case(DECISION)) {
        Some(at) => drop(lines.splice(at + 1..at + 1, ["", paragraph])),
        None => lines.extend(["", DECISION, "", paragraph]),
    }
    lines.join("\n") + "\n"
}
