//! Choosing among the Pythons that are installed. None is downloaded.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use vetgate_model::PackageRequest;

use super::{in_range, specifiers, uv};
use crate::error::shown;
use crate::runtime::Python;
use crate::{SourceError, tool};

/// The versions that `--python` allows, as a range. A path is refused: it would have to be run.
pub(super) fn asked(request: &PackageRequest) -> Result<Option<String>, SourceError> {
    let Some(text) = request.python.as_deref() else { return Ok(None) };
    let bare = ["cpython", "python"].iter().find_map(|name| text.strip_prefix(name));
    let bare = bare.map_or(text, |rest| rest.trim_start_matches(['@', '-']));
    let range = match bare.bytes().next() {
        None => return Ok(None),
        Some(b'0'..=b'9') => format!("=={bare}.*"),
        Some(b'<' | b'>' | b'=' | b'~' | b'!') => bare.to_owned(),
        Some(_) => "?".to_owned(),
    };
    let unsupported = || {
        let text = shown(text);
        SourceError::Unsupported(format!("`--python {text}` is no version; give one such as 3.12"))
    };
    specifiers(&range).map(|_| Some(range)).ok_or_else(unsupported)
}

/// The one that uv itself would take, if it is in `range`.
pub(super) fn preferred(range: &str, folder: &Path) -> Result<Option<Python>, SourceError> {
    let mut command = uv(folder, "")?;
    let found = tool::run(command.args(["python", "find", "--system", "--no-project", range]))?;
    if !found.succeeded {
        return Ok(None);
    }
    let python = Python::behind(Path::new(found.stdout.trim_end()), folder)?;
    Ok(Some(python).filter(|python| in_range(range, &python.version)))
}

/// All in `range`, newest first.
pub(super) fn installed(range: &str, folder: &Path) -> Result<Vec<Python>, SourceError> {
    #[derive(Deserialize)]
    struct Listed {
        path: PathBuf,
        version: String,
    }
    let mut command = uv(folder, "")?;
    command.args(["python", "list", "--only-installed", "--output-format=json"]);
    let action = "list Pythons with uv";
    let text = tool::run(&mut command)?.or_fail(action)?;
    let mut listed: Vec<Listed> =
        serde_json::from_str(&text).map_err(|_| tool::failed(action, &text))?;
    listed.retain(|it| in_range(range, &it.version));
    listed.dedup_by(|one, other| one.version == other.version);
    Ok(listed.iter().filter_map(|it| Python::behind(&folder.join(&it.path), folder).ok()).collect())
}

pub(super) fn none_fits(package: &str, range: &str) -> SourceError {
    SourceError::Unsupported(format!(
        "{package} needs Python {0}, and uv finds none that fits; add one with: uv python install '{0}'",
        shown(range)
    ))
}
