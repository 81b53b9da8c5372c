//! Work that takes judgement is never repeated as it was: the script collects the facts, and hands over to the agent.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use prompts::draft::{Outline, Section};
use prompts::words::Words;
use regex::Regex;
use verifier::replay::Location;

use super::Author;
use super::edits::{Changes, Document};
use super::forms::Spellings;
use crate::Result;
use crate::evidence::FileChange;
use crate::program::{Assets, Command, Output, Runner, Step, StepId};
use crate::report::{Reason, Ruling};
use crate::shell::{quote, splice};
use crate::table::{Language, Role, Trait};

/// The parts of a recorded step are numbered from 0. The steps that the author adds after one begin here.
const ADDED: usize = 500;

static STAMP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9]{10,}").expect("a valid pattern"));
static HEADING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^#{1,6} +\S").expect("a valid pattern"));

/// `path` with a `*` for each time of day in it.
pub(super) fn without_stamps(path: &str, spellings: &Spellings) -> String {
    let stamps = STAMP
        .find_iter(path)
        .filter(|stamp| !spellings.has(stamp.as_str()));
    splice(
        path,
        stamps
            .map(|stamp| (stamp.range(), "*".to_owned()))
            .collect(),
    )
}

impl Author<'_> {
    /// The agent's step in place of `steps`, with what they did as its example. Its command only names the files.
    pub(super) fn agent_step(&self, steps: &[Step]) -> Result<Step> {
        let mut step = Step::merged(steps).with_evidence(|evidence| {
            (evidence.exit, evidence.failed, evidence.output) = (Some(0), false, String::new());
            evidence.named = evidence
                .file_changes()
                .map(|change| change.at.clone())
                .collect();
        });
        step.id = steps.last().map_or(step.id, |last| last.id);
        let commands = steps
            .iter()
            .filter(|step| !step.is_edit())
            .map(|step| format!("$ {}\n", step.line().text));
        let example = commands.collect::<String>() + &self.diff(step.evidence.file_changes())?;
        let word =
            |at: &Location| format!(" {}", self.program.roots.word_from(at, &step.evidence.cwd));
        let files: String = step
            .changed_files()
            .map(|change| word(&change.at))
            .collect();
        step.assets = Assets::from([(crate::script::example_file(&step), example.into_bytes())]);
        step.command = Command::new(format!(":{files}"));
        (step.runner, step.role, step.output) = (Runner::Agent, Role::Unknown, Output::Shown);
        (step.fallback, step.background) = (None, None);
        step.functions.clear();
        Ok(step)
    }

    /// The steps that the plan leaves to the agent.
    pub(super) fn hand_over_marked(&mut self) -> Result<()> {
        for &index in &self.plan.agent {
            let parts: Vec<Step> = self
                .program
                .steps
                .iter()
                .filter(|step| step.index() == index)
                .cloned()
                .collect();
            if !parts.is_empty()
                && self.allows(
                    format!("agent:{index}"),
                    format!("step {index} is the agent's"),
                )
            {
                let step = self.agent_step(&parts)?;
                self.rule(
                    &parts,
                    Ruling::kept(Reason::Needed, "the plan leaves it to the agent"),
                );
                self.program.replace(&parts, step.clone());
                self.add_looks(&step);
            }
        }
        Ok(())
    }

    /// Leaves the steps `handed` to the agent: all at once, unless a step between them needs what is written.
    pub(super) fn hand_over(&mut self, handed: &BTreeSet<StepId>) -> Result<()> {
        let mut groups: Vec<(Vec<Step>, StepId)> = Vec::new();
        let mut is_open = false;
        for step in &self.program.steps {
            let can_wait = |waiting: &[Step]| {
                let mut files = waiting
                    .iter()
                    .flat_map(|step| &step.evidence.changes)
                    .map(|change| &change.at);
                let is_needed = files
                    .any(|at| step.effects.read.contains(at) || step.evidence.named.contains(at));
                let is_plain = !step.changes_git()
                    && !step.is_stood_in()
                    && !step.is_check()
                    && !step.evidence.moves();
                !is_needed && (step.is_edit() || is_plain && handed.last() > Some(&step.id))
            };
            match groups.last_mut().filter(|_| is_open) {
                Some((steps, last)) if handed.contains(&step.id) || can_wait(steps) => {
                    steps.extend(handed.contains(&step.id).then(|| step.clone()));
                    *last = step.id;
                }
                _ if handed.contains(&step.id) => {
                    groups.push((vec![step.clone()], step.id));
                    is_open = true;
                }
                _ => is_open = false,
            }
        }
        for (mut steps, last) in groups {
            self.rule(
                &steps,
                Ruling::kept(
                    Reason::Needed,
                    "no input explains what it wrote, so the agent writes that anew",
                ),
            );
            self.program
                .steps
                .retain(|step| steps.iter().all(|gone| gone.id != step.id));
            steps
                .last_mut()
                .into_iter()
                .for_each(|step| step.id = (last.0, last.1 + ADDED));
            let mut step = self.agent_step(&steps)?;
            let checks = self.checks(&mut step)?;
            for at in &step.evidence.named {
                self.note(
                    format!("agent:{at}"),
                    format!("the agent writes {at}, with the recorded text as an example"),
                );
            }
            self.add_looks(&step);
            [step]
                .into_iter()
                .chain(checks)
                .for_each(|step| self.program.insert(step));
        }
        Ok(())
    }

    /// The step that makes sure that the agent has written its files. `writing` gains their outlines.
    fn checks(&self, writing: &mut Step) -> Result<Option<Step>> {
        let (spellings, mut lines) = (self.spellings(), Vec::new());
        for change in writing
            .changed_files()
            .cloned()
            .collect::<Vec<FileChange>>()
        {
            let word = self
                .program
                .roots
                .word_from(&change.at, &writing.evidence.cwd);
            let Some(new) = self
                .text(change.after.as_ref())?
                .filter(|_| without_stamps(&word, &spellings) == word)
            else {
                continue;
            };
            if let Some(old) = self.text(change.before.as_ref())? {
                // A file that was there before is never empty, but what is added must begin with the input again.
                let changes = Changes::between(
                    &Document::new("", &old),
                    &Document::new("", &new),
                    &spellings,
                );
                let first = changes
                    .written()
                    .find(|line| !line.trim().is_empty())
                    .unwrap_or_default();
                let mut values = spellings.find(first);
                // A sentence may name it anywhere, or not at all.
                values.retain(|(range, _)| range.start == 0 || first.split(' ').count() < 8);
                let value = values
                    .iter()
                    .find(|(_, it)| self.stated.contains(&it.value) && !old.contains(&it.text));
                lines
                    .extend(value.map(|(_, it)| format!("grep -qF -e {} {word}", quote(&it.text))));
                continue;
            }
            let mut sections = sections(&new, &change.at);
            let mut siblings = Vec::new();
            for sibling in self
                .siblings(&change.at)
                .filter(|at| at.path().iter().count() > 1)
            {
                siblings.extend(self.text(self.at_start(&sibling))?);
            }
            sections.retain(|section| siblings.iter().all(|text| text.contains(&section.start)));
            let heading = |it: &Section| {
                format!(
                    " {}",
                    quote(&format!("{}{}", if it.filled { "" } else { "?" }, it.start))
                )
            };
            lines.extend((!new.is_empty()).then(|| {
                format!(
                    "has_sections {word}{}",
                    sections.iter().map(heading).collect::<String>()
                )
            }));
            if !sections.is_empty() {
                let name = change
                    .at
                    .path()
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy();
                let outline = Outline {
                    say: self.say(),
                    sections,
                }
                .render()?;
                writing
                    .assets
                    .insert(format!("assets/template-{name}"), outline.into_bytes());
            }
        }
        let mut check = writing
            .with_evidence(|it| (it.changes, it.targets, it.overwrites) = Default::default());
        (check.id, check.role, check.runner) = (
            (writing.id.0, writing.id.1 + 1),
            Role::Guard,
            Runner::Script,
        );
        (check.command, check.assets, check.effects) = (
            Command::new(lines.join("\n")),
            Assets::new(),
            Default::default(),
        );
        Ok((!lines.is_empty()).then_some(check))
    }

    fn say(&self) -> Words {
        Words(self.plan.language_for(&self.program.goal))
    }

    /// Keeps what the person read before `writing`, as facts to collect, and how they searched its files afterwards, as checks.
    fn add_looks(&mut self, writing: &Step) {
        let mut found: Vec<Step> = Vec::new();
        let is_plain = |look: &Step| {
            look.evidence.cwd == writing.evidence.cwd
                && look.role != Role::Session
                && look.evidence.mode != recorder::Mode::Interactive
        };
        let files = |step: &Step| -> Vec<Location> {
            step.evidence
                .named
                .iter()
                .filter(|at| self.at_start(at).is_some())
                .cloned()
                .collect()
        };
        for look in self.looks().into_iter().filter(is_plain) {
            let Some(main) = look.main_call() else {
                continue;
            };
            let is_search = main.rule.language == Some(Language::Pattern);
            let is_of_file = !look.evidence.named.is_disjoint(&writing.evidence.named);
            // A search for the places that the script edits is no business of the agent's.
            let is_for_an_edit = self.program.changes().iter().any(|change| {
                let name = self.program.roots.spell(&change.at);
                is_search
                    && !change.creates()
                    && (look.evidence.named.contains(&change.at)
                        || look.evidence.output.contains(&name))
            });
            if look.id > writing.id
                && is_of_file
                && is_search
                && look.line().parsed.only_call().is_some()
            {
                // A search that found nothing, as for TODO, must find nothing again.
                let not = if look.evidence.succeeded() { "" } else { "! " };
                let mut check = look.with_evidence(|evidence| evidence.exit = Some(0));
                (check.command, check.role) = (
                    Command::new(format!("{not}{}", look.line().text)),
                    Role::Guard,
                );
                found.push(check);
            } else if look.id < writing.id
                && look.evidence.succeeded()
                && !is_of_file
                && !is_for_an_edit
                && !main.has(Trait::Idle)
                && main.rule.role != Role::Editor
            {
                // Of several tries at one question, the last is the one that was meant.
                let is_other = |it: &Step| it.is_stood_in() && it.line().text != look.line().text;
                found.retain(|it| {
                    it.key() != look.key() || files(it) != files(&look) || is_other(it)
                });
                found.push(look.with(|step| step.output = Output::Facts));
            }
        }
        for look in found {
            let ruling = match look.output {
                Output::Facts => {
                    Ruling::kept(Reason::Needed, "the agent works from what it prints")
                }
                _ => Ruling::kept(Reason::Check, "the person's check of the text"),
            };
            self.rule([&look], ruling);
            self.program.insert(look);
        }
    }

    /// Tells the agent the real paths of its files, and why they are its own.
    pub(super) fn describe_hand_overs(&mut self) {
        let (say, spellings) = (self.say(), self.spellings());
        let text = |text: &str| common::shell::quote(text);
        for step in self
            .program
            .steps
            .iter_mut()
            .filter(|step| step.runner == Runner::Agent)
        {
            let words = step.line().parsed.words.iter().skip(1);
            let path = |word: &crate::shell::Word| {
                let mut path = step.command.part(word.range.clone());
                let stamps = STAMP
                    .find_iter(&path.line.text)
                    .filter(|it| path.is_free(&it.range()) && !spellings.has(it.as_str()));
                let stamps: Vec<_> = stamps
                    .map(|stamp| (stamp.range(), "TIME".to_owned()))
                    .collect();
                let last_time =
                    (!stamps.is_empty()).then(|| text(&say.with("last_time", &[&word.text])));
                path.splice(stamps);
                format!("{}{}", path.with_variables(), last_time.unwrap_or_default())
            };
            let paths: Vec<String> = words.map(path).collect();
            let task = say.get(if self.plan.agent.contains(&step.index()) {
                "task_marked"
            } else {
                "task_unexplained"
            });
            if let Some((before, after)) = task.split_once("{0}").filter(|_| !paths.is_empty()) {
                step.task = Some(format!(
                    "{}{}{}",
                    text(before),
                    paths.join(&text(", ")),
                    text(after)
                ));
            }
        }
    }
}

/// The headings of a new Markdown text. A number in one is this time's, so only what comes before it is fixed.
fn sections(text: &str, at: &Location) -> Vec<Section> {
    let is_markdown = at
        .path()
        .extension()
        .is_none_or(|ending| ending == "md" || ending == "txt" || ending == "markdown");
    let mut sections: Vec<Section> = Vec::new();
    for line in common::text::normalise(text)
        .lines()
        .map(str::trim_end)
        .filter(|line| is_markdown && !line.is_empty())
    {
        if HEADING.is_match(line) {
            let start = line[..line
                .find(|c: char| c.is_ascii_digit())
                .unwrap_or(line.len())]
                .trim_end();
            let start = if start.contains(char::is_alphanumeric) {
                start
            } else {
                start.split(' ').next().unwrap_or_default()
            };
            sections.push(Section {
                start: start.to_owned(),
                goes_on: start.len() < line.len(),
                filled: false,
                bullets: false,
            });
        } else if let Some(section) = sections.last_mut() {
            section.filled = true;
            section.bullets |= line.starts_with(['-', '*']);
        }
    }
    sections
}
