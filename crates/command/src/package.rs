//! What all launchers of packages share: from packages and options to a request.

use vetgate_model::{Ecosystem, PackageRequest, Registry, Requirement, ServerId, Target};

use crate::git::{Notation, Repository};
use crate::identity::{self, shown};
use crate::options::{Given, Role};
use crate::program::listed;
use crate::reading::{Read, Reading};
use crate::{CommandError, Kind, program, runners};

/// One package as a launcher was given it.
pub(crate) enum Spec {
    Registry(Requirement),
    Git(Repository),
    /// An archive or folder, or a version that cannot be known.
    Elsewhere {
        server: ServerId,
        reason: String,
    },
}

impl Spec {
    pub(crate) fn repository(notation: Notation, url: &str) -> Option<Self> {
        Repository::parse(notation, url).map(Self::Git)
    }

    pub(crate) fn download(url: &str) -> Option<Self> {
        let reason = "it is downloaded from a URL whose content can change; use its registry \
                      package";
        Some(Self::Elsewhere { server: identity::url(url)?, reason: reason.to_owned() })
    }

    pub(crate) fn on_disk(path: &str) -> Self {
        let path = path.strip_prefix("file://").or(path.strip_prefix("file:")).unwrap_or(path);
        let reason = "it is installed from a local folder or archive at each start; start its \
                      script with the interpreter instead";
        Self::Elsewhere { server: ServerId::path(&identity::masked(path)), reason: reason.into() }
    }

    pub(crate) fn variable_version(ecosystem: Ecosystem, name: &str) -> Self {
        let reason = "its version comes from a variable; write the version out";
        Self::Elsewhere { server: ServerId::package(ecosystem, name), reason: reason.to_owned() }
    }

    pub(crate) fn server(&self, ecosystem: Ecosystem) -> ServerId {
        match self {
            Self::Registry(requirement) => ServerId::package(ecosystem, &requirement.name),
            Self::Git(Repository { server, .. }) | Self::Elsewhere { server, .. } => server.clone(),
        }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Registry(requirement) => Some(&requirement.name),
            Self::Git(_) | Self::Elsewhere { .. } => None,
        }
    }
}

pub(crate) fn holds_variable(text: &str) -> bool {
    text.contains("${") || text.contains("{env:") || text.starts_with(['$', '%'])
}

pub(crate) fn is_path(spec: &str) -> bool {
    spec.starts_with(['.', '/', '\\'])
        || ["~/", "file:"].iter().any(|start| spec.starts_with(start))
        || matches!(spec.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
        || (spec.starts_with("${") && (spec.contains("}/") || spec.contains("}\\")))
}

pub(crate) fn invalid(ecosystem: Ecosystem, spec: &str) -> CommandError {
    if holds_variable(spec) {
        return CommandError::VariablePackage(shown(spec));
    }
    let Registry { name, launcher, .. } = ecosystem.registry();
    CommandError::InvalidPackage { spec: shown(spec), registry: name, example: launcher.example }
}

pub(crate) struct Draft<'a> {
    pub(crate) ecosystem: Ecosystem,
    pub(crate) main: Spec,
    pub(crate) extra: Vec<Spec>,
    /// `None` is the main package's default command.
    pub(crate) command: Option<&'a str>,
    pub(crate) python: Option<String>,
    pub(crate) given: &'a [Given],
    pub(crate) args: &'a [String],
}

impl Draft<'_> {
    pub(crate) fn finish(self) -> Read {
        let Self { ecosystem, command, given, args, python, .. } = self;
        let server = self.main.server(ecosystem);
        let (main, repository) = match self.main {
            Spec::Registry(main) => (main, None),
            Spec::Git(repository) => (repository.requirement(), Some(repository)),
            Spec::Elsewhere { server, reason } => {
                return Ok(Reading::unpinned(server, reason, args));
            }
        };
        let started = command.unwrap_or_else(|| unscoped(&main.name));
        if main.name == "vetgate" && args.iter().any(|word| word == "run") {
            return Err(CommandError::AlreadyGated);
        }
        let could_run_other = repository.is_none() || command.is_some();
        if could_run_other && is_runner(ecosystem, started, &main.name) {
            let reason = format!(
                "`{}` runs other code, which its arguments name; start that code directly",
                shown(started)
            );
            let is_named = unscoped(&main.name) == started;
            if repository.is_some() {
                return Ok(Reading::unpinned(server, reason, args));
            }
            let carried = runners::published(args).map(|inner| inner.server);
            let own = if is_named { identity::command(started, args) } else { server };
            let server = carried.unwrap_or(own);
            return Ok(Reading::unpinned(server, reason, args));
        }
        let mut doubt = given.iter().find_map(|option| option.doubt().or(index_doubt(option)));
        doubt = doubt.or_else(|| command_doubt(command?));
        let mut extra = Vec::new();
        for spec in self.extra {
            match spec {
                Spec::Registry(requirement) => extra.push(requirement),
                Spec::Git(Repository { server, .. }) | Spec::Elsewhere { server, .. } => {
                    let name = shown(&server.to_string());
                    doubt.get_or_insert(format!(
                        "the added package `{name}` is no known release in a registry; name one"
                    ));
                }
            }
        }
        extra.sort();
        extra.dedup();
        extra.retain(|requirement| *requirement != main);
        let indexes = given.iter().filter(|option| option.role == Role::Index).map(index).collect();
        let command = command.map(str::to_owned);
        let request = PackageRequest { ecosystem, main, extra, command, indexes, python };
        let Some(repository) = repository else {
            return Ok(Reading::pinned(server, Target::Package(request), args).doubted(doubt));
        };
        let is_crowded = !ecosystem.registry().adds_to_checkouts && !request.extra.is_empty();
        let crowd = is_crowded.then(|| "a package is added to its repository; remove that".into());
        let doubt = doubt.or_else(|| repository.doubt()).or(crowd);
        Ok(Reading::fetched(server, repository.request(request, args.len()), args).doubted(doubt))
    }
}

pub(crate) fn unscoped(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

/// A scoped package may call its own command anything, `@vendor/node` included.
fn is_runner(ecosystem: Ecosystem, command: &str, package: &str) -> bool {
    let is_own = package != command && unscoped(package) == command;
    let runners = ecosystem.registry().launcher.runners;
    let is_generic = listed(runners, command) && (package == command || command != "mcp");
    package == "@dotenvx/dotenvx"
        || (!is_own && (is_generic || Kind::of(&program::family(command)) != Kind::Other))
}

fn command_doubt(command: &str) -> Option<String> {
    let is_name = command.starts_with(|c: char| c.is_ascii_alphanumeric())
        && command.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    (!is_name).then(|| {
        format!("`{}` is not one of the package's commands; name one that is", shown(command))
    })
}

fn index(option: &Given) -> String {
    let name = if option.name == "-i" { "--index-url" } else { &option.name };
    let name = if name == "--reg" { "--registry" } else { name };
    format!("{name}={}", option.value())
}

fn index_doubt(option: &Given) -> Option<String> {
    let value = option.value();
    // uv's `--index` may give the index a name.
    let named = value.split_once('=').filter(|(name, _)| !name.contains(':'));
    let url = named.filter(|_| option.name.ends_with("index")).map_or(value, |(_, url)| url);
    let is_url = ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme))
        && !value.contains(|c: char| c.is_whitespace() || c.is_control());
    (option.role == Role::Index && (!is_url || holds_variable(value))).then(|| {
        format!(
            "`{}` is not given a fixed http(s) URL; write the URL out, or set the index in the \
             package manager's own settings",
            shown(&option.name)
        )
    })
}
