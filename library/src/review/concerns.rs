//! What a reviewer must know about a draft before anything else.

use serde::Serialize;
use synthesizer::Report;
use synthesizer::report::{Reason, Step};
use verifier::Verdict;
use verifier::cases::StandInKind;
use verifier::outcome::Mismatch;

use super::queue::Entry;

/// More are counted and not listed, so that they do not bury the other doubts.
const MOST_UNSURE: usize = 5;

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ConcernKind {
    /// What the skill does beyond its folder, which no replay has run.
    Outside,
    Failure,
    Doubt,
    Note,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Concern {
    pub kind: ConcernKind,
    pub text: String,
}

#[derive(Default)]
struct List(Vec<Concern>);

impl List {
    fn add(&mut self, kind: ConcernKind, texts: impl IntoIterator<Item = String>) {
        self.0
            .extend(texts.into_iter().map(|text| Concern { kind, text }));
    }
}

pub fn of(entry: &Entry) -> Vec<Concern> {
    let mut list = List::default();
    list.add(ConcernKind::Failure, entry.faults.clone());
    if let Some(verification) = &entry.verification {
        proof(&mut list, verification);
    }
    if !entry.edited.is_empty() {
        let since = if entry.verification.is_some() {
            ""
        } else {
            ", and not verified here since"
        };
        list.add(
            ConcernKind::Doubt,
            [format!("{} edited by hand{since}", entry.edited.join(", "))],
        );
    }
    match &entry.report {
        Some(report) => decisions(&mut list, report),
        None => list.add(
            ConcernKind::Doubt,
            ["no report says how it was made: read all of its scripts".to_owned()],
        ),
    }
    if let Some(verification) = entry
        .verification
        .as_ref()
        .or(entry.report.as_ref().map(|it| &it.verification))
    {
        stand_ins(&mut list, verification);
    }
    let twin = entry
        .group
        .skill
        .iter()
        .filter(|skill| **skill != entry.name);
    list.add(
        ConcernKind::Doubt,
        twin.map(|skill| format!("the library's `{skill}` does much the same")),
    );
    list.add(
        ConcernKind::Doubt,
        entry
            .replaces
            .then(|| format!("it would replace the library's `{}`", entry.name)),
    );
    list.add(
        ConcernKind::Note,
        entry
            .merge_command()
            .map(|command| format!("to learn from its near-duplicates: {command}")),
    );
    let mut seen = std::collections::HashSet::new();
    list.0.retain(|concern| seen.insert(concern.text.clone()));
    list.0.sort_by_key(|concern| concern.kind);
    list.0
}

fn proof(list: &mut List, verification: &verifier::Report) {
    let failed = verification
        .cases
        .iter()
        .filter(|case| case.verdict == Verdict::Fail);
    list.add(
        ConcernKind::Failure,
        failed.map(|case| match mismatches(&case.mismatches) {
            Some(how) => format!("case `{}` fails: {how}", case.name),
            None => format!("case `{}` fails", case.name),
        }),
    );
    list.add(
        ConcernKind::Doubt,
        verification
            .missing
            .iter()
            .map(|tool| format!("this machine lacks {tool}")),
    );
    list.add(ConcernKind::Doubt, verification.notes.clone());
}

fn mismatches(all: &[Mismatch]) -> Option<String> {
    let (first, rest) = all.split_first()?;
    let more = if rest.is_empty() {
        String::new()
    } else {
        format!(" (and {} more)", rest.len())
    };
    Some(format!("{} {}{more}", first.path, first.summary))
}

fn decisions(list: &mut List, report: &Report) {
    let kept = |reason| {
        report
            .steps
            .iter()
            .filter(move |step| step.ruling.kept && step.ruling.reason == reason)
    };
    let told = |step: &Step, what: &str| format!("step {} {what}: {}", step.index, command(step));
    list.add(
        ConcernKind::Outside,
        kept(Reason::External).map(|step| told(step, "reaches outside")),
    );
    match kept(Reason::Unsure).count() {
        ..=MOST_UNSURE => list.add(
            ConcernKind::Doubt,
            kept(Reason::Unsure).map(|step| told(step, "was kept without proof")),
        ),
        count => list.add(
            ConcernKind::Doubt,
            [format!(
                "{count} steps were kept without proof; their reason is `unsure`"
            )],
        ),
    }
    let unreproduced = mismatches(&report.unreproduced);
    list.add(
        ConcernKind::Failure,
        unreproduced.map(|how| format!("even the whole recording replays differently: {how}")),
    );
    list.add(
        ConcernKind::Doubt,
        report
            .goal
            .is_empty()
            .then(|| "it has no goal, and agents choose a skill by that".into()),
    );
    let planned = report
        .steps
        .iter()
        .filter(|step| step.ruling.reason == Reason::Planned);
    list.add(
        ConcernKind::Note,
        planned.map(|step| {
            told(
                step,
                if step.ruling.kept {
                    "was kept by hand"
                } else {
                    "was dropped by hand"
                },
            )
        }),
    );
    list.add(ConcernKind::Note, report.limits.clone());
    list.add(ConcernKind::Note, report.notes.clone());
}

/// The script's steps that no replay ran. A step that was kept by hand, or added by an edit, shows
/// only here.
fn stand_ins(list: &mut List, verification: &verifier::Report) {
    let told = list
        .0
        .iter()
        .filter(|concern| concern.kind == ConcernKind::Outside)
        .count();
    let external = verification
        .stood_in
        .iter()
        .filter(|step| step.kind == StandInKind::External)
        .count();
    for step in &verification.stood_in {
        let (kind, what) = match step.kind {
            StandInKind::External if external <= told => continue,
            StandInKind::External => (ConcernKind::Outside, "reaches outside"),
            StandInKind::Agent | StandInKind::HandOver => {
                (ConcernKind::Doubt, "is left to the agent")
            }
            StandInKind::Interactive => (ConcernKind::Doubt, "is left to a person"),
            StandInKind::NotUnderstood => (ConcernKind::Doubt, "is not understood"),
        };
        list.add(
            kind,
            [format!(
                "the script's step {} {what}: {}",
                step.step, step.title
            )],
        );
    }
}

pub fn command(step: &Step) -> &str {
    step.command
        .as_deref()
        .unwrap_or("(a change between commands)")
}
