//! Work that takes judgement is never repeated as it was: the script collects the facts, and hands over to the agent.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use prompts::draft::{Outline, Section};
use prompts::words::Words;
use regex::Regex;
use similar::{ChangeTag, TextDiff};
use verifier::replay::Location;

use super::{Facts, ids, values};
use crate::Result;
use crate::evidence::{FileChange, in_git, net, text_of};
use crate::judge::{ANSWER, Claim, Proposal};
use crate::program::{Assets, Command, Condition, Output, Program, Runner, Step};
use crate::report::{Reason, Ruling};
use crate::shell::quote;
use crate::table::{Role, TABLE, Trait};

/// How many new words make prose, of which this many must stand in one line.
const LEAST_WORDS: usize = 6;
const WORDS_IN_A_ROW: usize = 4;

static HEADING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^#{1,6} +\S").expect("the pattern is valid"));
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{L}+[,.;:!?]?(\s|$)")
        .expect("the pattern is valid")
});

pub(super) fn hand_over(facts: &Facts) -> Result<Vec<Proposal>> {
    let (program, mut proposals, mut taken) = (facts.program, Vec::new(), BTreeSet::new());
    for step in program
        .steps
        .iter()
        .filter(|step| facts.plan.agent.contains(&step.index()))
    {
        if taken.insert(step.id) {
            let parts: Vec<&Step> = program
                .steps
                .iter()
                .filter(|other| other.index() == step.index())
                .collect();
            taken.extend(ids(&parts));
            proposals.extend(for_agent(
                facts,
                &parts,
                None,
                "the plan leaves it to the agent",
            )?);
        }
    }
    for (failure, fixes, passes) in facts
        .recorded
        .iter()
        .filter_map(|step| fix_after(step, facts))
    {
        if fixes.iter().all(|fix| !taken.contains(&fix.id)) && !is_explained(&fixes, facts)? {
            taken.extend(ids(&fixes));
            proposals.push(fixing(facts, failure, &fixes, passes)?);
        }
    }
    let edited: BTreeSet<&Location> = program
        .steps
        .iter()
        .filter(|step| step.is_edit() && !taken.contains(&step.id))
        .flat_map(|step| &step.evidence.targets)
        .collect();
    for file in edited {
        let edits: Vec<&Step> = program
            .steps
            .iter()
            .filter(|step| step.is_edit() && step.evidence.targets.contains(file))
            .collect();
        let Some(change) = net(edits.iter().flat_map(|edit| &edit.evidence.changes)).pop() else {
            continue;
        };
        if let Some(sections) = prose(&change, facts)? {
            proposals.extend(for_agent(
                facts,
                &edits,
                Some((file, sections)),
                "it wrote prose, which the agent writes anew each time",
            )?);
        }
    }
    Ok(proposals)
}

/// The agent's step in place of `steps`, with what they did as its example.
pub(super) fn agent_step(steps: &[&Step], facts: &Facts) -> Result<Step> {
    let (last, changes) = (
        steps[steps.len() - 1],
        net(steps.iter().flat_map(|step| &step.evidence.changes)),
    );
    let mut example: String = steps
        .iter()
        .filter(|step| !step.is_edit())
        .map(|step| format!("$ {}\n", step.line().text))
        .collect();
    for change in changes.iter().filter(|change| !in_git(change.at.path())) {
        let text = |entry: &Option<snapshot::Entry>| {
            text_of(entry.as_ref(), facts.example.store()).map(Option::unwrap_or_default)
        };
        let name = facts.program.roots.spell(&change.at);
        example += &TextDiff::from_lines(&text(&change.before)?, &text(&change.after)?)
            .unified_diff()
            .header(&name, &name)
            .to_string();
    }
    let step = last.with_evidence(|evidence| {
        (evidence.exit, evidence.failed, evidence.output) = (Some(0), false, String::new());
        evidence
            .named
            .extend(changes.iter().map(|change| change.at.clone()));
        evidence.changes = changes;
    });
    let assets = Assets::from([(crate::script::example_file(&step), example.into_bytes())]);
    Ok(step.with(|it| {
        it.command = Command::new(":");
        it.runner = Runner::Agent;
        it.output = Output::Shown;
        it.assets = assets;
        it.fallback = None;
        it.functions = Vec::new();
        it.background = None;
    }))
}

pub(super) fn indices(steps: &[&Step]) -> Vec<usize> {
    steps
        .iter()
        .flat_map(|step| step.evidence.steps.clone())
        .collect()
}

