//! Following the files and the database, so that a change applies without a restart.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use vetgate_gate::relay::Marks;
use vetgate_state::BlockKind;
use vetgate_store::{Revocation, Shared, StoreError};
use vetgate_subject::Host;

use crate::{Gateway, Rules, ServeError, Settings, View, note};

const POLL: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(2);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// Returns once the database has been read for the first time.
pub(crate) async fn start(
    gateway: &Arc<Gateway>,
    host: Host,
    path: PathBuf,
    marks: Marks,
) -> Result<(), ServeError> {
    let revision = look(gateway, -1).await?;
    tokio::spawn(follow_database(Arc::clone(gateway), revision));
    tokio::spawn(follow_files(Arc::clone(gateway), host, path, marks));
    tokio::spawn(prune(Arc::clone(gateway)));
    Ok(())
}

fn change(gateway: &Gateway, make: impl FnOnce(&View) -> View) {
    gateway.view.send_modify(|view| *view = Arc::new(make(view)));
}

async fn look(gateway: &Gateway, known: i64) -> Result<i64, StoreError> {
    let began = Instant::now();
    let mut latest = known;
    if let Some(Shared { revision, revocations, keys, marks }) = gateway.store.shared(known).await?
    {
        let mut by_user = HashMap::<_, Vec<_>>::new();
        marks.into_iter().for_each(|mark| by_user.entry(mark.user.clone()).or_default().push(mark));
        gateway.identity.set_keys(&keys);
        change(gateway, |view| {
            let is_same = view.revocations.len() == revocations.len()
                && view
                    .revocations
                    .iter()
                    .zip(&revocations)
                    .all(|(a, b)| (&a.server, &a.artifact) == (&b.server, &b.artifact));
            let revocations =
                if is_same { Arc::clone(&view.revocations) } else { Arc::new(revocations) };
            View { rules: Arc::clone(&view.rules), revocations, marks: Arc::new(by_user) }
        });
        latest = revision;
    }
    gateway.looked.send_replace(began);
    Ok(latest)
}

async fn follow_database(gateway: Arc<Gateway>, mut revision: i64) {
    let mut is_failing = false;
    loop {
        tokio::time::sleep(POLL).await;
        // After an outage the database may have been restored, with its revisions.
        let outcome = look(&gateway, if is_failing { -1 } else { revision }).await;
        match (std::mem::replace(&mut is_failing, outcome.is_err()), outcome) {
            (_, Err(_)) if gateway.is_closing() => {}
            (false, Err(error)) => {
                note(&format!("calls are refused until the database answers: {error}"))
            }
            (true, Err(_)) => {}
            (was_failing, Ok(latest)) => {
                revision = latest;
                was_failing.then(|| note("the database answers again"));
            }
        }
    }
}

async fn follow_files(gateway: Arc<Gateway>, host: Host, path: PathBuf, mut marks: Marks) {
    let (mut failed_at, mut is_shared) = (None::<Instant>, share_revocations(&gateway, None).await);
    let mut had_file = path.exists();
    loop {
        tokio::time::sleep(POLL).await;
        if !is_shared {
            is_shared = share_revocations(&gateway, None).await;
        }
        if !marks.are_outdated() || failed_at.is_some_and(|at| at.elapsed() < RETRY) {
            continue;
        }
        let before = gateway.view();
        let loaded =
            tokio::task::block_in_place(|| Rules::load(&host, &path, !gateway.identity.is_open()));
        let loaded = loaded.and_then(|it| {
            match obstacle(&before.rules.settings, &it.0.settings, had_file && !path.exists()) {
                Some(why) => Err(ServeError::Setup(format!("{} {why}", path.display()))),
                None => Ok(it),
            }
        });
        had_file |= path.exists();
        let problem = loaded.as_ref().err().map(ToString::to_string);
        if let Some(problem) = problem.as_ref().filter(|_| gateway.reload_problem() != problem) {
            note(&format!("the config stays as it was: {problem}"));
        }
        failed_at = problem.is_some().then(Instant::now);
        gateway.reload_problem.send_replace(problem);
        let rules = match loaded {
            Ok((rules, newer)) => {
                marks = newer;
                rules
            }
            // A mistake in one file must not keep a revocation from taking effect.
            Err(_) => match tokio::task::block_in_place(|| {
                before.rules.with_current_records(!gateway.identity.is_open())
            }) {
                Ok(rules) => rules,
                Err(_) => continue,
            },
        };
        gateway.identity.set_roles(rules.settings.identity.roles.clone());
        change(&gateway, |view| View { rules: Arc::new(rules), ..view.clone() });
        is_shared = share_revocations(&gateway, Some(&before)).await;
    }
}

