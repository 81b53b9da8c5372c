//! Output of any length, of which only the beginning and the end are held.

use std::collections::VecDeque;

/// As much of one step's output as a live recording keeps.
pub(super) const USUAL_ROOM: usize = 320 << 10;

#[derive(Debug, Clone, Default)]
pub(super) struct Clip {
    head: Vec<u8>,
    skipped: usize,
    tail: VecDeque<u8>,
}

impl Clip {
    pub(super) fn of(text: &str) -> Self {
        let mut clip = Self::default();
        clip.push(text.as_bytes());
        clip
    }

    /// How much was pushed.
    pub(super) fn len(&self) -> usize {
        self.held() + self.skipped
    }

    pub(super) fn held(&self) -> usize {
        self.head.len() + self.tail.len()
    }

    pub(super) fn ends_with(&self, ending: &[u8]) -> bool {
        self.head
            .iter()
            .chain(&self.tail)
            .rev()
            .take(ending.len())
            .eq(ending.iter().rev())
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let free = if self.len() == self.head.len() {
            head_room(USUAL_ROOM).saturating_sub(self.head.len())
        } else {
            0
        };
        let (first, rest) = bytes.split_at(free.min(bytes.len()));
        self.head.extend_from_slice(first);
        let tail_room = USUAL_ROOM - head_room(USUAL_ROOM);
        let (lost, rest) = rest.split_at(rest.len().saturating_sub(tail_room));
        self.tail.extend(rest);
        self.skipped += lost.len()
            + self
                .tail
                .drain(..self.tail.len().saturating_sub(tail_room))
                .len();
    }

    pub(super) fn append(&mut self, other: &Self) {
        self.push(&other.head);
        if other.skipped > 0 {
            self.skipped += self.tail.drain(..).len() + other.skipped;
        }
        let (first, second) = other.tail.as_slices();
        self.push(first);
        self.push(second);
    }

    /// Forgets all that came after the first `length` bytes.
    pub(super) fn truncate(&mut self, length: usize) {
        self.head.truncate(length);
        self.skipped = self.skipped.min(length - self.head.len());
        self.tail.truncate(length - self.head.len() - self.skipped);
    }

    pub(super) fn shrink(&mut self, room: usize) {
        if self.held() > room {
            let moved = self.head.split_off(head_room(room).min(self.head.len()));
            if self.skipped == 0 {
                self.tail = moved.into_iter().chain(self.tail.drain(..)).collect();
            } else {
                self.skipped += moved.len();
            }
            self.skipped += self
                .tail
                .drain(..self.tail.len().saturating_sub(room - self.head.len()))
                .len();
        }
        self.head.shrink_to_fit();
        self.tail.shrink_to_fit();
    }

    /// The text that a person saw, and whether its middle is left out. Lines go whole: half a
    /// secret is not found.
    pub(super) fn render(&self, columns: u16) -> (String, bool) {
        let tail = Vec::from(self.tail.clone());
        if self.skipped == 0 {
            return (
                crate::render(&[&self.head[..], &tail].concat(), columns),
                false,
            );
        }
        let head = &self.head[..memchr::memrchr(b'\n', &self.head).unwrap_or(0)];
        let tail = memchr::memchr(b'\n', &tail).map_or(&[][..], |at| &tail[at + 1..]);
        (
            format!(
                "{}[…]\n{}",
                crate::render(head, columns),
                crate::render(tail, columns)
            ),
            true,
        )
    }
}

fn head_room(room: usize) -> usize {
    room / 5 * 4
}
