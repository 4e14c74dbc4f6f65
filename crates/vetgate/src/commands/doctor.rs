use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use serde::Serialize;
use serde_json::json;
use vetgate_clients::{Entry, Inside, Launch};
use vetgate_files::{SYSTEM_PATH, find_program, search_path};
use vetgate_gate::{AttachError, Case, inspect};
use vetgate_model::text::count;
use vetgate_model::{ItemKind, Subject};
use vetgate_report::paragraph;
use vetgate_state::{Declared, Denial, Reuse, Workspace};
use vetgate_subject::{Code, masked_command};

use crate::client_files::{Search, short};
use crate::context::Context;
use crate::examining::start_failure;
use crate::options::{Output, Timeout};
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Doctor {
    /// The servers to look at [default: all]
    names: Vec<String>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Mark {
    Ok,
    /// Not checked, or worth knowing.
    Note,
    Fail,
}

#[derive(Serialize)]
struct Check {
    /// Empty for what concerns every server.
    name: String,
    result: Mark,
    message: String,
}

type Findings = Vec<(Mark, String)>;

impl Doctor {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (workspace, mut checks) = (&context.workspace, Vec::new());
        let mut add = |name: &str, findings: Findings| {
            checks.extend(findings.into_iter().map(|(result, message)| Check {
                name: name.to_owned(),
                result,
                message,
            }));
        };
        let (mut entries, mut general) = (Vec::new(), Findings::new());
        for file in Search::MACHINE.find(workspace)?.files {
            let (found, problems) = file
                .read()
                .map_or_else(|it| (Vec::new(), vec![it]), |it| (it.entries, it.problems));
            entries.extend(found);
            general.extend(problems.iter().map(|it| {
                (Mark::Fail, format!("{it}; {} may start no server from it", file.client.name))
            }));
        }
        if !matches!(workspace.places.stopped(), Ok(None)) {
            general.push((
                Mark::Fail,
                "Every gate is stopped. Undo that with: vetgate resume".to_owned(),
            ));
        }
        let is_known = |name: &&String| {
            workspace.named(name).next().is_some() || entries.iter().any(|it| it.name == **name)
        };
        if let Some(name) =
            self.names.iter().find(|name| !is_known(name)).filter(|_| general.is_empty())
        {
            bail!(workspace.unknown(name));
        }
        add("", general);
        let is_meant = |name: &String| self.names.is_empty() || self.names.contains(name);
        for entry in entries.iter().filter(|it| {
            is_meant(&it.name) || workspace.wrapped_for(it).is_some_and(|it| is_meant(&it.handle))
        }) {
            add(&entry.name, in_client(entry, workspace));
        }
        for declared in workspace.servers.iter().filter(|it| is_meant(&it.name)) {
            add(&declared.name, self.at_gate(declared, workspace));
        }
        self.print(&checks)?;
        Ok(Answer::from_yes(checks.iter().all(|it| it.result != Mark::Fail)))
    }

    fn print(&self, checks: &[Check]) -> Result<()> {
        if self.output.is_json() {
            return console::print_json(&json!({ "checks": checks }));
        }
        if checks.is_empty() {
            return console::print_line("No MCP server was found.");
        }
        checks.iter().try_for_each(|Check { name, result, message }| {
            let mark = match result {
                Mark::Ok => "ok  ",
                Mark::Note => "note",
                Mark::Fail => "FAIL",
            };
            let text = if name.is_empty() { message.clone() } else { format!("{name}: {message}") };
            console::print(&format!(
                "{mark}  {}",
                paragraph(&text, 6, console::look()).trim_start()
            ))
        })
    }

    /// Goes the gate's way, and stops at the first thing that would stop it.
    fn at_gate(&self, declared: &Declared, workspace: &Workspace) -> Findings {
        let unknown = workspace.wrapped_as(&declared.name).flat_map(|it| it.unknown.clone());
        let unknown = Vec::from_iter(unknown).join(", ");
        let not_tried = (
            Mark::Note,
            format!(
                "not started here, since only its client has {unknown}; if that is a variable, is it set?"
            ),
        );
        let case =
            match workspace.located(declared).and_then(|located| Case::open(workspace, located)) {
                Ok(case) => case,
                Err(_) if !unknown.is_empty() => return vec![not_tried],
                Err(error) => return vec![(Mark::Fail, error.to_string())],
            };
        let admission = case.decide();
        let mut findings = Findings::new();
        if let Code::Package(request) = &case.located.candidate.code
            && let Err(error) = vetgate_source::find_tools(request.ecosystem, &search_path())
        {
            findings.push((
                if admission.admitted().is_some() { Mark::Note } else { Mark::Fail },
                error.to_string(),
            ));
        }
        match admission.admitted() {
            None if admission.word() == "curated" => {
                findings.push((Mark::Note, case.explain(admission)))
            }
            None => findings.push((Mark::Fail, case.explain(admission))),
            Some(_) if !unknown.is_empty() => findings.push(not_tried),
            Some(subject) => findings.extend(self.start(&case, subject)),
        }
        findings.extend(denials(&case));
        findings
    }

    fn start(&self, case: &Case, subject: &Subject) -> Findings {
        let (located, reuse) = (&case.located, Reuse::ForReview(Some(&subject.artifact)));
        match console::with_progress(|progress| {
            inspect(case, reuse, self.timeout.duration(), progress)
        }) {
            Ok(inspection) => {
                let live = &inspection.pin.subject.surface;
                let tools = count(live.of_kind(ItemKind::Tool).count(), "tool");
                let how =
                    if subject.launch.guards.sandbox.is_some() { " in its sandbox" } else { "" };
                let mut findings = vec![(Mark::Ok, format!("starts{how}, and lists {tools}"))];
                findings.extend(inspection.warnings.iter().map(|it| (Mark::Note, it.clone())));
                let changed = vetgate_surface::changes(&subject.surface, live)
                    .iter()
                    .filter(|it| it.after.is_some())
                    .count();
                let accept = located.command("accept", "");
                findings.extend((changed > 0).then(|| {
                    (
                        Mark::Note,
                        format!("{} differ from its pin. See: {accept}", count(changed, "item")),
                    )
                }));
                findings
            }
            Err(AttachError::Start { failure, skipped }) => {
                let mut lines = start_failure(&failure, &skipped, located, false);
                if let (Code::Package(request), Ok(start)) = (
                    &located.candidate.code,
                    case.workspace.open(&located.candidate, &subject.artifact),
                ) {
                    let repair = located.command("install", "--repair");
                    let range = vetgate_source::engine_mismatch(&start, request);
                    lines.extend(range.map(|range| {
                        format!(
                            "It asks for Node {range}. Put one first on PATH, and run: {repair}"
                        )
                    }));
                }
                vec![(Mark::Fail, lines.join("\n"))]
            }
            Err(error) => vec![(Mark::Fail, error.to_string())],
        }
    }
}

