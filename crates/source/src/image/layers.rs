//! Applying an image's layers, one over the other. Links are only remembered, never made.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use tar::EntryType;
use vetgate_files::HeaderMeter;

use crate::unpack::{Sink, place_of, refusal};

const LONGEST_LINK: usize = 4096;
/// Parts of a path, with those of the links on its way.
const MOST_STEPS: usize = 256;

pub(crate) struct FileSystem {
    sink: Sink,
    /// Kept apart from the layer in hand, so that a whiteout looks only at what it removes.
    lower: BTreeMap<PathBuf, Node>,
    upper: BTreeMap<PathBuf, Node>,
}

enum Node {
    File,
    Link(PathBuf),
}

impl FileSystem {
    pub(crate) fn new(sink: Sink) -> Self {
        Self { sink, lower: BTreeMap::new(), upper: BTreeMap::new() }
    }

    pub(crate) fn apply(&mut self, layer: &Path) -> io::Result<()> {
        self.lower.extend(std::mem::take(&mut self.upper));
        let mut packed = BufReader::new(File::open(layer)?);
        let plain: Box<dyn Read> = match packed.fill_buf()? {
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(packed)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => return Err(io::Error::other("it is packed with zstd")),
            _ => Box::new(packed),
        };
        let meter = HeaderMeter::default();
        for entry in tar::Archive::new(meter.around(plain)).entries()? {
            meter.entry(entry?, |entry| {
                self.sink.count()?;
                self.sink.check_room(entry.size())?;
                self.add(entry)?;
                self.sink.copy(entry, &mut io::sink()).map(drop)
            })?;
        }
        Ok(())
    }

    fn add(&mut self, entry: &mut tar::Entry<'_, impl Read>) -> io::Result<()> {
        let (name, kind) = (text(&entry.path_bytes()), entry.header().entry_type());
        let target = text(&entry.link_name_bytes().unwrap_or_default());
        if name.len().max(target.len()) > LONGEST_LINK {
            return Err(refusal(&name, "has too long a name"));
        }
        // Some builders write absolute names, and mean the image's own root.
        let named = place_of(name.trim_start_matches('/'))?;
        let Some(own) = named.file_name().and_then(|it| it.to_str()) else { return Ok(()) };
        let folder = self.followed(&named.with_file_name(""));
        let folder = folder.ok_or_else(|| refusal(&name, "lies behind too many links"))?;
        let place = place_of(&folder.join(own).to_string_lossy())?;
        self.sink.count_names(place.as_os_str().len() + target.len())?;
        match (own.strip_prefix(".wh."), kind) {
            (Some(".wh..opq"), _) => self.hide(&folder),
            (Some("" | "." | ".."), _) => Err(refusal(&name, "hides what is not its own")),
            (Some(hidden), _) => self.hide(&folder.join(hidden)),
            (None, EntryType::XGlobalHeader) => Ok(()),
            (None, EntryType::Directory) if self.node(&place).is_none() => Ok(()),
            (None, kind) => {
                self.clear(&place, &name)?;
                let node = match kind {
                    EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                        let is_executable = entry.header().mode().is_ok_and(|it| it & 0o111 != 0);
                        self.sink.file(&place, entry, is_executable)?;
                        Node::File
                    }
                    EntryType::Link => {
                        let first = self.followed(&place_of(target.trim_start_matches('/'))?);
                        let Some(first) = first.filter(|it| self.is_file(it)) else {
                            return Ok(());
                        };
                        self.sink.file(&place, File::open(self.sink.root().join(first))?, false)?;
                        Node::File
                    }
                    EntryType::Symlink => Node::Link(target.into()),
                    _ => return Ok(()),
                };
                self.upper.insert(place, node);
                Ok(())
            }
        }
    }

    /// Makes room for an entry of this layer.
    fn clear(&mut self, place: &Path, name: &str) -> io::Result<()> {
        self.hide(place)?;
        if self.upper.range(place.to_owned()..).next().is_some_and(|it| it.0.starts_with(place)) {
            return Err(refusal(name, "takes the place of another"));
        }
        let path = self.sink.root().join(place);
        if path.is_dir() { fs::remove_dir_all(path) } else { Ok(()) }
    }

    /// Removes what lower layers have at and below `place`.
    fn hide(&mut self, place: &Path) -> io::Result<()> {
        let later = self.lower.range(place.to_owned()..).map(|it| it.0);
        for place in Vec::from_iter(later.take_while(|it| it.starts_with(place)).cloned()) {
            if matches!(self.lower.remove(&place), Some(Node::File)) {
                fs::remove_file(self.sink.root().join(place))?;
            }
        }
        Ok(())
    }

    /// Where `path` leads through the image's own links, part by part as in the kernel: `..` after
    /// a link leaves its target. It stays below the root. `None` for a loop.
    pub(super) fn followed(&self, path: &Path) -> Option<PathBuf> {
        let (mut place, mut unread) = (PathBuf::new(), vec![path.components()]);
        for _ in 0..MOST_STEPS {
            let Some(parts) = unread.last_mut() else { return Some(place) };
            match parts.next() {
                None => drop(unread.pop()),
                Some(Component::Normal(name)) => {
                    place.push(name);
                    if let Some(Node::Link(target)) = self.node(&place) {
                        place.pop();
                        unread.push(target.components());
                    }
                }
                Some(Component::ParentDir) => _ = place.pop(),
                Some(Component::CurDir) => {}
                Some(_) => place.clear(),
            }
        }
        None
    }

    pub(super) fn is_file(&self, place: &Path) -> bool {
        matches!(self.node(place), Some(Node::File))
    }

    fn node(&self, place: &Path) -> Option<&Node> {
        self.upper.get(place).or_else(|| self.lower.get(place))
    }
}

