//! OpenTelemetry's standard variables. An error never quotes one, since it may hold a secret.

use std::collections::BTreeMap;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use vetgate_net::{Address, NetError, Request};

use super::span::Sampler;

const USUAL_TIMEOUT: Duration = Duration::from_secs(10);
const BAD_HEADERS: &str = "OTEL_EXPORTER_OTLP_HEADERS must be KEY=VALUE,…";

pub(super) struct OtelSettings {
    address: Address,
    headers: BTreeMap<String, String>,
    pub timeout: Duration,
    pub resource: BTreeMap<String, String>,
    pub sampler: Sampler,
}

impl OtelSettings {
    /// `None` if traces are off.
    pub(super) fn read(variable: &dyn Fn(&str) -> Option<String>) -> Result<Option<Self>, String> {
        let otel = |name: &str| {
            Some(variable(&format!("OTEL_{name}"))?.trim().to_owned()).filter(|it| !it.is_empty())
        };
        let word = |name: &str| otel(name).unwrap_or_default().to_lowercase();
        let exporter = |name: &str| {
            otel(&format!("EXPORTER_OTLP_TRACES_{name}"))
                .or_else(|| otel(&format!("EXPORTER_OTLP_{name}")))
        };
        let base =
            || Some(format!("{}/v1/traces", otel("EXPORTER_OTLP_ENDPOINT")?.trim_end_matches('/')));
        let is_off = word("SDK_DISABLED") == "true" || word("TRACES_EXPORTER") == "none";
        let Some(url) = otel("EXPORTER_OTLP_TRACES_ENDPOINT").or_else(base).filter(|_| !is_off)
        else {
            return Ok(None);
        };
        if exporter("PROTOCOL").is_some_and(|it| !it.to_lowercase().starts_with("http/")) {
            return Err("only OTLP over HTTP is spoken; set OTEL_EXPORTER_OTLP_PROTOCOL to http/json, with the collector's HTTP port".to_owned());
        }
        let mut resource = pairs(otel("RESOURCE_ATTRIBUTES"))
            .ok_or("OTEL_RESOURCE_ATTRIBUTES must be KEY=VALUE,…")?;
        resource.extend(otel("SERVICE_NAME").map(|it| ("service.name".to_owned(), it)));
        for (key, usual) in
            [("service.name", "vetgate"), ("service.version", env!("CARGO_PKG_VERSION"))]
        {
            resource.entry(key.to_owned()).or_insert_with(|| usual.to_owned());
        }
        let millis = exporter("TIMEOUT").and_then(|it| it.parse::<u64>().ok()).filter(|it| *it > 0);
        let settings = Self {
            address: url
                .parse()
                .map_err(|why: NetError| format!("the collector's endpoint is wrong: {why}"))?,
            headers: pairs(exporter("HEADERS")).ok_or(BAD_HEADERS)?,
            timeout: millis.map_or(USUAL_TIMEOUT, Duration::from_millis),
            resource,
            sampler: sampler(&word("TRACES_SAMPLER"), otel("TRACES_SAMPLER_ARG"))?,
        };
        settings.request().map_err(|why| match why {
            // With `NAME: VALUE=`, the secret has become part of the name.
            NetError::BadHeader { .. } => BAD_HEADERS.to_owned(),
            other => other.to_string(),
        })?;
        Ok(Some(settings))
    }

    pub(super) fn request(&self) -> Result<Request, NetError> {
        let request = Request::post(self.address.clone());
        self.headers
            .iter()
            .try_fold(request, |request, (name, value)| request.with_secret_header(name, value))
    }
}

fn pairs(text: Option<String>) -> Option<BTreeMap<String, String>> {
    let decoded = |part: &str| percent_decode_str(part.trim()).decode_utf8().ok().map(String::from);
    let pair =
        |pair: &str| pair.split_once('=').and_then(|(key, value)| decoded(key).zip(decoded(value)));
    text.unwrap_or_default().split(',').filter(|it| !it.trim().is_empty()).map(pair).collect()
}

fn sampler(name: &str, argument: Option<String>) -> Result<Sampler, &'static str> {
    let root = if name.is_empty() { Some("always_on") } else { name.strip_prefix("parentbased_") };
    let share = match root.unwrap_or(name) {
        "always_on" => 1.0,
        "always_off" => 0.0,
        "traceidratio" => {
            let share = argument.map_or(Some(1.0), |it| it.parse::<f64>().ok());
            share
                .filter(|it| (0.0..=1.0).contains(it))
                .ok_or("OTEL_TRACES_SAMPLER_ARG must be from 0 to 1")?
        }
        _ => {
            return Err(
                "OTEL_TRACES_SAMPLER must be always_on, always_off or traceidratio, with or without parentbased_",
            );
        }
    };
    Ok(Sampler { follows_parent: root.is_some(), share })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(words: &str) -> Result<Option<OtelSettings>, String> {
        let value = |name: &str| {
            words
                .split(' ')
                .find_map(|it| it.strip_prefix(name.strip_prefix("OTEL_")?)?.strip_prefix('='))
        };
        OtelSettings::read(&|name| value(name).map(str::to_owned))
    }

    const BASE: &str = "EXPORTER_OTLP_ENDPOINT=http://collector.example:4318/otlp/";

    #[test]
    fn an_endpoint_turns_traces_on_and_the_one_for_traces_is_taken_as_it_is() {
        assert!(read("SERVICE_NAME=a").unwrap().is_none());
        assert!(read(&format!("{BASE} SDK_DISABLED=TRUE")).unwrap().is_none());
        assert_eq!(read(BASE).unwrap().unwrap().address.path(), "/otlp/v1/traces");
        let own = read(&format!(
            "{BASE} EXPORTER_OTLP_TRACES_ENDPOINT=https://a.example/in TRACES_SAMPLER=traceidratio TRACES_SAMPLER_ARG=0.25"
        ));
        let own = own.unwrap().unwrap();
        assert_eq!(
            (own.address.path(), own.sampler),
            ("/in", Sampler { follows_parent: false, share: 0.25 })
        );
    }

    #[test]
    fn each_mistake_is_named_with_no_secret() {
        for (words, message) in [
            ("EXPORTER_OTLP_PROTOCOL=grpc", "over HTTP"),
            ("EXPORTER_OTLP_HEADERS=hunter2", "KEY=VALUE"),
            ("EXPORTER_OTLP_HEADERS=key=hunter2", "collector.example"),
            ("TRACES_SAMPLER=traceidratio TRACES_SAMPLER_ARG=NaN", "from 0 to 1"),
        ] {
            let error = read(&format!("{BASE} {words}")).err().unwrap();
            assert!(error.contains(message) && !error.contains("hunter2"), "{error}");
        }
    }
}
