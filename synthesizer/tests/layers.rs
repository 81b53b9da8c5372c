//! No module of the synthesizer may use, through any others, one that uses it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;

/// The source of a file or a folder, less its tests.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| source(&entry.unwrap().path()))
            .collect(),
        Err(_)
            if path.extension().is_none_or(|ending| ending != "rs")
                || path.ends_with("tests.rs") =>
        {
            String::new()
        }
        Err(_) => fs::read_to_string(path)
            .unwrap()
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .to_owned(),
    }
}

#[test]
fn the_modules_have_no_cycle() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let front = source(&folder.join("lib.rs"));
    let (path, word) = (
        Regex::new(r"crate::(\{[^;]*\}|\w+)").unwrap(),
        Regex::new(r"\w+").unwrap(),
    );
    // `crate::Plan` is a use of `plan`.
    let module_of = |name: &str| {
        let export = Regex::new(&format!(r"pub use (\w+)::[^;]*\b{name}\b")).unwrap();
        export
            .captures(&front)
            .map_or(name.to_owned(), |found| found[1].to_owned())
    };
    let mut uses = BTreeMap::new();
    for entry in fs::read_dir(&folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let (own, text) = (
            entry.file_stem().unwrap().to_str().unwrap().to_owned(),
            source(&entry),
        );
        let names: BTreeSet<&str> = path
            .find_iter(&text)
            .flat_map(|path| word.find_iter(path.as_str()))
            .map(|name| name.as_str())
            .collect();
        uses.insert(
            own.clone(),
            names
                .into_iter()
                .map(module_of)
                .filter(|other| *other != own)
                .collect::<Vec<_>>(),
        );
    }
    assert!(
        uses["generalise"].contains(&"program".to_owned()),
        "the uses were not found"
    );
    while let Some(lowest) = uses
        .keys()
        .find(|name| uses[*name].iter().all(|used| !uses.contains_key(used)))
        .cloned()
    {
        uses.remove(&lowest);
    }
    assert!(
        uses.is_empty(),
        "these are in a cycle, or use one: {uses:?}"
    );
}
