//! What can be known of a server before any of it is downloaded or started.

use std::path::{Path, PathBuf};

use vetgate_model::text::one_line;
use vetgate_model::{
    Artifact, Digest, Entry, Launch, LocalCommand, PackageRequest, Remote, Requirement, Sandbox,
    ServerId, Target,
};
use vetgate_source::{Asked, Start};

use crate::digest::launch_digest;
use crate::roots::{PROJECT, Roots};
use crate::words::Words;
use crate::{BRIDGE_COMMAND, ClientStart, Fetched, Host, RemoteServer, SubjectError, is_loader};

/// Where an entry was written.
#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    /// A shell or client has already filled it in, so `${…}` is plain text.
    CommandLine,
    /// The user's or the system's config.
    Config,
    /// The config of the project in this folder, which is also where the server starts.
    Project(PathBuf),
    /// An MCP client's config, in which the entry is wrapped.
    Client(ClientStart),
}

#[derive(Clone)]
pub enum Code {
    /// Packages, which a lock turns into an artifact.
    Package(PackageRequest),
    /// A repository, an image or a bundle, which a lock turns into an artifact as well.
    Fetched(Box<Fetched>),
    /// Code that is here already, pinned or not. For a remote server it is vetgate's own bridge.
    Present { artifact: Artifact, start: Box<Start> },
}

impl Code {
    /// What a lock has to fit. `None` for code that is here already.
    pub fn to_lock(&self) -> Option<Asked<'_>> {
        match self {
            Self::Package(request) => Some(request.into()),
            Self::Fetched(fetched) => Some((&fetched.request).into()),
            Self::Present { .. } => None,
        }
    }
}

/// A server that someone wants to start.
#[derive(Clone)]
pub struct Candidate {
    pub server: ServerId,
    /// Other servers that it also stands for: extra packages, and URLs behind a bridge.
    pub also: Vec<ServerId>,
    pub code: Code,
    pub launch: Launch,
    pub launch_digest: Digest,
    /// The folder that it starts in.
    pub cwd: PathBuf,
    pub(crate) words: Words,
    remote: Option<RemoteServer>,
}

impl Candidate {
    pub fn new(entry: &Entry, origin: &Origin, host: &Host) -> Result<Self, SubjectError> {
        let mut candidate = Self::unguarded(entry, origin, host)?;
        candidate.launch.guards = entry.guards.normalised(|path| candidate.portable(path));
        candidate.launch_digest = launch_digest(&candidate.launch);
        Ok(candidate)
    }

    fn unguarded(entry: &Entry, origin: &Origin, host: &Host) -> Result<Self, SubjectError> {
        let project = if let Origin::Project(root) = origin { Some(root.clone()) } else { None };
        let client = if let Origin::Client(start) = origin { Some(start.clone()) } else { None };
        let clients_host = client.as_ref().map(|it| it.host(host));
        let host = clients_host.as_ref().unwrap_or(host);
        if let Some(remote) = &entry.remote {
            return Self::at_url(remote, project, client, host);
        }
        let mut line = vetgate_command::parse(&entry.command)?;
        let inline = crate::fetched::take_inline_variables(&mut line, entry.dev, project.is_some());
        let mut words = Words {
            args: line.args,
            env: entry.env.clone().into_iter().chain(line.env).collect(),
            cwd: project.clone().unwrap_or_else(|| host.cwd.clone()),
            roots: Roots { home: host.home.clone(), project },
            has_references: *origin != Origin::CommandLine,
            client,
        };
        let mut launch = Launch {
            args: words.slotted(&words.args),
            env: words.slotted_variables(host)?,
            helpers: entry.helpers.clone(),
            dev: entry.dev,
            ..Launch::default()
        };
        words.env.extend(inline);
        launch.helpers.sort();
        launch.helpers.dedup();
        let mut also = line.forwards_to;
        let (server, code) = match line.target {
            Target::Package(_) | Target::Bundle { .. } if entry.dev => {
                return Err(SubjectError::DevPackage);
            }
            Target::Package(mut request) => {
                words.add_client_indexes(&mut request, host);
                let id = |it: &Requirement| ServerId::package(request.ecosystem, &it.name);
                also.extend(request.extra.iter().map(id));
                launch.entry.extend(request.command.clone());
                launch.extra_packages = extra_packages(&request);
                launch.indexes = words.slotted(&request.indexes);
                (id(&request.main), Code::Package(request))
            }
            Target::Local(command) => local(&command, &words, host, &mut launch)?,
            Target::Unpinned(command) => {
                launch.entry.push(words.roots.portable(&command.program));
                let program = words.program(&command.program, host)?;
                let start = Box::new(vetgate_source::start_unpinned(&program, &words.cwd)?);
                let server = ServerId::url(&words.roots.portable(command.server.as_str()));
                let artifact = vetgate_source::unpinned_artifact(&server, &command.reason);
                (server, Code::Present { artifact, start })
            }
            Target::Fetched { request, typed } => {
                launch.entry.push(words.roots.portable(&typed.program));
                let fetched = Fetched::in_place_of(&typed, request, &words, host)?;
                also.extend(fetched.added_packages());
                let server = ServerId::url(&words.roots.portable(typed.server.as_str()));
                (server, Code::Fetched(Box::new(fetched)))
            }
            Target::Bundle { request, server } => {
                let (server, fetched) = Fetched::bundle(request, server, &words, host)?;
                (server, Code::Fetched(Box::new(fetched)))
            }
        };
        let (launch_digest, cwd) = (launch_digest(&launch), words.cwd.clone());
        Ok(Self { server, also, code, launch, launch_digest, cwd, words, remote: None })
    }

