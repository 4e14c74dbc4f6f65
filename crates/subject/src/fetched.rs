//! A repository, an image or a bundle in a declared server's entry.
//!
//! The launch of a repository or an image is the whole line as typed, exactly as when its code is
//! not pinned. So one pin can stand for either, and says which by its artifact.

use std::collections::BTreeMap;
use std::path::PathBuf;

use vetgate_model::fetch::{BundleRequest, FetchRequest};
use vetgate_model::text::one_line;
use vetgate_model::{Artifact, ArtifactKind, LaunchLine, ServerId, Target, UnpinnedCommand};
use vetgate_source::{SourceError, Start};

use crate::words::Words;
use crate::{Host, SubjectError, is_loader};

#[derive(Clone)]
pub struct Fetched {
    pub request: FetchRequest,
    /// The program that runs the line as typed, and the folder to look from. A bundle has none.
    launcher: Option<(String, PathBuf)>,
}

/// Takes out the variables that such a line sets, which its launch holds as words already.
///
/// The line is left unpinned where `is_dev` asks for that, where a variable would load other code,
/// or where a project could name a program of its own as the engine.
pub(crate) fn take_inline_variables(
    line: &mut LaunchLine,
    is_dev: bool,
    is_projects: bool,
) -> BTreeMap<String, String> {
    let Target::Fetched { typed, request } = &line.target else { return BTreeMap::new() };
    let has_own_engine =
        matches!(request, FetchRequest::Image(it) if it.engine.contains(['/', '\\']));
    let variables = std::mem::take(&mut line.env);
    let reason = match variables.keys().find(|name| is_loader(name)) {
        Some(name) => format!("the line itself sets {}; set it in the entry", one_line(name, 80)),
        None if is_dev => "`dev = true` is set; remove that to pin it".to_owned(),
        None if is_projects && has_own_engine => {
            "a project names its engine by a path; name it alone".to_owned()
        }
        None => return variables,
    };
    line.target = Target::Unpinned(UnpinnedCommand { reason, ..typed.clone() });
    BTreeMap::new()
}

impl Fetched {
    pub(crate) fn in_place_of(
        typed: &UnpinnedCommand,
        mut request: FetchRequest,
        words: &Words,
        host: &Host,
    ) -> Result<Self, SubjectError> {
        match &mut request {
            FetchRequest::Git(git) => {
                // Credentials need only be set where the repository is fetched.
                git.url = words.fill(&git.url, host).unwrap_or_else(|_| git.url.clone());
                words.add_client_indexes(&mut git.packages, host);
            }
            FetchRequest::Image(image) => image.engine = words.program(&image.engine, host)?,
            FetchRequest::Bundle(_) => {}
        }
        let launcher = Some((words.program(&typed.program, host)?, words.cwd.clone()));
        Ok(Self { request, launcher })
    }

    pub(crate) fn bundle(
        mut request: BundleRequest,
        mut server: ServerId,
        words: &Words,
        host: &Host,
    ) -> Result<(ServerId, Self), SubjectError> {
        if !request.is_url() {
            let path = words.cwd.join(words.fill(&request.location, host)?);
            request.location = path.components().collect::<PathBuf>().display().to_string();
            server = ServerId::path(&words.roots.portable(&request.location));
        }
        Ok((server, Self { request: FetchRequest::Bundle(request), launcher: None }))
    }

    pub(crate) fn added_packages(&self) -> Vec<ServerId> {
        let FetchRequest::Git(git) = &self.request else { return Vec::new() };
        let added = git.packages.extra.iter();
        added.map(|it| ServerId::package(git.packages.ecosystem, &it.name)).collect()
    }

    pub(crate) fn fits(&self, artifact: &Artifact) -> bool {
        match artifact.kind {
            ArtifactKind::Unpinned { .. } => self.launcher.is_some(),
            _ => vetgate_source::satisfies(artifact, &self.request),
        }
    }

    /// What the line asks for beyond its launch.
    pub(crate) fn asked(&self) -> String {
        match &self.request {
            FetchRequest::Bundle(bundle) => bundle.sha256.clone().unwrap_or_default(),
            FetchRequest::Git(_) | FetchRequest::Image(_) => String::new(),
        }
    }

    /// How to run the line as typed, with nothing holding its code still.
    pub fn start_as_typed(&self) -> Result<Start, SourceError> {
        let (program, cwd) = self.launcher.as_ref().ok_or(SourceError::WrongLock)?;
        vetgate_source::start_unpinned(program, cwd)
    }

    /// What the line asks for, for people.
    pub fn label(&self) -> String {
        match &self.request {
            FetchRequest::Git(git) => {
                format!("git at {}", git.reference.as_deref().unwrap_or("its default branch"))
            }
            FetchRequest::Image(image) => match image.deciding_tag() {
                Some(tag) => format!("the image tagged {tag}"),
                None => format!("the image {}", image.digest.as_deref().unwrap_or_default()),
            },
            FetchRequest::Bundle(BundleRequest { sha256: Some(hex), .. }) => {
                format!("the bundle with SHA-256 {hex}")
            }
            FetchRequest::Bundle(_) => "the bundle in that file".to_owned(),
        }
    }
}
