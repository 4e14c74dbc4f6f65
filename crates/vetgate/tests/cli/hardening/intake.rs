//! A round in which a submission is reviewed and graded at a gateway.

use std::time::Duration;

use serde_json::{Value, json};

use super::round::{Round, Sql, Struck, is_recorded, post, with_a_provider};
use crate::gateway::harness::{Caller, Provider, Replica};
use crate::harness::{PACKAGE, Says, World, eventually};

const EVIDENCE: &str = "read it all";
/// As if the minute had passed for which a review that was cut short counts as running.
const LAPSE: &str = r#"
    UPDATE documents SET updated = updated - 61000000 WHERE kind = 'review-turn';
    UPDATE documents SET body = replace(body, '"until":"20', '"until":"19') WHERE kind = 'submission'"#;
/// For the writes that follow a failed one.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Intake {
    world: World,
    _provider: Provider,
    token: String,
}

#[derive(Default)]
pub(super) struct Told {
    submission: Option<String>,
    is_reviewed: bool,
    is_graded: bool,
}

impl Told {
    fn work(&mut self, admin: &Caller, struck: &Struck) -> Option<()> {
        let server = format!("npx -y {PACKAGE}@1.0.0");
        let wish = json!({ "name": "notes", "server": server, "reason": "For notes." });
        let id = post(admin, "/submissions", wish)??.json()["id"].take();
        let path = self.submission.insert(format!("/submissions/{}", id.as_str().unwrap())).clone();
        post(admin, &format!("{path}/review"), json!({}))??;

        let mut seen = Value::Null;
        // A gateway that cannot write cannot say that the review has ended.
        eventually("the review ends", || {
            let reply = admin.try_send("GET", &format!("/api/v1{path}"), &[], None);
            seen = reply.ok().filter(|it| it.status == 200).map(|it| it.json()).unwrap_or_default();
            seen["state"] != "reviewing" || struck.get().is_some_and(|it| it.elapsed() > GRACE)
        });
        self.is_reviewed = seen["state"] == "graded";

        let row = seen["sheet"]["steps"].as_array()?.iter().find(|it| it["grade"] == "OPEN")?;
        let grade = json!({ "step": row["step"], "judges": row["judges"], "grade": "PASS", "evidence": EVIDENCE });
        self.is_graded = post(admin, &format!("{path}/grades"), grade)?.is_some();
        Some(())
    }
}

impl Round for Intake {
    type Told = Told;
    /// What else a review writes, it writes on the command line too.
    const FILES: &str = "gateway.db";

    fn open(world: World) -> Self {
        world.publish("1.0.0", json!({}));
        let (provider, url) = with_a_provider(&world, "");
        let token = provider.token("admin", &url);
        Self { world, _provider: provider, token }
    }

    fn world(&self) -> &World {
        &self.world
    }

    fn work(&self, replica: &Replica, struck: Struck) -> Box<dyn FnOnce() -> Told + Send> {
        let admin = replica.caller(Some(self.token.clone()));
        Box::new(move || {
            let mut told = Told::default();
            told.work(&admin, &struck);
            told
        })
    }

    fn is_everything(told: &Told) -> bool {
        told.is_graded
    }

    fn check(&self, replica: &Replica, told: &mut Told, sql: Sql<'_>) {
        let Some(path) = &told.submission else { return };
        let admin = replica.caller(Some(self.token.clone()));
        let seen = || admin.get(path).is(200).json();
        if !std::mem::replace(&mut told.is_reviewed, true) && seen()["state"] != "graded" {
            eventually("it no longer counts as running", || {
                sql(LAPSE);
                seen()["state"] != "reviewing"
            });
            eventually("it can be reviewed again", || {
                sql(LAPSE);
                admin.post(&format!("{path}/review"), json!({})).status == 202
            });
            eventually("the review ends", || seen()["state"] != "reviewing");
        }
        let seen = seen();
        assert_eq!(seen["state"], "graded", "{seen}");
        seen["sheet"]["subject"].says(PACKAGE);
        assert!(is_recorded(&admin, "review", "remediate"), "the verdict has no record");
        if told.is_graded || seen.to_string().contains(EVIDENCE) {
            seen.says(EVIDENCE);
            assert!(is_recorded(&admin, "grade", EVIDENCE), "the grade has no record");
        }
    }
}
