//! The token that a transport sends.
//!
//! A renewal takes the record's lock and reads the record again, so of all the processes that hold
//! the same stale token one renews it and the others find the result.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use vetgate_net::Address;

use crate::challenge::Challenge;
use crate::client::Secret;
use crate::exit::delay_exit;
use crate::record::{Record, Session, Shelf};
use crate::scopes::{self, Scopes};
use crate::seal::Key;
use crate::token::Tokens;
use crate::web::Web;
use crate::{ClientSettings, OauthError};

/// After a renewal that failed, or whose token was refused as well.
const PAUSE: Duration = Duration::from_secs(5);
const MOST_REMEMBERED_SCOPES: usize = 256;

/// The token of one server. It is `Send` and `Sync`.
pub struct Credentials {
    shelf: Shelf,
    server: Address,
    ceiling: Scopes,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// The file that `session` came from.
    file: Option<Vec<u8>>,
    session: Option<Session>,
    key: Option<Key>,
    failed_at: Option<Instant>,
    /// The last token that was got because another was refused.
    forced: Option<(String, Instant)>,
}

impl Cache {
    fn tokens(&self) -> Option<&Tokens> {
        self.session.as_ref().map(|session| &session.tokens)
    }

    fn access(&self) -> Option<String> {
        self.tokens().map(|tokens| tokens.access.clone())
    }
}

fn has_come(time: Option<Timestamp>) -> bool {
    time.is_some_and(|time| time <= Timestamp::now())
}

impl Session {
    fn is_renewable(&self) -> bool {
        self.tokens.refresh.is_some() || self.client_scopes.is_some()
    }

    fn is_due(&self) -> bool {
        self.is_renewable() && has_come(self.tokens.renew_at)
    }
}

impl Credentials {
    /// Does no I/O. `folder` is `logins` in the state folder.
    pub fn open(folder: &Path, resource: &Address, settings: &ClientSettings) -> Self {
        let (shelf, ceiling) =
            (Shelf::of(folder, resource, settings), scopes::split(&settings.scopes));
        Self { shelf, server: resource.clone(), ceiling, cache: Mutex::default() }
    }

    /// The token to send, renewed if that is due. It follows other processes' logins and logouts.
    pub fn bearer(&self) -> Result<Option<String>, OauthError> {
        let mut cache = self.current()?;
        let Some(session) = cache.session.as_ref().filter(|session| session.is_due()) else {
            return Ok(cache.access());
        };
        let (stale, expires_at) = (session.tokens.access.clone(), session.tokens.expires_at);
        if has_come(expires_at) || cache.failed_at.is_none_or(|at| at.elapsed() > PAUSE) {
            match self.renew(&mut cache, &stale) {
                // The token still serves while the issuer is out of reach.
                Err(_) if cache.session.is_some() && !has_come(expires_at) => {
                    cache.failed_at = Some(Instant::now());
                }
                other => other?,
            }
        }
        Ok(cache.access())
    }

    /// A token to repeat a refused request with, or `None` if no login would help.
    ///
    /// `used` is the token that the request carried.
    pub fn after_challenge(
        &self,
        status: u16,
        www_authenticate: Option<&str>,
        used: Option<&str>,
    ) -> Result<Option<String>, OauthError> {
        let challenge = Challenge::parse(www_authenticate.unwrap_or_default());
        if status != 401 && !(status == 403 && challenge.lacks_scope) {
            return Ok(None);
        }
        if let Some(newer) = self.bearer()?.filter(|token| Some(token.as_str()) != used) {
            return Ok(Some(newer));
        }
        if let Some(refused) = used.filter(|_| !challenge.lacks_scope) {
            let mut cache = self.current()?;
            let is_futile = matches!(&cache.forced, Some((token, at)) if token == refused && at.elapsed() < PAUSE);
            if !is_futile {
                self.renew(&mut cache, refused)?;
            }
            if let Some(renewed) = cache.access().filter(|token| token != refused) {
                cache.forced = Some((renewed.clone(), Instant::now()));
                return Ok(Some(renewed));
            }
        }
        let origin = self.server.origin();
        match scopes::beyond(&self.ceiling, &challenge.scopes) {
            Some(scopes) if challenge.lacks_scope => {
                Err(OauthError::BeyondCeiling { origin, scopes })
            }
            _ => {
                // A state folder that cannot be written must not hide why the request failed.
                let _ = self.remember(&challenge);
                Err(match challenge.lacks_scope && !challenge.scopes.is_empty() {
                    true => OauthError::MoreScopeNeeded {
                        origin,
                        scopes: scopes::shown(&challenge.scopes),
                    },
                    false => OauthError::LoginNeeded { resource: origin },
                })
            }
        }
    }

