//! What the HTML report says beyond a sheet's own fields. Crates that know more work it out.

use std::collections::BTreeMap;

/// What follows from a sheet alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Briefing {
    /// `None` for a sheet that does not record it.
    pub publisher: Option<Publisher>,
    pub is_signed_by_maker: bool,
    pub gaps: Vec<Gap>,
    /// The keys, and the stores of keys, that the server holds with no broker between.
    pub held_keys: Vec<String>,
    pub at_start: Vec<Attempt>,
    /// By the tool's name.
    pub tools: BTreeMap<String, Conduct>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Publisher {
    pub name: Option<String>,
    pub tier: String,
    /// What that tier means, and why it has it.
    pub grounds: String,
    pub warnings: Vec<String>,
}

/// Something that the review did not check.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gap {
    pub topic: &'static str,
    /// Whole sentences.
    pub text: String,
}

/// How the gate treats one tool, and what staging saw of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Conduct {
    pub asking: Asking,
    /// The keys that the broker puts in during its calls.
    pub brokered_keys: Vec<String>,
    pub attempts: Vec<Attempt>,
    /// Why staging may have missed what it does, where other tools were called.
    pub caveat: Option<&'static str>,
}

/// Which calls of a tool wait for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Asking {
    /// It cannot be called at all.
    Hidden,
    Always,
    /// The arguments decide.
    Sometimes,
    Never,
    /// It depends on a tier that the sheet does not record.
    #[default]
    Unknown,
}

/// Something that the server reached for in staging.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    pub area: Area,
    /// Such as `write ~/notes`.
    pub what: String,
    /// It has a sandbox, and that does not grant this.
    pub is_outside_sandbox: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Reads,
    Writes,
    Hosts,
    Keys,
    Programs,
}

/// What a sheet counts for on the machine that makes the report, at that time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Validity {
    pub signature: Signature,
    /// The name of the sheet's file, without its folder.
    pub file: Option<String>,
    /// Sentences on why the verdict no longer holds.
    pub lapses: Vec<String>,
    /// Other sentences on what is on record beside the sheet.
    pub remarks: Vec<String>,
    /// In UTC.
    pub day: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Signature {
    Draft,
    /// `signer` is the key's name in the list that trusts it.
    Verified {
        signer: String,
        fingerprint: String,
    },
    /// The text completes "the sheet …".
    Unverified(String),
}
