//! Signing in: wait for one's turn, discover, then let a person or the client itself authorize.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use oauth2::basic::BasicClient;
use oauth2::{AuthUrl, ClientId, CsrfToken, PkceCodeChallenge, PkceCodeVerifier, Scope};
use vetgate_model::text::one_line;
use vetgate_net::Address;

use crate::callback::{Callback, Inbox};
use crate::client::Client;
use crate::discovery::{Discovered, Known, bad_reply, discover};
use crate::lock::Lock;
use crate::metadata::lists;
use crate::record::{Keeping, Session, Shelf, Summary, prefix_of};
use crate::scopes::{self, Hints, OFFLINE, Scopes};
use crate::seal::Key;
use crate::token::{Account, Tokens};
use crate::web::Web;
use crate::{ClientSettings, OauthError};

/// The one sign-in to a server that is under way, among all processes.
pub struct Login {
    shelf: Shelf,
    server: Address,
    label: String,
    settings: ClientSettings,
    meanwhile: Option<Summary>,
    _turn: Lock,
}

impl Login {
    /// `label` names the server without its secrets. `on_wait` is called if another sign-in is
    /// under way, which is then waited for.
    pub fn begin(
        folder: &Path,
        server: &Address,
        label: &str,
        settings: &ClientSettings,
        patience: Option<Duration>,
        on_wait: impl FnOnce(),
    ) -> Result<Self, OauthError> {
        let shelf = Shelf::of(folder, server, settings);
        let before = shelf.read_or_replace()?.login;
        let lock = folder.join(format!("{}.turn", prefix_of(server)));
        let _turn = match Lock::acquire(&lock, Duration::ZERO)? {
            Some(turn) => turn,
            None => {
                on_wait();
                Lock::acquire(&lock, patience.unwrap_or(Duration::MAX))?
                    .ok_or(OauthError::TimedOut)?
            }
        };
        let meanwhile =
            shelf.read_or_replace()?.login.filter(|now| !now.ended && Some(now) != before.as_ref());
        let (server, label, settings) = (server.clone(), label.to_owned(), settings.clone());
        Ok(Self { shelf, server, label, settings, meanwhile, _turn })
    }

    /// The login that another process finished while this one waited.
    pub fn finished_meanwhile(&self) -> Option<&Summary> {
        self.meanwhile.as_ref()
    }

    /// Reads the server's and the issuer's metadata. It sends no credential and registers nothing.
    pub fn discover(self) -> Result<Plan, OauthError> {
        let (web, record) = (Web::around(&self.server)?, self.shelf.read_or_replace()?);
        let before = record.login.as_ref().map(|login| login.issuer.as_str());
        let known =
            Known { issuer: before, resource_metadata: record.resource_metadata.as_deref() };
        let found = discover(&web, &self.server, &known)?;
        self.require_same_issuer(&found.issuer.issuer)?;
        let has_moved = before.is_some_and(|before| before != found.issuer.issuer);
        let mut asked_before = if has_moved { Scopes::new() } else { record.asked };
        asked_before.remove(OFFLINE);
        let ceiling = scopes::split(&self.settings.scopes);
        Ok(Plan { login: self, web, found, ceiling, asked_before })
    }

    /// A client that was registered beforehand belongs to one issuer, and so does its secret.
    fn require_same_issuer(&self, now: &str) -> Result<(), OauthError> {
        if self.settings.client_id.is_none() {
            return Ok(());
        }
        for shelf in Shelf::all(self.shelf.folder(), Some(&self.server))? {
            if let Some(before) = shelf.read_or_replace()?.login.filter(|it| it.issuer != now) {
                let [before, now] = [&before.issuer, now].map(|it| one_line(it, 200));
                return Err(OauthError::IssuerChanged { before, now });
            }
        }
        Ok(())
    }
}

/// Where a login would go, and what it would ask for.
pub struct Plan {
    login: Login,
    web: Web,
    found: Discovered,
    ceiling: Scopes,
    asked_before: Scopes,
}

impl Plan {
    pub fn issuer(&self) -> &str {
        &self.found.issuer.issuer
    }

    /// Empty leaves them to the issuer. Only a person's login needs `offline_access`.
    pub fn scopes(&self, is_person: bool) -> BTreeSet<String> {
        let hints = Hints {
            challenged: self.found.challenged.clone(),
            supported: self.found.supported.clone(),
            asked_before: self.asked_before.clone(),
            offers_offline: is_person && lists(&self.found.issuer.scopes_supported, OFFLINE),
        };
        scopes::select(&self.ceiling, hints)
    }

