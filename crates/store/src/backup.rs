//! A backup is JSON lines: a header, one line for each row, and the SHA-256 of all that.

use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio::fs::File;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, BufWriter};
use vetgate_files::{Access, FileError, partial_for};

use crate::engine::{Connection, Dialect, LONG_WAIT, Lock, Value};
use crate::schema::{LASTING, Table, names};
use crate::shared::NEXT_REVISION;
use crate::{SCHEMA_VERSION, Store, StoreError};

const PAGE_ROWS: usize = 200;
const BATCH_BYTES: usize = 1 << 20;
const LINE_LIMIT: u64 = 128 << 20;
const DAMAGED: StoreError = StoreError::BadBackup("it is damaged or cut short");

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Line {
    VetgateBackup {
        schema: i64,
    },
    /// The rows that follow are this table's.
    Table(String),
    Row(Vec<Value>),
    Sha256(String),
}

struct Lines<'a, F> {
    file: F,
    path: &'a Path,
    hash: Sha256,
}

impl<F> Lines<'_, F> {
    fn hash_so_far(&self) -> String {
        hex::encode(self.hash.clone().finalize())
    }
}

impl Lines<'_, BufWriter<File>> {
    async fn write(&mut self, line: &Line) -> Result<(), StoreError> {
        let mut bytes = serde_json::to_vec(line)?;
        bytes.push(b'\n');
        self.hash.update(&bytes);
        Ok(self.file.write_all(&bytes).await.map_err(FileError::during("write", self.path))?)
    }

    async fn write_table(
        &mut self,
        from: &mut Connection,
        table: &Table,
    ) -> Result<(), StoreError> {
        self.write(&Line::Table(table.name.to_owned())).await?;
        let (columns, key) =
            (names(table.columns), names(table.columns.iter().take(table.key_length)));
        let last: Vec<_> = (1..=table.key_length).map(|index| format!("${index}")).collect();
        let after_last = format!("WHERE ({key}) > ({})", last.join(", "));
        let mut last_key = Vec::new();
        loop {
            let rest = if last_key.is_empty() { "" } else { &after_last };
            let name = table.name;
            let sql =
                format!("SELECT {columns} FROM {name} {rest} ORDER BY {key} LIMIT {PAGE_ROWS}");
            let page = from.all(&sql, &last_key).await?;
            let Some(last) = page.last() else { return Ok(()) };
            last_key = last.0.as_slice().iter().take(table.key_length).cloned().collect();
            for row in page {
                self.write(&Line::Row(row.0.collect())).await?;
            }
        }
    }
}

impl Lines<'_, BufReader<File>> {
    /// `None` at the end of the file.
    async fn read(&mut self) -> Result<Option<Line>, StoreError> {
        let mut bytes = Vec::new();
        let read = (&mut self.file).take(LINE_LIMIT).read_until(b'\n', &mut bytes).await;
        if read.map_err(FileError::during("read", self.path))? == 0 {
            return Ok(None);
        }
        let line = serde_json::from_slice(&bytes).map_err(|_| DAMAGED)?;
        if !matches!(line, Line::Sha256(_)) {
            self.hash.update(&bytes);
        }
        Ok(Some(line))
    }

    /// Gives the line that follows the table's rows.
    async fn read_rows(
        &mut self,
        into: &mut Connection,
        table: &Table,
    ) -> Result<Option<Line>, StoreError> {
        let (mut rows, mut size) = (Vec::new(), 0);
        loop {
            let line = self.read().await?;
            let is_row = matches!(line, Some(Line::Row(_)));
            if let Some(Line::Row(values)) = &line {
                if values.len() != table.columns.len() {
                    return Err(DAMAGED);
                }
                let row = serde_json::to_string(values)?;
                size += row.len();
                rows.push(row);
            }
            if !is_row || size >= BATCH_BYTES {
                let batch = Value::Text(format!("[{}]", rows.join(",")));
                into.run(&table.insert_rows(0), &[batch]).await?;
                (rows, size) = (Vec::new(), 0);
            }
            if !is_row {
                return Ok(line);
            }
        }
    }
}

impl Store {
    /// Writes the database as it is at one moment, while it stays in use.
    pub async fn backup(&self, path: &Path) -> Result<(), StoreError> {
        let failed = || FileError::during("write", path);
        #[cfg(unix)]
        let folder =
            path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let (file, draft) = partial_for(path, Access::Private).map_err(failed())?.into_parts();
        let mut lines = Lines { file: BufWriter::new(file.into()), path, hash: Sha256::new() };
        lines.write(&Line::VetgateBackup { schema: SCHEMA_VERSION }).await?;
        let mut snapshot = self.engine.snapshot().await?;
        for table in &LASTING {
            lines.write_table(&mut snapshot, table).await?;
        }
        snapshot.commit().await?;
        lines.write(&Line::Sha256(lines.hash_so_far())).await?;
        lines.file.flush().await.map_err(failed())?;
        lines.file.get_ref().sync_all().await.map_err(failed())?;
        draft.persist(path).map_err(|failure| failed()(failure.error))?;
        #[cfg(unix)]
        File::open(folder).await.map_err(failed())?.sync_all().await.map_err(failed())?;
        Ok(())
    }

    /// All or nothing, and only into an empty database. Allowed approvals come back expired, since
    /// their calls may have run after the backup was made.
    pub async fn restore(&self, path: &Path) -> Result<(), StoreError> {
        let file = File::open(path).await.map_err(FileError::during("read", path))?;
        let mut lines = Lines { file: BufReader::new(file), path, hash: Sha256::new() };
        match lines.read().await {
            Ok(Some(Line::VetgateBackup { schema: SCHEMA_VERSION })) => {}
            Ok(Some(Line::VetgateBackup { schema })) if schema > SCHEMA_VERSION => {
                return Err(StoreError::LaterSchema { found: schema, known: SCHEMA_VERSION });
            }
            Err(error @ StoreError::File(_)) => return Err(error),
            _ => return Err(StoreError::BadBackup("it is not a backup of a vetgate gateway")),
        }
        let mut transaction = self.engine.transaction(Lock::Schema).await?.waiting(LONG_WAIT);
        claim_empty_tables(&mut transaction).await?;
        let mut next = lines.read().await?;
        for table in &LASTING {
            if !matches!(&next, Some(Line::Table(name)) if name == table.name) {
                return Err(DAMAGED);
            }
            next = lines.read_rows(&mut transaction, table).await?;
        }
        let is_whole = matches!(next, Some(Line::Sha256(hash)) if hash == lines.hash_so_far());
        if !is_whole || lines.read().await?.is_some() {
            return Err(DAMAGED);
        }
        let sql = "UPDATE approvals SET expires = {least}(expires, {now})
            WHERE state = 'allowed' AND used = 0";
        transaction.run(sql, &[]).await?;
        transaction.run(NEXT_REVISION, &[]).await?;
        if transaction.dialect() == Dialect::Postgres {
            transaction.script("SELECT setval('audit_id_seq', max(id)) FROM audit").await?;
        }
        transaction.commit().await
    }
}

async fn claim_empty_tables(transaction: &mut Connection) -> Result<(), StoreError> {
    for Table { name, .. } in &LASTING {
        if transaction.dialect() == Dialect::Postgres {
            transaction.script(&format!("LOCK TABLE {name} IN EXCLUSIVE MODE")).await?;
        }
        let sql = format!("SELECT CAST(1 AS BIGINT) FROM {name} LIMIT 1");
        if transaction.first(&sql, &[]).await?.is_some() {
            return Err(StoreError::NotEmpty);
        }
    }
    Ok(())
}
