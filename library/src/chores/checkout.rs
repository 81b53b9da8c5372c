//! Checks commits out in a scratch folder, and stores their files.

use std::fs;
use std::path::PathBuf;

use recorder::redact::Redactor;
use snapshot::{Change, RelPath, Rules, Store, Tree};

use super::history::{self, History};
use crate::{Error, Result, git};

pub(super) struct Checkout<'a> {
    history: &'a History,
    store: &'a Store,
    rules: Rules,
    /// The commit whose files are in the folder, and those files as they are stored.
    at: Option<String>,
    tree: Tree,
    /// The commit of the first start state, whose objects every later one has too.
    packed: Option<String>,
}

impl<'a> Checkout<'a> {
    pub(super) fn new(history: &'a History, store: &'a Store, redactor: &Redactor) -> Result<Self> {
        snapshot::remove_all(&history.work_tree())?;
        fs::create_dir(history.work_tree())?;
        history.ask(&["read-tree", "--empty"])?;
        Ok(Self {
            history,
            store,
            rules: Rules {
                filter: Some(redactor.filter()),
                ..Rules::default()
            },
            at: None,
            tree: Tree::new(),
            packed: None,
        })
    }

    /// The files of `base`, in a repository of their own, and what turns them into those of `tip`.
    pub(super) fn between(&mut self, base: &str, tip: &str) -> Result<(Tree, Vec<Change>)> {
        self.move_to(base)?;
        self.make_repository(base)?;
        let start = self.tree.clone();
        Ok((start, self.move_to(tip)?))
    }

    fn move_to(&mut self, commit: &str) -> Result<Vec<Change>> {
        self.history.ask(&["read-tree", "-u", "--reset", commit])?;
        let Some(before) = self.at.replace(commit.to_owned()) else {
            let root = self.history.work_tree();
            let capture = snapshot::capture(&root, self.store, &self.rules, |_| {})?;
            if let Some(file) = capture.skipped.first() {
                return Err(Error::new(format!("{} is {}", file.path, file.why)));
            }
            self.tree = capture.tree;
            return Ok(Vec::new());
        };
        let listed = [
            "diff-tree",
            "-r",
            "-t",
            "-z",
            "--name-only",
            &before,
            commit,
        ];
        let listed = self.history.ask(&listed)?;
        let paths = git::fields(&listed).map(|path| RelPath::new(git::path_of(path)));
        let mut paths: Vec<RelPath> = paths.collect::<snapshot::Result<_>>()?;
        // A folder that is there on both sides need not be read again whole.
        let root = self.history.work_tree();
        paths.retain(|path| {
            let was_folder = self.tree.get(path).is_some_and(snapshot::Entry::is_dir);
            !(was_folder
                && root
                    .join(path)
                    .symlink_metadata()
                    .is_ok_and(|it| it.is_dir()))
        });
        self.rescan(&paths)
    }

    fn rescan(&mut self, paths: &[RelPath]) -> Result<Vec<Change>> {
        let root = self.history.work_tree();
        let changes = snapshot::rescan_paths(&root, paths, &self.tree, self.store, &self.rules)?;
        snapshot::apply(&mut self.tree, &changes);
        Ok(changes)
    }

    /// Gives the folder a `.git` with one made-up commit, so that no author or message of the real
    /// ones is stored.
    fn make_repository(&mut self, commit: &str) -> Result<()> {
        let (history, own) = (self.history, self.history.work_tree().join(".git"));
        let mut init = history.git();
        init.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        init.args(["init", "--template=", "--initial-branch=main"]);
        history.run(init.args(["--object-format", &history.object_format]))?;

        let files = format!("{commit}^{{tree}}");
        let mut make = history.git();
        for role in ["AUTHOR", "COMMITTER"] {
            make.env(format!("GIT_{role}_NAME"), "skillrec")
                .env(format!("GIT_{role}_EMAIL"), "skillrec@localhost")
                .env(format!("GIT_{role}_DATE"), "2000-01-01T00:00:00Z");
        }
        let made = history.run(make.args(["commit-tree", "-m", "Start", &files]))?;
        let made = String::from_utf8_lossy(&made).trim().to_owned();
        fs::write(own.join("refs/heads/main"), format!("{made}\n"))?;
        fs::copy(history.git_folder().join("index"), own.join("index"))?;

        let known = self
            .packed
            .as_ref()
            .map(|first| format!("^{first}^{{tree}}"));
        let wanted = [made.as_str()].into_iter().chain(known.as_deref());
        let mut pack = history.git();
        pack.args(["pack-objects", "--revs", "--window=0", "--quiet"]);
        let name = if known.is_some() { "more" } else { "first" };
        remove_packs(own.join("objects/pack"), name)?;
        pack.arg(own.join("objects/pack").join(name));
        history.run(pack.stdin(history::lines(wanted)?))?;
        self.packed.get_or_insert_with(|| commit.to_owned());
        self.rescan(&[RelPath::new(".git")?]).map(drop)
    }
}

fn remove_packs(folder: PathBuf, prefix: &str) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(prefix) {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
