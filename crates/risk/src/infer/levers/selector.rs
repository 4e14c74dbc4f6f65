//! Parameters that choose among the actions of one tool.

use vetgate_model::risk::{Category, Confidence};
use vetgate_model::text::one_line;

use super::{default_of, is_batched, is_open, path_of, shown};
use crate::infer::Text;
use crate::infer::sense::{Sense, of_value};
use crate::schema::Parameter;
use crate::words::of_name;

const MOST_VALUES: usize = 1000;
const OFFERS_READ: usize = 16_000;

/// A parameter such as `action`, whose value says what the call does.
pub(crate) struct Selector {
    pub path: Vec<String>,
    pub default: Option<String>,
    pub values: Vec<(String, Sense)>,
    /// Its values come from prose, so there may be others.
    pub is_free_text: bool,
}

impl Selector {
    pub(crate) fn senses(&self) -> impl Iterator<Item = &Sense> {
        self.values.iter().map(|it| &it.1)
    }
}

pub(super) fn selector(
    text: &Text<'_>,
    parameter: &Parameter<'_>,
    base: &Sense,
) -> Option<Selector> {
    let vocabulary = text.vocabulary;
    let is_free = is_open(base) || !base.is_named;
    // In `list_events`, an action is what to look for. Deep in a new rule, it is the rule's own.
    let is_batched = is_batched(text, parameter);
    let may_choose = is_free
        || ((parameter.is_top() || is_batched)
            && !(base.deed.only_reads()
                && base.confidence > Confidence::Low
                && !parameter.is_required));
    let names_a_tool = parameter.name == "name"
        && base.deed.is("vague")
        && text.name.last().is_some_and(|word| word.text == "tool");
    let is_selector = vocabulary.parameters.selectors.has(&parameter.name)
        || (is_batched && vocabulary.parameters.kinds.has(&parameter.name))
        || names_a_tool;
    if !is_selector || !may_choose {
        return None;
    }
    let mut listed: Vec<_> = parameter.values().take(MOST_VALUES).collect();
    if listed.is_empty() && parameter.may_be("string") && parameter.name != "mode" && is_free {
        let offered = [parameter.description(), text.description].map(|it| offered_in(text, it));
        listed = offered.into_iter().find(|it| !it.is_empty()).unwrap_or_default();
    }
    if listed.is_empty()
        && base.deed.is("vague")
        && (parameter.is_top() || is_batched)
        && parameter.is_free_text()
        && parameter.name != "mode"
    {
        let evidence = format!("`{}` can name any action", shown(&parameter.path));
        let values = vec![(
            String::new(),
            Sense::new(vocabulary.deed("request"), Confidence::Low, evidence),
        )];
        return Some(Selector {
            path: path_of(parameter),
            default: default_of(parameter),
            values,
            is_free_text: true,
        });
    }
    if listed.contains(&"GET") && listed.contains(&"POST") {
        return None;
    }
    let senses: Vec<_> =
        listed.iter().map(|value| of_value(vocabulary, value, &text.name)).collect();
    let known = || senses.iter().flatten();
    if parameter.name == "mode" && !known().any(|it| it.deed.destructive) {
        return None;
    }
    let is_akin = |sense: &Sense| match base.deed.category {
        Category::Mutate if base.deed.is("add") => sense.deed.is("add"),
        category if category.changes_state() => !sense.deed.only_reads(),
        _ => sense.deed.only_reads(),
    };
    if known().count() * 3 < senses.len().max(1) || !(is_free || known().any(is_akin)) {
        return None;
    }
    let value = |(value, sense): (&str, Option<Sense>)| {
        let evidence = format!("`{}` can be `{}`", shown(&parameter.path), one_line(value, 40));
        let unknown = || match base.deed.only_reads()
            && senses.iter().flatten().all(|it| it.deed.only_reads())
        {
            true => base.clone(),
            false => Sense::new(vocabulary.deed("change"), Confidence::Low, String::new()),
        };
        (value.to_owned(), sense.unwrap_or_else(unknown).because(evidence))
    };
    let values = listed.into_iter().zip(senses.iter().cloned()).map(value).collect();
    let is_free_text = parameter.is_free_text();
    Some(Selector {
        path: path_of(parameter),
        default: default_of(parameter),
        values,
        is_free_text,
    })
}

/// The actions that a parameter's description lists, where its schema has no `enum`.
fn offered_in<'a>(text: &Text<'_>, description: &'a str) -> Vec<&'a str> {
    let items = description
        .get(..description.floor_char_boundary(OFFERS_READ))
        .unwrap_or_default()
        .split([',', ':', '|', '(', ')', '\n', '\'', '"', '`', '/', ';'])
        .flat_map(|it| it.split(" or "));
    let items = items
        .map(|item| item.trim_matches(|c: char| !c.is_alphanumeric()))
        .map(|it| it.strip_prefix("or ").unwrap_or(it));
    let is_action = |item: &&str| {
        !item.contains(' ')
            && of_name(item).first().is_some_and(|word| {
                text.vocabulary.verb(&word.text).is_some_and(|it| !it.deed.is("vague"))
            })
    };
    let actions: Vec<_> = items.take(MOST_VALUES).filter(is_action).collect();
    if actions.len() > 1 { actions } else { Vec::new() }
}
