//! Whether two skills do much the same, judged by their commands and by their titles.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use skill::manifest::Manifest;
use skill::{Document, Files, SKILL_FILE};
use unicode_width::UnicodeWidthChar;

/// The least likeness of near-duplicates. The same commands reach it alone; the same title does
/// not.
const NEAR: f32 = 0.58;
const COMMANDS_WEIGHT: f32 = 0.65;
/// How many groups one feature leads to, so that a common one such as `sort` costs no more than a
/// rare one.
const MOST_CANDIDATES: usize = 16;
/// A file with one of these endings is a program, so its name tells the task.
const PROGRAMS: [&str; 8] = ["sh", "py", "js", "ts", "rb", "pl", "awk", "sql"];
const FILLERS: [&str; 10] = [
    "the", "and", "for", "from", "with", "into", "per", "each", "all", "its",
];

#[derive(Debug, Clone, Default)]
pub(crate) struct Fingerprint {
    /// Each program, and each program with each of its words.
    commands: BTreeSet<String>,
    words: BTreeSet<String>,
}

impl Fingerprint {
    /// `recorded` are the kept commands of a draft's report, which serve where there is no
    /// manifest.
    pub(crate) fn of(files: &Files, recorded: &[&str]) -> Self {
        let Ok(document) = Document::parse(&files.text(SKILL_FILE).unwrap_or_default()) else {
            return Self::default();
        };
        let manifest = Manifest::of(files).ok().flatten().unwrap_or_default();
        let mut code = manifest.commands();
        if code.is_empty() {
            code.extend(recorded);
        }
        if code.is_empty() {
            // A skill from elsewhere has its commands in code blocks, each of which opens with its
            // language.
            code.extend(
                document
                    .body
                    .split("```")
                    .skip(1)
                    .step_by(2)
                    .filter_map(|block| Some(block.split_once('\n')?.1)),
            );
        }
        // The rest of a description follows a pattern that all drafts share.
        let description = &document.front.description;
        Self::new(
            description
                .split(". ")
                .next()
                .and_then(|it| it.split('。').next())
                .unwrap_or_default(),
            &code.join("\n"),
        )
    }

    pub(crate) fn new(title: &str, code: &str) -> Self {
        let mut commands = BTreeSet::new();
        for command in code
            .split(['\n', '|', ';', '&'])
            .filter(|command| !command.trim_start().starts_with('#'))
        {
            let is_part = |c: char| c.is_alphanumeric() || "-_./$*".contains(c);
            let mut words = command
                .split(|c| !is_part(c))
                .filter(|word| !word.is_empty());
            let Some(program) = words.next() else {
                continue;
            };
            commands.insert(program.to_owned());
            commands.extend(
                words
                    .filter(|word| !varies(word))
                    .map(|word| format!("{program} {word}")),
            );
        }
        Self {
            commands,
            words: stems(title),
        }
    }

    /// From 0 to 1.
    fn likeness(&self, other: &Self) -> f32 {
        let words = shared(&self.words, &other.words);
        if self.commands.is_empty() || other.commands.is_empty() {
            return words;
        }
        // Sharing a bare `make` or `cp` says little, so it needs some of the title too.
        let is_slight = self.commands.len().min(other.commands.len()) < 4;
        let weight = if is_slight { 0.5 } else { COMMANDS_WEIGHT };
        weight * shared(&self.commands, &other.commands) + (1.0 - weight) * words
    }

    fn features(&self) -> impl Iterator<Item = &String> {
        self.commands.iter().chain(&self.words)
    }
}

/// The start of each telling word. Scripts without spaces give each pair of neighbouring letters.
pub(crate) fn stems(title: &str) -> BTreeSet<String> {
    let mut stems = BTreeSet::new();
    for word in title
        .to_lowercase()
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
    {
        if word.chars().any(|letter| letter.width() == Some(2)) {
            stems.extend(
                word.chars()
                    .zip(word.chars().skip(1))
                    .map(|(a, b)| String::from_iter([a, b])),
            );
        } else if word.len() > 2 && !varies(word) && !FILLERS.contains(&word) {
            stems.insert(word.trim_end_matches('s').chars().take(5).collect());
        }
    }
    stems
}

