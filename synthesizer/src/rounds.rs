//! The rounds with a model: the brief, its files, the judge's findings, and again. The best draft wins.

use ::model::{Error as ModelError, Tokens};
use common::Hint;
use prompts::model::Brief;

use crate::candidate::{Candidate, Workshop};
use crate::model::{Reply, Writer};
use crate::proposal::Proposal;
use crate::{Error, Result, brief};

/// How many replies that only ask for files do not count as rounds, and how many files one reply gets.
const FREE_READS: usize = 2;
const MOST_READ: usize = 10;

/// What the rounds cost, and what each came to.
#[derive(Default)]
pub(crate) struct Account {
    pub(crate) tokens: Tokens,
    pub(crate) rounds: Vec<String>,
}

struct Exchange<'a> {
    workshop: &'a Workshop<'a>,
    writer: &'a Writer,
    brief: Brief,
    best: Candidate,
    /// What the next reply is laid over.
    latest: Option<Proposal>,
    /// The last files that the judge saw.
    judged: Option<Proposal>,
}

/// What one reply came to.
enum Outcome {
    Read,
    /// Something is still held against the draft.
    Open(String),
    Final(String),
}

/// Has `writer` improve on `best`. `shown` is the draft that it is to begin from.
pub(crate) fn run(
    workshop: &Workshop,
    writer: &Writer,
    best: Candidate,
    shown: &Candidate,
    account: &mut Account,
) -> Result<Candidate> {
    let request = workshop.request;
    let mut exchange = Exchange {
        workshop,
        writer,
        brief: workshop.brief(shown)?,
        best,
        latest: shown.proposal.clone(),
        judged: None,
    };
    let (mut round, mut free_reads) = (1, FREE_READS);
    while round <= request.rounds {
        (request.progress)(&format!(
            "round {round} of {}: waiting for {}",
            request.rounds,
            writer.name()
        ));
        let outcome = match writer.ask(&exchange.brief, &mut account.tokens, request.hurried) {
            None => Outcome::Final("interrupted".to_owned()),
            Some(Ok(reply)) => exchange.take(&reply)?,
            Some(Err(ModelError::Request(fault)))
                if fault.is_the_models() && exchange.brief.mistake != Some(fault.to_string()) =>
            {
                exchange.refuse(fault.to_string())
            }
            Some(Err(error)) => {
                Outcome::Final([vec![error.to_string()], error.hints()].concat().join("; "))
            }
        };
        let (said, is_final) = match outcome {
            Outcome::Read if free_reads > 0 => {
                free_reads -= 1;
                continue;
            }
            Outcome::Read => ("it only asked for files".to_owned(), false),
            Outcome::Open(said) => (said, false),
            Outcome::Final(said) => (said, true),
        };
        account.rounds.push(format!("round {round}: {said}"));
        if is_final {
            break;
        }
        round += 1;
    }
    exchange.finish()
}

impl Exchange<'_> {
    fn take(&mut self, reply: &Reply) -> Result<Outcome> {
        for path in reply.read.iter().take(MOST_READ) {
            if self.brief.asked.iter().all(|file| file.title != *path) {
                self.brief
                    .asked
                    .push(brief::asked_for(path, self.workshop.base.task)?);
            }
        }
        if reply.files.is_empty() {
            return Ok(match reply.read.is_empty() {
                true => Outcome::Final("it changed no file".to_owned()),
                false => Outcome::Read,
            });
        }
        match self.try_files(reply) {
            Err(Error::Proposal(why)) => Ok(self.refuse(why)),
            Err(Error::Pruner(pruner::Error::OutOfTime)) => {
                Ok(self.refuse("its script ran until the time was over".to_owned()))
            }
            other => other,
        }
    }

    fn refuse(&mut self, why: String) -> Outcome {
        self.brief.mistake = Some(why.clone());
        Outcome::Open(format!("its reply could not be used: {why}"))
    }

    fn try_files(&mut self, reply: &Reply) -> Result<Outcome> {
        let proposal = Proposal::of_reply(self.writer.name(), reply.contents())?;
        let proposal = proposal.over(&self.latest.take().unwrap_or_default());
        self.latest = Some(proposal.clone());
        if self.judged.as_ref() == Some(&proposal) {
            return Ok(Outcome::Final("it sent the same files again".to_owned()));
        }
        // If these turn out to be no skill, the next round still has to see them.
        self.brief.draft = proposal.excerpts();
        self.brief.standing = "These are your files.".to_owned();
        self.brief.findings.clear();
        let candidate = self.workshop.try_out(Some(&proposal))?;
        if self.workshop.is_hurried() {
            return Ok(Outcome::Final("interrupted".to_owned()));
        }
        self.workshop.show(&candidate, &mut self.brief);
        self.brief.mistake = None;
        self.judged = Some(proposal);
        let (said, is_clear) = (candidate.standing.summary(), candidate.standing.is_clear());
        if candidate.standing.is_no_worse_than(&self.best.standing) {
            self.best = candidate;
        }
        Ok(if is_clear {
            Outcome::Final(said)
        } else {
            Outcome::Open(said)
        })
    }

    /// A model whose script lost may still have written the better words.
    fn finish(self) -> Result<Candidate> {
        let has_won = self
            .best
            .proposal
            .as_ref()
            .is_some_and(|best| best.author.ends_with(self.writer.name()));
        let words = self.latest.as_ref().map(Proposal::words);
        let words = words.filter(|words| {
            !has_won
                && words.author.ends_with(self.writer.name())
                && words.text(skill::SKILL_FILE).is_some()
        });
        let Some(words) = words else {
            return Ok(self.best);
        };
        let words = words.over(&self.best.proposal.clone().unwrap_or_default());
        match self.workshop.reword(&self.best, &words) {
            Err(Error::Proposal(_)) => Ok(self.best),
            other => other,
        }
    }
}
