//! Whether the files, flags, programs and addresses that a text names are in the recording or the draft.
//!
//! What the person typed is trusted further than what was shown to them. An output may be quoted, but whoever
//! wrote it cannot put a command, a program, an address or a path outside the workspace into the skill by it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::prose::Brief;
use crate::table::TABLE;
use model::fit::excerpt;

pub(super) const STANDARD_FLAGS: [&str; 6] =
    ["--help", "--dry-run", "--json", "--yes", "--step", "--from"];
const DRAFT: &str = "bash SKILL.md scripts/run.sh assets/ references/ tests/cases.yaml";

/// Words of ASCII only, since Chinese and Japanese set a file's name in a sentence without spaces.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"[a-z]+://[!-~]+|(?-u:[\w*~./-])+"));
static FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(~|\.{0,2})/[\w.]|[\w*]/$|[\w*]{2}\.[a-z][a-z0-9]{0,7}$|/[\w*]\.[a-z]+$|^\*\.\w")
});
static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"^--[a-zA-Z][\w-]*$|^-[a-zA-Z]{1,3}$"));
/// Stands for any name in a path: `*`, or a word in capitals.
static WILDCARD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\*+|\b[A-Z][A-Z_]+\b"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

pub(super) struct Facts {
    /// Commands, the goal, notes, and the paths, programs and variables of the script.
    typed: String,
    /// Outputs and the contents of files.
    shown: String,
    /// The flags of the parameters, as they are named now.
    flags: BTreeSet<String>,
    steps: usize,
}

impl Facts {
    pub fn new(brief: &Brief) -> Self {
        let mut typed = vec![DRAFT, &brief.goal];
        let mut shown = Vec::new();
        for step in &brief.steps {
            typed.extend(
                step.changed
                    .iter()
                    .chain([&step.command])
                    .map(String::as_str),
            );
            shown.push(step.output.as_str());
        }
        for failure in &brief.failures {
            typed.extend([failure.command.as_str(), &failure.cure]);
            shown.push(&failure.output);
        }
        for (path, content) in brief.inputs.iter().chain(&brief.outputs) {
            typed.push(path);
            shown.push(content);
        }
        typed.extend(
            brief
                .notes
                .iter()
                .chain(&brief.tools)
                .chain(&brief.variables)
                .map(String::as_str),
        );
        typed.extend(
            brief
                .parameters
                .iter()
                .map(|parameter| parameter.recorded.as_str())
                .chain(STANDARD_FLAGS),
        );
        let flags = brief
            .parameters
            .iter()
            .map(|parameter| parameter.flag.clone())
            .collect();
        Self {
            typed: spaced(&typed),
            shown: spaced(&shown),
            flags,
            steps: brief.steps.len(),
        }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.contains(flag)
    }

    pub fn rename_flag(&mut self, old: &str, new: &str) {
        self.flags.remove(old);
        self.flags.insert(new.to_owned());
    }

    /// The error reads on from the name of the field that holds `text`.
    pub fn check(&self, text: &str) -> Result<(), String> {
        if text.matches('`').count() % 2 == 1 {
            return Err("has a backtick without its partner".to_owned());
        }
        let unknown_word = words(text).find(|word| !self.allows_word(word));
        let unknown_code = || {
            text.split('`')
                .skip(1)
                .step_by(2)
                .find(|code| !self.allows_code(code.trim()))
        };
        match unknown_word.or_else(unknown_code) {
            Some(unknown) => Err(format!(
                "names `{}`, which is not in the recording's commands",
                excerpt(unknown, 60)
            )),
            None => Ok(()),
        }
    }

