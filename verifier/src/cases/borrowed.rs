//! Dependency folders, which a skill names but does not carry.

use std::path::Path;

use serde::{Deserialize, Serialize};
use snapshot::{Change, Hash, RelPath, Tree};

/// For the names that a kind of folder has: its lock files, best first, each with the command that fills the folder.
type Ecosystem = (
    &'static [&'static str],
    &'static [(&'static str, &'static str)],
);

const ECOSYSTEMS: &[Ecosystem] = &[
    (
        &["node_modules"],
        &[
            ("package-lock.json", "npm ci"),
            ("npm-shrinkwrap.json", "npm ci"),
            ("pnpm-lock.yaml", "pnpm install --frozen-lockfile"),
            ("yarn.lock", "yarn install --frozen-lockfile"),
            ("bun.lock", "bun install --frozen-lockfile"),
        ],
    ),
    (&["target"], &[("Cargo.lock", "cargo build --locked")]),
    (
        &["vendor"],
        &[
            ("composer.lock", "composer install"),
            ("go.sum", "go mod vendor"),
        ],
    ),
    (
        &[".venv", "venv", "env", ".env"],
        &[
            ("uv.lock", "uv sync --frozen"),
            ("poetry.lock", "poetry install"),
            ("Pipfile.lock", "pipenv sync"),
            (
                "requirements.txt",
                "python3 -m venv FOLDER && FOLDER/bin/pip install -r requirements.txt",
            ),
        ],
    ),
];

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Borrowed {
    pub path: RelPath,
    /// The lock file in the start state, and its hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lock: Option<RelPath>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<Hash>,
    /// The lock file's hash when the task had ended, if it changed the file, as a new version number does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash_after: Option<Hash>,
    /// The command that makes the folder, run beside the lock file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub install: Option<String>,
}

impl Borrowed {
    pub fn describe(path: &RelPath, start: &Tree, changes: &[Change]) -> Self {
        let name = path.name().to_string_lossy();
        let locks = ECOSYSTEMS
            .iter()
            .filter(|(names, _)| names.contains(&&*name))
            .flat_map(|(_, locks)| *locks);
        // In a monorepo the lock file lies further up.
        let found = path.as_path().ancestors().skip(1).find_map(|folder| {
            locks.clone().find_map(|(lock, install)| {
                let lock = RelPath::new(folder.join(lock)).ok()?;
                let hash = *start.get(&lock)?.hash()?;
                Some((lock, hash, install.replace("FOLDER", &name)))
            })
        });
        match found {
            Some((lock, hash, install)) => {
                let hash_after = changes
                    .iter()
                    .find(|change| change.path == lock)
                    .and_then(|change| change.after.as_ref()?.hash().copied());
                Self {
                    path: path.clone(),
                    lock: Some(lock),
                    hash: Some(hash),
                    hash_after,
                    install: Some(install),
                }
            }
            None => Self {
                path: path.clone(),
                lock: None,
                hash: None,
                hash_after: None,
                install: None,
            },
        }
    }

    /// Whether `project` has the recorded lock file, if there was one. A list of requirements locks nothing: it says
    /// neither which versions are installed, nor that the task needs them.
    pub(crate) fn is_locked_in(&self, project: &Path) -> bool {
        let Some(lock) = self
            .lock
            .as_ref()
            .filter(|lock| lock.name() != "requirements.txt")
        else {
            return true;
        };
        std::fs::read(project.join(lock))
            .is_ok_and(|content| [self.hash, self.hash_after].contains(&Some(Hash::of(&content))))
    }
}
