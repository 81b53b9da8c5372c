//! Finding a value in a parsed command, and putting a variable or another value in its place.

use std::ops::Range;

use super::{Parsed, Quoting, Word};

/// What may stand next to a value for it to count as that value, and not as part of a longer one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Edge {
    File,
    /// As a file, but a path may go on below it.
    Folder,
    /// The name of a file without its folder and ending.
    Stem,
    Number,
    /// As a number, but it may follow a `v`.
    Version,
    Text,
    Anywhere,
}

/// One place where a value stands.
#[derive(Debug, Clone)]
pub(crate) struct Site<'a> {
    pub(crate) word: &'a Word,
    pub(crate) range: Range<usize>,
    /// None when the value is the whole word, however that is quoted.
    pub(crate) quoting: Option<Quoting>,
    /// It is written as a pattern, with `\.` for each dot.
    escaped: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Insert<'a> {
    /// What goes between `${` and `}`.
    Variable(&'a str),
    Value(&'a str),
}

/// `text` as one shell word, quoted only if it has to be.
pub(crate) fn quote(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "_-./:,+%@=".contains(c);
    match text.strip_prefix("~/") {
        Some(rest) => format!("~/{}", quote(rest)),
        None if !text.is_empty() && text.chars().all(plain) => text.to_owned(),
        None => format!("'{}'", text.replace('\'', r"'\''")),
    }
}

/// `text` as it is written between double quotes.
pub(crate) fn double_quoted(text: &str) -> String {
    escape(text, "\\$`\"")
}

/// The word that expands to a variable's value.
pub(crate) fn variable(name: &str) -> String {
    format!("\"{}\"", expansion(name, None))
}

fn escape(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn expansion(name: &str, next: Option<char>) -> String {
    let word = |c: char| c.is_alphanumeric() || c == '_';
    if name.chars().all(word) && !next.is_some_and(|c| word(c) || c == '[') {
        format!("${name}")
    } else {
        format!("${{{name}}}")
    }
}

impl Edge {
    /// Where `value` stands in plain text.
    pub(crate) fn matches(self, text: &str, value: &str) -> impl Iterator<Item = Range<usize>> {
        let found = text.match_indices(value).map(|(at, value)| at..at + value.len());
        found.filter(move |range| self.fits(&text[..range.start], &text[range.end..]))
    }

    fn fits(self, before: &str, after: &str) -> bool {
        let word = |c: char| c.is_alphanumeric() || c == '_';
        let dotted = |c: char| word(c) || c == '.' || c == '-';
        let continues = |test: fn(char) -> bool| after.strip_prefix('.').is_some_and(|rest| rest.starts_with(test));
        match self {
            Self::File | Self::Folder => {
                let before = before.strip_suffix("./").unwrap_or(before);
                !before.ends_with(|c| dotted(c) || "/$*~".contains(c))
                    && !after.starts_with(|c| word(c) || "-*".contains(c) || (c == '/' && self == Self::File))
                    && !continues(char::is_alphanumeric)
            }
            Self::Anywhere => true,
            Self::Stem => !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric),
            Self::Text => !before.ends_with(|c| word(c) || c == '$') && !after.starts_with(word),
            Self::Number | Self::Version => {
                let before = before.strip_suffix('v').filter(|_| self == Self::Version).unwrap_or(before);
                !before.ends_with(|c| word(c) || ".$\\".contains(c))
                    && !after.starts_with(word)
                    && !continues(|c| c.is_ascii_digit())
            }
        }
    }
}

/// Every place in `text`, which `parsed` was read from, where `value` stands.
pub(crate) fn sites<'a>(text: &str, parsed: &'a Parsed, value: &str, edge: Edge) -> Vec<Site<'a>> {
    let pattern = value.replace('.', r"\.");
    let is_path = matches!(edge, Edge::File | Edge::Folder);
    let mut found = Vec::new();
    for word in &parsed.words {
        let bare = |text: &'a str| text.strip_prefix("./").filter(|_| is_path).unwrap_or(text);
        if word.value().map(bare) == Some(value) {
            found.push(Site { word, range: word.range.clone(), quoting: None, escaped: false });
            continue;
        }
        for piece in &word.pieces {
            let Some(written) = text.get(piece.range.clone()) else { continue };
            let spellings = [(value, false), (&pattern, true)];
            for (spelling, escaped) in spellings.into_iter().take(if edge == Edge::Version { 2 } else { 1 }) {
                for (at, _) in written.match_indices(spelling) {
                    let mut range = piece.range.start + at..piece.range.start + at + spelling.len();
                    let before = text[word.range.start..range.start].trim_end_matches('"');
                    let glued = is_path && at == 0 && before.ends_with(['}', ')']);
                    if edge.fits(before, &text[range.end..word.range.end]) && !glued {
                        range.start -= if is_path && written[..at].ends_with("./") { 2 } else { 0 };
                        found.push(Site { word, range, quoting: Some(piece.quoting), escaped });
                    }
                }
            }
        }
    }
    found
}

