//! A skill that some author wrote, as the judge found it.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use prompts::model::{Brief, Excerpt};
use prompts::words::Words;
use pruner::Budget;
use pruner::script::SCRIPT;
use serde_json::json;
use skill::Files;

use crate::proposal::Proposal;
use crate::request::{Author, Request};
use crate::study::Study;
use crate::verdict::{Judgement, Standing};
use crate::wrap::{self, Assembled, Base, Script};
use crate::{Result, brief};

#[derive(Clone)]
pub(crate) struct Candidate {
    /// None for the built-in draft.
    pub(crate) proposal: Option<Proposal>,
    pub(crate) skill: Assembled,
    pub(crate) judgement: Judgement,
    pub(crate) standing: Standing,
}

/// Makes skills of proposals for one task, and has them judged.
pub(crate) struct Workshop<'a> {
    pub(crate) request: &'a Request<'a>,
    pub(crate) study: &'a Study<'a>,
    pub(crate) budget: &'a Budget<'a>,
    pub(crate) base: Base<'a>,
    /// Each skill is written into a folder of its own below this.
    scratch: &'a Path,
    written: AtomicUsize,
    /// The built-in draft, once it is judged.
    built_in: OnceLock<Candidate>,
}

impl Candidate {
    pub(crate) fn fails_the_recording(&self) -> bool {
        self.judgement
            .findings
            .first()
            .is_some_and(judge::Finding::is_refuted)
    }
}

impl<'a> Workshop<'a> {
    /// `name` and `files` are the built-in author's.
    pub(crate) fn new(
        request: &'a Request<'a>,
        study: &'a Study<'a>,
        budget: &'a Budget<'a>,
        (name, files): &'a (String, Files),
        say: Words,
        scratch: &'a Path,
    ) -> Self {
        let (task, needs) = (&study.task, &study.program().needs);
        let base = Base {
            task,
            name,
            say,
            files,
            needs,
        };
        Self {
            request,
            study,
            budget,
            base,
            scratch,
            written: 0.into(),
            built_in: OnceLock::new(),
        }
    }

    pub(crate) fn is_hurried(&self) -> bool {
        self.request.hurried.load(Ordering::Relaxed)
    }

    pub(crate) fn try_out(&self, proposal: Option<&Proposal>) -> Result<Candidate> {
        if proposal.is_some() {
            self.budget.renew();
        } else if let Some(known) = self.built_in.get() {
            return Ok(known.clone());
        }
        let (skill, folder) = self.write(proposal)?;
        let judgement = self.request.judge(self.study, &skill, &folder)?;
        let candidate = Candidate {
            proposal: proposal.cloned(),
            standing: Standing::of(&judgement),
            skill,
            judgement,
        };
        if proposal.is_none() {
            self.built_in.get_or_init(|| candidate.clone());
        }
        Ok(candidate)
    }

    /// `candidate` with the files of `proposal`, which has the same script. So the judge need not see it again.
    pub(crate) fn reword(&self, candidate: &Candidate, proposal: &Proposal) -> Result<Candidate> {
        Ok(Candidate {
            proposal: Some(proposal.clone()),
            skill: self.write(Some(proposal))?.0,
            ..candidate.clone()
        })
    }

    fn write(&self, proposal: Option<&Proposal>) -> Result<(Assembled, PathBuf)> {
        let skill = proposal.map_or_else(
            || self.base.built_in(),
            |proposal| self.base.assemble(proposal),
        )?;
        let number = self.written.fetch_add(1, Ordering::Relaxed);
        let folder = self
            .scratch
            .join(format!(".candidate-{number}"))
            .join(self.base.name);
        skill.files.write(&folder)?;
        if let Some(proposal) = proposal {
            wrap::check_files(&folder, proposal)?;
        }
        Ok((skill, folder))
    }

    /// The brief, with `candidate` as the draft so far.
    pub(crate) fn brief(&self, candidate: &Candidate) -> Result<Brief> {
        let (request, plan) = (self.request, self.request.source.plan);
        let (chosen, propose) = match request.author {
            Author::Model(writer) => (writer.language.clone(), None),
            _ => (
                None,
                Some(format!(
                    "skillrec draft {} --propose",
                    request.source.recording.name
                )),
            ),
        };
        let chosen = chosen.or(plan.language.map(|_| self.base.say.get("language")));
        let mut brief = Brief {
            name: self.base.name.to_owned(),
            language: chosen.unwrap_or("the language of the goal".to_owned()),
            hints: [request.earlier.hints.clone(), plan.hints()].concat(),
            feedback: request.feedback.map(str::to_owned),
            propose,
            ..brief::of(self.base.task)?
        };
        if let Some(step) = self.base.task.with_calls_played()?.mocked_step() {
            brief.hints.push(format!(
                "step {} reaches outside in a way that only the present script can be tested with, so write only SKILL.md",
                step.index()
            ));
        }
        self.show(candidate, &mut brief);
        Ok(brief)
    }

    /// Puts `candidate` into `brief` as the draft so far.
    pub(crate) fn show(&self, candidate: &Candidate, brief: &mut Brief) {
        let Candidate {
            proposal,
            skill,
            standing,
            ..
        } = candidate;
        brief.draft = proposal
            .as_ref()
            .map(Proposal::excerpts)
            .unwrap_or_default();
        let author = match skill.script {
            Script::BuiltIn => {
                "Fixed rules wrote its script, which takes these inputs. The judge can miss a value that is frozen in them. If they are right, write only SKILL.md."
            }
            Script::Kept => {
                "Its script is that of an earlier draft. To change it, write a script and a `run` of your own."
            }
            Script::Wrapped => "Its files follow.",
        };
        if skill.script == Script::BuiltIn {
            let inputs = skill
                .manifest
                .inputs
                .iter()
                .filter(|input| input.computed.is_none())
                .map(|input| json!({"flag": input.flag, "recorded": input.recorded}));
            brief.draft.push(Excerpt::new(
                "inputs",
                json!(Vec::from_iter(inputs)).to_string(),
            ));
            let commands = Vec::from_iter(
                skill
                    .manifest
                    .steps
                    .iter()
                    .map(|step| step.command.as_str()),
            );
            let steps = ::model::fit::excerpt(&commands.join("\n"), brief::USUAL_LENGTH / 3);
            brief
                .draft
                .push(Excerpt::new(format!("the steps of {SCRIPT}"), steps));
        }
        brief.standing = format!("In this draft, {}. {author}", standing.summary());
        brief.findings = standing.objections().cloned().collect();
    }
}
