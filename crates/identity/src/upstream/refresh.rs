//! Using and renewing a person's login.
//!
//! An issuer may end a login whose refresh token it sees twice. So a replica first claims the
//! renewal in the store, and the others wait for its result.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use vetgate_model::PrincipalKind;
use vetgate_oauth::OauthError;
use vetgate_oauth::steps::{Secret, Tokens};

use super::connection::Login;
use super::{Upstream, failed};
use crate::clock::{from_now, has_come, is_running};
use crate::{Caller, Identity, IdentityError, STOPPED, UpstreamError, blocking};

/// How long a disconnection on another replica can go unnoticed.
const RECHECK_SECONDS: i64 = 1;
/// Longer than a request to the issuer and the saving of its reply can take.
const CLAIM_SECONDS: i64 = 60;
const SAVING_TIME: Duration = Duration::from_secs(20);
const PATIENCE: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Debug, PartialEq, Eq)]
enum Step {
    Use,
    Renew,
    Wait,
    SignIn,
}

fn is_usable(tokens: &Tokens, rejected: Option<&str>) -> bool {
    rejected != Some(&tokens.access) && !tokens.expires_at.is_some_and(has_come)
}

fn next_step(login: &Login, rejected: Option<&str>) -> Step {
    let is_claimed = login.claimed_until.is_some_and(|it| is_running(it, CLAIM_SECONDS));
    let (tokens, can_renew) = (&login.tokens, login.tokens.refresh.is_some());
    match is_usable(tokens, rejected) {
        _ if login.shown.ended => Step::SignIn,
        true if is_claimed || !can_renew || !tokens.renew_at.is_some_and(has_come) => Step::Use,
        false if !can_renew => Step::SignIn,
        false if is_claimed => Step::Wait,
        _ => Step::Renew,
    }
}

impl Identity {
    pub(super) async fn login_token(
        &self,
        caller: &Caller,
        upstream: &Upstream,
        mut rejected: Option<&str>,
    ) -> Result<(String, Timestamp), UpstreamError> {
        if caller.principal.kind == PrincipalKind::Machine {
            return Err(failed("this server needs a person's own login, which a machine lacks"));
        }
        if caller.client.is_empty() {
            return Err(failed("your token names no client, so none can be given your consent"));
        }
        let (user, started) = (&caller.principal.id, Instant::now());
        while started.elapsed() < PATIENCE {
            let (login, version) = self.read_login(user, upstream).await?;
            let Some(mut login) = login.filter(|it| it.shown.clients.contains(&caller.client))
            else {
                return Err(self.invitation(caller, upstream));
            };
            let in_hand = (login.tokens.access.clone(), from_now(RECHECK_SECONDS));
            match next_step(&login, rejected) {
                Step::Use => return Ok(in_hand),
                Step::SignIn => return Err(self.invitation(caller, upstream)),
                Step::Wait => tokio::time::sleep(PAUSE).await,
                Step::Renew => {
                    let still_serves = is_usable(&login.tokens, rejected);
                    login.claimed_until = Some(from_now(CLAIM_SECONDS));
                    let (this, user, upstream) = (self.clone(), user.clone(), upstream.clone());
                    // A task of its own, so that a caller who hangs up loses no rotated token.
                    let renewal = tokio::spawn(async move {
                        let is_ours = this.write_login(&user, &upstream, &login, version).await?;
                        if is_ours {
                            this.renew(&user, &upstream, login).await?;
                        }
                        Ok::<_, IdentityError>(is_ours)
                    });
                    match renewal.await.map_err(|_| STOPPED)? {
                        // An issuer may answer with the same access token.
                        Ok(true) => rejected = None,
                        Ok(false) => {}
                        Err(_) if still_serves => return Ok(in_hand),
                        Err(error) => return Err(error.into()),
                    }
                }
            }
        }
        Err(failed("your login to this server is being renewed; try again"))
    }

    async fn renew(
        &self,
        user: &str,
        upstream: &Upstream,
        old: Login,
    ) -> Result<(), IdentityError> {
        let (claim, ceiling) = (old.claimed_until, upstream.ceiling());
        let outcome = blocking(move || {
            let (web, account) = (old.web()?, &old.account);
            let renewed = account.refresh(&web, old.tokens.refresh.as_deref().unwrap_or_default());
            // A wrong secret on one replica must not end the login for all.
            let is_own_client = !matches!(account.client.secret, Some(Secret::Variable(_)));
            match renewed {
                Err(OauthError::Refused { code, .. })
                    if code == "invalid_grant" || (code == "invalid_client" && is_own_client) =>
                {
                    Ok(None)
                }
                other => {
                    Ok(Some(other?).filter(|it| account.require_within(&web, it, &ceiling).is_ok()))
                }
            }
        })
        .await;
        let settle = |stored: Option<Login>| {
            // Otherwise the person has disconnected, or signed in again, meanwhile.
            let mut login = stored.filter(|it| it.claimed_until == claim)?;
            login.claimed_until = None;
            match &outcome {
                Ok(Some(tokens)) => login.tokens = tokens.clone(),
                Ok(None) => login.shown.ended = true,
                Err(_) => {}
            }
            Some(login)
        };
        let started = Instant::now();
        while let Err(error) = self.update_login(user, upstream, settle).await {
            if started.elapsed() > SAVING_TIME {
                return Err(error);
            }
            tokio::time::sleep(PAUSE).await;
        }
        outcome.map(drop)
    }
}
