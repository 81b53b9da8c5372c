//! What a case is given at first, and what it is offered, in order, if that does not do.

use std::collections::{BTreeSet, HashSet};

use aho_corasick::AhoCorasick;
use snapshot::{Change, Entry, RelPath};

use super::Cutter;
use super::choice::{Choice, Part, Place, Root};
use super::strict::GIT_FILES;
use super::whole::{WholeCase, is_bookkeeping};
use crate::Result;
use crate::outcome::{Form, HOME, text};

/// Of the files that a case puts beside the first one's, or leaves uncommitted, no more are kept for that alone.
const MOST_BYSTANDERS: usize = 20;
/// Of a folder that is deleted whole, this many entries stay.
const MOST_IN_DELETED_FOLDER: usize = 3;
/// A search of more files than this keeps a few small ones that did not match.
const WIDE_SEARCH: usize = 20;
const NEAR_MISSES: usize = 3;
const LARGEST_NEAR_MISS: u64 = 4000;
/// A shorter line of a result may stand in any file.
const SHORTEST_QUOTE: usize = 8;

/// From the least that is given away to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Offer {
    /// The long files that are edited, whole.
    AllLines,
    /// The files that were read, and have a line that the result has.
    Quoted,
    /// The names that were listed or looked up.
    Names,
    /// What the programs used that read only a few files.
    Used,
    /// `.gitignore` and its like.
    GitFiles,
    Tokens,
    /// git's settings, the branches and the latest tag.
    Refs,
    /// Every tag, and the commits' messages and authors.
    Commits,
    /// What any program but git looked at.
    Searched,
    /// What git did too.
    Tracked,
    Everything,
}

impl Offer {
    pub(super) const IN_ORDER: [Self; 11] = [
        Self::AllLines,
        Self::Quoted,
        Self::Names,
        Self::Used,
        Self::GitFiles,
        Self::Tokens,
        Self::Refs,
        Self::Commits,
        Self::Searched,
        Self::Tracked,
        Self::Everything,
    ];
}

