use std::fs;

use serde_json::json;
use vetgate_advisory::{Extent, Source};

use crate::mock_osv::record;
use crate::support::{Local, day, filler, flaw, ids, npm, pypi, with};

#[test]
fn a_whole_export_covers_its_own_ecosystem_as_of_its_newest_record() {
    let local = Local::new();
    let imported = local.export(
        15,
        &[
            flaw("X-1", "a"),
            with(flaw("X-2", "a"), json!({"withdrawn": day(1)})),
            with(flaw("X-3", "c"), json!({"modified": "2999-01-01T00:00:00Z"})),
            record("X-4", "PyPI", "a", &["2"], "LOW"),
            record("X-5", "Go", "a", &["1.0.0"], "LOW"),
            json!({"id": "../x", "modified": day(1)}),
        ],
    );
    let counts = (imported.records, imported.withdrawn, imported.foreign, imported.unreadable);
    assert_eq!(counts, (2003, 1, 1, 1));
    assert!(imported.problems[0].starts_with("2005.json: `id`"), "{imported:?}");
    assert_eq!(Vec::from_iter(imported.ecosystems.iter().map(|it| it.extent)), [Extent::Whole]);

    let report = local.offline(&[npm("a", "1.0.0"), npm("b", "1.0.0"), pypi("a", "1")]);
    assert_eq!((report.source, ids(&report)), (Source::LocalCopy, vec!["X-1"]));
    assert_eq!(
        report.summary(),
        "1 known advisory (1 severe); looked up 2 of 3 packages, by the local copy as of \
         2026-03-15; 1 not looked up; the service was not asked; 1 record of the npm export could \
         not be read"
    );
    let status = local.database.status().unwrap();
    assert_eq!((status[0].export.as_ref().unwrap().records, &status[1].export), (2002, &None));
    let all: Vec<_> = (0..2000).map(|it| npm(&format!("filler-{it}"), "1.0.0")).collect();
    assert_eq!(local.offline(&all).matches.len(), 2000);
}

#[test]
fn a_newer_export_replaces_an_older_one_and_not_the_other_way() {
    let (local, tree) = (Local::new(), [npm("a", "1.0.0")]);
    local.export(2, &[flaw("X-1", "a")]);
    local.export(13, &[flaw("X-2", "a")]);
    assert_eq!(local.export(3, &[flaw("X-3", "a")]).ecosystems[0].extent, Extent::Outdated);
    let report = local.offline(&tree);
    assert_eq!(ids(&report), ["X-2"]);
    assert!(report.is_fresh(day(20)) && !report.is_fresh(day(21)));
}

#[test]
fn a_part_of_an_export_matches_but_covers_nothing() {
    let malware_only: Vec<_> = filler(1).into_iter().step_by(2).collect();
    let too_broken = [filler(1), vec![json!(1); 30]].concat();
    for records in [vec![], malware_only, too_broken] {
        let local = Local::new();
        let zip = local.zip(&[records, vec![flaw("X-1", "a")]].concat());
        let imported = local.database.import(&zip, day(20)).unwrap();
        assert_eq!(imported.ecosystems[0].extent, Extent::Partial);
        let report = local.offline(&[npm("a", "1.0.0"), npm("b", "1.0.0")]);
        assert_eq!((ids(&report), report.covered, report.as_of), (vec!["X-1"], 0, None));
        assert!(!report.is_fresh(day(1)) && report.summary().contains("2 packages not looked up"));
    }
}

