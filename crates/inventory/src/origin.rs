//! Where an entry's code comes from, going by its words alone.

use vetgate_clients::{Entry, Inside, Launch, Transport};
use vetgate_model::fetch::FetchRequest;
use vetgate_model::{Ecosystem, Naming, PackageRequest, ServerId, Target};
use vetgate_state::Workspace;

const SHORTEST_COMMIT: usize = 7;

#[derive(Default)]
pub(crate) struct Origin {
    /// A package, an image, a repository or a URL.
    pub server: Option<ServerId>,
    /// As `server`, in the spelling of the purl standard, which keeps the dots in a PyPI name.
    pub purl: Option<ServerId>,
    /// The script or program, for local code.
    pub local: Option<String>,
    pub version: Option<String>,
    /// The line names one version of the code, where it names any.
    pub is_exact: Option<bool>,
    pub forwards_to: Vec<ServerId>,
    pub transport: Option<Transport>,
    pub problem: Option<String>,
}

impl Origin {
    /// For a wrapped entry, that of the server behind the gate.
    pub(crate) fn of(entry: &Entry, workspace: &Workspace) -> Self {
        match (entry.gated().map(|it| it.inside), &entry.launch) {
            (Some(Inside::Command(words)), _) => Self::of_command(&words),
            (Some(Inside::Url(url)), _) => Self::of_url(&url, None),
            (Some(Inside::Named(name)), _) => {
                match workspace.named(&name).next().map(|it| &it.entry) {
                    Some(vetgate_model::Entry { remote: Some(it), .. }) => {
                        Self::of_url(&it.url, None)
                    }
                    Some(declared) => Self::of_command(&declared.command),
                    None => Self::default(),
                }
            }
            (None, Launch::Stdio(stdio)) => Self::of_command(&stdio.words()),
            (None, Launch::Remote(remote)) => Self::of_url(&remote.url, Some(remote.transport)),
            (Some(Inside::Desk), _) | (None, Launch::Unspecified) => Self::default(),
        }
    }

    fn of_url(url: &str, transport: Option<Transport>) -> Self {
        let server = vetgate_command::server_at(url);
        let is_sse = server.as_ref().is_some_and(|it| it.as_str().ends_with("/sse"));
        let usual = if is_sse { Transport::Sse } else { Transport::Http };
        Self { server, transport: transport.or(Some(usual)), ..Self::default() }
    }

    pub(crate) fn of_command(words: &[String]) -> Self {
        let line = match vetgate_command::parse(words) {
            Ok(line) => line,
            Err(error) => return Self { problem: Some(error.to_string()), ..Self::default() },
        };
        let requested = requested_revision(&line.target);
        let base = Self { forwards_to: line.forwards_to, ..Self::default() };
        match line.target {
            Target::Package(request) => Self {
                server: Some(ServerId::package(request.ecosystem, &request.main.name)),
                purl: with_dots(words, &request),
                is_exact: Some(vetgate_source::exact_version(&request).is_some()),
                version: request.main.version,
                ..base
            },
            Target::Local(command) => Self { local: Some(command.code), ..base },
            Target::Bundle { request, server } if request.is_url() => {
                Self { server: Some(server), is_exact: Some(true), ..base }
            }
            Target::Bundle { request, .. } => Self { local: Some(request.location), ..base },
            Target::Unpinned(command) | Target::Fetched { typed: command, .. } => {
                match command.server.as_str().split_once(':') {
                    Some(("command" | "file", rest)) => {
                        Self { local: Some(rest.to_owned()), ..base }
                    }
                    _ => {
                        let version =
                            requested.unwrap_or_else(|| revision_in(words, &command.server));
                        let is_exact = Some(version.as_deref().is_some_and(is_fixed));
                        Self { server: Some(command.server), version, is_exact, ..base }
                    }
                }
            }
        }
    }
}

fn with_dots(words: &[String], request: &PackageRequest) -> Option<ServerId> {
    (request.ecosystem.registry().naming == Naming::Pep503).then_some(())?;
    let is_part = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let typed = words.iter().flat_map(|word| word.split(|c| !is_part(c)));
    let typed = typed
        .map(|it| it.to_lowercase().replace('_', "-"))
        .find(|it| it.replace('.', "-") == request.main.name)?;
    Some(ServerId::package(request.ecosystem, &typed))
}

/// What an image or a repository is fetched by, which no other word of the line can pass for.
fn requested_revision(target: &Target) -> Option<Option<String>> {
    match target {
        Target::Fetched { request: FetchRequest::Image(image), .. } => {
            Some(image.digest.clone().or_else(|| image.tag.clone()))
        }
        Target::Fetched { request: FetchRequest::Git(git), .. } => Some(git.reference.clone()),
        _ => None,
    }
}

