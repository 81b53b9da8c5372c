//! Walks the members of a tar archive, which may be a stranger's.

use std::cell::Cell;
use std::io::{self, Read};

pub type Member<'a, 'b> = tar::Entry<'a, &'b mut dyn Read>;

/// Visits each member, with the number of bytes in its headers. The tar crate holds long names and PAX records in
/// memory whole, so more than `longest_headers` of them are refused.
pub fn walk(
    source: impl Read,
    longest_headers: u64,
    mut visit: impl FnMut(Member, u64) -> io::Result<()>,
) -> io::Result<()> {
    let room = Cell::new(longest_headers);
    let mut limited = Limited {
        source,
        room: &room,
        longest_headers,
    };
    let mut archive = tar::Archive::new(&mut limited as &mut dyn Read);
    for member in archive.entries()? {
        let member = member?;
        let headers = longest_headers.saturating_sub(room.get());
        room.set(member.size().saturating_add(longest_headers));
        visit(member, headers)?;
    }
    // Reading to the end checks the compression's checksum, and shows a file that was cut short.
    room.set(longest_headers);
    io::copy(archive.into_inner(), &mut io::sink()).map(drop)
}

/// Fails once more than `room` bytes were read.
struct Limited<'a, R> {
    source: R,
    room: &'a Cell<u64>,
    longest_headers: u64,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        let too_long = || {
            let why = format!("it has over {} KiB of headers", self.longest_headers >> 10);
            io::Error::new(io::ErrorKind::QuotaExceeded, why)
        };
        self.room.set(
            self.room
                .get()
                .checked_sub(count as u64)
                .ok_or_else(too_long)?,
        );
        Ok(count)
    }
}
