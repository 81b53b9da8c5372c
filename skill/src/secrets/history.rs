//! Takes secrets out of the git history in a fixture, without changing any id.
//!
//! A version of a file that holds a secret is stored again under its old id, with dummies. git does not check a file's
//! content against its id when it reads, compares, commits or checks out, so a replay behaves as the recording did.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use snapshot::{Entry, RelPath, Store, Tree};

use super::git::{Kind, Object, Repositories};
use super::nested::MOST_IN_MEMORY;
use super::with_dummies;

/// `tree` with dummies for the secrets in each committed file.
pub fn without_committed_secrets(tree: &Tree, store: &Store) -> snapshot::Result<Tree> {
    edit_committed_files(tree, store, |name, content| {
        match with_dummies(Path::new(name), content) {
            Cow::Owned(content) => Some(content),
            Cow::Borrowed(_) => None,
        }
    })
}

/// `tree` with the new content that `edit` gives for the name and content of each committed file.
/// A history that cannot be read whole stays as it is.
pub fn edit_committed_files(
    tree: &Tree,
    store: &Store,
    mut edit: impl FnMut(&str, &[u8]) -> Option<Vec<u8>>,
) -> snapshot::Result<Tree> {
    let (mut repositories, mut cleaned) = (Repositories::default(), tree.clone());
    for (path, hash) in tree
        .iter()
        .filter_map(|(path, entry)| Some((path.as_path().to_str()?, entry.hash()?)))
    {
        if path.contains("objects/") && repositories.take(path, store.read(hash)?).is_err() {
            return Ok(cleaned);
        }
    }
    for (folder, repository) in repositories.by_folder {
        let (mut objects, None) = repository.read(MOST_IN_MEMORY) else {
            continue;
        };
        let mut changed_packs = BTreeSet::new();
        let mut changed = BTreeSet::new();
        for object in objects
            .iter_mut()
            .filter(|object| object.kind == Kind::Blob)
        {
            if let Some(content) = edit(&object.name, &object.content) {
                object.content = content;
                changed.insert(object.id.clone());
                changed_packs.extend(object.pack.clone());
            }
        }
        let is_in_changed_pack = |object: &Object| {
            object
                .pack
                .as_ref()
                .is_some_and(|pack| changed_packs.contains(pack))
        };
        let rewritten: Vec<_> = objects
            .iter()
            .filter(|object| changed.contains(&object.id) || is_in_changed_pack(object))
            .collect();
        if rewritten.iter().any(|object| object.id.is_empty()) {
            continue;
        }
        let objects_folder = RelPath::new(Path::new(&folder).join("objects"))?;
        let is_stale = |path: &RelPath| {
            let name = path.name().to_string_lossy();
            let lists_packs = name.starts_with("multi-pack-index") || name == "packs";
            path.starts_with(&objects_folder)
                && changed_packs
                    .iter()
                    .any(|pack| lists_packs || name.contains(pack))
        };
        cleaned.retain(|path, _| !is_stale(path));
        for object in rewritten {
            let id: String = object.id.iter().map(|byte| format!("{byte:02x}")).collect();
            let folder = objects_folder.join(&id[..2])?;
            cleaned.insert(folder.join(&id[2..])?, store.file(&loose(object), 0o444)?);
            cleaned.entry(folder).or_insert(Entry::Dir { mode: 0o755 });
        }
    }
    Ok(cleaned)
}

fn loose(object: &Object) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    let written = write!(encoder, "{} {}\0", object.kind.name(), object.content.len())
        .and_then(|()| encoder.write_all(&object.content));
    written
        .and_then(|()| encoder.finish())
        .expect("writing to memory cannot fail")
}
