//! Records for the tests of the gate's decisions.

mod pins;

use std::sync::LazyLock;

use serde_json::json;
use vetgate_model::{Digest, Outcome, SHEET_VERSION, ServerId, Sheet, Step, StepResult, Verdict};
use vetgate_sign::{AllowedSigners, Signer};
use vetgate_state::{Layer, Signed, Workspace, read_sheet};
use vetgate_subject::Host;
use vetgate_trust::{DEFAULT_MANIFEST, List, Overlay, Standing, View};

pub(crate) use pins::{at, candidate, pin, release};

pub(crate) const LINE: &str = "demo@1.0.0";

/// A package for each standing that the shipped list can give.
pub(crate) const FIRST_PARTY: &str = "@azure/mcp";
pub(crate) const VERIFIED: &str = "@stripe/mcp";
pub(crate) const COMMUNITY: &str = "@cloudflare/playwright-mcp";
pub(crate) const UNKNOWN: &str = "demo";
pub(crate) const UNTRUSTED: &str = "@someone/azure-mcp";

pub(crate) fn publisher_of(package: &str) -> Option<Standing> {
    static VIEW: LazyLock<View> = LazyLock::new(|| View {
        lists: vec![List {
            manifest: serde_json::from_str(DEFAULT_MANIFEST).unwrap(),
            may_raise: true,
        }],
        overlay: Overlay::default(),
        overlay_may_raise: true,
        today: jiff::civil::date(2027, 1, 1),
    });
    Some(VIEW.of_server(&ServerId::url(&format!("pkg:npm/{package}")), None))
}

pub(crate) fn sheet(line: &str, major: u8, verdict: Verdict, second: i64) -> Sheet {
    let (grade, failures) = match verdict {
        Verdict::Connect => ("PASS", json!([])),
        Verdict::Remediate => ("OPEN", json!([])),
        Verdict::Reject => ("FAIL", json!([{ "reason": "a failure" }])),
    };
    let row = |step| {
        let judges = Digest::from_sha256([0; 32]);
        json!({ "step": step, "title": "", "grade": grade, "evidence": "", "failures": failures, "judges": judges })
    };
    let steps: Vec<StepResult> = serde_json::from_value(json!(Step::ALL.map(row))).unwrap();
    let (pinned, date) = (pin(line, major, &[]), jiff::civil::date(2027, 1, 1));
    Sheet {
        version: SHEET_VERSION,
        name: "demo".into(),
        outcome: Outcome::of(&steps),
        provenance: Default::default(),
        grader: "grader".into(),
        date,
        remediation: vetgate_model::Remediation { owner: "owner".into(), regrade_by: date },
        steps,
        tools: Vec::new(),
        decisions: Vec::new(),
        conditions: Default::default(),
        sign_off: Some(vetgate_model::SignOff {
            signer: "signer".into(),
            at: at(second),
            checklist: Vec::new(),
        }),
        dossier: Default::default(),
        greeting: pinned.greeting,
        subject: pinned.subject,
    }
}

/// Only a check of a real signature makes a `Signed`, so one is made and its content replaced.
pub(crate) fn signed(content: Sheet) -> Signed<Sheet> {
    static CHECKED: LazyLock<Signed<Sheet>> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        let places = [("VETGATE_HOME", "user"), ("VETGATE_SYSTEM_DIR", "system")];
        let variables = places.map(|(name, place)| (name.into(), folder.path().join(place).into()));
        let host = Host { home: None, cwd: folder.path().into(), variables: variables.into() };
        let workspace = Workspace::load(host).unwrap();
        let (signer, _) = Signer::own(&workspace.places.signing_key(), "signer").unwrap();
        AllowedSigners::add(&workspace.places.allowed_signers(), "signer", signer.public_key())
            .unwrap();
        let sheet = sheet(LINE, 1, Verdict::Connect, 1);
        let path = workspace.archive(Layer::User).write_sheet(&sheet, &signer).unwrap();
        read_sheet(&path, &workspace.trust().unwrap()).unwrap().unwrap()
    });
    let mut signed = CHECKED.clone();
    signed.content = content;
    signed
}
