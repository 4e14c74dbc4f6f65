//! The newest versions of a package, from `npm view`.

use std::path::Path;
use std::time::Instant;

use nodejs_semver::Version;
use serde_json::Value;
use vetgate_model::PackageRequest;

use super::{in_range, is_tag, is_version, npm, strings};
use crate::{Newest, SourceError, request, tool};

pub(crate) fn newest(
    request: &PackageRequest,
    folder: &Path,
    deadline: Instant,
) -> Result<Newest, SourceError> {
    let name = &request.main.name;
    let mut command = npm(request, folder)?;
    command.args(["view", name, "versions", "dist-tags"]);
    command.args(["--json", "--tag=latest", "--fetch-retries=0"]);
    let action = format!("ask npm for the versions of {name}");
    let text = tool::run_until(&mut command, deadline)?.or_fail(&action)?;
    let listed = serde_json::from_str(&text).unwrap_or_default();
    newest_in(&listed, request::version_of(&request.main))
        .ok_or_else(|| tool::failed(&action, "the registry names no `latest` version"))
}

/// As npm chooses: a range takes the `latest` tag if it can.
pub(crate) fn newest_in(listed: &Value, spec: Option<&str>) -> Option<Newest> {
    let listed = listed.get(0).unwrap_or(listed);
    let tagged = |tag: &str| {
        let version = listed.get("dist-tags")?.get(tag)?.as_str()?;
        is_version(version).then(|| version.to_owned())
    };
    let latest = tagged("latest")?;
    let allowed = match spec {
        Some(tag) if is_tag(tag) => tagged(tag),
        Some(range) if !in_range(range, &latest) => {
            let versions = strings(listed.get("versions")).into_iter();
            let allowed = versions.filter(|it| is_version(it) && in_range(range, it));
            allowed.max_by_key(|it| Version::parse(it).ok())
        }
        _ => Some(latest.clone()),
    };
    Some(Newest { allowed, latest })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_range_a_tag_and_an_exact_version_each_have_their_own_newest() {
        let listed = json!({
            "versions": ["1.9.0", "1.10.0", "2.0.0", "2.1.0", "3.0.0-rc.1"],
            "dist-tags": { "latest": "2.0.0", "next": "3.0.0-rc.1", "odd": "\u{1b}[2J" },
        });
        for (spec, allowed) in [
            (None, Some("2.0.0")),
            (Some("^1"), Some("1.10.0")),
            (Some("^2"), Some("2.0.0")),
            (Some("1.9.0"), Some("1.9.0")),
            (Some("next"), Some("3.0.0-rc.1")),
            (Some("odd"), None),
            (Some("^4"), None),
        ] {
            assert_eq!(newest_in(&listed, spec).unwrap().allowed.as_deref(), allowed, "{spec:?}");
        }
        assert_eq!(newest_in(&json!({ "error": {} }), None), None);
    }
}
