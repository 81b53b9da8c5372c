//! What a step is for, and who carries it out, as far as its text and the recording tell.

use std::collections::{BTreeMap, BTreeSet};

use recorder::{DefinitionKind, Mode, Recording};
use verifier::replay::Location;

use super::Lowering;
use crate::program::{Runner, Step};
use crate::shell::{Flow, Line, Status};
use crate::table::{Role, Trait, look_up};

/// Words longer than this are prose or code, and are not searched for paths.
const LONGEST_PATH: usize = 4096;

pub(super) fn rc_functions(recording: &Recording) -> BTreeMap<String, Role> {
    let mut functions = BTreeMap::new();
    let definitions = recording.steps.iter().flat_map(|step| &step.definitions);
    for definition in definitions.filter(|definition| definition.kind == DefinitionKind::Function) {
        learn_functions(&Line::new(&definition.text), &mut functions);
    }
    functions
}

/// The functions from the person's rc files that `step` calls. One that was typed in the recording
/// is a step instead.
pub(super) fn called_functions(step: &recorder::Step, recording: &Recording) -> Vec<Line> {
    let functions = || {
        step.definitions
            .iter()
            .filter(|definition| definition.kind == DefinitionKind::Function)
    };
    let commands = recording
        .steps
        .iter()
        .filter_map(|step| step.command.as_deref());
    let commands =
        commands.filter(|text| functions().any(|function| text.contains(&function.name)));
    let typed: BTreeSet<String> = commands
        .flat_map(|text| Line::new(text).parsed.sets)
        .collect();
    let lines = functions()
        .filter(|function| !typed.contains(&function.name))
        .map(|function| Line::new(function.text.trim()));
    lines.filter(|line| line.parsed.valid).collect()
}

/// A function has the role of its body. One that may reach outside need not do so each time, so a
/// replay has to tell.
pub(super) fn learn_functions(line: &Line, functions: &mut BTreeMap<String, Role>) {
    let roles = line
        .parsed
        .calls
        .iter()
        .filter(|call| call.deferred)
        .map(|call| {
            let writes = call
                .redirects
                .iter()
                .any(|redirect| redirect.flow != Flow::Read);
            let role = functions
                .get(call.program())
                .copied()
                .unwrap_or_else(|| look_up(call).rule.role);
            role.clamp(if writes { Role::Local } else { Role::Look }, Role::Either)
        });
    if let Some(role) = roles.max() {
        functions.extend(line.parsed.sets.iter().map(|name| (name.clone(), role)));
    }
}

impl Lowering<'_> {
    /// `step` with all that follows from its line.
    pub(super) fn described(&self, step: Step) -> Step {
        let (line, cwd) = (step.line(), &step.evidence.cwd);
        let words = line
            .parsed
            .words
            .iter()
            .filter(|word| word.text.len() < LONGEST_PATH && word.delimiter.is_none());
        let parts = words.flat_map(|word| {
            word.text
                .split(|c: char| c.is_whitespace() || "'\"=@(),;<>|".contains(c))
                .chain([&*word.text])
        });
        // After a `cd` in the same line, or in an import that does not know its folders, a relative
        // path could be anywhere.
        let is_sure = |word: &&crate::shell::Word| {
            word.text.starts_with(['/', '~']) || !step.has(Trait::Moves)
        };
        let is_device =
            |at: &Location| matches!(at, Location::Elsewhere(path) if path.starts_with("/dev"));
        let resolve = |word: &crate::shell::Word| {
            let at = self
                .roots
                .resolve_word(word, cwd)
                .filter(|at| !is_device(at))?;
            let is_placed = self.recording.start.is_some()
                || word.text.starts_with(['/', '~'])
                || matches!(at, Location::Workspace(_));
            is_placed.then_some(at)
        };
        let written = step.known().flat_map(|known| {
            known
                .written()
                .into_iter()
                .filter(is_sure)
                .filter_map(resolve)
                .collect::<Vec<_>>()
        });
        let anew = line
            .parsed
            .redirects()
            .filter(|redirect| redirect.flow == Flow::Write)
            .map(|redirect| &redirect.target);
        let mut described = step.with_evidence(|evidence| {
            evidence.named = parts
                .filter(|part| !part.is_empty())
                .map(|part| self.roots.resolve(part, cwd))
                .collect();
            evidence.targets = written.collect();
            evidence.overwrites = anew.filter(is_sure).filter_map(resolve).collect();
        });
        described.role = role(&described, &self.functions);
        (described.runner, described.reason) = self.runner(&described);
        self.describe_calls(&mut described);
        described
    }

    fn runner(&self, step: &Step) -> (Runner, String) {
        let has_start = self.recording.start.is_some();
        let is_outside = |at: &&Location| {
            matches!(at, Location::Elsewhere(_)) || matches!(at, Location::Home(_)) && !has_start
        };
        let changed = step.evidence.changes.iter().map(|change| &change.at);
        let program = step
            .known()
            .find(|known| known.rule.role == step.role)
            .map(|known| known.key());
        let by_name = |what: &str| format!("`{}` {what}", program.as_deref().unwrap_or("it"));
        match (
            changed.chain(&step.evidence.targets).find(is_outside),
            step.role,
        ) {
            (Some(at), _) => (Runner::Outside, format!("it writes to {at}")),
            (None, Role::Either) if !has_start => {
                (Runner::Outside, by_name("may act outside the workspace"))
            }
            (None, Role::Remote) => (Runner::Outside, by_name("acts outside the workspace")),
            (None, Role::Fetch) => (
                Runner::Download,
                by_name("reads from outside the workspace"),
            ),
            _ => (Runner::Script, String::new()),
        }
    }
}

