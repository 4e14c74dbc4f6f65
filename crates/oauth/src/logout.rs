use std::path::Path;

use vetgate_files::remove_file;
use vetgate_net::Address;

use crate::OauthError;
use crate::record::{Record, Shelf, Summary};
use crate::web::Web;

/// What became of a forgotten login's tokens at their issuer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Revocation {
    Done,
    NotOffered,
    /// The login had ended already.
    NotNeeded,
    Failed(OauthError),
}

/// Forgets every login to `server`, whatever its settings, or with `None` to any server.
pub fn logout(
    folder: &Path,
    server: Option<&Address>,
) -> Result<Vec<(Summary, Revocation)>, OauthError> {
    let mut forgotten = Vec::new();
    for shelf in Shelf::ever_written(folder, server)? {
        let lock = shelf.lock()?;
        let record = shelf.read_or_replace()?;
        // First, since tokens that are forgotten can no longer be revoked.
        let revocation = revoke(&shelf, &record).unwrap_or_else(Revocation::Failed);
        remove_file(&shelf.path)?;
        drop(lock);
        // The key opens nothing now, so failing to remove it does no harm.
        let _ = shelf.item(&record).map(|item| item.remove());
        forgotten.extend(record.login.map(|login| (login, revocation)));
    }
    Ok(forgotten)
}

fn revoke(shelf: &Shelf, record: &Record) -> Result<Revocation, OauthError> {
    let Some(session) = shelf.open(record, &mut None)? else { return Ok(Revocation::NotNeeded) };
    let web = Web::around(&session.origin.parse()?)?;
    let is_offered = session.account.revoke(&web, &session.tokens)?;
    Ok(if is_offered { Revocation::Done } else { Revocation::NotOffered })
}
