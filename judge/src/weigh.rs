//! Whether a run holds or refutes. Only certain knowledge refutes: where the recorded commands themselves depart from
//! what the judge expected, the expectation was wrong.

use std::collections::BTreeSet;

use pruner::Trial;
use verifier::cases::{Case, Rule};
use verifier::outcome::{Mismatch, Observed};
use verifier::replay::{End, Reach};
use verifier::verify::CaseRun;

use crate::Result;
use crate::edits::{Writer, name_of, tokens};
use crate::finding::{Answer, short};
use crate::occasion::{Occasion, Tried, supplied};
use crate::runs::{Judge, has_stopped};
use crate::suspects::is_operand;

/// A run of the skill, before it is weighed.
struct Ran {
    tried: Tried,
    run: CaseRun,
}

impl Judge<'_> {
    /// For an expectation that is a fact: any difference refutes.
    pub(crate) fn insist(&self, occasion: &Occasion) -> Result<Tried> {
        let (case, run, tasks) = self.run(occasion)?;
        let mut tried = occasion.ran(case, &run, tasks);
        let unanswered = run.run.calls.iter().filter(|call| call.answer.is_none());
        tried.unanswered = unanswered.map(|call| call.request.clone()).collect();
        let ran = Ran { tried, run };
        Ok(match ran.obstacle() {
            Some(why) => ran.unproven(why),
            None => {
                let mismatches = ran.run.mismatches();
                ran.decided(mismatches)
            }
        })
    }

    /// For an expectation that the judge worked out from the recording. If the recorded commands give another result,
    /// and that keeps the `safeguards`, it is expected instead.
    pub(crate) fn expect(&self, occasion: &Occasion, safeguards: &[Rule]) -> Result<Tried> {
        let mut ran = self.attempt(occasion)?;
        if !ran.tried.holds() || ran.mismatches().is_empty() {
            return Ok(ran.tried);
        }
        let typed = self.typed(occasion)?;
        let is_by_hand = |path: &str| self.is_by_hand(path, occasion);
        let is_fair = |rule: &Rule| {
            let broken = |observed: &Observed| rule.check(&observed.outcome).is_some();
            !broken(&ran.run.observed)
                || !broken(&typed.observed)
                || rule.path().is_some_and(is_by_hand)
        };
        let rules = ran.tried.case.rules.iter().filter(|rule| is_fair(rule));
        ran.tried.case.rules = rules.cloned().collect();

        let case = &ran.tried.case;
        let shared = case
            .expected
            .iter()
            .flat_map(|it| it.compare(&typed.observed));
        let shared: BTreeSet<String> = shared.map(|mismatch| mismatch.path).collect();
        let is_certain = |mismatch: &Mismatch| match is_by_hand(&mismatch.path) {
            true => !is_only_order(mismatch),
            false => !shared.contains(&mismatch.path),
        };
        let mut certain = differences(case, &ran.run.observed);
        certain.retain(is_certain);
        if typed.fault().is_none() && typed.sent.mismatches.is_empty() {
            certain.splice(0..0, ran.run.faults.clone());
        } else if has_stopped(&ran.run) {
            return Ok(ran.unproven("the recorded commands fail there too"));
        } else if typed.attempts.is_empty() && !ran.run.run.attempts.is_empty() {
            certain.splice(0..0, ran.run.faults.clone());
        }
        let has_claim = case.expected.is_some() || !case.rules.is_empty();
        if !certain.is_empty() || has_claim && ran.mismatches().is_empty() {
            return Ok(ran.decided(certain));
        }
        let is_sound = |rule: &Rule| rule.check(&typed.observed.outcome).is_none();
        if case.expected.is_some() && typed.fault().is_none() && safeguards.iter().all(is_sound) {
            return self.compare(occasion, &typed);
        }
        Ok(ran.unproven("the recorded commands do not show what is right there"))
    }

    /// The skill must give what the recorded commands gave in `typed`.
    pub(crate) fn compare(&self, occasion: &Occasion, typed: &Trial) -> Result<Tried> {
        let (replayer, program) = (self.facts.replayer, self.facts.program);
        if let Some(fault) = typed.fault() {
            return Ok(occasion.unproven(format!("the recorded commands fail there: {fault}")));
        }
        let expected = replayer.expect(typed, program, &self.as_typed(occasion))?;
        let mut expected = self.required(&expected, &occasion.values);
        if occasion.case.start.is_some() {
            expected = crate::state::with_any_old_commit(&expected);
        }
        let mut occasion = occasion.clone();
        occasion.case.cassette = replayer.own_cassette(typed, program);
        // That another value selects nothing does show that the script heeds it, but makes no case.
        let is_void =
            expected.is_empty() && replayer.cassette(program).is_empty() && self.mocked.is_empty();
        if is_void && occasion.values.given.is_empty() {
            return Ok(occasion.unproven("the recorded commands give nothing there"));
        }
        occasion.case.expected = Some(expected);
        occasion.gives_all = occasion.values.renaming.is_empty();
        let mut ran = self.attempt(&occasion)?;
        ran.tried.is_kept &= !is_void;
        if !ran.tried.holds() || ran.mismatches().is_empty() {
            return Ok(ran.tried);
        }
        let is_sorted = self.facts.sorts();
        let is_certain = |mismatch: &Mismatch| {
            !self.is_by_hand(&mismatch.path, &occasion) && (is_sorted || !is_only_order(mismatch))
        };
        let certain: Vec<Mismatch> = ran.mismatches().into_iter().filter(is_certain).collect();
        let has_reached = !ran.run.run.attempts.is_empty();
        if certain.is_empty() || occasion.is_loose && !has_reached {
            return Ok(
                ran.unproven("it differs from the recorded commands where they may be wrong")
            );
        }
        let worked_out = self.suspects.iter().find(|it| it.is_worked_out());
        let typed_in = worked_out
            .map(|it| it.value.clone())
            .or_else(|| self.typed_number(&certain));
        if let Some(value) = typed_in.filter(|_| !has_reached) {
            ran.tried.doubts.push(crate::suspects::difference(&value));
            return Ok(ran.unproven(format!("the recorded commands have `{value}` typed in")));
        }
        Ok(ran.decided(certain))
    }

    /// A number that the person typed into the result, perhaps after counting by eye, if all `mismatches` are in such.
    fn typed_number(&self, mismatches: &[Mismatch]) -> Option<String> {
        let facts = self.facts;
        let (typed, written) = (facts.explained.rest(&facts.typed), &facts.written);
        let is_typed = |token: &str| {
            token.starts_with(|c: char| c.is_ascii_digit())
                && !self.fixed.contains(token)
                && is_operand(&typed, token)
                && crate::forms::holds(written, token)
        };
        let mut found = None;
        for mismatch in mismatches {
            let (expected, actual) = (words(&mismatch.expected), words(&mismatch.actual));
            let differing = expected.iter().zip(&actual).filter(|(a, b)| a != b);
            let differing: Vec<&str> = differing.map(|(expected, _)| *expected).collect();
            if expected.len() != actual.len() || !differing.iter().all(|it| is_typed(it)) {
                return None;
            }
            found = Some(differing.first()?.to_string());
        }
        found
    }

    /// Runs the skill, and settles what needs no comparison. Otherwise it holds so far.
    fn attempt(&self, occasion: &Occasion) -> Result<Ran> {
        let (mut case, run, tasks) = self.run(occasion)?;
        let supplied = supplied(&case);
        let is_supplied = |rule: &Rule| rule.path().is_some_and(|path| supplied.contains(path));
        let had_rules = !case.rules.is_empty();
        case.rules.retain(|rule| !is_supplied(rule));
        let written = case.hand_overs().flat_map(|step| &step.files);
        let written: BTreeSet<String> = written.map(|change| name_of(&change.path)).collect();
        case.expected = case.expected.map(|expected| {
            expected.rewritten(|path, text| {
                let text = if written.contains(path) {
                    "{{@lines}}"
                } else {
                    text
                };
                Some((path.to_owned(), text.to_owned()))
            })
        });
        // Once something was done outside, or by the agent, a script that stops keeps its changes.
        let cassette = case.cassette.as_ref().unwrap_or(self.tester.cassette());
        let may_keep = !tasks.is_empty()
            || cassette.changes_sent(&run.run).next().is_some()
            || !verifier::hook::calls(&run.run).is_empty();
        let is_clean = run.run.attempts.is_empty()
            && run.run.calls.iter().all(|call| call.answer.is_some())
            && (may_keep || run.observed.outcome.paths().next().is_none());
        let is_idle = had_rules && case.rules.is_empty() && case.expected.is_none();
        let tried = occasion.ran(case, &run, tasks);
        let mut ran = Ran { tried, run };
        if let Some(why) = ran.obstacle() {
            ran.tried.answer = Answer::Unproven { why };
        } else if has_stopped(&ran.run) && is_clean {
            ran.tried.answer = Answer::Stopped {
                why: ran.last_words(),
            };
        } else if is_idle && ran.run.faults.is_empty() {
            let why = "the agent writes all that could be checked there".to_owned();
            ran.tried.answer = Answer::Unproven { why };
        }
        Ok(ran)
    }

    /// Whether the recording wrote `path` in an editor. A patch knows nothing of other occasions, so there the recorded
    /// commands are no guide.
    fn is_by_hand(&self, path: &str, occasion: &Occasion) -> bool {
        let mut edits = self.facts.edits.iter();
        edits.any(|edit| {
            edit.writer != Writer::Command
                && (edit.name() == path
                    || name_of(&occasion.values.renaming.path(&edit.path)) == path)
        })
    }
}