fn role(step: &Step, functions: &BTreeMap<String, Role>) -> Role {
    let parsed = &step.line().parsed;
    if !parsed.valid {
        return Role::Unknown;
    }
    let ends_the_shell = parsed.running().any(|call| call.program() == "exit");
    let roles = step
        .known()
        .map(|known| match functions.get(known.call.program()) {
            Some(role) => *role,
            // A redirection on a loop or a group.
            None if known.call.words.is_empty() && known.call.assignments.is_empty() => Role::Look,
            // `X=$(./tool)` is there for X, and goes when X is never used.
            None if known.call.substituted
                && !parsed.sets.is_empty()
                && known.rule.role < Role::Either =>
            {
                Role::Look
            }
            // A guard whose failure is caught guards nothing.
            None if known.rule.role == Role::Guard
                && known.call.status == Status::Tested
                && parsed.calls.len() > 1
                && !ends_the_shell =>
            {
                Role::Look
            }
            None if known.rule.quiet.is_some() && ends_the_shell => Role::Guard,
            // Nobody looks at what is thrown away, so only its status can matter.
            None if known.rule.role == Role::Look
                && known.call.silenced
                && known.call.status != Status::Tested =>
            {
                Role::Guard
            }
            None => known.rule.role,
        });
    let role = roles.max().unwrap_or(Role::Setting);
    if parsed
        .redirects()
        .any(|redirect| redirect.flow != Flow::Read)
    {
        role.max(Role::Local)
    } else {
        role
    }
}

/// Settles a step that took over the terminal, or asked for a password.
pub(super) fn judge_interactive(step: &mut Step) {
    let mode = step.evidence.mode;
    let needs_person = match mode {
        _ if step.role <= Role::Editor && mode != Mode::Interactive => return,
        Mode::Interactive => {
            let never_ended = step.evidence.exit.is_none() && step.role > Role::Look;
            step.has(Trait::Shell)
                || never_ended
                || step.runner == Runner::Outside
                || step.leaves_a_trace()
        }
        // These only showed a pager, or an editor for a message that they no longer ask for.
        Mode::FullScreen
            if step.is_stood_in()
                || step.role == Role::Check
                || super::unattended::asks_nothing(step) =>
        {
            return;
        }
        Mode::FullScreen => step.leaves_a_trace() || step.role == Role::Local,
        Mode::Plain => !step.is_stood_in(),
    };
    if needs_person {
        step.runner = Runner::Person;
        step.reason = "it was interactive, so it cannot be replayed".to_owned();
    } else if mode != Mode::Plain {
        step.role = Role::Look;
    }
}
