//! What a release has stored keeps opening. `tests/formats/make.py` made the samples.

mod catalog;
mod edited;
mod fetched;
mod gateway;
mod later;
mod project;
mod sealed;
mod user;

use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::harness::{Era, World, files_under};

/// Where the samples were made. Some of them name it.
const MADE_IN: &str = "/tmp/vetgate-sample";
/// Each changes what the rest can show, so only its own test puts it in place.
const SET_ASIDE: [&str; 2] = ["home/vetgate/stopped.json", "home/vetgate/store/installed"];

fn generations() -> Vec<PathBuf> {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats");
    let folders = (1..).map(|number| samples.join(format!("v{number}")));
    folders.take_while(|it| it.is_dir()).collect()
}

/// The files under `folder` that fit `pattern`, in whose parts one `*` is any text.
fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let fits = |(name, part): (&str, &str)| match part.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|it| it.ends_with(end)),
        None => name == part,
    };
    let mut files = files_under(folder);
    files.retain(|path| {
        let names = path.strip_prefix(folder).unwrap().to_str().unwrap().split('/');
        names.clone().count() == pattern.split('/').count()
            && names.zip(pattern.split('/')).all(fits)
    });
    files
}

fn read_json(path: &Path) -> Value {
    serde_json::from_str(&fs::read_to_string(path).unwrap()).unwrap()
}

/// A machine on which an earlier release has been at work.
struct Restored {
    world: World,
    samples: PathBuf,
    /// It holds `home`, `project` and the samples' other folders.
    root: PathBuf,
}

impl Restored {
    fn of_each_generation() -> impl Iterator<Item = Self> {
        let all = generations();
        assert!(!all.is_empty(), "the samples are missing");
        all.into_iter().map(Self::new)
    }

    fn new(samples: PathBuf) -> Self {
        let mut world = World::new();
        world.set("VETGATE_KEYRING", "off");
        // So that `faketime` can show that these tests hold on any date.
        for name in ["LD_PRELOAD", "FAKETIME", "FAKETIME_DONT_FAKE_MONOTONIC"] {
            std::env::var_os(name).into_iter().for_each(|value| world.set(name, value));
        }
        let root = world.home.parent().unwrap().to_owned();
        let restored = Self { world, samples, root };
        for file in files_under(&restored.samples) {
            if !SET_ASIDE.iter().any(|it| file.starts_with(restored.samples.join(it))) {
                restored.put(&file);
            }
        }
        restored
    }

    /// Copies a sample to its place. The folders that a JSON file names become this machine's.
    fn put(&self, sample: &Path) -> PathBuf {
        let copy = self.root.join(sample.strip_prefix(&self.samples).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        let mut bytes = fs::read(sample).unwrap();
        if sample.extension().is_some_and(|it| it == "json") {
            let moved = |text: String, name: &str| {
                text.replace(&format!("{MADE_IN}/{name}"), self.root.join(name).to_str().unwrap())
            };
            let text = String::from_utf8(bytes).unwrap();
            bytes =
                ["home", "project", "loose", "sealed"].into_iter().fold(text, moved).into_bytes();
        }
        fs::write(&copy, bytes).unwrap();
        copy
    }

    #[track_caller]
    fn files(&self, pattern: &str) -> Vec<PathBuf> {
        let files = matching(&self.root, pattern);
        assert!(!files.is_empty(), "no {pattern} in {}", self.samples.display());
        files
    }

    #[track_caller]
    fn json(&self, pattern: &str) -> Value {
        read_json(&self.files(pattern)[0])
    }

    #[track_caller]
    fn remove(&self, pattern: &str) {
        self.files(pattern).into_iter().for_each(|path| fs::remove_file(path).unwrap());
    }

    /// Moves the times at these pointers to so many minutes from now, in files that soon lapse.
    #[track_caller]
    fn renew(&self, pattern: &str, times: &[(&str, i64)]) {
        for path in self.files(pattern) {
            let mut content = read_json(&path);
            for (pointer, minutes) in times {
                let time = Timestamp::now() + SignedDuration::from_mins(*minutes);
                *content.pointer_mut(pointer).unwrap() = time.to_string().into();
            }
            fs::write(path, content.to_string()).unwrap();
        }
    }

    /// The gate serves it, though in time with a warning that its review is overdue.
    #[track_caller]
    fn assert_serves(&self, name: &str) {
        let mut client = self.world.connect(name, Era::Legacy);
        assert_eq!(client.call_text("read_file", json!({ "text": "hello" })), "hello");
        client.leave().exits(0);
    }
}
