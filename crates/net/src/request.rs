use serde_json::Value;
use ureq::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Method};
use vetgate_model::text::one_line;

use crate::{Address, NetError};

/// The address is fixed when a request is made, so a key goes only where it was checked for.
#[derive(Clone, Debug)]
pub struct Request {
    pub(crate) method: Method,
    pub(crate) address: Address,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Option<String>,
}

impl Request {
    pub fn get(address: Address) -> Self {
        Self { method: Method::GET, address, headers: HeaderMap::new(), body: None }
    }

    pub fn post(address: Address) -> Self {
        Self { method: Method::POST, body: Some(String::new()), ..Self::get(address) }
    }

    pub fn delete(address: Address) -> Self {
        Self { method: Method::DELETE, ..Self::get(address) }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Sends `body`, and asks for JSON in return.
    #[must_use]
    pub fn with_json(mut self, body: &Value) -> Self {
        for name in [CONTENT_TYPE, ACCEPT] {
            self.headers.insert(name, HeaderValue::from_static("application/json"));
        }
        Self { body: Some(body.to_string()), ..self }
    }

    /// Sends `body` as it is. The caller names its type.
    #[must_use]
    pub fn with_body(self, body: String) -> Self {
        Self { body: Some(body), ..self }
    }

    /// Sets a header that is known only at run time. Its value is never shown.
    pub fn try_header(mut self, name: &str, value: &str) -> Result<Self, NetError> {
        let (Ok(name), Ok(mut value)) = (name.parse::<HeaderName>(), value.parse::<HeaderValue>())
        else {
            return Err(NetError::BadHeader { name: one_line(name, 60) });
        };
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(self)
    }

    /// As [`Self::try_header`], but refuses if `value` would cross a network unencrypted.
    pub fn with_secret_header(self, name: &str, value: &str) -> Result<Self, NetError> {
        if !self.address.is_safe_for_secrets() {
            return Err(NetError::KeyInTheClear { origin: self.address.origin() });
        }
        self.try_header(name, value)
    }

    /// Sets a header that is fixed in the program, such as an API's version.
    #[must_use]
    pub fn with_header(mut self, name: &'static str, value: &'static str) -> Self {
        self.headers.insert(name, HeaderValue::from_static(value));
        self
    }

    /// Refuses if `key` would cross a network unencrypted.
    pub fn with_bearer(mut self, key: &str) -> Result<Self, NetError> {
        if !self.address.is_safe_for_secrets() {
            return Err(NetError::KeyInTheClear { origin: self.address.origin() });
        }
        let value = HeaderValue::from_str(&format!("Bearer {key}")).ok();
        let value = value.filter(|_| key.bytes().all(|byte| byte.is_ascii_graphic()));
        let mut value = value.ok_or(NetError::BadKey)?;
        value.set_sensitive(true);
        self.headers.insert(AUTHORIZATION, value);
        Ok(self)
    }
}

pub fn is_header_name(name: &str) -> bool {
    name.parse::<HeaderName>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_needs_tls_or_loopback_and_is_never_shown() {
        let make = |url: &str, key| Request::get(url.parse().unwrap()).with_bearer(key);
        for url in ["https://a.example", "http://localhost:8080"] {
            assert!(!format!("{:?}", make(url, "s3cret").unwrap()).contains("s3cret"));
        }
        assert!(matches!(make("http://a.example", "k"), Err(NetError::KeyInTheClear { .. })));
        for key in ["k\r\nx: y", "Bearer k", "k\u{200B}"] {
            assert_eq!(make("https://a.example", key).unwrap_err(), NetError::BadKey);
        }
    }
}
