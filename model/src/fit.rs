//! Fits a prompt into a context by shortening its excerpts, and nothing else.

use crate::client::Render;
use crate::{Error, Fault};

/// Characters of each excerpt, in the order tried. More than the first tells a model nothing new.
const EXCERPTS: [usize; 7] = [8000, 3000, 1200, 500, 200, 80, 0];

/// The fullest rendering that takes at most `room` tokens.
pub(crate) fn longest(render: Render, room: usize) -> Result<String, Error> {
    for characters in EXCERPTS {
        let prompt = render(characters)?;
        if tokens(&prompt) <= room {
            return Ok(prompt);
        }
    }
    Err(Fault::TooLong { limit: None }.into())
}

/// An estimate that errs high for most tokenizers: digits and signs are often a token each.
pub fn tokens(text: &str) -> usize {
    let quarters = |c: char| match c {
        'a'..='z' | 'A'..='Z' | ' ' => 1,
        _ if c.is_ascii() => 4,
        _ => 2 * c.len_utf8(),
    };
    text.chars().map(quarters).sum::<usize>().div_ceil(4)
}

/// The start and the end of `text`, where headers and errors are, with a count of what lies between.
pub fn excerpt(text: &str, characters: usize) -> String {
    let text = text.trim_end();
    let length = text.chars().count();
    if length <= characters {
        return text.to_owned();
    }
    let tail = characters / 3;
    let start: String = text.chars().take(characters - tail).collect();
    let end: String = text.chars().skip(length - tail).collect();
    format!(
        "{start}[… {} characters left out …]{end}",
        length - characters
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_both_ends() {
        assert_eq!(
            excerpt("合计abcdefgh错误\n", 6),
            "合计ab[… 6 characters left out …]错误"
        );
        assert_eq!(excerpt("short\n", 5), "short");
        assert_eq!(excerpt("gone", 0), "[… 4 characters left out …]");
    }

    #[test]
    fn what_is_no_excerpt_is_never_cut() {
        let output = "1234567890".repeat(1000);
        let render = |characters| {
            Ok(format!(
                "{} {}",
                "9".repeat(100),
                excerpt(&output, characters)
            ))
        };
        assert!(
            longest(&render, 400)
                .unwrap()
                .contains("9800 characters left out")
        );
        assert!(matches!(
            longest(&render, 100),
            Err(Error::Request(Fault::TooLong { .. }))
        ));
    }
}
