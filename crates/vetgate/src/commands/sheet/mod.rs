pub(super) mod validity;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;
use vetgate_gate::Case;
use vetgate_model::{self as model, SHEET_VERSION, Verdict};
use vetgate_report::briefing::Validity;
use vetgate_report::{sheet_html, sheet_markdown, sheet_text};
use vetgate_review::{Draft, briefing};
use vetgate_state::{Signed, Trust, read_sheet};
use vetgate_subject::is_consistent;

use super::check::SignersFile;
use crate::context::Context;
use crate::options::{Consent, Output, Server};
use crate::signing::{FollowUp, KeyChoice, archive_sheet};
use crate::{Answer, console};

#[derive(Subcommand)]
pub(crate) enum Sheet {
    /// Print a server's newest sheet, or the sheet in a file
    Show(Show),
    /// Sign and archive a REMEDIATE or REJECT sheet
    Sign(Sign),
    /// Check that a trusted key signed these sheets as they are
    Verify(Verify),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(crate) enum SheetFormat {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

#[derive(Args)]
#[command(mut_arg("name", |it| it.value_name("NAME|FILE")))]
pub(crate) struct Show {
    #[command(flatten)]
    server: Server,
    /// How to print the sheet. html is a report to pass on
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: SheetFormat,
}

#[derive(Args)]
pub(crate) struct Sign {
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    key: KeyChoice,
    #[command(flatten)]
    follow_up: FollowUp,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Args)]
pub(crate) struct Verify {
    /// Sheet files, or servers' names [default: every archived sheet]
    #[arg(value_name = "NAME|FILE")]
    targets: Vec<String>,
    #[command(flatten)]
    signers: SignersFile,
    #[command(flatten)]
    output: Output,
}

impl Sheet {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        match self {
            Self::Show(command) => command.run(context),
            Self::Sign(command) => command.run(context),
            Self::Verify(command) => command.run(context),
        }
    }
}

pub(super) fn print_sheet(
    sheet: &model::Sheet,
    format: SheetFormat,
    validity: impl FnOnce() -> Validity,
) -> Result<()> {
    match format {
        SheetFormat::Text => console::print(&sheet_text(sheet, console::look())),
        SheetFormat::Json => console::print_json(sheet),
        SheetFormat::Markdown => console::print(&sheet_markdown(sheet)),
        SheetFormat::Html => console::print(&sheet_html(sheet, &briefing(sheet), &validity())?),
    }
}

/// A name in a config goes before a file of that name.
fn as_file<'a>(context: &Context, target: &'a str) -> Option<&'a Path> {
    let is_name = context.workspace.named(target).next().is_some();
    Some(Path::new(target)).filter(|path| !is_name && (path.is_file() || target.ends_with(".json")))
}

impl Show {
    fn run(self, context: &Context) -> Result<Answer> {
        if let Some(path) = self.server.name.as_ref().and_then(|name| as_file(context, name)) {
            let Some(sheet) = vetgate_files::read_versioned(path, SHEET_VERSION)? else {
                bail!("{}: no such file", path.display())
            };
            let checked = context.workspace.trust().and_then(|trust| read_sheet(path, &trust));
            let validity = || validity::of_file(&context.workspace, path, &sheet, &checked);
            print_sheet(&sheet, self.format, validity)?;
            if let Err(why) = checked? {
                console::say(&format!("warning: this sheet counts for nothing: it {why}"));
            }
            return Ok(Answer::Yes);
        }
        let case = context.case(&self.server)?;
        match signed_if_newest(context, &case)? {
            Some(signed) => {
                print_sheet(&signed.content, self.format, || validity::of_record(&case, signed))?;
            }
            None => {
                let sheet = context.sheet(&case, &context.draft(&case)?)?;
                print_sheet(&sheet, self.format, || validity::of_draft(&case, &sheet))?;
            }
        }
        Ok(Answer::Yes)
    }
}

pub(super) fn newest(context: &Context, case: &Case) -> Result<model::Sheet> {
    match signed_if_newest(context, case)? {
        Some(signed) => Ok(signed.content.clone()),
        None => context.sheet(case, &context.draft(case)?),
    }
}