    fn at_url(
        remote: &Remote,
        project: Option<PathBuf>,
        client: Option<ClientStart>,
        host: &Host,
    ) -> Result<Self, SubjectError> {
        let remote = RemoteServer::new(remote, project.is_some(), host)?.started_by(client);
        let mut launch = Launch::default();
        let (server, artifact) = remote.identity(&mut launch)?;
        let program = std::env::current_exe().map_err(|error| {
            SubjectError::Remote(format!("vetgate cannot find its own program: {error}"))
        })?;
        let start = Start { program, args: vec![BRIDGE_COMMAND.to_owned()], ..Start::default() };
        Ok(Self {
            server,
            also: Vec::new(),
            code: Code::Present { artifact, start: Box::new(start) },
            launch_digest: launch_digest(&launch),
            launch,
            cwd: host.cwd.clone(),
            words: Words { roots: Roots { home: None, project }, ..Words::default() },
            remote: Some(remote),
        })
    }

    /// The URL and the OAuth settings, if it is a remote server.
    pub fn remote(&self) -> Option<&RemoteServer> {
        self.remote.as_ref()
    }

    /// Whether `artifact` is code that this launch line could mean.
    pub fn fits(&self, artifact: &Artifact) -> bool {
        match &self.code {
            Code::Package(request) => vetgate_source::satisfies(artifact, request),
            Code::Fetched(fetched) => fetched.fits(artifact),
            Code::Present { artifact: present, .. } => present.digest == artifact.digest,
        }
    }

    /// The server, and each other that it stands for.
    pub fn identities(&self) -> impl Iterator<Item = &ServerId> {
        [&self.server].into_iter().chain(&self.also)
    }

    /// The packages and versions that the line asks for. Empty where the launch says it all.
    pub fn asked(&self) -> String {
        let request = match &self.code {
            Code::Package(request) => request,
            Code::Fetched(fetched) => return fetched.asked(),
            Code::Present { .. } => return String::new(),
        };
        let shown =
            |it: &Requirement| format!("{}@{}", it.name, it.version.as_deref().unwrap_or("latest"));
        let all: Vec<_> = [&request.main].into_iter().chain(&request.extra).map(shown).collect();
        one_line(&all.join(" + "), 400)
    }

    /// The project, where the server or its launch names a path in it and so means nothing elsewhere.
    pub fn own_project(&self) -> Option<&Path> {
        let Launch { entry, args, env, guards, .. } = &self.launch;
        let granted = guards.sandbox.iter().flat_map(|it| it.read.iter().chain(&it.write));
        let texts = entry.iter().chain(args).chain(env.values()).chain(granted);
        let mut texts = texts.map(String::as_str);
        let is_named =
            self.server.as_str().contains(PROJECT) || texts.any(|it| it.contains(PROJECT));
        self.words.roots.project.as_deref().filter(|_| is_named)
    }

    /// Whether the launch is more than a publisher's tier speaks for: it brings in other code, or a
    /// project chose its arguments and grants. A URL counts as a grant, since it gets the user's login.
    pub fn needs_a_person(&self) -> bool {
        let Launch { args, env, extra_packages, indexes, helpers, guards, .. } = &self.launch;
        let is_bare = args.is_empty() && env.is_empty() && helpers.is_empty();
        let has_grants = !is_bare
            || !guards.credentials.is_empty()
            || guards.sandbox.as_ref().is_some_and(|it| *it != Sandbox::default())
            || self.remote.is_some();
        !(extra_packages.is_empty() && indexes.is_empty() && self.also.is_empty())
            || env.keys().any(|name| is_loader(name))
            || (self.words.roots.project.is_some() && has_grants)
    }

    /// Whether its code may not be its publisher's: it is sought in another index, a variable
    /// loads more, or its line is too doubtful to pin.
    pub fn has_code_from_elsewhere(&self) -> bool {
        !self.launch.indexes.is_empty()
            || self.launch.env.keys().any(|it| crate::loads_code(it))
            || matches!(&self.code, Code::Present { artifact, .. } if !artifact.is_pinned())
    }

