//! How many processes, and how much memory and disk, a run is using.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use walkdir::WalkDir;

use crate::spec::{BorrowMode, Spec};
use crate::{Limit, Limits};

/// Processes below `root`, as far as `most`.
pub(super) fn descendants(root: i32, most: usize) -> Vec<i32> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(pid) = pending.pop().filter(|_| found.len() < most) {
        for thread in fs::read_dir(format!("/proc/{pid}/task"))
            .into_iter()
            .flatten()
            .flatten()
        {
            let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            let known = found.len();
            found.extend(
                children
                    .split_whitespace()
                    .filter_map(|child| child.parse::<i32>().ok()),
            );
            pending.extend(&found[known..]);
        }
    }
    found
}

/// The last number on each of the named lines of a file in `/proc/PID`.
pub(super) fn numbers(pid: i32, file: &str, names: &[&str]) -> Vec<u64> {
    let text = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let lines = text
        .lines()
        .filter_map(|line| line.split_once(':'))
        .filter(|(name, _)| names.contains(name));
    lines
        .filter_map(|(_, value)| {
            value
                .split_whitespace()
                .rev()
                .find_map(|word| word.parse().ok())
        })
        .collect()
}

pub(super) struct Meter {
    limits: Limits,
    /// Processes that belong to the sandbox, not to the script.
    overhead: usize,
    folders: Vec<PathBuf>,
    disk_at_start: u64,
    next_walk: Instant,
}

impl Meter {
    /// The script must not have begun.
    pub fn new(spec: &Spec) -> Self {
        let mut folders: Vec<PathBuf> = spec
            .writable()
            .iter()
            .map(|folder| folder.host.clone())
            .collect();
        folders.push(spec.temp.host.with_file_name("shm"));
        folders.extend(
            spec.borrowed
                .iter()
                .filter_map(|folder| match &folder.form {
                    BorrowMode::Layered(upper) => Some(upper.clone()),
                    _ => None,
                }),
        );
        let overhead = if spec.kind.has_mounts() { 2 } else { 0 };
        Self {
            limits: spec.limits,
            overhead,
            disk_at_start: disk(&folders),
            folders,
            next_walk: Instant::now(),
        }
    }

    pub fn exceeded(&mut self, reaper: i32) -> Option<Limit> {
        let most = self.limits.processes.saturating_add(self.overhead);
        let processes = descendants(reaper, most.saturating_add(1));
        let over_memory = |file, names: &[&str]| {
            processes
                .iter()
                .flat_map(|&pid| numbers(pid, file, names))
                .sum::<u64>()
                * 1024
                > self.limits.memory
        };
        if processes.len() > most {
            return Some(Limit::Processes);
        }
        // The first sum is quick, but counts a page once for each fork that shares it.
        if over_memory("status", &["RssAnon", "RssShmem", "VmSwap"])
            && over_memory("smaps_rollup", &["Pss_Anon", "Pss_Shmem", "SwapPss"])
        {
            return Some(Limit::Memory);
        }
        let began = Instant::now();
        if began < self.next_walk {
            return None;
        }
        let over = self.over_disk();
        self.next_walk = Instant::now() + (began.elapsed() * 10).max(Duration::from_millis(100));
        over.then_some(Limit::Disk)
    }

    pub fn over_disk(&self) -> bool {
        disk(&self.folders).saturating_sub(self.disk_at_start) > self.limits.disk
    }
}

/// Sparse files count in full, since they are read in full afterwards, and empty ones count for their inode.
fn disk(folders: &[PathBuf]) -> u64 {
    let entries = folders.iter().flat_map(WalkDir::new).flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .map(|metadata| metadata.len().max(4096))
        .fold(0, u64::saturating_add)
}
