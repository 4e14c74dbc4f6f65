//! Archives made from a description, since few changed bytes get past a checksum.
//!
//! A line is `KIND NAME REST`, where `REST` is a file's content or a link's target. `%XX` is any
//! byte, and `@@` a folder outside. Two more lines do damage: `head OFFSET BYTES` to the last tar
//! header, before its checksum is taken, and `poke OFFSET BYTES` to the whole, counted from its end.
//! An input that is not UTF-8 is the archive itself.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use percent_encoding::percent_decode_str;
use tar::{EntryType, Header};
use zip::write::SimpleFileOptions;

type Patch = (usize, Vec<u8>);

pub(crate) struct Entry {
    kind: EntryType,
    mode: u32,
    pub(crate) name: Vec<u8>,
    rest: Vec<u8>,
    patches: Vec<Patch>,
}

impl Entry {
    pub(crate) fn is_folder(&self) -> bool {
        self.kind.is_dir()
    }
}

#[derive(Default)]
pub(crate) struct Description {
    pub(crate) entries: Vec<Entry>,
    pokes: Vec<Patch>,
    whole: Option<Vec<u8>>,
}

impl Description {
    pub(crate) fn read(bytes: &[u8], outside: &str) -> Option<Self> {
        let mut all = Self::default();
        let Ok(text) = str::from_utf8(bytes) else {
            return Some(Self { whole: Some(bytes.to_vec()), ..all });
        };
        let decoded = |text: &str| Vec::from_iter(percent_decode_str(&text.replace("@@", outside)));
        for line in text.lines() {
            let mut words = line.splitn(3, ' ');
            let (word, name, rest) = (words.next()?, words.next()?, words.next().unwrap_or(""));
            let patch = || Some((name.parse().ok()?, decoded(rest)));
            let (kind, mode) = match word {
                "head" => {
                    all.entries.last_mut()?.patches.push(patch()?);
                    continue;
                }
                "poke" => {
                    all.pokes.push(patch()?);
                    continue;
                }
                "file" => (EntryType::Regular, 0o644),
                "program" => (EntryType::Regular, 0o4755),
                "folder" => (EntryType::Directory, 0o755),
                "link" => (EntryType::Symlink, 0o777),
                "hard" => (EntryType::Link, 0o644),
                "pipe" => (EntryType::Fifo, 0o644),
                "attributes" => (EntryType::XHeader, 0o644),
                _ => return None,
            };
            let (name, rest) = (decoded(name), decoded(rest));
            all.entries.push(Entry { kind, mode, name, rest, patches: Vec::new() });
        }
        Some(all)
    }

    /// Whether a reader will see just the entries that are described.
    pub(crate) fn is_undamaged(&self) -> bool {
        let is_own = |it: &Entry| it.patches.is_empty() && it.kind != EntryType::XHeader;
        self.whole.is_none() && self.pokes.is_empty() && self.entries.iter().all(is_own)
    }

    /// The last entry, if it is an ordinary file in a folder: its own name and its content.
    pub(crate) fn last_file(&self) -> Option<(&str, &[u8])> {
        let last = self.entries.last().filter(|it| it.kind.is_file() && self.is_undamaged())?;
        let name = str::from_utf8(&last.name).ok()?;
        let is_word = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphanumeric());
        name.split(['/', '.']).all(is_word).then_some((name.rsplit_once('/')?.1, &last.rest))
    }

    pub(crate) fn tar(&self) -> Vec<u8> {
        self.finished(self.plain_tar())
    }

    /// In two members, as some packers write it.
    pub(crate) fn gzipped_tar(&self) -> Vec<u8> {
        let member = |part: &[u8]| {
            let mut packed = GzEncoder::new(Vec::new(), Compression::none());
            packed.write_all(part).and_then(|()| packed.finish()).expect("it is in memory")
        };
        let plain = self.plain_tar();
        let (first, second) = plain.split_at(1024);
        self.finished([member(first), member(second)].concat())
    }

    fn plain_tar(&self) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        let mut add = |mut header: Header, kind, content: &[u8], patches: &[Patch]| {
            header.set_entry_type(kind);
            header.set_size(content.len() as u64);
            patches.iter().for_each(|(at, bytes)| overwrite(header.as_mut_bytes(), *at, bytes));
            header.set_cksum();
            tar.append(&header, content).expect("it is in memory");
        };
        for Entry { kind, mode, name, rest, patches } in &self.entries {
            let is_link = kind.is_symlink() || kind.is_hard_link();
            let (target, content) = if is_link { (&**rest, &[][..]) } else { (&[][..], &**rest) };
            for (long, text) in
                [(EntryType::GNULongName, &**name), (EntryType::GNULongLink, target)]
            {
                if text.len() > 100 {
                    add(Header::new_gnu(), long, text, &[]);
                }
            }
            let mut header = Header::new_gnu();
            header.set_mode(*mode);
            overwrite(&mut header.as_old_mut().name, 0, name);
            overwrite(&mut header.as_old_mut().linkname, 0, target);
            add(header, *kind, content, patches);
        }
        tar.into_inner().expect("it is in memory")
    }

    /// `None` if two entries have one name, which only a `poke` can bring about.
    pub(crate) fn zip(&self) -> Option<Vec<u8>> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for Entry { kind, mode, name, rest, .. } in &self.entries {
            let options =
                SimpleFileOptions::DEFAULT.compression_method(zip::CompressionMethod::Stored);
            let (name, options) = (String::from_utf8_lossy(name), options.unix_permissions(*mode));
            match kind {
                EntryType::Directory => zip.add_directory(name, options).ok()?,
                EntryType::Symlink => {
                    zip.add_symlink(name, String::from_utf8_lossy(rest), options).ok()?
                }
                _ => zip.start_file(name, options).ok().and_then(|()| zip.write_all(rest).ok())?,
            }
        }
        Some(self.finished(zip.finish().ok()?.into_inner()))
    }

    /// What `git ls-tree -r -z` and `git cat-file --batch` would print.
    pub(crate) fn commit(&self) -> (String, Vec<u8>) {
        let (mut listing, mut objects) = (String::new(), Vec::new());
        for Entry { kind, mode, name, rest, .. } in &self.entries {
            let mode = if kind.is_symlink() { 0o120_000 } else { 0o100_000 | (mode & 0o755) };
            listing += &format!("{mode:o} blob {:040}\t{}\0", 0, String::from_utf8_lossy(name));
            objects.extend(
                [format!("{:040} blob {}\n", 0, rest.len()).as_bytes(), rest, b"\n"].concat(),
            );
        }
        (listing, self.finished(objects))
    }

    fn finished(&self, mut archive: Vec<u8>) -> Vec<u8> {
        for (from_end, bytes) in &self.pokes {
            let at = archive.len().saturating_sub(*from_end);
            overwrite(&mut archive, at, bytes);
        }
        self.whole.clone().unwrap_or(archive)
    }
}

fn overwrite(whole: &mut [u8], at: usize, bytes: &[u8]) {
    whole.iter_mut().skip(at).zip(bytes).for_each(|(old, new)| *old = *new);
}
