//! Swaps generated-looking tokens for dummies, in the cases and in the skill's own files.
//!
//! A token in the data is swapped on both sides: in the start state, and in what is expected. One that the script is
//! given, in its text or as an argument, is swapped only if it stands nowhere else: a script that wrote a dummy where
//! the real value belongs would pass such a test too.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::mem::take;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use skill::Files;
use skill::secrets::{Dummies, edit_committed_files, tokens_of};
use snapshot::{Change, Entry, Hash, RelPath, Store, Tree};

use super::build::with_content;
use super::choice::{Choice, Part};
use super::{Cutter, Cutting, SCRIPT, packed};
use crate::Result;
use crate::cases::fixture::git_folder;
use crate::cases::made_up::History;
use crate::cases::{Case, Rule, Suite};
use crate::cassette::Cassette;
use crate::error::Context;
use crate::outcome::Expected;

/// The tokens in the skill itself.
pub(super) struct Tokens {
    folder: PathBuf,
    files: Files,
    /// The text of the scripts, less the part that every skill has.
    own_scripts: String,
    /// In its scripts and assets, its name, or the recorded case's arguments.
    given: BTreeSet<String>,
    /// Those of `given` that came from the recording, and of which a replay can show that nothing depends on them.
    testable: BTreeSet<String>,
    /// In the files that are only for reading.
    in_pages: BTreeSet<String>,
    by_content: Mutex<HashMap<Hash, Arc<Vec<String>>>>,
}

fn is_used_by_script(path: &Path) -> bool {
    path.starts_with("scripts") || path.starts_with("assets")
}

impl Tokens {
    pub(super) fn of(folder: &Path, suite: &Suite, cutting: &Cutting) -> Result<Self> {
        let mut files = Files::read(folder).map_err(|why| crate::Error::broken(folder, why))?;
        files.0.retain(|path, _| !path.starts_with("tests"));
        let (mut given, mut in_pages, mut own_scripts) =
            (BTreeSet::new(), BTreeSet::new(), String::new());
        for (path, file) in &files.0 {
            let tokens = if is_used_by_script(path) {
                &mut given
            } else {
                &mut in_pages
            };
            tokens.extend(tokens_of(&file.content));
            if path.starts_with("scripts") && !skill::contents::is_runtime(path) {
                own_scripts += &String::from_utf8_lossy(&file.content);
            }
        }
        let arguments = suite
            .cases
            .first()
            .map(|case| case.args.join("\n"))
            .unwrap_or_default();
        given.extend(tokens_of(arguments.as_bytes()));
        // A step that did not really run may have needed the token.
        let all_ran = suite.cassettes().next().is_none()
            && suite.cases.iter().all(|case| case.stand_ins.is_empty());
        let recorded = cutting.recorded.text(SCRIPT).unwrap_or_default();
        let recorded = recorded.replace(cutting.goal, "");
        let typed = tokens_of(format!("{recorded}\n{arguments}").as_bytes());
        let quoted = tokens_of(cutting.goal.as_bytes())
            .into_iter()
            .filter(|token| !typed.contains(token));
        let quoted = Vec::from_iter(quoted);
        let mut testable: BTreeSet<_> = typed
            .into_iter()
            .filter(|token| all_ran && given.contains(token))
            .collect();
        testable.extend(quoted);
        let names = files
            .0
            .keys()
            .map(PathBuf::as_path)
            .chain(folder.file_name().map(Path::new));
        for token in names.flat_map(|name| tokens_of(name.as_os_str().as_bytes())) {
            testable.remove(&token);
            given.insert(token);
        }
        Ok(Self {
            folder: folder.to_owned(),
            files,
            own_scripts,
            given,
            testable,
            in_pages,
            by_content: Mutex::default(),
        })
    }

    pub(super) fn own_scripts(&self) -> &str {
        &self.own_scripts
    }

    /// For a skill of which nothing can be replayed.
    pub(super) fn hide_in_pages(&self) -> Result<()> {
        self.rewrite_skill(&Dummies::of(&self.in_pages - &self.given))
            .map(drop)
    }

    /// Gives a note for each script that has a dummy now.
    pub(super) fn rewrite_skill(&self, dummies: &Dummies) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for (path, file) in &self.files.0 {
            if let std::borrow::Cow::Owned(swapped) = dummies.swap(&file.content) {
                let file = self.folder.join(path);
                std::fs::write(&file, swapped).doing("write", &file)?;
                notes.extend(is_used_by_script(path).then(|| {
                    format!(
                        "{} has a dummy for a generated-looking token that no result depends on",
                        path.display()
                    )
                }));
            }
        }
        Ok(notes)
    }

    /// The same in a replay's copy of the skill. The skills that it calls stay as they are.
    pub(super) fn swap_in_support(
        &self,
        support: &mut Tree,
        dummies: &Dummies,
        store: &Store,
    ) -> Result<()> {
        let is_own = |path: &RelPath| path.as_path().iter().nth(1) == self.folder.file_name();
        let mut own = support.iter_mut().filter(|(path, _)| is_own(path));
        own.try_for_each(|(_, entry)| Swapper::new(dummies, store).content(entry))
    }
}

