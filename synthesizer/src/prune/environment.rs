//! Which of the person's environment variables and secrets the actions need.

use std::collections::BTreeMap;

use super::search::{Replayed, Space, Steps, search};
use crate::Result;
use crate::action::Action;
use crate::lab::{Conditions, Lab};

/// Variables that a replay sets for itself.
const OWN: [&str; 13] =
    ["PATH", "HOME", "PWD", "OLDPWD", "SHLVL", "_", "TMPDIR", "TZ", "LANG", "PAGER", "EDITOR", "VISUAL", "PS1"];
const OWN_PREFIXES: [&str; 8] = ["SKILLREC", "LC_", "XDG_", "SSH_", "BASH", "TERM", "TMUX", "DBUS_"];
/// Variables that every machine has a value of its own for, which a script must not default.
const PERSONAL: [&str; 4] = ["USER", "LOGNAME", "HOSTNAME", "SHELL"];

fn recorded<'a>(lab: &Lab<'a>) -> impl Iterator<Item = (String, String)> + use<'a> {
    let is_own = |name: &str| OWN.contains(&name) || OWN_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    lab.recording
        .env
        .iter()
        .filter(move |(name, _)| !is_own(name) && is_name(name))
        .map(|(name, value)| (name.clone(), value.clone()))
}

fn is_named<'a>(name: &str, actions: impl IntoIterator<Item = &'a Action>) -> bool {
    actions.into_iter().any(|action| action.line.parsed.uses.contains(name))
}

/// Gives replays the secrets' dummies, the recorded `PATH`, and each variable that an action expands.
pub(super) fn supply_named(lab: &mut Lab, actions: &[Action]) {
    let named: Vec<_> = recorded(lab).filter(|(name, _)| is_named(name, actions)).collect();
    let secrets = lab.recording.secrets.iter().map(|secret| (secret.variable.clone(), secret.dummy.clone()));
    let path = lab.recording.env.get_key_value("PATH").map(|(name, value)| (name.clone(), value.clone()));
    lab.suite.env.extend(named.into_iter().chain(secrets).chain(path));
}

/// Gives replays all that was exported. False if they had it already.
pub(super) fn supply_all(lab: &mut Lab) -> bool {
    let count = lab.suite.env.len();
    for (name, value) in recorded(lab) {
        lab.suite.env.entry(name).or_insert(value);
    }
    lab.suite.env.len() > count
}

/// Takes away each variable that the kept actions do as well without. The script supplies the others, or asks for them.
pub(super) fn keep_needed(lab: &mut Lab, actions: &[Action], kept: &Steps) -> Result<()> {
    let all: Vec<(String, String)> = lab.suite.env.clone().into_iter().collect();
    let listed = || kept.iter().map(|&at| &actions[at]);
    let only = |steps: &Steps| steps.iter().map(|&at| all[at].clone()).collect::<BTreeMap<_, _>>();
    let fixed: Steps = (0..all.len()).filter(|&at| all[at].0 == "PATH" || is_named(&all[at].0, listed())).collect();
    let space = Space { working: (0..all.len()).collect(), proposal: fixed.clone(), fixed, groups: Vec::new() };
    let mut failing = None;
    let found = search(&space, |steps| -> Result<Replayed> {
        let trial = lab.run(listed(), &Conditions { env: Some(only(steps)), ..Conditions::default() })?;
        if !trial.failed.is_empty() && failing.is_none() {
            failing = Some(lab.run(listed(), &Conditions::default())?.failed);
        }
        let same =
            lab.mismatches(&trial).is_empty() && (trial.failed.is_empty() || failing.as_ref() == Some(&trial.failed));
        Ok(if same { Replayed::Same(Steps::new()) } else { Replayed::Differs })
    })?;
    lab.suite.env = only(&found.kept);
    let has_secret = |value: &str| lab.recording.secrets.iter().any(|secret| value.contains(&secret.dummy));
    let defaults = lab
        .suite
        .env
        .iter()
        .filter(|(name, value)| *name != "PATH" && !PERSONAL.contains(&name.as_str()) && !has_secret(value));
    lab.prelude.defaults = defaults.map(|(name, value)| (name.clone(), value.clone())).collect();
    Ok(())
}
