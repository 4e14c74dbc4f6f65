//! From the text of a `vetgate.toml` to typed settings, or to an error that names the place.

use std::path::Path;

use toml_edit::Document;
use vetgate_model::text::{one_line, slip_in_line};

use super::entry::{additions, entry};
use super::gate::gate;
use super::member::{Member, Problem, is_same_setting};
use super::rule::rule;
use super::{CONFIG_VERSION, ConfigFile, Handling};
use crate::StateError;

pub(super) fn parse(path: &Path, text: &str) -> Result<ConfigFile, StateError> {
    // The parser's own rendering quotes the line, which may hold a secret.
    let document = Document::parse(text).map_err(|error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        let fix = match slip_in_line(text, before.matches('\n').count() + 1) {
            _ if error.message().contains("recursion") => "nest at most 80 levels deep",
            Some(slip) => slip,
            None => "write strings in quotes, `true` and `false` in lower case, and each key once",
        };
        Problem(error.span(), format!("not valid TOML ({}); {fix}", one_line(error.message(), 200)))
    });
    let file =
        document.and_then(|it| file(&Member { key: "", span: None, item: it.as_item() }, text));
    file.map_err(|Problem(span, problem)| {
        let before = text.get(..span.map_or(0, |span| span.start)).unwrap_or_default();
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        let line = before.matches('\n').count() + 1;
        StateError::Config { path: path.to_owned(), line, column, problem }
    })
}

fn file(root: &Member<'_>, text: &str) -> Result<ConfigFile, Problem> {
    // A later format may have keys that this one lacks, so the version speaks first.
    if let Some(version) = root.members()?.iter().find(|it| is_same_setting(it.key, "version")) {
        match version.number()? {
            CONFIG_VERSION => {}
            later if later > CONFIG_VERSION => {
                return Err(version.problem("is later than this vetgate reads; upgrade vetgate"));
            }
            _ => return Err(version.problem(&format!("must be {CONFIG_VERSION}"))),
        }
    }
    let mut file = ConfigFile::default();
    let breaks: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_of = |member: &Member<'_>| {
        let start = member.span.as_ref().map_or(0, |span| span.start);
        breaks.partition_point(|at| *at < start) + 1
    };
    for (name, member) in
        root.settings(&["version", "policy", "gate", "rules", "servers", "wrapped"])?
    {
        match name {
            "policy" => policy(&member, &mut file)?,
            "gate" => file.gate = Some(gate(&member)?),
            "rules" => {
                for (span, item) in member.tables()? {
                    let table = Member { key: member.key, span, item: &item };
                    file.rules.push((line_of(&table), rule(&table)?));
                }
            }
            "servers" => {
                for server in member.members()? {
                    file.lines.push(line_of(&server));
                    file.servers.push((server.key.to_owned(), entry(&server)?));
                }
            }
            "wrapped" => {
                for server in member.members()? {
                    file.additions.push((server.key.to_owned(), additions(&server)?));
                }
            }
            _ => {}
        }
    }
    Ok(file)
}

