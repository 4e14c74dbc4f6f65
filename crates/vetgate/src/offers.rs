//! A server's definitions, from a saved list, from its pin or sheet, or from a start in the sandbox.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use serde_json::{Map, Value};
use vetgate_catalog::{Catalog, Entry, Place, SIZE_LIMIT};
use vetgate_files::RealPath;
use vetgate_gate::Case;
use vetgate_model::{Decision, Digest, ItemKey, ItemKind, ServerId, Surface};
use vetgate_report::SarifPlace;
use vetgate_review::{Grants, Options};

use crate::console;
use crate::context::Context;
use crate::examining::{confinement, list_server, logins};
use crate::options::{Timeout, Unnamed};

#[derive(Args)]
pub(crate) struct Source {
    /// Start a configured server in the sandbox, in place of reading its pin or sheet
    #[arg(long)]
    pub live: bool,
    /// The file that holds decisions about a saved list, for a repository to commit
    #[arg(long, value_name = "FILE")]
    pub decisions: Option<PathBuf>,
    #[command(flatten)]
    pub timeout: Timeout,
    #[command(flatten)]
    pub server: Unnamed,
}

/// One list of definitions. A server's is held as the text of a saved one.
pub(crate) struct Offers {
    pub text: String,
    /// What to call it in a message.
    pub label: String,
    pub origin: Origin,
}

pub(crate) enum Origin {
    File(PathBuf),
    Input,
    Server { case: Box<Case>, surface: Surface },
}

impl Source {
    /// A name in a config goes before a file of that name.
    pub(crate) fn load(&self, context: &Context, target: Option<&String>) -> Result<Offers> {
        let is_name = target.is_some_and(|name| context.workspace.named(name).next().is_some());
        match target.map(String::as_str) {
            _ if self.server.is_given() || is_name => {
                self.of_server(context, context.case_of(target, &self.server)?)
            }
            None if std::io::IsTerminal::is_terminal(&std::io::stdin()) => {
                bail!("give a saved tool list, a server's name, or its command after `--`")
            }
            None | Some("-") => Ok(Offers {
                text: read("standard input", std::io::stdin())?,
                label: "standard input".to_owned(),
                origin: Origin::Input,
            }),
            Some(path) => {
                let file = std::fs::File::open(path).map_err(|error| {
                    anyhow!("cannot read {path} ({error}), and no server has that name; save a list with: vetgate tools NAME > FILE")
                })?;
                if file.metadata().is_ok_and(|it| it.len() > SIZE_LIMIT) {
                    return Err(too_large(path));
                }
                Ok(Offers {
                    text: read(path, file)?,
                    label: path.to_owned(),
                    origin: Origin::File(path.into()),
                })
            }
        }
    }

    pub(crate) fn of_server(&self, context: &Context, case: Case) -> Result<Offers> {
        let stored = case.decide().admitted().filter(|it| !self.live && !it.launch.dev);
        let surface = match stored {
            Some(subject) => subject.surface.clone(),
            None => {
                let (timeout, confinement) =
                    (self.timeout.duration(), confinement(context, &case)?);
                let grants = Grants { logins: logins(&case, false)?, ..Grants::default() };
                let options = Options { timeout, grants, ..Options::new(confinement) };
                let draft = list_server(&case, &options)?.draft;
                if let Some(why) = draft.evidence.not_started {
                    bail!("{why}");
                }
                draft.subject.surface
            }
        };
        Offers::of_surface(case, surface)
    }

    /// The decisions in the given file, or else those on record for the server or the file.
    pub(crate) fn decisions(&self, context: &Context, offers: &Offers) -> Result<Vec<Decision>> {
        let workspace = &context.workspace;
        Ok(match (&self.decisions, &offers.origin, offers.server()) {
            (Some(path), ..) if !path.exists() => {
                bail!(
                    "--decisions {}: no such file; `vetgate override` or `triage` makes it",
                    path.display()
                )
            }
            (Some(path), ..) => vetgate_state::read_decisions(path)?,
            (None, Origin::Server { case, .. }, Some(server)) => {
                workspace.decisions(&server, &case.records)?
            }
            (None, _, Some(server)) => workspace.places.decisions(&server)?,
            (None, _, None) => Vec::new(),
        })
    }
}

