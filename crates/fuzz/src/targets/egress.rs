//! What the egress proxy reads by itself. Request heads are hyper's, and TLS is rustls's.

#[allow(dead_code, reason = "borrowed")]
#[path = "../../../egress/src/scrub/known.rs"]
mod known;
#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../../egress/src/broker/pattern.rs"]
mod pattern;
#[path = "../../../egress/src/sniff.rs"]
mod sniff;
#[path = "../../../egress/src/scrub/spellings.rs"]
mod spellings;

use std::io::Cursor;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use tokio::io::AsyncReadExt;
use vetgate_egress::HostRule;
use vetgate_model::rule::{Action, Rule};

use self::known::{Kind, Known};
use crate::check::or_inert;
use crate::input::halves;

/// A rule, and a host.
pub(super) fn host_rule(bytes: &[u8]) -> Option<()> {
    let (rule, host) = halves(bytes)?;
    let rule: HostRule = or_inert(rule.parse())?;
    assert_eq!(rule.to_string().parse().as_ref(), Ok(&rule));
    assert_eq!(rule.covers(host, 443), rule.covers(&host.to_ascii_uppercase(), 443));
    let own = HostRule::for_target(host, 443)?;
    assert!(own.covers(host, 443) && !own.covers(host, 444));
    assert_eq!(rule.covers(&own.to_string(), 443), rule.covers(host, 443));
    Some(())
}

/// A pattern, and a path.
pub(super) fn request_path(bytes: &[u8]) -> Option<()> {
    let (pattern, path) = halves(bytes)?;
    // A rule's matcher works in another way, and its time is by both lengths.
    if pattern.len() < 200 {
        let tools = vec![pattern.to_owned()];
        let rule = Rule { tools, action: Some(Action::Allow), ..Rule::default() };
        assert_eq!(pattern::fits(pattern, path), rule.names_tool(path));
    }
    let plain = pattern::plain_path(path)?;
    assert_eq!(pattern::plain_path(&plain).as_ref(), Some(&plain));
    assert!(!plain.contains("//") && !plain.split('/').any(|it| it == ".."));
    Some(())
}

/// A secret, and a reply that may hold it.
pub(super) fn scrub(bytes: &[u8]) -> Option<()> {
    let (secret, reply) = halves(bytes)?;
    // It goes into a header.
    let is_sent = (1..200).contains(&secret.len()) && !secret.contains(char::is_control);
    let mut known = Known::default();
    known.learn("key", Kind::Source, is_sent.then_some(secret)?, "STAND-IN");
    let needles = known.needles().expect("a searcher");
    let reply = [reply, secret, reply].concat();
    let scrubbed = |step: usize| {
        let (mut pending, mut clean) = (Vec::new(), Vec::new());
        for chunk in reply.as_bytes().chunks(step) {
            pending.extend(chunk);
            clean.extend(needles.take(&mut pending, false, |_| ()));
        }
        [clean, needles.take(&mut pending, true, |_| ())].concat()
    };
    let mut hits = 0;
    let whole = needles.take(&mut reply.clone().into_bytes(), true, |_| hits += 1);
    assert!(hits > 0);
    assert_eq!(scrubbed(1 + bytes.len() % 23), whole);
    Some(())
}

pub(super) fn first_bytes(bytes: &[u8]) -> Option<()> {
    let sniffed = |expects_web| async move {
        let (seen, rest) = bytes.split_at(bytes.len() / 3);
        let stream = Box::new(tokio::io::join(Cursor::new(rest.to_vec()), tokio::io::sink()));
        let (_, mut stream) = sniff::sniff(stream, seen.to_vec(), expects_web).await?;
        let mut again = Vec::new();
        stream.read_to_end(&mut again).await.expect("it is in memory");
        assert_eq!(again, bytes);
        Some(())
    };
    let outcomes =
        [true, false].map(|it| pin!(sniffed(it)).poll(&mut Context::from_waker(Waker::noop())));
    assert!(outcomes.iter().all(Poll::is_ready));
    outcomes.contains(&Poll::Ready(Some(()))).then_some(())
}
