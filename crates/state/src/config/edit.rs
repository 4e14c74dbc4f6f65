//! Changing one server or restriction in a `vetgate.toml`, and nothing else in it.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, Table, TableLike, value};
use vetgate_files::{Access, FileError, check_size, decode, read_bytes, write_atomic};
use vetgate_model::Entry;

use super::member::is_same_setting;
use super::parse::parse;
use super::spell::table_of;
use super::{CONFIG_VERSION, SIZE_LIMIT};
use crate::StateError;

pub(crate) fn set_server(
    path: &Path,
    name: &str,
    entry: &Entry,
    access: Access,
) -> Result<(), StateError> {
    edit(path, access, "servers", |servers| {
        drop(servers.insert(name, Item::Table(table_of(entry))))
    })
}

pub(crate) fn remove_server(path: &Path, name: &str, access: Access) -> Result<(), StateError> {
    edit(path, access, "servers", |servers| drop(servers.remove(name)))
}

pub(crate) fn set_restriction(path: &Path, name: &str, access: Access) -> Result<(), StateError> {
    edit(path, access, "policy", |policy| {
        policy.insert(&as_typed(policy, name), value(true));
    })
}

fn edit(
    path: &Path,
    access: Access,
    table: &str,
    change: impl FnOnce(&mut dyn TableLike),
) -> Result<(), StateError> {
    Revision::of(path, access, table, change)?.write()
}

/// A change to a config that is worked out, and not yet written.
pub struct Revision {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
    access: Access,
    has_crlf: bool,
}

impl Revision {
    /// Changes only those settings of the server in `table` that differ, so that comments stay.
    pub(crate) fn of_server(
        (path, access): (&Path, Access),
        (table, name): (&str, &str),
        old: &Entry,
        new: &Entry,
    ) -> Result<Self, StateError> {
        Self::of(path, access, table, |servers| {
            let mut empty = Table::new();
            empty.set_implicit(true);
            let server = servers.entry(name).or_insert(empty.into());
            amend(server, &table_of(old), &table_of(new));
        })
    }

    fn of(
        path: &Path,
        access: Access,
        table: &str,
        change: impl FnOnce(&mut dyn TableLike),
    ) -> Result<Self, StateError> {
        let (before, has_crlf) = read(path)?;
        parse(path, &before)?;
        let mut document: DocumentMut =
            before.parse().map_err(|_| FileError::malformed(path, "not valid TOML"))?;
        if before.trim().is_empty() {
            document = DocumentMut::new();
            document.insert("version", value(CONFIG_VERSION));
        }
        let typed = as_typed(document.as_table(), table);
        let mut empty = Table::new();
        empty.set_implicit(true);
        if let Some(table) = document.entry(&typed).or_insert(empty.into()).as_table_like_mut() {
            change(table);
        }
        let after = document.to_string();
        parse(path, &after)?;
        Ok(Self { path: path.to_owned(), before, after, access, has_crlf })
    }

    /// Call it under the config's lock.
    pub(crate) fn write(&self) -> Result<(), StateError> {
        if read(&self.path)?.0 != self.before {
            let problem = "it has changed meanwhile, so it was left alone; run the command again";
            return Err(FileError::malformed(&self.path, problem).into());
        }
        let text =
            if self.has_crlf { self.after.replace('\n', "\r\n") } else { self.after.clone() };
        check_size(&self.path, &text, SIZE_LIMIT)?;
        Ok(write_atomic(&self.path, text.as_bytes(), self.access)?)
    }
}

/// The text, and whether its lines end in CRLF.
fn read(path: &Path) -> Result<(String, bool), StateError> {
    let bytes = read_bytes(path, SIZE_LIMIT)?.unwrap_or_default();
    let has_crlf = bytes.contains(&b'\r');
    Ok((decode(bytes).map_err(|problem| FileError::malformed(path, problem))?, has_crlf))
}

fn as_typed(table: &dyn TableLike, name: &str) -> String {
    let typed = table.iter().map(|(key, _)| key).find(|key| is_same_setting(key, name));
    typed.unwrap_or(name).to_owned()
}

