//! The figures of `docs/limits.md`, held against the code.

use std::collections::BTreeSet;

use crate::reference::{constants, table_rows};

/// Each row, and where its figures come from: a crate's constant, or, for a library's own limit, the
/// number that a test here finds in the binary's message.
#[rustfmt::skip]
const ROWS: &[(&str, &[&str])] = &[
    ("`vetgate.toml`, `gateway.toml`", &["state SIZE_LIMIT", "serve SIZE_LIMIT", "80"]),
    ("`allowed_signers`", &["sign LARGEST_FILE"]),
    ("The trust overlay", &["state OVERLAY_LIMIT"]),
    ("Any [stored](formats.md) JSON file", &["files LIMIT"]),
    ("A lock", &["source MOST_PACKAGES"]),
    ("A secret", &["vetgate LARGEST", "confine LARGEST"]),
    ("A client's config", &["clients LARGEST_CONFIG", "clients MOST_JSON_VALUES", "clients LARGEST_TOML", "512", "250000", "64"]),
    ("Servers that `protect` wraps in one file", &["rewire MOST_CHANGES"]),
    ("A saved list of tools", &["catalog SIZE_LIMIT", "catalog MOST_ENTRIES", "catalog MOST_VALUES", "127"]),
    ("A list or scenario in YAML", &["catalog DEEPEST", "catalog MOST_DOCUMENTS", "catalog MOST_ANCHORED"]),
    ("A scenario", &["review SIZE_LIMIT", "review MOST_VALUES"]),
    ("Your scan rules", &["state SIZE_LIMIT", "scan MOST_RULES", "scan MOST_PATTERN_BYTES", "scan MOST_BYTES_IN_ALL"]),
    ("An MCP message", &["mcp LINE_LIMIT", "mcp MOST_VALUES"]),
    ("A batch", &["mcp MOST_MEMBERS"]),
    ("A server's list, over all pages", &["mcp LINE_LIMIT", "mcp MOST_PAGES", "mcp MOST_ITEMS", "mcp MOST_VALUES"]),
    ("A call's arguments", &["gate MOST_ARGUMENT_VALUES", "127"]),
    ("Open requests of a gate", &["gate MOST_OPEN"]),
    ("Requests to a remote server", &["remote MOST_AT_ONCE", "remote MOST_WAITING"]),
    ("A server's lines that answer no request", &["mcp UNASKED_LINES", "mcp UNASKED_BYTES"]),
    ("Held calls", &["state MOST_TICKETS", "store MOST_PENDING"]),
    ("[Text that a call runs](calls.md)", &["effect MAX_BYTES"]),
    ("A SQL statement", &["effect MAX_DEPTH", "effect MAX_WORDS", "effect MAX_INNER_STATEMENTS"]),
    ("A shell script; a GraphQL document", &["effect MAX_DEPTH", "effect WRAPPER_DEPTH"]),
    ("A tool's parameters that decide a call's risk", &["risk MOST_LEVERS", "risk MOST_SPELLINGS"]),
    ("[A schema](schemas.md), with references written out", &["schema MOST_NODES", "schema DEEPEST", "schema MOST_WAYS", "schema MOST_REPEATS", "schema MOST_PATTERNS", "schema LONGEST_TEXT"]),
    ("Values times subschemas, in one check", &["schema MOST_STEPS", "schema FEW_WAYS"]),
    ("[The proxy](egress.md)", &["egress MOST_CONNECTIONS", "egress MOST_HEAD_BYTES", "egress MOST_HEADERS"]),
    ("What the proxy remembers", &["egress MOST_NAMES", "egress MOST_KEPT"]),
    ("A package's archive, unpacked", &["source MOST_BYTES", "source MOST_ENTRIES"]),
    ("A bundle, image or commit, unpacked", &["source MOST_RATIO", "source ALWAYS_ALLOWED", "source MOST_BYTES", "source MOST_ENTRIES", "source DEEPEST", "source MOST_NAME_BYTES"]),
    ("A download", &["source LARGEST", "source MOST_LAYERS", "source MOST_PACKED"]),
    ("A header in a tar file, with its names", &["files LARGEST_HEADER"]),
    ("A local server's project", &["source MOST_FILES"]),
    ("An archive to attest", &["attest LARGEST", "attest MOST_BYTES", "attest MOST_ENTRIES"]),
    ("An attestation", &["vetgate LARGEST"]),
    ("[Code that is read](capabilities.md)", &["capability FILE_BYTES", "capability MOST_PASSES", "capability SPARE_BYTES", "capability MOST_FILES", "capability MOST_VARIABLES", "capability MOST_PLACES"]),
    ("Its nesting", &["capability MOST_LEVELS", "capability MOST_BRACKETS", "capability MOST_INDENTS"]),
    ("[Provenance](provenance.md)", &["provenance LARGEST_LISTING", "provenance LARGEST_DOCUMENT", "provenance MOST_FILES", "provenance MOST_BUNDLES", "provenance MOST_LISTED_VALUES", "provenance MOST_VALUES"]),
    ("Tags of a commit", &["source MOST_TAGS", "source LARGEST"]),
    ("An advisory", &["advisory LARGEST_RECORD", "advisory MOST_VALUES", "advisory MOST_EVENTS"]),
    ("An import of advisories", &["advisory MOST_FILES", "advisory MOST_BYTES", "advisory LARGEST_TABLE", "advisory DEEPEST"]),
    ("A look-up of advisories", &["advisory MOST_IDS", "advisory MOST_PAGES", "advisory BATCH"]),
    ("An imported sheet or lock", &["state MOST_FILE_BYTES"]),
    ("[A source of sheets](sharing.md)", &["state MOST_FILES", "state MOST_BYTES", "vetgate MOST_ON_DISK"]),
    ("A gateway's policy", &["policy MAX_FILES", "policy MAX_FILE_BYTES", "policy MAX_RULES", "policy MAX_DEPTH"]),
    ("A request to the gateway's API", &["console BODY_LIMIT"]),
    ("A client's `initialize` at the gateway", &["serve LARGEST_HELLO"]),
    ("Arguments of a call that waits at the gateway", &["serve LONGEST_ARGUMENTS"]),
    ("Submissions", &["console MOST_A_DAY"]),
    ("A shadow report", &["console MOST_SERVERS", "console LONGEST_REPORT"]),
    ("Machines that report", &["console MOST_MACHINES_OF_A_PERSON", "console MOST_MACHINES_OF_A_KEY"]),
    ("The list of shadow servers", &["console MOST_REPORTS", "console MOST_ROWS", "console MOST_PLACE_BYTES", "console PLACES_SHOWN"]),
];

