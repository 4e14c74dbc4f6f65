//! A commit's files, from what `git ls-tree -z -l` lists and `git cat-file` gives.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail};
use vetgate_model::text::one_line;
use vetgate_state::imports::{Budget, Bundle};

/// Each one's content, or why it is not read.
type Files = BTreeMap<String, Result<Vec<u8>, String>>;

/// `contents_of` is given the ids of those within the limits, one to a line.
pub(super) fn files_in(
    listing: &str,
    contents_of: impl FnOnce(&str) -> Result<Vec<u8>>,
) -> Result<Files> {
    let (mut files, mut budget, mut wanted) = (Files::new(), Budget::default(), Vec::new());
    for blob in listing.split('\0').filter_map(Blob::parse).filter(|it| Bundle::is_wanted(it.path))
    {
        let admitted =
            budget.admit(blob.is_regular, blob.size as u64).map_err(anyhow::Error::msg)?;
        let is_wanted = admitted.is_ok();
        if files.insert(blob.path.to_owned(), admitted.map(|()| Vec::new())).is_some() {
            bail!("the commit has two files called {}; rename one", one_line(blob.path, 200));
        }
        wanted.extend(is_wanted.then_some(blob));
    }
    let ids: String = wanted.iter().flat_map(|blob| [blob.id, "\n"]).collect();
    let contents = contents_of(&ids)?;
    let mut rest = contents.as_slice();
    for blob in wanted {
        let parts = rest.strip_prefix(b"blob\n").and_then(|it| it.split_at_checked(blob.size));
        let (content, after) =
            parts.ok_or_else(|| anyhow!("git did not give a file that it listed"))?;
        files.insert(blob.path.to_owned(), Ok(content.to_vec()));
        rest = after.get(1..).unwrap_or_default();
    }
    Ok(files)
}

struct Blob<'a> {
    is_regular: bool,
    id: &'a str,
    size: usize,
    path: &'a str,
}

impl<'a> Blob<'a> {
    fn parse(entry: &'a str) -> Option<Self> {
        let (facts, path) = entry.split_once('\t')?;
        let [mode, _, id, size] = Vec::from_iter(facts.split_whitespace()).try_into().ok()?;
        let is_regular = mode.starts_with("100");
        // A folder or a submodule has no size.
        let size = if is_regular { size.parse().ok()? } else { 0 };
        Some(Self { is_regular, id, size, path })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_entry_is_dropped_in_silence() {
        let read = |listing: &str| files_in(listing, |_| Ok(b"blob\n{}\nblob\n[]\n".to_vec()));
        let file = "100644 blob aa       2\tsheets/a.json\0";
        let files = read(&format!("040000 tree bb       -\tsheets/b.json\0{file}")).unwrap();
        assert_eq!(files["sheets/a.json"], Ok(b"{}".to_vec()));
        assert!(files["sheets/b.json"].as_ref().unwrap_err().contains("no regular file"));
        assert!(read(&file.repeat(2)).unwrap_err().to_string().contains("two files"));
    }
}
