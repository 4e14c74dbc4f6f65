//! Requests to addresses that a server chose.

use std::net::{IpAddr, ToSocketAddrs};
use std::time::Duration;

use oauth2::HttpResponse;
use oauth2::url::Url;
use serde::de::DeserializeOwned;
use vetgate_net::{Address, Request, send_only_to};

use crate::OauthError;
use crate::zone::Zone;

pub(crate) const REQUEST_TIME: Duration = Duration::from_secs(30);
const REPLY_BYTES: u64 = 1 << 20;
const MOST_REDIRECTS: usize = 3;
const FURTHER_IN: &str = "its address is further inside the network than the server that named it";

pub struct Web {
    server: Address,
    zone: Zone,
}

impl Web {
    pub fn around(server: &Address) -> Result<Self, OauthError> {
        require_https(server)?;
        Ok(Self { server: server.clone(), zone: Zone::of_server(&resolve(server)) })
    }

    /// `text` as a browser would read it, if the server may point there.
    pub fn vet(&self, text: &str) -> Result<Address, OauthError> {
        let address = normalised(text).ok_or_else(|| OauthError::BadReply {
            origin: self.server.origin(),
            problem: "leads to a login address that is not an http or https URL".into(),
        })?;
        require_https(&address)?;
        // A proxy or a browser resolves the name again, so for them this is the only check.
        let is_inward = (address.is_loopback() && !self.server.is_loopback())
            || (address.host() != self.server.host()
                && !resolve(&address).into_iter().all(|ip| self.zone.may_point_at(ip)));
        if is_inward {
            return Err(OauthError::Unsafe { origin: address.origin(), reason: FURTHER_IN });
        }
        Ok(address)
    }

    /// The server must answer from the zone that it was placed in, or its name could resolve
    /// inward just once to gain that zone's reach.
    fn rule_for(&self, address: &Address) -> impl Fn(IpAddr) -> bool + Send + Sync + 'static {
        let (zone, is_server) = (self.zone, address.host() == self.server.host());
        move |ip| if is_server { Zone::of(ip) == zone } else { zone.may_point_at(ip) }
    }

    pub(crate) fn send(
        &self,
        request: &Request,
        time: Duration,
    ) -> Result<HttpResponse, OauthError> {
        let address = request.address();
        let sent = send_only_to(request, time, REPLY_BYTES, self.rule_for(address))?;
        sent.ok_or_else(|| OauthError::Unsafe { origin: address.origin(), reason: FURTHER_IN })
    }

    /// The JSON document at `url`, or `None` if there is none, or something else is there.
    pub(crate) fn document<T: DeserializeOwned>(&self, url: &str) -> Result<Option<T>, OauthError> {
        let mut address = self.vet(url)?;
        for _ in 0..=MOST_REDIRECTS {
            let request = Request::get(address.clone()).with_header("accept", "application/json");
            let response = self.send(&request, REQUEST_TIME)?;
            match (response.status().as_u16(), header(&response, "location")) {
                (200, _) => return Ok(serde_json::from_slice(response.body()).ok()),
                (300..=399, Some(location)) => {
                    let next = Url::parse(&address.in_full()).and_then(|url| url.join(location));
                    address = self.vet(next.as_ref().map_or("", Url::as_str))?;
                }
                // Taking a failure for an absence would lead to a weaker fallback.
                (status @ (429 | 500..), _) => {
                    let problem = format!("answered {status} when asked for its metadata");
                    return Err(OauthError::BadReply { origin: address.origin(), problem });
                }
                _ => break,
            }
        }
        Ok(None)
    }
}

pub(crate) fn header<'a>(response: &'a HttpResponse, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Without a fragment, and with hosts such as `0x7f.1` spelled out.
pub(crate) fn normalised(text: &str) -> Option<Address> {
    let mut url = Url::parse(text).ok()?;
    url.set_fragment(None);
    url.as_str().parse().ok()
}

fn require_https(address: &Address) -> Result<(), OauthError> {
    if address.is_safe_for_secrets() {
        return Ok(());
    }
    Err(OauthError::Unsafe { origin: address.origin(), reason: "it is not https" })
}

/// Empty where only a proxy knows the name.
fn resolve(address: &Address) -> Vec<IpAddr> {
    let found = (address.host(), address.port()).to_socket_addrs();
    found.into_iter().flatten().map(|socket| socket.ip()).collect()
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use serde_json::Value;

    use super::*;

    fn public() -> Web {
        Web { server: "https://mcp.example/".parse().unwrap(), zone: Zone::Public }
    }

    #[test]
    fn a_public_server_cannot_lead_to_loopback_by_any_spelling() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        for host in ["127.0.0.1", "localhost", "0x7f.1", "2130706433", "[::ffff:7f00:1]"] {
            for scheme in ["http", "https"] {
                let refused = public().document::<Value>(&format!("{scheme}://{host}:{port}/"));
                assert!(matches!(refused, Err(OauthError::Unsafe { .. })), "{host}: {refused:?}");
            }
        }
        // As if the name had resolved outward when it was vetted.
        let request = Request::get(format!("http://localhost:{port}/").parse().unwrap());
        assert!(matches!(public().send(&request, REQUEST_TIME), Err(OauthError::Unsafe { .. })));
        assert!(listener.accept().is_err(), "something connected");
    }

    #[test]
    fn only_https_urls_pass() {
        for url in ["javascript:alert(1)", "file:///a", "https://me:pw@a.example", "/a", ""] {
            assert!(matches!(public().vet(url), Err(OauthError::BadReply { .. })), "{url}");
        }
        let plain = public().vet("http://a.example/").unwrap_err();
        assert!(plain.to_string().contains("not https"));
        assert!(Web::around(&"http://a.example/".parse().unwrap()).is_err());
    }

    #[test]
    fn a_redirect_is_vetted_and_a_failure_is_not_an_absence() {
        let fetch = |replies: &'static [&'static str]| {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let url = format!("http://{}/a", listener.local_addr().unwrap());
            std::thread::spawn(move || {
                for reply in replies {
                    let mut stream = listener.accept().unwrap().0;
                    BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                    write!(stream, "HTTP/1.1 {reply}\r\ncontent-length: 1\r\n\r\n7").unwrap();
                }
            });
            Web::around(&url.parse().unwrap()).unwrap().document::<u8>(&url)
        };
        assert_eq!(fetch(&["302 A\r\nlocation: /b", "200 A"]), Ok(Some(7)));
        assert_eq!(fetch(&["404 A"]), Ok(None));
        assert!(matches!(
            fetch(&["302 A\r\nlocation: file:///b"]),
            Err(OauthError::BadReply { .. })
        ));
        assert!(matches!(fetch(&["503 A"]), Err(OauthError::BadReply { .. })));
    }
}
