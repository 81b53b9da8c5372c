//! Next time: the recording's end state, the next values and a later clock. Nobody knows the whole result.

use pruner::evidence::GIT_FOLDER;
use verifier::cases::Rule;
use verifier::outcome::OLD_COMMIT;

use crate::Result;
use crate::edits::{Edit, Hunk, Writer, name_of, tokens};
use crate::facts::Facts;
use crate::finding::{Doubt, DoubtKind};
use crate::forms::{self, Kind, Version};
use crate::fresh::{Pace, Values};
use crate::inputs::Input;
use crate::occasion::{Occasion, Tried, supplied};
use crate::renaming::{Move, Swap};
use crate::runs::Judge;

/// Of a task that changes more files, these stand for the rest.
const MOST_FILES: usize = 30;
const MOST_LINES: usize = 5;
/// So many names in order before a new one are no accident.
const SORTED_NAMES: usize = 3;

pub(super) fn tries(judge: &Judge) -> Result<Vec<Tried>> {
    let facts = judge.facts;
    let chosen: Vec<&Input> = facts
        .given()
        .filter(|input| moves_on(input, facts))
        .collect();
    let mut tried: Vec<Tried> = Vec::new();
    for pace in [Pace::Leap, Pace::Step] {
        let values = facts.setting().next(&chosen, pace, &mut judge.random(100));
        let is_same = |first: &Tried| {
            first
                .values
                .given
                .iter()
                .all(|(flag, it)| values.given[flag].new == it.new)
        };
        if tried
            .first()
            .is_some_and(|first| !first.is_stopped() || is_same(first))
        {
            break;
        }
        tried = Vec::from_iter(attempt(judge, values)?);
    }
    Ok(tried)
}

/// An input that names something in the start state keeps its value, unless the task replaces that very thing.
fn moves_on(input: &Input, facts: &Facts) -> bool {
    let mut replaced = facts.given().flat_map(|other| &other.replaced);
    let is_renamed = replaced.any(|it| it.old == input.recorded);
    let counts_up = matches!(input.kind, Kind::Version | Kind::Period | Kind::Checksum);
    let is_there = || facts.used_texts().any(|text| input.is_in(text));
    let is_threshold =
        input.kind == Kind::Number && input.recorded.len() < 4 && input.replaced.is_empty();
    is_renamed
        || input.is_in(&facts.written)
            && !is_threshold
            && !facts.is_a_name(input)
            && (counts_up || !input.replaced.is_empty() || !is_there())
}

fn attempt(judge: &Judge, values: Values) -> Result<Option<Tried>> {
    let (facts, example) = (judge.facts, judge.facts.example);
    let mut rules = writing_rules(facts, &values);
    rules.extend(stale_rules(facts, &values, |edit| Some(&edit.after)));
    for edit in results(facts) {
        rules.extend(sparing_rules(edit, &values));
        rules.extend(
            edit.hunks
                .iter()
                .filter_map(|hunk| order_rule(edit, hunk, &values)),
        );
    }
    rules.extend(agents_text_rules(judge, &values));
    if rules.is_empty() {
        return Ok(None);
    }
    let given = values
        .given
        .iter()
        .map(|(flag, it)| format!(", with {flag} {}", crate::finding::short(&it.new)));
    let about = format!(
        "it begins where the recording ended{}",
        given.collect::<String>()
    );
    let mut occasion = Occasion::new("next-time", "on next time's state", about);
    occasion.proof = "succession";
    occasion.case.rules = rules;
    occasion.case.start = Some(example.end());
    occasion.case.home = example.home_at_end();
    let took = example.truth.ended.duration_since(example.truth.started);
    occasion.case.clock = example.suite.pins.later(took.as_secs().max(0) + 2).clock;
    judge.set_values(&mut occasion, values)?;

    let mut tried = judge.expect(&occasion, &[])?;
    // The recorded commands are no excuse for stale text: a program that they run may have it frozen.
    let supplied = supplied(&tried.case);
    let stale = occasion.case.rules.iter().find_map(|rule| match rule {
        Rule::AtMost { path, text, .. } if !supplied.contains(path) => {
            rule.check(&tried.outcome).map(|_| (path, text))
        }
        _ => None,
    });
    if let Some((path, text)) = stale.filter(|_| tried.holds()) {
        let why =
            format!("next time it writes `{text}` into {path} again, as the recorded commands do");
        let cure = "let what writes it take the new value";
        tried
            .doubts
            .push(Doubt::new(DoubtKind::Dated, "stale", why, cure));
    }
    let is_written = |new: &str| {
        let mut rules = tried.case.rules.iter();
        rules.any(
            |rule| matches!(rule, Rule::Writes { path, text } if text == new || path.contains(new)),
        )
    };
    let proven = occasion
        .values
        .given
        .iter()
        .filter(|(_, it)| is_written(&it.new));
    tried.varied = proven.map(|(flag, _)| flag.clone()).collect();
    Ok(Some(tried))
}

