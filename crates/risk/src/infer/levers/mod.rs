//! The parameters through which a call chooses how much harm it does.

mod carrier;
mod flag;
mod selector;

use vetgate_model::risk::Confidence;
use vetgate_model::text::one_line;

pub(crate) use carrier::Carrier;
use carrier::carrier;
use flag::flag;
pub(crate) use flag::{Flag, FlagKind};
pub(crate) use selector::Selector;
use selector::selector;

use super::Text;
use super::guesses::{Guess, guess};
use super::sense::Sense;
use crate::node::Node;
use crate::schema::{Parameter, has_too_many_spellings, plain_name};

/// Each is sought among all of a call's arguments.
const MOST_LEVERS: usize = 256;

#[derive(Default)]
pub(crate) struct Levers {
    pub selectors: Vec<Selector>,
    pub carriers: Vec<Carrier>,
    pub flags: Vec<Flag>,
    pub guesses: Vec<Guess>,
}

fn shown<T: AsRef<str>>(path: &[T]) -> String {
    one_line(path.last().map(AsRef::as_ref).unwrap_or_default(), 40)
}

pub(super) fn path_of(parameter: &Parameter<'_>) -> Vec<String> {
    parameter.path.iter().map(|key| (*key).to_owned()).collect()
}

fn default_of(parameter: &Parameter<'_>) -> Option<String> {
    parameter.default().and_then(Node::as_text).map(str::to_owned)
}

/// The levers, and what is left of `base` once they are known.
pub(super) fn find(text: &Text<'_>, base: Sense) -> (Option<Sense>, Levers) {
    let mut levers = Levers::default();
    if has_too_many_spellings(&text.parameters) {
        return unread(text, base);
    }
    for parameter in &text.parameters {
        if let Some(carrier) = carrier(text, parameter, &base) {
            levers.carriers.push(carrier);
        } else if let Some(selector) = selector(text, parameter, &base) {
            levers.selectors.push(selector);
        } else {
            levers.flags.extend(flag(text, parameter, &base));
            levers.guesses.extend(guess(text, parameter, &base));
        }
    }
    let Levers { selectors, carriers, flags, guesses } = &levers;
    if selectors.len() + carriers.len() + flags.len() + guesses.len() > MOST_LEVERS {
        return unread(text, base);
    }
    let has_choice =
        !levers.selectors.is_empty() || levers.carriers.iter().any(|it| it.worst.is_some());
    // "Create, update or delete" in a description only sums up the actions.
    let gives_way = is_open(&base)
        || base.deed.only_reads()
        || (!base.is_named && !levers.selectors.is_empty());
    (Some(base).filter(|_| !(has_choice && gives_way)), levers)
}

fn unread(text: &Text<'_>, base: Sense) -> (Option<Sense>, Levers) {
    let evidence = "its schema is past what vetgate reads".to_owned();
    let open = Sense::new(text.vocabulary.deed("request"), Confidence::Low, evidence);
    (Some(if base.deed.rank > open.deed.rank { base } else { open }), Levers::default())
}

/// Whether the verb leaves it to the arguments what is done.
pub(super) fn is_open(base: &Sense) -> bool {
    base.deed.is("vague") || base.deed.is("run")
}

/// Whether it belongs to each of several operations that one call carries out.
fn is_batched(text: &Text<'_>, parameter: &Parameter<'_>) -> bool {
    let batches = &text.vocabulary.parameters.batches;
    matches!(parameter.path[..], [owner, _] if batches.has(&plain_name(owner)))
}
