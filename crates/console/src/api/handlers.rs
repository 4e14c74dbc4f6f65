//! From a request to the service, and back.

use std::collections::BTreeMap;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Serialize;
use serde_json::json;
use serde_json::value::to_raw_value;

use super::extract::{Body, Csrf, Parameters};
use crate::problem::Problem;
use crate::service::audit::Format;
use crate::service::diff::Span;
use crate::service::{self, Reason, Service};
use crate::submission::decide::{Choice, Grading, Triaging};

type Reply = Result<Response, Problem>;
type Name = Path<String>;

fn with(status: StatusCode, value: impl Serialize) -> Reply {
    Ok((status, Json(value)).into_response())
}

fn ok(value: impl Serialize) -> Reply {
    with(StatusCode::OK, value)
}

fn done((): ()) -> Response {
    StatusCode::NO_CONTENT.into_response()
}

pub(super) async fn me(service: Service, csrf: Option<Extension<Csrf>>) -> Reply {
    let csrf = csrf.map(|Extension(Csrf(token))| token);
    ok(json!({ "principal": service.who, "csrf": csrf, "reloadProblem": service.reload_problem() }))
}

pub(super) async fn approvals(
    service: Service,
    Parameters(filter): Parameters<service::approvals::Filter>,
) -> Reply {
    let texts = service.approvals_as(&filter, |held| to_raw_value(&held)).await?;
    let texts = texts.into_iter().collect::<Result<Vec<_>, _>>().map_err(Problem::unavailable)?;
    ok(BTreeMap::from([("approvals", texts)]))
}

pub(super) async fn approval(service: Service, Path(id): Name) -> Reply {
    ok(service.approval(&id).await?)
}

pub(super) async fn vote(
    service: Service,
    Path(id): Name,
    Body(ballot): Body<service::approvals::Ballot>,
) -> Reply {
    ok(service.vote(&id, &ballot).await?)
}

pub(super) async fn servers(
    service: Service,
    Parameters(filter): Parameters<service::inventory::Filter>,
) -> Reply {
    ok(service.inventory(&filter).await?)
}

pub(super) async fn server(service: Service, Path(name): Name) -> Reply {
    ok(service.server(&name)?)
}

pub(super) async fn sheet(service: Service, Path((name, number)): Path<(String, String)>) -> Reply {
    ok(service.sheet(&name, number.parse().map_err(|_| Problem::Missing)?)?)
}

pub(super) async fn diff(
    service: Service,
    Path(name): Name,
    Parameters(span): Parameters<Span>,
) -> Reply {
    ok(service.diff(&name, span).await?)
}

pub(super) async fn revoke(service: Service, Path(name): Name, Body(given): Body<Reason>) -> Reply {
    service.revoke(&name, &given.reason).await.map(done)
}

pub(super) async fn lift(service: Service, Path(name): Name) -> Reply {
    service.lift(&name).await.map(done)
}

pub(super) async fn report(
    service: Service,
    Body(report): Body<service::shadows::Report>,
) -> Reply {
    service.report_shadows(report).await.map(done)
}

pub(super) async fn submissions(service: Service) -> Reply {
    ok(json!({ "submissions": service.submissions().await? }))
}

pub(super) async fn submit(
    service: Service,
    Body(request): Body<service::submissions::Request>,
) -> Reply {
    with(StatusCode::CREATED, service.submit(&request).await?)
}

pub(super) async fn submission(service: Service, Path(id): Name) -> Reply {
    ok(service.submission(&id).await?)
}

pub(super) async fn review(service: Service, Path(id): Name) -> Reply {
    service.start_review(&id).await?;
    with(StatusCode::ACCEPTED, service.submission(&id).await?)
}

pub(super) async fn triage(
    service: Service,
    Path(id): Name,
    Body(choice): Body<Triaging>,
) -> Reply {
    service.decide(&id, Choice::Triage(choice)).await?;
    ok(service.submission(&id).await?)
}

pub(super) async fn grade(service: Service, Path(id): Name, Body(choice): Body<Grading>) -> Reply {
    service.decide(&id, Choice::Grade(choice)).await?;
    ok(service.submission(&id).await?)
}

pub(super) async fn close(service: Service, Path(id): Name, Body(given): Body<Reason>) -> Reply {
    service.close(&id, &given.reason).await.map(done)
}

pub(super) async fn audit(
    service: Service,
    Parameters(filter): Parameters<service::audit::Filter>,
) -> Reply {
    ok(service.audit(&filter).await?)
}

pub(super) async fn audit_lines(
    service: Service,
    Parameters(filter): Parameters<service::audit::Filter>,
) -> Reply {
    export(&service, &filter, Format::Lines)
}

pub(super) async fn audit_csv(
    service: Service,
    Parameters(filter): Parameters<service::audit::Filter>,
) -> Reply {
    export(&service, &filter, Format::Csv)
}

fn export(service: &Service, filter: &service::audit::Filter, format: Format) -> Reply {
    let (kind, disposition) = match format {
        Format::Lines => ("application/jsonl", "attachment; filename=\"audit.jsonl\""),
        Format::Csv => ("text/csv; charset=utf-8", "attachment; filename=\"audit.csv\""),
    };
    let body = axum::body::Body::from_stream(service.export(filter, format)?);
    Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_DISPOSITION, disposition)], body)
        .into_response())
}

pub(super) async fn usage(
    service: Service,
    Parameters(filter): Parameters<service::usage::Filter>,
) -> Reply {
    ok(service.usage(filter).await?)
}

pub(super) async fn keys(service: Service) -> Reply {
    ok(json!({ "keys": service.keys().await? }))
}

pub(super) async fn issue_key(service: Service, Body(new): Body<service::keys::NewKey>) -> Reply {
    with(StatusCode::CREATED, service.issue_key(new).await?)
}

pub(super) async fn remove_key(service: Service, Path(id): Name) -> Reply {
    service.remove_key(&id).await.map(done)
}

pub(super) async fn connections(service: Service) -> Reply {
    ok(service.connections().await?)
}

pub(super) async fn disconnect(service: Service, Path(server): Name) -> Reply {
    service.disconnect(&server).await.map(done)
}

pub(super) async fn marks(service: Service) -> Reply {
    ok(json!({ "marks": service.marks().await? }))
}

pub(super) async fn clear_marks(service: Service, Path(user): Name) -> Reply {
    service.clear_marks(&user).await.map(done)
}

pub(super) async fn explain(
    service: Service,
    Body(question): Body<service::policy::Question>,
) -> Reply {
    ok(service.explain(question)?)
}
