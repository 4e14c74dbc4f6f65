//! Finding a server's runtime under a desktop client, whose `PATH` holds little.

use vetgate_state::Wanted;
use vetgate_subject::Host;

/// If the server's program is not on `PATH`, starts this process again with the folders in which
/// `protect` found it. Returns if there is nothing to add.
#[cfg(unix)]
pub(crate) fn widen(wanted: &Wanted, host: &Host) {
    use std::os::unix::process::CommandExt;

    use vetgate_state::Workspace;

    let (Wanted::Command { words, .. }, Some(name)) = (wanted, wanted.name()) else { return };
    let (path, first) =
        (vetgate_files::search_path(), words.first().and_then(|it| it.split_whitespace().next()));
    let is_found = |program: &str| {
        !program.contains('/') && vetgate_files::find_program(program, &path).is_some()
    };
    if first.is_none_or(is_found) {
        return;
    }
    let records =
        Workspace::load(host.clone()).and_then(|it| it.places.wrap_records()).unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&path).collect();
    let known = folders.len();
    for folder in records.into_iter().filter(|it| it.name == *name).flat_map(|it| it.search) {
        if !folders.contains(&folder) {
            folders.push(folder);
        }
    }
    if let (true, Ok(path), Ok(own)) =
        (folders.len() > known, std::env::join_paths(folders), std::env::current_exe())
    {
        // If this fails, the gate goes on and says which program is missing.
        let _ = std::process::Command::new(own)
            .args(std::env::args_os().skip(1))
            .env("PATH", path)
            .exec();
    }
}

/// A Windows desktop passes on the user's whole `PATH`.
#[cfg(not(unix))]
pub(crate) fn widen(_: &Wanted, _: &Host) {}
