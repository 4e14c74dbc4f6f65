//! `serve`.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use clap::Args;
use tokio::net::TcpListener;
use vetgate_serve::{Gateway, Settings};

use super::{Config, block_on};
use crate::context::Context;
use crate::{Answer, console};

#[derive(Args)]
pub(crate) struct Serve {
    /// Where to listen [default: 127.0.0.1:8741]. Port 0 takes a free one
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    config: Config,
}

impl Serve {
    pub(crate) fn run(self, context: &Context) -> Result<Answer> {
        let path = self.config.path(context)?;
        let wanted = self.listen.unwrap_or(Settings::read(&path)?.listen);
        vetgate_sandbox::allow_many_open_files();
        block_on(async {
            let stop = told_to_stop()?;
            let listener = TcpListener::bind(wanted).await;
            let listener = listener.map_err(|why| {
                anyhow!("cannot listen on {wanted}: {why}; choose another --listen")
            })?;
            let address = listener.local_addr()?;
            let gateway = Gateway::open(context.workspace.host.clone(), path, address).await?;
            console::print(&welcome(&gateway, address).await?)?;
            vetgate_serve::listen(
                Arc::clone(&gateway),
                listener,
                vetgate_console::routes(Arc::clone(&gateway)),
                stop,
            )
            .await?;
            gateway.store.close().await?;
            Ok(Answer::Yes)
        })
    }
}

async fn welcome(gateway: &Gateway, address: SocketAddr) -> Result<String> {
    let (view, url) = (gateway.view(), &gateway.public_url);
    let servers = &view.rules.catalog.servers;
    let unserved: Vec<_> = servers.keys().filter_map(|name| view.serving(name).err()).collect();
    unserved.iter().take(10).for_each(|why| console::say(&format!("not served: {why}")));
    for name in view.rules.settings.upstream.keys() {
        let problem = match servers.get(name).and_then(|it| gateway.upstream_of(it)) {
            Some(upstream) => upstream.check().err().map(|it| it.to_string()),
            None => Some("no remote server has that name".to_owned()),
        };
        problem.iter().for_each(|it| console::say(&format!("warning: [upstream.{name}]: {it}")));
    }
    let console = match gateway.identity.has_provider() {
        true => {
            let problem = gateway.identity.check_provider().await.err();
            problem
                .iter()
                .for_each(|it| console::say(&format!("warning: nobody can sign in yet: {it}")));
            format!("{url}/")
        }
        false => gateway.identity.sign_in_link().await?,
    };
    Ok(format!(
        "Listening on {address}. Serving {} of {} servers.\n  All of them:  {url}/mcp\n  One of them:  {url}/mcp/NAME\n  Console:      {console}\n",
        servers.len() - unserved.len(),
        servers.len()
    ))
}

#[cfg(unix)]
fn told_to_stop() -> Result<impl Future<Output = ()> + Send + 'static> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut term, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = term.recv() => {}, _ = interrupt.recv() => {} }
        console::say("Finishing the calls that are open.");
    })
}

#[cfg(not(unix))]
fn told_to_stop() -> Result<impl Future<Output = ()> + Send + 'static> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