    /// The project that holds the server's code, if one does.
    pub fn home_project(&self) -> Option<&Path> {
        self.words.roots.project.as_deref().filter(|_| self.server.as_str().contains(PROJECT))
    }

    /// `text` with the project and home folders written as a launch has them.
    pub fn portable(&self, text: &str) -> String {
        self.words.roots.portable(text)
    }

    /// Helper programs that the entry grants or that this server is known to need.
    pub fn helpers(&self) -> Vec<String> {
        let known = vetgate_source::quirks(&self.server).helpers.iter().map(|it| (*it).to_owned());
        let mut helpers: Vec<_> = known.chain(self.launch.helpers.iter().cloned()).collect();
        helpers.sort();
        helpers.dedup();
        helpers
    }
}

fn local(
    command: &LocalCommand,
    words: &Words,
    host: &Host,
    launch: &mut Launch,
) -> Result<(ServerId, Code), SubjectError> {
    let interpreter = command.interpreter.iter().map(|word| words.fill(word, host));
    let command = LocalCommand {
        interpreter: interpreter.collect::<Result<_, _>>()?,
        code: words.fill(&command.code, host)?,
    };
    let found = words.client.as_ref().map(|it| it.with_own_path(command.clone()));
    let code =
        vetgate_source::inspect_local(found.as_ref().unwrap_or(&command), &words.cwd, launch.dev)?;
    launch.entry = words.slotted(&command.interpreter);
    // One program can act differently under each name that links to it.
    launch.entry.extend(Path::new(&command.code).file_name().map(|it| it.display().to_string()));
    let server = ServerId::path(&words.roots.portable(&code.path.to_string_lossy()));
    Ok((server, Code::Present { artifact: code.artifact, start: Box::new(code.start) }))
}

fn extra_packages(request: &PackageRequest) -> Vec<String> {
    let with_extras = |it: &Requirement| match it.extras.as_slice() {
        [] => it.name.clone(),
        extras => format!("{}[{}]", it.name, extras.join(",")),
    };
    let main = Some(&request.main).filter(|main| !main.extras.is_empty());
    let mut names: Vec<_> = main.into_iter().chain(&request.extra).map(with_extras).collect();
    names.sort();
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidate(line: &str, env: &[(&str, &str)], home: &str) -> Candidate {
        let entry = Entry {
            command: line.split(' ').map(str::to_owned).collect(),
            env: env.iter().map(|(name, value)| ((*name).into(), (*value).into())).collect(),
            ..Entry::default()
        };
        let variables = [("FLAGS".into(), home.into())].into();
        let host = Host { home: Some(home.into()), cwd: home.into(), variables };
        Candidate::new(&entry, &Origin::Config, &host).unwrap()
    }

    #[test]
    fn two_people_with_their_own_homes_and_keys_share_a_launch() {
        let one = candidate("npx -y a@1 /home/a/docs --token=one", &[("API_KEY", "k1")], "/home/a");
        let two = candidate("bunx a@2 ~/docs --token=two", &[("API_KEY", "k2")], "/Users/b");
        assert_eq!(one.launch.args, ["~/docs", "--token=${secret:token}"]);
        assert_eq!((one.server, one.launch_digest), (two.server, two.launch_digest));
    }

    #[test]
    fn whatever_changes_behaviour_changes_the_launch() {
        let plain = candidate("uvx a", &[], "/h").launch_digest;
        for (line, env) in [
            ("uvx a x", &[][..]),
            ("uvx --with b a", &[]),
            ("uvx --from a[all] a", &[]),
            ("uvx --from a other", &[]),
            ("uvx --index-url https://example.invalid/simple a", &[]),
            ("env MODE=1 uvx a", &[]),
            ("uvx a", &[("PYTHONPATH", "x")]),
        ] {
            assert_ne!(candidate(line, env, "/h").launch_digest, plain, "{line}");
        }
    }

    #[test]
    fn a_loader_variable_is_pinned_by_its_value_and_not_as_a_slot() {
        let launch = candidate("npx a", &[("NODE_OPTIONS", "-r ${FLAGS}/x")], "/h").launch;
        assert_eq!(launch.env["NODE_OPTIONS"], "-r ~/x");
    }

    #[test]
    fn a_secret_default_stays_out_of_the_launch() {
        let env = [("A", "${env:API_KEY:-hunter2hunter2}"), ("B", "${REGION:-eu}")];
        let launch = candidate("npx a", &env, "/h").launch;
        assert_eq!([&launch.env["A"], &launch.env["B"]], ["${API_KEY}", "${REGION:-eu}"]);
    }
}
