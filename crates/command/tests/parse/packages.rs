use vetgate_model::Ecosystem;

use super::*;

#[test]
fn a_package_line_is_taken_apart() {
    let line = "npx -y @pear/orchard@1.2.3 --root '${workspaceFolder}' -y -- x";
    let request = package(line);
    assert_eq!(request.ecosystem, Ecosystem::Npm);
    assert_eq!(request.main.name, "@pear/orchard");
    assert_eq!(request.main.version.as_deref(), Some("1.2.3"));
    assert_eq!(request.command, None);
    assert_eq!(read(line).args, ["--root", "${workspaceFolder}", "-y", "--", "x"]);
}

#[test]
fn npm_launchers_agree() {
    assert_alike(&[
        "npx orchard --ripe",
        "npx --yes --quiet --loglevel error -- orchard@latest --ripe",
        "npx -p orchard orchard --ripe",
        "npx --package=orchard -c 'orchard --ripe'",
        "npx nickname@npm:orchard --ripe",
        r"'C:\Program Files\nodejs\NPX.CMD' orchard --ripe",
        "npm exec --yes -- orchard --ripe",
        "npm -s x orchard -y -- --ripe",
        "bunx orchard --ripe",
        "bun x orchard --ripe",
        "pnpm --silent dlx orchard --ripe",
        "pnpm --package orchard dlx orchard --ripe",
        "pnpx orchard --ripe",
        "yarn dlx -q orchard --ripe",
        "'npx -y orchard' --ripe",
    ]);
}

#[test]
fn the_package_that_bears_the_commands_name_is_the_main_one() {
    let request = package("npx -p ladder@2 -p @pear/orchard orchard");
    assert_eq!((request.main.name.as_str(), request.command), ("@pear/orchard", None));
    assert_eq!(request.extra[0].name, "ladder");
    assert_eq!(package("npx -p orchard pick").command.as_deref(), Some("pick"));
}

#[test]
fn python_launchers_agree() {
    assert_alike(&[
        "uvx pear-orchard==1.2 --ripe",
        "uvx Pear_Orchard@1.2 --ripe",
        "uvx -qq --refresh --color never pear.orchard@v1.2 --ripe",
        "uvx --from 'pear-orchard == 1.2' pear-orchard --ripe",
        "uv -q tool run pear-orchard@1.2 --ripe",
        "uv tool uvx pear-orchard@1.2 --ripe",
        "pipx run --spec pear-orchard==1.2 pear-orchard --ripe",
        "pipx run -- pear-orchard==1.2 --ripe",
    ]);
    assert_alike(&["uvx orchard", "uvx orchard@latest"]);
    assert_alike(&["uvx -p3.12 orchard", "pipx run --python python3.12 orchard"]);
}

#[test]
fn extras_and_added_packages_are_sorted() {
    let request = package("uvx -w 'b>=1,<2,a[y,x]' --from 'orchard[Web,cli]>=1' -p 3.12 pick");
    assert_eq!(request.main.extras, ["cli", "web"]);
    assert_eq!(request.main.version.as_deref(), Some(">=1"));
    assert_eq!(request.extra[0].extras, ["x", "y"]);
    assert_eq!(request.extra[1].version.as_deref(), Some(">=1,<2"));
    assert_eq!(request.command.as_deref(), Some("pick"));
    assert_eq!(request.python.as_deref(), Some("3.12"));
}

#[test]
fn indexes_keep_their_order_and_credentials() {
    let request = package("uvx --index n=https://u:p@b.test/s -i https://a.test/s orchard");
    assert_eq!(request.indexes, ["--index=n=https://u:p@b.test/s", "--index-url=https://a.test/s"]);
    let request = package("npx --reg https://a.test --@pear:registry https://b.test orchard");
    assert_eq!(request.indexes, ["--registry=https://a.test", "--@pear:registry=https://b.test"]);
}

#[test]
fn names_and_versions_that_could_be_options_are_refused() {
    for line in [
        "npx -- --force",
        "npx -p --force orchard",
        "npx orchard@--force",
        "npx @pear",
        "npx @pear/../x",
        "npx a@npm:-b",
        "npx 'orchard@1;id'",
        "npx ''",
        "uvx -- -r",
        "uvx orchard==--pre",
        "uvx 'orchard[--x]'",
        "uvx --with=-e orchard",
        "uvx 'orchard==1 --hash=x'",
    ] {
        assert!(matches!(refusal(line), CommandError::InvalidPackage { .. }), "{line}");
    }
    for line in ["npx ${NAME}", "npx @${SCOPE}/x", "uvx mcp-${NAME}"] {
        assert!(matches!(refusal(line), CommandError::VariablePackage(_)), "{line}");
    }
}

#[test]
fn a_line_that_starts_nothing_says_so() {
    assert_eq!(refusal(""), CommandError::Empty);
    assert_eq!(refusal("' '"), CommandError::Empty);
    assert!(matches!(refusal("npx --registry"), CommandError::MissingValue { .. }));
    for line in ["npx -y", "npx -p orchard", "uvx", "node", "env A=1", "cmd /c", "docker run -i"] {
        assert!(matches!(refusal(line), CommandError::NothingToStart { .. }), "{line}");
    }
}

#[test]
fn a_bridge_stands_for_its_url() {
    for line in [
        "npx mcp-remote 'https://u:p@Pear.test:443/mcp?key=1#x' --resource https://other.test",
        "npx -y supergateway --streamableHttp=https://pear.test/mcp",
        "uvx mcp-proxy --transport streamablehttp https://pear.test/mcp",
        "/opt/bin/mcp-proxy https://pear.test/mcp",
        "python -m mcp_proxy https://pear.test/mcp",
        "docker run -i ghcr.io/pear/mcp-proxy:1 https://pear.test/mcp",
        "cmd /c npx --force mcp-remote https://pear.test/mcp",
        "op run -- npx mcp-remote https://pear.test/mcp",
    ] {
        let urls: Vec<String> = read(line).forwards_to.iter().map(ToString::to_string).collect();
        assert_eq!(urls, ["https://pear.test/mcp"], "{line}");
    }
    assert_eq!(read("npx orchard https://pear.test/mcp").forwards_to, []);
}

#[test]
fn each_ecosystem_has_a_launcher() {
    for ecosystem in Ecosystem::ALL {
        let launcher = ecosystem.registry().launcher;
        let start = Vec::from_iter(launcher.start()).join(" ");
        for index in ecosystem.registry().indexes {
            let index = format!("{}=https://index.example", index.option);
            let request =
                package(&format!("{start} {index} orchard{}1.2.3", launcher.version_mark));
            assert_eq!((request.ecosystem, request.indexes), (ecosystem, vec![index]));
            assert_eq!(request.main.version.as_deref(), Some("1.2.3"));
        }
    }
}
