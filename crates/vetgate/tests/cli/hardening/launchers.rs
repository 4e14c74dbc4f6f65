//! A gate behind a launcher, such as `npx`, that is killed.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::harness::{Background, VETGATE, World, eventually};

#[test]
fn a_gate_ends_with_any_of_its_launchers_though_its_input_stays_open() {
    let world = World::attached(json!({}));
    // A command that is not its last keeps a shell from replacing itself.
    for script in [r#""$0" run demo; exit"#, r#"sh -c '"$0" run demo; exit' "$0"; exit"#] {
        let mut shell = world.program("sh");
        shell.args(["-c", script, VETGATE]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let log = tempfile::NamedTempFile::new().unwrap();
        let mut launcher = Background(shell.stderr(log.reopen().unwrap()).spawn().unwrap());
        let mut input = launcher.0.stdin.take().unwrap();
        let mut output = BufReader::new(launcher.0.stdout.take().unwrap());
        writeln!(input, "{}", json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" })).unwrap();
        assert!(output.read_line(&mut String::new()).unwrap() > 0);
        eventually("the server runs", || !world.processes().is_empty());
        drop(launcher);
        world.assert_no_process_stays();
        eventually("the gate says why it ends", || {
            std::fs::read_to_string(&log).unwrap().contains("that started the gate has ended")
        });
        drop(input);
    }
}
