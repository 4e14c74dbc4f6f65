//! Parameters that hold text in a language, such as SQL or a shell command.

use vetgate_model::risk::Confidence;

use super::{default_of, is_open, path_of, shown};
use crate::infer::Text;
use crate::infer::sense::Sense;
use crate::schema::Parameter;
use crate::vocabulary::{Cue, Language};
use crate::words::sentences;

const HTTP_METHODS: [&str; 7] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"];

/// A parameter that holds text in a language.
pub(crate) struct Carrier {
    pub path: Vec<String>,
    pub language: Language,
    pub default: Option<String>,
    /// What the worst text does. `None` where the tool says that it only reads.
    pub worst: Option<Sense>,
    /// The program that the tool is named after, which a command may leave out.
    pub program: Option<String>,
}

pub(super) fn carrier(text: &Text<'_>, parameter: &Parameter<'_>, base: &Sense) -> Option<Carrier> {
    let language = language_of(text, parameter, base)?;
    let reads = base.deed.only_reads();
    let is_query = matches!(
        language,
        Language::Sql | Language::Cypher | Language::Graphql | Language::Pipeline
    );
    let is_used = match language {
        _ if base.deed.is("assess") || base.deed.is("compute") => false,
        Language::Sql | Language::Cypher | Language::Graphql => true,
        Language::Pipeline => reads,
        // In `list_requests` they are filters, and no route is required.
        Language::Http => {
            let needs_route = text
                .parameters
                .iter()
                .any(|it| it.is_required && text.vocabulary.parameters.routes.has(&it.name));
            is_open(base) || base.verb == "fetch" || (reads && (needs_route || !base.is_named))
        }
        // A job that is given a shell command runs it, now or later.
        Language::Shell if !reads && parameter.is_required => true,
        Language::Redis | Language::Shell | Language::Code => {
            is_open(base) || (reads && text.cues.has(Cue::ReadOnly))
        }
    };
    if !is_used {
        return None;
    }
    let says_read_only = text.cues.has(Cue::ReadOnly)
        || text.vocabulary.cues(parameter.description()).has(Cue::ReadOnly);
    // `query` says nothing of what the query may do.
    let is_held_to_reading = match reads {
        true => says_read_only || (is_query && !["query", ""].contains(&base.verb)),
        false => says_read_only && is_open(base),
    };
    let deed = match language {
        Language::Sql | Language::Cypher | Language::Redis | Language::Pipeline => "statement",
        Language::Graphql | Language::Http => "request",
        Language::Shell | Language::Code => "run",
    };
    let evidence = format!("`{}` takes {}", shown(&parameter.path), language.noun());
    let worst = Sense::new(text.vocabulary.deed(deed), Confidence::High, evidence);
    let program = text.name.iter().find(|word| text.vocabulary.words.programs.has(&word.text));
    Some(Carrier {
        path: path_of(parameter),
        language,
        default: default_of(parameter),
        worst: (!is_held_to_reading).then_some(worst),
        program: program.map(|word| word.text.clone()),
    })
}

fn language_of(text: &Text<'_>, parameter: &Parameter<'_>, base: &Sense) -> Option<Language> {
    let (names, name) = (&text.vocabulary.parameters, parameter.name.as_str());
    if name == "method" || name == "httpmethod" {
        let is_http = |value: &str| HTTP_METHODS.iter().any(|it| it.eq_ignore_ascii_case(value));
        let has_route = text.parameters.iter().any(|it| names.routes.has(&it.name));
        let can_write =
            parameter.values().any(|it| !["GET", "HEAD"].contains(&it.to_uppercase().as_str()));
        let is_listed = can_write
            && parameter.values().all(is_http)
            && (has_route || parameter.values().any(|it| it.eq_ignore_ascii_case("post")));
        return (is_listed || (has_route && parameter.is_free_text())).then_some(Language::Http);
    }
    if text.is_arguments_of_program(parameter) {
        return Some(Language::Shell);
    }
    let (possible, named) =
        (&names.possible, names.named.iter().find(|(_, words)| words.has(name)));
    if named.is_some_and(|it| *it.0 == Language::Pipeline) {
        return (base.verb == "aggregate" || parameter.may_be("array"))
            .then_some(Language::Pipeline);
    }
    let is_possible =
        possible.query.has(name) || possible.command.has(name) || possible.code.has(name);
    if !(named.is_some() || is_possible) || !parameter.is_free_text() || parameter.path.len() > 2 {
        return None;
    }
    let own = text.vocabulary.cues(parameter.description());
    let name_words: Vec<_> = text.name.iter().map(|word| word.text.as_str()).collect();
    let opening = sentences(text.description).next().unwrap_or_default().join(" ");
    let near = text.vocabulary.cues(&format!("{} . {opening}", name_words.join(" ")));
    let says = |cue| own.has(cue) || near.has(cue);
    let queries = [
        (Cue::Cypher, Language::Cypher),
        (Cue::Graphql, Language::Graphql),
        (Cue::Sql, Language::Sql),
    ];
    let query = || queries.into_iter().find(|(cue, _)| says(*cue)).map(|it| it.1);
    match named {
        Some((language, _)) => Some(*language),
        // A search for the words "drop table" in a database's manual is no statement.
        None if possible.query.has(name) => query().filter(|_| {
            base.verb != "search"
                && (!base.deed.only_reads()
                    || base.verb == "query"
                    || queries.iter().any(|it| own.has(it.0)))
        }),
        None if says(Cue::OtherShell) => Some(Language::Code),
        None if possible.command.has(name) && says(Cue::Redis) => Some(Language::Redis),
        None if possible.command.has(name) => match says(Cue::Shell)
            || base.deed.is("run")
            || name_words.iter().any(|it| text.vocabulary.words.programs.has(it))
        {
            true => query().filter(|_| !says(Cue::Shell)).or(Some(Language::Shell)),
            false => query(),
        },
        None if own.has(Cue::Sql) => Some(Language::Sql),
        None => base.deed.is("run").then_some(if name == "script" && own.has(Cue::Shell) {
            Language::Shell
        } else {
            Language::Code
        }),
    }
}

impl Language {
    fn noun(self) -> &'static str {
        match self {
            Self::Sql => "SQL",
            Self::Cypher => "Cypher",
            Self::Graphql => "GraphQL",
            Self::Redis => "a Redis command",
            Self::Shell => "a shell command",
            Self::Http => "an HTTP method",
            Self::Pipeline => "an aggregation pipeline",
            Self::Code => "code",
        }
    }
}
