//! `upkeep publish`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use vetgate_files::to_pretty_json;
use vetgate_state::audit::{About, Event};
use vetgate_upkeep::List;

use super::{Run, report};
use crate::options::Consent;
use crate::signing::KeyChoice;
use crate::{Answer, console};

#[derive(Args)]
pub(super) struct Publish {
    /// The bundle to write; its signature is FILE.sig [default: dist/NAME.json in the list]
    #[arg(long, short, alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Published in the bundle [default: your name, without any e-mail domain]
    #[arg(long, value_name = "NAME")]
    signed_off_by: Option<String>,
    #[command(flatten)]
    key: KeyChoice,
    #[command(flatten)]
    consent: Consent,
}

impl Publish {
    pub(super) fn run(self, run: &Run<'_>) -> Result<Answer> {
        let (list, context) = (List::lock(&run.folder)?, run.context);
        let bundle = list.bundle(run.reviewer(self.signed_off_by.as_deref()), run.today)?;
        let manifest = &bundle.manifest;
        for (name, tier) in manifest.known_publishers.iter().filter(|it| it.1.is_elevated()) {
            let stale = manifest.publishers.get(name).and_then(|it| it.staleness(run.today));
            let stale = stale.map(|why| format!(" (stale: {why})")).unwrap_or_default();
            console::say(&format!("{tier:18}  {name}{stale}"));
        }
        let question = format!("Sign off these elevated tiers as {}?", bundle.signed_off_by);
        if !context.confirm(self.consent, &question)? {
            return Ok(Answer::No);
        }
        let Some((signer, signer_name)) = self.key.signer(context, self.consent)? else {
            return Ok(Answer::No);
        };
        let usual = || run.folder.join("dist").join(format!("{}.json", manifest.name));
        let path = self.out.unwrap_or_else(usual);
        let (text, beside) = (to_pretty_json(&path, &bundle)?, path.with_added_extension("sig"));
        let (signature, key) = (signer.sign(text.as_bytes())?, signer.public_key());
        let event = Event::new("trust", "published").on(&manifest.name);
        context.audit(&About::default(), event.because(&key.fingerprint()))?;
        vetgate_state::write_pair(&path, &text, &signature)?;
        console::say(&format!(
            "To install it:\n  vetgate signers add {signer_name} '{key}'\n  vetgate trust update {}",
            path.display()
        ));
        report::print_written(&[path, beside])?;
        Ok(Answer::Yes)
    }
}
