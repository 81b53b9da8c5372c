//! Reaches the tokens inside an input that is not plain text: an archive, an Office file or a database.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{Cursor, Read, Write};

use skill::secrets::{Dummies, tokens_of};
use skill::unpack::{compress, decompress};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::document;
use crate::outcome::{Form, content};

const ZIP: &[u8] = b"PK\x03\x04";
const MOST_UNPACKED: u64 = 64 << 20;
const DEEPEST: usize = 3;
const SHORTEST_SECRET: usize = 6;

/// The generated-looking tokens in `content` for which [`swapped`] can put in a dummy. In what is not plain text, and so
/// was stored as it was, secrets that only a name marks count too.
pub(super) fn tokens_in(content: &[u8]) -> Vec<String> {
    let found = RefCell::new(Vec::new());
    let note = |text: &[u8]| {
        found.borrow_mut().extend(plain_tokens(text));
        if !common::text::starts_as_text(content) {
            found.borrow_mut().extend(named_secrets(text));
        }
        None
    };
    edit_inside(content, &note, DEEPEST);
    found.into_inner()
}

/// `None` if `content` has none of the tokens.
pub(super) fn swapped(content: &[u8], dummies: &Dummies) -> Option<Vec<u8>> {
    let swap = |text: &[u8]| match dummies.swap(text) {
        Cow::Owned(swapped) => Some(swapped),
        Cow::Borrowed(_) => None,
    };
    edit_inside(content, &swap, DEEPEST)
}

/// A tar archive and a database hold their text as it is, and a dummy is as long as its token.
fn plain_tokens(bytes: &[u8]) -> Vec<String> {
    if common::text::starts_as_text(bytes) || common::text::from_utf16(bytes).is_some() {
        return tokens_of(bytes);
    }
    match content::describe(bytes) {
        (Form::Archive | Form::Sqlite, listing) => {
            let raw = String::from_utf8_lossy(bytes);
            let listed = std::collections::BTreeSet::from_iter(tokens_of(listing.as_bytes()));
            let Ok(finder) = aho_corasick::AhoCorasick::new(&listed) else {
                return Vec::new();
            };
            let present = finder.find_overlapping_iter(&*raw);
            present.map(|found| raw[found.range()].to_owned()).collect()
        }
        _ => Vec::new(),
    }
}

fn named_secrets(bytes: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(bytes).replace('\0', "\n");
    let mut secrets = content::sqlite::named_secrets(bytes);
    let found = skill::secrets::find(&text).into_iter();
    secrets.extend(found.filter_map(|it| Some(text.get(it.range)?.to_owned())));
    // A short one would be swapped where it stands by chance.
    secrets.retain(|secret| {
        secret.len() >= SHORTEST_SECRET && secret.is_ascii() && !secret.contains('\n')
    });
    secrets
}

type Edit<'a> = &'a dyn Fn(&[u8]) -> Option<Vec<u8>>;

fn edit_inside(content: &[u8], edit: Edit, depth: usize) -> Option<Vec<u8>> {
    if depth > 0
        && let Ok(Some((format, inner))) = decompress(content, content)
    {
        compress(format, &edit_inside(&unpacked(inner)?, edit, depth - 1)?).ok()
    } else if content.starts_with(ZIP) && document::text(content).is_some() {
        let edited =
            |text: &str| edit(text.as_bytes()).and_then(|text| String::from_utf8(text).ok());
        document::rewrite(content, &|text| {
            edited(text).unwrap_or_else(|| text.to_owned())
        })
    } else if depth > 0 && content.starts_with(ZIP) {
        edit_members(content, edit, depth - 1)
    } else {
        edit(content)
    }
}

fn edit_members(content: &[u8], edit: Edit, depth: usize) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(content)).ok()?;
    let (mut edited, mut has_changed) = (ZipWriter::new(Cursor::new(Vec::new())), false);
    for at in 0..archive.len() {
        let member = unpacked(archive.by_index(at).ok()?)?;
        let original = archive.by_index_raw(at).ok()?;
        match edit_inside(&member, edit, depth) {
            Some(member) => {
                let options: SimpleFileOptions = original.options();
                edited.start_file(original.name().ok()?, options).ok()?;
                edited.write_all(&member).ok()?;
                has_changed = true;
            }
            None => edited.raw_copy_file(original).ok()?,
        }
    }
    edited
        .finish()
        .ok()
        .map(Cursor::into_inner)
        .filter(|_| has_changed)
}

fn unpacked(source: impl Read) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    let size = source.take(MOST_UNPACKED).read_to_end(&mut content).ok()?;
    ((size as u64) < MOST_UNPACKED).then_some(content)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(content: &[u8]) -> Vec<u8> {
        swapped(content, &Dummies::of(tokens_in(content))).unwrap()
    }

    fn output_of(command: &str) -> Vec<u8> {
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-c", command]).output().unwrap();
        assert!(output.status.success(), "{command}");
        output.stdout
    }

    #[test]
    fn secrets_get_dummies_in_every_compressed_format_and_its_own_program_reads_the_result() {
        for packer in ["gzip", "bzip2", "xz", "zstd"] {
            let text = "DB_PASSWORD=tulipgarden88\nlogin r4Tz8Kq1Wm now";
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(
                &file,
                hidden(&output_of(&format!("echo '{text}' | {packer}"))),
            )
            .unwrap();
            let text = output_of(&format!("{packer} -d <{}", file.path().display()));
            let text = String::from_utf8(text).unwrap();
            assert!(text.starts_with("DB_PASSWORD=dummy"), "{packer}: {text}");
            assert!(
                text.contains("login dummy") && text.ends_with(" now\n"),
                "{packer}: {text}"
            );
        }
    }

    #[test]
    fn a_password_of_plain_words_gets_a_dummy_in_a_database() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let rows =
            "create table u(name, password); insert into u values ('annabel', 'tulipgarden77')";
        let database = rusqlite::Connection::open(file.path()).unwrap();
        database.execute_batch(rows).unwrap();
        let listing = content::describe(&hidden(&std::fs::read(file.path()).unwrap())).1;
        assert!(listing.contains("'annabel'") && !listing.contains("tulip"));
    }
}
