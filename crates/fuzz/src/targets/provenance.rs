//! What a registry or a repository says of who published a release.

#[allow(clippy::indexing_slicing, clippy::unwrap_used, reason = "borrowed from tests")]
#[path = "../../../provenance/tests/provenance/authority.rs"]
mod authority;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::prelude::*;
use jiff::Timestamp;
use serde_json::{Value, json};
use vetgate_provenance::{
    Checked, Facts, Roots, findings, parsers, repository_name, signed_tag_object,
};
use vetgate_sign::PublicKey;

use self::authority::{Authority, Build, COMMIT};
use crate::check::{inert, or_inert};
use crate::input::{Folder, NOW, halves, json, parts, text};

const INTEGRITY: &str = "sha512-Zm9v";
const ARCHIVE: &str = "notes-1.1.0.tar.gz";
const SHA256: [u8; 32] = [0xab; 32];

static AUTHORITY: LazyLock<Authority> = LazyLock::new(Authority::new);
static ROOTS: LazyLock<Roots> = LazyLock::new(|| {
    let folder = Folder::new();
    Roots::from_file(&folder.put("root.json", AUTHORITY.trusted_root().to_string()))
        .expect("a root")
});

/// Every text in `value` is inert and short, and holds no e-mail address of the seeds.
#[track_caller]
fn fit_for_a_sheet(value: &Value) {
    match value {
        Value::String(text) => {
            inert(text);
            let mut words = text.split_whitespace();
            assert!(!words.any(|it| it.ends_with("n@example.com")), "{text}");
            assert!(text.chars().count() < 600);
        }
        Value::Array(all) => all.iter().for_each(fit_for_a_sheet),
        Value::Object(all) => all.values().for_each(fit_for_a_sheet),
        _ => {}
    }
}

fn check_listed(facts: Facts, listing: &[u8], locked: &str) {
    let stored = json!(facts);
    fit_for_a_sheet(&stored);
    assert_eq!(serde_json::from_value::<Facts>(stored).ok().as_ref(), Some(&facts));
    let listing = String::from_utf8_lossy(listing).to_lowercase();
    let is_named = listing.contains(&locked.to_lowercase()) || listing.contains("\\u");
    assert!(facts.bytes.verified().is_none() || is_named);
    assert!(facts.previous.as_ref().is_none_or(|it| it.version != "1.1.0"));
    fit_for_a_sheet(&json!(findings("notes", &facts, Some(&Facts::default()), NOW)));
}

/// The versions of a package of which 1.1.0 is locked.
pub(super) fn npm_listing(bytes: &[u8]) -> Option<()> {
    check_listed(parsers::npm_listing(bytes, "1.1.0", INTEGRITY).ok()?, bytes, INTEGRITY);
    Some(())
}

/// The files of a project of which [`ARCHIVE`] is locked, as JSON or HTML.
pub(super) fn pypi_listing(bytes: &[u8]) -> Option<()> {
    let facts = parsers::pypi_listing(bytes, "notes", (ARCHIVE.into(), "abcdef".into()))?;
    check_listed(facts, bytes, "abcdef");
    Some(())
}

/// A release's signatures, the registry's keys and a date. `$KEY` and `$SIG` are a sound pair.
pub(super) fn npm_signature(bytes: &[u8]) -> Option<()> {
    static PAIR: LazyLock<Value> = LazyLock::new(|| {
        json!([AUTHORITY.npm_keys(None), AUTHORITY.npm_signatures("notes", "1.1.0", INTEGRITY)])
    });
    let own = |pointer| PAIR.pointer(pointer).and_then(Value::as_str).expect("it is there");
    let (key, signature) = (own("/0/keys/0/key"), own("/1/0/sig"));
    let given = text(bytes)?.replace("$KEY", key).replace("$SIG", signature);
    let (signatures, keys, published): (Vec<Value>, Vec<Value>, Option<Timestamp>) =
        serde_json::from_str(&given).ok()?;
    let verify = |version: &str| {
        let message = format!("notes@{version}:{INTEGRITY}");
        parsers::npm_signature(&message, &signatures, &keys, published)
    };
    let outcome = verify("1.1.0");
    fit_for_a_sheet(&json!(outcome));
    outcome.verified()?;
    assert!(verify("1.1.1").verified().is_none());
    let is_in_force = |it: &Value| {
        let expiry = it.get("expires").filter(|it| !it.is_null());
        let time = |it: &Value| it.as_str()?.parse::<Timestamp>().ok();
        expiry.is_none_or(|it| time(it).zip(published).is_some_and(|(end, made)| made < end))
    };
    assert!(keys.iter().any(|it| it.to_string().contains(key) && is_in_force(it)));
    Some(())
}

