//! The team gateway: `serve`, `policy`, and the upkeep of its database.

mod keys;
mod policy;
mod serve;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use vetgate_serve::{Gateway, SETTINGS_FILE, Settings};

use crate::context::Context;
use crate::{Answer, console};
pub(super) use policy::Policy;
pub(super) use serve::Serve;

#[derive(Args)]
struct Config {
    /// The gateway's settings [default: gateway.toml beside vetgate.toml]
    #[arg(id = "settings", long = "config", value_name = "FILE", global = true)]
    file: Option<PathBuf>,
}

impl Config {
    /// The default need not exist.
    fn path(&self, context: &Context) -> Result<PathBuf> {
        let workspace = &context.workspace;
        let Some(file) = &self.file else {
            let project = workspace.project.as_ref().map(|it| it.join(SETTINGS_FILE));
            let own = workspace.places.config.join(SETTINGS_FILE);
            return Ok(project.filter(|it| it.exists() || !own.exists()).unwrap_or(own));
        };
        let path = workspace.host.cwd.join(file);
        if !path.is_file() {
            bail!("{} is no file; correct --config", path.display());
        }
        Ok(path)
    }
}

#[derive(Args)]
pub(crate) struct Upkeep {
    #[command(subcommand)]
    task: Task,
    #[command(flatten)]
    config: Config,
}

#[derive(Subcommand)]
enum Task {
    /// Issue, list or remove API keys, for machines
    #[command(subcommand)]
    Key(keys::Key),
    /// Create the database's tables or bring them up to date, as a replica does when it starts
    Migrate,
    /// Write the whole database to a file, while the gateway runs
    Backup {
        /// The file to write
        file: PathBuf,
    },
    /// Fill an empty database from a backup, of either engine
    Restore {
        /// A file that `backup` wrote
        file: PathBuf,
    },
}

impl Upkeep {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let (settings, workspace) =
            (Settings::read(&self.config.path(context)?)?, &context.workspace);
        block_on(async {
            let store = Gateway::open_store(&settings, &workspace.host, &workspace.places).await?;
            match self.task {
                Task::Key(key) => key.run(context, &settings, &store).await?,
                Task::Migrate => console::print_line("The database is up to date.")?,
                Task::Backup { file } => {
                    store.backup(&file).await?;
                    console::print_line(&format!(
                        "Written to {}. Keep the secret key apart from it: without that key, stored logins cannot be read.",
                        file.display()
                    ))?;
                }
                Task::Restore { file } => {
                    store.restore(&file).await?;
                    console::print_line(
                        "Restored. Repeat every revocation and key removal made since the backup.",
                    )?;
                }
            }
            store.close().await?;
            Ok(Answer::Yes)
        })
    }
}

fn block_on(work: impl Future<Output = Result<Answer>>) -> Result<Answer> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let answer = runtime.block_on(work);
    // A review or a download that still runs must not keep the process.
    runtime.shutdown_background();
    answer
}
