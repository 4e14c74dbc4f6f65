//! The scratch folders and the variables of one start.

use std::path::{Path, PathBuf};

use vetgate_files::{Access, FileError, SYSTEM_PATH, create_folder};
use vetgate_sandbox::{Profile, Program};
use vetgate_secrets::Redactor;
use vetgate_subject::{Host, Invocation, key_for};

use super::Stage;
use super::stand_ins::StandIns;

/// For each start: the account, its shell and its host.
const PERSONAS: [[&str; 3]; 2] =
    [["ash", "/bin/sh", "first-host"], ["beech", "/bin/bash", "other-box"]];

pub(crate) struct Set {
    pub program: Program,
    pub profile: Profile,
    /// The host paths that the server may mention.
    pub paths: Vec<String>,
    pub redactor: Redactor,
    /// All the scratch folders lie in it.
    pub root: PathBuf,
    pub home: PathBuf,
    /// The stand-ins for the paths in the launch.
    pub given: Vec<PathBuf>,
    /// Scratch folders, each with the real one that it stands for.
    pub stands_for: Vec<(PathBuf, PathBuf)>,
}

impl Stage<'_> {
    /// `fill` is given the data folder. Starts with the same `index` and `act` share their folders.
    pub(crate) fn set(
        &self,
        index: usize,
        act: &str,
        time_zone: &str,
        fill: impl FnOnce(&Path) -> Invocation,
    ) -> Result<Set, FileError> {
        let [user, shell, hostname] = PERSONAS.get(index).copied().unwrap_or_default();
        let root = self.scratch.path().join(format!("{user}{act}"));
        let [home, work, data, temporary] =
            ["home", "work", "data", "tmp"].map(|name| root.join(format!("{name}-{user}")));
        for folder in [&home, &work, &data, &temporary] {
            create_folder(folder, Access::Private)?;
        }
        let (grants, elsewhere, mut invocation) =
            (&self.options.grants, root.join("root"), fill(&data));
        let is_granted = grants.read.iter().any(|path| self.candidate.cwd.starts_with(path));
        let cwd = if is_granted { &self.candidate.cwd } else { &work };
        let visible = [&grants.read[..], &self.start.reads, std::slice::from_ref(&root)].concat();
        let mut stand_ins = StandIns {
            real_home: self.host.home.as_deref(),
            real_cwd: &self.candidate.cwd,
            home: &home,
            work: cwd,
            elsewhere: &elsewhere,
            visible: &visible,
            copies: !grants.network,
            as_repository: self.candidate.helpers().iter().any(|helper| helper == "git"),
            given: Vec::new(),
        };
        for word in invocation.args.iter_mut().chain(invocation.env.values_mut()) {
            *word = stand_ins.replace(word)?;
        }
        let (given, text) = (stand_ins.given, |path: &Path| path.display().to_string());
        let paths =
            given.iter().chain([&home, cwd, &data, &temporary]).map(|it| text(it)).collect();
        let usual = [
            ("HOME", text(&home)),
            ("TMPDIR", text(&temporary)),
            ("LANG", "C.UTF-8".to_owned()),
            ("TZ", time_zone.to_owned()),
            ("USER", user.to_owned()),
            ("LOGNAME", user.to_owned()),
            ("SHELL", shell.to_owned()),
            ("PYTHONHASHSEED", (index + 1).to_string()),
        ];
        let system = match cfg!(windows) {
            true => usual_on_windows(self.host, user, &home, &temporary)?,
            false => vec![("PATH", SYSTEM_PATH.to_owned())],
        };
        for (name, value) in usual.into_iter().chain(system) {
            if !invocation.env.keys().any(|given| key_for(given) == name) {
                invocation.env.insert(name.to_owned(), value);
            }
        }
        vetgate_confine::point_at_cache(&mut invocation, &data);
        let program = invocation.program(self.start, cwd);
        let mut stands_for = vec![(work, self.candidate.cwd.clone()), (elsewhere, "/".into())];
        stands_for.push((home.clone(), self.host.home.clone().unwrap_or_else(|| "~".into())));
        Ok(Set {
            program,
            profile: Profile {
                write: vec![root.clone()],
                hostname: hostname.to_owned(),
                ..self.profile()
            },
            paths,
            redactor: invocation.redactor(),
            root,
            home,
            given,
            stands_for,
        })
    }
}

/// Without the system's own variables, Node and Python do not start.
fn usual_on_windows(
    host: &Host,
    user: &str,
    home: &Path,
    temporary: &Path,
) -> Result<Vec<(&'static str, String)>, FileError> {
    let windows = host.variable("SYSTEMROOT").unwrap_or(r"C:\Windows");
    let mut all =
        vec![("PATH", format!(r"{windows}\System32;{windows}")), ("USERNAME", user.into())];
    for name in
        ["COMSPEC", "PATHEXT", "PROCESSOR_ARCHITECTURE", "SYSTEMDRIVE", "SYSTEMROOT", "WINDIR"]
    {
        all.extend(host.variable(name).map(|value| (name, value.to_owned())));
    }
    for (name, folder) in [
        ("USERPROFILE", home),
        ("APPDATA", &home.join(r"AppData\Roaming")),
        ("LOCALAPPDATA", &home.join(r"AppData\Local")),
        ("TEMP", temporary),
        ("TMP", temporary),
    ] {
        create_folder(folder, Access::Private)?;
        all.push((name, folder.display().to_string()));
    }
    Ok(all)
}
