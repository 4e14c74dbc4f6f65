//! Requests to the console and its API, through their own routes. No socket is opened, and no
//! input can start a review, since that takes a submission's random id.

use std::cell::RefCell;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, Request, Response, StatusCode, header};
use tokio::runtime::Runtime;
use tower_service::Service;
use vetgate_serve::{Gateway, SETTINGS_FILE};
use vetgate_subject::Host;

use crate::input::{Folder, json, text};

const COOKIE: &str = "vetgate-session=";
const PUBLIC: [&str; 4] = ["/login", "/assets/", "/.well-known/", "/api/v1/openapi.json"];

thread_local!(static CONSOLE: RefCell<Console> = RefCell::new(Console::open()));

struct Console {
    runtime: Runtime,
    gateway: Arc<Gateway>,
    routes: Router,
    /// An administrator's session and its CSRF token.
    visit: Option<(String, String)>,
    _home: Folder,
}

impl Console {
    fn open() -> Self {
        let home = Folder::new();
        let settings = home.put(SETTINGS_FILE, "[identity]\napi_keys = true\n");
        let variables =
            [("VETGATE_HOME", home.path("")), ("VETGATE_SYSTEM_DIR", home.path("none"))];
        let variables = variables.map(|(name, path)| (name.into(), path.into())).into();
        let host = Host { home: None, cwd: "/".into(), variables };
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().expect("a runtime");
        let opening = Box::pin(Gateway::open(host, settings, ([127, 0, 0, 1], 8741).into()));
        let gateway = runtime.block_on(opening).expect("a gateway");
        let sign_in = gateway.identity.routes(Arc::new(|_| None));
        let routes = vetgate_console::routes(Arc::clone(&gateway)).merge(sign_in);
        Self { runtime, gateway, routes, visit: None, _home: home }
    }

    fn send(&mut self, request: Request<Body>) -> Response<String> {
        self.runtime.block_on(async {
            let Ok(response) = self.routes.call(request).await;
            let (head, body) = response.into_parts();
            let body = to_bytes(body, usize::MAX).await.expect("a whole body");
            Response::from_parts(head, String::from_utf8(body.into()).expect("text"))
        })
    }

    fn sign_in(&mut self) -> Option<(String, String)> {
        let link = self.runtime.block_on(self.gateway.identity.sign_in_link()).ok()?;
        let welcome = self.send(request_in(&format!("GET {link}"))?);
        let cookie = welcome.headers().get(header::SET_COOKIE)?.to_str().ok()?.split(';').next()?;
        let me = self.send(request_in(&format!("GET /api/v1/me\ncookie: {cookie}"))?);
        let csrf = json(me.body())?.get("csrf")?.as_str()?.to_owned();
        Some((cookie.strip_prefix(COOKIE)?.to_owned(), csrf))
    }
}

fn request_in(text: &str) -> Option<Request<Body>> {
    let (head, body) = text.split_once("\n\n").unwrap_or((text, ""));
    let mut lines = head.lines();
    let (method, target) = lines.next()?.split_once(' ')?;
    let headers = lines.take(100).filter_map(|line| line.split_once(": "));
    let request = Request::builder().method(method).uri(target);
    headers
        .fold(request, |it, (name, value)| it.header(name, value))
        .body(body.to_owned().into())
        .ok()
}

/// Whether the session's cookie is sent, and no other of that name.
fn is_signed_in(headers: &HeaderMap, session: &str) -> bool {
    let lines =
        headers.get_all(header::COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    let all = Vec::from_iter(lines).join(";");
    all.split(';').filter_map(|it| it.trim_ascii().strip_prefix(COOKIE)).eq([session])
}

/// A request without its version. `$SESSION` and `$CSRF` stand for an administrator's.
pub(super) fn console(bytes: &[u8]) -> Option<()> {
    let given = text(bytes)?;
    CONSOLE.with_borrow_mut(|console| {
        let visit = console.visit.take().or_else(|| console.sign_in());
        let (session, csrf) = console.visit.insert(visit.expect("a session")).clone();
        let request = request_in(&given.replace("$SESSION", &session).replace("$CSRF", &csrf))?;
        let (path, is_safe) = (request.uri().path().to_owned(), request.method().is_safe());
        let is_known = is_signed_in(request.headers(), &session);
        let response = console.send(request);
        if path == "/logout" {
            console.visit = None;
        }

        let (status, body) = (response.status(), response.body());
        let header = |name| response.headers().get(name).and_then(|it| it.to_str().ok());
        // A key is looked for only in a fresh view, which a busy machine may not have.
        let is_waiting = status == StatusCode::SERVICE_UNAVAILABLE && !console.gateway.is_fresh();
        assert!(!status.is_server_error() || is_waiting || !is_known, "{status} {body}");
        assert_ne!(status, StatusCode::INTERNAL_SERVER_ERROR);
        assert!(!status.is_success() || is_known || PUBLIC.iter().any(|it| path.starts_with(it)));
        let is_done = status.is_success() || status.is_redirection();
        assert!(is_safe || !is_done || (is_known && given.contains("$CSRF")), "{status}");
        let is_local =
            |it: &str| it.starts_with('/') && !it.starts_with("//") && !it.contains('\\');
        assert!(header(header::LOCATION).is_none_or(is_local));
        match header(header::CONTENT_TYPE).unwrap_or_default().split(';').next() {
            Some("text/html") => assert!(!body.contains("<script") && !body.contains("\"onfocus=")),
            Some("application/json") => assert!(body.is_empty() || json(body).is_some()),
            _ => {}
        }
        // Earlier inputs may have used up a quota.
        (is_done || status == StatusCode::TOO_MANY_REQUESTS).then_some(())
    })
}
