//! Every stored format, held against the code, the samples and `docs/formats.md`.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Range;

use Later::{Elsewhere, Refused, Replaced};

use super::{generations, matching};
use crate::harness::files_under;
use crate::reference::{constants, table_rows};

pub(super) struct Format {
    /// As in the first column of the page.
    name: &'static str,
    /// The crate and the constant that give its version. Empty where another project sets the format.
    constant: &'static str,
    pub samples: &'static [&'static str],
    pub later: Later,
}

/// What becomes of its first samples at a later version.
pub(super) enum Later {
    /// By each of these commands.
    Refused(&'static [&'static str]),
    /// This command still says these words.
    Replaced(&'static str, &'static str),
    /// Only a gate reads it, or it has no version.
    Elsewhere,
}

const fn format(
    name: &'static str,
    constant: &'static str,
    samples: &'static [&'static str],
    later: Later,
) -> Format {
    Format { name, constant, samples, later }
}

#[rustfmt::skip]
pub(super) const FORMATS: &[Format] = &[
    format("Config", "state CONFIG_VERSION", &["*/vetgate.toml", "home/vetgate/vetgate.toml", "fetched/project/vetgate.toml"], Refused(&["status", "add new -- node new.js"])),
    format("Gateway settings", "serve VERSION", &["home/vetgate/gateway.toml"], Refused(&["gateway --config ../home/vetgate/gateway.toml migrate"])),
    format("Policy", "", &["home/vetgate/policies/*"], Elsewhere),
    format("Signers", "", &["*/*/allowed_signers"], Elsewhere),
    format("Scan rules", "scan FORMAT_VERSION", &["project/.vetgate/scan-rules/*"], Refused(&["scan ../loose/tools.json"])),
    format("Scenario", "review VERSION", &["loose/scenario.json"], Refused(&["review notes --scenario ../loose/scenario.json"])),
    format("Trust overlay", "trust OVERLAY_VERSION", &["home/vetgate/trust.json"], Refused(&["trust check a/b", "trust set a untrusted"])),
    format("Sheet", "model SHEET_VERSION", &["project/.vetgate/sheets/*.json", "home/vetgate/imports/sheets/*.json", "fetched/project/.vetgate/sheets/*.json"], Refused(&["check orchard", "approve orchard --yes"])),
    format("Revocation", "state REVOCATION_VERSION", &["project/.vetgate/revocations/*.json"], Refused(&["check retired", "revoke retired --lift --yes"])),
    format("Signature", "", &["*/*/*/*.sig", "home/vetgate/imports/sheets/*.sig", "list/dist/*.sig", "fetched/project/.vetgate/sheets/*.sig"], Elsewhere),
    format("Lock", "source VERSION", &["home/vetgate/store/locks/*", "project/.vetgate/locks/*", "home/vetgate/imports/locks/*", "fetched/project/.vetgate/locks/*"], Refused(&["install ledger"])),
    format("Import sources", "state SOURCES_VERSION", &["home/vetgate/imports/sources.json"], Refused(&["import ../loose/export.json"])),
    format("Export", "state EXPORT_VERSION", &["loose/export.json"], Refused(&["import ../loose/export.json"])),
    format("Attestation", "attest OWN_VERSION", &["loose/attestations/*.json"], Refused(&["attest verify ../loose/attestations/orchard-notes.json"])),
    format("Badge and public key", "", &["loose/attestations/endpoints/*", "loose/attestations/*.pem"], Elsewhere),
    format("Pin", "state PIN_VERSION", &["home/vetgate/pins/*/*.json", "home/vetgate/pins/*/earlier/*"], Refused(&["attach ledger --yes", "remove ledger"])),
    format("Withheld changes", "state CHANGES_VERSION", &["home/vetgate/withheld/*"], Refused(&["accept ledger --yes"])),
    format("Draft", "review DRAFT_VERSION", &["home/vetgate/drafts/*"], Refused(&["approve orchard --yes", "review orchard"])),
    format("Decisions", "state DECISIONS_VERSION", &["home/vetgate/decisions/*", "loose/decisions.json"], Refused(&["grade orchard 2 pass --evidence checked"])),
    format("Memory", "state MEMORY_VERSION", &["home/vetgate/memory.json"], Refused(&["attach ledger --yes"])),
    format("Ticket", "state TICKET_VERSION", &["home/vetgate/pending/*"], Elsewhere),
    format("Grants", "state GRANTS_VERSION", &["home/vetgate/grants.json"], Refused(&["grants"])),
    format("Stop", "state STOP_VERSION", &["home/vetgate/stopped.json"], Elsewhere),
    format("Taint mark", "state TAINT_VERSION", &["home/vetgate/taint/*"], Replaced("taint", "private")),
    format("Denials", "state DENIALS_VERSION", &["home/vetgate/denials/*"], Elsewhere),
    format("Audit log", "state AUDIT_VERSION", &["home/vetgate/audit/*"], Refused(&["log", "log --verify"])),
    format("Retention", "state RETENTION_VERSION", &["home/vetgate/retention/*"], Elsewhere),
    format("Wrapped entries", "state VERSION", &["home/vetgate/wrapped.json", "sealed/vetgate/wrapped.json"], Refused(&["unprotect --yes"])),
    format("Kept secret", "oauth VERSION", &["home/vetgate/secrets/*", "home/vetgate/keyring/*", "sealed/vetgate/secrets/*", "sealed/vetgate/keyring/*"], Refused(&["unprotect --yes"])),
    format("Login", "oauth VERSION", &["home/vetgate/logins/*", "sealed/vetgate/logins/*"], Refused(&["login --list", "logout site"])),
    format("Advisories", "advisory VERSION", &["home/vetgate/advisories/*"], Refused(&["advisories status"])),
    format("Install records", "source VERSION", &["home/vetgate/store/installed/*/*.json"], Refused(&["install orchard", "install orchard --repair"])),
    format("Archive", "", &["*/*/store/archives/*"], Elsewhere),
    format("Update check", "state UPDATES_VERSION", &["home/vetgate/updates/*"], Replaced("status ledger", "pinned")),
    format("Opinion", "augment VERSION", &["home/vetgate/opinions/*"], Elsewhere),
    format("Sandbox proof", "confine PROOF_VERSION", &["home/vetgate/sandbox.json"], Replaced("doctor notes", "starts in its sandbox")),
    format("List settings", "upkeep VERSION", &["list/list.toml"], Refused(&["upkeep --dir ../list compose"])),
    format("Evidence", "upkeep EVIDENCE_VERSION", &["list/evidence/*"], Refused(&["upkeep --dir ../list compose"])),
    format("Changelog", "", &["list/CHANGELOG.md"], Elsewhere),
    format("Requests", "upkeep VERSION", &["list/requests.json"], Refused(&["upkeep --dir ../list compose"])),
    format("Facts", "upkeep VERSION", &["list/facts.json"], Refused(&["upkeep --dir ../list compose"])),
    format("List manifest", "trust MANIFEST_VERSION", &["list/trust.json", "home/vetgate/lists/*/trust.json"], Refused(&["upkeep --dir ../list compose"])),
    format("List bundle", "trust BUNDLE_VERSION", &["home/vetgate/lists/*/bundle.json", "list/dist/*.json"], Refused(&["trust evidence pear-labs", "trust update ../list/dist/acme.json --yes"])),
    format("Database", "store SCHEMA_VERSION", &["home/vetgate/gateway.db", "postgres/gateway.sql"], Refused(&["gateway migrate"])),
    format("Backup", "store SCHEMA_VERSION", &["loose/backup.jsonl"], Refused(&["gateway restore ../loose/backup.jsonl"])),
    format("Gateway key", "", &["home/vetgate/gateway.key"], Elsewhere),
];

