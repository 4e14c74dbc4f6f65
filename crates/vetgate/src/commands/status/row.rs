//! One server's line of `status`. Making it starts and contacts nothing.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use vetgate_clients::{Entry, Inside};
use vetgate_gate::{Admission, Case};
use vetgate_model::text::count;
use vetgate_model::{ArtifactKind, Digest, PackageRequest, ServerId, Subject, Verdict};
use vetgate_source::SourceError;
use vetgate_state::{Declared, Layer, Ticket, Workspace};
use vetgate_subject::{Code, masked_command};
use vetgate_trust::Standing;

use crate::client_files::{Search, short};
use crate::commands::protect::Lapse;
use crate::commands::upgrade::update_for;
use crate::context::Context;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::commands) struct Row {
    pub(super) name: String,
    layer: Option<Layer>,
    file: String,
    /// The clients in which it is wrapped.
    clients: Vec<&'static str>,
    server: Option<ServerId>,
    publisher: Option<Standing>,
    state: &'static str,
    admitted: bool,
    verdict: Option<Verdict>,
    code: Option<String>,
    /// Its version, or what is held in place of one.
    pin: Option<String>,
    /// A later version.
    update: Option<String>,
    /// Whether a registry has answered within a day. `None` for what is no pinned package.
    pub(super) update_checked: Option<bool>,
    subject: Option<Digest>,
    installed: bool,
    data: Option<String>,
    /// Calls that wait for a person.
    waiting: usize,
    /// The command to type.
    next: Option<String>,
    message: String,
    /// What needs the user's attention.
    notes: Vec<String>,
    #[serde(skip)]
    pub(super) request: Option<PackageRequest>,
}

pub(in crate::commands) fn rows(context: &Context, names: &[String]) -> Result<Vec<Row>> {
    let mut tickets = context.workspace.places.tickets_as(Ticket::without_arguments)?;
    tickets.retain(|it| it.answer.is_none() && it.expires > Timestamp::now());
    let workspace = &context.workspace;
    let mut rows = Vec::from_iter(
        context.entries(names)?.into_iter().map(|it| Row::of(context, it, &tickets)),
    );
    let files = Search::MACHINE.find(workspace)?.files;
    let entries = files.iter().filter_map(|file| file.read().ok()).flat_map(|it| it.entries);
    for entry in entries.filter(|it| !it.disabled) {
        let Some(lapse) = Lapse::of(&entry) else { continue };
        let name = started_by(&entry, workspace);
        for row in rows.iter_mut().filter(|row| Some(&row.name) == name.as_ref()) {
            row.note_lapse(lapse, &entry, workspace);
        }
    }
    Ok(rows)
}

fn started_by(entry: &Entry, workspace: &Workspace) -> Option<String> {
    match entry.gated()?.inside {
        Inside::Named(name) => Some(name),
        _ => Some(workspace.wrapped_for(entry)?.handle.clone()),
    }
}

impl Row {
    fn of(context: &Context, declared: &Declared, tickets: &[Ticket]) -> Self {
        let (workspace, name) = (&context.workspace, &declared.name);
        let mut row = Self {
            name: name.clone(),
            layer: Some(declared.layer),
            file: declared.file.display().to_string(),
            clients: workspace.wrapped_as(name).map(|it| it.entry.client.id).collect(),
            state: "broken",
            ..Self::default()
        };
        match workspace
            .located(declared)
            .and_then(|located| Case::open(&workspace.narrowed_to(&declared.name), located))
        {
            Ok(case) => row.fill(&case, tickets),
            Err(error) => row.message = format!("{name}: {error}"),
        }
        let needs_client = workspace.wrapped_as(name).any(|it| !it.unknown.is_empty());
        match row.state {
            "broken" if needs_client => (row.state, row.next) = ("unknown", None),
            "new" if needs_client => row.next = None,
            "broken" => {
                row.next =
                    Some(format!("vetgate doctor {}", masked_command(std::slice::from_ref(name))))
            }
            _ => {}
        }
        if needs_client && !row.admitted {
            row.notes.push(format!("{name} attaches when its client starts it, since only that has all of its settings."));
        }
        row
    }

    fn note_lapse(&mut self, lapse: Lapse, entry: &Entry, workspace: &Workspace) {
        let place = format!("{}:{}", short(&entry.file, workspace), entry.line);
        let what = match lapse {
            Lapse::Gone => format!("is gone, so {} cannot start it", entry.client.name),
            Lapse::InCache => "is in a cache, and goes when that is cleaned".to_owned(),
        };
        let text = format!("{}: the vetgate that {place} names {what}.", self.name);
        self.next = Some("vetgate protect".to_owned());
        if lapse == Lapse::Gone && self.is_plain() {
            (self.state, self.admitted, self.message) = ("broken", false, text);
        } else {
            self.notes.push(text);
        }
    }

