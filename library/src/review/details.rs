//! All that is shown of one draft, on the screen and on the page alike.

use std::path::Path;
use std::time::Duration;

use recorder::Recording;
use recorder::redact::Redactor;
use serde::Serialize;
use similar::TextDiff;
use skill::manifest::{self, StepKind};
use skill::{Files, SKILL_FILE};
use snapshot::{Change, Store};
use synthesizer::Report;
use synthesizer::report::{Generalisation, Parameter, Reason};
use verifier::cases::{self, Kind, Suite};
use verifier::{CaseReport, Verdict};

use super::concerns::{self, Concern};
use super::queue::Entry;
use crate::{Library, Settings, behaviour};
use common::display;

/// Outputs, diffs and expected results are cut to this. What an agent reads or runs never is.
const MOST_LINES: usize = 60;
const MOST_LINE_CHARS: usize = 400;
const MOST_FILES: usize = 12;
const MOST_DIFFED_BYTES: u64 = 1 << 20;

/// Its text is as it was recorded: whoever shows it makes it harmless.
#[derive(Debug, Default, Serialize)]
pub struct Details {
    pub goal: String,
    /// Short sentences on the verdict and on where the draft came from.
    pub facts: Vec<String>,
    /// What its steps write, delete and do outside, from the manifest.
    pub effects: Vec<String>,
    /// Whether an empty list of effects means that there are none.
    pub knows_effects: bool,
    /// What its cases prove, in a sentence.
    pub proof: String,
    /// How it differs from the installed skill of its name.
    pub update: Vec<Excerpt>,
    pub concerns: Vec<Concern>,
    pub parameters: Vec<Parameter>,
    pub generalisations: Vec<Generalisation>,
    pub proposals: Vec<synthesizer::report::Judged>,
    /// Whether the recording is on this machine. Without it the steps have no output and no diffs.
    pub recorded: bool,
    pub steps: Vec<Step>,
    pub document: String,
    /// The script, and then every other file outside `tests/` and `evals/`.
    pub files: Vec<Excerpt>,
    pub cases: Vec<Case>,
    pub masks: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Step {
    pub index: usize,
    pub command: String,
    pub kept: bool,
    pub reason: String,
    pub detail: String,
    pub exit: Option<i32>,
    /// `MINUTES:SECONDS` into the recording.
    pub at: String,
    pub output: String,
    pub diffs: Vec<Excerpt>,
}

#[derive(Debug, Default, Serialize)]
pub struct Excerpt {
    pub title: String,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct Case {
    pub name: String,
    pub kind: String,
    pub about: String,
    /// None if it has not run on the present files.
    pub verdict: Option<Verdict>,
    /// Where its expected result comes from.
    pub source: &'static str,
    pub expected: Vec<Excerpt>,
    pub mismatches: Vec<Excerpt>,
    pub stderr: String,
}

impl Details {
    /// `redactor` sees each file before it is cut or diffed, since a piece of a private key cannot
    /// be told for one.
    pub fn of(settings: &Settings, library: &Library, entry: &Entry, redactor: &Redactor) -> Self {
        // What cannot be read is among the entry's faults.
        let files = Files::read(&entry.path).unwrap_or_default();
        let suite = Store::temporary()
            .ok()
            .and_then(|store| cases::read(&entry.path, &store).ok());
        let suite = suite.unwrap_or_default();
        let report = entry.report.clone().unwrap_or_default();
        let recording = recording(settings, &report);
        let verification = entry.verification.as_ref().unwrap_or(&report.verification);
        let mut shown: Vec<_> = files.own().filter(|(path, _)| is_for_use(path)).collect();
        // The runtime is the same in every skill, unless someone has changed it.
        shown.retain(|(path, file)| {
            !prompts::runtime::is_unchanged(&path.to_string_lossy(), &file.content)
        });
        let run = entry
            .manifest
            .as_ref()
            .map_or(&[][..], |manifest| &manifest.run);
        shown.sort_by_key(|(path, _)| {
            let is_the_authors = run.iter().any(|word| Path::new(word) == *path);
            (
                !is_the_authors,
                *path != Path::new("scripts/run.sh"),
                !path.starts_with("scripts"),
            )
        });
        let whole = |(path, file): (&std::path::PathBuf, &skill::File)| Excerpt {
            title: path.display().to_string(),
            text: String::from_utf8_lossy(&file.content).into_owned(),
        };
        Self {
            facts: facts(entry),
            effects: effects(entry, recording.as_ref().map(|(recording, _)| recording)),
            knows_effects: entry.manifest.is_some() || recording.is_some(),
            proof: proof(entry),
            update: update(library, entry, &files),
            concerns: concerns::of(entry),
            recorded: recording.is_some(),
            steps: steps(&report, recording.as_ref(), redactor),
            document: files.text(SKILL_FILE).unwrap_or_default().into_owned(),
            files: shown.into_iter().map(whole).collect(),
            cases: verification
                .cases
                .iter()
                .map(|it| case(it, entry, &suite, redactor))
                .collect(),
            masks: report.masks.iter().map(ToString::to_string).collect(),
            goal: report.goal,
            parameters: report.parameters,
            generalisations: report.generalisations,
            proposals: report.proposals,
        }
    }
}

fn is_for_use(path: &Path) -> bool {
    !path.starts_with("tests") && !path.starts_with("evals") && path != Path::new(SKILL_FILE)
}

/// A draft from a colleague may name a recording that is another one here.
fn recording(settings: &Settings, report: &Report) -> Option<(Recording, Store)> {
    let recordings = settings.recordings().ok()?;
    let recording = recordings.outline(&report.recording).ok()?;
    let commands = recording
        .steps
        .iter()
        .map(|step| &step.command)
        .take(report.steps.len());
    let is_same = commands.eq(report.steps.iter().map(|step| &step.command));
    Some((
        is_same.then_some(recording)?,
        recordings.store(&report.recording).ok()?,
    ))
}

fn proof(entry: &Entry) -> String {
    let Some(proof) = &entry.verification else {
        return "Its files have not been verified as they are now.".to_owned();
    };
    if proof.verdict == Verdict::Unverified {
        return format!(
            "Nothing is proven{}.",
            proof
                .notes
                .first()
                .map(|why| format!(": {why}"))
                .unwrap_or_default()
        );
    }
    let matched = proof
        .cases
        .iter()
        .filter(|case| case.verdict <= Verdict::Partial)
        .count();
    let cases = display::count(proof.cases.len(), "case");
    let steps = display::count(proof.steps, "step");
    let ran = (proof.verdict != Verdict::Fail)
        .then(|| format!(", and {} of {steps} ran", proof.steps_run));
    format!("{matched} of {cases} matched{}.", ran.unwrap_or_default())
}

/// The gravest first. A draft without a manifest has what its kept steps did in the recording.
fn effects(entry: &Entry, recording: Option<&Recording>) -> Vec<String> {
    let steps = entry
        .manifest
        .as_ref()
        .map(|manifest| manifest.steps.clone())
        .unwrap_or_else(|| {
            let rulings = entry.report.iter().flat_map(|report| &report.steps);
            let kept = rulings
                .zip(recording.iter().flat_map(|recording| &recording.steps))
                .filter(|(it, _)| it.ruling.kept);
            let observed = |(ruled, step): (&synthesizer::report::Step, &recorder::Step)| {
                let own = step
                    .changes
                    .iter()
                    .filter(|change| change.path.as_path().iter().all(|name| name != ".git"));
                let paths = |is_gone| {
                    own.clone()
                        .filter(|it| it.after.is_none() == is_gone)
                        .map(|it| it.path.to_string())
                        .collect()
                };
                let kind = if ruled.ruling.reason == Reason::External {
                    StepKind::Outside
                } else {
                    StepKind::Local
                };
                let command = concerns::command(ruled).to_owned();
                manifest::Step {
                    kind,
                    command,
                    writes: paths(false),
                    deletes: paths(true),
                    ..manifest::Step::default()
                }
            };
            kept.map(observed).collect()
        });
    behaviour::effects(&steps)
}

fn update(library: &Library, entry: &Entry, files: &Files) -> Vec<Excerpt> {
    let Some(installed) = library.read(&entry.name).ok().filter(|_| entry.replaces) else {
        return Vec::new();
    };
    let excerpt = |change: behaviour::Change| Excerpt {
        title: format!("{}: {}", change.aspect, change.text),
        text: if change.aspect == behaviour::Aspect::Result {
            cut(&change.diff)
        } else {
            change.diff
        },
    };
    behaviour::changes(&installed, files)
        .into_iter()
        .map(excerpt)
        .collect()
}

fn facts(entry: &Entry) -> Vec<String> {
    let mut facts = Vec::from_iter(
        entry
            .rejected
            .as_ref()
            .map(|reason| format!("Rejected: {reason}")),
    );
    facts.push(proof(entry));
    if let Some(report) = &entry.report {
        facts.extend(Some(report.tested()).filter(|it| !it.is_empty() && entry.edited.is_empty()));
        let author = if report.author == "built-in" {
            "the built-in writer"
        } else {
            &report.author
        };
        facts.push(format!(
            "Kept {} steps of recording {}. Written by {author}.",
            entry.kept(),
            report.recording
        ));
    }
    if entry.group.seen > 1 {
        let best = if entry.group.first == entry.name {
            "this one"
        } else {
            &entry.group.first
        };
        facts.push(format!(
            "This task was seen {} times; {best} leads the group.",
            entry.group.seen
        ));
    }
    facts
}

fn steps(
    report: &Report,
    recording: Option<&(Recording, Store)>,
    redactor: &Redactor,
) -> Vec<Step> {
    let step = |(at, ruled): (usize, &synthesizer::report::Step)| {
        let mut step = Step {
            index: ruled.index,
            command: concerns::command(ruled).to_owned(),
            kept: ruled.ruling.kept,
            reason: ruled.ruling.reason.to_string(),
            detail: ruled.ruling.detail.clone(),
            ..Step::default()
        };
        if let Some((recording, store)) = recording {
            let recorded = &recording.steps[at];
            let seconds = recorded
                .started
                .map(|started| started.duration_since(recording.started).as_secs().max(0));
            step.at = seconds
                .map(|seconds| format!("{}:{:02}", seconds / 60, seconds % 60))
                .unwrap_or_default();
            step.exit = recorded.exit;
            step.output = cut(&recorded.output);
            step.diffs = diffs(&recorded.changes, store, redactor);
        }
        step
    };
    report.steps.iter().enumerate().map(step).collect()
}

fn diffs(changes: &[Change], store: &Store, redactor: &Redactor) -> Vec<Excerpt> {
    let (git, own): (Vec<_>, Vec<_>) = (changes
        .iter()
        .filter(|change| !snapshot::is_cache(&change.path)))
    .partition(|change| change.path.as_path().iter().any(|name| name == ".git"));
    let mut diffs: Vec<Excerpt> = own
        .iter()
        .take(MOST_FILES)
        .map(|change| diff(change, store, redactor))
        .collect();
    let rest = own.len() - diffs.len();
    let titles = [
        (rest > 0).then(|| format!("… and {}", display::count(rest, "more file"))),
        (!git.is_empty()).then(|| "changed the git repository".to_owned()),
    ];
    diffs.extend(titles.into_iter().flatten().map(|title| Excerpt {
        title,
        text: String::new(),
    }));
    diffs
}

fn diff(change: &Change, store: &Store, redactor: &Redactor) -> Excerpt {
    let text = |entry: &Option<snapshot::Entry>| match entry {
        Some(entry @ snapshot::Entry::File { hash, .. }) if entry.size() <= MOST_DIFFED_BYTES => {
            readable(change.path.as_path(), store.read(hash).ok()?, redactor)
        }
        Some(snapshot::Entry::File { .. }) => None,
        Some(snapshot::Entry::Link { target }) => Some(format!("link to {}\n", target.display())),
        Some(snapshot::Entry::Dir { .. }) | None => Some(String::new()),
    };
    let verb = match (&change.before, &change.after) {
        (None, _) => "created",
        (_, None) => "deleted",
        _ => "changed",
    };
    let Some((old, new)) = text(&change.before).zip(text(&change.after)) else {
        return Excerpt {
            title: format!("{verb} {} (large, or not text)", change.path),
            text: String::new(),
        };
    };
    let slash = if change
        .after
        .iter()
        .chain(&change.before)
        .all(snapshot::Entry::is_dir)
    {
        "/"
    } else {
        ""
    };
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(200))
        .diff_lines(&old, &new);
    Excerpt {
        title: format!("{verb} {}{slash}", change.path),
        text: cut(&diff.unified_diff().to_string()),
    }
}

fn readable(path: &Path, content: Vec<u8>, redactor: &Redactor) -> Option<String> {
    let clean = redactor.filter()(&snapshot::RelPath::new(path).ok()?, &content).unwrap_or(content);
    common::text::from_bytes(clean).map(|text| redactor.text(&text))
}

fn case(case: &CaseReport, entry: &Entry, suite: &Suite, redactor: &Redactor) -> Case {
    let stored = suite.cases.iter().find(|stored| stored.name == case.name);
    let expected = stored.and_then(|stored| stored.expected.as_ref());
    let expected: Vec<_> = expected
        .iter()
        .flat_map(|expected| expected.texts())
        .collect();
    let by_hand =
        entry.report.is_none() || entry.edited.iter().any(|file| file.starts_with("tests/"));
    let source = match case.kind {
        Kind::Error => "It must exit non-zero and change nothing.",
        _ if expected.is_empty() => "It has no expected result of its own.",
        _ if by_hand => "Expected, perhaps as set by hand:",
        Kind::Normal => "Expected, from the recording:",
        Kind::Boundary => "Expected, from running the recorded commands on this input:",
    };
    let excerpt = |(name, text): (&str, Option<&str>)| {
        let text = text.filter(|text| text.len() as u64 <= MOST_DIFFED_BYTES);
        let text = text.and_then(|text| readable(Path::new(name), text.into(), redactor));
        Excerpt {
            title: name.to_owned(),
            text: text.map_or("(large, or not text)".into(), |it| cut(&it)),
        }
    };
    let mismatches = case
        .mismatches
        .iter()
        .take(MOST_FILES)
        .filter(|_| entry.verification.is_some());
    Case {
        name: case.name.clone(),
        kind: format!("{:?}", case.kind).to_lowercase(),
        about: case
            .note
            .as_ref()
            .map_or(case.about.clone(), |note| format!("proves nothing: {note}")),
        verdict: entry.verification.as_ref().map(|_| case.verdict),
        source,
        expected: expected.into_iter().take(MOST_FILES).map(excerpt).collect(),
        mismatches: mismatches
            .map(|it| Excerpt {
                title: format!("{}: {}", it.path, it.summary),
                text: cut(&redactor.text(&it.diff)),
            })
            .collect(),
        stderr: cut(&case.stderr),
    }
}

fn cut(text: &str) -> String {
    // Not `lines`, which would hide a carriage return that may be the whole difference.
    let mut lines = text.split_terminator('\n');
    let shorten = |line: &str| match line.char_indices().nth(MOST_LINE_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    let mut shown: Vec<String> = lines.by_ref().take(MOST_LINES).map(shorten).collect();
    shown.extend(
        Some(lines.count())
            .filter(|&rest| rest > 0)
            .map(|rest| format!("… and {}", display::count(rest, "more line"))),
    );
    shown.join("\n")
}

/// What a line of a unified diff is.
#[derive(Debug, Clone, Copy)]
pub enum DiffLine {
    Added,
    Removed,
    Header,
    Context,
}

impl DiffLine {
    pub fn of(line: &str) -> Self {
        match line.as_bytes() {
            [b'+', ..] => Self::Added,
            [b'-', ..] => Self::Removed,
            [b'@', b'@', ..] => Self::Header,
            _ => Self::Context,
        }
    }
}
