//! This process's own limit on open files, which starts at 1,024 on Linux and at 256 on macOS.

/// Raises it as far as the hard limit allows. Processes that start later inherit that.
pub fn allow_many_open_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        // Whatever its hard limit says, macOS may refuse more.
        const WANTED: u64 = if cfg!(target_os = "macos") { 10_240 } else { 65_536 };
        let limit = getrlimit(Resource::Nofile);
        let most = limit.maximum.unwrap_or(WANTED).min(WANTED);
        if limit.current.is_some_and(|current| current < most) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(most), ..limit });
        }
    }
}
