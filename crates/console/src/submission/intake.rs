//! What may be submitted. Any member can type here, and a review runs with the gateway's rights,
//! so only what is known to reach nothing of the gateway's own gets through. There is no I/O.

use serde::{Deserialize, Serialize};
use vetgate_model::{
    Ecosystem, Entry, Guards, LaunchLine, PackageRequest, Remote, Sandbox, Target,
};
use vetgate_net::Address;
use vetgate_subject::{masked_command, secrets_in};

use crate::problem::Problem;

const LONGEST_NAME: usize = 40;
const LONGEST_TEXT: usize = 1000;
/// A registry is added here once its installs are known to reach nothing of the gateway's.
const REGISTRIES: [Ecosystem; 2] = [Ecosystem::Npm, Ecosystem::Pypi];
const INNER_ENDINGS: [&str; 6] = ["localhost", "local", "localdomain", "internal", "lan", "arpa"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Wanted {
    Command(Vec<String>),
    Url(String),
}

/// It goes into TOML and onto a command line as it is.
pub(crate) fn name(typed: &str) -> Result<String, Problem> {
    let name = typed.trim();
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        && name.len() <= LONGEST_NAME;
    let rule = format!(
        "a name has up to {LONGEST_NAME} letters, digits, - and _, and starts with a letter or digit"
    );
    is_plain.then(|| name.to_owned()).ok_or(Problem::Invalid(rule))
}

fn demand(holds: bool, rule: &str) -> Result<(), Problem> {
    holds.then_some(()).ok_or_else(|| Problem::invalid(rule))
}

impl Wanted {
    pub(crate) fn parse(typed: &str) -> Result<Self, Problem> {
        let typed = typed.trim();
        demand(
            (1..=LONGEST_TEXT).contains(&typed.len())
                && typed.chars().all(|c| matches!(c, ' '..='~')),
            &format!(
                "give a command or a URL, on one line of up to {LONGEST_TEXT} ASCII characters"
            ),
        )?;
        demand(
            !typed.contains(['$', '{', '}', '`', '%', '\\']),
            "a submission can hold no variable, and none of $ { } ` % \\",
        )?;
        let is_url = typed.split(' ').next().is_some_and(|first| first.contains("://"));
        let wanted = if is_url { url(typed)? } else { command(typed)? };
        demand(
            secrets_in(&wanted.entry()).is_empty(),
            "that seems to hold a secret; leave it out, and say in the reason what it needs",
        )?;
        Ok(wanted)
    }

    /// The entry that is reviewed, and that would be served. Its sandbox grants nothing.
    pub(crate) fn entry(&self) -> Entry {
        match self {
            Self::Url(url) => Entry {
                remote: Some(Remote { url: url.clone(), ..Remote::default() }),
                ..Entry::default()
            },
            Self::Command(words) => {
                let guards = Guards { sandbox: Some(Sandbox::default()), ..Guards::default() };
                Entry { command: words.clone(), guards, ..Entry::default() }
            }
        }
    }

    pub(crate) fn spelled(&self) -> String {
        match self {
            Self::Url(url) => url.clone(),
            Self::Command(words) => masked_command(words),
        }
    }
}

fn url(typed: &str) -> Result<Wanted, Problem> {
    demand(!typed.contains(['@', '?', '#', ' ']), "a URL can have no login, query or fragment")?;
    let address = typed.parse::<Address>().ok().filter(Address::is_encrypted);
    let host = address.ok_or_else(|| Problem::invalid("a URL starts with https://"))?.host();
    // No way to spell an IP address has a last label that starts with a letter.
    let is_public = host.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
        && host.rsplit_once('.').is_some_and(|(_, last)| {
            last.starts_with(|c: char| c.is_ascii_alphabetic()) && !INNER_ENDINGS.contains(&last)
        });
    demand(is_public, "a URL needs a public host name; an admin declares internal servers")?;
    Ok(Wanted::Url(typed.to_owned()))
}

fn command(typed: &str) -> Result<Wanted, Problem> {
    let words = shlex::split(typed).ok_or_else(|| Problem::invalid("a quote is not closed"))?;
    let rule = "a command starts one package from the usual registry, as in `npx -y NAME@1.2.3` or \
        `uvx NAME==1.2.3`; an admin declares anything else";
    let launchers = REGISTRIES.map(|it| it.registry().launcher.program);
    demand(words.first().is_some_and(|it| launchers.contains(&it.as_str())), rule)?;
    demand(!words.iter().any(|it| names_a_place(it)), "a command can name no path and no URL")?;
    let line = vetgate_command::parse(&words).map_err(|it| Problem::Invalid(it.to_string()))?;
    let is_one_package = matches!(&line, LaunchLine {
        target: Target::Package(PackageRequest { extra, indexes, python: None, .. }), env, forwards_to, ..
    } if extra.is_empty() && indexes.is_empty() && env.is_empty() && forwards_to.is_empty());
    demand(is_one_package, rule)?;
    Ok(Wanted::Command(words))
}

fn names_a_place(word: &str) -> bool {
    let mut parts = word.split(['=', ',', ':', ';', ' ']);
    word.contains("..") || parts.any(|part| part.starts_with(['/', '~', '.']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_registry_package_or_a_public_url_gets_through() {
        for typed in [
            "npx -y @pear/orchard@1.2.3 --read-only",
            "uvx orchard==1.2",
            "https://mcp.example.com/v1",
        ] {
            assert_eq!(Wanted::parse(&format!(" {typed}\n")).unwrap().spelled(), typed);
        }
        assert!(Wanted::parse("npx a").unwrap().entry().guards.sandbox.is_some());
    }

    #[test]
    fn whatever_could_reach_the_gateway_itself_is_refused_with_its_rule() {
        for (rule, samples) in [
            ("no variable", &["npx a ${HOME}", "npx a {env:KEY}", "https://a.example/%KEY%"][..]),
            (
                "one package",
                &[
                    "node server.js",
                    "env A=1 npx a",
                    "sh -c 'npx a'",
                    "docker run a",
                    "npx owner/repo",
                    "uvx --with b a",
                    "uvx --python 3.12 a",
                ],
            ),
            (
                "no path",
                &[
                    "npx ./a",
                    "npx a /srv",
                    "npx a --dir=~/x",
                    "npx a b/../c",
                    "npx --registry https://r.example a",
                    "npx mcp-remote http://localhost/",
                ],
            ),
            ("https://", &["http://a.example/", "file:///srv"]),
            (
                "public host",
                &[
                    "https://localhost/",
                    "https://127.0.0.1/",
                    "https://0x7f.1/",
                    "https://[::1]/",
                    "https://wiki/",
                    "https://db.internal/",
                    "https://a.localhost./",
                ],
            ),
            ("no login", &["https://me@a.example/", "https://a.example/?key=1"]),
            ("a secret", &["npx a --api-key=q7Lr0vXw93kzPb41Tn"]),
            ("one line", &["", "npx a\nnpx b", "npx \u{430}"]),
            ("not closed", &["npx 'a"]),
        ] {
            for typed in samples {
                let refusal = Wanted::parse(typed).unwrap_err().to_string();
                assert!(refusal.contains(rule), "{typed}: {refusal}");
            }
        }
    }

    #[test]
    fn a_name_needs_no_quoting() {
        assert_eq!(name(" team_notes-2 ").unwrap(), "team_notes-2");
        for typed in ["", "-y", "a b", "a.b", "a]", &"a".repeat(41)] {
            assert!(name(typed).is_err(), "{typed}");
        }
    }
}
