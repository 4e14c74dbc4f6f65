//! The JSON API. `openapi.yaml` describes it.

mod extract;
mod handlers;

use std::sync::{Arc, LazyLock};

use axum::extract::Request;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, any, on};
use axum::{Json, Router};
use serde_json::Value;
use vetgate_serve::Gateway;

use crate::problem::Problem;

const PREFIX: &str = "/api/v1";

struct Operation {
    /// The method in lower case, and the path after the prefix.
    name: (String, &'static str),
    route: Option<MethodRouter<Arc<Gateway>>>,
}

fn operation<T: 'static>(
    method: Method,
    path: &'static str,
    handler: impl Handler<T, Arc<Gateway>>,
) -> Operation {
    let name = (method.as_str().to_lowercase(), path);
    Operation { name, route: MethodFilter::try_from(method).ok().map(|it| on(it, handler)) }
}

fn operations() -> Vec<Operation> {
    use handlers::*;
    vec![
        operation(Method::GET, "/openapi.json", document),
        operation(Method::GET, "/me", me),
        operation(Method::GET, "/approvals", approvals),
        operation(Method::GET, "/approvals/{id}", approval),
        operation(Method::POST, "/approvals/{id}/votes", vote),
        operation(Method::GET, "/servers", servers),
        operation(Method::GET, "/servers/{name}", server),
        operation(Method::GET, "/servers/{name}/sheets/{number}", sheet),
        operation(Method::GET, "/servers/{name}/diff", diff),
        operation(Method::POST, "/servers/{name}/revocation", revoke),
        operation(Method::DELETE, "/servers/{name}/revocation", lift),
        operation(Method::POST, "/discoveries", report),
        operation(Method::GET, "/submissions", submissions),
        operation(Method::POST, "/submissions", submit),
        operation(Method::GET, "/submissions/{id}", submission),
        operation(Method::POST, "/submissions/{id}/review", review),
        operation(Method::POST, "/submissions/{id}/triage", triage),
        operation(Method::POST, "/submissions/{id}/grades", grade),
        operation(Method::POST, "/submissions/{id}/close", close),
        operation(Method::GET, "/audit", audit),
        operation(Method::GET, "/audit.jsonl", audit_lines),
        operation(Method::GET, "/audit.csv", audit_csv),
        operation(Method::GET, "/usage", usage),
        operation(Method::GET, "/keys", keys),
        operation(Method::POST, "/keys", issue_key),
        operation(Method::DELETE, "/keys/{id}", remove_key),
        operation(Method::GET, "/connections", connections),
        operation(Method::DELETE, "/connections/{name}", disconnect),
        operation(Method::GET, "/marks", marks),
        operation(Method::DELETE, "/marks/{id}", clear_marks),
        operation(Method::POST, "/policy/explain", explain),
    ]
}

pub(crate) fn routes() -> Router<Arc<Gateway>> {
    let unknown = any(async |_: Request| Problem::Missing);
    let mut router = Router::new().route(&format!("{PREFIX}/{{*rest}}"), unknown);
    for Operation { name: (_, path), route } in operations() {
        router = router.route(&format!("{PREFIX}{path}"), route.unwrap_or_default());
    }
    router
}

static DOCUMENT: LazyLock<Result<Value, String>> = LazyLock::new(|| {
    serde_saphyr::from_str(include_str!("openapi.yaml")).map_err(|it| it.to_string())
});

async fn document() -> Result<Json<&'static Value>, Problem> {
    DOCUMENT.as_ref().map(Json).map_err(Problem::unavailable)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_document_has_each_route_and_no_other() {
        let routed = BTreeSet::from_iter(operations().into_iter().map(|it| it.name));
        let mut documented = BTreeSet::new();
        for (path, item) in DOCUMENT.as_ref().unwrap()["paths"].as_object().unwrap() {
            let methods = item.as_object().unwrap().keys().filter(|it| *it != "parameters");
            documented.extend(methods.map(|method| (method.clone(), path.as_str())));
        }
        assert_eq!(documented, routed);
    }

    #[test]
    fn each_reference_leads_somewhere_and_each_path_parameter_is_declared() {
        let document = DOCUMENT.as_ref().unwrap();
        let text = document.to_string();
        for pointer in text.split("\"$ref\":\"#").skip(1).map(|it| it.split('"').next().unwrap()) {
            assert!(document.pointer(pointer).is_some(), "{pointer}");
        }
        for (path, item) in document["paths"].as_object().unwrap() {
            let declared = item["parameters"].as_array().into_iter().flatten().map(|it| {
                let named =
                    it["$ref"].as_str().and_then(|it| document.pointer(it.trim_start_matches('#')));
                named.unwrap_or(it)["name"].as_str().unwrap()
            });
            let used = path.split('/').filter_map(|it| it.strip_prefix('{')?.strip_suffix('}'));
            assert!(declared.eq(used), "{path}");
        }
    }
}
