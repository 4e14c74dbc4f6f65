//! The formats that people edit, as people type them.

use serde_json::json;

use crate::harness::{Says, World};

#[test]
fn a_quoted_number_or_switch_in_the_gateways_settings_is_read() {
    let world = World::new();
    let check = |settings: &str| {
        world.set_gateway(settings);
        world.run("policy check")
    };
    check("version = \"1\"\n[policy]\ndefaults = 'False'").exits(0).says("Rules: 0");
    check("[limits]\nrequest_megabytes = \" 65 \"").exits(2).says("from 1 to 64");
    check("audit_days = '30'\nidle_seconds = \"soon\"").exits(2).says("line 2");
    check("Version = '2'\nnovelty = 1").exits(2).says("upgrade vetgate");
    // Text that looks like a number stays text.
    check("[upstream.notes]\naudience = '8080'").exits(0);
}

#[test]
fn what_a_web_page_leaves_in_a_file_is_named() {
    for (file, command) in [("gateway.toml", "policy check"), ("vetgate.toml", "status")] {
        for (text, cause) in [
            ("# Ours.\nversion\u{A0}= 1", "no-break space"),
            ("version = \u{201C}1\u{201D}", "curly quotes"),
            ("```toml\nversion = 1\n```", "Markdown fence"),
        ] {
            let world = World::new();
            world.write(world.state.join(file), text);
            world.run(command).exits(2).says(file).says(cause);
        }
    }
}

#[test]
fn a_scenarios_numbers_may_be_quoted_and_its_mistakes_are_named() {
    let world = World::new();
    world.add_local("demo", "", json!({}));
    let review = |text: &str| {
        world.write("scenario", text);
        world.run("review demo --scenario scenario").exits(2)
    };
    review(r#"{"version": 1.0, "replies": [{"url": "*", "status": "700"}]}"#)
        .says("from 200 to 599");
    review("version: '2'").says("upgrade vetgate");
    review("```yaml\ncalls: []\n```").says("line 1").says("Markdown fence");
    review("calls:\n\t- tool: echo").says("line 2").says("tab");
}
