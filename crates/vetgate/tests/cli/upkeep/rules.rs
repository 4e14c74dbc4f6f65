//! Composing, the rest of the criteria, and bad input.

use super::*;
use crate::harness::Says;

#[test]
fn composing_moves_the_date_only_with_the_content_and_keeps_copies_identical() {
    let keeper = Keeper::promoted();
    let before = keeper.read("trust.json");
    keeper.on("2031-01-01", "compose").exits(0).says("up to date");
    let saved_on_windows = format!("\u{FEFF}{}", keeper.read(EVIDENCE).replace('\n', "\r\n"));
    keeper.world.write(EVIDENCE, &saved_on_windows);
    keeper.world.write("npm/trust.json", &format!("{before}\n"));
    assert_eq!(keeper.broken(DAY), ["copies"]);
    keeper.on("2031-01-01", "compose").exits(0);
    for file in ["trust.json", "npm/trust.json", "python/trust.json"] {
        assert_eq!(keeper.read(file), before, "{file}");
    }

    let issued = || keeper.manifest()["issued"].as_str().unwrap().to_owned();
    let first = issued();
    keeper.edit("list.toml", "CC0-1.0", "MIT");
    assert_eq!(keeper.broken(DAY), ["manifest"]);
    keeper.on("2029-01-01", "compose").exits(0);
    assert!(issued() > first, "a clock that is behind must not make the list look older");
}

#[test]
fn an_elevated_tier_needs_a_real_organisation_and_first_party_needs_the_lists_own() {
    let keeper = Keeper::new();
    let nameless = PROMOTE.replace("--organization 'Pear Labs'", "");
    keeper.on(DAY, &nameless).exits(1).says("FAIL organization");
    let first = format!("{PROMOTE} --tier first-party-ms");
    keeper.on(DAY, &first).exits(1).says("not one of Acme Inc.'s owners");
    keeper.edit("list.toml", "[\"acme\"]", "[\"pear-labs\"]");
    keeper.github.put("/orgs/pear-labs", json!({"name": "Pear", "is_verified": false}));
    keeper.on(DAY, &first).exits(1).says("does not show the organisation as verified");
    keeper.github.put("/orgs/pear-labs", json!({"login": "pear-labs"}));
    keeper.on(DAY, PROMOTE).exits(1).says("profile shows no name");
    keeper.github.put("/users/pear-labs", json!({"type": "User"}));
    keeper.on(DAY, PROMOTE).exits(1).says("personal account");
}

#[test]
fn a_first_partys_packages_lie_in_its_namespaces() {
    let (keeper, first) = (Keeper::new(), format!("{PROMOTE} --tier first-party-ms"));
    keeper.github.put("/orgs/pear-labs", json!({"name": "Pear", "is_verified": true}));
    keeper.edit("list.toml", "[\"acme\"]", "[\"pear-labs\"]\nnamespaces = [\"pkg:npm/@pea\"]");
    keeper.on(DAY, &first).exits(1).says("pkg:npm/@pear/mcp is in none of the `namespaces`");
    keeper.on(DAY, PROMOTE).exits(0);
    keeper.edit("list.toml", "@pea\"", "@pear\"");
    keeper.on(DAY, &first).exits(0);
    assert!(keeper.broken_by("list.toml", "@pear\"", "@pear/mcp\"").is_empty());
    assert_eq!(keeper.broken_by("list.toml", "@pear\"", "@pear/other\""), ["first-party"]);
    keeper.edit("list.toml", "@pear\"", "\"");
    keeper.on(DAY, "lint").exits(2).says("list.toml").says("as in `pkg:npm/@scope`");
}

#[test]
fn a_wrapper_and_a_loose_policy_fail() {
    let keeper = Keeper::promoted();
    assert_eq!(keeper.broken_by(EVIDENCE, "wrapper: false", "wrapper: true"), ["wrapper"]);
    for (from, to) in [
        ("allowDestructive = false", "allowDestructive = true"),
        ("attachWithoutPrompt = false", "attachWithoutPrompt = true"),
        ("blockedAtAttach = true", ""),
    ] {
        assert_eq!(keeper.broken_by("list.toml", from, to), ["policy"], "{from}");
    }
    let stricter = keeper.broken_by("list.toml", "Destructive = true", "Destructive = false");
    assert!(stricter.is_empty());
}