fn policy(table: &Member<'_>, file: &mut ConfigFile) -> Result<(), Problem> {
    const ANY_LAYER: [&str; 15] = [
        "require_approval",
        "prompt_every_start",
        "prompt_every_attach",
        "forbid_trust_upgrades",
        "forbid_yes",
        "regrade_days",
        "read_only",
        "confirm_critical",
        "follow_advice",
        "forbid_grants",
        "omit_arguments",
        "on_injection",
        "on_secret",
        "strict_flow",
        "require_advisories",
    ];
    const SYSTEM: [&str; 3] = ["exclude_user_signers", "container_sandbox", "state_dir"];
    for (name, member) in table.settings(&[&ANY_LAYER[..], &SYSTEM].concat())? {
        match name {
            "require_approval" => file.restrictions.require_approval = member.flag()?,
            "prompt_every_start" => file.restrictions.prompt_every_start = member.flag()?,
            "prompt_every_attach" => file.restrictions.prompt_every_attach = member.flag()?,
            "forbid_trust_upgrades" => file.restrictions.forbid_trust_upgrades = member.flag()?,
            "forbid_yes" => file.restrictions.forbid_yes = member.flag()?,
            "read_only" => file.restrictions.read_only = member.flag()?,
            "confirm_critical" => file.restrictions.confirm_critical = member.flag()?,
            "follow_advice" => file.restrictions.follow_advice = member.flag()?,
            "forbid_grants" => file.restrictions.forbid_grants = member.flag()?,
            "omit_arguments" => file.restrictions.omit_arguments = member.flag()?,
            "on_injection" => file.restrictions.on_injection = handling(&member)?,
            "on_secret" => file.restrictions.on_secret = handling(&member)?,
            "strict_flow" => file.restrictions.strict_flow = member.flag()?,
            "require_advisories" => file.restrictions.require_advisories = member.flag()?,
            "regrade_days" => {
                let days = u16::try_from(member.number()?).ok().filter(|days| *days > 0);
                let problem = || member.problem("must be a number of days from 1 to 65535");
                file.restrictions.regrade_days = Some(days.ok_or_else(problem)?);
            }
            "exclude_user_signers" => file.system.exclude_user_signers = member.flag()?,
            "container_sandbox" => file.system.container_sandbox = member.flag()?,
            _ => file.system.state_dir = Some(member.text()?.into()),
        }
        if SYSTEM.contains(&name) {
            file.system_keys.push(name);
        }
    }
    Ok(())
}

fn handling(member: &Member<'_>) -> Result<Handling, Problem> {
    Handling::named(&member.text()?)
        .ok_or_else(|| member.problem("must be mark, redact, hold or block"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<ConfigFile, String> {
        parse(Path::new("v.toml"), text).map_err(|error| error.to_string())
    }

    #[test]
    fn spellings_of_one_config_read_alike() {
        let clean = "version = 1\n[policy]\nrequire_approval = true\n[servers.a]\ncommand = \"npx\"\nargs = [\"b\", \"80\"]\nenv = { DEBUG = \"true\" }";
        let loose = "# note\n[Policy]\nRequire-Approval = \"TRUE\"\n[Servers.a]\nCommand = [\"npx\", \"b\", 80,]\n[Servers.a.env]\nDEBUG = true";
        let (clean, loose) = (read(clean).unwrap(), read(loose).unwrap());
        assert!(clean.restrictions.require_approval);
        assert_eq!(clean.servers[0].1.command, ["npx", "b", "80"]);
        assert_eq!((clean.restrictions, clean.servers), (loose.restrictions, loose.servers));
    }

    #[test]
    fn each_mistake_is_named_with_its_place() {
        for (text, message) in [
            ("[policy]\nrequire_aproval = true", "v.toml:2:1: `require_aproval` is not a setting"),
            (
                "[policy]\nforbid_yes = true\nforbidYes = false",
                "v.toml:3:1: `forbidYes` is set twice",
            ),
            ("[policy]\nregrade_days = 0", "v.toml:2:1: `regrade_days` must be a number of days"),
            ("new = 1\nversion = 2", "v.toml:2:1: `version` is later than this vetgate reads"),
            ("[servers.a]\nargs = []", "v.toml:1:10: `a` has no `command`"),
            ("[servers.a]\ncommand = 'x'\nargs = 'y'", "v.toml:3:1: `args` must be a list"),
            ("[servers.a]\ncommand = npx", "v.toml:2:11: not valid TOML"),
        ] {
            let error = read(text).err().unwrap();
            assert!(error.starts_with(message), "{error}");
        }
    }

    #[test]
    fn an_error_does_not_quote_a_value() {
        assert!(!read("[servers.a.env]\nKEY = hunter2hunter2").err().unwrap().contains("hunter2"));
    }
}
