//! A PostgreSQL of a test's own, in a temporary folder and on a free loopback port.
#![allow(dead_code, reason = "each suite that includes this file uses a part of it")]
#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a test that cannot be set up fails")]

use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;

pub(crate) const PASSWORD: &str = "dummy-database-password";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// Stops when dropped.
pub(crate) struct Postgres {
    folder: TempDir,
    programs: PathBuf,
    port: u16,
    is_root: bool,
    databases: AtomicU32,
}

impl Postgres {
    pub(crate) fn start() -> Self {
        // Under /tmp, since the other user may not be able to reach TMPDIR.
        let folder = tempfile::Builder::new().prefix("vetgate-pg").tempdir_in("/tmp").unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        let password = folder.path().join("password");
        std::fs::write(&password, PASSWORD).unwrap();
        if is_root {
            for path in [folder.path(), &password] {
                chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        let mut server =
            Self { folder, programs: programs(), port: 0, is_root, databases: 0.into() };
        let options = "-D data -U vetgate --pwfile password -A md5 -E UTF8 --no-locale --no-sync";
        server.must(server.command("initdb").args(options.split(' ')).output().unwrap());
        // Another process may take the port between finding it and using it.
        for tries_left in (0..3).rev() {
            server.port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let output = server.launch();
            if output.status.success() || tries_left == 0 {
                server.must(output);
                break;
            }
        }
        server
    }

    /// Of the database that is there from the start.
    pub(crate) fn url(&self) -> String {
        self.url_of("postgres")
    }

    /// Makes another, empty database, and gives its URL.
    pub(crate) fn new_database(&self) -> String {
        let name = format!("test{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.run(&format!("CREATE DATABASE {name}"));
        self.url_of(&name)
    }

    /// In the database of `url`.
    pub(crate) fn run(&self, sql: &str) {
        self.ask(sql);
    }

    /// As [`Self::run`], giving a line for each row.
    pub(crate) fn ask(&self, sql: &str) -> String {
        let output = self.command("psql").args(["-XAt", "-c", sql, &self.url()]).output().unwrap();
        let rows = String::from_utf8_lossy(&output.stdout).into_owned();
        self.must(output);
        rows
    }

    pub(crate) fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    /// Its first line is the id of the server's first process.
    pub(crate) fn pid_file(&self) -> PathBuf {
        self.folder.path().join("data/postmaster.pid")
    }

    /// As in a crash: no checkpoint is written, and the next start recovers from the log.
    pub(crate) fn stop_immediately(&self) {
        self.must(self.halt().unwrap());
    }

    /// On the same port. Returns once it takes connections.
    pub(crate) fn start_again(&self) {
        self.must(self.launch());
    }

    fn url_of(&self, database: &str) -> String {
        format!("postgres://vetgate:{PASSWORD}@127.0.0.1:{}/{database}", self.port)
    }

    fn launch(&self) -> Output {
        let port = self.port;
        let options = format!("-h 127.0.0.1 -p {port} -k '' -c shared_buffers=32MB");
        let arguments = ["start", "-w", "-D", "data", "-l", "log", "-o", &options];
        self.command("pg_ctl").args(arguments).output().unwrap()
    }

    fn halt(&self) -> std::io::Result<Output> {
        self.command("pg_ctl").args(["stop", "-w", "-D", "data", "-m", "immediate"]).output()
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.current_dir(self.folder.path()).env_clear().env("LC_ALL", "C");
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn must(&self, output: Output) {
        let log = self.log();
        assert!(output.status.success(), "{}\n{log}", String::from_utf8_lossy(&output.stderr));
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        drop(self.halt());
    }
}

/// Debian keeps the server's programs off PATH.
fn programs() -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
    folders.sort_by(|a, b| b.cmp(a));
    folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    let found = folders.into_iter().find(|folder| folder.join("initdb").is_file());
    found.expect("PostgreSQL's server is not installed; run scripts/setup")
}
