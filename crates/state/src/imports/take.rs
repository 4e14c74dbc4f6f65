//! Copying trusted statements into a layer.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use vetgate_files::read_text;
use vetgate_model::{ArtifactKind, PackageRequest, Requirement};

use super::offer::{Offer, Statement};
use super::{Bundle, Cause, Document, Imports, Item, MOST_BYTES, Skipped, Source};
use crate::places::short_key;
use crate::signed::write_pair;
use crate::{Memory, Pin, StateError, Trust};

/// What to do with a CONNECT sheet that would start another version than a pin does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pins {
    Keep,
    Replace,
}

#[derive(Debug, Default, Serialize)]
pub struct Taken {
    pub imported: Vec<Item>,
    /// Statements that were here already.
    pub unchanged: usize,
    pub skipped: Vec<Skipped>,
}

impl Imports<'_> {
    /// Remembers `source`, and stores what trusted signers newly say in `bundle`. Nothing that is
    /// stored is dropped because the source dropped it.
    ///
    /// `record` is told of the result first, and nothing is written if it fails.
    pub fn take<E: From<StateError>>(
        &self,
        source: &Source,
        bundle: &Bundle,
        pins: Pins,
        record: impl FnOnce(&Taken) -> Result<(), E>,
    ) -> Result<Taken, E> {
        let (places, trust) = (&self.workspace.places, self.workspace.trust()?);
        let offer = Offer::of(bundle, &trust)?;
        let _lock = places.lock("imports")?;
        self.refuse_links().map_err(StateError::from)?;
        let (taken, new) = self.plan(source, &offer, pins, &trust)?;
        record(&taken)?;

        self.edit_sources(|sources| match sources.iter_mut().find(|it| it.id() == source.id()) {
            Some(known) => known.clone_from(source),
            None => sources.push(source.clone()),
        })?;
        let archive = self.archive();
        // A lock goes first, so that no gate finds a sheet without it. A lost one is restored.
        for (document, statement) in &offer.statements {
            let (server, artifact, _) = statement.about();
            let path = self.path(source, document, statement);
            if let Some(lock) = offer.lock_of(statement)
                && (path.exists() || new.iter().any(|it| it.path == path))
                && !matches!(archive.lock_of(server, artifact), Ok(Some(_)))
            {
                archive.write_lock(server, lock)?;
            }
        }
        for New { path, document, .. } in &new {
            write_pair(path, &document.text, document.signature.as_deref().unwrap_or_default())?;
        }
        if !new.is_empty() {
            let scope = archive.project.as_deref();
            places.update_memory(|memory| {
                new.iter().for_each(|it| it.statement.teach(memory, scope));
            })?;
        }
        // Also for what an import that was cut short has stored.
        if !offer.statements.is_empty() {
            places.announce_change()?;
        }
        Ok(taken)
    }

    fn plan<'a>(
        &self,
        source: &Source,
        offer: &'a Offer<'a>,
        pins: Pins,
        trust: &Trust,
    ) -> Result<(Taken, Vec<New<'a>>), StateError> {
        let pins = if pins == Pins::Keep { self.pins_in_force(offer)? } else { Vec::new() };
        let mut taken = Taken { skipped: offer.skipped.clone(), ..Taken::default() };
        let mut newest_first: Vec<_> = offer.statements.iter().collect();
        newest_first.sort_by_key(|it| std::cmp::Reverse(it.1.rank()));
        let mut new: Vec<New<'a>> = Vec::new();
        for (document, statement) in newest_first {
            let path = self.path(source, document, statement);
            let planned = new.iter().find(|it| it.path == path).map(|it| it.statement.rank());
            let known = planned.or_else(|| Some(stored(&path, document, trust)?.rank()));
            let obstacle = match known {
                Some(rank) if rank == statement.rank() => {
                    taken.unchanged += 1;
                    continue;
                }
                Some(rank) if rank > statement.rank() => {
                    Some((Cause::Older, "is older than what its signer has said since".to_owned()))
                }
                _ if statement.is_connect() => self.obstacle(statement, offer, &pins),
                _ => None,
            };
            match obstacle {
                Some((cause, why)) => taken.skipped.push(Skipped::new(&document.name, cause, &why)),
                None => new.push(New { path, document, statement }),
            }
        }
        taken.imported = new.iter().map(|it| it.statement.item()).collect();
        Ok((taken, new))
    }

    /// Why a CONNECT sheet would break a server that works.
    fn obstacle(&self, sheet: &Statement, offer: &Offer, pins: &[Pin]) -> Option<(Cause, String)> {
        let (server, artifact, _) = sheet.about();
        if sheet.lock().is_some()
            && offer.lock_of(sheet).is_none()
            && !matches!(self.archive().lock_of(server, artifact), Ok(Some(_)))
        {
            let why = "names a lock that the source lacks, or has edited; ask its team to publish `locks` too";
            return Some((Cause::Damaged, why.to_owned()));
        }
        let pinned = &pins.iter().find(|pin| displaces(sheet, pin))?.subject.artifact;
        let why = format!(
            "would start {} in place of your pinned {}. To take it, import with --replace-pins",
            artifact.label(),
            pinned.label()
        );
        Some((Cause::Pinned, why))
    }

    /// The pins that would still admit their servers after this import.
    fn pins_in_force(&self, offer: &Offer) -> Result<Vec<Pin>, StateError> {
        let workspace = self.workspace;
        let mut memory: Memory = workspace.places.memory()?;
        offer.statements.iter().for_each(|it| it.1.teach(&mut memory, Some(&self.folder)));
        let mut pins = workspace.places.all_pins()?;
        pins.retain(|Pin { subject, .. }| {
            !workspace.policy.require_approval
                && !memory.has_approved(None, &subject.server)
                && !memory.blocks().any(|block| block.is_about(&subject.artifact))
        });
        Ok(pins)
    }

    /// One file for each subject, signer and source, so that none displaces another's word.
    fn path(&self, source: &Source, document: &Document, statement: &Statement) -> PathBuf {
        let (server, artifact, launch) = statement.about();
        let signer = statement.signer().1.fingerprint();
        let key = short_key(&json!([server, artifact.digest, launch, signer]));
        let name = format!("{}.{key}.{}.json", server.slug(), source.id());
        self.folder.join(document.kind.folder()).join(name)
    }
}

