use std::fmt::{self, Write};

use askama::filters::{Escaper, Html};
use vetgate_model::text::visible;

use crate::inert::with_tags_read;

/// The escaper of every template (see `askama.toml`), so no value can become markup or hide.
#[derive(Clone, Copy)]
pub struct Inert;

impl Escaper for Inert {
    fn write_escaped_str<W: Write>(&self, to: W, text: &str) -> fmt::Result {
        match text.is_ascii() {
            true => Html.write_escaped_str(to, &visible(text)),
            false => Html.write_escaped_str(to, &visible(&with_tags_read(text))),
        }
    }
}
