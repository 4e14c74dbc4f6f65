//! Building a package that has no wheel, with uv inside the sandbox.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use vetgate_model::PackageRequest;

use super::tree::Package;
use super::{FIX, index_options, uv};
use crate::build::Build;
use crate::git::Checkout;
use crate::runtime::Python;
use crate::{Progress, SourceError, tool};

/// A checkout has no `.git`, from which these build plugins would read its version.
const VERSION_VARIABLES: [&str; 4] = [
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
];

struct Recipe {
    label: String,
    /// A line of a requirements file.
    requirement: String,
    options: Vec<String>,
    env: Vec<(&'static str, OsString)>,
    folder: PathBuf,
}

/// A folder in `scratch` that holds the built package's files, and its commands under `bin`.
pub(super) fn from_source(
    package: &Package,
    python: &Python,
    request: &PackageRequest,
    scratch: &Path,
    progress: Progress<'_>,
) -> Result<PathBuf, SourceError> {
    let own = format!("--no-binary={}", package.name);
    let recipe = Recipe {
        label: package.label(),
        requirement: package.requirement(&BTreeSet::new()),
        options: vec!["--require-hashes".into(), "--only-binary=:all:".into(), own],
        env: Vec::new(),
        folder: tool::scratch_in(scratch)?.keep(),
    };
    follow(recipe, python, request, scratch, progress)
}

/// As [`from_source`], from a fresh copy of the checkout.
pub(super) fn from_checkout(
    checkout: &Checkout,
    python: &Python,
    request: &PackageRequest,
    scratch: &Path,
    progress: Progress<'_>,
) -> Result<PathBuf, SourceError> {
    let (folder, git) = (tool::scratch_in(scratch)?.keep(), &checkout.origin);
    checkout.unpack(&folder.join("source"))?;
    let version = format!("0+g{}", git.short_commit());
    let recipe = Recipe {
        label: git.build_need().package,
        requirement: format!("./source/{}\n", git.subdirectory.as_deref().unwrap_or_default()),
        options: vec!["--no-sources".into()],
        env: VERSION_VARIABLES.map(|name| (name, (&version).into())).into(),
        folder,
    };
    follow(recipe, python, request, scratch, progress)
}

fn follow(
    Recipe { label, requirement, options, env, folder }: Recipe,
    python: &Python,
    request: &PackageRequest,
    scratch: &Path,
    progress: Progress<'_>,
) -> Result<PathBuf, SourceError> {
    progress(&format!("Building {label} in the sandbox"));
    tool::write(&folder.join("asked.txt"), indexes(python, request, scratch)? + &requirement)?;
    let usual = "pip install --no-config --no-python-downloads --no-progress --color=never \
                 --no-deps --link-mode=copy --target=built --requirement=asked.txt";
    let mut args: Vec<_> = usual.split(' ').map(str::to_owned).chain(options).collect();
    args.push(format!("--python={}", python.runtime.program.display()));
    let program = real_uv(python, scratch)?;
    let build = Build {
        package: &label,
        runtime: &python.runtime,
        program: &program,
        args,
        env,
        path: Vec::new(),
        read: Vec::new(),
        folder: &folder,
    };
    build.run(scratch)?;
    let built = folder.join("built");
    if built.is_symlink() {
        return Err(tool::failed(&format!("build {label}"), "it left a link, not files"));
    }
    Ok(built)
}

/// The user's indexes as lines of a requirements file, without their credentials.
fn indexes(
    python: &Python,
    request: &PackageRequest,
    folder: &Path,
) -> Result<String, SourceError> {
    tool::write(&folder.join("nothing.txt"), "")?;
    let mut command = uv(folder, "")?;
    command.args(["pip", "compile", "nothing.txt", "--emit-index-url", "--no-header", "--python"]);
    command.arg(&python.runtime.program).args(index_options(request)?);
    let said = tool::run(&mut command)?.or_fail("ask uv for its indexes")?;
    let lines = said.lines().filter(|line| line.contains("index-url "));
    Ok(lines.map(|line| tool::without_keys(line) + "\n").collect())
}

/// A version manager's shim cannot run in the sandbox. uv tells its children where it is.
fn real_uv(python: &Python, folder: &Path) -> Result<PathBuf, SourceError> {
    let mut command = uv(folder, "")?;
    command.args(["run", "--no-project", "--python"]).arg(&python.runtime.program);
    command.args(["python", "-I", "-S", "-c", "import os; print(os.environ['UV'])"]);
    let output = tool::run(&mut command)?;
    if output.succeeded { Ok(output.stdout.trim_end().into()) } else { tool::find("uv", FIX) }
}