/// The text files and documents of the result that keep their place, or whose new name is known.
fn results<'a>(facts: &'a Facts) -> impl Iterator<Item = &'a Edit> {
    // A number in a new file's name may count up.
    let is_counted = |name: &str| {
        let mut computed = facts.inputs.iter().filter(|input| !input.is_given);
        computed.any(|input| input.kind == Kind::Number && input.is_in(name))
    };
    let is_known = move |edit: &&Edit| {
        edit.before.is_some()
            || !is_counted(&edit.name())
                && !facts
                    .explained
                    .rest(&edit.name())
                    .contains(|c: char| c.is_ascii_digit())
    };
    facts
        .edits
        .iter()
        .chain(&facts.documents)
        .filter(|edit| !edit.is_helper)
        .filter(is_known)
        .take(MOST_FILES)
}

/// The spellings that change, of the inputs alone or of the date too. A version's series may rightly stay.
fn changing(values: &Values, with_date: bool) -> Vec<Swap> {
    let is_date = |it: &&Move| values.day.is_some_and(|day| it.new == day.to_string());
    let date = values.moves.iter().filter(is_date).filter(|_| with_date);
    let whole = |it: &Move| {
        let parts = |text: &str| {
            tokens(text)
                .flat_map(|token| token.split('.'))
                .filter(|part| part.parse::<u64>().is_ok())
                .count()
        };
        let numbers = Version::read(&it.old).map_or(0, |version| version.numbers.len());
        let swaps = it.swaps().into_iter();
        Vec::from_iter(swaps.filter(|swap| swap.old != swap.new && parts(&swap.old) >= numbers))
    };
    values.given.values().chain(date).flat_map(whole).collect()
}

/// Those of [`changing`] that no input holds on to.
fn moving(facts: &Facts, values: &Values, with_date: bool) -> Vec<Swap> {
    let stays = facts.other_files.keeping(&values.renaming);
    let mut swaps = changing(values, with_date);
    swaps.retain(|swap| !stays(&swap.old));
    swaps
}

/// The new commits and refs of the recording.
fn git_text(facts: &Facts) -> String {
    let mut texts = facts.example.expected.texts();
    let text = texts.find_map(|(path, text)| text.filter(|_| path == GIT_FOLDER));
    let lines = text.unwrap_or_default().split_inclusive('\n');
    lines.filter(|line| !line.contains(OLD_COMMIT)).collect()
}

/// Wherever the recording newly wrote an input, the new value is written.
pub(super) fn writing_rules(facts: &Facts, values: &Values) -> Vec<Rule> {
    let swaps = moving(facts, values, false);
    let mut rules = Vec::new();
    let mut add = |path: String, new_text: &str, old_text: &str| {
        let mut new_text = new_text.to_owned();
        for swap in &swaps {
            if forms::find(&new_text, &swap.old).count() > forms::find(old_text, &swap.old).count()
            {
                let (path, text) = (path.clone(), swap.new.clone());
                rules.push(Rule::Writes { path, text });
                // A longer spelling holds the shorter ones.
                new_text = new_text.replace(&swap.old, " ");
            }
        }
    };
    add(GIT_FOLDER.to_owned(), &git_text(facts), "");
    let mut made = Vec::new();
    for edit in results(facts) {
        let path = name_of(&values.renaming.path(&edit.path));
        add(
            path.clone(),
            &edit.after,
            edit.before.as_deref().unwrap_or_default(),
        );
        if edit.before.is_none() && path != edit.name() {
            let text = String::new();
            made.push(Rule::Writes { path, text });
        }
    }
    [rules, made].concat()
}

/// No form of an old input, or of the recording's date, is written anew. `held` gives what a file holds beforehand.
pub(super) fn stale_rules(
    facts: &Facts,
    values: &Values,
    held: impl Fn(&Edit) -> Option<&String>,
) -> Vec<Rule> {
    let swaps = moving(facts, values, true);
    let is_in_new = |old: &str| {
        values
            .moves
            .iter()
            .flat_map(Move::swaps)
            .any(|it| it.new != old && it.new.contains(old))
    };
    let mut rules = Vec::new();
    let mut add = |path: String, written: &str, held: &str| {
        for swap in swaps
            .iter()
            .filter(|it| forms::holds(written, &it.old) && !is_in_new(&it.old))
        {
            // Last time's value may be written where the recording wrote the value before it.
            let follows = |it: &Move| it.new.contains(&swap.old) && forms::holds(written, &it.old);
            if !values.moves.iter().any(follows) {
                let (path, text) = (path.clone(), swap.old.clone());
                let times = held.matches(&text).count();
                rules.push(Rule::AtMost { path, text, times });
            }
        }
    };
    add(GIT_FOLDER.to_owned(), &git_text(facts), "");
    for edit in results(facts) {
        let path = name_of(&values.renaming.path(&edit.path));
        let held = held(edit).filter(|_| path == edit.name());
        let written: Vec<&str> = edit.new_lines().collect();
        add(path, &written.join("\n"), held.map_or("", String::as_str));
    }
    rules
}

