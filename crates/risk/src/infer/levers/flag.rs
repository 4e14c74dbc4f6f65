//! Parameters that force a call, widen it, or name a file to write.

use vetgate_model::risk::{BlastRadius, Confidence};

use super::{is_batched, path_of, shown};
use crate::assessment::Why;
use crate::infer::Text;
use crate::infer::sense::Sense;
use crate::node::Node;
use crate::schema::Parameter;
use crate::words::of_name;

/// Saving is what these are for, so their output path counts even where it is optional.
const SAVING_VERBS: [&str; 3] = ["download", "export", "convert"];

pub(crate) struct Flag {
    pub path: Vec<String>,
    pub kind: FlagKind,
    pub is_on_by_default: bool,
    pub reach: Option<BlastRadius>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FlagKind {
    Forcing,
    Widening,
    /// It names a file to write, and is required.
    Writes,
    MayWrite,
}

impl Flag {
    pub(crate) fn why(&self, what: &str) -> Why {
        Why::inferred(Confidence::High, format!("`{}` {what}", shown(&self.path)))
    }
}

pub(super) fn flag(text: &Text<'_>, parameter: &Parameter<'_>, base: &Sense) -> Option<Flag> {
    let (vocabulary, name) = (text.vocabulary, parameter.name.as_str());
    let names = &vocabulary.parameters;
    let deletes = || {
        let first = of_name(parameter.key()).into_iter().next();
        first
            .and_then(|word| vocabulary.verb(&word.text))
            .is_some_and(|verb| !verb.is_doubtful && verb.deed.is("delete"))
    };
    let forces = || {
        let words = of_name(parameter.key());
        words.first().is_some_and(|word| names.forcing_verbs.has(&word.text))
            && !words.iter().any(|word| ["refresh", "reload", "new"].contains(&word.text.as_str()))
    };
    let kind = match parameter.path.len() {
        3.. => return None,
        _ if names.outputs.has(name)
            && (parameter.is_required || SAVING_VERBS.contains(&base.verb)) =>
        {
            FlagKind::Writes
        }
        _ if names.outputs.has(name) => FlagKind::MayWrite,
        _ if is_batched(text, parameter) && deletes() => FlagKind::Forcing,
        _ if !parameter.may_be("boolean") && name != "cascade" => return None,
        _ if names.widening.has(name) => FlagKind::Widening,
        _ if names.forcing.has(name) || (name.starts_with("del") && deletes()) => FlagKind::Forcing,
        _ if forces() => FlagKind::Forcing,
        _ => return None,
    };
    let scope = names.scopes.iter().find(|(_, words)| words.has(name)).map(|it| *it.0);
    Some(Flag {
        path: path_of(parameter),
        kind,
        is_on_by_default: matches!(parameter.default(), Some(Node::Bool(true))),
        reach: scope.or((kind == FlagKind::Widening).then_some(BlastRadius::Namespace)),
    })
}
