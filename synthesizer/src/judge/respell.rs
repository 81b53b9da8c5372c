//! Swapping values for others in any text, in all their forms and in one pass.

use snapshot::RelPath;

use crate::evidence::{Roots, in_workspace, workspace_path};
use crate::program::{Form, Kind, Program, Source, Style, Values};
use crate::shell::{Edge, splice};

#[derive(Debug, Clone, Default)]
pub(crate) struct Respelling(Vec<Swap>);

#[derive(Debug, Clone)]
struct Swap {
    old: String,
    new: String,
    edge: Edge,
    is_path: bool,
}

impl Respelling {
    /// From the recorded values of `program` to `values`. A name is swapped in every style, whichever the steps use.
    pub(crate) fn of(program: &Program, values: &Values) -> Self {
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
        swaps.sort_by_key(|swap| std::cmp::Reverse(swap.old.len()));
        Self(swaps)
    }

    /// The way back, which also knows the short numbers and the last names of paths: the new ones are distinctive.
    pub(super) fn back(program: &Program, values: &Values) -> Self {
        let turned = |swap: Swap| Swap {
            old: swap.new,
            new: swap.old,
            edge: Edge::Anywhere,
            ..swap
        };
        let mut swaps: Vec<Swap> = Self::of(program, values)
            .0
            .into_iter()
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
        swaps.sort_by_key(|swap| std::cmp::Reverse(swap.old.len()));
        Self(swaps)
    }

    fn apply<'a>(text: &str, swaps: impl Iterator<Item = &'a Swap>) -> String {
        let found = swaps.flat_map(|swap| {
            swap.edge
                .matches(text, &swap.old)
                .map(|range| (range, swap.new.clone()))
        });
        splice(text, found.collect())
    }

    pub(crate) fn text(&self, text: &str) -> String {
        Self::apply(text, self.0.iter())
    }

    /// The same for what a file holds, in which the name of a path is likely chance.
    pub(crate) fn content(&self, text: &str) -> String {
        Self::apply(text, self.0.iter().filter(|swap| !swap.is_path))
    }

    /// Where a path of the workspace is with the other values.
    pub(crate) fn path(&self, path: &RelPath, roots: &Roots) -> RelPath {
        let spelled = roots.spell(&in_workspace(path));
        let moved = Some(self.text(&spelled)).filter(|moved| *moved != spelled);
        moved
            .and_then(|moved| {
                workspace_path(&roots.resolve(&format!("./{moved}"), &roots.first_folder))
            })
            .unwrap_or_else(|| path.clone())
    }

    /// An old value, other than a path, that `text` still holds.
    pub(super) fn leftover(&self, text: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|swap| !swap.is_path && swap.edge.is_in(text, &swap.old))
            .map(|swap| swap.old.as_str())
    }
}
