//! The base system: what any program needs in order to start, on the common distributions.
//!
//! Entries are patterns for [`expand`], and those that this machine lacks are passed over.

use std::path::{Path, PathBuf};

use super::layout::Access;
use super::plan::{Network, Walls};
use crate::helpers::expand;

const DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/random /dev/urandom";

const LOADER: &str = "/etc/ld.so.cache /etc/ld-musl-* /etc/alternatives /lib64 /usr/lib64 \
    /usr/local/lib/lib* /usr/local/lib64/lib*";

/// Debian and Fedora keep libraries apart from the applications under `/usr/lib`.
const SEPARATE_LIBRARIES: &str = "/lib/*-linux-gnu /usr/lib/*-linux-gnu /lib/ld-* /usr/lib/ld-*";
/// Alpine and Arch do not.
const MIXED_LIBRARIES: &str = "/lib /usr/lib";

const SCRIPT_STARTERS: &str = "/bin/sh /usr/bin/sh /bin/env /usr/bin/env";

const DATA: &str = "/usr/share/zoneinfo /etc/localtime /etc/timezone \
    /usr/lib/locale /usr/share/locale /etc/locale.alias /usr/share/icu \
    /etc/os-release /usr/lib/os-release /etc/mime.types /etc/protocols /etc/services \
    /sys/devices/system/cpu";

/// OpenSSL stops at a configuration that exists but cannot be read.
const OPENSSL: &str = "/etc/ssl/openssl.cnf /usr/lib/ssl/openssl.cnf /etc/pki/tls/openssl.cnf \
    /etc/pki/tls/openssl.d /etc/crypto-policies /usr/share/crypto-policies";

/// Parts of Node that distributions ship outside its binary.
const NODE_BUILTINS: &str = "/usr/share/nodejs/acorn* /usr/share/nodejs/cjs-module-lexer \
    /usr/share/nodejs/undici /usr/share/nodejs/minimatch /usr/lib/node_modules/cjs-module-lexer \
    /usr/lib/node_modules/undici";

/// Clients load these as they start, whether or not they then connect.
const CERTIFICATES: &str = "/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/ca-bundle.pem \
    /usr/lib/ssl/certs /usr/lib/ssl/cert.pem /usr/share/ca-certificates \
    /usr/local/share/ca-certificates /etc/ca-certificates/extracted /etc/pki/tls/certs \
    /etc/pki/tls/cert.pem /etc/pki/ca-trust/extracted";

const RESOLVER: &str = "/etc/resolv.conf /etc/host.conf /etc/gai.conf";

/// The host's own, where namespaces would supply stand-ins.
const WITHOUT_NAMESPACES: &str = "/etc/passwd /etc/group /etc/hosts /etc/nsswitch.conf \
    /proc/cpuinfo /proc/meminfo /proc/stat /proc/loadavg /proc/uptime /proc/version \
    /proc/sys/vm/overcommit_memory";

pub(super) fn base(walls: Walls, network: &Network) -> Vec<(PathBuf, Access)> {
    let multiarch = format!("/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let separate = Path::new(&multiarch).is_dir()
        || Path::new("/usr/lib64").symlink_metadata().is_ok_and(|it| it.is_dir());
    let libraries = if separate { SEPARATE_LIBRARIES } else { MIXED_LIBRARIES };
    let mut lists =
        vec![LOADER, libraries, SCRIPT_STARTERS, DATA, OPENSSL, NODE_BUILTINS, CERTIFICATES];
    if *network == Network::Host {
        lists.push(RESOLVER);
    }
    if walls == Walls::Landlock {
        lists.push(WITHOUT_NAMESPACES);
    }
    let patterns = lists.into_iter().flat_map(str::split_whitespace);
    let files = patterns.flat_map(|it| expand(Path::new(it))).map(|path| (path, Access::Read));
    files.chain(DEVICES.split_whitespace().map(|path| (path.into(), Access::Device))).collect()
}
