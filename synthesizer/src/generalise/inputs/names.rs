//! A flag is named for its place, or for its word in the goal.

use super::goal;
use crate::generalise::Author;
use crate::generalise::edits::File;
use crate::generalise::uses::{Use, lead_in};
use crate::program::{Encoding, Kind, Value};
use crate::table::Setting;

/// `words` as the name of a flag: `appVersion` gives `app-version`.
pub(in crate::generalise) fn as_name(words: &str) -> Option<String> {
    let name = judge::forms::words_of(words.trim_matches(|c: char| !c.is_alphanumeric())).join("-");
    (name.len() > 2 && crate::plan::is_flag(&format!("--{name}"))).then_some(name)
}

/// `--log-group-name old`, `limit = 5` and `"port": 80` say what they hold.
fn label(lead: &str) -> Option<String> {
    let is_label = lead.starts_with("--")
        || lead.trim_end().ends_with(['=', ':']) && !lead.contains(['<', '>', '!', '$']);
    let last = lead
        .trim_end_matches(['=', ':', ' ', '"', '\''])
        .rsplit(['.', '['])
        .next()?;
    as_name(last).filter(|_| is_label)
}

impl Author<'_> {
    /// What the goal calls `text`: "the table users", "the Birch theme", "30 days", "described as '…'".
    fn noun_in_goal(&self, text: &str) -> Option<String> {
        let (before, after) = self.program.goal.split_once(text)?;
        let (before, after) = (
            goal::words(before.trim_end_matches('v')),
            goal::words(after.split([',', '(']).next()?),
        );
        let is_noun = |word: &&&str| {
            !["filler", "kind_words"]
                .iter()
                .any(|key| goal::is_listed(key, word))
                && !goal::is_identifier(word)
        };
        let next = after.first().filter(is_noun);
        let has_article = before
            .last()
            .is_some_and(|word| ["the", "a", "an"].contains(word));
        let is_unit = text.parse::<f64>().is_ok() && next.is_some_and(|word| word.ends_with('s'));
        // The first word says what to do.
        let previous = before.iter().skip(1).rev().take(2).find(is_noun);
        as_name(
            match *next.filter(|_| has_article || is_unit).or(previous)? {
                "described" => "description",
                "titled" => "title",
                noun => noun,
            },
        )
    }

    /// The names that would suit `value`, the most telling first. The goal spells it as `in_goal`.
    pub(in crate::generalise) fn names_for(
        &self,
        value: &Value,
        in_goal: &str,
        uses: &[Use],
        files: &[File],
    ) -> Vec<String> {
        let text = value.recorded.as_str();
        let swaps = files
            .iter()
            .flat_map(|file| file.changes.swaps.iter().map(move |swap| (file, swap)));
        let own_swaps: Vec<_> = swaps.filter(|(_, swap)| swap.new.contains(text)).collect();
        let keys = own_swaps.iter().filter_map(|(file, swap)| {
            let lead =
                file.old.lines[swap.spot.line][..swap.spot.range.start].trim_end_matches('v');
            label(lead_in(lead)).or_else(|| as_name(lead_in(lead)))
        });
        let labels = uses
            .iter()
            .filter(|it| !it.is_prose)
            .filter_map(|it| match it.setting() {
                Some(Setting::Named(name)) => Some(name.to_owned()),
                _ => label(&it.lead),
            });
        let (places, noun): (Vec<String>, _) =
            (labels.chain(keys).collect(), self.noun_in_goal(in_goal));
        let any = |holds: fn(&Use) -> bool| uses.iter().any(holds);
        let is_put =
            any(|it| matches!(it.encoding, Encoding::Replacement { .. })) || !own_swaps.is_empty();
        let is_taken_out = files
            .iter()
            .flat_map(|file| &file.changes.swaps)
            .any(|swap| swap.old == text);
        let made = self
            .program
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes)
            .filter(|it| it.creates());
        let new_ref = made
            .map(|change| change.at.to_string())
            .find(|path| path.contains("/refs/") && path.ends_with(text));
        let own = |name: &str| vec![name.to_owned()];
        let nouns = Vec::from_iter(noun.clone());
        let names = match value.kind {
            Kind::Version => {
                let is_version =
                    |word: &&str| super::kind_of(word) == Kind::Version && !text.starts_with(*word);
                let is_alone = !goal::words(&self.program.goal).iter().any(is_version);
                let is_first = !self
                    .program
                    .values
                    .iter()
                    .any(|it| it.kind == Kind::Version && it.is_chosen());
                let follows = own_swaps
                    .iter()
                    .any(|(_, swap)| self.spellings().has(&swap.old));
                let named = nouns
                    .iter()
                    .chain(&places)
                    .map(|name| format!("{}-version", name.trim_end_matches("-version")));
                let named = named.filter(|name| name != "version-version").collect();
                let plain = if is_alone && is_first {
                    own("version")
                } else {
                    Vec::from_iter(follows.then(|| "next-version".to_owned()))
                };
                [plain, named, own("version")]
            }
            Kind::Name => match new_ref {
                Some(path) => [
                    own(if path.contains("/tags/") {
                        "tag"
                    } else {
                        "branch"
                    }),
                    nouns,
                    own("name"),
                ],
                None if !own_swaps.is_empty() => [own("new"), nouns, own("name")],
                None => [own("name"), places, nouns],
            },
            Kind::Url => [own("url"), places, nouns],
            Kind::Date if text.len() == 4 => [own("year"), places, nouns],
            Kind::Date => [places, nouns, Vec::new()],
            Kind::Id if text.len() >= 32 && is_put => [own("checksum"), places, own("id")],
            Kind::Number if any(Use::is_threshold) => [
                places,
                nouns
                    .into_iter()
                    .filter(|it| {
                        it.ends_with('s') && self.program.goal.contains(&format!("{text} {it}"))
                    })
                    .collect(),
                own("limit"),
            ],
            Kind::Number | Kind::Id => [places, nouns, own(value.kind.noun())],
            _ if is_taken_out => [own("old"), places, nouns],
            _ if is_put => [
                places
                    .into_iter()
                    .filter(|_| {
                        !own_swaps
                            .iter()
                            .any(|(_, swap)| self.program.goal.contains(&swap.old))
                    })
                    .collect(),
                own("new"),
                nouns,
            ],
            _ if any(Use::is_sought) => [places, nouns, own("match")],
            _ if uses.iter().all(|it| it.is_prose) && !value.is_required() => {
                [nouns, own("section"), own("value")]
            }
            _ => [
                places,
                nouns,
                own(if text.contains(' ') { "title" } else { "value" }),
            ],
        };
        names.concat()
    }
}
