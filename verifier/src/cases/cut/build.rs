//! From a choice to the cases that it gives.

use skill::secrets::Dummies;
use snapshot::{Change, Entry, RelPath, Tree};

use super::Cutter;
use super::choice::{Choice, Part, Root};
use super::offers::place_of;
use super::retell::Retold;
use super::tokens::{Swapper, Texts};
use super::whole::WholeCase;
use crate::Result;
use crate::cases::fixture::git_folder;
use crate::cases::{Case, Suite, fixture};
use crate::replay::git_setting;

/// These say who the user is, and where their project lives. Other settings only shape results.
const PERSONAL_SETTINGS: [&str; 6] = [
    "user.",
    "author.",
    "committer.",
    "url.",
    "remote.",
    "github.",
];

fn is_kept(setting: &str, choice: &Choice) -> bool {
    !PERSONAL_SETTINGS
        .iter()
        .any(|group| setting.starts_with(group))
        || choice.has(&Part::Setting(setting.to_owned()))
}

impl Cutter<'_> {
    /// What all cases share, but for the start state and the home.
    pub(super) fn surroundings(&self, choice: &Choice, dummies: &Dummies) -> Result<Suite> {
        let mut suite = self.surroundings_with_tokens(choice)?;
        Swapper::new(dummies, self.store()).suite(&mut suite)?;
        Ok(suite)
    }

    pub(super) fn surroundings_with_tokens(&self, choice: &Choice) -> Result<Suite> {
        let mut suite = Suite {
            temp: self.files(&self.cases[0], choice, Root::Temp)?,
            home: Tree::new(),
            ..self.suite.clone()
        };
        suite.git.settings.retain(|(name, _)| is_kept(name, choice));
        Ok(suite)
    }

    /// The case with its own start state and home, but with no repository and no dummies yet.
    pub(super) fn case_with_tokens(
        &self,
        whole: &WholeCase,
        choice: &Choice,
    ) -> Result<(Case, Option<Retold<'_>>)> {
        let start = self.files(whole, choice, Root::Workspace)?;
        let repository = self.repository(whole).filter(|_| choice.real_git.is_none());
        let retold =
            repository.map(|it| Retold::of(it, choice, &start, whole.case.expected.as_ref()));
        let mut case = Case {
            start: Some(start),
            home: Some(self.files(whole, choice, Root::Home)?),
            ..whole.case.clone()
        };
        self.abridge(&mut case, whole, choice)?;
        Ok((case, retold))
    }

    pub(super) fn build(
        &self,
        whole: &WholeCase,
        choice: &Choice,
        dummies: &Dummies,
    ) -> Result<Case> {
        let (mut case, mut retold) = self.case_with_tokens(whole, choice)?;
        let mut expected = case.expected.take();
        let mut swapper = Swapper::new(dummies, self.store());
        swapper.case(&mut case)?;
        let start = case.start.get_or_insert_default();
        if let Some(retold) = &mut retold {
            swapper.history(&mut retold.history)?;
            let (ids, real) = (retold.history.add_to(start, self.store())?, whole.start());
            let given = whole.case.args.join("\n");
            for item in expected.iter_mut().flat_map(|expected| &mut expected.items) {
                let before =
                    self.text_of(place_of(&item.path).and_then(|place| real.get(&place)))?;
                item.text = retold.rename_commits(&item.text, &(before + &given), &ids);
            }
            for answer in expected
                .iter_mut()
                .flat_map(|expected| &mut expected.answer)
            {
                *answer = retold.rename_commits(answer, &given, &ids);
            }
        } else if let Some(git) = choice
            .real_git
            .as_ref()
            .filter(|_| whole.repository.is_some())
        {
            let hooks = std::mem::take(start);
            let is_hook = |path: &RelPath| path.as_path().starts_with(".git/hooks");
            start.extend(
                git.iter()
                    .filter(|(path, _)| !is_hook(path))
                    .map(|(path, entry)| (path.clone(), entry.clone())),
            );
            snapshot::apply(start, &self.later_history(whole));
            *start = swapper.committed_files(start)?;
            start.extend(hooks);
            self.choose_settings(start, choice)?;
        }
        expected
            .iter_mut()
            .for_each(|expected| swapper.expected(expected));
        Ok(Case { expected, ..case })
    }

    /// Takes out of a real repository's settings the personal ones that were not chosen.
    fn choose_settings(&self, start: &mut Tree, choice: &Choice) -> Result<()> {
        let settings = self
            .repository(&self.cases[0])
            .into_iter()
            .flat_map(|it| &it.settings);
        let chosen = settings.filter(|(name, _)| is_kept(name, choice));
        let text: String = chosen
            .filter_map(|(name, value)| git_setting(name, value))
            .collect();
        start.insert(
            RelPath::new(".git/config")?,
            self.store().file(text.as_bytes(), 0o644)?,
        );
        Ok(())
    }

    /// What a case's repository has gained over the first one's.
    fn later_history(&self, whole: &WholeCase) -> Vec<Change> {
        let (first, own) = (self.cases[0].start(), whole.start());
        let is_history = |change: &&Change| {
            let path = change.path.as_path();
            path.starts_with(".git")
                && !path.starts_with(".git/logs")
                && !path.starts_with(".git/hooks")
        };
        let paths = whole
            .before
            .iter()
            .chain(&self.cases[0].before)
            .filter(is_history);
        let change = |change: &Change| Change {
            path: change.path.clone(),
            before: first.of(Root::Workspace).get(&change.path).cloned(),
            after: own.of(Root::Workspace).get(&change.path).cloned(),
        };
        paths
            .map(change)
            .filter(|change| change.before != change.after)
            .collect()
    }

    /// The chosen files of one of the case's trees, with the folders above them.
    fn files(&self, whole: &WholeCase, choice: &Choice, root: Root) -> Result<Tree> {
        let (start, mut tree) = (whole.start(), Tree::new());
        let view = start.of(root);
        for place in choice.places().filter(|place| place.root == root) {
            let Some(entry) = view.get(&place.path) else {
                continue;
            };
            let entry = match entry {
                Entry::File { .. } if !choice.has_content(place) => {
                    self.with_content(entry, b"")?
                }
                Entry::File { .. }
                    if choice.samples && !whole.abridged.contains_key(&place.path) =>
                {
                    self.sample_of(&place.path, entry)?
                }
                _ => entry.clone(),
            };
            tree.entry(place.path.clone()).or_insert(entry);
            // A part of a further repository, such as a remote in the home folder, is of no use without the rest.
            let repository = git_folder(&place.path, |path| view.get(path).is_some());
            let is_further = |folder: &RelPath| {
                !place.with(folder.clone()).is_history() && !tree.contains_key(folder)
            };
            if let Some(folder) = repository.filter(is_further) {
                tree.extend(
                    view.below(&folder)
                        .into_iter()
                        .map(|(path, entry)| (path.clone(), entry.clone())),
                );
            }
        }
        for folder in Vec::from_iter(tree.keys().flat_map(RelPath::parents)) {
            tree.extend(view.get(&folder).cloned().map(|entry| (folder, entry)));
        }
        fixture(&tree, self.store())
    }

    /// A file with the mode and the time of `like`.
    pub(super) fn with_content(&self, like: &Entry, content: &[u8]) -> Result<Entry> {
        with_content(like, content, self.store())
    }
}

pub(super) fn with_content(like: &Entry, content: &[u8], store: &snapshot::Store) -> Result<Entry> {
    let mut entry = like.clone();
    if let Entry::File { hash, size, .. } = &mut entry {
        (*hash, *size) = (store.put(content)?, content.len() as u64);
    }
    Ok(entry)
}
