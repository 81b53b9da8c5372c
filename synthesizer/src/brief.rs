//! The brief: what a careful colleague would need to know to write the skill.

use std::collections::BTreeSet;

use ::model::fit::excerpt;
use prompts::model::{Brief, BriefStep, Excerpt};
use prompts::templates::Templates;
use pruner::evidence::{FileChange, in_git, parents, text_of};
use pruner::program::Output;
use pruner::table::Role;
use pruner::{Reason, Runner, Step, Task};
use recorder::Speaker;
use similar::TextDiff;
use skill::secrets::Dummies;
use verifier::replay::Location;

use crate::Result;
use crate::plan::Remark;

/// The characters of the longest excerpt where nothing limits the brief.
pub(crate) const USUAL_LENGTH: usize = 8000;
const CONTEXT_LINES: usize = 5;
const MOST_DIFFS: usize = 40;
const MOST_FILES: usize = 8;
const MOST_LISTED: usize = 80;
const MOST_DEAD_ENDS: usize = 10;

/// All that the brief says about the recording, at full length.
pub(crate) fn of(task: &Task) -> Result<Brief> {
    let (recording, program) = (task.recording, &task.program);
    let said = |message: &recorder::Message| {
        let speaker = match message.from {
            Speaker::Person => "the person",
            Speaker::Agent => "their agent",
        };
        Excerpt {
            remark: " said".to_owned(),
            ..Excerpt::new(speaker, program.roots.impersonal(&message.text))
        }
    };
    let notes =
        recording
            .steps
            .iter()
            .filter_map(|step| match Remark::of(step.command.as_deref()?)? {
                Remark::Note(note) => Some(note.to_owned()),
                _ => None,
            });
    let secrets = recording.secrets.iter().filter(|secret| {
        task.example()
            .is_some_and(|example| example.suite.env.contains_key(&secret.variable))
    });
    Ok(Brief {
        goal: program.goal.clone(),
        conversation: recording
            .conversation
            .iter()
            .filter(|message| message.text != program.goal)
            .map(said)
            .collect(),
        notes: notes.collect(),
        steps: program
            .steps
            .iter()
            .map(|step| kept_step(step, task))
            .collect(),
        variables: secrets.map(|secret| secret.variable.clone()).collect(),
        changes: changes(task)?,
        dead_ends: dead_ends(task),
        listing: listing(task),
        files: files_read(task)?,
        ..Brief::default()
    })
}

/// A step that was done in an editor has no command that a person would recognise.
fn shown_command(step: &Step, task: &Task) -> String {
    let roots = &task.program.roots;
    if step.role != Role::Editor {
        let lines = step.functions.iter().chain([step.line()]);
        return Vec::from_iter(lines.map(|line| roots.impersonal(&line.text))).join("\n");
    }
    let paths = step
        .evidence
        .file_changes()
        .map(|change| roots.spell(&change.at));
    format!("(edit of {})", Vec::from_iter(paths).join(", "))
}

fn kept_step(step: &Step, task: &Task) -> BriefStep {
    let is_the_agents = step
        .evidence
        .steps
        .iter()
        .any(|index| task.for_agent.contains(index));
    let remark = match step.runner {
        _ if is_the_agents => " (the person says that this takes judgement: hand it over)",
        Runner::Download => {
            " (reads from a service: make the same call with the same program, and stop if it fails)"
        }
        Runner::Outside => {
            " (changes something outside: make the same call with the same program, as late as you can)"
        }
        Runner::NotUnderstood => " (no replay did what it did)",
        Runner::Agent | Runner::Person => " (was interactive)",
        Runner::Script if step.output == Output::Answer => {
            " (what it prints is the result: print exactly that)"
        }
        Runner::Script if step.is_check() => {
            " (a check: the script must run it, and stop if it fails)"
        }
        Runner::Script => "",
    };
    let status = step
        .evidence
        .exit
        .filter(|exit| *exit != 0)
        .map(|exit| format!(" (exited {exit})"));
    BriefStep {
        number: step.index(),
        command: shown_command(step, task),
        remark: remark.to_owned() + &status.unwrap_or_default(),
        output: if step.role == Role::Editor {
            String::new()
        } else {
            task.program.roots.impersonal(&step.evidence.output)
        },
    }
}

fn dead_ends(task: &Task) -> Vec<BriefStep> {
    let dead_end = |step: &Step| {
        let ruling = task
            .rulings
            .get(&step.index())
            .filter(|ruling| !ruling.kept)?;
        [Reason::Failed, Reason::Superseded, Reason::Undone]
            .contains(&ruling.reason)
            .then(|| BriefStep {
                remark: format!("{}: {}", ruling.reason, ruling.detail),
                ..kept_step(step, task)
            })
    };
    let all: Vec<BriefStep> = task.recorded.iter().filter_map(dead_end).collect();
    // The last tries are those from which the result was learnt.
    all[all.len().saturating_sub(MOST_DEAD_ENDS)..].to_vec()
}

