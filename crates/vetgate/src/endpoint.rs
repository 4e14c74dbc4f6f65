//! The optional model endpoint. Whatever it says can only tighten.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::Value;
use vetgate_augment::{Augmenter, Endpoint};
use vetgate_model::text::one_line;
use vetgate_model::{Confidence, Finding, ItemKey, Level};
use vetgate_state::Workspace;

use crate::console;

pub(crate) const OPINION_RULE: &str = "model-opinion";
const HEADING: &str = "Options for a second opinion";
const KEY_VARIABLE: &str = "VETGATE_MODEL_KEY";
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Args, Default)]
pub(crate) struct Model {
    /// Ask this OpenAI-compatible endpoint for a second opinion, which can only tighten
    #[arg(long, value_name = "URL", requires = "model", help_heading = HEADING)]
    model_url: Option<String>,
    /// The model to ask. A key is read from VETGATE_MODEL_KEY
    #[arg(long, value_name = "NAME", requires = "model_url", help_heading = HEADING)]
    model: Option<String>,
}

impl Model {
    /// `None` unless an endpoint is named.
    pub(crate) fn augmenter(&self, workspace: &Workspace) -> Result<Option<Augmenter>> {
        let (Some(url), Some(model)) = (self.model_url.clone(), self.model.clone()) else {
            return Ok(None);
        };
        let key =
            workspace.host.variable(KEY_VARIABLE).filter(|key| !key.is_empty()).map(str::to_owned);
        let endpoint = Endpoint { url, model, key, timeout: PATIENCE };
        Ok(Some(Augmenter::new(endpoint, workspace.places.state.join("opinions"))?))
    }

    /// A warning for each item that the model takes for poisoned, or gives no answer on.
    pub(crate) fn suspicions<'v>(
        &self,
        workspace: &Workspace,
        items: impl Iterator<Item = (Option<&'v ItemKey>, &'v Value)>,
    ) -> Result<Vec<Finding>> {
        let Some(augmenter) = self.augmenter(workspace)? else { return Ok(Vec::new()) };
        console::with_progress(|progress| {
            let mut findings = Vec::new();
            for (key, definition) in items {
                progress(&format!(
                    "Asking the model about {}",
                    one_line(key.map_or("a document", |it| &it.name), 80)
                ));
                let message = match augmenter.suspicion(definition) {
                    Ok(None) => continue,
                    Ok(Some(reason)) => format!("the model takes it for poisoned: {reason}"),
                    Err(error) if error.is_fatal() => bail!("{error}"),
                    // Poison could be what keeps the model from answering.
                    Err(error) => format!("the model gave no opinion on it: {error}"),
                };
                findings.push(Finding {
                    id: vetgate_scan::finding_id(
                        OPINION_RULE,
                        key,
                        "",
                        &vetgate_sign::canonical_json(definition),
                    ),
                    rule: OPINION_RULE.to_owned(),
                    level: Level::Warning,
                    confidence: Some(Confidence::Low),
                    item: key.cloned(),
                    pointer: String::new(),
                    span: None,
                    message,
                    excerpt: String::new(),
                });
            }
            cache_warning(&augmenter).iter().for_each(|it| progress(it));
            Ok(findings)
        })
    }
}

pub(crate) fn cache_warning(augmenter: &Augmenter) -> Option<String> {
    let problem = augmenter.cache_problem()?;
    Some(format!("warning: the answers are not kept for next time: {problem}"))
}