impl Cutter<'_> {
    pub(super) fn dummies(&self, choice: &Choice) -> Result<Dummies> {
        self.swapped_tokens(choice).map(Dummies::of)
    }

    /// The tokens that `choice` has dummies for. What only an expected result holds was computed, and has none.
    pub(super) fn swapped_tokens(&self, choice: &Choice) -> Result<BTreeSet<String>> {
        if !choice.swaps_tokens {
            return Ok(BTreeSet::new());
        }
        let (tokens, store) = (&self.tokens, self.store());
        let mut data = Collector {
            tokens,
            store,
            found: BTreeSet::new(),
        };
        // Doubts and arguments only repeat a token that the script is given, and do not show that it stands in the data.
        let mut suite = self.surroundings_with_tokens(choice)?;
        let doubts = [take(&mut suite.doubts), take(&mut suite.overruled)].concat();
        let mut repeated = BTreeSet::from_iter(tokens_of(doubts.join("\n").as_bytes()));
        data.suite(&mut suite)?;
        if let Some(git) = &choice.real_git {
            edit_committed_files(git, store, |_, content| {
                data.found.extend(packed::tokens_in(content));
                None
            })?;
        }
        for whole in &self.cases {
            let (mut case, retold) = self.case_with_tokens(whole, choice)?;
            repeated.extend(tokens_of(take(&mut case.args).join("\n").as_bytes()));
            (case.expected, case.rules, case.about) = Default::default();
            data.case(&mut case)?;
            retold.map_or(Ok(()), |mut retold| data.history(&mut retold.history))?;
        }
        let expected = self.cases[0].case.expected.iter().flat_map(Expected::texts);
        let expected: Vec<&str> = expected
            .flat_map(|(path, text)| [path, text.unwrap_or_default()])
            .collect();
        let stands_alone = |token: &&String| {
            !data.found.contains(*token) && !expected.iter().any(|text| text.contains(*token))
        };
        let others = data.found.iter().chain(&repeated).chain(&tokens.in_pages);
        let others = others.filter(|token| !tokens.given.contains(*token));
        let swappable = others.chain(tokens.testable.iter().filter(stands_alone));
        Ok(swappable
            .filter(|token| !choice.has(&Part::Token((*token).clone())))
            .cloned()
            .collect())
    }
}

/// Visits every text and file of a suite.
pub(super) trait Texts {
    fn text(&mut self, text: &mut String);
    fn content(&mut self, entry: &mut Entry) -> Result<()>;

    fn path(&mut self, path: &mut RelPath) -> Result<()> {
        if let Some(mut text) = path.as_path().to_str().map(String::from) {
            self.text(&mut text);
            *path = RelPath::new(OsStr::new(&text))?;
        }
        Ok(())
    }

    /// A repository's own files are left alone: its ids look generated, and must stay.
    fn tree(&mut self, tree: &mut Tree) -> Result<()> {
        let mut visited = Tree::new();
        for (path, entry) in &*tree {
            let (mut path, mut entry) = (path.clone(), entry.clone());
            if git_folder(&path, |path| tree.contains_key(path)).is_none() {
                self.path(&mut path)?;
                self.entry(&mut entry)?;
            }
            visited.insert(path, entry);
        }
        *tree = visited;
        Ok(())
    }

    fn entry(&mut self, entry: &mut Entry) -> Result<()> {
        if let Entry::Link { target } = entry
            && let Some(mut text) = target.to_str().map(String::from)
        {
            self.text(&mut text);
            *target = text.into();
        }
        self.content(entry)
    }

    fn suite(&mut self, suite: &mut Suite) -> Result<()> {
        let settings = suite.git.settings.iter_mut().map(|(_, value)| value);
        let texts = suite
            .env
            .values_mut()
            .chain(settings)
            .chain(&mut suite.ignore)
            .chain(&mut suite.doubts)
            .chain(&mut suite.overruled);
        texts
            .chain([&mut suite.git.ignore])
            .for_each(|text| self.text(text));
        suite
            .subfolder
            .iter_mut()
            .try_for_each(|folder| self.path(folder))?;
        self.tree(&mut suite.temp)?;
        self.cassette(&mut suite.cassette)
    }

