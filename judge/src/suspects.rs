//! Typed text that may be right for the recorded occasion only. It becomes a doubt if the skill repeats it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pruner::Step;
use pruner::table::Role;
use regex::Regex;

use crate::doubts::text_of;
use crate::edits::{Edit, Writer, tokens};
use crate::facts::Facts;
use crate::finding::{Doubt, DoubtKind, short};
use crate::forms::{self, Kind, Version};
use crate::occasion::{Tried, supplied};

/// A new text of this many words says something of its own.
const BODY_WORDS: usize = 8;
const SENTENCE_WORDS: usize = 4;
/// A step that prints more numbers than this shows data, and no result.
const MOST_PRINTED: usize = 6;

static GOAL_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[A-Za-z0-9]+(?:[._-][A-Za-z0-9]+)*|\p{Han}+").expect("a valid pattern")
});
static EXIT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"exit[ (][0-9]").expect("a valid pattern"));
static OTHER_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]{4}[/_年][0-9]{1,2}(?:[/_月][0-9]{1,2}日?|月)?|(?:[0-9]{1,2} )?[A-Z][a-z]{2,8} (?:[0-9]{1,2}, )?[0-9]{4}")
        .expect("a valid pattern")
});

#[derive(Debug, Clone)]
pub(crate) struct Suspect {
    pub(crate) kind: DoubtKind,
    pub(crate) value: String,
    /// Completes "`VALUE` …".
    why: String,
    /// The file that the recording wrote it into, and the line there.
    pub(crate) place: Option<(String, String)>,
    /// Whether the skill's scripts or assets spell it out.
    is_in_skill: bool,
    is_in_command: bool,
}

impl Suspect {
    /// Whether a recorded command has it typed in, while the skill gets it from somewhere else.
    pub(crate) fn is_worked_out(&self) -> bool {
        self.is_in_command
            && !self.is_in_skill
            && matches!(
                self.kind,
                DoubtKind::Printed | DoubtKind::Dated | DoubtKind::Replacement
            )
    }

    pub(crate) fn is_in_skill(&self) -> bool {
        self.is_in_skill
    }

    pub(crate) fn is_in(&self, text: &str) -> bool {
        forms::holds(text, &self.value)
    }

    /// Its doubt, if the script wrote it on the `recorded` occasion, and on all the `others` alike.
    pub(crate) fn doubt(&self, recorded: &Tried, others: &[Tried]) -> Option<Doubt> {
        if let Some((path, line)) = &self.place {
            let has_varied = |tried: &Tried| {
                let renaming = &tried.values.renaming;
                let line = verifier::outcome::escape(renaming.text(line).as_bytes());
                let text = tried.outcome.text(&renaming.text(path));
                tried.holds()
                    && !tried.values.given.is_empty()
                    && text.is_some_and(|text| !text.contains(&line))
            };
            if supplied(&recorded.case).contains(path) || others.iter().any(has_varied) {
                return None;
            }
        }
        let quoted = common::shell::quote(&self.value);
        let cure = match self.kind {
            DoubtKind::Body => {
                "hand it over to the agent (`# agent`, or `agent` in the plan)".to_owned()
            }
            _ => format!("make it an input (--param {quoted})"),
        };
        self.is_in_skill.then(|| Doubt {
            id: format!("doubt:{}", self.value),
            kind: self.kind,
            why: format!(
                "`{}` {}, and is the same in every run",
                short(&self.value),
                self.why
            ),
            cure: format!("{cure}, or say that it stays (--fixed {quoted})"),
            value: Some(self.value.clone()),
        })
    }
}

/// The skill gets from the data what the recorded commands have typed in as `value`. Only a person knows which is right.
pub(crate) fn difference(value: &str) -> Doubt {
    Doubt {
        id: format!("doubt:{value}"),
        kind: DoubtKind::Difference,
        why: format!(
            "on other data it differs from the recorded commands, which have `{value}` typed in"
        ),
        cure: format!(
            "if it should, record the task again (--with) or overrule this (--undo {}); if not, say so (--fixed {})",
            common::shell::quote(&format!("doubt:{value}")),
            common::shell::quote(value)
        ),
        value: Some(value.to_owned()),
    }
}

