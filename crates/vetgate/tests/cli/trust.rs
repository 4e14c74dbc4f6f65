//! Publishers' tiers at the gate and on the command line. Packages of well-known names are the
//! fixture, published under those names on the world's own registry.

use serde_json::{Value, json};

use crate::harness::{
    Client, ERAS, Era, STATUS, Says, TOOLS, World, allow, finish, script, tool, tools_with,
};

const UNCURATED: &str = "federation_trust_uncurated_attempt";

impl World {
    /// Publishes the fixture as `package`, and declares it as `demo`.
    pub(crate) fn offer(&self, package: &str, repository: &str) {
        let manifest = json!({
            "name": package, "version": "1.0.0", "bin": { "server": "server.js" },
            "repository": { "url": format!("git+https://github.com/{repository}.git") },
        });
        self.registry.publish_npm(manifest, &[("server.js", &script(json!({})))]);
        self.ok(&format!("add demo -- npx -y {package}"));
    }

    /// A system list in which `pear` is first party, and `@pear/orchard` its package.
    fn list_pear(&self, last_reviewed: &str) {
        let manifest = json!({
            "version": 1, "name": "pear", "issued": "2026-01-01T00:00:00Z",
            "policies": { "first-party-ms": { "attachWithoutPrompt": true, "metering": "in-house" } },
            "knownPublishers": { "pear": "first-party-ms", "quince": "untrusted" },
            "flags": { "plum/stone": { "reason": "a security fix went unanswered for 14 days", "since": "2026-01-01" } },
            "publishers": { "pear": { "lastReviewed": last_reviewed, "servers": ["pear/orchard"], "packages": ["pkg:npm/@pear/orchard"] } },
        });
        self.write(self.system.join("lists/pear/trust.json"), &manifest.to_string());
    }

    fn verdict(&self, subject: &str) -> String {
        let report = self.run(&format!("trust check {subject} --format json")).json();
        assert!(report["reason"].as_str().is_some_and(|it| !it.is_empty()), "{report}");
        format!("{} {}", report["tier"].as_str().unwrap(), report["verdict"].as_str().unwrap())
    }

    fn log(&self) -> Value {
        self.ok("log --format json").json()["records"].take()
    }
}

#[test]
fn azure_and_stripe_attach_silently_and_are_metered() {
    let examples = [
        ("@azure/mcp", "microsoft/mcp", "azure-aoai"),
        ("@stripe/mcp", "stripe/ai", "publisher:stripe"),
    ];
    for ((package, repository, meter), era) in examples.into_iter().zip(ERAS) {
        let world = World::new();
        world.offer(package, repository);
        let mut client = Client::start(world.vetgate("run demo"), era)
            .answering("elicitation/create", json!({}))
            .open();
        assert_eq!(client.tools(), TOOLS);
        client.assert_echoes();
        assert!(client.questions.is_empty());
        client.leave().exits(0);
        world.ok("status").says("pinned");
        let log = world.log();
        let call = log.as_array().unwrap().iter().find(|it| it["event"] == "call").unwrap();
        assert_eq!(call["meter"], meter);
        log.never_says(UNCURATED);
    }
}

#[test]
fn an_independent_server_prompts_and_is_noted_without_secrets() {
    let world = World::new();
    world.offer("indie-notes", "indie/notes");
    world.ok("add demo -- npx -y indie-notes --token=q7Lr0vXw93kzPb41Tn");
    let yes = json!({ "action": "accept", "content": { "attach": true } });
    let mut client = Client::start(world.vetgate("run demo"), Era::Legacy)
        .answering("elicitation/create", yes)
        .open();
    assert_eq!(client.tools(), [STATUS]);
    client.status();
    client.questions[0].says("indie-notes").says("unknown publisher");
    client.assert_echoes();
    world.log().says(UNCURATED).says("unknown-publisher").never_says("q7Lr0vXw93kzPb41Tn");
}

