//! What holds the server as a whole. A sandbox confines a process, so its tools share these limits.

use vetgate_model::text::some_of;
use vetgate_model::{ArtifactKind, Guarantee, Sandbox, Sheet};

use super::{Tone, name};
use crate::briefing::{Area, Briefing};

const MOST_ITEMS: usize = 8;
const NOT_PROVEN: &str = "The review could not confirm that its sandbox holds it to:";

pub(super) const AREAS: [Area; 5] =
    [Area::Reads, Area::Writes, Area::Hosts, Area::Keys, Area::Programs];

pub(super) struct Limits {
    pub is_confined: bool,
    pub title: &'static str,
    pub caption: &'static str,
    /// In the order of [`AREAS`].
    pub each: Vec<Limit>,
    /// What it reached for before any call. Empty if nothing.
    pub at_start: String,
}

pub(super) struct Limit {
    pub area: Area,
    pub hold: Hold,
    pub text: &'static str,
    pub items: Vec<String>,
    pub left_out: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hold {
    Blocked,
    Limited,
    Partly,
    Open,
    /// It happens on someone else's machine.
    Unknown,
}

impl Hold {
    pub(super) fn word(self) -> &'static str {
        match self {
            Self::Blocked => "Blocked",
            Self::Limited => "Limited",
            Self::Partly => "In part",
            Self::Open => "No limit",
            Self::Unknown => "Unknown",
        }
    }

    pub(super) fn tone(self) -> Tone {
        match self {
            Self::Blocked | Self::Limited => Tone::Good,
            Self::Partly => Tone::Warn,
            Self::Open => Tone::Bad,
            Self::Unknown => Tone::Quiet,
        }
    }
}

impl Area {
    pub(super) fn title(self) -> &'static str {
        match self {
            Self::Reads => "Reads files",
            Self::Writes => "Writes files",
            Self::Hosts => "Network",
            Self::Keys => "Keys",
            Self::Programs => "Runs code",
        }
    }

    /// An SVG path in a box of 24 by 24.
    pub(super) fn icon(self) -> &'static str {
        match self {
            Self::Reads => "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
            Self::Writes => "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3M13 20h7",
            Self::Hosts => {
                "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18"
            }
            Self::Keys => "M4 16a4 4 0 1 0 8 0a4 4 0 1 0-8 0M11 13l9-9M16 8l3 3",
            Self::Programs => "M3 5h18v14H3zM7 10l3 2l-3 2M12 15h5",
        }
    }
}

