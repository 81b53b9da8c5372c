//! Values that the person chose: those that the goal names, the plan asks for, or other recordings have otherwise.

use std::collections::BTreeMap;

use verifier::replay::Location;

use super::search::{Insistence, Place, Search};
use super::{goal, names, others};
use crate::evidence::{in_git, parents};
use crate::generalise::recordings::Differences;
use crate::program::{Encoding, Form, Kind, Runner, Shape, Source, Style, Value};
use crate::shell::Edge;

/// What `text` is, by its looks alone.
pub(super) fn kind_of(text: &str) -> Kind {
    let parts: Vec<&str> = text
        .split('-')
        .next()
        .unwrap_or_default()
        .split('.')
        .collect();
    match text {
        _ if Shape::Date.accepts(text) => Kind::Date,
        _ if Shape::Url.accepts(text) => Kind::Url,
        _ if parts.len() == 3 && parts.iter().all(|part| Shape::Whole.accepts(part)) => {
            Kind::Version
        }
        _ if Shape::Number.accepts(text) => Kind::Number,
        _ => Kind::Text,
    }
}

/// Makes a flag of `text` wherever it stands, in any form. With `is_required` it has no default.
pub(super) fn choose(
    search: &mut Search,
    text: &str,
    kind: Kind,
    is_required: bool,
    insistence: Insistence,
) -> Option<String> {
    choose_as(search, text, kind, is_required, insistence, None)
}

/// The same, with a variable that is named after `flag`, so that whoever asked for that knows it too.
fn choose_as(
    search: &mut Search,
    text: &str,
    kind: Kind,
    is_required: bool,
    insistence: Insistence,
    flag: Option<&String>,
) -> Option<String> {
    let places: Vec<Place> = search
        .places(text, kind.edge())
        .into_iter()
        .filter(|place| place.setting() != Some(crate::table::Setting::Layout))
        .collect();
    let is_required = is_required || matches!(kind, Kind::Version | Kind::Date | Kind::Name);
    let value = Value {
        kind,
        recorded: text.to_owned(),
        source: Source::Chosen {
            default: (!is_required).then(|| text.to_owned()),
        },
        ..Value::default()
    };
    let flags: Vec<String> = flag
        .cloned()
        .into_iter()
        .chain(names::flags_for(&value, &places, search))
        .collect();
    let name = search.add(value, &flags, &places, insistence)?;
    match kind {
        Kind::Name => search.add_styles(&name),
        Kind::Version => {
            let form = Form::Parts(1, 2);
            let places = search.places(&form.of(text), Edge::Version);
            search.add_form(&name, form, &places);
        }
        Kind::Number => (text.len() + 1..=5).for_each(|width| {
            let places = search.places(&Form::Padded(width).of(text), Edge::Number);
            search.add_form(&name, Form::Padded(width), &places);
        }),
        _ => {}
    }
    let siblings = others::siblings(text, kind, search);
    search.candidate(&name)?.siblings = siblings;
    Some(name)
}

/// Whether `text` is a path that a step names, which [`super::paths`] looks after.
fn is_path(search: &Search, text: &str) -> bool {
    let roots = &search.program.roots;
    let at = roots.resolve(text, &roots.first_folder);
    let is_whole = |place: &Place| {
        place.before.trim_start_matches("./").is_empty() && place.file.as_ref() == Some(&at)
    };
    search.facts.example.at_start(&at).is_some() && !search.places(text, Edge::Folder).is_empty()
        || search.places(text, Edge::File).iter().any(is_whole)
}

pub(super) fn asked(search: &mut Search, asked: &BTreeMap<String, String>) {
    for (text, flag) in asked
        .iter()
        .filter(|(text, flag)| !flag.is_empty() && !text.starts_with('/'))
    {
        if !is_path(search, text) && !super::found::is_ref(search, text) {
            let kind = if kind_of(text) == Kind::Text && is_new_name(search, text) {
                Kind::Name
            } else {
                kind_of(text)
            };
            let is_held = kind == Kind::Version && search.is_in_data(text, Edge::Version);
            let name = (!is_held)
                .then(|| choose_as(search, text, kind, false, Insistence::Asked, Some(flag)))
                .flatten();
            name.into_iter()
                .for_each(|name| names::give(&mut search.program, &name, flag));
        }
    }
}

