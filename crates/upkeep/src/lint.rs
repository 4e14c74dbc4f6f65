//! The rules for a list as a whole.

use std::collections::BTreeMap;

use jiff::civil::Date;
use vetgate_files::{RealPath, git_in, list_folder, read_bytes, to_pretty_json, work_tree_of};
use vetgate_trust::{Tier, contacts_in};

use crate::changelog::{AUTOMATIC, word};
use crate::compose::RECLASSIFIED;
use crate::coverage::unrecorded;
use crate::list::{CHANGELOG, EVIDENCE, LARGEST_FILE, MANIFEST, REQUESTS, SETTINGS, is_sidecar};
use crate::requests::Answer;
use crate::{Finding, List, Rule};

const COMPOSE: &str = "run `vetgate upkeep compose`";

impl List {
    /// Empty only if every rule was checked, and holds.
    pub fn lint(&self, today: Date) -> Vec<Finding> {
        let slugs = self.slugs();
        let entries = self.entries.iter();
        let mut found: Vec<_> =
            entries.flat_map(|(name, it)| self.judge(name, &it.evidence, &slugs, today)).collect();
        found.extend(self.shared_claims());
        found.extend(self.leaks());
        found.extend(self.exposed_sidecars());
        found.extend(self.provenance());
        found.extend(self.bare_rejections());
        found.extend(self.drift());
        found.extend(self.loose_policies());
        found.sort();
        found.dedup();
        found
    }

    /// Whether nothing was ever looked up, so that the rules which need facts cannot be checked.
    pub fn is_unrefreshed(&self) -> bool {
        self.facts.publishers.is_empty()
    }

    /// Packages and URLs that two publishers claim. A URL covers the paths below it.
    pub(crate) fn shared_claims(&self) -> Vec<Finding> {
        let mut claimants = BTreeMap::<String, Vec<&String>>::new();
        for (name, front) in self.fronts() {
            for claim in front.packages.iter().chain(&front.urls) {
                claimants.entry(claim.trim_end_matches('/').to_lowercase()).or_default().push(name);
            }
        }
        let mut found = Vec::new();
        for (claim, names) in &claimants {
            let cuts = claim.match_indices('/').filter(|_| !claim.starts_with("pkg:"));
            let covering = cuts.filter_map(|(at, _)| claim.get(..at)).chain([claim.as_str()]);
            for other in covering.filter_map(|it| claimants.get(it)).flatten() {
                for name in names.iter().filter(|name| *name != other) {
                    for (one, two) in [(name, other), (other, name)] {
                        found.push(Rule::Identity.fails(one, format!("{two} claims {claim} too")));
                    }
                }
            }
        }
        found
    }

    fn leaks(&self) -> Vec<Finding> {
        let requests = to_pretty_json(REQUESTS.as_ref(), &self.requests).unwrap_or_default();
        let evidence =
            self.entries.iter().map(|(name, it)| (format!("{EVIDENCE}/{name}.md"), &it.text));
        let others = [(CHANGELOG.into(), &self.changelog.text), (REQUESTS.into(), &requests)];
        let found = evidence.chain(others).flat_map(|(file, text)| {
            contacts_in(text).into_iter().map(move |line| {
                let message = format!("line {line} gives a contact; move it to a private sidecar");
                Rule::Contact.fails(&file, message)
            })
        });
        found.collect()
    }

