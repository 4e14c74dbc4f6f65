//! Who calls the gateway.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Principal {
    /// Stable and unique. Calls, sessions, tokens and approvals belong to it.
    pub id: String,
    /// For people, such as an email address. Nothing is keyed on it.
    pub name: String,
    pub groups: Vec<String>,
    pub role: Role,
    pub kind: PrincipalKind,
}

/// Each can do what those before it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Calls tools, submits servers, and sees only what is their own.
    Member,
    /// Sees the inventory, sheets, usage and the audit log.
    Viewer,
    /// Answers held calls, and reviews submissions.
    Approver,
    /// Revokes servers, and issues keys.
    Admin,
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Member => "member",
            Self::Viewer => "viewer",
            Self::Approver => "approver",
            Self::Admin => "admin",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PrincipalKind {
    Person,
    /// It came with an API key, and never counts as an approver.
    Machine,
}
