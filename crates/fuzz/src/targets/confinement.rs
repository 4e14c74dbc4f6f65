//! What is read in and around a sandbox: a container's line, its witness, and a server's errors.

#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../../sandbox/src/container/line.rs"]
mod line;
#[allow(dead_code, unreachable_pub, reason = "borrowed")]
#[path = "../../../confine/src/complaints.rs"]
mod view;

use vetgate_sandbox::{Profile, judge_witness};
use vetgate_secrets::Redactor;
use vetgate_subject::inert_line;

use self::line::{Line, mounts_in};
use self::view::View;
use crate::check::{inert, or_inert};
use crate::input::{Folder, text, words};
use crate::paths::real;

/// An engine's arguments, in which `@@` stands for the pinned image.
pub(super) fn container_line(bytes: &[u8]) -> Option<()> {
    const OPENING: &str = "--privileged --cap-add --device --network --net --pid --ipc --user \
        --userns --security-opt --volume --volumes-from --mount --env-host --use-api-socket";
    let image = format!("notes@sha256:{:064}", 0);
    let args = words(&text(bytes)?.replace("@@", &image));
    let mounts = mounts_in(&args);
    let line = or_inert(Line::read(&args, &image))?;
    assert_eq!(
        Vec::from_iter(line.mounts.iter().map(|it| (it.source.clone(), it.is_writable))),
        mounts
    );
    assert!(
        line.mounts.iter().all(|it| it.target.has_root() && !it.target.iter().any(|it| it == ".."))
    );
    let options = [&line.choosing[..], &line.passed].concat();
    for name in options.iter().filter_map(|it| it.split('=').next()) {
        assert!(
            name.starts_with("--") && !OPENING.split_whitespace().any(|it| it == name),
            "{name}"
        );
    }
    // Written anew, no value is taken for an option or for the image.
    let variables = line.variables.iter().map(|it| format!("--env={it}")).collect();
    let again = [vec!["run".into()], options, variables, vec![image.clone()], line.args.clone()];
    let again = Line::read(&again.concat(), &image).expect("it reads back");
    assert_eq!(
        (again.choosing, again.passed, again.variables, again.args),
        (line.choosing, line.passed, line.variables, line.args)
    );
    Some(())
}

/// What a witness prints in a container.
pub(super) fn witness(bytes: &[u8]) -> Option<()> {
    let (output, judge) = (text(bytes)?, |it: &str| judge_witness(it, "/decoys", 4096));
    judge(output).ok()?;
    let without = |table: usize| {
        let is_kept =
            |it: &&str| it.split(' ').next().and_then(|it| it.parse().ok()) != Some(table);
        judge(&Vec::from_iter(output.lines().filter(is_kept)).join("\n"))
    };
    // Silence proves no wall and no limit.
    assert!([0, 2, 3, 4, 5].into_iter().all(|table| without(table).is_err()));
    assert!(without(1).is_ok_and(|ignored| ignored.len() >= 3));
    let breaches = [
        "2 VETGATE_DECOY=1",
        "3 overlay / overlay rw",
        "5 eth0 0",
        "6 0 eth0",
        "7 1: 0100007F:1000 0:0 0A",
    ];
    assert!(breaches.iter().all(|it| judge(&format!("{output}\n{it}")).is_err()));
    Some(())
}

/// A confined server's errors, in which `@@` stands for the home folder.
pub(super) fn complaints(bytes: &[u8]) -> Option<()> {
    // Not in memory, since nothing under `/dev` is ever proposed.
    let folder = Folder::within("/tmp".as_ref());
    for name in ["read/a", "work/hooks/a", "keys/a", "else/a", "else/node_modules/left/a"] {
        folder.put(&format!("home/{name}"), "");
    }
    let home = real(&folder.path("home"));
    #[cfg(unix)]
    for (name, target) in [("else/keys", "../keys"), ("else/home", "..")] {
        std::os::unix::fs::symlink(target, home.join(name)).expect("room for a link");
    }
    let [read, write, hidden, frozen] =
        ["read", "work", "keys", "work/hooks"].map(|it| vec![home.join(it)]);
    let profile = Profile { read, write, hidden, frozen, ..Profile::default() };
    let (cwd, code) = (home.join("work"), Some(home.join("else/code")));
    let view = View { profile, cwd, home: Some(home.clone()), code };
    let closed = view.closed_in(&text(bytes)?.replace("@@", &home.to_string_lossy()));
    assert!(closed.len() <= 9);
    // A server chooses these words, and a person may grant what they propose.
    for (verb, place) in
        closed.iter().filter_map(|it| Some((it.verb, real(&it.remedy.as_ref()?.1))))
    {
        assert!(!home.starts_with(&place) && !place.starts_with(home.join("keys")), "{place:?}");
        assert!(verb == "reading" || !place.starts_with(home.join("work/hooks")));
        assert!(!["/proc", "/sys", "/dev"].iter().any(|it| place.starts_with(it)));
    }
    closed.first().map(drop)
}

/// A line of a server's log, in which `@@` stands for a known secret with a colour inside it.
pub(super) fn server_log(bytes: &[u8]) -> Option<()> {
    // The fuzzer learns the secret's halves, and would write them itself.
    let line = text(bytes).filter(|it| !it.contains(['Z', 'R']))?;
    let line = line.replace("@@", "Zq7vK2mw\x1B[1;31m-9tLx4Rb");
    let shown = inert_line(&line, &Redactor::new(["Zq7vK2mw-9tLx4Rb".to_owned()]));
    inert(&shown);
    assert!(!shown.contains("Zq7vK2mw") && !shown.contains("9tLx4Rb"), "{shown}");
    Some(())
}
