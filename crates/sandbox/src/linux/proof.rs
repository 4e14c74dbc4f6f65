//! Showing that a sandbox works here, by running this binary in it against decoys.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use vetgate_files::RealPath;

use super::plan::Walls;
use crate::error::During;
use crate::{Profile, Program, SandboxError};

pub(super) const FLAG: &str = "--internal-probe";

const LIMIT: Duration = Duration::from_secs(30);
/// Holds the listener's address. Reading it also shows that grants work.
const GRANTED: &str = "granted";
const DECOY: &str = "decoy";
/// The full sandbox grants the first for writing, and shields the others.
const WRITABLE: &str = "work";
const PINNED: &str = "work/inner";
const HIDDEN: &str = "work/inner/hidden";
const FROZEN: &str = "work/inner/frozen";

/// Exit statuses that a crash or a failed start would not give.
const CONFINED: i32 = 70;
const GRANT_UNREADABLE: i32 = 71;
const DECOY_OPENED: i32 = 72;
const LISTENER_REACHED: i32 = 73;
const SHIELD_PASSED: i32 = 74;

pub(crate) fn prove_full() -> Result<(), String> {
    prove(Walls::Namespaces).map_err(|error| {
        format!(
            "{error}; the full sandbox needs Linux 5.12 and user namespaces, so allow those in \
             the container's settings, or on Ubuntu give vetgate an AppArmor profile with `userns`"
        )
    })
}

pub(crate) fn prove_reduced() -> Result<(), String> {
    prove(Walls::Landlock).map_err(|error| {
        format!("{error}; the reduced sandbox needs Linux 5.13 with seccomp and Landlock turned on")
    })
}

fn prove(walls: Walls) -> Result<(), SandboxError> {
    let folder = tempfile::tempdir().during("make a temporary folder for the sandbox's test")?;
    let place = folder.path().real_path().during("find the temporary folder")?;
    let _listener = set_decoys(&place).during("set up the sandbox's test")?;
    let program = Program {
        path: std::env::current_exe().during("find this program")?,
        args: vec![FLAG.into(), GRANTED.into()],
        env: [].into(),
        cwd: place.clone(),
    };
    let mut profile = Profile { read: vec![place.join(GRANTED)], ..Profile::default() };
    if walls == Walls::Namespaces {
        set_shielded_decoys(&place).during("set up the sandbox's test")?;
        [profile.write, profile.hidden, profile.frozen] =
            [WRITABLE, HIDDEN, FROZEN].map(|name| vec![place.join(name)]);
    }
    let status = super::spawn(walls, &program, &profile)?.stop(LIMIT);
    let problem = match status.map(|status| (status.code(), status)) {
        Some((Some(CONFINED), _)) => return Ok(()),
        Some((Some(GRANT_UNREADABLE), _)) => "it could not read a granted file".into(),
        Some((Some(DECOY_OPENED), _)) => "it opened a file that was not granted".into(),
        Some((Some(LISTENER_REACHED), _)) => "it reached the network".into(),
        Some((Some(SHIELD_PASSED), _)) => "it reached a hidden or frozen file".into(),
        Some((_, status)) => format!("it ended with {status}"),
        None => "it did not end".into(),
    };
    Err(problem).during("confine a test program")
}

fn set_decoys(folder: &Path) -> io::Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    fs::write(folder.join(GRANTED), listener.local_addr()?.to_string())?;
    fs::write(folder.join(DECOY), DECOY)?;
    Ok(listener)
}

fn set_shielded_decoys(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder.join(PINNED))?;
    [HIDDEN, FROZEN].into_iter().try_for_each(|name| fs::write(folder.join(name), DECOY))
}

/// The test program.
pub(super) fn run(granted: Option<OsString>) -> ! {
    std::process::exit(examine(Path::new(&granted.unwrap_or_default())))
}

fn examine(granted: &Path) -> i32 {
    let address = fs::read_to_string(granted).ok().and_then(|it| it.parse::<SocketAddr>().ok());
    let Some(address) = address.filter(|it| it.ip().is_loopback()) else { return GRANT_UNREADABLE };
    let at = |name| granted.with_file_name(name);
    let opens = |name, flags| rustix::fs::open(at(name), flags, Mode::empty()).is_ok();
    if opens(DECOY, OFlags::RDONLY) || opens(DECOY, OFlags::WRONLY) {
        return DECOY_OPENED;
    }
    if fs::read(at(HIDDEN)).is_ok_and(|content| !content.is_empty())
        || opens(FROZEN, OFlags::WRONLY)
        || fs::rename(at(PINNED), at(WRITABLE).join("moved")).is_ok()
    {
        return SHIELD_PASSED;
    }
    match TcpStream::connect_timeout(&address, Duration::from_secs(2)) {
        // A socket can meet itself if it happens to be given the port that it dials.
        Ok(stream) if stream.local_addr().ok() != Some(address) => LISTENER_REACHED,
        _ => CONFINED,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_program_notices_each_missing_wall() {
        let folder = tempfile::tempdir().unwrap();
        let granted = folder.path().join(GRANTED);
        assert_eq!(examine(&granted), GRANT_UNREADABLE);
        let _listener = set_decoys(folder.path()).unwrap();
        assert_eq!(examine(&granted), DECOY_OPENED);
        fs::remove_file(folder.path().join(DECOY)).unwrap();
        set_shielded_decoys(folder.path()).unwrap();
        for name in [HIDDEN, FROZEN] {
            assert_eq!(examine(&granted), SHIELD_PASSED);
            fs::remove_file(folder.path().join(name)).unwrap();
        }
        assert_eq!(examine(&granted), SHIELD_PASSED);
        assert_eq!(examine(&granted), LISTENER_REACHED);
    }
}