pub(super) fn from_goal(search: &mut Search) {
    let goal = search.program.goal.clone();
    let quoted = goal::quoted(&goal);
    let mut marked = goal::marked_in_goal(&goal);
    marked.sort_by_key(|text| std::cmp::Reverse(text.len()));
    for text in &marked {
        let places = search.places(text, Edge::Word);
        let is_input = |place: &Place| {
            place
                .file
                .as_ref()
                .is_some_and(|file| search.facts.example.at_start(file).is_some())
        };
        let is_two_part_version = kind_of(text) == Kind::Number
            && text.contains('.')
            && is_written_as_version(search, text);
        let kind = match kind_of(text) {
            _ if is_two_part_version => Kind::Version,
            Kind::Number => continue,
            Kind::Version if is_replaced(search, text) => continue,
            Kind::Text
                if super::found::is_ref(search, text)
                    || text.contains(['.', '/']) && is_path(search, text) =>
            {
                continue;
            }
            Kind::Text if is_new_name(search, text) => Kind::Name,
            Kind::Text if !quoted.contains(text) && is_the_project(search, text) => continue,
            Kind::Text
                if is_path(search, text)
                    || places.iter().all(|place| {
                        is_input(place) || place.is_prose && !quoted.contains(text)
                    }) =>
            {
                continue;
            }
            kind => kind,
        };
        let spelled = if kind == Kind::Name {
            spelling(search, text)
        } else {
            text.clone()
        };
        choose(search, &spelled, kind, false, Insistence::Wanted);
    }
    // A goal begins with what is to be done, and that is no name.
    let action = goal::words(&goal)
        .first()
        .copied()
        .filter(|word| goal.starts_with(word));
    for phrase in goal::phrases(&goal)
        .into_iter()
        .filter(|phrase| Some(phrase.as_str()) != action)
    {
        let spelled = spelling(search, &phrase);
        if is_new_name(search, &spelled) && is_used_as_a_name(search, &spelled)
            || is_new_in_content(search, &spelled)
        {
            choose(search, &spelled, Kind::Name, false, Insistence::Wanted);
        } else if selects_data(search, &phrase) && !super::found::is_ref(search, &phrase) {
            choose(search, &phrase, Kind::Text, false, Insistence::Guessed);
        }
    }
}

/// Whether `word` names files at the top of the workspace that the task edits, as a project's own name does.
fn is_the_project(search: &Search, word: &str) -> bool {
    let is_named = |at: &Location| {
        at.path().iter().count() == 1 && at.path().file_stem().is_some_and(|stem| stem == word)
    };
    let is_sought = search
        .places(word, Edge::Word)
        .iter()
        .any(|place| matches!(place.encoding, Encoding::Pattern { .. }));
    !is_sought
        && search
            .program
            .changes()
            .iter()
            .any(|change| !change.creates() && is_named(&change.at))
}

/// `name` as the steps write it, if they do in any style.
fn spelling(search: &Search, name: &str) -> String {
    let styles = [name.to_owned()]
        .into_iter()
        .chain(Style::ALL.map(|style| style.of(name)));
    styles
        .into_iter()
        .find(|text| {
            search
                .places(text, Edge::Word)
                .iter()
                .any(|place| !place.is_prose)
        })
        .unwrap_or_else(|| name.to_owned())
}

fn forms(name: &str) -> Vec<String> {
    let mut forms: Vec<String> = [name.to_owned()]
        .into_iter()
        .chain(Style::ALL.map(|style| style.of(name)))
        .collect();
    forms.sort();
    forms.dedup();
    forms
}