/// Why settings that can be read cannot be taken over all the same.
fn obstacle(old: &Settings, new: &Settings, is_gone: bool) -> Option<&'static str> {
    let fixed = |it: &Settings| {
        (it.identity.api_keys, it.identity.oidc.clone(), it.database.clone(), it.public_url.clone())
    };
    match (is_gone, fixed(old) == fixed(new)) {
        (true, _) => Some("is gone; for the defaults, leave it empty"),
        (false, false) => Some(
            "changes the provider, `api_keys`, `database` or `public_url`, which needs a restart",
        ),
        (false, true) => None,
    }
}

/// Tells the other replicas of the signed revocations in this one's files, and of those that have
/// been lifted since `before`. Says whether that worked.
async fn share_revocations(gateway: &Gateway, before: Option<&View>) -> bool {
    let (view, mut is_done) = (gateway.view(), true);
    let blocks = &view.rules.catalog.blocks;
    for block in blocks {
        if view
            .revocations
            .iter()
            .any(|it| it.server == block.server && it.artifact == block.artifact.digest)
        {
            continue;
        }
        // The database knows no launch, and this code is still approved under another.
        let is_still_served = |it: &Arc<crate::Server>| {
            it.sheet().is_some_and(|it| it.content.subject.artifact.digest == block.artifact.digest)
        };
        if block.kind != BlockKind::Rejected
            && view.rules.catalog.servers.values().any(is_still_served)
        {
            continue;
        }
        let (server, artifact) = (block.server.clone(), block.artifact.digest.clone());
        let revocation = Revocation {
            server,
            artifact,
            by: block.signer.clone(),
            reason: block.reason.clone(),
            at: block.at,
        };
        is_done &= gateway.store.revoke(revocation).await.is_ok();
    }
    for lifted in
        before.iter().flat_map(|it| &it.rules.catalog.blocks).filter(|it| !blocks.contains(it))
    {
        let (server, artifact) = (&lifted.server, &lifted.artifact.digest);
        let is_its_own = |it: &Revocation| {
            (&it.server, &it.artifact, &it.by, it.at.as_second())
                == (server, artifact, &lifted.signer, lifted.at.as_second())
        };
        // An administrator's revocation, or another signer's, outlasts this one.
        if !view.revocations.iter().any(is_its_own)
            || blocks.iter().any(|it| it.artifact.digest == *artifact)
        {
            continue;
        }
        is_done &= gateway.store.lift(&lifted.server, &lifted.artifact.digest).await.is_ok();
    }
    is_done
}

async fn prune(gateway: Arc<Gateway>) {
    loop {
        if let Err(error) = prune_once(&gateway).await {
            note(&format!("old records could not be removed: {error}"));
        }
        tokio::time::sleep(DAY / 4).await;
    }
}

/// One replica's clock does not decide for all: the database's must agree.
async fn prune_once(gateway: &Gateway) -> Result<(), StoreError> {
    let now = gateway.store.now().await?.min(Timestamp::now());
    let rules = Arc::clone(&gateway.view().rules);
    let retention = rules.workspace.places.retention("gateway", rules.settings.audit_days, now);
    drop(rules);
    if let Some(oldest) = retention.cutoff {
        gateway.store.prune(oldest).await?;
    }
    retention.finish();
    Ok(())
}