/// `text` with `insert` at each of `sites`.
pub(crate) fn replace(text: &str, sites: &[Site], insert: Insert) -> String {
    let mut edits = Vec::new();
    for group in sites.chunk_by(|a, b| a.word.range == b.word.range) {
        let word = group[0].word;
        match (insert, group[0].quoting) {
            (Insert::Value(value), _) => {
                edits.extend(group.iter().map(|site| (site.range.clone(), spelled(value, site))))
            }
            (Insert::Variable(name), None) => edits.push((word.range.clone(), variable(name))),
            (Insert::Variable(name), Some(Quoting::QuotedHeredoc)) => {
                // The body has to expand now, so all that was literal in it is escaped.
                let Some(delimiter) = word.delimiter.clone() else { continue };
                edits.push((delimiter.clone(), text[delimiter].replace(['\'', '"', '\\'], "")));
                edits.push((word.range.clone(), interpolate(text, word.range.clone(), group, name, "\\$`")));
            }
            (Insert::Variable(name), Some(_)) => match readable_span(text, word) {
                Some(span) => {
                    edits.push((word.range.clone(), format!("\"{}\"", interpolate(text, span, group, name, ""))))
                }
                None => edits.extend(group.iter().map(|site| spliced_variable(text, site, name))),
            },
        }
    }
    splice(text, edits)
}

/// The text of a word that means the same between double quotes, where it reads better than spliced quotes.
fn readable_span(text: &str, word: &Word) -> Option<Range<usize>> {
    let [piece] = word.pieces.as_slice() else { return None };
    let written = &text[piece.range.clone()];
    let same = match piece.quoting {
        Quoting::Bare => piece.range == word.range && !word.glob && !written.contains('='),
        Quoting::Single => piece.range.len() + 2 == word.range.len() && !written.contains(['$', '`', '"', '\\', '!']),
        _ => false,
    };
    same.then(|| piece.range.clone())
}

fn reference(site: &Site, name: &str, next: Option<char>) -> String {
    if site.escaped { format!(r"${{{name}//./\\.}}") } else { expansion(name, next) }
}

fn interpolate(text: &str, span: Range<usize>, sites: &[Site], name: &str, special: &str) -> String {
    let mut sites: Vec<&Site> = sites.iter().collect();
    sites.sort_by_key(|site| site.range.start);
    let (mut out, mut at) = (String::new(), span.start);
    for site in sites {
        out += &escape(text.get(at..site.range.start).unwrap_or_default(), special);
        out += &reference(site, name, text[site.range.end..span.end].chars().next());
        at = site.range.end;
    }
    out + &escape(&text[at..span.end], special)
}

fn spliced_variable(text: &str, site: &Site, name: &str) -> (Range<usize>, String) {
    let mut range = site.range.clone();
    let quoted = format!("\"{}\"", reference(site, name, None));
    let replacement = match site.quoting {
        Some(Quoting::Single) => {
            let piece = site.word.pieces.iter().find(|piece| piece.range.contains(&range.start));
            let (first, last) =
                piece.map_or((false, false), |p| (p.range.start == range.start, p.range.end == range.end));
            range = range.start - usize::from(first)..range.end + usize::from(last);
            format!("{}{quoted}{}", if first { "" } else { "'" }, if last { "" } else { "'" })
        }
        Some(Quoting::Bare) => quoted,
        _ => reference(site, name, text[range.end..].chars().next()),
    };
    (range, replacement)
}

fn spelled(value: &str, site: &Site) -> String {
    let value = if site.escaped { value.replace('.', r"\.") } else { value.to_owned() };
    match site.quoting {
        None | Some(Quoting::Bare) => quote(&value),
        Some(Quoting::Single) => value.replace('\'', r"'\''"),
        Some(Quoting::Double) => double_quoted(&value),
        Some(Quoting::Heredoc) => escape(&value, "\\$`"),
        Some(Quoting::QuotedHeredoc) => value,
    }
}

/// `text` with each range replaced. Of two that overlap, the first is taken.
pub(crate) fn splice(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| range.start);
    let (mut out, mut at) = (String::new(), 0);
    for (range, replacement) in edits {
        if let Some(kept) = text.get(at..range.start) {
            out += kept;
            out += &replacement;
            at = range.end;
        }
    }
    out + &text[at..]
}
