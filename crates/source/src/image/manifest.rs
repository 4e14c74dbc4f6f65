//! An image's manifest or index. One that an engine might read otherwise is refused, since the
//! image that runs would not be the one that was read.

use serde::Deserialize;
use serde_json::Value;
use vetgate_model::fetch::is_image_digest;
use vetgate_model::json::parse_unambiguous;

use crate::SourceError;
use crate::error::shown;

const KEYS: &str = "manifests config layers digest size platform os architecture variant";
/// Engines take these for no variant at all.
const USUAL_VARIANTS: [&str; 3] = ["", "v1", "v8"];

/// An index has `manifests`, and an image's own manifest the rest.
#[derive(Deserialize)]
pub(crate) struct Manifest {
    manifests: Option<Vec<Descriptor>>,
    pub(crate) config: Option<Descriptor>,
    pub(crate) layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
pub(crate) struct Descriptor {
    pub(crate) digest: String,
    pub(super) size: u64,
    #[serde(default)]
    platform: Value,
}

impl Manifest {
    pub(crate) fn read(document: &[u8]) -> Result<Self, SourceError> {
        let is_sound = |it: &Self| {
            let mut all = it.manifests.iter().chain(&it.layers).flatten().chain(&it.config);
            it.manifests.is_some() != (it.config.is_some() || it.layers.is_some())
                && all.all(|descriptor| is_image_digest(&descriptor.digest))
        };
        let problem = "its manifest is not an OCI or Docker schema 2 one with SHA-256 digests";
        let document = str::from_utf8(document).ok().and_then(|it| parse_unambiguous(it).ok());
        let document = document.filter(|it| it.is_object() && !respells_a_key(it));
        let manifest = document.and_then(|it| serde_json::from_value(it).ok()).filter(is_sound);
        manifest.ok_or_else(|| SourceError::Unfetchable(problem.to_owned()))
    }

    /// Of an index: the platform that was asked for, or else Linux on this machine's processor,
    /// or else on amd64.
    pub(crate) fn chosen(&self, asked: Option<&str>) -> Result<Option<&Descriptor>, SourceError> {
        let Some(offered) = &self.manifests else { return Ok(None) };
        let own = match std::env::consts::ARCH {
            "x86_64" => "linux/amd64".to_owned(),
            "aarch64" => "linux/arm64".to_owned(),
            other => format!("linux/{other}"),
        };
        let find = |wanted: &str| best_for(offered, wanted);
        let found = asked.map_or_else(|| find(&own).or_else(|| find("linux/amd64")), find);
        let wanted = shown(asked.unwrap_or(&own));
        let missing = || SourceError::Unsupported(format!("it has no image for {wanted}"));
        found.map(Some).ok_or_else(missing)
    }
}

/// Engines are written in Go, which takes `Layers` for `layers`.
fn respells_a_key(value: &Value) -> bool {
    let is_respelled = |key: &str| {
        let folded = key.to_uppercase().to_lowercase();
        folded != key && KEYS.split(' ').any(|it| it == folded)
    };
    match value {
        Value::Array(members) => members.iter().any(respells_a_key),
        Value::Object(members) => members
            .iter()
            .any(|(key, it)| is_respelled(key) || (key != "annotations" && respells_a_key(it))),
        _ => false,
    }
}

/// The first for that system and processor, and of those one for that very variant.
fn best_for<'a>(offered: &'a [Descriptor], wanted: &str) -> Option<&'a Descriptor> {
    let is_unusual = |variant: &&str| !USUAL_VARIANTS.contains(variant);
    let variant = wanted.split('/').nth(2);
    let rank = |it: &Descriptor| {
        let text = |key: &str| it.platform.get(key).and_then(Value::as_str);
        let mut parts = wanted.split('/').zip(["os", "architecture"]);
        let is_exact = text("variant").filter(is_unusual) == variant.filter(is_unusual);
        let may_stand_in = variant.is_none() || text("variant").is_none();
        (parts.all(|(part, key)| text(key) == Some(part)) && (is_exact || may_stand_in))
            .then_some(!is_exact)
    };
    offered.iter().filter_map(|it| Some((rank(it)?, it))).min_by_key(|it| it.0).map(|it| it.1)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn descriptor(size: usize, platform: &Value) -> Value {
        json!({"digest": format!("sha256:{size:064}"), "size": size, "platform": platform})
    }

    #[test]
    fn an_entry_that_an_engine_passes_over_is_not_the_one_read() {
        let on = |processor, variant| json!({"os": "linux", "architecture": processor, "variant": variant});
        let platforms = [
            json!({}),
            json!({"os": "linux"}),
            on("amd64", "v4"),
            on("amd64", ""),
            on("arm64", "v8"),
        ];
        let all = Vec::from_iter(platforms.iter().enumerate().map(|(at, it)| descriptor(at, it)));
        let index = Manifest::read(json!({"manifests": all}).to_string().as_bytes()).unwrap();
        let chosen = |asked| Some(index.chosen(Some(asked)).ok()??.size);
        let asked = ["linux/amd64", "linux/amd64/v4", "linux/arm64", "linux/s390x"];
        assert_eq!(asked.map(chosen), [Some(3), Some(2), Some(4), None]);
    }

    #[test]
    fn a_key_that_comes_twice_in_any_spelling_is_refused() {
        let one = descriptor(1, &Value::Null);
        let is_read = |more: &str| {
            let text = format!(r#"{{"config": {one}, "layers": [], {more}}}"#);
            Manifest::read(text.as_bytes()).is_ok()
        };
        assert!(is_read(r#""annotations": {"Layers": "3"}"#));
        for key in ["layers", "Layers", "layer\u{17F}", "MANIFESTS"] {
            assert!(!is_read(&format!(r#""{key}": [{one}]"#)), "{key}");
        }
    }
}
