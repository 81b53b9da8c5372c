//! The rules that compare skills with each other. Of two that clash, the later one gets the finding.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use rayon::prelude::*;

use super::{Finding, Linted, Options, Rule};
use crate::name;

/// The share of their telling words, in hundredths, that two descriptions must have in common.
const OVERLAP: usize = 60;
/// How many earlier skills one word leads to, so that a library of near copies takes linear time.
const MOST_CANDIDATES: usize = 64;

/// Words that do not tell one skill from another.
static COMMON: LazyLock<HashSet<String>> = LazyLock::new(|| {
    "a about after all also an and any are as ask at be before by can create data do does each file for from generate \
     get give help how if in include into is it its like make mention need new not of on one or other produce request \
     run say should skill someone such task that the their them these this to trigger use used user using via want what \
     when whenever which with work you your"
        .split(' ')
        .map(stem)
        .collect()
});

pub(super) fn compare(skills: &mut [Linted], options: &Options) {
    // A draft is meant to have the name and the words of the skill that it becomes.
    let is_draft = |skill: &Linted| {
        skill
            .path
            .parent()
            .is_some_and(|folder| folder.ends_with("drafts"))
    };
    let (drafts, installed): (Vec<_>, Vec<_>) =
        skills.iter_mut().partition(|skill| is_draft(skill));
    for mut group in [drafts, installed] {
        let alike = if options.wants(Rule::OVERLAP) {
            overlaps(&group)
        } else {
            Vec::new()
        };
        for (index, finding) in [duplicates(&group), alike].concat() {
            group[index].findings.push(finding);
        }
    }
}

fn duplicates(skills: &[&mut Linted]) -> Vec<(usize, Finding)> {
    let mut first_with = HashMap::new();
    let clash = |(index, skill): (usize, &&mut Linted)| {
        let name = skill.name.as_ref()?;
        let first = *first_with
            .entry(name::normal(name).to_lowercase())
            .or_insert(index);
        let message = (first != index)
            .then(|| format!("{} is also named `{name}`", skills[first].path.display()))?;
        Some((
            index,
            Finding::new(
                Rule::DUPLICATE_NAME,
                skill.name_line,
                message,
                "agents load only one: rename or remove the other",
            ),
        ))
    };
    skills.iter().enumerate().filter_map(clash).collect()
}

/// Two sets that overlap enough must share one of the rarest few words of each, so only those are indexed.
fn overlaps(skills: &[&mut Linted]) -> Vec<(usize, Finding)> {
    let sets: Vec<HashSet<String>> = skills
        .par_iter()
        .map(|skill| telling_words(&skill.description))
        .collect();
    let mut frequency = HashMap::<&str, usize>::new();
    sets.iter()
        .flatten()
        .for_each(|word| *frequency.entry(word).or_default() += 1);
    let (mut earlier, mut findings) = (HashMap::<&str, Vec<usize>>::new(), Vec::new());
    for (index, (set, skill)) in sets
        .iter()
        .zip(skills)
        .enumerate()
        .filter(|(_, (set, _))| set.len() > 1)
    {
        let mut rarest: Vec<(usize, &str)> = set
            .iter()
            .map(|word| (frequency[word.as_str()], word.as_str()))
            .collect();
        rarest.sort_unstable();
        rarest.truncate(set.len() + 1 - (set.len() * OVERLAP).div_ceil(100));
        let known = rarest.iter().filter_map(|(_, word)| earlier.get(word));
        let mut candidates: Vec<usize> = known
            .flat_map(|list| list.iter().rev().take(MOST_CANDIDATES))
            .copied()
            .collect();
        candidates.sort_unstable();
        candidates.dedup();
        let mut rivals = candidates
            .into_iter()
            .filter(|&other| skills[other].name != skill.name);
        let set_apart = |other: usize| {
            let (theirs, their_set) = (&skills[other], &sets[other]);
            let name_other_products =
                names_more(&skill.description, their_set) && names_more(&theirs.description, set);
            let fill_one_template = set != their_set
                && is_named_by(skill, set, their_set)
                && is_named_by(theirs, their_set, set);
            name_other_products || fill_one_template
        };
        let alike = rivals.find_map(|other| {
            Some((other, shared(set, &sets[other])))
                .filter(|(_, share)| *share >= OVERLAP && !set_apart(other))
        });
        if let Some((other, share)) = alike {
            let rival = skills[other].name.as_deref().unwrap_or_default();
            let message = format!(
                "the description shares {share}% of its telling words with that of `{rival}`"
            );
            findings.push((
                index,
                Finding::new(
                    Rule::OVERLAP,
                    skill.description_line,
                    message,
                    "say in each what sets it apart, or merge the two",
                ),
            ));
        }
        rarest
            .into_iter()
            .for_each(|(_, word)| earlier.entry(word).or_default().push(index));
    }
    findings
}

/// Whether a description names a product or a format that the `other` lacks. Two that are alike but for "AWS" and
/// "Azure" leave an agent in no doubt.
fn names_more(description: &str, other: &HashSet<String>) -> bool {
    let inside_sentences = description
        .split(". ")
        .flat_map(|sentence| sentence.split_whitespace().skip(1));
    let names = inside_sentences.filter(|word| word.contains(char::is_uppercase));
    names
        .flat_map(telling_words)
        .any(|name| !other.contains(&name))
}

/// Whether each word that a skill's description has beyond the `other` is part of its name, as when one template is
/// filled with each product's name.
fn is_named_by(skill: &Linted, own: &HashSet<String>, other: &HashSet<String>) -> bool {
    let name = skill.name.as_deref().unwrap_or_default().replace('-', "");
    own.difference(other).all(|word| name.contains(word))
}

fn shared(a: &HashSet<String>, b: &HashSet<String>) -> usize {
    if a.len().min(b.len()) * 100 < a.len().max(b.len()) * OVERLAP {
        return 0;
    }
    let common = a.intersection(b).count();
    100 * common / (a.len() + b.len() - common)
}

/// Scripts that are written without spaces give each pair of neighbouring characters.
fn telling_words(description: &str) -> HashSet<String> {
    let mut words = HashSet::new();
    for word in description
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric() && c != '#' && c != '+')
    {
        if word.chars().any(|c| matches!(c, '\u{3040}'..='\u{9fff}')) {
            words.extend(
                word.chars()
                    .zip(word.chars().skip(1))
                    .map(|(a, b)| String::from_iter([a, b])),
            );
        } else {
            words
                .extend(Some(stem(word)).filter(|stem| !stem.is_empty() && !COMMON.contains(stem)));
        }
    }
    words
}

/// Enough to make one word of `total`, `totals` and `totaling`.
fn stem(word: &str) -> String {
    let cut = ["ing", "ed", "es", "s", "e"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() > 2));
    cut.unwrap_or(word).to_owned()
}
