//! The words of a draft in each language. Pages and the script have one template each, which names words by their key.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

type Catalogue = BTreeMap<String, String>;

static ENGLISH: LazyLock<Catalogue> =
    LazyLock::new(|| read(include_str!("../draft/words.en.toml")));
static CHINESE: LazyLock<Catalogue> =
    LazyLock::new(|| read(include_str!("../draft/words.zh.toml")));

fn read(source: &str) -> Catalogue {
    toml::from_str(source).expect("a test reads each")
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    English,
    #[serde(rename = "zh")]
    Chinese,
}

impl Language {
    /// The language with this name or code, if there are words in it.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let is_any = |names: &[&str]| {
            names
                .iter()
                .any(|own| name.split(['-', '_', ' ']).any(|part| part == *own))
        };
        let chinese =
            is_any(&["zh", "chinese", "中文", "汉语", "简体中文"]).then_some(Self::Chinese);
        chinese.or(is_any(&["en", "english"]).then_some(Self::English))
    }

    /// The language in which `goal` is written. Text with kana is Japanese, for which there are no words.
    pub fn of(goal: &str) -> Self {
        let han = goal.chars().filter(|&c| is_han(c)).count();
        let latin_words = goal
            .split(|c: char| !c.is_ascii_alphabetic())
            .filter(|word| !word.is_empty())
            .count();
        let has_kana = goal.contains(|c| ('\u{3040}'..='\u{30ff}').contains(&c));
        if han > latin_words && !has_kana {
            Self::Chinese
        } else {
            Self::English
        }
    }
}

fn is_han(c: char) -> bool {
    ('\u{4e00}'..='\u{9fff}').contains(&c)
}

/// Chinese words have a space before and after a Latin name, but none between themselves.
fn joined(left: &str, right: &str) -> String {
    let (bare_left, bare_right) = (left.trim_end_matches(' '), right.trim_start_matches(' '));
    if bare_left.ends_with(is_han) && bare_right.starts_with(is_han) {
        format!("{bare_left}{bare_right}")
    } else {
        format!("{left}{right}")
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Words(pub Language);

impl Words {
    fn catalogue(self) -> &'static Catalogue {
        match self.0 {
            Language::English => &ENGLISH,
            Language::Chinese => &CHINESE,
        }
    }

    /// The words with this key. A key that no catalogue has is a fault of the program, and shows as itself.
    pub fn get(self, key: &str) -> String {
        debug_assert!(
            self.catalogue().contains_key(key),
            "no words have the key {key}"
        );
        self.catalogue()
            .get(key)
            .map_or(key, String::as_str)
            .to_owned()
    }

    /// The same, with `parts` in place of `{0}`, `{1}` and so on. A part is never read for further places.
    pub fn with(self, key: &str, parts: &[&str]) -> String {
        let words = self.get(key);
        let mut pieces = words.split('{');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| {
            let filled = piece
                .split_once('}')
                .and_then(|(at, rest)| Some((parts.get(at.parse::<usize>().ok()?)?, rest)));
            filled.map_or_else(
                || format!("{text}{{{piece}"),
                |(part, rest)| joined(&joined(&text, part), rest),
            )
        })
    }

    /// `clauses` as one sentence.
    pub fn sentence(self, clauses: &[String]) -> String {
        self.with("sentence", &[&clauses.join(&self.get("between_clauses"))])
    }

    /// `a`, `a and b`, `a, b and c`; a list of more than four is cut.
    pub fn list(self, items: &[String]) -> String {
        let comma = self.get("comma");
        match items {
            [] => String::new(),
            [only] => only.clone(),
            [most @ .., last] if items.len() <= 4 => self.with("and", &[&most.join(&comma), last]),
            _ => self.with(
                "and_more",
                &[&items[..3].join(&comma), &(items.len() - 3).to_string()],
            ),
        }
    }
}

impl Serialize for Words {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.catalogue().serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_languages_have_the_same_keys_and_the_same_places() {
        assert!(ENGLISH.keys().eq(CHINESE.keys()));
        for (key, english) in &*ENGLISH {
            for place in ["{0}", "{1}", "{2}"] {
                assert_eq!(
                    english.contains(place),
                    CHINESE[key].contains(place),
                    "{key} {place}"
                );
            }
        }
    }

    #[test]
    fn a_goal_tells_its_language() {
        let languages = [
            "Sort the list",
            "把 orders.csv 按部门汇总",
            "Add 名单 to the list",
            "名簿を並べ替える",
        ]
        .map(Language::of);
        assert_eq!(
            languages,
            [
                Language::English,
                Language::Chinese,
                Language::English,
                Language::English
            ]
        );
    }

    #[test]
    fn chinese_has_a_space_only_beside_other_writing() {
        let reads = |what| Words(Language::Chinese).with("reads", &[what]);
        assert_eq!(reads("a.csv"), "读取 a.csv");
        assert_eq!(reads("一个文件"), "读取一个文件");
    }

    #[test]
    fn a_part_stays_text() {
        assert_eq!(Words::default().with("and", &["{1}", "b"]), "{1} and b");
    }
}
