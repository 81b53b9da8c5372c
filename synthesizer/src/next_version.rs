//! The next version of a skill begins as the present one, with its inputs set to the values of the new recording.

use std::collections::BTreeMap;
use std::path::Path;

use ::judge::forms::Kind;
use pruner::Task;
use pruner::shell::Edge;
use pruner::similarity::similarity;
use regex::Regex;
use skill::manifest::{FILE, Input, Manifest};
use skill::{Document, SKILL_FILE};

use crate::Result;
use crate::proposal::Proposal;
use crate::wrap::page::{heading, sections, unknown_flag};

/// A line with less text than this beside its values could be about anything.
const LEAST_CONTEXT: usize = 3;

/// The installed skill, as a proposal for the new recording.
pub(crate) struct Previous {
    pub(crate) proposal: Proposal,
    /// The flag of each value that was found in the new recording.
    pub(crate) flags: BTreeMap<String, String>,
}

impl Previous {
    pub(crate) fn read(folder: &Path, task: &Task) -> Result<Self> {
        let mut proposal = Proposal::of_skill(folder)?;
        let mut flags = BTreeMap::new();
        if let Some(mut manifest) = Manifest::read(folder).map_err(skill::Error::Manifest)? {
            let found = new_values(&manifest, &crate::wrap::typed_lines(task));
            for input in &mut manifest.inputs {
                if let Some(value) = found.get(&input.flag) {
                    input.recorded.clone_from(value);
                    flags.extend(
                        input
                            .computed
                            .is_none()
                            .then(|| (value.clone(), input.flag.clone())),
                    );
                }
            }
            proposal
                .files
                .insert(FILE.to_owned(), manifest.to_json().into());
            if !manifest.run.is_empty() {
                let is_wrapper = |path: &str| {
                    path == pruner::script::SCRIPT || prompts::runtime::is_static(path)
                };
                proposal.files.retain(|path, _| !is_wrapper(path));
            }
        }
        Ok(Self { proposal, flags })
    }

    /// Its words, for the built-in script with this page and manifest. A line that gives the script a lost flag goes.
    pub(crate) fn words(&self, new_page: &str, manifest: &Manifest) -> Proposal {
        let mut words = self.proposal.words();
        words
            .files
            .retain(|path, _| path != "references/example.md" && path != "evals/evals.json");
        let page = words
            .text(SKILL_FILE)
            .filter(|_| self.proposal.has_drafted_script());
        words.files.extend(
            page.and_then(|page| merged(&page, new_page))
                .map(|page| (SKILL_FILE.to_owned(), page.into())),
        );
        if let Some(page) = words.text(SKILL_FILE) {
            let lines = page
                .split_inclusive('\n')
                .filter(|line| unknown_flag(line, manifest).is_none());
            words
                .files
                .insert(SKILL_FILE.to_owned(), String::from_iter(lines).into());
        }
        words
    }
}

/// By flag, what stands in `lines` where each input of `manifest` stood. Most places decide.
fn new_values(manifest: &Manifest, lines: &[String]) -> BTreeMap<String, String> {
    let mut inputs: Vec<&Input> = manifest
        .inputs
        .iter()
        .filter(|input| !input.recorded.is_empty())
        .collect();
    inputs.sort_by_key(|input| std::cmp::Reverse(input.recorded.len()));
    let commands = manifest.steps.iter().flat_map(|step| step.command.lines());
    let seen = inputs.iter().flat_map(|input| input.seen_in.clone());
    let lines: Vec<String> = lines.iter().map(|line| without_quotes(line)).collect();
    let mut votes: BTreeMap<&str, BTreeMap<String, usize>> = BTreeMap::new();
    for place in seen.chain(commands.map(|command| with_recorded(command, &inputs))) {
        let place = without_quotes(&place);
        let mut found = in_same_line(&place, &inputs, &lines);
        if found.is_empty() {
            found = in_like_line(&place, &inputs, &lines);
        }
        for (flag, value) in found {
            *votes.entry(flag).or_default().entry(value).or_default() += 1;
        }
    }
    let winner = |(flag, votes): (&str, BTreeMap<String, usize>)| {
        Some((
            flag.to_owned(),
            votes.into_iter().max_by_key(|(_, count)| *count)?.0,
        ))
    };
    votes.into_iter().filter_map(winner).collect()
}

