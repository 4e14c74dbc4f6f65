//! A container registry's challenge, and logins as they are stored.

#[path = "../../../source/src/image/login.rs"]
mod login;

use serde_json::{Value, json};
use vetgate_oauth::steps::Key;

use self::login::{bearer_parameter, login_in};
use crate::input::{json, text};

/// A `WWW-Authenticate` header.
pub(super) fn registry_challenge(bytes: &[u8]) -> Option<()> {
    let header = text(bytes)?;
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let decoys = format!("Basic realm={0}, Bearer error={0}, realm=own", quoted(header));
    assert_eq!(bearer_parameter(&decoys, "realm").as_deref(), Some("own"));
    let realm = bearer_parameter(header, "realm")?;
    let again = format!("Bearer service=a,realm={}", quoted(&realm));
    assert_eq!(bearer_parameter(&again, "realm"), Some(realm));
    Some(())
}

/// Docker's `config.json`, or Podman's `auth.json`.
pub(super) fn docker_logins(bytes: &[u8]) -> Option<()> {
    const OTHERS: &str = "example.com registry.example.com.test registry.example.com:5000 \
        other.example/registry.example.com https://other.example/https://registry.example.com";
    let login =
        |settings: &str| login_in(&[settings.to_owned()], "registry.example.com", "team/notes");
    let (found, mut settings) = (login(text(bytes)?), json(text(bytes)?)?);
    let logins = settings.get_mut("auths").and_then(Value::as_object_mut)?;
    assert!(found.is_none() || logins.keys().any(|it| it.contains("registry.example.com")));
    logins.extend(OTHERS.split(' ').map(|it| (it.to_owned(), json!({"auth": "b3RoZXI="}))));
    assert_eq!(login(&settings.to_string()), found);
    assert!(found?.bytes().all(|it| it.is_ascii_graphic()));
    Some(())
}

/// Text that is sealed, and also tried as if it were a sealed login.
pub(super) fn sealed_login(bytes: &[u8]) -> Option<()> {
    let (text, key) = (text(bytes)?, Key { name: String::new(), bytes: vec![7; 32] });
    assert_eq!(key.open("here", text), None);
    let sealed = key.seal("here", bytes.to_vec()).expect("it can be sealed");
    assert_eq!(key.open("here", &sealed).as_deref(), Some(bytes));
    assert_eq!(key.open(&format!("here/{text}"), &sealed), None);
    assert_eq!(key.open("here", sealed.get(..bytes.len() / 4 * 4)?), None);
    Some(())
}
