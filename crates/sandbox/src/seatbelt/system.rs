//! What any program needs in order to start on macOS, and where its helpers are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use vetgate_files::find_program;

use crate::error::During;
use crate::helpers::{HELPERS, expand, extend_path};
use crate::reach::real;
use crate::{Program, SandboxError};

/// Not all of `/System`: the user's files are also found under `/System/Volumes/Data`.
const LIBRARIES: &str = "/usr/lib /System/Library /System/Cryptexes /Library/Apple \
    /System/Volumes/Preboot/Cryptexes /private/var/db/dyld /private/var/db/oah";

/// `/bin/sh` starts the shell that a link in `/private/var/select` names.
const SCRIPT_STARTERS: &str = "/bin/sh /bin/bash /private/var/select/sh /usr/bin/env";

const DATA: &str = "/usr/share/icu /usr/share/locale /usr/share/zoneinfo.default \
    /private/var/db/timezone /private/etc/passwd /private/etc/group /private/etc/hosts \
    /private/etc/protocols /private/etc/services /private/etc/apache2/mime.types \
    /private/etc/ssl/cert.pem /private/etc/ssl/openssl.cnf /Library/Preferences/Logging";

/// Homebrew's runtimes link to its other packages. Its `var` and the rest of `etc` hold user data.
const HOMEBREW_PREFIXES: [&str; 2] = ["/opt/homebrew", "/usr/local"];
const HOMEBREW: &str = "Cellar lib etc/openssl@3/openssl.cnf etc/ca-certificates";

/// The developer tools come before `/usr/bin`, whose `git`, `cc` and `python3` only lead to them.
const DEVELOPER_TOOLS: &str = "/Library/Developer/CommandLineTools";
const SDK: &str = "/Library/Developer/CommandLineTools/SDKs/MacOSX.sdk";
const PROGRAM_FOLDERS: [&str; 5] = [
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/Library/Developer/CommandLineTools/usr/bin",
    "/usr/bin",
    "/bin",
];

/// All that is to be readable beyond the grants. Adds the helpers' folders to `PATH`.
pub(super) fn files_for(
    names: &[String],
    program: &mut Program,
) -> Result<Vec<PathBuf>, SandboxError> {
    let base = [LIBRARIES, SCRIPT_STARTERS, DATA].into_iter().flat_map(str::split_whitespace);
    let mut files: Vec<_> = base.map(PathBuf::from).collect();
    files.extend(HOMEBREW_PREFIXES.iter().flat_map(|prefix| under(prefix.as_ref(), HOMEBREW)));

    let mut folders = Vec::new();
    let mut wanted: Vec<&str> = names.iter().map(String::as_str).collect();
    let mut seen = BTreeSet::new();
    while let Some(name) = wanted.pop() {
        let helper = HELPERS.iter().find(|helper| helper.name.eq_ignore_ascii_case(name));
        let helper = helper.ok_or_else(|| SandboxError::UnknownHelper { name: name.into() })?;
        if !seen.insert(helper.name) {
            continue;
        }
        wanted.extend(helper.includes.split_whitespace());
        for required in helper.required.split_whitespace() {
            let missing = SandboxError::MissingHelper { name: helper.name, program: required };
            let found = find(required).ok_or(missing)?;
            folders.extend(found.parent().map(Path::to_owned));
            if let Some(prefix) = real(&found).ancestors().nth(2) {
                files.extend(under(prefix, helper.files));
                files.extend(is_framework(prefix).then(|| prefix.to_owned()));
            }
            files.extend(found.starts_with(DEVELOPER_TOOLS).then(|| DEVELOPER_TOOLS.into()));
            files.push(found);
        }
        for folder in PROGRAM_FOLDERS.map(Path::new) {
            let found = under(folder, helper.optional);
            folders.extend(found.first().map(|_| folder.to_owned()));
            files.extend(found);
        }
    }
    folders.sort_by_key(|folder| PROGRAM_FOLDERS.iter().position(|it| folder == Path::new(it)));
    extend_path(program, &folders)?;
    if !folders.is_empty() {
        put_stubs_last(program)?;
    }
    // The stub in `/usr/bin` would have told the compiler.
    if seen.contains("build") && Path::new(SDK).exists() {
        program.env.entry("SDKROOT".into()).or_insert(SDK.into());
    }
    files.retain(|path| path.exists());
    Ok(files)
}

/// The stubs are denied, and Node seeks a program no further than the first one that is.
fn put_stubs_last(program: &mut Program) -> Result<(), SandboxError> {
    let path = program.env.entry("PATH".into()).or_default();
    let mut folders = Vec::from_iter(std::env::split_paths(path));
    folders.sort_by_key(|folder| folder == Path::new("/usr/bin"));
    *path = std::env::join_paths(folders).during("put the helpers on PATH")?;
    Ok(())
}

/// Whether `prefix` is one version of a framework. Such a Python needs all of it to start.
pub fn is_framework(prefix: &Path) -> bool {
    let versions = prefix.parent().filter(|folder| folder.ends_with("Versions"));
    versions.and_then(|it| it.parent()?.extension()).is_some_and(|it| it == "framework")
}

fn find(name: &str) -> Option<PathBuf> {
    let system = PROGRAM_FOLDERS.iter().find_map(|folder| find_program(name, folder.as_ref()));
    system.or_else(|| find_program(name, &std::env::var_os("PATH")?))
}

/// The existing paths that `patterns` name. One `*` in a last part matches any text.
fn under(folder: &Path, patterns: &str) -> Vec<PathBuf> {
    let paths = patterns.split_whitespace().flat_map(|pattern| expand(&folder.join(pattern)));
    paths.filter(|path| path.exists()).collect()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::ffi::OsStr;

    use super::*;

    #[test]
    fn a_helper_brings_its_programs_and_no_others() {
        let env = [("PATH".into(), "/usr/bin:/own".into())].into();
        let mut program = Program { path: "x".into(), args: vec![], env, cwd: "/".into() };
        let has_sed = |files: Vec<PathBuf>| files.iter().any(|file| file.ends_with("sed"));
        assert!(!has_sed(files_for(&[], &mut program).unwrap()));
        assert!(has_sed(files_for(&["sh".into()], &mut program).unwrap()));
        let path = program.env[OsStr::new("PATH")].to_str().unwrap();
        assert!(path.starts_with("/own:") && path.ends_with(":/usr/bin"), "{path}");
        assert_eq!(path.matches(":/usr/bin").count(), 1, "{path}");
        assert!(files_for(&["nothing".into()], &mut program).is_err());
    }

    #[test]
    fn only_a_version_of_a_framework_is_taken_whole() {
        assert!(is_framework("/Library/Frameworks/Python.framework/Versions/3.13".as_ref()));
        for other in ["/Library/Frameworks/Python.framework/Versions", "/a/Versions/3", "/usr"] {
            assert!(!is_framework(other.as_ref()), "{other}");
        }
    }
}
