//! One file for each command, or for a few that belong together.

mod accept;
mod advisories;
mod approve;
mod attach;
mod attest;
mod check;
mod classify;
mod decide;
mod declare;
mod diff;
mod discover;
mod doctor;
mod enforce;
mod gateway;
mod grants;
mod import;
mod install;
mod justify;
mod log;
mod login;
mod manual;
mod mcp;
mod outdated;
mod overrule;
mod pending;
mod protect;
mod remediate;
pub(crate) mod remote_bridge;
mod review;
mod revoke;
mod run;
mod sbom;
mod scan;
mod secret;
mod sheet;
mod signers;
mod status;
mod stop;
mod taint;
mod tools;
mod triage;
mod trust;
mod upgrade;
mod upkeep;
mod usage;

use anyhow::Result;
use clap::Subcommand;

use crate::Answer;
use crate::context::Context;
use crate::failure::Reported;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// List the servers in MCP clients' configs, and those that bypass the gate
    Discover(discover::Discover),
    /// Put clients' servers behind the gate, and pin them
    Protect(protect::Protect),
    /// Undo `protect`
    Unprotect(protect::Unprotect),
    /// Show each server, what waits for you, and what to type next
    Status(status::Status),
    /// Explain why a server does not start
    Doctor(doctor::Doctor),
    /// List new versions, new advisories and reviews that are due
    Outdated(outdated::Outdated),
    /// Show what a server's new version changes, and pin it or review it
    Upgrade(upgrade::Upgrade),
    /// Go back to the version before the last upgrade. It needs no network
    Rollback(upgrade::Rollback),
    /// Print the managed settings with which a client allows only gated servers
    Enforce(enforce::Enforce),
    /// Declare a server. Nothing is downloaded or started
    Add(declare::Add),
    /// Take a server out of its config, and forget that it was attached or approved
    Remove(declare::Remove),
    /// Sign in to a remote server with OAuth, or list the logins
    Login(login::Login),
    /// Forget the login to a remote server, and revoke its tokens
    Logout(login::Logout),
    /// Consent to a server and pin it, without a review
    Attach(attach::Attach),
    /// Show how a server differs from its pin, and take the change
    Accept(accept::Accept),
    /// Be the server towards an MCP client, and start only what is approved or pinned
    Run(run::Run),
    /// List the calls that wait for a person, and allow or deny one
    Pending(pending::Pending),
    /// List, revoke or accept what lets dangerous calls through unasked
    Grants(grants::Grants),
    /// Show what your agents have read lately, which decides whether data may leave unasked
    Taint(taint::Taint),
    /// Stop every gate: calls are refused, and servers ended
    Stop(stop::Stop),
    /// Undo `stop`
    Resume(stop::Resume),
    /// Start a server in the sandbox, and print its grading sheet
    Review(review::Review),
    /// Give a server the sandbox and other local fixes that it needs, and grade it again
    Remediate(remediate::Remediate),
    /// Keep a secret in the keyring for the broker, or forget it
    #[command(subcommand)]
    Secret(secret::Secret),
    /// Record your grade for one step of the last review
    Grade(decide::Grade),
    /// Look for poisoned text in tool lists, servers, skills and prompts
    Scan(scan::Scan),
    /// Say what a scan rule finds, and what to do about it
    Explain(scan::Explain),
    /// Record what one finding amounts to
    Triage(triage::Triage),
    /// Have the gate serve your own description of a tool
    Describe(triage::Describe),
    /// Show word by word what a server lists differently since it was approved
    Diff(diff::Diff),
    /// Let one package run its install script or source build
    AllowBuild(decide::AllowBuild),
    /// Say how dangerous each tool is, or one call of a tool
    Classify(classify::Classify),
    /// Set or accept one tool's risk, with a reason
    Override(overrule::Overrule),
    /// Record why a new version needs a permission that the approved one did without
    Justify(justify::Justify),
    /// Print a server's packages as a CycloneDX bill of materials
    Sbom(sbom::Sbom),
    /// Fill or show the offline copy of OSV's advisories
    #[command(subcommand)]
    Advisories(advisories::Advisories),
    /// Walk the sign-off checklist, and sign a CONNECT sheet
    Approve(approve::Approve),
    /// Show, sign or verify a sheet
    #[command(subcommand)]
    Sheet(sheet::Sheet),
    /// Sign a statement that a server may no longer run as it was approved
    Revoke(revoke::Revoke),
    /// List, add or remove the keys whose signatures count
    Signers(signers::Signers),
    /// Take another team's signed sheets and revocations from git, a URL or a folder
    Import(import::Import),
    /// Put signed sheets and revocations into one file, for others to import
    Export(import::Export),
    /// Sign a record of the automatic checks on your own server, or verify such a record
    Attest(Box<attest::Attest>),
    /// Look up publishers' trust tiers and evidence, and override them
    #[command(subcommand)]
    Trust(trust::Trust),
    /// Keep a trust list: compose, lint, change, refresh and publish it
    Upkeep(upkeep::Upkeep),
    /// Put the approved servers behind one HTTP origin for a team, with a web console
    Serve(gateway::Serve),
    /// Validate the gateway's Cedar rules, or explain a decision
    Policy(gateway::Policy),
    /// Issue the gateway's API keys, and migrate, back up or restore its database
    Gateway(gateway::Upkeep),
    /// Be an MCP server with tools to look up trust and sheets, and to ask for an attach
    Mcp,
    #[command(name = vetgate_subject::BRIDGE_COMMAND, hide = true)]
    RemoteBridge,
    #[command(name = vetgate_review::READER_COMMAND, hide = true)]
    ReadCode,
    /// Fail unless every server has a matching signed CONNECT sheet
    Check(check::Check),
    /// Fill the store from the locks, so that servers start offline
    Install(install::Install),
    /// Show, follow, export or verify the audit log
    Log(log::Log),
    /// Count calls by meter, publisher, server or tool
    Usage(usage::Usage),
    /// Print the tools and prompts that a server lists, as JSON
    Tools(tools::Tools),
    /// Print a script that completes commands and options in a shell
    Completions(manual::Completions),
    /// Write the man pages, or print the reference of commands
    Man(manual::Man),
    /// Print the JSON Schema of vetgate.toml, for an editor
    Schema,
}

