//! JSONC, TOML and YAML as one kind of tree, with lines.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseErrorKind;
use serde::de::{self, Deserialize, Deserializer};
use serde_saphyr::Spanned;
use vetgate_files::without_comments;
use vetgate_model::json::has_more_values;

/// Each parser takes a hundred bytes or more for a value, and a cloned repository brings these files.
const MOST_JSON_VALUES: usize = 2_000_000;
const LARGEST_TOML: usize = 4 << 20;
/// Those of the parser.
const YAML_LIMITS: &str = "250000 values, 64 MiB or 64 levels";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// With comments and trailing commas allowed.
    Json,
    Toml,
    Yaml,
}

impl Syntax {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            _ => Self::Json,
        }
    }
}

/// One step of a path into a document. A dotted key such as `"mcp.servers"` is one step.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Debug)]
pub(crate) struct Node {
    /// Of its key, where it has one. The first is 1.
    pub(crate) line: usize,
    pub(crate) value: Value,
}

#[derive(Debug)]
pub(crate) enum Value {
    Null,
    /// Numbers and booleans too, as they are written.
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

impl Node {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub(crate) fn items(&self) -> &[Self] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub(crate) fn members(&self) -> &[(String, Self)] {
        if let Value::Map(members) = &self.value { members } else { &[] }
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub(crate) fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// A null counts as absent.
    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        let (_, node) = self.members().iter().find(|(name, _)| name == key)?;
        Some(node).filter(|node| !matches!(node.value, Value::Null))
    }

    pub(crate) fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    pub(crate) fn is(&self, text: &str) -> bool {
        self.text().is_some_and(|own| own.eq_ignore_ascii_case(text))
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.items().iter().filter_map(Self::text).map(str::to_owned).collect()
    }

    pub(crate) fn children(&self) -> impl Iterator<Item = (Step, &Self)> {
        let members = self.members().iter().map(|(key, node)| (Step::Key(key.clone()), node));
        members.chain(self.items().iter().enumerate().map(|(at, node)| (Step::Index(at), node)))
    }

    /// What lies at a dotted `path`, whether its keys are nested or dotted. `*` is any child.
    pub(crate) fn at(&self, path: &str) -> Vec<(Vec<Step>, &Self)> {
        if path.is_empty() {
            return vec![(Vec::new(), self)];
        }
        let after = |key: &str| match path.strip_prefix(key)? {
            "" => Some(""),
            rest => rest.strip_prefix('.'),
        };
        let mut found = Vec::new();
        for (step, child) in self.children() {
            let named = if let Step::Key(key) = &step { after(key) } else { None };
            let inner = after("*").or(named).map(|rest| child.at(rest)).unwrap_or_default();
            found.extend(inner.into_iter().map(|(mut steps, node)| {
                steps.insert(0, step.clone());
                (steps, node)
            }));
        }
        found
    }
}

/// A line, if one is known, and what is wrong there.
pub(crate) type Fault = (Option<usize>, String);

pub(crate) fn parse(text: &str, syntax: Syntax) -> Result<Node, Fault> {
    check_size(text, syntax).map_err(|problem| (None, problem))?;
    let lines = Lines(text.match_indices('\n').map(|(at, _)| at).collect());
    let value = match syntax {
        Syntax::Json => {
            let options = jsonc_parser::ParseOptions {
                allow_missing_commas: false,
                allow_loose_object_property_names: false,
                allow_single_quoted_strings: false,
                ..<_>::default()
            };
            let parsed =
                jsonc_parser::parse_to_ast(text, &<_>::default(), &options).map_err(|it| {
                    let problem = match it.kind() {
                        ParseErrorKind::NestingDepthExceeded => {
                            "it nests more than 512 levels deep".to_owned()
                        }
                        kind => format!("not JSON: {kind}"),
                    };
                    (Some(it.line_display()), problem)
                })?;
            parsed.value.map_or(Value::Null, |value| lines.json(&value))
        }
        Syntax::Toml => {
            let document = toml_edit::Document::parse(text).map_err(|error| {
                let line = error.span().map(|span| lines.of(span.start));
                (line, format!("not TOML: {}", error.message()))
            })?;
            lines.toml_table(document.as_table(), 1)
        }
        Syntax::Yaml if text.lines().all(|it| it.trim().is_empty() || it.starts_with('#')) => {
            Value::Null
        }
        Syntax::Yaml => serde_saphyr::from_str(text).map_err(|error| {
            let line = error.location().and_then(|at| usize::try_from(at.line()).ok());
            // The excerpt that comes with the error could hold a secret.
            let message = error.without_snippet().to_string();
            if error.budget_breach().is_some() || message.contains("recursion limit") {
                let problem = format!(
                    "with its aliases written out, it is past a limit for YAML: {YAML_LIMITS}"
                );
                return (line, problem);
            }
            (line, format!("not YAML: {}", message.lines().next().unwrap_or_default()))
        })?,
    };
    Ok(Node { line: 1, value })
}

fn check_size(text: &str, syntax: Syntax) -> Result<(), String> {
    let is_crowded = || {
        text.len() > MOST_JSON_VALUES && has_more_values(&without_comments(text), MOST_JSON_VALUES)
    };
    match syntax {
        Syntax::Json if is_crowded() => {
            Err(format!("it is past the limit of {MOST_JSON_VALUES} values"))
        }
        Syntax::Toml if text.len() > LARGEST_TOML => {
            Err(format!("larger than {} MiB, the limit for TOML", LARGEST_TOML >> 20))
        }
        _ => Ok(()),
    }
}

/// Where each line ends.
struct Lines(Vec<usize>);

impl Lines {
    fn of(&self, offset: usize) -> usize {
        self.0.partition_point(|end| *end < offset) + 1
    }

