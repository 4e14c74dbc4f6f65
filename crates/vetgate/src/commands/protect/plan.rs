//! What `protect` would change. Making the plan writes and starts nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use vetgate_clients::{ConfigFile, Entry, GATES_VARIABLES, Inside, Launch, Machine, Policy, Scope};
use vetgate_files::{SYSTEM_PATH, find_program, search_path};
use vetgate_inventory::plain_variables;
use vetgate_model::Ecosystem;
use vetgate_rewire::{Change, Passes, Saved, Undo, Wrapping};
use vetgate_state::Workspace;
use vetgate_subject::Vault;

use super::Protect;
use super::program::{self, Lapse, PROGRAM, full_path_in, lasting_copy, own_path};
use crate::client_files::{is_shared, real, short};

#[derive(Default)]
pub(super) struct Plan {
    pub files: Vec<FilePlan>,
    /// Entries that stay outside the gate, each with the reason.
    pub skipped: Vec<(Entry, String)>,
    pub warnings: Vec<String>,
    /// Files that cannot be read or written.
    pub problems: Vec<String>,
    /// Where this program is to be copied, out of the cache that it runs from.
    pub copy: Option<PathBuf>,
}

pub(super) struct FilePlan {
    pub file: ConfigFile,
    pub is_shared: bool,
    pub items: Vec<Item>,
}

/// An entry that is, or is to be, behind the gate.
#[derive(Clone)]
pub(super) struct Item {
    pub before: Entry,
    pub after: Entry,
    change: Option<Change>,
    pub undo: Option<Undo>,
    /// By the variable that holds each.
    pub secrets: BTreeMap<String, MovedSecret>,
}

#[derive(Clone)]
pub(super) struct MovedSecret {
    pub reference: String,
    pub value: String,
}

impl Item {
    pub(super) fn wraps(&self) -> bool {
        matches!(self.change, Some(Change::Wrap(_)))
    }

    pub(super) fn changes(&self) -> bool {
        self.change.is_some() || !self.secrets.is_empty()
    }
}

impl Plan {
    pub(super) fn make(protect: &Protect, workspace: &Workspace) -> Result<Self> {
        let (mut plan, found) = (Self::default(), protect.selection.search.find(workspace)?);
        plan.problems.extend(found.problems.iter().map(ToString::to_string));
        let managed =
            vetgate_clients::find_on_machine(&Machine { cwd: None, ..Machine::current() }).files;
        let ruling =
            found.files.iter().chain(managed.iter().filter(|it| it.scope == Scope::Managed));
        let policies: Vec<_> = ruling.filter_map(|file| file.read().ok()?.policy).collect();
        let mut seen = BTreeSet::new();
        for file in found.files.iter().filter(|file| seen.insert(real(&file.path))) {
            if let Err(error) = plan.add(protect, file, &policies, workspace) {
                plan.problems.push(error.to_string());
            }
        }
        let copy = lasting_copy(workspace);
        let is_named = plan.items().any(|it| full_path_in(&it.after) == Some(&copy));
        if is_named && program::runs_from_cache() && !program::is_copied_to(&copy)? {
            plan.copy = Some(copy);
        }
        plan.warn_of_places(workspace);
        Ok(plan)
    }

    pub(super) fn items(&self) -> impl Iterator<Item = &Item> {
        self.files.iter().flat_map(|file| &file.items)
    }

    /// The workspace as it will be, so that each server is pinned as its gate will see it.
    pub(super) fn workspace_after(&self, now: &Workspace) -> Workspace {
        let mut after = now.clone();
        let is_planned = |entry: &Entry| {
            self.items().any(|it| it.before.path == entry.path && it.before.file == entry.file)
        };
        let known = std::mem::take(&mut after.wrapped).into_iter().map(|it| it.entry);
        let planned =
            |entry: &Entry| self.items().find(|it| it.before == *entry).map(|it| it.after.clone());
        let known = known.filter_map(|it| if is_planned(&it) { planned(&it) } else { Some(it) });
        after.servers.retain(|it| it.client.is_none());
        after.know_wrapped(known.chain(self.items().map(|it| it.after.clone())).collect());
        after
    }

