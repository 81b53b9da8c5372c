//! A recording in one file, to be drafted on another machine.
//!
//! The file is a `.tar.gz` of `pack.json`, the files of the recording's folder below `recording/`,
//! and the content that those name as `content/HASH`.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use common::{display, version};
use recorder::{Origin, Recording, Recordings};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use skill::secrets::Finder;
use snapshot::{Entry, Hash, RelPath, Store, Tree};
use synthesizer::Plan;

use crate::error::Doing;
use crate::{Error, Result, Settings};

pub const ENDING: &str = "skillrec";
/// The `format` in the origin of an unpacked recording.
pub(crate) const FORMAT: &str = "pack";
const VERSION: u64 = 1;
const HEADER: &str = "pack.json";
const MOST_LEAKS_SHOWN: usize = 20;

static HASH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{64}").expect("a fixed pattern"));

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    name: String,
}

/// What went into a pack.
#[derive(Debug, Serialize)]
pub struct Packed {
    pub steps: usize,
    /// Of the start state.
    pub files: usize,
    /// The private keys, logins and git hooks of the start state, which stay here.
    pub left_out: Vec<String>,
}

/// Writes the recording to `file`, unless it holds a secret.
pub fn pack(settings: &Settings, name: &str, file: &Path) -> Result<Packed> {
    let recordings = settings.recordings()?;
    let mut recording = recordings.load_as_stored(name)?;
    let store = recordings.store(name)?.layered()?;
    let whole = recording.start.take();
    recording.start = whole
        .as_ref()
        .map(|start| verifier::cases::fixture(start, &store))
        .transpose()?;
    let is_hook = |path: &RelPath| {
        path.parents()
            .any(|folder| folder.as_path().ends_with(".git/hooks"))
    };
    recording
        .start
        .iter_mut()
        .for_each(|start| start.retain(|path, _| !is_hook(path)));
    let start = recording.start.clone().unwrap_or_default();
    let left_out = whole
        .iter()
        .flatten()
        .filter(|(path, _)| !start.contains_key(*path))
        .map(|(path, _)| path.to_string());
    let left_out = left_out.filter(|path| !path.ends_with(".sample")).collect();

    let scratch = tempfile::tempdir()?;
    let copies = Recordings::open(scratch.path())?;
    copies.save(&recording)?;
    let mut plan = Plan::load(&recordings.folder(name), &recording)?;
    // That is a folder of this machine.
    plan.version_of = None;
    plan.save(&copies.folder(name))?;

    let mut tree = Tree::new();
    let header = serde_json::to_vec(&Header {
        version: VERSION,
        name: name.to_owned(),
    })?;
    tree.insert(RelPath::new(HEADER)?, store.file(&header, 0o600)?);
    let mut scan = Scan {
        finder: Finder::new(&settings.secret_patterns)?,
        store: &store,
        seen: BTreeSet::new(),
        leaks: BTreeSet::new(),
    };
    scan.recording(&recording, scratch.path())?;
    for found in std::fs::read_dir(copies.folder(name))? {
        let path = found?.path();
        let text = std::fs::read(&path).doing("read", &path)?;
        tree.insert(
            RelPath::new("recording")?.join(path.file_name().unwrap_or_default())?,
            store.file(&text, 0o600)?,
        );
        // Whatever a record names by its hash goes along, so a new kind of record needs no change
        // here.
        let hashes = HASH
            .find_iter(&text)
            .filter_map(|hash| str::from_utf8(hash.as_bytes()).ok()?.parse::<Hash>().ok());
        for hash in hashes
            .filter(|hash| store.contains(hash))
            .collect::<BTreeSet<_>>()
        {
            let entry = store.file(&store.read(&hash)?, 0o600)?;
            scan.entry("a stored file", &entry)?;
            tree.insert(RelPath::new(format!("content/{hash}"))?, entry);
        }
    }
    scan.text(
        "the plan",
        &std::fs::read(Plan::path(&copies.folder(name))).unwrap_or_default(),
    );
    scan.refuse_leaks(name)?;
    snapshot::archive::pack(&tree, &store, file)?;
    Ok(Packed {
        steps: recording.steps.len(),
        files: start.values().filter(|entry| !entry.is_dir()).count(),
        left_out,
    })
}

/// The search of all that a pack holds.
struct Scan<'a> {
    finder: Finder,
    store: &'a Store,
    seen: BTreeSet<Hash>,
    leaks: BTreeSet<String>,
}

