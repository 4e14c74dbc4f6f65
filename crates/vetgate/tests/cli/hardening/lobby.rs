//! A round in which people sign in and out, connect a server, and report what `discover` found.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::round::{Round, Sql, Struck, is_recorded, post, with_a_provider};
use super::writes::world;
use crate::gateway::harness::{Caller, Provider, Replica};
use crate::gateway::{MIRROR, declare_mirror, seen_as};
use crate::harness::{Says, World, eventually, finish, text_of};
use crate::remote_site::program;

const SHADOW: &str = "stray-notes";

/// A team whose one server takes each person's own login.
pub(super) struct Lobby {
    world: World,
    provider: Provider,
    url: String,
}

/// Someone with a client and a browser.
struct Person {
    name: &'static str,
    caller: Caller,
    /// It lacks its arguments, and so serves for one visit.
    browser: Command,
    jar: PathBuf,
}

impl Person {
    /// `None` if the gateway has gone.
    fn connect(&mut self) -> Option<bool> {
        let call = json!({ "name": "get_caller", "arguments": {} });
        let told = self.caller.try_ask(MIRROR, "tools/call", call).ok()?.result();
        let told = if told["content"].is_array() { text_of(&told) } else { String::new() };
        let link = told.split_whitespace().last().filter(|_| told.contains("has to connect"));
        let Some(link) = link else { return Some(false) };
        let outcome = finish(self.browser.args([self.name, link]));
        (outcome.code == Some(0)).then(|| outcome.stdout.contains("mirror is connected"))
    }

    fn session(&self) -> Option<String> {
        let jar = std::fs::read(&self.jar).ok()?;
        let cookies: BTreeMap<String, String> = serde_json::from_slice(&jar).unwrap();
        let mut own =
            cookies.iter().filter(|it| it.0.ends_with("session") && !it.0.starts_with('_'));
        own.next().map(|(name, value)| format!("{name}={value}"))
    }

    /// `None` if the gateway has gone.
    fn sign_out(&self, session: &str) -> Option<bool> {
        let (browser, cookie) =
            (Caller { token: None, ..self.caller.clone() }, ("cookie", session));
        let me = browser.try_send("GET", "/api/v1/me", &[cookie], None).ok()?.json();
        let headers = [cookie, ("x-csrf-token", me["csrf"].as_str().unwrap_or_default())];
        Some(browser.try_send("POST", "/logout", &headers, None).ok()?.status == 200)
    }

    fn has_login(&self) -> bool {
        self.caller.get("/connections").is(200).json()["connections"] != json!([])
    }

    fn is_served(&self) -> bool {
        self.caller.call(MIRROR, "get_caller", json!({})).is_success()
    }
}

#[derive(Default)]
pub(super) struct Told {
    /// Ann stays, and Bo leaves.
    session: Option<String>,
    is_connected: bool,
    is_disconnected: bool,
    ended_session: Option<String>,
    is_reported: bool,
}

impl Told {
    fn work(&mut self, [mut ann, mut bo]: [Person; 2]) -> Option<()> {
        let is_connected = ann.connect();
        self.session = ann.session();
        self.is_connected = is_connected?;

        bo.connect()?;
        let removal = bo.caller.try_send("DELETE", "/api/v1/connections/mirror", &[], None).ok()?;
        self.is_disconnected = removal.status == 204;
        if let Some(session) = bo.session() {
            self.ended_session = bo.sign_out(&session)?.then_some(session);
        }

        let report =
            json!({ "machine": "laptop", "servers": [{ "name": SHADOW, "client": "cursor" }] });
        self.is_reported = post(&ann.caller, "/discoveries", report)?.is_some();
        Some(())
    }
}

impl Lobby {
    fn person(&self, name: &'static str, replica: &Replica) -> Person {
        let jar = self.world.home.join(format!("{name}.cookies"));
        let _ = std::fs::remove_file(&jar);
        let mut browser = self.world.program("node");
        browser.arg(program("team_browser.cjs")).env("JAR", &jar);
        browser.env("PUBLIC_URL", &self.url).env("REPLICA_URL", &replica.url);
        let caller = replica.caller(Some(self.provider.token(name, &self.url)));
        Person { name, caller, browser, jar }
    }
}

impl Round for Lobby {
    type Told = Told;

    fn open(mut world: World) -> Self {
        let (provider, url) = with_a_provider(&world, "[upstream.mirror]\nauth = 'login'");
        declare_mirror(&mut world, &provider);
        Self { world, provider, url }
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn work(&self, replica: &Replica, _: Struck) -> Box<dyn FnOnce() -> Told + Send> {
        let people = ["ann", "bo"].map(|name| self.person(name, replica));
        Box::new(move || {
            let mut told = Told::default();
            told.work(people);
            told
        })
    }

    fn is_everything(told: &Told) -> bool {
        let has_left = told.is_disconnected && told.ended_session.is_some();
        told.session.is_some() && told.is_connected && has_left && told.is_reported
    }

    fn check(&self, replica: &Replica, told: &mut Told, _: Sql<'_>) {
        let [mut ann, bo, admin] = ["ann", "bo", "admin"].map(|name| self.person(name, replica));
        let me =
            |cookie| replica.caller(None).send("GET", "/api/v1/me", &[("cookie", cookie)], None);
        if let Some(session) = &told.session {
            me(session).is(200).text.says("ann@example.com");
            assert!(is_recorded(&admin.caller, "sign-in", "ann@"), "a session has no record");
        }
        if let Some(session) = &told.ended_session {
            me(session).is(401);
        }

        for person in [&ann, &bo] {
            if person.has_login() {
                let has = |event| is_recorded(&admin.caller, event, &format!("{}@", person.name));
                assert!(has("consent") && has("connect"), "{}'s login has no record", person.name);
            }
        }
        if told.is_disconnected {
            eventually("the login is forgotten", || !bo.is_served());
        }
        if !std::mem::replace(&mut told.is_connected, true) && !ann.is_served() {
            assert_eq!(ann.connect(), Some(true));
        }
        assert_eq!(seen_as(&ann.caller)["sub"], "ann");
        assert!(!admin.is_served(), "another's login stood in");

        let shadows = admin.caller.get("/servers?state=shadow").is(200).text;
        if told.is_reported || shadows.contains(SHADOW) {
            shadows.says(SHADOW);
            assert!(is_recorded(&admin.caller, "discover", "laptop"), "a report has no record");
        }
    }
}

#[test]
fn without_its_record_no_login_is_kept_and_a_person_can_still_leave() {
    let lobby = Lobby::open(world());
    let (world, replica) = (&lobby.world, Replica::start(&lobby.world, 0));
    let [mut ann, mut bo] = ["ann", "bo"].map(|name| lobby.person(name, &replica));
    assert_eq!(ann.connect(), Some(true));
    world.run_sql(
        &world.state.join("gateway.db"),
        "CREATE TRIGGER refuse BEFORE INSERT ON audit
         WHEN NEW.event IN ('connect', 'disconnect', 'sign-out') BEGIN SELECT RAISE(FAIL, 'no'); END",
    );
    assert_eq!((bo.connect(), bo.has_login()), (Some(false), false));

    assert_ne!(ann.caller.send("DELETE", "/api/v1/connections/mirror", &[], None).status, 204);
    assert!(!ann.has_login());
    let session = ann.session().unwrap();
    assert_eq!(ann.sign_out(&session), Some(false));
    replica.caller(None).send("GET", "/api/v1/me", &[("cookie", &session)], None).is(401);
}
