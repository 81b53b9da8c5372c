//! Finds the value that belongs to a name, whichever way the two are written.

use std::ops::Range;

use super::cursor::{Cursor, is_name};
use super::{Context, candidate, stems};
use crate::secrets::names::{self, Name};
use crate::secrets::{Candidate, values};

const LONGEST_NAME: usize = 80;
/// How far a name's value may lie from it when they are two fields of one record.
const LONGEST_RECORD: usize = 300;

type Value = (Range<usize>, Context);

/// One occurrence of a name.
struct Site<'a> {
    text: &'a [u8],
    start: usize,
    end: usize,
}

pub(super) fn find(text: &[u8], candidates: &mut Vec<Candidate>) {
    let mut covered = 0;
    for found in stems(text).filter(|found| found.len() <= LONGEST_NAME) {
        let site = Site {
            text,
            start: found.start - name_ending(&text[..found.start]).len(),
            end: found.end,
        };
        let name = site.name();
        if let Some(range) = site
            .in_login_pair()
            .filter(|_| ends_with_any(name.as_bytes(), &["auth", "credential", "credentials"]))
        {
            candidates.extend(candidate(text, "PASSWORD", range, Context::Loose));
        }
        if site.start < covered
            || names::classify(&name) < Name::Doubtful
            || values::holds_dummy(name.as_bytes())
        {
            continue;
        }
        let value = site
            .in_element()
            .or_else(|| site.in_sibling_field())
            .or_else(|| site.assigned())
            .or_else(|| site.next_word());
        if let Some(found) =
            value.and_then(|(range, context)| candidate(text, &name, range, context))
        {
            covered = if found.convincing {
                found.range.end
            } else {
                covered
            };
            candidates.push(found);
        }
    }
}

fn name_ending(text: &[u8]) -> &[u8] {
    &text[text.len()
        - text
            .iter()
            .rev()
            .take(LONGEST_NAME)
            .take_while(|&&byte| is_name(byte))
            .count()..]
}

fn without_quote(text: &[u8]) -> &[u8] {
    match text {
        [rest @ .., b'\\', b'"'] | [rest @ .., b'"' | b'\''] => rest,
        _ => text,
    }
}

