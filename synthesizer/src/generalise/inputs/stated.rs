//! The inputs that stand wherever their text does: those of the plan, the goal and other recordings, and the dates.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use verifier::replay::Location;

use super::goal::{self, Mark};
use super::kind_of;
use crate::Result;
use crate::evidence::in_git;
use crate::generalise::edits::{Document, File, Shape};
use crate::generalise::forms::Spellings;
use crate::generalise::uses::Use;
use crate::generalise::{Author, Guidance};
use crate::program::{Encoding, Kind, Source, Value};
use crate::shell::Edge;

/// No more of the text that the steps read is searched.
const MOST_DATA: u64 = 16 << 20;
/// The dates and versions in a longer text are a part of its prose.
const SHORT_EDIT: usize = 3;

static VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d+(\.\d+)+").expect("a valid pattern"));

/// What the task does with a text, in any of its forms.
#[derive(Default)]
struct Presence {
    uses: Vec<Use>,
    /// What the task reads holds it already.
    is_old: bool,
    /// The person typed it into a file, and in a short line of a file that was there.
    is_written: bool,
    is_entry: bool,
    /// The new files, folders, branches and tags that have it in their names.
    names: Vec<Location>,
}

impl Author<'_> {
    pub(in crate::generalise) fn find_stated(
        &mut self,
        guidance: Guidance,
        varying: &[String],
    ) -> Result<()> {
        let (files, data) = (self.edited_files()?, self.data()?);
        let asked = self
            .plan
            .parameters
            .iter()
            .filter(|(_, flag)| !flag.is_empty());
        for (text, _) in asked
            .filter(|(text, _)| !self.is_argument(text))
            .collect::<Vec<_>>()
        {
            // A guess has no default, whoever asks for its flag.
            if !self.is_guessed(text)? {
                let presence = self.presence(text, &files, &data)?;
                self.state(
                    text,
                    &presence,
                    !presence.is_old && !presence.names.is_empty(),
                    &files,
                );
            }
        }
        if self.example.is_none() {
            return Ok(());
        }
        let goal = self.program.goal.clone();
        let typed = self.typed_texts(&files);
        self.add_periods(std::slice::from_ref(&goal), &typed, &files);
        let mut rest = self.without_values(&goal);
        for (text, mark) in goal::candidates(&goal) {
            // An address that holds another input this time need not do so next time.
            let is_left = rest.contains(&text) || kind_of(&text) == Kind::Url;
            if !is_left || self.is_argument(&text) || is_replaced(&text, &files) {
                continue;
            }
            let presence = self.presence(&text, &files, &data)?;
            if let Some(is_required) = self.role(&text, mark, &presence, &files) {
                self.state(&text, &presence, is_required, &files);
                rest = self.without_values(&goal);
            }
        }
        self.add_today();
        for text in varying.iter().chain(&guidance.earlier.varying) {
            let presence = self.presence(text, &files, &data)?;
            let is_only_a_file = presence.uses.iter().all(|it| it.file.is_some())
                && presence.names.len() < 2
                && !presence.is_written;
            if !is_only_a_file
                && !self.spellings().has(text)
                && !self.is_guessed(text)?
                && !is_replaced(text, &files)
            {
                self.state(text, &presence, true, &files);
            }
        }
        self.add_periods(&typed, &typed, &files);
        self.add_versions(&data, &files)?;
        self.stated = self
            .program
            .values
            .iter()
            .filter(|it| it.is_required())
            .map(|it| it.name.clone())
            .collect();
        self.said = self.said_words();
        Ok(())
    }

    /// What is left of the goal for further values.
    fn without_values(&self, goal: &str) -> String {
        let spellings = self.spellings();
        let found = spellings.find(goal).into_iter();
        crate::shell::splice(
            goal,
            found.map(|(range, _)| (range, "\n".to_owned())).collect(),
        )
    }

    /// The words of the goal, of messages, and of the values that the person called fixed.
    fn said_words(&self) -> BTreeSet<String> {
        let commits = self.program.steps.iter().filter(|step| step.changes_git());
        let texts = commits
            .map(|step| &step.line().text)
            .chain([&self.program.goal])
            .chain(&self.plan.fixed);
        let words = texts.flat_map(|text| {
            text.split(|c: char| !c.is_alphanumeric() && c != '_')
                .chain([text.as_str()])
        });
        words.map(str::to_lowercase).collect()
    }

    /// The start state's text that the steps read or change, and the names of those files and of the ones beside new files.
    fn data(&self) -> Result<String> {
        let (mut data, mut size) = (String::new(), 0);
        for at in &self.touched {
            let entry = self
                .at_start(at)
                .filter(|entry| size + entry.size() <= MOST_DATA);
            size += entry.map_or(0, snapshot::Entry::size);
            let names: Vec<Location> = match self.at_start(at) {
                Some(_) => vec![at.clone()],
                None => self
                    .siblings(at)
                    .filter(|it| it.path().iter().count() > 1)
                    .collect(),
            };
            data.extend(names.iter().map(|name| format!("{name}\n")));
            // A database holds the names of its tables as text, between bytes that are none.
            if let Some(hash) = entry.and_then(snapshot::Entry::hash) {
                data += &String::from_utf8_lossy(&self.store.read(hash)?);
                data.push('\n');
            }
        }
        Ok(data)
    }

    /// What the person typed: the commands, their helpers, and short edits.
    fn typed_texts(&self, files: &[File]) -> Vec<String> {
        let mut texts = Vec::new();
        for step in &self.program.steps {
            let words = step.line().parsed.words.iter();
            let is_short = |text: &str| {
                !step.is_edit()
                    || text.lines().count() <= SHORT_EDIT
                        && step.evidence.changes.iter().all(|it| it.creates())
            };
            texts.extend(
                words
                    .map(|word| word.text.clone())
                    .filter(|text| is_short(text)),
            );
            texts.extend(step.helpers().map(|(_, source)| source.to_owned()));
        }
        let short = files
            .iter()
            .filter(|file| file.changes.written().count() <= SHORT_EDIT);
        texts.extend(
            short
                .flat_map(|file| file.changes.written())
                .map(str::to_owned),
        );
        texts
    }

    fn presence(&self, text: &str, files: &[File], data: &str) -> Result<Presence> {
        let mut value = Value::new(kind_of(text), text, Source::default());
        value.flag = Some(String::new());
        let spellings = Spellings::of([&value]);
        let forms = || {
            spellings
                .0
                .iter()
                .filter(|it| !it.is_short || it.text == text && text.len() > 1)
        };
        let is_in = |other: &str| forms().any(|it| it.edge.is_in(other, &it.text));
        let mut presence = Presence {
            is_old: is_in(data),
            ..Presence::default()
        };
        presence.uses.extend(
            forms()
                .flat_map(|it| self.uses(&it.text, it.edge))
                .filter(|it| !it.is_layout()),
        );
        let is_short = |line: &&str| {
            line.split_whitespace().count() <= 6 || line.split_whitespace().take(2).any(is_in)
        };
        let mut lines = files
            .iter()
            .flat_map(|file| file.changes.written())
            .filter(|line| is_in(line))
            .peekable();
        let mut helpers = self.program.steps.iter().flat_map(|step| step.helpers());
        // A program has many plain words of its own.
        let stands_out = goal::is_identifier(text) || text.contains(char::is_uppercase);
        presence.is_written =
            lines.peek().is_some() || stands_out && helpers.any(|(_, source)| is_in(source));
        let added = files
            .iter()
            .flat_map(|file| &file.changes.blocks)
            .flat_map(|block| block.new.iter().find(|it| !it.trim().is_empty()));
        presence.is_entry = added.map(String::as_str).filter(is_short).any(is_in);
        for step in &self.program.steps {
            let is_content = |it: &Use| {
                it.step == step.id
                    && it.file.is_none()
                    && !(it.encoding == Encoding::Plain && it.before.ends_with('/'))
                    && !matches!(it.encoding, Encoding::Pattern { .. })
            };
            for change in step
                .evidence
                .file_changes()
                .filter(|_| presence.uses.iter().any(is_content))
            {
                presence.is_written |= self
                    .text(change.after.as_ref())?
                    .is_some_and(|content| is_in(&content));
            }
            let is_ref = |at: &Location| at.path().starts_with(".git/refs");
            let made = step
                .evidence
                .changes
                .iter()
                .filter(|it| it.creates() && (!in_git(it.at.path()) || is_ref(&it.at)));
            let has_it = |at: &&Location| {
                is_in(&at.path().file_name().unwrap_or_default().to_string_lossy())
            };
            presence
                .names
                .extend(made.map(|change| &change.at).filter(has_it).cloned());
        }
        Ok(presence)
    }

    /// Whether a part of the goal is an input, and then whether it has to be given.
    fn role(&self, text: &str, mark: Mark, presence: &Presence, files: &[File]) -> Option<bool> {
        let Presence {
            uses,
            is_old,
            is_written,
            names,
            ..
        } = presence;
        let is_measure = uses
            .iter()
            .any(|it| it.encoding == Encoding::Code || it.setting().is_some());
        let is_new_name = *is_written || !names.is_empty();
        let is_in_command = uses.iter().any(|it| !it.is_prose && it.file.is_none());
        // A sentence that a step sends into a file is content, and no message.
        let is_in_message = uses.iter().any(|it| {
            let step = self.program.step(it.step);
            it.is_prose
                && step.is_some_and(|step| step.evidence.targets.is_empty() || step.changes_git())
        });
        let is_renamed = files
            .iter()
            .flat_map(|file| &file.changes.swaps)
            .any(|swap| {
                let words = goal::words(&self.program.goal);
                [&swap.old, &swap.new]
                    .iter()
                    .all(|it| words.contains(&it.as_str()))
                    && (swap.old == text || swap.new == text)
            });
        match kind_of(text) {
            Kind::Number if text.len() < 2 => None,
            Kind::Number | Kind::Version if is_measure => Some(false),
            Kind::Number => (is_new_name || !uses.is_empty()).then_some(is_new_name),
            Kind::Url => (*is_written).then_some(true),
            Kind::Version | Kind::Date | Kind::Id => Some(!self.selects(text, files)),
            _ if is_renamed => Some(true),
            _ if mark == Mark::Named && is_new_name => Some(true),
            _ if !is_old => {
                let is_one_of_many = |at: &Location| {
                    at.path().iter().count() > 1 && self.siblings(at).next().is_some()
                };
                let is_structure = names.len() > 1 || names.iter().any(is_one_of_many);
                let is_used = match mark {
                    Mark::Named => !uses.is_empty(),
                    Mark::Identifier => is_new_name || is_in_command,
                    Mark::Singled if text.starts_with(char::is_uppercase) && *is_written => true,
                    _ => {
                        presence.is_entry
                            || names.iter().any(|at| in_git(at.path()))
                            || *is_written && (is_structure || is_in_message)
                    }
                };
                is_used.then_some(is_new_name)
            }
            _ => {
                let is_exact = |it: &&Use| {
                    self.program.step(it.step).is_some_and(|step| {
                        step.line()
                            .text
                            .get(it.range.clone())
                            .is_some_and(|own| own.contains(text))
                    })
                };
                let is_read =
                    |it: &Use| it.is_sought() || it.encoding == Encoding::Code && !names.is_empty();
                let is_sought = uses.iter().filter(is_exact).any(is_read)
                    && (mark > Mark::Plain || !names.is_empty());
                let names_a_result = mark == Mark::Singled && !names.is_empty() && !uses.is_empty();
                let is_chosen = is_sought
                    || names_a_result
                    || mark >= Mark::Identifier && is_in_command
                    || self.selects(text, files);
                is_chosen.then_some(false)
            }
        }
    }

    /// Whether `text` says, for each edited file, which of several like files, sections or entries is meant.
    fn selects(&self, text: &str, files: &[File]) -> bool {
        let picks_file = |at: &Location| {
            let parts: Vec<_> = at.path().iter().collect();
            let Some(own) = parts
                .iter()
                .position(|part| *part == text)
                .filter(|own| own + 1 < parts.len())
            else {
                return false;
            };
            self.start.keys().any(|other| {
                let theirs = other.as_path().iter().enumerate();
                other.as_path() != at.path()
                    && theirs
                        .map(|(at, part)| if at == own { parts[own] } else { part })
                        .eq(parts.iter().copied())
            })
        };
        let picks_line = |file: &File| {
            let swapped = file.changes.swaps.iter().map(|swap| swap.spot.line);
            let blocks = file
                .changes
                .blocks
                .iter()
                .map(|block| block.old.start.min(file.old.lines.len().saturating_sub(1)));
            let lines = swapped
                .clone()
                .chain(blocks)
                .filter(|_| !file.old.lines.is_empty());
            let around = lines.flat_map(|line| {
                file.old
                    .openers(line)
                    .chain(file.old.openers(line.saturating_sub(1)))
                    .chain(file.old.labels(line).take(1))
            });
            let removed = file
                .changes
                .blocks
                .iter()
                .filter(|block| block.new.is_empty())
                .flat_map(|block| block.old.clone());
            let versions = swapped.filter(|&line| VERSION.is_match(&file.old.lines[line]));
            around
                .chain(removed)
                .chain(versions)
                .any(|line| names_one_of_many(&file.old, line, text))
        };
        !files.is_empty()
            && files
                .iter()
                .all(|file| picks_file(&file.at) || picks_line(file))
    }

    fn state(&mut self, text: &str, presence: &Presence, is_required: bool, files: &[File]) {
        let is_measure = presence
            .uses
            .iter()
            .any(|it| it.encoding == Encoding::Code || it.setting().is_some());
        let is_new_name = !presence.is_old
            && (!presence.names.is_empty()
                || presence.is_written
                    && judge::forms::Kind::of(text) == judge::forms::Kind::Name
                    && !text.contains(' '));
        let kind = match kind_of(text) {
            Kind::Version | Kind::Date
                if is_measure
                    && text.parse::<f64>().is_ok()
                    && !self.program.goal.contains("year") =>
            {
                Kind::Number
            }
            Kind::Text if is_new_name => Kind::Name,
            kind => kind,
        };
        let is_required =
            is_required || kind == Kind::Date || kind == Kind::Version && !presence.is_old;
        // The flag takes the value as the steps spell it, if they do not as the goal does.
        let is_typed = |text: &String| {
            !self.uses(text, kind.edge()).is_empty()
                || files
                    .iter()
                    .flat_map(|it| it.changes.written())
                    .any(|it| it.contains(text))
        };
        let styles = judge::forms::Style::ALL.map(|style| style.of(text));
        let spelled = [text.to_owned()]
            .into_iter()
            .chain(styles.into_iter().filter(|_| text.contains(' ')))
            .find(is_typed);
        let recorded = spelled.as_deref().unwrap_or(text);
        let mut value = Value::new(
            kind,
            recorded,
            Source::Chosen {
                default: (!is_required).then(|| recorded.to_owned()),
            },
        );
        if kind == Kind::Name && self.is_identifier_in_code(recorded) {
            value.shapes.extend([crate::program::Shape::Identifier]);
        }
        let names = self.names_for(&value, text, &presence.uses, files);
        self.add(value, names);
    }

    /// Whether a program's source has come to hold the single word `name` by itself, outside strings and comments.
    fn is_identifier_in_code(&self, name: &str) -> bool {
        let is_in_line = |line: &str| {
            Edge::Word.matches(line, name).any(|found| {
                let before = &line[..found.start];
                let is_quoted = before.matches(['"', '\'', '`']).count() % 2 == 1;
                !is_quoted && !before.contains('#') && !before.contains("//")
            })
        };
        let is_in_code = |change: &crate::evidence::FileChange| {
            let ending = change.at.path().extension().unwrap_or_default();
            let is_code = crate::table::TABLE
                .code_endings
                .iter()
                .any(|it| ending == &**it);
            let text = || self.text(change.after.as_ref()).ok().flatten();
            is_code && ending != "sh" && text().is_some_and(|text| text.lines().any(is_in_line))
        };
        name.chars().all(|c| c.is_ascii_lowercase())
            && self.program.changes().iter().any(is_in_code)
    }

    /// A version that a command writes, and that was nowhere before, is an input even if the goal does not name it.
    fn add_versions(&mut self, data: &str, files: &[File]) -> Result<()> {
        let writers = self
            .program
            .steps
            .iter()
            .filter(|step| !step.is_edit() && !step.is_stood_in() && step.leaves_a_trace());
        let words = writers
            .flat_map(|step| &step.line().parsed.words)
            .filter(|word| !word.text.contains("://"));
        let found = words
            .flat_map(|word| VERSION.find_iter(&word.text))
            .map(|found| found.as_str().to_owned());
        for text in found
            .filter(|text| text.matches('.').count() == 2)
            .collect::<Vec<_>>()
        {
            let is_tagged = self
                .refs("tags")
                .iter()
                .any(|tag| Edge::Version.is_in(tag, &text));
            if !is_tagged && !self.spellings().has(&text) && kind_of(&text) == Kind::Version {
                let presence = self.presence(&text, files, data)?;
                if !Edge::Version.is_in(data, &text) {
                    self.state(&text, &presence, true, files);
                }
            }
        }
        Ok(())
    }

    /// A version or a checksum that replaced another will be another next time. So will a number,
    /// but one digit says too little in a task that has no inputs.
    pub(in crate::generalise) fn add_replacing_values(&mut self, files: &[File]) {
        for (_, swap) in self.unexplained(files) {
            let is_switch = swap.new.len() == 1
                && swap.old.len() == 1
                && [&swap.old, &swap.new].iter().all(|it| it.as_str() <= "1");
            let is_telling = swap.new.len() > 1 || !self.stated.is_empty() && !is_switch;
            let kind = match Shape::of(&swap.new)
                .filter(|shape| Some(shape) == Shape::of(&swap.old).as_ref())
            {
                Some(Shape::Number) if is_telling => Kind::Number,
                Some(Shape::Number) | None => continue,
                Some(_) => kind_of(&swap.new),
            };
            let value = Value::new(kind, &swap.new, Source::default());
            let names = self.names_for(&value, &swap.new, &[], files);
            self.add(value, names);
        }
    }
}

