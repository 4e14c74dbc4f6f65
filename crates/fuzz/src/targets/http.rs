//! What an HTTP server sends: event streams, links, headers and forms.

#[allow(dead_code, reason = "borrowed")]
#[path = "../../../remote/src/events.rs"]
mod events;
#[path = "../../../auth/src/staged/form.rs"]
mod form;
#[allow(dead_code, reason = "borrowed")]
#[path = "../../../net/src/retry.rs"]
mod retry;

use vetgate_command::server_at;
use vetgate_model::{Entry, Remote};
use vetgate_net::{Address, ProxyServer};
use vetgate_oauth::published::{
    Challenge, covers, issuer_locations, join_scopes, resource_locations,
};
use vetgate_oauth::steps::Answer;
use vetgate_subject::{Candidate, Host, Origin};

use self::events::{Event, Events, Place};
use crate::check::{inert, or_inert};
use crate::input::{NOW, Trickle, halves, text};

pub(super) fn sse(bytes: &[u8]) -> Option<()> {
    let read = |bytes: &[u8], step| {
        let mut place = Place::default();
        (Events::new(Trickle(bytes, step), &mut place).collect::<Vec<_>>(), place)
    };
    let whole = read(bytes, usize::MAX);
    assert_eq!(read(bytes, 1 + bytes.len() % 7), whole);
    for event in &whole.0 {
        let Event::Message(data) = event else { continue };
        let lines = data.split(|byte| *byte == b'\n');
        let lines: Vec<_> = lines.flat_map(|line| [b"data: ".as_slice(), line, b"\r\n"]).collect();
        let again = [lines.concat(), vec![b'\r']].concat();
        assert_eq!(read(&again, 64).0.first(), Some(event));
    }
    whole.0.first().map(drop)
}

/// A URL, and a link that was found there.
pub(super) fn url(bytes: &[u8]) -> Option<()> {
    let (base, link) = halves(bytes)?;
    let base: Address = or_inert(base.parse())?;
    // A server is known by the host that is dialled, unless part of that is a secret.
    let remote = Some(Remote { url: base.in_full(), ..Remote::default() });
    let gated =
        Candidate::new(&Entry { remote, ..Entry::default() }, &Origin::Config, &Host::default());
    for server in server_at(&base.in_full()).into_iter().chain(gated.ok().map(|it| it.server)) {
        let named = server.as_str().parse::<Address>().ok().filter(|it| !it.host().contains('$'));
        assert!(named.is_none_or(|it| it.host() == base.host()), "{server}");
    }
    let again: Address = base.in_full().parse().expect("it reads back");
    assert!(again.has_origin_of(&base) && again.path() == base.path());
    for place in resource_locations(&base).into_iter().chain(issuer_locations(&base)) {
        assert!(place.parse::<Address>().ok().is_none_or(|it| it.has_origin_of(&base)));
    }
    assert!(base.with_path(link).ok().is_none_or(|it| it.has_origin_of(&base)));
    let resource = link.parse::<Address>().ok().filter(|_| covers(link, &base));
    assert!(resource.is_none_or(|it| it.is_encrypted() == base.is_encrypted()));
    or_inert(ProxyServer::of(&base, |name| (name != "no_proxy").then(|| link.to_owned())));
    if let Some(answer) = Answer::parse(link, "state") {
        or_inert(answer.code(&base.origin(), true));
    }
    let joined = or_inert(base.join(link))?;
    assert!(joined.has_origin_of(&base) || link.contains("//"));
    inert(joined);
    Some(())
}

/// The value of `WWW-Authenticate` or `Retry-After`.
pub(super) fn header(bytes: &[u8]) -> Option<()> {
    let value = text(bytes)?;
    let (wait, challenge) = (retry::parse_retry_after(value, NOW), Challenge::parse(value));
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let mut again = format!("Bearer scope={}", quoted(&join_scopes(&challenge.scopes)));
    inert(&again);
    again.extend(challenge.lacks_scope.then_some(", error=insufficient_scope"));
    again.extend(
        challenge.resource_metadata.iter().map(|it| format!(", resource_metadata={}", quoted(it))),
    );
    assert_eq!(Challenge::parse(&again), challenge);
    (wait.is_some() || challenge != Challenge::default()).then_some(())
}

/// A page on which a staged login asks for consent.
pub(super) fn consent_form(bytes: &[u8]) -> Option<()> {
    let page = text(bytes)?;
    let found = form::agreement(page)?;
    assert!(found.fields.iter().all(|(name, _)| !name.is_empty()));
    let refusal = "<form action=/no><input name=a><button name=b>Don't allow</button></form>";
    let others = format!("<script>'<form><button>Allow</button></form>'</script>{refusal}");
    assert_eq!(form::agreement(&format!("{others}{page}")).as_ref(), Some(&found));
    Some(())
}
