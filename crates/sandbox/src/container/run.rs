//! Starting one container, and seeing that it is removed.

use std::ffi::OsStr;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::Path;
use std::process::{self, Stdio};
use std::time::{Duration, Instant};

use vetgate_files::RealPath;

use super::line::{Line, Mount};
use super::mounts;
use super::rewrite::{self, Link, Walls};
use crate::error::During;
use crate::reach::{Access, Lists, Reach, real};
use crate::{Child, Profile, Program, SandboxError, portable};

/// A first run pulls the image.
pub(super) const START_LIMIT: Duration = Duration::from_secs(600);
const REMOVAL_LIMIT: Duration = Duration::from_secs(10);

const CERTIFICATE_VARIABLES: &str = "SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS \
    REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO AWS_CA_BUNDLE DENO_CERT PIP_CERT \
    GRPC_DEFAULT_SSL_ROOTS_FILE_PATH HTTPLIB2_CA_CERTS";

pub(super) struct Runner<'a> {
    /// Its arguments are not used.
    pub(super) client: &'a Program,
    pub(super) user: &'a str,
}

impl Runner<'_> {
    /// Also returns the container's name. `own` are vetgate's mounts, which need no grant, and
    /// `held` is dropped once the container is gone.
    pub(super) fn start(
        &self,
        line: &Line,
        profile: &Profile,
        link: Link,
        own: &[Mount],
        held: impl Send + 'static,
    ) -> Result<(Child, String), SandboxError> {
        let reach = Reach::of(&Lists::resolve(profile)?);
        let scratch = tempfile::tempdir().during("make a temporary folder for the container")?;
        let granted =
            mounts::prepare(self.client, &line.mounts, profile, &reach, &real(scratch.path()))?;
        let name = format!("vetgate-{:016x}", RandomState::new().hash_one(process::id()));
        let walls = Walls {
            name: &name,
            user: self.user,
            hostname: &profile.hostname,
            link,
            limits: profile.limits,
            mounts: &[&granted, own].concat(),
            variables: &self.certificates(&reach),
        };
        let client = Program { args: rewrite::arguments(line, &walls)?, ..self.client.clone() };
        let janitor = Janitor::hire(self.client, &name).during("start the container's janitor")?;
        let mut command = client.command();
        let child =
            portable::spawn_holding(command.current_dir(&client.cwd), (janitor, held, scratch))?;
        Ok((child, name))
    }

    /// The client's variables that name granted certificates.
    fn certificates(&self, reach: &Reach) -> Vec<(&'static str, String)> {
        let granted = |name| {
            let path = Path::new(self.client.env.get(OsStr::new(name))?).real_path().ok()?;
            (reach.at(&path) != Access::Hidden).then_some((name, path.to_str()?.to_owned()))
        };
        CERTIFICATE_VARIABLES.split_whitespace().filter_map(granted).collect()
    }
}

/// A container outlives its client. This shell removes it when its input closes, which happens
/// however vetgate ends.
struct Janitor(process::Child);

impl Janitor {
    fn hire(client: &Program, name: &str) -> io::Result<Self> {
        let script = r#"read -r _; exec "$0" rm --force --volumes "$1""#;
        let args = vec!["-c".into(), script.into()];
        let mut command = Program { path: "/bin/sh".into(), args, ..client.clone() }.command();
        command.arg(&client.path).arg(name).current_dir(&client.cwd);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        portable::in_own_group(&mut command).spawn().map(Self)
    }
}

impl Drop for Janitor {
    /// A slow engine is left to finish by itself.
    fn drop(&mut self) {
        self.0.stdin = None;
        let start = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) && start.elapsed() < REMOVAL_LIMIT {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}
