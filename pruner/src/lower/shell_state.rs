//! `z rep`, `nvm use`, `source venv/bin/activate` and prompt hooks are the person's own tools. The
//! script gets their results: a folder, and variables.

use std::collections::BTreeSet;

use recorder::{DefinitionKind, Shell};
use verifier::replay::Location;

use super::Lowering;
use super::portable::double_quoted_portably;
use crate::program::Step;
use crate::shell::{Line, split_list};
use crate::table::{Known, Role, Trait, is_own_variable, known};

const PATH: &str = "PATH";

impl Lowering<'_> {
    /// The steps that take the place of a tool at the start of `line`, and what is left of the
    /// line.
    pub(super) fn shell_results(
        &mut self,
        line: Line,
        recorded: &recorder::Step,
        step: &mut Step,
    ) -> (Vec<Step>, Option<Line>) {
        let parts = split_list(&line.text).unwrap_or_else(|| vec![&line.text]);
        let first = Line::new(parts[0]);
        let rest = parts
            .get(1)
            .and_then(|second| line.text[parts[0].len()..].find(second))
            .map(|at| Line::new(&line.text[parts[0].len() + at..]));
        let is_alone = first
            .parsed
            .only_call()
            .is_some_and(|call| call.redirects.is_empty());
        let is_tool = !first.parsed.valid
            || is_alone
                && known(&first)
                    .last()
                    .is_some_and(|call| self.is_own_tool(&call, recorded, step));
        let only_sets = match &rest {
            Some(rest) => {
                rest.parsed.sets.is_empty() && !known(rest).any(|call| call.has(Trait::Moves))
            }
            None => {
                step.evidence
                    .changes
                    .iter()
                    .all(|change| !matches!(change.at, Location::Workspace(_)))
                    && step.evidence.succeeded()
            }
        };
        let is_seen = step.evidence.moves() || !recorded.exported.is_empty();
        if !(is_tool && only_sets && is_seen) {
            return (Vec::new(), Some(line));
        }
        let mut results = Vec::new();
        if step.evidence.moves() {
            let to = self.roots.word_from(
                &self.roots.locate(&step.evidence.ends_in),
                &step.evidence.cwd,
            );
            let moving = step.with_evidence(|evidence| {
                evidence.changes = Vec::new();
                evidence.output = String::new();
                evidence.exit = Some(0);
            });
            results.push(Step {
                command: Line::new(format!("cd {to}")),
                role: Role::Setting,
                ..moving
            });
            *step = step.with_evidence(|evidence| evidence.cwd = evidence.ends_in.clone());
        }
        results.extend(self.exports(recorded, step, &BTreeSet::new()));
        // If the tool set nothing that a script could use, `:` keeps its place among the steps.
        results.extend(
            results
                .is_empty()
                .then(|| self.implied(step, ":".to_owned())),
        );
        (results, rest)
    }

    /// The variables that the prompt's hooks set after `step`, as direnv does.
    pub(super) fn prompt_results(
        &mut self,
        recorded: &recorder::Step,
        step: &Step,
        was_typed: bool,
    ) -> Vec<Step> {
        let may_set_any = step.has(Trait::Loads) || !step.functions.is_empty();
        let results = if was_typed && !may_set_any {
            self.exports(recorded, step, &step.line().parsed.sets)
        } else {
            Vec::new()
        };
        if let Some(Some(path)) = recorded.exported.get(PATH) {
            self.path.clone_from(path);
        }
        results
    }

    fn is_own_tool(&self, call: &Known, recorded: &recorder::Step, step: &Step) -> bool {
        let name = call.call.program();
        let is_function = recorded
            .definitions
            .iter()
            .any(|one| one.kind == DefinitionKind::Function && one.name == name);
        let is_typed_here = self.variables.iter().any(|set| set == name);
        let file = call
            .program_file()
            .and_then(|word| self.roots.resolve_word(word, &step.evidence.cwd));
        // A file of the project's is read again next time, unless it is there to switch tools.
        let is_project_file = matches!(file, Some(Location::Workspace(_)))
            && self.recording.shell == Shell::Bash
            && !recorded.exported.contains_key(PATH);
        // With autocd, a folder's name is a command.
        let is_folder = call.rule.role == Role::Unknown && step.evidence.moves();
        is_function && !is_typed_here
            || call.has(Trait::Loads) && !is_project_file
            || is_folder && !is_typed_here
    }

    fn exports(
        &self,
        recorded: &recorder::Step,
        step: &Step,
        typed: &BTreeSet<String>,
    ) -> Vec<Step> {
        let is_secret = |value: &str| {
            self.recording
                .secrets
                .iter()
                .any(|secret| value.contains(&secret.dummy))
        };
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut lines = Vec::new();
        for (name, value) in recorded
            .exported
            .iter()
            .filter(|(name, _)| !typed.contains(*name) && is_name(name))
        {
            let is_set_once = self
                .recording
                .steps
                .iter()
                .filter(|step| step.exported.get(name).is_some_and(Option::is_some))
                .count()
                == 1;
            lines.extend(match value {
                Some(path) if name == PATH => self.path_line(path),
                _ if is_own_variable(name) => None,
                Some(value) if is_secret(value) => None,
                // What the caller has set is never overridden, unless the recording itself went
                // from one value to another.
                Some(value) if is_set_once && !self.recording.env.contains_key(name) => {
                    Some(format!(
                        "export {name}=\"${{{name}:-{}}}\"",
                        double_quoted_portably(value, &self.roots)
                    ))
                }
                Some(value) => Some(format!(
                    "export {name}=\"{}\"",
                    double_quoted_portably(value, &self.roots).replace("\\}", "}")
                )),
                None => Some(format!("unset {name}")),
            });
        }
        lines
            .into_iter()
            .map(|line| self.implied(step, line))
            .collect()
    }

    /// Bash that changes `PATH` as it changed to `new`.
    fn path_line(&self, new: &str) -> Option<String> {
        let only_in = |these: &str, those: &str| -> Vec<String> {
            let folders = these
                .split(':')
                .filter(|folder| !those.split(':').any(|other| other == *folder));
            folders
                .map(|folder| double_quoted_portably(folder, &self.roots))
                .collect()
        };
        let (added, removed) = (only_in(new, &self.path), only_in(&self.path, new));
        let removals = removed
            .iter()
            .map(|folder| format!("PATH=${{PATH/\"{folder}:\"/}}"));
        let addition = (!added.is_empty()).then(|| format!("PATH=\"{}:$PATH\"", added.join(":")));
        Some(removals.chain(addition).collect::<Vec<_>>().join("; "))
            .filter(|line| !line.is_empty())
    }

    fn implied(&self, step: &Step, line: String) -> Step {
        let evidence = crate::evidence::Evidence {
            steps: step.evidence.steps.clone(),
            cwd: step.evidence.ends_in.clone(),
            ends_in: step.evidence.ends_in.clone(),
            exit: Some(0),
            ..Default::default()
        };
        Step {
            evidence: evidence.into(),
            command: Line::new(line),
            role: Role::Setting,
            is_implied: true,
            planned: step.planned,
            ..Step::default()
        }
    }
}
