//! Where a text stands in the steps' commands, and what it is there.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use verifier::replay::Location;

use super::Author;
use super::forms::Spellings;
use crate::program::{Encoding, Hole, Kind, Shape, Step, StepId, Value};
use crate::shell::{Edge, Site, Word, sites};
use crate::table::{Setting, look_up, setting};

const MOST_FIXED: usize = 8;

static DATA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\w.+-]+@[\w-]+(\.[\w-]+)+|\d+([-.]\d+)+|\b[0-9a-f]*\d[0-9a-f]{6,}\b|\d{2,}")
        .expect("a valid pattern")
});

/// A place in a command that no value has taken yet.
#[derive(Debug, Clone)]
pub(super) struct Use {
    pub(super) step: StepId,
    pub(super) range: Range<usize>,
    pub(super) encoding: Encoding,
    pub(super) program: String,
    /// The option or the text that leads up to it: `-n`, `limit=`, `$3>=`.
    pub(super) lead: String,
    /// The plain text of its word before it.
    pub(super) before: String,
    /// The file that its word names, if a step touches such a file.
    pub(super) file: Option<Location>,
    /// It is in a sentence, such as a commit's message.
    pub(super) is_prose: bool,
    starts_argument: bool,
}

impl Use {
    pub(super) fn setting(&self) -> Option<Setting> {
        let lead = self.lead.as_str();
        let operand = lead.trim_end_matches(['<', '>', '=', '!', ' ']);
        let operand = operand
            .rsplit(|c: char| !c.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let last_sign = &lead[lead.floor_char_boundary(lead.len().saturating_sub(1))..];
        let leads = [lead, lead.trim_end_matches('='), operand, last_sign];
        leads
            .into_iter()
            .find_map(|lead| setting(&self.program, lead))
            .filter(|_| self.file.is_none())
    }

    /// Such as a column's number or an encoding's name, which no other occasion changes.
    pub(super) fn is_layout(&self) -> bool {
        self.setting() == Some(Setting::Layout)
    }

    pub(super) fn is_threshold(&self) -> bool {
        self.encoding == Encoding::Code && self.lead.trim_end_matches('=').ends_with(['<', '>'])
    }

    /// Whether a program looks for it in its data.
    pub(super) fn is_sought(&self) -> bool {
        matches!(
            self.encoding,
            Encoding::Pattern { .. } | Encoding::Quoted(_) | Encoding::Sql
        )
    }
}

impl Author<'_> {
    pub(super) fn uses(&self, text: &str, edge: Edge) -> Vec<Use> {
        let steps = self.program.steps.iter();
        steps
            .flat_map(|step| self.uses_in(step, text, edge))
            .collect()
    }

    pub(super) fn uses_in(&self, step: &Step, text: &str, edge: Edge) -> Vec<Use> {
        if !step.line().text.contains(text) && !text.contains(['.', '/', ' ', '\'', '~']) {
            return Vec::new();
        }
        let mut sites = sites(step.line(), text, edge);
        sites.retain(|site| step.command.is_free(&site.range));
        sites
            .iter()
            .filter_map(|site| self.use_at(step, site))
            .collect()
    }

    /// The first use of `text` in `word`, which is one of the words of the step `id`.
    pub(super) fn use_within(
        &self,
        id: StepId,
        word: &Word,
        text: &str,
        edge: Edge,
    ) -> Option<Use> {
        let is_inside =
            |it: &Use| word.range.start <= it.range.start && it.range.end <= word.range.end;
        self.uses_in(self.program.step(id)?, text, edge)
            .into_iter()
            .find(is_inside)
    }

    fn use_at(&self, step: &Step, site: &Site) -> Option<Use> {
        let (line, word) = (step.line(), site.word);
        let (call, position) = line.call_of(word).unzip();
        let (known, position) = (call.map(look_up), position.flatten());
        let program = known.as_ref().map_or("", |known| known.call.program());
        let before = word.text_before(site.range.start, &line.text);
        let mut names = known
            .iter()
            .flat_map(|it| it.call.words.first().into_iter().chain(it.verbs()));
        let is_program = position == Some(0) || names.any(|name| name.range == word.range);
        let is_option = position.is_some()
            && word.text.starts_with('-')
            && before.trim_matches('-').is_empty()
            && !word.text.ends_with(|c: char| c.is_ascii_digit());
        // A typed edit has its variables already, and a patch's lines are only looked for.
        let is_edits_own = step.is_edit() && super::edits::is_filled(program, word);
        // The table added these words, to wait for an answer or to make a client strict.
        let is_added = program.starts_with("answer_") || word.text.starts_with("--cut-dirs");
        if is_added
            || is_program && !word.text.contains('/')
            || is_option
            || is_edits_own
            || word.text.contains("$skill_dir")
        {
            return None;
        }
        let previous = call
            .zip(position)
            .and_then(|(call, at)| call.words.get(at.checked_sub(1)?));
        let option = previous
            .map(|word| word.text.as_str())
            .filter(|text| text.starts_with('-'));
        let is_whole_value =
            before.is_empty() || before == "-" || before == "+" && setting(program, "+").is_none();
        let encoding = Encoding::at(line, site);
        let file = self.program.roots.resolve_word(word, &step.evidence.cwd);
        Some(Use {
            step: step.id,
            range: site.range.clone(),
            program: program.to_owned(),
            lead: option
                .filter(|_| is_whole_value)
                .unwrap_or(lead_in(&before))
                .to_owned(),
            file: file.filter(|at| self.touched.contains(at)),
            is_prose: encoding == Encoding::Plain
                && word.delimiter.is_none()
                && is_sentence(&word.text),
            starts_argument: position.is_some() && before.is_empty() && option.is_none(),
            encoding,
            before,
        })
    }