#[test]
fn a_fork_is_refused_before_anything_starts_however_it_is_launched() {
    let world = World::new();
    world.run("trust check coolhacker/azure-mcp").exits(1).says("blocked-untrusted").says("fork");
    let marker = world.project.join("started");
    for launcher in ["npx", "npm", "docker", "uvx"] {
        let path = world
            .write(format!("bin/{launcher}"), &format!("#!/bin/sh\n: > {}\n", marker.display()));
        finish(world.program("chmod").arg("+x").arg(path));
    }
    let mut world = world;
    world.set("PATH", world.project.join("bin"));
    for line in [
        "npx -y @coolhacker/azure-mcp",
        "npx -y github:coolhacker/azure-mcp",
        "docker run -i ghcr.io/coolhacker/azure-mcp:1",
        "uvx --from git+https://github.com/CoolHacker/Azure-MCP.git azure-mcp",
    ] {
        world
            .refusal(&format!("-- {line}"))
            .says("coolhacker/azure-mcp is a fork")
            .says("microsoft");
        world.run(&format!("attach --yes -- {line}")).exits(1);
    }
    assert!(!marker.exists());
    world.log().says(UNCURATED).says("blocked-untrusted");
}

#[test]
fn a_claimed_repository_can_lower_a_tier_and_never_raise_it() {
    let world = World::new();
    world.offer("cloud-helper", "microsoft/mcp");
    world.refusal("demo").says("not attached yet");
    world.review("demo")["steps"][1].says("false-repository-claim").says("proves nothing");
    world.offer("cloud-tools", "coolhacker/azure-mcp");
    world.run("attach demo --yes").exits(1).says("is a fork").never_says("Reading what it lists");
    for generic in ["someone/mcp-server", "someone/mcp", "https://github.com/someone/servers"] {
        assert_eq!(world.verdict(generic), "community unknown-publisher");
    }
}

#[test]
fn a_tier_does_not_speak_for_other_code_or_for_a_projects_arguments() {
    let world = World::new();
    world.offer("@stripe/mcp", "stripe/ai");
    for launch in [
        "demo --env NODE_OPTIONS=--inspect -- npx -y @stripe/mcp",
        "demo -- npx -y -p @stripe/mcp -p other server",
        "demo -- npx -y --registry=http://127.0.0.1:9 @stripe/mcp",
        "demo --project -- npx -y @stripe/mcp --run=./mine",
    ] {
        world.ok(&format!("add {launch}"));
        world.refusal("demo").says("not attached yet");
    }
    world.ok("add demo -- npx -y @stripe/mcp");
    world.run("run demo --unattended").exits(1).says("approval is required");
    world.refusal("demo --ask");
}

#[test]
fn an_elevated_publishers_change_is_taken_only_if_clean_and_no_riskier() {
    let world = World::new();
    world.offer("@stripe/mcp", "stripe/ai");
    world.ok("attach demo");
    let mut client = world.connect("demo", Era::Legacy);
    for (changed, is_taken) in [
        (tool("notes", "The notes tool, reworded."), true),
        (tool("list_notes", "Lists notes."), true),
        (tool("notes", "Deletes all notes."), false),
        (tool("send_note", "Sends a note."), false),
        (
            tool("notes", "The notes tool.\u{E0049}\u{E0067}\u{E006E}\u{E006F}\u{E0072}\u{E0065}"),
            false,
        ),
    ] {
        client.control(json!({ "tools": tools_with(changed.clone()) }));
        assert_eq!(
            client.tools().iter().any(|name| *name == changed["name"]),
            is_taken,
            "{changed}"
        );
    }
    world.log().says("is no riskier");
}

#[test]
fn the_users_override_wins_and_reaches_a_running_gate() {
    let world = World::new();
    world.offer("@stripe/mcp", "stripe/ai");
    let mut client = world.connect("demo", Era::Legacy);
    assert_eq!(client.tools(), TOOLS);
    world.ok("trust set Stripe untrusted");
    client.notice("notifications/tools/list_changed");
    client.status().says("your override");
    world.ok("trust unset stripe").says("verified-publisher");
    assert_eq!(world.verdict("stripe/ai"), "verified-publisher attach-allowed");

    world.ok("trust set coolhacker community");
    assert_eq!(world.verdict("coolhacker/azure-mcp"), "community attach-with-prompt");
    world.offer("@coolhacker/azure-mcp", "coolhacker/azure-mcp");
    world.ok("attach demo --yes").says("Only your override");
    world.log().says("lifted-untrusted");
}

