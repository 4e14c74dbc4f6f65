//! `grade` and `allow-build`: a reviewer's decisions.

use anyhow::{Result, anyhow, bail};
use clap::Args;
use jiff::Timestamp;
use vetgate_gate::Case;
use vetgate_model::text::{one_line, some_of};
use vetgate_model::{self as model, Decision, Digest, Failure, Ruling, Step};
use vetgate_review::Draft;
use vetgate_secrets::Redactor;
use vetgate_source::{BuildNeed, SourceError};
use vetgate_state::audit::Event;
use vetgate_state::{Reuse, StateError};

use super::review::next_step;
use crate::context::Context;
use crate::options::{Consent, Unnamed};
use crate::{Answer, console};

const GRADE: &str = "vetgate grade NAME STEP pass|fail|na --evidence TEXT";
const ALLOW_BUILD: &str = "vetgate allow-build NAME PACKAGE --evidence TEXT";
const EVIDENCE_LIMIT: usize = 20_000;

#[derive(Args)]
pub(super) struct Grounds {
    /// What you checked, for the next reader of the sheet
    #[arg(long, value_name = "TEXT", alias = "reason")]
    evidence: String,
    #[command(flatten)]
    pub server: Unnamed,
}

/// The text of `option`, without secrets.
pub(super) fn checked_reason(option: &str, text: &str) -> Result<String> {
    match text.trim() {
        "" => bail!("{option} is empty; say what you checked"),
        text if text.len() > EVIDENCE_LIMIT => {
            bail!("{option} is past the limit of {EVIDENCE_LIMIT} bytes; link to the rest")
        }
        text => Ok(Redactor::new([]).redact(text).into_owned()),
    }
}

/// Now, or later if the clock of whoever decided before ran ahead.
pub(super) fn time_after(before: Option<Timestamp>) -> Timestamp {
    let after = before.and_then(|at| at.checked_add(std::time::Duration::from_millis(1)).ok());
    after.into_iter().fold(Timestamp::now(), Timestamp::max)
}

impl Grounds {
    fn evidence(&self) -> Result<String> {
        checked_reason("--evidence", &self.evidence)
    }

    pub(super) fn record(
        &self,
        context: &Context,
        case: &Case,
        ruling: Ruling,
        judged: Digest,
        event: Event,
    ) -> Result<()> {
        let (workspace, server) = (&context.workspace, &case.located.candidate.server);
        let (evidence, author) = (self.evidence()?, context.author().to_owned());
        let earlier = workspace.decisions(server, &case.records)?;
        let at = time_after(Decision::standing(&earlier, &judged).map(|it| it.at));
        context.audit(&case.about(), event.because(&evidence))?;
        Ok(workspace
            .places
            .record_decision(server, Decision { ruling, judged, author, at, evidence })?)
    }
}

#[derive(Args)]
#[command(override_usage = GRADE)]
pub(crate) struct Grade {
    /// The server, a step from 1 to 7, and pass, fail or na
    #[arg(value_name = "WORDS", num_args = 1..=3, required = true)]
    words: Vec<String>,
    /// With fail: what would close it on your side. Without one, steps 1 to 5 reject the server
    #[arg(long, value_name = "TEXT")]
    fix: Option<String>,
    /// With fail on step 6: the server can change its own code, whatever is pinned
    #[arg(long)]
    unpinnable: bool,
    /// With pass on step 2: the canonical repository that you confirmed
    #[arg(long, value_name = "URL")]
    repository: Option<String>,
    #[command(flatten)]
    grounds: Grounds,
}