/// A name that is not UTF-8 gets a spelling that no other has, or it could hide that other's file.
fn text(name: &[u8]) -> String {
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text += &chunk.valid().replace('\u{FFFD}', "\u{FFFD}\u{FFFD}");
        text.extend(chunk.invalid().iter().map(|byte| format!("\u{FFFD}{byte:02x}")));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is a name and, for a link, its target.
    fn applied(folder: &Path, layers: &[&[(&[u8], &str)]]) -> io::Result<FileSystem> {
        let mut files = FileSystem::new(Sink::new(&folder.join("tree"), 0)?);
        for entries in layers {
            let mut layer = tar::Builder::new(Vec::new());
            for (name, target) in *entries {
                let mut header = tar::Header::new_gnu();
                header.as_old_mut().name[..name.len()].copy_from_slice(name);
                header.set_link_name_literal(target)?;
                let kind = if target.is_empty() { EntryType::Regular } else { EntryType::Symlink };
                header.set_entry_type(kind);
                header.set_size(0);
                header.set_cksum();
                layer.append(&header, io::empty())?;
            }
            fs::write(folder.join("layer"), layer.into_inner()?)?;
            files.apply(&folder.join("layer"))?;
        }
        Ok(files)
    }

    #[test]
    fn dots_after_a_link_leave_its_target() {
        let folder = tempfile::tempdir().unwrap();
        let links: &[(&[u8], _)] = &[(b"app/lib", "/opt/lib"), (b"app/serve", "lib/../main.js")];
        let files = applied(folder.path(), &[links]).unwrap();
        assert_eq!(files.followed(Path::new("/app/serve")), Some("opt/main.js".into()));
    }

    #[test]
    fn an_entry_behind_a_loop_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let error = applied(folder.path(), &[&[(b"a", "a/b/c"), (b"a/file", "")]]).err().unwrap();
        assert!(error.to_string().contains("too many links"), "{error}");
    }

    #[test]
    fn a_name_that_is_no_text_hides_only_its_own_file() {
        let folder = tempfile::tempdir().unwrap();
        let lower: &[(&[u8], _)] =
            &[("\u{FFFD}.js".as_bytes(), ""), (b"\xFE.js", ""), (b"\xFF.js", "")];
        applied(folder.path(), &[lower, &[(b".wh.\xFF.js", "")]]).unwrap();
        assert_eq!(fs::read_dir(folder.path().join("tree")).unwrap().count(), 2);
    }
}