    /// Sidecars that git tracks, or would add.
    fn exposed_sidecars(&self) -> Vec<Finding> {
        let folder = self.folder.real_path().unwrap_or_else(|_| self.folder.clone());
        if work_tree_of(&folder).is_none() {
            let files = list_folder(&folder.join(EVIDENCE), "").unwrap_or_default();
            let has_any = files.iter().any(|it| is_sidecar(&it.to_string_lossy()));
            let message = "it has contact sidecars, and no git repository to say they are ignored";
            return Vec::from_iter(has_any.then(|| Rule::Contact.unchecked(EVIDENCE, message)));
        }
        match git_in(&folder, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]) {
            Err(error) => vec![Rule::Contact.unchecked(EVIDENCE, error.to_string())],
            Ok(names) => String::from_utf8_lossy(&names)
                .split('\0')
                .filter(|name| is_sidecar(name))
                .map(|name| Rule::Contact.fails(name, "git must ignore it, and not track it"))
                .collect(),
        }
    }

    /// Each publisher's rows must lead, without a gap, to what its file says.
    fn provenance(&self) -> Vec<Finding> {
        let (mut found, mut histories) = (Vec::new(), BTreeMap::<&String, Vec<_>>::new());
        histories.extend(self.entries.keys().map(|name| (name, Vec::new())));
        for row in &self.changelog.rows {
            histories.entry(&row.publisher).or_default().push(row);
        }
        for (name, rows) in histories {
            let mut fail = |message: String| found.push(Rule::Changelog.fails(name, message));
            let mut tier = None;
            for row in &rows {
                if row.from != tier {
                    let (date, from, was) = (row.date, word(row.from), word(tier));
                    fail(format!("its row of {date} starts from {from}, but it was {was}"));
                }
                if row.reason.is_empty() || row.reviewer.is_empty() {
                    fail(format!("its row of {} needs a reason and a reviewer", row.date));
                }
                tier = row.to;
            }
            let front = self.entries.get(name).map(|it| &it.evidence.front);
            if tier != front.map(|it| it.tier) {
                let now = word(front.map(|it| it.tier));
                fail(format!("no row records its change from {} to {now}", word(tier)));
                continue;
            }
            let Some(front) = front else { continue };
            if rows.iter().all(|row| row.date < front.last_reviewed || row.reviewer == AUTOMATIC) {
                fail(format!("no row records its review of {}", front.last_reviewed));
            }
            let cleared = front.other.get(RECLASSIFIED).and_then(|it| it.as_object());
            for (subject, date) in cleared.into_iter().flatten() {
                let mut on_the_day = rows.iter().filter(|row| *date == row.date.to_string());
                let start = format!("Reclassified {subject}:");
                if !on_the_day.any(|row| row.reason.starts_with(&start)) {
                    fail(format!("no row of {date} has a reason that starts `{start}`"));
                }
            }
            found.extend(unrecorded(name, front, &rows));
        }
        found
    }

    fn bare_rejections(&self) -> impl Iterator<Item = Finding> {
        let bare = self.requests.requests.iter().filter(|it| {
            matches!(&it.answer, Some(Answer::Rejected { reason, remedy, .. })
                if reason.trim().is_empty() || remedy.trim().is_empty())
        });
        bare.map(|it| {
            Rule::Requests.fails(&it.publisher, "a rejection needs a reason and a remedy")
        })
    }

    /// Where `trust.json` differs from the evidence, or a copy from `trust.json`.
    pub fn drift(&self) -> Vec<Finding> {
        let (mut found, stored) = (Vec::new(), self.stored_manifest());
        let wanted = stored.as_ref().map(|it| self.compose(it.issued));
        let wanted = wanted.and_then(|it| to_pretty_json(MANIFEST.as_ref(), &it).ok());
        let text = self.composed.clone().and_then(|bytes| vetgate_files::decode(bytes).ok());
        if wanted.is_none() || wanted != text {
            let message = format!("it does not match the evidence; {COMPOSE}");
            found.push(Rule::Manifest.fails(MANIFEST, message));
        }
        for (name, tier) in stored.iter().flat_map(|it| &it.known_publishers) {
            if tier.is_elevated() && !self.entries.contains_key(name) {
                found.push(Rule::Evidence.fails(name, format!("it is {tier} without a file")));
            }
        }
        for copy in &self.settings.copies {
            let name = copy.to_string_lossy();
            match read_bytes(&self.folder.join(copy), LARGEST_FILE) {
                Err(error) => found.push(Rule::Copies.unchecked(&name, error.to_string())),
                Ok(bytes) if bytes.is_some() && bytes == self.composed => {}
                Ok(_) => {
                    let message = format!("it is not byte-identical to {MANIFEST}; {COMPOSE}");
                    found.push(Rule::Copies.fails(&name, message));
                }
            }
        }
        found
    }

    fn loose_policies(&self) -> impl Iterator<Item = Finding> {
        Tier::ALL.into_iter().filter_map(|tier| {
            let problem = match self.settings.policies.get(&tier) {
                None => "is missing",
                Some(it) if it.capped(tier) != *it => "allows more than the standard does",
                Some(it) if !it.blocked_at_attach && it.metering.is_none() => "names no meter",
                Some(_) => return None,
            };
            Some(Rule::Policy.fails(SETTINGS, format!("the block for {tier} {problem}")))
        })
    }
}
