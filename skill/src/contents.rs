//! What a skill gives away: every file in it, inside archives and git history too.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Serialize;
use snapshot::Hash;

use crate::privacy::{self, Private};
use crate::secrets::{self, Finder, Leak, Place, Unread};
use crate::{Files, SKILL_FILE};

/// The files that drafting writes from its own templates. Any other is the user's, or made from theirs.
const OWN_FILES: &[&str] = &[
    SKILL_FILE,
    crate::CHANGELOG_FILE,
    crate::manifest::FILE,
    ".gitattributes",
    "scripts/run.sh",
    "tests/cases.yaml",
    "tests/.gitignore",
    "tests/.gitattributes",
];

/// What is known of where the files came from.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    /// The folder that the start state is a copy of, whose repository may ignore more than the copy shows.
    pub workspace: Option<PathBuf>,
    /// The content of the inputs that were captured outside the workspace.
    pub outside: HashSet<Hash>,
    /// This user's and machine's names. `None` if private names are of no interest.
    pub own_names: Option<Vec<Private>>,
}

/// One of the user's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Carried {
    /// Its path, after those of the archives around it.
    pub place: String,
    /// Of all its versions, in a history.
    pub bytes: u64,
    /// Why it deserves a look.
    pub flags: Vec<String>,
    /// Whether it is a version of a file in git.
    #[serde(skip)]
    pub in_history: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Contents {
    pub carried: Vec<Carried>,
    pub leaks: Vec<Leak>,
    pub unread: Vec<Unread>,
    /// Each with the first place that has it.
    pub private: BTreeMap<Private, String>,
}

/// What was seen at one place.
#[derive(Default)]
struct Seen {
    bytes: u64,
    from_outside: bool,
    in_history: bool,
    personal: BTreeSet<&'static str>,
    tokens: BTreeSet<String>,
}

pub fn survey(files: &Files, finder: &Finder, origin: &Origin) -> Contents {
    let mut contents = Contents::default();
    let mut seen = BTreeMap::<(Vec<String>, String), Seen>::new();
    let mut rules = IgnoreRules::default();
    for (path, file) in &files.0 {
        let name = path.to_string_lossy();
        let scanned = finder.scan(&name, &file.content);
        contents.leaks.extend(scanned.leaks);
        contents.unread.extend(scanned.unread);
        secrets::open(&name, &file.content, &mut |place, content| {
            let text = String::from_utf8_lossy(content);
            rules.learn(place, &text);
            if let Some(own) = &origin.own_names {
                for found in [&*text, &place.path]
                    .into_iter()
                    .flat_map(|text| privacy::private(text, own))
                {
                    contents
                        .private
                        .entry(found)
                        .or_insert_with(|| place.to_string());
                }
            }
            let entry = seen
                .entry((place.within.clone(), listed_as(place)))
                .or_default();
            entry.bytes += content.len() as u64;
            entry.in_history = place.in_history;
            entry.from_outside |=
                !content.is_empty() && origin.outside.contains(&Hash::of(content));
            entry.personal.extend(privacy::personal(&text));
            entry.tokens.extend(real_tokens(place, content));
        });
    }
    if let Some(workspace) = &origin.workspace {
        rules.learn_around(workspace);
    }
    contents.carried = seen
        .iter()
        .filter_map(|((within, path), found)| describe(within, path, found, &seen, &rules))
        .collect();
    contents
}

/// The generated-looking tokens that no dummy stands for. The digests that skillrec and git work out do not count.
fn real_tokens(place: &Place, content: &[u8]) -> Vec<String> {
    let is_in_skill = |path: &str| place.within.is_empty() && place.path.starts_with(path);
    if is_in_skill("tests/expected") || listed_as(place) != place.path {
        Vec::new()
    } else if is_in_skill("tests/cases.yaml") {
        let lines = content.split(|byte| *byte == b'\n');
        let lines = lines.filter(|line| !line.trim_ascii_start().starts_with(b"hash"));
        lines.flat_map(secrets::tokens_of).collect()
    } else {
        secrets::tokens_of(content)
    }
}

/// Whether a file of a skill is part of the runtime, which is the same in every drafted one.
pub fn is_runtime(path: &Path) -> bool {
    let name = path.strip_prefix("scripts").ok().and_then(Path::to_str);
    name.is_some_and(|name| name == "runtime.sh" || name.starts_with("runtime-"))
}

/// A repository's bookkeeping is one line, and so are its commits; the files in its history are listed by name.
fn listed_as(place: &Place) -> String {
    match format!("/{}", place.path).find("/.git/") {
        Some(at) => format!("{}.git/", &place.path[..at]),
        None if place.in_history && is_object_name(&place.path) => "commits and tags".into(),
        None => place.path.clone(),
    }
}

