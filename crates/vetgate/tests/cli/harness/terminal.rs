use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use super::process::spelled;
use super::{Background, Outcome, World};

impl World {
    /// Starts vetgate on a pseudo-terminal, and gives that terminal's other end.
    pub(crate) fn on_terminal(&self, line: &str) -> (Background, File) {
        Self::spawn_on_terminal(self.vetgate(line))
    }

    fn spawn_on_terminal(mut command: Command) -> (Background, File) {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        let end = || ioctl_tiocgptpeer(&keyboard, flags).unwrap();
        let child = command.stdin(end()).stdout(end()).stderr(end()).spawn();
        (Background(child.unwrap()), keyboard)
    }

    /// Runs vetgate on a pseudo-terminal, where a person types `answers`, one a line.
    #[track_caller]
    pub(crate) fn at_terminal(&self, line: &str, answers: &[&str]) -> Outcome {
        Self::answering(self.vetgate(line), answers)
    }

    /// As `at_terminal`, for any program.
    #[track_caller]
    pub(crate) fn answering(command: Command, answers: &[&str]) -> Outcome {
        let line = spelled(&command);
        let (mut child, mut keyboard) = Self::spawn_on_terminal(command);
        // Control-D follows, so that a question too many gets a no and does not hang.
        keyboard.write_all(format!("{}\n\x04", answers.join("\n")).as_bytes()).unwrap();
        let screen = std::thread::spawn(move || {
            let mut shown = Vec::new();
            // A terminal that was closed reads as an error.
            let _ = keyboard.read_to_end(&mut shown);
            String::from_utf8_lossy(&shown).into_owned()
        });
        let (code, stdout) = (child.exit_code(&line), screen.join().unwrap());
        Outcome { command: line, code, stdout, stderr: String::new() }
    }
}