struct Search<'a> {
    facts: &'a Facts<'a>,
    /// That of the skill's own scripts and assets.
    skill_text: &'a str,
    /// That of its scripts alone, without their comments.
    code: String,
    /// What was typed, less what the inputs and the date explain.
    typed: String,
    commands: String,
    found: Vec<Suspect>,
}

pub(crate) fn find(facts: &Facts, files: &skill::Files) -> Vec<Suspect> {
    let scripts = text_of(files, |path| path.starts_with("scripts"));
    let scripts = EXIT.replace_all(&scripts, "exit");
    let assets = text_of(files, |path| path.starts_with("assets"));
    let code = scripts
        .lines()
        .filter(|it| !it.trim_start().starts_with('#'));
    let steps = facts.program.steps.iter();
    let commands = steps.filter(|step| step.role != Role::Editor);
    let commands: Vec<&str> = commands.map(|step| step.line().text.as_str()).collect();
    let unescaped = |text: &str| text.replace(r"\.", ".");
    let mut search = Search {
        facts,
        skill_text: &unescaped(&format!("{scripts}{assets}")),
        code: unescaped(&Vec::from_iter(code).join("\n")),
        typed: facts.explained.rest(&unescaped(&facts.typed)),
        commands: facts.explained.rest(&unescaped(&commands.join("\n"))),
        found: Vec::new(),
    };
    let edits = facts.edits.iter().filter(|edit| !edit.is_helper);
    edits.clone().for_each(|edit| search.bodies(edit));
    edits.for_each(|edit| search.replacements(edit));
    search.dated();
    search.printed();
    search.goal_words();
    search.found
}

