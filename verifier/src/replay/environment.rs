//! The variables that a job runs with.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Job, Result, git, toolchains};
use sandbox::spec::Spec;
use sandbox::{Context, view};

/// Where the job's support files lie in the replay's read-only folder.
pub(super) const SUPPORT: &str = "support";

/// Stands for the user's home at the start of a path in a variable's value.
pub const IN_HOME: &str = "{{@home}}";

/// No program may wait for a person in a pager, an editor or a prompt.
const UNATTENDED: &[(&str, &str)] = &[
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("EDITOR", "true"),
    ("VISUAL", "true"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
];

/// These tools ask for news of their own updates, which would make every step that runs them external.
const NO_UPDATE_CHECKS: &[(&str, &str)] = &[
    ("npm_config_update_notifier", "false"),
    ("NO_UPDATE_NOTIFIER", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("CHECKPOINT_DISABLE", "1"),
    ("DO_NOT_TRACK", "1"),
];

/// These describe the recording's shell or lead to its user's real folders.
const STALE: &[&str] = &[
    "PWD",
    "OLDPWD",
    "SHLVL",
    "_",
    "TMP",
    "TEMP",
    "COLUMNS",
    "LINES",
    "GIT_CONFIG_GLOBAL",
];

pub(super) fn set_up(job: &Job, spec: &mut Spec) -> Result<()> {
    let usable = |(name, value): &(&String, &String)| {
        let stale = STALE.contains(&name.as_str()) || name.starts_with("XDG_");
        !(stale || name.is_empty() || name.contains(['=', '\0']) || value.contains('\0'))
    };
    let defaults = [(
        "TERM",
        if job.terminal.is_some() {
            "xterm-256color"
        } else {
            "dumb"
        },
    )];
    let mut env: Vec<(OsString, OsString)> = vec![("PATH".into(), view::host_path())];
    env.extend(
        NO_UPDATE_CHECKS
            .iter()
            .chain(&defaults)
            .map(|(name, value)| (name.into(), value.into())),
    );
    env.extend(
        job.env
            .iter()
            .filter(usable)
            .map(|(name, value)| (name.into(), value.into())),
    );
    spec.env = env
        .into_iter()
        .map(|(name, value)| (name, into_copy(spec, value)))
        .collect();

    let path = spec
        .env
        .get(OsStr::new("PATH"))
        .cloned()
        .unwrap_or_default();
    spec.view.show_programs(&path);
    spec.view
        .show_programs(spec.bash.parent().unwrap_or(&spec.bash).as_os_str());
    toolchains::link(spec, &path, &job.toolchains).doing("link toolchains into a replay's home")?;
    spec.env = spec
        .env
        .iter()
        .map(|(name, value)| (name.clone(), with_home(spec, value)))
        .collect();
    let in_home = |dir: PathBuf| {
        dir.strip_prefix("~")
            .map_or(dir.clone(), |rest| spec.home.seen.join(rest))
    };
    let path = env::join_paths(env::split_paths(&path).map(in_home)).unwrap_or(path);
    let path =
        path_without(&path, &job.without_tools, spec).doing("hide a program from a replay")?;
    git::configure(&job.git, spec).doing("write a replay's git settings")?;

    let own: [(&str, OsString); 11] = [
        ("PATH", path),
        ("HOME", spec.home.seen.clone().into()),
        ("TMPDIR", spec.temp.seen.clone().into()),
        // zsh keeps its here-documents by this name, not by TMPDIR.
        ("TMPPREFIX", spec.temp.seen.join("zsh").into()),
        ("XDG_RUNTIME_DIR", spec.temp.seen.clone().into()),
        ("SKILLREC_SUPPORT", spec.read_only.seen.join(SUPPORT).into()),
        ("SKILLREC_NOTES", spec.notes.seen.clone().into()),
        ("SKILLREC_WORKSPACE", spec.workspace.seen.clone().into()),
        // With mounts there is no repository above, and a trace would show the host's folder as a missed file.
        (
            "GIT_CEILING_DIRECTORIES",
            if spec.kind.has_mounts() {
                spec.read_only.seen.as_path()
            } else {
                spec.scratch.path()
            }
            .into(),
        ),
        ("LANG", job.pins.locale.clone().into()),
        ("TZ", job.pins.time_zone.clone().into()),
    ];
    let unattended = UNATTENDED.iter().map(|(name, value)| (*name, value.into()));
    spec.env.extend(
        own.into_iter()
            .chain(unattended)
            .map(|(name, value)| (name.into(), value)),
    );
    Ok(())
}

/// Points each path in `value` that begins with [`IN_HOME`] at the private home, or at the real one if it leads to an
/// installation that the replay can see there.
fn with_home(spec: &Spec, value: &OsStr) -> OsString {
    let placed = |path: PathBuf| {
        let Ok(rest) = path.strip_prefix(IN_HOME) else {
            return path;
        };
        let real = spec.real_home.as_ref().map(|home| home.join(rest));
        let is_seen =
            |real: &PathBuf| spec.view.shows(real) || spec.view.shows_something_below(real);
        real.filter(is_seen)
            .unwrap_or_else(|| spec.home.seen.join(rest))
    };
    env::join_paths(env::split_paths(value).map(placed)).unwrap_or_else(|_| value.to_owned())
}

/// Points a path, or a list of them, that lies in the real workspace at the copy.
fn into_copy(spec: &Spec, value: OsString) -> OsString {
    let Some(recorded) = &spec.recorded_path else {
        return value;
    };
    let moved = |path: PathBuf| match path.strip_prefix(recorded) {
        Ok(rest) => spec
            .workspace
            .seen
            .components()
            .chain(rest.components())
            .collect(),
        Err(_) => path,
    };
    env::join_paths(env::split_paths(&value).map(moved)).unwrap_or(value)
}

/// Swaps each folder that holds one of `tools` for a folder of links to its other programs.
fn path_without(path: &OsStr, tools: &[String], spec: &Spec) -> io::Result<OsString> {
    let mut done = BTreeSet::new();
    let mut dirs = Vec::new();
    for dir in env::split_paths(path) {
        if !dir.is_absolute() || !tools.iter().any(|tool| dir.join(tool).exists()) {
            dirs.push(dir);
        } else if done.insert(view::real(&dir)) {
            let name = Path::new("path").join(done.len().to_string());
            fs::create_dir_all(spec.read_only.host.join(&name))?;
            for entry in fs::read_dir(&dir)?
                .flatten()
                .filter(|e| tools.iter().all(|tool| e.file_name() != **tool))
            {
                symlink(
                    entry.path(),
                    spec.read_only.host.join(&name).join(entry.file_name()),
                )?;
            }
            dirs.push(spec.read_only.seen.join(name));
        }
    }
    env::join_paths(dirs).map_err(io::Error::other)
}
