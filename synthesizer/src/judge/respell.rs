//! The swaps between the recorded values and others, in all their forms.

use pruner::{Swap, Swaps};

use crate::program::{Form, Kind, Program, Source, Style, Values};
use crate::shell::Edge;

/// From the recorded values of `program` to `values`. A name is swapped in every style, whichever the steps use.
pub(crate) fn forth(program: &Program, values: &Values) -> Swaps {
    let mut swaps = Vec::new();
    for value in &program.values {
        let Some(new) = values
            .get(&value.name)
            .filter(|new| **new != value.recorded)
        else {
            continue;
        };
        // A number this short means other things elsewhere.
        let is_ambiguous = matches!(
            value.source,
            Source::Form {
                form: Form::Parts(..),
                ..
            }
        ) || value.kind == Kind::Number;
        let (edge, is_path) = (value.kind.edge(), value.kind.is_path());
        let styles = Style::ALL.iter().filter(|_| value.kind == Kind::Name);
        let forms = styles.map(|style| (style.of(&value.recorded), style.of(new)));
        let new = if is_path {
            new.trim_start_matches("./")
        } else {
            new
        };
        let all = [(value.recorded.clone(), new.to_owned())]
            .into_iter()
            .chain(forms)
            .filter(|_| !is_ambiguous);
        swaps.extend(all.map(|(old, new)| Swap {
            old,
            new,
            edge,
            is_path,
        }));
    }
    Swaps::new(swaps)
}

/// The way back, which also knows the short numbers and the last names of paths: the new ones are distinctive.
pub(super) fn back(program: &Program, values: &Values) -> Swaps {
    let turned = |swap: Swap| Swap {
        old: swap.new,
        new: swap.old,
        edge: Edge::Anywhere,
        ..swap
    };
    let mut swaps: Vec<Swap> = forth(program, values)
        .all()
        .iter()
        .cloned()
        .map(turned)
        .collect();
    for value in program
        .values
        .iter()
        .filter(|value| values[&value.name] != value.recorded)
    {
        let last = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let stem = |name: &str| {
            name.rsplit_once('.')
                .map_or(name, |(stem, _)| stem)
                .to_owned()
        };
        let (old, new) = (values[&value.name].clone(), value.recorded.clone());
        let pairs = match value.kind.is_path() {
            true => vec![
                (last(&old), last(&new)),
                (stem(&last(&old)), stem(&last(&new))),
                (old, new),
            ],
            false => vec![(old, new)],
        };
        swaps.extend(pairs.into_iter().map(|(old, new)| Swap {
            old,
            new,
            edge: Edge::Anywhere,
            is_path: false,
        }));
    }
    Swaps::new(swaps)
}
