//! Which registry the user's own `npm` or `uv` would ask for a request. Neither call uses the
//! network, and no project's settings apply.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::Value;
use vetgate_model::PackageRequest;

use crate::ecosystems::{npm, pypi};
use crate::{SourceError, request, tool};

/// May hold credentials, so it cannot be printed.
pub struct NpmSettings {
    /// From `npm config list`, which leaves out each value that looks secret.
    pub listed: Value,
    /// The variables that npm was given.
    pub variables: BTreeMap<String, String>,
}

pub fn npm_settings(
    request: &PackageRequest,
    deadline: Instant,
) -> Result<NpmSettings, SourceError> {
    request::check(request).map_err(SourceError::Unlockable)?;
    let scratch = vetgate_files::Scratch::new_in(&std::env::temp_dir())?;
    let mut command = npm::npm(request, scratch.path())?;
    command.args(["config", "list", "--json"]);
    let action = "ask npm for its settings";
    let text = tool::run_until(&mut command, deadline)?.or_fail(action)?;
    let listed = serde_json::from_str(&text).map_err(|_| tool::failed(action, "it is no JSON"))?;
    let variables = command
        .get_envs()
        .filter_map(|(name, value)| Some((name.to_str()?.to_owned(), value?.to_str()?.to_owned())));
    Ok(NpmSettings { listed, variables: variables.collect() })
}

/// The URLs of the indexes, in the order in which uv tries them. They may hold credentials.
pub fn pypi_indexes(
    request: &PackageRequest,
    deadline: Instant,
) -> Result<Vec<String>, SourceError> {
    request::check(request).map_err(SourceError::Unlockable)?;
    let scratch = vetgate_files::Scratch::new_in(&std::env::temp_dir())?;
    tool::write(&scratch.path().join("nothing.txt"), "")?;
    let mut command = pypi::uv(scratch.path(), "")?;
    command.args(["pip", "compile", "nothing.txt", "--emit-index-url", "--no-header", "--offline"]);
    command.args(pypi::index_options(request)?);
    let text = tool::run_until(&mut command, deadline)?.or_fail("ask uv for its indexes")?;
    let given = |option| text.lines().filter_map(move |line| line.strip_prefix(option));
    Ok(given("--extra-index-url ").chain(given("--index-url ")).map(str::to_owned).collect())
}