    fn add(
        &mut self,
        protect: &Protect,
        file: &ConfigFile,
        policies: &[Policy],
        workspace: &Workspace,
    ) -> Result<()> {
        let config = file.read()?;
        self.problems.extend(config.problems.iter().map(ToString::to_string));
        let entries: Vec<_> =
            config.entries.into_iter().filter(|it| protect.selection.takes(it)).collect();
        if entries.is_empty() {
            return Ok(());
        }
        let is_shared = is_shared(file);
        let program =
            if is_shared { PROGRAM.to_owned() } else { own_path(workspace)?.display().to_string() };
        let is_set = |name: &&str| workspace.host.variable(name).is_some_and(|it| !it.is_empty());
        let passed = GATES_VARIABLES.into_iter().filter(is_set).map(str::to_owned).collect();
        let wrapping = Wrapping { program, pins_local_code: protect.pin_local, passed };
        let mut items = Vec::new();
        for entry in entries {
            let change = match (
                entry.gated(),
                not_ours(&entry).filter(|_| protect.selection.search.is_machine()),
            ) {
                (Some(gated), _) if matches!(gated.inside, Inside::Desk) => continue,
                (Some(_), _) => moved_program(&entry, &wrapping.program, &lasting_copy(workspace)),
                (None, None) => Some(Change::Wrap(wrapping.clone())),
                (None, Some(why)) => {
                    self.skipped.push((entry, why.to_owned()));
                    continue;
                }
            };
            items.push(Item {
                after: entry.clone(),
                before: entry,
                change,
                undo: None,
                secrets: BTreeMap::new(),
            });
        }
        let text = match items.iter().any(Item::changes) {
            true => Saved::open(&file.path)?.text,
            false => String::new(),
        };
        let (mut kept, outcomes) = (Vec::new(), apply(file, &text, &items).1);
        for (item, outcome) in items.into_iter().zip(outcomes) {
            match outcome.and_then(|it| self.under_rules(it, policies, workspace)) {
                Ok(item) if protect.move_secrets && !is_shared => {
                    kept.push(with_secrets_moved(item)?)
                }
                Ok(item) => kept.push(item),
                Err(why) => self.skipped.push((item.before, why)),
            }
        }
        self.files.extend((!kept.is_empty()).then(|| FilePlan {
            file: file.clone(),
            is_shared,
            items: kept,
        }));
        Ok(())
    }

    fn under_rules(
        &mut self,
        item: Item,
        policies: &[Policy],
        workspace: &Workspace,
    ) -> Result<Item, String> {
        let Item { before, after, .. } = &item;
        let reaches = |it: &&Policy| {
            it.client == before.client
                && (it.scope != Scope::Project || before.scope == Scope::Project)
        };
        for policy in policies.iter().filter(reaches) {
            let (name, client) = (&before.name, before.client);
            let rule = format!("the rule at {}:{}", short(&policy.file, workspace), policy.line);
            if policy.denies(name, &before.launch) && !policy.denies(name, &after.launch) {
                return Err(format!(
                    "{rule} denies it, and would no longer match it once it is wrapped"
                ));
            }
            let warning = format!(
                "{rule} allows {name}, and no longer matches once it is wrapped, so {} will block it. \
                 An administrator gets new rules from: vetgate enforce {}",
                client.name, client.id
            );
            let is_lost =
                policy.admits(name, &before.launch) && !policy.admits(name, &after.launch);
            if is_lost && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        Ok(item)
    }

    fn warn_of_places(&mut self, workspace: &Workspace) {
        for plan in self.files.iter().filter(|it| it.is_shared && it.items.iter().any(Item::wraps))
        {
            let (file, client) = (short(&plan.file.path, workspace), plan.file.client);
            self.warnings.push(format!(
                "{file} is shared through git: teammates will need vetgate on their PATH"
            ));
            let search =
                if client.is_desktop && cfg!(unix) { SYSTEM_PATH.into() } else { search_path() };
            if find_program(PROGRAM, &search).is_some_and(|it| !program::is_in_cache(&it)) {
                continue;
            }
            let fix = match own_path(workspace) {
                Ok(own) if !program::runs_from_cache() => {
                    format!("to be sure: sudo ln -s {} /usr/local/bin/", own.display())
                }
                _ => "install vetgate, so that it is on PATH".to_owned(),
            };
            self.warnings
                .push(format!("{} may not find vetgate for that file; {fix}", client.name));
        }
        if workspace.host.variable("VETGATE_HOME").is_some() && self.items().any(Item::wraps) {
            self.warnings
                .push("VETGATE_HOME is set, so each client must be started with it too".to_owned());
        }
    }
}

fn not_ours(entry: &Entry) -> Option<&'static str> {
    match entry.scope {
        Scope::Managed => {
            Some("its file is an administrator's, who can run `vetgate protect FILE`")
        }
        Scope::Plugin => Some(
            "it is a plugin's, whose next update would undo the change; to do it anyway, name its file",
        ),
        Scope::User | Scope::Project => None,
    }
}

