//! Every client, one row each.
//!
//! A path starts at `~`, at `${VARIABLE}` or `${VARIABLE:-default}`, at the root, or, in a
//! project, at any folder. `${APP}` is the platform's folder for applications' settings. `*` is
//! any part of a name, `**` any folders, and `{a,b}` either. Where two rows name one project file,
//! the longer path has it, and then the earlier row.

use crate::CommandShape;
use crate::Platform::{Linux, MacOs, Windows};
use crate::VariableSyntax::{
    Bare, Braced, EnvPrefixed, Input, Opencode, Percent, Predefined, Template,
};
use crate::approval::ApprovalKey::{All, ServerNames, StartsAll, StartsNamed, ToolNames};
use crate::approval::Naming;
use crate::client::{Client, Dialect, Spelling, loose, managed, plugin, project, user};
use crate::policy::PolicyKeys;

const SPELLING: Spelling = Spelling {
    shape: CommandShape::Separate,
    env: "env",
    local_kind: "stdio",
    url: "url",
    headers: "headers",
    remote_kind: "http",
};

const USUAL: Client = Client {
    id: "",
    name: "",
    dialect: Dialect::Standard,
    spelling: SPELLING,
    variables: &[],
    is_desktop: false,
    places: &[],
    servers: &["mcpServers"],
    approvals: &[],
    policy: PolicyKeys::None,
};

const WRAPPED_OR_BARE: &[&str] = &["mcpServers", "servers", ""];

