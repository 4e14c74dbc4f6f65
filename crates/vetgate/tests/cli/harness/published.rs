//! Other people's servers and clients: installed from the registries, and then run offline.

use std::process::Command;
use std::sync::LazyLock;

use super::World;

/// Variables by which npm and uv find the developer's registries.
const REGISTRY_SETTINGS: [&str; 9] = [
    "npm_config_",
    "uv_",
    "pip_",
    "ssl_cert_",
    "node_extra_ca_certs",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
];

static CAN_UNSHARE: LazyLock<bool> = LazyLock::new(|| {
    Command::new("unshare").args(["-rn", "true"]).output().is_ok_and(|it| it.status.success())
});

pub(crate) fn can_unshare() -> bool {
    *CAN_UNSHARE
}

impl World {
    /// A world that reaches the developer's own registries, and shares their download caches.
    pub(crate) fn online() -> Self {
        let (mut world, home) = (Self::new(), std::env::home_dir().unwrap());
        world.unset("npm_config_registry");
        let usual = [
            ("npm_config_userconfig", ".npmrc"),
            ("npm_config_cache", ".npm"),
            ("UV_CACHE_DIR", ".cache/uv"),
            ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
        ];
        for (name, path) in usual {
            world.set(name, home.join(path));
        }
        if let Ok(settings) = std::fs::read_to_string(home.join(".config/uv/uv.toml")) {
            world.write(world.home.join(".config/uv/uv.toml"), &settings);
        }
        world.variables.extend(std::env::vars_os().filter(|(name, _)| is_registry_setting(name)));
        world
    }
}

fn is_registry_setting(name: &std::ffi::OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    REGISTRY_SETTINGS.iter().any(|start| name.starts_with(start))
}

/// `command` without a network, or, where namespaces are not to be had, behind a dead proxy.
pub(crate) fn offline(command: &Command) -> Command {
    let mut confined = Command::new(if *CAN_UNSHARE { "unshare" } else { "env" });
    confined.args(CAN_UNSHARE.then_some("-rn")).arg(command.get_program()).args(command.get_args());
    let kept = command.get_envs().filter(|(name, _)| !is_registry_setting(name));
    confined.env_clear().envs(kept.filter_map(|(name, value)| Some((name, value?))));
    confined.current_dir(command.get_current_dir().unwrap());
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        confined.env(name, &*DEAD_PROXY).env(name.to_lowercase(), &*DEAD_PROXY);
    }
    confined
}

/// It hangs up on whoever connects.
static DEAD_PROXY: LazyLock<String> = LazyLock::new(|| {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || listener.incoming().for_each(drop));
    url
});
