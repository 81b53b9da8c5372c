//! What the shell knows and a script would not: its variables, aliases and rc functions.

use std::collections::{BTreeMap, BTreeSet};

use super::calls::OWN;
use super::channel::{Call, Message};
use crate::tables::TABLES;
use crate::words::{self, Simple};
use crate::{Definition, DefinitionKind, Shell};

/// Enough for a version manager's web of functions.
const MOST_DEFINITIONS: usize = 300;

pub(super) struct Scope {
    shell: Shell,
    /// The last known value of each variable that is exported or that a command mentioned. Not
    /// redacted.
    pub(super) variables: BTreeMap<String, String>,
    /// Each variable's text in the shell's last listing of those that are exported.
    listed: BTreeMap<String, String>,
    /// How the environment has changed since [`Self::take_exported`].
    exported: BTreeMap<String, Option<String>>,
    /// The functions at the first prompt. Any other was defined by a step, which a script can
    /// repeat.
    rc_functions: BTreeSet<String>,
    /// What the hooks put in front of `PATH`. It is no part of the user's environment.
    shims: Option<String>,
}

impl Scope {
    pub(super) fn new(shell: Shell, shims: Option<String>) -> Self {
        Self {
            shell,
            variables: BTreeMap::new(),
            listed: BTreeMap::new(),
            exported: BTreeMap::new(),
            rc_functions: BTreeSet::new(),
            shims,
        }
    }

    pub(super) fn note_functions(&mut self, hello: &Message) {
        let listing = hello.text("functions");
        let names = listing.lines().filter_map(|line| line.rsplit(' ').next());
        self.rc_functions = names
            .filter(|name| !name.starts_with("__skillrec"))
            .map(str::to_owned)
            .collect();
    }

    /// Gives the values of `names`, and of each exported variable that is new or changed.
    pub(super) fn refresh(
        &mut self,
        message: &Message,
        mut names: BTreeSet<String>,
        call: &mut Call,
    ) -> BTreeMap<String, String> {
        let mut changed = Vec::new();
        if let Some(listing) = message.get("exported") {
            let before = std::mem::replace(&mut self.listed, split_listing(&listing, self.shell));
            let all = before.keys().chain(self.listed.keys());
            changed.extend(
                all.filter(|name| before.get(*name) != self.listed.get(*name))
                    .cloned(),
            );
            names.extend(
                changed
                    .iter()
                    .filter(|name| self.listed.contains_key(*name))
                    .cloned(),
            );
        }
        let answers = call.ask(names.iter().map(|name| format!("variable:{name}")));
        let without_shims = |value: String| {
            self.shims
                .iter()
                .fold(value, |value, shims| value.replace(shims, ""))
        };
        let value = |name: String| {
            answers
                .get(&format!("variable:{name}"))
                .map(|value| (name, without_shims(value)))
        };
        let values: BTreeMap<_, _> = names.into_iter().filter_map(value).collect();
        self.variables.extend(values.clone());
        for name in changed.into_iter().filter(|name| !is_bookkeeping(name)) {
            let value = values
                .get(&name)
                .filter(|_| self.listed.contains_key(&name));
            self.exported.insert(name, value.cloned());
        }
        values
    }

    /// How the environment has changed since the last call. `None` is a variable that is no longer
    /// exported.
    pub(super) fn take_exported(&mut self) -> BTreeMap<String, Option<String>> {
        std::mem::take(&mut self.exported)
    }

