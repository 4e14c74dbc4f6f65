//! What the gateway's traces are told by a caller, and by the platform.

#[allow(dead_code, reason = "borrowed")]
#[path = "../../../serve/src/telemetry/otel_settings.rs"]
mod otel_settings;
#[allow(dead_code, reason = "borrowed")]
#[path = "../../../serve/src/telemetry/span.rs"]
mod span;

use self::otel_settings::OtelSettings;
use self::span::Context;
use crate::check::inert;
use crate::input::text;

pub(super) fn traceparent(bytes: &[u8]) -> Option<()> {
    let given = text(bytes)?;
    let context = Context::parse(given)?;
    let written = context.to_string();
    assert_eq!((Context::parse(&written), written.len()), (Some(context), 55));
    // The two ids pass unchanged, and nothing else of the caller's does.
    assert_eq!(given.trim().get(2..53), written.get(2..53));
    assert!(written.starts_with("00-") && (written.ends_with("-00") || written.ends_with("-01")));
    Some(())
}

/// `NAME=VALUE` on each line, without the `OTEL_`. In the headers, `@@` stands for a secret.
pub(super) fn otel_variables(bytes: &[u8]) -> Option<()> {
    const SECRET: &str = "Zq7vK2mw9tLx4Rb";
    let text = text(bytes)?;
    let variable = |name: &str| {
        let name = name.strip_prefix("OTEL_")?;
        let value = text.lines().find_map(|it| it.strip_prefix(name)?.strip_prefix('='))?;
        Some(value.replace("@@", if name.ends_with("HEADERS") { SECRET } else { "" }))
    };
    let settings = OtelSettings::read(&variable).inspect_err(|why| {
        inert(why);
        assert!(!why.contains(SECRET), "{why}");
    });
    let settings = settings.ok()??;
    assert!((0.0..=1.0).contains(&settings.sampler.share) && !settings.timeout.is_zero());
    assert!(settings.resource.contains_key("service.name") && settings.request().is_ok());
    Some(())
}
