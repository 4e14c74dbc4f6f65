//! Bounding what a tar reader takes between two entries.

use std::cell::Cell;
use std::io::{self, Read};

/// With its long names and attributes.
const LARGEST_HEADER: u64 = 1 << 20;

/// A tar reader holds a whole header in memory, and a small archive can claim gigabytes for one.
pub struct HeaderMeter {
    left: Cell<u64>,
}

impl Default for HeaderMeter {
    fn default() -> Self {
        Self { left: Cell::new(LARGEST_HEADER) }
    }
}

impl HeaderMeter {
    /// `stream`, which fails once a header is too long.
    pub fn around(&self, stream: impl Read) -> impl Read {
        Metered(stream, &self.left)
    }

    /// Lets `take` read an entry unmetered, and passes over the rest of it. The caller bounds its size.
    pub fn entry<E: Read>(
        &self,
        mut entry: E,
        take: impl FnOnce(&mut E) -> io::Result<()>,
    ) -> io::Result<()> {
        self.left.set(u64::MAX);
        take(&mut entry)?;
        io::copy(&mut entry, &mut io::sink())?;
        self.left.set(LARGEST_HEADER);
        Ok(())
    }
}

struct Metered<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(length as u64);
        self.1.set(left.ok_or_else(|| io::Error::other("a header in it is over 1 MiB"))?);
        Ok(length)
    }
}
