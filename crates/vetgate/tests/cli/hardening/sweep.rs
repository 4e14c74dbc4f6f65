//! One command, killed at each of its writes and given a full disk at each. See `docs/failures.md`.

use std::collections::BTreeSet;

use serde_json::Value;
use vetgate_files::MAKE_ROOM;

use super::faulty::{Fault, Point, Typed, root_of};
use super::snapshot::{Files, Snapshot, files_of, steady};
use super::spread::{faults_among, try_each};
use crate::harness::{Era, Outcome, Says, World};

/// Files that differ from run to run, or that are empty by design.
const INCIDENTAL: [&str; 6] =
    ["/audit/", "/guards/", "/changed", "/retention/", "/staging/", ".db-"];

#[derive(Clone, Copy, Default)]
pub(super) struct Sweep<'a> {
    pub typed: Typed<'a>,
    /// Commands that show what it changes.
    pub shown_by: &'a [&'a str],
    /// Files of the project whose text is part of that.
    pub shown_in: &'a [&'a str],
    /// The server whose tools, as a gate lists them, are part of that.
    pub gate: Option<&'a str>,
    /// It makes several changes, each of which shows by itself.
    pub has_steps: bool,
    /// Each run does something more, so one that got through is not repeated.
    pub is_once: bool,
    /// What completes the job, where running it again is not enough.
    pub then: Option<&'a str>,
    /// Files that may stay behind, by a part of their paths.
    pub may_leave: &'a [&'a str],
    /// The spread has the first kill at a call that holds each of these.
    pub includes: &'a [&'a str],
    /// What it writes is large, so that the disk has room again once that is cleared away.
    pub is_bulky: bool,
    /// Judges how a run ended, in place of its exit status.
    pub judge: Option<fn(&World, &Outcome)>,
}

/// What a user can see.
#[derive(Debug, PartialEq)]
struct View {
    readings: Vec<String>,
    tools: Option<Vec<String>>,
}

/// What a run without a fault starts from, and leads to.
struct Course {
    code: Option<i32>,
    files: [Files; 2],
    views: [View; 2],
    names: Vec<String>,
}