/// The change for an entry whose vetgate will not last, or is a copy that nothing updates.
fn moved_program(entry: &Entry, program: &str, copy: &Path) -> Option<Change> {
    let (Launch::Stdio(stdio), path) = (&entry.launch, full_path_in(entry)?) else { return None };
    let moves = stdio.command != program && (Lapse::of(entry).is_some() || path == copy);
    moves.then(|| Change::Words([vec![program.to_owned()], stdio.args.clone()].concat()))
}

fn with_secrets_moved(mut item: Item) -> Result<Item> {
    let is_whole = |value: &str| item.after.client.variables_in(value).is_empty();
    let is_wrapped = item.after.gated().is_some_and(|it| it.name().is_some());
    for (name, value) in
        plain_variables(&item.after).into_iter().filter(|it| is_wrapped && is_whole(it.1))
    {
        let reference = Vault::new_reference().map_err(anyhow::Error::msg)?;
        item.secrets.insert(name.clone(), MovedSecret { reference, value: value.clone() });
    }
    if let Launch::Stdio(stdio) = &mut item.after.launch {
        stdio.env.extend(references(&item.secrets));
    }
    Ok(item)
}

fn references(secrets: &BTreeMap<String, MovedSecret>) -> BTreeMap<String, String> {
    secrets.iter().map(|(name, it)| (name.clone(), it.reference.clone())).collect()
}

/// `text` with each item's changes, and each item as it then is.
pub(super) fn apply(
    file: &ConfigFile,
    text: &str,
    items: &[Item],
) -> (String, Vec<Result<Item, String>>) {
    let mut passes = Passes::new(file, text, items.iter().map(|it| it.before.clone()).collect());
    passes.apply(|at, _| Ok(items.get(at).and_then(|it| it.change.clone())));
    let moving = |at: usize| items.get(at).filter(|it| !it.secrets.is_empty());
    passes.apply(|at, _| Ok(moving(at).map(|it| Change::Variables(references(&it.secrets)))));
    let each = items.iter().zip(passes.outcomes);
    (
        passes.text,
        each.map(|(item, it)| it.map(|(after, undo)| Item { after, undo, ..item.clone() }))
            .collect(),
    )
}

/// The folders in which this terminal finds what starts the entry's server.
pub(super) fn runtime_folders(entry: &Entry) -> Vec<PathBuf> {
    let Some(Inside::Command(words)) = entry.gated().map(|it| it.inside) else { return Vec::new() };
    let first = words.first().and_then(|it| it.split_whitespace().next());
    let found = first
        .into_iter()
        .chain(Ecosystem::ALL.iter().flat_map(|it| it.registry().programs).copied())
        .filter_map(|name| find_program(name, &search_path()));
    let folders: BTreeSet<_> = found.filter_map(|path| Some(path.parent()?.to_owned())).collect();
    let mut ordered: Vec<_> =
        std::env::split_paths(&search_path()).filter(|it| folders.contains(it)).collect();
    ordered.dedup();
    ordered
}
