//! Step 2: whose code it is.

use vetgate_advisory::MALWARE_RULE;
use vetgate_model::text::{count, one_line, some_of};
use vetgate_model::{Decision, Finding, Launch, Level, Step};
use vetgate_provenance::{Checked, Facts, Publisher};
use vetgate_scan::finding_id;
use vetgate_trust::Standing;

use super::Check;
use crate::briefing::Maker;
use crate::inquiry::REPUBLISHED_RULE;
use crate::{Draft, Namespace};

const TO_CHECK: [&str; 2] = [
    "Does the maker's own site or repository name this exact package, and not a look-alike?",
    "Are those who publish it the repository's maintainers?",
];
const TO_CHECK_REMOTE: [&str; 2] = [
    "Does the maker's own site or repository name this exact URL, and not a look-alike?",
    "Is its domain the maker's, and not one where anyone can host a service?",
];
const KEEP_THE_LOCK: &str =
    "stay on the bytes that were locked, by reviewing without --update, or move to a new version";

/// Whether fresh trust evidence lists the package, as it comes from its usual registry.
pub(crate) fn is_vouched_for(standing: &Standing, launch: &Launch) -> bool {
    standing.covered
        && standing.tier.is_elevated()
        && standing.warnings().is_empty()
        && launch.indexes.is_empty()
}

pub(super) fn check(draft: &Draft, decisions: &[Decision]) -> Check {
    let (subject, origin) = (&draft.subject, &draft.evidence.inquiry.origin);
    let standings = || draft.evidence.publisher.iter().chain(&origin.attested_publisher);
    let fix = |it: &Finding| match it.rule.as_str() {
        REPUBLISHED_RULE => Some(KEEP_THE_LOCK.to_owned()),
        "republished-bytes" => {
            Some("move to a version that the registry has not replaced".to_owned())
        }
        _ => None,
    };
    let judged = [&subject.artifact.digest];
    let mut check = Check::weighing(
        Step::Provenance,
        &judged,
        evidence(draft),
        findings(draft),
        decisions,
        fix,
    );
    if let Some(standing) = standings().find(|it| it.is_blocked()) {
        check.fail(format!("its publisher is untrusted: {}", standing.reason), None);
    }
    // A signature says whose this release is, and nothing of the others that the launch brings in.
    let is_proven = origin.is_proven()
        && subject.also.is_empty()
        && standings().all(|it| it.lookalike.is_none() || origin.attested_publisher.is_some());
    if !is_proven && !draft.evidence.publisher.iter().any(|it| is_vouched_for(it, &subject.launch))
    {
        let questions = if draft.is_remote() { TO_CHECK_REMOTE } else { TO_CHECK };
        check.to_check.extend(questions.map(str::to_owned));
        let unchecked = origin.unchecked().into_iter();
        check.to_check.extend(
            unchecked.map(|why| format!("A check that could settle it did not run: {why}.")),
        );
    }
    check
}

fn findings(draft: &Draft) -> Vec<Finding> {
    let inquiry = &draft.evidence.inquiry;
    let advisories = inquiry.advisories.iter().flat_map(vetgate_advisory::findings);
    let malware = advisories.filter(|it| it.rule == MALWARE_RULE);
    let scripts = [
        (draft.subject.artifact.builds(), "were allowed, and run in the sandbox"),
        (&draft.evidence.skipped_builds, "are not run"),
    ];
    let scripts = scripts.into_iter().filter(|it| !it.0.is_empty()).map(|(packages, fate)| {
        let (rule, number) = ("install-script", count(packages.len(), "package"));
        let message = format!("the install scripts of {number} {fate}: {}", some_of(packages, 8));
        Finding::general(finding_id(rule, None, "", &message), rule, Level::Note, message)
    });
    inquiry.origin.findings.iter().cloned().chain(malware).chain(scripts).collect()
}

fn evidence(draft: &Draft) -> String {
    let origin = &draft.evidence.inquiry.origin;
    let repository = match (origin.attested(), &draft.provenance.repository) {
        (Some(attested), _) => {
            let commit = attested.commit.as_ref().map(|it| format!(" at {it}")).unwrap_or_default();
            format!(
                "Signed provenance says that it was built from {}{commit}.",
                attested.repository
            )
        }
        (None, Some(claimed)) => format!("It names {} as its repository.", one_line(claimed, 200)),
        (None, None) => "It names no repository.".to_owned(),
    };
    let maker = Maker::seen_in(&draft.evidence);
    let standing = maker.standing();
    let tier = standing.map(|it| format!("Publisher: {}, since {}.", it.tier_label(), it.reason));
    let warnings = standing.into_iter().flat_map(Standing::warnings);
    let release = origin.release.iter().flat_map(release_sentences);
    let all = [repository].into_iter().chain(tier).chain(warnings).chain(release);
    let tag = origin.tag.iter().filter_map(|tag| match tag {
        Checked::Verified(it) => {
            Some(format!("The tag {} is signed by the trusted key {}.", it.tag, it.signer))
        }
        Checked::Absent => Some("No signed tag points at its commit.".to_owned()),
        Checked::Invalid(_) | Checked::NotChecked(_) => None,
    });
    all.chain(tag)
        .chain(origin.namespace.iter().filter_map(Namespace::sentence))
        .collect::<Vec<_>>()
        .join(" ")
}

fn release_sentences(facts: &Facts) -> Vec<String> {
    let day = facts.published.map(|at| format!(" on {}", at.strftime("%Y-%m-%d")));
    let by = facts.publisher.as_ref().map(|publisher| match publisher {
        Publisher::Account(name) => format!(" by {name}"),
        Publisher::Trusted(service) => format!(" by trusted publishing from {service}"),
    });
    let published = Some(day.into_iter().chain(by).collect::<String>()).filter(|it| !it.is_empty());
    let maintainers = Some(some_of(&facts.maintainers, 8)).filter(|it| !it.is_empty());
    let sentences = [
        published.map(|it| format!("It was published{it}.")),
        maintainers.map(|it| format!("Maintainers: {it}.")),
        facts.signature.verified().map(|_| "The registry's signature holds.".to_owned()),
        match &facts.attestation {
            Checked::Absent => Some("The registry serves no signed provenance for it.".to_owned()),
            Checked::NotChecked(why) => Some(format!("Provenance was not checked: {why}.")),
            Checked::Verified(_) | Checked::Invalid(_) => None,
        },
    ];
    sentences.into_iter().flatten().collect()
}
