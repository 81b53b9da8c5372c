//! An agent's writes and edits, as commands that any script can hold. An edit that does not fit
//! fails and changes nothing.

use std::fmt::Write;
use std::path::Path;

use common::shell::quote;

const REPLACE: &str = include_str!("replace.pl");
const REPLACE_LINES: &str = include_str!("replace-lines.pl");

/// Whole lines to replace, at their first place below the last hunk and below the line `after`.
#[derive(Debug, Default)]
pub(super) struct Hunk {
    pub(super) after: String,
    pub(super) old: String,
    pub(super) new: String,
    pub(super) is_at_end: bool,
}

/// What has to stand before a command that makes `path`.
pub(super) fn make_folder(path: &str) -> String {
    let folder = Path::new(path)
        .parent()
        .filter(|folder| folder.file_name().is_some());
    folder
        .map(|folder| format!("mkdir -p {} && ", quote(&folder.to_string_lossy())))
        .unwrap_or_default()
}

pub(crate) fn write(path: &str, content: &str) -> String {
    let (folder, file) = (make_folder(path), quote(path));
    if !content.ends_with('\n') {
        return format!("{folder}printf %s {} > {file}", quote(content));
    }
    let longest = content
        .lines()
        .filter(|line| line.trim_end_matches('_') == "EOF")
        .map(str::len)
        .max();
    let label = format!(
        "{:_<1$}",
        "EOF",
        longest
            .map_or(0, |longest| longest + 1)
            .min(u16::MAX.into())
    );
    format!("{folder}cat > {file} <<'{label}'\n{content}{label}")
}

pub(super) fn replace(path: &str, old: &str, new: &str, everywhere: bool) -> String {
    let program = REPLACE
        .trim_end()
        .replace("FLAGS", if everywhere { "g" } else { "" });
    format!(
        "OLD={} NEW={} perl -0777 -pi -e {} {}",
        quote(old),
        quote(new),
        quote(&program),
        quote(path)
    )
}

pub(super) fn replace_lines(path: &str, hunks: &[Hunk]) -> Option<String> {
    let mut variables = String::new();
    for (number, hunk) in (1..).zip(hunks) {
        // Lines that are added without any context go to the end.
        let end = if hunk.is_at_end || (hunk.old.is_empty() && !hunk.new.is_empty()) {
            "1"
        } else {
            ""
        };
        for (name, value) in [
            ("AFTER", &*hunk.after),
            ("OLD", &hunk.old),
            ("END", end),
            ("NEW", &hunk.new),
        ] {
            if !value.is_empty() || name == "NEW" {
                // Writing to a String cannot fail.
                let _ = write!(variables, "{name}{number}={} ", quote(value));
            }
        }
    }
    (!hunks.is_empty()).then(|| {
        format!(
            "{variables}perl -0777 -pi -e {} {}",
            quote(REPLACE_LINES.trim_end()),
            quote(path)
        )
    })
}