impl<'a> Sweep<'a> {
    pub(super) fn of(line: &'a str, shown_by: &'a [&'a str]) -> Self {
        Self { typed: Typed { line, ..Typed::default() }, shown_by, ..Self::default() }
    }

    pub(super) fn gating(self, server: &'a str) -> Self {
        Self { gate: Some(server), ..self }
    }

    /// Leaves the world as the command does without a fault.
    pub(super) fn run(self, world: &World) {
        let (start, before) = (Snapshot::of(world), files_of(world));
        let view_before = self.view(world);
        start.restore(world);
        let (clean, points) = self.typed.run(world);
        assert!(matches!(clean.code, Some(0 | 1)), "{}: {}", clean.command, clean.text());
        let (end, after) = (Snapshot::of(world), files_of(world));
        let views = [view_before, self.view(world)];
        assert!(
            self.shown_by.is_empty() || views[0] != views[1],
            "{} shows no change",
            clean.command
        );
        let names = self.names(world);
        let course = Course { code: clean.code, files: [before, after], views, names };

        let (mut seen, full) =
            (BTreeSet::new(), if self.is_bulky { Fault::Tight } else { Fault::Full });
        try_each(self.typed.line, faults_among(&points, self.includes, full), |chosen| {
            start.restore(world);
            self.try_point(world, &course, chosen, &mut seen);
        });
        end.restore(world);
    }

    /// `seen` has the states that earlier faults led to, each of which is looked into once.
    fn try_point(
        &self,
        world: &World,
        course: &Course,
        (fault, point): (Fault, &Point),
        seen: &mut BTreeSet<String>,
    ) {
        let (outcome, calls) = self.typed.run_with(world, fault, point.number);
        let claims_success = outcome.code == course.code;
        // With several threads, the number of calls can differ from run to run.
        let struck = calls.get(point.number - 1).map(|it| it.call.as_str());
        match (self.judge, fault) {
            (Some(judge), _) => judge(world, &outcome),
            (None, Fault::Kill) => assert_eq!(outcome.code.is_none(), struck.is_some()),
            (None, _) if claims_success => {}
            (None, _) => assert_tells_what_to_do(world, outcome),
        }
        world.assert_no_process_stays();
        let files = files_of(world);
        assert_nothing_is_lost(&files, &course.files);
        world.ok("log --verify");

        let changed =
            files.iter().filter(|(name, bytes)| course.files[0].get(*name) != Some(bytes));
        let gone = course.files[0].keys().filter(|name| !files.contains_key(*name));
        let state = changed.map(|it| it.0).chain(gone).filter(|name| !is_incidental(name));
        let state = Vec::from_iter(state.map(|name| steady(name)));
        // A database is one file in every state.
        let within = struck.filter(|it| it.contains(".db")).map(|_| point.number);
        if !seen.insert(format!("{claims_success} {within:?} {state:?}")) {
            return;
        }
        let (view, [before, after]) = (self.view(world), &course.views);
        assert!([&before.tools, &after.tools].contains(&&view.tools), "the gate lists {view:?}");
        if claims_success && self.judge.is_none() {
            assert_eq!(view, *after, "it reported success");
        }
        let readings = view.readings.iter().zip(before.readings.iter().zip(&after.readings));
        for (now, (before, after)) in readings.filter(|_| !self.has_steps) {
            assert!(
                now == before || now == after,
                "neither old nor new:\n{now}\n{before}\n{after}"
            );
        }

        if !(self.is_once && view == *after) {
            let again = self.typed.run(world).0;
            assert!(matches!(again.code, Some(0..=2)), "{}", again.text());
            self.then.into_iter().for_each(|line| drop(world.ok(line)));
            assert_eq!(self.view(world), *after, "run again, it said: {}", again.text());
        }
        assert_eq!(self.names(world), course.names, "other files are left");
    }

    fn view(&self, world: &World) -> View {
        let read = |line: &&str| {
            let outcome = world.run(line);
            assert!(matches!(outcome.code, Some(0..=2)), "{line}: {}", outcome.text());
            steady(&format!("{:?} {}", outcome.code, outcome.stdout))
        };
        world.ok("status --offline");
        let text = |name: &&str| {
            steady(&std::fs::read_to_string(world.project.join(name)).unwrap_or_default())
        };
        let readings =
            self.shown_by.iter().map(read).chain(self.shown_in.iter().map(text)).collect();
        let tools = self.gate.map(|server| {
            let mut client = world.connect(server, Era::Legacy);
            let tools = client.settled_tools();
            client.leave();
            tools
        });
        View { readings, tools }
    }

    fn names(&self, world: &World) -> Vec<String> {
        let counts = |name: &String| {
            !is_incidental(name) && !self.may_leave.iter().any(|part| name.contains(part))
        };
        let mut names =
            Vec::from_iter(files_of(world).into_keys().filter(counts).map(|it| steady(&it)));
        names.sort();
        names
    }
}

fn is_incidental(name: &str) -> bool {
    INCIDENTAL.iter().any(|part| name.contains(part)) || name.contains("/.changed")
}

pub(super) fn assert_tells_what_to_do(world: &World, outcome: Outcome) {
    let outcome = outcome.exits(2);
    let text = outcome.says(MAKE_ROOM).text();
    let places =
        [root_of(world).to_str().unwrap(), " ./", "cannot write ", "cannot create ", "database"];
    assert!(places.iter().any(|it| text.contains(it)), "it names no file: {text}");
}

fn assert_nothing_is_lost(files: &Files, [before, after]: &[Files; 2]) {
    // A repair takes an install away a moment before it puts the new one there.
    let lasting = before.iter().filter(|it| !is_incidental(it.0) || it.0.ends_with(".jsonl"));
    for (name, old) in lasting.filter(|it| !it.0.contains("/installed/") && !it.0.ends_with(".db"))
    {
        let Some(new) = after.get(name) else { continue };
        let now = files.get(name).unwrap_or_else(|| panic!("{name} is gone"));
        assert!(now == old || new != old, "{name} has changed");
    }
    for (name, bytes) in files.iter().filter(|it| it.0.ends_with(".json") && !is_incidental(it.0)) {
        // On a full disk these two say what they have to by being there.
        let is_mark = bytes.is_empty() && (name.contains("/taint/") || name.contains("stopped"));
        assert!(is_mark || serde_json::from_slice::<Value>(bytes).is_ok(), "{name} is not whole");
    }
}
