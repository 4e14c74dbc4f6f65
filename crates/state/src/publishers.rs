//! The trust lists on this machine, and the user's own decisions over them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use vetgate_files::{
    Access, FileError, check_size, check_version, is_tracked, list_folder, parse_versioned,
    read_text, read_versioned, to_pretty_json, without_comments, write_atomic,
};
use vetgate_subject::Candidate;
use vetgate_trust::{
    BUNDLE_VERSION, Bundle, DEFAULT_EVIDENCE, DEFAULT_LIST, DEFAULT_MANIFEST, List,
    MANIFEST_VERSION, Manifest, OVERLAY_VERSION, Overlay, Question, Source, Standing, Tier, View,
    excerpt, is_publisher_name, redacted,
};

use crate::list_index::{Reading, read_list};
use crate::signed::read_signed;
use crate::{Distrust, Layer, Signed, StateError, Workspace};

const OVERLAY_LIMIT: u64 = 16 << 20;
/// For an overlay that another program writes.
const ANY_VERSION: u32 = u32::MAX;
const MANIFEST_FILE: &str = "trust.json";
const BUNDLE_FILE: &str = "bundle.json";

/// Which publishers' overrides to keep.
type Wanted<'a> = &'a dyn Fn(&str) -> bool;
const EVERYONE: Wanted<'static> = &|_| true;

impl Workspace {
    /// The shipped list, then the user's, then the system's, with the user's overrides on top.
    pub fn publishers(&self) -> Result<View, StateError> {
        self.whole_view(Reading::Whole)
    }

    /// With an `owner`, a view that is quicker to read, and answers only for that one's repositories.
    pub fn publishers_about(&self, owner: Option<&str>) -> Result<View, StateError> {
        match owner {
            Some(owner) => self.publishers_for(&Question::default().owner(owner)),
            None => self.publishers(),
        }
    }

    /// A view that is quick to read however long the lists are, and answers only `question`.
    pub fn publishers_for(&self, question: &Question) -> Result<View, StateError> {
        match excerpt(self.sources(Reading::Indexed)?, question) {
            Some(found) => self.view(found.lists, &|name| found.publishers.contains(name)),
            None => self.whole_view(Reading::Repairing),
        }
    }

    fn whole_view(&self, reading: Reading) -> Result<View, StateError> {
        self.view(self.sources(reading)?.into_iter().map(|it| it.list).collect(), EVERYONE)
    }

    fn sources(&self, reading: Reading) -> Result<Vec<Source>, StateError> {
        let manifest: Manifest =
            parse_versioned(Path::new("the shipped list"), DEFAULT_MANIFEST, MANIFEST_VERSION)?;
        let mut sources = vec![Source { list: List { manifest, may_raise: true }, index: None }];
        for layer in [Layer::User, Layer::System] {
            let may_raise = layer == Layer::System || !self.policy.forbid_trust_upgrades;
            for folder in list_folder(&self.lists_folder(layer), "")? {
                let read = read_list(&folder.join(MANIFEST_FILE), reading, access_in(layer))?;
                let Some((manifest, index)) = read else { continue };
                let (name, issued) = (&manifest.name, manifest.issued);
                let same =
                    sources.iter_mut().find(|it| it.list.manifest.name == *name && may_raise);
                let source = Source { list: List { manifest, may_raise }, index };
                match same {
                    Some(same) if same.list.manifest.issued <= issued => *same = source,
                    Some(_) => {}
                    None => sources.push(source),
                }
            }
        }
        Ok(sources)
    }

    fn view(&self, lists: Vec<List>, wanted: Wanted<'_>) -> Result<View, StateError> {
        let overlay = self.frootai_part(wanted)?.under(&honoured(
            &self.overlay_path(),
            OVERLAY_VERSION,
            wanted,
        )?);
        let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
        Ok(View { lists, overlay, overlay_may_raise: !self.policy.forbid_trust_upgrades, today })
    }

