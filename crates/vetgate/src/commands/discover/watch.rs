//! Looking again and again, and telling only what is new.

use std::time::Duration;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use vetgate_inventory::{Concern, Sighting};
use vetgate_state::Workspace;
use vetgate_state::audit::{About, Event};

use super::print::{gate_word, line_about};
use super::{Discover, Format, Survey};
use crate::client_files::short;
use crate::context::{Context, host};
use crate::{Answer, console};

pub(super) fn run(discover: &Discover, context: &Context) -> Result<Answer> {
    if discover.format == Format::Sarif {
        bail!("--watch prints text or JSON lines; SARIF is one whole document");
    }
    let watcher = Watcher { context, is_json: discover.format == Format::Json };
    let (mut before, mut now) = (Survey::default(), discover.survey(&context.workspace)?);
    let mut last_failure = String::new();
    loop {
        watcher.tell(&before, &now)?;
        if console::has_reader_left() {
            return Ok(Answer::Yes);
        }
        before = now;
        now = loop {
            std::thread::sleep(Duration::from_secs(discover.interval));
            match host().and_then(|host| discover.survey(&Workspace::load(host)?)) {
                Ok(survey) => break survey,
                Err(error) if error.to_string() == last_failure => {}
                Err(error) => {
                    last_failure = error.to_string();
                    console::say(&format!("warning: {last_failure}"));
                }
            }
        };
    }
}

struct Watcher<'a> {
    context: &'a Context,
    is_json: bool,
}

impl Watcher<'_> {
    fn tell(&self, before: &Survey, now: &Survey) -> Result<()> {
        let find = |all: &'_ Survey, one: &Sighting| {
            let is_it = |it: &&Sighting| {
                (&it.file, &it.name, it.client) == (&one.file, &one.name, one.client)
            };
            let same_name: Vec<_> = all.inventory.servers.iter().filter(is_it).collect();
            // An edit above an entry moves it, and changes nothing.
            let is_same =
                same_name.iter().any(|it| Sighting { line: one.line, ..(*it).clone() } == *one);
            (!same_name.is_empty()).then_some(is_same)
        };
        for server in &now.inventory.servers {
            match find(before, server) {
                None => self.about_server("found", server)?,
                Some(false) => self.about_server("changed", server)?,
                Some(true) => {}
            }
        }
        for server in before.inventory.servers.iter().filter(|it| find(now, it).is_none()) {
            self.about_server("gone", server)?;
        }
        let is_new = |one: &&Concern| {
            !before.concerns.iter().any(|it| (&it.file, &it.message) == (&one.file, &one.message))
        };
        for concern in now.concerns.iter().filter(is_new) {
            self.print(
                "finding",
                "finding",
                concern,
                &line_about(concern, &self.context.workspace),
            )?;
        }
        Ok(())
    }

    fn about_server(&self, event: &str, server: &Sighting) -> Result<()> {
        let file = short(server.file.as_ref(), &self.context.workspace);
        if server.is_shadow() && event != "gone" {
            let about = About {
                name: server.name.clone(),
                server: server.package.clone(),
                ..About::default()
            };
            if let Err(error) =
                self.context.audit(&about, Event::new("discover", "shadow").on(&server.file))
            {
                console::say(&format!("warning: {error}"));
            }
        }
        let Sighting { name, line, launch, .. } = server;
        self.print(
            event,
            "server",
            server,
            &format!("{event}: {file}:{line}: {name} ({}) {launch}", gate_word(server)),
        )
    }

    fn print(&self, event: &str, key: &str, value: &impl Serialize, text: &str) -> Result<()> {
        let at = Timestamp::now().strftime("%FT%TZ").to_string();
        match self.is_json {
            true => console::print(&console::escaped(format!(
                "{}\n",
                json!({ "at": at, "event": event, key: value })
            ))),
            false => console::print_line(&format!("{at} {}", text.replace('\n', " "))),
        }
    }
}