impl Command {
    /// What vetgate does when it is given no command.
    pub(crate) fn welcome() -> Result<Answer> {
        let answer = Self::Status(status::Status::default()).run()?;
        crate::console::print_line("\nThat was `vetgate status`. For every command: vetgate help")?;
        Ok(answer)
    }

    pub(crate) fn run(self) -> Result<Answer> {
        let (context, bare) = (Context::load, Context::without_clients);
        let _renewals = vetgate_oauth::ExitGuard;
        match self {
            // The gate reports a broken config to its client, so it loads the config itself.
            Self::Run(command) => command.run(),
            Self::RemoteBridge => remote_bridge::run(),
            Self::ReadCode => Ok(vetgate_review::serve_reader().map(|()| Answer::Yes)?),
            Self::Discover(command) => command.run(&bare()?),
            Self::Protect(command) => command.run(&context()?),
            Self::Unprotect(command) => command.run(&bare()?),
            Self::Doctor(command) => command.run(&context()?),
            Self::Upgrade(command) => command.run(&context()?),
            Self::Rollback(command) => command.run(&context()?),
            Self::Enforce(command) => command.run(&bare()?),
            Self::Pending(command) => command.run(&bare()?),
            Self::Grants(command) => command.run(&context()?),
            Self::Stop(command) => command.run(&bare()?),
            Self::Resume(command) => command.run(&bare()?),
            Self::Add(command) => command.run(&context()?),
            Self::Remove(command) => command.run(&context()?),
            Self::Login(command) => command.run(&context()?),
            Self::Logout(command) => command.run(&context()?),
            Self::Attach(command) => command.run(&context()?),
            Self::Accept(command) => command.run(&context()?),
            Self::Review(command) => command.run(&context()?),
            Self::Remediate(command) => command.run(&context()?),
            Self::Secret(command) => command.run(&bare()?),
            Self::Grade(command) => command.run(&context()?),
            Self::Scan(command) => command.run(&context()?),
            Self::Explain(command) => command.run(&bare()?),
            Self::Describe(command) => command.run(&context()?),
            Self::Diff(command) => command.run(&context()?),
            Self::Taint(command) => command.run(&bare()?),
            Self::Triage(command) => command.run(&context()?),
            Self::AllowBuild(command) => command.run(&context()?),
            Self::Classify(command) => command.run(&context()?),
            Self::Override(command) => command.run(&context()?),
            Self::Outdated(command) => command.run(&context()?),
            Self::Justify(command) => command.run(&context()?),
            Self::Sbom(command) => command.run(&context()?),
            Self::Advisories(command) => command.run(&bare()?),
            Self::Approve(command) => command.run(&context()?),
            Self::Sheet(command) => command.run(&context()?),
            Self::Revoke(command) => command.run(&context()?),
            Self::Signers(command) => command.run(&bare()?),
            Self::Import(command) => command.run(&context()?),
            Self::Export(command) => command.run(&bare()?),
            Self::Attest(command) => command.run(&context()?),
            Self::Trust(command) => command.run(&bare()?),
            Self::Serve(command) => command.run(&bare()?),
            Self::Policy(command) => command.run(&bare()?),
            Self::Gateway(command) => command.run(&bare()?),
            Self::Mcp => mcp::run(),
            Self::Status(command) => command.run(&context()?),
            Self::Check(command) => command.run(&context()?),
            Self::Install(command) => command.run(&context()?),
            Self::Log(command) => command.run(&bare()?),
            Self::Usage(command) => command.run(&bare()?),
            Self::Upkeep(command) => command.run(&bare()?),
            Self::Tools(command) => command.run(&context()?),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
            Self::Schema => manual::print_schema(),
        }
    }
}
