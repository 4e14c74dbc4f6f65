//! The gateway's shared records, in SQLite or PostgreSQL.
//!
//! Each query is written once, and `engine` fills in the few words in which the two differ.
//!
//! Start with [`Store`]. Each of the other modules adds its methods for one kind of record.

mod approval;
mod audit;
mod backup;
mod documents;
mod engine;
mod error;
mod quota;
mod retention;
mod schema;
mod shared;
mod text;

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::Semaphore;

pub use approval::{Approval, ApprovalQuery, ApprovalState, MOST_PENDING, Vote, VoteRefusal};
pub use audit::{AuditQuery, DailyUsage, Entry, UsageKey};
pub use documents::Document;
pub use error::StoreError;
pub use quota::Quota;
pub use schema::SCHEMA_VERSION;
pub use shared::{ApiKey, Mark, Revocation, Shared};

use crate::audit::Appender;
use crate::engine::Engine;

/// Searches and counts can be slow, and must leave connections for calls.
const REPORTS_AT_ONCE: usize = 2;

/// Clones share their connections.
#[derive(Clone)]
pub struct Store {
    engine: Engine,
    appender: Appender,
    reports: Arc<Semaphore>,
}

impl Store {
    /// `sqlite:PATH` or `postgres://…`. The runtime that opens a store must outlive it.
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        let engine = Engine::open(url).await?;
        schema::migrate(&engine).await?;
        let appender = Appender::start(engine.clone());
        Ok(Self { engine, appender, reports: Arc::new(Semaphore::new(REPORTS_AT_ONCE)) })
    }

    /// The clock by which things expire. Reading it serves as a health check.
    pub async fn now(&self) -> Result<Timestamp, StoreError> {
        self.engine.reader().await?.now().await
    }

    /// Writes what is queued, and closes the connections of every clone.
    pub async fn close(&self) -> Result<(), StoreError> {
        let flushed = self.appender.append(Vec::new()).await;
        self.engine.close().await.and(flushed)
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