impl Ran {
    fn mismatches(&self) -> Vec<Mismatch> {
        let differences = differences(&self.tried.case, &self.run.observed);
        [self.run.faults.clone(), differences].concat()
    }

    /// What kept the run from showing anything.
    fn obstacle(&self) -> Option<String> {
        let mut attempts = self.run.run.attempts.iter();
        let lack = attempts.find(|attempt| matches!(attempt.what, Reach::NeedsBubblewrap(_)));
        let is_late = self.run.run.end == End::TimedOut;
        let lack = lack.map(|attempt| format!("it {}", attempt.what));
        lack.or(is_late.then(|| "it ran out of time".to_owned()))
    }

    fn stderr(&self) -> String {
        let stderr = skill::secrets::with_dummies("".as_ref(), &self.run.run.stderr);
        let stderr = String::from_utf8_lossy(&stderr);
        let lines: Vec<&str> = stderr.lines().collect();
        let last = &lines[lines.len().saturating_sub(12)..];
        last.iter().map(|line| short(line) + "\n").collect()
    }

    /// The wrapper's reason for a stop, and what the failed step said last.
    fn last_words(&self) -> String {
        let stderr = self.stderr();
        let mut lines = stderr.lines().rev();
        let Some(error) = lines.find_map(|line| line.strip_prefix("error: ")) else {
            let ending = || format!("it {}", verifier::verify::ending(&self.run.run.end));
            return stderr
                .lines()
                .next_back()
                .map_or_else(ending, str::to_owned);
        };
        let is_undo = |line: &&str| line.contains("put back") || line.contains("set-aside");
        let own = lines
            .find(|line| !is_undo(line))
            .filter(|it| !it.starts_with('['));
        own.map_or(error.to_owned(), |own| format!("{error} ({own})"))
    }

