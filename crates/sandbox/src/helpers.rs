//! The programs that a profile can ask for by name.

use std::path::{Path, PathBuf};

use crate::error::During;
use crate::{Program, SandboxError};

/// Lists are separated by white space. A `*` in the last part of a name matches any text.
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Linux grants helpers"))]
pub(crate) struct Helper {
    pub(crate) name: &'static str,
    /// Other helpers that come with it.
    pub(crate) includes: &'static str,
    pub(crate) required: &'static str,
    /// Programs granted where they are installed.
    pub(crate) optional: &'static str,
    /// Granted where they exist. Relative ones lie under the prefix of a required program.
    pub(crate) files: &'static str,
    /// It cannot work without sockets of its own in the file system.
    pub(crate) needs_unix_sockets: bool,
}

const PLAIN: Helper = Helper {
    name: "",
    includes: "",
    required: "",
    optional: "",
    files: "",
    needs_unix_sockets: false,
};

pub(crate) const HELPERS: &[Helper] = &[
    Helper {
        name: "build",
        includes: "sh python",
        required: "cc make",
        optional: "c++ gcc g++ cpp clang clang++ as ld ld.* ar ranlib nm strip objcopy objdump \
            readelf gmake cmake ninja pkg-config pkgconf patch *-linux-gnu-gcc *-linux-gnu-g++",
        files: "include lib/gcc libexec/gcc lib/clang lib/llvm* lib/bfd-plugins lib/pkgconfig \
            share/pkgconfig share/cmake* /usr/local/include /usr/*-linux-musl",
        ..PLAIN
    },
    Helper {
        name: "chromium",
        includes: "sh",
        required: "chromium",
        optional: "findmnt",
        files: "lib/chromium* lib64/chromium* share/chromium /etc/chromium* /etc/debian_version \
            /etc/fonts /usr/share/fonts /usr/local/share/fonts /usr/share/fontconfig \
            /var/cache/fontconfig",
        needs_unix_sockets: true,
    },
    Helper { name: "curl", required: "curl", ..PLAIN },
    Helper {
        name: "docker",
        required: "docker",
        files: "libexec/docker/cli-plugins lib/docker/cli-plugins",
        ..PLAIN
    },
    Helper { name: "gh", includes: "git", required: "gh", ..PLAIN },
    Helper {
        name: "git",
        includes: "sh",
        required: "git",
        optional: "git-upload-pack git-receive-pack git-upload-archive",
        files: "libexec/git-core lib/git-core share/git-core etc/gitconfig /etc/gitconfig \
            /etc/gitattributes",
        ..PLAIN
    },
    Helper { name: "helm", required: "helm", ..PLAIN },
    Helper { name: "kubectl", required: "kubectl", ..PLAIN },
    Helper {
        name: "python",
        required: "python3",
        optional: "python",
        files: "lib/python3* lib64/python3* lib/libpython3* /etc/python3*",
        ..PLAIN
    },
    Helper { name: "ripgrep", required: "rg", ..PLAIN },
    Helper {
        name: "sh",
        required: "sh",
        optional: "bash [ awk base64 basename cat chmod cmp comm cp cut date dd diff dirname du \
            echo egrep env expr false fgrep find flock getconf grep gzip head hostname id install \
            ln ls mkdir mktemp mv nproc od paste printenv printf pwd readlink realpath rm rmdir \
            sed seq sha256sum sleep sort stat tail tar tee test timeout touch tr true uname uniq \
            wc which whoami xargs xz",
        ..PLAIN
    },
    Helper {
        name: "ssh",
        required: "ssh",
        optional: "scp sftp ssh-keygen ssh-keyscan",
        files: "/etc/ssh/ssh_config /etc/ssh/ssh_config.d /etc/ssh/ssh_known_hosts",
        ..PLAIN
    },
];

/// The names that [`crate::Profile::helpers`] accepts.
pub fn helper_names() -> Vec<&'static str> {
    HELPERS.iter().map(|helper| helper.name).collect()
}

/// The narrowest helper that grants the program of this name.
pub fn helper_for(program: &str) -> Option<&'static str> {
    let granting = HELPERS.iter().filter(|helper| helper.has(program));
    granting.min_by_key(|helper| helper.includes.len()).map(|helper| helper.name)
}

/// Whether these helpers, or those that come with them, grant the program of this name.
pub fn helpers_grant(names: &[impl AsRef<str>], program: &str) -> bool {
    let named = HELPERS.iter().filter(|it| names.iter().any(|name| name.as_ref() == it.name));
    named.into_iter().any(|helper| {
        helper.has(program)
            || helpers_grant(&Vec::from_iter(helper.includes.split_whitespace()), program)
    })
}

impl Helper {
    fn has(&self, program: &str) -> bool {
        let mut own = self.required.split_whitespace().chain(self.optional.split_whitespace());
        own.any(|pattern| vetgate_model::rule::fits_loosely(pattern, program))
    }
}

/// The paths that `pattern` names. One `*` in its last part matches any text.
pub(crate) fn expand(pattern: &Path) -> Vec<PathBuf> {
    let name = pattern.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let (Some((start, end)), Some(folder)) = (name.split_once('*'), pattern.parent()) else {
        return vec![pattern.to_owned()];
    };
    let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter(|it| it.file_name().to_str().is_some_and(fits)).map(|it| it.path()).collect()
}

/// Helpers go last, so that the program's own runtime comes first.
pub(crate) fn extend_path(program: &mut Program, folders: &[PathBuf]) -> Result<(), SandboxError> {
    if folders.is_empty() {
        return Ok(());
    }
    let path = program.env.entry("PATH".into()).or_default();
    let mut entries: Vec<_> = std::env::split_paths(path).filter(|_| !path.is_empty()).collect();
    for folder in folders {
        if !entries.contains(folder) {
            entries.push(folder.clone());
        }
    }
    *path = std::env::join_paths(entries).during("put the helpers on PATH")?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_leads_to_its_helper() {
        assert_eq!(["rg", "cat", "node"].map(helper_for), [Some("ripgrep"), Some("sh"), None]);
        assert!(helpers_grant(&["gh"], "cat") && !helpers_grant(&["sh"], "git"));
    }

    #[test]
    fn every_helper_requires_a_program_and_includes_only_known_ones() {
        for helper in HELPERS {
            assert!(!helper.required.is_empty());
            assert!(helper.includes.split_whitespace().all(|name| helper_names().contains(&name)));
        }
    }
}
