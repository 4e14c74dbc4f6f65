//! How much confinement this machine offers, and what that promises.

use std::path::Path;

use vetgate_files::RealPath;
use vetgate_model::Guarantee;
use vetgate_model::text::one_line;

use crate::{Engine, Network, Profile, Program, seatbelt};

const CEILING_VARIABLE: &str = "VETGATE_SANDBOX";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Strength {
    Full,
    /// There are no user namespaces here; `why` says what failed.
    Reduced {
        why: String,
    },
    /// macOS's own sandbox.
    Seatbelt,
    /// The user's container engine, for one image.
    Container(Engine),
    Unavailable {
        why: String,
    },
}

/// Finds the strongest sandbox that demonstrably confines a program on this machine.
pub fn probe() -> Strength {
    let ceiling = std::env::var_os(CEILING_VARIABLE).unwrap_or_default();
    if cfg!(target_os = "macos") {
        let prove = || seatbelt::prove().map(|()| Strength::Seatbelt);
        return unless_forbidden(&ceiling.to_string_lossy(), prove);
    }
    #[cfg(target_os = "linux")]
    use crate::linux::{prove_full, prove_reduced};
    #[cfg(not(target_os = "linux"))]
    let [prove_full, prove_reduced] = [|| Err(crate::portable::NO_SANDBOX.to_owned()); 2];
    strongest(&ceiling.to_string_lossy(), prove_full, prove_reduced)
}

/// Finds whether the engine of `program`, a whole `run` command, demonstrably confines `image`,
/// which is the word in it that names the image by digest. This may pull the image.
pub fn probe_engine(program: &Program, image: &str) -> Strength {
    let ceiling = std::env::var_os(CEILING_VARIABLE).unwrap_or_default();
    let prove = || Engine::prove(program, image).map(Strength::Container);
    unless_forbidden(&ceiling.to_string_lossy(), prove)
}

/// A back end with one strength has nothing to be reduced to.
fn unless_forbidden(ceiling: &str, prove: impl FnOnce() -> Result<Strength, String>) -> Strength {
    match strongest(ceiling, || Ok(()), || Ok(())) {
        forbidden @ Strength::Unavailable { .. } => forbidden,
        _ => prove().unwrap_or_else(|why| Strength::Unavailable { why }),
    }
}

fn strongest(
    ceiling: &str,
    prove_full: impl FnOnce() -> Result<(), String>,
    prove_reduced: impl FnOnce() -> Result<(), String>,
) -> Strength {
    let lowered = format!("{CEILING_VARIABLE} is `{}`", one_line(ceiling, 40));
    let why = match ceiling.trim().to_ascii_lowercase().as_str() {
        "" => match prove_full() {
            Ok(()) => return Strength::Full,
            Err(why) => why,
        },
        "reduced" => format!("{lowered}; unset it"),
        "none" => return Strength::Unavailable { why: format!("{lowered}; unset it") },
        _ => {
            let why = format!("{lowered}; set it to `reduced` or `none`, or unset it");
            return Strength::Unavailable { why };
        }
    };
    match prove_reduced() {
        Ok(()) => Strength::Reduced { why },
        Err(also) if also == why => Strength::Unavailable { why },
        Err(also) => Strength::Unavailable { why: format!("{why}. Alternatively: {also}") },
    }
}

impl Strength {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Reduced { .. } => "reduced",
            Self::Seatbelt => "seatbelt",
            Self::Container(_) => "container",
            Self::Unavailable { .. } => "none",
        }
    }

    /// False for a back end that the project's tests have run only against stand-ins.
    pub fn is_tested(&self) -> bool {
        !matches!(self, Self::Seatbelt | Self::Container(_))
    }

    /// What holds on this kernel for a program started with `profile`.
    pub fn guarantees(&self, profile: &Profile) -> Vec<Guarantee> {
        #[cfg(target_os = "linux")]
        let signals_scoped = crate::linux::landlock_scopes_signals();
        #[cfg(not(target_os = "linux"))]
        let signals_scoped = false;
        let home_granted = std::env::home_dir().is_some_and(|home| covers(profile, &home));
        if !self.is_tested() {
            return self.back_end_guarantees(&profile.network, home_granted);
        }
        let network = profile.network != crate::Network::None;
        let held = self.guarantees_given(network, home_granted, signals_scoped);
        #[cfg(target_os = "linux")]
        let held = crate::linux::with_profile_guarantees(held, *self == Self::Full, profile);
        held
    }

    fn guarantees_given(
        &self,
        network: bool,
        home_granted: bool,
        signals_scoped: bool,
    ) -> Vec<Guarantee> {
        let full = match self {
            Self::Full => true,
            Self::Reduced { .. } => false,
            Self::Seatbelt | Self::Container(_) | Self::Unavailable { .. } => return Vec::new(),
        };
        let holds = |guarantee: &Guarantee| match guarantee {
            Guarantee::NoNetwork => !network,
            Guarantee::FilesConfined => !home_granted,
            Guarantee::FilesHidden => full,
            Guarantee::ProcessesIsolated => full || signals_scoped,
            Guarantee::CleanEnvironment => true,
            Guarantee::DummyCredentials | Guarantee::HostsListed => false,
            Guarantee::ConfigsFrozen => false,
        };
        Guarantee::ALL.into_iter().filter(holds).collect()
    }
}

