//! From what was seen to the checks that a record names. No grade or triage has a say in it.

use vetgate_attest::{Check, Coverage};
use vetgate_capability::{Capability, Declared, Reason, Report, drift};
use vetgate_model::text::count;
use vetgate_model::{Finding, ItemKind, Level, Step, StepResult, Surface};
use vetgate_review::{CHANGE_RULE, Draft, Reading};

const NOT_READ: &str = "Its code was not at hand";

#[derive(Default)]
pub(super) struct Seen {
    pub reading: Option<Reading>,
    /// Only the package's own files were there to read.
    pub lacks_dependencies: bool,
    /// `None` unless the server started.
    pub surface: Option<Surface>,
    /// How far its provenance and its advisories were looked up, and in what words.
    pub provenance: Option<(Coverage, String)>,
    pub advisories: Option<(Coverage, String)>,
    steps: Vec<StepResult>,
}

impl Seen {
    pub(super) fn of(draft: Option<&Draft>, reading: Option<Reading>) -> Self {
        let started = draft.filter(|it| it.evidence.not_started.is_none());
        let mut steps = draft.map(|it| it.automatic_steps(&[])).unwrap_or_default();
        // That is about the signer's earlier sheets, and not about this code.
        steps.iter_mut().for_each(|row| row.findings.retain(|it| it.rule != CHANGE_RULE));
        let surface = started.map(|it| it.subject.surface.clone());
        Self { reading, surface, steps, ..Self::default() }
    }

    fn report(&self) -> Option<&Report> {
        self.reading.as_ref().map(|it| &it.capabilities).filter(|it| it.files_read > 0)
    }

    fn declared(&self) -> Declared {
        let tools = self.surface.iter().flat_map(|it| it.of_kind(ItemKind::Tool));
        let annotated =
            Declared::from_tools(&Vec::from_iter(tools.map(|it| it.definition.clone())));
        annotated.and(self.reading.as_ref().map(|it| it.declared.clone()).unwrap_or_default())
    }

    pub(super) fn drift(&self) -> Vec<Finding> {
        self.report().map(|report| drift(report, &self.declared())).unwrap_or_default()
    }

    pub(super) fn capabilities(&self) -> Vec<String> {
        let uses = || self.report().into_iter().flat_map(|it| &it.uses);
        let had = Capability::ALL.into_iter().filter(|one| uses().any(|it| it.capability == *one));
        had.map(|it| it.to_string()).collect()
    }

    fn row(&self, step: Step) -> Option<&StepResult> {
        self.steps.iter().find(|row| row.step == step)
    }

    /// Step 1 holds the drift findings too, which have a check of their own.
    fn of_step(&self, step: Step) -> impl Iterator<Item = &Finding> {
        let all = self.row(step).into_iter().flat_map(|row| &row.findings);
        all.filter(|it| vetgate_capability::RULES.iter().all(|(rule, _)| it.rule != *rule))
    }

