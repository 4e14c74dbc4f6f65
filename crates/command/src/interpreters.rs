//! Interpreters, their options, and the script that follows.

use vetgate_model::{Ecosystem, ServerId};

use crate::options::Role::{
    self, Code, Harmless, HarmlessValue, Module, Unknown, Unmodelled, UnmodelledValue,
};
use crate::options::{Given, Grammar, consumed, unknown};
use crate::package::Spec;
use crate::program::listed;
use crate::reading::{Read, Reading};
use crate::{CommandError, identity, npm, runners};

pub(crate) struct Interpreter {
    names: &'static str,
    /// Subcommands that may come before the script.
    subcommands: &'static str,
    /// How its scripts end. Without one of these, a word after an unknown option could be its value.
    endings: &'static str,
    /// A word without such an ending is a task or module rather than a script.
    needs_ending: bool,
    grammar: Grammar<'static>,
}

const JAVASCRIPT: &str = "js mjs cjs jsx ts mts cts tsx";

/// The options stay part of the launch, so only those that load other code cost the pin.
const fn interpreter(
    names: &'static str,
    endings: &'static str,
    clusters: bool,
    roles: &'static [(Role, &'static str)],
) -> Interpreter {
    let grammar = Grammar { roles, otherwise: unknown, clusters };
    Interpreter { names, subcommands: "", endings, needs_ending: false, grammar }
}

const NODE: &[(Role, &str)] = &[
    (Code, "-e --eval -p --print -pe"),
    (Module, "--run"),
    (
        UnmodelledValue,
        "-r --require --import --loader --experimental-loader --env-file --env-file-if-exists \
         --snapshot-blob --openssl-config --experimental-config-file",
    ),
    (Unmodelled, "--experimental-default-config-file --test"),
    (
        HarmlessValue,
        "-C --conditions --allow-fs-read --allow-fs-write --diagnostic-dir --disable-proto \
         --disable-warning --dns-result-order --experimental-default-type --icu-data-dir \
         --input-type --inspect-port --localstorage-file --max-http-header-size \
         --redirect-warnings --report-dir --report-filename --title --tls-cipher-list \
         --tls-keylog --unhandled-rejections --watch-path --tsconfig -P --project",
    ),
];

const BUN: &[(Role, &str)] = &[
    (Code, "-e --eval -p --print"),
    (
        UnmodelledValue,
        "-r --preload --require --import --env-file --cwd -c --config -F --filter --install \
         --tsconfig-override",
    ),
    (Unmodelled, "-i"),
    (
        HarmlessValue,
        "-d --define -l --loader --port --conditions --title --drop --shell --user-agent \
         --dns-result-order --max-http-header-size --unhandled-rejections",
    ),
];

const DENO: &[(Role, &str)] = &[
    (UnmodelledValue, "--preload --require --import --import-map -c --config"),
    (Unmodelled, "--env-file --env"),
    (HarmlessValue, "--ext --cert --location --seed --conditions -L --log-level"),
];

const PYTHON: &[(Role, &str)] = &[
    (Code, "-c"),
    (Module, "-m"),
    (HarmlessValue, "-W -X --check-hash-based-pycs"),
    (Harmless, "-b -B -d -E -I -O -P -q -R -s -S -u -v"),
];

const RUBY: &[(Role, &str)] = &[
    (Code, "-e"),
    (UnmodelledValue, "-r -I -C"),
    (Unmodelled, "-S -x"),
    (HarmlessValue, "-E --encoding --enable --disable"),
];

const PERL: &[(Role, &str)] =
    &[(Code, "-e -E"), (UnmodelledValue, "-I -M -m"), (Unmodelled, "-S -x -d")];

const PHP: &[(Role, &str)] = &[(Code, "-r"), (UnmodelledValue, "-c -d -z")];

const JAVA: &[(Role, &str)] = &[
    (Module, "-m --module"),
    (
        UnmodelledValue,
        "-cp -classpath --class-path -p --module-path --upgrade-module-path --patch-module",
    ),
    (HarmlessValue, "--add-modules --add-opens --add-exports --add-reads --source"),
];

/// Java options that load code, with their value written on.
const JAVA_LOADERS: &str = "-javaagent -agentlib -agentpath -Xbootclasspath -Xrun -Dloader.path \
    -Djava.library.path -XX:Flags -XX:VMOptionsFile";

fn java_unlisted(name: &str) -> Role {
    if JAVA_LOADERS.split(' ').any(|loader| name.starts_with(loader)) {
        Unmodelled
    } else {
        Unknown
    }
}

const DOTNET: &[(Role, &str)] = &[
    (UnmodelledValue, "--additionalprobingpath --additional-deps --depsfile --runtimeconfig"),
    (HarmlessValue, "--fx-version --roll-forward"),
];

const fn with_tasks(subcommands: &'static str, base: Interpreter) -> Interpreter {
    Interpreter { subcommands, needs_ending: true, ..base }
}