    /// Starts to listen for the browser, and registers a client if none is configured.
    pub fn authorize(self) -> Result<Authorization, OauthError> {
        let (issuer, settings, scopes) =
            (&self.found.issuer, &self.login.settings, self.scopes(true));
        let token_endpoint = self.web.vet(&issuer.token_endpoint)?;
        let unusable =
            || bad_reply(&token_endpoint, "has no sign-in for people; try --client-credentials");
        let endpoint =
            self.web.vet(issuer.authorization_endpoint.as_ref().ok_or_else(unusable)?)?;
        if !lists(&issuer.code_challenge_methods_supported, "S256") {
            return Err(OauthError::NoPkce { issuer: one_line(&issuer.issuer, 200) });
        }
        let state = CsrfToken::new_random_len(32);
        let callback = Callback::listen(settings.callback_port, state.secret())?;
        let client = match Client::configured(settings, issuer)? {
            Some(client) => client,
            None => Client::register(&self.web, issuer, &callback.redirect(), &scopes)?,
        };
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let endpoint = AuthUrl::new(endpoint.in_full()).map_err(|_| unusable())?;
        let oauth = BasicClient::new(ClientId::new(client.id.clone())).set_auth_uri(endpoint);
        let mut request = oauth
            .authorize_url(|| state)
            .set_pkce_challenge(challenge)
            .add_scopes(scopes.iter().cloned().map(Scope::new))
            .add_extra_param("redirect_uri", callback.redirect())
            .add_extra_param("resource", &self.found.resource);
        if scopes.contains(OFFLINE) {
            // OpenID Connect ignores that scope otherwise.
            request = request.add_extra_param("prompt", "consent");
        }
        let link = request.url().0.into();
        Ok(Authorization { account: self.account(client), plan: self, link, callback, verifier })
    }

    /// Signs in as the configured client, with no person and no browser.
    pub fn as_client(self) -> Result<Summary, OauthError> {
        let client = Client::configured(&self.login.settings, &self.found.issuer)?;
        let client = client.filter(|client| client.secret.is_some()).ok_or_else(|| {
            let problem = "a client signs in for itself only if the server's entry names its ID and its secret";
            OauthError::BadSetting(problem.into())
        })?;
        let account = self.account(client);
        let tokens = account.for_client(&self.web, &self.scopes(false))?;
        self.store(account, tokens, false)
    }

    fn account(&self, client: Client) -> Account {
        let issuer = &self.found.issuer;
        Account {
            issuer: issuer.issuer.clone(),
            resource: self.found.resource.clone(),
            token_endpoint: issuer.token_endpoint.clone(),
            revocation_endpoint: issuer.revocation_endpoint.clone(),
            client,
        }
    }

    fn store(
        &self,
        account: Account,
        tokens: Tokens,
        is_person: bool,
    ) -> Result<Summary, OauthError> {
        let (Login { shelf, server, label, .. }, asked) = (&self.login, self.scopes(is_person));
        let granted = tokens.scopes.clone().unwrap_or_else(|| asked.clone());
        let client_scopes = (!is_person).then(|| asked.clone());
        let session = Session { origin: server.origin(), account, tokens, client_scopes };
        session.account.require_within(&self.web, &session.tokens, &self.ceiling)?;
        let key = Key::create(shelf.folder());
        let summary = Summary {
            server: label.clone(),
            issuer: self.issuer().into(),
            scopes: granted.into_iter().collect(),
            signed_in_at: Timestamp::now(),
            keeping: match &key {
                Ok(key) => Keeping::Keyring { item: key.name.clone() },
                Err(reason) => Keeping::File { reason: reason.clone() },
            },
            ended: false,
        };
        let lock = shelf.lock()?;
        let replaced = shelf.read_or_replace()?;
        let mut record = replaced.clone();
        (record.login, record.asked) = (Some(summary.clone()), asked);
        shelf.write_with(&mut record, &session, key.as_ref().ok())?;
        drop(lock);
        // The old key opens nothing now, so failing to remove it does no harm.
        let _ = shelf.item(&replaced).map(|item| item.remove());
        Ok(summary)
    }
}

/// A sign-in that waits for its person.
pub struct Authorization {
    plan: Plan,
    account: Account,
    link: String,
    callback: Callback,
    verifier: PkceCodeVerifier,
}

impl Authorization {
    /// What the person must open.
    pub fn link(&self) -> &str {
        &self.link
    }

    pub fn inbox(&self) -> Inbox {
        self.callback.inbox.clone()
    }

    /// Waits for the answer, with no limit unless one is given, and stores the tokens.
    pub fn finish(self, patience: Option<Duration>) -> Result<Summary, OauthError> {
        let Self { plan, account, callback, verifier, .. } = self;
        let promises_iss = plan.found.issuer.authorization_response_iss_parameter_supported;
        let code = callback.wait(patience)?.code(plan.issuer(), promises_iss == Some(true))?;
        let tokens = account.redeem(&plan.web, code, verifier, &callback.redirect())?;
        plan.store(account, tokens, true)
    }
}
