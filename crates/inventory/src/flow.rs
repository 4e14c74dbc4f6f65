//! Which servers of one client together make a path for private data to leave.

use std::collections::BTreeMap;

use serde::Serialize;
use vetgate_clients::Entry;
use vetgate_files::read_versioned;
use vetgate_gate::FlowPath;
use vetgate_model::{SHEET_VERSION, Sheet, Surface};
use vetgate_state::{StateError, Workspace};

use crate::Sighting;

#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Flow {
    pub client: &'static str,
    /// Where one of its servers is declared: in the project, if it is a project's path.
    pub file: String,
    #[serde(flatten)]
    pub path: FlowPath,
}

/// Nothing is started, so only servers that were pinned or graded here take part.
pub(crate) fn flows(
    entries: &[Entry],
    servers: &[Sighting],
    workspace: &Workspace,
) -> Result<Vec<Flow>, StateError> {
    let pins =
        workspace.places.all_pins()?.into_iter().map(|it| (it.subject.server, it.subject.surface));
    let mut surfaces: BTreeMap<_, Surface> = pins.collect();
    for server in
        servers.iter().filter(|it| it.verdict.is_some()).filter_map(|it| it.identity.as_ref())
    {
        let paths = workspace
            .archives()
            .into_iter()
            .flat_map(|it| it.sheets_about(server).unwrap_or_default());
        let read = |path: std::path::PathBuf| read_versioned::<Sheet>(&path, SHEET_VERSION).ok()?;
        surfaces.extend(
            paths
                .filter_map(read)
                .filter(|it| it.subject.server == *server)
                .map(|it| (it.subject.server, it.subject.surface)),
        );
    }
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (entry, server) in entries.iter().zip(servers).filter(|(entry, _)| !entry.disabled) {
        let known = server
            .identity
            .as_ref()
            .and_then(|it| surfaces.get(it))
            .map(|surface| (server, surface));
        groups.entry((server.client, entry.project_folder())).or_default().extend(known);
    }
    let flow =
        |((client, project), own): (&(&'static str, Option<_>), &Vec<(&Sighting, &Surface)>)| {
            // A user's servers are there in every project.
            let users =
                groups.get(&(*client, None)).filter(|_| project.is_some()).into_iter().flatten();
            let path = FlowPath::among(
                own.iter().chain(users).map(|(server, surface)| (server.name.as_str(), *surface)),
            )?;
            let (server, _) = own.iter().find(|(server, _)| path.involves(&server.name))?;
            Some(Flow { client, file: server.file.clone(), path })
        };
    Ok(groups.iter().filter_map(flow).collect())
}
