//! Cookies and signed URLs. Their names vary from site to site, so the value must look generated.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::cursor::Cursor;
use crate::secrets::{Candidate, built_in, values};

pub(super) fn find(text: &[u8], candidates: &mut Vec<Candidate>) {
    static COOKIES: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r#"(?:[Cc]ookies?["']?(?: ?[:=]|,)|--cookie| -b) ?["']?[\w.-]+="#)
    });
    // A line of a cookie jar ends in the secure flag, the expiry, the name and the value.
    static JAR: LazyLock<Regex> =
        LazyLock::new(|| built_in(r"\t(?:TRUE|FALSE)\t\d+\t[^\t\n]+\t(\S+)"));
    static SIGNATURE: LazyLock<Regex> = LazyLock::new(|| {
        built_in(
            r"(?:[?&]|&amp;|\\u0026)(?i:[\w-]{0,20}signature|sig|hmac|key|code|ticket)=([\w%.~+/-]{16,}=*)",
        )
    });
    let mut add = |range: Range<usize>, kind, variable: &str| {
        let value = String::from_utf8_lossy(&text[range.clone()]);
        let convincing = values::is_generated(&value) && values::is_literal(&value);
        candidates.push(Candidate {
            range,
            kind,
            variable: variable.to_owned(),
            convincing,
        });
    };
    for found in COOKIES.find_iter(text) {
        let mut cursor = Cursor::new(text, found.end());
        loop {
            add(cursor.scalar(), "cookie", "COOKIE");
            if !(cursor.eat(&["; ", ";"]) && !cursor.name().is_empty() && cursor.eat(&["="])) {
                break;
            }
        }
    }
    for (pattern, kind, variable) in [
        (&JAR, "cookie", "COOKIE"),
        (&SIGNATURE, "signature of a URL", "URL_SIGNATURE"),
    ] {
        pattern
            .captures_iter(text)
            .filter_map(|found| found.get(1))
            .for_each(|value| add(value.range(), kind, variable));
    }
}
