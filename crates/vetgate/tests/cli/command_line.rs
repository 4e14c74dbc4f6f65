//! What every command does alike: help, colour, width, pipes, Ctrl-C and errors.

use std::fs::File;
use std::io::Read;
use std::process::Stdio;

use serde_json::json;

use crate::harness::{Background, Says, VETGATE, World, eventually, files_under, finish};

/// Commands that print a table or a sheet, in a world with one approved server.
const PRINTING: [&str; 9] = [
    "help",
    "review --help",
    "status",
    "sheet show demo",
    "classify demo",
    "explain",
    "log",
    "trust list",
    "signers",
];

#[test]
fn help_is_grouped_and_each_way_to_ask_ends_in_examples() {
    let world = World::new();
    for line in ["help", "--help", "-h"] {
        world.ok(line).says("Review and approve: review Start").never_says("remote-bridge");
    }
    for line in ["help pending allow", "pending allow --help", "pending allow -h"] {
        world
            .ok(line)
            .says("Examples:")
            .says("vetgate pending allow 3fa9")
            .never_says("deny --all");
    }
    world.ok("--version").says(env!("CARGO_PKG_VERSION"));
}

#[test]
fn colour_is_for_a_terminal_that_wants_it() {
    let mut world = World::approved();
    world.set("TERM", "xterm");
    for line in ["help", "review --help", "sheet show demo", "nonsense"] {
        world.at_terminal(line, &[]).says("\x1b[");
        world.run(line).never_says("\x1b");
    }
    for (name, value) in [("NO_COLOR", "1"), ("TERM", "dumb")] {
        world.set(name, value);
        for line in PRINTING.into_iter().chain(["nonsense"]) {
            world.at_terminal(line, &[]).never_says("\x1b");
        }
        world.unset(name);
    }
}

#[test]
fn tables_and_help_fit_a_narrow_terminal() {
    let mut world = World::approved();
    world.set("COLUMNS", "40");
    for line in PRINTING {
        let text = world.ok(line).stdout;
        // A command stays on one line, so that it can be copied.
        let prose = text.lines().filter(|it| !it.contains("vetgate "));
        let wide = Vec::from_iter(prose.filter(|it| it.chars().count() > 40));
        assert_eq!(wide, [""; 0], "{line}");
    }
}

#[test]
fn a_reader_that_has_left_is_no_error_and_ends_what_would_go_on_for_ever() {
    let world = World::approved();
    world.write(".cursor/mcp.json", r#"{"mcpServers": {"a": {"command": "npx", "args": ["a"]}}}"#);
    let others = ["--version", "completions bash", "man", "log --follow", "discover . --watch"];
    for line in PRINTING.into_iter().chain(others) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let child = world.vetgate(line).stdout(writer).stderr(Stdio::piped()).spawn();
        let (mut child, mut said) = (Background(child.unwrap()), String::new());
        eventually(line, || child.0.try_wait().unwrap().is_some());
        child.0.stderr.take().unwrap().read_to_string(&mut said).unwrap();
        assert_eq!(child.0.wait().unwrap().code(), Some(0), "{line}: {said}");
        said.never_says("error").never_says("panicked");
    }
}

#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let world = World::approved();
    for line in PRINTING {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let output = world.vetgate(line).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{line}");
        String::from_utf8(output.stderr).unwrap().says("Free some space");
    }
}

#[test]
fn control_c_ends_a_review_with_its_server_and_records_nothing() {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use rustix::process::{Pid, Signal, kill_process_group};

    let world = World::new();
    world.write(
        "mute/server.js",
        "process.title = process.argv[1] + ' up'; setInterval(() => {}, 1000);",
    );
    world.ok("add mute -- node mute/server.js");
    // A shell has its background jobs ignore the signal, and the tests may be one.
    let mut review = world.program("env");
    review.args(["--default-signal=INT", VETGATE, "review", "mute", "--timeout", "600"]);
    let mut review = Background(review.process_group(0).stderr(Stdio::null()).spawn().unwrap());
    eventually("the server runs", || world.processes().iter().any(|it| it.contains(" up")));
    kill_process_group(Pid::from_child(&review.0), Signal::INT).unwrap();
    assert_eq!(review.0.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    world.assert_no_process_stays();
    assert_eq!(files_under(&world.state.join("drafts")), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn each_mistake_ends_with_the_next_step() {
    let world = World::new();
    world.write("junk.txt", "junk");
    world.write("tools.json", &json!([{ "name": "a", "inputSchema": {} }]).to_string());
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (line, step) in [
        ("list", "You may want: vetgate status"),
        ("nonsense", "For every command: vetgate help"),
        ("add x npx -y y", "vetgate add NAME -- npx -y PACKAGE"),
        ("grade demo 2 pass", "For example: vetgate grade time 2 pass"),
        ("secret", "For example: vetgate secret set"),
        ("review nobody", "vetgate add NAME -- COMMAND"),
        (&format!("review --url http://{closed}/mcp"), "Check the address"),
        ("classify nowhere.json", "vetgate tools NAME"),
        ("classify .", "Name a file"),
        ("classify tools.json --call a --arguments x", "vetgate help classify"),
        ("discover nowhere", "check the path"),
        ("advisories import nowhere", "Check that path"),
        ("gateway restore junk.txt", "vetgate help gateway restore"),
        ("pending show", "vetgate help pending show"),
    ] {
        let said = world.run(line).exits(2).stderr;
        said.trim_end().lines().next_back().unwrap().to_owned().says(step);
    }
}

#[test]
fn a_saved_list_is_judged_as_its_server_is() {
    let world = World::dangerous("");
    world.write("tools.json", &world.ok("tools demo").stdout);
    let rated = |target| world.run(&format!("classify {target} --format json")).json();
    assert_eq!(rated("tools.json"), rated("demo"));
    rated("demo").says("delete_cluster");
    world.run("classify --format sarif -- node demo/server.js").says("vetgate tools");
    world.run("classify tools.json --format sarif").never_says("vetgate tools");
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let world = World::new();
    let complete = |words: &str| {
        let script = format!(
            r#"source <("$0" completions bash); COMP_WORDS=(vetgate {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _vetgate vetgate "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}""#
        );
        finish(world.program("bash").args(["-c", &script, VETGATE])).exits(0).stdout
    };
    assert_eq!(complete("rem"), "remove remediate\n");
    assert_eq!(complete("pending al"), "allow\n");
    assert_eq!(complete("allow-build --with"), "--withdraw\n");
    assert_eq!(complete("scan --format s"), "sarif\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        world.ok(&format!("completions {shell}")).says("remediate").never_says("read-code");
    }
}

#[test]
fn man_shows_a_page_for_each_command() {
    let world = World::new();
    world.ok("man manual/man1");
    let show = |page: &str| {
        let mut man = world.program("man");
        finish(man.args(["--warnings", "-M", "manual", page]).env("MANWIDTH", "200")).exits(0)
    };
    show("vetgate").says("Review and approve vetgate-review(1)").never_says("warning");
    let page = show("vetgate-gateway-key-issue");
    page.says("--days").says("vetgate gateway key issue build-agent").never_says("warning");
}
