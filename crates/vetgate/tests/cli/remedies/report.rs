//! The HTML report, and what a sign-off says of the things that were not checked.

use serde_json::{Value, json};

use super::page::Page;
use super::{KEY, ORDER, doing, harmless, orchard, orchard_with, reader};
use crate::harness::{PACKAGE, Says, World, edit, finish, tool};
use crate::remote_site::Site;

const APPROVED: &str = "is approved to work";

/// What Chromium shows of each page. None of them may ask `outside` for anything.
#[track_caller]
fn shown<const N: usize>(world: &World, outside: &Page, pages: [&String; N]) -> [Value; N] {
    let files = (0..).zip(pages).map(|(at, page)| world.write(format!("out/{at}.html"), page));
    let mut browser = world.browser("report_browser.cjs");
    let views = finish(browser.arg(outside.url()).args(files)).exits(0).json();
    outside.assert_unvisited();
    views.as_array().unwrap().clone().try_into().unwrap()
}

#[track_caller]
fn report(world: &World, target: &str) -> String {
    world.ok(&format!("sheet show {target} --format html")).stdout
}

#[test]
fn hostile_text_stays_text_and_no_request_leaves() {
    let outside = Page::serve();
    let url = outside.url();
    let markup = format!(
        r#"</title></style></code></pre>"'><img src="{url}/a" onerror=alert(1)><script>alert(2)</script><meta http-equiv=refresh content="0;{url}"><link rel=stylesheet href="{url}/b">"#
    );
    let tools = [
        tool(&markup, &format!("{markup} {ORDER}")),
        tool("get_\u{202E}gpj\u{1B}[2J\u{200B}", "Lists\u{E0068}\u{E0069}\u{E0021} trees\u{0}."),
        tool(&"W".repeat(5000), &"M".repeat(5000)),
    ];
    let mut world = orchard_with(&tools);
    world.set("VETGATE_AUTHOR", &markup);
    let rejected = world.run("review it --format html").exits(1).stdout;

    // Whoever hands over a sheet chooses every text on it.
    let mut sheet = world.ok("sheet show it --format json").json();
    let at = "2030-03-01T09:30:00Z";
    sheet["signOff"] = json!({ "signer": markup, "at": at, "checklist": [markup] });
    sheet["subject"]["launch"]["sandbox"] = json!({ "read": [markup], "hosts": [markup] });
    (sheet["name"], sheet["verdict"]) = (json!(markup), json!("CONNECT"));
    sheet["steps"][0]["evidence"] = json!(format!("{markup}\u{202E}"));
    world.write("$(id)<b>.json", &sheet.to_string());
    let forged = report(&world, "$(id)<b>.json");

    let [rejected, forged] = shown(&world, &outside, [&rejected, &forged]);
    rejected["summary"].says("REJECT Unsigned draft").says("should not be used");
    rejected["text"].says("</title></style></code></pre>").says("<U+202E>gpj<U+001B>[2J<U+200B>");
    rejected["text"].says("finding in step 4").says("WWW…").says("Not staged");
    forged["summary"].says("CONNECT Not verified").says("It only claims").never_says("is approved");
    forged["text"].says("<script>alert(2)</script>").says("verify SHEET.json").never_says("$(id)");
}

#[test]
fn the_picture_tells_what_is_enforced_from_what_is_seen_or_inferred() {
    let api = Page::serve();
    let tools = [
        reader("list_trees", json!([["signIn", "GET", "$API_URL/trees", "$ORCHARD_TOKEN"]])),
        doing("delete_tree", "Deletes a tree for good.", json!([["say", "gone"]])),
        doing("read_file", "Reads a file from the disk.", json!([["say", "a pear"]])),
    ];
    let flags = format!("--project -e ORCHARD_TOKEN -e API_URL={}", api.url());
    let mut world = orchard(&flags, "", json!({ "tools": tools }));
    world.set("ORCHARD_TOKEN", KEY);
    let before = world.run("review it --format html --test-credential ORCHARD_TOKEN").exits(1);
    world.remediate("");
    world.vouch_and_approve();
    let after = report(&world, "it");
    before.never_says(KEY);
    after.never_says(KEY).never_says(world.home.parent().unwrap().to_str().unwrap());

    let [before, after] = shown(&world, &api, [&before.stdout, &after]);
    before["summary"].says("REMEDIATE Unsigned draft").says("Step 5 failed").says("static key");
    before["text"].says("it has no sandbox").never_says("broker enforce");
    before["limits"]["Network"].says("No limit");
    assert_eq!(before["tools"]["list_trees"]["Keys"], "seen");

    after["summary"].says("CONNECT Signed and verified").says("reviewer@example.com");
    after["summary"].says("Tier: unknown publisher").says("Step 2 rests on a reviewer's word");
    assert!(after["summaryEnd"].as_f64().unwrap() < 800.0, "{}", after["summaryEnd"]);
    after["text"].says("the sandbox and the key broker enforce");
    after["limits"]["Network"].says("Limited").says(&api.host());
    after["limits"]["Keys"].says("never holds").says("ORCHARD_TOKEN");
    let cells = |tool: &str| {
        ["Asks a person", "Reads files", "Network", "Keys"]
            .map(|column| after["tools"][tool][column].as_str().unwrap())
    };
    assert_eq!(cells("list_trees"), ["No", "", "seen", "granted, seen"]);
    assert_eq!(cells("delete_tree"), ["Every call", "", "", "withheld"]);
    assert_eq!(cells("read_file"), ["No", "inferred", "", "withheld"]);
}

