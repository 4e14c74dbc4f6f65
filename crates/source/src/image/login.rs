//! What a registry asks for, and the login that Docker or Podman keeps for it.

use std::cmp::Reverse;

use serde_json::Value;

/// A parameter of the Bearer challenge in a `WWW-Authenticate` header, which may hold others too.
pub(super) fn bearer_parameter(header: &str, name: &str) -> Option<String> {
    let mut is_bearer = false;
    for item in unquoted_items(header) {
        let (before, value) = item.split_once('=').unwrap_or((&item, ""));
        let mut words = before.split_whitespace();
        let key = if item.contains('=') { words.next_back() } else { None };
        if let Some(scheme) = words.next() {
            is_bearer = scheme.eq_ignore_ascii_case("bearer");
        }
        if is_bearer && key.is_some_and(|key| key.eq_ignore_ascii_case(name)) {
            return Some(value.trim().to_owned());
        }
    }
    None
}

/// What lies between the commas that are outside quotes.
fn unquoted_items(header: &str) -> Vec<String> {
    let (mut items, mut item, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut chars = header.chars();
    while let Some(c) = chars.next() {
        match (c, is_quoted) {
            ('"', _) => is_quoted = !is_quoted,
            ('\\', true) => item.extend(chars.next()),
            (',', false) => items.push(std::mem::take(&mut item)),
            _ => item.push(c),
        }
    }
    items.push(item);
    items
}

/// `user:password` in Base64, from the first of `files` that has one for this repository. Podman may
/// keep one for each namespace, and then the nearest counts.
pub(super) fn login_in(files: &[String], host: &str, repository: &str) -> Option<String> {
    let ranked = |file: usize, key: &str, login: &Value| {
        let url = key.strip_prefix("https://").or(key.strip_prefix("http://"));
        let place = url.unwrap_or(key);
        let (named, path) = place.split_once('/').unwrap_or((place, ""));
        let is_its = named == host || (host == "docker.io" && named == "index.docker.io");
        let login = login.get("auth")?.as_str()?.trim();
        let is_usable = !login.is_empty() && login.bytes().all(|it| it.is_ascii_graphic());
        // The path of a URL, such as `/v1/`, is no namespace.
        let path = if url.is_some() { "" } else { path };
        // Docker ignores a key's path, so one that does not fit still counts, last.
        let fits = path.is_empty() || format!("{repository}/").starts_with(&format!("{path}/"));
        (is_its && is_usable).then(|| ((!fits, file, Reverse(path.len())), login.to_owned()))
    };
    let mut all = Vec::new();
    for (file, text) in files.iter().enumerate() {
        let settings: Value = serde_json::from_str(text).unwrap_or_default();
        let logins = settings.get("auths").and_then(Value::as_object).into_iter().flatten();
        all.extend(logins.filter_map(|(key, login)| ranked(file, key, login)));
    }
    all.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, login)| login)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_bearer_challenge_names_the_token_service() {
        for header in [
            r#"Bearer realm="https://a.example/t?x=1,2",service="a b""#,
            r#"Basic realm="other", bearer Realm = "https://a.example/t?x=1,2""#,
            r#"Bearer error="no \", realm=other", realm="https://a.example/t?x=1,2""#,
        ] {
            assert_eq!(bearer_parameter(header, "realm").unwrap(), "https://a.example/t?x=1,2");
        }
        assert_eq!(bearer_parameter(r#"Bearer service="a", Basic realm="b""#, "realm"), None);
    }

    #[test]
    fn the_nearest_login_that_is_filled_in_counts() {
        let settings = json!({"auths": {
            "a.example": {},
            "a.example/one": {"auth": "ONE"},
            "a.example/two": {"auth": "TWO"},
            "https://a.example": {"auth": "ALL"},
            "https://b.example/?from=https://c.example": {"auth": "B"},
            "docker.io/acme": {"auth": "ACME"},
            "d.example/one": {"auth": "D1"},
            "e.example/one": {"auth": "E1"},
            "https://index.docker.io/v1/": {"auth": "HUB"},
        }});
        let files =
            [settings, json!({"auths": {"d.example": {"auth": "D"}}})].map(|it| it.to_string());
        let login = |host, repository| login_in(&files, host, repository);
        assert_eq!(login("d.example", "one/notes").unwrap(), "D1");
        assert_eq!(login("d.example", "two/notes").unwrap(), "D");
        assert_eq!(login("e.example", "two/notes").unwrap(), "E1");
        assert_eq!(login("a.example", "two/notes").unwrap(), "TWO");
        assert_eq!(login("a.example", "twofold/notes").unwrap(), "ALL");
        assert_eq!(login("docker.io", "library/notes").unwrap(), "HUB");
        assert_eq!(login("c.example", "notes"), None);
    }
}
