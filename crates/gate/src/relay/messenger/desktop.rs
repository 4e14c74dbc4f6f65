//! A desktop notification. It only informs: the answer is given at a terminal.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use vetgate_model::text::one_line;
use vetgate_state::Ticket;
use vetgate_subject::Host;

const PATIENCE: Duration = Duration::from_secs(3);
const TITLE: &str = "vetgate holds a call";

/// Says whether the desktop took it.
pub(super) fn show(ticket: &Ticket, host: &Host) -> bool {
    let (name, tool) = (one_line(&ticket.call.name, 60), one_line(&ticket.call.tool, 80));
    let body = format!("Server {name} is to run {tool}.\nvetgate pending allow {}", ticket.id);
    let Some(mut command) = command(&body, host) else { return false };
    let quiet = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut child) = quiet.spawn() else { return false };
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match child.try_wait() {
            Ok(None) => std::thread::sleep(Duration::from_millis(10)),
            ended => return ended.is_ok_and(|status| status.is_some_and(|it| it.success())),
        }
    }
    let _ = (child.kill(), child.wait());
    false
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has a session bus"))]
fn command(body: &str, host: &Host) -> Option<Command> {
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        let mut command = Command::new("/usr/bin/osascript");
        command.args(["-e", script, TITLE, body]);
        return Some(command);
    }
    let mut command =
        Command::new(vetgate_files::find_program("notify-send", &vetgate_files::search_path())?);
    // Clients pass few variables on, and the session's bus is nearly always in this place.
    #[cfg(unix)]
    if host.variable("DBUS_SESSION_BUS_ADDRESS").is_none() {
        let bus = format!("unix:path=/run/user/{}/bus", rustix::process::getuid().as_raw());
        command.env("DBUS_SESSION_BUS_ADDRESS", bus);
    }
    // The body is read as markup, after its backslashes have been read as escapes.
    let body = body.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
    command.args(["--app-name=vetgate", "--urgency=critical", "--", TITLE, &body]);
    Some(command)
}
