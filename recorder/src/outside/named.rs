//! Finds the outside paths that a command names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use snapshot::Entry;

use super::{LARGEST_FILE, MOST_ENTRIES, Places, follow_links, has_changed_since};
use crate::Outside;
use crate::tables::TABLES;
use crate::words::{self, REFERENCE, Simple};

/// A larger program is an installed tool, not one of the user's scripts.
const LARGEST_PROGRAM: u64 = 1 << 20;
/// The times of files lag behind the clock by up to this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// What to look at before and after a command.
#[derive(Debug, Default)]
pub(crate) struct Named {
    /// The paths to capture. Those that do not exist are included, since the command may make them.
    pub(crate) paths: BTreeSet<PathBuf>,
    /// The folders whose whole content is in `paths`.
    listed: BTreeSet<PathBuf>,
}

/// What a command named, as it was just before the command ran.
#[derive(Debug, Default)]
pub(crate) struct Before {
    pub(crate) named: Named,
    pub(crate) entries: BTreeMap<PathBuf, Entry>,
    pub(crate) time: Timestamp,
}

impl Before {
    /// Pairs each path with what is there `after` the command, which may include paths that were
    /// not looked at before.
    pub(crate) fn pair_with(self, after: &BTreeMap<PathBuf, Entry>) -> Vec<Outside> {
        let paths: BTreeSet<_> = self.entries.keys().chain(after.keys()).collect();
        let pair = |path: &PathBuf| {
            let after = after.get(path).cloned();
            let before = match self.entries.get(path) {
                Some(entry) => Some(entry.clone()),
                None if self.was_absent(path) => None,
                None if after.as_ref().is_some_and(Entry::is_dir)
                    || !has_changed_since(path, self.time) =>
                {
                    after.clone()
                }
                // It changed, and what it held is unknown.
                None => return None,
            };
            Some(Outside {
                path: path.clone(),
                before,
                after,
            })
        };
        paths.into_iter().filter_map(pair).collect()
    }

    fn was_absent(&self, path: &Path) -> bool {
        let is_covered = |place: &Path| {
            self.named.listed.contains(place)
                || (self.named.paths.contains(place) && !self.entries.contains_key(place))
        };
        let born = path
            .symlink_metadata()
            .and_then(|found| found.created().or_else(|_| found.modified()));
        path.ancestors().any(is_covered)
            || born.is_ok_and(|born| {
                Timestamp::try_from(born + CLOCK_TICK).is_ok_and(|born| born >= self.time)
            })
    }
}

impl Places {
    /// `variables` are the shell's, as far as they are known.
    pub(crate) fn named(
        &self,
        commands: &[Simple],
        cwd: &Path,
        variables: &BTreeMap<String, String>,
    ) -> Named {
        let mut cwd = cwd.to_owned();
        let mut assigned = BTreeMap::new();
        let mut named = Named::default();
        for command in commands {
            let mut paths = self.implied_by(command);
            for word in command.words().filter(|word| !word.is_empty()) {
                let expanded = REFERENCE.replace_all(word, |found: &regex::Captures| {
                    let value = assigned.get(&found[1]).or(variables.get(&found[1]));
                    value.map_or_else(|| found[0].to_owned(), String::clone)
                });
                let is_program = std::ptr::eq(word, &command.program);
                let (word, mut spellings) = (expanded.into_owned(), Vec::new());
                if let Some((name, value)) = words::assignment(&word) {
                    assigned.insert(name.to_owned(), value.to_owned());
                }
                spellings.push(word.as_str());
                // `--input=PATH`, and curl's `@PATH`.
                spellings.extend(
                    word.split_once(['=', '@'])
                        .map(|(_, value)| value.trim_start_matches('@')),
                );
                let found = spellings
                    .into_iter()
                    .flat_map(|word| self.expand_wildcard(self.resolve(word, &cwd)));
                paths
                    .extend(found.filter(|path| !(is_program && is_larger(path, LARGEST_PROGRAM))));
            }
            if command.program == "cd" {
                cwd = follow_links(
                    &self.resolve(command.arguments.last().map_or("~", String::as_str), &cwd),
                )
                .1;
                self.add(&cwd, &mut named);
            } else {
                self.add_with_content(&paths, &mut named);
            }
        }
        named
    }

