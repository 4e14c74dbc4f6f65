//! Installing an archive with its dependencies, in a throw-away folder. No package's code runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, anyhow, bail};
use vetgate_attest::{Format, Packed};
use vetgate_files::{RealPath, find_program, search_path};
use vetgate_model::text::one_line;
use vetgate_secrets::Redactor;

const NPM_OPTIONS: &str = "install --ignore-scripts --no-audit --no-fund --no-update-notifier \
    --dry-run=false --bin-links --color=false --loglevel=error";
const UV_OPTIONS: &str = "--no-python-downloads --no-progress --color=never";
const SCRIPTS: &str = if cfg!(windows) { "Scripts" } else { "bin" };

pub(super) struct Installed {
    pub root: PathBuf,
    /// `None` where a command names its own.
    pub interpreter: Option<PathBuf>,
    commands: PathBuf,
}

impl Installed {
    /// The file behind one of its commands.
    pub(super) fn entry(&self, command: &str) -> Option<PathBuf> {
        self.commands.join(command).real_path().ok().filter(|it| it.starts_with(&self.root))
    }
}

pub(super) fn install(packed: &Packed, folder: &Path) -> Result<Installed> {
    fs::create_dir(folder)?;
    match packed.format {
        Format::Tarball => {
            fs::write(folder.join("package.json"), "{}")?;
            let mut npm = program("npm", folder)?;
            vetgate_source::keep_npm_in(folder, npm.args(NPM_OPTIONS.split_whitespace()))?;
            // npm would run the `prepare` script of a dependency from git or a folder.
            npm.arg("--git").arg(folder.join("git-is-refused"));
            npm.envs(["git", "directory"].map(|it| (format!("npm_config_allow_{it}"), "none")));
            run(npm.arg(&packed.copy))?;
            let commands = folder.join("node_modules/.bin");
            Ok(Installed { root: folder.to_owned(), interpreter: None, commands })
        }
        Format::Wheel => {
            // It stops uv's search for a project's settings.
            fs::write(folder.join("uv.toml"), "")?;
            let root = folder.join("environment");
            let (commands, options) = (root.join(SCRIPTS), || UV_OPTIONS.split_whitespace());
            let python = commands.join("python");
            let mut uv = program("uv", folder)?;
            uv.args(options()).args(["venv", "--no-project"]);
            uv.args(packed.python.iter().map(|range| format!("--python={range}")));
            run(uv.arg(&root))?;
            let mut uv = program("uv", folder)?;
            uv.args(options()).args(["pip", "install", "--only-binary=:all:", "--link-mode=copy"]);
            run(uv.arg("--no-compile-bytecode").arg("--python").arg(&python).arg(&packed.copy))?;
            Ok(Installed { root, interpreter: Some(python), commands })
        }
    }
}

fn program(name: &str, folder: &Path) -> Result<Command> {
    let path =
        find_program(name, &search_path()).ok_or_else(|| anyhow!("{name} is not on PATH"))?;
    let mut command = Command::new(path);
    command.current_dir(folder).stdin(Stdio::null());
    Ok(command)
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        bail!("{}", one_line(&Redactor::new([]).redact(&said), 600));
    }
    Ok(())
}
