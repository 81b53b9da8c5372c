//! From brush-parser's syntax tree to the flat [`Parsed`], with every position in bytes of the
//! command line.

use std::ops::Range;
use std::sync::LazyLock;

use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};
use brush_parser::word::{self, WordPiece, WordPieceWithSource};
use brush_parser::{ParserOptions, SourceSpan, Token, TokenizerOptions};
use regex::Regex;

use super::{Call, Flow, Parsed, Piece, Quoting, Redirect, Status, Word};

/// The parser recurses and backtracks, so a line past either limit is kept as it is, unread.
const MAX_BYTES: usize = 256 * 1024;
const MAX_NESTING: usize = 24;

/// Builtins whose `NAME=value` arguments set variables.
const DECLARERS: [&str; 5] = ["export", "declare", "typeset", "readonly", "local"];

static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{?[#!]?([A-Za-z_]\w*|\?)").expect("the pattern is valid"));
static IDENTIFIER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[A-Za-z_]\w*").expect("the pattern is valid"));

pub fn parse(text: &str) -> Parsed {
    let mut parsed = Parsed::default();
    parsed.valid = read(text, 0, Context::default(), &mut parsed);
    parsed
}

/// The command without its closing `# comment`, and the comment's text.
pub fn trailing_comment(text: &str) -> (&str, Option<&str>) {
    let offsets = offsets(text);
    let last = tokens(text)
        .unwrap_or_default()
        .into_iter()
        .filter(|token| token.to_str() != "\n");
    let end = last
        .map(|token| byte_range(token.location(), &offsets).end)
        .max()
        .unwrap_or(0);
    match text[end..].trim_start().strip_prefix('#') {
        Some(comment) => (text[..end].trim(), Some(comment.trim())),
        None => (text.trim(), None),
    }
}

/// The commands of `a && b` or `a; b`. Nothing where a branch, a group or a here-document ties them
/// together.
pub fn split_list(text: &str) -> Option<Vec<&str>> {
    let offsets = offsets(text);
    let (mut parts, mut start) = (Vec::new(), 0);
    for token in tokens(text).filter(|_| !text.contains('\n') && !parse(text).compound)? {
        let Token::Operator(operator, span) = token else {
            continue;
        };
        match operator.as_str() {
            "&&" | ";" => {
                let range = byte_range(&span, &offsets);
                parts.push(text.get(start..range.start)?.trim());
                start = range.end;
            }
            "||" | "&" | "<<" | "<<-" | "(" => return None,
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts.retain(|part| !part.is_empty());
    (parts.len() > 1).then_some(parts)
}

fn tokens(text: &str) -> Option<Vec<Token>> {
    let mut depth = 0_usize;
    let deepest = text.bytes().map(|byte| {
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth
    });
    if text.len() > MAX_BYTES || deepest.max() > Some(MAX_NESTING) {
        return None;
    }
    brush_parser::uncached_tokenize_str(&format!("{text}\n"), &TokenizerOptions::default()).ok()
}

/// The byte offset of each character, and of the end: the parser counts characters.
fn offsets(text: &str) -> Vec<usize> {
    text.char_indices()
        .map(|(at, _)| at)
        .chain([text.len()])
        .collect()
}

fn byte_range(span: &SourceSpan, offsets: &[usize]) -> Range<usize> {
    let at = |index: usize| offsets[index.min(offsets.len() - 1)];
    at(span.start.index)..at(span.end.index)
}

#[derive(Clone, Copy, Default)]
struct Context {
    substituted: bool,
    deferred: bool,
    /// Assignments here do not reach the shell itself.
    subshell: bool,
    status: Status,
    /// More of the line runs after this part.
    followed: bool,
    fed: bool,
}

fn read(text: &str, base: usize, context: Context, out: &mut Parsed) -> bool {
    let Some(program) = tokens(text)
        .and_then(|all| brush_parser::parse_tokens(&all, &ParserOptions::default()).ok())
    else {
        return false;
    };
    let mut reader = Reader {
        text,
        offsets: offsets(text),
        base,
        out,
    };
    for (at, list) in program.complete_commands.iter().enumerate() {
        reader.list(
            list,
            Context {
                followed: at + 1 < program.complete_commands.len(),
                ..context
            },
        );
    }
    true
}

fn feeds(redirect: &ast::IoRedirect) -> bool {
    use ast::{IoFileRedirectKind as Kind, IoRedirect as Io};
    matches!(
        redirect,
        Io::File(None | Some(0), Kind::Read, _)
            | Io::HereString(None | Some(0), _)
            | Io::HereDocument(None | Some(0), _)
    )
}

struct Reader<'a> {
    text: &'a str,
    offsets: Vec<usize>,
    /// Where `text` begins in the whole line.
    base: usize,
    out: &'a mut Parsed,
}

impl Reader<'_> {
    fn list(&mut self, list: &ast::CompoundList, context: Context) {
        for (position, ast::CompoundListItem(chain, separator)) in list.0.iter().enumerate() {
            let followed = context.followed || position + 1 < list.0.len();
            let has_or = chain
                .additional
                .iter()
                .any(|next| matches!(next, ast::AndOr::Or(_)));
            for (rank, (_, pipeline)) in chain.into_iter().enumerate() {
                let status = match rank < chain.additional.len() {
                    _ if pipeline.bang || context.status == Status::Tested => Status::Tested,
                    true if has_or => Status::Tested,
                    true if followed || context.status == Status::Lost => Status::Lost,
                    true => Status::EndsLine,
                    false => context.status,
                };
                for (at, command) in pipeline.seq.iter().enumerate() {
                    self.command(
                        command,
                        at + 1 < pipeline.seq.len(),
                        Context {
                            status,
                            followed,
                            fed: context.fed || at > 0,
                            ..context
                        },
                    );
                }
            }
            if !followed && !context.subshell && !context.deferred {
                self.out.background = matches!(separator, ast::SeparatorOperator::Async);
            }
        }
    }

    fn command(&mut self, command: &ast::Command, piped: bool, context: Context) {
        let Context {
            substituted,
            deferred,
            status,
            ..
        } = context;
        let mut call = Call {
            piped,
            fed: context.fed,
            substituted,
            deferred,
            status,
            ..Call::default()
        };
        let redirects = match command {
            ast::Command::Simple(simple) => return self.simple(simple, call, context),
            ast::Command::Compound(compound, redirects) => {
                let fed = context.fed || redirects.iter().flat_map(|list| &list.0).any(feeds);
                self.compound(compound, Context { fed, ..context });
                redirects
            }
            ast::Command::Function(function) => {
                self.out.sets.insert(function.fname.value.clone());
                self.compound(
                    &function.body.0,
                    Context {
                        deferred: true,
                        ..context
                    },
                );
                return;
            }
            ast::Command::ExtendedTest(test, redirects) => {
                call.words.push(Word {
                    text: "[[".to_owned(),
                    literal: true,
                    ..Word::default()
                });
                self.test(&test.expr, &mut call, context);
                redirects
            }
        };
        redirects
            .iter()
            .flat_map(|list| &list.0)
            .for_each(|redirect| self.redirect(redirect, &mut call, context));
        if !call.words.is_empty() || !call.redirects.is_empty() {
            self.out.calls.push(call);
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, mut call: Call, context: Context) {
        simple
            .prefix
            .iter()
            .flat_map(|prefix| &prefix.0)
            .for_each(|item| self.item(item, &mut call, context));
        if let Some(name) = &simple.word_or_name {
            call.words.push(self.word(name, context));
        }
        simple
            .suffix
            .iter()
            .flat_map(|suffix| &suffix.0)
            .for_each(|item| self.item(item, &mut call, context));
        let program = call.program();
        let named: Vec<&Word> = match program {
            "" => call.assignments.iter().collect(),
            "read" | "unset" | "mapfile" | "readarray" | "let" => call.operands().collect(),
            _ if DECLARERS.contains(&program) => call.operands().collect(),
            _ => Vec::new(),
        };
        if !context.subshell && !context.deferred {
            let names = named
                .iter()
                .filter_map(|word| IDENTIFIER.find(&word.text).filter(|name| name.start() == 0));
            self.out
                .sets
                .extend(names.map(|name| name.as_str().to_owned()));
        }
        self.out.calls.push(call);
    }

    fn item(&mut self, item: &Item, call: &mut Call, context: Context) {
        match item {
            Item::IoRedirect(redirect) => self.redirect(redirect, call, context),
            Item::AssignmentWord(_, word) if call.words.is_empty() => {
                call.assignments.push(self.word(word, context))
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                call.words.push(self.word(word, context))
            }
            Item::ProcessSubstitution(_, inner) => self.substitution(&inner.list, context),
        }
    }

    fn substitution(&mut self, list: &ast::CompoundList, context: Context) {
        self.list(
            list,
            Context {
                substituted: true,
                subshell: true,
                ..context
            },
        );
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect, call: &mut Call, context: Context) {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect as Io};
        call.fed |= feeds(redirect);
        let (flow, target) = match redirect {
            Io::File(_, Kind::Read, Target::Filename(word)) => (Flow::Read, word),
            Io::File(_, Kind::Append, Target::Filename(word)) | Io::OutputAndError(word, true) => {
                (Flow::Append, word)
            }
            Io::File(_, _, Target::Filename(word)) | Io::OutputAndError(word, false) => {
                (Flow::Write, word)
            }
            Io::File(_, _, Target::ProcessSubstitution(_, inner)) => {
                return self.substitution(&inner.list, context);
            }
            Io::File(..) => return,
            Io::HereString(_, word) => return call.input = Some(self.word(word, context).range),
            Io::HereDocument(_, document) => {
                return call.input = Some(self.heredoc(document, context).range);
            }
        };
        let target = self.word(target, context);
        let is_socket = ["/dev/tcp/", "/dev/udp/"]
            .iter()
            .any(|start| target.text.starts_with(start));
        if is_socket || !target.text.starts_with("/dev/") {
            call.redirects.push(Redirect { flow, target });
        } else if target.text == "/dev/null"
            && flow != Flow::Read
            && !matches!(redirect, Io::File(Some(2..), ..))
        {
            call.silenced = true;
        }
    }

    fn compound(&mut self, compound: &Compound, context: Context) {
        self.out.compound |= !context.substituted;
        let (mut lists, mut conditions) = (Vec::new(), Vec::new());
        match compound {
            Compound::Arithmetic(arithmetic) => {
                let names = IDENTIFIER
                    .find_iter(&arithmetic.expr.value)
                    .map(|name| name.as_str().to_owned());
                let names: Vec<String> = names.collect();
                self.out.sets.extend(names.clone());
                self.out.uses.extend(names);
            }
            Compound::Subshell(inner) => self.list(
                &inner.list,
                Context {
                    subshell: true,
                    ..context
                },
            ),
            Compound::Coprocess(inner) => self.command(
                &inner.body,
                false,
                Context {
                    subshell: true,
                    ..context
                },
            ),
            Compound::BraceGroup(group) => lists.push(&group.list),
            Compound::ArithmeticForClause(clause) => lists.push(&clause.body.list),
            Compound::ForClause(clause) => {
                clause
                    .values
                    .iter()
                    .flatten()
                    .for_each(|value| drop(self.word(value, context)));
                lists.push(&clause.body.list);
            }
            Compound::CaseClause(clause) => {
                self.word(&clause.value, context);
                lists.extend(clause.cases.iter().filter_map(|case| case.cmd.as_ref()));
            }
            Compound::IfClause(clause) => {
                let others = || clause.elses.iter().flatten();
                conditions.extend(
                    [&clause.condition]
                        .into_iter()
                        .chain(others().flat_map(|other| &other.condition)),
                );
                lists.extend(
                    [&clause.then]
                        .into_iter()
                        .chain(others().map(|other| &other.body)),
                );
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                conditions.push(&clause.0);
                lists.push(&clause.1.list);
            }
        }
        let context = Context {
            followed: true,
            ..context
        };
        conditions.into_iter().for_each(|list| {
            self.list(
                list,
                Context {
                    status: Status::Tested,
                    ..context
                },
            )
        });
        lists.into_iter().for_each(|list| self.list(list, context));
    }

    fn test(&mut self, test: &ast::ExtendedTestExpr, call: &mut Call, context: Context) {
        use ast::ExtendedTestExpr as Test;
        match test {
            Test::And(left, right) | Test::Or(left, right) => {
                self.test(left, call, context);
                self.test(right, call, context);
            }
            Test::Not(inner) | Test::Parenthesized(inner) => self.test(inner, call, context),
            Test::UnaryTest(_, word) => call.words.push(self.word(word, context)),
            Test::BinaryTest(_, left, right) => call
                .words
                .extend([left, right].map(|word| self.word(word, context))),
        }
    }

    /// Where `word` stands in this reader's text. Spans may be loose at their start, so the text is
    /// looked for.
    fn locate(&self, word: &ast::Word) -> Option<usize> {
        let from = byte_range(word.loc.as_ref()?, &self.offsets).start;
        self.text[from..].find(&word.value).map(|at| from + at)
    }

    fn word(&mut self, source: &ast::Word, context: Context) -> Word {
        let pieces = word::parse(&source.value, &ParserOptions::default()).unwrap_or_default();
        self.read_word(source, &pieces, Quoting::Bare, None, context)
    }

    fn heredoc(&mut self, document: &ast::IoHereDocument, context: Context) -> Word {
        let start = self
            .locate(&document.here_end)
            .map_or(0, |at| self.base + at);
        let delimiter = Some(start..start + document.here_end.value.len());
        let body = &document.doc.value;
        if document.requires_expansion {
            let pieces = word::parse_heredoc(body, &ParserOptions::default()).unwrap_or_default();
            self.read_word(&document.doc, &pieces, Quoting::Heredoc, delimiter, context)
        } else {
            let piece = WordPieceWithSource {
                piece: WordPiece::Text(body.clone()),
                start_index: 0,
                end_index: body.len(),
            };
            self.read_word(
                &document.doc,
                &[piece],
                Quoting::QuotedHeredoc,
                delimiter,
                context,
            )
        }
    }

    fn read_word(
        &mut self,
        source: &ast::Word,
        pieces: &[WordPieceWithSource],
        quoting: Quoting,
        delimiter: Option<Range<usize>>,
        context: Context,
    ) -> Word {
        let start = self.locate(source).map(|at| self.base + at);
        let range = start.map_or(0..0, |start| start..start + source.value.len());
        let mut word = Word {
            range,
            literal: start.is_some(),
            delimiter,
            ..Word::default()
        };
        self.pieces(&source.value, pieces, quoting, &mut word, context);
        if start.is_none() {
            word.pieces.clear();
        }
        self.out.words.push(word.clone());
        word
    }

    fn pieces(
        &mut self,
        raw: &str,
        pieces: &[WordPieceWithSource],
        quoting: Quoting,
        word: &mut Word,
        context: Context,
    ) {
        for WordPieceWithSource {
            piece,
            start_index,
            end_index,
        } in pieces
        {
            let written = raw.get(*start_index..*end_index).unwrap_or_default();
            let range = word.range.start + start_index..word.range.start + end_index;
            match piece {
                WordPiece::Text(text) => {
                    word.glob |= quoting == Quoting::Bare
                        && text != "["
                        && text.contains(['*', '?', '[', '{']);
                    word.text.push_str(text);
                    word.pieces.push(Piece { range, quoting });
                }
                WordPiece::SingleQuotedText(text) => {
                    word.text.push_str(text);
                    word.pieces.push(Piece {
                        range: range.start + 1..range.end - 1,
                        quoting: Quoting::Single,
                    });
                }
                WordPiece::DoubleQuotedSequence(inner) => {
                    self.pieces(raw, inner, Quoting::Double, word, context)
                }
                WordPiece::EscapeSequence(_) => {
                    word.text.push_str(written.get(1..).unwrap_or_default())
                }
                _ if word.text.is_empty() && ["~", "$HOME", "${HOME}"].contains(&written) => {
                    word.text.push('~')
                }
                other => {
                    word.literal = false;
                    let expands = matches!(
                        other,
                        WordPiece::ParameterExpansion(_) | WordPiece::CommandSubstitution(_)
                    );
                    if expands && !word.range.is_empty() {
                        word.expansions.push(range.clone());
                    }
                    match other {
                        _ if quoting != Quoting::Bare || word.range.is_empty() => {}
                        WordPiece::ParameterExpansion(_) => word.bare_variables.push(range.clone()),
                        WordPiece::CommandSubstitution(_) => {
                            word.bare_substitutions.push(range.clone())
                        }
                        _ => {}
                    }
                    word.text.push_str(written);
                    self.expansion(
                        other,
                        written,
                        (!word.range.is_empty()).then_some(range.start),
                        context,
                    );
                }
            }
        }
    }

    fn expansion(
        &mut self,
        piece: &WordPiece,
        written: &str,
        start: Option<usize>,
        context: Context,
    ) {
        let inner = match piece {
            WordPiece::CommandSubstitution(_) => written
                .get(2..written.len() - 1)
                .zip(start.map(|at| at + 2)),
            WordPiece::BackquotedCommandSubstitution(_) => written
                .get(1..written.len() - 1)
                .zip(start.map(|at| at + 1)),
            WordPiece::ArithmeticExpression(_) => {
                self.out.uses.extend(
                    IDENTIFIER
                        .find_iter(written)
                        .map(|name| name.as_str().to_owned()),
                );
                None
            }
            _ => None,
        };
        let status = if context.status == Status::Tested {
            Status::Tested
        } else {
            Status::Reported
        };
        let context = Context {
            substituted: true,
            subshell: true,
            status,
            ..context
        };
        if !inner.is_some_and(|(text, base)| read(text, base, context, self.out)) {
            self.out.uses.extend(
                VARIABLE
                    .captures_iter(written)
                    .map(|found| found[1].to_owned()),
            );
        }
    }
}