/// Leaves `steps` to the agent, and then adds each thing that the person looked at as a proposal of its own.
fn for_agent(
    facts: &Facts,
    steps: &[&Step],
    text: Option<(&Location, Vec<Section>)>,
    why: &str,
) -> Result<Vec<Proposal>> {
    let (mut writing, gone) = (agent_step(steps, facts)?, ids(steps));
    let file = text.as_ref().map(|(file, _)| *file);
    let mut check = None;
    if let Some((file, sections)) = text {
        let heading = |section: &Section| {
            format!(
                " {}",
                quote(&format!(
                    "{}{}",
                    if section.filled { "" } else { "?" },
                    section.start
                ))
            )
        };
        let word = facts.program.roots.word_from(file, &writing.evidence.cwd);
        // A file that was there before is never empty, but it must now name what the goal is about.
        let named = added_values(steps, facts)?
            .into_iter()
            .next()
            .filter(|_| sections.is_empty());
        let line = match named {
            Some(value) => format!("grep -qF -e {} {word}", quote(&value)),
            None => format!(
                "has_sections {word}{}",
                sections.iter().map(heading).collect::<String>()
            ),
        };
        let checking = writing.with_evidence(|evidence| {
            (evidence.changes, evidence.targets, evidence.overwrites) = Default::default()
        });
        let id = (writing.id.0, writing.id.1 + 1000);
        check = Some(checking.with(|it| {
            it.id = id;
            it.command = Command::new(line);
            it.role = Role::Guard;
            it.runner = Runner::Script;
            it.assets = Default::default();
        }));
        if !sections.is_empty() {
            let outline = Outline {
                say: Words(facts.plan.language_for(&facts.program.goal)),
                sections,
            }
            .render()?;
            writing.assets.insert(
                format!(
                    "assets/template-{}",
                    file.path()
                        .file_name()
                        .unwrap_or_default()
                        .to_string_lossy()
                ),
                outline.into_bytes(),
            );
        }
    }
    let (written_at, id) = (
        writing.id,
        format!(
            "agent:{}",
            file.map_or(writing.index().to_string(), ToString::to_string)
        ),
    );
    let what = file.map_or(format!("step {} is the agent's", writing.index()), |file| {
        format!("the agent writes {file}, with the recorded text as an example")
    });
    let looks = looks(facts, file, &writing);
    let change = move |program: &mut Program| {
        program.steps.retain(|step| !gone.contains(&step.id));
        [writing.clone()]
            .into_iter()
            .chain(check.clone())
            .for_each(|step| program.insert(step));
    };
    let mut proposals = vec![
        Proposal::new(&id, what, change).ruling(indices(steps), Ruling::kept(Reason::Needed, why)),
    ];
    for look in looks.into_iter().filter(|_| !facts.plan.undo.contains(&id)) {
        let (index, ruling) = match look.output {
            Output::Facts => (
                look.index(),
                Ruling::kept(Reason::Needed, "the agent works from what it prints"),
            ),
            _ => (
                look.index(),
                Ruling::kept(Reason::Check, "the person's check of the text"),
            ),
        };
        let change = move |program: &mut Program| {
            if program
                .steps
                .iter()
                .any(|step| step.id == written_at && step.runner == Runner::Agent)
            {
                program.insert(look.clone());
            }
        };
        proposals.push(
            Proposal::new("", "", change)
                .claiming(Claim::SameApartFrom(ANSWER.to_owned()))
                .ruling([index], ruling),
        );
    }
    Ok(proposals)
}

/// If `failure` is a check that failed, or a merge that stopped, and edits then put that right: those edits, and the
/// step that shows it.
fn fix_after<'a>(
    failure: &'a Step,
    facts: &Facts<'a>,
) -> Option<(&'a Step, Vec<&'a Step>, &'a Step)> {
    let found_something = matches!(failure.evidence.exit, Some(1..=125))
        && !failure.is_stood_in()
        && failure.role >= Role::Guard;
    let left: Vec<&Location> = failure
        .evidence
        .changes
        .iter()
        .filter(|change| change.creates() && is_git_marker(&change.at))
        .map(|change| &change.at)
        .collect();
    let ends_it = |step: &&Step| match left.is_empty() {
        true => step.key() == failure.key() && step.is_check() && step.evidence.succeeded(),
        false => step
            .evidence
            .changes
            .iter()
            .any(|change| change.after.is_none() && left.contains(&&change.at)),
    };
    let mut later = facts
        .program
        .steps
        .iter()
        .filter(|step| step.id > failure.id && found_something);
    let passes = later.clone().find(ends_it)?;
    let fixes: Vec<&Step> = later
        .by_ref()
        .take_while(|step| step.id < passes.id)
        .filter(|step| step.is_edit())
        .collect();
    (!fixes.is_empty()).then_some((failure, fixes, passes))
}

