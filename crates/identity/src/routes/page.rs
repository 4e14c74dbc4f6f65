//! Small pages, in which all text is escaped.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use vetgate_model::text::visible;

use crate::IdentityError;

/// It has no `form-action`: browsers apply that to every redirect of a server's own login.
const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; font-src 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

pub(super) struct Page {
    status: StatusCode,
    title: String,
    body: String,
}

impl Page {
    pub(super) fn new(title: &str) -> Self {
        Self { status: StatusCode::OK, title: escaped(title), body: String::new() }
    }

    pub(super) fn problem(status: StatusCode, why: &str) -> Self {
        Self { status, ..Self::new("That did not work") }.say(why).link("/", "Go to the console")
    }

    pub(super) fn say(self, text: &str) -> Self {
        self.with(&format!("<p>{}</p>", escaped(text)))
    }

    pub(super) fn facts(self, facts: &[(&str, &str)]) -> Self {
        let row = |(name, value): &(&str, &str)| {
            format!("<dt>{}</dt><dd>{}</dd>", escaped(name), escaped(value))
        };
        self.with(&format!("<dl>{}</dl>", String::from_iter(facts.iter().map(row))))
    }

    pub(super) fn link(self, path: &str, label: &str) -> Self {
        self.with(&format!(
            r#"<p><a class="button" href="{}">{}</a></p>"#,
            escaped(path),
            escaped(label)
        ))
    }

    pub(super) fn form(self, path: &str, fields: &[(&str, &str)], label: &str) -> Self {
        let field = |(name, value): &(&str, &str)| {
            format!(r#"<input type="hidden" name="{}" value="{}">"#, escaped(name), escaped(value))
        };
        let fields = String::from_iter(fields.iter().map(field));
        let (path, label) = (escaped(path), escaped(label));
        self.with(&format!(
            r#"<form method="post" action="{path}">{fields}<button class="button primary">{label}</button> <a class="button" href="/">Cancel</a></form>"#
        ))
    }

    fn with(mut self, html: &str) -> Self {
        self.body.push_str(html);
        self
    }
}

impl From<IdentityError> for Page {
    fn from(error: IdentityError) -> Self {
        let (status, why) = match error {
            IdentityError::Invalid(why) => (StatusCode::BAD_REQUEST, why),
            IdentityError::Provider(why) => (StatusCode::BAD_GATEWAY, why),
            _ => (StatusCode::SERVICE_UNAVAILABLE, "its records are out of reach".into()),
        };
        Self::problem(status, &format!("The gateway could not go on: {why}."))
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let Self { status, title, body } = self;
        let html = format!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · vetgate</title><link rel="stylesheet" href="/assets/console.css"></head>
<body class="plain"><main class="card"><h1>{title}</h1>{body}</main></body></html>
"#
        );
        (status, Html(html)).into_response()
    }
}

pub(super) async fn guarded(response: Response) -> Response {
    with_page_headers(response, POLICY)
}

/// Keeps a page from being framed, cached or sniffed, and holds it to that content security policy.
pub fn with_page_headers(mut response: Response, policy: &'static str) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, policy),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn escaped(text: &str) -> String {
    let marks = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    marks.iter().fold(visible(text).into_owned(), |text, (mark, name)| text.replace(*mark, name))
}