#[rustfmt::skip]
pub static CLIENTS: &[Client] = &[
    Client {
        id: "claude-desktop", name: "Claude Desktop", is_desktop: true,
        places: &[
            user("${APP}/Claude/claude_desktop_config.json"),
            user("${LOCALAPPDATA}/Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json").on(Windows),
            plugin("${APP}/Claude/Claude Extensions/*/manifest.json").servers(&["server.mcp_config="]),
            plugin("${LOCALAPPDATA}/Packages/Claude_*/LocalCache/Roaming/Claude/Claude Extensions/*/manifest.json").on(Windows).servers(&["server.mcp_config="]),
            loose("claude_desktop_config.json"),
        ],
        ..USUAL
    },
    Client {
        id: "claude-code", name: "Claude Code", variables: &[Braced],
        places: &[
            user("${CLAUDE_CONFIG_DIR:-~}/.claude.json").servers(&["mcpServers", "projects.*.mcpServers"]),
            user("${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json").settings(),
            plugin("${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/cache/**/.mcp.json").servers(WRAPPED_OR_BARE),
            plugin("${CLAUDE_CONFIG_DIR:-~/.claude}/plugins/cache/**/.claude-plugin/plugin.json"),
            project(".mcp.json").servers(WRAPPED_OR_BARE),
            project(".claude-plugin/plugin.json"),
            project(".claude-plugin/marketplace.json").servers(&["plugins.*.mcpServers"]),
            project(".claude/settings{,.local}.json"),
            managed("/etc/claude-code/{managed-mcp,managed-settings,managed-settings.d/*}.json").on(Linux),
            managed("/Library/Application Support/ClaudeCode/{managed-mcp,managed-settings,managed-settings.d/*}.json").on(MacOs),
            managed("${ProgramFiles}/ClaudeCode/{managed-mcp,managed-settings,managed-settings.d/*}.json").on(Windows),
            loose("managed-mcp.json"),
        ],
        approvals: &[
            ToolNames("permissions.allow", Naming::Claude),
            All("permissions.defaultMode", "bypassPermissions"),
            StartsAll("enableAllProjectMcpServers"),
            StartsNamed("enabledMcpjsonServers"),
        ],
        policy: PolicyKeys::Matchers { allow: "allowedMcpServers", deny: "deniedMcpServers" },
        ..USUAL
    },
    Client {
        id: "cursor", name: "Cursor", is_desktop: true, variables: &[EnvPrefixed, Predefined],
        places: &[
            user("~/.cursor/mcp.json"),
            user("~/.cursor/permissions.json").settings(),
            plugin("~/.cursor/plugins/**/{mcp,.mcp}.json").servers(WRAPPED_OR_BARE),
            project(".cursor/mcp.json").servers(WRAPPED_OR_BARE),
            project(".cursor/permissions.json").settings(),
        ],
        approvals: &[ToolNames("mcpAllowlist", Naming::Joined(":"))],
        ..USUAL
    },
    Client {
        id: "vscode", name: "VS Code", is_desktop: true, variables: &[EnvPrefixed, Input, Predefined],
        servers: &["servers", "mcpServers"],
        places: &[
            user("${APP}/{Code,Code - Insiders,VSCodium}/User/{,profiles/*/}mcp.json"),
            user("${APP}/{Code,Code - Insiders,VSCodium}/User/{,profiles/*/}settings.json").servers(&["mcp.servers"]),
            user("~/.vscode-server{,-insiders}/data/{User,Machine}/mcp.json"),
            user("~/.vscode-server{,-insiders}/data/{User,Machine}/settings.json").servers(&["mcp.servers"]),
            project(".vscode/mcp.json"),
            project(".vscode/settings.json").servers(&["mcp.servers", "mcpServers"]),
            project("*.code-workspace").servers(&["settings.mcp.servers", "mcp.servers"]),
            project("{.devcontainer/,.devcontainer/*/,.}devcontainer.json").servers(&["customizations.vscode.mcp.servers", "customizations.vscode.settings.mcp.servers"]),
            managed("/etc/vscode/policy.json").on(Linux).settings(),
        ],
        approvals: &[
            All("chat.tools.global.autoApprove", "true"),
            All("chat.tools.autoApprove", "true"),
            All("settings.chat.tools.global.autoApprove", "true"),
            All("customizations.vscode.settings.chat.tools.global.autoApprove", "true"),
        ],
        policy: PolicyKeys::Matchers { allow: "ChatAllowedMcpServers", deny: "ChatDeniedMcpServers" },
        ..USUAL
    },
    Client {
        id: "windsurf", name: "Windsurf", is_desktop: true, variables: &[EnvPrefixed],
        spelling: Spelling { url: "serverUrl", ..SPELLING },
        places: &[
            user("~/.codeium/{windsurf/,windsurf-next/,}mcp_config.json"),
            project(".windsurf/{mcp,mcp_config}.json"),
            loose("mcp_config.json"),
        ],
        ..USUAL
    },
    Client {
        id: "devin", name: "Devin", variables: &[EnvPrefixed],
        places: &[user("${XDG_CONFIG_HOME:-~/.config}/devin/mcp_config.json"), project(".devin/mcp_config{,.local}.json")],
        ..USUAL
    },
    Client {
        id: "codex", name: "Codex", dialect: Dialect::Codex, servers: &["mcp_servers"],
        spelling: Spelling { headers: "http_headers", ..SPELLING },
        places: &[
            user("${CODEX_HOME:-~/.codex}/{,*.}config.toml"),
            plugin("${CODEX_HOME:-~/.codex}/plugins/**/.mcp.json").servers(WRAPPED_OR_BARE),
            project(".codex/config.toml"),
            managed("/etc/codex/{,managed_}config.toml").on(Linux),
            managed("/etc/codex/{,managed_}config.toml").on(MacOs),
            managed("${ProgramData}/OpenAI/Codex/config.toml").on(Windows),
            managed("/etc/codex/requirements.toml").on(Linux).settings(),
            managed("/etc/codex/requirements.toml").on(MacOs).settings(),
            managed("${ProgramData}/OpenAI/Codex/requirements.toml").on(Windows).settings(),
        ],
        policy: PolicyKeys::Identities("mcp_servers"),
        ..USUAL
    },
    Client {
        id: "gemini-cli", name: "Gemini CLI", dialect: Dialect::Gemini, variables: &[Braced, Bare],
        spelling: Spelling { url: "httpUrl", ..SPELLING },
        places: &[
            user("${GEMINI_CLI_HOME:-~}/.gemini/settings.json"),
            plugin("${GEMINI_CLI_HOME:-~}/.gemini/extensions/*/gemini-extension.json"),
            project(".gemini/settings.json"),
            project("gemini-extension.json"),
            managed("${GEMINI_CLI_SYSTEM_SETTINGS_PATH}"),
            managed("${GEMINI_CLI_SYSTEM_DEFAULTS_PATH}"),
            managed("/etc/gemini-cli/{settings,system-defaults}.json").on(Linux),
            managed("/Library/Application Support/GeminiCli/{settings,system-defaults}.json").on(MacOs),
            managed("${ProgramData}/gemini-cli/{settings,system-defaults}.json").on(Windows),
        ],
        approvals: &[ToolNames("tools.allowed", Naming::Gemini)],
        policy: PolicyKeys::Names { allow: "mcp.allowed", deny: "mcp.excluded" },
        ..USUAL
    },
    Client {
        id: "zed", name: "Zed", dialect: Dialect::Zed, is_desktop: true, servers: &["context_servers"],
        places: &[
            user("${XDG_CONFIG_HOME:-~/.config}/zed/settings.json").on(Linux),
            user("~/.config/zed/settings.json").on(MacOs),
            user("${APP}/Zed/settings.json").on(Windows),
            project(".zed/settings.json"),
        ],
        approvals: &[All("agent.always_allow_tool_actions", "true"), All("agent.tool_permissions.default", "allow")],
        ..USUAL
    },
    Client {
        id: "cline", name: "Cline", is_desktop: true, variables: &[EnvPrefixed],
        spelling: Spelling { remote_kind: "streamableHttp", ..SPELLING },
        places: &[
            user("${APP}/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
            user("~/.vscode-server/data/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json"),
            user("${CLINE_DIR:-~/.cline}/data/settings/cline_mcp_settings.json"),
            loose("cline_mcp_settings.json"),
        ],
        ..USUAL
    },
    Client {
        id: "roo", name: "Roo Code", is_desktop: true, variables: &[EnvPrefixed, Predefined],
        spelling: Spelling { remote_kind: "streamable-http", ..SPELLING },
        places: &[
            user("${APP}/{Code,Code - Insiders,VSCodium,Cursor,Windsurf}/User/globalStorage/{rooveterinaryinc.roo-cline,*.zoo-code}/settings/{,cline_}mcp_settings.json"),
            user("~/.vscode-server/data/User/globalStorage/{rooveterinaryinc.roo-cline,*.zoo-code}/settings/mcp_settings.json"),
            project(".roo/mcp.json"),
            loose("mcp_settings.json"),
        ],
        ..USUAL
    },
    Client {
        id: "continue", name: "Continue", dialect: Dialect::Continue, is_desktop: true, variables: &[Template],
        spelling: Spelling { remote_kind: "streamable-http", ..SPELLING },
        places: &[
            user("${CONTINUE_GLOBAL_DIR:-~/.continue}/config.{yaml,yml}"),
            user("${CONTINUE_GLOBAL_DIR:-~/.continue}/config.json").servers(&["mcpServers", "experimental.modelContextProtocolServers"]),
            user("${CONTINUE_GLOBAL_DIR:-~/.continue}/mcpServers/*.{yaml,yml,json}").servers(&["mcpServers", "="]),
            project(".continue/mcpServers/*.{yaml,yml,json}").servers(&["mcpServers", "="]),
            project(".continue/{config,agents/*,assistants/*}.{yaml,yml}"),
        ],
        ..USUAL
    },
    Client {
        id: "opencode", name: "opencode", dialect: Dialect::Opencode, variables: &[Opencode],
        spelling: Spelling { shape: CommandShape::List, env: "environment", local_kind: "local", remote_kind: "remote", ..SPELLING },
        servers: &["mcp.servers", "mcp", "mcpServers"],
        places: &[
            user("${XDG_CONFIG_HOME:-~/.config}/opencode/{opencode,config}.json{,c}"),
            user("~/.opencode/opencode.json{,c}"),
            user("${OPENCODE_CONFIG}"),
            user("${OPENCODE_CONFIG_DIR}/opencode.json{,c}"),
            project("{,.,.opencode/}opencode.json{,c}"),
            managed("/etc/opencode/opencode.json{,c}").on(Linux),
            managed("/Library/Application Support/opencode/opencode.json{,c}").on(MacOs),
            managed("${ProgramData}/opencode/opencode.json{,c}").on(Windows),
        ],
        approvals: &[All("permission", "allow"), ToolNames("permission", Naming::Joined("_"))],
        ..USUAL
    },
    Client {
        id: "goose", name: "Goose", dialect: Dialect::Goose, servers: &["extensions"],
        spelling: Spelling { shape: CommandShape::Cmd, env: "envs", url: "uri", remote_kind: "streamable_http", ..SPELLING },
        places: &[
            user("${XDG_CONFIG_HOME:-~/.config}/goose/config.yaml"),
            user("${XDG_CONFIG_HOME:-~/.config}/goose/permission.yaml").settings(),
            user("${APP}/Block/goose/{,config/}config.yaml").on(Windows),
            user("${APP}/Block/goose/{,config/}permission.yaml").on(Windows).settings(),
            plugin("~/.agents/plugins/*/.mcp.json").servers(WRAPPED_OR_BARE),
            project(".agents/plugins/*/.mcp.json").servers(WRAPPED_OR_BARE),
            loose("{,.}goose/config.yaml"),
        ],
        approvals: &[All("GOOSE_MODE", "auto"), ToolNames("user.always_allow", Naming::Joined("__"))],
        ..USUAL
    },
    Client {
        id: "kiro", name: "Kiro", is_desktop: true, variables: &[Braced],
        servers: &["mcpServers", "powers.mcpServers"],
        places: &[
            user("~/.kiro/{settings/mcp,agents/*}.json"),
            plugin("~/.kiro/powers/installed/*/mcp.json"),
            project(".kiro/{settings/mcp,agents/*}.json"),
        ],
        approvals: &[ToolNames("allowedTools", Naming::At)],
        ..USUAL
    },
    Client {
        id: "amazon-q", name: "Amazon Q", variables: &[EnvPrefixed],
        places: &[
            user("~/.aws/amazonq/{mcp,default,agents/*,cli-agents/*}.json"),
            project(".amazonq/{mcp,default,agents/*,cli-agents/*}.json"),
        ],
        approvals: &[ToolNames("allowedTools", Naming::At)],
        ..USUAL
    },
    Client {
        id: "jetbrains", name: "JetBrains AI Assistant", is_desktop: true,
        places: &[user("~/.ai/mcp/mcp.json"), project(".ai/mcp/mcp.json")],
        ..USUAL
    },
    Client {
        id: "junie", name: "Junie", is_desktop: true,
        places: &[user("~/.junie/mcp/mcp.json"), user("~/.junie/allowlist.json").settings(), project(".junie/mcp/mcp.json")],
        approvals: &[ServerNames("rules.mcpTools.rules")],
        ..USUAL
    },
    Client {
        id: "copilot-cli", name: "Copilot CLI", variables: &[Braced, Bare],
        places: &[
            user("${COPILOT_HOME:-~/.copilot}/mcp-config.json"),
            user("${COPILOT_HOME:-~/.copilot}/permissions-config.json").settings(),
            project(".github/mcp.json").servers(WRAPPED_OR_BARE),
            loose("mcp-config.json").servers(&["mcpServers", "servers"]),
        ],
        approvals: &[ServerNames("locations.*.tool_approvals")],
        ..USUAL
    },
    Client {
        id: "other", name: "another client", variables: &[Braced, EnvPrefixed, Input, Percent],
        places: &[loose("{,*.}mcp.json{,c}").servers(WRAPPED_OR_BARE), loose("mcp{_,-}servers.json").servers(WRAPPED_OR_BARE)],
        ..USUAL
    },
];
