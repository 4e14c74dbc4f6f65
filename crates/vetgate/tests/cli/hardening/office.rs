//! A round of calls, votes and administration at a gateway.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use super::round::{Round, Sql, Struck, post, with_a_provider};
use crate::gateway::harness::{Caller, Provider, Replica, Reply};
use crate::gateway::{IT, NO_WAIT, POLICY, approval_in, held, tags_at};
use crate::harness::{Says, World, eventually};
use crate::remote_site::Site;

/// The held calls: one is sent again once allowed, one is left for afterwards, and one is denied.
const HELD: [&str; 3] = ["used", "unused", "denied"];
const REVOCATION: &str = "/servers/it/revocation";

/// A team with one remote server, called `it`.
pub(super) struct Office {
    world: World,
    site: Site,
    _provider: Provider,
    /// Of a member, an approver and an administrator.
    tokens: [String; 3],
}

#[derive(Default)]
pub(super) struct Told {
    answered: Vec<String>,
    approvals: Vec<String>,
    /// Each approval's id, and its call's tag.
    votes: Vec<(String, &'static str)>,
    key: Option<String>,
    is_submitted: bool,
    is_revoked: bool,
}

impl Told {
    fn call(&mut self, caller: &Caller, arguments: Value) -> Option<Reply> {
        let tag = arguments["tag"].as_str().unwrap().to_owned();
        let call = json!({ "name": "echo", "arguments": arguments });
        let reply = caller.try_ask(IT, "tools/call", call).ok()?;
        self.answered.extend(reply.is_success().then_some(tag));
        Some(reply)
    }

    fn work(&mut self, [member, approver, admin]: &[Caller; 3]) -> Option<()> {
        self.call(member, json!({ "tag": "plain" }))?;
        for tag in HELD {
            let Some(id) = approval_in(&self.call(member, held(tag))?) else { continue };
            self.approvals.push(id.clone());
            let (path, allow) = (format!("/approvals/{id}/votes"), tag != "denied");
            self.votes.extend(post(approver, &path, json!({ "allow": allow }))?.map(|_| (id, tag)));
            if tag != "unused" {
                self.call(member, held(tag))?;
            }
        }
        let key = json!({ "name": "nightly", "role": "member", "days": 1 });
        let issued = post(admin, "/keys", key)?;
        self.key = issued.map(|it| it.json()["secret"].as_str().unwrap().to_owned());
        let wish =
            json!({ "name": "atlas", "server": "npx -y atlas-notes", "reason": "For maps." });
        self.is_submitted = post(member, "/submissions", wish)?.is_some();
        self.is_revoked = post(admin, REVOCATION, json!({ "reason": "it leaks" }))?.is_some();
        Some(())
    }
}

impl Round for Office {
    type Told = Told;

    fn open(world: World) -> Self {
        let site = Site::start(json!({ "era": "modern" }));
        world.ok(&format!("add it --url {}", site.url()));
        world.approve("it");
        world.write(world.state.join("policies/team.cedar"), POLICY);
        let (provider, url) = with_a_provider(&world, NO_WAIT);
        let tokens = ["ann", "approver", "admin"].map(|name| provider.token(name, &url));
        Self { world, site, _provider: provider, tokens }
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn serve(&self) -> Command {
        self.site.clear_log();
        self.world.vetgate("serve --listen 127.0.0.1:0")
    }

    fn work(&self, replica: &Replica, _: Struck) -> Box<dyn FnOnce() -> Told + Send> {
        let callers = self.callers(replica);
        Box::new(move || {
            let mut told = Told::default();
            told.work(&callers);
            told
        })
    }

    fn is_everything(told: &Told) -> bool {
        let counts = [told.answered.len(), told.votes.len()];
        counts == [2, HELD.len()] && told.key.is_some() && told.is_submitted && told.is_revoked
    }

    fn check(&self, replica: &Replica, told: &mut Told, _: Sql<'_>) {
        let [member, approver, admin] = &self.callers(replica);
        for id in &told.approvals {
            approver.get(&format!("/approvals/{id}")).is(200);
        }
        for (id, tag) in &told.votes {
            let votes = approver.get(&format!("/approvals/{id}")).json()["votes"].take();
            assert_eq!(votes[0]["allows"], *tag != "denied", "the vote on {tag} is lost");
        }
        if let Some(key) = &told.key {
            replica.caller(Some(key.clone())).get("/me").is(200);
        }
        if told.is_submitted {
            admin.get("/submissions").is(200).text.says("atlas");
        }
        if std::mem::take(&mut told.is_revoked) {
            member.call(IT, "echo", json!({})).text.says("it leaks");
        }
        // One that was not acknowledged may have been made all the same.
        eventually("it serves again", || {
            admin.send("DELETE", &format!("/api/v1{REVOCATION}"), &[], None);
            member.call(IT, "echo", json!({})).is_success()
        });
        for tag in HELD.into_iter().chain(HELD) {
            told.call(member, held(tag)).unwrap();
        }
        self.check_arrivals(admin, told);
    }
}

impl Office {
    fn callers(&self, replica: &Replica) -> [Caller; 3] {
        self.tokens.clone().map(|token| replica.caller(Some(token)))
    }

    fn check_arrivals(&self, admin: &Caller, told: &Told) {
        let (arrived, records) = (tags_at(&self.site), admin.records());
        let events = |kind: &'static str| {
            records.iter().map(|it| &it["event"]).filter(move |it| it["event"] == kind)
        };
        let mut once = BTreeSet::new();
        for tag in &arrived {
            let is_its = |event: &Value| {
                let is_cleared = tag == "plain" || event["by"] == "approver@example.com";
                let arguments = event["arguments"].as_str().unwrap_or_default();
                event["decision"] == "allowed"
                    && is_cleared
                    && arguments.contains(&format!("{tag:?}"))
            };
            assert!(events("call").any(is_its), "{tag} ran with no record");
            assert!(tag != "denied" && once.insert(tag.as_str()), "too much ran: {arrived:?}");
        }
        assert!(told.answered.iter().all(|tag| once.contains(tag.as_str())), "{arrived:?}");
        for (id, tag) in &told.votes {
            let names_it = |event: &Value| event["reason"].as_str().unwrap().contains(id);
            assert!(events("vote").any(names_it), "the vote on {tag} has no record");
            assert!(*tag != "unused" || once.contains(tag), "an unused approval is lost");
        }
    }
}
