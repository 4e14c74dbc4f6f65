//! From grants to bind mounts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use vetgate_files::RealPath;

use super::line::{Mount, is_plain};
use crate::error::During;
use crate::reach::{Access, Reach, real, refusal};
use crate::{Profile, Program, SandboxError};

/// They show the host's processes, devices and services.
const HOST_TREES: [&str; 3] = ["/proc", "/sys", "/dev"];
const SOCKET_FOLDERS: [&str; 2] = ["/run", "/var/run"];
const SOCKETS: &str =
    "docker.sock podman containerd/containerd.sock k3s/containerd containerd-rootless";
const HOME_SOCKETS: &str = ".docker/run .docker/desktop .colima .lima .rd .orbstack/run .finch \
    .local/share/containers/podman/machine Library/Containers/com.docker.docker";
const SOCKET_VARIABLES: [&str; 3] = ["DOCKER_HOST", "CONTAINER_HOST", "CONTAINERD_ADDRESS"];

/// By its place in the container: a path of this machine, and the access to it.
type Views = BTreeMap<PathBuf, (PathBuf, Access)>;

/// Masks are made in `scratch`, which must outlive the container.
pub(super) fn prepare(
    client: &Program,
    typed: &[Mount],
    profile: &Profile,
    reach: &Reach,
    scratch: &Path,
) -> Result<Vec<Mount>, SandboxError> {
    refuse_ways_out(client, reach)?;
    let is_outermost =
        |path: &Path| !reach.changes().any(|(it, _)| it != path && path.starts_with(it));
    let whole = |source: &Path, target: &Path| Mount {
        source: source.into(),
        target: target.components().collect(),
        is_writable: true,
    };
    let places = reach.changes().map(|(path, _)| path).filter(|path| is_outermost(path));
    let mut roots: Vec<_> = places.map(|path| whole(path, path)).collect();
    // A grant that is named through a link is found under that name too.
    for path in profile.read.iter().chain(&profile.write) {
        if is_plain(path) && is_outermost(path) && reach.at(&real(path)) != Access::Hidden {
            roots.push(whole(&real(path), path));
        }
    }
    for mount in typed {
        let source = client.cwd.join(&mount.source).real_path();
        let step = format!("mount {}", mount.source.display());
        let source = source.during(&step)?;
        match (reach.at(&source), mount.is_writable) {
            (Access::Hidden, _) => Err("it lies outside the grants; grant it, or remove the mount"),
            (Access::Read, true) => {
                Err("it is not granted for writing; grant that, or mount it read-only")
            }
            _ => Ok(()),
        }
        .during(&step)?;
        roots.push(Mount { source, ..mount.clone() });
    }
    // A mount would follow a link, and would make on the host what is missing there.
    let can_mount = |path: &Path| path.symlink_metadata().is_ok_and(|it| !it.is_symlink());
    with_masks(&views(reach, roots, can_mount), scratch).during("make the masks for hidden paths")
}

/// Each root, and inside it a mount wherever access changes or a folder must stay in place.
fn views(reach: &Reach, mut roots: Vec<Mount>, can_mount: impl Fn(&Path) -> bool) -> Views {
    let mut views = Views::new();
    roots.sort_by(|a, b| a.target.cmp(&b.target));
    let inner: Vec<_> = reach.changes().map(|(path, _)| path).chain(reach.anchors()).collect();
    for Mount { source, target, is_writable } in &roots {
        views.retain(|place, _| !place.starts_with(target));
        let most = if *is_writable { Access::Write } else { Access::Read };
        for path in inner.iter().copied().chain([source.as_path()]).filter(|it| can_mount(it)) {
            if let Ok(rest) = path.strip_prefix(source) {
                let place = target.components().chain(rest.components()).collect();
                views.insert(place, (path.to_owned(), reach.at(path).min(most)));
            }
        }
    }
    views
}

