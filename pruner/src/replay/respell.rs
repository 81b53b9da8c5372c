//! Swapping literals for others in any text, in one pass.

use snapshot::RelPath;

use crate::evidence::{Roots, in_workspace, workspace_path};
use crate::program::{Encoding, Program};
use crate::shell::{Edge, Insert, Line, Site, ends_in_address, filled, sites, splice};

#[derive(Debug, Clone, Default)]
pub struct Swaps(Vec<Swap>);

#[derive(Debug, Clone)]
pub struct Swap {
    pub old: String,
    pub new: String,
    pub edge: Edge,
    pub is_path: bool,
}

impl Swap {
    /// A file that is named after its download does not rename the address.
    fn applies_at(&self, text: &str, start: usize) -> bool {
        !self.is_path || !ends_in_address(&text[..start])
    }
}

impl Swaps {
    /// Where two overlap, the longer wins.
    pub fn new(mut swaps: Vec<Swap>) -> Self {
        swaps.sort_by_key(|swap| std::cmp::Reverse(swap.old.len()));
        Self(swaps)
    }

    pub fn all(&self) -> &[Swap] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `line` as a person would have typed it with the new texts: each is quoted and escaped for
    /// where it stands.
    pub fn line(&self, line: &Line) -> Line {
        let mut found: Vec<(Site, Insert)> = Vec::new();
        for swap in &self.0 {
            for site in sites(line, &swap.old, swap.edge) {
                let is_apart = |(other, _): &(Site, Insert)| {
                    other.range.end <= site.range.start || site.range.end <= other.range.start
                };
                if found.iter().all(is_apart) && swap.applies_at(&line.text, site.range.start) {
                    let text = Encoding::at(line, &site).of_text(&swap.new);
                    found.push((site, Insert::Text(text)));
                }
            }
        }
        if found.is_empty() {
            return line.clone();
        }
        line.spliced(filled(line, found))
    }

    /// `program` with the swaps in each of its commands.
    pub fn program(&self, program: &Program) -> Program {
        let mut swapped = program.clone();
        for step in &mut swapped.steps {
            step.command = self.line(&step.command);
        }
        swapped
    }

    fn apply<'a>(text: &str, swaps: impl Iterator<Item = &'a Swap>) -> String {
        let found = swaps.flat_map(|swap| {
            swap.edge
                .matches(text, &swap.old)
                .filter(|range| swap.applies_at(text, range.start))
                .map(|range| (range, swap.new.clone()))
        });
        splice(text, found.collect())
    }

    pub fn text(&self, text: &str) -> String {
        Self::apply(text, self.0.iter())
    }

    /// The same for what a file holds, in which the name of a path is likely chance.
    pub fn content(&self, text: &str) -> String {
        Self::apply(text, self.0.iter().filter(|swap| !swap.is_path))
    }

    /// Where a path of the workspace is with the other values.
    pub fn path(&self, path: &RelPath, roots: &Roots) -> RelPath {
        let spelled = roots.spell(&in_workspace(path));
        let moved = Some(self.text(&spelled)).filter(|moved| *moved != spelled);
        moved
            .and_then(|moved| {
                workspace_path(&roots.resolve(&format!("./{moved}"), &roots.first_folder))
            })
            .unwrap_or_else(|| path.clone())
    }

    /// An old value, other than a path, that `text` still holds.
    pub fn leftover(&self, text: &str) -> Option<&str> {
        self.0
            .iter()
            .find(|swap| !swap.is_path && swap.edge.is_in(text, &swap.old))
            .map(|swap| swap.old.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_not_swapped_in_a_web_address() {
        let swaps = Swaps::new(vec![Swap {
            old: "prices".into(),
            new: "other".into(),
            edge: Edge::Word,
            is_path: true,
        }]);
        let typed = "curl http://h/prices > prices";
        let wanted = "curl http://h/prices > other";
        assert_eq!(swaps.line(&Line::new(typed)).text, wanted);
        assert_eq!(swaps.text(typed), wanted);
    }

    #[test]
    fn a_swap_is_written_for_the_place_where_it_stands() {
        let swap = |old: &str, new: &str, edge| Swap {
            old: old.into(),
            new: new.into(),
            edge,
            is_path: false,
        };
        let swaps = Swaps::new(vec![
            swap("1.2", "3.4", Edge::Version),
            swap("a.csv", "b c.csv", Edge::File),
        ]);
        assert_eq!(
            swaps.line(&Line::new(r"sed 's/1\.2/v1.2/' a.csv")).text,
            r"sed 's/3\.4/v3.4/' 'b c.csv'"
        );
    }
}
