//! A server's lasting data folder, and keeping its files there and out of its code.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Candidate, Host};

/// Names the server's lasting data folder, to the server and as `${VETGATE_DATA}` in its entry.
const DATA: &str = "VETGATE_DATA";

impl Candidate {
    /// `host` as the entry sees it: with its client's variables, and its data folder.
    pub fn surroundings(&self, host: &Host, data: &Path) -> Host {
        let mut host = self.words.client.as_ref().map_or_else(|| host.clone(), |it| it.host(host));
        host.variables.insert(DATA.into(), data.into());
        host
    }

    /// The data files that it would keep beside its own code, by their names in its data folder.
    pub fn data_files(&self, host: &Host) -> Vec<PathBuf> {
        let host = self.surroundings(host, Path::new("/"));
        let file = |(name, usual): &(&str, &str)| {
            let typed = match self.words.env.get(*name) {
                Some(value) => self.words.fill(value, &host).ok()?,
                None if host.variable(name).is_some() => return None,
                None => (*usual).to_owned(),
            };
            Some(PathBuf::from(typed)).filter(|path| is_inside(path))
        };
        vetgate_source::quirks(&self.server).data_files.iter().filter_map(file).collect()
    }

    /// Such a server takes a relative path to start at its own code, which the store guards.
    pub(crate) fn keep_data_out_of_code(&self, env: &mut BTreeMap<String, String>, data: &Path) {
        for (name, _) in vetgate_source::quirks(&self.server).data_files {
            if let Some(value) = env.get_mut(*name).filter(|it| is_inside(Path::new(it))) {
                *value = data.join(&value).display().to_string();
            }
        }
    }

    /// Points a server that would write beside its own code at its data folder.
    pub(crate) fn data_variables(
        &self,
        data: &Path,
        is_free: impl Fn(&str) -> bool,
    ) -> BTreeMap<String, String> {
        let files = vetgate_source::quirks(&self.server).data_files.iter();
        let files =
            files.filter(|(name, _)| is_free(name)).map(|(name, file)| (*name, data.join(file)));
        let all = files.chain([(DATA, data.to_owned())]);
        all.map(|(name, path)| (name.to_owned(), path.display().to_string())).collect()
    }
}

fn is_inside(path: &Path) -> bool {
    path.file_name().is_some() && vetgate_files::inside(path).is_some()
}
