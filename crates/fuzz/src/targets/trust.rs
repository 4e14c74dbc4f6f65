//! Trust lists, and the files that they are made from.

#[allow(dead_code, reason = "borrowed")]
#[path = "../../../upkeep/src/changelog.rs"]
mod rows;

use jiff::civil::{Date, date};
use vetgate_model::ServerId;
use vetgate_trust::{
    Checksum, Evidence, Index, List, Manifest, Overlay, Question, Repository, Source, View,
    contacts_in, excerpt, narrowed, redacted,
};

use self::rows::Changelog;
use crate::check::or_inert;
use crate::input::{decoded, halves};

const TODAY: Date = date(2026, 6, 1);

pub(super) fn evidence(bytes: &[u8]) -> Option<()> {
    let text = decoded(bytes)?;
    let public = redacted(&text);
    let leaks = contacts_in(&public).len();
    assert!(leaks == 0 || leaks < contacts_in(&text).len(), "{public}");
    let evidence = or_inert(Evidence::parse(&text))?;
    let rendered = evidence.render().expect("it can be written");
    assert_eq!(Evidence::parse(&rendered).expect("it reads back"), evidence);
    Some(())
}

pub(super) fn changelog(bytes: &[u8]) -> Option<()> {
    let mut log = Changelog::parse(decoded(bytes)?).ok()?;
    log.note(TODAY, "acme", "gone | back".to_owned());
    assert_eq!(Changelog::parse(log.text).expect("it reads back").rows, log.rows);
    Some(())
}

/// A server's identity and its repository on two lines, and a manifest.
pub(super) fn trust_list(bytes: &[u8]) -> Option<()> {
    let (asked, text) = halves(bytes)?;
    let (server, declared) = asked.split_once('\n')?;
    if let Ok(overlay) = Overlay::parse(text) {
        let written = serde_json::json!(overlay.to_file()).to_string();
        assert_eq!(Overlay::parse(&written), Ok(overlay));
    }
    let manifest: Manifest = serde_json::from_str(text).ok()?;
    if let Some(Repository { owner, .. }) = Repository::parse(declared) {
        let narrow =
            narrowed(text, &owner).and_then(|it| serde_json::from_str::<Manifest>(&it).ok());
        assert!(
            narrow.is_none_or(|it| it.publishers.get(&owner) == manifest.publishers.get(&owner))
        );
    }

    let (server, declared) = (ServerId::url(server), Some(declared));
    let standing = |lists| {
        let view =
            View { lists, overlay: Overlay::default(), overlay_may_raise: true, today: TODAY };
        view.typosquat(&server, declared);
        view.of_server(&server, declared)
    };
    let source = Checksum::of(bytes);
    let index = Index::build(manifest.clone(), &source)?;
    let read = move |at: u64, length| Some(index.get(at as usize..)?.get(..length)?.to_vec());
    let (head, index) = Index::open(Box::new(read), &source).expect("its own index opens");
    let sources =
        vec![Source { list: List { manifest: head, may_raise: true }, index: Some(index) }];
    let excerpt = excerpt(sources, &Question::default().server(&server, declared));
    let whole = vec![List { manifest, may_raise: true }];
    assert_eq!(standing(excerpt.expect("it is undamaged").lists), standing(whole));
    Some(())
}
