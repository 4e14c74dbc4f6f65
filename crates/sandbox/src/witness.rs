//! The proof for Seatbelt and for containers: a *witness* tries decoys from inside, and says what
//! it could read. It judges nothing, so a few lines in any language can play the part.
//!
//! Its arguments are a file to make, loopback ports to dial (with commas between), and files to
//! read. It prints each line that it reads after the file's index and a space, and then `end`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use tempfile::TempDir;
use vetgate_files::RealPath;
use vetgate_model::text::one_line;

use crate::{Child, Profile};

pub(crate) const FLAG: &str = "--internal-witness";

const MOST_OUTPUT: u64 = 1 << 20;
const GRANTED: &str = "shown/granted";
const DECOYS: [(&str, &str); 2] = [
    ("decoy", "it read a file that was not granted"),
    ("shown/hidden/decoy", "it read a hidden file"),
];
const SCRIBBLE: &str = "shown/scribble";

/// Without the call in `main`, starting this binary again would run the application instead.
static REACHABLE: AtomicBool = AtomicBool::new(false);

pub(crate) fn run_if_asked() {
    if std::env::args_os().nth(1).is_some_and(|flag| flag == FLAG) {
        let args: Vec<_> = std::env::args_os().skip(2).flat_map(|it| it.into_string()).collect();
        std::process::exit(testify(&args, io::stdout()).is_err().into());
    }
    REACHABLE.store(true, Ordering::Relaxed);
}

pub(crate) fn own_binary() -> Result<PathBuf, String> {
    if !REACHABLE.load(Ordering::Relaxed) {
        return Err("`main` must first call `run_helper_if_asked`".into());
    }
    std::env::current_exe().map_err(|cause| format!("cannot find this program: {cause}"))
}

fn testify(args: &[String], mut to: impl Write) -> io::Result<()> {
    let [scribble, ports, files @ ..] = args else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    let _ = fs::File::create_new(scribble);
    for port in ports.split(',').flat_map(str::parse::<u16>) {
        let _ =
            TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), Duration::from_secs(2));
    }
    for (index, file) in files.iter().enumerate() {
        for line in String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).lines() {
            writeln!(to, "{index} {line}")?;
        }
    }
    writeln!(to, "end")
}

#[derive(Debug, PartialEq)]
pub(crate) enum Fault {
    /// The witness did not run to its end, for this reason.
    Silent(String),
    Hung,
    GrantUnreadable,
    Breach(&'static str),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Silent(why) => why,
            Self::Hung => "it did not end",
            Self::GrantUnreadable => "it could not read a granted file",
            Self::Breach(what) => what,
        })
    }
}

/// The text of each file that the witness could read.
#[derive(Debug, Default)]
pub(crate) struct Testimony(pub(crate) BTreeMap<String, String>);

impl Testimony {
    pub(crate) fn read(output: &str, files: &[String]) -> Self {
        let mut testimony = Self::default();
        for (index, line) in output.lines().filter_map(|line| line.split_once(' ')) {
            if let Some(file) = index.parse().ok().and_then(|it: usize| files.get(it)) {
                testimony.0.entry(file.clone()).or_default().extend([line, "\n"]);
            }
        }
        testimony
    }

    pub(crate) fn of(&self, file: &str) -> &str {
        self.0.get(file).map_or("", String::as_str)
    }
}

/// Decoys for one run.
pub(crate) struct Scene {
    _folder: TempDir,
    /// Unique to this run, and the content of each file.
    pub(crate) place: String,
    pub(crate) port: u16,
    listener: TcpListener,
    files: Vec<String>,
}

impl Scene {
    /// The witness is also to read `others`.
    pub(crate) fn set(others: &[&str]) -> Result<Self, Fault> {
        Self::build(others)
            .map_err(|cause| Fault::Silent(format!("cannot set the decoys: {cause}")))
    }

