//! Code that is read for what it can do, in the process that a review starts for that.

use std::fs::File;

use serde_json::{Value, json};

use super::{MIB, capped_command, lines};
use crate::harness::{Says, World};

/// Each reader's stack counts in full, so this leaves room for one, and the rest for the heap.
const STACK_MEGABYTES: usize = 512;

/// With no entry, every file of the project is read.
#[track_caller]
fn read_capped(world: &World, megabytes: usize, entries: &[&str]) -> Value {
    let code = json!({ "root": world.project, "own": "Project", "entries": entries });
    let request = File::open(world.write(world.home.join("request"), &code.to_string())).unwrap();
    let mut reader = capped_command(world, STACK_MEGABYTES + megabytes, "read-code");
    let output = reader.stdin(request).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<Value>(&output.stdout).unwrap()[0].take()
}

/// Why the file could not be read, if it could not.
#[track_caller]
fn reason(world: &World, megabytes: usize, name: &str, text: &str) -> Option<String> {
    world.write(name, text);
    let report = read_capped(world, megabytes, &[name]);
    report["unreadable"][0]["reason"].as_str().map(str::to_owned)
}

#[test]
fn code_that_is_too_large_is_reported() {
    let world = World::new();
    for (name, length) in
        [("a.js", 32 * MIB as u64 + 1), ("a.js", 1 << 40), ("a.py", 8 * MIB as u64 + 1)]
    {
        File::create(world.project.join(name)).unwrap().set_len(length).unwrap();
        read_capped(&world, 128, &[name])["unreadable"].says("too-large");
    }
    let variables = |count| lines(count, |it| format!("process.env.NAME_{it};"));
    let paths = |count| lines(count, |it| format!("require('fs').writeFileSync('/a/{it}', '');"));
    for (under, over) in [(variables(500), variables(501)), (paths(50), paths(51))] {
        assert_eq!(reason(&world, 96, "a.js", &under), None);
        assert_eq!(reason(&world, 96, "a.js", &over).unwrap(), "too-large");
    }
}

#[test]
fn code_that_is_too_deep_is_reported() {
    let world = World::new();
    let brackets = |levels| format!("x = {}a{}\n", "[\n".repeat(levels), "]\n".repeat(levels));
    let indents =
        |levels| lines(levels, |it| " ".repeat(it) + "if a:") + &" ".repeat(levels) + "a\n";
    for (name, under, over) in [
        ("a.js", brackets(11_900), [brackets(12_001), brackets(1_000_000)]),
        ("a.py", brackets(200), [brackets(201), brackets(1_000_000)]),
        ("a.py", indents(99), [indents(100), indents(3000)]),
    ] {
        assert_eq!(reason(&world, 96, name, &under), None);
        for text in over {
            assert_eq!(reason(&world, 96, name, &text).unwrap(), "too-deep");
        }
    }
}

#[test]
#[ignore = "costly"]
fn code_at_its_limit_is_read_unless_the_parser_goes_over_it_too_often() {
    let world = World::new();
    let filled = |line: &str, megabytes| line.repeat(megabytes * MIB / line.len());
    assert_eq!(reason(&world, 1536, "a.js", &filled("a.b(c, 'some text', 1);\n", 32)), None);
    assert_eq!(reason(&world, 1536, "a.py", &filled("a.b(c, 'some text', 1)\n", 8)), None);
    let comments = format!("x = 1\n{}exec(s)\n", "# a 'few' words\n".repeat(50_000));
    assert_eq!(reason(&world, 128, "a.py", &comments).unwrap(), "too-large");
}

#[test]
#[ignore = "costly"]
fn a_tree_with_too_many_files_is_reported() {
    let world = World::new();
    for number in 0..=200_000 {
        world.write(format!("{}/{number}.js", number / 1000), "");
    }
    read_capped(&world, 192, &[])["unreadable"].says("too-large");
}