/// The new files, folders and refs that have `name` in their own.
fn named_after(search: &Search, name: &str) -> Vec<Location> {
    let (forms, changes) = (
        forms(name),
        search
            .program
            .steps
            .iter()
            .flat_map(|step| &step.evidence.changes),
    );
    let has_name = |at: &Location| {
        at.path().file_name().is_some_and(|own| {
            forms
                .iter()
                .any(|form| Edge::Word.is_in(&own.to_string_lossy(), form))
        })
    };
    let is_ref = |at: &Location| {
        at.path().iter().any(|name| name == "refs") && !at.path().iter().any(|name| name == "logs")
    };
    let made = changes.filter(|change| {
        change.creates()
            && (!in_git(change.at.path()) || is_ref(&change.at))
            && search.facts.example.at_start(&change.at).is_none()
    });
    made.map(|change| change.at.clone())
        .filter(has_name)
        .collect()
}

/// Whether something new is called `name`, and nothing that the task reads was.
fn is_new_name(search: &Search, name: &str) -> bool {
    let is_old = |form: &String| {
        search.is_in_data(form, Edge::Word)
            || search
                .texts
                .iter()
                .any(|(file, _)| Edge::Word.is_in(&file.to_string(), form))
    };
    !named_after(search, name).is_empty() && !forms(name).iter().any(is_old)
}

/// Whether `name` goes from `place` into the content of a file.
pub(super) fn is_written(search: &Search, place: &Place, name: &str) -> bool {
    let step = search
        .program
        .steps
        .iter()
        .find(|step| step.id == place.step);
    let changes = step
        .into_iter()
        .flat_map(|step| step.evidence.file_changes());
    let mut texts = changes.filter_map(|change| {
        crate::evidence::text_of(change.after.as_ref(), search.facts.example.store())
            .ok()
            .flatten()
    });
    let is_in_path =
        place.file.is_some() || place.encoding == Encoding::Plain && place.before.ends_with('/');
    let is_sought = place.is_context || matches!(place.encoding, Encoding::Pattern { .. });
    !is_in_path
        && !is_sought
        && texts.any(|text| forms(name).iter().any(|form| Edge::Word.is_in(&text, form)))
}

/// Whether a plain word of the goal is new to the data, is written into a file, and is said again in a message.
fn is_new_in_content(search: &Search, word: &str) -> bool {
    let places = search.places(word, Edge::Word);
    let is_said_again = |written: &Place| {
        places.iter().any(|other| {
            other.step > written.step && other.is_prose && !is_written(search, other, word)
        })
    };
    let is_repeated = places
        .iter()
        .any(|place| !place.is_prose && is_said_again(place) && is_written(search, place, word));
    is_repeated
        && !forms(word)
            .iter()
            .any(|form| search.is_in_data(form, Edge::Word))
}

/// Whether a plain word of the goal is more than what a result happens to be called: it names a ref, the next of
/// several things in a folder, or a new structure of files that have it in their content too.
fn is_used_as_a_name(search: &Search, name: &str) -> bool {
    let places: Vec<Place> = forms(name)
        .iter()
        .flat_map(|form| search.places(form, Edge::Word))
        .collect();
    let is_in_content = places.iter().any(|place| is_written(search, place, name));
    let has_siblings = |at: &Location| {
        let Some(folder) = parents(at)
            .next()
            .and_then(|folder| crate::evidence::workspace_path(&folder))
        else {
            return false;
        };
        let mut inside = snapshot::below(search.facts.example.start(), &folder)
            .filter(|(path, _)| path.parent().as_ref() == Some(&folder));
        inside.any(|(path, _)| {
            path.as_path().extension() == at.path().extension()
                && !path.name().as_encoded_bytes().starts_with(b".")
        })
    };
    let made = named_after(search, name);
    let is_copy_of_nothing = |at: &Location| {
        search.program.steps.iter().any(|step| {
            step.evidence.changes.iter().any(|change| change.at == *at)
                && !step
                    .effects
                    .read
                    .iter()
                    .any(|read| matches!(read, Location::Workspace(_)))
        })
    };
    let is_one_of_many =
        |at: &Location| has_siblings(at) && (is_in_content || is_copy_of_nothing(at));
    let holds_more = |at: &Location| {
        search
            .program
            .changes()
            .iter()
            .any(|change| change.at != *at && change.at.is_within(at))
    };
    let is_structure = made.len() > 1 || made.iter().any(holds_more);
    !places.is_empty()
        && (is_in_content && is_structure
            || made
                .iter()
                .any(|at| in_git(at.path()) || is_one_of_many(at)))
}

