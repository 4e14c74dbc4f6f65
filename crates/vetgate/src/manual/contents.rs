//! The commands by task, with their examples.
//!
//! In `contents.txt`, `= TITLE` opens a group, `- COMMAND: PAGE` opens a command, and each other
//! line is `EXAMPLE  # WHY`. As plain text, the table costs a running gate no memory.

pub(super) struct Group {
    pub title: &'static str,
    pub topics: Vec<Topic>,
}

/// One top-level command.
pub(super) struct Topic {
    pub name: &'static str,
    /// The page in `docs/` that explains it.
    pub page: &'static str,
    pub examples: Vec<Example>,
}

#[derive(Clone, Copy)]
pub(super) struct Example {
    pub line: &'static str,
    pub why: &'static str,
}

/// What the help for `vetgate` itself shows.
const FIRST_STEPS: [Example; 4] = [
    Example { line: "vetgate protect", why: "Put every client's servers behind the gate" },
    Example { line: "vetgate add time -- uvx mcp-server-time", why: "Or declare one server," },
    Example { line: "vetgate remediate time", why: "review and confine it," },
    Example { line: "vetgate approve time", why: "and sign the result for your team" },
];

pub(super) fn groups() -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for line in include_str!("contents.txt").lines() {
        let topics = groups.last_mut().map(|group| &mut group.topics);
        if let Some(title) = line.strip_prefix("= ") {
            groups.push(Group { title, topics: Vec::new() });
        } else if let Some(topics) = topics {
            if let Some((name, page)) = line.strip_prefix("- ").and_then(|it| it.split_once(": ")) {
                topics.push(Topic { name, page, examples: Vec::new() });
            } else if let Some((topic, (line, why))) =
                topics.last_mut().zip(line.split_once("  # "))
            {
                topic.examples.push(Example { line, why });
            }
        }
    }
    groups
}

/// `path` is the words after `vetgate`, such as `pending` and `allow`.
pub(super) fn examples(path: &[&str]) -> Vec<Example> {
    let Some(name) = path.first() else { return FIRST_STEPS.into() };
    let topics = groups().into_iter().flat_map(|group| group.topics);
    let is_about = |it: &Example| it.line.split(' ').skip(1).take(path.len()).eq(path.to_vec());
    topics.filter(|it| it.name == *name).flat_map(|it| it.examples).filter(is_about).collect()
}
