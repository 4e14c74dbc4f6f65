//! Rate limits that hold across replicas.

use std::time::Duration;

use crate::engine::{span, values};
use crate::text::indexable;
use crate::{Store, StoreError};

/// `granted` is a column only because `RETURNING` cannot see the row as it was. A window that a
/// clock began more than a minute ahead lasts one span from now, and not until its date.
const TAKE: &str = "
    INSERT INTO quotas (name, span, ends, used, granted) VALUES ($1, $2, {now} + $2, $4, $4)
    ON CONFLICT (name, span) DO UPDATE SET
        ends = CASE WHEN quotas.ends <= {now} OR quotas.ends > excluded.ends + 60000000
            THEN excluded.ends ELSE quotas.ends END,
        granted = CASE WHEN quotas.ends <= {now} THEN $4
            ELSE {greatest}(0, {least}($4, $3 - quotas.used)) END,
        used = CASE WHEN quotas.ends <= {now} THEN $4
            ELSE {greatest}(quotas.used, {least}(quotas.used + $4, $3)) END
    RETURNING granted, {least}(span, ends - {now})";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quota {
    pub granted: u32,
    pub window_ends_in: Duration,
}

impl Store {
    /// Grants up to `wanted` of what is left of `limit`. A window begins with its first request.
    pub async fn take_quota(
        &self,
        key: &str,
        window: Duration,
        limit: u32,
        wanted: u32,
    ) -> Result<Quota, StoreError> {
        let values = values![&*indexable(key), span(window), limit, wanted.min(limit)];
        let mut row = self.engine.writer().await?.one(TAKE, &values).await?;
        Ok(Quota {
            granted: row.number()?.try_into().unwrap_or(0),
            window_ends_in: Duration::from_micros(row.number()?.try_into().unwrap_or(0)),
        })
    }
}
