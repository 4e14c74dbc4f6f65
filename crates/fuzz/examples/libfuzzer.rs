//! Runs the target that `FUZZ_TARGET` names. `scripts/fuzz` builds and starts it.
//!
//! A panic does not end the run. The shortest input for each place that panics is kept, in a file
//! whose path starts with `FUZZ_FOUND`.

#![no_main]
#![allow(clippy::expect_used, reason = "a run that is set up wrongly should end at once")]
#![allow(clippy::indexing_slicing, reason = "libFuzzer gives a buffer of at least both sizes")]

use std::io::Write;
use std::sync::{LazyLock, Mutex};
use std::{env, fs, io, panic};

use libfuzzer_sys::{Corpus, fuzz_mutator, fuzz_target, fuzzer_mutate};
use vetgate_fuzz::{Mutator, TARGETS, Target};
use vetgate_model::text::one_line;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|it| it.name == name).expect("FUZZ_TARGET names a target of this build")
});
static STRETCHES: LazyLock<bool> = LazyLock::new(|| env::var_os("FUZZ_STRETCH").is_some());
/// The place and the message of the first panic, on any thread, since the input began.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

fn note_panics() {
    LazyLock::force(&TARGET);
    panic::set_hook(Box::new(|info| {
        let place = info.location().map(|it| format!("{}-{}", it.file(), it.line()));
        let place = place.unwrap_or_default().rsplit('/').next().unwrap_or_default().to_owned();
        if let Ok(mut first) = PANIC.lock() {
            first.get_or_insert((place, one_line(&info.to_string(), 600)));
        }
    }));
}

fn run(input: &[u8]) -> Corpus {
    let _ = panic::catch_unwind(|| (TARGET.run)(input));
    let Some((place, message)) = PANIC.lock().ok().and_then(|mut it| it.take()) else {
        return Corpus::Keep;
    };
    let path = env::var("FUZZ_FOUND").unwrap_or_default() + &place;
    if !fs::metadata(&path).is_ok_and(|kept| kept.len() <= input.len() as u64) {
        let _ = writeln!(io::stderr(), "FOUND: {path}: {message}");
        fs::write(path, input).expect("FUZZ_FOUND is in a folder");
    }
    Corpus::Reject
}

fuzz_target!(init: note_panics(), |input: &[u8]| -> Corpus { run(input) });

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut mutator = Mutator::new(&TARGET, seed.into());
    let changed = match *STRETCHES {
        true => mutator.stretched(&buffer[..size], most),
        false if seed.is_multiple_of(3) => return fuzzer_mutate(buffer, size, most),
        false => mutator.changed(&buffer[..size]),
    };
    let size = changed.len().min(most);
    buffer[..size].copy_from_slice(&changed[..size]);
    size
});