type Terms = (Hold, &'static str, Vec<String>);

impl Limits {
    pub(super) fn blocks(&self, area: &Area) -> bool {
        self.each.iter().any(|it| it.area == *area && it.hold == Hold::Blocked)
    }

    pub(super) fn blocks_any(&self) -> bool {
        AREAS.iter().any(|area| self.blocks(area))
    }

    pub(super) fn of(sheet: &Sheet, briefing: &Briefing) -> Self {
        let is_remote = matches!(sheet.subject.artifact.kind, ArtifactKind::Remote { .. });
        let sandbox = sheet.subject.launch.guards.sandbox.as_ref().filter(|_| !is_remote);
        let (title, caption) = match sandbox {
            Some(_) => (
                "Limits that the sandbox and the key broker enforce",
                "They apply whenever vetgate starts the server, and to the server as a whole: any tool can reach as far as they allow.",
            ),
            None if is_remote => (
                "Not enforced: it runs on its operator's machines",
                "vetgate decides which calls are sent, and cannot see or limit what the service then does.",
            ),
            None => (
                "Not enforced: it has no sandbox",
                "vetgate decides which calls are sent. The server's code can do all that the user who starts it can.",
            ),
        };
        let limit = |area| {
            let (hold, text, items) = match sandbox {
                Some(sandbox) => confined(area, sandbox, sheet, briefing),
                None if is_remote => remote(area, briefing),
                None => unconfined(area, briefing),
            };
            let left_out = items.len().saturating_sub(MOST_ITEMS);
            let items = items.iter().take(MOST_ITEMS).map(|it| name(it)).collect();
            Limit { area, hold, text, items, left_out }
        };
        let at_start: Vec<_> = briefing.at_start.iter().map(super::tools::attempted).collect();
        Self {
            is_confined: sandbox.is_some(),
            title,
            caption,
            each: AREAS.map(limit).into(),
            at_start: some_of(&at_start, MOST_ITEMS),
        }
    }
}

fn remote(area: Area, briefing: &Briefing) -> Terms {
    match area {
        Area::Keys if !briefing.held_keys.is_empty() => {
            (Hold::Open, "The service is sent, for all tools:", briefing.held_keys.clone())
        }
        Area::Keys => (Hold::Unknown, "Its entry sends none, but a user may log in.", Vec::new()),
        _ => (Hold::Unknown, "As far as its operator allows.", Vec::new()),
    }
}

fn unconfined(area: Area, briefing: &Briefing) -> Terms {
    let text = match area {
        Area::Reads => "Any file that the user can read.",
        Area::Writes => "Any file that the user can change.",
        Area::Hosts => "Any host.",
        Area::Keys if briefing.held_keys.is_empty() => "Any in the user's files and variables.",
        Area::Keys => {
            let text = "Any in the user's files and variables. It is given:";
            return (Hold::Open, text, briefing.held_keys.clone());
        }
        Area::Programs => "Any program, as the user.",
    };
    (Hold::Open, text, Vec::new())
}

/// A limit counts as enforced only where the gate demands the guarantee behind it.
fn confined(area: Area, sandbox: &Sandbox, sheet: &Sheet, briefing: &Briefing) -> Terms {
    let (launch, demands) = (&sheet.subject.launch, |it| sheet.conditions.relies_on.contains(&it));
    let holds_files = demands(Guarantee::FilesConfined);
    let files = |paths: Vec<String>, alone, with_more| match (holds_files, paths.is_empty()) {
        (true, true) => (Hold::Limited, alone, paths),
        (true, false) => (Hold::Limited, with_more, paths),
        (false, true) => (Hold::Partly, "The review could not confirm its sandbox.", paths),
        (false, false) => (
            Hold::Partly,
            "The review could not confirm that these keep it out of the home folder:",
            paths,
        ),
    };
    match area {
        Area::Reads => files(
            distinct(sandbox.read.iter().chain(&sandbox.write)),
            "Only its own code and data, and system libraries.",
            "Its own code and data, system libraries, and:",
        ),
        Area::Writes => files(
            sandbox.write.clone(),
            "Only its own data and temporary files.",
            "Its own data, temporary files, and:",
        ),
        Area::Hosts => {
            let hosts = distinct(launch.guards.hosts());
            let is_held = demands(Guarantee::NoNetwork) || demands(Guarantee::HostsListed);
            match (is_held, hosts.is_empty()) {
                _ if hosts.iter().any(|it| it == "*" || it.starts_with("*:")) => {
                    (Hold::Open, "Any public host, since it is granted:", hosts)
                }
                (true, true) => (Hold::Blocked, "It can open no connection.", hosts),
                (true, false) => (Hold::Limited, "Only these hosts:", hosts),
                (false, true) => (Hold::Partly, "The review could not confirm its sandbox.", hosts),
                (false, false) => (Hold::Partly, NOT_PROVEN, hosts),
            }
        }
        Area::Keys => {
            let brokered = launch.guards.credentials.iter().filter(|it| !it.inject);
            let brokered = distinct(brokered.map(|it| &it.name));
            match (briefing.held_keys.is_empty(), brokered.is_empty()) {
                (false, _) => (
                    Hold::Partly,
                    "It holds these itself, for all tools:",
                    briefing.held_keys.clone(),
                ),
                _ if !holds_files => (Hold::Partly, "It may find some in files.", Vec::new()),
                (true, true) => (Hold::Blocked, "It is given none.", brokered),
                (true, false) => (
                    Hold::Limited,
                    "It never holds these. The broker adds them, by tool:",
                    brokered,
                ),
            }
        }
        Area::Programs => match (holds_files, launch.helpers.is_empty()) {
            (false, _) => (Hold::Partly, "Whatever it runs has the same limits.", Vec::new()),
            (true, true) => (Hold::Limited, "Only inside the sandbox.", Vec::new()),
            (true, false) => {
                (Hold::Limited, "Only inside the sandbox, with:", launch.helpers.clone())
            }
        },
    }
}

fn distinct<'a>(items: impl Iterator<Item = &'a String>) -> Vec<String> {
    std::collections::BTreeSet::from_iter(items).into_iter().cloned().collect()
}
