//! The batch files that stand for packages' commands on Windows, where other systems have links.

use std::path::{Path, PathBuf};

use vetgate_files::{read_text, without_dots};

/// npm's own only start a file. One that a person wrote may do more than that.
const SIGN_OF_NPM: &str = "CALL :find_dp0";
const LONGEST: u64 = 1 << 16;

/// A batch file that starts `target`, which is relative to it. `None` if `cmd` would misread a word.
pub(super) fn starting(interpreter: Option<&str>, target: &Path) -> Option<String> {
    let target = target.to_str()?.replace('/', r"\");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || r"@\._-+ ".contains(c);
    let words = interpreter.map(|path| path.rsplit('/').next().unwrap_or(path));
    words.iter().chain([&&*target]).all(|word| word.chars().all(is_plain)).then_some(())?;
    let interpreter = words.map(|name| format!("\"{name}\" ")).unwrap_or_default();
    Some(format!("@{interpreter}\"%~dp0\\{target}\" %*\r\n"))
}

/// The file that `path` starts, if npm wrote it.
pub(crate) fn target_of(path: &Path) -> Option<PathBuf> {
    path.extension().filter(|it| it.eq_ignore_ascii_case("cmd"))?;
    let text = read_text(path, LONGEST).ok()??;
    let line = text.trim_end().lines().next_back().filter(|_| text.contains(SIGN_OF_NPM))?;
    let relative = line.strip_suffix("\" %*")?.rsplit_once('"')?.1.strip_prefix(r"%dp0%\")?;
    let target = relative.split('\\').fold(path.parent()?.to_owned(), |path, it| path.join(it));
    Some(without_dots(&target)).filter(|target| target.is_file())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn only_npms_batch_file_leads_to_the_script_that_it_starts() {
        let folder = tempfile::tempdir().unwrap();
        let (batch, script) = (folder.path().join("bin/a.CMD"), folder.path().join("@a/b/c.js"));
        for path in [&batch, &script] {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let own = starting(Some("/usr/bin/node"), "../@a/b/c.js".as_ref()).unwrap();
        assert_eq!(own, "@\"node\" \"%~dp0\\..\\@a\\b\\c.js\" %*\r\n");
        let by_hand = r#"node --permission "%dp0%\..\@a\b\c.js" %*"#;
        let by_npm = format!("{SIGN_OF_NPM}\r\n{by_hand}\r\n");
        let extended = format!("{by_npm}echo");
        for (text, leads) in [(&*by_npm, true), (by_hand, false), (&extended, false)] {
            fs::write(&batch, text).unwrap();
            assert_eq!(target_of(&batch), leads.then(|| script.clone()), "{text}");
        }
    }

    #[test]
    fn no_name_becomes_a_command() {
        for name in ["a\" & b", "%PATH%", "a\r\nb"] {
            assert_eq!(starting(None, name.as_ref()), None);
            assert_eq!(starting(Some(name), "a".as_ref()), None);
        }
    }
}
