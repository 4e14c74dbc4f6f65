//! Supervision where there is no warden: a process group on Unix, a job on Windows.

use std::io;
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::Mutex;

#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process_group};

use crate::child::Tree;
use crate::error::During;
use crate::{Child, SandboxError};

#[cfg(not(target_os = "linux"))]
pub(crate) const NO_SANDBOX: &str =
    "this sandbox needs Linux; run vetgate in a Linux container or virtual machine";

#[cfg(any(not(target_os = "linux"), test))]
pub(crate) fn spawn_supervised(program: &crate::Program) -> Result<Child, SandboxError> {
    spawn_holding(program.command().current_dir(&program.cwd), ())
}

/// Drops `held` once the group has ended.
pub(crate) fn spawn_holding(
    command: &mut Command,
    held: impl Send + 'static,
) -> Result<Child, SandboxError> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let step = format!("start {}", command.get_program().display());
    #[cfg(not(windows))]
    let leader = in_own_group(command).spawn().during(step)?;
    #[cfg(windows)]
    let (leader, job) = crate::job::Job::spawn(command).during(step)?;
    let held = Some(Mutex::new(Box::new(held) as _));
    Ok(Child::new(leader, |leader| Group {
        leader,
        #[cfg(windows)]
        job,
        status: None,
        held,
    }))
}

pub(crate) fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

struct Group {
    leader: process::Child,
    #[cfg(windows)]
    job: crate::job::Job,
    /// Once this is known the group's id may be reused, so nothing more is signalled.
    status: Option<ExitStatus>,
    /// The lock is never taken: it makes the group `Sync`.
    held: Option<Mutex<Box<dyn Send>>>,
}

#[cfg(unix)]
impl Group {
    fn signal(&self, signal: Signal) {
        if self.status.is_none() {
            let _ = kill_process_group(Pid::from_child(&self.leader), signal);
        }
    }
}

impl Tree for Group {
    fn id(&self) -> u32 {
        self.leader.id()
    }

    fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.leader.try_wait()?;
        if status.is_some() {
            self.kill();
            drop(self.held.take());
        }
        self.status = status;
        Ok(status)
    }

    fn terminate(&mut self) {
        #[cfg(unix)]
        self.signal(Signal::TERM);
    }

    fn pass_on(&mut self, _signal: i32) {
        #[cfg(unix)]
        Signal::from_named_raw(_signal).into_iter().for_each(|signal| self.signal(signal));
    }

    fn kill(&mut self) {
        #[cfg(unix)]
        self.signal(Signal::KILL);
        #[cfg(windows)]
        self.job.kill();
        if self.status.is_none() {
            let _ = self.leader.kill();
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::Program;

    #[test]
    fn the_group_ends_with_its_leader() {
        let program = Program {
            path: "/bin/sh".into(),
            args: vec!["-c".into(), "(sleep 30; echo survived) & echo started; exit 3".into()],
            env: std::env::vars_os().collect(),
            cwd: "/".into(),
        };
        let mut child = spawn_supervised(&program).unwrap();
        assert_eq!(child.stop(Duration::from_secs(20)).unwrap().code(), Some(3));
        assert_eq!(io::read_to_string(child.stdout.take().unwrap()).unwrap(), "started\n");
    }
}
