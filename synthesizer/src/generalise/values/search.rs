//! The state of the search for values: the program so far, and the places that no value has taken yet.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use verifier::replay::Location;

use super::found::{Replacement, replacements};
use super::{names, others};
use crate::Result;
use crate::evidence::in_git;
use crate::generalise::Facts;
use crate::program::{
    Encoding, Form, Hole, Kind, Program, Shape, Source, Step, StepId, Style, Value,
};
use crate::shell::{Edge, Site, Word, sites};
use crate::table::{Setting, look_up, setting};

/// No more of the text that the steps read is searched.
const MOST_TEXT: usize = 16 << 20;

pub(super) static DATA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\w.+-]+@[\w-]+(\.[\w-]+)+|\d{4}-\d{2}(-\d{2})?|\d+(\\?\.\d+)+(-(rc|alpha|beta)[.\d]*\d)?|\b[0-9a-f]{7,40}\b|\d+").expect("the pattern is valid")
});

/// How much it takes to withdraw a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Insistence {
    /// It stays only if a proof holds, and goes without a word.
    Guessed,
    /// It stays unless a proof refutes it.
    Wanted,
    Asked,
    /// The steps cannot do without it.
    Necessary,
}

/// A value that is in the program but not proven yet.
pub(super) struct Candidate {
    pub(super) name: String,
    pub(super) is_chosen: bool,
    pub(super) insistence: Insistence,
    /// Other texts for the rename proof, and for the vary proof.
    pub(super) renames: Vec<String>,
    pub(super) siblings: Vec<String>,
}

/// A free place where some text stands in a step, and what is around it.
#[derive(Debug, Clone)]
pub(super) struct Place {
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
    pub(super) starts_argument: bool,
    /// It is in a line that an edit only looks for.
    pub(super) is_context: bool,
}

impl Place {
    pub(super) fn setting(&self) -> Option<Setting> {
        let operand = self
            .lead
            .trim_end_matches(['<', '>', '=', '!', ' '])
            .rsplit(|c: char| !c.is_alphanumeric())
            .next()
            .unwrap_or_default();
        let leads = [
            self.lead.as_str(),
            self.lead.trim_end_matches('='),
            operand,
            &self.lead[self
                .lead
                .floor_char_boundary(self.lead.len().saturating_sub(1))..],
        ];
        leads
            .into_iter()
            .find_map(|lead| setting(&self.program, lead))
            .filter(|_| self.file.is_none())
    }
}

pub(super) struct Search<'a> {
    pub(super) facts: &'a Facts<'a>,
    pub(super) program: Program,
    candidates: Vec<Candidate>,
    /// The text files of the start state that the steps read or change.
    pub(super) texts: Vec<(Location, String)>,
    pub(super) replacements: Vec<Replacement>,
    touched: BTreeSet<Location>,
    /// For each place of each value: its name, the program, and what leads up to it.
    meanings: BTreeSet<(String, String, String)>,
}

impl<'a> Search<'a> {
    pub(super) fn new(facts: &'a Facts<'a>) -> Result<Self> {
        let steps = &facts.program.steps;
        let changed = steps
            .iter()
            .flat_map(|step| step.evidence.file_changes().map(|change| &change.at));
        // A commit reads every tracked file, which does not make them the task's data.
        let working = steps.iter().filter(|step| {
            !step
                .evidence
                .changes
                .iter()
                .any(|change| in_git(change.at.path()))
        });
        let used = working.flat_map(|step| step.effects.read.iter().chain(&step.effects.listed));
        let used = used.chain(steps.iter().flat_map(|step| &step.evidence.targets));
        let named = steps
            .iter()
            .flat_map(|step| &step.evidence.named)
            .filter(|at| facts.example.at_start(at).is_some());
        let touched: BTreeSet<Location> = changed
            .chain(used)
            .chain(named)
            .filter(|at| !in_git(at.path()) && !matches!(at, Location::Elsewhere(_)))
            .cloned()
            .collect();
        let (mut texts, mut size) = (Vec::new(), 0);
        for at in &touched {
            let entry = facts
                .example
                .at_start(at)
                .filter(|entry| size + entry.size() as usize <= MOST_TEXT);
            if let Some(hash) = entry.and_then(snapshot::Entry::hash) {
                // A database holds the names of its tables as text, between bytes that are none.
                let text = String::from_utf8_lossy(&facts.example.store().read(hash)?)
                    .replace(['\0', '\u{fffd}'], "\n");
                size += text.len();
                texts.push((at.clone(), common::text::normalise(&text)));
            }
        }
        Ok(Self {
            facts,
            program: facts.program.clone(),
            candidates: Vec::new(),
            texts,
            replacements: replacements(facts)?,
            touched,
            meanings: BTreeSet::new(),
        })
    }

