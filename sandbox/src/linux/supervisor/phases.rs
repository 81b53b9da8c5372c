//! Which phase a process belongs to.
//!
//! The shell that writes the phase file is always in the phase that the file names. Any other process stays in the phase
//! in which that shell started it or its ancestor. Forks need no watching for this: whatever is alive when the file is
//! about to change is labelled then, and later processes take the label of their parent.

use std::collections::{HashMap, HashSet};

use super::super::usage::{descendants, numbers};

#[derive(Default)]
pub(super) struct Phases {
    /// The threads that have outlived the phase in which they began, and their descendants.
    labels: HashMap<i32, String>,
    /// The processes that write the phase file, and those above them.
    drivers: HashSet<i32>,
}

impl Phases {
    /// The phase of `thread`, if that is an earlier one than the file names.
    pub fn earlier(&mut self, thread: i32) -> Option<String> {
        if self.labels.is_empty() || self.drivers.contains(&thread) {
            return None;
        }
        if let Some(label) = self.labels.get(&thread) {
            return Some(label.clone());
        }
        let mut unlabelled = lineage(thread).take_while(|pid| !self.drivers.contains(pid));
        let label = unlabelled.find_map(|pid| self.labels.get(&pid))?.clone();
        self.labels.insert(thread, label.clone());
        Some(label)
    }

    /// `writer` is about to replace the phase `current`.
    pub fn before_change(&mut self, writer: i32, reaper: i32, current: &str) {
        if !self.drivers.contains(&writer) {
            self.drivers.extend(lineage(writer));
        }
        let mut labels = HashMap::new();
        for pid in descendants(reaper, usize::MAX) {
            if !self.drivers.contains(&pid) {
                labels.insert(pid, self.earlier(pid).unwrap_or_else(|| current.into()));
            }
        }
        self.labels = labels;
    }

    /// The children of a process that ends can no longer be traced to it, and its number may be used again.
    pub fn before_exit(&mut self, thread: i32) {
        if let Some(label) = self.earlier(thread) {
            self.labels.extend(
                descendants(thread, usize::MAX)
                    .into_iter()
                    .map(|pid| (pid, label.clone())),
            );
        }
        self.labels.remove(&thread);
        self.drivers.remove(&thread);
    }
}

/// The process of `thread`, then its parent, and so on.
fn lineage(thread: i32) -> impl Iterator<Item = i32> {
    let field = |pid: i32, name| {
        numbers(pid, "status", &[name])
            .pop()
            .map(|pid| pid as i32)
            .filter(|pid| *pid > 0)
    };
    std::iter::successors(field(thread, "Tgid"), move |pid| field(*pid, "PPid"))
}