    fn unproven(mut self, why: impl Into<String>) -> Tried {
        self.tried.answer = Answer::Unproven { why: why.into() };
        self.tried
    }

    fn decided(mut self, differences: Vec<Mismatch>) -> Tried {
        if !differences.is_empty() {
            // What a script says on its way to success is only progress.
            let stderr = if has_stopped(&self.run) {
                self.stderr()
            } else {
                String::new()
            };
            self.tried.answer = Answer::Refuted {
                differences,
                stderr,
            };
        }
        self.tried
    }
}

fn differences(case: &Case, observed: &Observed) -> Vec<Mismatch> {
    let broken = case
        .rules
        .iter()
        .filter_map(|rule| rule.check(&observed.outcome));
    let expected = case.expected.iter();
    expected
        .flat_map(|it| it.compare(observed))
        .chain(broken)
        .collect()
}

fn words(lines: &[String]) -> Vec<&str> {
    lines.iter().flat_map(|line| tokens(line)).collect()
}

/// Whether lines have moved, or the words within them.
fn is_only_order(mismatch: &Mismatch) -> bool {
    let is_moved = !mismatch.expected.is_empty() && mismatch.expected == mismatch.actual;
    let (mut expected, mut actual) = (words(&mismatch.expected), words(&mismatch.actual));
    let is_shuffled = expected != actual;
    expected.sort_unstable();
    actual.sort_unstable();
    is_moved || is_shuffled && expected == actual
}
