//! Working out what a confined server was denied, and which grant it lacks.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use vetgate_egress::{Event, HostRule, Withholding};
use vetgate_model::text::one_line;
use vetgate_secrets::Redactor;
use vetgate_state::{Denial, Want};
use vetgate_subject::Candidate;

use crate::Report;
use crate::complaints::{Closed, View};

/// A server that tries without end must not fill the log.
const MOST_REPORTED: usize = 200;

/// Each distinct one is reported once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sighting {
    Denied(Denial),
    /// This path, which other programs obey, appeared where the server can write.
    Appeared(String),
    /// The decision, the credential's name, and where.
    Brokered {
        decision: &'static str,
        credential: String,
        detail: String,
    },
}

/// What to tell the user of a [`Sighting::Appeared`].
pub fn appearance(path: &str) -> String {
    format!(
        "{path} appeared while the server could write there, and other programs obey it. Unless you made it, remove it"
    )
}

pub struct Denials {
    candidate: Candidate,
    view: View,
    /// Made at the first denial, which keeps it off the start path.
    redactor: LazyLock<Redactor, Box<dyn FnOnce() -> Redactor + Send>>,
    /// By kind, so that a flood of one hides none of another.
    seen: Mutex<[BTreeSet<String>; 3]>,
    report: Report,
}

impl Denials {
    pub(crate) fn new(
        candidate: &Candidate,
        view: View,
        redactor: impl FnOnce() -> Redactor + Send + 'static,
        report: Report,
    ) -> Self {
        let (candidate, seen) = (candidate.clone(), Mutex::default());
        Self { candidate, view, redactor: LazyLock::new(Box::new(redactor)), seen, report }
    }

    fn tell(&self, sighting: Sighting) {
        let mut all = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let seen = match (&sighting, &mut *all) {
            (Sighting::Denied(_), [seen, _, _])
            | (Sighting::Appeared(_), [_, seen, _])
            | (Sighting::Brokered { .. }, [_, _, seen]) => seen,
        };
        let is_new = seen.len() < MOST_REPORTED && seen.insert(format!("{sighting:?}"));
        let is_last = is_new && seen.len() == MOST_REPORTED;
        drop(all);
        if is_last {
            let what = format!("more; only the first {MOST_REPORTED} of each start are logged");
            (self.report)(match sighting {
                Sighting::Denied(_) => Sighting::Denied(Denial { what, want: None }),
                Sighting::Appeared(path) => {
                    Sighting::Appeared(format!("{path} (and maybe {what})"))
                }
                Sighting::Brokered { decision, credential, detail } => {
                    let detail = format!("{detail} (and maybe {what})");
                    Sighting::Brokered { decision, credential, detail }
                }
            });
        } else if is_new {
            (self.report)(sighting);
        }
    }

    /// The server chose these words, so they may hold its secrets.
    fn deny(&self, what: &str, want: Option<Want>) {
        let is_fit = |want: &Want| {
            let value = want.value();
            self.redactor.redact(value) == value && one_line(value, 300) == value
        };
        let what = one_line(&self.redactor.redact(what), 400);
        self.tell(Sighting::Denied(Denial { what, want: want.filter(is_fit) }));
    }

    fn shown(&self, path: &Path) -> String {
        self.candidate.portable(&path.to_string_lossy())
    }

    pub(crate) fn hear_arrival(&self, path: &Path) {
        self.tell(Sighting::Appeared(one_line(
            &self.redactor.redact(&path.to_string_lossy()),
            400,
        )));
    }

    pub(crate) fn hear_removal(&self, path: &Path) {
        let path = self.shown(path);
        self.deny(&format!("redirecting git's config and hooks: {path} was removed"), None);
    }

    pub(crate) fn hear_proxy(&self, event: Event) {
        match event {
            Event::Denied { host, port, why } => {
                let shown = port.map_or_else(|| host.clone(), |port| format!("{host}:{port}"));
                let want = match &why {
                    vetgate_egress::Denial::NotListed => rule(&host, port.unwrap_or(443)),
                    vetgate_egress::Denial::PrivateAddress(address) => {
                        rule(&address.to_string(), port.unwrap_or(443))
                    }
                    _ => None,
                };
                self.deny(&format!("reaching {shown}: {why}"), want.map(Want::Host));
            }
            Event::Withheld { credential, host, port, method, path, tools, why } => {
                let setting = match &why {
                    Withholding::Host => rule(&host, port).map(|rule| ("hosts", rule)),
                    Withholding::Method => Some(("methods", method.clone())),
                    Withholding::Path => Some(("paths", path.clone())),
                    Withholding::Tool => tools.first().map(|tool| ("tools", tool.clone())),
                    Withholding::NoCall => Some(("between_calls", String::new())),
                    _ => None,
                };
                let what = format!("using {credential} for {method} {host}{path}: {why}");
                let want = |(setting, value): (&str, String)| Want::Credential {
                    name: credential,
                    setting: setting.to_owned(),
                    value,
                };
                // A server must not get a pattern of its own making proposed.
                self.deny(&what, setting.filter(|it| !it.1.contains('*')).map(want));
            }
            Event::Brokered { credential, host, tools, .. } => {
                let detail = format!(
                    "to {host}, for {}",
                    if tools.is_empty() { "no call".to_owned() } else { tools.join(", ") }
                );
                self.tell(Sighting::Brokered { decision: "attached", credential, detail });
            }
            Event::Scrubbed { credential, host } => {
                let detail = format!("{host} sent it back");
                self.tell(Sighting::Brokered { decision: "scrubbed", credential, detail });
            }
            Event::Reached { .. } => {}
        }
    }

    /// `host` is what the server meant by `address`. `doors` are the ports at which a connection
    /// arrives at the proxy, which then speaks for it. Only the full sandbox has any.
    pub(crate) fn hear_connection(&self, address: SocketAddr, host: &str, doors: Option<&[u16]>) {
        let port = address.port();
        match doors {
            // These are how libraries look for a route.
            _ if [0, 53, 65535].contains(&port) => {}
            Some(doors) if doors.contains(&port) => {}
            Some(_) => {
                let is_own = address.ip().to_canonical().is_loopback();
                let doubt = if is_own { ", unless it serves that itself" } else { "" };
                self.deny(
                    &format!("reaching {host}:{port}{doubt}"),
                    rule(host, port).map(Want::Host),
                );
            }
            None => {
                let why = "the sandbox here lets out only clients that obey proxy variables";
                self.deny(&format!("reaching {host}:{port}: {why}"), None);
            }
        }
    }

    /// Takes a line of its log or the text of an error.
    pub fn hear_complaint(&self, text: &str) {
        for Closed { path, verb, remedy } in self.view.closed_in(text) {
            let want = remedy.map(|(grant, place)| grant(self.shown(&place)));
            self.deny(&format!("{verb} {}", self.shown(&path)), want);
        }
    }
}

/// The rule that would allow it. None is proposed for a metadata service and its like.
fn rule(host: &str, port: u16) -> Option<String> {
    let address = host.trim_matches(['[', ']']).parse().ok();
    let rule = HostRule::for_target(host, port).map(|it| it.to_string());
    rule.filter(|_| !address.is_some_and(vetgate_egress::is_guarded))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_rule_is_proposed_for_a_guarded_address() {
        assert_eq!(rule("10.0.0.1", 5432).as_deref(), Some("10.0.0.1:5432"));
        for host in ["169.254.169.254", "[fd00:ec2::254]", "::ffff:169.254.0.1", "0.0.0.0"] {
            assert_eq!(rule(host, 80), None, "{host}");
        }
    }
}
