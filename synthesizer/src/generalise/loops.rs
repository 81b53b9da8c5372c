//! One command that was repeated over every file of a kind becomes a loop.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use snapshot::RelPath;

use super::{Facts, ids};
use crate::Result;
use crate::evidence::{below, in_workspace, net, workspace_path};
use crate::judge::{Claim, Occasion, Proposal};
use crate::program::{Command, Program, Step};
use crate::shell::{Edge, Insert, Line, Site, filled, quote, sites};

/// Two files may well be all there are by chance, so they make a loop only if the goal names neither.
const REPEATS: usize = 3;
/// Sorts after the names that people give, and has a space in it.
const ADDED: &str = "zz added";

/// The files of one folder with one ending, and a command with variables where it named one of them.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pattern {
    folder: Option<RelPath>,
    ending: String,
    body: String,
}

/// The steps that fit one pattern, each with the file that it names.
type Members<'a> = Vec<(&'a Step, RelPath)>;

pub(super) fn roll(facts: &Facts) -> Result<Vec<Proposal>> {
    let variables = ["file", "name", "stem"].map(|name| facts.program.free_name(name));
    let (mut proposals, mut rolled) = (Vec::new(), BTreeSet::new());
    for (pattern, members) in repeats(facts, &variables) {
        if members.iter().all(|(step, _)| !rolled.contains(&step.id)) {
            rolled.extend(members.iter().map(|(step, _)| step.id));
            proposals.extend(proposal(facts, &pattern, &members, &variables)?);
        }
    }
    Ok(proposals)
}

/// The step's line with the path, the name and the stem of `file` replaced.
fn over(step: &Step, file: &RelPath, inserts: [Insert; 3], program: &Program) -> Line {
    let spelled = program.roots.spell(&in_workspace(file));
    let path = Path::new(&spelled);
    let texts = [
        path.as_os_str(),
        file.name(),
        path.file_stem().unwrap_or_default(),
    ]
    .map(|text| text.to_string_lossy());
    let mut found: Vec<(Site, Insert)> = Vec::new();
    for ((text, edge), insert) in texts
        .iter()
        .zip([Edge::File, Edge::Word, Edge::Word])
        .zip(inserts)
    {
        for site in sites(step.line(), text, edge) {
            // A short stem turns up by chance, so it counts only in a path that the step changed.
            let named = program.roots.resolve_word(site.word, &step.evidence.cwd);
            let is_meant = edge == Edge::File
                || text.len() > 3
                || step
                    .evidence
                    .changes
                    .iter()
                    .any(|change| Some(&change.at) == named.as_ref());
            let is_free = found.iter().all(|(other, _)| {
                other.range.end <= site.range.start || site.range.end <= other.range.start
            });
            found.extend((is_meant && is_free && !site.escaped).then(|| (site, insert.clone())));
        }
    }
    step.line().spliced(filled(step.line(), found))
}

/// Each pattern whose steps cover all files of their kind.
fn repeats<'a>(facts: &Facts<'a>, variables: &[String; 3]) -> Vec<(Pattern, Members<'a>)> {
    let (program, start) = (facts.program, facts.example.start());
    let mut tree = start.clone();
    let mut found: BTreeMap<Pattern, (Members, Option<BTreeSet<RelPath>>)> = BTreeMap::new();
    for (at, step) in program.steps.iter().enumerate() {
        let is_simple = !step.line().parsed.compound
            && !step.line().text.contains('\n')
            && step.evidence.cwd == program.roots.first_folder;
        let fits = is_simple
            && !step.is_stood_in()
            && !step.is_edit()
            && !step.is_answer()
            && step.worked()
            && step.background.is_none();
        for file in step
            .evidence
            .named
            .iter()
            .filter(|_| fits)
            .filter_map(workspace_path)
            .filter(|file| tree.get(file).is_some_and(|entry| entry.is_file()))
        {
            let Some(ending) = file
                .as_path()
                .extension()
                .and_then(|ending| ending.to_str())
            else {
                continue;
            };
            let body = over(
                step,
                &file,
                variables.clone().map(Insert::Variable),
                program,
            )
            .text;
            let (members, siblings) = found
                .entry(Pattern {
                    folder: file.parent(),
                    ending: ending.to_owned(),
                    body,
                })
                .or_default();
            members.push((step, file.clone()));
            if members.len() == 2 {
                // Files that later steps make in a new folder count too. Those that the command itself makes do not.
                let is_new_folder = file
                    .parent()
                    .is_some_and(|folder| !start.contains_key(&folder));
                let later = program.steps[at..]
                    .iter()
                    .filter(|later| is_new_folder && later.key() != step.key())
                    .flat_map(|later| &later.evidence.changes);
                let later: Vec<RelPath> = later
                    .filter(|change| change.creates())
                    .filter_map(|change| workspace_path(&change.at))
                    .collect();
                let first = members[0].0;
                let is_own = |other: &RelPath| {
                    first
                        .evidence
                        .changes
                        .iter()
                        .any(|change| change.creates() && change.at == in_workspace(other))
                };
                let is_sibling = |other: &&RelPath| {
                    other.parent() == file.parent()
                        && other.as_path().extension() == file.as_path().extension()
                        && !other.name().as_encoded_bytes().starts_with(b".")
                        && !is_own(other)
                };
                *siblings = Some(
                    tree.keys()
                        .chain(&later)
                        .chain([&members[0].1])
                        .filter(is_sibling)
                        .cloned()
                        .collect(),
                );
            }
        }
        snapshot::apply(
            &mut tree,
            &below(
                verifier::replay::Location::Workspace,
                &step.evidence.changes,
            ),
        );
    }
    let covers = |members: &Members, siblings: &BTreeSet<RelPath>| {
        let is_named = |(_, file): &(&Step, RelPath)| {
            Edge::Word.is_in(
                &program.goal.to_lowercase(),
                &file
                    .as_path()
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .to_lowercase(),
            )
        };
        let has_own_folder = members[0].1.parent().is_some() && !members.iter().any(is_named);
        (members.len() >= REPEATS || has_own_folder && members.len() > 1)
            && members.len() == siblings.len()
            && members
                .iter()
                .map(|(_, file)| file.clone())
                .collect::<BTreeSet<_>>()
                == *siblings
    };
    let mut whole: Vec<_> = found
        .into_iter()
        .filter_map(|(pattern, (members, siblings))| {
            covers(&members, &siblings?).then_some((pattern, members))
        })
        .collect();
    whole.sort_by_key(|(_, members)| members[0].0.id);
    whole
}

