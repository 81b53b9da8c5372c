//! Takes out of a start state what must not travel with a skill.

use std::sync::LazyLock;

use regex::bytes::Regex;
use snapshot::{Entry, RelPath, Store, Tree};

use crate::Result;

/// No key file is smaller or larger than this, so other files need not be read.
const KEY_SIZES: std::ops::Range<u64> = 100..32 << 10;

static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let pem = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(\s|\\n)+([A-Za-z-]+: .*\s+)*[A-Za-z0-9+/]{20}";
    Regex::new(&format!(
        r"(?-u){pem}|\APuTTY-User-Key-File-|AGE-SECRET-KEY-1[A-Z0-9]{{50}}"
    ))
    .expect("a valid pattern")
});

static URL_CREDENTIALS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)(https?://)[^/\s]+@").expect("a valid pattern"));

static CREDENTIAL_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?im-u)^[ \t]*(extraheader|helper|password|smtppass|token|cookiefile)[ \t]*=.*\n?")
        .expect("a valid pattern")
});

/// `tree` without private keys, git's sample hooks, the credentials of git remotes and the secrets in committed files.
pub fn fixture(tree: &Tree, store: &Store) -> Result<Tree> {
    let mut kept = Vec::new();
    for (path, entry) in tree {
        let repository = git_folder(path, |path| tree.contains_key(path));
        let inner = repository.and_then(|folder| path.strip_prefix(&folder));
        let entry = match (inner.as_ref().map(RelPath::as_bytes), entry) {
            (Some(inner), _) if inner.starts_with(b"hooks/") && inner.ends_with(b".sample") => {
                continue;
            }
            (Some(inner), _) if inner.starts_with(b"objects/") => entry.clone(),
            (Some(inner), Entry::File { hash, mode, .. }) if may_name_a_remote(inner) => {
                let content = store.read(hash)?;
                let cleaned = URL_CREDENTIALS.replace_all(&content, &b"$1"[..]);
                store.file(&CREDENTIAL_SETTING.replace_all(&cleaned, &b""[..]), *mode)?
            }
            (_, Entry::File { hash, size, .. }) if KEY_SIZES.contains(size) => {
                if path.name() == ".git-credentials" || PRIVATE_KEY.is_match(&store.read(hash)?) {
                    continue;
                }
                entry.clone()
            }
            _ if path.name() == ".git-credentials" => continue,
            _ => entry.clone(),
        };
        kept.push((path.clone(), entry));
    }
    Ok(skill::secrets::without_committed_secrets(
        &kept.into_iter().collect(),
        store,
    )?)
}

fn may_name_a_remote(inner: &[u8]) -> bool {
    matches!(inner, b"config" | b"config.worktree" | b"FETCH_HEAD") || inner.starts_with(b"logs/")
}

/// The repository's own folder in which `path` lies, in a tree that `has` certain paths.
pub(super) fn git_folder(path: &RelPath, has: impl Fn(&RelPath) -> bool) -> Option<RelPath> {
    path.parents().find(|folder| {
        let holds = |name: &str| folder.join(name).is_ok_and(|path| has(&path));
        folder.name() == ".git" || (holds("HEAD") && holds("objects"))
    })
}
