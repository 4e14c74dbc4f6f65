//! API keys, for machines.

use std::sync::{Arc, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use vetgate_model::text::one_line;
use vetgate_model::{Principal, PrincipalKind, Role};
use vetgate_state::audit::Event;
use vetgate_store::ApiKey;

use crate::caller::Proof;
use crate::clock::{after, has_come};
use crate::error::Denial;
use crate::secret::{hashed, random};
use crate::{Caller, Identity, IdentityError};

/// It keeps a key from being sent to the provider, and lets secret scanners know one.
pub(crate) const PREFIX: &str = "vgk_";
/// A key from a clock that ran further ahead would outlive its term.
const CLOCK_SKEW_SECONDS: i64 = 24 * 60 * 60;
const LONGEST_LIFE_SECONDS: u64 = 366 * 24 * 60 * 60;
const LONGEST_NAME: usize = 100;
const MOST_GROUPS: usize = 100;
const ID_LENGTH: usize = 16;

pub(crate) struct Known {
    id: String,
    hash: String,
    principal: Arc<Principal>,
    created: Timestamp,
    expires: Timestamp,
}

fn known(key: &ApiKey) -> (String, Arc<Known>) {
    // Whatever the store says, a key is never a person.
    let (id, kind) = (format!("key:{}", key.id), PrincipalKind::Machine);
    let principal = Arc::new(Principal { id, kind, ..key.principal.clone() });
    let known = Known {
        id: key.id.clone(),
        hash: key.hash.clone(),
        principal,
        created: key.created,
        expires: key.expires,
    };
    (key.hash.clone(), Arc::new(known))
}

impl Identity {
    pub fn set_keys(&self, keys: &[ApiKey]) {
        let keys = keys.iter().map(known).collect();
        *self.0.keys.write().unwrap_or_else(PoisonError::into_inner) = keys;
    }

    /// Stores and audits a key, and gives its text, which is kept nowhere. `by` is a principal's id.
    pub async fn issue_key(
        &self,
        name: &str,
        groups: Vec<String>,
        role: Role,
        life: Duration,
        by: &str,
    ) -> Result<(ApiKey, String), IdentityError> {
        check(name, &groups, life).map_err(IdentityError::Invalid)?;
        let id: String = hashed([random().as_str()]).chars().take(ID_LENGTH).collect();
        let (text, created) = (format!("{PREFIX}{}", random()), Timestamp::now());
        let kind = PrincipalKind::Machine;
        let key = ApiKey {
            hash: hashed([text.as_str()]),
            principal: Principal { id: format!("key:{id}"), name: name.into(), groups, role, kind },
            created_by: by.into(),
            created,
            expires: after(created, life.as_secs().cast_signed()),
            id,
        };
        let groups = key.principal.groups.join(", ");
        let terms = format!("{role:?} in [{groups}] until {:.0}", key.expires);
        let event =
            Event { by: by.into(), ..Event::new("key", "issued").on(&key.id).because(&terms) };
        // In this order, there is no key without a record.
        self.0.records.audit(&key.principal, "", event).await?;
        self.0.records.0.add_key(key.clone()).await?;
        self.0.keys.write().unwrap_or_else(PoisonError::into_inner).extend([known(&key)]);
        Ok((key, text))
    }

    pub(crate) fn has_key(&self, key: &Known) -> bool {
        self.0.keys.read().unwrap_or_else(PoisonError::into_inner).contains_key(&key.hash)
    }

    /// The look-up is by digest, so its timing tells nothing of a key.
    pub(crate) fn key_holder(&self, text: &str) -> Result<Caller, Denial> {
        let hash = hashed([text]);
        let key = self.0.keys.read().unwrap_or_else(PoisonError::into_inner).get(&hash).cloned();
        let key = key.ok_or(Denial::Invalid("the API key is not known"))?;
        if has_come(key.expires) {
            return Err(Denial::Invalid("the API key has expired"));
        }
        if !has_come(after(key.created, -CLOCK_SKEW_SECONDS)) {
            return Err(Denial::Invalid(
                "the API key is dated in the future, so a clock is or was wrong",
            ));
        }
        let (principal, client) = (Arc::clone(&key.principal), key.id.clone());
        Ok(Caller { principal, client, expires: Some(key.expires), proof: Proof::Key(key) })
    }
}

fn check(name: &str, groups: &[String], life: Duration) -> Result<(), String> {
    let is_plain = |text: &str| !text.is_empty() && one_line(text, LONGEST_NAME) == text;
    if !is_plain(name) || !groups.iter().all(|group| is_plain(group)) {
        return Err(format!(
            "a key's name and groups are plain lines of 1 to {LONGEST_NAME} characters"
        ));
    }
    if groups.len() > MOST_GROUPS {
        return Err(format!("a key has at most {MOST_GROUPS} groups"));
    }
    if !(1..=LONGEST_LIFE_SECONDS).contains(&life.as_secs()) {
        return Err("a key lasts from one second to 366 days".into());
    }
    Ok(())
}
