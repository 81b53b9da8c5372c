//! The settings that a replay must share with the recorded shell.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use super::channel::Message;
use super::launch::SESSION;
use crate::Recording;
use crate::tables::TABLES;

/// The options of bash that change what a wildcard matches.
const GLOB_OPTIONS: [&str; 5] = ["dotglob", "extglob", "globstar", "nocaseglob", "nullglob"];

/// Fills in what the shell said at its first prompt.
pub(super) fn describe(
    recording: &mut Recording,
    exported: BTreeMap<String, String>,
    hello: &Message,
) {
    recording.umask = u32::from_str_radix(hello.text("umask").trim(), 8).unwrap_or(0o022);
    let options = hello.text("options");
    let names = options
        .split_whitespace()
        .filter(|word| GLOB_OPTIONS.contains(word));
    recording.shell_options = names.map(str::to_owned).collect();
    describe_environment(recording, exported);
}

/// Fills in the variables, and what follows from them.
pub(crate) fn describe_environment(
    recording: &mut Recording,
    mut exported: BTreeMap<String, String>,
) {
    exported.remove(SESSION);
    let set = |name: &str| {
        exported
            .get(name)
            .filter(|value| !value.is_empty())
            .cloned()
    };
    recording.locale = ["LC_ALL", "LANG", "LC_CTYPE"]
        .into_iter()
        .find_map(set)
        .filter(|name| !is_missing(name, &exported))
        .unwrap_or_else(|| "C".into());
    recording.time_zone = set("TZ").unwrap_or_else(|| {
        jiff::tz::TimeZone::system()
            .iana_name()
            .unwrap_or("UTC")
            .into()
    });
    crate::git::global_settings(recording, &exported);
    exported.retain(|name, _| !TABLES.encoded_variables.matches(name));
    recording.env = exported;
}

/// Containers often name a locale that they lack. Programs then use `C`, and so must a replay on a
/// machine that has it.
fn is_missing(locale: &str, exported: &BTreeMap<String, String>) -> bool {
    let mut command = Command::new("locale");
    command.arg("charmap").env_clear().envs(exported);
    let output = command.env("LC_ALL", locale).stdin(Stdio::null()).output();
    output.is_ok_and(|output| output.status.success() && !output.stderr.is_empty())
}

/// This process's own, which can only be read by setting it.
pub(crate) fn own_umask() -> u32 {
    let umask = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    rustix::process::umask(umask);
    u32::from(umask.as_raw_mode() as u16)
}
