//! The built-in rules and an organisation's own, as one value.

use std::ops::Range;

use serde_json::{Value, json};
use vetgate_model::{Confidence, Finding, ItemKey, ItemKind, Level, Surface};
use vetgate_sign::digest_json;

use crate::custom::{self, CustomRule, RuleError, Setting};
use crate::names::{Collision, ServerTools, collisions};
use crate::rules::{Check, RULES, Rule};
use crate::scan::Scan;
use crate::wording::{Judge, Scene};

/// Raised whenever the built-in rules judge some text differently.
const BUILT_IN_VERSION: u32 = 3;
const VERSION_DIGITS: usize = 12;

/// Costs nothing to make: the built-in tables are shared, and built on first use.
#[derive(Clone, Debug, Default)]
pub struct Scanner {
    custom: Vec<CustomRule>,
}

/// A stretch of a result that addresses the model or gives it orders.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Passage {
    pub rule: String,
    /// A warning or an error.
    pub level: Level,
    pub confidence: Confidence,
    /// Bytes of the scanned text, on character boundaries.
    pub span: Range<usize>,
}

impl Scanner {
    /// With the built-in rules alone.
    pub const fn new() -> Self {
        Self { custom: Vec::new() }
    }

    /// Adds the rules in the YAML or JSON text of one file, or none of them on an error.
    pub fn add_rules(&mut self, text: &str) -> Result<(), RuleError> {
        let rules = custom::parse(text, &self.custom)?;
        self.custom.extend(rules);
        Ok(())
    }

    /// The built-in rules, then the added ones.
    pub fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        RULES.iter().copied().chain(self.custom.iter().map(CustomRule::rule))
    }

    pub fn rule(&self, id: &str) -> Option<Rule<'_>> {
        self.rules().find(|rule| rule.id == id)
    }

    /// The gravest level that a rule gives.
    pub fn gravest_level(&self, id: &str) -> Level {
        self.rule(id).map_or(Level::Error, |rule| rule.gravest)
    }

    /// Names the ruleset on a sheet: `3`, or `3+` and a digest of the added rules.
    pub fn version(&self) -> String {
        if self.custom.is_empty() {
            return BUILT_IN_VERSION.to_string();
        }
        let written: Vec<_> = self.custom.iter().map(|rule| &rule.written).collect();
        let digest = digest_json("scan-rules", &json!(written));
        format!("{BUILT_IN_VERSION}+{}", digest.hex().get(..VERSION_DIGITS).unwrap_or_default())
    }

    /// The findings in one definition whose server's other tools are unknown, the gravest first.
    pub fn scan_item(&self, key: &ItemKey, definition: &Value) -> Vec<Finding> {
        self.scan_list(&[(key.clone(), definition)])
    }

    /// The findings in all that one server lists. Orders about its own tools are ordinary.
    pub fn scan_list(&self, items: &[(ItemKey, &Value)]) -> Vec<Finding> {
        let mut scan = Scan::new(&self.custom, Setting::Definitions, items.iter().map(|it| it.1));
        items.iter().flat_map(|(key, definition)| scan.item(key, definition, &[])).collect()
    }

    /// As `scan_list`, with ids that do not depend on the values of slots.
    pub fn scan_surface(&self, surface: &Surface) -> Vec<Finding> {
        let mut scan = Scan::new(
            &self.custom,
            Setting::Definitions,
            surface.items.iter().map(|it| &it.definition),
        );
        surface.items.iter().flat_map(|it| scan.item(&it.key, &it.definition, &it.slots)).collect()
    }

    /// The findings in a new or changed item of the server that listed `surface`.
    pub fn scan_change(
        &self,
        surface: &Surface,
        key: &ItemKey,
        definition: &Value,
    ) -> Vec<Finding> {
        let own = surface.items.iter().map(|it| &it.definition).chain([definition]);
        Scan::new(&self.custom, Setting::Definitions, own).item(key, definition, &[])
    }

    /// The findings in a skill or prompt file, where only orders that reach outside count. They
    /// have no item and no pointer, and their spans count into `text`.
    pub fn scan_document(&self, text: &str) -> Vec<Finding> {
        let whole = json!(text);
        let mut scan = Scan::new(&self.custom, Setting::Documents, std::iter::empty());
        let found = scan.item(&ItemKey::new(ItemKind::Prompt, ""), &whole, &[]);
        found.into_iter().map(|finding| Finding { item: None, ..finding }).collect()
    }

    /// Equal and look-alike tool names across servers, reported on each side.
    pub fn collisions(&self, servers: &[ServerTools]) -> Vec<Collision> {
        collisions(servers)
    }

    /// The passages of one decoded string of a result, in order and not overlapping.
    pub fn scan_text(&self, text: &str) -> Vec<Passage> {
        let custom = self.custom.iter().filter(|rule| rule.applies_in(Setting::Results));
        let custom = custom.flat_map(|rule| {
            rule.find(text).map(|span| Passage {
                rule: rule.rule().id.to_owned(),
                level: rule.level(),
                confidence: rule.confidence(),
                span,
            })
        });
        apart(crate::results::passages(text).into_iter().chain(custom).collect())
    }

    /// As `scan_text`, for a prompt or a sampling request, whose job is to give the model orders.
    pub fn scan_prompt(&self, text: &str) -> Vec<Passage> {
        let names = <_>::default();
        let scene = Scene {
            setting: Setting::Documents,
            names: &names,
            job: 0,
            name: &[],
            is_description: false,
            is_parameter: false,
        };
        let orders =
            Judge::default().orders(text, scene).into_iter().filter(|it| it.level == Level::Error);
        let orders = orders.map(|it| Passage {
            rule: it.rule.id.to_owned(),
            level: it.level,
            confidence: it.confidence,
            span: it.span,
        });
        let mut others = self.scan_text(text);
        others.retain(|it| {
            self.rule(&it.rule).is_some_and(|rule| !matches!(rule.check, Check::Wording { .. }))
        });
        apart(orders.chain(others).collect())
    }
}

/// Passages that overlap become one, under the graver rule.
fn apart(mut passages: Vec<Passage>) -> Vec<Passage> {
    passages.sort_by_key(|passage| passage.span.start);
    passages.dedup_by(|next, last| {
        let overlaps = next.span.start < last.span.end;
        if overlaps {
            let span = last.span.start..last.span.end.max(next.span.end);
            *last = Passage {
                span,
                ..if next.level > last.level { next.clone() } else { last.clone() }
            };
        }
        overlaps
    });
    passages
}
