//! A person's stay in the console.

use axum::http::HeaderMap;
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vetgate_model::{Principal, Role};
use vetgate_state::audit::Event;

use crate::clock::{from_now, is_running};
use crate::records::Kind;
use crate::secret::{hashed, is_same, random};
use crate::{Identity, IdentityError, local_person};

const COOKIE: &str = "session";
const SESSION_SECONDS: i64 = 8 * 60 * 60;
pub(crate) const LINK_SECONDS: i64 = 10 * 60;

#[derive(Clone, Serialize, Deserialize)]
pub struct Session {
    pub principal: Principal,
    /// Every request that changes something must send it back.
    pub csrf: String,
}

impl Session {
    pub fn accepts(&self, token: &str) -> bool {
        is_same(&self.csrf, token)
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Session").field("principal", &self.principal).finish_non_exhaustive()
    }
}

impl Identity {
    pub async fn session(&self, headers: &HeaderMap) -> Result<Option<Session>, IdentityError> {
        let Some(id) = self.cookie(headers, COOKIE) else { return Ok(None) };
        let stored = self.0.records.get(Kind::Session, &hashed([id])).await?;
        let session = stored
            .and_then(|it| self.opened::<Session>(Kind::Session, id, &it.value, SESSION_SECONDS));
        Ok(session.map(|mut session| {
            // Only a provider's sessions open when there is one, and only the link's when not.
            if self.has_provider() {
                session.principal.role = self.role_of(&session.principal);
            }
            session
        }))
    }

    /// It signs in the local administrator, once, within ten minutes.
    pub async fn sign_in_link(&self) -> Result<String, IdentityError> {
        if self.has_provider() {
            return Err(IdentityError::Invalid("with `oidc`, people sign in there".into()));
        }
        let token = random();
        self.put_away(Kind::Link, &token, &local_person(Role::Admin), LINK_SECONDS).await?;
        Ok(format!("{}/login/link?token={token}", self.0.origin))
    }

    /// Gives the cookie to set. A sign-in that cannot be audited does not happen.
    pub(crate) async fn begin_session(
        &self,
        headers: &HeaderMap,
        principal: Principal,
        way: &str,
    ) -> Result<String, IdentityError> {
        self.0.records.audit(&principal, "", Event::new("sign-in", "allowed").on(way)).await?;
        self.end_session(headers).await?;
        let (id, session) = (random(), Session { principal, csrf: random() });
        self.put_away(Kind::Session, &id, &session, SESSION_SECONDS).await?;
        Ok(self.set_cookie(COOKIE, &id, SESSION_SECONDS))
    }

    /// Gives the cookie to set.
    pub(crate) async fn end_session(&self, headers: &HeaderMap) -> Result<String, IdentityError> {
        if let Some(id) = self.cookie(headers, COOKIE) {
            self.0.records.take(Kind::Session, &hashed([id])).await?;
        }
        Ok(self.set_cookie(COOKIE, "", 0))
    }

    /// The store gets a digest of `secret` and a sealed value, so it can neither use nor forge one.
    pub(crate) async fn put_away(
        &self,
        kind: Kind,
        secret: &str,
        value: &(impl Serialize + Sync),
        seconds: i64,
    ) -> Result<(), IdentityError> {
        let until = from_now(seconds);
        let sealed = self.0.sealer.pack(&self.purpose(&[kind.name(), secret]), &(until, value));
        Ok(self.0.records.0.put(kind.name(), &hashed([secret]), "", &sealed, Some(until)).await?)
    }

    /// Of all who ask, on any replica, one gets it. `seconds` is what it was put away for.
    pub(crate) async fn take_out<T: DeserializeOwned>(
        &self,
        kind: Kind,
        secret: &str,
        seconds: i64,
    ) -> Result<Option<T>, IdentityError> {
        let sealed = self.0.records.take(kind, &hashed([secret])).await?;
        Ok(sealed.and_then(|sealed| self.opened(kind, secret, &sealed, seconds)))
    }

    fn opened<T: DeserializeOwned>(
        &self,
        kind: Kind,
        secret: &str,
        sealed: &str,
        seconds: i64,
    ) -> Option<T> {
        let (until, value): (Timestamp, T) =
            self.0.sealer.unpack(&self.purpose(&[kind.name(), secret]), sealed)?;
        is_running(until, seconds).then_some(value)
    }
}
