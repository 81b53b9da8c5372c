//! The exchange with whoever writes a draft's words: the brief goes out, and what comes back is judged.

use crate::generalise::give_flag;
use crate::judge::Budget;
use crate::model::{BUILT_IN, PROPOSER, Written};
use crate::program::Value;
use crate::proposed::{Proposed, merged};
use crate::prose::{Prose, Wording};
use crate::report::Judged;
use crate::request::{Author, Request};
use crate::study::{State, Study};
use crate::{Result, writer};

/// A study with all accepted proposals in it, and the words for it.
pub(crate) struct Authored<'a> {
    pub(crate) study: Study<'a>,
    pub(crate) written: Written,
    /// All that was tried in that study, and the fates of those that an earlier one refused.
    pub(crate) proposals: Vec<Proposed>,
    pub(crate) refused: Vec<Judged>,
    pub(crate) words: Option<Wording>,
}

impl<'a> Request<'a> {
    /// Has the author answer the brief, and the judge try what it proposes. The brief is always that of the recording
    /// alone, so that a cached reply, or an agent's second answer, still fits it.
    pub(crate) fn authored<'b>(&self, budget: &'b Budget<'b>) -> Result<Authored<'b>>
    where
        'a: 'b,
    {
        let plan = self.source.plan;
        let is_built_in = matches!(self.author, Author::BuiltIn);
        let mut study = self.study(if is_built_in { &plan.proposals } else { &[] }, budget)?;
        let (brief, built_in) = (
            self.brief(&study)?,
            writer::write(&study, self.say(&study))?,
        );
        let mut written = match self.author {
            Author::BuiltIn => Written {
                prose: built_in.clone(),
                author: BUILT_IN.to_owned(),
                ..Written::default()
            },
            Author::Answer(answer) => answer.written(&brief, &built_in, plan.language.is_some()),
            Author::Model(model) => {
                (self.progress)("waiting for the model");
                budget.apart(|| model.write(&brief, &built_in, self.feedback))
            }
        };
        let own = Wording::of(&written.prose, &built_in, study.program());
        let wording = own.after(plan.words.clone().unwrap_or_default());
        let indices: Vec<usize> = study
            .program()
            .steps
            .iter()
            .map(|step| step.index())
            .collect();
        let mut proposals = merged(
            &plan.proposals,
            &for_recording(all_proposals(&written.prose), &indices),
        );
        let changes_script = |proposals: &[Proposed]| {
            proposals
                .iter()
                .any(|one| !matches!(one, Proposed::Case(_)))
        };
        if !is_built_in && changes_script(&proposals) {
            study = self.study(&proposals, budget)?;
        }
        let mut refused = Vec::new();
        if let Author::Model(model) = self.author
            && study.generalised().is_some()
        {
            let fates: Vec<Judged> = study
                .report
                .proposals
                .iter()
                .filter(|fate| !fate.accepted)
                .cloned()
                .collect();
            let told = told(&fates, &written.prose.proposals, &indices);
            let again = if told.is_empty() {
                Vec::new()
            } else {
                budget.apart(|| model.propose_again(&brief, told, &mut written))
            };
            let again: Vec<Proposed> = for_recording(again, &indices)
                .into_iter()
                .filter(|one| !proposals.contains(one))
                .collect();
            if !again.is_empty() {
                proposals.retain(|one| fates.iter().all(|fate| fate.id != one.id()));
                (proposals, refused) = (merged(&proposals, &again), fates);
                study = self.study(&proposals, budget)?;
            }
        }
        self.name_flags(&mut study, &wording);
        written.prose = wording.over(writer::write(&study, self.say(&study))?, study.program());
        written.prose.name =
            self.free_name(skill::name::slug(&written.prose.name).unwrap_or(built_in.name));
        let words = if matches!(self.author, Author::Answer(_)) {
            Some(wording)
        } else {
            plan.words.clone()
        };
        let words = words.filter(|words| *words != Wording::default());
        if !matches!(self.author, Author::Model(_)) {
            written.author = if words.is_some() { PROPOSER } else { BUILT_IN }.to_owned();
        }
        Ok(Authored {
            study,
            written,
            proposals,
            refused,
            words,
        })
    }

    fn free_name(&self, wanted: String) -> String {
        let numbered = (2..).map(|number| {
            format!(
                "{}-{number}",
                wanted[..wanted.floor_char_boundary(56)].trim_end_matches('-')
            )
        });
        let free = || {
            [wanted.clone()]
                .into_iter()
                .chain(numbered)
                .find(|name| !(self.is_taken)(name))
        };
        self.source
            .chosen_name()
            .or_else(free)
            .unwrap_or_else(|| wanted.clone())
    }

    /// The plan and the previous version overrule an author's names for the flags.
    fn name_flags(&self, study: &mut Study, wording: &Wording) {
        let State::Reproduced(generalised) = &mut study.state else {
            return;
        };
        let is_open = |value: &&Value| {
            !self.source.plan.parameters.contains_key(&value.recorded) && self.previous.is_none()
        };
        for value in generalised.program.values.clone().iter().filter(is_open) {
            wording
                .parameters
                .get(&value.recorded)
                .into_iter()
                .for_each(|words| give_flag(&mut generalised.program, &value.name, &words.flag));
        }
    }
}

fn all_proposals(prose: &Prose) -> Vec<Proposed> {
    let flags = prose
        .proposed_parameters
        .iter()
        .map(|(value, words)| Proposed::Flag {
            value: value.clone(),
            flag: words.flag.clone(),
        });
    flags
        .chain(prose.proposals.iter().cloned())
        .chain(prose.proposed_cases.iter().cloned().map(Proposed::Case))
        .collect()
}

/// `proposals` with the recording's numbers for the script's steps. `indices` has one for each step of the script.
fn for_recording(mut proposals: Vec<Proposed>, indices: &[usize]) -> Vec<Proposed> {
    proposals
        .iter_mut()
        .filter_map(Proposed::step_mut)
        .for_each(|step| *step = indices[*step - 1]);
    proposals
}

/// Why each of `proposals` that is among the `refused` was, with the step numbers that its author knows.
fn told(refused: &[Judged], proposals: &[Proposed], indices: &[usize]) -> Vec<String> {
    let tell = |(own, stored): (&Proposed, Proposed)| {
        let fate = refused.iter().find(|fate| fate.id == stored.id())?;
        Some(format!(
            "{} was refused: {}",
            serde_json::to_string(own).ok()?,
            fate.why
        ))
    };
    proposals
        .iter()
        .zip(for_recording(proposals.to_vec(), indices))
        .filter_map(tell)
        .collect()
}
