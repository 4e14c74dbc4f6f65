//! The machine's processes, as far as this user may see them.

use std::collections::BTreeMap;
use std::io;

pub(crate) struct Process {
    pub parent: u32,
    pub words: Vec<String>,
}

pub(crate) type Processes = BTreeMap<u32, Process>;

#[cfg(target_os = "linux")]
pub(crate) fn list() -> io::Result<Processes> {
    let read = |folder: std::fs::DirEntry| {
        let pid = folder.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(folder.path().join("stat")).ok()?;
        let line = std::fs::read(folder.path().join("cmdline")).ok()?;
        Some((pid, in_proc(&stat, &line)?))
    };
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(read).collect())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn list() -> io::Result<Processes> {
    let output = std::process::Command::new("/bin/ps")
        .args(["-axww", "-o", "pid=,ppid=,command="])
        .output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(in_ps).collect()),
        false => Err(io::Error::other("ps failed")),
    }
}

/// From a process's `stat` and `cmdline`.
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "fuzzed on every system"))]
pub(crate) fn in_proc(stat: &[u8], line: &[u8]) -> Option<Process> {
    let (stat, line) = (String::from_utf8_lossy(stat), String::from_utf8_lossy(line));
    let parent = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
    let line = line.trim_end_matches('\0');
    // A process that sets its own title, as npm does, has it all in one word.
    let words = line.split(if line.contains('\0') { '\0' } else { ' ' });
    Some(Process { parent, words: words.map(str::to_owned).collect() })
}

#[cfg_attr(target_os = "linux", allow(dead_code, reason = "fuzzed on every system"))]
pub(crate) fn in_ps(line: &str) -> Option<(u32, Process)> {
    let mut words = line.split_whitespace();
    let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    Some((pid, Process { parent, words: words.map(str::to_owned).collect() }))
}