    /// The aliases and rc functions that `commands` use, directly or through each other.
    pub(super) fn definitions(
        &self,
        commands: &[Simple],
        start: &Message,
        call: &mut Call,
    ) -> Vec<Definition> {
        let global_aliases = start.text("global-aliases");
        let global_in = |commands: &[Simple]| -> BTreeSet<String> {
            let words = commands.iter().flat_map(Simple::words);
            words
                .filter(|word| global_aliases.split_whitespace().any(|name| name == *word))
                .cloned()
                .collect()
        };
        let (mut found, mut asked) = (Vec::<Definition>::new(), BTreeSet::new());
        let (mut names, mut globals) = (callable(commands), global_in(commands));
        while found.len() < MOST_DEFINITIONS {
            names.retain(|name| asked.insert(name.clone()));
            globals.retain(|name| asked.insert(request(DefinitionKind::GlobalAlias, name)));
            // In fish an alias is a function.
            let aliases = names
                .iter()
                .filter(|_| self.shell != Shell::Fish)
                .map(|name| (DefinitionKind::Alias, name));
            let functions = names
                .intersection(&self.rc_functions)
                .map(|name| (DefinitionKind::Function, name));
            let wanted: Vec<_> = aliases
                .chain(functions)
                .chain(
                    globals
                        .iter()
                        .map(|name| (DefinitionKind::GlobalAlias, name)),
                )
                .collect();
            let answers = call.ask(wanted.iter().map(|(kind, name)| request(*kind, name)));
            let new: Vec<_> = wanted
                .into_iter()
                .filter_map(|(kind, name)| self.definition(kind, name, &answers))
                .collect();
            if new.is_empty() {
                break;
            }
            let used: Vec<_> = new
                .iter()
                .flat_map(|definition| words::commands(&definition.text))
                .collect();
            names = callable(&used);
            globals = global_in(&used);
            found.extend(new);
        }
        found
    }

    fn definition(
        &self,
        kind: DefinitionKind,
        name: &str,
        answers: &Message,
    ) -> Option<Definition> {
        let answer = answers
            .get(&request(kind, name))
            .filter(|answer| !answer.is_empty())?;
        let text = match (kind, self.shell) {
            // bash prints `alias NAME='EXPANSION'`.
            (DefinitionKind::Alias, Shell::Bash) => {
                shlex::split(answer.split_once('=')?.1)?.pop()?
            }
            (DefinitionKind::Alias | DefinitionKind::GlobalAlias, _) => answer,
            (DefinitionKind::Function, _) => answer.trim_end().to_owned(),
        };
        Some(Definition {
            name: name.to_owned(),
            kind,
            text,
        })
    }
}

fn request(kind: DefinitionKind, name: &str) -> String {
    match kind {
        DefinitionKind::Alias => format!("alias:{name}"),
        DefinitionKind::GlobalAlias => format!("global:{name}"),
        DefinitionKind::Function => format!("function:{name}"),
    }
}

/// The words that could name an alias or a function, and are safe to put in a request.
fn callable(commands: &[Simple]) -> BTreeSet<String> {
    let is_plain = |word: &&String| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "_.:+-,@".contains(c))
    };
    commands
        .iter()
        .flat_map(|command| command.leaders.iter().chain([&command.program]))
        .filter(is_plain)
        .cloned()
        .collect()
}

fn is_bookkeeping(name: &str) -> bool {
    TABLES.shell_variables.matches(name) || TABLES.encoded_variables.matches(name)
}

/// Each variable's part of a listing of exported variables. In bash and zsh, a value may go on over
/// several lines.
fn split_listing(listing: &str, shell: Shell) -> BTreeMap<String, String> {
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in listing.lines() {
        let begins = shell == Shell::Fish
            || ["declare -", "export ", "typeset "]
                .iter()
                .any(|word| line.starts_with(word));
        match (exported_name(line).filter(|_| begins), entries.last_mut()) {
            (Some(name), _) => entries.push((name.to_owned(), line.to_owned())),
            (None, Some((_, text))) if !begins => text.extend(["\n", line]),
            (None, _) => {}
        }
    }
    entries.into_iter().collect()
}

/// The name in `declare -x NAME="…"` (bash), `export -T NAME name=…` (zsh) or `NAME …` (fish).
fn exported_name(line: &str) -> Option<&str> {
    let is_prefix =
        |word: &&str| ["declare", "export", "typeset"].contains(word) || word.starts_with('-');
    line.split([' ', '='])
        .find(|word| !is_prefix(word))
        .filter(|name| words::is_name(name) && *name != "_" && !name.starts_with(OWN))
}
