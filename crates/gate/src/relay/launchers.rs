//! The programs between the client and the gate, such as `npx` or `uvx`.
//!
//! A client that kills one means to end the server, and need not close the gate's input too.

/// The ancestors that have the gate's own input, nearest first. Only Linux tells which those are.
#[derive(Default)]
pub(super) struct Launchers(Vec<u32>);

impl Launchers {
    pub(super) fn find() -> Self {
        let Some(own) = input_of(std::process::id()) else { return Self::default() };
        Self(ancestors().take_while(|it| input_of(*it) == Some(own)).collect())
    }

    /// The children of a process that ends get another parent.
    pub(super) fn is_one_gone(&self) -> bool {
        self.0.iter().zip(ancestors()).any(|(then, now)| *then != now)
    }
}

/// The pipe or socket that a process reads. A terminal or a file is shared with more than launchers.
#[cfg(target_os = "linux")]
fn input_of(process: u32) -> Option<(u64, u64)> {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    let input = std::fs::metadata(format!("/proc/{process}/fd/0")).ok()?;
    let kind = input.file_type();
    (kind.is_fifo() || kind.is_socket()).then(|| (input.dev(), input.ino()))
}

#[cfg(not(target_os = "linux"))]
fn input_of(_: u32) -> Option<(u64, u64)> {
    None
}

/// Each is looked up only when it is asked for.
fn ancestors() -> impl Iterator<Item = u32> {
    let mut process = std::process::id();
    std::iter::from_fn(move || {
        let stat = std::fs::read(format!("/proc/{process}/stat")).ok()?;
        // The state and the parent follow the name, which may hold anything.
        let after_name = stat.rsplit(|byte| *byte == b')').next()?;
        process = str::from_utf8(after_name).ok()?.split_whitespace().nth(1)?.parse().ok()?;
        Some(process)
    })
}
