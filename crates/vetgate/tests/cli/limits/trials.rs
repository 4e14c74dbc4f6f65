//! Each limit on the page has tests that take it past its figure under a memory cap.

use std::fs;
use std::path::Path;

use crate::reference::table_rows;

const PAST: &str = "files::a_file_past_its_limit_is_refused_unread";
const AT: &str = "files::a_file_at_its_limit_is_read";
const STREAM: &str = "files::a_stream_that_may_be_read_is_cut_off_at_its_limit";
const WRITE: &str = "files::a_command_does_not_write_a_file_that_the_next_could_not_read";
const VALUES: &str = "shapes::values_are_counted_before_they_are_held";
const NESTING: &str = "shapes::nesting_has_its_limit_in_each_syntax";
const ALIASES: &str = "shapes::yaml_aliases_cannot_multiply_a_file";
const TEXT: &str = "calls::text_that_is_too_long_or_too_deep_to_judge_counts_as_destructive";
const SCHEMA: &str = "calls::what_lies_past_a_schemas_limits_is_not_checked";
const PROXY: &str = "../confined/crowding::the_proxy_bounds_connections_heads_and_names";
const PACKAGE: &str = "archives::a_package_is_bounded_in_its_content_and_its_headers";
const ATTESTED: &str = "archives::an_archive_to_attest_is_bounded_in_its_content_and_its_headers";
const BUNDLE: &str = "downloads::a_bundle_is_refused_by_its_length_its_entries_and_its_depth";
const IMAGE: &str = "downloads::an_image_is_refused_by_the_sizes_that_it_declares";
const COMMIT: &str = "downloads::a_commit_is_bounded_in_its_files_and_its_tags";
const LOOK_UP: &str =
    "advisories::a_look_up_is_bounded_in_matches_pages_and_length_and_a_lock_in_packages";
const SOURCE: &str = "sheets::a_large_sheet_is_skipped_and_a_large_source_is_refused";
const BODY: &str = "gateway::a_body_past_its_limit_is_refused_with_that_limit";
const WAITING: &str =
    "gateway::calls_that_wait_are_bounded_in_length_and_number_and_never_parsed_together";
const PERSON: &str = "gateway::a_person_has_so_many_machines_and_submissions";
const FLEET: &str = "gateway::a_key_has_so_many_machines_and_the_list_so_many_reports_and_servers";
const RATES: &str = "gateway::rates_and_processes_hold_against_more_calls_than_they_allow";
const SESSIONS: &str = "gateway::a_users_sessions_and_open_requests_are_bounded";

