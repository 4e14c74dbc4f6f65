//! Writing paths so that they are the same on every machine, and back.

use std::path::{Path, PathBuf};

use vetgate_files::RealPath;

pub(crate) const PROJECT: &str = "${project}";

/// The folders that a launch's paths are relative to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roots {
    pub home: Option<PathBuf>,
    /// Only for an entry that a project declares.
    pub project: Option<PathBuf>,
}

impl Roots {
    /// `text` with the project folder written as `${project}`, and the home folder as `~`.
    pub(crate) fn portable(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (root, mark) in [(&self.project, PROJECT), (&self.home, "~")] {
            let Some(root) = root else { continue };
            for spelling in [Some(root.clone()), root.real_path().ok()].iter().flatten() {
                text = replace_folder(&text, spelling, mark);
            }
        }
        text
    }

    /// `word` with a `~` that starts it, or starts an option's value, written out as a shell would.
    pub(crate) fn with_home(&self, word: &str) -> String {
        let (option, value) = match word.split_once('=') {
            Some((option, value)) if option.starts_with('-') => (format!("{option}="), value),
            _ => (String::new(), word),
        };
        let rest = value
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator));
        match (&self.home, rest) {
            (Some(home), Some(rest)) => format!("{option}{}{rest}", home.display()),
            _ => word.to_owned(),
        }
    }
}

/// Replaces `folder` only where it is a whole path, or the start of one.
fn replace_folder(text: &str, folder: &Path, mark: &str) -> String {
    let folder = folder.to_string_lossy();
    let folder = folder.trim_end_matches(std::path::is_separator);
    if folder.is_empty() {
        return text.to_owned();
    }
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once(folder) {
        done.push_str(before);
        let starts = done.is_empty() || done.ends_with(['=', ':', ',', ';', ' ', '"']);
        let ends = after.is_empty() || after.starts_with(['/', '\\', ':', ',', ';', '"']);
        done.push_str(if (starts || done.ends_with("://")) && ends { mark } else { folder });
        rest = after;
    }
    done + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roots() -> Roots {
        Roots { home: Some("/home/a".into()), project: Some("/home/a/app".into()) }
    }

    #[test]
    fn only_whole_folders_become_marks() {
        for (text, portable) in [
            ("/home/a", "~"),
            ("/home/a/app/data", "${project}/data"),
            ("--in=/home/a/apple,/home/a/x", "--in=~/apple,~/x"),
            ("file:///home/a/x", "file://~/x"),
            ("/home/ab", "/home/ab"),
            ("/mnt/home/a", "/mnt/home/a"),
        ] {
            assert_eq!(roots().portable(text), portable);
        }
        assert_eq!(Roots { home: Some("/".into()), project: None }.portable("/etc"), "/etc");
    }

    #[test]
    fn a_tilde_is_home_only_at_the_start_of_a_path() {
        for (word, written) in
            [("~", "/home/a"), ("--in=~/x", "--in=/home/a/x"), ("~1.2", "~1.2"), ("a=~", "a=~")]
        {
            assert_eq!(roots().with_home(word), written);
        }
    }
}