/// An `.npmrc`, with `TOKEN` set.
pub(super) fn npmrc(bytes: &[u8]) -> Option<()> {
    let (text, variables) = (text(bytes)?, BTreeMap::from([("TOKEN".into(), "0000".into())]));
    let login = |text: &str| parsers::npm_login(text, &variables, "https://npm.example.com/team/");
    let others = "example.com npm.example.com.test npm.example.com:8443 npm.example.com/teams \
        npm.example.com/team/inner";
    let others = String::from_iter(others.split(' ').map(|it| format!("\n//{it}/:_authToken=x")));
    let found = login(text);
    assert_eq!(login(&format!("{text}{others}\n_authToken=x")), found);
    assert_eq!(login(&format!("#{}", text.replace('\n', "\n;"))), None);
    assert!(!found?.contains('\n') && (text.contains("//npm.example.com") || text.contains("${")));
    Some(())
}

/// An issuer and a repository on two lines, a statement for them to sign, and edits to the bundle.
/// An edit is a JSON pointer and a new value, or `^` and the byte to change in a Base64 value.
pub(super) fn sigstore_bundle(bytes: &[u8]) -> Option<()> {
    let [signer, statement, edits] = parts(bytes)?;
    let (issuer, repository) = signer.split_once('\n')?;
    // What a certificate can hold, with no other way to spell a host.
    let is_plain =
        |it: &str| it.len() < 150 && it.bytes().all(|it| it.is_ascii_graphic() && it != b'%');
    let build = Build { issuer: issuer.into(), ..Build::on_github(repository) };
    let statement = json(&statement.replace("$DIGEST", &hex::encode(SHA256)))?;
    let mut bundle =
        (is_plain(issuer) && is_plain(repository)).then(|| AUTHORITY.bundle(&statement, &build))?;
    edit(&mut bundle, edits)?;
    let verify =
        |name, digest: &[u8]| parsers::sigstore_bundle(bundle.clone(), name, digest, &ROOTS);
    let outcome = verify(ARCHIVE, &SHA256);
    fit_for_a_sheet(&json!(outcome));
    let Checked::Verified(attested) = outcome else { return Some(()) };
    assert_eq!(
        Some(&attested.repository),
        repository_name(&format!("https://{repository}")).as_ref()
    );
    assert_eq!(attested.commit.as_deref(), Some(COMMIT));
    let is_github = attested.repository.starts_with("github.com/");
    let own = ["token.actions.githubusercontent.com", "github.com"];
    assert!(!is_github || own.iter().any(|it| issuer.to_lowercase().contains(it)));
    assert!(statement.get("subject").is_some_and(|it| it.to_string().contains(ARCHIVE)));
    assert!(verify(ARCHIVE, &[0; 32]).verified().is_none());
    Some(())
}

