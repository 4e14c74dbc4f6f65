//! Applying an image's layers, one over the other. Links are only remembered, never made.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use tar::EntryType;
use vetgate_files::HeaderMeter;

use crate::unpack::{Sink, joined, place_of, refusal};

const LONGEST_LINK: usize = 4096;
const MOST_LINKS: usize = 40;

pub(super) struct FileSystem {
    sink: Sink,
    layer: usize,
    nodes: BTreeMap<PathBuf, Node>,
}

struct Node {
    layer: usize,
    /// `None` for a regular file.
    link: Option<PathBuf>,
}

impl FileSystem {
    pub(super) fn new(sink: Sink) -> Self {
        Self { sink, layer: 0, nodes: BTreeMap::new() }
    }

    pub(super) fn apply(&mut self, layer: &Path) -> io::Result<()> {
        self.layer += 1;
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
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let (name, kind) = (text(&entry.path_bytes()), entry.header().entry_type());
        let target = text(&entry.link_name_bytes().unwrap_or_default());
        if name.len().max(target.len()) > LONGEST_LINK {
            return Err(refusal(&name, "has too long a name"));
        }
        // Some builders write absolute names, and mean the image's own root.
        let named = place_of(name.trim_start_matches('/'))?;
        let Some(own) = named.file_name().and_then(|it| it.to_str()) else { return Ok(()) };
        let folder = self.followed(&named.with_file_name(""));
        let place = folder.join(own);
        self.sink.count_names(place.as_os_str().len() + target.len())?;
        match (own.strip_prefix(".wh."), kind) {
            (Some(".wh..opq"), _) => self.hide(&folder),
            (Some("" | "." | ".."), _) => Err(refusal(&name, "hides what is not its own")),
            (Some(hidden), _) => self.hide(&folder.join(hidden)),
            (None, EntryType::XGlobalHeader) => Ok(()),
            (None, EntryType::Directory) if !self.nodes.contains_key(&place) => Ok(()),
            (None, kind) => {
                self.clear(&place, &name)?;
                let link = (kind == EntryType::Symlink).then(|| PathBuf::from(&target));
                match kind {
                    EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                        let is_executable = entry.header().mode().is_ok_and(|it| it & 0o111 != 0);
                        self.sink.file(&place, entry, is_executable)?;
                    }
                    EntryType::Link => {
                        let first = self.followed(&place_of(target.trim_start_matches('/'))?);
                        if !self.is_file(&first) {
                            return Ok(());
                        }
                        self.sink.file(&place, File::open(self.sink.root().join(first))?, false)?;
                    }
                    EntryType::Symlink => {}
                    _ => return Ok(()),
                }
                self.nodes.insert(place, Node { layer: self.layer, link });
                Ok(())
            }
        }
    }

    /// Makes room for an entry of this layer.
    fn clear(&mut self, place: &Path, name: &str) -> io::Result<()> {
        self.hide(place)?;
        if self.nodes.range(place.to_owned()..).next().is_some_and(|it| it.0.starts_with(place)) {
            return Err(refusal(name, "takes the place of another"));
        }
        let path = self.sink.root().join(place);
        if path.is_dir() { fs::remove_dir_all(path) } else { Ok(()) }
    }

    /// Removes what lower layers have at and below `place`.
    fn hide(&mut self, place: &Path) -> io::Result<()> {
        let below = self.nodes.range(place.to_owned()..).take_while(|it| it.0.starts_with(place));
        let lower = below.filter(|(_, node)| node.layer < self.layer).map(|it| it.0.clone());
        for place in lower.collect::<Vec<_>>() {
            if self.nodes.remove(&place).is_some_and(|node| node.link.is_none()) {
                fs::remove_file(self.sink.root().join(place))?;
            }
        }
        Ok(())
    }

    /// Where `place` is once the image's own links are followed. It stays below the root.
    pub(super) fn followed(&self, place: &Path) -> PathBuf {
        let mut place = joined(Path::new(""), place);
        for _ in 0..MOST_LINKS {
            let links =
                place.ancestors().filter_map(|it| Some((it, self.nodes.get(it)?.link.as_ref()?)));
            let Some((link, target)) = links.last() else { break };
            let rest = place.strip_prefix(link).unwrap_or(Path::new(""));
            place = joined(&joined(&link.with_file_name(""), target), rest);
        }
        place
    }

    pub(super) fn is_file(&self, place: &Path) -> bool {
        self.nodes.get(place).is_some_and(|node| node.link.is_none())
    }
}
