//! The user's own OpenSSH programs, which know how to reach agents, passphrases and hardware.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::{env, fs};

use vetgate_files::{FileError, find_program};

use crate::error::quoted;
use crate::{NAMESPACE, PublicKey, SignError};

/// The agent's keys that vetgate can use.
pub(crate) fn agent_keys() -> Result<Vec<PublicKey>, SignError> {
    let output = run(program("ssh-add")?.arg("-L"))?;
    // Status 1 means that the agent answered and holds nothing.
    if !matches!(output.status.code(), Some(0 | 1)) {
        return Err(SignError::NoAgent { cause: complaint(&output) });
    }
    let listing = String::from_utf8_lossy(&output.stdout);
    Ok(listing.lines().filter_map(|line| PublicKey::parse(line).ok()).collect())
}

/// Signs with the key in `private_file`, or through the agent where there is no file.
pub(crate) fn sign(
    key: &PublicKey,
    private_file: Option<&Path>,
    message: &[u8],
) -> Result<String, SignError> {
    let folder = tempfile::tempdir().map_err(FileError::during("write in", &env::temp_dir()))?;
    let (message_file, public_file) =
        (folder.path().join("message"), folder.path().join("key.pub"));
    for (path, content) in [(&message_file, message), (&public_file, format!("{key}\n").as_bytes())]
    {
        fs::write(path, content).map_err(FileError::during("write", path))?;
    }

    let mut command = program("ssh-keygen")?;
    command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]);
    command.arg(private_file.unwrap_or(&public_file)).arg(&message_file);
    // It asks for a passphrase on the terminal only while its input is that terminal.
    command.stdin(Stdio::inherit());
    if key.is_on_hardware() {
        // The request to touch the key is written there.
        command.stderr(Stdio::inherit());
    }
    let output = run(&mut command)?;
    if !output.status.success() {
        let cause = complaint(&output);
        return Err(SignError::CannotSign { fingerprint: key.fingerprint(), cause });
    }
    let signature_file = message_file.with_added_extension("sig");
    Ok(fs::read_to_string(&signature_file).map_err(FileError::during("read", &signature_file))?)
}

fn program(name: &'static str) -> Result<Command, SignError> {
    let path = find_program(name, &env::var_os("PATH").unwrap_or_default());
    path.map(Command::new).ok_or(SignError::MissingProgram { program: name })
}

fn run(command: &mut Command) -> Result<Output, FileError> {
    command.output().map_err(FileError::during("run", Path::new(command.get_program())))
}

fn complaint(output: &Output) -> String {
    match quoted(&String::from_utf8_lossy(&output.stderr)).trim_end_matches('.') {
        "" => output.status.to_string(),
        said => said.to_owned(),
    }
}
