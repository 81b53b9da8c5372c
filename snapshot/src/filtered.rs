//! A stream seen through a filter, a piece at a time, so that a large file is never in memory whole.

use std::io::{self, BufRead, BufReader, Cursor, Read};

/// A piece is this long, and then goes on to the end of its line, or as far again.
pub(crate) const PIECE: u64 = 4 << 20;

pub(crate) struct Filtered<R, F> {
    source: BufReader<R>,
    filter: F,
    piece: Cursor<Vec<u8>>,
    /// Whether the filter has rewritten any piece.
    pub changed: bool,
}

impl<R: Read, F: Fn(&[u8]) -> Option<Vec<u8>>> Filtered<R, F> {
    pub fn new(source: R, filter: F) -> Self {
        Self {
            source: BufReader::new(source),
            filter,
            piece: Cursor::default(),
            changed: false,
        }
    }
}

impl<R: Read, F: Fn(&[u8]) -> Option<Vec<u8>>> Read for Filtered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.fill_buf()?.is_empty() {
            let mut piece = Vec::new();
            if self.source.by_ref().take(PIECE).read_to_end(&mut piece)? == 0 {
                break;
            }
            self.source
                .by_ref()
                .take(PIECE)
                .read_until(b'\n', &mut piece)?;
            let rewritten = (self.filter)(&piece);
            self.changed |= rewritten.is_some();
            self.piece = Cursor::new(rewritten.unwrap_or(piece));
        }
        self.piece.read(buffer)
    }
}