impl Cutter<'_> {
    /// What the traces and the results point to.
    pub(super) fn first_choice(&self) -> Result<Choice> {
        let mut choice = Choice::default();
        // With it, git looks for the project's hooks by name, and so they are supplied.
        choice.parts.insert(Part::Setting("core.hookspath".into()));
        let borrowed = self
            .suite
            .borrowed
            .iter()
            .filter_map(|borrowed| borrowed.path.parent());
        let folders = borrowed.chain(self.suite.subfolder.clone());
        choice
            .parts
            .extend(folders.map(|path| Part::Name(Place::in_workspace(&path))));
        for case in &self.cases {
            choice.parts.extend(changed(case));
            choice.parts.extend(self.named(case)?);
            choice.parts.extend(self.bystanders(case));
            let ruled = case
                .case
                .rules
                .iter()
                .filter_map(|rule| place_of(rule.path()?));
            choice
                .parts
                .extend(ruled.filter(|place| !place.is_history()).map(Part::Name));
            choice.parts.extend(self.newer_history(case));
            if self.cutting.keeps_all_files {
                choice
                    .parts
                    .extend(case.start().places().map(Part::Content));
            }
        }
        let near_misses = self.near_misses(&choice)?;
        choice.parts.extend(near_misses);
        Ok(choice)
    }

    pub(super) fn offer(
        &self,
        offer: Offer,
        case: &WholeCase,
        choice: &Choice,
    ) -> Result<Vec<Part>> {
        let by_steps = |program: &str, _: &_| !is_bookkeeping(program);
        let names = |places: BTreeSet<Place>| {
            let unread = places
                .into_iter()
                .filter(|place| !case.read.contains(place));
            unread
                .filter(|place| !snapshot::is_cache(&place.path))
                .map(Part::Name)
        };
        let contents = |places: BTreeSet<Place>| {
            let own = places
                .into_iter()
                .filter(|place| !snapshot::is_cache(&place.path));
            own.map(Part::Content)
        };
        Ok(match offer {
            Offer::AllLines => case.abridged.keys().cloned().map(Part::AllLines).collect(),
            Offer::Quoted => self.quoted(case)?,
            Offer::Names => names(&case.listed(by_steps) | &case.seen(by_steps)).collect(),
            Offer::Used => contents(case.seen(WholeCase::reads_for_use)).collect(),
            Offer::GitFiles => {
                let is_gits =
                    |place: &Place| GIT_FILES.iter().any(|name| place.path.name() == *name);
                case.seen(|_, _| true)
                    .into_iter()
                    .filter(is_gits)
                    .map(Part::Content)
                    .collect()
            }
            Offer::Tokens => self
                .swapped_tokens(choice)?
                .into_iter()
                .map(Part::Token)
                .collect(),
            Offer::Refs => {
                let global = self
                    .suite
                    .git
                    .settings
                    .iter()
                    .map(|(name, _)| Part::Setting(name.clone()));
                global
                    .chain(
                        self.repository(case)
                            .into_iter()
                            .flat_map(|it| it.main_parts()),
                    )
                    .collect()
            }
            Offer::Commits => self
                .repository(case)
                .into_iter()
                .flat_map(|it| it.all_parts())
                .collect(),
            Offer::Searched => contents(&case.seen(by_steps) | &case.read).collect(),
            Offer::Tracked => {
                let listed = case.listed(|_, _| true).into_iter().map(Part::Name);
                case.seen(|_, _| true)
                    .into_iter()
                    .map(Part::Content)
                    .chain(listed)
                    .collect()
            }
            Offer::Everything => case.start().places().map(Part::Content).collect(),
        })
    }

    /// The files that were looked at, and that the scripts, the arguments, the result or the output name.
    fn named(&self, case: &WholeCase) -> Result<Vec<Part>> {
        let deleted = case
            .run
            .changes
            .iter()
            .filter(|change| change.after.is_none());
        let deleted: HashSet<_> = deleted.map(|change| &change.path).collect();
        let mut seen =
            Vec::from_iter(&case.seen(|program, _| !is_bookkeeping(program)) | &case.read);
        seen.retain(|place| !deleted.contains(&place.path) && !snapshot::is_cache(&place.path));
        let spelled = |place: &Place| {
            let inner = self
                .suite
                .subfolder
                .as_ref()
                .and_then(|folder| place.path.strip_prefix(folder));
            inner
                .unwrap_or_else(|| place.path.clone())
                .as_bytes()
                .to_vec()
        };
        let Ok(finder) = AhoCorasick::new(seen.iter().map(spelled)) else {
            return Ok(Vec::new());
        };
        let texts = [
            self.tokens.own_scripts().to_owned(),
            case.case.args.join("\n"),
            self.new_lines(case)?.join("\n"),
            case.behaviour.stdout.clone(),
            case.behaviour.stderr.clone(),
        ]
        .join("\n");
        let is_in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
        let stands_alone = |found: &aho_corasick::Match| {
            let (before, after) = (texts.get(..found.start()), texts.get(found.end()..));
            let before = before.unwrap_or_default();
            let after = after.unwrap_or_default();
            !before.ends_with(is_in_name)
                && !after
                    .strip_prefix('.')
                    .unwrap_or(after)
                    .starts_with(is_in_name)
        };
        let found = finder.find_overlapping_iter(&texts).filter(stands_alone);
        let found: BTreeSet<_> = found.map(|found| &seen[found.pattern()]).collect();
        let hooks = seen
            .iter()
            .filter(|place| place.path.as_path().starts_with(".git/hooks"));
        Ok(found
            .into_iter()
            .chain(hooks)
            .map(|place| as_used(case, place))
            .collect())
    }

    fn quoted(&self, case: &WholeCase) -> Result<Vec<Part>> {
        let lines = self.new_lines(case)?;
        let lines: HashSet<_> = lines
            .iter()
            .map(|line| line.trim_start_matches("  | ").trim())
            .collect();
        let (start, mut quoted) = (case.start(), Vec::new());
        for place in &case.read {
            let text = self.text_of(start.get(place))?;
            let is_quoted = |line: &str| line.len() >= SHORTEST_QUOTE && lines.contains(line);
            if text.lines().map(str::trim).any(is_quoted) {
                quoted.push(Part::Content(place.clone()));
            }
        }
        Ok(quoted)
    }

    /// The lines of the expected result that their files did not have before.
    fn new_lines(&self, case: &WholeCase) -> Result<Vec<String>> {
        let (start, mut new) = (case.start(), Vec::new());
        let Some(expected) = &case.case.expected else {
            return Ok(new);
        };
        for item in expected
            .items
            .iter()
            .filter(|item| item.form != Form::Binary)
        {
            let old = self.text_of(place_of(&item.path).and_then(|place| start.get(&place)))?;
            let old: HashSet<_> = old.lines().collect();
            new.extend(
                item.text
                    .lines()
                    .filter(|line| !old.contains(line))
                    .map(String::from),
            );
        }
        new.extend(
            expected
                .answer
                .iter()
                .flat_map(|answer| answer.lines())
                .map(String::from),
        );
        Ok(new)
    }

    /// A text file as an expected result spells it. Anything else is empty.
    pub(super) fn text_of(&self, entry: Option<&Entry>) -> Result<String> {
        let content = entry
            .and_then(Entry::hash)
            .map(|hash| self.store().read(hash))
            .transpose()?;
        let content = content.filter(|content| common::text::is_text(content));
        Ok(text::escape(&content.unwrap_or_default()))
    }

    /// What a case is there to show: that the files which it adds to the first one's, or leaves uncommitted, are spared.
    fn bystanders(&self, case: &WholeCase) -> Vec<Part> {
        let (first, own) = (self.cases[0].start(), case.start());
        let differing = case
            .before
            .iter()
            .map(|change| Place::in_workspace(&change.path));
        let differing: Vec<_> = differing.filter(|place| !place.is_history()).collect();
        // Where files also went, the new ones are mostly the user's own, under other names.
        let renames = differing
            .iter()
            .any(|place| own.get(place).is_none() && first.get(place).is_some());
        let added = differing
            .iter()
            .filter(|place| !renames && first.get(place).is_none());
        let added = added.filter(|place| !snapshot::is_cache(&place.path));
        let added = added
            .take(MOST_BYSTANDERS)
            .map(|place| as_used(case, place));
        let statuses = self.repository(case).zip(self.repository(&self.cases[0]));
        let uncommitted = statuses.into_iter().flat_map(|(own, first)| {
            let is_new = |(path, status): &(&RelPath, &String)| {
                *status != "!!" && first.status.get(*path) != Some(status)
            };
            own.status.iter().filter(is_new).take(MOST_BYSTANDERS)
        });
        added
            .chain(uncommitted.map(|(path, _)| Part::Name(Place::in_workspace(path))))
            .collect()
    }

    /// Small files that a search read beside those that it found. They show a script that changes too much.
    fn near_misses(&self, choice: &Choice) -> Result<Vec<Part>> {
        let (case, mut kept) = (&self.cases[0], Vec::new());
        let kind = |place: &Place| {
            let path = place.path.as_path();
            (
                place.root,
                path.parent().map(ToOwned::to_owned),
                path.extension().map(ToOwned::to_owned),
            )
        };
        let (found, missed): (Vec<_>, Vec<_>) = case
            .read
            .iter()
            .partition(|place| choice.has_content(place));
        let kinds: BTreeSet<_> = found
            .into_iter()
            .map(kind)
            .filter(|(_, _, ending)| ending.is_some())
            .collect();
        let start = case.start();
        for place in missed
            .iter()
            .filter(|place| missed.len() > WIDE_SEARCH && kinds.contains(&kind(place)))
        {
            let entry = start
                .get(place)
                .filter(|entry| entry.size() <= LARGEST_NEAR_MISS);
            let text = self.text_of(entry)?;
            if kept.len() < NEAR_MISSES
                && !text.is_empty()
                && skill::privacy::personal(&text).is_empty()
            {
                kept.push(Part::Content((*place).clone()));
            }
        }
        Ok(kept)
    }
}