    pub(super) fn finish(self) -> (Program, Vec<Candidate>) {
        (self.program, self.candidates)
    }

    /// Whether the content that the steps read holds `text`.
    pub(super) fn is_in_data(&self, text: &str, edge: Edge) -> bool {
        self.texts
            .iter()
            .any(|(_, content)| edge.is_in(content, text))
    }

    /// Whether the plan says that `text` is no value.
    pub(super) fn is_barred(&self, text: &str) -> bool {
        self.facts
            .plan
            .parameters
            .get(text)
            .is_some_and(String::is_empty)
    }

    pub(super) fn places(&self, text: &str, edge: Edge) -> Vec<Place> {
        let steps = self.program.steps.iter().filter(|step| {
            step.line().text.contains(text) || text.contains(['.', '/', ' ', '\'', '~'])
        });
        steps
            .flat_map(|step| self.places_in(step, text, edge))
            .collect()
    }

    pub(super) fn places_in(&self, step: &Step, text: &str, edge: Edge) -> Vec<Place> {
        let free = sites(step.line(), text, edge)
            .into_iter()
            .filter(|site| step.command.is_free(&site.range));
        free.filter_map(|site| self.place(step, &site)).collect()
    }

    /// The first free place of `text` in `word`, which is one of `step`'s.
    pub(super) fn place_within(
        &self,
        step: &Step,
        word: &Word,
        text: &str,
        edge: Edge,
    ) -> Option<Place> {
        let current = self.program.steps.iter().find(|own| own.id == step.id)?;
        let is_inside = |place: &Place| {
            word.range.start <= place.range.start && place.range.end <= word.range.end
        };
        self.places_in(current, text, edge)
            .into_iter()
            .find(is_inside)
    }

    fn place(&self, step: &Step, site: &Site) -> Option<Place> {
        let (line, word) = (step.line(), site.word);
        let (call, position) = line
            .call_of(word)
            .map_or((None, None), |(call, position)| (Some(call), position));
        let known = call.map(look_up);
        let before = word.text_before(site.range.start, &line.text);
        let is_program = known
            .iter()
            .flat_map(|known| known.call.words.first().into_iter().chain(known.verbs()))
            .any(|own| own.range == word.range);
        let is_option = position.is_some()
            && word.text.starts_with('-')
            && before.trim_matches('-').is_empty()
            && !word.text.ends_with(|c: char| c.is_ascii_digit());
        if (is_program || position == Some(0)) && !word.text.contains('/')
            || is_option
            || word.text.contains("$skill_dir")
        {
            return None;
        }
        let last_line = before.rsplit('\n').next().unwrap_or_default();
        let option = call
            .zip(position)
            .and_then(|(call, at)| call.words.get(at.checked_sub(1)?))
            .map(|word| word.text.as_str())
            .filter(|text| text.starts_with('-'));
        let own_lead = last_line.trim_end_matches([' ', '"', '\'']);
        let operator = own_lead.trim_end_matches(['<', '>', '=', '!', ':']);
        let own_lead = &own_lead[operator
            .trim_end_matches([' ', '"', '\''])
            .rfind([' ', '\t', '"', '\'', '/', '(', '{', '^'])
            .map_or(0, |at| at + 1)..];
        let encoding = Encoding::at(line, site);
        Some(Place {
            step: step.id,
            range: site.range.clone(),
            program: known
                .as_ref()
                .map_or(String::new(), |known| known.call.program().to_owned()),
            lead: option
                .filter(|_| {
                    ["", "+", "-"].contains(&before.as_str())
                        && !(before == "+"
                            && setting(
                                known.as_ref().map_or("", |known| known.call.program()),
                                "+",
                            )
                            .is_some())
                })
                .unwrap_or(own_lead)
                .to_owned(),
            file: self
                .program
                .roots
                .resolve_word(word, &step.evidence.cwd)
                .filter(|at| self.touched.contains(at)),
            is_prose: encoding == Encoding::Plain
                && word.delimiter.is_none()
                && is_sentence(&word.text),
            starts_argument: position.is_some() && before.is_empty() && option.is_none(),
            is_context: step.is_edit()
                && step.evidence.changes.iter().all(|change| !change.creates())
                && word.delimiter.is_some()
                && last_line.starts_with(' '),
            encoding,
            before,
        })
    }

