//! The files and folders that are inputs or outputs.

use std::collections::BTreeSet;
use std::path::Path;

use verifier::replay::Location;

use crate::evidence::{FileChange, in_git, parents};
use crate::generalise::Author;
use crate::generalise::uses::Use;
use crate::lower::captured_inputs;
use crate::program::{Form, Kind, Source, Step, Value};
use crate::shell::{Edge, is_wide, quote};
use crate::table::{Role, Trait};

/// With more files of one kind than this, the files are the task's own structure and not its arguments.
const MOST: usize = 5;

impl Author<'_> {
    pub(super) fn add_asked_paths(&mut self) {
        for (text, _) in self
            .plan
            .parameters
            .iter()
            .filter(|(_, flag)| !flag.is_empty())
        {
            let at = self
                .program
                .roots
                .resolve(text, &self.program.roots.first_folder);
            if let Some(kind) = self
                .path_kind(&at, &self.program.changes())
                .filter(|_| self.is_argument(text))
            {
                self.add_path(
                    &at,
                    kind,
                    false,
                    !captured_inputs(self.recording).contains_key(&at),
                );
            }
        }
    }

    pub(super) fn add_paths(&mut self) {
        let (changes, captured) = (self.program.changes(), captured_inputs(self.recording));
        let paths = self.named_paths();
        // Under another name, a tracked file would be committed as another file.
        let is_a_commit = matches!(&self.recording.origin, recorder::Origin::Imported { format, .. } if format == recorder::Origin::COMMIT);
        let commits = is_a_commit || self.program.changes_git();
        let is_committed = |at: &Location| commits && matches!(at, Location::Workspace(_));
        let is_hidden = |at: &Location| {
            let is_borrowed = |name: &str| self.program.needs.dependency_folders.contains(name);
            in_git(at.path())
                || at
                    .path()
                    .iter()
                    .map(|name| name.to_string_lossy())
                    .any(|name| name.starts_with('.') || is_borrowed(&name))
        };
        let is_own_setting = |at: &Location| {
            matches!(at, Location::Home(_)) && changes.iter().any(|it| it.at.is_within(at))
        };
        let is_free = |at: &&Location| {
            let is_inside = parents(at).any(|above| paths.contains(&above));
            captured.contains_key(at)
                || !(is_committed(at)
                    || is_hidden(at)
                    || is_own_setting(at)
                    || is_inside
                    || self.is_found_unnamed(at))
        };
        let mut found: Vec<(Kind, &Location)> = paths
            .iter()
            .filter(is_free)
            .filter_map(|at| Some((self.path_kind(at, &changes)?, at)))
            .collect();
        found.sort_by_key(|(kind, _)| *kind);
        self.add_listed_files();
        let count = |kind: Kind| found.iter().filter(|(other, _)| *other == kind).count();
        for &(kind, at) in found
            .iter()
            .filter(|(kind, at)| count(*kind) <= MOST || matches!(at, Location::Home(_)))
        {
            // A file that is named after another value changes with that value, and needs no flag of its own.
            if self.program.word(at).holes.is_empty() {
                self.add_path(at, kind, count(kind) > 1, !captured.contains_key(at));
            }
        }
    }

    /// Whether a program finds the file `at` by itself, and so would miss it under another name.
    fn is_found_unnamed(&self, at: &Location) -> bool {
        let name = at.path().file_name().unwrap_or_default().to_string_lossy();
        let may_name_it = |step: &Step| {
            let parsed = &step.line().parsed;
            step.line().text.contains(&*name)
                || step.evidence.named.iter().any(|named| {
                    at.is_within(named) && *named != self.program.roots.locate(&step.evidence.cwd)
                })
                || parsed.words.iter().any(|word| word.glob)
                || parsed
                    .uses
                    .iter()
                    .any(|it| it != "skill_dir" && it != "work_dir")
                || step
                    .helpers()
                    .any(|(_, source)| name.contains('.') && source.contains(&*name))
        };
        let mut steps = self.program.steps.iter().filter(|step| !step.is_edit());
        steps.any(|step| step.effects.read.contains(at) && !may_name_it(step))
    }

    /// What the steps name of the start state, in their order, and then their outputs.
    fn named_paths(&self) -> Vec<Location> {
        let mut paths: Vec<Location> = Vec::new();
        for step in self
            .program
            .steps
            .iter()
            .filter(|step| step.evidence.cwd == self.program.roots.first_folder)
        {
            let is_glob = |at: &Location| at.path().to_string_lossy().contains(['*', '?']);
            let named = step.evidence.named.iter().filter_map(|at| {
                if is_glob(at) {
                    parents(at).next()
                } else {
                    Some(at.clone())
                }
            });
            let mut named: Vec<Location> = named
                .filter(|at| self.at_start(at).is_some() && !step.evidence.overwrites.contains(at))
                .collect();
            named.sort_by_key(|at| {
                step.line()
                    .text
                    .find(&*at.path().file_name().unwrap_or_default().to_string_lossy())
            });
            paths.extend(named);
        }
        let inputs = paths.clone();
        paths.extend(
            self.program
                .outputs()
                .into_iter()
                .map(|at| self.as_typed(at)),
        );
        // Files that share a folder move with it, unless the goal tells them apart or they are named after an input.
        let is_shared = |folder: &Location| {
            let inside: BTreeSet<&Location> = paths
                .iter()
                .filter(|at| parents(at).next().as_ref() == Some(folder))
                .collect();
            let name = |at: &Location| {
                at.path()
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            };
            let follows = |at: &Location| {
                !inputs.contains(at)
                    && inputs
                        .iter()
                        .any(|input| shared_name(&input.to_string(), &name(at)).is_some())
            };
            let kinds: BTreeSet<bool> = inside
                .iter()
                .map(|at| self.at_start(at).is_some())
                .collect();
            let is_told = inside
                .iter()
                .any(|at| self.program.goal.contains(&name(at)) || follows(at));
            inside.len() > 1
                && kinds.len() == 1
                && !is_told
                && matches!(folder, Location::Workspace(_))
        };
        let folders: Vec<Location> = paths
            .iter()
            .filter_map(|at| parents(at).next())
            .filter(is_shared)
            .collect();
        let mut seen = BTreeSet::new();
        paths
            .into_iter()
            .chain(folders)
            .filter(|at| seen.insert(at.clone()))
            .collect()
    }

    /// The name that was typed for an output: `gzip all` names `all`, and leaves `all.gz`.
    fn as_typed(&self, output: Location) -> Location {
        let is_named = |at: &Location| {
            self.program
                .steps
                .iter()
                .any(|step| step.evidence.named.contains(at))
        };
        let shorter = crate::evidence::beside(&output, output.path().with_extension(""));
        let is_passing = self.at_start(&shorter).is_none()
            && self.program.changes().iter().all(|it| it.at != shorter);
        if !is_named(&output) && is_named(&shorter) && is_passing {
            shorter
        } else {
            output
        }
    }

    /// A file that a loop named after its data, and that the person then typed, has another name on other data.
    fn add_listed_files(&mut self) {
        let loops = self
            .program
            .steps
            .iter()
            .filter(|step| step.line().parsed.compound);
        let unnamed = loops.flat_map(|step| {
            step.evidence
                .file_changes()
                .filter(|it| it.creates() && it.leaves_file())
                .map(move |it| (step, &it.at))
        });
        let stem = |at: &Location| {
            at.path()
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        };
        let made: Vec<Location> = unnamed
            .filter(|(step, at)| !Edge::Word.is_in(&step.line().text, &stem(at)))
            .map(|(_, at)| at.clone())
            .collect();
        for at in made {
            let text = self.program.roots.spell(&at);
            let folder = parents(&at)
                .next()
                .and_then(|folder| super::as_name(&stem(&folder)));
            let name = folder.map_or("file".to_owned(), |folder| format!("{folder}-file"));
            self.add_at(
                Value::new(Kind::Text, &text, Source::default()),
                [name],
                &self.uses(&text, Edge::File),
            );
        }
    }

    /// What `at` is to the task. None for a program that it runs.
    fn path_kind(&self, at: &Location, changes: &[FileChange]) -> Option<Kind> {
        let steps = &self.program.steps;
        let runs_it = steps.iter().any(|step| {
            step.known()
                .filter_map(|it| self.program_file(&it, step))
                .any(|file| file.is_within(at))
        });
        let after = changes
            .iter()
            .find(|change| {
                change.at == *at
                    || change.at.path().with_extension("") == at.path()
                        && self.as_typed(change.at.clone()) == *at
            })
            .and_then(|change| change.after.as_ref());
        let first = steps.iter().find(|step| step.evidence.named.contains(at));
        let is_overwritten = first.is_some_and(|step| {
            step.evidence.overwrites.contains(at)
                || step.effects.replaced.contains(at) && !step.is_edit()
        });
        let receives = changes
            .iter()
            .any(|change| change.creates() && change.at.is_within(at));
        let is_read = steps
            .iter()
            .flat_map(|step| &step.effects.read)
            .any(|read| read.is_within(at) && self.at_start(read).is_some());
        let is_cleared = first
            .is_some_and(|step| step.has(Trait::Removes) && step.evidence.targets.contains(at));
        let before = self.at_start(at);
        Some(match (before, after) {
            // A flag would let a slip of the caller's delete any folder.
            _ if runs_it || is_cleared && before.or(after).is_some_and(|entry| entry.is_dir()) => {
                return None;
            }
            (Some(entry), _) if entry.is_dir() && receives && !is_read => Kind::OutputFolder,
            (Some(entry), _) if entry.is_dir() => Kind::InputFolder,
            (Some(_), Some(_)) if !is_overwritten => Kind::EditedFile,
            (Some(entry), None) if entry.is_file() && !is_overwritten => Kind::InputFile,
            (None, Some(entry)) if entry.is_dir() => Kind::OutputFolder,
            (_, Some(entry)) if entry.is_file() => Kind::OutputFile,
            _ => return None,
        })
    }

    fn add_path(&mut self, at: &Location, kind: Kind, has_company: bool, has_default: bool) {
        let text = self.program.roots.spell(at);
        // A step in another folder spells the path otherwise, and so would not follow the flag.
        let is_elsewhere = |step: &Step| {
            step.evidence.cwd != self.program.roots.first_folder && step.evidence.named.contains(at)
        };
        if !text.starts_with('~') && self.program.steps.iter().any(is_elsewhere) {
            return;
        }
        if kind.is_output() {
            self.make_its_folder(&text, at);
        }
        let is_here = |it: &Use| {
            // A folder called `photos` is also just a word.
            let is_word = kind.edge() == Edge::Folder
                && !text.contains('/')
                && (it.is_prose || !it.before.is_empty() && !it.before.ends_with('='));
            let is_path =
                |step: &Step| !is_word || step.line().text[it.range.end..].starts_with('/');
            let step = self.program.step(it.step);
            step.is_some_and(|step| {
                (step.evidence.cwd == self.program.roots.first_folder || text.starts_with('~'))
                    && is_path(step)
            })
        };
        let mut uses = self.uses(&text, kind.edge());
        uses.retain(is_here);
        let is_source = |it: &&Value| it.kind == Kind::InputFile || it.kind == Kind::Url;
        let sources = self
            .program
            .values
            .iter()
            .filter(is_source)
            .filter(|_| kind == Kind::OutputFile);
        let forms: Vec<(&Value, Form)> = sources
            .filter_map(|it| Some((it, shared_name(&it.recorded, &text)?)))
            .collect();
        let (source, own_name) = match &forms[..] {
            // `--feb-ranked-file` would be a poor name for the output of `mar.csv`.
            [(input, form @ Form::Renamed { start, end, .. })] => {
                let rest = format!(
                    "{start}{}",
                    if Path::new(end).extension().is_some()
                        || !start.is_empty() && !start.ends_with('/')
                    {
                        end
                    } else {
                        end.trim_start_matches('.')
                    }
                );
                (
                    Source::Form {
                        of: input.name.clone(),
                        form: form.clone(),
                    },
                    rest,
                )
            }
            _ => (
                Source::Chosen {
                    default: has_default.then(|| text.clone()),
                },
                text.clone(),
            ),
        };
        let stem = Path::new(&own_name)
            .file_stem()
            .and_then(|stem| skill::name::slug(&stem.to_string_lossy()));
        let noun = if kind.noun() == "file" { "file" } else { "dir" };
        let own = stem
            .filter(|stem| has_company && stem.len() > 1)
            .map(|stem| format!("{stem}-{noun}"));
        let usual = match kind {
            Kind::InputFile => "input",
            Kind::InputFolder => "input-dir",
            Kind::EditedFile => "file",
            Kind::OutputFile => "output",
            _ => "output-dir",
        };
        let value = Value {
            location: Some(at.clone()),
            ..Value::new(kind, &text, source)
        };
        self.add_at(value, own.into_iter().chain([usual.to_owned()]), &uses);
    }

    /// `mkdir -p reports` is there for `reports/totals.txt`, and so must follow that file.
    fn make_its_folder(&mut self, output: &str, at: &Location) {
        let Some(folder) = parents(at).next() else {
            return;
        };
        let is_alone = self
            .program
            .changes()
            .iter()
            .all(|it| !it.at.is_within(&folder) || it.at.is_within(at) || it.at == folder);
        let roots = self.program.roots.clone();
        let spelled = roots.spell(&folder);
        for step in self
            .program
            .steps
            .iter_mut()
            .filter(|step| is_alone && step.evidence.cwd == roots.first_folder)
        {
            let mut splices = Vec::new();
            for known in step
                .known()
                .filter(|it| it.rule.role == Role::Local && it.call.program() == "mkdir")
            {
                let words = known.call.operands().filter(|word| {
                    word.value().map(|text| text.trim_end_matches('/')) == Some(&spelled)
                });
                splices.extend(words.map(|word| {
                    (
                        word.range.clone(),
                        format!("\"$(dirname {})\"", quote(output)),
                    )
                }));
            }
            step.command.splice(splices);
        }
    }
}

