use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use ureq::http::Uri;
use vetgate_model::text::is_hidden;

use crate::NetError;

/// An http or https URL. It prints without its query, which may hold a secret.
#[derive(Clone, PartialEq, Eq)]
pub struct Address(Uri);

impl FromStr for Address {
    type Err = NetError;

    fn from_str(text: &str) -> Result<Self, NetError> {
        let text = text.trim();
        let starts_with = |scheme: &str| {
            text.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        };
        if !starts_with("http://") && !starts_with("https://") {
            return Err(NetError::BadUrl("must start with http:// or https://"));
        }
        let uri: Uri = text.parse().map_err(|_| NetError::BadUrl("is malformed"))?;
        let authority = uri.authority().filter(|authority| !authority.host().is_empty());
        let authority = authority.ok_or(NetError::BadUrl("names no host"))?;
        if authority.as_str().contains('@') {
            return Err(NetError::BadUrl("must not hold a user name or password"));
        }
        // The parser takes a bad port for none, which would send the request to another service.
        if authority.as_str() != authority.host() && authority.port_u16().is_none() {
            return Err(NetError::BadUrl("has a port that is not a number up to 65535"));
        }
        Ok(Self(uri))
    }
}

impl Address {
    pub fn is_encrypted(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    /// Only `localhost` and loopback addresses count: any other name could resolve anywhere.
    pub fn is_loopback(&self) -> bool {
        let host = self.host();
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.to_canonical().is_loopback())
    }

    /// Whether what is sent there crosses no network in the clear.
    pub fn is_safe_for_secrets(&self) -> bool {
        self.is_encrypted() || self.is_loopback()
    }

    /// In lower case, and without the brackets of IPv6.
    pub fn host(&self) -> String {
        self.0.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase()
    }

    pub fn port(&self) -> u16 {
        self.0.port_u16().unwrap_or(if self.is_encrypted() { 443 } else { 80 })
    }

    pub fn path(&self) -> &str {
        self.0.path()
    }

    /// Scheme, host and port.
    pub fn origin(&self) -> String {
        let authority = self.0.authority().map(|it| it.as_str()).unwrap_or_default();
        format!("{}://{authority}", self.0.scheme_str().unwrap_or_default()).to_ascii_lowercase()
    }

    /// Whether scheme, host and port are the same, however they are spelled.
    pub fn has_origin_of(&self, other: &Self) -> bool {
        let parts = |it: &Self| (it.is_encrypted(), it.host(), it.port());
        parts(self) == parts(other)
    }

    /// Where a link leads that was found at this address. Dot segments are left to the server.
    pub fn join(&self, link: &str) -> Result<Self, NetError> {
        let (link, origin, path) = (link.trim(), self.origin(), self.path());
        let first = link.split(['/', '?', '#']).next().unwrap_or_default();
        match link.as_bytes() {
            _ if first.contains(':') => link.parse(),
            [] | [b'#', ..] => Ok(self.clone()),
            [b'/', b'/', ..] => {
                format!("{}:{link}", self.0.scheme_str().unwrap_or_default()).parse()
            }
            [b'/', ..] => format!("{origin}{link}").parse(),
            [b'?', ..] => format!("{origin}{path}{link}").parse(),
            _ => {
                let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
                format!("{origin}{folder}/{}", link.trim_start_matches("./")).parse()
            }
        }
    }

    /// The same origin and query, with another absolute path.
    pub fn with_path(&self, path: &str) -> Result<Self, NetError> {
        let query = self.0.query().map(|query| format!("?{query}")).unwrap_or_default();
        format!("{}/{}{query}", self.origin(), path.trim_start_matches('/')).parse()
    }

    /// The whole URL, query included. Not for messages.
    pub fn in_full(&self) -> String {
        self.0.to_string()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.origin())?;
        // A server's link may hold characters that act on a terminal. Escaped, it leads to the same place.
        self.path().chars().try_for_each(|c| match is_hidden(c) {
            true => c.to_string().bytes().try_for_each(|byte| write!(f, "%{byte:02X}")),
            false => write!(f, "{c}"),
        })
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_looks_like_loopback_is_not() {
        let is_loopback =
            |host| format!("http://{host}/").parse::<Address>().unwrap().is_loopback();
        for host in ["LocalHost", "127.0.0.1:80", "127.8.0.1", "[::1]:1", "[::ffff:127.0.0.1]"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["localhost.example", "127.0.0.1.example", "my.localhost", "192.0.2.1"] {
            assert!(!is_loopback(host), "{host}");
        }
    }

    #[test]
    fn a_bad_url_is_refused_without_being_quoted() {
        for (url, problem) in [
            ("localhost:8080", "must start with"),
            ("ftp://a.example", "must start with"),
            ("http://a b.example", "malformed"),
            ("http://:80/", "no host"),
            ("http://me:hunter2@a.example", "password"),
            ("http://a.example:80800", "port"),
        ] {
            let message = url.parse::<Address>().unwrap_err().to_string();
            assert!(message.contains(problem) && !message.contains("example"), "{url}: {message}");
        }
    }

    #[test]
    fn a_link_is_read_from_where_it_was_found() {
        let base: Address = "https://a.example/x/sse?key=k".parse().unwrap();
        for (link, whole, is_home) in [
            ("/m?s=1", "https://a.example/m?s=1", true),
            ("m?to=http://b", "https://a.example/x/m?to=http://b", true),
            ("?s=1", "https://a.example/x/sse?s=1", true),
            ("https://a.example:443/m", "https://a.example:443/m", true),
            ("//b.example/m", "https://b.example/m", false),
            ("http://a.example/m", "http://a.example/m", false),
        ] {
            let joined = base.join(link).unwrap();
            assert_eq!((joined.in_full().as_str(), joined.has_origin_of(&base)), (whole, is_home));
        }
    }

    #[test]
    fn hidden_characters_are_shown_escaped() {
        let address: Address = "https://a.example/é\u{202E}\u{9B}".parse().unwrap();
        assert_eq!(address.to_string(), "https://a.example/é%E2%80%AE%C2%9B");
    }

    #[test]
    fn the_query_is_kept_but_not_shown() {
        let address: Address = "HTTPS://A.example/x?key=k".parse().unwrap();
        let moved = address.with_path("/y").unwrap();
        assert_eq!(moved.in_full(), "https://a.example/y?key=k");
        assert_eq!(format!("{moved} {moved:?}"), "https://a.example/y https://a.example/y");
    }
}
