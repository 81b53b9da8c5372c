//! Where the files to read are.

use std::path::{Path, PathBuf};

/// `path` itself, or the files below it in order. Hidden folders are passed over, but a history is
/// a hidden file.
pub fn files_in(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path.to_owned()];
    }
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !name.starts_with('.')
            || (name.contains("hist") && !entry.file_type().is_dir())
    };
    let entries = walkdir::WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted);
    // What cannot be listed is passed on, so that the attempt to read it says why.
    let found = entries.filter_map(|entry| match entry {
        Ok(entry) => Some(entry.into_path()).filter(|path| path.is_file()),
        Err(error) => error.path().map(Path::to_owned),
    });
    found.collect()
}

/// The histories and agents' transcripts of the user whose home folder this is.
pub fn own_files(home: &Path) -> Vec<PathBuf> {
    let folder = |variable: &str, usual: &str| {
        std::env::var_os(variable)
            .filter(|set| !set.is_empty())
            .map_or_else(|| home.join(usual), PathBuf::from)
    };
    let data = folder("XDG_DATA_HOME", ".local/share");
    let zsh = folder("ZDOTDIR", "");
    let atuin = data.join("atuin/history.db");
    // Atuin holds what the shells' own files do.
    let mut files = if atuin.is_file() {
        vec![atuin]
    } else {
        let of_zsh = [".zsh_history", ".zhistory", ".histfile"].map(|name| zsh.join(name));
        [
            folder("HISTFILE", ".bash_history"),
            home.join(".bash_history"),
            data.join("fish/fish_history"),
        ]
        .into_iter()
        .chain(of_zsh)
        .collect()
    };
    for transcripts in [
        folder("CLAUDE_CONFIG_DIR", ".claude").join("projects"),
        folder("CODEX_HOME", ".codex").join("sessions"),
    ] {
        files.extend(
            files_in(&transcripts)
                .into_iter()
                .filter(|file| file.to_string_lossy().contains(".jsonl")),
        );
    }
    let mut seen = std::collections::BTreeSet::new();
    files.retain(|file| file.is_file() && seen.insert(file.canonicalize().ok()));
    files
}