    /// Puts `value` at `places`, and says its name. Its flag is the first of `flags` that is free.
    pub(super) fn add(
        &mut self,
        mut value: Value,
        flags: &[String],
        places: &[Place],
        insistence: Insistence,
    ) -> Option<String> {
        // A text that is itself code cannot be told from one that would run as code.
        let is_code = places.iter().any(|place| place.encoding == Encoding::Code)
            && !Shape::HarmlessWords.accepts(&value.recorded);
        if places.is_empty()
            || is_code
            || self.is_barred(&value.recorded) && insistence != Insistence::Necessary
        {
            return None;
        }
        let asked = self
            .facts
            .plan
            .parameters
            .get(&value.recorded)
            .filter(|flag| !flag.is_empty());
        let flag = names::free_flag(&self.program, asked.into_iter().chain(flags));
        (value.name, value.flag) = (self.program.free_name(&flag[2..]), Some(flag));
        value.shapes = shapes(&value, places);
        let (name, is_chosen) = (value.name.clone(), value.is_chosen());
        let renames = others::renames(&value, self.candidates.len());
        self.candidates.push(Candidate {
            name: name.clone(),
            is_chosen,
            insistence: if asked.is_some() {
                insistence.max(Insistence::Asked)
            } else {
                insistence
            },
            renames,
            siblings: Vec::new(),
        });
        self.put(value, places);
        Some(name)
    }

    /// Puts the value called `name` at those of `places` that mean what one of its own does.
    pub(super) fn add_places_like(&mut self, name: &str, places: &[Place]) {
        let is_alike = |place: &&Place| {
            self.meanings
                .contains(&(name.to_owned(), place.program.clone(), place.lead.clone()))
        };
        let places: Vec<Place> = places.iter().filter(is_alike).cloned().collect();
        self.program
            .value(name)
            .cloned()
            .into_iter()
            .for_each(|value| self.put(value, &places));
    }

    /// Puts a form of the value called `of` at `places`.
    pub(super) fn add_form(&mut self, of: &str, form: Form, places: &[Place]) {
        let Some(parent) = self.program.value(of).filter(|_| !places.is_empty()) else {
            return;
        };
        let source = Source::Form {
            of: of.to_owned(),
            form: form.clone(),
        };
        let ending = match &form {
            Form::Case(style) => style.name(),
            Form::Parts(first, last) if first == last => format!("part_{first}"),
            Form::Parts(_, last) => format!("to_part_{last}"),
            _ => "padded".to_owned(),
        };
        let kind = if matches!(form, Form::Parts(..)) {
            Kind::Version
        } else {
            parent.kind
        };
        let known = self
            .program
            .values
            .iter()
            .find(|value| value.source == source)
            .cloned();
        let value = Value {
            name: self.program.free_name(&format!("{of}_{ending}")),
            kind,
            recorded: form.of(&parent.recorded),
            source,
            ..Value::default()
        };
        self.put(known.unwrap_or(value), places);
    }

