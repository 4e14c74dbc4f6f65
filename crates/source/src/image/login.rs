//! What a registry asks for, and the login that Docker or Podman keeps for it.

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

/// `user:password` in Base64. Podman may keep one for each namespace, and then the nearest counts.
pub(super) fn login_in(settings: &str, host: &str, repository: &str) -> Option<String> {
    let settings: Value = serde_json::from_str(settings).ok()?;
    let ranked = |(key, login): (&String, &Value)| {
        let place = key.strip_prefix("https://").or(key.strip_prefix("http://")).unwrap_or(key);
        let (named, path) = place.split_once('/').unwrap_or((place, ""));
        let is_its = named == host || (host == "docker.io" && named == "index.docker.io");
        let login = login.get("auth")?.as_str()?.trim();
        let is_usable = !login.is_empty() && login.bytes().all(|it| it.is_ascii_graphic());
        // Docker ignores a key's path, so one that does not fit still counts, last.
        let fits = path.is_empty() || format!("{repository}/").starts_with(&format!("{path}/"));
        (is_its && is_usable).then(|| (fits.then_some(path.len()), login.to_owned()))
    };
    let all = settings.get("auths")?.as_object()?.iter().filter_map(ranked);
    all.min_by_key(|(rank, _)| std::cmp::Reverse(*rank)).map(|(_, login)| login)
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
            "https://index.docker.io/v1/": {"auth": "HUB"},
        }});
        let login = |host, repository| login_in(&settings.to_string(), host, repository);
        assert_eq!(login("a.example", "two/notes").unwrap(), "TWO");
        assert_eq!(login("a.example", "twofold/notes").unwrap(), "ALL");
        assert_eq!(login("docker.io", "library/notes").unwrap(), "HUB");
        assert_eq!(login("c.example", "notes"), None);
    }
}