/// Words of each row's first cell, in the page's order, and its trials.
#[rustfmt::skip]
const TRIALS: &[(&str, &[&str])] = &[
    ("`vetgate.toml`", &[AT, PAST, WRITE, NESTING]),
    ("`allowed_signers`", &[AT, PAST, WRITE]),
    ("trust overlay", &[AT, PAST, WRITE]),
    ("JSON file", &[PAST]),
    ("A lock", &[LOOK_UP]),
    ("A secret", &[STREAM]),
    ("client's config", &[PAST, VALUES, NESTING, ALIASES]),
    ("`protect`", &["shapes::a_file_with_too_many_servers_is_not_protected"]),
    ("saved list", &[STREAM, VALUES, NESTING]),
    ("in YAML", &[NESTING, "shapes::a_list_in_yaml_is_bounded_in_documents", "shapes::a_list_in_yaml_is_bounded_in_what_it_anchors"]),
    ("A scenario", &[PAST, VALUES]),
    ("scan rules", &[PAST, "shapes::scan_rules_are_bounded_in_number_and_once_compiled"]),
    ("MCP message", &["../processes::a_message_over_the_limit_is_refused_in_either_direction_and_the_session_goes_on", "gate::a_crowded_result_fails_its_call_alone", "queues::a_server_that_floods_with_bytes_is_stopped"]),
    ("A batch", &["gate::a_batch_has_a_thousand_members"]),
    ("server's list", &["queues::a_list_is_bounded_in_its_items", "queues::a_list_is_bounded_in_pages_values_and_length"]),
    ("call's arguments", &["gate::crowded_or_deep_arguments_are_refused_and_the_session_goes_on"]),
    ("Open requests", &["queues::requests_that_wait_for_a_server_are_bounded_in_number_and_in_length"]),
    ("remote server", &["queues::requests_to_a_remote_server_are_bounded_under_way_and_waiting"]),
    ("answer no request", &["queues::a_server_that_floods_with_lines_is_stopped", "queues::a_server_that_floods_with_bytes_is_stopped"]),
    ("Held calls", &["queues::held_calls_are_bounded_in_number_and_never_read_together", "queues::calls_that_stay_open_for_a_person_keep_only_their_text", WAITING]),
    ("Text that a call runs", &[TEXT]),
    ("SQL", &[TEXT]),
    ("shell script", &[TEXT]),
    ("parameters", &["calls::a_tool_or_a_call_with_too_many_deciding_parameters_counts_as_destructive"]),
    ("A schema", &[SCHEMA]),
    ("Values times", &[SCHEMA]),
    ("The proxy", &[PROXY]),
    ("proxy remembers", &[PROXY, "../confined/crowding::the_proxy_forgets_the_oldest_of_too_many_tokens"]),
    ("package's archive", &[PACKAGE, "archives::a_package_is_bounded_in_its_files"]),
    ("bundle, image or commit", &[BUNDLE, IMAGE, COMMIT, "archives::a_bundle_and_an_advisory_export_are_bounded", "downloads::an_image_is_bounded_in_entries_and_in_names"]),
    ("A download", &[BUNDLE, IMAGE, "downloads::a_download_that_never_ends_is_cut_off"]),
    ("tar file", &[PACKAGE, ATTESTED]),
    ("local server's project", &["downloads::a_project_with_too_many_files_is_not_pinned"]),
    ("archive to attest", &[PAST, ATTESTED, "archives::an_archive_to_attest_is_bounded_in_its_files"]),
    ("An attestation", &[AT, PAST]),
    ("Code that is read", &["code::code_that_is_too_large_is_reported", "code::code_at_its_limit_is_read_unless_the_parser_goes_over_it_too_often", "code::a_tree_with_too_many_files_is_reported"]),
    ("Its nesting", &["code::code_that_is_too_deep_is_reported"]),
    ("Provenance", &["provenance::the_replies_of_an_npm_registry_are_bounded", "provenance::the_replies_of_a_python_index_are_bounded"]),
    ("Tags", &[COMMIT]),
    ("An advisory", &[PAST, "advisories::an_advisory_is_bounded_in_its_ranges_and_its_values"]),
    ("import of advisories", &["advisories::an_import_is_refused_by_its_files_its_declared_size_and_its_depth", "advisories::an_import_keeps_no_more_than_its_limit"]),
    ("look-up", &[LOOK_UP]),
    ("imported sheet", &[SOURCE]),
    ("source of sheets", &[PAST, SOURCE, "sheets::a_fetch_that_fills_the_disk_is_ended"]),
    ("gateway's policy", &[AT, PAST, NESTING, "shapes::a_policy_is_bounded_in_rules_and_files"]),
    ("gateway's API", &[BODY]),
    ("`initialize`", &[BODY]),
    ("waits at the gateway", &[WAITING]),
    ("Submissions", &[PERSON]),
    ("shadow report", &[BODY]),
    ("Machines", &[PERSON, FLEET]),
    ("shadow servers", &[FLEET, "gateway::shadow_reports_are_added_up_without_being_held_together"]),
    ("request_megabytes", &[BODY]),
    ("in_flight_megabytes", &["budget::one_user_gets_half_of_the_budget_and_small_calls_pass_when_it_is_used_up", "budget::a_body_of_unknown_length_is_counted_too", "budget::a_call_whose_client_has_left_counts_until_it_is_cancelled"]),
    ("per_user_and_server", &[RATES]),
    ("processes", &[RATES]),
    ("sessions_per_user", &[SESSIONS]),
    ("open_requests_per_user", &[SESSIONS]),
    ("`rate`", &["queues::a_tools_rate_holds_against_a_flood_of_calls"]),
    ("audit_megabytes", &["queues::an_audit_log_past_its_size_loses_its_oldest_routine_calls_unread"]),
];

/// Whether `function` of `source` sets a cap, itself or through another function there.
fn is_capped(source: &str, function: &str) -> bool {
    let Some((_, rest)) = source.split_once(&format!("fn {function}(")) else { return false };
    let body = rest.split_once("\n}\n").unwrap().0;
    let pieces = body.split('(').filter_map(|it| it.rsplit([' ', '&', '[', '|']).next());
    let mut called = pieces.filter(|name| *name != function);
    called.any(|name| name.contains("capped") || name == "cap_growth" || is_capped(source, name))
}

#[test]
fn each_limit_on_the_page_is_tried_under_a_memory_cap() {
    let rows = [table_rows("limits.md", "What"), table_rows("limits.md", "Setting")].concat();
    assert_eq!(rows.len(), TRIALS.len(), "each row of the page needs one here");
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/limits");
    for (row, (words, trials)) in rows.iter().zip(TRIALS) {
        assert!(row[0].contains(words) && !trials.is_empty(), "{} has no trial", row[0]);
        for (file, test) in trials.iter().map(|it| it.split_once("::").unwrap()) {
            let source = fs::read_to_string(folder.join(format!("{file}.rs"))).unwrap();
            let plain = source.replace("#[ignore = \"costly\"]\n", "");
            assert!(plain.contains(&format!("#[test]\nfn {test}()")), "{file} has no test {test}");
            assert!(is_capped(&source, test), "{test} sets no memory cap");
        }
    }
}

#[test]
fn each_of_the_gateways_limits_is_on_the_page() {
    let world = crate::harness::World::new();
    world.set_gateway("limits.unknown = 1");
    let said = world.run("policy check").exits(2).stderr;
    let keys = said.split_once("expected one of").unwrap().1.split('`').skip(1).step_by(2);
    let page = table_rows("limits.md", "Setting").concat().concat();
    for key in keys {
        assert!(page.contains(&format!("{key}`")), "docs/limits.md lacks `limits.{key}`");
    }
}
