//! Putting real secrets into the requests that are granted them.

mod exchange;
mod grant;
mod kept;
mod pattern;
mod swap;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
pub use swap::is_in_a_secrets_place;

use http::request::Parts;
use vetgate_model::CredentialGrant;
use vetgate_model::text::one_line;

use self::exchange::Trade;
pub use self::grant::check_grant;
use self::grant::{Asked, Grant, Permit};
use self::kept::{Fresh, Kept};
pub use self::pattern::is_granted_to;
use self::swap::Presence;
use crate::host::Target;
use crate::scrub::{Kind, Known};
use crate::{EgressError, Event, HostRule, Report, Withholding, lock};

/// May block.
pub type SecretReader = Arc<dyn Fn() -> Result<String, String> + Send + Sync>;

#[derive(Clone)]
pub struct Credential {
    pub name: String,
    /// What the server holds.
    pub placeholder: String,
    /// Called when first needed, and again after a 401, at most once a minute.
    pub secret: SecretReader,
    /// They add up. One with `inject` only allows its hosts.
    pub grants: Vec<CredentialGrant>,
    /// By the `client_secret_variable` of an exchange.
    pub client_secrets: BTreeMap<String, String>,
}

/// Which grants and scopes a call opens. Calls with equal purses may overlap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Purse(Vec<(usize, Permit)>);

impl Purse {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Clone)]
pub struct Broker(Arc<Inner>);

struct Inner {
    keys: Vec<Key>,
    in_flight: Mutex<Vec<String>>,
    known: Mutex<Known>,
    client: Arc<vetgate_net::Client>,
}

struct Key {
    credential: Credential,
    grants: Vec<Grant>,
    secret: Kept,
    tokens: Mutex<BTreeMap<Permit, Kept>>,
}

/// Where the values came from that went into one request.
#[derive(Default)]
pub(crate) struct Spent(Vec<Kept>);

impl Spent {
    /// The host did not accept them.
    pub(crate) fn doubt(&self) {
        self.0.iter().for_each(Kept::doubt);
    }
}

impl Broker {
    pub(crate) fn new(credentials: Vec<Credential>) -> Result<Self, EgressError> {
        let (mut keys, mut known) = (Vec::<Key>::new(), Known::default());
        for credential in credentials {
            let refuse =
                |problem| EgressError::Credential { name: credential.name.clone(), problem };
            let grants = credential.grants.iter().filter_map(|it| Grant::new(it).transpose());
            let grants: Vec<_> = grants.collect::<Result<_, _>>().map_err(refuse)?;
            if grants.is_empty() {
                continue;
            }
            let own = &credential.placeholder;
            let mut others = keys.iter().map(|key| &key.credential.placeholder);
            if own.is_empty() || others.any(|other| other.contains(own) || own.contains(other)) {
                return Err(refuse("its placeholder is empty, or is not its alone".to_owned()));
            }
            for secret in credential.client_secrets.values() {
                known.learn(&credential.name, Kind::Client, secret, own);
            }
            keys.push(Key {
                credential,
                grants,
                secret: Kept::default(),
                tokens: Mutex::default(),
            });
        }
        let (in_flight, known, client) = (Mutex::default(), Mutex::new(known), Arc::default());
        Ok(Self(Arc::new(Inner { keys, in_flight, known, client })))
    }

    pub fn purse_of(&self, tool: &str) -> Purse {
        let keys = self.0.keys.iter().enumerate();
        Purse(
            keys.flat_map(|(at, key)| grant::opened_by(&key.grants, tool).map(move |it| (at, it)))
                .collect(),
        )
    }

    /// Holds for every request that is sent on after this returns.
    pub fn set_in_flight(&self, tools: &[String]) {
        *lock(&self.0.in_flight) = tools.to_vec();
    }

    /// The secrets that were read or exchanged so far, and the client secrets.
    pub fn known_secrets(&self) -> Vec<String> {
        self.known().secrets()
    }

    pub(crate) fn known(&self) -> std::sync::MutexGuard<'_, Known> {
        lock(&self.0.known)
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = &HostRule> {
        self.0.keys.iter().flat_map(|key| &key.grants).flat_map(|grant| &grant.hosts)
    }

    pub(crate) fn intercepts(&self, target: &Target) -> bool {
        self.hosts().any(|rule| rule.lists(target))
    }

    /// Swaps each placeholder in `head` that may be swapped, and reports on each.
    pub(crate) async fn put_in(
        &self,
        head: &mut Parts,
        target: &Target,
        is_encrypted: bool,
        report: &Report,
    ) -> Spent {
        let asked = Asked::new(head, target, is_encrypted);
        let mut found = Vec::new();
        for key in &self.0.keys {
            let permit = match swap::look_for(head, &key.credential.placeholder) {
                Presence::Absent => continue,
                Presence::Misplaced => Err(Withholding::Place),
                Presence::Placed => grant::decide(&key.grants, &asked, &lock(&self.0.in_flight)),
            };
            found.push(match permit {
                Ok(permit) => (key, self.value(key, &permit).await.map(|value| (permit, value))),
                Err(why) => (key, Err(why)),
            });
        }
        // The call may have ended while a secret was read.
        let tools = lock(&self.0.in_flight).clone();
        let mut spent = Spent::default();
        for (key, found) in found {
            let Credential { name, placeholder, .. } = &key.credential;
            let outcome = found.and_then(|(permit, (value, kept))| {
                if grant::decide(&key.grants, &asked, &tools)? != permit {
                    return Err(Withholding::Tool);
                }
                for (real, held) in
                    swap::swap(head, placeholder, &value).ok_or(Withholding::Place)?
                {
                    self.known().learn(name, Kind::Basic, &real, &held);
                }
                spent.0.push(kept);
                Ok(())
            });
            let (credential, host, port) = (name.clone(), target.host.to_string(), target.port);
            let (method, path) =
                (one_line(head.method.as_str(), 40), one_line(head.uri.path(), 300));
            let tools = tools.clone();
            report(match outcome {
                Ok(()) => Event::Brokered { credential, host, port, method, path, tools },
                Err(why) => Event::Withheld { credential, host, port, method, path, tools, why },
            });
        }
        spent
    }

    /// What is sent under `permit`, and where that is kept.
    async fn value(&self, key: &Key, permit: &Permit) -> Result<(String, Kept), Withholding> {
        let Credential { name, placeholder, secret, client_secrets, .. } = &key.credential;
        let read = secret.clone();
        let secret = key.secret.get(move || Fresh::new(&read()?, None)).await;
        let secret = secret.map_err(Withholding::Source)?;
        self.known().learn(name, Kind::Source, &secret, placeholder);
        let Some(terms) = key.grants.get(permit.grant).and_then(|it| it.exchange.clone()) else {
            return Ok((secret, key.secret.clone()));
        };
        let kept = lock(&key.tokens).entry(permit.clone()).or_default().clone();
        let (scope, client_secrets) = (permit.scope.clone(), client_secrets.clone());
        let trade = Trade { terms, scope, subject: secret, client_secrets };
        let (client, source) = (self.0.client.clone(), key.secret.clone());
        let token = kept.get(move || trade.make(&client, || source.doubt())).await;
        let token = token.map_err(Withholding::Exchange)?;
        self.known().learn(name, Kind::Token, &token, placeholder);
        Ok((token, kept))
    }
}