fn as_used(case: &WholeCase, place: &Place) -> Part {
    match case.read.contains(place) {
        true => Part::Content(place.clone()),
        false => Part::Name(place.clone()),
    }
}

/// Where an item of an expected result is.
pub(super) fn place_of(item_path: &str) -> Option<Place> {
    let path = text::unescape_name(item_path);
    let (root, path) = path
        .strip_prefix(HOME)
        .map_or((Root::Workspace, &*path), |rest| (Root::Home, rest));
    RelPath::new(path).ok().map(|path| Place { root, path })
}

/// The files that the run changed, copied or moved, and the folders in which it made any.
fn changed(case: &WholeCase) -> Vec<Part> {
    let roots = [
        (Root::Workspace, &case.run.changes),
        (Root::Home, &case.run.home_changes),
    ];
    let changes = roots.into_iter().flat_map(|(root, changes)| {
        changes.iter().map(move |change| {
            (
                Place {
                    root,
                    path: change.path.clone(),
                },
                change,
            )
        })
    });
    let changes: Vec<(Place, &Change)> = changes
        .filter(|(place, _)| !place.is_history() && !snapshot::is_cache(&place.path))
        .collect();
    let is_deleted = |change: &Change| change.after.is_none();
    let deleted: BTreeSet<_> = changes
        .iter()
        .filter(|(_, change)| is_deleted(change))
        .map(|(place, _)| place)
        .collect();
    let read = case.effects(|_, _| true).flat_map(|effects| &effects.read);
    let read: BTreeSet<_> = read.filter_map(Place::of).collect();
    let (mut parts, mut in_this_folder) = (Vec::new(), 0);
    for (place, change) in &changes {
        let folder = place.path.parent().map(|folder| place.with(folder));
        let goes_with_folder = folder
            .as_ref()
            .is_some_and(|folder| deleted.contains(folder));
        in_this_folder = if goes_with_folder {
            in_this_folder + 1
        } else {
            0
        };
        parts.extend(match &change.before {
            None => folder.map(Part::Name),
            Some(_) if in_this_folder > MOST_IN_DELETED_FOLDER => None,
            Some(_) if !is_deleted(change) && read.contains(place) => {
                Some(Part::Content(place.clone()))
            }
            Some(_) => Some(Part::Name(place.clone())),
        });
    }
    // A file that is written as it was, or whose content turns up under another name, is in the result too.
    let (start, made) = (
        case.start(),
        changes
            .iter()
            .filter_map(|(_, change)| change.after.as_ref()),
    );
    let made: HashSet<_> = made
        .filter(|entry| entry.size() > 0)
        .filter_map(Entry::hash)
        .collect();
    let is_source = |place: &&Place| {
        start
            .get(place)
            .and_then(Entry::hash)
            .is_some_and(|hash| made.contains(hash))
    };
    parts.extend(
        case.read
            .iter()
            .chain(deleted)
            .filter(is_source)
            .cloned()
            .map(Part::Content),
    );
    let changed: BTreeSet<_> = changes.iter().map(|(place, _)| place).collect();
    let written = case
        .effects(|_, _| true)
        .flat_map(|effects| &effects.written)
        .filter_map(Place::of);
    let rewritten = written.filter(|place| {
        !changed.contains(place) && !place.is_history() && !snapshot::is_cache(&place.path)
    });
    parts.extend(rewritten.map(Part::Content));
    parts
}