fn changes(task: &Task) -> Result<Vec<Excerpt>> {
    let mut all = task.program.changes();
    all.retain(|change| {
        !change.at.is_cache()
            && [&change.before, &change.after]
                .into_iter()
                .flatten()
                .any(|entry| !entry.is_dir())
    });
    let mut diffs = Vec::new();
    for (at, change) in all.iter().enumerate() {
        let text = if at < MOST_DIFFS {
            diff(change, task)?
        } else {
            String::new()
        };
        let remark = match (&change.before, &change.after) {
            (None, _) => " is new",
            (_, None) => " is deleted",
            _ => " is changed",
        };
        diffs.push(Excerpt {
            remark: remark.to_owned(),
            ..Excerpt::new(task.program.roots.spell(&change.at), text)
        });
    }
    Ok(diffs)
}

fn diff(change: &FileChange, task: &Task) -> Result<String> {
    let (before, after) = (
        text_of(change.before.as_ref(), &task.store)?,
        text_of(change.after.as_ref(), &task.store)?,
    );
    Ok(match (before, after) {
        (Some(before), Some(after)) => {
            let diff = TextDiff::configure()
                .timeout(std::time::Duration::from_secs(1))
                .diff_lines(&before, &after);
            let ends = if before.contains("\r\n") {
                "(its lines end in CRLF)\n"
            } else {
                ""
            };
            format!(
                "{ends}{}",
                diff.unified_diff().context_radius(CONTEXT_LINES)
            )
        }
        (Some(text), None) if change.after.is_none() => excerpt(&text, 200),
        (_, Some(text)) => text,
        _ => "(no text)".to_owned(),
    })
}

/// The top of the start state, and what lies beside each file that the steps change or read.
fn listing(task: &Task) -> String {
    let (Some(example), roots) = (task.example(), &task.program.roots) else {
        return String::new();
    };
    let changes = task.program.changes();
    let touched = changes
        .iter()
        .map(|change| &change.at)
        .chain(named_reads(task));
    let folders: BTreeSet<Location> = touched.filter_map(|at| parents(at).next()).collect();
    let mut lines = Vec::new();
    for folder in [None]
        .into_iter()
        .chain(folders.iter().take(MOST_FILES).map(Some))
    {
        let inside = example.start().iter().filter(|(path, _)| {
            path.parent()
                .map(|parent| pruner::evidence::in_workspace(&parent))
                .as_ref()
                == folder
        });
        let mut names: Vec<String> = inside
            .map(|(path, entry)| {
                format!(
                    "{}{}",
                    path.name().to_string_lossy(),
                    if entry.is_dir() { "/" } else { "" }
                )
            })
            .collect();
        if names.len() > MOST_LISTED {
            names.splice(
                MOST_LISTED / 2..names.len() - MOST_LISTED / 2,
                ["…".to_owned()],
            );
        }
        let top = Location::Workspace(Default::default());
        lines.extend((!names.is_empty()).then(|| {
            format!(
                "{}/ holds: {}",
                roots.spell(folder.unwrap_or(&top)),
                names.join(", ")
            )
        }));
    }
    lines.join("\n")
}

/// What the steps read of all that their words name.
fn named_reads<'a>(task: &'a Task) -> impl Iterator<Item = &'a Location> {
    task.program
        .steps
        .iter()
        .filter(|step| step.role != Role::Editor)
        .flat_map(|step| {
            let is_named = |at: &&Location| {
                step.evidence.named.iter().any(|named| {
                    let is_glob = named.path().to_string_lossy().contains('*');
                    at.is_within(named) && named.path().file_name().is_some()
                        || is_glob && named.path().parent() == at.path().parent()
                })
            };
            let own = step.effects.read.iter().filter(|at| {
                matches!(at, Location::Workspace(_) | Location::Home(_)) && !in_git(at.path())
            });
            own.filter(is_named).take(MOST_FILES / 2)
        })
}

fn files_read(task: &Task) -> Result<Vec<Excerpt>> {
    let mut files = Vec::new();
    for at in BTreeSet::from_iter(named_reads(task)) {
        let text = text_of(
            task.example().and_then(|example| example.at_start(at)),
            &task.store,
        )?;
        files.extend(text.map(|text| Excerpt::new(task.program.roots.spell(at), text)));
    }
    files.truncate(MOST_FILES);
    Ok(files)
}

