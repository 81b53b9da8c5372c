//! A Kubernetes object of the kind `Secret`, in which every entry of the data is one, whatever its name.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::cursor::Cursor;
use crate::secrets::{Candidate, built_in, names, values};

pub(super) fn find(text: &[u8], candidates: &mut Vec<Candidate>) {
    static KIND: LazyLock<Regex> = LazyLock::new(|| built_in(r#"kind"?: "?Secret"?,?\r?\n"#));
    static DATA: LazyLock<Regex> =
        LazyLock::new(|| built_in(r#"(?m)^([ -]*)"?(?:data|stringData)"?: ?\{?\r?\n"#));
    if !KIND.is_match(text) {
        return;
    }
    let mut start = 0;
    for end in memchr::memmem::find_iter(text, b"\n---")
        .map(|at| at + 1)
        .chain([text.len()])
    {
        let (document, offset) = (&text[start..end], std::mem::replace(&mut start, end));
        for data in KIND
            .is_match(document)
            .then(|| DATA.captures_iter(document))
            .into_iter()
            .flatten()
        {
            let mut at = offset + data.get_match().end();
            while let Some(next) = entry(&text[..end], at, data[1].len(), candidates) {
                at = next;
            }
        }
    }
}

/// Reads the line at `at` if it is indented by more than `indentation`, and gives the start of the next.
fn entry(
    text: &[u8],
    at: usize,
    indentation: usize,
    candidates: &mut Vec<Candidate>,
) -> Option<usize> {
    let mut cursor = Cursor::new(text, at);
    if cursor.take_while(|byte| byte == b' ').len() <= indentation {
        return None;
    }
    let name = cursor
        .quoted()
        .map_or_else(|| cursor.name(), |name| &text[name]);
    if cursor.eat(&[": "]) {
        let range = cursor.quoted().unwrap_or_else(|| cursor.line());
        let value = String::from_utf8_lossy(&text[range.clone()]);
        let convincing = value.len() >= 6
            && values::is_literal(&value)
            && !values::is_default_password(value.as_bytes());
        let variable = names::variable(&format!("secret_{}", String::from_utf8_lossy(name)));
        candidates.push(Candidate {
            range,
            kind: "entry of a Kubernetes secret",
            variable,
            convincing,
        });
    }
    memchr::memchr(b'\n', &text[at..]).map(|length| at + length + 1)
}