    fn json(&self, value: &ast::Value) -> Value {
        let node = |start, value| Node { line: self.of(start), value: self.json(value) };
        match value {
            ast::Value::StringLit(it) => Value::Text(it.value.to_string()),
            ast::Value::NumberLit(it) => Value::Text(it.value.to_owned()),
            ast::Value::BooleanLit(it) => Value::Text(it.value.to_string()),
            ast::Value::NullKeyword(_) => Value::Null,
            ast::Value::Array(it) => {
                Value::List(it.elements.iter().map(|item| node(item.start(), item)).collect())
            }
            ast::Value::Object(it) => {
                // As in the clients, the last of two equal keys counts.
                let mut seen = HashSet::new();
                let mut members: Vec<_> = (it.properties.iter().rev())
                    .filter(|it| seen.insert(it.name.as_str()))
                    .map(|it| (it.name.as_str().to_owned(), node(it.start(), &it.value)))
                    .collect();
                members.reverse();
                Value::Map(members)
            }
        }
    }

    fn toml_table(&self, table: &dyn toml_edit::TableLike, line: usize) -> Value {
        let members = table.iter().map(|(key, item)| {
            let span = item.span().or_else(|| table.key(key)?.span());
            let line = span.map_or(line, |span| self.of(span.start));
            let value = match item {
                toml_edit::Item::None => Value::Null,
                toml_edit::Item::Value(value) => self.toml_value(value, line),
                toml_edit::Item::Table(table) => self.toml_table(table, line),
                toml_edit::Item::ArrayOfTables(tables) => Value::List(
                    (tables.iter().map(|table| {
                        let line = table.span().map_or(line, |span| self.of(span.start));
                        Node { line, value: self.toml_table(table, line) }
                    }))
                    .collect(),
                ),
            };
            (key.to_owned(), Node { line, value })
        });
        Value::Map(members.collect())
    }

    fn toml_value(&self, value: &toml_edit::Value, line: usize) -> Value {
        match value {
            toml_edit::Value::String(it) => Value::Text(it.value().clone()),
            toml_edit::Value::Integer(it) => Value::Text(it.value().to_string()),
            toml_edit::Value::Float(it) => Value::Text(it.value().to_string()),
            toml_edit::Value::Boolean(it) => Value::Text(it.value().to_string()),
            toml_edit::Value::Datetime(it) => Value::Text(it.value().to_string()),
            toml_edit::Value::InlineTable(table) => self.toml_table(table, line),
            toml_edit::Value::Array(items) => Value::List(
                (items.iter().map(|item| {
                    let line = item.span().map_or(line, |span| self.of(span.start));
                    Node { line, value: self.toml_value(item, line) }
                }))
                .collect(),
            ),
        }
    }
}

fn line_of<T>(spanned: &Spanned<T>) -> usize {
    usize::try_from(spanned.referenced.line()).unwrap_or(0).max(1)
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(yaml: D) -> Result<Self, D::Error> {
        yaml.deserialize_any(YamlVisitor)
    }
}

struct YamlVisitor;

macro_rules! visit_as_text {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Ok(Value::Text(value.to_string()))
        }
    )*};
}

impl<'de> de::Visitor<'de> for YamlVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    visit_as_text!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element::<Spanned<Value>>()? {
            items.push(Node { line: line_of(&item), value: item.value });
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<Spanned<String>, Value>()? {
            let line = line_of(&key);
            members.push((key.value, Node { line, value }));
        }
        Ok(Value::Map(members))
    }
}
