//! From a recording to a verified draft.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use prompts::templates::Templates;
use prompts::words::Words;
use recorder::Recording;
use snapshot::Store;
use verifier::cases::Suite;
use verifier::sandbox::Sandbox;

use crate::generalise::give_flag;
use crate::judge::{Budget, patience};
use crate::model::{Writer, Written};
use crate::plan::Plan;
use crate::program::Value;
use crate::prose::Brief;
use crate::render::Pages;
use crate::report::{self, Reason, Report, Ruling};
use crate::study::{State, Study};
use crate::{Progress, Result, cases, lower, writer};

/// A recording, with its content and the user's decisions about it.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub recording: &'a Recording,
    pub store: &'a Store,
    pub plan: &'a Plan,
}

pub struct Request<'a> {
    pub source: Source<'a>,
    /// Further recordings of the same task.
    pub others: &'a [Source<'a>],
    pub sandbox: &'a Sandbox,
    /// The user's own patterns for secrets.
    pub secret_patterns: &'a [String],
    /// None for the built-in writer.
    pub writer: Option<&'a Writer>,
    pub feedback: Option<&'a str>,
    /// A folder of the user's own templates.
    pub templates: Option<&'a Path>,
    /// How long all the replays may take. Those without which there would be no draft run even after that.
    pub budget: Duration,
    /// The folder of the skill whose next version this is.
    pub previous: Option<&'a Path>,
    /// Whether a name that nobody chose is already another draft's.
    pub is_taken: &'a dyn Fn(&str) -> bool,
    pub progress: Progress<'a>,
}

impl Source<'_> {
    /// The name that the user chose, if they did.
    pub fn chosen_name(&self) -> Option<String> {
        let planned = Some(self.plan.name.clone()).filter(|name| !name.is_empty());
        planned.or(skill::name::slug(&self.recording.name).filter(|_| self.recording.named))
    }
}

impl<'a> Request<'a> {
    /// Exactly what the model would be sent.
    pub fn prompt(&self, writer: &Writer) -> Result<String> {
        let budget = Budget::new(self.budget, self.progress);
        Ok(writer.prompt(&self.brief(&self.study(&budget)?)?, self.feedback)?)
    }

    /// Writes the draft into a new folder in `parent`, with its report beside it, and verifies it there.
    pub fn draft(&self, parent: &Path) -> Result<Report> {
        let (templates, budget) = (&Templates::load(self.templates)?, Budget::new(self.budget, self.progress));
        let mut study = self.study(&budget)?;
        let written = self.words(&mut study, &budget)?;
        let (prose, brief, fixed) = (&written.prose, &self.brief(&study)?, &study.fixed()?);
        let pages = Pages { study: &study, say: self.say(&study), prose, brief, fixed, templates };
        let folder = parent.join(&prose.name);
        pages.write(&folder)?;

        let mut report =
            Report { notes: [study.notes(), written.notes].concat(), fixed: fixed.clone(), ..study.report.clone() };
        (self.progress)("making test cases");
        let mut suite = Suite { steps: study.program().steps.len(), ..Suite::default() };
        if let Some(judge) = study.judge() {
            (suite, report.limits) = cases::suite(&study, judge, &pages.labels(), &prose.proposed_cases)?;
            report.masks = judge.example.expected.masks();
            report.notes.extend(
                self.previous
                    .map(|previous| cases::carry_over(&mut suite, previous, &study.store))
                    .transpose()?
                    .into_iter()
                    .flatten(),
            );
        }
        let suite = verifier::cases::write(&folder, &suite, &study.store)?;

        (self.progress)("verifying");
        // The verdict is that of `skillrec verify`, from the files alone.
        let options = verifier::Options {
            recorded_path: Some(self.source.recording.workspace.clone()),
            time_limit: Some(patience(study.program()) * 4),
            ..Default::default()
        };
        report.verification = verifier::verify(&folder, self.sandbox, &options)?;
        report.verdict = report.verification.verdict;
        if let Some(judge) = study.judge().filter(|_| report.verdict <= verifier::Verdict::Partial) {
            (self.progress)("testing the tests");
            report.strength = Some(cases::strength(&study, judge, &pages.labels(), &folder, &suite)?);
        }
        (report.name, report.author, report.tokens) = (prose.name.clone(), written.author, written.tokens);
        report.files = report::hashes(&folder)?;
        Ok(account(&study, report).at(&folder))
    }

    fn study<'b>(&self, budget: &'b Budget<'b>) -> Result<Study<'b>>
    where
        'a: 'b,
    {
        let earlier = self.previous.map(cases::previous_flags).transpose()?.unwrap_or_default();
        Study::of(self, &earlier, budget)
    }

    fn say(&self, study: &Study) -> Words {
        Words(self.source.plan.language_for(&study.program().goal))
    }

