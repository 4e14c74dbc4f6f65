//! Writing a commit's files straight from its objects.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use vetgate_files::FileError;

use super::remote::Remote;
use crate::SourceError;
use crate::error::{if_full, shown};
use crate::unpack::{Sink, joined, place_of, refusal};

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";
const LONGEST_LINK: u64 = 4096;

pub(crate) struct Entry<'a> {
    mode: &'a str,
    id: &'a str,
    name: &'a str,
}

/// A link to a file of the commit becomes a copy of that file. Other links are left out.
pub(super) fn write(
    remote: &Remote<'_>,
    commit: &str,
    subdirectory: Option<&str>,
    folder: &Path,
) -> Result<(), SourceError> {
    let listing = remote.say(&["ls-tree", "-r", "-z", commit], "list the commit's files")?;
    let too_long = || SourceError::Unfetchable("the list of its files is too long".to_owned());
    let mut entries = entries_in(&listing).ok_or_else(too_long)?;
    let is_own = |it: &&Entry<'_>| Path::new(it.name).starts_with(subdirectory.unwrap_or_default());
    if !entries.iter().any(|it| is_own(&it)) {
        let folder = subdirectory.unwrap_or(".");
        return Err(SourceError::Unfetchable(format!(
            "commit {commit} has no files in `{folder}`"
        )));
    }
    if let Some(module) = entries.iter().filter(is_own).find(|it| it.mode == SUBMODULE) {
        let name = shown(module.name);
        return Err(SourceError::Unlockable(format!(
            "`{name}` is a submodule, and none is fetched"
        )));
    }
    entries.retain(|it| it.mode != SUBMODULE);
    let packed = remote.fetched_bytes()?;
    let export = || -> io::Result<()> {
        let mut ids = tempfile::tempfile()?;
        ids.write_all(entries.iter().flat_map(|it| [it.id, "\n"]).collect::<String>().as_bytes())?;
        ids.rewind()?;
        let mut sink = Sink::new(folder, packed)?;
        let mut git = remote.git();
        git.args(["cat-file", "--batch"]).stdin(ids).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn()?;
        // Once its output is closed, git ends by itself.
        let objects = child.stdout.take().map(BufReader::new);
        let written = objects.map(|objects| write_objects(&entries, objects, &mut sink));
        child.wait()?;
        written.unwrap_or_else(|| Err(io::ErrorKind::BrokenPipe.into()))
    };
    let exported = export().map_err(FileError::during("unpack commit", Path::new(commit)));
    Ok(exported.map_err(if_full(folder))?)
}

/// `None` if the listing is cut short.
pub(crate) fn entries_in(listing: &str) -> Option<Vec<Entry<'_>>> {
    let entries: Option<_> = listing.split_terminator('\0').map(parse).collect();
    entries.filter(|_| listing.is_empty() || listing.ends_with('\0'))
}

fn parse(line: &str) -> Option<Entry<'_>> {
    let (head, name) = line.split_once('\t')?;
    Some(Entry { mode: head.split(' ').next()?, id: head.rsplit(' ').next()?, name })
}

pub(crate) fn write_objects(
    entries: &[Entry<'_>],
    mut objects: impl BufRead,
    sink: &mut Sink,
) -> io::Result<()> {
    let mut links: Vec<(PathBuf, String)> = Vec::new();
    for Entry { mode, name, .. } in entries {
        sink.count()?;
        let (place, mut head) = (place_of(name)?, String::new());
        if place.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            return Err(refusal(name, "poses as git's own folder"));
        }
        objects.read_line(&mut head)?;
        let size = head.trim_end().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size = size.ok_or_else(|| refusal(name, "is missing"))?;
        let mut content = (&mut objects).take(size);
        if *mode != LINK {
            sink.check_room(size)?;
            sink.file(&place, &mut content, mode.ends_with("755"))?;
        } else if size <= LONGEST_LINK {
            sink.count_names(name.len() + size as usize)?;
            links.push((place, io::read_to_string(&mut content)?));
        }
        if content.limit() != 0 {
            return Err(refusal(name, "cannot be read whole"));
        }
        objects.read_exact(&mut [0])?;
    }
    for (place, target) in links.iter().filter(|(_, target)| !target.starts_with('/')) {
        let real = sink.root().join(joined(&place.with_file_name(""), Path::new(target)));
        if real.is_file() {
            sink.file(place, File::open(real)?, false)?;
        }
    }
    Ok(())
}