/// The signed sheet, unless the server has been reviewed or graded here since.
fn signed_if_newest<'a>(
    context: &Context,
    case: &'a Case,
) -> Result<Option<&'a Signed<model::Sheet>>> {
    let candidate = &case.located.candidate;
    let signed =
        case.facts().standing_sheets().find(|it| candidate.fits(&it.content.subject.artifact));
    let signed_at = signed.and_then(|it| it.content.sign_off.as_ref()).map(|it| it.at);
    let decisions = context.workspace.places.decisions(&candidate.server)?;
    let last_work = |draft: Draft| decisions.iter().map(|it| it.at).fold(draft.at, Ord::max);
    let worked_at = Draft::read(&context.workspace.places, candidate)?.map(last_work);
    Ok(signed.filter(|_| worked_at <= signed_at))
}

impl Sign {
    fn run(self, context: &Context) -> Result<Answer> {
        let case = context.case(&self.server)?;
        let mut sheet = context.sheet(&case, &context.draft(&case)?)?;
        if sheet.outcome.verdict == Verdict::Connect {
            console::say(&format!(
                "A CONNECT sheet needs its checklist: {}",
                case.located.command("approve", "")
            ));
            return Ok(Answer::No);
        }
        self.follow_up.apply(&mut sheet)?;
        let Some(signer) = self.key.signer(context, self.consent)? else { return Ok(Answer::No) };
        archive_sheet(context, &case, sheet, Vec::new(), signer).map(|()| Answer::Yes)
    }
}

impl Verify {
    fn run(self, context: &Context) -> Result<Answer> {
        let (trust, paths) = (self.signers.trust(context)?, self.paths(context)?);
        if paths.is_empty() {
            bail!(
                "there is no signed sheet to verify; `vetgate approve` and `vetgate sheet sign` make them"
            );
        }
        let (mut rows, mut is_all_valid) = (Vec::new(), true);
        for path in paths {
            let (is_valid, message) = verify(&path, &trust);
            is_all_valid &= is_valid;
            if !self.output.is_json() {
                console::print_line(&format!("{} {message}", path.display()))?;
            }
            rows.push(json!({ "file": path.display().to_string(), "valid": is_valid, "message": message }));
        }
        if self.output.is_json() {
            console::print_json(&json!({ "sheets": rows }))?;
        }
        Ok(Answer::from_yes(is_all_valid))
    }

    fn paths(&self, context: &Context) -> Result<Vec<PathBuf>> {
        let (workspace, mut paths) = (&context.workspace, Vec::new());
        for archive in workspace.archives().iter().filter(|_| self.targets.is_empty()) {
            paths.extend(archive.all_sheets()?);
        }
        for target in &self.targets {
            match as_file(context, target) {
                Some(path) if !path.exists() => bail!("{}: no such file", path.display()),
                Some(path) => paths.push(path.to_owned()),
                None => {
                    let declared =
                        workspace.named(target).next().ok_or_else(|| workspace.unknown(target))?;
                    let Case { located, .. } = Case::open(workspace, workspace.located(declared)?)?;
                    for archive in workspace.archives() {
                        paths.extend(archive.sheets_about(&located.candidate.server)?);
                    }
                }
            }
        }
        Ok(paths)
    }
}

/// Whether the sheet holds, and words that complete "the file …".
fn verify(path: &Path, trust: &Trust) -> (bool, String) {
    match read_sheet(path, trust) {
        Ok(Ok(signed)) if is_consistent(&signed.content.subject) => {
            let (sheet, key) = (&signed.content, signed.key.fingerprint());
            let (verdict, code) = (sheet.outcome.verdict, sheet.subject.artifact.label());
            (
                true,
                format!(
                    "is a valid {verdict} sheet for {code}, signed by {} ({key})",
                    signed.signer
                ),
            )
        }
        Ok(Ok(_)) => (false, "is signed, but its digests are not those of its own text".to_owned()),
        Ok(Err(why)) => (false, why.to_string()),
        Err(error) => (false, format!("cannot be used: {error}")),
    }
}
