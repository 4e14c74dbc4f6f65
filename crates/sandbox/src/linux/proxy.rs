//! Where the proxy's door lies, and how a server is told of it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener};

use vetgate_model::text::percent_encoded;

use super::confine::landlock_guards_ports;
use super::plan::{Network, Walls};
use crate::SandboxError;
use crate::error::During;

/// Not a wildcard, so that replies come from the address that was asked.
pub(super) const RESOLVER: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::new(127, 0, 0, 53), 53);

/// Above the ports that the kernel hands out, and those that servers like to listen on.
const FIRST_CHOICE: u16 = 61080;

const POINTERS: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
const REPLACED: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

/// Also gives the proxy's door, if that has to lie on the host's loopback.
pub(super) fn prepare(
    walls: Walls,
    wanted: &crate::Network,
    env: &mut BTreeMap<OsString, OsString>,
) -> Result<(Network, Option<TcpListener>), SandboxError> {
    let step = "confine the server to a proxy";
    match (wanted, walls) {
        (crate::Network::None, _) => Ok((Network::None, None)),
        (crate::Network::Host, _) => Ok((Network::Host, None)),
        (crate::Network::Proxied { ports, .. }, Walls::Namespaces) => {
            if ports.contains(&0) {
                return Err("0 is not a port; list one from 1 to 65535").during(step);
            }
            let proxy = free_port(ports).ok_or("too many ports are listed").during(step)?;
            point(env, proxy, None);
            Ok((Network::Proxied { proxy, ports: ports.iter().copied().collect() }, None))
        }
        (crate::Network::Proxied { .. }, Walls::Landlock) if !landlock_guards_ports() => {
            let why = "this kernel lacks Landlock's network rules; use Linux 6.7 or later, or \
                allow user namespaces";
            Err(why).during(step)
        }
        (crate::Network::Proxied { password, .. }, Walls::Landlock) => {
            let door = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).during(step)?;
            let proxy = door.local_addr().during(step)?.port();
            point(env, proxy, Some(password));
            Ok((Network::Proxied { proxy, ports: [].into() }, Some(door)))
        }
    }
}

fn free_port(taken: &[u16]) -> Option<u16> {
    (FIRST_CHOICE..=u16::MAX).find(|port| !taken.contains(port))
}

/// There is a `password` where the door is shared, and so is the only way out.
fn point(env: &mut BTreeMap<OsString, OsString>, port: u16, password: Option<&str>) {
    // Python reads these in any case.
    env.retain(|name, _| !REPLACED.iter().any(|it| name.eq_ignore_ascii_case(it)));
    let user =
        password.map(|it| format!("vetgate:{}@", percent_encoded(it, b"-._~"))).unwrap_or_default();
    let url = format!("http://{user}127.0.0.1:{port}");
    env.extend(POINTERS.map(|name| (name.into(), url.as_str().into())));
    if password.is_some() {
        env.insert("NODE_USE_ENV_PROXY".into(), "1".into());
    } else {
        let own = "localhost,127.0.0.1,::1";
        env.extend(["NO_PROXY", "no_proxy"].map(|name| (name.into(), own.into())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_proxy_keeps_clear_of_listed_ports() {
        assert_eq!(free_port(&[443, FIRST_CHOICE]), Some(FIRST_CHOICE + 1));
        assert_eq!(free_port(&Vec::from_iter(1..=u16::MAX)), None);
    }
}
