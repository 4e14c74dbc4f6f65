//! The table of targets. Each has a function of its name, and its seeds in `seeds/NAME.txt`.

mod archives;
mod clients;
mod code;
mod config;
mod confinement;
#[cfg(feature = "gateway")]
mod console;
mod discovery;
mod egress;
mod git;
mod http;
mod json;
mod launch;
mod logins;
mod protocol;
mod provenance;
mod records;
mod scan;
mod secrets;
mod sources;
mod stored;
#[cfg(target_os = "linux")]
pub(crate) mod system_calls;
mod telemetry;
mod text;
mod tools;
mod trust;
mod wrapped;

pub struct Target {
    pub name: &'static str,
    /// Panics if a property fails. `None` if the parser refuses the input.
    pub run: fn(&[u8]) -> Option<()>,
    seeds: &'static str,
}

impl Target {
    /// A line `%%` stands between two seeds.
    pub fn seeds(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.seeds.trim_end_matches('\n').split("\n%%\n")
    }
}

macro_rules! targets {
    ($($(#[$only:meta])? $module:ident::$name:ident,)*) => {
        pub const TARGETS: &[Target] = &[$($(#[$only])? Target {
            name: stringify!($name),
            run: $module::$name,
            seeds: include_str!(concat!("../../seeds/", stringify!($name), ".txt")),
        }),*];
    };
}

targets! {
    archives::attested_archive,
    archives::bundle_zip,
    archives::git_export,
    archives::image_layers,
    archives::osv_export,
    archives::tarball,
    clients::client_config,
    clients::rewire,
    code::cypher,
    code::graphql,
    code::javascript,
    code::python,
    code::redis,
    code::shell,
    code::sql,
    #[cfg(feature = "gateway")]
    config::gateway_toml,
    config::vetgate_toml,
    config::when,
    confinement::complaints,
    confinement::container_line,
    confinement::server_log,
    confinement::witness,
    #[cfg(feature = "gateway")]
    console::console,
    discovery::line_version,
    discovery::process_list,
    egress::first_bytes,
    egress::host_rule,
    egress::request_path,
    egress::scrub,
    git::git_config,
    git::import_listing,
    http::consent_form,
    http::header,
    http::sse,
    http::url,
    json::canonical_json,
    json::json_comments,
    launch::launch_line,
    launch::server_json,
    logins::docker_logins,
    logins::registry_challenge,
    logins::sealed_login,
    protocol::framing,
    protocol::message,
    provenance::npm_listing,
    provenance::npm_signature,
    provenance::npmrc,
    provenance::pypi_listing,
    provenance::pypi_project,
    provenance::pypi_provenance,
    provenance::repository,
    provenance::signed_tag,
    provenance::sigstore_bundle,
    records::allowed_signers,
    records::attestation,
    records::audit,
    records::lock,
    records::osv,
    records::ssh_signature,
    scan::scan_rules,
    scan::scan_text,
    secrets::redaction,
    secrets::secrets,
    sources::bundle_manifest,
    sources::dist_info,
    sources::image_manifest,
    sources::local_imports,
    sources::ls_remote,
    sources::npm_view,
    sources::package_lock,
    sources::pylock,
    stored::stored_record,
    #[cfg(target_os = "linux")]
    system_calls::system_call,
    telemetry::otel_variables,
    telemetry::traceparent,
    text::decode,
    text::inert_text,
    tools::model_answer,
    tools::schema,
    tools::surface,
    tools::tool_call,
    tools::tool_list,
    trust::changelog,
    trust::evidence,
    trust::trust_list,
    wrapped::wrapped_entry,
}
