//! The HTML report, from values alone.

use proptest::prelude::*;
use vetgate_model::text::is_hidden;
use vetgate_model::{Guarantee, Sandbox, Sheet};
use vetgate_report::briefing::*;
use vetgate_report::sheet_html;

use crate::samples::{seeded, sheet, sheet_with};

fn validity(signature: Signature, text: &str) -> Validity {
    let texts = || vec![text.to_owned()];
    let (file, day) = (Some(text.to_owned()), "2030-03-02".to_owned());
    Validity { signature, file, lapses: texts(), remarks: texts(), day }
}

/// Pages on which every free text is `text`.
fn pages_with(text: &str) -> [String; 3] {
    let (own, mut sheet) = (|| text.to_owned(), sheet_with(|_| text.to_owned()));
    sheet.subject.launch.guards.sandbox = Some(Sandbox { read: vec![own()], ..Sandbox::default() });
    let attempts = vec![Attempt { area: Area::Hosts, what: own(), is_outside_sandbox: true }];
    let conduct =
        Conduct { brokered_keys: vec![own()], attempts: attempts.clone(), ..Conduct::default() };
    let publisher =
        Publisher { name: Some(own()), tier: own(), grounds: own(), warnings: vec![own()] };
    let briefing = Briefing {
        publisher: Some(publisher),
        is_signed_by_maker: false,
        gaps: vec![Gap { topic: "Code", text: own() }],
        held_keys: vec![own()],
        at_start: attempts,
        tools: [(own(), conduct)].into(),
    };
    let verified = Signature::Verified { signer: own(), fingerprint: own() };
    [Signature::Draft, verified, Signature::Unverified(own())]
        .map(|signature| sheet_html(&sheet, &briefing, &validity(signature, text)).unwrap())
}

/// Every tag, with its attributes.
fn tags(page: &str) -> Vec<&str> {
    page.split('<').skip(1).map(|rest| rest.split_once('>').map_or(rest, |it| it.0)).collect()
}

/// The word for how far each area is held, in the order of the columns.
fn holds(sheet: &Sheet, held_keys: &[&str]) -> Vec<String> {
    let held_keys = held_keys.iter().map(|it| (*it).to_owned()).collect();
    let briefing = Briefing { held_keys, ..Briefing::default() };
    let page = sheet_html(sheet, &briefing, &validity(Signature::Draft, "")).unwrap();
    let head = page.split_once("<thead>").unwrap().1.split_once("</thead>").unwrap().0;
    let words = head.split("</small>").filter(|it| it.contains("<small"));
    words.map(|it| it.rsplit_once('>').unwrap().1.to_owned()).collect()
}

#[test]
fn a_limit_is_shown_as_enforced_only_where_the_gate_demands_its_guarantee() {
    let mut sheet = sheet();
    assert_eq!(holds(&sheet, &[]), ["No limit"; 5]);
    sheet.subject.launch.guards.sandbox = Some(Sandbox::default());
    assert_eq!(holds(&sheet, &[]), ["In part"; 5]);
    sheet.conditions.relies_on = vec![Guarantee::FilesConfined, Guarantee::NoNetwork];
    assert_eq!(holds(&sheet, &[]), ["Limited", "Limited", "Blocked", "Blocked", "Limited"]);
    for (host, guarantee, hold) in [
        ("api.example.com", Guarantee::HostsListed, "Limited"),
        ("api.example.com", Guarantee::FilesHidden, "In part"),
        ("*", Guarantee::HostsListed, "No limit"),
    ] {
        let sandbox = Sandbox { hosts: vec![host.to_owned()], ..Sandbox::default() };
        sheet.subject.launch.guards.sandbox = Some(sandbox);
        sheet.conditions.relies_on = vec![Guarantee::FilesConfined, guarantee];
        assert_eq!(holds(&sheet, &["KEY"]), ["Limited", "Limited", hold, "In part", "Limited"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, ..seeded() })]

    #[test]
    fn no_text_adds_a_tag_or_an_attribute_or_hides(
        text in "a(<b>|</style>|<!--|[<>\"'&\n\u{202E}\u{E0041}\u{1B}]|.){1,12}",
    ) {
        for (page, harmless) in pages_with(&text).iter().zip(pages_with("word")) {
            prop_assert!(tags(page) == tags(&harmless), "{page}");
            prop_assert!(!page.contains(is_hidden));
        }
    }
}
