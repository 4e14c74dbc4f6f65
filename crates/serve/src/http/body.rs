//! Taking in a request's body, within its own limit and the budget for all of them.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_core::Stream;
use tokio::time::timeout;

use super::budget::{Budget, Claim, Lack};
use super::endpoint::refused;
use super::replies::failure;
use crate::route::{UNAVAILABLE, error};
use crate::settings::Limits;

/// A body this short takes less than its connection does, and is not counted. So usual calls and
/// cancellations pass while the budget is used up.
const UNCOUNTED: usize = 8 << 10;
/// A client that has vanished must not keep its part of the budget.
const SILENCE: Duration = Duration::from_secs(30);
const PASSING_OVER: Duration = Duration::from_secs(5);

enum Fault {
    TooLong,
    Silent,
    NoRoom(Lack),
}

pub(super) struct Intake<'a> {
    pub budget: &'a Arc<Budget>,
    pub user: &'a str,
    pub limits: &'a Limits,
}

impl Intake<'_> {
    pub(super) async fn read(
        &self,
        headers: &HeaderMap,
        body: Body,
    ) -> Result<(Vec<u8>, Option<Claim>), Box<Response>> {
        let declared = HttpBody::size_hint(&body).exact();
        let declared = declared.map(|it| usize::try_from(it).unwrap_or(usize::MAX));
        let mut chunks = body.into_data_stream();
        let fault = match self.gather(&mut chunks, declared).await {
            Ok(read) => return Ok(read),
            Err(fault) => fault,
        };
        // Most clients read no answer until they have sent all, unless they wait to be asked for it.
        if declared.is_none() || !headers.contains_key(header::EXPECT) {
            let _ = timeout(PASSING_OVER, pass_over(&mut chunks, self.longest())).await;
        }
        Err(self.refusal(&fault).into())
    }

    fn longest(&self) -> usize {
        self.limits.request_megabytes << 20
    }

    async fn claim(&self, bytes: usize) -> Result<Claim, Fault> {
        let most = self.limits.megabytes_in_flight().saturating_mul(1 << 20);
        self.budget.claim(self.user, bytes, most).await.map_err(Fault::NoRoom)
    }

    /// All the room is claimed at once, so that no two half-read bodies wait for each other.
    async fn gather(
        &self,
        chunks: &mut BodyDataStream,
        declared: Option<usize>,
    ) -> Result<(Vec<u8>, Option<Claim>), Fault> {
        let mut claim = match declared {
            Some(length) if length > self.longest() => return Err(Fault::TooLong),
            Some(length) if length > UNCOUNTED => Some(self.claim(length).await?),
            _ => None,
        };
        let mut bytes = Vec::with_capacity(declared.unwrap_or_default());
        while let Some(chunk) = timeout(SILENCE, next(chunks)).await.map_err(|_| Fault::Silent)? {
            let chunk = chunk.map_err(|_| Fault::TooLong)?;
            let length = bytes.len() + chunk.len();
            if length > self.longest() {
                return Err(Fault::TooLong);
            }
            if length > UNCOUNTED && claim.is_none() {
                claim = Some(self.claim(self.longest()).await?);
            }
            bytes.extend_from_slice(&chunk);
        }
        claim.iter_mut().for_each(|it| it.shrink_to(bytes.len()));
        Ok((bytes, claim))
    }

    fn refusal(&self, fault: &Fault) -> Response {
        let soon = |response: Response| ([(header::RETRY_AFTER, "1")], response).into_response();
        match fault {
            Fault::TooLong => refused(
                StatusCode::PAYLOAD_TOO_LARGE,
                &format!("the body is cut off, or over {} MiB", self.limits.request_megabytes),
            ),
            Fault::Silent => refused(
                StatusCode::REQUEST_TIMEOUT,
                &format!("no more of the body came for {} s; send it again", SILENCE.as_secs()),
            ),
            Fault::NoRoom(Lack::UsersShare) => soon(refused(
                StatusCode::TOO_MANY_REQUESTS,
                "your open requests take your half of `limits.in_flight_megabytes`; wait for answers",
            )),
            Fault::NoRoom(Lack::Replica) => {
                let problem =
                    "open requests take all of `limits.in_flight_megabytes`; try again shortly";
                soon(failure(StatusCode::SERVICE_UNAVAILABLE, None, error(UNAVAILABLE, problem)))
            }
        }
    }
}

async fn next(chunks: &mut BodyDataStream) -> Option<Result<Bytes, axum::Error>> {
    poll_fn(|context| Pin::new(&mut *chunks).poll_next(context)).await
}

async fn pass_over(chunks: &mut BodyDataStream, most: usize) {
    let mut passed = 0;
    while passed <= most {
        let Some(Ok(chunk)) = next(chunks).await else { return };
        passed += chunk.len();
    }
}
