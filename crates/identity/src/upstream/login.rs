//! A person's own login to a server: the invitation, the way there, and the way back.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use vetgate_model::Principal;
use vetgate_oauth::published::{Scopes, Web, lists};
use vetgate_oauth::steps::{
    Account, Answer, Client, Hints, Known, OFFLINE, Tokens, discover, require_issuer, select,
};
use vetgate_oauth::{ClientSettings, OauthError};
use vetgate_state::audit::Event;

use super::connection::Login;
use super::{Connection, Upstream};
use crate::clock::{from_now, has_come, is_running};
use crate::post::encoded;
use crate::routes::Departure;
use crate::{Caller, Identity, IdentityError, UpstreamError, blocking, safe_address};

const INVITATION_SECONDS: i64 = 60 * 60;

/// In the link that a caller is given. It grants nothing: it says whom to ask, and about what.
#[derive(Serialize, Deserialize)]
pub(crate) struct Invitation {
    pub user: String,
    pub client: String,
    until: Timestamp,
}

/// A login for which the browser is away.
#[derive(Serialize, Deserialize)]
pub(crate) struct Flow {
    pub server: String,
    binding: String,
    /// The MCP client that was given consent.
    client: Option<String>,
    account: Account,
    asked: Scopes,
    promises_iss: bool,
    verifier: String,
}

impl Identity {
    pub(super) fn invitation(&self, caller: &Caller, upstream: &Upstream) -> UpstreamError {
        let (user, client) = (caller.principal.id.clone(), caller.client.clone());
        let invitation = Invitation { user, client, until: from_now(INVITATION_SECONDS) };
        let sealed = self.0.sealer.pack(&self.invitation_purpose(upstream), &invitation);
        let (origin, path) = (&self.0.origin, upstream.connect_path());
        UpstreamError::NeedsLogin { url: format!("{origin}{path}?ticket={}", encoded(&sealed)) }
    }

    pub(crate) fn read_invitation(&self, upstream: &Upstream, ticket: &str) -> Option<Invitation> {
        let invitation: Invitation =
            self.0.sealer.unpack(&self.invitation_purpose(upstream), ticket)?;
        is_running(invitation.until, INVITATION_SECONDS).then_some(invitation)
    }

    fn invitation_purpose(&self, upstream: &Upstream) -> String {
        self.purpose(&["invitation", &upstream.binding()])
    }

    /// Lets one more client use a login that is there. False if a new login is needed.
    pub(crate) async fn share_login(
        &self,
        user: &str,
        upstream: &Upstream,
        client: &str,
    ) -> Result<bool, IdentityError> {
        let share = |stored: Option<Login>| {
            let mut login = stored.filter(|it| !it.shown.ended)?;
            let Tokens { refresh, expires_at, .. } = &login.tokens;
            let lasts = refresh.is_some() || !expires_at.is_some_and(has_come);
            (lasts && login.shown.clients.insert(client.into())).then_some(login)
        };
        self.update_login(user, upstream, share).await
    }

    fn connect_redirect(&self) -> String {
        format!("{}/connect/callback", self.0.origin)
    }

    pub(crate) async fn begin_login(
        &self,
        upstream: &Upstream,
        client: Option<String>,
    ) -> Result<(Departure, Flow), IdentityError> {
        upstream.check()?;
        let (upstream, redirect) = (upstream.clone(), self.connect_redirect());
        blocking(move || plan(&upstream, client, &redirect)).await
    }

