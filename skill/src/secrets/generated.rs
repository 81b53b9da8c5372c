//! Tokens that look generated: keys, hashes, ids and made-up passwords, whatever their name or place.
//!
//! Words, numbers and names in code go on smoothly from one character to the next. A generated token keeps breaking:
//! from a letter to a digit, from a small letter to a capital, or into a pair of letters that words seldom have.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::built_in;

const SHORTEST: usize = 8;
const FEWEST_BREAKS: usize = 4;
/// A shorter number may well be an amount, a date or a time.
const SHORTEST_NUMBER: usize = 16;

/// For each letter from `a`, those that often follow it in English, in code and in pinyin.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnoprstuvwxyz", "aeijlorsuy", "aehiklorstuy", "abeilorsuy", "abcdfgilmnopqrstvwxy", "aeilnorstuy",
    "aehilnorsu", "aeiortuy", "abcdefgklmnoprstuvxz", "aeiosu", "aeisu", "adefiopstuy", "abdeilopsuy",
    "acdefgikopstuvy", "abcdfgiklmnprstuvwxy", "adehilorstuy", "iu", "acdegiklmnopstuvy", "acehiklmopqtuwy",
    "acehilmoprsuwy", "abcdefgilmnoprst", "aeio", "aehinors", "aceiptu", "aeimnopstu", "aehiou",
];

/// The places of the generated-looking tokens in `text`, in order.
pub fn generated_tokens(text: &[u8]) -> Vec<Range<usize>> {
    // The first choice takes in the letter of an escape such as `\n`, which is no part of what follows it.
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r"\\[A-Za-z]|[A-Za-z0-9][-_+!#$%&*?@^~A-Za-z0-9]{6,}[A-Za-z0-9]")
    });
    // A code that a person must copy is often printed in groups of four.
    static GROUPS: LazyLock<Regex> =
        LazyLock::new(|| built_in(r"\b[A-Za-z0-9]{4}(?: [A-Za-z0-9]{4}){3,}\b"));
    let mut tokens = Vec::new();
    for word in WORD.find_iter(text).filter(|word| word.len() >= SHORTEST) {
        let is_fraction = text[..word.start()].ends_with(b".") && is_number(word.as_bytes());
        if !is_fraction {
            let found = tokens_in_word(word.as_bytes());
            tokens.extend(found.map(|at| word.start() + at.start..word.start() + at.end));
        }
    }
    let groups = GROUPS
        .find_iter(text)
        .filter(|groups| is_generated(groups.as_bytes()));
    tokens.extend(groups.map(|groups| groups.range()));
    tokens.sort_by_key(|token| token.start);
    tokens
}

/// Signs part a word into runs. Those that read plainly, such as `key` in `key-7Gh2-Kp9L`, are left out.
fn tokens_in_word(word: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut runs = Vec::new();
    let mut start = 0;
    for run in word.split(|byte| !byte.is_ascii_alphanumeric()) {
        runs.extend((!run.is_empty()).then_some(start..start + run.len()));
        start += run.len() + 1;
    }
    let is_plain = |run: &Range<usize>| {
        let run = &word[run.clone()];
        run.len() >= 3 && run.iter().all(u8::is_ascii_alphabetic) && breaks(run) * 4 < run.len()
    };
    let mut tokens = Vec::new();
    for stretch in runs.split(is_plain).filter(|stretch| !stretch.is_empty()) {
        let whole = stretch[0].start..stretch[stretch.len() - 1].end;
        if is_generated(&word[whole.clone()]) {
            tokens.push(whole);
        } else {
            let alone = stretch.iter().cloned();
            tokens.extend(alone.filter(|run| is_generated(&word[run.clone()])));
        }
    }
    tokens.into_iter()
}

fn is_generated(token: &[u8]) -> bool {
    if token.len() < SHORTEST {
        return false;
    }
    if is_number(token) {
        return token.len() >= SHORTEST_NUMBER && !token.windows(5).any(|part| part == b"00000");
    }
    let has_digit = token.iter().any(u8::is_ascii_digit);
    if is_hex(token) && token.len() >= 12 {
        let changes = |pair: &&[u8]| {
            !pair.contains(&b'-') && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
        };
        return token.windows(2).filter(changes).count() >= 3;
    }
    let breaks = breaks(token);
    match has_digit {
        true => breaks >= FEWEST_BREAKS && breaks * 3 >= token.len(),
        // With no digit, only length tells a token from `%Y%m%d%H` or `toXmlUtf`.
        false => token.len() >= 14 && breaks * 5 >= token.len() * 2 && !token.contains(&b'%'),
    }
}

pub(super) fn is_number(token: &[u8]) -> bool {
    token.iter().all(u8::is_ascii_digit)
}

/// A UUID is too.
pub(super) fn is_hex(token: &[u8]) -> bool {
    let digits = token.strip_prefix(b"0x").unwrap_or(token);
    digits
        .iter()
        .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

fn breaks(token: &[u8]) -> usize {
    let is_break = |pair: &&[u8]| match (pair[0], pair[1]) {
        (one, next) if one == next => false,
        (b'-' | b'_' | b' ', _) | (_, b'-' | b'_' | b' ') => false,
        (b'0'..=b'9', b'0'..=b'9') => false,
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (one, next) if one.is_ascii_alphabetic() && next.is_ascii_alphabetic() => {
            let followers = FOLLOWERS[usize::from(one.to_ascii_lowercase() - b'a')];
            !followers.as_bytes().contains(&next.to_ascii_lowercase())
        }
        _ => true,
    };
    token.windows(2).filter(is_break).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(text: &str) -> Vec<&str> {
        let found = generated_tokens(text.as_bytes());
        found.into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn a_token_is_found_without_the_words_around_it() {
        for (text, token) in [
            ("login('bot', 'r4Tz8Kq1Wm')", "r4Tz8Kq1Wm"),
            (
                "https://a.example/in/zqkvjxwtnbhgmrpd/go",
                "zqkvjxwtnbhgmrpd",
            ),
            ("key-9Xq2-Lm7Z-k4Vb-main", "9Xq2-Lm7Z-k4Vb"),
            (
                "12345678-9a4b-4c6d-8e0f-1a2b3c4d5e6f",
                "12345678-9a4b-4c6d-8e0f-1a2b3c4d5e6f",
            ),
            ("code: wkzq pvxj hgtn mrbd.", "wkzq pvxj hgtn mrbd"),
            ("sum=0a1b2c3d4e5f6071;", "0a1b2c3d4e5f6071"),
            (r#""a\nW7$k2!Pz9x""#, "W7$k2!Pz9x"),
            ("口令：4826193750264819", "4826193750264819"),
        ] {
            assert_eq!(tokens(text), [token]);
        }
    }

    #[test]
    fn words_names_dates_and_versions_are_not() {
        let plain = "2026-11-03T10:30:00Z 20261103T103000Z v1.22.3-rc1 1920x1080 x86_64-unknown-linux-gnu sha256sum \
            getElementsByTagName XMLHttpRequest UV_VERSION_PATCH %Y%m%d_%H%M%S 0.3333333333333333 zhangxiaoqiang \
            report_2026_Q4 2019 2020 2021 2022 that were with some base64-encoded dummy-API_TOKEN-value ubuntu-22.04 Lint/UselessAssignment i18n-en_US";
        assert_eq!(tokens(plain), [""; 0]);
    }
}
