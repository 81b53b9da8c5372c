//! Remembers a skill's report for as long as nothing that it rests on has changed on this machine.
//!
//! An entry is named by a hash of the files of the skill and of those it calls, the options, the sandbox,
//! skillrec's own binary and the folders on `PATH`. It lists the programs and borrowed folders that the cases use, each
//! with a stamp. Losing one only costs time.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use common::atomic::{self, Access};
use sandbox::Sandbox;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{Harness, Options, Report, Verdict};

const VERSION: u32 = 1;

/// Installing, upgrading or removing any program changes the folder that holds it.
static MACHINE: LazyLock<String> = LazyLock::new(|| {
    let path = sandbox::view::host_path();
    let files = std::env::current_exe()
        .into_iter()
        .chain(std::env::split_paths(&path));
    files
        .map(|file| {
            format!(
                "{file:?} {:?}\n",
                file.metadata().ok().map(|about| stamp_of(&about))
            )
        })
        .collect()
});

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// Set where a case sees the real clock, so that the report holds for that day only.
    day: Option<String>,
    stamps: Vec<(PathBuf, String)>,
    report: Report,
}

pub(super) struct Entry(PathBuf);

impl Entry {
    /// `None` if no cache is wanted, if these options ask for a replay, or if the skill cannot be read.
    pub fn of(skill_dir: &Path, sandbox: &Sandbox, options: &Options) -> Option<Self> {
        let folder = options
            .cache
            .as_ref()
            .filter(|_| options.repeat <= 1 && !options.update && options.cases_from.is_none())?;
        let mut key = blake3::Hasher::new();
        let name = super::name_of(skill_dir);
        key.update(
            format!(
                "{VERSION} {name} {} {options:?} {}",
                sandbox.kind(),
                *MACHINE
            )
            .as_bytes(),
        );
        options
            .callees
            .iter()
            .map(PathBuf::as_path)
            .chain([skill_dir])
            .try_for_each(|skill| hash_files(skill, &mut key))?;
        Some(Self(folder.join(format!("{}.json", key.finalize()))))
    }

    pub fn load(&self, skill_dir: &Path) -> Option<Report> {
        let stored: Stored = common::version::read_json(&self.0, "version", VERSION).ok()??;
        let holds = stored.day.is_none_or(|day| day == today())
            && stored.stamps.iter().all(|(path, old)| stamp(path) == *old);
        holds.then(|| Report {
            path: skill_dir.to_owned(),
            cached: true,
            ..stored.report
        })
    }

    /// Keeps only a report in which every case matched. Where a package was loaded from is not known, so a skill that
    /// needs one is always replayed.
    pub fn store(&self, report: &Report, harness: &Harness) {
        let (suite, start) = (harness.suite(), harness.stage().start());
        if report.verdict > Verdict::Partial
            || !suite.packages.is_empty()
            || start.borrowed.len() < suite.borrowed.len()
        {
            return;
        }
        let tools = suite
            .tools
            .iter()
            .map(String::as_str)
            .chain(["bash"])
            .filter_map(sandbox::find_program);
        let home = harness.stage().sandbox().home.iter();
        let toolchains =
            home.flat_map(|home| suite.toolchains.iter().map(|folder| home.join(folder)));
        let borrowed =
            suite
                .borrowed
                .iter()
                .zip(&start.borrowed)
                .flat_map(|(wanted, (_, real))| {
                    let project = real
                        .ancestors()
                        .nth(wanted.path.as_path().components().count());
                    [real.clone()].into_iter().chain(
                        project
                            .zip(wanted.lock.as_ref())
                            .map(|(project, lock)| project.join(lock)),
                    )
                });
        let stamps = tools
            .chain(toolchains)
            .chain(borrowed)
            .map(|path| (path.clone(), stamp(&path)))
            .collect();
        let is_pinned =
            suite.pins.clock.is_some() && report.cases.iter().all(|case| case.unpinned.is_empty());
        let stored = Stored {
            version: VERSION,
            day: (!is_pinned).then(today),
            stamps,
            report: report.clone(),
        };
        let _ = atomic::write_with(&self.0, Access::Private, |file| {
            Ok(serde_json::to_writer(file, &stored)?)
        });
    }
}

fn hash_files(skill_dir: &Path, key: &mut blake3::Hasher) -> Option<()> {
    for found in WalkDir::new(skill_dir)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|found| found.file_name() != ".git")
    {
        let found = found.ok()?;
        let (path, about) = (found.path(), found.path().symlink_metadata().ok()?);
        let content = match about.file_type() {
            kind if kind.is_file() => std::fs::read(path).ok()?,
            kind if kind.is_symlink() && found.depth() > 0 => {
                path.read_link().ok()?.into_os_string().into_encoded_bytes()
            }
            _ => Vec::new(),
        };
        let inner = path.strip_prefix(skill_dir).ok()?;
        key.update(format!("{inner:?} {:o} {}\n", about.mode(), content.len()).as_bytes())
            .update(&content);
    }
    Some(())
}

fn today() -> String {
    jiff::Timestamp::now().strftime("%F").to_string()
}

/// Changes whenever anything at or below `path` does.
fn stamp(path: &Path) -> String {
    let mut hasher = blake3::Hasher::new();
    let real = path.canonicalize().unwrap_or_default();
    for about in WalkDir::new(real)
        .into_iter()
        .flatten()
        .filter_map(|found| found.path().symlink_metadata().ok())
    {
        hasher.update(format!("{:?}", stamp_of(&about)).as_bytes());
    }
    hasher.finalize().to_string()
}

fn stamp_of(about: &std::fs::Metadata) -> (u64, u64, i64, i64) {
    (about.ino(), about.len(), about.ctime(), about.ctime_nsec())
}
