//! Running an image under the user's container engine.

#[cfg(target_os = "linux")]
mod door;
mod line;
mod mounts;
mod own;
mod proof;
mod rewrite;
mod run;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub(crate) use door::keep_door_if_asked;
use line::Line;
pub use line::mounts_in;
pub use proof::judge_witness;
use rewrite::Link;
use run::Runner;

use crate::error::During;
use crate::{Child, Network, Profile, Program, SandboxError};

/// An engine that has shown that it confines one image. Only [`crate::probe_engine`] makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Engine {
    client: PathBuf,
    image: String,
    /// The ids inside that stand for this user outside.
    user: String,
    /// Limits that it accepts, but was not seen to apply.
    pub(crate) ignored_limits: Vec<&'static str>,
    /// Why it cannot carry the proxy's door, if it cannot.
    door: Result<(), String>,
}

impl Engine {
    pub(crate) fn prove(program: &Program, image: &str) -> Result<Self, String> {
        let proven = Line::read(&program.args, image).and_then(|line| proof::prove(program, &line));
        proven.map_err(|problem| format!("cannot confine the image: {problem}"))
    }

    pub(crate) fn has_door(&self) -> bool {
        self.door.is_ok()
    }

    pub(crate) fn spawn(
        &self,
        program: &Program,
        profile: &Profile,
    ) -> Result<Child, SandboxError> {
        if program.path != self.client {
            return Err("another engine was tested").during("confine the image");
        }
        let line = Line::read(&program.args, &self.image).during("confine the image")?;
        let mut limits = profile.limits;
        let mut wanted = limits.named().filter(|(_, value)| value.is_some());
        if let Some((name, _)) = wanted.find(|(name, _)| self.ignored_limits.contains(name)) {
            let fix = "remove that limit, or let the engine use cgroups v2";
            return Err(format!("the engine does not apply `{name}`; {fix}"))
                .during("set the limits");
        }
        let runner = Runner { client: program, user: &self.user };
        let link = match profile.network {
            Network::None => Link::None,
            Network::Host => Link::Open,
            Network::Proxied { .. } => return self.spawn_behind_door(&runner, &line, profile),
        };
        Ok(runner.start(&line, profile, link, &[], ())?.0)
    }

    fn spawn_behind_door(
        &self,
        runner: &Runner,
        line: &Line,
        profile: &Profile,
    ) -> Result<Child, SandboxError> {
        let fix = |why: &String| {
            format!("{why}; give it no network or the whole network, or run it as a package")
        };
        self.door.as_ref().map_err(fix).during("keep the container to listed hosts")?;
        let (proxy, keeper, name) = door::open(runner, line, &profile.hostname)?;
        let (mut child, _) = runner.start(line, profile, Link::Door(&name), &[], keeper)?;
        child.doors = Some(crate::Doors { proxy, is_shared: false, ports: vec![], names: None });
        Ok(child)
    }
}

#[cfg(not(target_os = "linux"))]
mod door {
    use super::*;

    pub(super) fn open(
        _: &Runner,
        _: &Line,
        _: &str,
    ) -> Result<(std::net::TcpListener, Child, String), SandboxError> {
        Err(own::NEEDS_LINUX).during("open the proxy's door")
    }
}
