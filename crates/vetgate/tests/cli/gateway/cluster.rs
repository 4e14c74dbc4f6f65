//! Two replicas behind nginx, with PostgreSQL, a provider, and one remote server called `it`.

#[path = "../../../../store/tests/store/postgres.rs"]
mod postgres;

use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use super::harness::{Caller, Provider, Replica, free_port, try_send};
use crate::harness::{Background, World, eventually};
use crate::remote_site::Site;
pub(crate) use postgres::Postgres;

/// A call with the argument `held` needs an approver.
pub(crate) const POLICY: &str = r#"@approvers("1") forbid (principal, action == Action::"call", resource) when { Arg::"held".given };"#;

pub(super) struct Cluster {
    _nginx: Background,
    pub replicas: [Replica; 2],
    pub database: Postgres,
    pub site: Site,
    provider: Provider,
    /// Of nginx.
    url: String,
    world: World,
}

impl Cluster {
    /// `settings` are tables of `gateway.toml`.
    pub(super) fn start(settings: &str) -> Self {
        let (mut world, site, database) =
            (World::new(), Site::start(json!({ "era": "modern" })), Postgres::start());
        world.ok(&format!("add it --url {}", site.url()));
        world.approve("it");
        world.write(world.state.join("policies/team.cedar"), POLICY);
        world.set("VETGATE_DATABASE", database.url());
        world.set("VETGATE_SECRET_KEY", "only for tests, and long enough for a key");
        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        let provider = Provider::start(&url);
        world.set_gateway(&format!("public_url = '{url}'\n{settings}\n{}", provider.settings()));
        let replicas = [(); 2].map(|()| Replica::start(&world, 0));
        Self {
            _nginx: nginx(&world, port, &replicas),
            replicas,
            database,
            site,
            provider,
            url,
            world,
        }
    }

    /// Through nginx.
    pub(super) fn user(&self, name: &str) -> Caller {
        Caller { url: self.url.clone(), token: Some(self.provider.token(name, &self.url)) }
    }

    /// Straight to each replica.
    pub(super) fn user_on_each(&self, name: &str) -> [Caller; 2] {
        let token = self.user(name).token;
        self.replicas.each_ref().map(|it| it.caller(token.clone()))
    }

    /// With SIGKILL.
    pub(super) fn kill(&mut self, replica: usize) {
        let process = &mut self.replicas[replica].process.0;
        process.kill().unwrap();
        process.wait().unwrap();
    }

    pub(super) fn revive(&mut self, replica: usize) {
        let port = self.replicas[replica].url.rsplit(':').next().unwrap().parse().unwrap();
        self.replicas[replica] = Replica::start(&self.world, port);
    }
}

/// Round robin, with nothing sticky. It is one process with no file outside the world, whoever runs it.
fn nginx(world: &World, port: u16, replicas: &[Replica; 2]) -> Background {
    let servers = replicas
        .each_ref()
        .map(|it| format!("server {} max_fails=0;", it.url.trim_start_matches("http://")))
        .concat();
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {it};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid pid; events {{}}
        http {{
            access_log off; {folders}
            upstream replicas {{ {servers} }}
            server {{
                listen 127.0.0.1:{port};
                location / {{ proxy_pass http://replicas; proxy_http_version 1.1; proxy_set_header Host $http_host; }}
            }}
        }}"
    );
    let (config, debians) =
        (world.write(world.home.join("nginx/nginx.conf"), &config), "/usr/sbin/nginx");
    let mut command = world.program(if Path::new(debians).exists() { debians } else { "nginx" });
    command.arg("-p").arg(config.parent().unwrap()).arg("-c").arg(&config).args([
        "-e",
        "log",
        "-g",
        "error_log log;",
    ]);
    let mut process = Background(
        command
            .stdin(Stdio::null())
            .spawn()
            .unwrap_or_else(|why| panic!("nginx: {why}; run scripts/setup")),
    );
    eventually("nginx listens", || {
        assert!(process.0.try_wait().unwrap().is_none(), "nginx has ended");
        try_send("GET", &format!("http://127.0.0.1:{port}/readyz"), &[], None)
            .is_ok_and(|it| it.status == 200)
    });
    process
}
