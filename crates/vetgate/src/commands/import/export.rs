//! One file that holds sheets and revocations together with their detached signatures.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use vetgate_files::{Access, write_atomic};
use vetgate_model::text::count;
use vetgate_state::Layer;
use vetgate_state::imports::{Bundle, Cause, Kind};

use super::super::check::SignersFile;
use super::skipped_lines;
use crate::context::Context;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Export {
    /// The file to write [default: standard output]
    file: Option<PathBuf>,
    /// Export your own sheets, where there is a project
    #[arg(long)]
    user: bool,
    #[command(flatten)]
    signers: SignersFile,
}

impl Export {
    pub(in crate::commands) fn run(self, context: &Context) -> Result<Answer> {
        let workspace = &context.workspace;
        let is_project = workspace.project.is_some() && !self.user;
        let archive = workspace.archive(if is_project { Layer::Project } else { Layer::User });
        let (bundle, skipped) =
            Bundle::from_folder(&archive.folder)?.trusted_part(&self.signers.trust(context)?)?;
        skipped_lines(&skipped).iter().for_each(|line| console::say(line));
        // Importers could not tell that a revocation is missing.
        if skipped.iter().any(|it| it.cause == Cause::Damaged) {
            console::say("Nothing was exported. Restore those files as they were signed.");
            return Ok(Answer::No);
        }
        if bundle.is_empty() {
            bail!(
                "{} holds nothing that a trusted key signed; sign a sheet with: vetgate approve NAME",
                archive.folder.display()
            );
        }
        let text = console::escaped(serde_json::to_string_pretty(&bundle)? + "\n");
        match &self.file {
            Some(path) => write_atomic(path, text.as_bytes(), Access::Shared)?,
            None => console::print(&text)?,
        }
        let number = |kind| bundle.documents.iter().filter(|it| it.kind == kind).count();
        console::say(&format!(
            "Exported {} and {}. Publish the file; others take it with: vetgate import URL",
            count(number(Kind::Sheet), "sheet"),
            count(number(Kind::Revocation), "revocation")
        ));
        Ok(Answer::Yes)
    }
}