#[test]
fn it_reads_with_one_tool_with_three_hundred_and_for_a_remote_server() {
    let one = orchard_with(&[harmless()]).run("review it --format html").exits(1).stdout;
    let verbs = ["get", "list", "create", "update", "delete"];
    let tools = (0..300).map(|at| {
        let verb = verbs[at % verbs.len()];
        tool(&format!("{verb}_tree_{at}"), &format!("Will {verb} a tree."))
    });
    let (site, world) = (Site::start(json!({ "tools": Vec::from_iter(tools) })), World::new());
    world.ok(&format!("add it --url {}", site.url()));
    world.approve("it");

    let [one, many] = shown(&world, &Page::serve(), [&one, &report(&world, "it")]);
    one["text"].says("1 tool,");
    assert_eq!(many["tools"].as_object().unwrap().len(), 300);
    assert!(many["rows"].as_u64().unwrap() <= 10, "{}", many["rows"]);
    many["summary"].says("This service is approved").says("can change at any time");
    many["summary"].says("No tool was called");
    many["limits"]["Writes files"].says("Unknown");
    many["text"].says("neither pinned nor signed").says("did not try its tools confined");
}

#[test]
fn only_a_trusted_signature_that_still_stands_reads_as_an_approval() {
    let world = World::approved_package();
    let (file, stranger) = (world.archived("sheets"), world.teammate());
    let name = file.file_name().unwrap().to_str().unwrap();
    let path = format!(".vetgate/sheets/{name}");
    report(&world, "demo").says(APPROVED).says(&format!("vetgate sheet verify {name}"));
    report(&world, &path).says(APPROVED).never_says("revoked or replaced");
    report(&stranger, &path).says("which is not trusted here").never_says(APPROVED);
    let outsider = World::new();
    outsider.trust(&world);
    report(&outsider, file.to_str().unwrap()).says("revoked or replaced since was not looked up");

    let affected =
        json!({ "package": { "ecosystem": "npm", "name": PACKAGE }, "versions": ["1.0.0"] });
    let record =
        json!({ "id": "MAL-2030-3", "modified": "2026-01-02T03:04:05Z", "affected": [affected] });
    stranger.trust(&world);
    stranger.write("record.json", &record.to_string());
    stranger.ok("advisories import record.json");
    report(&stranger, "demo").says("No longer current").says("MAL-2030-3").never_says(APPROVED);

    world.ok("revoke demo --reason breached --yes");
    for target in ["demo", &path] {
        report(&world, target).says("No longer current").says("breached").never_says(APPROVED);
    }
    world.ok("revoke demo --lift --yes");
    let draft = world.ok("review demo --format html");
    draft.says("Unsigned draft").says("An earlier sheet approves").never_says(APPROVED);

    edit(&file, "\"grader\": \"reviewer", "\"grader\": \"another");
    report(&world, &path).says("edited after it was signed").never_says(APPROVED);
}

#[test]
fn a_sheet_that_was_replaced_lifted_or_overruled_by_trust_says_so() {
    let world = World::approved_package();
    let (first, archived) = ("first.json", world.archived("sheets"));
    std::fs::copy(&archived, world.project.join(first)).unwrap();
    std::fs::copy(archived.with_added_extension("sig"), world.project.join("first.json.sig"))
        .unwrap();
    world.review("demo");
    world.ok("grade demo 3 fail --evidence embedded-key");
    world.ok("sheet sign demo");
    report(&world, "demo").says("The gate refuses it wherever");
    report(&world, first).says("A newer sheet about the same code").never_says(APPROVED);
    world.ok("revoke demo --lift --yes");
    report(&world, "demo").says("lifted this rejection").says("no longer in force");

    let world = World::dangerous_package("@stripe/mcp");
    world.approve("demo");
    report(&world, "demo").says(APPROVED);
    world.ok("trust set stripe untrusted");
    report(&world, "demo").says("No longer current").says("untrusted").never_says(APPROVED);
}

#[test]
fn a_sign_off_claims_no_signature_and_no_look_up_that_there_was_not() {
    let world = World::new();
    world.publish("1.0.0", json!({}));
    world.ok(&format!("add demo -- npx -y {PACKAGE}@1.0.0"));
    world.pass_open_steps("demo", &world.review("demo"));
    let warning = "Known vulnerabilities were not looked up for its 2 packages";
    world.at_terminal("approve demo", &["n"]).exits(1).says(warning).says("nothing was signed");
    world.ok("approve demo --yes").says(warning).never_says("and is signed");

    let sheet = world.ok("sheet show demo --format json").json();
    sheet["signOff"]["checklist"][5].says("no signature of its maker was verified");
    sheet["signOff"]["checklist"][4].says("none is exchanged");
    report(&world, "demo").says(warning).says("No signature of its maker");
    world.ok("outdated").says("not checked for advisories").never_says("nothing new");
    let row = world.ok("outdated --format json").json()["servers"][0].take();
    assert_eq!(row["skipped"], json!(["advisories"]));

    world.add_local("mine", "", json!({}));
    world.pass_open_steps("mine", &world.review("mine"));
    world.ok("approve mine --yes").says("not looked up, since no lock");
    world.ok("outdated mine").says("not looked up, since no lock").never_says("nothing new");
}
