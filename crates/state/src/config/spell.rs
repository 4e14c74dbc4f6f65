//! An entry as TOML.

use toml_edit::{Array, ArrayOfTables, InlineTable, Item, Table, value};
use vetgate_model::{CredentialGrant, Entry, Guards, Remote, Sandbox, SecretSource, TokenExchange};

/// A longer list gets a line for each member.
const WIDEST_LIST: usize = 80;

pub(super) fn table_of(entry: &Entry) -> Table {
    let mut table = Table::new();
    if let Some((program, args)) = entry.command.split_first() {
        table.insert("command", value(program));
        if !args.is_empty() {
            table.insert("args", list(args));
        }
    }
    if !entry.env.is_empty() {
        table.insert("env", value(entry.env.iter().collect::<InlineTable>()));
    }
    if !entry.helpers.is_empty() {
        table.insert("helpers", list(&entry.helpers));
    }
    if let Some(Remote { url, headers, scopes, client }) = &entry.remote {
        let secret = client.secret_variable.as_ref().map(|name| format!("${{{name}}}"));
        let settings = [
            ("url", Some(value(url))),
            ("headers", (!headers.is_empty()).then(|| value(InlineTable::from_iter(headers)))),
            ("scopes", (!scopes.is_empty()).then(|| list(scopes))),
            ("oauth_client_id", client.id.as_ref().map(value)),
            ("oauth_client_secret", secret.map(value)),
            ("oauth_client_metadata_url", client.metadata_url.as_ref().map(value)),
            ("oauth_callback_port", client.callback_port.map(|port| value(i64::from(port)))),
        ];
        table.extend(present(settings));
    }
    if entry.dev {
        table.insert("dev", value(true));
    }
    if entry.lazy {
        table.insert("lazy", value(true));
    }
    table.extend(guards(&entry.guards));
    table
}

fn list(words: &[String]) -> Item {
    value(words.iter().collect::<Array>())
}

fn some_list(words: &[String]) -> Option<Item> {
    let mut array: Array = words.iter().collect();
    if array.to_string().len() > WIDEST_LIST {
        array.iter_mut().for_each(|member| member.decor_mut().set_prefix("\n  "));
        array.set_trailing_comma(true);
        array.set_trailing("\n");
    }
    (!words.is_empty()).then(|| value(array))
}

fn flag(is_set: bool) -> Option<Item> {
    is_set.then(|| value(true))
}

fn present<'a>(settings: impl IntoIterator<Item = (&'a str, Option<Item>)>) -> Table {
    settings.into_iter().filter_map(|(name, item)| Some((name, item?))).collect()
}

fn guards(guards: &Guards) -> Table {
    let credentials: ArrayOfTables = guards.credentials.iter().map(credential).collect();
    present([
        ("confirm_destructive", flag(guards.confirm_destructive)),
        ("confirm", some_list(&guards.confirm)),
        ("hide", some_list(&guards.hide)),
        ("sandbox", guards.sandbox.as_ref().map(sandbox)),
        ("credentials", (!credentials.is_empty()).then(|| credentials.into())),
    ])
}

fn sandbox(Sandbox { read, write, hosts, env, limits }: &Sandbox) -> Item {
    let lists = [("read", read), ("write", write), ("hosts", hosts), ("env", env)];
    let mut limits = *limits;
    let number = |limit: u64| value(i64::try_from(limit).unwrap_or(i64::MAX));
    let limits = limits.named().map(|(name, limit)| (name, limit.map(number)));
    let table = present(lists.map(|(name, it)| (name, some_list(it))).into_iter().chain(limits));
    if table.is_empty() { value(true) } else { table.into() }
}

fn credential(grant: &CredentialGrant) -> Table {
    let source = match &grant.source {
        None => ("", None),
        Some(SecretSource::Variable(name)) => ("from_env", Some(value(name))),
        Some(SecretSource::File(path)) => ("from_file", Some(value(path))),
        Some(SecretSource::Keyring(name)) => ("from_keyring", Some(value(name))),
        Some(SecretSource::Command(words)) => ("from_command", Some(list(words))),
    };
    present([
        ("name", Some(value(&grant.name))),
        source,
        ("inject", flag(grant.inject)),
        ("hosts", some_list(&grant.hosts)),
        ("methods", some_list(&grant.methods)),
        ("paths", some_list(&grant.paths)),
        ("tools", some_list(&grant.tools)),
        ("between_calls", flag(grant.between_calls)),
        ("exchange", grant.exchange.as_ref().map(exchange)),
    ])
}

fn exchange(exchange: &TokenExchange) -> Item {
    let TokenExchange { url, client_id, client_secret_variable, audience, resource, scopes } =
        exchange;
    let table = present([
        ("url", Some(value(url))),
        ("client_id", client_id.as_ref().map(value)),
        ("client_secret", client_secret_variable.as_ref().map(|it| value(format!("${{{it}}}")))),
        ("audience", audience.as_ref().map(value)),
        ("resource", resource.as_ref().map(value)),
        ("scopes", (!scopes.is_empty()).then(|| value(InlineTable::from_iter(scopes)))),
    ]);
    table.into()
}
