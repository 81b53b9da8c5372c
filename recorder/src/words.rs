//! A rough reading of a command line, good for bash, zsh and fish alike.
//!
//! It only decides what to look at while recording: which files, aliases and variables. A wrong
//! guess stores a little too much or too little, and never changes a command. Drafting parses
//! commands properly.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// After these, the next word is still a program.
const LEADERS: [&str; 21] = [
    "!", "{", "if", "then", "elif", "else", "while", "until", "do", "time", "and", "or", "not",
    "begin", "exec", "command", "builtin", "env", "sudo", "nohup", "noglob",
];

/// Builtins whose operands name variables that they set.
const SETTERS: [&str; 8] = [
    "read",
    "mapfile",
    "readarray",
    "for",
    "set",
    "select",
    "getopts",
    "vared",
];

/// One program with its arguments. Quotes are removed; `$NAME` and `~` are left as they are.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Simple {
    /// Keywords, wrappers and assignments before the program.
    pub(crate) leaders: Vec<String>,
    pub(crate) program: String,
    pub(crate) arguments: Vec<String>,
    pub(crate) redirections: Vec<String>,
    /// Whether its input is a pipe, a file or a here-document.
    pub(crate) is_fed: bool,
}

impl Simple {
    pub(crate) fn program_name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or_default()
    }

    pub(crate) fn has_operands(&self) -> bool {
        self.arguments
            .iter()
            .any(|argument| !argument.starts_with('-'))
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = &String> {
        self.leaders
            .iter()
            .chain([&self.program])
            .chain(&self.arguments)
            .chain(&self.redirections)
    }
}

#[derive(Default)]
struct Reader {
    done: Vec<Simple>,
    current: Simple,
    word: String,
    quote: Option<char>,
    redirected: bool,
    /// The commands that a substitution interrupted, each with its quote and the character that
    /// resumes it.
    outer: Vec<(Simple, Option<char>, char)>,
}

impl Reader {
    fn end_word(&mut self) {
        let word = std::mem::take(&mut self.word);
        if word.is_empty() {
        } else if std::mem::take(&mut self.redirected) {
            self.current.redirections.push(word);
        } else if !self.current.program.is_empty() {
            self.current.arguments.push(word);
        } else if LEADERS.contains(&word.as_str()) || assignment(&word).is_some() {
            self.current.leaders.push(word);
        } else {
            self.current.program = word;
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        if self.current.words().any(|word| !word.is_empty()) {
            self.done.push(std::mem::take(&mut self.current));
        }
    }

    fn open(&mut self, closer: char) {
        self.word = self.word.trim_end_matches('$').to_owned();
        self.redirected = false;
        self.end_word();
        self.outer
            .push((std::mem::take(&mut self.current), self.quote.take(), closer));
    }

    fn close(&mut self) {
        self.end_command();
        if let Some((command, quote, _)) = self.outer.pop() {
            self.current = command;
            self.quote = quote;
        }
    }
}

/// The simple commands in `text`, those in substitutions too.
pub(crate) fn commands(text: &str) -> Vec<Simple> {
    let (mut reader, mut chars) = (Reader::default(), text.chars().peekable());
    while let Some(c) = chars.next() {
        match (reader.quote, c) {
            (Some(quote), _) if c == quote => reader.quote = None,
            (Some('\''), _) => reader.word.push(c),
            (_, '\\') => reader
                .word
                .extend(chars.next().filter(|&next| next != '\n')),
            (_, '`') if matches!(reader.outer.last(), Some((.., '`'))) => reader.close(),
            (_, '`') => reader.open('`'),
            (quote, '(') if quote.is_none() || reader.word.ends_with('$') => reader.open(')'),
            (Some(_), _) => reader.word.push(c),
            (None, '\'' | '"') => reader.quote = Some(c),
            (None, '#') if reader.word.is_empty() => {
                while chars.next_if(|&next| next != '\n').is_some() {}
            }
            (None, ')') => reader.close(),
            (None, ' ' | '\t') => reader.end_word(),
            (None, '<' | '>') => {
                if reader.word.parse::<u8>().is_ok() {
                    reader.word.clear();
                }
                reader.end_word();
                while chars.next_if(|&next| "<>&|".contains(next)).is_some() {}
                reader.current.is_fed |= c == '<';
                reader.redirected = true;
            }
            (None, '\n' | ';' | '&' | '|') => {
                reader.end_command();
                reader.current.is_fed |= c == '|' && chars.next_if_eq(&'|').is_none();
            }
            (None, _) => reader.word.push(c),
        }
    }
    while !reader.outer.is_empty() {
        reader.close();
    }
    reader.end_command();
    reader.done
}

/// A command up to its here-document, whose text is not run.
pub(crate) fn without_here_document(command: &str) -> &str {
    let end = command
        .find("<<")
        .and_then(|start| Some(start + command[start..].find('\n')?));
    &command[..end.unwrap_or(command.len())]
}

pub(crate) fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The name and value of `NAME=value` or `NAME+=value`.
pub(crate) fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    Some((name.trim_end_matches('+'), value)).filter(|(name, _)| is_name(name))
}