    /// A login that cannot be audited is not kept.
    pub(crate) async fn finish_login(
        &self,
        who: &Principal,
        upstream: &Upstream,
        flow: Flow,
        answer: Answer,
    ) -> Result<Connection, IdentityError> {
        let Flow { server, binding, client, account, asked, promises_iss, verifier } = flow;
        if binding != upstream.binding() {
            return Err(IdentityError::Invalid("the server has changed; start again".into()));
        }
        let code = answer.code(&account.issuer, promises_iss)?;
        let address = safe_address("the server's URL", &upstream.url)?;
        let (ceiling, redirect) = (upstream.ceiling(), self.connect_redirect());
        let login = blocking(move || {
            let (web, verifier) = (Web::around(&address)?, oauth2::PkceCodeVerifier::new(verifier));
            let tokens = account.redeem(&web, code, verifier, &redirect)?;
            account.require_within(&web, &tokens, &ceiling)?;
            let shown = Connection {
                server,
                issuer: account.issuer.clone(),
                scopes: tokens.scopes.clone().unwrap_or(asked).into_iter().collect(),
                clients: client.into_iter().collect(),
                connected_at: Timestamp::now(),
                ended: false,
            };
            Ok(Login { shown, origin: address.origin(), account, tokens, claimed_until: None })
        })
        .await?;
        let Connection { server, issuer, scopes, .. } = &login.shown;
        let event = Event::new("connect", "done").on(issuer).because(&scopes.join(" "));
        self.0.records.audit(who, server, event).await?;
        let replace = |before: Option<Login>| {
            let mut login = login.clone();
            login.shown.clients.extend(before.into_iter().flat_map(|it| it.shown.clients));
            Some(login)
        };
        if let Err(error) = self.update_login(&who.id, upstream, replace).await {
            let event = Event::new("connect", "failed").on(issuer).because("it may not be stored");
            let _ = self.0.records.audit(who, server, event).await;
            return Err(error);
        }
        Ok(login.shown)
    }
}

impl Upstream {
    pub(crate) fn connect_path(&self) -> String {
        format!("/connect/{}", encoded(&self.name).replace('+', "%20"))
    }

    /// For the consent page. Empty leaves them to the server.
    pub(crate) fn shown_scopes(&self) -> Vec<String> {
        self.ceiling().into_iter().collect()
    }
}

/// Blocks. Finds the issuer, and registers a client there if none is configured.
fn plan(
    upstream: &Upstream,
    client: Option<String>,
    redirect: &str,
) -> Result<(Departure, Flow), IdentityError> {
    let server = safe_address("the server's URL", &upstream.url)?;
    let (web, pinned) = (Web::around(&server)?, upstream.auth.issuer.as_deref());
    let found = discover(&web, &server, &Known { issuer: pinned, resource_metadata: None })?;
    let issuer = found.issuer;
    if let Some(pinned) = pinned {
        require_issuer(pinned, Some(&issuer.issuer), "the server")?;
    }
    if !lists(&issuer.code_challenge_methods_supported, "S256") {
        return Err(OauthError::NoPkce { issuer: server.origin() }.into());
    }
    let endpoint = web.vet(issuer.authorization_endpoint.as_deref().unwrap_or_default())?;
    let hints = Hints {
        challenged: found.challenged,
        supported: found.supported,
        asked_before: Scopes::new(),
        offers_offline: lists(&issuer.scopes_supported, OFFLINE),
    };
    let asked = select(&upstream.ceiling(), hints);
    let settings = ClientSettings {
        client_id: upstream.client.id.clone(),
        client_secret_variable: upstream.client.secret_variable.clone(),
        client_metadata_url: upstream.client.metadata_url.clone(),
        ..ClientSettings::default()
    };
    let own = match Client::configured(&settings, &issuer)? {
        Some(own) => own,
        None => Client::register(&web, &issuer, redirect, &asked)?,
    };
    let mut more = vec![("resource", found.resource.as_str())];
    // OpenID Connect ignores that scope otherwise.
    more.extend(asked.contains(OFFLINE).then_some(("prompt", "consent")));
    let departure = Departure::new(&endpoint, &own.id, redirect, &asked, &more)?;
    let flow = Flow {
        server: upstream.name.clone(),
        binding: upstream.binding(),
        client,
        asked,
        promises_iss: issuer.authorization_response_iss_parameter_supported == Some(true),
        verifier: departure.verifier.clone(),
        account: Account {
            issuer: issuer.issuer,
            resource: found.resource,
            token_endpoint: issuer.token_endpoint,
            revocation_endpoint: issuer.revocation_endpoint,
            client: own,
        },
    };
    Ok((departure, flow))
}