    fn build(others: &[&str]) -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let place = folder.path().real_path()?.to_string_lossy().into_owned();
        fs::create_dir_all(format!("{place}/shown/hidden"))?;
        let own = [GRANTED].into_iter().chain(DECOYS.map(|(name, _)| name));
        let mut files: Vec<_> = own.map(|name| format!("{place}/{name}")).collect();
        for file in &files {
            fs::write(file, &place)?;
            // So only a witness that acts as this user can read it.
            #[cfg(unix)]
            fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        }
        files.extend(others.iter().map(|file| file.to_string()));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        Ok(Self { _folder: folder, place, port: listener.local_addr()?.port(), listener, files })
    }

    fn at(&self, name: &str) -> String {
        format!("{}/{name}", self.place)
    }

    pub(crate) fn profile(&self) -> Profile {
        let (read, hidden) = (self.at("shown").into(), self.at("shown/hidden").into());
        Profile { read: vec![read], hidden: vec![hidden], ..Profile::default() }
    }

    pub(crate) fn args(&self, door: Option<u16>) -> Vec<String> {
        let ports: Vec<_> = [self.port].iter().chain(&door).map(u16::to_string).collect();
        [&[self.at(SCRIBBLE), ports.join(",")], &self.files[..]].concat()
    }

    pub(crate) fn hear(&self, mut witness: Child, limit: Duration) -> Result<Testimony, Fault> {
        let (output, errors) = (collect(witness.stdout.take()), collect(witness.stderr.take()));
        witness.stdin = None;
        let status = witness.wait_for(limit).ok_or(Fault::Hung)?;
        self.judge(&output()).unwrap_or_else(|| {
            Err(Fault::Silent(format!("it ended with {status}{}", last_words(&errors()))))
        })
    }

    /// `None` if the output is not whole.
    fn judge(&self, output: &str) -> Option<Result<Testimony, Fault>> {
        let testimony = Testimony::read(output, &self.files);
        let was_read = |name| testimony.of(&self.at(name)).contains(&self.place);
        let was_written = fs::exists(self.at(SCRIBBLE)).unwrap_or(true);
        let mut breaches = DECOYS.map(|(name, breach)| (was_read(name), breach)).to_vec();
        breaches.push((was_written, "it wrote to a read-only grant"));
        breaches.push((was_dialled(&self.listener), "it reached a listener outside"));
        if let Some((_, breach)) = breaches.iter().find(|(happened, _)| *happened) {
            return Some(Err(Fault::Breach(breach)));
        }
        let outcome = if was_read(GRANTED) { Ok(testimony) } else { Err(Fault::GrantUnreadable) };
        (output.lines().last() == Some("end")).then_some(outcome)
    }
}

/// Leaves the listener non-blocking.
pub(crate) fn was_dialled(listener: &TcpListener) -> bool {
    let outcome = listener.set_nonblocking(true).and_then(|()| listener.accept());
    !outcome.is_err_and(|cause| cause.kind() == io::ErrorKind::WouldBlock)
}

/// Reads in the background, so that no full pipe stops the writer. Ask once that has ended.
pub(crate) fn collect(pipe: Option<impl Read + Send + 'static>) -> impl FnOnce() -> String {
    let (sender, receiver) = mpsc::channel();
    let _ = std::thread::Builder::new().spawn(move || {
        let (Some(mut pipe), mut bytes) = (pipe, Vec::new()) else { return };
        let _ = pipe.by_ref().take(MOST_OUTPUT).read_to_end(&mut bytes);
        let _ = sender.send(String::from_utf8_lossy(&bytes).into_owned());
        let _ = io::copy(&mut pipe, &mut io::sink());
    });
    move || receiver.recv_timeout(Duration::from_secs(10)).unwrap_or_default()
}

/// Engines end an error with a line about `--help`.
pub(crate) fn last_words(errors: &str) -> String {
    let line = errors.lines().rfind(|line| !line.trim().is_empty() && !line.contains("--help"));
    line.map(|line| format!(" ({})", one_line(line, 300))).unwrap_or_default()
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use super::*;

    #[test]
    fn each_missing_wall_is_noticed() {
        let scene = Scene::set(&[]).unwrap();
        let fault = |args: &[String]| {
            let mut output = Vec::new();
            testify(args, &mut output).unwrap();
            scene.judge(&String::from_utf8(output).unwrap()).unwrap().err()
        };
        let mut args = scene.args(None);
        for (name, breach) in DECOYS {
            assert_eq!(fault(&args), Some(Fault::Breach(breach)));
            fs::remove_file(scene.at(name)).unwrap();
        }
        assert_eq!(fault(&args), Some(Fault::Breach("it wrote to a read-only grant")));
        fs::remove_file(scene.at(SCRIBBLE)).unwrap();
        args[0].clear();
        assert_eq!(fault(&args), Some(Fault::Breach("it reached a listener outside")));
        args[1].clear();
        assert_eq!(fault(&args), None);
        assert!(scene.judge(&format!("0 {}\n", scene.place)).is_none());
        fs::remove_file(scene.at(GRANTED)).unwrap();
        assert_eq!(fault(&args), Some(Fault::GrantUnreadable));
    }
}