    /// The lowest standing among the server and those that it also stands for.
    ///
    /// `declared` is the repository that its code names, once that is known.
    pub fn publisher_of(
        &self,
        candidate: &Candidate,
        declared: Option<&str>,
    ) -> Result<Standing, StateError> {
        let question = Question::default().server(&candidate.server, declared);
        let question = candidate.also.iter().fold(question, |it, server| it.server(server, None));
        let view = self.publishers_for(&question)?;
        let others = candidate.also.iter().map(|server| view.of_server(server, None));
        let lowest = others.fold(view.of_server(&candidate.server, declared), Standing::lower);
        Ok(if candidate.has_code_from_elsewhere() { lowest.for_other_code() } else { lowest })
    }

    fn lists_folder(&self, layer: Layer) -> PathBuf {
        if layer == Layer::System {
            self.system.join("lists")
        } else {
            self.places.state.join("lists")
        }
    }

    /// Where the list of this name is installed, if it is. Removing that folder uninstalls it.
    pub fn installed_list(&self, name: &str) -> Option<PathBuf> {
        let layers = [Layer::System, Layer::User].into_iter().filter(|_| is_publisher_name(name));
        layers.map(|layer| self.lists_folder(layer).join(name)).find(|folder| folder.is_dir())
    }

    pub fn overlay_path(&self) -> PathBuf {
        self.places.config.join(MANIFEST_FILE)
    }

    pub fn own_overlay(&self) -> Result<Overlay, StateError> {
        honoured(&self.overlay_path(), OVERLAY_VERSION, EVERYONE)
    }

    /// The file that FrootAI's tools would read. vetgate never writes to it.
    pub fn frootai_overlay(&self) -> Result<Overlay, StateError> {
        self.frootai_part(EVERYONE)
    }

    fn frootai_part(&self, wanted: Wanted<'_>) -> Result<Overlay, StateError> {
        let named = self.host.variable("FROOTAI_TRUST_FILE").filter(|it| !it.is_empty());
        match (named.map(|path| self.host.cwd.join(path)), &self.host.home) {
            (Some(path), _) if !path.exists() => Err(FileError::malformed(
                &path,
                "FROOTAI_TRUST_FILE names it, and it does not exist",
            )
            .into()),
            (Some(path), _) => honoured(&path, ANY_VERSION, wanted),
            (None, Some(home)) => {
                honoured(&home.join(".frootai").join(MANIFEST_FILE), ANY_VERSION, wanted)
            }
            (None, None) => Ok(Overlay::default()),
        }
    }

    pub fn change_overlay(&self, change: impl FnOnce(&mut Overlay)) -> Result<(), StateError> {
        let (_lock, path) = (self.places.lock("trust")?, self.overlay_path());
        if path.exists() && is_tracked(&path)? {
            return Err(FileError::malformed(
                &path,
                "git tracks it, so it cannot raise a tier; untrack it",
            )
            .into());
        }
        let mut overlay = read_overrides(&path, OVERLAY_VERSION, EVERYONE)?.unwrap_or_default();
        change(&mut overlay);
        let text = to_pretty_json(&path, &overlay.to_file())?;
        check_size(&path, &text, OVERLAY_LIMIT)?;
        write_atomic(&path, text.as_bytes(), Access::Private)?;
        self.places.announce_change()
    }

    /// The redacted file of `publisher` in the list called `list`.
    pub fn evidence(&self, list: &Manifest, publisher: &str) -> Result<Option<String>, StateError> {
        for layer in
            [Layer::System, Layer::User].into_iter().filter(|_| is_publisher_name(&list.name))
        {
            let path = self.lists_folder(layer).join(&list.name).join(BUNDLE_FILE);
            if let Some(bundle) = read_versioned::<Bundle>(&path, BUNDLE_VERSION)?
                .filter(|it| it.manifest.issued == list.issued)
            {
                return Ok(bundle.evidence.get(publisher).map(|text| redacted(text)));
            }
        }
        let shipped =
            DEFAULT_EVIDENCE.iter().find(|it| it.0 == publisher && list.name == DEFAULT_LIST);
        Ok(shipped.map(|it| redacted(it.1)))
    }