    /// Whether its state needs no explanation.
    fn is_plain(&self) -> bool {
        self.admitted || matches!(self.state, "new" | "curated" | "unknown")
    }

    fn fill(&mut self, case: &Case, tickets: &[Ticket]) {
        let (admission, workspace, located) = (case.decide(), &case.workspace, &case.located);
        let (name, candidate) = (&located.name, &located.candidate);
        (self.server, self.publisher) =
            (Some(candidate.server.clone()), case.records.publisher.clone());
        (self.data, self.verdict) =
            (Some(workspace.places.data(candidate).display().to_string()), case.verdict());
        (self.state, self.message) = (admission.word(), case.explain(admission));
        let Some(subject) = admission.admitted() else {
            self.next = match admission {
                Admission::Unapproved(_) => Some(located.command("review", "")),
                Admission::Held(_) | Admission::New | Admission::Unconfirmed(_) => {
                    Some(located.command("attach", ""))
                }
                _ => None,
            };
            return;
        };
        (self.code, self.subject) = (Some(subject.artifact.label()), Some(subject.digest.clone()));
        (self.pin, self.notes) = (Some(pin_word(subject)), case.start_warnings(admission, &[]));
        if matches!(admission, Admission::Pinned(_)) {
            self.message = format!("{name} {}.", case.cause(admission));
        }
        self.look_for_update(case, subject);
        let withheld =
            workspace.places.withheld(candidate, &subject.surface.digest).unwrap_or_default();
        if !withheld.is_empty() {
            let (changes, accept) =
                (count(withheld.len(), "change"), located.command("accept", ""));
            self.notes.push(format!("{name} has {changes} withheld. See: {accept}"));
            self.next = Some(accept);
        }
        self.waiting = tickets.iter().filter(|it| it.call.subject == subject.digest).count();
        if self.waiting > 0 {
            self.notes.push(format!(
                "{name} has {} waiting for your answer.",
                count(self.waiting, "call")
            ));
            self.next = Some("vetgate pending".to_owned());
        }
        self.open_store(case, subject);
    }

    fn look_for_update(&mut self, case: &Case, subject: &Subject) {
        let (Code::Package(request), Some(version)) =
            (&case.located.candidate.code, subject.artifact.version())
        else {
            return;
        };
        let check = case.workspace.places.last_update_check(request);
        (self.request, self.update_checked) =
            (Some(request.clone()), Some(check.is_fresh(Timestamp::now())));
        self.update = check.answer.and_then(|(_, newest)| update_for(request, version, &newest));
        self.next = self.update.as_ref().map(|_| case.located.command("upgrade", ""));
    }

    fn open_store(&mut self, case: &Case, subject: &Subject) {
        let located = &case.located;
        match case.workspace.open(&located.candidate, &subject.artifact) {
            Ok(start) => match case.distrust_of(start.repository.as_deref()) {
                Ok(Some(standing)) => {
                    let admission = Admission::Untrusted(&standing);
                    (self.state, self.message, self.installed) =
                        (admission.word(), case.explain(admission), true);
                    (self.publisher, self.next) = (Some(standing), None);
                }
                _ => (self.admitted, self.installed) = (true, true),
            },
            Err(SourceError::NotInstalled) => self.admitted = true,
            Err(error @ SourceError::Tampered { .. }) => {
                (self.state, self.message) = ("tampered", case.tampered(&error));
                self.next = Some(located.command("install", "--repair"));
            }
            Err(error) => {
                (self.state, self.message) = ("broken", format!("{}: {error}", located.name))
            }
        }
    }

    pub(super) fn cells(&self) -> Vec<String> {
        let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
        let update = self.update.as_ref().map(|it| format!(" ({it} is out)")).unwrap_or_default();
        vec![
            self.name.clone(),
            or_dash(self.publisher.as_ref().map(Standing::tier_label)),
            or_dash(self.verdict.map(|it| it.to_string())),
            self.state.to_owned(),
            or_dash(self.pin.clone()),
            self.next.clone().unwrap_or_default() + &update,
        ]
    }

    /// What the cells do not tell.
    pub(super) fn remarks(&self, is_asked_for: bool) -> Vec<String> {
        let message = (is_asked_for || !self.is_plain()).then(|| self.message.clone());
        message.into_iter().chain(self.notes.clone()).collect()
    }
}

fn pin_word(subject: &Subject) -> String {
    String::from(match &subject.artifact.kind {
        _ if subject.launch.dev => "dev",
        ArtifactKind::Packages { .. }
        | ArtifactKind::Git { .. }
        | ArtifactKind::Image { .. }
        | ArtifactKind::Bundle { .. } => subject.artifact.version().unwrap_or_default(),
        ArtifactKind::Local { .. } => "local files",
        ArtifactKind::Remote { .. } => "URL",
        ArtifactKind::Unpinned { .. } => "launch only",
    })
}
