//! Naming the server behind a line whose code is not pinned, without its secrets.

use std::ops::Range;

use sha2::{Digest, Sha256};
use vetgate_model::{ServerId, text};
use vetgate_secrets::{Secret, fill, in_arguments};

use crate::program;

const COMMAND_SCHEME: &str = "command:";
const LONGEST_COMMAND: usize = 100;

fn slot(secret: &Secret) -> String {
    format!("${{secret:{}}}", secret.name)
}

fn masked_words(words: &[String]) -> Vec<String> {
    let mask = |(word, secrets): (&String, Vec<Secret>)| fill(word, &secrets, slot).into_owned();
    words.iter().zip(in_arguments(words)).map(mask).collect()
}

pub(crate) fn masked(word: &str) -> String {
    masked_words(&[word.to_owned()]).concat()
}

/// `word` as a message may quote it.
pub(crate) fn shown(word: &str) -> String {
    text::one_line(&masked(word), 80)
}

/// A server known only by the words that start it, as in `command:python -m orchard`.
pub(crate) fn command(launcher: &str, words: &[String]) -> ServerId {
    let mut parts = vec![masked(&program::family(launcher))];
    parts.extend(masked_words(words));
    let line = parts.join(" ");
    let short = text::one_line(&line, LONGEST_COMMAND);
    if short == line {
        return ServerId::url(&format!("{COMMAND_SCHEME}{line}"));
    }
    ServerId::url(&format!("{COMMAND_SCHEME}{short} {}", fingerprint(&parts)))
}

/// A server whose code is on the line. Code can hold secrets in any form, so none of it is shown.
pub(crate) fn inline(launcher: &str, code: &[String]) -> ServerId {
    let name = program::family(launcher);
    ServerId::url(&format!("{COMMAND_SCHEME}{name} {}", fingerprint(&masked_words(code))))
}

pub(crate) fn is_command(server: &ServerId) -> bool {
    server.as_str().starts_with(COMMAND_SCHEME)
}

fn fingerprint(words: &[String]) -> String {
    let digest = Sha256::digest(words.join("\0"));
    format!("#{}", hex::encode(digest.iter().take(8).copied().collect::<Vec<u8>>()))
}

/// A URL's parts, without credentials, query and fragment.
struct Address {
    scheme: String,
    host: String,
    path: String,
}

impl Address {
    fn parse(url: &str) -> Option<Self> {
        let url = masked_url(url)?;
        let (scheme, rest) = url.split_once("://")?;
        let scheme = scheme.to_ascii_lowercase();
        let rest = rest.split(['?', '#']).next()?;
        let (authority, path) = rest.split_at(rest.find(['/', '\\']).unwrap_or(rest.len()));
        let host = authority.rsplit('@').next()?;
        let usual_port = if matches!(scheme.as_str(), "http" | "ws") { ":80" } else { ":443" };
        let host = host.strip_suffix(usual_port).unwrap_or(host);
        let host = if host.contains("${") { host.to_owned() } else { host.to_ascii_lowercase() };
        Some(Self { scheme, host, path: if path == "/" { "" } else { path }.to_owned() })
    }
}

/// No secret takes the end of the host with it, or what follows a later `@` would pass for the host.
fn masked_url(url: &str) -> Option<String> {
    let (_, rest) = url.split_once("://")?;
    let authority = rest.split(['/', '\\', '?', '#']).next()?;
    let end = url.len() - rest.len() + authority.len();
    // A port that is no number leads nowhere: it is the start of a password with a slash in it.
    let is_login = authority.split_once(':').is_some_and(|(user, port)| {
        !user.contains(['[', '$']) && !port.contains('@') && port.contains(char::is_alphabetic)
    });
    let secrets = in_arguments(&[url.to_owned()]).concat();
    let pieces = secrets.into_iter().flat_map(|secret| {
        let Range { start, end: last } = secret.range;
        let piece = |range| Secret { name: secret.name.clone(), range };
        match (start..last).contains(&end) && !is_login {
            true => vec![piece(start..end), piece(end + 1..last)],
            false => vec![piece(start..last)],
        }
    });
    Some(fill(url, &pieces.collect::<Vec<_>>(), slot).into_owned())
}

pub(crate) fn url(url: &str) -> Option<ServerId> {
    let Address { scheme, host, path } = Address::parse(url)?;
    Some(ServerId::url(&format!("{scheme}://{host}{path}")))
}

/// One identity for a repository, however it is reached and whichever revision is asked for.
pub(crate) fn repository(url: &str) -> Option<ServerId> {
    let Address { scheme, host, path } = Address::parse(url)?;
    let path = path.split('@').next()?.trim_end_matches('/');
    let path = path.strip_suffix(".git").unwrap_or(path);
    if scheme.ends_with("file") {
        return Some(ServerId::path(path));
    }
    // The form `host:owner/name`, which ssh takes.
    let place = match host.split_once(':') {
        Some((host, "22")) => format!("{host}{path}"),
        Some((host, owner)) if owner.parse::<u16>().is_err() => format!("{host}/{owner}{path}"),
        _ => format!("{host}{path}"),
    };
    let ignores_case = ["github.com/", "gitlab.com/"].iter().any(|forge| place.starts_with(forge));
    let place = if ignores_case { place.to_ascii_lowercase() } else { place };
    Some(ServerId::url(&format!("https://{place}")))
}
