//! Running a submission's review, and deciding on what it found.

use std::time::Duration;

use jiff::Timestamp;
use vetgate_model::text::one_line;
use vetgate_model::{Decision, Role};
use vetgate_secrets::Redactor;
use vetgate_state::audit::Event;
use vetgate_store::Document;

use super::submissions::{DRAFT_KIND, KIND, random_id};
use super::{Service, blocking};
use crate::problem::Problem;
use crate::submission::decide::{Choice, Ruled};
use crate::submission::{LEASE, Progress, Submission, examine};

/// Whoever holds this document may review. It lapses if their replica goes.
const TURN: &str = "review-turn";
const RENEWAL: Duration = Duration::from_secs(15);
const MOST_DECISIONS: usize = 2000;

fn lease_end() -> Timestamp {
    Timestamp::now().checked_add(LEASE).unwrap_or(Timestamp::MAX)
}

impl Service {
    async fn to_review(&self, id: &str) -> Result<Document<Submission>, Problem> {
        let stored = self.stored(id).await?;
        self.require(Role::Approver)?;
        match stored.value.progress {
            _ if !self.is_reviewer() => Err(Problem::Forbidden("only a person can review".into())),
            Progress::Closed { .. } => Err(Problem::conflict("this submission is closed")),
            _ => Ok(stored),
        }
    }

    /// Returns once it has begun. One review runs at a time, among all replicas.
    pub(crate) async fn start_review(&self, id: &str) -> Result<(), Problem> {
        let (submission, run) = (self.to_review(id).await?.value, random_id()?);
        let store = &self.gateway.store;
        // A turn that is held is written again within its lease, whatever end a wrong clock gave it.
        let (now, turn) = (store.now().await?, store.get::<()>(TURN, TURN).await?);
        let lapsed = turn.filter(|it| now.duration_since(it.updated).unsigned_abs() > LEASE);
        let over = lapsed.map(|it| it.revision);
        if !store.put_if(TURN, TURN, &run, &(), Some(lease_end()), over).await? {
            return Err(Problem::conflict("a review is running; start this one when it has ended"));
        }
        let (service, (tell, told)) = (self.clone(), tokio::sync::oneshot::channel());
        // On a task of its own, so that a closed tab does not leave it half begun.
        tokio::spawn(async move {
            let begun = service.begin(&submission, &run).await;
            let goes_on = begun.is_ok();
            let _ = tell.send(begun);
            let progress =
                if goes_on { Some(service.review(&submission, &run).await) } else { None };
            // First, so that whoever sees the outcome can start the next.
            let _ = service.hold_turn(&run, Timestamp::UNIX_EPOCH).await;
            if let Some(progress) = progress
                && service.advance(&submission.id, &run, progress).await.is_err()
            {
                let _ = service.gateway.store.delete(DRAFT_KIND, &run).await;
            }
        });
        told.await.map_err(Problem::unavailable)?
    }

    async fn begin(&self, submission: &Submission, run: &str) -> Result<(), Problem> {
        let event = Event::new("review", "started").on(&submission.wanted.spelled());
        self.record(&submission.about(), event).await?;
        self.change(&submission.id, |it| match it.progress {
            Progress::Closed { .. } => Err(Problem::conflict("this submission is closed")),
            _ => {
                let progress = Progress::Reviewing { run: run.to_owned(), until: lease_end() };
                Ok(Submission { progress, reviewer: Some((&self.who).into()), ..it })
            }
        })
        .await
    }

    async fn review(&self, submission: &Submission, run: &str) -> Progress {
        let (view, own) = (self.gateway.view(), submission.clone());
        let mut work = std::pin::pin!(blocking(move || {
            let workspace = &view.rules.workspace;
            let draft = examine::review(workspace.clone(), &own.name, &own.wanted, &own.decisions)?;
            Ok::<_, String>((own.sheet(&draft, workspace.policy), draft))
        }));
        let outcome = loop {
            if let Ok(outcome) = tokio::time::timeout(RENEWAL, &mut work).await {
                break outcome;
            }
            let alive = Progress::Reviewing { run: run.to_owned(), until: lease_end() };
            let _ = self.hold_turn(run, lease_end()).await;
            let _ = self.advance(&submission.id, run, alive).await;
        };
        let keeping = async {
            let (sheet, draft) = outcome.map_err(|it| it.to_string())??;
            let event = Event::new("review", &sheet.outcome.verdict.to_string().to_lowercase());
            self.record(&submission.about(), event).await.map_err(|it| it.to_string())?;
            let kept = self.gateway.store.put(DRAFT_KIND, run, "", &draft, None).await;
            kept.map_err(|it| format!("its draft could not be kept: {it}"))?;
            Ok::<_, String>(Progress::graded(run, &sheet))
        };
        match keeping.await {
            Ok(graded) => graded,
            Err(why) => {
                let why = one_line(&Redactor::default().redact(&why), 2000);
                let _ = self
                    .record(&submission.about(), Event::new("review", "failed").because(&why))
                    .await;
                Progress::Failed { why }
            }
        }
    }

    async fn hold_turn(&self, run: &str, until: Timestamp) -> Result<(), Problem> {
        let store = &self.gateway.store;
        if let Some(turn) = store.get::<()>(TURN, TURN).await?.filter(|it| it.owner == run) {
            store.put_if(TURN, TURN, run, &(), Some(until), Some(turn.revision)).await?;
        }
        Ok(())
    }

    /// Fails if it was closed meanwhile, or another review has taken over.
    async fn advance(&self, id: &str, own_run: &str, progress: Progress) -> Result<(), Problem> {
        self.change(id, |it| match &it.progress {
            Progress::Reviewing { run, .. } if run == own_run => {
                Ok(Submission { progress: progress.clone(), ..it })
            }
            _ => Err(Problem::conflict("this review has been overtaken")),
        })
        .await
    }

    pub(crate) async fn decide(&self, id: &str, choice: Choice) -> Result<(), Problem> {
        let Document { owner, revision, value: mut submission, .. } = self.to_review(id).await?;
        let draft = self.draft(&submission).await?;
        let (Some(draft), Progress::Graded { run, .. }) = (draft, submission.progress.clone())
        else {
            return Err(Problem::conflict("it has no finished review"));
        };
        if submission.decisions.len() >= MOST_DECISIONS {
            return Err(Problem::TooMuch(format!("a submission takes {MOST_DECISIONS} decisions")));
        }
        let (author, policy) = (self.who.name.clone(), self.gateway.view().rules.workspace.policy);
        let deciding = blocking(move || {
            let Ruled { ruling, judged, evidence, event } =
                choice.rule_on(&draft, &submission.decisions)?;
            // The newest decision stands, so it must be the newest even if a replica's clock is behind.
            let last = submission
                .decisions
                .last()
                .and_then(|it| it.at.checked_add(Duration::from_millis(1)).ok());
            let (at, event) =
                (last.into_iter().fold(Timestamp::now(), Timestamp::max), event.because(&evidence));
            submission.decisions.push(Decision { ruling, judged, author, at, evidence });
            submission.progress = Progress::graded(&run, &submission.sheet(&draft, policy));
            Ok::<_, Problem>((submission, event))
        });
        let (submission, event) = deciding.await??;
        self.record(&submission.about(), event).await?;
        if self.gateway.store.put_if(KIND, id, &owner, &submission, None, Some(revision)).await? {
            return Ok(());
        }
        let why = "someone else changed it at the same moment; load it again";
        self.record(&submission.about(), Event::new("submission", "unchanged").on(id).because(why))
            .await?;
        Err(Problem::conflict(why))
    }
}