/// The variables that the commands set in the shell itself.
pub(crate) fn assigned(commands: &[Simple]) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for Simple {
        leaders,
        program,
        arguments,
        ..
    } in commands
    {
        let assignments = match program.as_str() {
            "export" | "declare" | "typeset" | "readonly" | "let" => arguments.as_slice(),
            _ => leaders,
        };
        names.extend(
            assignments
                .iter()
                .filter_map(|word| Some(assignment(word)?.0)),
        );
        let operands = arguments
            .iter()
            .map(String::as_str)
            .filter(|word| is_name(word));
        match program.as_str() {
            "for" | "select" | "set" => names.extend(operands.take(1)),
            "printf" if arguments.first().is_some_and(|flag| flag == "-v") => {
                names.extend(operands.take(1))
            }
            "read" => names.extend(operands.chain(["REPLY"])),
            setter if SETTERS.contains(&setter) => names.extend(operands),
            _ => {}
        }
    }
    names.into_iter().map(str::to_owned).collect()
}

/// `$NAME` or `${NAME}`.
pub(crate) static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{?([A-Za-z_][A-Za-z0-9_]*)\}?").expect("the pattern is valid")
});

/// The relative path from one folder to another.
pub(crate) fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from
        .ancestors()
        .find(|above| to.starts_with(above))
        .filter(|above| above.parent().is_some());
    let Some(shared) = shared else {
        return to.to_owned();
    };
    let up = from
        .strip_prefix(shared)
        .into_iter()
        .flat_map(Path::iter)
        .map(|_| "..".as_ref());
    let way: PathBuf = up.chain(to.strip_prefix(shared).unwrap_or(to)).collect();
    let is_plain = way
        .as_os_str()
        .as_encoded_bytes()
        .first()
        .is_some_and(|first| *first != b'-');
    if is_plain {
        way
    } else {
        Path::new(".").join(way)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn finds_the_programs() {
        for (text, programs) in [
            (
                "A=1 sudo ls -l | sort && echo 'a; b' # c; d",
                "ls sort echo",
            ),
            (
                "echo \"$(date \"+%F\") (x)\" `id` 2>&1 >out rest",
                "date id echo",
            ),
            (
                "for f in *; do if ! todo $f; then ll; fi; done",
                "for todo ll fi done",
            ),
            ("echo (basename $f); and greet", "basename echo greet"),
        ] {
            let found: Vec<_> = commands(text)
                .into_iter()
                .map(|command| command.program)
                .collect();
            assert_eq!(found.join(" "), programs, "{text}");
        }
    }

    #[test]
    fn finds_what_is_assigned() {
        let text = "A=$(cat x); export B=2 PATH; read -r C D; for E in F; do :; done; set -gx G H; make I=1";
        assert_eq!(
            Vec::from_iter(assigned(&commands(text))),
            ["A", "B", "C", "D", "E", "G", "REPLY"]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_quoted_word_comes_back_whatever_it_holds(word in "[ -&(-~é\n]{1,20}", after in "[ -~\n]{0,20}") {
            prop_assert_eq!(&commands(&format!("cat '{word}'; {after}"))[0].arguments, &[word]);
        }
    }
}
