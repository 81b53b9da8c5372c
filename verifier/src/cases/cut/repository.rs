//! The facts of a real repository, from which a made-up one takes what a case needs.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use snapshot::RelPath;

use super::choice::Part;
use super::whole::WholeCase;
use crate::Result;
use crate::replay::{Job, Stage};

#[derive(Default)]
pub(super) struct Repository {
    /// `None` if HEAD is detached.
    pub(super) branch: Option<String>,
    /// Oldest first, and HEAD last. Before the latest come those older ones that a ref names, with only their ids.
    pub(super) commits: Vec<RealCommit>,
    /// The two letters of `git status --short`, for each path that has them.
    pub(super) status: BTreeMap<RelPath, String>,
    pub(super) settings: Vec<(String, String)>,
}

#[derive(Default)]
pub(super) struct RealCommit {
    pub(super) id: String,
    pub(super) is_merge: bool,
    /// When it was written, if it is among the latest.
    pub(super) second: Option<i64>,
    pub(super) author: String,
    pub(super) message: String,
    /// Below `refs/`, each with its message if it is an annotated tag.
    pub(super) refs: Vec<(RelPath, Option<String>)>,
}

/// Reads the repository of each different start state, if any case uses one, and tells each case which it has.
pub(super) fn read_all(cases: &mut [WholeCase], stage: &Stage) -> Result<Vec<Repository>> {
    if !cases.iter().any(WholeCase::uses_git) {
        return Ok(Vec::new());
    }
    let first_like = |case: &WholeCase| cases.iter().position(|other| other.before == case.before);
    let firsts: Vec<usize> = cases.iter().filter_map(first_like).collect();
    let read = |(at, case): (usize, &WholeCase)| {
        let job = Job {
            script: include_str!("repository.sh").into(),
            before: case.before.clone(),
            ..Job::default()
        };
        let run = (firsts[at] == at).then(|| stage.run(&job)).transpose()?;
        Ok(run
            .filter(|run| run.end.succeeded())
            .map(|run| Repository::parse(&run.notes)))
    };
    let read = cases
        .par_iter()
        .enumerate()
        .map(read)
        .collect::<Result<Vec<_>>>()?;
    for (case, first) in cases.iter_mut().zip(firsts) {
        case.repository = read[first]
            .is_some()
            .then(|| read[..first].iter().flatten().count());
    }
    Ok(read.into_iter().flatten().collect())
}

impl Repository {
    fn parse(notes: &BTreeMap<String, Vec<u8>>) -> Self {
        let note =
            |name: &str| String::from_utf8_lossy(notes.get(name).map_or(&[][..], Vec::as_slice));
        let fields = |name| Vec::from_iter(note(name).split('\0').map(String::from));
        let status = |line: &String| {
            let (letters, path) = line.split_at_checked(2)?;
            Some((
                RelPath::new(path.strip_prefix(' ')?.trim_end_matches('/')).ok()?,
                letters.to_owned(),
            ))
        };
        let setting = |entry: &String| {
            entry
                .split_once('\n')
                .map(|(name, value)| (name.into(), value.into()))
        };
        let branch = note("branch")
            .trim_end()
            .strip_prefix("refs/heads/")
            .map(String::from);

        let latest = fields("commits");
        let latest = latest.as_chunks().0.iter().rev();
        let mut commits: Vec<_> = latest
            .map(|[_, id, parents, second, author, message]| RealCommit {
                id: id.clone(),
                is_merge: parents.contains(' '),
                second: second.parse().ok(),
                author: author.clone(),
                message: message.trim_end().into(),
                refs: Vec::new(),
            })
            .collect();
        let mut older = Vec::<RealCommit>::new();
        for [_, name, id, peeled, message] in fields("refs").as_chunks().0 {
            let is_own = branch
                .as_deref()
                .is_some_and(|branch| name.strip_prefix("refs/heads/") == Some(branch));
            let name = name
                .strip_prefix("refs/")
                .and_then(|name| RelPath::new(name).ok());
            let Some(name) = name.filter(|name| !is_own && name.as_bytes() != b"stash") else {
                continue;
            };
            let target = if peeled.is_empty() { id } else { peeled };
            let named = (name, (!peeled.is_empty()).then(|| message.clone()));
            match commits.iter_mut().find(|commit| commit.id == *target) {
                Some(commit) => commit.refs.push(named),
                None => older.push(RealCommit {
                    id: target.clone(),
                    refs: vec![named],
                    ..RealCommit::default()
                }),
            }
        }
        // The tag that HEAD reaches first must come last, whatever was tagged later on another branch.
        let ancestors = note("ancestors");
        let distances: HashMap<&str, usize> = ancestors.lines().zip(0..).collect();
        older.sort_by_key(|commit| {
            std::cmp::Reverse(distances.get(&*commit.id).copied().unwrap_or(usize::MAX))
        });
        older.append(&mut commits);
        Self {
            branch,
            commits: older,
            status: fields("status").iter().filter_map(status).collect(),
            settings: fields("settings").iter().filter_map(setting).collect(),
        }
    }

    pub(super) fn refs(&self) -> impl DoubleEndedIterator<Item = &RelPath> {
        let refs = self.commits.iter().flat_map(|commit| &commit.refs);
        refs.map(|(name, _)| name)
    }

    /// Its settings, its branches and its latest tag.
    pub(super) fn main_parts(&self) -> impl Iterator<Item = Part> {
        let is_tag = |name: &&RelPath| name.as_path().starts_with("tags");
        let refs = self
            .refs()
            .filter(move |name| !is_tag(name))
            .chain(self.refs().rfind(is_tag));
        let settings = self
            .settings
            .iter()
            .map(|(name, _)| Part::Setting(name.clone()));
        settings.chain(refs.cloned().map(Part::Ref))
    }

    pub(super) fn all_parts(&self) -> impl Iterator<Item = Part> {
        let messages = self
            .commits
            .iter()
            .filter_map(|commit| commit.second.map(Part::Message));
        [Part::Authors]
            .into_iter()
            .chain(self.refs().cloned().map(Part::Ref))
            .chain(messages)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_notes_can_be_read(text in "(\0|\0|refs/|heads/|\\.\\.|[ /\n1aé?]){0,40}") {
            let names = ["status", "settings", "branch", "refs", "commits", "ancestors"];
            let repository = Repository::parse(&names.map(|name| (name.into(), text.clone().into())).into());
            prop_assert!(repository.status.values().all(|letters| letters.len() == 2));
        }
    }
}