#[test]
fn a_raised_tier_holds_at_the_gate_for_the_packages_that_evidence_lists() {
    let world = World::dangerous_package("@cloudflare/playwright-mcp");
    let deleting_asks = || {
        let mut client = world.connect_answering("demo", Era::Legacy, allow());
        assert!(!client.asks("create_note", json!({ "path": "a" })));
        assert!(client.questions.is_empty());
        client.asks("delete_note", json!({ "id": "1" }))
    };
    world.refusal("demo").says("not attached yet");
    world.ok("trust set cloudflare verified-publisher");
    assert!(deleting_asks());
    world.ok("trust set cloudflare first-party-ms");
    assert!(!deleting_asks());
    world.ok("trust unset cloudflare");
    assert!(deleting_asks());
    world.log().says("from community to verified-publisher").says("publisher:cloudflare");

    // Neither a scope nor a claimed repository ties a package to its publisher.
    for publisher in ["cloudflare", "indie"] {
        world.ok(&format!("trust set {publisher} verified-publisher"));
        world.offer(&format!("@{publisher}/notes"), &format!("{publisher}/notes"));
        world.refusal("demo").says("not attached yet");
    }
}

#[test]
fn a_first_partys_package_lends_its_tier_to_no_other_in_the_launch() {
    let world = World::new();
    for (one, other) in [("@azure/mcp", "@stripe/mcp"), ("@stripe/mcp", "@azure/mcp")] {
        world.ok(&format!("add demo -- npx -y -p {one} -p {other} server"));
        let standing = world.ok("trust check demo --format json").json();
        assert_eq!(standing["tier"], "verified-publisher");
        assert_eq!(standing["policy"]["allowDestructive"], false);
    }
}

