//! A git repository as npm and Python's installers name it.

use vetgate_model::fetch::{FetchRequest, GitRequest, is_git_reference, is_subdirectory};
use vetgate_model::{PackageRequest, Requirement, ServerId};

use crate::identity;
use crate::package::holds_variable;
use crate::program::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    /// `URL#REF`, as npm writes it.
    Fragment,
    /// `URL@REF#subdirectory=FOLDER`.
    Pip,
}

pub(crate) struct Repository {
    pub(crate) server: ServerId,
    pub(crate) extras: Vec<String>,
    url: String,
    reference: Option<String>,
    subdirectory: Option<String>,
    has_other_options: bool,
}

impl Repository {
    pub(crate) fn parse(notation: Notation, spec: &str) -> Option<Self> {
        let server = identity::repository(spec)?;
        let (url, fragment) = spec.split_once('#').unwrap_or((spec, ""));
        let (scheme, rest) = url.strip_prefix("git+").unwrap_or(url).split_once("://")?;
        let (authority, mut path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (mut reference, mut subdirectory, mut has_other_options) = (fragment, None, false);
        if notation == Notation::Pip {
            (path, reference) = path.rsplit_once('@').unwrap_or((path, ""));
            for option in fragment.split('&').filter(|option| !option.is_empty()) {
                match option.split_once('=') {
                    Some(("subdirectory", folder)) => {
                        subdirectory = Some(folder.trim_start_matches("./").trim_end_matches('/'));
                    }
                    Some(("egg", name)) if !name.contains('[') => {}
                    _ => has_other_options = true,
                }
            }
        }
        let after_host = authority.rsplit('@').next()?.split_once(':');
        let is_scp = scheme == "ssh" && after_host.is_some_and(|it| it.1.parse::<u16>().is_err());
        let start = if is_scp { String::new() } else { format!("{scheme}://") };
        Some(Self {
            server,
            extras: Vec::new(),
            url: format!("{start}{authority}{path}"),
            reference: Some(reference).filter(|it| !it.is_empty()).map(str::to_owned),
            subdirectory: subdirectory.filter(|it| !matches!(*it, "" | ".")).map(str::to_owned),
            has_other_options: has_other_options || !listed("https http ssh git file", scheme),
        })
    }

    /// Why it cannot be pinned, if it cannot.
    pub(crate) fn doubt(&self) -> Option<String> {
        // With these, git could reach another repository than the one that names the server.
        let after_scheme = self.url.rsplit("://").next().unwrap_or_default();
        let is_devious = self.url.contains(['?', '\\'])
            || self.url.starts_with('-')
            || self.url.contains("..")
            || self.url.matches("://").count() > 1
            || after_scheme.split_once('/').is_some_and(|(_, path)| path.contains('@'));
        let is_plain = !(self.has_other_options || is_devious)
            && self.reference.as_deref().is_none_or(is_git_reference)
            && self.subdirectory.as_deref().is_none_or(is_subdirectory);
        // A variable may hold the credentials, and no other part.
        let place = self.url.rsplit('@').next().unwrap_or_default();
        (!is_plain || holds_variable(place) || holds_variable(self.server.as_str())).then(|| {
            "its repository is not named by a fixed URL and a plain branch, tag or commit; write \
             them out"
                .to_owned()
        })
    }

    /// Stands for the package until the checkout is read.
    pub(crate) fn requirement(&self) -> Requirement {
        let folder = self.subdirectory.as_deref().map(ServerId::path);
        let name = folder.as_ref().unwrap_or(&self.server).slug();
        Requirement { name, version: None, extras: self.extras.clone() }
    }

    pub(crate) fn request(self, packages: PackageRequest, own_words: usize) -> FetchRequest {
        let Self { url, server: repository, reference, subdirectory, .. } = self;
        let request = GitRequest { url, repository, reference, subdirectory, packages, own_words };
        FetchRequest::Git(Box::new(request))
    }
}
