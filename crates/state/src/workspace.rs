//! The three config layers and the user's state, as seen from one folder.

use std::path::{Path, PathBuf};

use vetgate_files::{Access, RealPath};
use vetgate_model::Entry;
use vetgate_subject::Host;

use crate::config::{ConfigFile, remove_server, set_restriction, set_server};
use crate::places::system_folder;
use crate::{
    Archive, CONFIG_FILE, Declared, DeclaredRule, GateSettings, Layer, Places, Policy, Revision,
    StateError, Wrapped,
};

#[derive(Clone)]
pub struct Workspace {
    pub host: Host,
    pub places: Places,
    pub system: PathBuf,
    /// The nearest folder, from the current one up, that holds a `vetgate.toml`.
    pub project: Option<PathBuf>,
    pub policy: Policy,
    pub gate: GateSettings,
    pub rules: Vec<DeclaredRule>,
    /// System entries first, then the project's, then the user's. Then wrapped ones.
    pub servers: Vec<Declared>,
    /// The entries of MCP clients that start through the gate, after [`Self::read_clients`].
    pub wrapped: Vec<Wrapped>,
    /// The helpers and guards that the user's config adds to wrapped servers, by name.
    pub(crate) additions: Vec<(String, Entry)>,
    /// What was ignored, and why.
    pub warnings: Vec<String>,
}

impl Workspace {
    pub fn load(host: Host) -> Result<Self, StateError> {
        let mut warnings = Vec::new();
        let system = system_folder(&host)?;
        let system_file = ConfigFile::read(&system.join(CONFIG_FILE))?;
        let settings = system_file.system.clone();
        let fixed = settings.state_dir.as_ref().map(|it| fixed_folder(it, &system, &host));
        let places = Places::find(&host, fixed.transpose()?, &mut warnings)?;
        let project = find_project(&host.cwd, &[&system, &places.config]);

        let mut files = vec![(Layer::System, system.join(CONFIG_FILE), system_file)];
        let others = [(Layer::Project, project.as_ref()), (Layer::User, Some(&places.config))];
        for (layer, folder) in others {
            let Some(path) = folder.map(|folder| folder.join(CONFIG_FILE)) else { continue };
            let file = ConfigFile::read(&path)?;
            for key in &file.system_keys {
                let path = path.display();
                warnings.push(format!("{path}: `{key}` is ignored; only system policy can set it"));
            }
            if layer == Layer::Project && file.gate.is_some() {
                let path = path.display();
                warnings.push(format!("{path}: `[gate]` is ignored; a project cannot set it"));
            }
            files.push((layer, path, file));
        }
        let restrictions: Vec<_> = files.iter().map(|(_, _, file)| file.restrictions).collect();
        let of = |layer| files.iter().find(|it| it.0 == layer).map(|it| &it.2);
        let table = |layer| of(layer).and_then(|file| file.gate.clone()).unwrap_or_default();
        let is_restricted = of(Layer::System).is_some_and(|it| it.restrictions.restricts_calls());
        let gate = GateSettings::of(table(Layer::System), table(Layer::User), is_restricted);
        let additions = of(Layer::User).map(|it| it.additions.clone()).unwrap_or_default();
        for (_, path, _) in
            files.iter().filter(|it| it.0 != Layer::User && !it.2.additions.is_empty())
        {
            let path = path.display();
            warnings
                .push(format!("{path}: `[wrapped]` is ignored; only your own config can set it"));
        }
        let mut rules = Vec::new();
        for (layer, path, file) in &mut files {
            let placed =
                |(line, rule)| DeclaredRule { layer: *layer, file: path.clone(), line, rule };
            rules.extend(file.rules.drain(..).map(placed));
        }
        let declared = |(layer, path, file): (Layer, PathBuf, ConfigFile)| {
            let servers = file.servers.into_iter().zip(file.lines);
            servers.map(move |((name, entry), line)| Declared {
                name,
                layer,
                file: path.clone(),
                line,
                entry,
                client: None,
            })
        };
        let servers = files.into_iter().flat_map(declared).collect();
        let policy = Policy::of(&settings, &restrictions);
        let wrapped = Vec::new();
        Ok(Self {
            host,
            places,
            system,
            project,
            policy,
            gate,
            rules,
            servers,
            wrapped,
            additions,
            warnings,
        })
    }

