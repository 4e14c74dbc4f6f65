//! Held calls, and the votes on them.

mod rules;

use std::time::Duration;

use vetgate_model::Principal;
use vetgate_state::HeldCall;

pub use rules::{Approval, ApprovalState, Vote, VoteRefusal};

use crate::engine::{Connection, Lock, Row, Value, span, values};
use crate::text::{indexable, readable_json};
use crate::{Store, StoreError, audit};

/// For one requester. No person works through more, so more is an agent in a loop.
pub const MOST_PENDING: usize = 200;
const MOST_LISTED: u32 = 1000;

/// One that a clock opened more than a minute ahead has expired, or it would last until its date.
const COLUMNS: &str = "id, requester, held_call, votes,
    CASE WHEN used = 1 THEN 'used'
        WHEN expires <= {now} OR created > {now} + 60000000 THEN 'expired' ELSE state END,
    created, expires";
const IS_LIVE: &str = "used = 0 AND expires > {now} AND created <= {now} + 60000000";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApprovalQuery {
    /// A principal's id.
    pub requester: Option<String>,
    pub pending_only: bool,
    /// 200 by default, and at most 1,000.
    pub limit: u32,
}

impl Default for ApprovalQuery {
    fn default() -> Self {
        Self { requester: None, pending_only: false, limit: 200 }
    }
}

impl Store {
    /// The live approval that this requester has for exactly this call, or else a new one, and
    /// whether it is new.
    pub async fn open_approval(
        &self,
        requester: &Principal,
        call: &HeldCall,
        life: Duration,
    ) -> Result<(Approval, bool), StoreError> {
        let mut id = [0; 16];
        getrandom::fill(&mut id).map_err(|_| StoreError::NoRandomness)?;
        let row = values![
            &*indexable(&requester.id),
            &*call.digest.to_string(),
            call.approvers,
            &*hex::encode(id),
            span(life),
            &*readable_json(requester)?,
            &*readable_json(call)?,
        ];
        let mut transaction = self.engine.transaction(Lock::Requester(&requester.id)).await?;
        let opened = find_or_insert(&mut transaction, &row).await?;
        transaction.commit().await?;
        opened.ok_or(StoreError::TooManyPending(MOST_PENDING))
    }

    /// Whoever it belongs to: see `Approval::is_visible_to`.
    pub async fn approval(&self, id: &str) -> Result<Option<Approval>, StoreError> {
        let sql = format!("SELECT {COLUMNS} FROM approvals WHERE id = $1");
        self.engine.reader().await?.first(&sql, &values![id]).await?.map(read).transpose()
    }

    /// Newest first.
    pub async fn approvals(&self, query: &ApprovalQuery) -> Result<Vec<Approval>, StoreError> {
        self.approvals_as(query, |approval| approval).await
    }

    /// What `keep` makes of each of [`Self::approvals`], with only one parsed at a time.
    pub async fn approvals_as<T>(
        &self,
        query: &ApprovalQuery,
        keep: impl Fn(Approval) -> T,
    ) -> Result<Vec<T>, StoreError> {
        let mut sql = format!("SELECT {COLUMNS} FROM approvals WHERE true");
        let mut values = vec![Value::from(query.limit.min(MOST_LISTED))];
        if let Some(requester) = &query.requester {
            sql += " AND requester_id = $2";
            values.push(Value::from(&*indexable(requester)));
        }
        if query.pending_only {
            sql += &format!(" AND state = 'pending' AND {IS_LIVE}");
        }
        sql += " ORDER BY created DESC, id LIMIT $1";
        let rows = self.engine.reader().await?.all(&sql, &values).await?;
        rows.into_iter().map(|row| read(row).map(&keep)).collect()
    }

    /// The vote and its audit record are written together, or not at all.
    pub async fn vote(
        &self,
        id: &str,
        voter: &Principal,
        allows: bool,
        comment: &str,
    ) -> Result<Result<Approval, VoteRefusal>, StoreError> {
        let mut transaction = self.engine.transaction(Lock::Rows).await?;
        let sql = format!("SELECT {COLUMNS} FROM approvals WHERE id = $1 {{for_update}}");
        let found = transaction.first(&sql, &values![id]).await?.map(read).transpose()?;
        let at = transaction.now().await?;
        let vote = Vote { by: voter.clone(), allows, comment: comment.to_owned(), at };
        let counted = found.ok_or(VoteRefusal::Unknown).and_then(|it| it.counting(vote));
        if let Ok((approval, entry)) = &counted {
            let state = serde_json::to_value(approval.state)?;
            let (state, votes) =
                (state.as_str().unwrap_or_default(), readable_json(&approval.votes)?);
            let sql = "UPDATE approvals SET state = $2, votes = $3 WHERE id = $1";
            transaction.run(sql, &values![id, state, &*votes]).await?;
            audit::insert(&mut transaction, &[entry.row()?]).await?;
        }
        transaction.commit().await?;
        Ok(counted.map(|(approval, _)| approval))
    }

    /// Gives an `Allowed` or `Denied` approval to at most one caller, ever.
    pub async fn consume(
        &self,
        id: &str,
        requester_id: &str,
    ) -> Result<Option<Approval>, StoreError> {
        let sql = format!(
            "UPDATE approvals SET used = 1
             WHERE id = $1 AND requester_id = $2 AND state <> 'pending' AND {IS_LIVE}
             RETURNING id, requester, held_call, votes, state, created, expires"
        );
        let values = values![id, &*indexable(requester_id)];
        self.engine.writer().await?.first(&sql, &values).await?.map(read).transpose()
    }
}

/// `None` if the requester has too many pending.
async fn find_or_insert(
    transaction: &mut Connection,
    row: &[Value; 7],
) -> Result<Option<(Approval, bool)>, StoreError> {
    let [requester, digest, approvers, ..] = row;
    let sql = format!(
        "SELECT {COLUMNS} FROM approvals
         WHERE requester_id = $1 AND digest = $2 AND approvers = $3 AND {IS_LIVE}"
    );
    let key = [requester, digest, approvers].map(Value::clone);
    if let Some(earlier) = transaction.first(&sql, &key).await? {
        return Ok(Some((read(earlier)?, false)));
    }
    let sql = format!(
        "INSERT INTO approvals (requester_id, digest, approvers, id, created, expires,
             requester, held_call, votes, state, used)
         SELECT $1, $2, $3, $4, {{now}}, {{now}} + $5, $6, $7, '[]', 'pending', 0
         WHERE {MOST_PENDING} > (SELECT count(*) FROM approvals
             WHERE requester_id = $1 AND state = 'pending' AND {IS_LIVE})
         RETURNING {COLUMNS}"
    );
    transaction.first(&sql, row).await?.map(|new| Ok((read(new)?, true))).transpose()
}

fn read(mut row: Row) -> Result<Approval, StoreError> {
    Ok(Approval {
        id: row.text()?,
        requester: row.json()?,
        call: row.json()?,
        votes: row.json()?,
        state: serde_json::from_value(row.text()?.into())?,
        created: row.time()?,
        expires: row.time()?,
    })
}