impl Scan<'_> {
    fn recording(&mut self, recording: &Recording, scratch: &Path) -> Result<()> {
        // As an archive, since a repository's history can only be read from all its files together.
        for tree in recording.start.iter().chain(&recording.end()) {
            let archive = scratch.join("files.tar.gz");
            snapshot::archive::pack(tree, self.store, &archive)?;
            self.text("workspace.tar.gz", &std::fs::read(&archive)?);
            self.seen.extend(tree.values().filter_map(Entry::hash));
        }
        let lines = |pairs: Vec<(&String, &String)>| {
            pairs
                .iter()
                .map(|(name, value)| format!("{name}={value}\n"))
                .collect::<String>()
        };
        self.text(
            "the environment",
            lines(recording.env.iter().collect()).as_bytes(),
        );
        self.text(
            "the goal",
            recording.goal.as_deref().unwrap_or_default().as_bytes(),
        );
        for step in &recording.steps {
            let exported = step
                .exported
                .iter()
                .filter_map(|(name, value)| Some((name, value.as_ref()?)));
            let typed: String = step
                .typed
                .iter()
                .map(|typed| format!("{}\n{}\n", typed.line, typed.output))
                .collect();
            let definitions: String = step
                .definitions
                .iter()
                .map(|definition| format!("{}\n", definition.text))
                .collect();
            let variables = lines(step.variables.iter().chain(exported).collect());
            for text in [&step.output, &typed, &definitions, &variables]
                .into_iter()
                .chain(&step.command)
                .chain(&step.answers)
            {
                self.text(&format!("step {}", step.index), text.as_bytes());
            }
            let inside = step
                .changes
                .iter()
                .map(|change| (change.path.as_path(), [&change.before, &change.after]));
            for (path, entries) in inside.chain(
                step.outside
                    .iter()
                    .map(|file| (&*file.path, [&file.before, &file.after])),
            ) {
                entries
                    .into_iter()
                    .flatten()
                    .try_for_each(|entry| self.entry(&path.to_string_lossy(), entry))?;
            }
        }
        Ok(())
    }

    fn entry(&mut self, name: &str, entry: &Entry) -> Result<()> {
        if let Some(hash) = entry.hash().filter(|hash| self.seen.insert(**hash)) {
            self.text(name, &self.store.read(hash)?);
        }
        Ok(())
    }

    fn text(&mut self, name: &str, content: &[u8]) {
        let scanned = self.finder.scan(name, content);
        self.leaks.extend(
            scanned
                .leaks
                .iter()
                .map(|leak| format!("{}:{}: {}", leak.place, leak.line, leak.kind)),
        );
        let unread = scanned.unread.iter().filter(|unread| unread.past_limit);
        self.leaks.extend(
            unread.map(|unread| format!("{} could not be searched: {}", unread.place, unread.why)),
        );
    }

    fn refuse_leaks(&self, name: &str) -> Result<()> {
        if self.leaks.is_empty() {
            return Ok(());
        }
        let error = Error::new(format!(
            "recording `{name}` was not packed, as it holds {}",
            display::count(self.leaks.len(), "secret")
        ));
        let remedy = "record the task without it; if it is no secret, add '!VALUE' to `patterns` under [secrets] in skillrec.toml";
        Err(self
            .leaks
            .iter()
            .take(MOST_LEAKS_SHOWN)
            .fold(error, Error::because)
            .hint(remedy))
    }
}

/// Stores the recording in `file`, under its own name unless another is given.
pub fn unpack(settings: &Settings, file: &Path, name: Option<&str>) -> Result<Recording> {
    let content = Store::temporary()?;
    let not_a_pack = |why: String| {
        Error::new(format!("{} is not a packed recording", display::path(file)))
            .because(why)
            .hint("`skillrec pack` writes those; `skillrec import` reads other kinds of file")
    };
    let tree = snapshot::archive::unpack(file, &content)
        .map_err(|error| not_a_pack(common::sentence(&error)))?;
    let header = tree
        .get(&RelPath::new(HEADER)?)
        .and_then(Entry::hash)
        .ok_or_else(|| not_a_pack(format!("it has no {HEADER}")))?;
    let header: Header = version::parse_json(
        &String::from_utf8_lossy(&content.read(header)?),
        "version",
        VERSION,
    )?;
    let below = |folder: &'static str| {
        let files = tree
            .iter()
            .filter(move |(path, _)| path.as_path().parent() == Some(Path::new(folder)));
        files.filter_map(|(path, entry)| Some((path.name(), entry.hash()?)))
    };

    // It is read whole in a folder of its own first, so that a damaged pack leaves nothing behind.
    let scratch = tempfile::tempdir()?;
    let copies = Recordings::open(scratch.path())?;
    let name = name.unwrap_or(&header.name);
    copies.store(name)?;
    for (file_name, hash) in below("recording") {
        std::fs::write(copies.folder(name).join(file_name), content.read(hash)?)?;
    }
    let mut recording = copies
        .load_as_stored(name)
        .map_err(|error| not_a_pack(common::sentence(&error)))?;
    let mut plan = Plan::load(&copies.folder(name), &recording)?;
    plan.version_of = None;
    // Nothing is fetched from this machine for an imported recording, whatever paths it names.
    let digest = Hash::of(&serde_json::to_vec(&tree)?).to_string();
    recording.origin = Origin::Imported {
        format: FORMAT.to_owned(),
        digest,
    };
    // Nor is a folder of this machine lent to it.
    let borrowed = std::mem::take(&mut recording.borrowed);
    recording.warnings.extend(borrowed.iter().map(|folder| {
        format!("{folder} was not packed, so steps that need it cannot be replayed")
    }));

    let recordings = settings.recordings()?;
    if recordings.has(name) {
        return Err(
            Error::new(format!("a recording named `{name}` already exists"))
                .hint("choose another name with --name"),
        );
    }
    let store = recordings.store(name)?;
    for (_, hash) in below("content") {
        store.put_stream(content.reader(hash)?)?;
    }
    store.sync()?;
    plan.save(&recordings.folder(name))?;
    recordings.save(&recording)?;
    Ok(recording)
}