    /// Gives each value a hole wherever a command has one of its spellings.
    pub(super) fn fill_commands(&mut self, spellings: &Spellings) {
        for spelling in spellings.0.iter().filter(|it| !it.is_short) {
            let mut uses = self.uses(&spelling.text, spelling.edge);
            uses.retain(|it| !it.is_layout() || spelling.text.len() > 5);
            for one in uses {
                let spelling = if one.is_prose {
                    &spelling.in_prose()
                } else {
                    spelling
                };
                let variable = self.program.variable_for(spelling);
                self.put(&variable, std::slice::from_ref(&one));
                self.restrict(&spelling.value, &one);
            }
        }
    }

    /// What looks like data, and is left in the commands.
    pub(super) fn fixed_data(&self) -> Vec<String> {
        let words = self
            .program
            .steps
            .iter()
            .flat_map(|step| &step.line().parsed.words);
        let mut fixed: Vec<String> = Vec::new();
        for text in words
            .flat_map(|word| DATA.find_iter(&word.text))
            .map(|found| found.as_str())
        {
            let is_meant = |it: &Use| !it.is_layout() && !it.before.contains("://");
            if fixed.len() < MOST_FIXED
                && !fixed.iter().any(|it| it == text)
                && self.uses(text, Edge::Version).iter().any(is_meant)
            {
                fixed.push(text.to_owned());
            }
        }
        fixed
    }

    /// Makes holes for the value called `name`.
    pub(super) fn put(&mut self, name: &str, uses: &[Use]) {
        let Some(value) = self.program.value(name).cloned() else {
            return;
        };
        for one in uses {
            let has_no_signs = matches!(
                value.kind,
                Kind::Number | Kind::Id | Kind::Date | Kind::Version
            ) && value
                .recorded
                .chars()
                .all(|c| c.is_alphanumeric() || ".-".contains(c));
            let encoding = match one.encoding {
                Encoding::Pattern { delimiter, .. } if value.kind == Kind::Version => {
                    let whole = !one.before.ends_with(char::is_alphanumeric);
                    Encoding::Pattern { delimiter, whole }
                }
                // A text that is itself code cannot be told from one that would run as code.
                Encoding::Code if !Shape::HarmlessWords.accepts(&value.recorded) => continue,
                Encoding::Pattern { .. } if value.recorded.contains('.') => one.encoding,
                _ if has_no_signs => Encoding::Plain,
                other => other,
            };
            let hole = Hole {
                range: one.range.clone(),
                value: name.to_owned(),
                encoding,
            };
            self.program
                .change_step(one.step, |step| step.command.add(hole));
            self.restrict(name, one);
        }
    }

    /// Makes a flag refuse what would be more than text at `one`.
    fn restrict(&mut self, name: &str, one: &Use) {
        let has_flag = |value: &&mut Value| value.name == name && value.flag.is_some();
        let Some(value) = self.program.values.iter_mut().find(has_flag) else {
            return;
        };
        let (is_path, is_plain) = (value.kind.is_path(), one.encoding == Encoding::Plain);
        let first_fitting = |shapes: &[Shape]| {
            shapes
                .iter()
                .copied()
                .find(|it| it.accepts(&value.recorded))
        };
        let wanted: &[&[Shape]] = match value.kind {
            Kind::Version | Kind::Date | Kind::Url => &[],
            Kind::Number if one.encoding == Encoding::Code || one.setting().is_some() => {
                &[&[Shape::Number, Shape::Harmless]]
            }
            Kind::Number | Kind::Id => &[&[Shape::Plain, Shape::Harmless], &[Shape::NoOption]],
            _ if one.encoding == Encoding::Code => &[&[Shape::Harmless, Shape::HarmlessWords]],
            _ if !is_path && one.file.is_some() => &[&[Shape::FileName]],
            _ if !is_path && is_plain && one.starts_argument => &[&[Shape::NoOption]],
            _ => &[],
        };
        let shapes: Vec<Shape> = wanted
            .iter()
            .filter_map(|shapes| first_fitting(shapes))
            .collect();
        value.shapes.extend(shapes);
    }
}

/// The last word of `before`, with the operator that follows it.
pub(super) fn lead_in(before: &str) -> &str {
    let line = before
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .trim_end_matches([' ', '"', '\'']);
    let operand = line
        .trim_end_matches(['<', '>', '=', '!', ':'])
        .trim_end_matches([' ', '"', '\'']);
    &line[operand
        .rfind([' ', '\t', '"', '\'', '/', '(', '{', '^'])
        .map_or(0, |at| at + 1)..]
}

/// Several words. A bracket or a slash suggests code or a path, unless there are many.
fn is_sentence(text: &str) -> bool {
    let spaces = text.matches(' ').count();
    spaces > 0 && !text.contains(['=', ';']) && (spaces > 3 || !text.contains(['(', '/']))
}