/// The values in each of `lines` that is `place` but for them.
fn in_same_line<'a>(place: &str, inputs: &[&'a Input], lines: &[String]) -> Vec<(&'a str, String)> {
    let Some((pattern, placed)) = pattern(place, inputs) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for groups in lines.iter().filter_map(|line| pattern.captures(line)) {
        let values = placed.iter().zip(groups.iter().skip(1).flatten());
        // A path or a version that seems to have gained a word has a new option beside it.
        let has_grown = |(input, value): (&&Input, regex::Match)| {
            !is_free_text(&input.recorded)
                && !input.recorded.contains(' ')
                && value
                    .as_str()
                    .split(' ')
                    .any(|word| word.starts_with(['-', '|']))
        };
        if !values.clone().any(has_grown) {
            found.extend(
                values.map(|(input, value)| (input.flag.as_str(), value.as_str().to_owned())),
            );
        }
    }
    found
}

/// The values in the line that is most like `place`: the new words of a kind take the places of the old, in order.
fn in_like_line<'a>(place: &str, inputs: &[&'a Input], lines: &[String]) -> Vec<(&'a str, String)> {
    let old: Vec<&str> = place.split(' ').collect();
    let alike = lines
        .iter()
        .filter(|line| line.split(' ').next() == old.first().copied());
    let Some(line) = alike.max_by(|a, b| similarity(place, a).total_cmp(&similarity(place, b)))
    else {
        return Vec::new();
    };
    let new: Vec<&str> = line.split(' ').collect();
    let value = |input: &&'a Input| {
        let recorded = input.recorded.as_str();
        if old.contains(&recorded) && new.contains(&recorded) {
            return Some((input.flag.as_str(), recorded.to_owned()));
        }
        let kind = Kind::of(recorded);
        let (gone, added) = (only_in(&old, &new, kind), only_in(&new, &old, kind));
        let at = gone.iter().position(|word| *word == recorded)?;
        let is_paired = gone.len() == added.len() && !is_free_text(recorded);
        is_paired.then(|| (input.flag.as_str(), added[at].to_owned()))
    };
    inputs.iter().filter_map(value).collect()
}

/// The different `words` of this kind that `others` lacks, in their order.
fn only_in<'a>(words: &[&'a str], others: &[&'a str], kind: Kind) -> Vec<&'a str> {
    let mut found = Vec::new();
    for &word in words {
        if Kind::of(word) == kind && !others.contains(&word) && !found.contains(&word) {
            found.push(word);
        }
    }
    found
}

fn is_free_text(value: &str) -> bool {
    matches!(Kind::of(value), Kind::Name | Kind::Text)
}

/// A value with a space is quoted where one without need not be.
fn without_quotes(line: &str) -> String {
    line.trim().replace(['\'', '"'], "")
}

/// A command of the manifest with the recorded values in place of their variables.
fn with_recorded(command: &str, inputs: &[&Input]) -> String {
    inputs.iter().fold(command.to_owned(), |command, input| {
        let name = regex::escape(&input.flag.trim_start_matches('-').replace('-', "_"));
        let used = Regex::new(&format!(
            r#"\$\(as_\w+ "\${name}"[^)]*\)|\$\{{{name}\}}|\${name}\b"#
        ));
        used.map_or(command.clone(), |used| {
            used.replace_all(&command, regex::NoExpand(&input.recorded))
                .into_owned()
        })
    })
}

/// What matches `line` with any values in it, and the input of each group.
fn pattern<'a>(line: &str, inputs: &[&'a Input]) -> Option<(Regex, Vec<&'a Input>)> {
    let mut places: Vec<(std::ops::Range<usize>, &Input)> = Vec::new();
    for input in inputs {
        for range in Edge::Word.matches(line, &input.recorded) {
            if places
                .iter()
                .all(|(other, _)| other.end <= range.start || range.end <= other.start)
            {
                places.push((range, input));
            }
        }
    }
    places.sort_by_key(|(range, _)| range.start);
    let (mut pattern, mut context, mut at) = (String::from("^"), 0, 0);
    for (range, _) in &places {
        pattern += &regex::escape(&line[at..range.start]);
        pattern += "(.+?)";
        context += line[at..range.start].trim().len();
        at = range.end;
    }
    context += line[at..].trim().len();
    let pattern = Regex::new(&format!("{pattern}{}$", regex::escape(&line[at..]))).ok()?;
    let placed = Vec::from_iter(places.into_iter().map(|(_, input)| input));
    (context >= LEAST_CONTEXT && !placed.is_empty()).then_some((pattern, placed))
}

