//! The size of each file that is read whole, and files that never end.

use std::fs::{self, File};
use std::path::PathBuf;

use super::{MIB, capped, capped_command};
use crate::harness::{Says, World, finish};

const KIB: usize = 1 << 10;
const SIGNER: &str =
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAT1ZlW+j2cSffP65jxCHsmzYe6nr2YgIw5YdXAzTK2I";

struct Case {
    /// From the project's folder.
    path: &'static str,
    command: &'static str,
    limit: usize,
    /// The smallest content that is read, and what the command then says.
    sound: Option<(&'static str, &'static str)>,
}

#[rustfmt::skip]
const CASES: &[Case] = &[
    Case { path: "vetgate.toml", command: "status", limit: 4 * MIB, sound: Some(("servers.far.url = 'https://far.example'", "far")) },
    Case { path: "../home/vetgate/gateway.toml", command: "policy check", limit: 4 * MIB, sound: Some(("policy.defaults = false", "Rules: 0")) },
    Case { path: "../home/vetgate/policies/a.cedar", command: "policy check", limit: 256 * KIB, sound: Some(("forbid (principal, action, resource);", "Files: 1")) },
    Case { path: "../home/vetgate/allowed_signers", command: "signers", limit: 4 * MIB, sound: Some(("# Nobody.", "No signer")) },
    Case { path: "../home/vetgate/trust.json", command: "trust check a/b", limit: 16 * MIB, sound: Some((r#"{"overrides": {"a": "untrusted"}}"#, "blocked")) },
    Case { path: "../home/vetgate/scan-rules/a.yaml", command: "scan list.json", limit: MIB, sound: Some(("{version: 1, rules: []}", "nothing found")) },
    Case { path: "scenario.json", command: "review --scenario scenario.json -- node list.json", limit: 16 * MIB, sound: None },
    Case { path: "record.json", command: "attest verify record.json", limit: MIB, sound: Some(("{}", "NOT valid")) },
    Case { path: "osv.json", command: "advisories import osv.json", limit: 16 * MIB, sound: None },
    Case { path: ".mcp.json", command: "discover .", limit: 64 * MIB, sound: None },
    Case { path: "../home/vetgate/grants.json", command: "grants", limit: 128 * MIB, sound: None },
    Case { path: "export.json", command: "import export.json", limit: 256 * MIB, sound: None },
    Case { path: "a.tgz", command: "attest --archive a.tgz --no-install", limit: 512 * MIB, sound: None },
];

impl Case {
    fn world(&self) -> (World, PathBuf) {
        let world = World::new();
        world.write("list.json", r#"[{"name": "echo"}]"#);
        let path = world.write(self.path, "");
        (world, path)
    }
}

fn padded(text: &str, length: usize) -> String {
    format!("{text}\n{}", " ".repeat(length - text.len() - 1))
}

#[test]
fn a_file_at_its_limit_is_read() {
    for case in CASES {
        let (Some((text, words)), (world, path)) = (case.sound, case.world()) else { continue };
        world.write(path, &padded(text, case.limit));
        capped(&world, 384, case.command).says(words);
    }
}

#[test]
fn a_file_past_its_limit_is_refused_unread() {
    for case in CASES {
        let (world, path) = case.world();
        let limit = match case.limit {
            small @ ..MIB => format!("{} KiB", small / KIB),
            large => format!("{} MiB", large / MIB),
        };
        for length in [case.limit as u64 + 1, 1 << 40] {
            File::create(&path).unwrap().set_len(length).unwrap();
            capped(&world, 96, case.command).says(&limit);
        }
    }
}

#[test]
fn a_pipe_or_a_device_in_a_files_place_is_not_opened() {
    for case in CASES {
        let (world, path) = case.world();
        fs::remove_file(&path).unwrap();
        finish(world.program("mkfifo").arg(&path)).exits(0);
        capped(&world, 96, case.command).says("not a regular file");
        fs::remove_file(&path).unwrap();
        std::os::unix::fs::symlink("/dev/zero", &path).unwrap();
        capped(&world, 96, case.command).says("not a regular file");
    }
}

#[test]
fn a_stream_that_may_be_read_is_cut_off_at_its_limit() {
    let world = World::new();
    capped(&world, 640, "classify /dev/zero").exits(2).says("256 MiB");
    capped(&world, 640, "gateway restore /dev/zero").exits(2).says("not a backup");
    let mut secret = capped_command(&world, 96, "secret set endless");
    let said = secret.stdin(File::open("/dev/zero").unwrap()).output().unwrap().stderr;
    String::from_utf8(said).unwrap().says("64 KiB");
}

#[test]
fn an_endless_file_among_the_logs_or_the_sheets_is_passed_over() {
    let world = World::approved();
    let endless = |path: PathBuf| std::os::unix::fs::symlink("/dev/zero", path).unwrap();
    endless(world.state.join("audit/20260101T000000Z-1-0123456789abcdef.jsonl"));
    capped(&world, 96, "log --verify").exits(0);

    endless(world.archived("sheets").with_extension("endless.json"));
    let entry = r#"{"command": "vetgate", "args": ["run", "demo"]}"#;
    world.write(".mcp.json", &format!(r#"{{"mcpServers": {{"demo": {entry}}}}}"#));
    capped(&world, 96, "discover .").says("CONNECT");
}

#[test]
fn a_command_does_not_write_a_file_that_the_next_could_not_read() {
    for (name, text, limit, command) in [
        ("vetgate.toml", "", 4 * MIB, &["add", "far", "--url", "https://far.example"][..]),
        ("allowed_signers", "", 4 * MIB, &["signers", "add", "colleague", SIGNER, "--yes"]),
        ("trust.json", r#"{"unset": ["NAME"]}"#, 16 * MIB, &["trust", "set", "a", "untrusted"]),
    ] {
        let world = World::new();
        let full = match text.split_once("NAME") {
            Some((start, end)) => format!("{start}{}{end}", "a".repeat(limit - text.len())),
            None => format!("#{}\n", "-".repeat(limit - 2)),
        };
        let path = world.write(world.state.join(name), &full);
        finish(capped_command(&world, 384, "").args(command))
            .exits(2)
            .says(&format!("{} MiB", limit / MIB));
        assert!(fs::read_to_string(path).unwrap() == full, "{name} was changed");
    }
}
