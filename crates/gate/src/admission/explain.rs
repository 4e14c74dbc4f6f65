//! Telling a person why a server is not admitted, and what to do.

use std::path::PathBuf;

use jiff::tz::TimeZone;
use vetgate_model::text::{one_line, some_of, visible};
use vetgate_model::{ArtifactKind, Subject, Verdict};
use vetgate_source::SourceError;
use vetgate_state::{BlockKind, Distrust, Layer};
use vetgate_subject::{Code, artifact_difference, is_loader, launch_differences};
use vetgate_trust::{Standing, is_publisher_name};

use super::{Admission, Case, Demand};

const DISTRUSTED_SHOWN: usize = 3;

impl Case {
    /// The cause in one sentence without its subject: it completes "NAME …".
    pub fn cause(&self, admission: Admission<'_>) -> String {
        match admission {
            Admission::Approved(sheet) => format!(
                "is approved: {} signed CONNECT for {} on {}",
                one_line(&sheet.signer, 80),
                sheet.content.subject.artifact.label(),
                sheet.content.date
            ),
            Admission::Pinned(pin) => {
                format!("is attached, pinned to {}", pin.subject.artifact.label())
            }
            Admission::Blocked(block) => format!(
                "is refused: {} was {} by {} on {} ({})",
                block.artifact.label(),
                admission.word(),
                one_line(&block.signer, 80),
                block.at.strftime("%F"),
                one_line(&block.reason, 400)
            ),
            Admission::Untrusted(standing) => {
                format!("is refused, since its publisher is untrusted: {}", standing.reason)
            }
            Admission::Curated(standing) => {
                format!("is not attached yet, and attaches without a prompt: {}", standing.reason)
            }
            Admission::Unapproved(demand) => format!("is refused: {}", self.why_unapproved(demand)),
            Admission::Unconfirmed(_) => {
                "needs consent at every start (`prompt_every_start`)".into()
            }
            Admission::Held(pin) => {
                format!(
                    "is held, since it differs from its pin: {}",
                    self.differences(&pin.subject).join("; ")
                )
            }
            Admission::New => {
                match self.workspace.places.newest_pin_of_server(&self.located.candidate) {
                    Some(pin) if !self.differences(&pin.subject).is_empty() => format!(
                        "is held, since it differs from its pin: {}",
                        self.differences(&pin.subject).join("; ")
                    ),
                    _ => "is not attached yet, and has no trusted CONNECT sheet".to_owned(),
                }
            }
        }
    }

    /// The cause, any sheets that count for nothing, and the next step, each on its own line.
    pub fn explain(&self, admission: Admission<'_>) -> String {
        let mut lines = vec![format!("{} {}.", self.located.name, self.cause(admission))];
        if !matches!(admission, Admission::Approved(_) | Admission::Blocked(_)) {
            lines.extend(self.distrusted());
        }
        lines.extend(self.next_step(admission));
        visible(&lines.join("\n")).into_owned()
    }

    /// A sentence for each of the first files about this server that fail their check.
    pub fn distrusted(&self) -> Vec<String> {
        let first = self.records.distrusted.iter().take(DISTRUSTED_SHOWN);
        first.map(|(path, why)| one_line(&format!("{} {why}", path.display()), 1000)).collect()
    }

    /// A sentence for each of the first revocations that are damaged, and so forbid nothing.
    pub fn damaged_revocations(&self) -> Vec<String> {
        let damaged = self.records.distrusted.iter().filter(|(path, why)| {
            path.parent().is_some_and(|folder| folder.ends_with("revocations"))
                && matches!(why, Distrust::Edited | Distrust::Unsigned | Distrust::Unreadable(_))
        });
        let sentence = |(path, why): &(PathBuf, Distrust)| {
            let problem = one_line(&format!("{} {why}", path.display()), 1000);
            format!("{problem}, so it revokes nothing; restore it as it was signed, or remove it")
        };
        damaged.take(DISTRUSTED_SHOWN).map(sentence).collect()
    }

