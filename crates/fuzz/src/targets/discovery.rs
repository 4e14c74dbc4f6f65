//! What `discover` reads: the machine's processes, and the version on a launch line.

#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../../inventory/src/origin.rs"]
mod origin;
#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../../inventory/src/processes.rs"]
mod processes;

use vetgate_model::Target;

use self::origin::Origin;
use self::processes::{in_proc, in_ps};
use crate::check::inert;
use crate::input::{halves, text, words};

/// The name that a process gave itself, and its words.
pub(super) fn process_list(bytes: &[u8]) -> Option<()> {
    let (name, line) = halves(bytes)?;
    let (stat, given) = (format!("7 ({name}) S 3 7 7 0 -1\n"), words(line));
    let cmdline = given.join("\0") + "\0";
    let process = in_proc(stat.as_bytes(), cmdline.as_bytes()).expect("it is listed");
    assert_eq!(process.parent, 3);
    if given.len() > 1 && !line.contains('\0') && !line.ends_with('\n') {
        assert_eq!(process.words, given);
    }
    inert(vetgate_subject::masked_command(&process.words));
    let (pid, listed) = in_ps(&format!("    7     3 {}", given.join(" "))).expect("it is listed");
    assert_eq!((pid, listed.parent), (7, 3));
    assert!(listed.words.iter().eq(line.split_whitespace()));
    // Neither may panic on what no system would print.
    drop((in_proc(bytes, bytes), in_ps(name)));
    Some(())
}

/// A launch line, one word to a line.
pub(super) fn line_version(bytes: &[u8]) -> Option<()> {
    let line = words(text(bytes)?);
    let origin = Origin::of_command(&line);
    assert!(origin.is_exact != Some(true) || origin.version.is_some() || is_bundle(&line));
    let name = origin.server.as_ref()?.as_str().rsplit('/').next()?;
    let arguments = [format!("--{name}=9.9.9"), format!("{name}:9.9.9")];
    let longer = [&line[..], &arguments].concat();
    if is_fetched(&line) && is_fetched(&longer) {
        origin.version.iter().for_each(inert);
        let again = Origin::of_command(&longer);
        assert_eq!((again.version, again.is_exact), (origin.version, origin.is_exact));
    }
    Some(())
}

fn is_bundle(line: &[String]) -> bool {
    vetgate_command::parse(line).is_ok_and(|it| matches!(it.target, Target::Bundle { .. }))
}

fn is_fetched(line: &[String]) -> bool {
    vetgate_command::parse(line).is_ok_and(|it| matches!(it.target, Target::Fetched { .. }))
}