    pub fn read_bundle(&self, path: &Path) -> Result<Result<Signed<Bundle>, Distrust>, StateError> {
        read_signed(path, BUNDLE_VERSION, &self.trust()?)
    }

    /// Installs `bundle`, unless a later issue of its list is here. Gives that time if so.
    pub fn install_bundle(
        &self,
        bundle: &Bundle,
        layer: Layer,
    ) -> Result<Option<Timestamp>, StateError> {
        let (_lock, new) = (self.places.lock("trust")?, &bundle.manifest);
        let folder = self.lists_folder(layer).join(&new.name);
        if !is_publisher_name(&new.name) || new.version > MANIFEST_VERSION {
            let problem = "the bundle's list has a name or a version that this vetgate cannot use";
            return Err(FileError::malformed(&self.lists_folder(layer), problem).into());
        }
        let known = self.publishers()?.lists.into_iter().filter(|it| it.manifest.name == new.name);
        if let Some(later) = known.map(|it| it.manifest.issued).filter(|at| *at > new.issued).max()
        {
            return Ok(Some(later));
        }
        // The manifest goes last, and alone decides, so a start never sees half an update.
        let access = access_in(layer);
        let (whole, manifest) = (folder.join(BUNDLE_FILE), folder.join(MANIFEST_FILE));
        check_version(&whole, BUNDLE_VERSION)?;
        write_atomic(&whole, to_pretty_json(&whole, bundle)?.as_bytes(), access)?;
        let compact = serde_json::to_vec(new).map_err(|it| FileError::malformed(&manifest, it))?;
        write_atomic(&manifest, &compact, access)?;
        // A system list's readers could not write its index.
        read_list(&manifest, Reading::Repairing, access)?;
        self.places.announce_change().map(|()| None)
    }
}

fn access_in(layer: Layer) -> Access {
    if layer == Layer::System { Access::Shared } else { Access::Private }
}

/// `None` if there is no such file.
pub fn read_overlay(path: &Path) -> Result<Option<Overlay>, StateError> {
    read_overrides(path, ANY_VERSION, EVERYONE)
}

fn read_overrides(
    path: &Path,
    known: u32,
    wanted: Wanted<'_>,
) -> Result<Option<Overlay>, StateError> {
    let Some(text) = read_text(path, OVERLAY_LIMIT)? else { return Ok(None) };
    let parsed = Overlay::parse_versioned(&text, wanted)
        .or_else(|_| Overlay::parse_versioned(&without_comments(&text), wanted));
    match parsed {
        Ok((_, Some(found))) if found > known.into() => {
            Err(FileError::TooNew { path: path.to_owned(), found, known }.into())
        }
        Ok((overlay, _)) => Ok(Some(overlay)),
        Err(problem) => {
            check_version(path, known)?;
            Err(FileError::malformed(path, format!("{problem}; correct it, or take it out")).into())
        }
    }
}

/// A checkout could have written a file that git tracks, so such a file can only distrust.
fn honoured(path: &Path, known: u32, wanted: Wanted<'_>) -> Result<Overlay, StateError> {
    let Some(mut overlay) = read_overrides(path, known, wanted)? else {
        return Ok(Overlay::default());
    };
    // Asking git starts a process, so that is done only where its answer matters.
    let may_raise =
        !overlay.unset.is_empty() || overlay.tiers.values().any(|it| *it > Tier::Untrusted);
    if may_raise && is_tracked(path)? {
        overlay.tiers.retain(|_, tier| *tier == Tier::Untrusted);
        overlay.unset.clear();
    }
    Ok(overlay)
}