/// Whether a step takes `text` out of a file for a like token, so that it is the old value and not the new.
pub(in crate::generalise) fn is_replaced(text: &str, files: &[File]) -> bool {
    let swaps = || files.iter().flat_map(|file| &file.changes.swaps);
    let is_old = swaps().any(|swap| swap.old == text && Shape::of(text).is_some());
    is_old && !swaps().any(|swap| swap.new.contains(text))
}

/// Whether `name` is a whole name in this line, and other lines have other names in its place.
fn names_one_of_many(document: &Document, line: usize, name: &str) -> bool {
    let text = &document.lines[line];
    let in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
    let Some((lead, rest)) = text
        .split_once(name)
        .filter(|(lead, rest)| !lead.ends_with(in_name) && !rest.starts_with(in_name))
    else {
        return false;
    };
    let next = rest.chars().next().map(String::from).unwrap_or_default();
    let is_other =
        |other: &&String| *other != text && VERSION.is_match(other) == VERSION.is_match(text);
    let says_something =
        !lead.trim().is_empty() || !next.trim().is_empty() || VERSION.is_match(rest);
    says_something
        && document.lines.iter().filter(is_other).any(|other| {
            other
                .strip_prefix(lead)
                .is_some_and(|it| it.contains(&next))
        })
}
