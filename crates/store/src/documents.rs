//! JSON documents by kind and key. One that has expired counts as absent.

use std::fmt;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::{Row, Value, micros, values};
use crate::text::{KEY_LIMIT, readable_json, within};
use crate::{Store, StoreError};

const MOST_LISTED: u32 = 100_000;
const COLUMNS: &str = "name, owner, revision, updated, body";
const IS_IT: &str = "kind = $1 AND name = $2 AND expires > {now}";
const UPSERT: &str = "
    INSERT INTO documents (kind, name, owner, expires, body, revision, updated)
    VALUES ($1, $2, $3, $4, $5, {now}, {now}) ON CONFLICT (kind, name) DO UPDATE";
/// Revisions follow the clock, so a key that is deleted and made again does not repeat one.
const SET: &str = "SET owner = $3, expires = $4, body = $5, updated = {now},
    revision = {greatest}(documents.revision + 1, {now})";

#[derive(Clone, PartialEq, Eq)]
pub struct Document<T> {
    pub key: String,
    pub owner: String,
    /// Grows with each write, though not by one.
    pub revision: i64,
    pub updated: Timestamp,
    pub value: T,
}

/// The key and the value may be secrets.
impl<T> fmt::Debug for Document<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Document");
        fields.field("owner", &self.owner).field("revision", &self.revision).finish_non_exhaustive()
    }
}

impl Store {
    pub async fn put<T: Serialize + ?Sized>(
        &self,
        kind: &str,
        key: &str,
        owner: &str,
        value: &T,
        expires: Option<Timestamp>,
    ) -> Result<(), StoreError> {
        let row = row(kind, key, owner, value, expires)?;
        self.engine.writer().await?.run(&format!("{UPSERT} {SET}"), &row).await
    }

    /// Writes only if the document has that revision or, for `None`, is absent.
    pub async fn put_if<T: Serialize + ?Sized>(
        &self,
        kind: &str,
        key: &str,
        owner: &str,
        value: &T,
        expires: Option<Timestamp>,
        revision: Option<i64>,
    ) -> Result<bool, StoreError> {
        let mut row = row(kind, key, owner, value, expires)?;
        row.extend(revision.map(Value::from));
        let sql = match revision {
            Some(_) => format!("UPDATE documents {SET} WHERE {IS_IT} AND revision = $6"),
            None => format!("{UPSERT} {SET} WHERE documents.expires <= {{now}}"),
        } + " RETURNING revision";
        Ok(self.engine.writer().await?.first(&sql, &row).await?.is_some())
    }

    pub async fn get<T: DeserializeOwned>(
        &self,
        kind: &str,
        key: &str,
    ) -> Result<Option<Document<T>>, StoreError> {
        let sql = format!("SELECT {COLUMNS} FROM documents WHERE {IS_IT}");
        self.engine.reader().await?.first(&sql, &values![kind, key]).await?.map(read).transpose()
    }

    /// Last written first, and at most 100,000.
    pub async fn list<T: DeserializeOwned>(
        &self,
        kind: &str,
        owner: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Document<T>>, StoreError> {
        let mut values = Vec::from(values![kind, limit.min(MOST_LISTED)]);
        values.extend(owner.map(Value::from));
        let and_owner = if owner.is_some() { "AND owner = $3" } else { "" };
        let sql = format!(
            "SELECT {COLUMNS} FROM documents WHERE kind = $1 {and_owner} AND expires > {{now}}
             ORDER BY revision DESC LIMIT $2"
        );
        self.engine.reader().await?.all(&sql, &values).await?.into_iter().map(read).collect()
    }

    /// As [`Self::list`] for all owners, going on after the revision and key that ended the last page.
    pub async fn page<T: DeserializeOwned>(
        &self,
        kind: &str,
        after: Option<(i64, &str)>,
        limit: u32,
    ) -> Result<Vec<Document<T>>, StoreError> {
        let (revision, key) = after.unwrap_or((i64::MAX, ""));
        let sql = format!(
            "SELECT {COLUMNS} FROM documents WHERE kind = $1 AND expires > {{now}}
             AND revision <= $2 AND (revision < $2 OR name < $3)
             ORDER BY revision DESC, name DESC LIMIT $4"
        );
        let values = values![kind, revision, key, limit.min(MOST_LISTED)];
        self.engine.reader().await?.all(&sql, &values).await?.into_iter().map(read).collect()
    }

    pub async fn count(&self, kind: &str, owner: &str) -> Result<i64, StoreError> {
        let sql =
            "SELECT count(*) FROM documents WHERE kind = $1 AND owner = $2 AND expires > {now}";
        self.engine.reader().await?.one(sql, &values![kind, owner]).await?.number()
    }

    pub async fn delete(&self, kind: &str, key: &str) -> Result<bool, StoreError> {
        Ok(self.remove(kind, key).await?.is_some())
    }

    /// Deletes the document. Of all who try, only one gets it.
    pub async fn take<T: DeserializeOwned>(
        &self,
        kind: &str,
        key: &str,
    ) -> Result<Option<Document<T>>, StoreError> {
        self.remove(kind, key).await?.map(read).transpose()
    }

    async fn remove(&self, kind: &str, key: &str) -> Result<Option<Row>, StoreError> {
        let sql = format!("DELETE FROM documents WHERE {IS_IT} RETURNING {COLUMNS}");
        self.engine.writer().await?.first(&sql, &values![kind, key]).await
    }
}

fn row<T: Serialize + ?Sized>(
    kind: &str,
    key: &str,
    owner: &str,
    value: &T,
    expires: Option<Timestamp>,
) -> Result<Vec<Value>, StoreError> {
    within(KEY_LIMIT, "a document's kind", kind)?;
    within(KEY_LIMIT, "a document's key", key)?;
    within(KEY_LIMIT, "a document's owner", owner)?;
    Ok(values![kind, key, owner, micros(expires), &*readable_json(value)?].into())
}

fn read<T: DeserializeOwned>(mut row: Row) -> Result<Document<T>, StoreError> {
    Ok(Document {
        key: row.text()?,
        owner: row.text()?,
        revision: row.number()?,
        updated: row.time()?,
        value: row.json()?,
    })
}