/// Versions of what is not a file: a prompt, a report, a rule set, and a session in the database.
const NOT_STORED: [&str; 4] =
    ["augment VERSION", "report VERSION", "scan BUILT_IN_VERSION", "serve VERSION"];
/// Among the samples, and no format of vetgate's.
const SETTING: [&str; 8] = [
    "project/*/server.js",
    "*/.cursor/mcp.json",
    "loose/tools.json",
    "*/api-key.txt",
    "sealed/keyring-items.json",
    "sealed/vetgate/vetgate.toml",
    "fetched/project/*.mcpb",
    "fetched/wheels/*",
];

/// The digits after the first `version` or `schema` key that has a number.
pub(super) fn version_at(bytes: &[u8]) -> Option<Range<usize>> {
    (0..bytes.len()).find_map(|at| {
        let rest = bytes[at..].strip_prefix(b"version").or(bytes[at..].strip_prefix(b"schema"))?;
        let colon = rest.iter().position(|it| !b"\" ".contains(it))?;
        let value = rest[colon + 1..].trim_ascii_start();
        let start = bytes.len() - value.len();
        let length = value.iter().take_while(|it| it.is_ascii_digit()).count();
        (b":=".contains(&rest[colon]) && length > 0).then_some(start..start + length)
    })
}