    /// Every error and warning, and each divergence.
    pub(super) fn findings<'a>(
        &'a self,
        drift: &'a [Finding],
    ) -> impl Iterator<Item = &'a Finding> {
        let steps = Step::ALL.into_iter().filter(|it| *it != Step::Credentials);
        let keys = self.reading.iter().flat_map(|it| &it.keys.findings);
        let all = steps.flat_map(|step| self.of_step(step)).chain(keys);
        all.filter(|it| it.level > Level::Note).chain(drift)
    }

    pub(super) fn checks(&self, drift: &[Finding]) -> Vec<Check> {
        let size = |surface: &Surface| count(surface.items.len(), "definition");
        let tools = |it: &Surface| count(it.of_kind(ItemKind::Tool).count(), "tool");
        let is_empty = self.surface.iter().all(|it| it.items.is_empty());
        let listed = |name, step, detail: Option<String>| match detail {
            None => Check::not_run(name, "The server was not started"),
            Some(_) if is_empty => Check::not_run(name, "The server listed nothing"),
            Some(detail) => self.of_row(name, step, &detail),
        };
        let looked_up = |name, step, how: &Option<(Coverage, String)>| {
            let unpublished = (Coverage::NotRun, "It is not from a registry".to_owned());
            let (status, detail) = how.clone().unwrap_or(unpublished);
            Check { status, optional: true, ..self.of_row(name, step, &detail) }
        };
        let surface = self.surface.as_ref();
        vec![
            listed("declared-risk", Step::Inventory, surface.map(tools)),
            listed("poisoning", Step::Poisoning, surface.map(size)),
            listed("clean-output", Step::Staging, surface.map(|_| "While it listed".to_owned())),
            self.keys(),
            self.reach(),
            self.divergence(drift),
            looked_up("provenance", Step::Provenance, &self.provenance),
            looked_up("advisories", Step::Updates, &self.advisories),
        ]
    }

    fn of_row(&self, name: &str, step: Step, detail: &str) -> Check {
        let is_its =
            |it: &&Finding| step != Step::Updates || it.rule == vetgate_advisory::ADVISORY_RULE;
        let findings: Vec<_> = self.of_step(step).filter(is_its).cloned().collect();
        let check = Check::ran(name, &findings, detail);
        // A step can fail without a finding, as for an untrusted publisher.
        // A review that stopped before staging has its cause counted in an earlier check.
        let mut failures = self.row(step).into_iter().flat_map(|row| &row.failures);
        let has_failed =
            failures.any(|it| it.local_fix.as_deref() != Some(vetgate_review::REVIEW_AGAIN));
        Check { errors: check.errors.max(has_failed.into()), ..check }
    }

    fn keys(&self) -> Check {
        let name = "embedded-keys";
        let Some(search) = self.reading.as_ref().map(|it| &it.keys).filter(|it| it.own_files > 0)
        else {
            return Check::not_run(name, NOT_READ);
        };
        let mut check = Check::ran(name, &search.findings, "Its own files");
        if search.dependency_files > 0 {
            check.detail += ", and its dependencies'";
        }
        if !search.unread.is_empty() {
            check.status = Coverage::Partly;
            check.detail += &format!("; {} could not be read", count(search.unread.len(), "file"));
        }
        check
    }

    fn reach(&self) -> Check {
        let name = "capabilities";
        let Some(report) = self.report() else {
            let why = if self.reading.is_some() { "No source could be parsed" } else { NOT_READ };
            return Check::not_run(name, why);
        };
        let mut check = Check::ran(name, &[], &count(report.files_read, "source file"));
        check.warnings = report.self_updates.len();
        let is_unread = |it| !matches!(it, Reason::Minified | Reason::Bundled | Reason::Missing);
        let unread = || report.unreadable.iter().filter(|it| is_unread(it.reason));
        let gap = match unread().find(|it| it.package.is_none()) {
            Some(own) => Some(format!("it has {}", own.reason)),
            None => self.lacks_dependencies.then(|| "no dependency was installed".to_owned()),
        };
        if let Some(gap) = gap {
            (check.status, check.detail) = (Coverage::Partly, format!("{}; {gap}", check.detail));
        }
        if unread().any(|it| it.package.is_some()) {
            check.detail += "; some dependencies have code that could not be read";
        }
        if check.warnings > 0 {
            check.detail += "; it can fetch more code";
        }
        check
    }

    fn divergence(&self, drift: &[Finding]) -> Check {
        let (name, reach, declared) = ("drift", self.reach(), self.declared());
        if reach.status == Coverage::NotRun {
            return Check::not_run(name, &reach.detail);
        }
        let found = count(drift.len(), "divergence");
        let (status, detail) = match &self.surface {
            None => (Coverage::Partly, format!("{found}; its tools' annotations were not seen")),
            Some(_) if !declared.problems.is_empty() => {
                (Coverage::Partly, format!("{found}; a manifest could not be compared"))
            }
            Some(_) if declared == Declared::default() => {
                (reach.status, "It declares nothing to compare with".to_owned())
            }
            Some(_) => (reach.status, found),
        };
        Check { status, ..Check::ran(name, drift, &detail) }
    }
}