/// The tag, digest or commit behind the server's name, in the word that names the server.
fn revision_in(words: &[String], server: &ServerId) -> Option<String> {
    let name = server.as_str().rsplit('/').next()?.to_lowercase();
    let words = words.iter().flat_map(|word| word.split_whitespace());
    let words = words.map(|word| word.trim_matches(['"', '\'']));
    let behind = |word: &str| behind_name(&word.to_lowercase(), &name).map(str::to_owned);
    let after = if server.as_str().starts_with(ServerId::image("").as_str()) {
        // A container is often named after its image.
        let images = words.filter(|word| vetgate_command::image_at(word) == *server);
        images.filter_map(|it| behind(it.rsplit('/').next()?)).find(|it| !it.is_empty())?
    } else {
        words.filter(|word| !word.starts_with(['/', '.', '~'])).find_map(behind)?
    };
    let after = after.strip_prefix(['@', ':', '#', '='])?;
    let after = after.rsplit('@').next()?.trim_start_matches('=');
    let revision = after.split(['#', '&', '[']).next()?;
    let is_tame = |c: char| c.is_ascii_alphanumeric() || ".-_:+".contains(c);
    (!revision.is_empty() && revision.chars().all(is_tame)).then(|| revision.to_owned())
}

/// What follows `name` in `word`, where it is a whole name, and not an option's or a variable's.
fn behind_name<'w>(word: &'w str, name: &str) -> Option<&'w str> {
    word.match_indices(name).find_map(|(at, _)| {
        let (before, after) = (word.get(..at)?, word.get(at + name.len()..)?);
        let after = after.strip_prefix(".git").unwrap_or(after);
        let starts = before.is_empty() || before.ends_with(['/', ':', '=']);
        let is_ranged = ["==", ">", "<", "~=", "!="].iter().any(|it| after.starts_with(it));
        let ends = after.is_empty() || is_ranged || after.starts_with(['@', ':', '#', '[']);
        (starts && ends).then_some(after)
    })
}

fn is_fixed(revision: &str) -> bool {
    let hex = revision.strip_prefix("sha256:").unwrap_or(revision);
    (hex.len() >= SHORTEST_COMMIT && hex.bytes().all(|it| it.is_ascii_hexdigit()))
        || (revision.matches('.').count() >= 2
            && vetgate_source::is_version(Ecosystem::Npm, revision.trim_start_matches(['v', 'V'])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_version_digest_or_commit_is_exact() {
        let digest = format!("docker run -i ghcr.io/a/b:edge@sha256:{}", "ab".repeat(32));
        for (line, is_exact) in [
            ("npx -y a@1.2.3", Some(true)),
            ("npx -y -p @s/a@1.2.3 run-a", Some(true)),
            ("npx -y a@1", Some(false)),
            ("npx -y a@^1.2.3", Some(false)),
            ("cmd /c npx a@latest", Some(false)),
            ("uvx a==0.0.1a4", Some(true)),
            ("uvx --from a>=1 b", Some(false)),
            ("uv run --with a==1.2 a", None),
            ("docker run -i --rm -e A=1.2.3 mcp/a:1.2.3", Some(true)),
            ("docker run -i --rm mcp/a:1", Some(false)),
            ("docker run -i --rm mcp/a", Some(false)),
            ("docker run -i --rm -e A=1.2.3 mcp/a", Some(false)),
            ("docker run -i --rm mcp/a --schema=1.2.3", Some(false)),
            ("uvx --from git+https://example.com/o/a a --data=0123abcd", Some(false)),
            (&digest, Some(true)),
            ("uvx --from git+https://example.com/o/a.git@0123abcd a", Some(true)),
            ("uvx --from git+https://example.com/o/a@main a", Some(false)),
            ("npx github:o/a#0123abcd", Some(true)),
            ("podman run -i --rm -e A=1.2.3 mcp/a", Some(false)),
            ("podman run -i --rm --name a mcp/a:1.2.3", Some(true)),
            ("docker run --pull never mcp/a --schema=1.2.3 a:1.2.3", Some(false)),
            ("docker run --pull never localhost:5000/a:1.2.3", Some(true)),
            ("node a.js", None),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(Origin::of_command(&words).is_exact, is_exact, "{line}");
        }
        for (line, is_exact) in [
            ("uvx --from git+https://example.com/a/a.git@0123abcd a", true),
            ("uvx --from git+https://example.com/o/a a --data=0123abcd a@0123abcd", false),
            ("docker run -i mcp/a:1.2.3", true),
            ("docker run -i --name a a:1.2.3", true),
            ("docker run -i a:5000/a:1.2.3", true),
            ("uvx --directory /srv/a --from git+https://example.com/o/a@0123abcd a", true),
            ("docker run -i -e A=1.2.3 mcp/a", false),
        ] {
            let words = ["sh", "-c", line].map(str::to_owned);
            assert_eq!(Origin::of_command(&words).is_exact, Some(is_exact), "{line}");
        }
    }
}