const INTERPRETERS: &[Interpreter] = &[
    interpreter("node ts-node ts-node-esm vite-node", JAVASCRIPT, false, NODE),
    Interpreter { subcommands: "watch", ..interpreter("tsx", JAVASCRIPT, false, NODE) },
    with_tasks("run", interpreter("bun", JAVASCRIPT, false, BUN)),
    with_tasks("run", interpreter("deno", JAVASCRIPT, false, DENO)),
    with_tasks("exec", interpreter("dotnet", "dll exe", false, DOTNET)),
    interpreter("python", "py pyw pyz", true, PYTHON),
    interpreter("ruby", "rb", true, RUBY),
    interpreter("perl", "pl", true, PERL),
    interpreter("php", "php phar", true, PHP),
    Interpreter {
        grammar: Grammar { roles: JAVA, otherwise: java_unlisted, clusters: false },
        ..with_tasks("", interpreter("java", "jar war java", false, JAVA))
    },
];

pub(crate) fn find(name: &str) -> Option<&'static Interpreter> {
    INTERPRETERS.iter().find(|interpreter| listed(interpreter.names, name))
}

impl Interpreter {
    /// `line` starts with the interpreter as typed.
    pub(crate) fn read(&self, name: &str, line: &[String]) -> Read {
        let words = line.get(1..).unwrap_or(&[]);
        let (mut given, mut rest) = self.grammar.read(name, words)?;
        if let Some((first, after)) = rest.split_first().filter(|_| !ends_options(&given)) {
            if name == "bun" && first == "x" {
                return npm::read(name, words);
            }
            if !first.is_empty() && listed(self.subcommands, first) {
                let (more, operands) = self.grammar.read(name, after)?;
                given.extend(more);
                rest = operands;
            }
        }
        let doubt = given.iter().find_map(loads_code);
        match given.last().map(|last| (last.role, last)) {
            Some((Code, code)) => Ok(inline_code(name, code, rest)),
            Some((Module, module)) => Ok(named_module(name, module, rest)),
            _ => Ok(self.script(name, line, &given, rest)?.doubted(doubt)),
        }
    }

    fn script(&self, name: &str, line: &[String], given: &[Given], rest: &[String]) -> Read {
        let (script, args) = (rest.split_first().filter(|(script, _)| !listed(" -", script)))
            .ok_or_else(|| CommandError::nothing_to_start(name, "the script to run"))?;
        if let Some(Spec::Elsewhere { server, reason }) = fetched(script) {
            return Ok(Reading::unpinned(server, reason, args));
        }
        let ending = script.rsplit_once('.').map(|(_, ending)| ending.to_ascii_lowercase());
        let is_script = ending.is_some_and(|ending| listed(self.endings, &ending));
        let words = line.get(1..).unwrap_or(&[]);
        if !is_script && self.needs_ending {
            let project = runners::project(name, words, rest);
            let code = given.iter().find_map(loads_code).map_or(project.code, Err);
            return Ok(Reading { code, ..project });
        }
        let could_take_value = |last: &&Given| {
            last.role == Unknown && last.value.is_none() && last.name.starts_with("--")
        };
        match given.last().filter(could_take_value).filter(|_| !is_script) {
            Some(option) => {
                let reason = format!(
                    "the word after `{}` could be its value or the script; give the script's \
                     full file name, and write values as `--option=value`",
                    identity::shown(&option.name)
                );
                Ok(Reading::unpinned(identity::command(name, words), reason, rest))
            }
            None => Ok(Reading::local(consumed(line, rest), script, args)),
        }
    }
}

fn ends_options(given: &[Given]) -> bool {
    given.last().is_some_and(|last| last.role.is_last())
}

fn loads_code(option: &Given) -> Option<String> {
    matches!(option.role, Unmodelled | UnmodelledValue).then(|| {
        format!(
            "the option `{}` can load code from outside the script; remove it, and set what it \
             gave in the script or in the entry's variables",
            identity::shown(&option.name)
        )
    })
}

fn inline_code(name: &str, code: &Given, args: &[String]) -> Reading {
    let reason = "it is written on the command line, and can load anything; move it into a script";
    Reading::unpinned(identity::inline(name, &[code.value().to_owned()]), reason, args)
}

fn named_module(name: &str, module: &Given, args: &[String]) -> Reading {
    let words = [module.name.clone(), module.value().to_owned()];
    let reason = format!(
        "`{name} {}` runs whatever that name leads to at each start; start the script by its \
         path, or the published package with `uvx` or `npx`",
        module.name
    );
    // `python -m pipx run server` and `python -m uvicorn app` are not all one server.
    if crate::Kind::of(module.value()) != crate::Kind::Other {
        let line = [words.as_slice(), args].concat();
        return Reading { code: Err(reason), ..runners::read(name, &line) };
    }
    Reading::unpinned(identity::command(name, &words), reason, args)
}

/// Deno also runs `npm:`, `jsr:` and URL specifiers.
fn fetched(script: &str) -> Option<Spec> {
    let reason = "Deno fetches it at each start; use `npx` for an npm package".to_owned();
    if let Some(package) = script.strip_prefix("npm:") {
        let server = npm::spec::parse(package).ok().map(|spec| spec.server(Ecosystem::Npm));
        let server = server.unwrap_or_else(|| identity::command("deno", &[script.to_owned()]));
        return Some(Spec::Elsewhere { server, reason });
    }
    if let Some(package) = script.strip_prefix("jsr:@") {
        let name = identity::masked(package.split('@').next()?);
        return Some(Spec::Elsewhere { server: ServerId::url(&format!("jsr:@{name}")), reason });
    }
    script.starts_with("http").then(|| Spec::download(script)).flatten()
}
