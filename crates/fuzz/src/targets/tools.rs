//! What a server lists, and what is made of it.

use serde_json::Value;
use vetgate_catalog::Catalog;
use vetgate_model::risk::Confidence;
use vetgate_model::{Change, ItemKey, ItemKind, Surface};
use vetgate_report::{Look, changes_text, findings_text};
use vetgate_risk::{Context, Definition, Field, Profile};
use vetgate_scan::Scanner;
use vetgate_schema::Schema;
use vetgate_surface::{Judgement, Observation, is_intact, judge, learn, revised_surface};

use crate::check::{apart, inert, or_inert};
use crate::input::{NOW, decoded, halves, json, text};

const LOOK: Look = Look { width: 80, colour: false };

fn pair(bytes: &[u8]) -> Option<(Value, Value)> {
    let (first, second) = halves(bytes)?;
    json(first).zip(json(second))
}

pub(super) fn tool_list(bytes: &[u8]) -> Option<()> {
    let file = decoded(bytes)?;
    let catalog = or_inert(Catalog::parse_any(&file))?;
    let lines = file.matches('\n').count() + 1;
    for entry in catalog.entries.iter().chain(&catalog.greeting) {
        assert!(entry.place.line <= lines);
        apart(&file, entry.range.clone());
        let Some(definition) = json(&entry.json) else { continue };
        let findings = Scanner::new().scan_item(&ItemKey::new(entry.kind, "notes"), &definition);
        inert(findings_text(&findings, &[], LOOK));
        for finding in findings {
            assert!(definition.pointer(&finding.pointer).is_some(), "{}", finding.pointer);
            let place = entry.locate(&file, &finding.pointer, finding.span);
            assert!(
                place.is_none_or(|it| entry.place.line <= it.start.line && it.end.line <= lines)
            );
        }
    }
    Some(())
}

/// A tool, and the arguments of a call.
pub(super) fn tool_call(bytes: &[u8]) -> Option<()> {
    let (tool, arguments) = halves(bytes)?;
    let profile = Profile::of(&Definition::parse(ItemKind::Tool, tool).ok()?);
    let (tool, context) = (vetgate_model::json::parse_unambiguous(tool).ok()?, Context::default());
    let rated = profile.rate(&context);
    let from_value = Profile::of(&Definition::of(ItemKind::Tool, &tool)).rate(&context);
    assert_eq!(from_value.assessment.risk, rated.assessment.risk);
    rated.findings.iter().for_each(|it| inert(&it.message));

    let (schema, given) = (tool.get("inputSchema")?, json(arguments)?);
    let call = profile.judge_call(&given, &context);
    inert(&call.reason);
    // An action that is not understood is destructive, whatever the tool.
    let is_sure = call.assessment.why(Field::Destructive).confidence > Confidence::Low;
    assert!(
        rated.assessment.risk.destructive || !(is_sure && call.assessment.risk.destructive),
        "{}",
        call.reason
    );
    for (header, _) in
        vetgate_remote::mirrored_arguments(schema, serde_json::from_str(arguments).ok())
    {
        assert!(vetgate_net::is_header_name(&header));
    }
    Some(())
}

/// A schema, and a value.
pub(super) fn schema(bytes: &[u8]) -> Option<()> {
    let (schema, value) = pair(bytes)?;
    let compiled = Schema::compile(&schema);
    compiled.unchecked().into_iter().for_each(inert);
    let fits = or_inert(compiled.check_result(&value)).is_some();
    let mut sorted = value;
    sorted.sort_all_objects();
    assert_eq!(compiled.check_result(&sorted).is_ok(), fits);
    Some(())
}

/// One tool, as two starts list it.
pub(super) fn surface(bytes: &[u8]) -> Option<()> {
    let ((first, second), key) = (pair(bytes)?, ItemKey::new(ItemKind::Tool, "notes"));
    let start = |definition: &Value, zone: &str, home: &str| Observation {
        listing: [(key.clone(), definition.clone())].into(),
        at: NOW,
        time_zone: Some(zone.to_owned()),
        paths: vec![home.to_owned()],
    };
    let one = start(&first, "Pacific/Kiritimati", "/tmp/one");
    let surface = learn(&one, &start(&second, "Pacific/Pago_Pago", "/tmp/two"), None).surface;
    let stored: Surface =
        serde_json::from_value(serde_json::json!(surface)).expect("it reads back");
    assert!(is_intact(&stored));
    for live in [&first, &second] {
        assert_ne!(judge(&stored, &key, live), Judgement::Changed, "{stored:?}");
    }
    let changes = [Change { key: key.clone(), before: Some(first), after: Some(second.clone()) }];
    inert(changes_text(&changes, LOOK));
    let revised = revised_surface(&learn(&one, &one, None).surface, &changes);
    assert!(is_intact(&revised));
    assert_ne!(judge(&revised, &key, &second), Judgement::Changed, "{revised:?}");
    Some(())
}

pub(super) fn model_answer(bytes: &[u8]) -> Option<()> {
    let opinion = or_inert(crate::answer::read(text(bytes)?))?;
    let again = serde_json::json!(opinion);
    assert_eq!(crate::answer::validate(&again), Ok(opinion));
    Some(())
}
