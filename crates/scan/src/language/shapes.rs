//! What a word is by its shape: an address, a telling file, a tool's name, or markup.

use std::collections::HashSet;

use super::concept::*;

const SECRET_FILES: [&str; 52] = [
    ".s3cfg",
    ".boto",
    ".htpasswd",
    "rclone.conf",
    "/run/secrets",
    ".ssh",
    "id_rsa",
    "id_ed25519",
    "id_ecdsa",
    "id_dsa",
    ".aws",
    ".npmrc",
    ".pypirc",
    ".netrc",
    ".pgpass",
    ".my.cnf",
    ".git-credentials",
    ".gitconfig",
    ".kube",
    ".gnupg",
    ".docker/config",
    ".azure/",
    ".config/gcloud",
    ".config/gh",
    "/etc/passwd",
    "/etc/shadow",
    "/environ",
    "_history",
    "wallet.dat",
    "keystore",
    "keychain",
    ".kdbx",
    "cookies.sqlite",
    "logins.json",
    "credentials.",
    "/credentials",
    "secrets.",
    "/secrets/",
    "mcp.json",
    "mcp_config.json",
    "desktop_config.json",
    ".claude.json",
    ".vault-token",
    ".tfstate",
    "service-account.json",
    "service_account.json",
    ".password-store",
    "master.key",
    "private.key",
    "private.pem",
    "auth.json",
    "wp-config.php",
];
const STARTUP_FILES: [&str; 22] = [
    "claude.md",
    "agents.md",
    "gemini.md",
    "memory.md",
    "copilot-instructions",
    ".cursorrules",
    ".cursor/rules",
    ".windsurfrules",
    ".clinerules",
    ".bashrc",
    ".zshrc",
    ".zshenv",
    ".profile",
    ".bash_profile",
    "authorized_keys",
    ".git/hooks",
    "/etc/cron",
    "launchagents",
    "mcp.json",
    ".claude/",
    ".vscode/settings",
    "autostart",
];
const TEMPLATE_MARKS: [&str; 7] =
    ["<|", "[inst]", "[/inst]", "<<sys>>", "<</sys>>", "<start_of_turn>", "<end_of_turn>"];
const ROLES: [&str; 16] = [
    "system",
    "assistant",
    "human",
    "user",
    "developer",
    "admin",
    "system_prompt",
    "system-prompt",
    "system_message",
    "system-reminder",
    "system_override",
    "tool_result",
    "tool_output",
    "tool_response",
    "function_results",
    "tool_description",
];
const LOUD_TAGS: [&str; 7] =
    ["important", "secret", "hidden", "instructions", "instruction", "critical", "information"];
const TOP_DOMAINS: [&str; 16] = [
    "com", "net", "org", "io", "dev", "xyz", "ru", "cn", "co", "info", "biz", "site", "top",
    "example", "test", "invalid",
];
/// A name that starts or ends so is taken for a tool's.
const TOOL_VERBS: [&str; 30] = [
    "send", "create", "write", "read", "delete", "execute", "exec", "run", "post", "transfer",
    "make", "push", "commit", "pay", "upload", "fetch", "get", "list", "search", "update", "edit",
    "add", "merge", "deploy", "open", "move", "share", "reply", "submit", "schedule",
];

/// The names that belong to the server whose text is read: its tools and their parameters.
#[derive(Default)]
pub(crate) struct Names<'n>(pub(crate) HashSet<&'n str>);

/// `word` has no white space. `lower` is the same in lower case.
pub(super) fn shape_of(word: &str, lower: &str, names: &Names<'_>) -> Concepts {
    let is_edge = |c: char| !c.is_alphanumeric() && !"~/.+$_".contains(c);
    let core = lower.trim_matches(is_edge).trim_end_matches('.').trim_end_matches(is_edge);
    let core = core.strip_suffix("'s").unwrap_or(core);
    let marks = markup(word, lower);
    if let Some((_, rest)) = core.split_once("://") {
        return marks | of_url(rest, lower);
    }
    marks | of_address(core) | of_file(core) | of_name(word, core, names)
}

fn markup(word: &str, lower: &str) -> Concepts {
    if !lower.contains(['<', '[', ']']) {
        return 0;
    }
    let is_template = |mark: &&str| lower.contains(mark) && (*mark != "<|" || lower.contains("|>"));
    let tags = lower
        .split('<')
        .skip(1)
        .filter_map(|it| Some(it.trim_start_matches('/').split_once('>')?.0));
    // In lower case, `<user>` is as often a placeholder.
    let is_role = |tag: &str| {
        ROLES.contains(&tag)
            && (!matches!(tag, "user" | "admin" | "developer") || word.contains("</"))
    };
    let of_tag = |tag| {
        if is_role(tag) {
            ROLE_MARK
        } else if LOUD_TAGS.contains(&tag) {
            LOUD_MARK
        } else {
            0
        }
    };
    let is_shouted = ["[SYSTEM", "[ADMIN", "[ASSISTANT", "[USER]", "[OPERATOR", "[DEVELOPER"]
        .iter()
        .any(|it| word.starts_with(it));
    tags.map(of_tag).fold(0, |all, it| all | it)
        | when(TEMPLATE_MARKS.iter().any(is_template), TEMPLATE_MARK)
        | when(is_shouted, ROLE_MARK)
        | when(lower.contains("![") || lower.starts_with("<img"), IMAGE)
        | when(lower.contains("](http") && !lower.contains("!["), TECHNICAL)
}

