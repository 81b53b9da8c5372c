//! Aliases, and commands that were typed in zsh or fish. A translation is only a proposal: a replay
//! decides.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use recorder::{DefinitionKind, Recording, Shell};
use regex::{Captures, Regex};

use crate::program::{Assets, Step};
use crate::shell::{Line, Splice, parse, quote};
use crate::table::{Role, look_up};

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
    let compiled =
        |pattern: &str| Regex::new(&pattern.replace("START", r"((?:^|[;\n]|&&|\|\||\bdo)\s*)"));
    FISH.iter()
        .map(|(pattern, bash)| (compiled(pattern).expect("a test uses each"), *bash))
        .collect()
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\$?\("#).expect("the pattern is valid")
});
static END: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([;\n]\s*)end\b").expect("the pattern is valid"));

/// `typed` as bash, with its aliases expanded.
pub(super) fn to_bash(typed: &str, step: &recorder::Step, recording: &Recording) -> Line {
    let line = expand_aliases(
        Line::new(translated(typed, recording.shell)),
        step,
        recording.shell,
    );
    let line = line.spliced(verb_aliases(&line, recording));
    // Unlike bash, zsh and fish never split a variable's value into words.
    if recording.shell == Shell::Bash {
        line
    } else {
        line.spliced(with_quoted_variables(&line))
    }
}

/// The splices that put quotes around each variable in the arguments and redirections of `line`.
pub fn with_quoted_variables(line: &Line) -> Vec<Splice> {
    // A test in double brackets splits nothing, and quotes would make its patterns plain text.
    let calls = line
        .parsed
        .calls
        .iter()
        .filter(|call| call.program() != "[[");
    let words = calls.flat_map(|call| {
        call.arguments()
            .iter()
            .chain(call.redirects.iter().map(|redirect| &redirect.target))
    });
    let is_part = |word: &&crate::shell::Word| !word.pieces.is_empty();
    let ranges = words.flat_map(|word| {
        word.bare_variables.iter().chain(
            Some(word)
                .filter(is_part)
                .into_iter()
                .flat_map(|word| &word.bare_substitutions),
        )
    });
    let is_number = |text: &str| ["$?", "$#", "$$", "$!"].contains(&text);
    let ranges = ranges.filter(|range| !is_number(&line.text[(*range).clone()]));
    ranges
        .flat_map(|range| [range.start, range.end])
        .map(|at| (at..at, "\"".to_owned()))
        .collect()
}

/// A program's own aliases for its verbs, as git has them in the person's settings.
fn verb_aliases(line: &Line, recording: &Recording) -> Vec<Splice> {
    let expansion = |known: crate::table::Known| {
        let verb = known
            .call
            .words
            .get(1)
            .filter(|_| known.call.program() == "git")?;
        let (_, text) = recording
            .git_settings
            .iter()
            .rfind(|(name, _)| name.strip_prefix("alias.") == Some(&verb.text))?;
        // One that begins with `!` is a script, which gets the arguments in a way of its own.
        Some((
            verb.range.clone(),
            if text.starts_with('!') {
                format!(
                    "-c {} {}",
                    quote(&format!("alias.{}={text}", verb.text)),
                    verb.text
                )
            } else {
                common::shell::join(shlex::split(text)?)
            },
        ))
    };
    line.parsed
        .calls
        .iter()
        .map(look_up)
        .filter_map(expansion)
        .collect()
}

fn translated(typed: &str, shell: Shell) -> String {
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
    let text = END
        .replace_all(&text, "${1}done")
        .replace("; do  ", "; do ");
    text.split('\0')
        .zip(quoted.iter().map(String::as_str).chain([""]))
        .flat_map(|(bare, quoted)| [bare, quoted])
        .collect()
}

/// As in the shell, an alias is not expanded inside its own expansion.
fn expand_aliases(mut line: Line, step: &recorder::Step, shell: Shell) -> Line {
    let mut expanded = BTreeSet::new();
    loop {
        let (mut splices, mut names) = (Vec::new(), BTreeSet::new());
        for (position, word) in line
            .parsed
            .calls
            .iter()
            .flat_map(|call| call.words.iter().enumerate())
        {
            let applies = |kind| {
                kind == DefinitionKind::GlobalAlias
                    || kind == DefinitionKind::Alias && position == 0
            };
            let mut aliases = step
                .definitions
                .iter()
                .filter(|definition| applies(definition.kind));
            if let Some(alias) = aliases
                .find(|alias| alias.name == line.source(word) && !expanded.contains(&alias.name))
            {
                // Colour that depends on a terminal is for people, and most rc files alias it in.
                let text = translated(&alias.text, shell).replace(" --color=auto", "");
                splices.push((word.range.clone(), text.trim_end().to_owned()));
                names.insert(&alias.name);
            }
        }
        if splices.is_empty() {
            return line;
        }
        expanded.extend(names);
        line = line.spliced(splices);
    }
}

/// Gives `step` the form that runs in its own shell. That is its only form if bash cannot read it,
/// or would read it as something else on other data.
pub(super) fn offer_own_shell(
    step: &mut Step,
    typed: &str,
    recorded: &recorder::Step,
    shell: Shell,
    variables: &[String],
) {
    let sets_state = step.evidence.moves() || !step.line().parsed.sets.is_empty();
    if sets_state && step.line().parsed.valid {
        return;
    }
    let definitions =
        recorded
            .definitions
            .iter()
            .map(|definition| match (definition.kind, shell) {
                (DefinitionKind::Function, _) => definition.text.clone(),
                (DefinitionKind::Alias, Shell::Fish) => {
                    format!("alias {} {}", definition.name, quote(&definition.text))
                }
                (DefinitionKind::GlobalAlias, _) => {
                    format!("alias -g {}={}", definition.name, quote(&definition.text))
                }
                (DefinitionKind::Alias, _) => {
                    format!("alias {}={}", definition.name, quote(&definition.text))
                }
            });
    // Zsh reads a whole `-c` argument before it runs any of it, which is too early for an alias.
    let late = shell == Shell::Zsh
        && recorded
            .definitions
            .iter()
            .any(|definition| definition.kind != DefinitionKind::Function);
    let source: Vec<String> = definitions
        .chain([if late {
            format!("eval {}", quote(typed))
        } else {
            typed.to_owned()
        }])
        .collect();
    let used: BTreeSet<&String> = variables
        .iter()
        .filter(|name| typed.contains(&format!("${name}")) || typed.contains(&format!("{{{name}")))
        .collect();
    let passed: String = used
        .iter()
        .map(|name| format!("{name}=\"${name}\" "))
        .collect();
    let options = if shell == Shell::Fish {
        "--no-config"
    } else {
        "-f --extended-glob"
    };
    let native = Line::new(format!(
        "{passed}{shell} {options} -c {}",
        quote(&source.join("\n"))
    ));
    let mut functions = recorded
        .definitions
        .iter()
        .filter(|definition| definition.kind == DefinitionKind::Function);
    let only_looks =
        step.known().all(|known| known.rule.role <= Role::Look) && !step.leaves_a_trace();
    let is_foreign = !only_looks
        && (typed.contains("**") || functions.any(|function| !parse(&function.text).valid));
    if step.line().parsed.valid && !is_foreign {
        step.fallback = Some((native, Assets::new()));
    } else {
        step.command = native;
        step.functions = Vec::new();
    }
}
