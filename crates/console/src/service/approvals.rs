//! Held calls.

use serde::{Deserialize, Serialize};
use vetgate_model::text::one_line;
use vetgate_secrets::Redactor;
use vetgate_store::{Approval, ApprovalQuery, ApprovalState};

use super::Service;
use crate::problem::Problem;

pub(crate) const MOST_LISTED: u32 = 500;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Filter {
    /// Also those that are answered or have expired.
    pub all: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ballot {
    pub allow: bool,
    #[serde(default)]
    pub comment: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Held {
    #[serde(flatten)]
    pub approval: Approval,
    pub needed: u32,
    pub may_deny: bool,
    /// Why the reader cannot allow it.
    pub cannot_allow: Option<String>,
    /// In a page's list, the start of its arguments, which are then left out.
    #[serde(skip)]
    pub excerpt: String,
}

impl Held {
    /// For one whose answer was taken, what that answer was.
    pub(crate) fn word(&self) -> &'static str {
        match self.approval.state {
            ApprovalState::Pending => "pending",
            ApprovalState::Expired => "expired",
            _ if self.approval.votes.iter().all(|it| it.allows) => "allowed",
            _ => "denied",
        }
    }

    pub(crate) fn allowed_by(&self) -> usize {
        self.approval.votes.iter().filter(|it| it.allows).count()
    }
}

impl Service {
    /// For a page's list.
    pub(crate) async fn approvals(&self, filter: &Filter) -> Result<Vec<Held>, Problem> {
        let shorten = |mut held: Held| {
            held.excerpt = one_line(&held.approval.call.arguments.take().to_string(), 70);
            held
        };
        self.approvals_as(filter, shorten).await
    }

    /// Parsed, the arguments of a whole list could take gigabytes, so `keep` gets one at a time.
    pub(crate) async fn approvals_as<T>(
        &self,
        filter: &Filter,
        keep: impl Fn(Held) -> T,
    ) -> Result<Vec<T>, Problem> {
        let (requester, pending_only) = (self.only_own(), !filter.all);
        let query = ApprovalQuery { requester, pending_only, limit: MOST_LISTED };
        Ok(self.gateway.store.approvals_as(&query, |it| keep(self.held(it))).await?)
    }

    pub(crate) async fn approval(&self, id: &str) -> Result<Held, Problem> {
        let found = self.gateway.store.approval(id).await?;
        Ok(self.held(found.filter(|it| it.is_visible_to(&self.who)).ok_or(Problem::Missing)?))
    }

    pub(crate) async fn vote(&self, id: &str, ballot: &Ballot) -> Result<Held, Problem> {
        let comment = Redactor::default().redact(ballot.comment.trim()).into_owned();
        Ok(self.held(self.gateway.store.vote(id, &self.who, ballot.allow, &comment).await??))
    }

    fn held(&self, approval: Approval) -> Held {
        Held {
            needed: approval.needed(),
            may_deny: approval.may_vote(&self.who, false).is_ok(),
            cannot_allow: approval.may_vote(&self.who, true).err().map(|it| it.to_string()),
            excerpt: String::new(),
            approval,
        }
    }
}