    /// Small models make up amounts ("the first 5 lines"). Outside code, any but 0 and 1 must be in the recording.
    pub fn check_numbers(&self, text: &str) -> Result<(), String> {
        let mut numbers = text
            .split('`')
            .step_by(2)
            .flat_map(words)
            .filter(|word| word.parse::<u64>().is_ok_and(|n| n > 1));
        let is_known = |number: &str| {
            let mut known = [&self.typed, &self.shown]
                .into_iter()
                .flat_map(|text| text.split(|c: char| !c.is_ascii_digit()));
            known.any(|known| known == number)
                || number.parse().is_ok_and(|step: usize| step <= self.steps)
        };
        numbers
            .find(|number| !is_known(number))
            .map_or(Ok(()), |number| {
                Err(format!(
                    "has the number {number}, which is not in the recording"
                ))
            })
    }

    fn allows_word(&self, word: &str) -> bool {
        let leaves_workspace =
            word.starts_with(['/', '~']) && FILE.is_match(word) || word.starts_with("../");
        if word.contains("://") || word.starts_with("www.") || leaves_workspace {
            holds(&self.typed, word.trim_end_matches('/')) || self.fits(word)
        } else if is_program(word) {
            holds(&self.typed, word) || holds(&self.typed, &format!("{word}3"))
        } else if FLAG.is_match(word) {
            self.has_flag(word) || self.is_anywhere(word) || self.is_in_a_cluster(word)
        } else {
            !FILE.is_match(word)
                || self.is_anywhere(word.trim_start_matches("./").trim_end_matches('/'))
                || self.fits(word)
        }
    }

    /// Code must be copied from the recording, unless it is a lone value or one of the script's flags with a value.
    fn allows_code(&self, code: &str) -> bool {
        let mut parts = code.split_whitespace();
        let Some(first) = parts.next() else {
            return true;
        };
        if holds(&self.typed, code.trim_start_matches("./")) {
            return true;
        }
        if code.contains(['|', ';', '&', '>', '<']) && code.chars().count() > 1 || is_program(first)
        {
            return false;
        }
        // Files and flags were judged as words. Any other lower-case word could be a program.
        let is_value = !first.starts_with(|c: char| c.is_ascii_lowercase()) || FILE.is_match(first);
        match parts.count() {
            0 if is_value && !first.starts_with("./") => true,
            0 if holds(&self.typed.to_lowercase(), first) => true,
            1 if self.has_flag(first) => true,
            _ => holds(&self.shown, code) && !first.contains('/'),
        }
    }

    fn is_anywhere(&self, word: &str) -> bool {
        holds(&self.typed, word) || holds(&self.shown, word)
    }

    /// `-n` is in `sort -rn`, and `-F` in `awk -F,`.
    fn is_in_a_cluster(&self, flag: &str) -> bool {
        let is_cluster = |word: &&str| word.starts_with('-') && !word.starts_with("--");
        flag.len() == 2
            && words(&self.typed)
                .filter(is_cluster)
                .any(|cluster| cluster.contains(&flag[1..]))
    }

    /// Whether `path` has a wildcard and a known path fits it.
    fn fits(&self, path: &str) -> bool {
        let parts: Vec<_> = WILDCARD.split(path).map(regex::escape).collect();
        let whole = || Regex::new(&format!("(^|/){}$", parts.join("[^/]+")));
        parts.len() > 1
            && whole().is_ok_and(|whole| words(&self.typed).any(|known| whole.is_match(known)))
    }
}

fn is_program(word: &str) -> bool {
    TABLE
        .unmistakable_programs
        .iter()
        .any(|program| program == word)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    WORD.find_iter(text).map(|word| {
        word.as_str()
            .trim_end_matches(['.', ',', ')', '`', '"', '\''])
    })
}

/// One line for each text, spaced as a model's text is once it was checked.
fn spaced(texts: &[&str]) -> String {
    texts
        .iter()
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
        .collect()
}

/// Whether `part` is in `text`, and not as a piece of a longer word.
fn holds(text: &str, part: &str) -> bool {
    let joins = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    text.match_indices(part).any(|(at, _)| {
        let cuts_start = part.starts_with(joins) && text[..at].ends_with(joins);
        let cuts_end = part.ends_with(joins) && text[at + part.len()..].starts_with(joins);
        !cuts_start && !cuts_end
    })
}