struct New<'a> {
    path: PathBuf,
    document: &'a Document,
    statement: &'a Statement,
}

/// The statement at `path`, unless it is absent or damaged.
fn stored(path: &Path, like: &Document, trust: &Trust) -> Option<Statement> {
    let read = |path: &Path| read_text(path, MOST_BYTES).ok().flatten();
    let (text, signature) = (read(path)?, read(&path.with_added_extension("sig")));
    let document = Document { kind: like.kind, name: String::new(), text, signature };
    Statement::verify(&document, trust).ok()
}

/// At the gate a sheet goes before a pin, wherever the pin's launch line allows the sheet's version.
fn displaces(sheet: &Statement, pin: &Pin) -> bool {
    let ((server, artifact, launch), pinned) = (sheet.about(), &pin.subject);
    if (server, launch) != (&pinned.server, &pinned.launch_digest) {
        return false;
    }
    let ArtifactKind::Packages { ecosystem, .. } = artifact.kind else {
        // A branch or a tag is in the launch. Only a bundle's digest is asked for beside it.
        return pin.asked.is_empty() && artifact.revision() != pinned.artifact.revision();
    };
    let mut asked = pin.asked.split(" + ").filter_map(|it| it.rsplit_once('@')).map(|it| {
        Requirement { name: it.0.to_owned(), version: Some(it.1.to_owned()), extras: Vec::new() }
    });
    let Some(main) = asked.next() else { return false };
    let (extra, indexes) = (asked.collect(), Vec::new());
    let request = PackageRequest { ecosystem, main, extra, command: None, indexes, python: None };
    artifact.version() != pinned.artifact.version() && vetgate_source::satisfies(artifact, &request)
}
