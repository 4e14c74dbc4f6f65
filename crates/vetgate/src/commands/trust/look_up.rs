use anyhow::{Result, bail};
use serde_json::{Value, json};
use vetgate_gate::Case;
use vetgate_model::text::one_line;
use vetgate_model::{Ecosystem, Naming, ServerId};
use vetgate_report::table;
use vetgate_trust::{Question, Repository, Standing};

use crate::context::Context;
use crate::options::Output;
use crate::{Answer, console};

pub(crate) fn standing_of(context: &Context, subject: &str) -> Result<Standing> {
    let (workspace, subject) = (&context.workspace, subject.trim());
    if let Some(declared) = workspace.named(subject).next() {
        let case = Case::open(workspace, workspace.located(declared)?)?;
        let opened = case
            .decide()
            .admitted()
            .and_then(|it| workspace.open(&case.located.candidate, &it.artifact).ok());
        return Ok(workspace.publisher_of(
            &case.located.candidate,
            opened.and_then(|it| it.repository).as_deref(),
        )?);
    }
    let package = match subject.starts_with('@') {
        true => Some(ServerId::package(Ecosystem::Npm, subject).to_string()),
        false => subject.starts_with("pkg:").then(|| subject.to_owned()),
    };
    let repository = Repository::parse(subject).filter(|_| package.is_none());
    let of_server = |id: &str| -> Result<Standing> {
        let server = ServerId::url(id);
        let view = workspace.publishers_for(&Question::default().server(&server, None))?;
        Ok(view.of_server(&server, None))
    };
    match (package, repository) {
        (Some(package), _) => {
            let name = package.to_lowercase().replace("%40", "@");
            // The registry takes these for one name, and so does the gate.
            let name = match Ecosystem::of_purl(&name).map(|it| it.0.registry().naming) {
                Some(Naming::Pep503) => name.replace(['_', '.'], "-"),
                _ => name,
            };
            let versionless = name
                .rsplit_once('@')
                .map(|it| it.0)
                .filter(|it| !it.ends_with('/'))
                .unwrap_or(&name);
            of_server(versionless)
        }
        (None, None) => of_server(subject),
        (None, Some(_)) if subject.is_empty() => bail!("give a repository as ORG/REPO"),
        (None, Some(given)) => {
            let word = (!subject.contains('/')).then_some(given.name.as_str());
            let question = word.into_iter().fold(Question::default(), Question::owner);
            let view = workspace.publishers_for(&question.owner(&given.owner))?;
            // One word is a publisher, if a list knows it.
            let publisher = word.filter(|it| view.place(it).is_some()).map(|owner| Repository {
                owner: owner.to_owned(),
                name: String::new(),
                ..given
            });
            Ok(view.of_repository(publisher.as_ref().unwrap_or(&given)))
        }
    }
}

pub(super) fn check(context: &Context, subject: &str, output: Output) -> Result<Answer> {
    let standing = standing_of(context, subject)?;
    if output.is_json() {
        console::print_json(&standing)?;
    } else {
        let head = format!(
            "{}: {}, {}",
            one_line(subject, 200),
            standing.tier_label(),
            standing.verdict.word()
        );
        let lines =
            [vec![head, format!("Reason: {}.", standing.reason)], standing.warnings()].concat();
        console::print_line(&lines.join("\n"))?;
    }
    Ok(Answer::from_yes(!standing.is_blocked()))
}

pub(super) fn list(context: &Context, output: Output) -> Result<Answer> {
    let view = context.workspace.publishers()?;
    let mut placed: Vec<_> =
        view.publishers().into_iter().filter_map(|name| Some((name, view.place(name)?))).collect();
    placed.sort_by_key(|it| std::cmp::Reverse(it.1.tier));
    let (mut rows, mut objects) = (Vec::new(), Vec::new());
    for (name, placed) in placed {
        let (list, stale) = (placed.listed.map(|it| it.1.name.as_str()), view.staleness(name));
        let source = list.filter(|_| !placed.is_override).unwrap_or("override");
        let (listed, reviewed) =
            (placed.listed.map(|it| it.0), view.listing(name).map(|it| it.last_reviewed));
        let was = listed.filter(|_| placed.is_override).map(|tier| format!("listed as {tier}"));
        let notes: Vec<_> =
            was.into_iter().chain(stale.iter().map(|why| format!("stale: {why}"))).collect();
        rows.push(vec![
            name.to_owned(),
            placed.tier.to_string(),
            source.to_owned(),
            notes.join("; "),
        ]);
        objects.push(json!({ "publisher": name, "tier": placed.tier, "source": source, "listedTier": listed, "lastReviewed": reviewed, "stale": stale }));
    }
    match output.is_json() {
        true => console::print_json(&json!({ "publishers": objects }))?,
        false => {
            console::print(&table(&["PUBLISHER", "TIER", "FROM", "NOTES"], &rows, console::look()))?
        }
    }
    let ignored =
        view.overlay.tiers.keys().filter(|name| view.place(name).is_none_or(|it| !it.is_override));
    ignored.for_each(|name| {
        console::say(&format!(
            "warning: your override of {} is ignored: policy forbids upgrades",
            one_line(name, 80)
        ))
    });
    Ok(Answer::Yes)
}

/// The keys are the standard's. Only a tier that a list has elevated has evidence to show.
pub(crate) fn evidence_of(context: &Context, publisher: &str) -> Result<Value> {
    let (view, publisher) = (context.workspace.publishers()?, publisher.trim().to_lowercase());
    let has_evidence = |name: &str| {
        let listed = view.place(name).and_then(|it| it.listed);
        listed.is_some_and(|(tier, list)| tier.is_elevated() && list.publishers.contains_key(name))
    };
    let placed = view.place(&publisher).filter(|_| has_evidence(&publisher));
    if let Some((placed, (tier, list))) = placed.and_then(|it| Some((it, it.listed?)))
        && let Some(content) = context.workspace.evidence(list, &publisher)?
    {
        return Ok(json!({
            "found": true, "publisher": publisher, "tier": tier, "override": placed.is_override.then_some(placed.tier),
            "last_reviewed": list.publishers.get(&publisher).map(|it| it.last_reviewed),
            "stale": view.staleness(&publisher), "list": list.name, "content": content,
        }));
    }
    let available: Vec<_> =
        view.publishers().into_iter().filter(|name| has_evidence(name)).collect();
    Ok(json!({ "found": false, "publisher": one_line(&publisher, 120), "available": available }))
}

pub(super) fn evidence(context: &Context, publisher: &str, output: Output) -> Result<Answer> {
    let report = evidence_of(context, publisher)?;
    let text = |key| report.get(key).and_then(Value::as_str);
    match (output.is_json(), text("content")) {
        (true, _) => console::print_json(&report)?,
        (false, Some(content)) => {
            console::print_line(content.trim_end())?;
            text("stale")
                .into_iter()
                .for_each(|why| console::say(&format!("This trust is stale: {why}.")));
        }
        (false, None) => {
            let names = report.get("available").and_then(Value::as_array).into_iter().flatten();
            let names: Vec<_> = names.filter_map(Value::as_str).collect();
            console::print_line(&format!(
                "found: false\n{} has no evidence. These have: {}",
                one_line(publisher, 120),
                names.join(", ")
            ))?;
        }
    }
    Ok(Answer::Yes)
}