/// Whether a word is what differs between two runs of one task: a variable, a number or a data
/// file.
pub(crate) fn varies(word: &str) -> bool {
    match Path::new(word)
        .extension()
        .and_then(|ending| ending.to_str())
        .filter(|ending| !ending.is_empty())
    {
        Some(ending) => !PROGRAMS.contains(&ending),
        // `$2` is a column or an argument, which is part of the task.
        None if word.starts_with('$') => word[1..].parse::<u8>().is_err(),
        None => !word.chars().any(char::is_alphabetic),
    }
}

fn shared(a: &BTreeSet<String>, b: &BTreeSet<String>) -> f32 {
    2.0 * a.intersection(b).count() as f32 / (a.len() + b.len()).max(1) as f32
}

/// A newcomer is compared with each group's founder alone, so that small differences do not chain
/// unlike tasks.
#[derive(Default)]
pub(crate) struct Groups {
    founders: HashMap<usize, Fingerprint>,
    by_feature: HashMap<String, Vec<usize>>,
}

impl Groups {
    pub(crate) fn found(&mut self, id: usize, fingerprint: Fingerprint) {
        fingerprint
            .features()
            .for_each(|feature| self.by_feature.entry(feature.clone()).or_default().push(id));
        self.founders.insert(id, fingerprint);
    }

    pub(crate) fn nearest(&self, fingerprint: &Fingerprint) -> Option<usize> {
        let lists = fingerprint
            .features()
            .filter_map(|feature| self.by_feature.get(feature));
        let candidates: BTreeSet<usize> = lists
            .flat_map(|list| list.iter().take(MOST_CANDIDATES))
            .copied()
            .collect();
        let scored = candidates
            .into_iter()
            .rev()
            .map(|id| (id, self.founders[&id].likeness(fingerprint)));
        scored
            .filter(|(_, likeness)| *likeness >= NEAR)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(id, _)| id)
    }

    /// The founder of the group that `id` joins, which is itself if none is near.
    pub(crate) fn join(&mut self, id: usize, fingerprint: &Fingerprint) -> usize {
        self.nearest(fingerprint).unwrap_or_else(|| {
            self.found(id, fingerprint.clone());
            id
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Model-written tasks. Those with the same number are one task.
    const TASKS: &[(usize, &str, &str)] = &[
        (
            0,
            "Total the sales per region",
            "awk -F, '{s[$2]+=$4} END {for (r in s) print r, s[r]}' jan.csv | sort > a.txt",
        ),
        (
            0,
            "Regional sums",
            "awk -F, '{s[$2]+=$4} END {for (r in s) print r, s[r]}' \"$input\" | sort > \"$output\"",
        ),
        (
            0,
            "按地区汇总销售",
            "mkdir out\nawk -F, '{s[$2]+=$4} END {for (r in s) print r, s[r]}' 三月.csv | sort > out/b.txt",
        ),
        (
            3,
            "Release version 1.2.0",
            "git commit -am 'Release 1.2.0'\ngit tag v1.2.0\ngit push --tags",
        ),
        (
            3,
            "Cut release 2.0.1",
            "git add -A\ngit commit -m \"Release $version\"\ngit tag \"v$version\"\ngit push --tags",
        ),
        (
            5,
            "Delete the merged branches",
            "git branch --merged | grep -v main | xargs git branch -d",
        ),
        (6, "Build the site", "python3 build.py"),
        (7, "Migrate the database", "python3 migrate.py"),
        (8, "Back up the settings", "cp app.ini app.ini.bak"),
        (9, "Publish the logo", "cp logo.png site/logo.png"),
        (
            10,
            "Count the errors in the log",
            "grep -c ERROR app.log > errors.txt",
        ),
        (10, "Count errors in a log", ""),
        (
            12,
            "Chart the sales per region",
            "gnuplot -c chart.gp jan.csv\nconvert chart.svg chart.png",
        ),
        (13, "删除过期的日志文件", "find logs -mtime +7 -delete"),
        (13, "删除过期日志", "find logs -type f -mtime +30 -delete"),
        (15, "", ""),
        (16, "", ""),
    ];

    #[test]
    fn one_task_on_other_data_is_grouped_and_other_tasks_are_not() {
        let mut groups = Groups::default();
        for (id, (founder, title, code)) in TASKS.iter().enumerate() {
            assert_eq!(
                groups.join(id, &Fingerprint::new(title, code)),
                *founder,
                "{title}"
            );
        }
    }
}
