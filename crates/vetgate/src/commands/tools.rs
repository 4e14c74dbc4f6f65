//! `tools`: what a server lists, in the form that `scan`, `classify` and `diff` read.

use anyhow::Result;
use clap::Args;

use crate::context::Context;
use crate::offers::Source;
use crate::options::{Server, Timeout};
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Tools {
    #[command(flatten)]
    server: Server,
    /// Start a configured server in the sandbox, in place of reading its pin or sheet
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    timeout: Timeout,
}

impl Tools {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let case = context.case(&self.server)?;
        let Self { server: Server { other: server, .. }, live, timeout } = self;
        let offers = Source { live, decisions: None, timeout, server }.of_server(context, case)?;
        console::print(&console::escaped(offers.text)).map(|()| Answer::Yes)
    }
}
