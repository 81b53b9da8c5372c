//! How much of an agent's context a text takes.

/// What a SKILL.md should stay under.
pub const TOKEN_BUDGET: usize = 1500;

/// An estimate, since each model cuts text its own way: a token for four ASCII characters, for two letters of
/// another alphabet, and for each character of Chinese or Japanese.
pub fn tokens(text: &str) -> usize {
    if text.is_ascii() {
        return text.len().div_ceil(4);
    }
    let quarters = text.chars().map(|c| match c.len_utf8() {
        1 => 1,
        2 => 2,
        _ => 4,
    });
    quarters.sum::<usize>().div_ceil(4)
}
