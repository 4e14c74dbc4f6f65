//! What any program needs in order to start on macOS, and where its helpers are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use vetgate_files::find_program;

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
const PROGRAM_FOLDERS: [&str; 5] = [
    "/opt/homebrew/bin",
    "/usr/local/bin",
    "/Library/Developer/CommandLineTools/usr/bin",
    "/usr/bin",
    "/bin",
];

/// All that is to be readable beyond the grants. Puts the helpers' folders at the end of `PATH`.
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
            files.extend(
                real(&found).ancestors().nth(2).iter().flat_map(|it| under(it, helper.files)),
            );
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
    files.retain(|path| path.exists());
    Ok(files)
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
        let env = [("PATH".into(), "/own".into())].into();
        let mut program = Program { path: "x".into(), args: vec![], env, cwd: "/".into() };
        let has_sed = |files: Vec<PathBuf>| files.iter().any(|file| file.ends_with("sed"));
        assert!(!has_sed(files_for(&[], &mut program).unwrap()));
        assert!(has_sed(files_for(&["sh".into()], &mut program).unwrap()));
        let path = program.env[OsStr::new("PATH")].to_str().unwrap();
        assert!(path.starts_with("/own:") && path.matches("/usr/bin:").count() == 1, "{path}");
        assert!(files_for(&["nothing".into()], &mut program).is_err());
    }
}