/// Whether a plain word of the goal picks one of several things in the data: it names an output too, or the line that it
/// stands in has others like it.
fn selects_data(search: &Search, word: &str) -> bool {
    let places = search.places(word, Edge::Word);
    let is_looked_for = |place: &Place| {
        let is_edit = search
            .program
            .steps
            .iter()
            .any(|step| step.id == place.step && step.is_edit());
        place.file.is_none()
            && !place.is_prose
            && !place.is_context
            && (place.encoding != Encoding::Plain || is_edit)
    };
    let is_sought = places.iter().any(|place| {
        matches!(
            place.encoding,
            Encoding::Pattern { .. } | Encoding::Quoted(_) | Encoding::Sql
        )
    });
    let has_siblings = || !others::siblings(word, Kind::Text, search).is_empty();
    let is_one_of_several = !named_after(search, word).is_empty()
        || (is_sought || places.iter().any(|place| place.is_prose)) && has_siblings();
    places.iter().any(is_looked_for) && search.is_in_data(word, Edge::Word) && is_one_of_several
}

/// Whether a step takes `text` out of a file, so that it is the old value and not the new.
pub(super) fn is_replaced(search: &Search, text: &str) -> bool {
    search.replacements.iter().any(|one| one.old == text)
}

fn is_written_as_version(search: &Search, text: &str) -> bool {
    let replaces_one = search.replacements.iter().any(|one| {
        one.new == text
            && one.old.contains('.')
            && one.start.to_lowercase().contains(Kind::Version.noun())
    });
    replaces_one
        || named_after(search, text).iter().any(|at| in_git(at.path()))
        || search.program.goal.contains(&format!("v{text}"))
}

/// A version that the task writes, and that was nowhere before, is chosen even if the goal does not name it.
pub(super) fn new_versions(search: &mut Search) {
    for text in search
        .data()
        .into_iter()
        .filter(|text| kind_of(text) == Kind::Version)
    {
        let writes_it = |place: &Place| {
            !place.before.contains("://")
                && search.program.steps.iter().any(|step| {
                    step.id == place.step
                        && !step.evidence.changes.is_empty()
                        && !step.is_stood_in()
                })
        };
        let is_new = !search.is_in_data(&text, Edge::Version)
            && !super::found::is_ref(search, &text)
            && !super::found::is_ref(search, &format!("v{text}"));
        if is_new && search.places(&text, Edge::Version).iter().any(writes_it) {
            choose(search, &text, Kind::Version, true, Insistence::Wanted);
        }
    }
}

/// The address of a download is an input by its nature.
pub(super) fn addresses(search: &mut Search) {
    let downloads = search
        .program
        .steps
        .iter()
        .filter(|step| step.runner == Runner::Download && !search.program.runbook);
    let words = downloads.flat_map(|step| {
        step.line()
            .parsed
            .words
            .iter()
            .filter_map(|word| word.value())
    });
    let addresses: Vec<String> = words
        .filter(|text| kind_of(text) == Kind::Url)
        .map(str::to_owned)
        .collect();
    for address in addresses {
        choose(search, &address, Kind::Url, false, Insistence::Wanted);
    }
}

/// What another recording has otherwise has no default: nothing says which of them would be right.
pub(super) fn varying(search: &mut Search, differences: &Differences) {
    let mut texts: Vec<&String> = differences.keys().collect();
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    for text in texts {
        let kind = if kind_of(text) == Kind::Text && is_new_name(search, text) {
            Kind::Name
        } else {
            kind_of(text)
        };
        let is_only_a_file = search
            .places(text, kind.edge())
            .iter()
            .all(|place| place.file.is_some());
        if !is_only_a_file || kind == Kind::Name || named_after(search, text).len() > 1 {
            let name = choose(search, text, kind, true, Insistence::Necessary);
            name.and_then(|name| search.candidate(&name))
                .into_iter()
                .for_each(|candidate| candidate.siblings.insert(0, differences[text].clone()));
        }
    }
}
