//! A value is text wherever it lands. This says how it is written inside a pattern, a replacement
//! or a string of code.

use crate::shell::{Call, Insert, Line, Site, Word, quote};
use crate::table::{Language, TABLE, Trait, look_up};

/// What a backslash makes literal in every kind of regular expression, and what brackets do.
/// The script's `as_pattern` has the same two lists.
const BACKSLASHED: &str = r"\.*[^$";
const BRACKETED: &str = "+?(){}|@";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Encoding {
    #[default]
    Plain,
    /// In a regular expression that ends at `delimiter`. A `whole` value must not match inside a
    /// longer one.
    Pattern {
        delimiter: Option<char>,
        whole: bool,
    },
    /// In the replacement of a substitution.
    Replacement { delimiter: char },
    /// In a string of code, between these quotes.
    Quoted(char),
    /// In a string of SQL.
    Sql,
    /// In code, outside any string. Nothing can protect it there, so only harmless values are
    /// accepted.
    Code,
}

impl Encoding {
    /// How a value at `site` has to be written.
    pub fn at(line: &Line, site: &Site) -> Self {
        let language = line
            .call_of(site.word)
            .and_then(|(call, _)| look_up(call).language_of(site.word));
        let before = site.word.text_before(site.range.start, &line.text);
        match language {
            Some(Language::Sed) => in_sed(&before),
            Some(Language::Pattern) => Self::Pattern {
                delimiter: None,
                whole: false,
            },
            Some(Language::Code) => in_code(&before),
            Some(Language::Sql) if before.matches('\'').count() % 2 == 1 => Self::Sql,
            Some(Language::Sql) => Self::Code,
            None if line
                .call_of(site.word)
                .is_some_and(|(call, at)| is_shell_code(call, site.word, at)) =>
            {
                Self::Code
            }
            None if site.escaped => Self::Pattern {
                delimiter: None,
                whole: false,
            },
            None => Self::Plain,
        }
    }

    /// The script's function that encodes a value in this way.
    pub fn function(self) -> Option<&'static str> {
        match self {
            Self::Plain | Self::Code => None,
            Self::Pattern { whole: false, .. } => Some("as_pattern"),
            Self::Pattern { whole: true, .. } => Some("as_whole_pattern"),
            Self::Replacement { .. } => Some("as_replacement"),
            Self::Quoted(_) => Some("as_string"),
            Self::Sql => Some("as_sql"),
        }
    }

    fn delimiter(self) -> Option<char> {
        match self {
            Self::Pattern { delimiter, .. } => delimiter,
            Self::Replacement { delimiter } | Self::Quoted(delimiter) => Some(delimiter),
            _ => None,
        }
    }

    pub fn of_variable(self, name: &str) -> Insert {
        let delimiter = self
            .delimiter()
            .map_or(String::new(), |c| format!(" {}", quote(&c.to_string())));
        match self.function() {
            Some(function) => Insert::Output(format!("{function} \"${name}\"{delimiter}")),
            None => Insert::Variable(name.to_owned()),
        }
    }

    pub fn of_text(self, text: &str) -> String {
        let spell = |(at, c): (usize, char)| match self {
            Self::Pattern { .. } if BRACKETED.contains(c) || c == '-' && at == 0 => {
                format!("[{c}]")
            }
            Self::Pattern { .. } if BACKSLASHED.contains(c) => format!("\\{c}"),
            Self::Replacement { .. } if r"\&$@".contains(c) => format!("\\{c}"),
            Self::Quoted(_) if c == '\\' => format!("\\{c}"),
            Self::Sql if c == '\'' => "''".to_owned(),
            _ if self.delimiter() == Some(c) => format!("\\{c}"),
            _ => c.to_string(),
        };
        let spelled: String = text.char_indices().map(spell).collect();
        if matches!(self, Self::Pattern { whole: true, .. }) {
            format!(r"\b{spelled}\b")
        } else {
            spelled
        }
    }
}

