//! Each glob that the steps read from the start state must match something. Otherwise it is passed
//! on as a name, and may spoil a good result.

use std::path::Path;

use globset::GlobBuilder;
use verifier::replay::Location;

use super::Guard;
use crate::evidence::workspace_path;
use crate::program::Program;
use crate::script::call;
use crate::shell::Word;
use crate::table::Trait;

pub(super) fn guards(program: &Program) -> Vec<Guard> {
    let (mut made, mut guards) = (Vec::<&Location>::new(), Vec::new());
    for step in &program.steps {
        let is_plain = step.evidence.cwd == program.roots.first_folder
            && !step.has(Trait::Moves)
            && step.known().any(|known| !known.has(Trait::Removes))
            && step.condition.is_none();
        let is_simple = |word: &&Word| {
            word.glob && word.literal && word.text.contains('*') && !word.text.contains("**")
        };
        for word in step
            .line()
            .parsed
            .words
            .iter()
            .filter(|_| is_plain)
            .filter(is_simple)
        {
            let pattern = workspace_path(&program.roots.resolve(&word.text, &step.evidence.cwd));
            let glob = pattern.and_then(|pattern| {
                GlobBuilder::new(&pattern.to_string())
                    .literal_separator(true)
                    .build()
                    .ok()
            });
            let Some(glob) = glob.map(|glob| glob.compile_matcher()) else {
                continue;
            };
            let is_hidden = |path: &Path| {
                path.file_name()
                    .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            };
            let fits = |at: &Location| match at {
                Location::Workspace(path) => glob.is_match(path) && !is_hidden(path),
                _ => false,
            };
            let mut used = step.effects.read.iter().chain(&step.effects.examined);
            if used.any(fits) && !made.iter().any(|at| fits(at)) {
                let mut word = step.command.part(word.range.clone());
                word.splice(Vec::from_iter(
                    word.line
                        .text
                        .starts_with('*')
                        .then(|| (0..0, "./".to_owned())),
                ));
                guards.push(Guard::first(call(
                    "is_start && need_files",
                    [word.with_variables()],
                )));
            }
        }
        made.extend(
            step.evidence
                .changes
                .iter()
                .filter(|change| change.creates())
                .map(|change| &change.at),
        );
    }
    guards
}
