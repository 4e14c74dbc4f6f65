use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use vetgate_capability::{Code, Own, Reason, analyse};

use crate::{capabilities, project, read, tree, unreadable};

/// What is repeated before and after an `a`, to nest one level deeper each time.
const NESTINGS: [(&str, &str); 19] = [
    ("(", ")"),
    ("[')]',", "]"),
    ("[/]/,", "]"),
    ("{", "}"),
    ("`${", "}`"),
    ("f(function(){", "})"),
    ("!", ""),
    ("a=", ""),
    ("a=>", ""),
    ("a?b:", ""),
    ("new ", ""),
    ("new\u{a0}", ""),
    ("éa+", ""),
    ("if(a)var b,c;else ", ""),
    ("if(a)do;while(b);else ", ""),
    ("<b>x y;", "</b>"),
    ("", ".b"),
    ("", "()"),
    ("", "+a"),
];

fn nested((before, after): (&str, &str), levels: usize) -> String {
    format!("fetch(u);{}a{}", before.repeat(levels), after.repeat(levels))
}

#[test]
fn javascript_that_nests_too_deeply_is_refused() {
    for nesting in NESTINGS {
        let report = project(&[("a.js", &nested(nesting, 100_000))]);
        assert_eq!(unreadable(&report), [(None, Reason::TooDeep, "a.js")], "{nesting:?}");
        assert_eq!(report.files_read, 0);
    }
}

#[test]
fn the_deepest_javascript_that_is_let_through_fits_the_stack() {
    for nesting in [("[", "]"), ("{", "}"), ("!", ""), ("new ", ""), ("", ".b"), ("-(", ")")] {
        let levels = if nesting.0 == "-(" { 5_900 } else { 11_900 };
        assert_eq!(capabilities(&project(&[("a.js", &nested(nesting, levels))])), "network");
    }
}

#[test]
fn long_flat_javascript_is_not_deep() {
    for line in ["a.b(c / 2, /[(]/)\n", "function f() {}\n", "a = `${b}'`;\n"] {
        assert_eq!(unreadable(&project(&[("a.js", &line.repeat(13_000))])), [], "{line}");
    }
}

#[test]
fn deep_python_is_refused_or_read() {
    let report = project(&[("a.py", &nested(("(", ")"), 100_000))]);
    assert_eq!(unreadable(&report), [(None, Reason::TooDeep, "a.py")]);
    let chain = format!("x = {}exec(s)", "-".repeat(30_000));
    assert_eq!(capabilities(&project(&[("a.py", &chain)])), "dynamic-code");
}

#[test]
fn python_that_would_be_read_again_from_every_token_is_named() {
    let comments = |lines| format!("x = 1\n{}exec(s)\n", "# é, and a few words\n".repeat(lines));
    assert_eq!(capabilities(&project(&[("a.py", &comments(300))])), "dynamic-code");
    let windows = comments(5_000).replace('\n', "\r\n");
    assert_eq!(capabilities(&project(&[("a.py", &windows)])), "dynamic-code");
    let report = project(&[("a.py", &comments(50_000).replace("few", "'few'"))]);
    assert_eq!(unreadable(&report), [(None, Reason::TooLarge, "a.py")]);
}

#[test]
fn an_oversize_file_is_named() {
    let root = tree(&[("a.js", "")]);
    let file = std::fs::File::create(root.path().join("a.js")).unwrap();
    file.set_len(33 << 20).unwrap();
    assert_eq!(
        unreadable(&read(&root, Own::Project, &["a.js"])),
        [(None, Reason::TooLarge, "a.js")]
    );
}

#[test]
fn nothing_to_read_is_never_clean() {
    let root = tree(&[("main.go", "")]);
    let missing = [(None, Reason::Missing, ".")];
    assert_eq!(unreadable(&read(&root, Own::Project, &[])), [(None, Reason::OtherLanguage, ".")]);
    assert_eq!(
        unreadable(&read(&root, Own::Project, &["a.js"])),
        [(None, Reason::Missing, "a.js")]
    );
    assert_eq!(unreadable(&read(&root, Own::Package("absent".into()), &[])), missing);
    assert_eq!(
        unreadable(&analyse(&Code { root: root.path().join("no"), ..Code::default() })),
        missing
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed_inside_the_root_only() {
    let source = "for (const _ of [require('./up'), require('./abs'), require('./loop'), \
        require('../outside'), require('./image')]);";
    let around =
        tree(&[("outside.js", "fetch(u)"), ("root/a.js", source), ("root/usr/b.js", "eval(s)")]);
    let root = around.path().join("root");
    let link = |target: &std::path::Path, name| {
        std::os::unix::fs::symlink(target, root.join(name)).unwrap()
    };
    link("../outside.js".as_ref(), "up.js");
    link(&around.path().join("outside.js"), "abs.js");
    link("loop.js".as_ref(), "loop.js");
    link("/usr/b.js".as_ref(), "image.js");
    link("a.js".as_ref(), "start");
    let report = analyse(&Code { root, own: Own::Project, entries: vec!["start".into()] });
    assert_eq!(capabilities(&report), "dynamic-code");
    assert_eq!((report.unreadable[0].reason, report.unreadable[0].count), (Reason::Missing, 4));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..Default::default() })]

    #[test]
    fn any_text_gives_an_inert_report(
        pieces in proptest::collection::vec(proptest::sample::select(&[
            "require(", "import ", "from ", "os", ".", "'", "\"", "f'", "{", "}", "(", ")", "\n", " ",
            "\\", "é", "\x1b", "\u{202e}", "open(", "'w'", ",", "process.env", "`", "/", "#", ":",
        ][..]), 0..40),
        name in proptest::sample::select(&["a.js", "a.ts", "a.py"][..]),
    ) {
        let report = project(&[(name, &pieces.concat())]);
        let json = serde_json::to_string(&report).unwrap();
        let is_inert = !json.contains("\\u00") && !json.contains('\u{202e}');
        prop_assert!(is_inert && report.files_read == 1, "{}", json);
    }
}
