//! A user's own decisions, in the format of FrootAI's `trust.json`.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use vetgate_model::text::one_line;

use crate::Tier;
use crate::narrowing::{Key, Members};

pub const OVERLAY_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overlay {
    pub tiers: BTreeMap<String, Tier>,
    /// Publishers whose decision in an overlay below this one no longer counts.
    pub unset: BTreeSet<String>,
}

/// Any other key, `policies` among them, is dropped.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Read<'a> {
    #[serde(borrow, alias = "known_publishers", alias = "KnownPublishers")]
    known_publishers: Option<Members<Key<'a>, Key<'a>>>,
    #[serde(borrow, alias = "Overrides")]
    overrides: Option<Members<Key<'a>, Key<'a>>>,
    unset: BTreeSet<String>,
    /// Other programs' overlays number their versions as they please.
    version: serde_json::Value,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Written<'a> {
    version: u32,
    known_publishers: BTreeMap<String, Tier>,
    overrides: &'a BTreeMap<String, Tier>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    unset: &'a BTreeSet<String>,
}

impl Overlay {
    /// `overrides` wins over `knownPublishers`. Of two spellings in one map, the stricter stands.
    pub fn parse(json: &str) -> Result<Self, String> {
        Self::parse_only(json, |_| true)
    }

    /// As [`Self::parse`], keeping only the publishers that are wanted. All are checked.
    pub fn parse_only(json: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Self, String> {
        Self::parse_versioned(json, is_wanted).map(|it| it.0)
    }

    /// As [`Self::parse_only`], with the version that it states.
    pub fn parse_versioned(
        json: &str,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<(Self, Option<u64>), String> {
        let read: Read<'_> =
            serde_json::from_str(json).map_err(|error| one_line(&error.to_string(), 300))?;
        let mut overlay = Self { unset: read.unset, ..Self::default() };
        overlay.unset.retain(|publisher| is_wanted(publisher));
        for Members(map) in [read.known_publishers, read.overrides].into_iter().flatten() {
            // Of a key that is written twice the last counts, as in any JSON reader.
            let mut spellings = BTreeMap::new();
            for (Key(written), Key(tier)) in &map {
                let tier: Tier =
                    tier.parse().map_err(|why| format!("`{}`: {why}", one_line(written, 80)))?;
                match normal(written) {
                    name if name.is_empty() => return Err("a publisher's name is empty".to_owned()),
                    name if is_wanted(&name) => drop(spellings.insert(written, (name, tier))),
                    _ => {}
                }
            }
            let mut tiers = BTreeMap::new();
            for (name, tier) in spellings.into_values() {
                let known = tiers.entry(name.into_owned()).or_insert(tier);
                *known = tier.min(*known);
            }
            overlay.tiers.append(&mut tiers);
        }
        Ok((overlay, read.version.as_u64()))
    }

    /// `self`, with `upper` laid over it.
    pub fn under(mut self, upper: &Self) -> Self {
        self.tiers.retain(|publisher, _| !upper.unset.contains(publisher));
        self.tiers.extend(upper.tiers.clone());
        self
    }

    pub fn to_file(&self) -> impl Serialize {
        Written {
            version: OVERLAY_VERSION,
            known_publishers: BTreeMap::new(),
            overrides: &self.tiers,
            unset: &self.unset,
        }
    }
}

fn normal(publisher: &str) -> Cow<'_, str> {
    match publisher.bytes().all(|it| it.is_ascii_graphic() && !it.is_ascii_uppercase()) {
        true => publisher.into(),
        false => publisher.trim().to_lowercase().into(),
    }
}
