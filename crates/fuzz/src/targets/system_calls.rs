//! The system calls of a watched server.

#[allow(dead_code, reason = "borrowed")]
#[path = "../../../sandbox/src/linux/watch/calls.rs"]
mod calls;
#[path = "../../../sandbox/src/linux/watch/decode.rs"]
mod decode;

use std::path::{Component, Path};

use percent_encoding::percent_decode_str;
use vetgate_sandbox::{Attempt, Watch};

use self::calls::{Place, Shape};
use self::decode::Call;
use crate::input::halves;

const PAGE: usize = 4096;
const CALLS: [(&str, libc::c_long); 9] = [
    ("connect", libc::SYS_connect),
    ("sendmsg", libc::SYS_sendmsg),
    ("sendmmsg", libc::SYS_sendmmsg),
    ("openat", libc::SYS_openat),
    ("openat2", libc::SYS_openat2),
    ("mkdirat", libc::SYS_mkdirat),
    ("renameat2", libc::SYS_renameat2),
    ("linkat", libc::SYS_linkat),
    ("execve", libc::SYS_execve),
];

/// Whole pages, from the second on.
pub(crate) mod memory {
    use std::cell::RefCell;
    use std::io;

    thread_local!(pub(super) static PAGES: RefCell<Vec<u8>> = RefCell::default());

    pub(crate) fn read_memory(_thread: u32, at: u64, length: usize) -> io::Result<Vec<u8>> {
        let start = usize::try_from(at).ok().and_then(|it| it.checked_sub(super::PAGE));
        let bytes = PAGES.with_borrow(|all| Some(all.get(start?..)?.get(..length)?.to_vec()));
        bytes.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}

/// A call's name and arguments, and the memory from address 4096 on, where `%XX` is any byte.
pub(super) fn system_call(bytes: &[u8]) -> Option<()> {
    let (call, content) = halves(bytes)?;
    let mut words = call.split(' ');
    let name = words.next()?;
    let number = CALLS.iter().find(|it| it.0 == name)?.1;
    let shape =
        calls::watched(Watch::Everything).find(|it| it.0 == number).expect("it is watched").1;
    let args =
        [(); 6].map(|()| words.next().and_then(|it| it.parse::<i128>().ok()).unwrap_or(0) as u64);
    let mut pages = Vec::from_iter(percent_decode_str(content));
    pages.resize(pages.len().next_multiple_of(PAGE), 0);
    memory::PAGES.set(pages);

    let attempts = Call { thread: std::process::id(), args }.attempts(shape).ok()?;
    let is_tidy = |path: &Path| {
        let is_climbing = path.components().any(|it| it == Component::ParentDir);
        path.is_absolute() && path.as_os_str().len() <= PAGE && !is_climbing
    };
    assert!(attempts.len() <= 1024);
    for attempt in &attempts {
        let is_sound = match attempt {
            Attempt::Read(path) | Attempt::Write(path) | Attempt::Socket(path) => is_tidy(path),
            Attempt::Run { program, args } => {
                is_tidy(program) && args.len() <= 128 && args.concat().chars().count() <= PAGE
            }
            Attempt::Connect(to) => to.port() != 0 && to.ip() == to.ip().to_canonical(),
            Attempt::Unseen(_) => false,
        };
        assert!(is_sound, "{attempt:?}");
    }
    // What names an absolute path is reported, or else is known to be unseen.
    if let Shape::Change(Place(_, at)) | Shape::Move(Place(_, at), _) | Shape::Run(Place(_, at)) =
        shape
    {
        let is_absolute = memory::read_memory(0, *args.get(at)?, 1).is_ok_and(|it| it == b"/");
        assert!(!is_absolute || !attempts.is_empty());
    }
    attempts.first().map(drop)
}