    fn implied_by(&self, command: &Simple) -> Vec<PathBuf> {
        let rows = TABLES.implied_files.iter().filter(|row| {
            row.programs
                .iter()
                .any(|program| program == command.program_name())
                && row
                    .words
                    .iter()
                    .all(|word| command.arguments.contains(word))
        });
        rows.flat_map(|row| &row.files)
            .map(|file| self.home.join(file))
            .collect()
    }

    fn resolve(&self, word: &str, cwd: &Path) -> PathBuf {
        Path::new(word)
            .strip_prefix("~")
            .map_or_else(|_| cwd.join(word), |rest| self.home.join(rest))
    }

    /// The path itself, or the matches of a wildcard in its last part.
    fn expand_wildcard(&self, path: PathBuf) -> Vec<PathBuf> {
        let pattern = path
            .file_name()
            .and_then(|name| name.to_str())
            .filter(|name| name.contains(['*', '?', '{']));
        let matches = pattern.and_then(|pattern| {
            let folder = follow_links(path.parent()?).1;
            if folder.starts_with(&self.workspace) {
                return None;
            }
            let matcher = globset::Glob::new(pattern).ok()?.compile_matcher();
            let is_visible = |name: &std::ffi::OsStr| {
                pattern.starts_with('.') || name.as_encoded_bytes()[0] != b'.'
            };
            let names = folder
                .read_dir()
                .ok()?
                .flatten()
                .map(|entry| entry.file_name());
            let names = names.filter(|name| is_visible(name) && matcher.is_match(name));
            Some(
                names
                    .map(|name| path.with_file_name(name))
                    .collect::<BTreeSet<_>>(),
            )
        });
        matches.map_or_else(
            || vec![path],
            |matches| matches.into_iter().take(MOST_ENTRIES).collect(),
        )
    }

    fn add_with_content(&self, paths: &[PathBuf], named: &mut Named) {
        for path in paths {
            let Some(folder) = self.add(path, named).filter(|target| target.is_dir()) else {
                continue;
            };
            match self
                .below(&folder)
                .filter(|_| named.paths.len() < MOST_ENTRIES)
            {
                Some(content) => {
                    named.paths.extend(content);
                    named.listed.insert(folder);
                }
                None => {
                    // `cp notes.txt ~/Documents` names the copy as well.
                    for name in paths
                        .iter()
                        .filter(|other| *other != path)
                        .filter_map(|other| other.file_name())
                    {
                        self.add(&folder.join(name), named);
                    }
                }
            }
        }
    }

    /// Adds `path` and the links on the way to it. Gives the place that it leads to, if that may be
    /// copied.
    fn add(&self, path: &Path, named: &mut Named) -> Option<PathBuf> {
        let (mut links, target) = follow_links(path);
        let leaves_workspace = links
            .iter()
            .chain([&target])
            .any(|path| !path.starts_with(&self.workspace));
        if !leaves_workspace || self.is_credential(path) && !path.starts_with(&self.workspace) {
            return None;
        }
        links.retain(|link| self.may_copy(link) && !self.is_too_wide(link));
        named.paths.extend(links);
        if !self.may_copy(&target)
            || is_larger(&target, LARGEST_FILE)
            || named.paths.len() >= 2 * MOST_ENTRIES
        {
            return None;
        }
        // A replay needs the folder in which a new file is made, and `mkdir -p` makes those that
        // are missing.
        for place in target
            .ancestors()
            .take_while(|place| !self.is_too_wide(place))
        {
            named.paths.insert(place.to_owned());
            if place.exists() {
                break;
            }
        }
        Some(target)
    }
}

fn is_larger(file: &Path, size: u64) -> bool {
    file.metadata()
        .is_ok_and(|found| found.is_file() && found.len() > size)
}
