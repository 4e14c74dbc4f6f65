//! From a listing or a bundle to an entry that names one exact version.

use std::path::Path;

use vetgate_files::{FileError, read_text, without_comments};
use vetgate_model::{Ecosystem, Entry, Launcher, Remote, Target};

use crate::inputs::{Inputs, literal};
use crate::listing::{Package, Transport, is_server_name};
use crate::service::LARGEST_LISTING;
use crate::{Listing, RegistryError, Service, shown};

const OTHER_VIAS: [&str; 3] = ["oci", "mcpb", "remote"];

/// The ways to run a listed server that vetgate can pin.
#[expect(clippy::indexing_slicing, reason = "a wrong index would fail the build")]
pub const VIAS: [&str; Ecosystem::ALL.len() + OTHER_VIAS.len()] = {
    let (mut all, mut at) = ([""; Ecosystem::ALL.len() + OTHER_VIAS.len()], 0);
    while at < all.len() {
        all[at] = match at.checked_sub(Ecosystem::ALL.len()) {
            None => Ecosystem::ALL[at].registry().mcp_type,
            Some(other) => OTHER_VIAS[other],
        };
        at += 1;
    }
    all
};

#[derive(Default)]
pub struct Choices {
    /// What the user calls the server.
    pub name: String,
    /// One of [`VIAS`]. `None` takes the first that is listed, and a package before a remote.
    pub via: Option<String>,
    /// Values for inputs, by their names.
    pub settings: Vec<(String, String)>,
}

/// `source` is a bundle, a `server.json` or `NAME[@VERSION]`. Also gives what the user should know.
pub fn entry_from(
    source: &str,
    choices: &Choices,
    service: &Service,
    cwd: &Path,
) -> Result<(Entry, Vec<String>), RegistryError> {
    if vetgate_command::is_bundle(source) {
        let mut inputs = Inputs::new(choices);
        let entry = Entry { command: bundle(source, cwd, &mut inputs)?, ..Entry::default() };
        return inputs.finish().map(|()| (entry, Vec::new()));
    }
    let (name, version) = source.split_once('@').unwrap_or((source, "latest"));
    // A file in the working folder must not stand in for a registry's name.
    let (listing, mut notes) = if is_server_name(name) && !source.ends_with(".json") {
        let listing = service.listing(name, version)?;
        (listing.ok_or_else(|| RegistryError::NotListed(shown(source)))?, Vec::new())
    } else {
        let path = cwd.join(source);
        let text = read_text(&path, LARGEST_LISTING)?;
        let text = text.ok_or_else(|| RegistryError::BadName(shown(source)))?;
        let listing = Listing::parse(&text).or_else(|_| Listing::parse(&without_comments(&text)));
        let note = "A server.json on disk proves nothing about who published the server.";
        (listing.map_err(|error| FileError::malformed(&path, error))?, vec![note.to_owned()])
    };
    if listing.status.as_deref() == Some("deprecated") {
        notes.push(format!("Warning: {} is deprecated.", shown(&listing.name)));
    }
    Ok((entry_of(&listing, choices)?, notes))
}

/// Only a listed bundle is downloaded for this, since its settings are inside it.
pub fn entry_of(listing: &Listing, choices: &Choices) -> Result<Entry, RegistryError> {
    if listing.is_deleted() {
        return Err(RegistryError::Unusable("is marked as deleted".to_owned()));
    }
    let is_chosen =
        |via: &str| VIAS.contains(&via) && choices.via.as_deref().is_none_or(|it| it == via);
    let is_usable = |it: &&Package| {
        it.registry_type != "remote"
            && is_chosen(&it.registry_type)
            && matches!(&*it.transport.kind, "stdio" | "")
    };
    let remotes = listing.remotes.iter().flatten().filter(|_| is_chosen("remote"));
    let remote = remotes.min_by_key(|it| it.kind != "streamable-http");
    let mut inputs = Inputs::new(choices);
    let entry = match (listing.packages.iter().flatten().find(is_usable), remote) {
        (Some(package), _) => local(package, &mut inputs)?,
        (None, Some(remote)) => {
            Entry { remote: Some(at_url(remote, &mut inputs)?), ..Entry::default() }
        }
        (None, None) => {
            let wanted = choices.via.clone().unwrap_or_else(|| VIAS.join(", "));
            let problem = format!("lists no stdio package and no URL among: {wanted}");
            return Err(RegistryError::Unusable(problem));
        }
    };
    inputs.finish().map(|()| entry)
}

