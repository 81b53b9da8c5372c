//! Without mounts, a literal `/tmp` in a job's text is pointed at the run's own temporary folder, and that folder's
//! name is turned back into `/tmp` in all that the run yields.

use std::borrow::Cow;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::{NoExpand, Regex};
use snapshot::{Change, Entry, Store, Tree};

use super::{Job, Result};

/// Larger files are data, not scripts or reports.
const LARGEST_TEXT: u64 = 16 << 20;
const MOST_NAMES: usize = 1000;

/// What leads a path in shell text: a separator, a quote, `${X:-`, a short option or `file://`.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)(?:^|[\s=<>(,;:|&`'"@]|:-|\s-[a-zA-Z]|file://)/tmp\b"#)
        .expect("a built-in pattern")
});

/// Whether the job names, as `/tmp/NAME`, something that its run left in `temp`. It may have written that through
/// `$TMPDIR`, as a stand-in does, and the supervisor sees no reads.
pub(super) fn is_missed(job: &Job, temp: &Path, store: &Store) -> Result<bool> {
    let names = fs::read_dir(temp)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let literals: Vec<String> = names
        .take(MOST_NAMES)
        .map(|name| format!("/tmp/{name}"))
        .collect();
    if literals.is_empty() {
        return Ok(false);
    }
    let mut texts = vec![job.script.clone()];
    for entry in job.support.values() {
        texts.extend(text_of(entry, store)?);
    }
    Ok(texts
        .iter()
        .any(|text| literals.iter().any(|literal| text.contains(literal))))
}

fn text_of(entry: &Entry, store: &Store) -> Result<Option<String>> {
    let Entry::File {
        hash,
        size: ..=LARGEST_TEXT,
        ..
    } = entry
    else {
        return Ok(None);
    };
    Ok(common::text::from_bytes(store.read(hash)?))
}

pub(super) struct Redirect<'a> {
    /// The run's temporary folder, and the pattern that finds it. With none, nothing is changed.
    to: Option<(String, Regex)>,
    store: &'a Store,
}

impl<'a> Redirect<'a> {
    pub fn new(temp: Option<&PathBuf>, store: &'a Store) -> Self {
        // A name that the shell would split or expand cannot be put into text.
        let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-".contains(byte);
        let temp = temp
            .filter(|temp| temp.as_os_str().as_bytes().iter().all(plain))
            .and_then(|temp| temp.to_str());
        Self {
            to: temp.and_then(|temp| Some((temp.into(), Regex::new(&regex::escape(temp)).ok()?))),
            store,
        }
    }

    pub fn text(&self, text: &str) -> String {
        let Some((temp, _)) = &self.to else {
            return text.into();
        };
        let (mut result, mut done) = (String::new(), 0);
        for end in LITERAL.find_iter(text.as_bytes()).map(|found| found.end()) {
            if !text[end..].starts_with(['.', '-']) {
                result.extend([&text[done..end - "/tmp".len()], temp]);
                done = end;
            }
        }
        result + &text[done..]
    }

    pub fn tree<'t>(&self, tree: &'t Tree) -> Result<Cow<'t, Tree>> {
        if self.to.is_none() {
            return Ok(Cow::Borrowed(tree));
        }
        let mut tree = tree.clone();
        tree.values_mut()
            .try_for_each(|entry| self.rewrite(entry, |text| self.text(text).into_bytes()))?;
        Ok(Cow::Owned(tree))
    }

    pub fn undo(&self, bytes: Vec<u8>) -> Vec<u8> {
        match &self.to {
            Some((_, temp)) => temp.replace_all(&bytes, NoExpand(b"/tmp")).into_owned(),
            None => bytes,
        }
    }

    pub fn undo_in_changes(&self, mut changes: Vec<Change>) -> Result<Vec<Change>> {
        let Some((temp, _)) = &self.to else {
            return Ok(changes);
        };
        for entry in changes
            .iter_mut()
            .filter_map(|change| change.after.as_mut())
        {
            self.rewrite(entry, |text| self.undo(text.into()))?;
            if let Entry::Link { target } = entry
                && let Ok(rest) = target.strip_prefix(temp)
            {
                *target = PathBuf::from("/tmp")
                    .components()
                    .chain(rest.components())
                    .collect();
            }
        }
        changes.retain(|change| change.before != change.after);
        Ok(changes)
    }

    /// Leaves all but text files alone.
    fn rewrite(&self, entry: &mut Entry, edit: impl Fn(&str) -> Vec<u8>) -> Result<()> {
        if let Some(text) = text_of(entry, self.store)?
            && let Entry::File { hash, size, .. } = entry
        {
            let edited = edit(&text);
            (*hash, *size) = (self.store.put(&edited)?, edited.len() as u64);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_paths_that_begin_with_tmp_are_redirected() {
        let store = Store::temporary().unwrap();
        let redirect = Redirect::new(Some(&"/own".into()), &store);
        for (text, wanted) in [
            ("sort a >/tmp/b; cd /tmp", "sort a >/own/b; cd /own"),
            (
                r#"cc -o/tmp/a "/tmp/b c" --out=/tmp ${T:-/tmp}"#,
                r#"cc -o/own/a "/own/b c" --out=/own ${T:-/own}"#,
            ),
            ("ls /tmp /tmp", "ls /own /own"),
        ] {
            assert_eq!(redirect.text(text), wanted);
        }
        let others =
            "ls build/tmp ./tmp ~/tmp $D/tmp ${D}/tmp /var/tmp /tmpfs /tmp.old http://host/tmp";
        assert_eq!(redirect.text(others), others);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn undoing_gives_the_text_back(text in "(/tmp|/|tmp|[ \"=.é-]|a){0,12}") {
            let store = Store::temporary().unwrap();
            let redirect = Redirect::new(Some(&"/tmp/skillrec-1/0/tmp".into()), &store);
            prop_assert_eq!(redirect.undo(redirect.text(&text).into_bytes()), text.as_bytes());
        }
    }
}
