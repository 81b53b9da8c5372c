//! Tells whether a shell would ask for more after some lines.

use std::collections::VecDeque;

/// No command that was typed has more lines.
const MOST_LINES: usize = 5000;

#[derive(Debug, Default)]
pub(super) struct Unfinished {
    quote: Option<char>,
    depth: isize,
    /// The words that end its open here-documents.
    delimiters: VecDeque<String>,
    dangles: bool,
    lines: usize,
}

impl Unfinished {
    pub(super) fn is_open(&self) -> bool {
        self.lines < MOST_LINES
            && (self.quote.is_some()
                || self.depth > 0
                || self.dangles
                || !self.delimiters.is_empty())
    }

    pub(super) fn feed(&mut self, text: &str) {
        for line in text.split('\n') {
            self.lines += 1;
            match self.delimiters.front().filter(|_| !self.dangles) {
                Some(delimiter) if delimiter == line.trim() => drop(self.delimiters.pop_front()),
                Some(_) => {}
                None => self.line(line),
            }
        }
    }

    fn line(&mut self, line: &str) {
        let mut word = String::new();
        let mut is_first = true;
        let mut rest = line.chars();
        let mut end = line.len();
        self.dangles = false;
        while let Some(c) = rest.next() {
            match (self.quote, c) {
                (Some(quote), _) if c == quote => self.quote = None,
                (None | Some('"' | '`'), '\\') => self.dangles = rest.next().is_none(),
                (Some(_), _) => {}
                (None, '\'' | '"' | '`') => {
                    self.quote = Some(c);
                    word.push(c);
                }
                (None, '#') if word.is_empty() => {
                    end = line.len() - rest.as_str().len() - 1;
                    break;
                }
                (None, '<') if rest.as_str().starts_with("<<") => drop(rest.nth(1)),
                (None, '<') if rest.as_str().starts_with('<') => {
                    let after = rest.as_str()[1..].trim_start_matches(['-', ' ', '\'', '"', '\\']);
                    let name: String = after
                        .chars()
                        .take_while(|c| c.is_alphanumeric() || "_-.!".contains(*c))
                        .take(80)
                        .collect();
                    self.delimiters.extend(
                        Some(name).filter(|name| name.contains(|c: char| !c.is_ascii_digit())),
                    );
                    rest.next();
                }
                (None, ' ' | '\t' | ';' | '&' | '|' | '(' | ')') => {
                    is_first =
                        self.word(&std::mem::take(&mut word), is_first) || !c.is_whitespace();
                    // The `)` after a pattern of `case` closes nothing; this undercounts only until
                    // its `esac`.
                    self.depth +=
                        isize::from(c == '(') - isize::from(c == ')' && line.contains('('));
                }
                (None, _) => word.push(c),
            }
        }
        self.word(&word, is_first);
        let code = line[..end].trim_end();
        self.dangles |= self.quote.is_none()
            && self.delimiters.is_empty()
            && (code.ends_with('|') || code.ends_with("&&"));
    }

    /// Returns whether the next word is the first of a command.
    fn word(&mut self, word: &str, is_first: bool) -> bool {
        match word {
            "" => return is_first,
            "{" => self.depth += 1,
            "if" | "for" | "while" | "until" | "case" | "select" if is_first => self.depth += 1,
            "fi" | "done" | "esac" | "}" | "end" if is_first => self.depth -= 1,
            _ => {}
        }
        word == "{"
            || is_first
                && [
                    "if", "then", "else", "elif", "while", "until", "do", "!", "time",
                ]
                .contains(&word)
    }
}
