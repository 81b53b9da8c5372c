//! A text file's lines, sections and places. `places.awk` reads a file by the same rules when the skill runs.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::tokens::Shape;

static CLOSER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[ \t]*([\])}]|</|(end|fi|done|esac)([^A-Za-z0-9_]|$))").expect("a valid pattern")
});
const PROSE_ENDINGS: [&str; 6] = [".md", ".markdown", ".mdx", ".adoc", ".rst", ".txt"];

/// Where a token stands, in words that are still true after the file has moved on.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// The lines that open its sections, the outermost first.
    pub(crate) sections: Vec<String>,
    pub(crate) lead: Context,
    pub(crate) shape: Shape,
    pub(crate) tail: Context,
}

/// The text on one side of a token.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Context {
    pub(crate) text: String,
    /// It reaches the start or the end of the line.
    pub(crate) is_whole: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Spot {
    pub(crate) line: usize,
    pub(crate) range: Range<usize>,
}

pub(crate) struct Document {
    /// Without line ends.
    pub(crate) lines: Vec<String>,
    is_prose: bool,
    /// The numbers of the lines that have each trimmed text, and of those that have each word.
    same: HashMap<String, Vec<usize>>,
    with_word: HashMap<String, Vec<usize>>,
    /// For each line, the last that belongs to it, and the line whose section it is in.
    body_ends: Vec<usize>,
    parents: Vec<Option<usize>>,
}

impl Context {
    pub(crate) fn new(text: &str, is_whole: bool) -> Self {
        let text = text.to_owned();
        Self { text, is_whole }
    }
}

impl Place {
    /// The length of the token with which `rest` begins, if the tail follows it.
    pub(crate) fn token_length(&self, rest: &str) -> Option<usize> {
        let tail = &self.tail;
        let length = match &self.shape {
            Shape::Exactly(text) => rest.starts_with(text).then_some(text.len())?,
            Shape::Text | Shape::Word => {
                let token = match tail.is_whole {
                    true => rest.strip_suffix(&tail.text)?,
                    false => &rest[..rest.find(&tail.text)?],
                };
                let is_split = self.shape == Shape::Word && token.contains([' ', '\t']);
                let fits = !token.is_empty() && !token.starts_with([' ', '\t']) && !is_split;
                fits.then_some(token.len())?
            }
            shape => shape.length_in(rest)?,
        };
        let (token, after) = rest.split_at(length);
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let is_digit = |c: char| c.is_ascii_digit();
        let has_decimals = after
            .strip_prefix('.')
            .is_some_and(|it| it.starts_with(is_digit));
        let goes_on = token.ends_with(in_word) && after.starts_with(in_word)
            || token.ends_with(is_digit) && has_decimals;
        let fits = match tail.is_whole {
            true => after == tail.text,
            false => after.starts_with(&tail.text) && !(tail.text.is_empty() && goes_on),
        };
        fits.then_some(length)
    }
}

pub(crate) fn trimmed(line: &str) -> &str {
    line.trim_matches([' ', '\t'])
}

