//! Asking a model about the tools that inference is unsure of. Off unless an endpoint is named.

use anyhow::{Result, bail};
use vetgate_catalog::Entry;
use vetgate_model::ItemKind;
use vetgate_model::risk::{Claims, Confidence};
use vetgate_model::text::one_line;
use vetgate_risk::Profile;

use crate::console;
use crate::context::Context;
use crate::endpoint::{Model, cache_warning};

impl Model {
    /// One place for each entry, or none at all.
    pub(super) fn opinions(
        &self,
        context: &Context,
        entries: &[Entry<'_>],
        profiles: &[Profile],
    ) -> Result<Vec<Option<(Claims, String)>>> {
        let Some(augmenter) = self.augmenter(&context.workspace)? else { return Ok(Vec::new()) };
        console::with_progress(|progress| {
            let ask = |(entry, profile): (&Entry<'_>, &Profile)| {
                if entry.kind != ItemKind::Tool || profile.confidence() > Confidence::Low {
                    return Ok(None);
                }
                let name = one_line(&profile.key.name, 80);
                progress(&format!("Asking the model about {name}"));
                match augmenter.opinion(&serde_json::from_str(&entry.json)?) {
                    Ok(opinion) => Ok(Some((opinion.claims, opinion.reason))),
                    Err(error) if error.is_fatal() => bail!("{error}"),
                    Err(error) => {
                        progress(&format!(
                            "warning: no opinion on {name}, so inference stands: {error}"
                        ));
                        Ok(None)
                    }
                }
            };
            let opinions = entries.iter().zip(profiles).map(ask).collect();
            cache_warning(&augmenter).iter().for_each(|it| progress(it));
            opinions
        })
    }
}