    fn current(&self) -> Result<MutexGuard<'_, Cache>, OauthError> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        // Size, time and inode can all repeat when a file is replaced twice in quick succession.
        let file = self.shelf.bytes()?;
        if file != cache.file {
            cache.session = self.shelf.open(&self.shelf.read()?, &mut cache.key)?;
            cache.file = file;
        }
        Ok(cache)
    }

    /// Replaces the token `stale`, unless another process has.
    fn renew(&self, cache: &mut Cache, stale: &str) -> Result<(), OauthError> {
        let _lock = self.shelf.lock()?;
        let mut record = self.shelf.read()?;
        let known = cache.tokens().map(|tokens| tokens.expires_at);
        cache.session = self.shelf.open(&record, &mut cache.key)?;
        let Some(mut session) = cache.session.clone().filter(Session::is_renewable) else {
            return Ok(());
        };
        let is_same = session.tokens.access == stale && known == Some(session.tokens.expires_at);
        if !is_same && !has_come(session.tokens.expires_at) {
            return Ok(());
        }
        // A refresh token is spent only when its successor can be stored.
        self.shelf.write(&record)?;
        let web = Web::around(&self.server)?;
        let Some(_delay) = delay_exit() else { return Ok(()) };
        let renewed = match (&session.client_scopes, &session.tokens.refresh) {
            (Some(scopes), _) => session.account.for_client(&web, scopes),
            (None, refresh) => {
                session.account.refresh(&web, refresh.as_deref().unwrap_or_default())
            }
        };
        session.tokens = match renewed {
            Err(OauthError::Refused { code, .. }) if is_final(&code, &session) => {
                let origin = self.server.origin();
                return self.end(cache, record, OauthError::LoginNeeded { resource: origin });
            }
            other => other?,
        };
        if let Err(error) = session.account.require_within(&web, &session.tokens, &self.ceiling) {
            return self.end(cache, record, error);
        }
        self.shelf.write_with(&mut record, &session, cache.key.as_ref())?;
        cache.session = Some(session);
        Ok(())
    }

    fn end(
        &self,
        cache: &mut Cache,
        mut record: Record,
        why: OauthError,
    ) -> Result<(), OauthError> {
        cache.session = None;
        record.end();
        self.shelf.write(&record).and(Err(why))
    }

    /// So that the next login asks for what the server wanted.
    fn remember(&self, challenge: &Challenge) -> Result<(), OauthError> {
        if challenge.scopes.is_empty() && challenge.resource_metadata.is_none() {
            return Ok(());
        }
        let _lock = self.shelf.lock()?;
        let mut record = self.shelf.read()?;
        let room = MOST_REMEMBERED_SCOPES.saturating_sub(record.asked.len());
        let new: Vec<_> = challenge.scopes.difference(&record.asked).take(room).cloned().collect();
        // The usual places are tried anyway, and they repeat the server's path, which may be secret.
        let usual = format!("{}/.well-known/", self.server.origin());
        let place = challenge.resource_metadata.clone().filter(|it| !it.starts_with(&usual));
        if new.is_empty() && place == record.resource_metadata {
            return Ok(());
        }
        if let Some(login) = record.login.as_ref().filter(|_| record.asked.is_empty()) {
            // The issuer's defaults would be lost once a login names any scope.
            record.asked = scopes::parse(&login.scopes);
        }
        record.asked.extend(new);
        record.resource_metadata = place;
        self.shelf.write(&record)
    }
}

/// A wrong secret in one process's environment must not end the login for all.
fn is_final(code: &str, session: &Session) -> bool {
    let is_from_variable = matches!(session.account.client.secret, Some(Secret::Variable(_)));
    code == "invalid_grant" || (code == "invalid_client" && !is_from_variable)
}
