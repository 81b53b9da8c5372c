//! Dummies for generated-looking tokens. All that leaves the private store passes through here.

use std::borrow::Cow;
use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};

use super::generated::{generated_tokens, is_hex, is_number};

/// Gives each token one dummy. A dummy has the token's length and alphabet, so that a check of its form still passes.
/// It is numbered, and so tells nothing else about the token.
#[derive(Debug, Clone, Default)]
pub struct Dummies {
    by_token: BTreeMap<String, String>,
    /// Finds the keys of `by_token`. `None` while there are none.
    finder: Option<AhoCorasick>,
}

/// The generated-looking tokens in a text file, which may be UTF-16. Other content has none.
pub fn tokens_of(content: &[u8]) -> Vec<String> {
    let decoded = common::text::from_utf16(content);
    let text = decoded.as_ref().map_or(content, String::as_bytes);
    if !common::text::starts_as_text(text) {
        return Vec::new();
    }
    let token = |range| String::from_utf8_lossy(&text[range]).into_owned();
    generated_tokens(text).into_iter().map(token).collect()
}

impl Dummies {
    pub fn of(tokens: impl IntoIterator<Item = String>) -> Self {
        let mut dummies = Self::default();
        dummies.add(tokens);
        dummies
    }

    /// `text` with a dummy for each token that it shows, and for each that was met earlier.
    pub fn hide(&mut self, text: &str) -> String {
        let found = generated_tokens(text.as_bytes());
        self.add(found.into_iter().map(|range| text[range].to_owned()));
        self.swap_text(text)
    }

    /// `text` with the real token for each dummy, as for the reply of a model that saw only dummies.
    pub fn restore(&self, text: &str) -> String {
        match finder_of(self.by_token.values()) {
            Some(finder) => finder.replace_all(text, &Vec::from_iter(self.by_token.keys())),
            None => text.to_owned(),
        }
    }

    /// `content` with dummies for the tokens that are known, even inside a word or a binary file.
    pub fn swap<'a>(&self, content: &'a [u8]) -> Cow<'a, [u8]> {
        let swapped = self.finder.as_ref().and_then(|finder| {
            common::text::edit_as_utf8(content, |text| {
                let mut swapped = None;
                for found in finder.find_iter(text) {
                    let dummy = &self.by_token[&*String::from_utf8_lossy(&text[found.range()])];
                    let copy = swapped.get_or_insert_with(|| text.to_vec());
                    copy[found.range()].copy_from_slice(dummy.as_bytes());
                }
                swapped
            })
        });
        swapped.map_or(Cow::Borrowed(content), Cow::Owned)
    }

    pub fn swap_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.swap(text.as_bytes())).into_owned()
    }

    pub fn is_empty(&self) -> bool {
        self.by_token.is_empty()
    }

    fn add(&mut self, tokens: impl IntoIterator<Item = String>) {
        let known = self.by_token.len();
        for token in tokens {
            let number = self.by_token.len() + 1;
            self.by_token
                .entry(token)
                .or_insert_with_key(|token| dummy_like(token, number));
        }
        if self.by_token.len() > known {
            self.finder = finder_of(self.by_token.keys());
        }
    }
}

fn finder_of<'a>(patterns: impl ExactSizeIterator<Item = &'a String>) -> Option<AhoCorasick> {
    (patterns.len() > 0).then(|| {
        AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(patterns)
            .expect("tokens come from bounded text, far below the automaton's 2^31 states")
    })
}

/// `dummyxxxxx7`, or `dddddddddd7` for hex, or `10000000007` for a number. Hyphens and spaces stay where they are.
fn dummy_like(token: &str, number: usize) -> String {
    let (front, filler) = match token.as_bytes() {
        digits if is_number(digits) => ("1", '0'),
        digits if is_hex(digits) && token.starts_with("0x") => ("0x", 'd'),
        digits if is_hex(digits) => ("", 'd'),
        _ => ("dummy", 'x'),
    };
    let number = number.to_string();
    let room = token
        .replace(['-', ' '], "")
        .len()
        .saturating_sub(number.len());
    let padded = front.chars().chain(std::iter::repeat(filler)).take(room);
    let mut letters = padded.chain(number.chars());
    let dummy: String = token
        .chars()
        .filter_map(|c| {
            if "- ".contains(c) {
                Some(c)
            } else {
                letters.next()
            }
        })
        .collect();
    if token.contains(|c: char| c.is_ascii_lowercase()) {
        dummy
    } else {
        dummy.to_uppercase()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_token_keeps_its_dummy_and_its_form() {
        let mut dummies = Dummies::default();
        let text = "r4Tz8Kq1Wm 0A1B2C3D-4E5F-4071-8a9b-1c2d3e4f5a6b 4826193750264819";
        assert_eq!(
            dummies.hide(text),
            "dummyxxxx1 dddddddd-dddd-dddd-dddd-ddddddddddd2 1000000000000003"
        );
        assert_eq!(dummies.hide("user:r4Tz8Kq1Wm@host"), "user:dummyxxxx1@host");
        assert_eq!(dummies.restore("--key dummyxxxx1"), "--key r4Tz8Kq1Wm");
    }

    #[test]
    fn a_file_in_utf_16_stays_so() {
        let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
        let content = wide("\u{feff}键 r4Tz8Kq1Wm\r\n");
        let swapped = Dummies::of(tokens_of(&content)).swap(&content);
        assert_eq!(swapped, wide("\u{feff}键 dummyxxxx1\r\n"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn hiding_can_be_undone_and_leaves_no_token(words in prop::collection::vec("[A-Za-z0-9]{1,24}|[0-9a-f]{8,40}", 0..8)) {
            let (text, mut dummies) = (words.join(" "), Dummies::default());
            let hidden = dummies.hide(&text);
            prop_assert_eq!(tokens_of(hidden.as_bytes()), [""; 0]);
            prop_assert_eq!(dummies.restore(&hidden), text);
        }

        #[test]
        fn any_text_keeps_its_length(text in r"[-_+!$\\. 0-9a-zA-Z名]{0,80}") {
            prop_assert_eq!(Dummies::default().hide(&text).len(), text.len());
        }
    }
}
