//! MCP's lines and messages.

use vetgate_mcp::protocol::LEGACY;
use vetgate_mcp::{
    Batch, Lines, ListKind, Message, Output, Pages, ServerOutput, downgrade, greeting_items,
};

use crate::input::{Trickle, json, text};

pub(super) fn framing(bytes: &[u8]) -> Option<()> {
    let lines = |step| Lines::new(Trickle(bytes, step)).map(Result::ok).collect::<Vec<_>>();
    let whole = lines(usize::MAX);
    assert_eq!(whole.len(), bytes.split_inclusive(|byte| *byte == b'\n').count());
    assert_eq!(lines(1 + bytes.len() % 7), whole);
    let outputs = ServerOutput::new(bytes).map_while(Result::ok);
    let messages = outputs.filter(|it| matches!(it, Output::Message(_))).count();
    (messages > 0).then_some(())
}

pub(super) fn message(bytes: &[u8]) -> Option<()> {
    let line = text(bytes).filter(|it| !it.contains('\n'))?;
    if let Some(batch) = Batch::parse(line) {
        let members = batch.ok()?.0;
        members.into_iter().flatten().for_each(|it| drop(written(&it)));
        return Some(());
    }
    let mut message = Message::parse(line).ok()?;
    let again = written(&message);
    if let (Some(before), Some(after)) = (json(line), json(&again)) {
        assert_eq!(before.get("method").filter(|it| !it.is_null()), after.get("method"));
        assert_eq!(
            before.get("id").filter(|it| !it.is_null()),
            after.get("id").filter(|it| !it.is_null())
        );
    }
    skimmed_id_is_that_of(&message, line);

    let body = match &mut message {
        Message::Request(it) => &mut it.params,
        Message::Notification(it) => &mut it.params,
        Message::Response(it) => it.outcome.as_mut().unwrap_or_else(|error| &mut error.0),
    };
    greeting_items(body);
    let mut pages = Pages::new(ListKind::Tools);
    if pages.add(body).is_ok() {
        let mut keys: Vec<_> = pages.finish().into_iter().map(|it| it.key).collect();
        keys.sort();
        assert!(keys.windows(2).all(|pair| pair.first() != pair.last()));
    }
    body.edit_strings(&|_| true, &mut |spot, text| spot.key.map(|_| format!("\"{text}")));
    body.edit_strings(&|_| true, &mut |spot, text| {
        assert!(spot.key.is_none() || text.starts_with('"'), "an edit missed {text:?}");
        None
    });
    for revision in LEGACY.into_iter().rev() {
        downgrade(&mut message, revision);
        written(&message);
    }
    Some(())
}

/// Its line, which no reader can take for two, and which reads back as it is.
fn written(message: &Message) -> String {
    let bytes = message.to_line();
    let line = text(&bytes).and_then(|it| it.strip_suffix('\n')).expect("a line of text");
    assert!(!line.contains(['\n', '\r']), "{line:?}");
    assert_eq!(Message::parse(line).expect("it reads back").to_line(), bytes);
    line.to_owned()
}

/// A line that is too long to keep is only skimmed, to learn whom to answer.
fn skimmed_id_is_that_of(message: &Message, line: &str) {
    let skimmed = Lines::new(Trickle(line.as_bytes(), 5)).pass_over().expect("it ends");
    if let (Message::Request(request), ..1000) = (message, line.len()) {
        assert!(skimmed.has_method && skimmed.id.as_ref() == Some(&request.id));
    }
}