fn at_url(remote: &Transport, inputs: &mut Inputs<'_>) -> Result<Remote, RegistryError> {
    let mut found =
        Remote { url: inputs.filled(&remote.url, &remote.variables)?, ..Remote::default() };
    for header in &remote.headers {
        let name = literal(&header.name)?;
        let value = inputs.value(name, header, inputs.reference(name))?;
        found.headers.extend(value.map(|value| (name.to_owned(), value)));
    }
    Ok(found)
}

fn local(package: &Package, inputs: &mut Inputs<'_>) -> Result<Entry, RegistryError> {
    let mut entry = Entry::default();
    for variable in &package.environment_variables {
        let name = &variable.name;
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_plain || !name.starts_with(|c: char| !c.is_ascii_digit()) {
            return Err(RegistryError::Unusable(format!("names a variable `{}`", shown(name))));
        }
        let value = inputs.value(name, variable, format!("${{{name}}}"))?;
        entry.env.extend(value.map(|value| (name.clone(), value)));
    }
    let (name, version) = (literal(&package.identifier)?, literal(&package.version)?);
    if package.registry_type == "mcpb" {
        if !name.starts_with("https://") && !name.starts_with("http://") {
            return Err(RegistryError::Unusable("names a bundle that is not at a URL".to_owned()));
        }
        let source = format!("{name}#sha256={}", package.file_sha256);
        return Ok(Entry { command: bundle(&source, Path::new(""), inputs)?, ..entry });
    }
    let index = package.other_registry().map(literal).transpose()?;
    let (launcher, options, code): (Vec<&str>, Vec<String>, _) = match package.ecosystem() {
        Some(ecosystem) => {
            let launcher = ecosystem.registry().launcher;
            let Launcher { index_option: option, index_path: path, version_mark, .. } = launcher;
            let index = index.map(|url| format!("{option}={}{path}", url.trim_end_matches(path)));
            let code = format!("{name}{version_mark}{version}");
            (launcher.start().collect(), Vec::from_iter(index), code)
        }
        // A container gets only the variables that its line names.
        None => {
            let names = package.environment_variables.iter();
            let passed = names.flat_map(|it| ["-e".to_owned(), it.name.clone()]);
            (vec!["docker", "run", "-i", "--rm"], passed.collect(), package.image())
        }
    };
    let mut listed = inputs.arguments(&package.runtime_arguments)?;
    listed.retain(|word| !launcher.contains(&word.as_str()));
    entry.command =
        launcher.iter().map(|word| (*word).to_owned()).chain(options).chain(listed).collect();
    entry.command.push(code);
    entry.command.extend(inputs.arguments(&package.package_arguments)?);
    check(package, &entry.command).map(|()| entry)
}

/// Whatever the listing's own options say, the line must start the listed code, at one version.
fn check(package: &Package, command: &[String]) -> Result<(), RegistryError> {
    let server = match vetgate_command::parse(command)?.target {
        Target::Package(request) => vetgate_source::exact_version(&request)
            .map(|_| vetgate_model::ServerId::package(request.ecosystem, &request.main.name)),
        Target::Fetched { typed, .. } => Some(typed.server),
        Target::Unpinned(typed) => {
            let problem = format!("gives a line that cannot be pinned, because {}", typed.reason);
            return Err(RegistryError::Unusable(problem));
        }
        Target::Local(_) | Target::Bundle { .. } => None,
    };
    let problem =
        || format!("does not start one exact version of `{}`", shown(&package.identifier));
    let is_listed = server.is_some() && server == package.server();
    is_listed.then_some(()).ok_or_else(|| RegistryError::Unusable(problem()))
}

/// The bundle with its digest, and a word for each setting that is required or was given.
fn bundle(source: &str, cwd: &Path, inputs: &mut Inputs<'_>) -> Result<Vec<String>, RegistryError> {
    let Target::Bundle { mut request, .. } = vetgate_command::parse(&[source.to_owned()])?.target
    else {
        return Err(RegistryError::BadName(shown(source)));
    };
    if !request.is_url() {
        let path = cwd.join(&request.location).components().collect::<std::path::PathBuf>();
        request.location = path.display().to_string();
    }
    let facts = vetgate_source::inspect_bundle(&request)?;
    let mut words = vec![format!("{}#sha256={}", request.location, facts.sha256)];
    for (key, setting) in &facts.settings {
        let mut values = inputs.set(literal(key)?);
        if values.is_empty() && setting.required {
            values.push(inputs.reference(key));
        }
        words.extend(values.iter().map(|value| format!("--{key}={value}")));
    }
    Ok(words)
}
