//! The schema's facts, each named once, and their values in one request.

use std::collections::BTreeSet;
use std::fmt;

use vetgate_model::risk::Risk;
use vetgate_model::{Principal, PrincipalKind};

use crate::facts::{CallFacts, ServerFacts, TIERS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Use,
    List,
    Call,
}

impl Action {
    pub(crate) const ALL: [Self; 3] = [Self::Use, Self::List, Self::Call];

    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Use => "use",
            Self::List => "list",
            Self::Call => "call",
        }
    }
}

/// What is `None` is withheld, so a rule that reaches for it fails.
#[derive(Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) who: &'a Principal,
    pub(crate) server: &'a ServerFacts,
    pub(crate) tool: Option<&'a str>,
    pub(crate) risk: Option<&'a Risk>,
    pub(crate) arguments: Option<&'a serde_json::Value>,
}

impl<'a> Question<'a> {
    pub(crate) fn of_server(who: &'a Principal, server: &'a ServerFacts) -> Self {
        Self { who, server, tool: None, risk: None, arguments: None }
    }

    pub(crate) fn of_call(who: &'a Principal, call: &CallFacts<'a>) -> Self {
        let CallFacts { server, tool, risk, arguments } = *call;
        Self { who, server, tool: Some(tool), risk: Some(risk), arguments: Some(arguments) }
    }
}

pub(crate) enum Value<'a> {
    Text(&'a str),
    Texts(&'a BTreeSet<String>),
    /// An entity's type and id.
    Word(&'static str, &'static str),
    Rank(u8),
    Flag(bool),
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Texts(texts) => f.debug_list().entries(*texts).finish(),
            Self::Word(kind, word) => write!(f, "{kind}::{word:?}"),
            Self::Rank(rank) => rank.fmt(f),
            Self::Flag(flag) => flag.fmt(f),
        }
    }
}

/// Where in a request a fact is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Holder {
    Principal,
    Resource,
    Context,
    Risk,
    Rank,
}

impl Holder {
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Principal => "principal",
            Self::Resource => "resource",
            Self::Context => "context",
            Self::Risk => "context.risk",
            Self::Rank => "context.rank",
        }
    }
}

pub(crate) struct Fact {
    pub(crate) holder: Holder,
    pub(crate) name: &'static str,
    pub(crate) value: Getter,
}

type Getter = for<'a> fn(&Question<'a>) -> Option<Value<'a>>;

impl Fact {
    pub(crate) fn is_of_risk(&self) -> bool {
        matches!(self.holder, Holder::Risk | Holder::Rank)
    }

    pub(crate) fn is(&self, holder: Holder, name: &str) -> bool {
        self.holder == holder && self.name == name
    }
}

const fn fact(holder: Holder, name: &'static str, value: Getter) -> Fact {
    Fact { holder, name, value }
}

pub(crate) static FACTS: [Fact; 23] = {
    use Holder::{Context, Principal, Rank, Resource, Risk};
    use Value::{Flag, Text, Texts, Word};
    [
        fact(Principal, "id", |it| Some(Text(&it.who.id))),
        fact(Principal, "role", |it| Some(Word("Role", it.who.role.word()))),
        fact(Principal, "isMachine", |it| Some(Flag(it.who.kind == PrincipalKind::Machine))),
        fact(Resource, "name", |it| Some(Text(&it.server.name))),
        fact(Resource, "id", |it| Some(Text(&it.server.id))),
        fact(Resource, "publisher", |it| Some(Text(it.server.publisher.as_deref().unwrap_or("")))),
        fact(Resource, "tier", |it| Some(Word("Tier", tier_of(it.server)?.1))),
        fact(Resource, "tierRank", |it| rank(tier_of(it.server)?.0)),
        fact(Resource, "isRemote", |it| Some(Flag(it.server.is_remote))),
        fact(Context, "tool", |it| it.tool.map(Text)),
        fact(Risk, "riskLevel", |it| Some(Word("RiskLevel", it.risk?.risk_level.word()))),
        fact(Risk, "category", |it| Some(Word("Category", it.risk?.category.word()))),
        fact(Risk, "blastRadius", |it| Some(Word("BlastRadius", it.risk?.blast_radius.word()))),
        fact(Risk, "reversibility", |it| {
            Some(Word("Reversibility", it.risk?.reversibility.word()))
        }),
        fact(Risk, "sideEffects", |it| Some(Texts(&it.risk?.side_effects))),
        fact(Risk, "approvalRecommendation", |it| {
            Some(Word("Approval", it.risk?.approval_recommendation.word()))
        }),
        fact(Risk, "minTrustLevel", |it| rank(it.risk?.min_trust_level as u8)),
        fact(Risk, "destructive", |it| Some(Flag(it.risk?.destructive))),
        fact(Rank, "riskLevel", |it| rank(it.risk?.risk_level as u8)),
        fact(Rank, "category", |it| rank(it.risk?.category as u8)),
        fact(Rank, "blastRadius", |it| rank(it.risk?.blast_radius as u8)),
        fact(Rank, "reversibility", |it| rank(it.risk?.reversibility as u8)),
        fact(Rank, "approvalRecommendation", |it| rank(it.risk?.approval_recommendation as u8)),
    ]
};

fn rank(index: u8) -> Option<Value<'static>> {
    index.checked_add(1).map(Value::Rank)
}

fn tier_of(server: &ServerFacts) -> Option<(u8, &'static str)> {
    (0..).zip(TIERS).find(|(_, word)| *word == server.tier)
}
