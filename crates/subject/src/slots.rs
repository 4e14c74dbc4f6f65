//! Putting something else in the place of the secrets in a text.

use std::convert::Infallible;

use vetgate_secrets::Secret;

use crate::template::{self, Reference};

/// `text` with each of `secrets` replaced by what `with` makes of its name and value.
pub(crate) fn splice(
    text: &str,
    secrets: &[Secret],
    with: impl Fn(&str, &str) -> String,
) -> String {
    let filling = |it: &Secret| with(&it.name, text.get(it.range.clone()).unwrap_or_default());
    vetgate_secrets::fill(text, secrets, filling).into_owned()
}

/// `text` as a launch holds it: with a named slot for each of `secrets`, and for each reference.
pub(crate) fn slotted(text: &str, secrets: &[Secret]) -> String {
    let text = splice(text, secrets, |name, _| format!("${{secret:{name}}}"));
    let Ok(text) = template::replace::<Infallible>(&text, |it| Ok(slot_of(it)));
    text
}

fn slot_of(reference: Reference<'_>) -> String {
    let Reference { name, default, .. } = reference;
    match default.filter(|default| vetgate_secrets::in_variable(name, default).is_empty()) {
        Some(default) => format!("${{{name}:-{default}}}"),
        None => format!("${{{name}}}"),
    }
}
