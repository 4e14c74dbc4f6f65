//! Keeping an entry's own version in step with its pin.

use anyhow::{Result, anyhow, bail};
use vetgate_clients::{Entry, Launch};
use vetgate_model::{Artifact, PackageRequest, Target};
use vetgate_rewire::{Change, Passes, Saved};
use vetgate_source::exact_version;
use vetgate_state::{Declared, Layer, Located, Workspace};
use vetgate_subject::Code;

use crate::client_files::{self, file_of, short};

/// What has to be rewritten for an entry to mean other code. Nothing, where its version floats.
pub(in crate::commands) struct Line {
    /// As the entry will be.
    located: Located,
    own: Option<Declared>,
    clients: Vec<(Entry, Vec<String>)>,
}

/// `located`, as if its line named `version`.
pub(super) fn at_version(located: &Located, version: &str) -> Located {
    let mut located = located.clone();
    if let Code::Package(request) = &mut located.candidate.code {
        request.main.version = Some(version.to_owned());
    }
    located
}

fn request_of(words: &[String]) -> Option<PackageRequest> {
    if let Target::Package(request) = vetgate_command::parse(words).ok()?.target {
        Some(request)
    } else {
        None
    }
}

/// `words` with `version` in place of the one that they ask for.
pub(in crate::commands) fn with_version(words: &[String], version: &str) -> Option<Vec<String>> {
    let request = request_of(words)?;
    let typed = exact_version(&request).or(request.main.version.as_deref());
    let usual = request.ecosystem.registry().launcher.version_mark;
    let respelled = |word: &String| match typed.map(|typed| word.rsplit_once(typed)) {
        Some(None) => Vec::new(),
        Some(Some((start, end))) => {
            ["", usual].map(|mark| format!("{start}{mark}{version}{end}")).into()
        }
        None => {
            // The parser reads each of these as no version at all.
            let name = ["@latest", "@*", "@"].iter().find_map(|any| word.strip_suffix(any));
            ["@", usual].map(|mark| format!("{}{mark}{version}", name.unwrap_or(word))).into()
        }
    };
    let attempts = words.iter().enumerate().flat_map(|(at, word)| {
        respelled(word).into_iter().filter_map(move |word| {
            let mut changed = words.to_vec();
            *changed.get_mut(at)? = word;
            Some(changed)
        })
    });
    let is_meant = |it: PackageRequest| {
        it.main.name == request.main.name
            && it.extra == request.extra
            && exact_version(&it) == Some(version)
    };
    attempts.into_iter().find(|changed| request_of(changed).is_some_and(is_meant))
}

impl Line {
    pub(in crate::commands) fn for_artifact(
        workspace: &Workspace,
        located: &Located,
        artifact: &Artifact,
    ) -> Result<Self> {
        match located.candidate.fits(artifact) {
            true => Ok(Self { located: located.clone(), own: None, clients: Vec::new() }),
            false => Self::exactly(workspace, located, artifact),
        }
    }

    /// The entry with the artifact's version, even where it floats.
    pub(super) fn exactly(
        workspace: &Workspace,
        located: &Located,
        artifact: &Artifact,
    ) -> Result<Self> {
        let mut line = Self { located: located.clone(), own: None, clients: Vec::new() };
        let Some(declared) = &located.declared else {
            bail!("the command names another version; type it with {}", artifact.label());
        };
        let version = artifact.version().unwrap_or_default();
        let by_hand = || {
            anyhow!(
                "its entry names another version; write {version} into {}",
                declared.file.display()
            )
        };
        let mut changed = declared.clone();
        changed.entry.command = with_version(&declared.entry.command, version)
            .filter(|_| declared.layer != Layer::System)
            .ok_or_else(by_hand)?;
        line.located = workspace.located(&changed)?;
        line.own = changed.client.is_none().then_some(changed);
        for wrapped in workspace.wrapped_as(&declared.name) {
            let (Launch::Stdio(stdio), entry) = (&wrapped.entry.launch, wrapped.entry.clone())
            else {
                continue;
            };
            let words = stdio.words();
            let (head, inside) =
                words.split_at(words.iter().position(|it| it == "--").ok_or_else(by_hand)? + 1);
            Saved::open(&entry.file)?;
            line.clients.push((
                entry,
                [head, &with_version(inside, version).ok_or_else(by_hand)?].concat(),
            ));
        }
        Ok(line)
    }

    pub(super) fn asked(&self) -> String {
        self.located.candidate.asked()
    }

    pub(super) fn located(&self) -> &Located {
        &self.located
    }

    pub(in crate::commands) fn notes(&self, workspace: &Workspace) -> Vec<String> {
        let files =
            self.own.iter().map(|it| &it.file).chain(self.clients.iter().map(|it| &it.0.file));
        files
            .map(|file| format!("The version is also changed in {}.", short(file, workspace)))
            .collect()
    }

    pub(in crate::commands) fn write(&self, workspace: &Workspace) -> Result<()> {
        if let Some(Declared { layer, name, entry, .. }) = &self.own {
            workspace.declare(*layer, name, Some(entry))?;
        }
        for (entry, words) in &self.clients {
            let file = file_of(entry)?;
            client_files::edit(workspace, &file, |text| {
                let mut passes = Passes::new(&file, text, vec![entry.clone()]);
                passes.apply(|_, _| Ok(Some(Change::Words(words.clone()))));
                match passes.outcomes.pop() {
                    Some(Err(why)) => Err(anyhow!("{}:{}: {why}", file.path.display(), entry.line)),
                    _ => Ok((passes.text, ())),
                }
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_version_is_changed() {
        for (line, changed) in [
            ("npx -y a@1.0.0 --api 1.0.0", Some("npx -y a@2.0.0 --api 1.0.0")),
            ("npx -p b@1.0.0 -p a@1.0.0 b", Some("npx -p b@2.0.0 -p a@1.0.0 b")),
            ("npx a@^1", Some("npx a@2.0.0")),
            ("uvx --with b==1.0.0 a==1.0.0", Some("uvx --with b==1.0.0 a==2.0.0")),
            ("uvx --from a>=1 a", Some("uvx --from a==2.0.0 a")),
            ("uvx a@1.0", Some("uvx a@2.0.0")),
            ("npx -y @s/a a", Some("npx -y @s/a@2.0.0 a")),
            ("npx a@latest", Some("npx a@2.0.0")),
            ("npx a@*", Some("npx a@2.0.0")),
            ("npx a@", Some("npx a@2.0.0")),
            ("npx a@next", Some("npx a@2.0.0")),
            ("npx --package=@s/a@latest a", Some("npx --package=@s/a@2.0.0 a")),
            ("uvx a@latest", Some("uvx a@2.0.0")),
            ("uvx --with b a", Some("uvx --with b a@2.0.0")),
            ("node a.js 1.0.0", None),
        ] {
            let words: Vec<_> = line.split(' ').map(str::to_owned).collect();
            assert_eq!(
                with_version(&words, "2.0.0").map(|it| it.join(" ")).as_deref(),
                changed,
                "{line}"
            );
        }
    }
}
