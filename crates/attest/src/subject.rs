//! The code that a record is about.

use serde::{Deserialize, Serialize};
use vetgate_model::text::{one_line, some_of};
use vetgate_model::{Digest, Ecosystem, ServerId};

const SAME_RELEASE: &str = "the same release; its dependencies may differ from those checked";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    /// A review's subject digest. For an archive, a digest of the fields below.
    pub digest: Digest,
    pub server: ServerId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Of the reviewed code, with its locked dependencies. An archive has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Digest>,
    /// A commit and folder, or the digest of an image or a bundle.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The release's own archives.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub archives: Vec<ArchiveDigest>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArchiveDigest {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub file: String,
    /// As its registry gives it: `sha512-BASE64` for npm, `sha256:HEX` for PyPI.
    pub digest: String,
}

impl ArchiveDigest {
    /// From a lock's file name and digest.
    pub fn locked(ecosystem: Ecosystem, (file, digest): (String, String)) -> Self {
        Self { file, digest: format!("{}{digest}", ecosystem.registry().digest_prefix) }
    }
}

impl Subject {
    pub fn label(&self) -> String {
        let version = self.version.as_ref().map(|it| format!("@{it}")).unwrap_or_default();
        one_line(&format!("{}{version}", self.server), 300)
    }

    pub fn has_archive(&self, digest: &str) -> bool {
        self.archives.iter().any(|it| it.digest == digest)
    }

    /// How far this covers the code in `found`, or why it does not.
    pub fn covers(&self, found: &Self) -> Result<&'static str, String> {
        if self.artifact.is_some() && self.artifact == found.artifact {
            return Ok("the same code");
        }
        let (ours, theirs) = (self.label(), found.label());
        if (&self.server, &self.version) != (&found.server, &found.version) {
            return Err(format!("it is about {ours}, and the server is {theirs}"));
        }
        if self.revision.is_some() && self.revision == found.revision {
            return Ok(SAME_RELEASE);
        }
        let others = found.archives.iter().filter(|it| !self.has_archive(&it.digest));
        let name = |it: &ArchiveDigest| match it.file.as_str() {
            "" => "another package".to_owned(),
            file => one_line(file, 100),
        };
        let others: Vec<_> = others.map(name).collect();
        match others.len() {
            all if all == found.archives.len() => {
                Err(format!("the code of {theirs} is not the code that was checked"))
            }
            0 => Ok(SAME_RELEASE),
            _ => Err(format!("{theirs} also has {}, which was not checked", some_of(&others, 3))),
        }
    }
}