    /// Adds each other way of writing the name called `of` that the steps have.
    pub(super) fn add_styles(&mut self, of: &str) {
        let Some(recorded) = self.program.value(of).map(|value| value.recorded.clone()) else {
            return;
        };
        for style in Style::ALL
            .into_iter()
            .filter(|style| style.of(&recorded) != recorded)
        {
            let (in_prose, in_code): (Vec<Place>, Vec<Place>) = self
                .places(&style.of(&recorded), Edge::Word)
                .into_iter()
                .partition(|place| place.is_prose);
            // One word with a capital may be the start of a class's name, or a title.
            let is_title =
                style == Style::Pascal && Style::Title.of(&recorded) == style.of(&recorded);
            self.add_form(of, Form::Case(style), &in_code);
            self.add_form(
                of,
                Form::Case(if is_title { Style::Title } else { style }),
                &in_prose,
            );
        }
    }

    fn put(&mut self, value: Value, places: &[Place]) {
        for place in places {
            self.meanings.insert((
                value.name.clone(),
                place.program.clone(),
                place.lead.clone(),
            ));
            let is_number = matches!(value.kind, Kind::Number | Kind::Id | Kind::Date)
                || value.kind == Kind::Version && !value.recorded.contains('.');
            let encoding = match place.encoding {
                // These hold nothing that a pattern or a string would read otherwise.
                _ if is_number && !value.recorded.contains('.') => Encoding::Plain,
                Encoding::Pattern { delimiter, .. } if value.kind == Kind::Version => {
                    Encoding::Pattern {
                        delimiter,
                        whole: !place.before.ends_with(char::is_alphanumeric),
                    }
                }
                _ if is_number || value.kind == Kind::Version => Encoding::Plain,
                other => other,
            };
            self.program.change_step(place.step, |step| {
                step.command.add(Hole {
                    range: place.range.clone(),
                    value: value.name.clone(),
                    encoding,
                })
            });
        }
        if self.program.value(&value.name).is_none() {
            self.program.values.push(value);
        }
    }

    pub(super) fn candidate(&mut self, name: &str) -> Option<&mut Candidate> {
        self.candidates
            .iter_mut()
            .find(|candidate| candidate.name == name)
    }

    /// Each text in the steps that looks like data, and that no value has taken.
    pub(super) fn data(&self) -> Vec<String> {
        let mut seen = BTreeSet::new();
        let words = self
            .program
            .steps
            .iter()
            .flat_map(|step| &step.line().parsed.words);
        let found = words
            .flat_map(|word| DATA.find_iter(&word.text))
            .map(|found| found.as_str().replace('\\', ""));
        found.filter(|text| seen.insert(text.clone())).collect()
    }
}

/// Several words. A bracket or a slash suggests code or a path, unless there are many.
fn is_sentence(text: &str) -> bool {
    let spaces = text.matches(' ').count();
    spaces > 0 && !text.contains(['=', ';']) && (spaces > 3 || !text.contains(['(', '/']))
}

/// What the flag of `value` may accept, given where it lands.
fn shapes(value: &Value, places: &[Place]) -> Vec<Shape> {
    let any = |holds: fn(&Place) -> bool| places.iter().any(holds);
    let wanted = match value.kind {
        Kind::Version => vec![Shape::Version],
        Kind::Date => vec![Shape::Date],
        Kind::Url => vec![Shape::Url],
        Kind::Id if Shape::Whole.accepts(&value.recorded) => vec![Shape::Whole],
        Kind::Number if Shape::Number.accepts(&value.recorded) => vec![Shape::Number],
        Kind::Id | Kind::Number => vec![Shape::Harmless, Shape::NoOption],
        kind => {
            let in_code = any(|place| place.encoding == Encoding::Code);
            let code = in_code.then(|| {
                if Shape::Harmless.accepts(&value.recorded) {
                    Shape::Harmless
                } else {
                    Shape::HarmlessWords
                }
            });
            let in_name = !kind.is_path() && any(|place| place.file.is_some());
            let leads = !kind.is_path()
                && any(|place| place.starts_argument && place.encoding == Encoding::Plain);
            // A name goes on into the user's own code and files, whose quoting is not known.
            let is_written = kind == Kind::Name && !in_code;
            [
                code,
                is_written.then_some(Shape::Unquoted),
                in_name.then_some(Shape::FileName),
                leads.then_some(Shape::NoOption),
            ]
            .into_iter()
            .flatten()
            .collect()
        }
    };
    wanted
        .into_iter()
        .filter(|shape| shape.accepts(&value.recorded))
        .collect()
}
