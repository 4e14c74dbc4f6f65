//! A lock as a CycloneDX 1.6 bill of materials.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use vetgate_model::text::percent_encoded;
use vetgate_model::{Digest, Ecosystem};
use vetgate_sign::digest_json;

use crate::osv::normal_name;
use crate::{Listed, Match, Report, Severity};

const SERVER: &str = "server";

/// Whose bill it is.
#[derive(Clone, Copy, Debug)]
pub struct About<'a> {
    /// The server's.
    pub name: &'a str,
    pub artifact: &'a Digest,
    /// vetgate's.
    pub tool_version: &'a str,
}

/// The same input gives the same document, so it has no timestamp.
pub fn sbom(packages: &[Listed], about: &About<'_>, report: Option<&Report>) -> Value {
    let roots: Vec<_> = packages.iter().filter(|it| it.is_root).map(purl_of).collect();
    // To CycloneDX an empty list means "needs nothing", and not every lock knows that.
    let graph = packages.iter().filter(|it| it.ecosystem.registry().locks_edges).map(|package| {
        let needs = package.needs.iter().map(|it| purl(package.ecosystem, &it.0, &it.1));
        let own = purl_of(package);
        json!({"ref": own, "dependsOn": needs.filter(|it| *it != own).collect::<Vec<_>>()})
    });
    let graph: Vec<_> =
        [json!({"ref": SERVER, "dependsOn": roots})].into_iter().chain(graph).collect();
    let notes = report.map(|it| vec![property("advisories", &it.summary())]);
    let content = object([
        (
            "metadata",
            object([
                (
                    "tools",
                    json!({"components": [
                        {"type": "application", "name": "vetgate", "version": about.tool_version},
                    ]}),
                ),
                (
                    "component",
                    json!({
                        "type": "application",
                        "bom-ref": SERVER,
                        "name": about.name,
                        "properties": [property("artifact", &about.artifact.to_string())],
                    }),
                ),
                ("properties", json!(notes)),
            ]),
        ),
        ("components", packages.iter().map(component).collect()),
        ("dependencies", json!(graph)),
        ("vulnerabilities", json!(report.map(|it| vulnerabilities(packages, it)))),
    ]);
    let mut document = json!({
        "$schema": "http://cyclonedx.org/schema/bom-1.6.schema.json",
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": serial_number(&digest_json("sbom", &content)),
        "version": 1,
    });
    if let (Some(document), Value::Object(content)) = (document.as_object_mut(), content) {
        document.extend(content);
    }
    document
}

/// Without the fields that are null or an empty list.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let is_empty = |it: &Value| it.is_null() || it.as_array().is_some_and(Vec::is_empty);
    fields.into_iter().filter(|field| !is_empty(&field.1)).collect()
}

fn property(name: &str, value: &str) -> Value {
    json!({"name": format!("vetgate:{name}"), "value": value})
}

/// A UUID of version 8, the kind whose bits are its maker's choice.
fn serial_number(digest: &Digest) -> String {
    let part = |from, to| digest.hex().get(from..to).unwrap_or_default();
    let parts = [part(0, 8), part(8, 12), part(13, 16), part(17, 20), part(20, 32)];
    let [first, second, third, fourth, last] = parts;
    format!("urn:uuid:{first}-{second}-8{third}-8{fourth}-{last}")
}

fn purl_of(package: &Listed) -> String {
    purl(package.ecosystem, &package.name, &package.version)
}

fn purl(ecosystem: Ecosystem, name: &str, version: &str) -> String {
    let escape = |text: &str| percent_encoded(text, b".-_~");
    let path: Vec<_> = normal_name(ecosystem, name).split('/').map(escape).collect();
    format!("pkg:{}/{}@{}", ecosystem.purl_type(), path.join("/"), escape(version))
}

fn component(package: &Listed) -> Value {
    let (group, name) = package.name.split_once('/').unzip();
    // A component's hashes are of one thing, so each of several wheels is a component of its own.
    let (hashes, files) = match package.digests.as_slice() {
        [(_, digest)] => (hashes(digest), Value::Null),
        several => {
            let file = |(name, digest): &(String, String)| {
                object([("type", json!("file")), ("name", json!(name)), ("hashes", hashes(digest))])
            };
            (Value::Null, several.iter().map(file).collect())
        }
    };
    let script = package.has_install_script.then(|| [property("install-script", "true")]);
    object([
        ("type", json!(if package.is_root { "application" } else { "library" })),
        ("bom-ref", json!(purl_of(package))),
        ("group", json!(group)),
        ("name", json!(name.unwrap_or(&package.name))),
        ("version", json!(package.version)),
        ("purl", json!(purl_of(package))),
        ("hashes", hashes),
        ("components", files),
        ("properties", json!(script)),
    ])
}

fn hashes(locked: &str) -> Value {
    let (algorithm, length, bytes) = match locked.strip_prefix("sha512-") {
        Some(encoded) => ("SHA-512", 64, BASE64_STANDARD.decode(encoded).ok()),
        None => ("SHA-256", 32, hex::decode(locked).ok()),
    };
    let bytes = bytes.filter(|it| it.len() == length);
    json!(bytes.map(|it| [json!({"alg": algorithm, "content": hex::encode(it)})]))
}

/// One for each match, since rating and fix can differ between the packages of one advisory.
fn vulnerabilities(packages: &[Listed], report: &Report) -> Vec<Value> {
    let by_release: BTreeMap<_, _> =
        packages.iter().map(|it| ((&it.name, &it.version), it)).collect();
    let vulnerability = |found: &Match| {
        let purl = purl_of(by_release.get(&(&found.package, &found.version))?);
        let source =
            |id| json!({"name": "OSV", "url": format!("https://osv.dev/vulnerability/{id}")});
        let aliases = found.aliases.iter().map(|id| json!({"id": id, "source": source(id)}));
        let severity = match found.severity {
            Severity::Malicious => Severity::Critical,
            other => other,
        };
        let advice = found.fixed.as_ref().map(|it| format!("Upgrade {} to {it}", found.package));
        Some(object([
            ("bom-ref", json!(format!("{}:{purl}", found.id))),
            ("id", json!(found.id)),
            ("source", source(&found.id)),
            ("references", aliases.collect()),
            ("ratings", json!([{"severity": severity}])),
            ("cwes", json!((found.severity == Severity::Malicious).then_some([506]))),
            ("description", json!(Some(&found.summary).filter(|it| !it.is_empty()))),
            ("recommendation", json!(advice)),
            ("affects", json!([{"ref": purl}])),
        ]))
    };
    report.matches.iter().filter_map(vulnerability).collect()
}