/// How `output` is named after `input`, by the longest run of whole words that their names share.
fn shared_name(input: &str, output: &str) -> Option<Form> {
    let name = input.rsplit('/').next()?;
    let (stem, own_start) = (
        name.rsplit_once('.').map_or(name, |(stem, _)| stem),
        output.rfind('/').map_or(0, |at| at + 1),
    );
    let own_end = output[own_start..]
        .rfind('.')
        .map_or(output.len(), |at| own_start + at);
    let is_cut = |at: &usize| {
        *at == 0
            || *at == stem.len()
            || stem[..*at].ends_with(|c: char| !c.is_alphanumeric() || is_wide(c))
            || stem[*at..].starts_with(|c: char| !c.is_alphanumeric() || is_wide(c))
    };
    let cuts: Vec<usize> = stem
        .char_indices()
        .map(|(at, _)| at)
        .chain([stem.len()])
        .filter(is_cut)
        .collect();
    let runs = cuts.iter().flat_map(|&start| {
        cuts.iter()
            .filter(move |&&end| end > start)
            .map(move |&end| start..end)
    });
    let is_word = |run: &str| {
        run.chars().count() > 1
            && run.starts_with(char::is_alphanumeric)
            && run.ends_with(char::is_alphanumeric)
    };
    let shared = runs
        .filter(|run| is_word(&stem[run.clone()]))
        .filter_map(|run| {
            Some((
                Edge::Word
                    .matches(&output[own_start..own_end], &stem[run.clone()])
                    .next()?,
                run,
            ))
        });
    let (ours, theirs) = shared.max_by_key(|(_, run)| run.len())?;
    Some(Form::Renamed {
        old_start: name[..theirs.start].to_owned(),
        old_end: name[theirs.end..].to_owned(),
        start: output[..own_start + ours.start].to_owned(),
        end: output[own_start + ours.end..].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::Task;

    #[test]
    fn an_output_follows_the_part_of_its_name_that_an_input_has() {
        for [input, output, next, wanted] in [
            [
                "十一月订单.csv",
                "十一月汇总.csv",
                "in/十二月订单.csv",
                "十二月汇总.csv",
            ],
            [
                "nov-orders.csv",
                "totals-nov.txt",
                "dec-orders.csv",
                "totals-dec.txt",
            ],
            ["guide.md", "guide.html", "faq.txt", "faq.html"],
            ["names.txt", "named.txt", "x", "named.txt"],
        ] {
            let task = Task::new("", &[(input, "a")])
                .step(&format!("sort {input} > {output}"), &[(output, "a")]);
            assert_eq!(
                task.run(&[(next, "b\n")], &["--input", next])
                    .exits(0)
                    .read(wanted),
                "b\n"
            );
        }
    }
}