/// A heading is the same at any level.
fn key(line: &str) -> &str {
    let line = trimmed(line);
    let marks = line.len() - line.trim_start_matches('#').len();
    &line[marks.saturating_sub(1)..]
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

impl Document {
    pub(crate) fn new(name: &str, text: &str) -> Self {
        let name = name.to_lowercase();
        let mut document = Self {
            lines: common::text::normalise(text)
                .lines()
                .map(str::to_owned)
                .collect(),
            is_prose: PROSE_ENDINGS.iter().any(|ending| name.ends_with(ending)),
            same: HashMap::new(),
            with_word: HashMap::new(),
            body_ends: Vec::new(),
            parents: Vec::new(),
        };
        let mut open: Vec<usize> = Vec::new();
        for at in 0..document.lines.len() {
            let line = &document.lines[at];
            document
                .same
                .entry(key(line).to_owned())
                .or_default()
                .push(at);
            for word in words(line).filter(|word| !word.is_empty()) {
                let lines = document.with_word.entry(word.to_owned()).or_default();
                lines.extend((lines.last() != Some(&at)).then_some(at));
            }
            open.retain(|&opener| at <= document.body_ends[opener]);
            document.parents.push(open.last().copied());
            document.body_ends.push(document.find_body_end(at));
            open.push(at);
        }
        document
    }

    pub(crate) fn token(&self, spot: &Spot) -> &str {
        &self.lines[spot.line][spot.range.clone()]
    }

    pub(crate) fn has_line(&self, line: &str) -> bool {
        self.same.contains_key(key(line))
    }

    pub(crate) fn is_blank(&self, at: usize) -> bool {
        trimmed(&self.lines[at]).is_empty()
    }

    fn indent(&self, at: usize) -> usize {
        self.lines[at].len() - self.lines[at].trim_start_matches([' ', '\t']).len()
    }

    fn opens(&self, at: usize) -> bool {
        trimmed(&self.lines[at]).ends_with(['[', '(', '{'])
    }

    /// The level of a heading. Outside prose, a `[header]` is one.
    pub(crate) fn level(&self, at: usize) -> Option<usize> {
        let line = &self.lines[at];
        if !self.is_prose {
            return (line.starts_with('[') && trimmed(line).ends_with(']')).then_some(1);
        }
        let (marks, _) = line.split_once(' ')?;
        let is_all = |mark| !marks.is_empty() && marks.chars().all(|c| c == mark);
        (is_all('#') || is_all('=')).then_some(marks.len())
    }

    pub(crate) fn is_heading(&self, at: usize) -> bool {
        self.is_prose && self.level(at).is_some()
    }

    /// What stands below a heading, is indented further, or is inside a bracket belongs to its line.
    fn find_body_end(&self, at: usize) -> usize {
        let mut later = (at + 1..self.lines.len())
            .filter(|&next| !self.is_blank(next))
            .peekable();
        if let Some(own) = self.level(at) {
            let is_inside = |&next: &usize| self.level(next).is_none_or(|level| level > own);
            return later.take_while(is_inside).last().unwrap_or(at);
        } else if self.is_blank(at) {
            return at;
        }
        let own = self.indent(at);
        let is_dash = |at: usize| self.lines[at][own..].starts_with("- ");
        let is_level = later.peek().is_some_and(|&next| self.indent(next) == own);
        let is_flat = is_level && self.opens(at);
        let has_dashes = is_level && self.lines[at].ends_with(':') && !is_dash(at);
        let is_inside = |&next: &usize| match self.indent(next) {
            indent if indent != own => indent > own,
            _ => is_flat && !CLOSER.is_match(&self.lines[next]) || has_dashes && is_dash(next),
        };
        later.take_while(is_inside).last().unwrap_or(at)
    }

    /// The last line of the entry that begins at `at`, with the line that closes it.
    pub(crate) fn entry_end(&self, at: usize) -> usize {
        let last = self.body_ends[at];
        let may_close = self.level(at).is_none() && (last > at || self.opens(at));
        let is_closed = self
            .lines
            .get(last + 1)
            .is_some_and(|next| CLOSER.is_match(next))
            && self.indent(last + 1) == self.indent(at);
        last + usize::from(may_close && is_closed)
    }

    /// The lines below `at`. One with no body, such as `name = "x"`, stands for the rest of its paragraph.
    fn scope(&self, at: usize) -> Range<usize> {
        if self.body_ends[at] > at || self.level(at).is_some() {
            return at + 1..self.body_ends[at] + 1;
        }
        let goes_on = |&next: &usize| {
            !self.is_blank(next)
                && self.level(next).is_none()
                && self.indent(next) >= self.indent(at)
        };
        at + 1..at + 1 + (at + 1..self.lines.len()).take_while(goes_on).count()
    }

    /// The lines that open the sections around `at`, the nearest first.
    pub(crate) fn openers(&self, at: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parents[at], |&opener| self.parents[opener])
    }

    /// The few lines right above `at` that may name the record which it is a part of.
    pub(crate) fn labels(&self, at: usize) -> impl Iterator<Item = usize> {
        let is_sibling =
            move |&above: &usize| !self.is_blank(above) && self.parents[above] == self.parents[at];
        (at.saturating_sub(3)..at).rev().take_while(is_sibling)
    }

    fn stretches(&self, sections: &[String]) -> Vec<Range<usize>> {
        let mut stretches = Vec::from_iter(Some(0..self.lines.len()));
        for section in sections {
            let mut inner: Vec<Range<usize>> = Vec::new();
            for &at in self.same.get(key(section)).into_iter().flatten() {
                if is_within(at, &stretches) && !is_within(at, &inner) {
                    inner.push(self.scope(at));
                }
            }
            stretches = inner;
        }
        stretches
    }

    pub(crate) fn find(&self, place: &Place) -> Vec<Spot> {
        let stretches = self.stretches(&place.sections);
        // A word at an open end may be part of a longer one.
        let mut whole_words = words(&place.lead.text)
            .skip(usize::from(!place.lead.is_whole))
            .collect::<Vec<_>>();
        whole_words.pop();
        let size: usize = stretches.iter().map(ExactSizeIterator::len).sum();
        let rarest = whole_words
            .into_iter()
            .filter(|word| !word.is_empty())
            .map(|word| self.with_word.get(word).map_or(&[][..], Vec::as_slice))
            .min_by_key(|lines| lines.len());
        let lines: Vec<usize> = match rarest.filter(|lines| lines.len() < size) {
            Some(lines) => lines
                .iter()
                .copied()
                .filter(|&at| is_within(at, &stretches))
                .collect(),
            None => stretches.into_iter().flatten().collect(),
        };
        let mut spots = Vec::new();
        for line in lines {
            let text = &self.lines[line];
            let starts = text.match_indices(&place.lead.text).map(|(at, _)| at);
            for at in starts.take_while(|&at| at == 0 || !place.lead.is_whole) {
                let start = at + place.lead.text.len();
                let range = place
                    .token_length(&text[start..])
                    .map(|length| start..start + length);
                spots.extend(range.map(|range| Spot { line, range }));
            }
        }
        spots
    }
}

/// `stretches` are in order.
fn is_within(at: usize, stretches: &[Range<usize>]) -> bool {
    let next = stretches.partition_point(|stretch| stretch.end <= at);
    stretches
        .get(next)
        .is_some_and(|stretch| stretch.contains(&at))
}
