//! The user's and the machine's git settings, as far as they shape what a command does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Recording;
use crate::tables::TABLES;

const DEFAULT_BRANCH: &str = "init.defaultbranch";

/// Fills in `git_settings` and `git_ignore`, unredacted, as git reads them in a shell with this
/// environment.
pub(crate) fn global_settings(recording: &mut Recording, env: &BTreeMap<String, String>) {
    let home = env
        .get("HOME")
        .map_or_else(|| recording.home.clone(), PathBuf::from);
    let own_folder = env
        .get("XDG_CONFIG_HOME")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from);
    let own_folder = own_folder
        .unwrap_or_else(|| home.join(".config"))
        .join("git");
    let git = |args: &[&str]| git(&recording.workspace, env, args);
    // It alone knows which conditional includes apply here.
    let mut settings = outside_repository(&git(&["config", "--list", "--show-scope", "--null"]));
    if settings.iter().all(|(name, _)| name != DEFAULT_BRANCH) {
        // A replay's git may have another. One that is too old to tell has `master`.
        let own = git(&["var", "GIT_DEFAULT_BRANCH"]);
        let own = own.lines().next().unwrap_or("master");
        settings.push((DEFAULT_BRANCH.into(), own.into()));
    }

    let named = settings
        .iter()
        .rev()
        .find(|(name, _)| name == "core.excludesfile")
        .map(|(_, file)| Path::new(file));
    let named = named.map(|file| {
        file.strip_prefix("~")
            .map_or_else(|_| file.to_owned(), |rest| home.join(rest))
    });
    recording.git_ignore =
        common::text::read(&named.unwrap_or_else(|| own_folder.join("ignore"))).unwrap_or_default();
    settings.retain(|(name, _)| TABLES.git_settings.matches(name));
    recording.git_settings = settings;
}

fn git(folder: &Path, env: &BTreeMap<String, String>, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.args(args).current_dir(folder).env_clear().envs(env);
    let printed = git.stdin(Stdio::null()).output().map(|it| it.stdout);
    String::from_utf8_lossy(&printed.unwrap_or_default()).into_owned()
}

fn outside_repository(listing: &str) -> Vec<(String, String)> {
    let fields: Vec<_> = listing.split('\0').collect();
    let global = fields
        .chunks_exact(2)
        .filter(|pair| ["system", "global"].contains(&pair[0]));
    // A name without a value is a switch that is on.
    let split = global.map(|pair| pair[1].split_once('\n').unwrap_or((pair[1], "true")));
    split
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}
