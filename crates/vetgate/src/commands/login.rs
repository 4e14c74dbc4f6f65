use std::io::{BufRead, Read};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow};
use clap::Args;
use serde_json::json;
use vetgate_gate::{Admission, Case};
use vetgate_model::text::one_line;
use vetgate_net::Address;
use vetgate_oauth::{Authorization, ClientSettings, Keeping, Plan, Revocation, Summary};
use vetgate_state::Layer;
use vetgate_state::audit::{About, Event};

use crate::context::Context;
use crate::options::{Consent, Output, Server};
use crate::{Answer, console};

/// How much of standard input is searched for the address that the browser ended on.
const MOST_PASTED: u64 = 1 << 20;

#[derive(Args, Default)]
pub(crate) struct Login {
    #[command(flatten)]
    server: Server,
    /// Print the link, and take the address that the browser ends on from standard input
    #[arg(long)]
    no_browser: bool,
    /// Sign in as the entry's OAuth client itself, with no person
    #[arg(long, conflicts_with = "no_browser")]
    client_credentials: bool,
    /// Give up waiting for the person after this long
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u64>,
    /// Show the stored logins
    #[arg(long, conflicts_with_all = ["name", "url"])]
    list: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    consent: Consent,
}

#[derive(Args)]
pub(crate) struct Logout {
    #[command(flatten)]
    server: Server,
    /// Every server
    #[arg(long, conflicts_with_all = ["name", "url"])]
    all: bool,
}

impl Login {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        if self.list {
            return list(context, self.output);
        }
        self.sign_in(context, &context.case(&self.server)?)
    }

    pub(super) fn sign_in(&self, context: &Context, case: &Case) -> Result<Answer> {
        let (address, settings) = target(context, case)?;
        let (admission, label) = (case.decide(), case.located.candidate.server.as_str());
        if matches!(admission, Admission::Untrusted(_) | Admission::Blocked(_)) {
            let refused = Event::new("login", "refused").because(&case.cause(admission));
            context.audit(&case.about(), refused)?;
            console::say(&case.explain(admission));
            return Ok(Answer::No);
        }
        let is_consented = matches!(
            admission,
            Admission::Approved(_) | Admission::Pinned(_) | Admission::Unconfirmed(_)
        );
        let must_ask = case.located.layer == Some(Layer::Project) && !is_consented;
        if must_ask && !self.may_contact(context, case)? {
            return Ok(Answer::No);
        }
        let patience = self.timeout.map(Duration::from_secs);
        let on_wait = || console::say("Waiting for another sign-in to this server.");
        let login = vetgate_oauth::Login::begin(
            &folder(context),
            &address,
            label,
            &settings,
            patience,
            on_wait,
        )?;
        if let Some(summary) = login.finished_meanwhile() {
            return self.report(context, summary);
        }
        let plan = login.discover()?;
        self.announce(case, &plan, &settings);
        if must_ask && !context.confirm(self.consent, "Sign in?")? {
            return Ok(Answer::No);
        }
        let event = |decision| Event::new("login", decision).on(&one_line(plan.issuer(), 200));
        let (started, finished) = (event("started"), event("accepted"));
        context.audit(&case.about(), started)?;
        let summary = match self.client_credentials {
            true => plan.as_client()?,
            false => {
                let authorization = plan.authorize()?;
                self.hand_over(&authorization);
                authorization.finish(patience)?
            }
        };
        context.audit(&case.about(), finished.because(&scopes_text(&summary.scopes)))?;
        // A gate whose server wanted this login tries again.
        context.workspace.places.announce_change()?;
        self.report(context, &summary)
    }

    /// Finding the issuer takes a request to the URL, which gives away whatever is filled into it.
    fn may_contact(&self, context: &Context, case: &Case) -> Result<bool> {
        let (name, candidate) = (&case.located.name, &case.located.candidate);
        let query = &candidate.launch.query;
        let url = format!(
            "{}{}{query}",
            candidate.server.as_str(),
            if query.is_empty() { "" } else { "?" }
        );
        console::say(&format!(
            "This project declares {name} at {url}, and it is not attached or approved."
        ));
        if url.contains("${") {
            return context.confirm(self.consent, "Fill in that URL, and contact it?");
        }
        context.is_agreed(self.consent).map(|_| true)
    }

    fn announce(&self, case: &Case, plan: &Plan, settings: &ClientSettings) {
        let scopes = Vec::from_iter(plan.scopes(!self.client_credentials));
        console::say(&format!("Server  {}", case.located.candidate.server.as_str()));
        console::say(&format!("Issuer  {}", one_line(plan.issuer(), 300)));
        console::say(&format!("Scopes  {}", scopes_text(&scopes)));
        if let Some(client) = settings.client_id.as_ref().or(settings.client_metadata_url.as_ref())
        {
            console::say(&format!("Client  {}", one_line(client, 300)));
        }
        if let Some(variable) = &settings.client_secret_variable {
            console::say(&format!("Secret  the value of {variable}, for that issuer"));
        }
    }

    fn hand_over(&self, authorization: &Authorization) {
        let link = authorization.link();
        if !self.no_browser && vetgate_oauth::open_browser(link) {
            console::say(&format!("Finish in the browser. If none opened, go to:\n{link}"));
            return;
        }
        console::say(&format!("Open this link in a browser:\n{link}"));
        console::say(
            "If it ends on a page that cannot be reached, paste that page's address here.",
        );
        let inbox = authorization.inbox();
        std::thread::spawn(move || {
            let lines = std::io::stdin().lock().take(MOST_PASTED).lines().map_while(Result::ok);
            for line in lines.filter(|line| !line.trim().is_empty()) {
                if inbox.offer(&line) {
                    break;
                }
                console::say("That is not the answer to this sign-in; paste the whole address.");
            }
        });
    }

    fn report(&self, context: &Context, summary: &Summary) -> Result<Answer> {
        if self.output.is_json() {
            return console::print_json(summary).map(|()| Answer::Yes);
        }
        let (server, scopes) = (&summary.server, scopes_text(&summary.scopes));
        console::print_line(&format!("Signed in to {server}, with {scopes}."))?;
        console::print_line(&match &summary.keeping {
            Keeping::Keyring { .. } => {
                "The tokens are encrypted, with the key in the system keyring.".into()
            }
            Keeping::File { reason } => format!(
                "The tokens are in a private file in {}, not in the system keyring: {reason}.",
                folder(context).display()
            ),
        })?;
        Ok(Answer::Yes)
    }
}