    pub fn next_step(&self, admission: Admission<'_>) -> Option<String> {
        let command = |verb, words| self.located.command(verb, words);
        Some(match admission {
            Admission::Approved(_) | Admission::Pinned(_) | Admission::Curated(_) => return None,
            Admission::Untrusted(standing) => format!(
                "Use the original server. If you have vetted this one yourself: vetgate trust set {} community",
                standing
                    .publisher
                    .as_deref()
                    .filter(|it| is_publisher_name(it))
                    .unwrap_or("PUBLISHER")
            ),
            Admission::Blocked(block) => format!(
                "{}, or have a trusted signer lift that with: {}",
                match block.kind {
                    BlockKind::Rejected => "Use another version",
                    BlockKind::Revoked { .. } => "Review another version",
                },
                command("revoke", "--lift")
            ),
            Admission::Unapproved(_) => {
                format!("To have it approved as it is now, start with: {}", command("review", ""))
            }
            Admission::Unconfirmed(_) | Admission::Held(_) | Admission::New => {
                let has_secret =
                    self.located.layer.is_none() && self.located.spelling.contains("SECRET");
                let with = if has_secret { ", with the real value for SECRET" } else { "" };
                format!("To let it run, type this in a terminal{with}: {}", command("attach", ""))
            }
        })
    }

    /// The refusal of a server whose installed files are not as they were.
    pub fn tampered(&self, error: &SourceError) -> String {
        let (name, repair) = (&self.located.name, self.located.command("install", "--repair"));
        format!("{name} is refused: {error}\nTo restore it: {repair}")
    }

    /// What to say beside an admission. `dropped` names loader variables that are not passed on.
    pub fn start_warnings(&self, admission: Admission<'_>, dropped: &[String]) -> Vec<String> {
        let name = &self.located.name;
        let mut warnings = match admission {
            Admission::Approved(_) => {
                self.overdue(admission).into_iter().chain(self.damaged_revocations()).collect()
            }
            _ => self.distrusted(),
        };
        if let Some(ArtifactKind::Unpinned { reason }) =
            admission.admitted().map(|it| &it.artifact.kind)
        {
            warnings.push(format!("{name} is pinned by launch and surface only: its code is not pinned, because {reason}"));
        }
        warnings.extend(self.new_advisories(admission));
        let doubts = self.records.publisher.iter().flat_map(Standing::warnings);
        warnings.extend(doubts.map(|doubt| format!("{name}: {doubt}")));
        if !dropped.is_empty() {
            let names = one_line(&some_of(dropped, 8), 400);
            warnings.push(format!("{name} is not given {names}: a variable that loads code must be declared in the server's entry"));
        }
        warnings
    }

    /// The last day on which the sheet that admits the server counts.
    pub fn regrade_date(&self, admission: Admission<'_>) -> Option<jiff::civil::Date> {
        let Admission::Approved(sheet) = admission else { return None };
        if self.is_ahead(sheet.content.date) {
            return self.today().yesterday().ok();
        }
        let by_policy = self.workspace.policy.regrade_date(sheet.content.date);
        Some(by_policy.min(sheet.content.remediation.regrade_by))
    }

    fn today(&self) -> jiff::civil::Date {
        TimeZone::UTC.to_datetime(self.started).date()
    }

    /// Whether `date` is past tomorrow. A review of that date would not fall due in time.
    pub fn is_ahead(&self, date: jiff::civil::Date) -> bool {
        self.today().tomorrow().is_ok_and(|tomorrow| date > tomorrow)
    }

    /// A sentence, if the sheet that admits the server is past its re-grade date, or from the future.
    pub fn overdue(&self, admission: Admission<'_>) -> Option<String> {
        let due = self.regrade_date(admission)?;
        let review = self.located.command("review", "");
        if let Admission::Approved(sheet) = admission
            && self.is_ahead(sheet.content.date)
        {
            let (name, date, today) = (&self.located.name, sheet.content.date, self.today());
            return Some(format!(
                "{name} was graded on {date}, and this clock says {today}. If the clock is right, grade it again; start with: {review}"
            ));
        }
        (due < self.today()).then(|| {
            format!(
                "{} was due to be graded again on {due}; start with: {review}",
                self.located.name
            )
        })
    }