impl Search<'_> {
    fn add(&mut self, kind: DoubtKind, value: &str, why: String, place: Option<(&Edit, &str)>) {
        let written = || {
            let edits = self.facts.edits.iter().filter(|edit| !edit.is_helper);
            let mut lines = edits.flat_map(|edit| edit.new_lines().map(move |line| (edit, line)));
            lines.find(|(_, line)| forms::holds(line, value))
        };
        let place = place.or_else(|| {
            written().filter(|(edit, _)| edit.writer != Writer::Command || edit.before.is_some())
        });
        let is_known = |known: &Suspect| {
            let has_line = |(_, line): &(String, String)| place.is_some_and(|it| it.1 == line);
            known.value == value
                || known.kind == DoubtKind::Body && known.place.as_ref().is_some_and(has_line)
        };
        if !self.found.iter().any(is_known) {
            self.found.push(Suspect {
                kind,
                value: value.to_owned(),
                why,
                place: place.map(|(edit, line)| (edit.name(), line.to_owned())),
                is_in_skill: forms::holds(self.skill_text, value),
                is_in_command: forms::holds(&self.commands, value),
            });
        }
    }

    fn bodies(&mut self, edit: &Edit) {
        let facts = self.facts;
        let has_input = |line: &str| facts.explained.rest(line) != line;
        // In a task that writes its inputs, a file that gets none of them belongs to that one occasion.
        let is_aside = edit.writer != Writer::Command
            && edit.before.is_some()
            && !edit.new_lines().any(has_input)
            && facts
                .edits
                .iter()
                .any(|other| other.new_lines().any(has_input));
        for hunk in &edit.hunks {
            let is_typed = |line: &&str| {
                let is_new =
                    !line.trim().is_empty() && !hunk.pairs.iter().any(|it| it.new_line == *line);
                is_new && (edit.writer != Writer::Command || facts.typed.contains(line.trim()))
            };
            // A program's output is long, and was not typed.
            let lines = hunk.new.iter().map(String::as_str).take(1000);
            let lines: Vec<&str> = lines.filter(is_typed).collect();
            let is_template = matches!(lines[..], [line] if has_input(line));
            let rest = facts.explained.rest(&lines.join("\n"));
            let is_long = !is_template && count_words(&rest) >= BODY_WORDS;
            // A file that is named after an input, and that says nothing of it, has a content of its own each time.
            let is_named_text = edit.before.is_none()
                && has_input(&edit.name())
                && !facts.explained.rest(&edit.name()).trim().is_empty()
                && lines.len()
                    == edit
                        .after
                        .lines()
                        .filter(|it| !it.trim().is_empty())
                        .count()
                && !lines.iter().any(|line| has_input(line))
                && count_words(&rest) >= SENTENCE_WORDS
                && !facts.texts.values().any(|text| *text == edit.after);
            if !(is_long || is_named_text || is_aside || edit.writer == Writer::Agent) {
                continue;
            }
            // The longest stretch without an input is what a script would spell out.
            let stretches = lines.iter().flat_map(|&line| {
                let cut = facts
                    .explained
                    .rewrite(line, |_| Some("\n".into()), str::to_owned);
                Vec::from_iter(cut.lines().map(|stretch| (stretch.trim().to_owned(), line)))
            });
            let spelled = |(stretch, _): &(String, &str)| {
                (forms::holds(self.skill_text, stretch), stretch.len())
            };
            if let Some((stretch, line)) =
                stretches.max_by_key(spelled).filter(|it| !it.0.is_empty())
            {
                self.add(
                    DoubtKind::Body,
                    &stretch,
                    format!("is new text in {}", edit.path),
                    Some((edit, line)),
                );
            }
        }
    }

    fn replacements(&mut self, edit: &Edit) {
        for pair in edit.pairs() {
            let is_open = |text: &str| tokens(text).any(|token| token == pair.new);
            let times = |line: &str| {
                let rest = self.facts.explained.rest(line);
                tokens(&rest).filter(|token| *token == pair.new).count()
            };
            // A `v` belongs to the version after it.
            let is_word = pair.new.contains(char::is_alphanumeric) && pair.new != "v";
            let is_rewritten = edit.writer == Writer::Command && !edit.is_in_place();
            if is_word
                && !is_rewritten
                && times(&pair.new_line) > times(&pair.old_line)
                && is_open(&self.typed)
            {
                let why = format!("replaced `{}` in {}", pair.old, edit.path);
                self.add(
                    DoubtKind::Replacement,
                    &pair.new,
                    why,
                    Some((edit, &pair.new_line)),
                );
            }
        }
    }

    fn dated(&mut self) {
        let facts = self.facts;
        let typed = self.typed.clone();
        // An example of an edit quotes the rest of its line. A script that looks for that is tied to this occasion.
        let stood_there = |token: &str| {
            let hunks = facts.edits.iter().flat_map(|edit| &edit.hunks);
            let mut kept = hunks.flat_map(|hunk| &hunk.old);
            !forms::holds(&self.commands, token)
                && !forms::holds(&self.code, token)
                && kept.any(|line| forms::holds(line, token))
        };
        let is_written = |token: &str| {
            let changed = facts.edits.iter().filter(|edit| edit.before.is_some());
            changed
                .flat_map(Edit::new_lines)
                .any(|line| forms::holds(line, token))
        };
        let dates = OTHER_DATE.find_iter(&typed).map(|date| date.as_str());
        let candidates: BTreeSet<&str> = dates.chain(tokens(&typed)).collect();
        let what = |token: &str| match Kind::of(token) {
            Kind::Period if token.len() > 4 => Some("a date"),
            Kind::Checksum => Some("a checksum"),
            // Four numbers are an address, and two more likely a fraction.
            Kind::Version => match Version::read(token)?.numbers.len() {
                3 => Some("a version"),
                2 if is_written(token) || forms::holds(&typed, &format!("v{token}")) => {
                    Some("a version")
                }
                _ => None,
            },
            _ => None,
        };
        let found = candidates
            .into_iter()
            .filter_map(|token| Some((token, what(token)?)));
        let found: Vec<_> = found.filter(|(token, _)| !stood_there(token)).collect();
        for (token, what) in found {
            self.add(DoubtKind::Dated, token, format!("looks like {what}"), None);
        }
    }

    fn printed(&mut self) {
        let facts = self.facts;
        for source in facts.task.recorded.iter().filter(|step| step.worked()) {
            for number in worked_out(source, facts) {
                let later = facts
                    .program
                    .steps
                    .iter()
                    .filter(|step| step.id > source.id);
                let types_it = |step: &Step| match step.role {
                    Role::Editor => {
                        facts
                            .edits
                            .iter()
                            .any(|edit| edit.writer != Writer::Command && edit.gains(number))
                            && forms::holds(&self.typed, number)
                    }
                    _ => is_operand(&facts.explained.rest(&step.line().text), number),
                };
                if later.into_iter().any(types_it) {
                    let why = format!("is what step {} printed", source.index());
                    self.add(DoubtKind::Printed, number, why, None);
                }
            }
        }
    }

    fn goal_words(&mut self) {
        let facts = self.facts;
        let goal = facts.explained.rest(&facts.program.goal);
        for word in GOAL_WORD.find_iter(&goal).map(|word| word.as_str()) {
            let has_digit = word.contains(|c: char| c.is_ascii_digit());
            let is_plain = word.chars().skip(1).all(|c| c.is_lowercase());
            let is_written = |edit: &Edit| {
                // A plain word in a new result is a label.
                let counts = !edit.is_helper && (!is_plain || edit.before.is_some());
                // So is one on a line that holds an input.
                let is_label = |line: &str| is_plain && facts.explained.rest(line) != line;
                let holds = |line: &str| forms::holds(&facts.explained.rest(line), word);
                counts && edit.new_lines().any(|line| holds(line) && !is_label(line))
            };
            let is_there = || {
                facts.names.iter().any(|name| forms::holds(name, word))
                    || facts.used_texts().any(|text| forms::holds(text, word))
            };
            let is_typed = has_digit && is_operand(&self.typed.replace(" -", " "), word)
                || word.len() > 3
                    && forms::holds(&self.typed, word)
                    && facts.edits.iter().any(is_written)
                    && !is_there();
            if is_typed && !(has_digit && word.contains(char::is_alphabetic) && is_there()) {
                self.add(DoubtKind::GoalWord, word, "is in the goal".to_owned(), None);
            }
        }
    }
}

