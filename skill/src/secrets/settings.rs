//! Secrets that are known by their place: after a name and `=` or `:`, in a URL, in a header.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::names::{self, Name};
use super::{Candidate, Source, built_in, commands, find_in_any_case, values};

/// No name or value is followed further than this, so that one endless line costs no more than many short ones.
const LONGEST_NAME: usize = 80;
const LONGEST_VALUE: usize = 8192;
/// Names are sought inside a value only up to this length, or `a=a=a=…` would be read again for each one.
const LONG_VALUE: usize = 512;

/// `NAME=value`, `--name=value`, `name: value`, `"name": "value"`.
pub(super) fn assignments(text: &[u8], source: Source, candidates: &mut Vec<Candidate>) {
    static NAME_END: LazyLock<Regex> = LazyLock::new(|| {
        built_in(&format!(
            r#"(?:{})[\w.-]{{0,40}}(?:\\?["'])?[ \t]*(?::=|=>|[=:])[ \t]*"#,
            names::STEMS
        ))
    });
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    let mut covered = 0;
    for found in find_in_any_case(&NAME_END, text) {
        if found.start < covered {
            continue;
        }
        let start = found.start
            - text[..found.start]
                .iter()
                .rev()
                .take(LONGEST_NAME)
                .take_while(is_name)
                .count();
        let end = found.start + text[found.clone()].iter().take_while(is_name).count();
        let name = String::from_utf8_lossy(&text[start..end]);
        let setting = Setting {
            text,
            start,
            name: &name,
            separator: &text[end..found.end],
            from: found.end,
        };
        let class = if values::holds_dummy(name.as_bytes()) {
            Name::Ordinary
        } else {
            names::classify(&name)
        };
        let Some(range) = (class != Name::Ordinary)
            .then(|| setting.value(source))
            .flatten()
        else {
            continue;
        };
        let value = String::from_utf8_lossy(&text[range.clone()]);
        if range.len() > LONG_VALUE {
            covered = range.end;
        }
        if values::is_literal(&value) {
            let convincing = setting.is_convincing(class, &value, &range, source);
            covered = if convincing { range.end } else { covered };
            let is_variable = name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && name.starts_with(|c: char| c.is_ascii_uppercase());
            let variable = if is_variable {
                name.to_string()
            } else {
                names::variable(&name)
            };
            candidates.push(Candidate {
                range,
                kind: "named secret",
                variable,
                convincing,
            });
        }
    }
}

struct Setting<'a> {
    text: &'a [u8],
    /// Where the name starts.
    start: usize,
    name: &'a str,
    separator: &'a [u8],
    /// Where the value, or its quote, starts.
    from: usize,
}

