//! Finds the user's files outside the workspace that a command names, such as `~/Downloads/sales.csv`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};

use super::words::{self, REFERENCE, Simple};

/// A step with more such files than this is not reading a few inputs.
const MOST_FILES: usize = 200;
const LARGEST_FILE: u64 = 64 << 20;

const SYSTEM_FOLDERS: [&str; 16] = [
    "bin", "boot", "dev", "etc", "lib", "lib32", "lib64", "nix", "opt", "proc", "root", "run", "sbin", "snap", "sys",
    "usr",
];
const CREDENTIAL_ENDINGS: [&str; 9] = [".pem", ".key", ".p12", ".pfx", ".jks", ".kdbx", ".ppk", ".env", ".ovpn"];
const CREDENTIAL_WORDS: [&str; 10] = [
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "credential",
    "secret",
    "password",
    "token",
    "kubeconfig",
    "keyring",
];

/// The folders that decide whose a file is. All have their links resolved.
pub(super) struct Places {
    pub(super) workspace: PathBuf,
    pub(super) home: PathBuf,
    pub(super) skillrec_home: PathBuf,
}

impl Places {
    /// The files that exist now, among those that `commands` name.
    pub(super) fn named(&self, commands: &[Simple], cwd: &Path, known: &BTreeMap<String, String>) -> BTreeSet<PathBuf> {
        let (mut cwd, mut assigned, mut files) = (cwd.to_owned(), BTreeMap::new(), BTreeSet::new());
        for command in commands {
            for word in command.words() {
                let word = REFERENCE.replace_all(word, |found: &regex::Captures| {
                    assigned.get(&found[1]).or(known.get(&found[1])).map_or_else(|| found[0].to_owned(), String::clone)
                });
                let word = word.into_owned();
                if let Some((name, value)) = words::assignment(&word) {
                    assigned.insert(name.to_owned(), value.to_owned());
                }
                // `--input=PATH`, and curl's `@PATH`.
                let inner = word.split_once(['=', '@']).map(|(_, value)| value.trim_start_matches('@'));
                let paths = [Some(word.as_str()), inner].into_iter().flatten().map(|word| self.resolve(word, &cwd));
                files.extend(paths.flat_map(|path| self.matches(path)));
            }
            if command.program == "cd" {
                cwd = self.resolve(command.arguments.last().map_or("~", String::as_str), &cwd);
            }
        }
        files.into_iter().take(MOST_FILES).collect()
    }

    fn resolve(&self, word: &str, cwd: &Path) -> PathBuf {
        let path = Path::new(word).strip_prefix("~").map_or_else(|_| cwd.join(word), |rest| self.home.join(rest));
        path.components().fold(PathBuf::new(), |mut resolved, component| {
            match component {
                Component::ParentDir => drop(resolved.pop()),
                _ => resolved.push(component),
            }
            resolved
        })
    }

    /// The file itself, or the matches of a wildcard in its last part.
    fn matches(&self, path: PathBuf) -> Vec<PathBuf> {
        if path.starts_with(&self.workspace) {
            return Vec::new();
        }
        let pattern = path.file_name().and_then(|name| name.to_str()).filter(|name| name.contains(['*', '?', '{']));
        let listed = pattern.and_then(|pattern| {
            let matcher = globset::Glob::new(pattern).ok()?.compile_matcher();
            let entries = path.parent()?.read_dir().ok()?.flatten();
            Some(entries.filter(|entry| matcher.is_match(entry.file_name())).map(|entry| entry.path()).collect())
        });
        let mut files = listed.unwrap_or_else(|| vec![path]);
        files.retain(|file| {
            file.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() <= LARGEST_FILE)
                && self.is_users(file)
                && file.canonicalize().is_ok_and(|target| self.is_users(&target))
        });
        files
    }

    fn is_users(&self, file: &Path) -> bool {
        let below_own = [&self.home, Path::new("/var/tmp")].into_iter().find_map(|own| file.strip_prefix(own).ok());
        let is_system =
            ["var"].iter().chain(&SYSTEM_FOLDERS).any(|folder| file.starts_with(Path::new("/").join(folder)));
        // Settings and credentials live in hidden files and folders.
        let is_hidden = below_own.unwrap_or(file).iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_credential = CREDENTIAL_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || CREDENTIAL_WORDS.iter().any(|word| name.contains(word));
        (below_own.is_some() || !is_system)
            && !(is_hidden
                || is_credential
                || file.starts_with(&self.workspace)
                || file.starts_with(&self.skillrec_home))
    }
}