fn proposal(
    facts: &Facts,
    pattern: &Pattern,
    members: &Members,
    [file, name, stem]: &[String; 3],
) -> Result<Option<Proposal>> {
    let (program, first, (last, sample)) =
        (facts.program, members[0].0, &members[members.len() - 1]);
    let folder = program.roots.spell(&pattern.folder.as_ref().map_or(
        verifier::replay::Location::Workspace("".into()),
        in_workspace,
    ));
    let uses = Line::new(&pattern.body).parsed.uses;
    let lines = [
        (uses.contains(name) || uses.contains(stem)).then(|| format!("{name}=${{{file}##*/}}")),
        uses.contains(stem)
            .then(|| format!("{stem}=${{{name}%.*}}")),
        Some(pattern.body.clone()),
    ];
    let body: String = lines
        .into_iter()
        .flatten()
        .map(|line| format!("  {line}\n"))
        .collect();
    let steps: Vec<&Step> = members.iter().map(|(step, _)| *step).collect();
    let mut rolled = first.with_evidence(|evidence| {
        evidence.steps = steps
            .iter()
            .flat_map(|step| step.evidence.steps.clone())
            .collect();
        (evidence.exit, evidence.duration) = (
            Some(0),
            steps.iter().map(|step| step.evidence.duration).sum(),
        );
        evidence.changes = net(steps.iter().flat_map(|step| &step.evidence.changes));
        // Only what every round names is named by the loop.
        evidence
            .named
            .retain(|named| steps.iter().all(|step| step.evidence.named.contains(named)));
        evidence.named.insert(
            program
                .roots
                .resolve(&format!("{folder}/*.{}", pattern.ending), &evidence.cwd),
        );
        (evidence.targets, evidence.overwrites) = Default::default();
    });
    let mut effects = verifier::replay::Effects::clone(&first.effects);
    effects
        .read
        .extend(steps.iter().flat_map(|step| step.effects.read.clone()));
    (rolled.effects, rolled.tolerated) = (effects.into(), BTreeMap::new());
    rolled.command = Command::new(format!(
        "for {file} in {}/*.{}; do\n{body}done",
        quote(&folder),
        quote(&pattern.ending)
    ));

    // The proof: with one more file, the loop does what typing the command once more does.
    let added = format!("{ADDED}.{}", pattern.ending);
    let made = program
        .steps
        .iter()
        .flat_map(|step| &step.evidence.changes)
        .find(|change| change.at == in_workspace(sample));
    let Some(hash) = facts
        .example
        .start()
        .get(sample)
        .or(made.and_then(|change| change.after.as_ref()))
        .and_then(|entry| entry.hash())
    else {
        return Ok(None);
    };
    let mut occasion = Occasion::new(
        "one-more-file",
        format!("one more file like {sample}, with the result of one more such command"),
    );
    occasion.case.files.insert(
        pattern
            .folder
            .as_ref()
            .map_or_else(|| RelPath::new(&added), |folder| folder.join(&added))?,
        facts.example.store().read(hash)?,
    );
    let once_more = over(
        last,
        sample,
        [format!("{folder}/{added}"), added, ADDED.to_owned()].map(Insert::Text),
        program,
    );
    let mut reference = program.clone();
    reference.insert(last.with(|it| {
        it.id = (last.id.0, usize::MAX);
        it.command = once_more.into();
    }));

    let gone = ids(&steps);
    let change = move |program: &mut Program| {
        program.steps.retain(|step| !gone.contains(&step.id));
        program.insert(rolled.clone());
    };
    let what = format!(
        "{} commands became a loop over {folder}/*.{}",
        members.len(),
        pattern.ending
    );
    let claim = Claim::Agrees {
        reference: reference.into(),
        occasion: occasion.into(),
        evidence: "with a file added, it does what one more such command does".to_owned(),
    };
    Ok(Some(
        Proposal::new(format!("loop:{}", first.index()), what, change).claiming(claim),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;

    #[test]
    fn a_file_s_path_and_stem_become_variables_and_a_short_word_by_chance_does_not() {
        let program = program(&[("tr a b < in/a.txt > out/a.md", "+out/a.md")]);
        let inserts = ["file", "name", "stem"].map(|name| Insert::Variable(name.to_owned()));
        let line = over(
            &program.steps[0],
            &RelPath::new("in/a.txt").unwrap(),
            inserts,
            &program,
        );
        assert_eq!(line.text, "tr a b < \"$file\" > \"out/$stem.md\"");
    }
}