fn is_object_name(path: &str) -> bool {
    ["commit ", "tag ", "tree "].iter().any(|kind| {
        path.strip_prefix(kind)
            .is_some_and(|id| id.chars().all(|c| c.is_ascii_hexdigit()))
    })
}

fn describe(
    within: &[String],
    path: &str,
    found: &Seen,
    all: &BTreeMap<(Vec<String>, String), Seen>,
    rules: &IgnoreRules,
) -> Option<Carried> {
    let only_in_history = || {
        let (history, around) = within.split_last()?;
        let top = history.strip_prefix("history of ")?.strip_suffix(".git")?;
        Some(
            path != "commits and tags"
                && !all.contains_key(&(around.to_vec(), format!("{top}{path}"))),
        )
    };
    let flags = [
        found
            .from_outside
            .then(|| "from outside the workspace".to_owned()),
        (!found.in_history && rules.ignores(within, path)).then(|| "ignored by git".to_owned()),
        only_in_history()
            .unwrap_or(false)
            .then(|| "only in git's history".to_owned()),
        (!found.personal.is_empty()).then(|| {
            format!(
                "looks personal: {}",
                Vec::from_iter(found.personal.iter().copied()).join(", ")
            )
        }),
        found.tokens.first().map(|first| {
            let tokens = common::display::count(found.tokens.len(), "generated-looking token");
            format!("{tokens}, such as {first:.4}…")
        }),
    ];
    let flags: Vec<String> = flags.into_iter().flatten().collect();
    let is_own = within.is_empty()
        && (OWN_FILES.contains(&path)
            || is_runtime(Path::new(path))
            || path.starts_with("evals/")
            || path.ends_with("/index.yaml"));
    let place = Place {
        within: within.to_vec(),
        path: path.to_owned(),
        in_history: found.in_history,
    };
    (!is_own || !flags.is_empty()).then(|| Carried {
        place: place.to_string(),
        bytes: found.bytes,
        flags,
        in_history: found.in_history,
    })
}

/// The `.gitignore` files that were met, by their archive and their folder in it.
#[derive(Default)]
struct IgnoreRules {
    carried: HashMap<(Vec<String>, PathBuf), Vec<Gitignore>>,
    /// Those of the real workspace and the folders above it, nearest first, with the way down to the workspace.
    around: Vec<(Gitignore, PathBuf)>,
}

impl IgnoreRules {
    fn learn(&mut self, place: &Place, text: &str) {
        let folder = place
            .path
            .strip_suffix(".gitignore")
            .or_else(|| place.path.strip_suffix(".git/info/exclude"));
        if let Some(folder) = folder
            .filter(|folder| !place.in_history && (folder.is_empty() || folder.ends_with('/')))
        {
            self.carried
                .entry((place.within.clone(), folder.into()))
                .or_default()
                .push(compile(text));
        }
    }

    fn learn_around(&mut self, workspace: &Path) {
        let Some(top) = workspace
            .ancestors()
            .find(|folder| folder.join(".git").exists())
        else {
            return;
        };
        let own = workspace
            .ancestors()
            .take_while(|folder| folder.starts_with(top))
            .map(|folder| (folder, folder.join(".gitignore")));
        let general = [
            Some(top.join(".git/info/exclude")),
            ignore::gitignore::gitconfig_excludes_path(),
        ];
        for (folder, file) in own.chain(general.into_iter().flatten().map(|file| (top, file))) {
            if let (Ok(text), Ok(down)) = (
                std::fs::read_to_string(file),
                workspace.strip_prefix(folder),
            ) {
                self.around.push((compile(&text), down.to_owned()));
            }
        }
    }

    /// As in git, the nearest file that has a say decides.
    fn ignores(&self, within: &[String], path: &str) -> bool {
        let path = Path::new(path);
        let carried = path.ancestors().skip(1).flat_map(|folder| {
            let rules = self
                .carried
                .get(&(within.to_vec(), folder.to_owned()))
                .into_iter()
                .flatten();
            rules.map(move |rules| (rules, path.strip_prefix(folder).unwrap_or(path).to_owned()))
        });
        let is_start = matches!(within, [archive] if archive == "tests/start.tar.gz");
        let around = self
            .around
            .iter()
            .filter(|_| is_start)
            .map(|(rules, down)| (rules, down.join(path)));
        let verdict = |(rules, path): (&Gitignore, PathBuf)| match rules
            .matched_path_or_any_parents(path, false)
        {
            Match::None => None,
            said => Some(said.is_ignore()),
        };
        path.is_relative()
            && !path.ends_with(".git")
            && carried.chain(around).find_map(verdict).unwrap_or(false)
    }
}

/// Like git, passes over a pattern that makes no sense.
fn compile(text: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    common::text::strip_bom(text)
        .lines()
        .for_each(|line| drop(builder.add_line(None, line)));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