/// The crate and name of each constant that numbers a format, with its value.
fn versions_in_code() -> Vec<(String, u64)> {
    let is_version = |name: &str| name.ends_with("VERSION") && !name.contains("LONGEST_");
    let own =
        constants().iter().filter(|it| is_version(&it.name) && !it.name.starts_with("sandbox"));
    let numbered = own.filter_map(|it| Some((it.name.clone(), it.value?)));
    let schema = ("store SCHEMA_VERSION".into(), vetgate_store::SCHEMA_VERSION.unsigned_abs());
    numbered.chain([schema]).collect()
}

#[test]
fn each_version_in_the_code_belongs_to_a_format() {
    let mut found = Vec::from_iter(versions_in_code().into_iter().map(|it| it.0));
    let own = FORMATS.iter().filter(|it| !it.constant.is_empty() && it.name != "Backup");
    let mut known = Vec::from_iter(own.map(|it| it.constant).chain(NOT_STORED));
    found.sort();
    known.sort_unstable();
    assert_eq!(found, known, "a new format needs a sample, and a row here and in docs/formats.md");
}

#[test]
fn each_sample_belongs_to_a_format() {
    for samples in generations() {
        let patterns = FORMATS.iter().flat_map(|it| it.samples).chain(&SETTING);
        let claimed = BTreeSet::from_iter(patterns.flat_map(|it| matching(&samples, it)));
        let stray =
            Vec::from_iter(files_under(&samples).into_iter().filter(|it| !claimed.contains(it)));
        assert!(stray.is_empty(), "{stray:?}");
    }
}

#[test]
fn the_page_gives_the_version_that_the_code_writes_and_the_newest_sample_has() {
    let (rows, in_code) = (table_rows("formats.md", "Format"), versions_in_code());
    assert!(rows.iter().map(|row| &row[0]).eq(FORMATS.iter().map(|it| it.name)), "{rows:?}");
    let newest = generations().pop().unwrap();
    for (format, row) in FORMATS.iter().zip(rows) {
        let (name, stated) = (format.name, row[2].parse::<u64>().ok());
        let samples = format.samples.iter().map(|it| matching(&newest, it));
        let samples =
            Vec::from_iter(samples.inspect(|it| assert!(!it.is_empty(), "{name}")).flatten());
        assert_eq!(stated.is_none(), format.constant.is_empty(), "{name}");
        let Some(stated) = stated else { continue };
        assert!(in_code.contains(&(format.constant.to_owned(), stated)), "{name}");
        // A database keeps its version in a row, which its backup repeats.
        for sample in samples.iter().filter(|_| name != "Database") {
            let bytes = fs::read(sample).unwrap();
            assert_eq!(
                bytes[version_at(&bytes).unwrap()],
                *stated.to_string().as_bytes(),
                "{sample:?}"
            );
        }
    }
}
