//! Putting a variable or another value into a parsed command, in the quoting that stands there.

use std::ops::Range;

use super::{Line, Quoting, Site, Word};

/// A range of a line, and the text that takes its place.
pub type Splice = (Range<usize>, String);

#[derive(Debug, Clone)]
pub enum Insert {
    Variable(String),
    /// What goes between `$(` and `)`.
    Output(String),
    Text(String),
}

/// `text` as one shell word. A leading `~/` still stands for the home folder.
pub fn quote(text: &str) -> String {
    match text.strip_prefix("~/") {
        Some(rest) => format!("~/{}", common::shell::quote(rest)),
        None => common::shell::quote(text),
    }
}

/// `text` as it is written between double quotes.
pub fn double_quoted(text: &str) -> String {
    escape(text, "\\$`\"")
}

/// The word that expands to a variable's value.
pub fn variable(name: &str) -> String {
    format!("\"${name}\"")
}

fn escape(text: &str, special: &str) -> String {
    text.chars()
        .flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c]))
        .collect()
}

impl Insert {
    /// As it is written between double quotes, before the character `next`.
    fn expansion(&self, next: Option<char>) -> String {
        match self {
            Self::Variable(name)
                if next.is_some_and(|c| c.is_alphanumeric() || "_[".contains(c)) =>
            {
                format!("${{{name}}}")
            }
            Self::Variable(name) => format!("${name}"),
            Self::Output(command) => format!("$({command})"),
            Self::Text(text) => double_quoted(text),
        }
    }
}

/// The splices that put each insert at its site of `line`. No two sites may overlap.
pub fn filled(line: &Line, mut inserts: Vec<(Site, Insert)>) -> Vec<Splice> {
    let text = &line.text;
    inserts.sort_by_key(|(site, _)| (site.word.range.start, site.word.range.end, site.range.start));
    let mut splices = Vec::new();
    for group in inserts.chunk_by(|(a, _), (b, _)| a.word.range == b.word.range) {
        let word = group[0].0.word;
        let expands = group
            .iter()
            .any(|(_, insert)| !matches!(insert, Insert::Text(_)));
        match (
            group[0].0.quoting,
            &word.delimiter,
            readable_span(text, word),
        ) {
            (Some(Quoting::QuotedHeredoc), Some(delimiter), _) if expands => {
                // The body has to expand now, so all that was literal in it is escaped.
                splices.push((
                    delimiter.clone(),
                    text[delimiter.clone()].replace(['\'', '"', '\\'], ""),
                ));
                splices.push((
                    word.range.clone(),
                    interpolated(text, word.range.clone(), group),
                ));
            }
            (Some(_), _, Some(span)) if expands => {
                splices.push((
                    word.range.clone(),
                    format!("\"{}\"", interpolated(text, span, group)),
                ));
            }
            _ => splices.extend(
                group
                    .iter()
                    .map(|(site, insert)| in_place(text, site, insert)),
            ),
        }
    }
    splices
}

/// The text of a word that means the same between double quotes, where it reads better than spliced
/// quotes.
fn readable_span(text: &str, word: &Word) -> Option<Range<usize>> {
    let [piece] = word.pieces.as_slice() else {
        return None;
    };
    let written = &text[piece.range.clone()];
    let same = match piece.quoting {
        Quoting::Bare => {
            piece.range == word.range && !word.glob && !written.contains(['=', '$', '\\'])
        }
        Quoting::Single => {
            piece.range.len() + 2 == word.range.len()
                && !written.contains(['$', '`', '"', '\\', '!'])
        }
        _ => false,
    };
    same.then(|| piece.range.clone())
}

fn interpolated(text: &str, span: Range<usize>, group: &[(Site, Insert)]) -> String {
    let (mut out, mut at) = (String::new(), span.start);
    for (site, insert) in group {
        out += &escape(text.get(at..site.range.start).unwrap_or_default(), "\\$`");
        out += &insert.expansion(text[site.range.end..span.end].chars().next());
        at = site.range.end;
    }
    out + &escape(&text[at..span.end], "\\$`")
}

fn in_place(text: &str, site: &Site, insert: &Insert) -> Splice {
    let mut range = site.range.clone();
    let quoted = format!("\"{}\"", insert.expansion(None));
    let replacement = match (insert, site.quoting) {
        (Insert::Text(value), None | Some(Quoting::Bare)) => quote(value),
        (Insert::Text(value), Some(Quoting::Single)) => common::shell::in_single_quotes(value),
        (Insert::Text(value), Some(Quoting::Heredoc)) => escape(value, "\\$`"),
        (Insert::Text(value), Some(Quoting::QuotedHeredoc)) => value.clone(),
        (_, None | Some(Quoting::Bare)) => quoted,
        (_, Some(Quoting::Single)) => {
            // At an end of the quoted text, its quote moves and no empty pair is left.
            let piece = site
                .word
                .pieces
                .iter()
                .find(|piece| piece.range.contains(&range.start));
            let (first, last) = piece.map_or((false, false), |p| {
                (p.range.start == range.start, p.range.end == range.end)
            });
            range = range.start - usize::from(first)..range.end + usize::from(last);
            format!(
                "{}{quoted}{}",
                if first { "" } else { "'" },
                if last { "" } else { "'" }
            )
        }
        _ => insert.expansion(text[range.end..].chars().next()),
    };
    (range, replacement)
}

/// `text` with each range replaced. Of two that overlap, the first is taken; an insertion goes
/// before a replacement.
pub fn splice(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, !range.is_empty()));
    let (mut out, mut at) = (String::new(), 0);
    for (range, replacement) in splices {
        if let Some(kept) = text.get(at..range.start) {
            out += kept;
            out += &replacement;
            at = range.end;
        }
    }
    out + &text[at..]
}
