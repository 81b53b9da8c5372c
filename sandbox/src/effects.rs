//! What each phase of a traced run did with files, programs and ports.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use super::zones;

/// The memory that the paths of one run may take.
const MOST_BYTES: usize = 64 << 20;
/// What a set needs for one path, beyond the path's own bytes.
const BYTES_AN_ENTRY: usize = 64;

/// A path, named in the same way under every sandbox. Within a root it is relative, and empty for the root itself.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Workspace(PathBuf),
    Home(PathBuf),
    Temp(PathBuf),
    /// Absolute, or beginning with `..` where the real workspace's path is not known.
    Elsewhere(PathBuf),
}

impl Location {
    pub fn path(&self) -> &Path {
        let (Self::Workspace(path) | Self::Home(path) | Self::Temp(path) | Self::Elsewhere(path)) =
            self;
        path
    }

    /// Whether this is `folder`, or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(folder)
            && self.path().starts_with(folder.path())
    }

    /// Whether tools keep caches, history or first-run settings here, which are no part of a task's outcome.
    pub fn is_cache(&self) -> bool {
        matches!(self, Self::Home(path) if zones::is_home_cache(path))
    }

    /// This location and the folders above it, as far as its root.
    fn ancestors(&self) -> impl Iterator<Item = Self> {
        let in_root = match self {
            Self::Workspace(_) => Self::Workspace,
            Self::Home(_) => Self::Home,
            Self::Temp(_) => Self::Temp,
            Self::Elsewhere(_) => Self::Elsewhere,
        };
        self.path()
            .ancestors()
            .map(move |path| in_root(path.into()))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (root, before_path) = match self {
            Self::Workspace(_) | Self::Elsewhere(_) => (".", ""),
            Self::Home(_) => ("~", "~/"),
            Self::Temp(_) => ("/tmp", "/tmp/"),
        };
        match self.path() {
            path if path.as_os_str().is_empty() => f.write_str(root),
            path => write!(f, "{before_path}{}", path.display()),
        }
    }
}

/// What one phase did. A folder that is renamed stands for all that is below it.
///
/// What the phase itself had created by then is never `read`, `examined`, `listed` or `missed`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Effects {
    /// Its earlier content mattered: it was opened for reading, appended to, updated in place, renamed, linked to or run.
    pub read: BTreeSet<Location>,
    /// It exists, and only that or its metadata mattered. A link that a path led through counts too.
    pub examined: BTreeSet<Location>,
    /// A folder whose entries were read.
    pub listed: BTreeSet<Location>,
    /// It was looked for, opened or removed, and is absent or hidden by the sandbox.
    pub missed: BTreeSet<Location>,
    /// It was created, opened for writing, given another mode or time, or renamed to. That includes writes that the
    /// sandbox refused for being outside the replay's folders.
    pub written: BTreeSet<Location>,
    /// The part of `written` whose earlier content did not matter.
    pub replaced: BTreeSet<Location>,
    /// It was deleted or renamed away.
    pub removed: BTreeSet<Location>,
    /// The programs that were started, by the name used, and the interpreters that their first lines name.
    pub programs: BTreeSet<Location>,
    /// The TCP ports that were bound.
    pub listened: BTreeSet<u16>,
    /// How many processes ended with each status but 0, if programs are traced apart.
    pub failures: BTreeMap<i32, usize>,
    /// The sets are incomplete: the run touched too many paths, or could not be traced.
    pub cut_short: bool,
}

/// One thing that a call does to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Examine,
    List,
    Miss,
    /// A write that leaves some of the earlier content.
    Update,
    Replace,
    Remove,
    Run,
}

#[derive(Default)]
struct Phase {
    effects: Effects,
    /// What holds nothing from before the phase any more.
    overwritten: BTreeSet<Location>,
}

/// Gathers the effects of a run in bounded memory.
pub(crate) struct EffectLog {
    phases: BTreeMap<String, Phase>,
    bytes_left: usize,
}

impl Default for EffectLog {
    fn default() -> Self {
        Self {
            phases: BTreeMap::new(),
            bytes_left: MOST_BYTES,
        }
    }
}

impl EffectLog {
    pub fn add(&mut self, phase: &str, access: Access, location: Location) {
        let is_full = self.bytes_left == 0;
        let Phase {
            effects,
            overwritten,
        } = self.phase(phase);
        if is_full {
            effects.cut_short = true;
            return;
        }
        let is_input = matches!(
            access,
            Access::Read | Access::Examine | Access::List | Access::Miss
        );
        if is_input
            && !overwritten.is_empty()
            && location
                .ancestors()
                .any(|above| overwritten.contains(&above))
        {
            return;
        }
        let sets = match access {
            Access::Read => vec![&mut effects.read],
            Access::Examine => vec![&mut effects.examined],
            Access::List => vec![&mut effects.listed],
            Access::Miss => vec![&mut effects.missed],
            Access::Update => vec![&mut effects.written],
            Access::Replace if effects.read.contains(&location) => {
                vec![&mut effects.written, overwritten]
            }
            Access::Replace => vec![&mut effects.written, &mut effects.replaced, overwritten],
            Access::Remove => vec![&mut effects.removed, overwritten],
            Access::Run => vec![&mut effects.programs],
        };
        let added: usize = sets
            .into_iter()
            .map(|set| usize::from(set.insert(location.clone())))
            .sum();
        self.spend(added * (BYTES_AN_ENTRY + location.path().as_os_str().len()));
    }

    pub fn add_port(&mut self, phase: &str, port: u16) {
        self.phase(phase).effects.listened.insert(port);
    }

    pub fn add_exit(&mut self, phase: &str, status: i32) {
        if status != 0 {
            *self
                .phase(phase)
                .effects
                .failures
                .entry(status & 0xff)
                .or_default() += 1;
        }
    }

    pub fn finish(self) -> BTreeMap<String, Effects> {
        self.phases
            .into_iter()
            .map(|(name, phase)| (name, phase.effects))
            .collect()
    }

    /// Past a limit on their number, further phases count as the nameless one.
    fn phase(&mut self, name: &str) -> &mut Phase {
        const MOST_PHASES: usize = MOST_BYTES / 1024;
        let has_room = self.phases.len() < MOST_PHASES || self.phases.contains_key(name);
        let phase = self
            .phases
            .entry(if has_room { name } else { "" }.into())
            .or_default();
        phase.effects.cut_short |= !has_room;
        phase
    }

    fn spend(&mut self, bytes: usize) {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_log_says_which_phases_it_cut_short() {
        let mut log = EffectLog {
            bytes_left: 10 * BYTES_AN_ENTRY,
            ..EffectLog::default()
        };
        log.add("small", Access::Read, Location::Workspace("a".into()));
        (0..100).for_each(|n| {
            log.add(
                "large",
                Access::Read,
                Location::Workspace(n.to_string().into()),
            )
        });
        let effects = log.finish();
        assert!(!effects["small"].cut_short && effects["large"].cut_short);
        assert!(effects["large"].read.len() < 10);
    }
}
