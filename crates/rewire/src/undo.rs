//! What it takes to get an entry's very bytes back, for as long as nobody has edited it.

use serde::{Deserialize, Serialize};
use vetgate_clients::{Entry, Launch};
use vetgate_model::Digest;

use crate::editor::Editor;
use crate::unwrap::Unwrapping;

/// It holds none of the entry's secrets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Undo {
    /// Of the wrapped entry's text.
    digest: Digest,
    /// In the order in which they are to be applied.
    patches: Vec<Patch>,
    pub(crate) url_key: Option<String>,
    /// What its `type` said.
    pub(crate) kind: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Patch {
    /// From the start of the entry.
    at: usize,
    length: usize,
    /// With a mark for each text that the wrapped entry holds.
    before: String,
}

fn digest(text: &str) -> Digest {
    vetgate_sign::digest_json("client entry", &text.into())
}

/// Control characters alone, so that no moved text is found inside a mark.
fn mark(index: usize) -> String {
    "\0".repeat(index + 1) + "\u{1}"
}

fn filled(marked: &str, texts: &[String]) -> String {
    let fill = |done: String, (index, text): (usize, &String)| done.replace(&mark(index), text);
    texts.iter().enumerate().rev().fold(marked.to_owned(), fill)
}

/// What the edits of a wrapping replaced, before it is known how the result reads.
pub(crate) struct Trace(Undo);

impl Trace {
    pub(crate) fn of(editor: &Editor, entry: &Entry, kind: Option<String>) -> Option<Self> {
        let region = editor.region()?;
        let patches = editor.history.iter().rev().map(|it| {
            let at = it.at.checked_sub(region.start)?;
            Some(Patch { at, length: it.length, before: it.before.clone() })
        });
        let url_key =
            if let Launch::Remote(it) = &entry.launch { Some(it.url_key.into()) } else { None };
        let (digest, patches) =
            (digest(editor.text.get(region.clone())?), patches.collect::<Option<_>>()?);
        Some(Self(Undo { digest, patches, url_key, kind }))
    }

    pub(crate) fn without_secrets(self, wrapped: &Entry) -> Option<Undo> {
        let (Self(mut undo), texts) = (self, Unwrapping::of(wrapped).ok()?.moved_texts());
        let secret_free = vetgate_secrets::Redactor::new([]);
        let mut reads_back = true;
        for patch in &mut undo.patches {
            let whole = patch.before.clone();
            for (index, text) in texts.iter().enumerate().filter(|(_, text)| !text.is_empty()) {
                patch.before = patch.before.replace(text, &mark(index));
            }
            // The entry itself may hold what looks like a mark.
            reads_back &= filled(&patch.before, &texts) == whole;
        }
        // A secret that is spelled with escapes has got no mark.
        let is_clean =
            |it: &Patch| it.before.split('\0').all(|part| secret_free.redact(part) == part);
        if !reads_back || !undo.patches.iter().all(is_clean) {
            undo.patches.clear();
        }
        Some(undo)
    }
}

impl Undo {
    pub(crate) fn fits(&self, editor: &Editor) -> bool {
        let text = editor.region().and_then(|region| editor.text.get(region));
        !self.patches.is_empty() && text.is_some_and(|text| digest(text) == self.digest)
    }

    pub(crate) fn apply(&self, wrapped: &Unwrapping<'_>, editor: &mut Editor) -> Option<()> {
        let (start, texts) = (editor.region()?.start, wrapped.moved_texts());
        self.patches.iter().try_for_each(|Patch { at, length, before }| {
            let at = start.checked_add(*at)?;
            editor.replace(at..at.checked_add(*length)?, &filled(before, &texts))
        })
    }
}