    fn brief(&self, study: &Study) -> Result<Brief> {
        writer::brief(study, self.source.chosen_name())
    }

    /// The draft's words. What a model proposes beyond words stays only if a replay proves it.
    fn words(&self, study: &mut Study, budget: &Budget) -> Result<Written> {
        let built_in = writer::write(study, self.say(study))?;
        let mut written = Written { prose: built_in.clone(), author: "built-in".to_owned(), ..Written::default() };
        if let Some(model) = self.writer {
            (self.progress)("waiting for the model");
            let brief = self.brief(study)?;
            written = budget.apart(|| model.write(&brief, &built_in, self.feedback));
            self.adopt_flags(study, &written)?;
            written.prose =
                writer::settled(written.prose, &built_in, writer::write(study, self.say(study))?, study.program());
        }
        let base = skill::name::slug(&written.prose.name).unwrap_or(built_in.name);
        let numbered =
            (2..).map(|number| format!("{}-{number}", base[..base.floor_char_boundary(56)].trim_end_matches('-')));
        let free = [base.clone()].into_iter().chain(numbered).find(|name| !(self.is_taken)(name));
        written.prose.name = self.source.chosen_name().or(free).unwrap_or(base);
        Ok(written)
    }

    /// The plan and the previous version overrule a model's names for the flags.
    fn adopt_flags(&self, study: &mut Study, written: &Written) -> Result<()> {
        let (State::Reproduced(generalised), prose) = (&mut study.state, &written.prose) else { return Ok(()) };
        let is_open = |value: &String| !self.source.plan.parameters.contains_key(value);
        let proposed = prose.proposed_parameters.iter().filter(|(value, _)| is_open(value));
        generalised.add_values(
            &proposed.map(|(value, words)| (value.clone(), words.flag.clone())).collect::<BTreeMap<_, _>>(),
        )?;
        for value in generalised
            .program
            .values
            .clone()
            .iter()
            .filter(|value| is_open(&value.recorded) && self.previous.is_none())
        {
            prose
                .parameters
                .get(&value.recorded)
                .into_iter()
                .for_each(|words| give_flag(&mut generalised.program, &value.name, &words.flag));
        }
        Ok(())
    }
}

/// `report` with the decisions about each step and each value.
fn account(study: &Study, report: Report) -> Report {
    let (program, recording, rulings) = (study.program(), study.recording, study.recorded().1);
    let steps = recording.steps.iter().map(|step| {
        let unruled = match step.command {
            Some(_) => Ruling::dropped(Reason::Note, "a comment"),
            None => Ruling::dropped(Reason::Undone, "it has no lasting effect"),
        };
        report::Step {
            index: step.index,
            command: step.command.clone(),
            ruling: rulings.get(&step.index).cloned().unwrap_or(unruled),
        }
    });
    let captured = lower::captured_inputs(recording);
    let parameter = |(flag, value): (&str, &Value)| {
        let evidence = study
            .generalised()
            .and_then(|generalised| generalised.evidence.get(&value.name))
            .cloned()
            .unwrap_or_default();
        let outside = value.location.as_ref().filter(|at| matches!(at, verifier::replay::Location::Home(_)));
        let real =
            outside.map(|at| captured.get(at).map_or_else(|| program.roots.absolute(at), |file| file.path.clone()));
        report::Parameter {
            flag: flag.to_owned(),
            recorded: real.map_or(value.recorded.clone(), |path| path.to_string_lossy().into_owned()),
            kind: value.kind.noun().to_owned(),
            required: value.is_required(),
            proof: match (program.proofs(value).is_empty(), evidence.is_empty()) {
                (true, true) => "untested".to_owned(),
                (true, false) => format!("untested: {}", evidence.join("; ")),
                (false, true) => "proven with the value that it follows".to_owned(),
                (false, false) => format!("proven by {}", evidence.join("; ")),
            },
            proofs: program.proofs(value),
            computed: writer::computed(value, program, Words::default()).map(|text| text.replace('`', "")),
        }
    };
    let leftovers = report.leftovers.iter().map(|path| report::Generalisation {
        id: format!("leftover:{path}"),
        what: format!("{path} is a leftover of an abandoned attempt, and no part of the outcome"),
        proof: "the rest of the outcome is the same without it".to_owned(),
    });
    let made = study.generalised().into_iter().flat_map(|generalised| generalised.made.clone());
    let mut seen = BTreeSet::new();
    Report {
        recording: recording.name.clone(),
        steps: steps.collect(),
        parameters: program.flags().map(parameter).collect(),
        generalisations: leftovers.chain(made).collect(),
        notes: report.notes.iter().filter(|note| seen.insert(*note)).cloned().collect(),
        goal: program.goal.clone(),
        ..report
    }
}