impl Setting<'_> {
    fn value(&self, source: Source) -> Option<Range<usize>> {
        let rest = &self.text[self.from..self.text.len().min(self.from + LONGEST_VALUE)];
        // `a == b`, `a::b`, and `NAME= command`.
        if rest.starts_with(b"=")
            || rest.starts_with(b":")
            || (self.separator == b"= " && source != Source::Credentials)
        {
            return None;
        }
        let range = match rest {
            _ if source == Source::Command && self.separator == b"=" => {
                return commands::word(self.text, self.start, self.from);
            }
            [b'\\', b'"', inner @ ..] => {
                2..2 + inner.windows(2).position(|pair| pair == b"\\\"")?
            }
            [quote @ (b'"' | b'\''), inner @ ..] => {
                let mut escaped = false;
                let length = inner.iter().position(|byte| {
                    let ends = *byte == b'\n' || (byte == quote && !escaped);
                    escaped = !escaped && *byte == b'\\';
                    ends
                });
                1..1 + length.filter(|&length| inner[length] == *quote)?
            }
            _ => {
                let is_whole_line = source == Source::Credentials || self.starts_line();
                let ends: &[u8] = if is_whole_line { b"" } else { b"\"'`,;&)}<>\\" };
                0..rest
                    .iter()
                    .take_while(|byte| !byte.is_ascii_whitespace() && !ends.contains(byte))
                    .count()
            }
        };
        Some(self.from + range.start..self.from + range.end)
    }

    fn is_convincing(
        &self,
        class: Name,
        value: &str,
        range: &Range<usize>,
        source: Source,
    ) -> bool {
        let is_quoted = range.start > self.from;
        let is_shell = self.separator == b"=";
        let is_capitals = !self.name.contains(|c: char| c.is_ascii_lowercase());
        // `connect(password=given)` in a program that was typed as a heredoc.
        let is_argument = !is_capitals
            && !self.name.starts_with('-')
            && matches!(self.before(), [.., b'('] | [.., b',', b' ']);
        let is_code = !(is_quoted || (is_shell && is_capitals))
            && (values::is_code(value) || value.ends_with([',', ';']));
        match source {
            Source::Credentials => {
                values::suits(class, value) && !values::is_default_password(value.as_bytes())
            }
            Source::Command if is_shell && !is_argument && !self.name.starts_with("self.") => {
                values::suits(commands::as_flag(self.name, class), value)
            }
            _ if is_code || class == Name::Key => false,
            Source::Command if values::is_mixed(value) && !self.separator.contains(&b'=') => true,
            // YAML in a heredoc. A capital would make it a type.
            Source::Command
                if self.separator == b": " && self.starts_line() && self.ends_line(range) =>
            {
                class == Name::Secret
                    && value.len() >= 6
                    && (is_quoted || value.starts_with(char::is_lowercase))
                    || values::is_generated(value)
            }
            // JSON, as given to `curl -d`.
            Source::Command if is_quoted && self.separator.starts_with(b"\":") => {
                values::suits(class, value)
            }
            _ if class == Name::Doubtful => {
                values::is_generated(value)
                    && ((is_shell && !is_quoted) || !values::is_hash_or_uuid(value))
            }
            _ if values::is_generated(value)
                || (value.len() >= 32 && values::is_hash_or_uuid(value)) =>
            {
                true
            }
            // A made-up password counts in a line of settings, but not as a string in a program or a record of data.
            _ if is_shell && is_capitals => {
                let is_word = value.len() >= 8
                    && !value.contains(' ')
                    && !values::is_default_password(value.as_bytes());
                values::is_mixed(value) || (is_word && self.starts_line() && self.ends_line(range))
            }
            _ => {
                values::is_mixed(value)
                    && self.starts_line()
                    && (!is_quoted || self.separator.starts_with(b":"))
                    && self.ends_line(range)
            }
        }
    }

    fn before(&self) -> &[u8] {
        &self.text[self.start.saturating_sub(LONGEST_NAME)..self.start]
    }

    fn starts_line(&self) -> bool {
        let line = self
            .before()
            .rsplit(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        matches!(
            common::text::strip_bom_bytes(line).trim_ascii(),
            b"" | b"-" | b"export"
        )
    }

    fn ends_line(&self, range: &Range<usize>) -> bool {
        let mut rest = self.text[range.end..]
            .iter()
            .filter(|byte| !b"\"' \t\r".contains(byte));
        matches!(rest.next(), None | Some(b'\n' | b'#'))
    }
}

/// Passwords in URLs and the values of `Authorization` headers.
pub(super) fn credentials(text: &[u8], source: Source, candidates: &mut Vec<Candidate>) {
    static URL: LazyLock<Regex> =
        LazyLock::new(|| built_in(r#"://([^\s/:@"'<>]*)(?::([^\s/"'<>]+))?@[\w\[$]"#));
    static HEADER: LazyLock<Regex> = LazyLock::new(|| {
        built_in(
            r#"(?i)(?:authorization["']?[ \t]*[:=][ \t]*["']?(?:([a-z]{3,12}) +)?|bearer +)([\w.~+/-]+=*)"#,
        )
    });
    for found in URL.captures_iter(text) {
        let Some(secret) = found.get(2).or(found.get(1)) else {
            continue;
        };
        let value = String::from_utf8_lossy(secret.as_bytes());
        let convincing = match (found.get(2), source) {
            // A token alone, in the place of the user.
            (None, _) => value.len() >= 20 && values::is_generated(&value),
            (_, Source::Command) => true,
            (_, Source::Credentials) => !values::is_default_password(secret.as_bytes()),
            _ => values::is_mixed(&value) || values::is_generated(&value),
        };
        if values::is_literal(&value) {
            let variable = "URL_PASSWORD".to_owned();
            candidates.push(Candidate {
                range: secret.range(),
                kind: "password in a URL",
                variable,
                convincing,
            });
        }
    }
    for found in HEADER.captures_iter(text) {
        let Some(secret) = found.get(2) else { continue };
        let value = String::from_utf8_lossy(secret.as_bytes());
        let is_scheme = |word: &[u8]| {
            ["bearer", "basic", "token", "bot"]
                .iter()
                .any(|s| word.eq_ignore_ascii_case(s.as_bytes()))
        };
        let has_scheme = found
            .get(1)
            .is_some_and(|scheme| is_scheme(scheme.as_bytes()));
        let convincing = values::is_generated(&value)
            || (has_scheme
                && (source != Source::Text || values::is_mixed(&value) || value.ends_with('=')))
            || (source != Source::Text && values::is_mixed(&value));
        if values::is_literal(&value) && !is_scheme(secret.as_bytes()) && !values::is_code(&value) {
            let variable = "AUTH_TOKEN".to_owned();
            candidates.push(Candidate {
                range: secret.range(),
                kind: "authorization header",
                variable,
                convincing,
            });
        }
    }
}