/// What its sandbox has denied it under this launch, each with the line that would allow it.
fn denials(case: &Case) -> Findings {
    let denials = match case.workspace.places.denials(&case.located) {
        Ok(denials) => denials,
        Err(error) => return vec![(Mark::Note, error.to_string())],
    };
    let line = |denial: &Denial| denial.explained(&case.located);
    let appeared = case.workspace.places.appeared(&case.located).unwrap_or_default();
    let appeared = appeared.iter().filter(|it| Path::new(it).symlink_metadata().is_ok());
    let appeared = appeared.map(|path| vetgate_confine::appearance(path));
    let remediate = case.located.command("remediate", "--grant-observed");
    let offer = denials
        .iter()
        .any(|it| it.want.is_some())
        .then(|| format!("to have those lines proposed: {remediate}"));
    denials.iter().map(line).chain(offer).chain(appeared).map(|text| (Mark::Note, text)).collect()
}

/// What keeps the client from starting the entry at all.
fn in_client(entry: &Entry, workspace: &Workspace) -> Findings {
    let (client, place) =
        (entry.client, format!("{}:{}", short(&entry.file, workspace), entry.line));
    let (mut findings, gated) = (Findings::new(), entry.gated());
    if entry.disabled {
        findings.push((Mark::Note, format!("it is disabled at {place}")));
    }
    if let Launch::Stdio(stdio) = &entry.launch
        && client.variables_in(&stdio.command).is_empty()
    {
        let (program, shown) =
            (&stdio.command, masked_command(std::slice::from_ref(&stdio.command)));
        let base = entry
            .project_folder()
            .unwrap_or(&workspace.host.cwd)
            .join(stdio.cwd.as_deref().unwrap_or(""));
        let is_path = program.contains(std::path::is_separator);
        let path = stdio.env.get("PATH").map_or_else(search_path, Into::into);
        let fix = if gated.is_some() && Path::new(program).is_absolute() {
            "; to mend that: vetgate protect"
        } else {
            ""
        };
        if !(if is_path {
            base.join(program).exists()
        } else {
            find_program(program, &path).is_some()
        }) {
            findings.push((Mark::Fail, format!("{place} starts {shown}, which is not found{fix}")));
        } else if client.is_desktop
            && cfg!(unix)
            && !is_path
            && find_program(program, SYSTEM_PATH.as_ref()).is_none()
        {
            findings.push((
                Mark::Note,
                format!(
                    "{} may not find {shown}: a desktop's PATH is often only {SYSTEM_PATH}",
                    client.name
                ),
            ));
        }
    }
    match gated.map(|it| it.inside) {
        None if entry.launch != Launch::Unspecified => {
            findings.push((
                Mark::Note,
                format!(
                    "{place} is outside the gate, so it was not started. To try it: vetgate protect"
                ),
            ));
        }
        Some(Inside::Named(name)) if workspace.named(&name).next().is_none() => {
            findings.push((Mark::Fail, format!("{place}: {}", workspace.unknown(&name))));
        }
        _ => {}
    }
    findings
}