/// The few numbers that `step` printed, and did not merely show from a file or repeat from its command.
fn worked_out<'a>(step: &'a Step, facts: &Facts) -> Vec<&'a str> {
    let output = &step.evidence.output;
    let is_number = |token: &&str| {
        token.parse::<f64>().is_ok_and(|number| number > 2.0) && token.starts_with(char::is_numeric)
    };
    if output.lines().count() > MOST_PRINTED
        || tokens(output).filter(is_number).count() > MOST_PRINTED
    {
        return Vec::new();
    }
    let is_shown = |line: &str| {
        // `grep -n` puts a name and a number before the line.
        let shown = line.rsplit_once(':').map_or(line, |(_, rest)| rest);
        let is_long = line
            .trim()
            .contains(|c: char| !c.is_ascii_digit() && c != '.');
        is_long
            && facts
                .used_texts()
                .any(|text| text.lines().any(|own| own == line || own == shown))
    };
    let is_found = |line: &str| {
        line.split_once(':').is_some_and(|(path, _)| {
            snapshot::RelPath::new(path).is_ok_and(|path| facts.texts.contains_key(&path))
        })
    };
    let is_in_period = |number: &str| {
        let mut periods = facts.given().filter(|input| input.kind == Kind::Period);
        number.len() == 4 && periods.any(|input| forms::holds(&input.recorded, number))
    };
    let lines = output
        .lines()
        .filter(|line| !is_shown(line) && !is_found(line));
    let numbers =
        lines.flat_map(|line| tokens(line).filter(move |token| forms::holds(line, token)));
    numbers
        .filter(is_number)
        .filter(|number| !forms::holds(&step.line().text, number) && !is_in_period(number))
        .collect()
}

/// Whether `word` stands in `command` as a value, and not as in `$3`, `-3` or `3>`.
pub(crate) fn is_operand(command: &str, word: &str) -> bool {
    forms::find(command, word).any(|at| {
        let (before, after) = (&command[..at], &command[at + word.len()..]);
        !before.ends_with(['$', '\\', '%']) && !before.ends_with(" -") && !after.starts_with('>')
    })
}

/// Two Chinese characters count as one word.
fn count_words(text: &str) -> usize {
    let weight = |token: &str| match token.chars().next() {
        Some(first) if pruner::shell::is_wide(first) => token.chars().count().div_ceil(2),
        Some(first) => usize::from(first.is_alphabetic()),
        None => 0,
    };
    tokens(text).map(weight).sum()
}