/// Whether another shell reads `word`, which stands at `position` in `call`, as its commands.
fn is_shell_code(call: &Call, word: &Word, position: Option<usize>) -> bool {
    let has = |word: &Word, wanted| {
        look_up(&Call {
            words: vec![word.clone()],
            ..Call::default()
        })
        .has(wanted)
    };
    let before = &call.words[..position.unwrap_or(call.words.len())];
    let is_fed = call.input.as_ref() == Some(&word.range);
    let follows_option = before
        .last()
        .is_some_and(|option| option.text.starts_with('-') && option.text.ends_with('c'));
    let is_for_a_shell = (is_fed || position.is_some() && follows_option)
        && before.iter().any(|word| has(word, Trait::Shell));
    let known = look_up(call);
    let first_operand = known.call.operands().next().map(|first| first.range.start);
    let is_sent =
        is_fed || position.is_some() && first_operand.is_some_and(|first| first < word.range.start);
    is_for_a_shell
        || is_sent
            && TABLE
                .remote_shells
                .iter()
                .any(|name| name == known.call.program())
}

/// Where a sed script is after the text `before`.
fn in_sed(before: &str) -> Encoding {
    let mut chars = before.chars();
    // Whether the text goes on past the next unescaped `delimiter`.
    let closes = |chars: &mut std::str::Chars, delimiter: char| {
        while let Some(c) = chars.next() {
            match c {
                '\\' => drop(chars.next()),
                _ if c == delimiter => return true,
                _ => {}
            }
        }
        false
    };
    while let Some(c) = chars.next() {
        let pattern = |delimiter| Encoding::Pattern {
            delimiter: Some(delimiter),
            whole: false,
        };
        match c {
            '/' if !closes(&mut chars, '/') => return pattern('/'),
            's' => match chars.next() {
                Some(delimiter) if !closes(&mut chars, delimiter) => return pattern(delimiter),
                Some(delimiter) if !closes(&mut chars, delimiter) => {
                    return Encoding::Replacement { delimiter };
                }
                // Its flags are no commands.
                _ => drop(chars.find(|c| ";\n}".contains(*c))),
            },
            // The rest of the line is text to add, in which only a backslash means anything.
            'a' | 'i' | 'c' if !closes(&mut chars, '\n') => return Encoding::Quoted('\\'),
            _ => {}
        }
    }
    Encoding::Code
}

/// Where awk, jq, Python or the like is after the text `before`.
fn in_code(before: &str) -> Encoding {
    let mut open = None;
    let mut previous = ' ';
    let mut chars = before.chars();
    while let Some(c) = chars.next() {
        match open {
            Some(_) if c == '\\' => drop(chars.next()),
            Some(delimiter) if c == delimiter => open = None,
            // After an operand, a slash divides.
            None if "\"'".contains(c) || c == '/' && " ~(!&|,{};\n".contains(previous) => {
                open = Some(c)
            }
            _ => {}
        }
        previous = if c == ' ' { previous } else { c };
    }
    match open {
        Some('/') => Encoding::Pattern {
            delimiter: Some('/'),
            whole: false,
        },
        Some(quote) => Encoding::Quoted(quote),
        None => Encoding::Code,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::{Edge, sites};

    #[test]
    fn the_place_in_the_program_s_language_decides() {
        let pattern = |delimiter| Encoding::Pattern {
            delimiter,
            whole: false,
        };
        for (text, wanted) in [
            ("sed -i 's/old/x/g' f", pattern(Some('/'))),
            (
                r"sed 's/a\/b/c/gi; s|x|old|' f",
                Encoding::Replacement { delimiter: '|' },
            ),
            ("sed -n '/^old/p' f", pattern(Some('/'))),
            ("sed '/x/a old' f", Encoding::Quoted('\\')),
            ("sed s/a/b/ old", Encoding::Plain),
            ("grep -c -- - old", Encoding::Plain),
            ("git grep -l old", pattern(None)),
            ("grep -F old f", Encoding::Plain),
            ("awk '$1/2 > 3 && $2==\"old\"' f", Encoding::Quoted('"')),
            ("awk '/old/ {print}' f", pattern(Some('/'))),
            (
                "sqlite3 db \"select * from t where a='old'\"",
                Encoding::Sql,
            ),
            ("sqlite3 db 'select * from old'", Encoding::Code),
            ("git commit -m 'Drop old'", Encoding::Plain),
            ("zsh -f -c 'rm old'", Encoding::Code),
            ("sudo -u app sh -ec 'rm old'", Encoding::Code),
            ("ssh host rm old", Encoding::Code),
            ("ssh old uptime", Encoding::Plain),
            ("bash run.sh old", Encoding::Plain),
            ("bash -c 'wc -c' > old", Encoding::Plain),
        ] {
            let line = Line::new(text);
            assert_eq!(
                Encoding::at(&line, &sites(&line, "old", Edge::Word)[0]),
                wanted,
                "{text}"
            );
        }
    }
}