impl Strength {
    /// The limits with which Seatbelt or this engine refuses to start a server, by name.
    pub fn refused_limits(&self) -> &[&'static str] {
        match self {
            Self::Seatbelt => &seatbelt::REFUSED_LIMITS,
            Self::Container(engine) => &engine.ignored_limits,
            _ => &[],
        }
    }

    fn back_end_guarantees(&self, network: &Network, home_granted: bool) -> Vec<Guarantee> {
        let (has_door, hides_files) = match self {
            Self::Container(engine) => (engine.has_door(), true),
            _ => (true, false),
        };
        let claims = [
            (Guarantee::NoNetwork, *network == Network::None),
            (Guarantee::HostsListed, has_door && matches!(network, Network::Proxied { .. })),
            (Guarantee::FilesConfined, !home_granted),
            (Guarantee::FilesHidden, hides_files),
            (Guarantee::ProcessesIsolated, true),
            (Guarantee::CleanEnvironment, true),
        ];
        Guarantee::ALL.into_iter().filter(|it| claims.contains(&(*it, true))).collect()
    }
}

fn covers(profile: &Profile, folder: &Path) -> bool {
    let Ok(folder) = folder.real_path() else { return false };
    let mut granted = profile.read.iter().chain(&profile.write).flat_map(|p| p.real_path());
    granted.any(|path| folder.starts_with(path))
}

#[cfg(test)]
mod tests {
    use Guarantee::*;

    use super::*;

    fn works() -> Result<(), String> {
        Ok(())
    }

    #[test]
    fn the_variable_only_lowers() {
        let fails = || Err("broken".to_owned());
        assert_eq!(strongest("", works, works), Strength::Full);
        assert_eq!(strongest("", fails, works), Strength::Reduced { why: "broken".into() });
        assert!(matches!(strongest("Reduced", works, works), Strength::Reduced { .. }));
        assert!(matches!(strongest("reduced", works, fails), Strength::Unavailable { .. }));
        assert!(matches!(strongest("none", works, works), Strength::Unavailable { .. }));
        assert!(matches!(strongest("full", fails, works), Strength::Unavailable { .. }));
    }

    #[test]
    fn only_what_holds_is_promised() {
        let reduced = Strength::Reduced { why: String::new() };
        let old_kernel = reduced.guarantees_given(false, false, false);
        assert_eq!(old_kernel, [NoNetwork, FilesConfined, CleanEnvironment]);
        let wide_open = Strength::Full.guarantees_given(true, true, false);
        assert_eq!(wide_open, [FilesHidden, ProcessesIsolated, CleanEnvironment]);
        let none = Strength::Unavailable { why: String::new() };
        assert_eq!(none.guarantees(&Profile::default()), []);
    }

    #[test]
    fn a_forbidden_back_end_is_not_even_tried() {
        for ceiling in ["none", "full"] {
            let strength = unless_forbidden(ceiling, || panic!("it was tried"));
            assert!(matches!(strength, Strength::Unavailable { .. }));
        }
        assert_eq!(unless_forbidden("reduced", || Ok(Strength::Seatbelt)), Strength::Seatbelt);
        let failed = unless_forbidden("", || Err("broken".into()));
        assert_eq!(failed, Strength::Unavailable { why: "broken".into() });
    }

    #[test]
    fn seatbelt_does_not_promise_to_hide_files() {
        let promised = |network, home| Strength::Seatbelt.back_end_guarantees(&network, home);
        let offline = [NoNetwork, FilesConfined, ProcessesIsolated, CleanEnvironment];
        assert_eq!(promised(Network::None, false), offline);
        assert_eq!(promised(Network::Host, true), [ProcessesIsolated, CleanEnvironment]);
    }

    #[test]
    fn a_grant_covers_what_lies_below_it_and_nothing_above() {
        let outer = tempfile::tempdir().unwrap();
        let inner = tempfile::tempdir_in(&outer).unwrap();
        let reading = |path: &Path| Profile { read: vec![path.into()], ..Profile::default() };
        assert!(covers(&reading(outer.path()), inner.path()));
        assert!(!covers(&reading(inner.path()), outer.path()));
    }
}
