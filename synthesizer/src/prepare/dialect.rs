//! Aliases, and commands that were typed in zsh or fish. A translation is only a proposal: a replay decides.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use recorder::{DefinitionKind, Shell, Step};
use regex::{Captures, Regex};

use crate::action::{Action, Line};
use crate::shell::{parse, quote, splice};

/// Each pattern of fish, and its bash. `START` is where a command can begin.
const FISH: [(&str, &str); 8] = [
    (r"[;\n]\s*and\s", " && "),
    (r"[;\n]\s*or\s", " || "),
    (r"START(?:not)\s", "${1}! "),
    (r"START(for\s[^;\n]*|while\s[^;\n]*)[;\n]", "${1}${2}; do "),
    (r"STARTset\s+-e\s", "${1}unset "),
    (r"STARTset\s+-[gU]?x[gU]?\s+(\w+)\s+", "${1}export ${2}="),
    (r"STARTset\s+(?:-[glU]\s+)?(\w+)\s+", "${1}${2}="),
    (r"\$status\b", "$$?"),
];

static FISH_PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let compiled = |pattern: &str| Regex::new(&pattern.replace("START", r"((?:^|[;\n]|&&|\|\||\bdo)\s*)"));
    FISH.iter().map(|(pattern, bash)| (compiled(pattern).expect("a test uses each"), *bash)).collect()
});
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$?\("#).expect("the pattern is valid"));
static END: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([;\n]\s*)end\b").expect("the pattern is valid"));

pub(super) fn to_bash(typed: &str, shell: Shell) -> String {
    if shell != Shell::Fish {
        return typed.to_owned();
    }
    // Quoted text is set aside, so that no pattern applies inside it.
    let mut quoted = Vec::new();
    let mut text = QUOTED
        .replace_all(typed, |found: &Captures| match &found[0] {
            "(" | "$(" => "$(".to_owned(),
            other => {
                quoted.push(other.to_owned());
                "\0".to_owned()
            }
        })
        .into_owned();
    for (pattern, bash) in FISH_PATTERNS.iter() {
        text = pattern.replace_all(&text, *bash).into_owned();
    }
    let text = END.replace_all(&text, "${1}done").replace("; do  ", "; do ");
    text.split('\0')
        .zip(quoted.iter().map(String::as_str).chain([""]))
        .flat_map(|(bare, quoted)| [bare, quoted])
        .collect()
}

/// As in the shell, an alias is not expanded inside its own expansion.
pub(super) fn expand_aliases(mut line: Line, step: &Step, shell: Shell) -> Line {
    let mut expanded = BTreeSet::new();
    loop {
        let mut edits = Vec::new();
        let mut names = BTreeSet::new();
        for word in line.parsed.calls.iter().filter_map(|call| call.words.first()) {
            let written = &line.text[word.range.clone()];
            let mut aliases = step.definitions.iter().filter(|definition| definition.kind == DefinitionKind::Alias);
            if let Some(alias) = aliases.find(|alias| alias.name == written && !expanded.contains(&alias.name)) {
                // Colour that depends on a terminal is for people, and most rc files alias it in.
                edits.push((
                    word.range.clone(),
                    to_bash(&alias.text, shell).replace(" --color=auto", "").trim_end().to_owned(),
                ));
                names.insert(&alias.name);
            }
        }
        if edits.is_empty() {
            return line;
        }
        expanded.extend(names);
        line = Line::new(splice(&line.text, edits));
    }
}

/// Gives `action` the form that runs in its own shell. That is its only form if bash cannot read it, or would
/// read it as something else on other data.
pub(super) fn offer_native(action: &mut Action, typed: &str, step: &Step, shell: Shell, variables: &[String]) {
    let sets_state = action.moves() || !action.line.parsed.sets.is_empty();
    if sets_state && action.line.parsed.valid {
        return;
    }
    let definitions = step.definitions.iter().map(|definition| match (definition.kind, shell) {
        (DefinitionKind::Function, _) => definition.text.clone(),
        (DefinitionKind::Alias, Shell::Fish) => format!("alias {} {}", definition.name, quote(&definition.text)),
        (DefinitionKind::GlobalAlias, _) => format!("alias -g {}={}", definition.name, quote(&definition.text)),
        (DefinitionKind::Alias, _) => format!("alias {}={}", definition.name, quote(&definition.text)),
    });
    // Zsh reads a whole `-c` argument before it runs any of it, which is too early for an alias.
    let late =
        shell == Shell::Zsh && step.definitions.iter().any(|definition| definition.kind == DefinitionKind::Alias);
    let source: Vec<String> =
        definitions.chain([if late { format!("eval {}", quote(typed)) } else { typed.to_owned() }]).collect();
    let used: BTreeSet<&String> = variables
        .iter()
        .filter(|name| typed.contains(&format!("${name}")) || typed.contains(&format!("{{{name}")))
        .collect();
    let passed: String = used.iter().map(|name| format!("{name}=\"${name}\" ")).collect();
    let options = if shell == Shell::Fish { "--no-config" } else { "-f -o extendedglob" };
    let native = Line::new(format!("{passed}{shell} {options} -c {}", quote(&source.join("\n"))));
    let mut functions = step.definitions.iter().filter(|definition| definition.kind == DefinitionKind::Function);
    let only_looks =
        action.line.known().all(|known| known.rule.role <= crate::programs::Role::Look) && !action.leaves_a_trace();
    let foreign = !only_looks && (typed.contains("**") || functions.any(|function| !parse(&function.text).valid));
    if action.line.parsed.valid && !foreign {
        action.native = Some(native);
    } else {
        action.line = native;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_fish_becomes_bash_and_quoted_text_stays() {
        for (fish, bash) in [
            (
                "for f in *.txt; echo (basename $f) '(a); end'; end > n",
                "for f in *.txt; do echo $(basename $f) '(a); end'; done > n",
            ),
            ("set -gx A (date); and not test -f x; or echo $status", "export A=$(date) && ! test -f x || echo $?"),
            ("set name 'a b'; set -e other", "name='a b'; unset other"),
        ] {
            assert_eq!(to_bash(fish, Shell::Fish), bash);
        }
    }
}
