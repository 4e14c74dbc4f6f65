//! What all pages share: who is signed in, their forms, and showing the outcome.

use std::sync::Arc;

use askama::Template;
use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{Html, IntoResponse, Redirect, Response};
use serde::de::DeserializeOwned;
use vetgate_identity::Session;
use vetgate_serve::Gateway;

use crate::html::segment;
use crate::problem::Problem;
use crate::service::Service;

pub(super) type Page = Result<Response, Trouble>;

/// A visit by someone who is signed in.
pub(super) struct Frame {
    pub service: Service,
    pub session: Session,
    path: String,
}

pub(super) enum Trouble {
    /// With the page to come back to.
    SignedOut(String),
    Problem(Problem),
}

#[derive(Template)]
#[template(path = "problem.html")]
struct ProblemPage {
    title: &'static str,
    problem: Problem,
}

impl Frame {
    pub(super) fn is_at(&self, section: &str) -> bool {
        self.path.split('/').nth(1) == Some(section)
    }

    pub(super) fn role(&self) -> &'static str {
        self.service.who.role.word()
    }
}

impl FromRequestParts<Arc<Gateway>> for Frame {
    type Rejection = Trouble;

    async fn from_request_parts(
        parts: &mut Parts,
        gateway: &Arc<Gateway>,
    ) -> Result<Self, Trouble> {
        let Some(session) =
            gateway.identity.session(&parts.headers).await.map_err(Problem::from)?
        else {
            let here = parts.uri.path_and_query().filter(|_| parts.method.is_safe());
            return Err(Trouble::SignedOut(here.map_or("/", |it| it.as_str()).to_owned()));
        };
        let service = Service::new(gateway, session.principal.clone());
        Ok(Self { service, session, path: parts.uri.path().to_owned() })
    }
}

/// A form that came with the session's CSRF token.
pub(super) struct Posted<T>(pub Frame, pub T);

/// A form with nothing else in it.
#[derive(serde::Deserialize)]
pub(super) struct Blank {}

impl<T: DeserializeOwned> FromRequest<Arc<Gateway>> for Posted<T> {
    type Rejection = Trouble;

    async fn from_request(request: Request, gateway: &Arc<Gateway>) -> Result<Self, Trouble> {
        let (mut parts, body) = request.into_parts();
        let frame = match Frame::from_request_parts(&mut parts, gateway).await {
            // `form-action` would keep the browser from following a redirect to the provider.
            Err(Trouble::SignedOut(_)) => {
                Err(Problem::Forbidden("you are signed out, so nothing was changed".into()))?
            }
            other => other?,
        };
        let body = Bytes::from_request(Request::from_parts(parts, body), gateway).await;
        let body = body.map_err(|it| Problem::of_body(it.status(), &it.body_text()))?;
        let mut fields: Vec<(String, String)> = parsed(&body)?;
        let token = fields.iter().position(|it| it.0 == "csrf").map(|at| fields.remove(at).1);
        if !token.is_some_and(|it| frame.session.accepts(&it)) {
            return Err(Problem::Forbidden(
                "this form is not from this session; load its page again".into(),
            )
            .into());
        }
        let rest = serde_urlencoded::to_string(fields).map_err(Problem::unavailable)?;
        Ok(Self(frame, parsed(rest.as_bytes())?))
    }
}

pub(super) struct Asked<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Asked<T> {
    type Rejection = Trouble;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Trouble> {
        Ok(Self(parsed(parts.uri.query().unwrap_or_default().as_bytes())?))
    }
}

fn parsed<T: DeserializeOwned>(form: &[u8]) -> Result<T, Problem> {
    serde_urlencoded::from_bytes(form)
        .map_err(|it| Problem::of_body(StatusCode::BAD_REQUEST, &it.to_string()))
}

pub(super) fn show(page: &impl Template) -> Page {
    Ok(Html(page.render().map_err(Problem::unavailable)?).into_response())
}

pub(super) fn go_to(path: &str) -> Page {
    Ok(Redirect::to(path).into_response())
}

/// `path` with the fields of `filter` that are set.
pub(super) fn link(path: &str, filter: &impl serde::Serialize) -> String {
    let query = serde_urlencoded::to_string(filter).unwrap_or_default();
    format!("{path}?{}", Vec::from_iter(query.split('&').filter(|it| !it.ends_with('='))).join("&"))
}

impl From<Problem> for Trouble {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl IntoResponse for Trouble {
    fn into_response(self) -> Response {
        let problem = match self {
            Self::SignedOut(next) => {
                return Redirect::to(&format!("/login?next={}", segment(&next))).into_response();
            }
            Self::Problem(problem) => problem,
        };
        let title = match problem {
            Problem::Missing => "Not found",
            Problem::Forbidden(_) => "Not allowed",
            _ => "That did not work",
        };
        (problem.status().0, Html(ProblemPage { title, problem }.render().unwrap_or_default()))
            .into_response()
    }
}