/// Last time's own files and entries stay.
fn sparing_rules(edit: &Edit, values: &Values) -> Vec<Rule> {
    let path = edit.name();
    if edit.before.is_none() && values.renaming.path(&edit.path) != edit.path {
        return vec![Rule::Untouched { path }];
    }
    // A new file may be written whole each time. The recorded commands will tell, but an editor cannot.
    if edit.before.is_none() && edit.writer != Writer::Command {
        return Vec::new();
    }
    let swaps = changing(values, true);
    let is_entry = |line: &&String| swaps.iter().any(|swap| forms::holds(line, &swap.old));
    let entries = edit.additions().flat_map(|hunk| &hunk.new).filter(is_entry);
    // The last entry of a list gains a comma when another follows.
    let keeps = |line: &String| Rule::Keeps {
        path: path.clone(),
        text: line.trim().trim_end_matches(',').to_owned(),
    };
    let listed = edit
        .hunks
        .iter()
        .filter_map(|hunk| added_to_line(hunk, &swaps));
    let listed = listed.map(|(swap, _)| keeps(&swap.old));
    entries.take(MOST_LINES).map(keeps).chain(listed).collect()
}

/// The spelling that `hunk` adds to a line which loses nothing, and what precedes it there.
fn added_to_line<'a>(hunk: &'a Hunk, swaps: &'a [Swap]) -> Option<(&'a Swap, &'a str)> {
    let ([old], [new]) = (&hunk.old[..], &hunk.new[..]) else {
        return None;
    };
    swaps.iter().find_map(|swap| {
        let at = forms::find(new, &swap.old).next()?;
        let (before, after) = (&new[..at], &new[at + swap.old.len()..]);
        let is_listed = before.trim_end_matches(['"', '\'', ' ']).ends_with(',');
        (is_listed && tokens(old).eq(tokens(before).chain(tokens(after)))).then_some((swap, before))
    })
}

/// An entry that was added to an ascending list is followed by next time's.
fn order_rule(edit: &Edit, hunk: &Hunk, values: &Values) -> Option<Rule> {
    let swaps = changing(values, false);
    let (swap, earlier): (&Swap, Vec<String>) = match added_to_line(hunk, &swaps) {
        Some((swap, before)) => {
            let entries = before.rsplit(['[', '(', '{', '=']).next()?.split(',');
            let entries = entries.map(|it| it.trim_matches(['"', '\'', ' ']).to_owned());
            (swap, entries.filter(|it| !it.is_empty()).collect())
        }
        None if hunk.old.is_empty() && hunk.new.len() == 1 => {
            let line = &hunk.new[0];
            let places = swaps
                .iter()
                .filter_map(|it| Some((forms::find(line, &it.old).next()?, it)));
            let (at, swap) = places.min_by_key(|(at, _)| *at)?;
            let above = edit
                .after
                .lines()
                .take(hunk.at)
                .collect::<Vec<_>>()
                .into_iter()
                .rev();
            let alike = above
                .map_while(|other| other.strip_prefix(&line[..at]).filter(|it| !it.is_empty()));
            let mut earlier: Vec<String> = alike.take(SORTED_NAMES).map(str::to_owned).collect();
            earlier.reverse();
            (swap, earlier)
        }
        None => return None,
    };
    let entries = earlier.iter().chain([&swap.old, &swap.new]);
    let is_ascending = if Version::read(&swap.old).is_some() {
        let order =
            |entry: &String| Some(Version::read(tokens(entry).find(|it| *it != "v")?)?.order());
        let orders: Option<Vec<_>> = entries.map(order).collect();
        !earlier.is_empty() && orders?.is_sorted()
    } else {
        earlier.len() >= SORTED_NAMES && entries.map(|it| it.to_lowercase()).is_sorted()
    };
    is_ascending.then(|| Rule::Follows {
        path: edit.name(),
        text: swap.new.clone(),
        after: swap.old.clone(),
    })
}

/// What the agent wrote last time is not the script's to write again.
fn agents_text_rules(judge: &Judge, values: &Values) -> Vec<Rule> {
    let bodies = judge
        .suspects
        .iter()
        .filter(|it| it.kind == DoubtKind::Body && it.is_in_skill());
    let rule = |suspect: &crate::suspects::Suspect| {
        let edit = judge.facts.edit(&suspect.place.as_ref()?.0)?;
        let path = name_of(&values.renaming.path(&edit.path));
        let is_added_to = path == edit.name() && edit.before.is_some();
        (edit.writer == Writer::Agent).then(|| Rule::AtMost {
            times: if is_added_to {
                edit.after.matches(&suspect.value).count()
            } else {
                0
            },
            text: suspect.value.clone(),
            path,
        })
    };
    bodies.filter_map(rule).collect()
}
