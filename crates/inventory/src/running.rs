//! Servers that are running, and did not come through the gate.

use std::path::Path;

use serde::Serialize;
use vetgate_model::text::one_line;
use vetgate_secrets::{fill, in_variable};
use vetgate_subject::masked_command;

use crate::Sighting;
use crate::origin::Origin;
use crate::processes::{self, Process, Processes};

const DEEPEST_ANCESTRY: usize = 64;
/// A file of such a name says nothing by itself.
const COMMON_STEMS: [&str; 6] = ["index", "main", "server", "cli", "app", "run"];

#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Running {
    pub pid: u32,
    /// The program that started it.
    pub parent: String,
    /// Its package, or its script.
    pub server: String,
    /// Without secrets.
    pub command: String,
    /// The name of an entry that starts the same code.
    pub entry: Option<String>,
}

/// Processes that run the code of one of `known`, or whose package or script is named for MCP.
pub fn running_servers(known: &[Sighting]) -> std::io::Result<Vec<Running>> {
    Ok(among(&processes::list()?, known))
}

fn program(process: &Process) -> String {
    let first = Path::new(process.words.first().map_or("", String::as_str));
    first.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `ps`, and a process that sets its own title, do not say where a word ends. So a header's name and
/// its value may have come apart, and the line is searched again as a whole.
fn without_secrets(words: &[String]) -> String {
    let line = masked_command(words);
    fill(&line, &in_variable("", &line), |_| "SECRET".to_owned()).into_owned()
}

fn among(all: &Processes, known: &[Sighting]) -> Vec<Running> {
    let ancestors = |process: &Process| {
        let parent_of = |it: &&Process| all.get(&it.parent);
        std::iter::successors(all.get(&process.parent), parent_of)
            .take(DEEPEST_ANCESTRY)
            .collect::<Vec<_>>()
    };
    let sighted = |(pid, process): (&u32, &Process)| {
        let (server, entry) = recognise(&process.words, known)?;
        let above = ancestors(process);
        // A launcher, its shell and the server count once.
        let is_counted =
            |it: &&Process| program(it) == "vetgate" || recognise(&it.words, known).is_some();
        (!above.iter().any(is_counted)).then(|| Running {
            pid: *pid,
            parent: above
                .first()
                .map_or_else(|| "no parent".to_owned(), |it| one_line(&program(it), 60)),
            server: one_line(&server, 200),
            command: one_line(&without_secrets(&process.words), 400),
            entry,
        })
    };
    all.iter().filter_map(sighted).collect()
}

fn recognise(words: &[String], known: &[Sighting]) -> Option<(String, Option<String>)> {
    let origin = Origin::of_command(words);
    let code = origin.server.as_ref().map(ToString::to_string).or(origin.local)?;
    let starts_it = |it: &&Sighting| match (&it.package, &it.local) {
        (Some(package), _) => origin.purl.as_ref().or(origin.server.as_ref()) == Some(package),
        (None, Some(local)) => {
            // A bare program, such as an editor with an MCP mode, runs for other reasons too.
            let is_file = local.contains(['/', '.']) && Path::new(local).extension().is_some();
            let stem = Path::new(local).file_stem().unwrap_or_default().to_string_lossy();
            is_file && *local == code && (local.contains('/') || !COMMON_STEMS.contains(&&*stem))
        }
        (None, None) => false,
    };
    let entry = known.iter().find(starts_it).map(|it| it.name.clone());
    // Of a path, only the file and its package count: any project may lie in a folder called `mcp`.
    let own = match code.rsplit_once("node_modules/") {
        Some((_, inside)) => inside,
        None if origin.server.is_some() => &code,
        None => code.split(" #").next()?.rsplit(['/', '\\']).next()?,
    };
    let is_sign = |part: &str| ["mcp", "modelcontextprotocol", "fastmcp"].contains(&part);
    let is_named = own.to_lowercase().split(|c: char| !c.is_ascii_alphanumeric()).any(is_sign);
    (entry.is_some() || is_named).then_some((code, entry))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_counts_once_and_only_outside_the_gate() {
        let table = [
            (1, 0, "/opt/editor/editor"),
            (
                2,
                1,
                "npm exec @acme/pear-mcp --token=s3cr3t-value --header Authorization: Bearer s3cr3t-0f-9x --header X-Api-Key: s3cr3t-7q",
            ),
            (3, 2, "node /h/.npm/_npx/1/node_modules/.bin/pear-mcp"),
            (4, 1, "/usr/bin/vetgate run --name a -- npx plum-mcp"),
            (5, 4, "node /store/node_modules/plum-mcp/index.js"),
            (6, 1, "vim mcp.json"),
            (7, 1, "node /h/mcp/site/build.js"),
            (8, 1, "python3 -m mcp_server_time"),
            (9, 9, "/h/bin/github-mcp-server stdio"),
        ];
        let process = |(pid, parent, line): (u32, u32, &str)| {
            (pid, Process { parent, words: line.split(' ').map(str::to_owned).collect() })
        };
        let found = among(&table.into_iter().map(process).collect(), &[]);
        assert_eq!(found.iter().map(|it| it.pid).collect::<Vec<_>>(), [2, 8]);
        assert!(found.iter().all(|it| it.parent == "editor" && !it.command.contains("s3cr3t")));
    }
}