fn ends_with_any(name: &[u8], endings: &[&str]) -> bool {
    endings.iter().any(|ending| {
        name.len()
            .checked_sub(ending.len())
            .is_some_and(|at| name[at..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}

/// Whether a field of this name holds the name of a setting, as in `name: DB_PASSWORD`.
fn is_label(field: &[u8]) -> bool {
    ends_with_any(field, &["name", "key", "variable"])
}

impl Site<'_> {
    fn before(&self) -> &[u8] {
        &self.text[self.start.saturating_sub(LONGEST_RECORD)..self.start]
    }

    /// The name, with the word before it where the two are one, as in `API Key`.
    fn name(&self) -> String {
        let is_bare_key = self.text[self.start..self.end].eq_ignore_ascii_case(b"key");
        let qualifier = self
            .before()
            .strip_suffix(b" ")
            .filter(|_| is_bare_key)
            .map(name_ending);
        let start = self.start - qualifier.map_or(0, |qualifier| qualifier.len() + 1);
        String::from_utf8_lossy(&self.text[start..self.end]).into_owned()
    }

    /// What stands before the name on its line, without indentation and the name's own quote.
    fn line_before(&self) -> &[u8] {
        let line = self
            .before()
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        without_quote(common::text::strip_bom_bytes(line)).trim_ascii()
    }

    /// Just after the name and its closing quote.
    fn after(&self) -> Cursor<'_> {
        let mut cursor = Cursor::new(self.text, self.end);
        cursor.eat(&["\\\"", "\"", "'"]);
        cursor
    }

    fn is_in_tag(&self) -> bool {
        self.before()
            .iter()
            .rposition(|byte| b"<>".contains(byte))
            .is_some_and(|at| matches!(self.before()[at..], [b'<', first, ..] if first.is_ascii_alphabetic()))
    }

    /// `<password>VALUE</password>`
    fn in_element(&self) -> Option<Value> {
        let before = self
            .before()
            .strip_suffix(b":")
            .map_or(self.before(), |rest| {
                &rest[..rest.len() - name_ending(rest).len()]
            });
        before
            .ends_with(b"<")
            .then(|| self.text_of_own_element())
            .flatten()
    }

    fn text_of_own_element(&self) -> Option<Value> {
        let mut cursor = self.after();
        let attributes = cursor.take_while(|byte| !b"<>".contains(&byte));
        let is_open = cursor.eat(&[">"]) && !self.text[attributes].ends_with(b"/");
        Some((cursor.element_text().filter(|_| is_open)?, Context::Field))
    }

    /// `name: DB_PASSWORD` with `value: VALUE` beside it, in YAML, JSON, XML or HCL; or `"password": {"value": VALUE}`.
    fn in_sibling_field(&self) -> Option<Value> {
        let before = without_quote(self.before()).trim_ascii_end();
        let (field, separator) = match before {
            [field @ .., separator @ (b':' | b'=' | b'>')] => {
                (without_quote(field.trim_ascii_end()), *separator)
            }
            _ => (before, b' '),
        };
        let mut after = self.after();
        after.eat(&[":"]);
        after.blanks();
        let opens_record = after.eat(&["{"]);
        let is_labelled = separator != b' ' && is_label(name_ending(field));
        if !opens_record && !is_labelled {
            return None;
        }
        let in_earlier_field = || {
            let begins_record =
                |at: &usize| matches!(self.before()[*at..], [b'{' | b'<', ..] | [b'-', b' ', ..]);
            let start = (0..self.before().len())
                .rfind(begins_record)
                .filter(|_| is_labelled && separator != b'>')?;
            value_field(self.text, self.start - self.before().len() + start + 1)
        };
        let own_text = || {
            self.is_in_tag()
                .then(|| self.text_of_own_element())
                .flatten()
        };
        value_field(self.text, after.at)
            .or_else(in_earlier_field)
            .map(|range| (range, Context::Field))
            .or_else(own_text)
    }

    /// `NAME = VALUE` in a settings file or a program, and `define("NAME", VALUE)`.
    fn assigned(&self) -> Option<Value> {
        let mut cursor = self.after();
        let is_quoted = cursor.at > self.end;
        cursor.eat(&["]"]);
        cursor.blanks();
        skip_type_or_number(&mut cursor);
        let is_argument =
            (is_quoted && self.line_before().ends_with(b"(")) || self.before().ends_with(b" :");
        let is_default = self.before().ends_with(b"${") && cursor.eat(&[":-", ":=", "-"]);
        let is_assigned =
            !cursor.eat(&["==", "::"]) && cursor.eat(&["=>", ":=", "?=", "=", ":", "||", "??"]);
        if !(is_default || is_assigned || (is_argument && cursor.eat(&[","]))) {
            return None;
        }
        let is_spaced = cursor.blanks();
        let starts_line = matches!(self.line_before(), b"" | b"-" | b"export");
        let is_field = is_default
            || self.is_in_tag()
            || (is_quoted && matches!(self.line_before().last(), Some(b'{' | b',')))
            || (!is_spaced && matches!(self.before().last(), Some(b';' | b'&' | b'?')));
        if starts_line
            && self.text[self.end..cursor.at]
                .trim_ascii_end()
                .ends_with(b":")
        {
            skip_to_yaml_scalar(&mut cursor, self.indentation())?;
        }
        let context = if starts_line || is_field {
            Context::Field
        } else {
            Context::Loose
        };
        if let Some(range) = cursor.quoted() {
            return Some((range, context));
        }
        let range = if starts_line {
            cursor.line()
        } else {
            cursor.scalar()
        };
        let value = String::from_utf8_lossy(&self.text[range.clone()]);
        let is_expression = values::is_code(&value) || value.ends_with([',', ';']);
        let may_be_bare = starts_line || is_field || !is_spaced || values::is_generated(&value);
        (may_be_bare && !is_expression).then_some((range, context))
    }

    /// `auth=("USER", "VALUE")` and `Credential("USER", "VALUE")`
    fn in_login_pair(&self) -> Option<Range<usize>> {
        let mut cursor = Cursor::new(self.text, self.end);
        cursor
            .eat(&["=(", " = (", "("])
            .then(|| cursor.quoted())??;
        cursor
            .eat(&[", ", ","])
            .then(|| cursor.quoted())?
            .filter(|_| cursor.eat(&[")"]))
    }

    fn indentation(&self) -> usize {
        self.before()
            .iter()
            .rev()
            .take_while(|&&byte| byte != b'\n')
            .count()
    }

    /// `--password VALUE`, and a line such as `ENV DB_PASSWORD VALUE` or `Your password is VALUE`.
    fn next_word(&self) -> Option<Value> {
        let mut cursor = self.after();
        let is_flag = self.text[self.start..].starts_with(b"--");
        let is_listed = is_flag && cursor.eat(&[","]);
        if !cursor.blanks() && !is_listed {
            return None;
        }
        cursor.eat(&["is: ", "is "]);
        let is_quoted = matches!(cursor.rest(), [b'"' | b'\'', ..]);
        let range = cursor.scalar();
        cursor.eat(&[";", ")"]);
        let is_code =
            !is_quoted && values::is_code(&String::from_utf8_lossy(&self.text[range.clone()]));
        (!is_code && (is_flag || cursor.ends_line())).then_some((range, Context::Loose))
    }
}

/// Passes over `: str` or ` string` before `=`, and over the number in `Key 1:`.
fn skip_type_or_number(cursor: &mut Cursor) {
    let mut ahead = *cursor;
    ahead.eat(&[": "]);
    ahead.eat(&["&'static ", "&"]);
    let word = ahead.name();
    let is_number =
        !word.is_empty() && word.iter().all(u8::is_ascii_digit) && ahead.rest().starts_with(b":");
    if is_number || (!word.is_empty() && ahead.blanks() && ahead.rest().starts_with(b"= ")) {
        *cursor = ahead;
    }
}

/// Passes over anchors, tags and the header of a block, to a value that may stand on the next line.
fn skip_to_yaml_scalar(cursor: &mut Cursor, indentation: usize) -> Option<()> {
    while matches!(
        cursor.rest(),
        [b'&', b'a'..=b'z', ..] | [b'!', b'!', ..] | [b'|' | b'>', b'-' | b'+' | b'\r' | b'\n', ..]
    ) {
        let mut ahead = *cursor;
        let mark = ahead.take_while(|byte| !byte.is_ascii_whitespace());
        if mark.len() > 3 && !ahead.blanks() && !cursor.rest().starts_with(b"&") {
            break;
        }
        ahead.blanks();
        *cursor = ahead;
    }
    if cursor.ends_line() {
        cursor.line();
        let is_deeper =
            cursor.eat(&["\n"]) && cursor.take_while(|byte| byte == b' ').len() > indentation;
        let mut key = *cursor;
        let is_mapping = !key.name().is_empty() && key.eat(&[": ", ":\n", ":\r"]);
        return (is_deeper && !is_mapping).then_some(());
    }
    Some(())
}

/// The content of the field called `value` or the like, from `start` to the end of its record.
fn value_field(text: &[u8], start: usize) -> Option<Range<usize>> {
    let mut cursor = Cursor::new(text, start);
    while cursor.at < start + LONGEST_RECORD {
        if matches!(
            cursor.rest(),
            [] | [b'}', ..] | [b'/', b'>', ..] | [b'-', b' ', ..]
        ) {
            return None;
        }
        let before = &text[..cursor.at];
        let field = cursor.name();
        if field.is_empty() {
            cursor.at += 1;
            continue;
        }
        cursor.eat(&["\\\"", "\"", "'"]);
        cursor.blanks();
        let is_element = before.ends_with(b"<") && cursor.eat(&[">"]);
        if !is_element && !cursor.eat(&["=>", ":", "="]) {
            continue;
        }
        if is_label(field) {
            return None;
        }
        if ends_with_any(field, &["value", "default"]) || (is_element && field == b"string") {
            cursor.blanks();
            return if is_element {
                cursor.element_text()
            } else {
                Some(cursor.scalar())
            };
        }
    }
    None
}