    fn case(&mut self, case: &mut Case) -> Result<()> {
        let texts = case
            .args
            .iter_mut()
            .chain(case.env.values_mut())
            .chain([&mut case.about]);
        texts.for_each(|text| self.text(text));
        case.start
            .iter_mut()
            .chain(&mut case.home)
            .try_for_each(|tree| self.tree(tree))?;
        case.cassette
            .iter_mut()
            .try_for_each(|cassette| self.cassette(cassette))?;
        case.expected
            .iter_mut()
            .for_each(|expected| self.expected(expected));
        case.rules
            .iter_mut()
            .flat_map(Rule::texts_mut)
            .for_each(|text| self.text(text));
        for step in &mut case.stand_ins {
            let texts = step
                .arguments
                .values_mut()
                .chain(step.variables.values_mut());
            texts
                .chain([&mut step.stdout, &mut step.title, &mut step.reason])
                .for_each(|text| self.text(text));
            for Change { path, after, .. } in step
                .files
                .iter_mut()
                .chain(&mut step.temp_files)
                .chain(&mut step.home_files)
            {
                self.path(path)?;
                after.iter_mut().try_for_each(|entry| self.entry(entry))?;
            }
        }
        Ok(())
    }

    fn expected(&mut self, expected: &mut Expected) {
        let items = expected
            .items
            .iter_mut()
            .flat_map(|item| [&mut item.path, &mut item.text]);
        items
            .chain(&mut expected.answer)
            .for_each(|text| self.text(text));
    }

    fn cassette(&mut self, cassette: &mut Cassette) -> Result<()> {
        for call in &mut cassette.calls {
            let reply = &mut call.reply;
            let headers = reply.headers.iter_mut().map(|(_, value)| value);
            headers
                .chain([&mut call.request])
                .for_each(|text| self.text(text));
            let files = reply.files.iter_mut().map(|file| &mut file.content);
            files
                .chain(&mut reply.stdout)
                .chain(&mut reply.stderr)
                .try_for_each(|entry| self.entry(entry))?;
        }
        Ok(())
    }

    fn history(&mut self, history: &mut History) -> Result<()> {
        let messages = history.commits.iter_mut().map(|commit| &mut commit.message);
        let settings = history.settings.iter_mut().map(|(_, value)| value);
        messages
            .chain(settings)
            .chain(&mut history.branch)
            .for_each(|text| self.text(text));
        for (mut path, status) in take(&mut history.status) {
            self.path(&mut path)?;
            history.status.insert(path, status);
        }
        Ok(())
    }
}

struct Collector<'a> {
    tokens: &'a Tokens,
    store: &'a Store,
    found: BTreeSet<String>,
}

impl Texts for Collector<'_> {
    fn text(&mut self, text: &mut String) {
        self.found.extend(tokens_of(text.as_bytes()));
    }

    fn content(&mut self, entry: &mut Entry) -> Result<()> {
        let Some(hash) = entry.hash() else {
            return Ok(());
        };
        let known = || {
            self.tokens
                .by_content
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        let remembered = known().get(hash).cloned();
        let tokens = match remembered {
            Some(tokens) => tokens,
            None => Arc::new(packed::tokens_in(&self.store.read(hash)?)),
        };
        self.found.extend(tokens.iter().cloned());
        known().insert(*hash, tokens);
        Ok(())
    }
}

pub(super) struct Swapper<'a> {
    dummies: &'a Dummies,
    store: &'a Store,
}

impl<'a> Swapper<'a> {
    pub(super) fn new(dummies: &'a Dummies, store: &'a Store) -> Self {
        Self { dummies, store }
    }

    /// `git`, a real repository's own files, with dummies in each committed file.
    pub(super) fn committed_files(&self, git: &Tree) -> Result<Tree> {
        if self.dummies.is_empty() {
            return Ok(git.clone());
        }
        let swap = |_: &str, content: &[u8]| packed::swapped(content, self.dummies);
        Ok(edit_committed_files(git, self.store, swap)?)
    }
}

impl Texts for Swapper<'_> {
    fn text(&mut self, text: &mut String) {
        *text = self.dummies.swap_text(text);
    }

    fn content(&mut self, entry: &mut Entry) -> Result<()> {
        if let Some(hash) = entry.hash().filter(|_| !self.dummies.is_empty())
            && let Some(swapped) = packed::swapped(&self.store.read(hash)?, self.dummies)
        {
            *entry = with_content(entry, &swapped, self.store)?;
        }
        Ok(())
    }
}
