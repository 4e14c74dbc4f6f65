//! The manual lists the routes of the API's own document.

use std::collections::BTreeSet;

use serde_json::Value;

#[test]
fn the_manual_has_each_route_and_no_other() {
    let document: Value = serde_saphyr::from_str(include_str!("../src/api/openapi.yaml")).unwrap();
    let mut documented = BTreeSet::new();
    for (path, item) in document["paths"].as_object().unwrap() {
        let methods = item.as_object().unwrap().keys().filter(|it| *it != "parameters");
        documented.extend(methods.map(|method| (method.to_uppercase(), path.as_str())));
    }
    let manual = include_str!("../../../docs/gateway-api.md").lines();
    let rows =
        manual.filter_map(|line| line.strip_prefix("| `")?.split('`').next()?.split_once(' '));
    assert_eq!(
        BTreeSet::from_iter(rows.map(|(method, path)| (method.to_owned(), path))),
        documented
    );
}
