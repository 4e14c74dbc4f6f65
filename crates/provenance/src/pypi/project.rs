//! Owners and links, from PyPI's own JSON API. Few mirrors have it.

use serde_json::Value;
use vetgate_net::Address;

use crate::repository_name;
use crate::site::Site;
use crate::text::{self, at, list_at};

/// The well-known labels of project URLs (PEP 753). A home page claims no repository.
const SOURCE: [&str; 4] = ["source", "repository", "sourcecode", "github"];
const NOTES: [&str; 5] = ["releasenotes", "changelog", "changes", "whatsnew", "history"];

#[derive(Default)]
pub(crate) struct Project {
    /// Those of today, whichever release is asked for.
    pub(crate) maintainers: Vec<String>,
    pub(crate) repository: Option<String>,
    pub(crate) release_notes: Option<String>,
}

pub(super) fn look_up(site: &Site, name: &str, version: &str) -> Result<Project, String> {
    let Some(root) = site.base_path().strip_suffix("/simple/") else {
        return Ok(Project::default());
    };
    let path = format!("{root}/pypi/{name}/{version}/json");
    let page: Value = site.document(&path, "application/json")?.unwrap_or_default();
    Ok(on_page(&page))
}

pub(crate) fn on_page(page: &Value) -> Project {
    let users = list_at(page, "/ownership/roles").iter().filter_map(|it| at(it, "/user"));
    let organization = at(page, "/ownership/organization").map(|it| format!("org:{it}"));
    let notes = link(page, &NOTES).and_then(|it| it.parse::<Address>().ok());
    Project {
        maintainers: text::names(users.chain(organization.as_deref())),
        repository: link(page, &SOURCE).and_then(repository_name),
        release_notes: notes.map(|it| text::sentence(&it.to_string())),
    }
}

fn link<'a>(page: &'a Value, labels: &[&str]) -> Option<&'a str> {
    let links = page.pointer("/info/project_urls")?.as_object()?;
    let normal = |label: &str| label.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    labels.iter().find_map(|wanted| links.iter().find(|it| normal(it.0) == *wanted)?.1.as_str())
}
