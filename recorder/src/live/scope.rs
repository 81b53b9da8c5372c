//! What the shell knows and a script would not: its variables, aliases and rc functions.

use std::collections::{BTreeMap, BTreeSet};

use super::channel::{Call, Message};
use super::words::{self, Simple};
use crate::{Definition, DefinitionKind, Shell};

/// Enough for a version manager's web of functions.
const MOST_DEFINITIONS: usize = 300;

pub(super) struct Scope {
    shell: Shell,
    /// The last known value of each variable that is exported or that a command mentioned. Not redacted.
    pub(super) variables: BTreeMap<String, String>,
    /// The lines of the shell's last listing of exported variables.
    exported: BTreeSet<String>,
    /// The functions at the first prompt. Any other was defined by a step, which a script can repeat.
    rc_functions: BTreeSet<String>,
}

impl Scope {
    pub(super) fn new(shell: Shell) -> Self {
        Self { shell, variables: BTreeMap::new(), exported: BTreeSet::new(), rc_functions: BTreeSet::new() }
    }

    pub(super) fn note_functions(&mut self, hello: &Message) {
        let listing = hello.text("functions");
        let names = listing.lines().filter_map(|line| line.rsplit(' ').next());
        self.rc_functions = names.filter(|name| !name.starts_with("__skillrec")).map(str::to_owned).collect();
    }

    /// Gives the values of `names`, and of each exported variable that is new or changed.
    pub(super) fn refresh(
        &mut self,
        message: &Message,
        mut names: BTreeSet<String>,
        call: &mut Call,
    ) -> BTreeMap<String, String> {
        if let Some(listing) = message.get("exported") {
            let lines: BTreeSet<_> = listing.lines().map(str::to_owned).collect();
            names.extend(lines.difference(&self.exported).filter_map(|line| exported_name(line)).map(str::to_owned));
            self.exported = lines;
        }
        let answers = call.ask(names.iter().map(|name| format!("variable:{name}")));
        let value = |name: String| answers.get(&format!("variable:{name}")).map(|value| (name, value));
        let values: BTreeMap<_, _> = names.into_iter().filter_map(value).collect();
        self.variables.extend(values.clone());
        values
    }

    /// The aliases and rc functions that `commands` use, directly or through each other.
    pub(super) fn definitions(&self, commands: &[Simple], call: &mut Call) -> Vec<Definition> {
        let (mut found, mut asked) = (Vec::<Definition>::new(), BTreeSet::new());
        let mut names = callable(commands);
        while found.len() < MOST_DEFINITIONS {
            names.retain(|name| asked.insert(name.clone()));
            // In fish an alias is a function.
            let aliases = names.iter().filter(|_| self.shell != Shell::Fish).map(|name| (DefinitionKind::Alias, name));
            let functions = names.intersection(&self.rc_functions).map(|name| (DefinitionKind::Function, name));
            let wanted: Vec<_> = aliases.chain(functions).collect();
            let answers = call.ask(wanted.iter().map(|(kind, name)| request(*kind, name)));
            let new: Vec<_> =
                wanted.into_iter().filter_map(|(kind, name)| self.definition(kind, name, &answers)).collect();
            if new.is_empty() {
                break;
            }
            names = new.iter().flat_map(|definition| callable(&words::commands(&definition.text))).collect();
            found.extend(new);
        }
        found
    }

    fn definition(&self, kind: DefinitionKind, name: &str, answers: &Message) -> Option<Definition> {
        let answer = answers.get(&request(kind, name)).filter(|answer| !answer.is_empty())?;
        let text = match (kind, self.shell) {
            // bash prints `alias NAME='EXPANSION'`.
            (DefinitionKind::Alias, Shell::Bash) => shlex::split(answer.split_once('=')?.1)?.pop()?,
            (DefinitionKind::Alias | DefinitionKind::GlobalAlias, _) => answer,
            (DefinitionKind::Function, _) => answer.trim_end().to_owned(),
        };
        Some(Definition { name: name.to_owned(), kind, text })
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
    let is_plain =
        |word: &&String| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_.:+-,@".contains(c));
    commands
        .iter()
        .flat_map(|command| command.leaders.iter().chain([&command.program]))
        .filter(is_plain)
        .cloned()
        .collect()
}

/// The name in `declare -x NAME="…"` (bash), `export -T NAME name=…` (zsh) or `NAME …` (fish).
fn exported_name(line: &str) -> Option<&str> {
    let is_prefix = |word: &&str| ["declare", "export", "typeset"].contains(word) || word.starts_with('-');
    line.split([' ', '=']).find(|word| !is_prefix(word)).filter(|name| words::is_name(name) && *name != "_")
}
