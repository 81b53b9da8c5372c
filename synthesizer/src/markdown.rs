//! Keeps a user's or a model's words as words, in Markdown, in an agent's loader and in a script.

use std::sync::LazyLock;

use regex::Regex;

/// What a loader replaces, even inside code.
static SUBSTITUTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(\d|ARGUMENTS|\{[A-Z])").expect("the pattern is valid"));
static INVISIBLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{Cf}\p{Cc}&&[^\n\t]]").expect("the pattern is valid"));

/// `text` on one line, with nothing invisible in it.
pub(crate) fn one_line(text: &str) -> String {
    INVISIBLE
        .replace_all(text, "")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// For a comment or a message of the script.
pub(crate) fn plain(text: &str) -> String {
    one_line(text)
        .replace(['`', '\\', '$'], "")
        .replace("shellcheck", "shell check")
        .replace("END_OF_USAGE", "")
}

/// Markdown in which only code spans mean anything.
pub(crate) fn inline(text: &str) -> String {
    let text = one_line(text);
    let paired = text.matches('`').count().is_multiple_of(2);
    let mut out = String::new();
    for (at, part) in text.split('`').enumerate() {
        let is_code = paired && at % 2 == 1 && !part.is_empty();
        // A loader runs !`command`.
        if is_code && !SUBSTITUTED.is_match(part) && !out.ends_with(['!', '`']) {
            out += &format!("`{part}`");
        } else {
            out.extend(part.chars().map(|c| match c {
                '$' => "&#36;".to_owned(),
                '<' => "&lt;".to_owned(),
                '[' | ']' | '\\' | '*' | '~' => format!("\\{c}"),
                c => c.to_string(),
            }));
        }
    }
    if out.starts_with(['#', '>', '-', '+', '=']) {
        format!("\\{out}")
    } else {
        out
    }
}

/// `text` as a sentence.
pub(crate) fn sentence(text: &str) -> String {
    let text = inline(text);
    if text.is_empty() || text.ends_with(['.', '!', '?', '。', '”']) {
        text
    } else {
        text + "."
    }
}

/// `text` as a code span. A dollar sign that a loader would act on becomes its wide twin, which reads the same.
pub(crate) fn code(text: &str) -> String {
    let text = one_line(text).replace('`', "'");
    format!("`{}`", SUBSTITUTED.replace_all(&text, "＄$1"))
}

/// Markdown as a cell of a table.
pub(crate) fn cell(markdown: &str) -> String {
    markdown.replace('|', "\\|")
}

/// Whether `text` can stand in a fenced block of SKILL.md as it is.
pub(crate) fn is_inert(text: &str) -> bool {
    !SUBSTITUTED.is_match(text) && !text.contains(['`', '\n']) && !INVISIBLE.is_match(text)
}

/// A fenced block that `text` cannot close.
pub(crate) fn block(language: &str, text: &str) -> String {
    let longest = text
        .split(|c| c != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}",
        INVISIBLE.replace_all(text, "").trim_end()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_loader_syntax_become_text() {
        assert_eq!(
            inline("use `-lm`,\n# not !`rm x`"),
            "use `-lm`, # not !rm x"
        );
        assert_eq!(
            inline("`awk $1` <b> [a](b)\u{202e}"),
            "awk &#36;1 &lt;b> \\[a\\](b)"
        );
        assert_eq!(inline("# one ` tick"), "\\# one  tick");
        assert_eq!(block("", "a\n```\nb"), "````\na\n```\nb\n````");
    }
}
