//! Flaws in MCP tooling that are known without a service or an import.

use vetgate_model::Ecosystem;

use crate::range::{Event, Range};
use crate::record::{Affected, Record};
use crate::{Listed, Match, Severity};

/// A critical flaw in every release of a package before `fixed`.
struct Flaw {
    ecosystem: Ecosystem,
    package: &'static str,
    fixed: &'static str,
    id: &'static str,
    cve: &'static str,
    summary: &'static str,
}

const FLAWS: [Flaw; 2] = [
    Flaw {
        ecosystem: Ecosystem::Npm,
        package: "mcp-remote",
        fixed: "0.1.16",
        id: "GHSA-6xpm-ggf7-wc3p",
        cve: "CVE-2025-6514",
        summary: "A remote server can run commands on this machine through its sign-in address",
    },
    Flaw {
        ecosystem: Ecosystem::Npm,
        package: "@modelcontextprotocol/inspector",
        fixed: "0.14.1",
        id: "GHSA-7f8r-222p-6f5g",
        cve: "CVE-2025-49596",
        summary: "The Inspector's proxy starts programs for any caller, a web page included",
    },
];

/// The built-in advisories that affect `package`.
pub fn built_in(package: &Listed) -> Vec<Match> {
    let is_named = |it: &&Flaw| it.ecosystem == package.ecosystem && it.package == package.name;
    let records = FLAWS.iter().filter(is_named).map(Flaw::record);
    records
        .filter(|record| record.affects(package.ecosystem, &package.version) == Some(true))
        .map(|record| record.matched(package))
        .collect()
}

impl Flaw {
    fn record(&self) -> Record {
        let events = vec![Event::Introduced("0".to_owned()), Event::Fixed(self.fixed.to_owned())];
        let ranges = vec![Range { semver: true, events }];
        Record {
            id: self.id.to_owned(),
            aliases: vec![self.cve.to_owned()],
            summary: self.summary.to_owned(),
            affected: vec![Affected { severity: Severity::Critical, ranges, versions: Vec::new() }],
            ..Record::default()
        }
    }
}