/// Whether `at` is a file such as `MERGE_HEAD`, by which git remembers that it is in the middle of something.
fn is_git_marker(at: &Location) -> bool {
    at.path()
        .parent()
        .is_some_and(|folder| folder.ends_with(crate::evidence::GIT_FOLDER))
        && at.path().to_string_lossy().ends_with("_HEAD")
        && !at.path().ends_with("ORIG_HEAD")
}

/// Whether a value of the goal is in what each edit adds, so that it is the task itself and no reaction to a finding.
fn is_explained(edits: &[&Step], facts: &Facts) -> Result<bool> {
    let named = values::marked_in_goal(&facts.program.goal);
    let mut all = !named.is_empty();
    for change in edits.iter().flat_map(|edit| &edit.evidence.changes) {
        let text = |entry: &Option<snapshot::Entry>| {
            text_of(entry.as_ref(), facts.example.store()).map(Option::unwrap_or_default)
        };
        let (old, new) = (text(&change.before)?, text(&change.after)?);
        all &= named
            .iter()
            .any(|value| new.matches(value).count() > old.matches(value).count());
    }
    Ok(all)
}

/// The values of the goal that `edits` brought into their file.
fn added_values(edits: &[&Step], facts: &Facts) -> Result<Vec<String>> {
    let Some(change) = net(edits.iter().flat_map(|edit| &edit.evidence.changes)).pop() else {
        return Ok(Vec::new());
    };
    let [old, new] =
        [&change.before, &change.after].map(|entry| text_of(entry.as_ref(), facts.example.store()));
    let (old, new) = (old?, new?.unwrap_or_default());
    let is_added = |value: &String| {
        old.as_ref().is_some_and(|old| !old.contains(value)) && new.contains(value)
    };
    Ok(values::marked_in_goal(&facts.program.goal)
        .into_iter()
        .filter(is_added)
        .collect())
}

/// The failing step runs again, and only if it fails does the agent get its findings.
fn fixing(facts: &Facts, failure: &Step, fixes: &[&Step], passes: &Step) -> Result<Proposal> {
    let condition = Some(Condition::AfterFailure(failure.id));
    let finding = failure.with(|it| {
        it.output = Output::Findings;
        it.tolerated = Default::default();
    });
    let (fix, gone) = (
        agent_step(fixes, facts)?.with(|it| it.condition = condition.clone()),
        ids(fixes),
    );
    // After a merge that stopped, staging the resolution and going on belong to it too.
    let finishing = fix.id..=if failure.key() == passes.key() && passes.is_check() {
        fix.id
    } else {
        passes.id
    };
    let files: Vec<String> = fix
        .evidence
        .changes
        .iter()
        .map(|change| change.at.to_string())
        .collect();
    let (id, what) = (
        format!("agent:{}", files.first().cloned().unwrap_or_default()),
        format!(
            "the agent fixes what step {} finds, if it finds anything",
            failure.index()
        ),
    );
    let change = move |program: &mut Program| {
        program.steps.retain(|step| !gone.contains(&step.id));
        program
            .steps
            .iter_mut()
            .filter(|step| finishing.contains(&step.id))
            .for_each(|step| step.condition.clone_from(&condition));
        [&finding, &fix]
            .into_iter()
            .for_each(|step| program.insert(step.clone()));
    };
    Ok(Proposal::new(id, what, change)
        .ruling(
            indices(fixes),
            Ruling::kept(
                Reason::Needed,
                "it fixed what a step found, which takes the agent's judgement",
            ),
        )
        .ruling(
            [failure.index()],
            Ruling::kept(Reason::Needed, "the agent works from what it finds"),
        ))
}

