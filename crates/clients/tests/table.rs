//! The table, on each platform's layout.
#![expect(clippy::unwrap_used, reason = "these are tests")]

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use vetgate_clients::Platform::{self, Linux, MacOs, Windows};
use vetgate_clients::{CLIENTS, Found, Machine, Scope, find_on_machine, find_under};

const USUAL: &str = r#"{"mcpServers": {"a": {"command": "a"}}}"#;
const SERVERS: &str = r#"{"servers": {"a": {"command": "a"}}}"#;
const CODEX: &str = "[mcp_servers.a]\ncommand = 'a'\n";
const GOOSE: &str = "extensions:\n  own: {type: builtin}\n  a: {type: stdio, cmd: a}\n";
const ZED: &str = r#"{"context_servers": {"a": {"command": "a"}}}"#;

/// A file under the root, its content, and who reads it there.
const PLACES: &[(Platform, &str, &str, &str, Scope)] = &[
    (
        MacOs,
        "h/Library/Application Support/Claude/claude_desktop_config.json",
        USUAL,
        "claude-desktop",
        Scope::User,
    ),
    (
        Windows,
        "h/AppData/Local/Packages/Claude_x1/LocalCache/Roaming/Claude/claude_desktop_config.json",
        USUAL,
        "claude-desktop",
        Scope::User,
    ),
    (
        Linux,
        "h/.claude.json",
        r#"{"projects": {"/p": {"mcpServers": {"a": {"command": "a"}}}}}"#,
        "claude-code",
        Scope::User,
    ),
    (
        Linux,
        "h/.claude/plugins/cache/m/p/1.0/.mcp.json",
        r#"{"a": {"command": "a"}}"#,
        "claude-code",
        Scope::Plugin,
    ),
    (Linux, "etc/claude-code/managed-mcp.json", USUAL, "claude-code", Scope::Managed),
    (
        MacOs,
        "Library/Application Support/ClaudeCode/managed-mcp.json",
        USUAL,
        "claude-code",
        Scope::Managed,
    ),
    (Windows, "Program Files/ClaudeCode/managed-mcp.json", USUAL, "claude-code", Scope::Managed),
    (Windows, "h/.cursor/mcp.json", USUAL, "cursor", Scope::User),
    (Linux, "h/.config/Code - Insiders/User/profiles/1/mcp.json", SERVERS, "vscode", Scope::User),
    (
        Windows,
        "h/AppData/Roaming/Code/User/settings.json",
        r#"{"mcp.servers": {"a": {"command": "a"}},}"#,
        "vscode",
        Scope::User,
    ),
    (MacOs, "h/.codeium/windsurf/mcp_config.json", USUAL, "windsurf", Scope::User),
    (Linux, "h/.config/devin/mcp_config.json", USUAL, "devin", Scope::User),
    (Linux, "h/.codex/work.config.toml", CODEX, "codex", Scope::User),
    (Windows, "ProgramData/OpenAI/Codex/config.toml", CODEX, "codex", Scope::Managed),
    (Linux, "h/.gemini/extensions/e/gemini-extension.json", USUAL, "gemini-cli", Scope::Plugin),
    (MacOs, "h/.config/zed/settings.json", ZED, "zed", Scope::User),
    (Windows, "h/AppData/Roaming/Zed/settings.json", ZED, "zed", Scope::User),
    (Linux, "h/.cline/data/settings/cline_mcp_settings.json", USUAL, "cline", Scope::User),
    (
        MacOs,
        "h/Library/Application Support/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        USUAL,
        "roo",
        Scope::User,
    ),
    (
        Linux,
        "h/.continue/config.yaml",
        "mcpServers:\n- {name: a, command: a}\n",
        "continue",
        Scope::User,
    ),
    (
        Linux,
        "etc/opencode/opencode.json",
        r#"{"mcp": {"a": {"command": ["a"]}}}"#,
        "opencode",
        Scope::Managed,
    ),
    (Windows, "h/AppData/Roaming/Block/goose/config/config.yaml", GOOSE, "goose", Scope::User),
    (Linux, "h/.kiro/powers/installed/p/mcp.json", USUAL, "kiro", Scope::Plugin),
    (Linux, "h/.aws/amazonq/agents/default.json", USUAL, "amazon-q", Scope::User),
    (Linux, "h/.ai/mcp/mcp.json", USUAL, "jetbrains", Scope::User),
    (Linux, "h/.junie/mcp/mcp.json", USUAL, "junie", Scope::User),
    (Linux, "h/.copilot/mcp-config.json", USUAL, "copilot-cli", Scope::User),
    (Linux, "h/code/.github/mcp.json", USUAL, "copilot-cli", Scope::Project),
];

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn seen(found: Found) -> Vec<(&'static str, Scope, String)> {
    let entries = found.files.iter().flat_map(|file| file.read().unwrap().entries);
    entries.map(|it| (it.client.id, it.scope, it.name)).collect()
}

#[test]
fn each_clients_file_is_found_in_its_place_and_in_a_tree() {
    for (platform, path, text, client, scope) in PLACES {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        write(&root.join(path), text);
        let (home, cwd) = (Some(root.join("h")), Some(root.join("h/code")));
        let machine =
            Machine { platform: *platform, home, cwd, root: root.clone(), variables: [].into() };
        assert_eq!(seen(find_on_machine(&machine)), [(*client, *scope, "a".to_owned())], "{path}");
        assert_eq!(
            Vec::from_iter(seen(find_under(&[root])).iter().map(|it| it.0)),
            [*client],
            "{path}"
        );
    }
    let covered: BTreeSet<_> = PLACES.iter().map(|it| it.3).chain(["other"]).collect();
    assert_eq!(covered, CLIENTS.iter().map(|it| it.id).collect(), "each row needs a place above");
}

#[test]
fn the_manual_names_each_client() {
    let manual = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/discover.md");
    let manual = fs::read_to_string(manual).unwrap().replace('\n', " ");
    for client in CLIENTS.iter().filter(|it| it.id != "other") {
        assert!(manual.contains(client.name), "docs/discover.md lacks {}", client.name);
    }
}

#[test]
#[cfg(unix)]
fn a_search_skips_dependencies_and_ends_despite_a_loop() {
    let folder = tempfile::tempdir().unwrap();
    for path in ["a/b/.mcp.json", "node_modules/x/.mcp.json", ".git/.mcp.json", "a/other.json"] {
        write(&folder.path().join(path), USUAL);
    }
    std::os::unix::fs::symlink(folder.path(), folder.path().join(".cursor")).unwrap();
    assert_eq!(seen(find_under(&[folder.path().to_owned()])).len(), 1);
}
