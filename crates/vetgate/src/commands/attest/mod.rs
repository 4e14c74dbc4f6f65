//! `attest`: a maintainer's signed record of the automatic checks, and verifying one.

mod archive;
mod checks;
mod files;
mod install;
mod key;
mod server;
mod verify;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use jiff::Timestamp;
use vetgate_attest::{Check, Coverage, Record, Subject, seal};
use vetgate_model::text::one_line;
use vetgate_net::Address;
use vetgate_secrets::Redactor;
use vetgate_state::audit::{About, Event};

use self::checks::Seen;
use self::key::SigningKey;
use crate::context::Context;
use crate::options::{Output, Server};
use crate::reviewing::Reviewing;
use crate::{Answer, console};

/// The options of a review that an archive's start does not take.
const NOT_FOR_ARCHIVES: [&str; 10] = [
    "name",
    "url",
    "dev",
    "user",
    "update",
    "allow_read",
    "allow_network",
    "test_credential",
    "use_login",
    "model_url",
];

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Attest {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    server: Server,
    /// An npm tarball or a wheel, in place of NAME. Words after `--` are then its arguments
    #[arg(long, value_name = "FILE", conflicts_with_all = NOT_FOR_ARCHIVES)]
    archive: Option<PathBuf>,
    /// The archive's command to start, where it has several
    #[arg(long, value_name = "NAME", requires = "archive")]
    bin: Option<String>,
    /// Only read the archive's files: download nothing, and start nothing
    #[arg(long, requires = "archive", conflicts_with = "bin")]
    no_install: bool,
    /// Resolve the version again, in place of reusing its lock
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    reviewing: Reviewing,
    /// The server's repository [default: the one that its package names]
    #[arg(long, value_name = "URL")]
    tool_url: Option<Address>,
    /// Your name in the record [default: the name on your sheets]
    #[arg(long, value_name = "NAME")]
    publisher: Option<String>,
    #[command(flatten)]
    key: SigningKey,
    /// Where the record, its badge and your public key go
    #[arg(
        long,
        short,
        alias = "output",
        value_name = "DIR",
        default_value = ".vetgate/attestations"
    )]
    out: PathBuf,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// Check a record's signature and dates. With a server or --archive, also that it is about that code
    Verify(Box<verify::Verify>),
    /// Print your public key as PEM
    Key(SigningKey),
}

/// What the checks were run on, and what they saw.
struct Checked {
    subject: Subject,
    repository: Option<String>,
    seen: Seen,
}

impl Attest {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match &self.action {
            Some(Action::Verify(command)) => return command.run(context),
            Some(Action::Key(key)) => return key.print(context),
            None => {}
        }
        // A key that cannot sign is refused before the slow part.
        let (secret, public) = self.key.load(context)?;
        let scan_date = Timestamp::now();
        let record = self.record(context, self.check(context)?, scan_date)?;
        let now = Timestamp::now().max(scan_date);
        let sealed = seal(record.body(&public, now), &secret, now)?;

        let (subject, summary) = (&record.subject, record.summary());
        let (server, digest) = (Some(subject.server.clone()), Some(subject.digest.clone()));
        let event = Event::new("attest", if summary.gate_pass { "pass" } else { "no-pass" });
        let about = About { server, subject: digest, ..About::default() };
        context.audit(&about, event.because(&public.fingerprint()))?;
        let written = files::write(&self.out, &record, &sealed, &public)?;
        if self.output.is_json() {
            console::print_json(&sealed)?;
        } else {
            console::print_line(&format!("{}: {}", subject.label(), written.message))?;
            print_checks(&record.checks)?;
        }
        console::say(&written.advice());
        Ok(Answer::from_yes(summary.red_count == 0))
    }

    fn check(&self, context: &Context) -> Result<Checked> {
        if let Some(path) = &self.archive {
            let start = archive::Start {
                bin: self.bin.as_deref(),
                words: &self.server.other,
                timeout: self.reviewing.timeout.duration(),
            };
            return archive::check(context, path, (!self.no_install).then_some(start));
        }
        let is_file = |name: &&String| {
            context.workspace.named(name).next().is_none() && PathBuf::from(name).is_file()
        };
        if let Some(file) = self.server.name.as_ref().filter(is_file) {
            bail!("{file} is a file; for a tarball or wheel: vetgate attest --archive {file}");
        }
        server::check(context, &context.case(&self.server)?, &self.reviewing, self.update)
    }

    fn record(&self, context: &Context, checked: Checked, scan_date: Timestamp) -> Result<Record> {
        let Checked { subject, repository, seen } = checked;
        let named = repository.as_deref().and_then(vetgate_provenance::repository_name);
        let named = named.map(|name| format!("https://{name}"));
        let tool_url = self.tool_url.as_ref().map(Address::to_string).or(named);
        if tool_url.is_none() {
            console::say("It names no repository; give the record one with --tool-url.");
        }
        let target = match (&self.archive, subject.archives.first()) {
            (Some(_), Some(archive)) if self.no_install => {
                format!("--no-install --archive {}", archive.file)
            }
            (Some(_), Some(archive)) => format!("--archive {}", archive.file),
            // Its arguments are the maintainer's own, and the subject's digest covers them.
            _ => format!("(a launch of {})", subject.label()),
        };
        let (scanner, drift) = (context.workspace.scanner()?, seen.drift());
        seen.findings(&drift).for_each(|it| {
            console::say(&format!("{}: {}: {}", it.level, it.rule, one_line(&it.message, 400)));
        });
        let tool_url = tool_url.unwrap_or_else(|| subject.server.as_str().to_owned());
        Ok(Record {
            publisher: one_line(self.publisher.as_deref().unwrap_or_else(|| context.author()), 120),
            tool_url: Redactor::new([]).redact(&tool_url).into_owned(),
            scan_date,
            scan_command: format!("vetgate attest {target}"),
            checks: seen.checks(&drift),
            divergences: drift.len(),
            capabilities: seen.capabilities(),
            declares_zones: seen.reading.is_some_and(|it| it.declared.blast_radius.is_some()),
            ruleset: (scanner.version(), scanner.rules().count()),
            subject,
        })
    }
}

fn print_checks(checks: &[Check]) -> Result<()> {
    let row = |check: &Check| {
        let (status, has_counts) = match check.status {
            Coverage::Ran => ("ran", true),
            Coverage::Partly => ("in part", true),
            Coverage::NotRun => ("not run", false),
        };
        let number = |it: usize| if has_counts { it.to_string() } else { "-".to_owned() };
        let (name, detail) = (one_line(&check.name, 40), one_line(&check.detail, 400));
        vec![name, status.to_owned(), number(check.errors), number(check.warnings), detail]
    };
    let (header, rows) =
        (["Check", "Status", "Errors", "Warnings", "Detail"], checks.iter().map(row));
    console::print(&vetgate_report::table(&header, &Vec::from_iter(rows), console::look()))
}
