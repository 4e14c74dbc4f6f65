//! Lending a confined git the user's name and ignore list, and none of the rest of their config.

use std::path::{Path, PathBuf};

use vetgate_files::{Access, FileError, git_in, read_text, write_atomic};
use vetgate_sandbox::Profile;
use vetgate_subject::{Host, Invocation};

const LENT: &str = r"^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|excludesfile))$";
const LARGEST_IGNORE_LIST: u64 = 1 << 20;

pub(crate) fn lend_settings(
    invocation: &mut Invocation,
    profile: &mut Profile,
    host: &Host,
    data: &Path,
) -> Result<(), FileError> {
    let granted = || profile.write.iter().chain(&profile.read);
    let user_config = host.home.as_ref().map(|home| home.join(".config"));
    // Asked inside the repository, git follows the user's conditional includes.
    let repository = granted().find(|it| it.join(".git").exists() && !it.starts_with(data));
    let asked = ["config", "--global", "--includes", "-z", "--get-regexp", LENT];
    let listed = git_in(repository.unwrap_or(&host.cwd), &asked).unwrap_or_default();
    let (mut config, ignored) = settings_in(&String::from_utf8_lossy(&listed));
    let ignored = ignored.map(|it| with_home(&it, host));
    let ignored = ignored.or_else(|| user_config.as_ref().map(|it| it.join("git/ignore")));
    // Beside the data folder: in it, the server could swap these for links and have them followed.
    let folder = data.with_added_extension("settings");
    let (config_file, ignore_file) = (folder.join("git/config"), folder.join("git/ignore"));
    config += &format!("[core]\n\texcludesfile = {}\n", quoted(&ignore_file.to_string_lossy()));
    let ignored = ignored.and_then(|path| read_text(&path, LARGEST_IGNORE_LIST).ok()?);
    for (path, text) in [(&config_file, config), (&ignore_file, ignored.unwrap_or_default())] {
        if read_text(path, LARGEST_IGNORE_LIST).ok().flatten().as_ref() != Some(&text) {
            write_atomic(path, text.as_bytes(), Access::Private)?;
        }
    }
    invocation.inherited.entry("GIT_CONFIG_GLOBAL".into()).or_insert(config_file.into());
    // Libraries that read git's config themselves know only this variable.
    if !user_config
        .is_some_and(|own| granted().any(|it| it.starts_with(&own) || own.starts_with(it)))
    {
        invocation.inherited.entry("XDG_CONFIG_HOME".into()).or_insert(folder.clone().into());
    }
    profile.read.push(folder);
    Ok(())
}

/// What `git config -z` lists, as the text of a config, and the ignore list that it names.
pub(crate) fn settings_in(listed: &str) -> (String, Option<String>) {
    let (mut config, mut ignored) = (String::new(), None);
    for setting in listed.split('\0') {
        // A switch that stands alone is on.
        let alone = (setting == "core.autocrlf").then_some((setting, "true"));
        let Some((key, value)) = setting.split_once('\n').or(alone) else { continue };
        match key.split_once('.') {
            Some((_, "excludesfile")) => ignored = Some(value.to_owned()),
            Some((section, name)) => {
                config += &format!("[{section}]\n\t{name} = {}\n", quoted(value))
            }
            None => {}
        }
    }
    (config, ignored)
}

fn with_home(path: &str, host: &Host) -> PathBuf {
    let in_home = path.strip_prefix("~/").zip(host.home.as_ref());
    in_home.map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

/// Some libraries keep the quotes, so they are left out where git does not need them.
fn quoted(value: &str) -> String {
    match value.contains(['"', '\\', '#', ';', '\n', '\r', '\t']) || value.trim() != value {
        true => {
            format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
        }
        false => value.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_reads_back_what_it_listed() {
        let folder = tempfile::tempdir().unwrap();
        let listed = "core.autocrlf\0user.name\nAnn\tB\rC\0user.email\n \"a\"\n[b] #\\\0";
        std::fs::write(folder.path().join("lent"), settings_in(listed).0).unwrap();
        let again = git_in(folder.path(), &["config", "--file=lent", "-z", "--list"]).unwrap();
        assert_eq!(String::from_utf8(again).unwrap(), listed.replace("crlf", "crlf\ntrue"));
    }
}