#[test]
fn only_tiers_are_read_from_a_trust_file_or_written_to_one() {
    let world = World::new();
    let file = json!({
        "policies": { "community": { "attachWithoutPrompt": true } }, "note": "private",
        "knownPublishers": { "pear": "community", "plum": "community" }, "overrides": { "Plum ": "untrusted" },
    });
    world.write(world.home.join(".frootai/trust.json"), &format!("\u{FEFF}// mine\r\n{file}"));
    assert_eq!(world.verdict("pear/x"), "community attach-with-prompt");
    assert_eq!(world.verdict("plum/x"), "untrusted blocked-untrusted");
    world.ok("trust unset pear");
    let exported = world.ok("trust export").stdout;
    let expected =
        json!({ "version": 1, "knownPublishers": {}, "overrides": { "plum": "untrusted" } });
    assert_eq!(serde_json::from_str::<Value>(&exported).unwrap(), expected);

    let teammate = World::new();
    teammate.write("theirs.json", &exported);
    teammate.ok("trust import theirs.json");
    teammate.ok("trust list").says("plum untrusted override").says("stripe verified-publisher");
    teammate.write("theirs.json", r#"{"overrides": {"fig": "gold"}}"#);
    teammate.run("trust import theirs.json").exits(2).says("theirs.json").says("`fig`");
}

#[test]
fn policy_or_git_can_keep_a_trust_file_from_raising_anything() {
    let raising = r#"{"overrides": {"coolhacker": "verified-publisher", "stripe": "untrusted"}}"#;
    let forbidden = World::new();
    forbidden
        .write(forbidden.system.join("vetgate.toml"), "[policy]\nforbid_trust_upgrades = true\n");
    forbidden.run("trust set pear verified-publisher").exits(1).says("forbids");
    forbidden.write(forbidden.home.join(".frootai/trust.json"), raising);
    let mut tracked = World::new();
    tracked.set("FROOTAI_TRUST_FILE", tracked.write("trust.json", raising));
    finish(tracked.program("sh").args(["-c", "git init -q && git add trust.json"])).exits(0);
    for world in [forbidden, tracked] {
        for subject in ["coolhacker/azure-mcp", "stripe/ai"] {
            assert_eq!(world.verdict(subject), "untrusted blocked-untrusted");
        }
    }
}

#[test]
fn an_organisations_list_has_its_own_first_party_and_shows_when_it_is_stale() {
    let world = World::new();
    world.offer("@pear/orchard", "pear/orchard");
    world.list_pear("2999-01-01");
    assert_eq!(world.review("demo")["steps"][1]["grade"], "PASS");
    world.assert_admits("demo");
    world.log().says("in-house");
    for subject in ["quince/x", "plum/stone", "no-owner"] {
        assert_eq!(world.verdict(subject), "untrusted blocked-untrusted");
    }
    assert_eq!(world.verdict("plum/other"), "community unknown-publisher");

    world.list_pear("2020-01-01");
    for command in ["trust check pear/orchard", "trust list", "status"] {
        world.ok(command).says("stale");
    }
    world.review("demo")["steps"][1].says("OPEN").says("stale");
}

#[test]
fn evidence_is_shown_or_its_absence_explained() {
    let world = World::new();
    let found = world.ok("trust evidence Upstash --format json").json();
    assert_eq!((&found["found"], &found["tier"]), (&json!(true), &json!("verified-publisher")));
    found["content"].says("model-labelled").says("## Decision");
    let missing = world.ok("trust evidence ../indie --format json").json();
    assert_eq!(missing["found"], false);
    missing["available"].says("upstash").says("microsoft");
}

#[test]
fn a_long_list_answers_alike_whatever_becomes_of_its_index() {
    let world = World::new();
    let names = || (0..500).map(|number| format!("grower-{number:03}"));
    let listing = |name: &str| json!({ "lastReviewed": "2999-01-01", "packages": [format!("pkg:npm/@{name}/crop")] });
    let manifest = json!({
        "version": 1, "name": "long", "issued": "2026-01-01T00:00:00Z", "policies": {},
        "knownPublishers": Value::from_iter(names().map(|name| (name, "verified-publisher"))),
        "publishers": Value::from_iter(names().map(|name| (name.clone(), listing(&name)))),
    });
    let list = world.system.join("lists/long/trust.json");
    let index = list.with_extension("index");
    world.write(&list, &manifest.to_string());
    let check = |subject| world.run(&format!("trust check {subject} --format json")).json();
    let answers = || ["pkg:npm/@grower-250/crop", "grower-250", "gr0wer-250/x"].map(check);
    let right = answers();
    assert_eq!(
        (&right[0]["tier"], &right[1]["tier"]),
        (&json!("verified-publisher"), &right[0]["tier"])
    );
    right[2]["lookalike"].says("grower-250");

    let sound = std::fs::read(&index).unwrap();
    let half = sound.len() / 2;
    let zeroed = [&sound[..8000], &vec![0; sound.len() - 8000]].concat();
    for damaged in [&[], &sound[..100], &zeroed[..], &sound[half..]] {
        std::fs::write(&index, damaged).unwrap();
        assert_eq!(answers(), right);
        assert!(std::fs::read(&index).unwrap() == sound, "it is made anew");
    }

    // An edit that keeps the list's size and time.
    let modified = list.metadata().unwrap().modified().unwrap();
    world.write(&list, &manifest.to_string().replace("@grower-250/crop", "@grower-250/weed"));
    std::fs::File::options().write(true).open(&list).unwrap().set_modified(modified).unwrap();
    assert_eq!(answers()[0]["verdict"], "unknown-publisher");

    // An index that cannot be written.
    world.write(&list, &manifest.to_string());
    std::fs::remove_file(&index).unwrap();
    std::fs::create_dir(&index).unwrap();
    assert_eq!(answers(), right);
}

#[test]
fn a_reclassified_fork_asks_and_its_namesakes_are_still_refused() {
    let world = World::new();
    for subject in ["cloudflare/playwright-mcp", "pkg:npm/@cloudflare/playwright-mcp"] {
        assert_eq!(world.verdict(subject), "community attach-with-prompt");
    }
    for subject in ["cloudflare/azure-mcp", "pkg:npm/@cloudfare/playwright-mcp"] {
        assert_eq!(world.verdict(subject), "untrusted blocked-untrusted");
    }
}
