//! The user's global git settings, as far as they shape what a command does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Recording;
use crate::tables::TABLES;

/// Fills in `git_settings` and `git_ignore`, unredacted, as git reads them in a shell with this environment.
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
    let has_settings = env.contains_key("GIT_CONFIG_GLOBAL")
        || [home.join(".gitconfig"), own_folder.join("config")]
            .iter()
            .any(|file| file.exists());
    let mut settings = if has_settings {
        list(&recording.workspace, env)
    } else {
        Vec::new()
    };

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

/// Asks git itself, since it alone knows which conditional includes apply in `folder`.
fn list(folder: &Path, env: &BTreeMap<String, String>) -> Vec<(String, String)> {
    let mut git = Command::new("git");
    git.args(["config", "--list", "--show-scope", "--null"])
        .current_dir(folder)
        .env_clear()
        .envs(env);
    let listing = git
        .stdin(Stdio::null())
        .output()
        .map(|output| output.stdout)
        .unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let fields: Vec<_> = listing.split('\0').collect();
    let global = fields.chunks_exact(2).filter(|pair| pair[0] == "global");
    // A name without a value is a switch that is on.
    let split = global.map(|pair| pair[1].split_once('\n').unwrap_or((pair[1], "true")));
    split
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect()
}