impl Logout {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let case = (!self.all).then(|| context.case(&self.server)).transpose()?;
        let address = case.as_ref().map(|case| target(context, case)).transpose()?.map(|it| it.0);
        let forgotten = vetgate_oauth::logout(&folder(context), address.as_ref())?;
        if forgotten.is_empty() {
            console::print_line("There was no login to forget.")?;
        }
        let mut is_whole = true;
        for (login, revocation) in &forgotten {
            let outcome = match revocation {
                Revocation::Done => "Its tokens are revoked.".to_owned(),
                Revocation::NotNeeded => "It had ended already.".to_owned(),
                Revocation::NotOffered => {
                    "Its issuer offers no way to revoke the tokens.".to_owned()
                }
                Revocation::Failed(error) => {
                    is_whole = false;
                    format!("Its tokens are forgotten, but not revoked: {error}")
                }
            };
            console::print_line(&format!("Signed out of {}. {outcome}", login.server))?;
        }
        // Giving up access does not wait for the log.
        for (login, _) in &forgotten {
            let unnamed = || About { name: login.server.clone(), ..About::default() };
            let event = Event::new("logout", "accepted").on(&one_line(&login.issuer, 200));
            context.audit(&case.as_ref().map_or_else(unnamed, Case::about), event)?;
        }
        Ok(Answer::from_yes(is_whole))
    }
}

fn list(context: &Context, output: Output) -> Result<Answer> {
    let warn = |error: &_| console::say(&format!("warning: {error}"));
    let found = vetgate_oauth::list(&folder(context))?.into_iter();
    let mut logins: Vec<_> = found.filter_map(|login| login.inspect_err(warn).ok()).collect();
    logins.sort_by(|a, b| (&a.server, a.signed_in_at).cmp(&(&b.server, b.signed_in_at)));
    if output.is_json() {
        return console::print_json(&json!({ "logins": logins })).map(|()| Answer::Yes);
    }
    if logins.is_empty() {
        console::print_line("There are no logins.")?;
    }
    for login in &logins {
        let state = match (login.ended, &login.keeping) {
            (true, _) => "ended; sign in again",
            (false, Keeping::Keyring { .. }) => "key in the system keyring",
            (false, Keeping::File { .. }) => "in a private file",
        };
        let (issuer, day) = (one_line(&login.issuer, 200), login.signed_in_at.strftime("%F"));
        console::print_line(&format!("{}\n  by {issuer} on {day}, {state}", login.server))?;
        console::print_line(&format!("  with {}", scopes_text(&login.scopes)))?;
    }
    Ok(Answer::Yes)
}

fn folder(context: &Context) -> PathBuf {
    context.workspace.places.logins()
}

fn target(context: &Context, case: &Case) -> Result<(Address, ClientSettings)> {
    let remote = case.located.candidate.remote().ok_or_else(|| {
        anyhow!(
            "{} is a local server, which takes its credentials from its `env`",
            case.located.name
        )
    })?;
    let client = remote.client.clone();
    let settings = ClientSettings {
        scopes: remote.scopes.clone(),
        client_id: client.id,
        client_secret_variable: client.secret_variable,
        client_metadata_url: client.metadata_url,
        callback_port: client.callback_port,
    };
    Ok((remote.address(&context.workspace.host)?, settings))
}

fn scopes_text(scopes: &[String]) -> String {
    if scopes.is_empty() { "the issuer's default scopes".into() } else { scopes.join(" ") }
}