fn amend(target: &mut Item, old: &Table, new: &Table) {
    let is_inline = target.is_inline_table();
    let Some(target) = target.as_table_like_mut() else { return };
    let text =
        |item: &Item| Table::from_iter([("it", item.clone())]).into_inline_table().to_string();
    // The file may hold the whole line in `command`, so the two change together.
    let has_new_line =
        ["command", "args"].iter().any(|it| old.get(it).map(text) != new.get(it).map(text));
    for (name, _) in old.iter().filter(|(name, _)| !new.contains_key(name)) {
        target.remove(&as_typed(target, name));
    }
    for (name, item) in new {
        let is_due = has_new_line && matches!(name, "command" | "args");
        if !is_due && old.get(name).map(text) == Some(text(item)) {
            continue;
        }
        let typed = as_typed(target, name);
        let own = target.get_mut(&typed).filter(|it| it.is_table_like());
        match (own, old.get(name).and_then(Item::as_table), item.as_table()) {
            (Some(own), Some(old), Some(new)) => amend(own, old, new),
            _ => {
                let mut item = item.clone();
                if is_inline {
                    item.make_value();
                }
                target.insert(&typed, item);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use vetgate_model::Remote;

    use super::*;
    use crate::config::ConfigFile;

    #[test]
    fn a_remote_entry_comes_back_whole_and_takes_no_local_setting() {
        let remote = Remote {
            url: "https://a.example/mcp".into(),
            headers: [("X-Key".into(), "${KEY}".into())].into(),
            scopes: vec!["read".into()],
            client: vetgate_model::OauthClient {
                id: Some("me".into()),
                secret_variable: Some("SECRET".into()),
                metadata_url: Some("https://a.example/me.json".into()),
                callback_port: Some(8123),
            },
        };
        let entry = Entry { remote: Some(remote), ..Entry::default() };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("vetgate.toml");
        set_server(&path, "a", &entry, Access::Shared).unwrap();
        assert_eq!(ConfigFile::read(&path).unwrap().servers[0].1, entry);
        for (settings, problem) in [
            ("url = 'u'\ncommand = 'x'", "for a local server"),
            ("command = 'x'\nscopes = ['a']", "for a remote server"),
            ("url = 'u'\noauth_client_secret = 'hunter2'", "must name a variable"),
        ] {
            let message = parse(&path, &format!("[servers.a]\n{settings}")).err().unwrap();
            assert!(message.to_string().contains(problem), "{message}");
        }
    }

    #[test]
    fn an_entry_comes_back_whole_and_the_rest_of_the_file_is_kept() {
        let entry = Entry {
            command: vec!["npx".into(), "a \"b\"\n\\".into()],
            env: [("A.B".into(), "${C}".into())].into(),
            helpers: vec!["git".into()],
            dev: true,
            ..Entry::default()
        };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("vetgate.toml");
        for before in [
            "# mine\r\n[Servers.old] # kept\r\ncommand = 'x'\r\n",
            "servers = { old = { command = 'x' } }\n",
        ] {
            std::fs::write(&path, before).unwrap();
            set_server(&path, "a.b/c d", &entry, Access::Shared).unwrap();
            let servers = ConfigFile::read(&path).unwrap().servers;
            assert_eq!((servers.len(), &servers[1]), (2, &("a.b/c d".to_owned(), entry.clone())));
            remove_server(&path, "a.b/c d", Access::Shared).unwrap();
            let after = std::fs::read_to_string(&path).unwrap();
            assert_eq!(after.replace(' ', ""), before.replace(' ', ""));
        }
    }

    #[test]
    fn guards_are_added_to_an_entry_however_it_is_written() {
        let guards = "sandbox = { write = ['~/a'], hosts = ['a.example'], env = ['TZ'], file_mb = 9 }\nhide = ['h']\nconfirm_destructive = true\ncredentials = [{ name = 'K', from_file = 'f', hosts = ['a.example'], methods = ['GET'], paths = ['/a*'], tools = ['t'], between_calls = true, exchange = { url = 'https://a.example/t', client_id = 'c', client_secret = '${S}', audience = 'a', scopes = { t = 'r' } } }, { name = 'P', inject = true, from_command = ['a'] }]";
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("vetgate.toml");
        let entry = |text: &str| parse(&path, text).unwrap().servers.remove(0).1;
        let new = entry(&format!("[servers.a]\ncommand = ['x', 'z']\n{guards}"));
        for before in [
            "[servers.a] # kept\ncommand = ['x', 'y']\n[servers.b]\ncommand = 'b'\n",
            "servers = { a = { command = 'x', sandbox = true } } # kept\n",
            "[servers.a]\ncommand = 'x'\ndev = true\n[servers.a.Sandbox]\nenv = 'TZ' # kept\nread = 'r'\n",
        ] {
            std::fs::write(&path, before).unwrap();
            let place = (path.as_path(), Access::Shared);
            let revision =
                Revision::of_server(place, ("servers", "a"), &entry(before), &new).unwrap();
            assert_eq!(entry(&revision.after), new, "{}", revision.after);
            assert!(revision.after.contains("# kept"), "{}", revision.after);
            std::fs::write(&path, "# other\n").unwrap();
            assert!(revision.write().is_err());
        }
    }
}
