//! How alike two commands are.

use similar::TextDiff;

/// How alike a failed command and a later one must be for the later to count as its retry.
pub const RETRY: f32 = 0.8;
/// Longer texts are compared by their start, which bounds the time.
const COMPARED: usize = 400;

/// From 0 for nothing in common to 1 for the same letters.
pub fn similarity(a: &str, b: &str) -> f32 {
    TextDiff::from_chars(
        &a[..a.floor_char_boundary(COMPARED)],
        &b[..b.floor_char_boundary(COMPARED)],
    )
    .ratio()
}
