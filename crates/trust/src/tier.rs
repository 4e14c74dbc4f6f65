use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Later is more trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Tier {
    #[serde(rename = "untrusted")]
    Untrusted,
    #[serde(rename = "community")]
    Community,
    #[serde(rename = "verified-publisher")]
    Verified,
    /// The list's own first party, whoever that is. The name is the standard's.
    #[serde(rename = "first-party-ms")]
    FirstParty,
}

/// What the gate does for a tier. A missing flag is false.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TierPolicy {
    pub attach_without_prompt: bool,
    pub allow_destructive: bool,
    /// A meter's name, or `per-publisher`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metering: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub blocked_at_attach: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrustVerdict {
    BlockedUntrusted,
    UnknownPublisher,
    AttachWithPrompt,
    AttachAllowed,
}

impl Tier {
    pub const ALL: [Self; 4] = [Self::FirstParty, Self::Verified, Self::Community, Self::Untrusted];

    pub fn word(self) -> &'static str {
        match self {
            Self::Untrusted => "untrusted",
            Self::Community => "community",
            Self::Verified => "verified-publisher",
            Self::FirstParty => "first-party-ms",
        }
    }

    pub fn is_elevated(self) -> bool {
        self >= Self::Verified
    }
}

impl TierPolicy {
    /// The block held to what the standard lets `tier` have. A list may be stricter.
    pub fn capped(&self, tier: Tier) -> Self {
        let blocked_at_attach = self.blocked_at_attach || tier == Tier::Untrusted;
        Self {
            attach_without_prompt: self.attach_without_prompt
                && tier.is_elevated()
                && !blocked_at_attach,
            allow_destructive: self.allow_destructive && tier == Tier::FirstParty,
            metering: self.metering.clone().filter(|_| !blocked_at_attach),
            blocked_at_attach,
        }
    }

    /// The block with nothing that `ceiling` does not allow.
    pub(crate) fn within(self, ceiling: &Self) -> Self {
        Self {
            attach_without_prompt: self.attach_without_prompt && ceiling.attach_without_prompt,
            allow_destructive: self.allow_destructive && ceiling.allow_destructive,
            metering: self.metering.filter(|_| !ceiling.blocked_at_attach),
            blocked_at_attach: self.blocked_at_attach || ceiling.blocked_at_attach,
        }
    }
}

impl TrustVerdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::BlockedUntrusted => "blocked-untrusted",
            Self::UnknownPublisher => "unknown-publisher",
            Self::AttachWithPrompt => "attach-with-prompt",
            Self::AttachAllowed => "attach-allowed",
        }
    }
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

impl FromStr for Tier {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(tier) = Self::ALL.into_iter().find(|tier| tier.word() == text) {
            return Ok(tier);
        }
        let typed = text.trim().replace('_', "-");
        let found = Self::ALL.into_iter().find(|tier| tier.word().eq_ignore_ascii_case(&typed));
        found.ok_or("a tier is first-party-ms, verified-publisher, community or untrusted")
    }
}