/// The numbers in a cell, each times its unit.
fn figures(cell: &str) -> BTreeSet<u64> {
    let words = Vec::from_iter(cell.split_whitespace().map(|it| it.replace([',', ';', '.'], "")));
    let figure = |(at, word): (usize, &String)| {
        let unit = match words.get(at + 1).map(String::as_str) {
            Some("KiB") => 1 << 10,
            Some("MiB") => 1 << 20,
            Some("GiB") => 1 << 30,
            Some("million") => 1_000_000,
            _ => 1,
        };
        Some(word.parse::<u64>().ok()? * unit)
    };
    words.iter().enumerate().filter_map(figure).collect()
}

#[test]
fn each_figure_on_the_page_is_the_codes_own() {
    let rows = table_rows("limits.md", "What");
    assert!(rows.iter().map(|row| &row[0]).eq(ROWS.iter().map(|row| row.0)), "{rows:?}");
    for ((what, sources), row) in ROWS.iter().zip(rows) {
        let (stated, mut backed) = (figures(&row[1]), BTreeSet::new());
        for source in *sources {
            let named =
                constants().iter().filter(|it| it.name == *source).filter_map(|it| it.value);
            let values =
                Vec::from_iter(named.chain(source.parse()).filter(|it| stated.contains(it)));
            assert!(!values.is_empty(), "{what}: `{source}` is not among {stated:?}");
            backed.extend(values);
        }
        assert_eq!(stated, backed, "{what}");
    }
}
