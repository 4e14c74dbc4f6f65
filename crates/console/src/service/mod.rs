//! Each operation, with its role check. Pages and the API reach the gateway through here alone.

pub(crate) mod account;
pub(crate) mod approvals;
pub(crate) mod audit;
pub(crate) mod diff;
pub(crate) mod inventory;
pub(crate) mod keys;
pub(crate) mod policy;
mod reviews;
pub(crate) mod servers;
pub(crate) mod shadows;
pub(crate) mod submissions;
pub(crate) mod usage;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use vetgate_model::{Principal, PrincipalKind, Role};
use vetgate_secrets::Redactor;
use vetgate_serve::Gateway;
use vetgate_state::audit::{About, Event};

use crate::problem::Problem;

const LONGEST_REASON: usize = 2000;

/// The gateway, as one principal may use it.
#[derive(Clone)]
pub(crate) struct Service {
    gateway: Arc<Gateway>,
    pub who: Principal,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Person {
    pub id: String,
    pub name: String,
}

impl From<&Principal> for Person {
    fn from(who: &Principal) -> Self {
        Self { id: who.id.clone(), name: who.name.clone() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reason {
    pub reason: String,
}

impl Service {
    pub(crate) fn new(gateway: &Arc<Gateway>, who: Principal) -> Self {
        Self { gateway: Arc::clone(gateway), who }
    }

    pub(crate) fn sees_all(&self) -> bool {
        self.who.role >= Role::Viewer
    }

    pub(crate) fn is_admin(&self) -> bool {
        self.who.role == Role::Admin
    }

    pub(crate) fn is_reviewer(&self) -> bool {
        self.who.role >= Role::Approver && self.who.kind == PrincipalKind::Person
    }

    pub(crate) fn public_url(&self) -> &str {
        &self.gateway.public_url
    }

    /// It quotes the gateway's files, so only admins get it.
    pub(crate) fn reload_problem(&self) -> Option<String> {
        self.gateway.reload_problem().filter(|_| self.is_admin())
    }

    fn require(&self, role: Role) -> Result<(), Problem> {
        match self.who.role >= role {
            true => Ok(()),
            false => Err(Problem::Forbidden(format!("this needs the {} role", role.word()))),
        }
    }

    /// The owner to which a list is narrowed.
    fn only_own(&self) -> Option<String> {
        (!self.sees_all()).then(|| self.who.id.clone())
    }

    /// Call it before the change that it records: what cannot be recorded is not done.
    async fn record(&self, about: &About, event: Event) -> Result<(), Problem> {
        Ok(self.gateway.audit(&self.who, about, event).await?)
    }
}

/// What a person wrote in the field `what`, without secrets.
pub(crate) fn written(what: &str, text: &str) -> Result<String, Problem> {
    match text.trim() {
        "" => Err(Problem::invalid(format!("the {what} is empty"))),
        text if text.chars().count() > LONGEST_REASON => {
            Err(Problem::invalid(format!("the {what} has more than {LONGEST_REASON} characters")))
        }
        text => Ok(Redactor::default().redact(text).into_owned()),
    }
}

/// For work that would hold up calls if it ran on their threads.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Problem> {
    tokio::task::spawn_blocking(work).await.map_err(Problem::unavailable)
}
