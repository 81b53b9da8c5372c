//! Whether SQL only reads. It must mean the same to PostgreSQL, MySQL and SQLite, or it counts as a
//! change.

use serde::Deserialize;

use super::Pattern;

/// The table explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sql {
    queries: String,
    reports: String,
    explain_words: String,
    functions: String,
    embedded_changes: String,
    pub(super) showing_commands: Pattern,
    pub(super) layout_commands: Pattern,
}

#[derive(Debug, PartialEq)]
enum Token {
    /// In lower case.
    Word(String),
    /// A string, or a name in quotes.
    Quoted,
    Sign(char),
}

fn has(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

impl Sql {
    /// Whether `texts`, which a client runs in turn, show something and change nothing.
    pub(super) fn only_reads(&self, texts: &[&str]) -> bool {
        let is_query = |text: &str| {
            // psql runs `\copy` as the statement, and writes the file itself.
            let text = text
                .strip_prefix('\\')
                .filter(|rest| rest.starts_with("copy "))
                .unwrap_or(text);
            tokens(text).is_some_and(|tokens| {
                let mut statements = tokens.split(|token| *token == Token::Sign(';'));
                statements.all(|statement| self.is_read(statement))
            })
        };
        let texts = texts.iter().map(|text| text.trim());
        let mut working = texts
            .filter(|text| !self.layout_commands.is_match(text))
            .peekable();
        working.peek().is_some()
            && working.all(|text| {
                let saves_on_the_server = text.to_lowercase().starts_with("copy")
                    && !has(&text.to_lowercase().replace(';', " "), "stdout");
                self.showing_commands.is_match(text) || is_query(text) && !saves_on_the_server
            })
    }

    fn is_read(&self, statement: &[Token]) -> bool {
        let Some(first) = statement
            .iter()
            .position(|token| *token != Token::Sign('('))
        else {
            return statement.is_empty();
        };
        let (Token::Word(verb), rest) = (&statement[first], &statement[first + 1..]) else {
            return false;
        };
        match verb.as_str() {
            "explain" | "describe" | "desc" => {
                let is_option = |token: &&Token| match token {
                    Token::Word(word) => has(&self.explain_words, word),
                    Token::Sign(sign) => "(),=".contains(*sign),
                    Token::Quoted => false,
                };
                match &rest[rest.iter().take_while(is_option).count()..] {
                    // The name of a table, alone or after that of its database.
                    [_] | [_, Token::Sign('.'), _] => true,
                    query => self.is_query(query),
                }
            }
            "copy" => self.is_export(rest),
            _ if has(&self.reports, verb) => self.calls_only_known_functions(rest),
            _ => self.is_query(&statement[first..]),
        }
    }

    fn is_query(&self, tokens: &[Token]) -> bool {
        let is_in =
            |list: &str, token: &Token| matches!(token, Token::Word(word) if has(list, word));
        tokens
            .first()
            .is_some_and(|first| is_in(&self.queries, first))
            && !tokens
                .iter()
                .any(|token| is_in(&self.embedded_changes, token))
            && self.calls_only_known_functions(tokens)
    }

    /// Whether what follows `copy` is a table or a query, then `to` and a place that is no program.
    fn is_export(&self, tokens: &[Token]) -> bool {
        let is_word =
            |token: &Token, wanted: &str| matches!(token, Token::Word(word) if word == wanted);
        let Some(to) = tokens.iter().rposition(|token| is_word(token, "to")) else {
            return false;
        };
        let source_reads = match &tokens[..to] {
            [Token::Sign('('), query @ .., Token::Sign(')')] => self.is_query(query),
            [_] | [_, Token::Sign('.'), _] => true,
            _ => false,
        };
        source_reads && !tokens[to..].iter().any(|token| is_word(token, "program"))
    }

    fn calls_only_known_functions(&self, tokens: &[Token]) -> bool {
        let mut brackets = (0..tokens.len()).filter(|&at| tokens[at] == Token::Sign('('));
        brackets.all(|at| match &tokens[..at] {
            // A schema of the user's may have its own function of any name.
            [.., Token::Sign('.'), _] | [.., Token::Quoted] => false,
            [.., Token::Word(name)] => has(&self.functions, name),
            _ => true,
        })
    }
}

/// None where databases differ on what is a string or a comment, and for a client's own commands.
fn tokens(text: &str) -> Option<Vec<Token>> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            _ if first.is_whitespace() => after,
            '\'' | '"' | '`' => {
                let (inside, after) = after.split_once(first)?;
                tokens.push((!inside.ends_with('\\')).then_some(Token::Quoted)?);
                after
            }
            '-' if after.starts_with('-') => {
                let (comment, after) = after[1..].split_once('\n').unwrap_or((&after[1..], ""));
                comment
                    .chars()
                    .next()
                    .is_none_or(char::is_whitespace)
                    .then_some(after)?
            }
            '/' if after.starts_with('*') => {
                let (comment, after) = after[1..].split_once("*/")?;
                // MySQL runs what stands in `/*! … */`, and PostgreSQL's comments nest.
                (!comment.contains('!') && !comment.contains("/*")).then_some(after)?
            }
            // MySQL's other ends of a statement.
            '\\' => {
                tokens.push(Token::Sign(';'));
                after
                    .strip_prefix('G')
                    .or(after.strip_prefix('g').filter(|rest| rest.is_empty()))?
            }
            '#' if !after.starts_with('>') => return None,
            _ if is_in_word(first) => {
                let (word, after) =
                    rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
                // One `$` begins a variable of the shell. Two are PostgreSQL's quotes.
                tokens.push(
                    (word.matches('$').count() < 2).then(|| Token::Word(word.to_lowercase()))?,
                );
                after
            }
            sign => {
                tokens.push(Token::Sign(sign));
                after
            }
        };
    }
    Some(tokens)
}