/// A mask is an empty file or folder, never a tmpfs: Podman fills one with what it covers.
fn with_masks(views: &Views, scratch: &Path) -> io::Result<Vec<Mount>> {
    let make_like = |model: &Path, path: &Path| {
        fs::create_dir_all(if model.is_dir() { path } else { path.parent().unwrap_or(path) })?;
        if model.is_dir() { Ok(()) } else { fs::write(path, "") }
    };
    let mut masks = BTreeMap::<&Path, PathBuf>::new();
    let mut mounts = Vec::new();
    for (index, (target, (path, access))) in views.iter().enumerate() {
        // A mask is read-only, so the engine could not make a mount point in it.
        let around = target.ancestors().skip(1).find(|outer| views.contains_key(*outer));
        if let Some((outer, mask)) = around.and_then(|outer| masks.get_key_value(outer)) {
            make_like(path, &mask.join(target.strip_prefix(outer).map_err(io::Error::other)?))?;
        }
        let mut source = path.clone();
        if *access == Access::Hidden {
            source = scratch.join(format!("mask-{index}"));
            make_like(path, &source)?;
            masks.insert(target, source.clone());
        }
        mounts.push(Mount {
            source,
            target: target.clone(),
            is_writable: *access == Access::Write,
        });
    }
    Ok(mounts)
}

/// A socket answers even through a read-only mount, and an engine's gives the whole machine.
fn refuse_ways_out(client: &Program, reach: &Reach) -> Result<(), SandboxError> {
    let variable = |name: &str| client.env.get(std::ffi::OsStr::new(name));
    let within = |folder: PathBuf, names: &'static str| {
        names.split_whitespace().map(move |it| folder.join(it))
    };
    let folders = SOCKET_FOLDERS.map(PathBuf::from).into_iter();
    let folders = folders.chain(variable("XDG_RUNTIME_DIR").map(PathBuf::from));
    let homes = variable("HOME").map(PathBuf::from).into_iter().chain(std::env::home_dir());
    let named = SOCKET_VARIABLES.iter().filter_map(|name| variable(name)?.to_str());
    let sockets: Vec<_> = (folders.flat_map(|it| within(it, SOCKETS)))
        .chain(homes.flat_map(|it| within(it, HOME_SOCKETS)))
        .chain(named.map(|address| address.trim_start_matches("unix://").into()))
        .filter_map(|path: PathBuf| path.real_path().ok())
        .collect();
    if let Some(socket) = sockets.iter().find(|socket| reach.at(socket) != Access::Hidden) {
        return Err(refusal(socket, "it leads to a container engine, and a grant covers it"));
    }
    for (path, _) in reach.changes().filter(|(_, access)| *access != Access::Hidden) {
        if HOST_TREES.iter().any(|tree| path.starts_with(tree)) {
            return Err(refusal(path, "a container gets none of the host's processes or devices"));
        }
        // A frozen path need not exist.
        if path.exists() && !path.is_file() && !path.is_dir() {
            return Err(refusal(path, "a container gets only files and folders, and no socket"));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::reach::tests::{any_lists, any_path, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn under_any_name_a_path_has_its_own_access(
            lists in any_lists(), source in "/(a|b)", rest in any_path(), is_writable: bool,
        ) {
            let reach = Reach::of(&lists);
            let root = Mount { source: source.clone().into(), target: "/in".into(), is_writable };
            let views = views(&reach, vec![root], |_| true);
            let [inside, outside] = ["/in", &source].map(|it| PathBuf::from(format!("{it}{}", rest.display())));
            let (place, (path, access)) = inside.ancestors().find_map(|it| views.get_key_value(it)).unwrap();
            prop_assert_eq!(&path.join(inside.strip_prefix(place).unwrap()), &outside);
            let most = if is_writable { Access::Write } else { Access::Read };
            prop_assert_eq!(*access, reach.at(&outside).min(most));
        }
    }
}