impl Grade {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (name, [step, grade]) = self.grounds.server.split(&self.words, GRADE)?;
        let step = step.parse().ok().and_then(|number: u8| Step::try_from(number).ok());
        let step = step.ok_or_else(|| anyhow!("steps are numbered 1 to 7; type: {GRADE}"))?;
        let (ruling, grade) = self.ruling(step, grade)?;
        let case = context.case_of(name, &self.grounds.server)?;
        let draft = context.draft(&case)?;
        let rows = draft.automatic_steps(
            &context.workspace.decisions(&case.located.candidate.server, &case.records)?,
        );
        let Some(row) = rows.into_iter().find(|row| row.step == step) else {
            bail!("the review has no step {step}")
        };
        if row.grade == model::Grade::Fail && grade != model::Grade::Fail {
            let reasons: Vec<_> = row.failures.iter().map(|it| one_line(&it.reason, 200)).collect();
            console::say(&format!(
                "Step {step} failed an automatic check, which a grade cannot overrule: {}",
                some_of(&reasons, 3)
            ));
            if !row.findings.is_empty() {
                console::say(&format!(
                    "Triage of the finding can: {}",
                    case.located.command("triage", "FINDING OUTCOME --evidence TEXT")
                ));
            }
            return Ok(Answer::No);
        }
        let event =
            Event::new("grade", &grade.to_string().to_lowercase()).on(&format!("step {step}"));
        self.grounds.record(context, &case, ruling, row.judges, event)?;
        report(context, &case, &draft, &format!("Recorded {grade} for step {step}"))
    }

    fn ruling(&self, step: Step, typed: &str) -> Result<(Ruling, model::Grade)> {
        let redacted = |text: &Option<String>| {
            text.as_ref().map(|it| Redactor::new([]).redact(it).into_owned())
        };
        let (ruling, grade) = match typed.to_lowercase().as_str() {
            "pass" => {
                (Ruling::Pass { step, repository: redacted(&self.repository) }, model::Grade::Pass)
            }
            "na" | "n/a" => (Ruling::NotApplicable { step }, model::Grade::NotApplicable),
            "fail" => {
                let local_fix = redacted(&self.fix).filter(|fix| !fix.trim().is_empty());
                let failure = Failure {
                    reason: self.grounds.evidence()?,
                    local_fix,
                    unpinnable: self.unpinnable,
                };
                (Ruling::Fail { step, failure }, model::Grade::Fail)
            }
            _ => bail!("a grade is pass, fail or na; type: {GRADE}"),
        };
        let is_fail = grade == model::Grade::Fail;
        if self.fix.is_some() && !is_fail {
            bail!("--fix goes with fail");
        } else if self.unpinnable && !(is_fail && step == Step::Updates) {
            bail!("--unpinnable goes with a fail on step 6");
        } else if self.repository.is_some()
            && (grade, step) != (model::Grade::Pass, Step::Provenance)
        {
            bail!("--repository goes with a pass on step 2");
        }
        Ok((ruling, grade))
    }
}

pub(super) fn report(context: &Context, case: &Case, draft: &Draft, done: &str) -> Result<Answer> {
    let sheet = context.sheet(case, draft)?;
    console::print_line(&format!("{done}. The verdict is now {}.", sheet.outcome.verdict))?;
    console::say(&next_step(case, &sheet));
    Ok(Answer::Yes)
}

#[derive(Args)]
#[command(override_usage = ALLOW_BUILD)]
pub(crate) struct AllowBuild {
    /// The server, and the package in its tree
    #[arg(value_name = "WORDS", num_args = 1..=2, required = true)]
    words: Vec<String>,
    /// Take an earlier permission back
    #[arg(long)]
    withdraw: bool,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    grounds: Grounds,
}

impl AllowBuild {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (name, [package]) = self.grounds.server.split(&self.words, ALLOW_BUILD)?;
        let case = context.case_of(name, &self.grounds.server)?;
        let needs = build_needs(context, &case)?;
        let is_it = |it: &&BuildNeed| {
            it.package == *package || it.package.rsplit_once('@').is_some_and(|it| it.0 == package)
        };
        let chosen: Vec<_> = needs.iter().filter(is_it).collect();
        if chosen.is_empty() {
            let known: Vec<_> = needs.iter().map(|need| need.package.as_str()).collect();
            let known = if known.is_empty() {
                "none does".to_owned()
            } else {
                format!("these do: {}", some_of(&known, 20))
            };
            bail!(
                "no package called `{}` in its tree needs a script or a build; {known}",
                one_line(package, 200)
            );
        }
        for need in chosen {
            let question = format!(
                "{}: {}. Run it in the sandbox, with the network?",
                need.package, need.what
            );
            if !self.withdraw && !context.confirm(self.consent, &question)? {
                return Ok(Answer::No);
            }
            let word = if self.withdraw { "withdrawn" } else { "allowed" };
            let ruling = Ruling::Build { package: need.package.clone(), allowed: !self.withdraw };
            self.grounds.record(
                context,
                &case,
                ruling,
                need.digest.clone(),
                Event::new("build", word).on(&need.package),
            )?;
            console::print_line(&format!("The build of {} is {word}.", need.package))?;
        }
        console::say(&format!(
            "That changes the artifact. Next: {}",
            case.located.command("review", "")
        ));
        Ok(Answer::Yes)
    }
}

fn build_needs(context: &Context, case: &Case) -> Result<Vec<BuildNeed>> {
    let (workspace, candidate) = (&context.workspace, &case.located.candidate);
    let Some(request) = candidate.code.to_lock() else {
        bail!("{} is not started from a package", case.located.name)
    };
    let draft = Draft::read(&workspace.places, candidate)?;
    let reuse = Reuse::ForReview(draft.as_ref().map(|draft| &draft.subject.artifact));
    match console::with_progress(|progress| {
        workspace.lock_for(candidate, request, &case.records, reuse, progress)
    }) {
        Err(StateError::Source(SourceError::NeedsBuild(needs))) => Ok(needs),
        found => Ok(found?.0.build_needs()),
    }
}