/// The file or folder of the start state that a model asked for. Nothing is read from the machine itself.
pub(crate) fn asked_for(path: &str, task: &Task) -> Result<Excerpt> {
    let roots = &task.program.roots;
    let at = roots.resolve(path, &roots.first_folder);
    let example = task
        .example()
        .filter(|_| matches!(at, Location::Workspace(_)) && !in_git(at.path()));
    let inside = example
        .into_iter()
        .flat_map(|example| example.start().keys());
    let inside = inside.filter(|inner| inner.as_path().parent() == Some(at.path()));
    let names = Vec::from_iter(inside.map(|inner| inner.name().to_string_lossy().into_owned()));
    let text = match text_of(
        example.and_then(|example| example.at_start(&at)),
        &task.store,
    )? {
        Some(text) => text,
        None if names.is_empty() => "(the start state has no such text file)".to_owned(),
        None => names.join("\n"),
    };
    Ok(Excerpt::new(path, text))
}

/// `brief` with a dummy for each token that looks generated, and the way back. What is said about the recording comes
/// first, so its dummies are the same in every brief.
pub(crate) fn hidden(brief: &Brief) -> (Brief, Dummies) {
    let (mut brief, mut dummies) = (brief.clone(), Dummies::default());
    let steps = brief.steps.iter_mut().chain(&mut brief.dead_ends);
    let recorded = [
        &mut brief.conversation,
        &mut brief.changes,
        &mut brief.files,
    ]
    .into_iter()
    .flatten();
    let later = brief.draft.iter_mut().chain(&mut brief.asked);
    let texts = [&mut brief.goal, &mut brief.listing]
        .into_iter()
        .chain(&mut brief.notes)
        .chain(steps.flat_map(|step| [&mut step.command, &mut step.output, &mut step.remark]))
        .chain(
            recorded
                .chain(later)
                .flat_map(|excerpt| [&mut excerpt.title, &mut excerpt.text]),
        )
        .chain(&mut brief.hints)
        .chain(&mut brief.findings)
        .chain(&mut brief.mistake)
        .chain(&mut brief.feedback);
    for text in texts {
        *text = dummies.hide(text);
    }
    (brief, dummies)
}

/// The brief as text. `characters` is the room of one diff; what matters less gets a share of that, and goes first.
pub(crate) fn render(
    brief: &Brief,
    characters: usize,
    templates: &Templates,
) -> std::result::Result<String, ::model::Error> {
    let mut brief = brief.clone();
    let cut = |text: &mut String, room: usize| {
        *text = if room == 0 {
            String::new()
        } else {
            excerpt(text, room)
        }
    };
    // With many files, the same room is shared among more.
    let shown_diffs = 3 + characters / 200;
    let diff_room = characters * 8 / brief.changes.len().clamp(8, shown_diffs.max(8));
    let rest = brief
        .changes
        .split_off(shown_diffs.min(brief.changes.len()));
    brief
        .changes
        .iter_mut()
        .for_each(|diff| cut(&mut diff.text, diff_room));
    if !rest.is_empty() {
        let names = Vec::from_iter(
            rest.iter()
                .map(|diff| format!("{}{}", diff.title, diff.remark)),
        );
        brief.changes.push(Excerpt::new(
            format!("{} more files", rest.len()),
            excerpt(&names.join("\n"), characters / 2),
        ));
    }
    brief
        .dead_ends
        .drain(..brief.dead_ends.len().saturating_sub(characters / 400));
    brief.files.truncate(characters / 150);
    cut(&mut brief.listing, characters / 3);
    for step in &mut brief.steps {
        cut(&mut step.command, characters.max(500));
        cut(&mut step.output, characters / 6);
    }
    for step in &mut brief.dead_ends {
        cut(&mut step.command, characters / 12);
        cut(&mut step.output, characters / 20);
    }
    brief
        .files
        .iter_mut()
        .for_each(|file| cut(&mut file.text, characters / 4));
    brief
        .conversation
        .iter_mut()
        .for_each(|message| cut(&mut message.text, (characters / 3).max(200)));
    brief
        .findings
        .iter_mut()
        .for_each(|finding| cut(finding, (characters / 4).max(200)));
    for file in brief.draft.iter_mut().chain(&mut brief.asked) {
        cut(&mut file.text, characters * 3);
    }
    // A bare carriage return would let recorded text begin a line that is not quoted.
    let is_hidden =
        |c: char| c.is_control() && c != '\n' && c != '\t' || ['\u{2028}', '\u{2029}'].contains(&c);
    Ok(templates.render(&brief)?.replace(is_hidden, ""))
}
