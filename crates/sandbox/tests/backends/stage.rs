//! A stand-in engine in a folder of its own.

use std::fs::{self, Permissions};
use std::io::read_to_string;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use vetgate_files::RealPath;
use vetgate_sandbox::{Child, Program, Strength, probe_engine};

/// Only a failing test waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);
pub(crate) const IMAGE: &str =
    "example.test/a@sha256:0000000000000000000000000000000000000000000000000000000000000000";

macro_rules! trials_of {
    ($($test:ident),* $(,)?) => {
        vec![$(libtest_mimic::Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}
pub(crate) use trials_of;

pub(crate) struct Stage {
    folder: TempDir,
    client: Program,
}

impl Stage {
    pub(crate) fn new(quirks: &str, image_has: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let cwd = folder.path().real_path().unwrap();
        let path = cwd.join("engine");
        fs::write(&path, include_str!("engine.py")).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
        let state = cwd.to_str().unwrap();
        let env = [
            ("STATE", state),
            ("QUIRKS", quirks),
            ("IMAGE_HAS", image_has),
            ("PATH", "/usr/bin:/bin"),
        ];
        let env = env.map(|(name, value)| (name.into(), value.into())).into();
        Self { client: Program { path, args: vec![], env, cwd }, folder }
    }

    pub(crate) fn at(&self, name: &str) -> PathBuf {
        self.client.cwd.join(name)
    }

    /// Writes a file that holds its own name.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), format!("{name}\n")).unwrap();
        self.at(name)
    }

    pub(crate) fn line(&self, options: &[&str], args: &[&str]) -> Program {
        let args = [&["run", "-i", "--rm"], options, &[IMAGE], args].concat();
        Program { args: args.into_iter().map(str::to_owned).collect(), ..self.client.clone() }
    }

    pub(crate) fn probe(&self) -> Strength {
        probe_engine(&self.line(&[], &[]), IMAGE)
    }

    pub(crate) fn proven(&self) -> Strength {
        let strength = self.probe();
        assert_eq!(strength.name(), "container", "{strength:?}");
        strength
    }

    pub(crate) fn calls(&self) -> String {
        fs::read_to_string(self.at("calls")).unwrap_or_default()
    }

    pub(crate) fn containers(&self) -> usize {
        self.folder.path().join("running").read_dir().map_or(0, Iterator::count)
    }
}

pub(crate) fn why(strength: Strength) -> String {
    match strength {
        Strength::Unavailable { why } => why,
        other => panic!("it was accepted as {other:?}"),
    }
}

pub(crate) fn output(mut child: Child) -> String {
    let status = child.stop(PATIENCE).unwrap();
    assert!(status.success(), "{}", read_to_string(child.stderr.take().unwrap()).unwrap());
    read_to_string(child.stdout.take().unwrap()).unwrap()
}