/// Edits, as for [`sigstore_bundle`], to PyPI's layout of a sound attestation.
pub(super) fn pypi_provenance(bytes: &[u8]) -> Option<()> {
    const REPOSITORY: &str = "github.com/acme/notes";
    static SOUND: LazyLock<Value> = LazyLock::new(|| {
        AUTHORITY.pypi_provenance(ARCHIVE, &hex::encode(SHA256), &Build::on_github(REPOSITORY))
    });
    let mut served = SOUND.clone();
    edit(&mut served, text(bytes)?)?;
    let verify = |name, digest: &[u8]| parsers::pypi_provenance(&served, name, digest, &ROOTS);
    let outcome = or_inert(verify(ARCHIVE, &SHA256))?;
    fit_for_a_sheet(&json!(outcome));
    assert!(served != *SOUND || outcome.verified().is_some());
    let Checked::Verified(attested) = outcome else { return Some(()) };
    assert_eq!((&*attested.repository, attested.commit.as_deref()), (REPOSITORY, Some(COMMIT)));
    for part in ["envelope/statement", "envelope/signature", "verification_material/certificate"] {
        let pointer = format!("/attestation_bundles/0/attestations/0/{part}");
        assert_eq!(served.pointer(&pointer), SOUND.pointer(&pointer));
    }
    for other in [verify(ARCHIVE, &[0; 32]), verify("notes-1.1.1.tar.gz", &SHA256)] {
        assert!(matches!(other, Ok(Checked::Invalid(_))));
    }
    Some(())
}

/// A release's page in PyPI's JSON API.
pub(super) fn pypi_project(bytes: &[u8]) -> Option<()> {
    let mut page = json(text(bytes)?)?;
    let found = parsers::pypi_project(&page);
    fit_for_a_sheet(&json!(found));
    let (maintainers, _, notes) = &found;
    assert!(maintainers.len() <= 201 && notes.as_ref().is_none_or(|it| it.starts_with("http")));
    if let Some(Value::Array(roles)) = page.pointer_mut("/ownership/roles") {
        roles.reverse();
    }
    let links = page.pointer_mut("/info/project_urls")?.as_object_mut()?;
    links.insert("Homepage".into(), "https://github.com/other/other".into());
    assert_eq!(parsers::pypi_project(&page), found);
    Some(())
}

fn edit(document: &mut Value, edits: &str) -> Option<()> {
    for (pointer, new) in edits.lines().filter_map(|it| it.split_once(' ')) {
        let old = document.pointer_mut(pointer)?;
        *old = new.strip_prefix('^').map_or_else(|| json(new), |at| flipped(old, at))?;
    }
    Some(())
}

fn flipped(encoded: &Value, at: &str) -> Option<Value> {
    let mut bytes = BASE64_STANDARD.decode(encoded.as_str()?).ok()?;
    let at = at.parse::<usize>().ok()?.checked_rem(bytes.len())?;
    *bytes.get_mut(at)? ^= 1;
    Some(BASE64_STANDARD.encode(bytes).into())
}

/// A trusted key, and what `git cat-file tag` prints.
pub(super) fn signed_tag(bytes: &[u8]) -> Option<()> {
    let (key, object) = halves(bytes)?;
    let (trusted, object) = ([PublicKey::parse(key).ok()?], format!("{object}\n"));
    let judge = |object: &str, commit: &str| signed_tag_object(object.as_bytes(), commit, &trusted);
    let outcome = judge(&object, COMMIT);
    fit_for_a_sheet(&json!(outcome));
    if let Checked::Verified(tag) = &outcome {
        assert!(trusted.iter().all(|it| it.has_fingerprint(&tag.signer)));
        let other = "f".repeat(40);
        assert_eq!(judge(&object, &other), Checked::Absent);
        assert!(matches!(judge(&object.replacen(COMMIT, &other, 1), &other), Checked::Invalid(_)));
        assert!(signed_tag_object(object.as_bytes(), COMMIT, &[]).verified().is_none());
    }
    (outcome != Checked::Absent).then_some(())
}

/// A repository's address, as a package claims it.
pub(super) fn repository(bytes: &[u8]) -> Option<()> {
    let name = repository_name(text(bytes)?)?;
    assert!(name.bytes().all(|it| it.is_ascii_graphic() && !it.is_ascii_uppercase()), "{name}");
    assert!(
        name.split('/').count() > 2 && !name.split('/').any(|it| matches!(it, "" | "." | ".."))
    );
    let (host, path) = name.split_once('/')?;
    let usual = repository_name(&format!("https://{name}"));
    assert!(usual.as_ref().is_none_or(|it| name.starts_with(it)), "{name} {usual:?}");
    if name.len() < 300 {
        assert_eq!(repository_name(&format!("git@{host}:{path}")), usual);
    }
    Some(())
}
