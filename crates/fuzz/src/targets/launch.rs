//! Launch lines, and the listings that become them.

use vetgate_clients::Gated;
use vetgate_command::{image_at, parse};
use vetgate_model::fetch::{self, FetchRequest};
use vetgate_model::{Entry, Target};
use vetgate_registry::{Choices, Listing, entry_of};
use vetgate_source::{exact_version, is_later, is_version};
use vetgate_subject::{Candidate, Host, Origin, masked_command};

use crate::check::{inert, or_inert};
use crate::input::{text, words};

pub(super) fn launch_line(bytes: &[u8]) -> Option<()> {
    let command = words(text(bytes)?);
    inert(masked_command(&command));
    let gate = ["vetgate", "run", "--"].map(String::from);
    let inside = Gated::of(&[&gate[..], &command].concat()).map(|it| it.inside);
    assert_eq!(inside, Some(vetgate_clients::Inside::Command(command.clone())));
    Gated::of(&command);
    let last = command.last()?;
    image_at(last);

    match or_inert(parse(&command))?.target {
        Target::Package(request) => {
            for name in [&request.main].into_iter().chain(&request.extra).map(|it| &it.name) {
                let is_plain = name.bytes().all(|byte| byte.is_ascii_graphic());
                assert!(is_plain && !name.starts_with(['-', '.', '/']), "{name:?}");
            }
            if let Some(version) = exact_version(&request) {
                assert!(is_version(request.ecosystem, version), "{version:?}");
                assert!(!is_later(request.ecosystem, version, version));
            }
            // Only a package's candidate is made without a look at this machine.
            let (entry, host) = (Entry { command, ..Entry::default() }, Host::default());
            let candidate = or_inert(Candidate::new(&entry, &Origin::Config, &host))?;
            assert!(!candidate.server.slug().contains(['/', '\\']));
            candidate.dummy_invocation(&host, "/data".as_ref(), &[]);
        }
        Target::Fetched { request: FetchRequest::Git(git), .. } => {
            assert!(!git.url.starts_with('-'));
            assert!(git.reference.as_deref().is_none_or(fetch::is_git_reference));
            assert!(git.subdirectory.as_deref().is_none_or(fetch::is_subdirectory));
        }
        Target::Fetched { request: FetchRequest::Image(image), .. } => {
            assert!(fetch::is_image_name(&image.name));
            assert!(image.tag.as_deref().is_none_or(fetch::is_image_tag));
            assert!(image.digest.as_deref().is_none_or(fetch::is_image_digest));
        }
        Target::Unpinned(typed) => inert(typed.reason),
        _ => {}
    }
    Some(())
}

pub(super) fn server_json(bytes: &[u8]) -> Option<()> {
    let listing = or_inert(Listing::parse(text(bytes)?))?;
    // A bundle would be downloaded.
    let entries = ["npm", "pypi", "oci", "remote"].map(|via| {
        let choices = Choices { name: "notes".into(), via: Some(via.into()), settings: Vec::new() };
        let entry = or_inert(entry_of(&listing, &choices))?;
        let target = parse(&entry.command).ok().map(|it| it.target);
        let is_pinned = matches!(target, Some(Target::Package(_) | Target::Fetched { .. }));
        assert_eq!(is_pinned, entry.remote.is_none());
        Some(())
    });
    entries.into_iter().flatten().next()
}