fn read(label: &str, from: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    from.take(SIZE_LIMIT + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| anyhow!("cannot read {label}: {error}"))?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(too_large(label));
    }
    vetgate_files::decode(bytes).map_err(|problem| anyhow!("{label}: {problem}"))
}

fn too_large(label: &str) -> anyhow::Error {
    anyhow!("{label}: it is past the limit of {} MiB; split it", SIZE_LIMIT >> 20)
}

impl Offers {
    pub(crate) fn of_surface(case: Case, surface: Surface) -> Result<Self> {
        let lists = [
            ("tools", ItemKind::Tool),
            ("prompts", ItemKind::Prompt),
            ("resourceTemplates", ItemKind::ResourceTemplate),
        ];
        let list = |(key, kind): (&str, _)| {
            (key.to_owned(), surface.of_kind(kind).map(|it| it.definition.clone()).collect())
        };
        let text = serde_json::to_string_pretty(&Map::from_iter(lists.map(list)))? + "\n";
        Ok(Self {
            text,
            label: case.located.name.clone(),
            origin: Origin::Server { case: Box::new(case), surface },
        })
    }

    pub(crate) fn catalog(&self) -> Result<Catalog<'_>> {
        let catalog =
            Catalog::parse(&self.text).map_err(|error| anyhow!("{}:{error}", self.label))?;
        if catalog.is_partial {
            console::say(&format!(
                "warning: {} names a further page (`nextCursor`), whose tools are not in it",
                self.label
            ));
        }
        Ok(catalog)
    }

    /// Code scanning services refuse a SARIF result that points at no file.
    pub(crate) fn warn_if_in_no_file(&self, context: &Context) {
        if self.locator(context)(Place { line: 1, column: 1 }).is_none() {
            console::say(&format!(
                "warning: {} is in no file, so its results have no location; for code scanning, save it first with: vetgate tools -- COMMAND > FILE",
                self.label
            ));
        }
    }

    /// What decisions about this list are kept under.
    pub(crate) fn server(&self) -> Option<ServerId> {
        match &self.origin {
            Origin::File(path) => Some(ServerId::path(&path.real_path().ok()?.to_string_lossy())),
            Origin::Input => None,
            Origin::Server { case, .. } => Some(case.located.candidate.server.clone()),
        }
    }

    /// The digest that a decision about `entry` is bound to.
    pub(crate) fn digest(&self, key: &ItemKey, entry: &Entry<'_>) -> Digest {
        let pinned = if let Origin::Server { surface, .. } = &self.origin {
            surface.item(key)
        } else {
            None
        };
        let plain = || {
            vetgate_surface::plain_item(
                key.clone(),
                serde_json::from_str::<Value>(&entry.json).unwrap_or_default(),
            )
            .digest
        };
        pinned.map_or_else(plain, |item| item.digest.clone())
    }

    /// A function from an entry's place to where a reader should look: in the file, or at the
    /// server's entry in its config.
    pub(crate) fn locator(&self, context: &Context) -> impl Fn(Place) -> Option<SarifPlace> {
        let workspace = &context.workspace;
        let shown = |path: &Path| {
            let whole: PathBuf =
                workspace.host.cwd.join(path).real_path().unwrap_or_else(|_| path.to_owned());
            whole
                .strip_prefix(&workspace.host.cwd)
                .unwrap_or(&whole)
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/")
        };
        let (path, fixed) = match &self.origin {
            Origin::File(path) => (path.is_file().then(|| shown(path)), None),
            Origin::Input => (None, None),
            Origin::Server { case, .. } => {
                let declared = workspace
                    .named(&case.located.name)
                    .find(|it| Some(it.layer) == case.located.layer);
                (
                    declared.map(|it| shown(&it.file)),
                    declared.map(|it| Place { line: it.line, column: 1 }),
                )
            }
        };
        move |own| {
            let Place { line, column } = fixed.unwrap_or(own);
            Some(SarifPlace { path: path.clone()?, line, column })
        }
    }
}