    /// What a person consents to by attaching the server.
    pub fn question(&self) -> String {
        let (located, candidate) = (&self.located, &self.located.candidate);
        let launch = &candidate.launch;
        let mut lines = vec![format!("{} {}.", located.name, self.cause(self.decide()))];
        let mut show = |label: &str, words: &[String]| {
            lines.extend((!words.is_empty()).then(|| format!("{label}: {}", words.join(" "))));
        };
        show("Server", &[candidate.server.to_string()]);
        if let Some(standing) = &self.records.publisher {
            show("Publisher", &[format!("{}: {}", standing.tier_label(), standing.reason)]);
            show("Warning", &standing.warnings());
        }
        match &candidate.code {
            Code::Package(_) => show("Packages", &[candidate.asked()]),
            Code::Fetched(fetched) => show("Code", &[fetched.label()]),
            Code::Present { .. } if candidate.remote().is_some() => {
                show("Code", &["remote, so it is not pinned".to_owned()]);
            }
            Code::Present { artifact, .. } => show("Code", &[artifact.label()]),
        }
        if let Some(remote) = candidate.remote() {
            let mark = if launch.query.is_empty() { "" } else { "?" };
            let url = format!("{}{mark}{}", candidate.server, launch.query);
            let headers: Vec<_> =
                launch.headers.iter().map(|(name, it)| format!("`{name}: {it}`")).collect();
            match headers.as_slice() {
                [] => show(&format!("Sent to {url}"), &["no header of yours".to_owned()]),
                headers => show(&format!("Sent to {url}"), headers),
            }
            show("OAuth scopes", &remote.scopes);
            show("OAuth client", &launch.oauth_client.words());
        }
        show("Command", &launch.entry);
        show("Arguments", &launch.args);
        let variables: Vec<_> =
            launch.env.iter().map(|(name, it)| format!("{name}={it}")).collect();
        show("Variables", &variables);
        let guards = launch.guards.phrases();
        show("Guards", &Vec::from_iter((!guards.is_empty()).then(|| guards.join("; "))));
        show("Package indexes", &launch.indexes);
        show(
            "Also stands for",
            &candidate.also.iter().map(ToString::to_string).collect::<Vec<_>>(),
        );
        let loaders: Vec<_> = launch.env.keys().filter(|name| is_loader(name)).collect();
        if !loaders.is_empty() {
            lines.push(format!("{} can load other code into it.", some_of(&loaders, 8)));
        }
        if located.layer == Some(Layer::Project) {
            lines.push("This entry comes from the project, not from your own config.".to_owned());
        }
        lines.push(String::from(match candidate.remote() {
            Some(_) => {
                "Attaching connects to it, with your login if you have one, and pins what it lists."
            }
            None if launch.guards.sandbox.is_some() => {
                "Attaching runs it within those guards, and pins what it lists."
            }
            None => "Attaching runs it with your access and credentials, and pins what it lists.",
        }));
        let lines = lines.iter().map(|line| visible(line).replace('\n', "<U+000A>"));
        lines.collect::<Vec<_>>().join("\n")
    }

    fn why_unapproved(&self, demand: Demand) -> String {
        let candidate = &self.located.candidate;
        let mut standing = self.facts().standing_sheets().map(|sheet| &sheet.content);
        if let Some(sheet) = standing.find(|it| candidate.fits(&it.subject.artifact)) {
            return format!("its newest sheet says {}, not CONNECT", sheet.outcome.verdict);
        }
        let sheets = self.records.sheets_of(&candidate.server).map(|sheet| &sheet.content);
        let approved = sheets.filter(|sheet| sheet.outcome.verdict == Verdict::Connect);
        let nearest = approved.map(|sheet| self.differences(&sheet.subject)).min_by_key(Vec::len);
        match (nearest, demand) {
            (Some(clauses), _) => {
                format!("it is not what its CONNECT sheet graded: {}", clauses.join("; "))
            }
            (None, Demand::Policy) => {
                "approval is required, and no trusted CONNECT sheet matches".into()
            }
            (None, Demand::ApprovedBefore) => {
                "this server was approved here before, and now no trusted CONNECT sheet matches"
                    .into()
            }
        }
    }

    fn differences(&self, then: &Subject) -> Vec<String> {
        let candidate = &self.located.candidate;
        let code = artifact_difference(&then.artifact, candidate);
        code.into_iter().chain(launch_differences(&then.launch, &candidate.launch)).collect()
    }
}
