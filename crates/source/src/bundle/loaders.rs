//! The ways in which a manifest could have an interpreter load code from outside its bundle.

use vetgate_model::Target;

use super::manifest::place_in;
use super::template::{FOLDER, Template};

/// Each holds files or folders of code.
const PATH_VARIABLES: &str = "PYTHONPATH PYTHONHOME PYTHONUSERBASE NODE_PATH BASH_ENV ENV LD_PRELOAD \
    LD_LIBRARY_PATH LD_AUDIT DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH";
/// Options of Node and of Bash. A file of variables can set `NODE_OPTIONS`.
const LOADERS: &str = "-r --require --import --loader --experimental-loader --env-file \
    --env-file-if-exists --rcfile --init-file";

/// Node takes `_` for `-`, and drops the quotes in `NODE_OPTIONS`.
fn is_loader(option: &str) -> bool {
    let option = option.replace(['"', '\\'], "").replace('_', "-");
    LOADERS.split(' ').any(|it| it == option)
}

/// An interpreter's arguments before the script, or before Python's `-m`.
pub(super) fn options_in(args: &[String]) -> &[String] {
    let mut count = 0;
    while let Some(word) = args.get(count).filter(|it| it.starts_with('-') && *it != "-m") {
        count += if is_loader(word) { 2 } else { 1 };
    }
    args.get(..count).unwrap_or(args)
}

/// Whether the word after `options` is what runs: none takes it for a value, or runs other code.
pub(super) fn leave_the_script_to_run(interpreter: &str, options: &[String]) -> bool {
    let (mut line, mut words) = (vec![interpreter.to_owned()], options.iter());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            None if is_loader(word) => _ = words.next(),
            Some((name, _)) if is_loader(name) => {}
            _ => line.push(word.clone()),
        }
    }
    let script = if interpreter == "python" { "script.py" } else { "script.js" };
    line.push(script.to_owned());
    let is_script = |target| matches!(target, Target::Local(it) if it.code == script);
    let is_filled_in = |word: &String| word.split('=').take(1).any(|name| name.contains("${"));
    outside_option(options.iter().map(String::as_str)).is_none()
        && !line.iter().any(is_filled_in)
        && (matches!(interpreter, "sh" | "bash")
            || vetgate_command::parse(&line).is_ok_and(|it| is_script(it.target)))
}

/// The variable or option that does.
pub(super) fn outside_loader(template: &Template) -> Option<&str> {
    let variable =
        template.env.iter().find(|(name, value)| match name.to_ascii_uppercase().as_str() {
            "NODE_OPTIONS" => {
                value.contains("${user_config")
                    || outside_option(value.split_whitespace()).is_some()
            }
            // `ENV=production` is a setting.
            "ENV" if !value.contains('/') => false,
            name => {
                PATH_VARIABLES.split_whitespace().any(|it| it == name)
                    && !value.split([':', ';']).all(is_inside)
            }
        });
    // What follows the script is the server's own argument.
    let options = template.args.iter().map(String::as_str).take_while(|it| it.starts_with('-'));
    variable
        .map(|(name, _)| name.as_str())
        .or_else(|| outside_option(options.filter(|it| it.contains('='))))
}

fn outside_option<'a>(mut words: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    while let Some(word) = words.next() {
        let (option, value) = word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b)));
        if is_loader(option) && !value.or_else(|| words.next()).is_some_and(is_inside) {
            return Some(option);
        }
    }
    None
}

fn is_inside(path: &str) -> bool {
    path.starts_with(FOLDER) && place_in(path).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_variables_has_to_be_the_bundles_own() {
        for option in ["--env-file", "--env-file-if-exists"] {
            let runs = |file| leave_the_script_to_run("node", &[format!("{option}={file}")]);
            assert_eq!(
                ["${__dirname}/.env", "${HOME}/.env", ".env"].map(runs),
                [true, false, false]
            );
        }
    }

    #[test]
    fn only_the_bundles_own_files_may_be_loaded() {
        for (name, value, is_refused) in [
            ("PYTHONPATH", "${__dirname}:${__dirname}/server/lib", false),
            ("PYTHONPATH", "${__dirname}/lib:/opt/lib", true),
            ("PYTHONPATH", "${__dirname}/../lib", true),
            ("PYTHONPATH", "${__dirname}-beside/lib", true),
            ("NODE_PATH", "${HOME}/lib", true),
            ("NODE_OPTIONS", r#""--require" /opt/setup.js"#, true),
            ("NODE_OPTIONS", "--experimental_loader=/opt/setup.js", true),
            ("NODE_OPTIONS", "--max-old-space-size=512 -r ${__dirname}/setup.js", false),
            ("NODE_OPTIONS", "--import=/opt/setup.js", true),
            ("ENV", "production", false),
            ("DATA", "/var/data", false),
        ] {
            let env = [(name.to_owned(), value.to_owned())].into();
            let template = Template { folder: "".into(), args: vec![], env, settings: [].into() };
            assert_eq!(outside_loader(&template).is_some(), is_refused, "{name}={value}");
        }
    }
}