#[test]
fn bad_input_names_its_file_and_changes_nothing() {
    let keeper = Keeper::promoted();
    let manifest = keeper.read("trust.json");
    for (file, from, to, said) in [
        ("list.toml", "version = 1", "version = 2", "upgrade vetgate"),
        ("list.toml", "python/trust.json", "../trust.json", "inside the list's folder"),
        ("list.toml", "copies =", "copys =", "unknown field"),
        ("facts.json", "\"version\": 1", "\"version\": 2", "upgrade vetgate"),
        (EVIDENCE, "version: 1", "version: 2", "upgrade vetgate"),
        (EVIDENCE, "tier: verified-publisher", "tier: gold", "a tier is"),
        ("CHANGELOG.md", "| none |", "|", "line 6"),
    ] {
        let before = keeper.read(file);
        keeper.edit(file, from, to);
        keeper.on(DAY, "compose").exits(2).says(file).says(said);
        keeper.world.write(file, &before);
    }
    keeper.on(DAY, "revoke ../x --reason No.").exits(2).says("no GitHub owner's name");
    keeper.on(DAY, "lint --dir nowhere").exits(2).says("upkeep init");
    keeper.on(DAY, "init acme --first-party A --owner a").exits(2).says("already");
    assert_eq!(keeper.read("trust.json"), manifest);
}

#[test]
fn the_commands_in_the_scheduled_workflows_run() {
    let keeper = Keeper::promoted();
    for name in ["lint", "refresh", "review"] {
        let text = keeper.read(&format!(".github/workflows/trust-{name}.yml"));
        let workflow: Value = serde_saphyr::from_str(&text).unwrap();
        assert_eq!(workflow["on"]["schedule"].is_array(), name != "lint");
        let steps = workflow["jobs"][name]["steps"].as_array().unwrap().iter();
        let lines = steps.filter_map(|it| it["run"].as_str()?.strip_prefix("vetgate upkeep "));
        let outcomes: Vec<_> = lines.map(|line| keeper.on(DAY, line).exits(0)).collect();
        assert!(!outcomes.is_empty(), "{name}");
    }
}

#[test]
fn a_list_that_was_never_refreshed_can_be_linted_for_the_rest_and_not_published() {
    let (keeper, lenient) = (Keeper::promoted(), "lint --allow-unrefreshed");
    keeper.on("2030-02-01", lenient).exits(1).says("its facts are from");
    fs::remove_file(keeper.path("facts.json")).unwrap();
    keeper.on(DAY, "lint").exits(1).says("never refreshed");
    keeper.on(DAY, lenient).exits(0).says("NOT CHECKED release").says("never refreshed");
    keeper.on(DAY, "publish --yes").exits(1);
    keeper.edit(EVIDENCE, "code_review: true", "code_review: false");
    keeper.on(DAY, lenient).exits(1).says("FAIL signal");

    // Once there are facts, a publisher without any is no longer excused.
    keeper.edit(EVIDENCE, "code_review: false", "code_review: true");
    keeper.on(DAY, "refresh").exits(0);
    keeper.on(DAY, "revoke plum-co --reason 'A breach.'").exits(0);
    keeper.on(DAY, lenient).exits(1).says("plum-co: it has no facts");
}

#[test]
fn a_package_or_url_that_is_added_or_removed_by_hand_needs_a_row() {
    let (url, image) = ("https://mcp.pear.example", "pkg:docker/pear/mcp");
    for is_on_record in [true, false] {
        let keeper = Keeper::promoted();
        if !is_on_record {
            // As in a list from before rows said what is covered.
            let covers = " Now covers: `pear-labs/pear-mcp`, `pkg:npm/@pear/mcp`.";
            keeper.edit("CHANGELOG.md", covers, "");
            assert!(keeper.broken(DAY).is_empty());
        }
        let urls = format!("urls: [{url}]\npackages:");
        assert_eq!(keeper.broken_by(EVIDENCE, "packages:", &urls), ["changelog"]);
        assert!(keeper.broken(DAY).is_empty());

        keeper.edit(EVIDENCE, "pkg:npm/@pear/mcp", image);
        keeper.on(DAY, "compose").exits(0);
        let refusal = keeper.on(DAY, "publish --yes").exits(1);
        refusal.says("pkg:docker/pear/mcp was added").says("pkg:npm/@pear/mcp was removed");
        keeper.on(DAY, "review pear-labs --reason 'It ships an image now.'").exits(0);
        keeper
            .read("CHANGELOG.md")
            .says("now. Now covers: `pear-labs/pear-mcp`, `pkg:docker/pear/mcp`.");
        assert!(keeper.broken(DAY).is_empty());

        // A request is in the publisher's own words, and records nothing.
        keeper.on(DAY, "demote pear-labs --reason Lapsed.").exits(0);
        let words = format!("request pear-labs --server {SERVER} --reason 'Now covers: `{url}`.'");
        keeper.on(DAY, &words).exits(0);
        assert!(keeper.broken(DAY).is_empty());
    }
}
