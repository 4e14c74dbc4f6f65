//! Facts from a Python package index.

pub(crate) mod listing;
pub(crate) mod project;
pub(crate) mod provenance;

use std::time::Instant;

use listing::{File, version_in};
use pep440_rs::Version;
use provenance::Attester;
use vetgate_model::PackageRequest;
use vetgate_source::registry::pypi_indexes;

use crate::site::{LARGEST_LISTING, Site, no_settings};
use crate::{Checked, Facts, Previous, Release, Roots, text};

const UNLISTED: &str = "the registry does not list this release; find out why";

pub(crate) fn look_up(
    release: &Release<'_>,
    roots: &Roots,
    deadline: Instant,
) -> Result<Facts, String> {
    let name = release.request.main.name.as_str();
    let version: Version = release.version.parse().map_err(|_| UNLISTED)?;
    let (site, files) = first_listing(release.request, deadline)?;
    let (facts, locked) = listed(&files, name, &version, &release.digests)?;
    let (project, attestation) = std::thread::scope(|scope| {
        let project = scope.spawn(|| project::look_up(&site, name, &release.version));
        let attester = Attester { site: &site, roots, project: name, version: &version };
        let attestation = if locked.iter().any(|file| file.provenance.is_some()) {
            Checked::if_same(&facts.bytes, || attester.verify(&locked))
        } else {
            Checked::Absent
        };
        (project.join().unwrap_or_else(|_| Err(UNLISTED.to_owned())), attestation)
    });
    let maintainers_not_checked = project.as_ref().err().cloned();
    let project = project.unwrap_or_default();
    Ok(Facts {
        attestation,
        maintainers: project.maintainers,
        maintainers_not_checked,
        claimed_repository: project.repository,
        release_notes: project.release_notes,
        ..facts
    })
}

/// What the listing itself says of a release, and those of its files that are locked.
pub(crate) fn listed<'a>(
    files: &'a [File],
    name: &str,
    version: &Version,
    digests: &[(String, String)],
) -> Result<(Facts, Vec<&'a File>), String> {
    let listed = |(name, _): &(String, String)| files.iter().find(|file| file.name == *name);
    let locked: Vec<_> = digests.iter().filter_map(listed).collect();
    if locked.is_empty() {
        return Err(UNLISTED.to_owned());
    }
    // A wheel that was added to an old release is as new as its upload.
    let published = locked.iter().filter_map(|file| file.uploaded).max();
    let facts = Facts {
        bytes: compare(digests, files),
        signature: Checked::Absent,
        published,
        previous: previous(files, name, version, published),
        withdrawn: locked.iter().find_map(|file| file.yanked.as_deref()).map(text::sentence),
        ..Facts::default()
    };
    Ok((facts, locked))
}

/// As in uv, the first index that knows the project is the only one that counts.
fn first_listing(request: &PackageRequest, deadline: Instant) -> Result<(Site, Vec<File>), String> {
    for index in pypi_indexes(request, deadline).map_err(|error| no_settings("uv", &error))? {
        let site = Site::new(&index, None, deadline)?;
        let path = format!("{}{}/", site.base_path(), request.main.name);
        if let Some(body) = site.get(&path, listing::ACCEPT, LARGEST_LISTING)? {
            return Ok((site, listing::files_in(&body)?));
        }
    }
    Err(UNLISTED.to_owned())
}

fn compare(locked: &[(String, String)], files: &[File]) -> Checked<()> {
    let mut outcome = Checked::Verified(());
    for (name, digest) in locked {
        let file = files.iter().find(|file| file.name == *name);
        match file.and_then(|file| file.sha256.as_deref()) {
            None => outcome = Checked::Absent,
            Some(listed) if listed.eq_ignore_ascii_case(digest) => {}
            Some(listed) => {
                let (listed, name) = (text::name(listed), text::name(name));
                return Checked::Invalid(format!("it now lists {listed} for {name}"));
            }
        }
    }
    outcome
}

/// The highest lower version that was there first. A stable release follows a stable one.
fn previous(
    files: &[File],
    name: &str,
    version: &Version,
    published: Option<jiff::Timestamp>,
) -> Option<Previous> {
    let came_first = |file: &&File| file.uploaded.zip(published).is_none_or(|(a, b)| a <= b);
    let all = files.iter().filter(came_first);
    let all = all.filter_map(|it| Some((version_in(&it.name, name)?, it.provenance.is_some())));
    let before =
        all.filter(|(it, _)| it < version && (version.any_prerelease() || !it.any_prerelease()));
    let (version, had_provenance) = before.max()?;
    let version = text::name(&version.to_string());
    Some(Previous { version, had_provenance, ..Previous::default() })
}