    /// The entries called `name`, the one that takes precedence first.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Declared> {
        self.servers.iter().filter(move |server| server.name == name)
    }

    /// A copy with only the entries called `name`. A whole copy for each of many servers would cost
    /// time and memory by their square.
    pub fn narrowed_to(&self, name: &str) -> Self {
        Self {
            host: self.host.clone(),
            places: self.places.clone(),
            system: self.system.clone(),
            project: self.project.clone(),
            policy: self.policy,
            gate: self.gate.clone(),
            rules: self.rules.clone(),
            servers: self.named(name).cloned().collect(),
            wrapped: self.wrapped.clone(),
            additions: self.additions.clone(),
            warnings: self.warnings.clone(),
        }
    }

    /// The folder of `layer`'s file. Without a project, the project's would be the current one.
    fn folder_of(&self, layer: Layer) -> &Path {
        match layer {
            Layer::System => &self.system,
            Layer::User => &self.places.config,
            Layer::Project => self.project.as_ref().unwrap_or(&self.host.cwd),
        }
    }

    pub fn archive(&self, layer: Layer) -> Archive {
        Archive::new(layer, self.folder_of(layer))
    }

    /// Every archive that could hold a sheet.
    pub fn archives(&self) -> Vec<Archive> {
        let project = self.project.as_ref().map(|_| Layer::Project);
        let layers = project.into_iter().chain([Layer::User, Layer::System]);
        let imported = self.all_imports().into_iter().map(|imports| imports.archive());
        layers.map(|layer| self.archive(layer)).chain(imported).collect()
    }

    /// Writes `entry` into `layer`'s file, or takes the server out of it. Gives the file's path.
    pub fn declare(
        &self,
        layer: Layer,
        name: &str,
        entry: Option<&Entry>,
    ) -> Result<PathBuf, StateError> {
        let _lock = self.places.lock("config")?;
        let (target, access) = self.target_of(layer);
        match entry {
            Some(entry) => set_server(&target, name, entry, access)?,
            None => remove_server(&target, name, access)?,
        }
        Ok(self.folder_of(layer).join(CONFIG_FILE))
    }

    fn target_of(&self, layer: Layer) -> (PathBuf, Access) {
        let path = self.folder_of(layer).join(CONFIG_FILE);
        match layer {
            // The user's own file may be a link into their dotfiles. A project's link is not followed.
            Layer::User => (path.real_path().unwrap_or(path), Access::Private),
            Layer::System | Layer::Project => (path, Access::Shared),
        }
    }

    /// What it takes for `declared` to become `entry`. Of a wrapped one, only helpers and guards.
    pub fn revision(&self, declared: &Declared, entry: &Entry) -> Result<Revision, StateError> {
        let (path, access) = self.target_of(declared.layer);
        let added = |it: &Entry| Entry {
            helpers: it.helpers.clone(),
            guards: it.guards.clone(),
            ..Entry::default()
        };
        let (table, old, new) = match declared.client {
            Some(_) => ("wrapped", added(&declared.entry), added(entry)),
            None => ("servers", declared.entry.clone(), entry.clone()),
        };
        Revision::of_server((&path, access), (table, &declared.name), &old, &new)
    }

    pub fn apply(&self, revision: &Revision) -> Result<(), StateError> {
        let lock = self.places.lock("config")?;
        revision.write()?;
        drop(lock);
        self.places.announce_change()
    }

    /// Turns a restriction on in the user's file. Gives the file's path.
    pub fn restrict(&self, name: &str) -> Result<PathBuf, StateError> {
        let _lock = self.places.lock("config")?;
        let (target, access) = self.target_of(Layer::User);
        set_restriction(&target, name, access)?;
        self.places.announce_change()?;
        Ok(self.places.config.join(CONFIG_FILE))
    }
}

fn fixed_folder(typed: &Path, system: &Path, host: &Host) -> Result<PathBuf, StateError> {
    match typed.strip_prefix("~") {
        Ok(rest) => Ok(host.home.as_ref().ok_or(StateError::NoHome)?.join(rest)),
        Err(_) => Ok(system.join(typed)),
    }
}

fn find_project(cwd: &Path, other_layers: &[&PathBuf]) -> Option<PathBuf> {
    let is_other_layer = |folder: &Path| {
        other_layers.iter().any(|other| other.real_path().is_ok_and(|other| other == folder))
    };
    let mut folders = cwd.ancestors().filter(|folder| folder.join(CONFIG_FILE).exists());
    folders.find(|folder| !is_other_layer(folder)).map(Path::to_owned)
}
