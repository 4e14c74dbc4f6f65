//! The cases in `cases/`: one a line under a `[label]`, with `⏎` for a line break.

use vetgate_effect::{Effect, of_cypher, of_redis, of_shell, of_sql};
use vetgate_model::risk::Category;

pub(crate) const SQL: &str = include_str!("cases/sql.txt");
pub(crate) const SHELL: &str = include_str!("cases/shell.txt");

pub(crate) fn cases(file: &str) -> Vec<(&str, String)> {
    let mut label = "";
    let mut cases = Vec::new();
    for line in file.lines().filter(|it| !it.is_empty()) {
        match line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            Some(heading) if !heading.contains(' ') => label = heading,
            _ => cases.push((label, line.replace('⏎', "\n"))),
        }
    }
    cases
}

fn fits(label: &str, effect: &Effect) -> bool {
    let category = effect.category;
    match label {
        "passes" => !effect.destructive,
        "asks" => effect.destructive,
        "unknown" => effect.destructive && !effect.understood,
        _ if !effect.understood => false,
        "read" => !effect.destructive && category == Category::Read,
        "write" => !effect.destructive && category == Category::Mutate,
        "mutate" | "delete" | "destroy" => effect.destructive && category.word() == label,
        _ => false,
    }
}

fn check(file: &str, judge: impl Fn(&str) -> Effect) {
    let cases = cases(file);
    let wrong = cases.iter().filter_map(|(label, text)| {
        let effect = judge(text);
        let got =
            format!("{} (destructive: {}): {}", effect.category, effect.destructive, effect.reason);
        (!fits(label, &effect)).then(|| format!("{text:?} should be {label}, is {got}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(!cases.is_empty());
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
}

#[test]
fn sql() {
    check(SQL, of_sql);
}

#[test]
fn shell() {
    check(SHELL, of_shell);
}

#[test]
fn cypher() {
    check(include_str!("cases/cypher.txt"), of_cypher);
}

#[test]
fn redis() {
    check(include_str!("cases/redis.txt"), |line| {
        of_redis(&line.split(' ').map(String::from).collect::<Vec<_>>())
    });
}

/// Missed calls, destructive calls, needless prompts, harmless calls.
fn tally(file: &str, judge: fn(&str) -> Effect) -> [usize; 4] {
    let mut counts = [0; 4];
    for (label, text) in cases(file) {
        let at = if label == "asks" { 0 } else { 2 };
        let effect = judge(&text);
        if !fits(label, &effect) {
            println!("should be {label}: {text:?}: {}", effect.reason);
            counts[at] += 1;
        }
        counts[at + 1] += 1;
    }
    counts
}

/// The rules were not fitted to these samples. `docs/benchmarks.md` gives the same figures.
#[test]
fn the_samples_score_as_documented() {
    let sql = tally(include_str!("cases/sample-sql.txt"), of_sql);
    let shell = tally(include_str!("cases/sample-shell.txt"), of_shell);
    assert_eq!([sql, shell], [[1, 32, 5, 56], [1, 49, 6, 74]]);
}