/// The page `new` of the built-in author, with the description of `old` and with all that a person added to that.
/// A line with code in a section that both have was about the old script.
fn merged(old: &str, new: &str) -> Option<String> {
    let (old, mut page) = (Document::parse(old).ok()?, Document::parse(new).ok()?);
    let mut parts: Vec<String> = sections(&page.body)
        .into_iter()
        .map(str::to_owned)
        .collect();
    for section in sections(&old.body) {
        let Some(same) = parts
            .iter_mut()
            .find(|part| heading(part) == heading(section))
        else {
            parts.push(section.to_owned());
            continue;
        };
        let is_added = |line: &&str| {
            let is_about_the_script = line.contains('`')
                || line.starts_with(['#', '|', ' '])
                || line.starts_with(|c: char| c.is_ascii_digit());
            !is_about_the_script
                && !line.contains(pruner::script::SCRIPT)
                && !page.body.contains(line.trim())
        };
        for line in section.lines().filter(is_added) {
            *same += if line.starts_with("- ") { "\n" } else { "\n\n" };
            *same += line;
        }
    }
    page.front.description = old.front.description;
    page.body = parts.join("\n\n");
    Some(page.render())
}

#[cfg(test)]
mod tests {
    use skill::manifest::Step;

    use super::*;

    fn input(flag: &str, recorded: &str, seen_in: &[&str]) -> Input {
        Input {
            flag: flag.into(),
            recorded: recorded.into(),
            seen_in: seen_in.iter().map(ToString::to_string).collect(),
            ..Input::default()
        }
    }

    #[test]
    fn each_flag_gets_what_stands_in_its_place() {
        let line = "set en='Go back' de=Weg";
        let manifest = Manifest {
            inputs: vec![
                input("--de", "Weg", &[line]),
                input("--en", "Go back", &[line]),
                input("--out-file", "a.txt", &[]),
                input("--gone", "x", &["x"]),
            ],
            steps: vec![Step {
                command: r#"sort list > "$out_file""#.into(),
                ..Step::default()
            }],
            ..Manifest::default()
        };
        let found = new_values(
            &manifest,
            &[
                "set en=Help de='Zu Hilfe'".into(),
                "sort list > b.txt".into(),
            ],
        );
        let wanted = [
            ("--de", "Zu Hilfe"),
            ("--en", "Help"),
            ("--out-file", "b.txt"),
        ];
        assert_eq!(
            found,
            wanted
                .map(|(flag, value)| (flag.to_owned(), value.to_owned()))
                .into()
        );
    }

    #[test]
    fn a_value_is_found_in_a_command_that_has_changed() {
        let manifest = Manifest {
            inputs: vec![input("--list", "a.txt", &["sort a.txt > out.txt"])],
            ..Manifest::default()
        };
        for line in [
            "sort -r b.txt > out.txt",
            "sort b.txt | uniq > out.txt",
            "sort -u b.txt > new.txt",
        ] {
            assert_eq!(
                new_values(&manifest, &[line.into()])["--list"],
                "b.txt",
                "{line}"
            );
        }
    }

    #[test]
    fn what_a_person_added_to_a_page_outlives_its_script() {
        let page = |about: &str, body: &str| {
            format!("---\nname: a\ndescription: {about}\n---\n\n{body}\n")
        };
        let old = page(
            "Mine.",
            "# A\n\n## Steps\n\n1. Run `sort`.\n\nAsk the printer first.\n\n## Why\n\nUse `-r`.",
        );
        let new = page("Drafted.", "# A\n\n## Steps\n\n1. Run `uniq`.");
        let wanted = page(
            "Mine.",
            "# A\n\n## Steps\n\n1. Run `uniq`.\n\nAsk the printer first.\n\n## Why\n\nUse `-r`.",
        );
        assert_eq!(merged(&old, &new), Some(wanted));
    }
}