#[test]
fn a_folder_is_read_however_its_files_were_saved() {
    let local = Local::new();
    let text = |id| serde_json::to_string_pretty(&flaw(id, "a")).unwrap();
    fs::create_dir_all(local.path("in/deep")).unwrap();
    for (name, bytes) in [
        ("1.json", format!("\u{FEFF}{}", text("X-1").replace('\n', "\r\n")).into_bytes()),
        ("2.JSON", text("X-2").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("deep/3.json", format!("// ours\n{}", text("X-3").replace("\n}", ",}")).into_bytes()),
        (
            "bad\u{1b}.json",
            format!("{{\"database_specific\": {}", "[".repeat(100_000)).into_bytes(),
        ),
        ("README.md", b"text".to_vec()),
        ("._1.json", vec![0xFF]),
    ] {
        fs::write(local.path("in").join(name), bytes).unwrap();
    }
    fs::File::create(local.path("in/huge.json")).unwrap().set_len(17 << 20).unwrap();
    let imported = local.database.import(&local.path("in"), day(20)).unwrap();
    assert_eq!((imported.records, imported.unreadable), (3, 2));
    assert!(imported.problems[0].starts_with("bad<U+001B>.json: recursion limit"), "{imported:?}");
    assert_eq!(imported.problems[1], "huge.json: larger than the limit of 16 MiB");
    assert_eq!(ids(&local.offline(&[npm("a", "1.0.0")])), ["X-1", "X-2", "X-3"]);
}

#[test]
fn what_is_no_export_is_refused_and_changes_nothing() {
    let local = Local::new();
    let whole = fs::read(local.zip(&[flaw("X-1", "a")])).unwrap();
    fs::write(local.path("cut.zip"), &whole[..whole.len() / 2]).unwrap();
    fs::write(local.path("package.json"), r#"{"name": "a"}"#).unwrap();
    fs::create_dir(local.path("empty")).unwrap();
    let mut garbled = fs::read(local.zip(&filler(1))).unwrap();
    for at in 0..garbled.len() {
        if garbled[at..].starts_with(b"flaw") {
            garbled[at] = b'c';
        }
    }
    fs::write(local.path("garbled.zip"), garbled).unwrap();
    let mut twice = fs::read(local.zip(&[flaw("X-1", "a"), flaw("X-2", "a")])).unwrap();
    while let Some(at) = twice.windows(6).position(|it| it == b"1.json") {
        twice[at] = b'0';
    }
    fs::write(local.path("twice.zip"), twice).unwrap();
    for (name, cause) in [
        ("twice.zip", "two entries of one name"),
        ("cut.zip", "download it again"),
        ("garbled.zip", "more than 1000 files cannot be read"),
        ("package.json", "missing field `id`"),
        ("empty", "no OSV record"),
        ("absent", "cannot read"),
    ] {
        let error = local.database.import(&local.path(name), day(20)).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(cause), "{error}");
    }
    assert_eq!(local.offline(&[npm("a", "1.0.0")]).source, Source::BuiltIn);
    assert!(!local.path("copy").exists());
}

#[test]
fn the_newest_revision_of_a_record_counts_wherever_it_came_from() {
    let (local, tree) = (Local::new(), [npm("a", "1.0.0"), npm("b", "1.0.0")]);
    let on = |date, id, name| with(flaw(id, name), json!({"modified": day(date)}));
    let withdrawn = |date, id| with(on(date, id, "a"), json!({"withdrawn": day(date)}));
    for record in [on(1, "X-1", "a"), on(1, "X-2", "a"), on(3, "X-2", "b"), on(2, "X-2", "a")] {
        local.add(&record);
    }
    local.add(&on(1, "X-4", "a"));
    local.add(&json!({"id": "X-4", "modified": day(2), "withdrawn": day(2)}));
    local.export(5, &[withdrawn(4, "X-1"), on(4, "X-3", "a")]);
    local.add(&withdrawn(6, "X-3"));
    let report = local.offline(&tree);
    assert_eq!((ids(&report), report.matches[0].package.as_str()), (vec!["X-2"], "b"));
}

#[test]
fn imports_side_by_side_lose_nothing() {
    let local = Local::new();
    std::thread::scope(|scope| {
        for number in 0..8 {
            let (path, database) = (local.path(&format!("{number}.json")), &local.database);
            fs::write(&path, flaw(&format!("X-{number}"), "a").to_string()).unwrap();
            scope.spawn(move || database.import(&path, day(20)).unwrap());
        }
    });
    assert_eq!(local.offline(&[npm("a", "1.0.0")]).matches.len(), 8);
    assert_eq!(local.database.status().unwrap()[0].added, 8);
}

#[test]
fn a_damaged_or_newer_copy_is_never_taken_for_a_clean_one() {
    let local = Local::new();
    local.export(15, &[flaw("X-1", "victim")]);
    let path = local.path("copy/npm.export");
    let sound = fs::read(&path).unwrap();
    let changed = |from: &[u8], to: &[u8]| {
        let at = sound.windows(from.len()).position(|it| it == from).unwrap();
        [&sound[..at], to, &sound[at + from.len()..]].concat()
    };
    let header = sound.iter().position(|it| *it == b'\n').unwrap() + 1;
    let filled = |byte| [&sound[..header], &vec![byte; sound.len() - header]].concat();
    for (bytes, cause) in [
        (changed(b"\"version\":1", b"\"version\":2"), "upgrade vetgate"),
        (changed(b"victim", b"victor"), "damaged"),
        (sound[..sound.len() - 1].to_vec(), "damaged"),
        (filled(0), "damaged"),
        (filled(0xFF), "damaged"),
        (Vec::new(), "damaged"),
    ] {
        fs::write(&path, bytes).unwrap();
        let report = local.offline(&[npm("victim", "1.0.0")]);
        let problem = &report.problems[0];
        assert!(problem.starts_with("in the local copy, npm.export") && problem.contains(cause));
        assert_eq!(report.covered, 0);
    }
    local.export(15, &[]);
    assert!(local.offline(&[npm("victim", "1.0.0")]).is_complete());
}