/// The headings of what `change` added, if that is prose.
fn prose(change: &FileChange, facts: &Facts) -> Result<Option<Vec<Section>>> {
    let ending = change
        .at
        .path()
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let old = text_of(change.before.as_ref(), facts.example.store())?.unwrap_or_default();
    let Some(new) = text_of(change.after.as_ref(), facts.example.store())?
        .filter(|new| !new.starts_with("#!") && TABLE.prose_endings.contains(&ending))
    else {
        return Ok(None);
    };
    let (old, new) = (common::text::normalise(&old), common::text::normalise(&new));
    let diff = TextDiff::from_lines(&old, &new);
    let lines = |tag: ChangeTag| {
        diff.iter_all_changes()
            .filter(move |line| line.tag() == tag)
            .map(|line| line.value().trim_end())
    };
    let named = values::marked_in_goal(&facts.program.goal);
    let (mut sections, mut counts) = (Vec::<Section>::new(), Vec::new());
    for line in lines(ChangeTag::Insert).filter(|line| !line.is_empty()) {
        if HEADING.is_match(line) {
            // A number in a heading is this time's, so only what comes before it is fixed, unless the goal gives it.
            let after_value = named
                .iter()
                .filter_map(|value| Some(line.find(value)? + value.len()))
                .max()
                .unwrap_or(0);
            let number = line[after_value..]
                .find(|c: char| c.is_ascii_digit())
                .map(|at| after_value + at);
            let start = if after_value > 0 && number.is_some() {
                &line[..after_value]
            } else {
                line[..number.unwrap_or(line.len())].trim_end()
            };
            let start = if start.contains(char::is_alphanumeric) {
                start
            } else {
                start.split(' ').next().unwrap_or_default()
            };
            sections.push(Section {
                start: start.to_owned(),
                goes_on: start.len() < line.len(),
                filled: false,
                bullets: false,
            });
        } else {
            counts.push(WORD.find_iter(line).count());
            if let Some(section) = sections.last_mut() {
                (section.filled, section.bullets) =
                    (true, section.bullets || line.starts_with(['-', '*']));
            }
        }
    }
    // A correction takes out about as much as it puts in.
    let words = counts.iter().sum::<usize>().saturating_sub(
        lines(ChangeTag::Delete)
            .map(|line| WORD.find_iter(line).count())
            .sum(),
    );
    let is_list_entry = counts.len() <= 2
        && lines(ChangeTag::Insert).any(|line| line.trim_start().starts_with(['-', '*']));
    let is_long = words >= LEAST_WORDS || !sections.is_empty() && words >= 2 && is_list_entry;
    Ok(
        (is_long && (counts.iter().any(|count| *count >= WORDS_IN_A_ROW) || !sections.is_empty()))
            .then_some(sections),
    )
}

/// Whether `look` searched for the places that a later step of the script edits, and so is no business of the agent's.
fn is_for_an_edit(look: &Step, facts: &Facts, written: Option<&Location>) -> bool {
    let later = facts.program.steps.iter().filter(|step| step.id > look.id);
    let mut edited = later
        .flat_map(|step| step.evidence.file_changes())
        .filter(|change| !change.creates() && Some(&change.at) != written);
    let is_search = look
        .main_call()
        .is_some_and(|known| known.rule.language == Some(crate::table::Language::Pattern));
    let is_about = |at: &Location| {
        look.evidence.named.contains(at)
            || look
                .evidence
                .output
                .contains(&format!("{}:", facts.program.roots.spell(at)))
    };
    written.is_some() && is_search && edited.any(|change| is_about(&change.at))
}

/// What the person read before `writing`, as facts to collect, and how they searched `file` afterwards, as checks.
fn looks(facts: &Facts, file: Option<&Location>, writing: &Step) -> Vec<Step> {
    let mut found: Vec<Step> = Vec::new();
    for look in facts.dropped(Reason::Look).filter(|look| {
        look.evidence.cwd == writing.evidence.cwd
            && look.role != Role::Session
            && look.evidence.mode != recorder::Mode::Interactive
    }) {
        let Some(main) = look.main_call() else {
            continue;
        };
        let is_of_file = file.is_some_and(|file| look.evidence.named.contains(file));
        if look.id > writing.id {
            if is_of_file
                && look.line().parsed.only_call().is_some()
                && main.rule.language == Some(crate::table::Language::Pattern)
            {
                // A search that found nothing, as for TODO, must find nothing again.
                let text = if look.evidence.succeeded() {
                    look.line().text.clone()
                } else {
                    format!("! {}", look.line().text)
                };
                found.push(
                    look.with_evidence(|evidence| evidence.exit = Some(0))
                        .with(|it| {
                            it.command = Command::new(text);
                            it.role = Role::Guard;
                        }),
                );
            }
        } else if is_for_an_edit(look, facts, file) {
            continue;
        } else if look.evidence.succeeded()
            && !is_of_file
            && !main.has(Trait::Idle)
            && main.rule.role != Role::Editor
        {
            // Of several tries at one question, the last is the one that was meant.
            let files = |step: &Step| {
                step.evidence
                    .named
                    .iter()
                    .filter(|at| facts.example.at_start(at).is_some())
                    .cloned()
                    .collect::<Vec<_>>()
            };
            found.retain(|earlier| {
                earlier.key() != look.key()
                    || files(earlier) != files(look)
                    || earlier.is_stood_in() && earlier.line().text != look.line().text
            });
            found.push(look.with(|it| it.output = Output::Facts));
        }
    }
    found
}
