//! Reviewing a submission on the gateway's machine. It blocks.

use std::net::ToSocketAddrs;

use vetgate_files::Scratch;
use vetgate_model::Decision;
use vetgate_net::Address;
use vetgate_oauth::published::Web;
use vetgate_review::{Confinement, Draft, Options};
use vetgate_sandbox::Strength;
use vetgate_state::{CONFIG_FILE, Declared, Layer, Workspace};

use super::intake::Wanted;

/// All that a review sees of the gateway's variables: where programs, services and roots are.
const KEPT_VARIABLES: [&str; 10] = [
    "PATH",
    "HOME",
    "TMPDIR",
    "VETGATE_OSV",
    "VETGATE_MCP_REGISTRY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
/// Any public address, for `Web` to judge others from. Nothing is sent to it.
const OUTSIDE: &str = "https://1.0.0.0/";

/// The server gets no grant: no path, network, credential or login.
pub(crate) fn review(
    mut workspace: Workspace,
    name: &str,
    wanted: &Wanted,
    decisions: &[Decision],
) -> Result<Draft, String> {
    let confinement = match wanted {
        // None of a remote server's code runs here.
        Wanted::Url(url) => require_public(url).map(|()| Confinement::Unconfined)?,
        Wanted::Command(_) => match vetgate_sandbox::probe() {
            Strength::Unavailable { why } => {
                return Err(format!(
                    "no sandbox is available here ({why}), so nothing was started"
                ));
            }
            strength => Confinement::Sandbox(strength),
        },
    };
    let folder = Scratch::new_in(&std::env::temp_dir()).map_err(text)?;
    workspace.host.cwd = folder.path().to_owned();
    workspace
        .host
        .variables
        .retain(|name, _| KEPT_VARIABLES.iter().any(|it| name.eq_ignore_ascii_case(it)));
    let declared = Declared {
        name: name.to_owned(),
        layer: Layer::User,
        file: folder.path().join(CONFIG_FILE),
        line: 0,
        entry: wanted.entry(),
        client: None,
    };
    let located = workspace.located(&declared).map_err(text)?;
    let records = workspace.records(&located.candidate).map_err(text)?;
    let options = Options { decisions: Some(decisions.to_vec()), ..Options::new(confinement) };
    let examined = vetgate_review::review(&workspace, &located, &records, None, &options, &|_| ());
    Ok(examined.map_err(text)?.draft)
}

/// The name is looked up again when it is connected to. An inner host that it leads to by then has
/// no certificate for it, and so is sent no request.
fn require_public(url: &str) -> Result<(), String> {
    let address: Address = url.parse().map_err(text)?;
    let host = address.host();
    (host.as_str(), address.port())
        .to_socket_addrs()
        .map_err(|_| format!("{host} does not resolve"))?;
    let web = Web::around(&OUTSIDE.parse().map_err(text)?).map_err(text)?;
    web.vet(url).map(drop).map_err(|_| format!("{host} leads to a private address"))
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_that_leads_inward_is_never_connected_to() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("https://localhost:{}/", listener.local_addr().unwrap().port());
        assert_eq!(
            super::require_public(&url).unwrap_err(),
            "localhost leads to a private address"
        );
        assert!(listener.accept().is_err());
    }
}
