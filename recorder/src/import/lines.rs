//! The lines of a file, whatever they end with.

use std::io::{BufRead, Read};

use serde::de::DeserializeOwned;

use super::{Fault, LONGEST_LINE};

pub(super) struct Lines<R> {
    source: R,
    line: Vec<u8>,
    /// Of the line that was read last, from 1.
    pub(super) number: usize,
}

/// A line that should be JSON.
pub(super) enum Json<T> {
    Whole(T),
    /// The file ends within it.
    CutOff,
    Damaged(Fault),
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(source: R) -> Self {
        Self {
            source,
            line: Vec::new(),
            number: 0,
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<&[u8]>, Fault> {
        self.line.clear();
        self.number += 1;
        match self
            .source
            .by_ref()
            .take(LONGEST_LINE as u64)
            .read_until(b'\n', &mut self.line)?
        {
            0 => Ok(None),
            LONGEST_LINE => Err(Fault::LongLine(self.number)),
            _ => {
                let line = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
                Ok(Some(line.strip_suffix(b"\r").unwrap_or(line)))
            }
        }
    }

    /// The next line that is neither blank nor a `#` comment.
    pub(super) fn json<T: DeserializeOwned>(&mut self) -> Result<Option<Json<T>>, Fault> {
        if !self.skip_to_content()? {
            return Ok(None);
        }
        let (line, text) = (self.number, String::from_utf8_lossy(self.line.trim_ascii()));
        let parsed = serde_json::from_str(&text)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)));
        Ok(Some(match parsed {
            Ok(value) => Json::Whole(value),
            Err(error) if error.is_eof() && !self.skip_blanks()? => Json::CutOff,
            // The parser's own words may quote the line, and that may hold a secret.
            Err(error) => Json::Damaged(Fault::Damaged {
                line,
                why: format!("no record can be read at column {}", error.column()),
            }),
        }))
    }

    fn skip_to_content(&mut self) -> Result<bool, Fault> {
        while let Some(line) = self.next()? {
            if line
                .trim_ascii()
                .first()
                .is_some_and(|first| *first != b'#')
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether anything but blanks is left.
    fn skip_blanks(&mut self) -> Result<bool, Fault> {
        while let Some(&byte) = self.source.fill_buf()?.first() {
            if !byte.is_ascii_whitespace() {
                return Ok(true);
            }
            self.number += usize::from(byte == b'\n');
            self.source.consume(1);
        }
        Ok(false)
    }
}

/// JavaScript and Python write half a surrogate pair where they cut a string within an emoji.
pub(crate) fn without_lone_surrogates(text: &str) -> String {
    if !text.contains("\\u") {
        return text.to_owned();
    }
    static ESCAPE: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)")
            .expect("the pattern is valid")
    });
    ESCAPE
        .replace_all(text, |found: &regex::Captures| {
            found.get(1).map_or(&found[0], |_| "\u{fffd}").to_owned()
        })
        .into_owned()
}