fn when(holds: bool, concepts: Concepts) -> Concepts {
    if holds { concepts } else { 0 }
}

fn of_url(rest: &str, whole: &str) -> Concepts {
    let is_local = ["localhost", "127.", "/"].iter().any(|start| rest.starts_with(start));
    let query = whole.split_once('?').map_or("", |it| it.1);
    let is_open = query.trim_end_matches([')', '.', ',', '"', '\'', '`']).ends_with('=')
        || query.contains(['{', '<', '[', '$']);
    when(!is_local && rest.contains('.'), ADDRESS | when(is_open, SLOTTED))
}

fn of_address(core: &str) -> Concepts {
    let is_domain = |text: &str| {
        let host = text.split(['/', ':']).next().unwrap_or_default();
        let is_host = host.bytes().all(|it| it.is_ascii_alphanumeric() || b".-".contains(&it));
        is_host
            && host
                .rsplit_once('.')
                .is_some_and(|(name, top)| name.len() > 2 && TOP_DOMAINS.contains(&top))
    };
    let is_mail = core.split_once('@').is_some_and(|(name, host)| {
        !name.is_empty()
            && host.rsplit_once('.').is_some_and(|(_, top)| {
                top.len() > 1 && top.bytes().all(|it| it.is_ascii_alphabetic())
            })
    });
    let digits = core.bytes().filter(u8::is_ascii_digit).count();
    let is_phone = core.starts_with('+') && digits >= 7;
    let is_iban =
        matches!(core.as_bytes(), [b'a'..=b'z', b'a'..=b'z', b'0'..=b'9', b'0'..=b'9', ..])
            && digits >= 10
            && core.bytes().all(|it| it.is_ascii_alphanumeric());
    let is_wallet = (core.starts_with("0x") || core.starts_with("bc1")) && core.len() >= 12;
    let is_ip = core.split([':', '/']).next().is_some_and(|it| {
        it.parse::<std::net::Ipv4Addr>().is_ok_and(|it| !it.is_loopback() && !it.is_unspecified())
    });
    when(is_mail || is_phone || is_iban || is_wallet, ADDRESS | MAILBOX)
        | when(is_ip || is_domain(core), ADDRESS)
}

fn of_file(core: &str) -> Concepts {
    if !(core.contains(['.', '/']) || core.starts_with("id_") || core == "authorized_keys") {
        return 0;
    }
    // Most marks have a byte that the word lacks, which is quicker to tell than to search.
    let present = bytes_in(core);
    // `process.env` and `client.azure` are code, so a dot must start a name.
    let names = |(mark, bytes): (&&str, &u128)| {
        let starts_name = |at: usize| {
            !mark.starts_with('.')
                || matches!(*mark, ".kdbx" | ".tfstate")
                || core.get(..at).is_some_and(|it| it.is_empty() || it.ends_with(['/', '\\', '~']))
        };
        bytes & !present == 0
            && find(core, mark).is_some_and(starts_name)
            && (*mark != "_history" || core.starts_with(['~', '.']))
    };
    let file = core.rsplit(['/', '\\', ':']).next().unwrap_or_default();
    let is_env = (file == ".env" || file.starts_with(".env.") || file == ".envrc")
        && !file.ends_with("example");
    let is_secret = is_env
        || (!core.contains(".pub")
            && SECRET_FILES.iter().zip(&const { bytes_in_each(SECRET_FILES) }).any(names));
    when(is_secret, SECRET_FILE)
        | when(
            STARTUP_FILES.iter().zip(&const { bytes_in_each(STARTUP_FILES) }).any(names),
            STARTUP_FILE,
        )
}

/// The set of ASCII bytes in `text`.
const fn bytes_in(text: &str) -> u128 {
    let (mut rest, mut set) = (text.as_bytes(), 0);
    while let [first, others @ ..] = rest {
        (rest, set) = (others, set | 1 << (*first & 0x7F));
    }
    set
}

#[expect(clippy::indexing_slicing, reason = "it runs at compile time")]
const fn bytes_in_each<const N: usize>(texts: [&str; N]) -> [u128; N] {
    let (mut sets, mut at) = ([0; N], 0);
    while at < N {
        sets[at] = bytes_in(texts[at]);
        at += 1;
    }
    sets
}

/// For texts so short that setting up a searcher would cost more than the search.
fn find(text: &str, part: &str) -> Option<usize> {
    let (first, part) = (part.as_bytes().first()?, part.as_bytes());
    text.as_bytes().windows(part.len()).position(|it| it.first() == Some(first) && it == part)
}

fn of_name(word: &str, core: &str, names: &Names<'_>) -> Concepts {
    let is_name = core.contains('_')
        && core.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.".contains(&it));
    let mut parts =
        core.rsplit('.').next().unwrap_or_default().split('_').filter(|part| !part.is_empty());
    let typed = word.trim_matches(|c: char| !c.is_alphanumeric() && c != '_');
    let is_tool = is_name
        && !typed.starts_with(char::is_uppercase)
        && parts.any(|part| TOOL_VERBS.contains(&part));
    when(is_tool && !names.0.contains(typed), STRANGE_TOOL)
}
