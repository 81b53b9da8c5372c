//! A command that runs a script of one of the library's skills becomes a call of that skill, by its
//! name.

use std::path::{Path, PathBuf};

use recorder::Recording;
use skill::manifest::{Input, Manifest, StepKind};
use snapshot::Store;

use super::Lowering;
use crate::Result;
use crate::evidence::Roots;
use crate::program::{Callee, Callees, Runner, SKILL_FOLDER, Step};
use crate::script::SCRIPT;
use crate::shell::{Call, Line, Splice, Word, quote};
use crate::table::USE_SKILL;
use crate::table::{Role, Trait, look_up};

const CONSENT: &str = "--yes";
/// With one of these, a skill's script changes nothing.
const LOOKS: [&str; 3] = ["--dry-run", "--help", "-h"];

/// Gives the folder of the library's skill of this name, then those of all that it calls. Nothing
/// if there is none.
pub type Library<'a> = &'a (dyn Fn(&str) -> Vec<PathBuf> + Sync);

/// A word that names a file among a skill's scripts.
struct ScriptPath {
    folder: PathBuf,
    skill: String,
    /// From the skill's folder.
    file: String,
}

impl ScriptPath {
    fn of(word: &Word, cwd: &Path, roots: &Roots) -> Option<Self> {
        let path = roots.absolute(&roots.resolve_word(word, cwd).filter(|_| !word.glob)?);
        let folder = path
            .ancestors()
            .skip(1)
            .find(|above| above.ends_with("scripts"))?
            .parent()?;
        let file = path.strip_prefix(folder).ok()?.to_str()?.to_owned();
        Some(Self {
            skill: folder.file_name()?.to_str()?.to_owned(),
            folder: folder.to_owned(),
            file,
        })
    }

    /// Whether it lies in the skill at `folder`. A recording from another machine has its library
    /// elsewhere.
    fn is_in(&self, folder: &Path) -> bool {
        self.folder
            .parent()
            .is_some_and(|library| library.ends_with("skills"))
            || skill::places::resolve(&self.folder) == skill::places::resolve(folder)
    }
}

/// The skills whose scripts `recording` names.
pub fn callees(recording: &Recording, library: Library, store: &Store) -> Result<Callees> {
    let (roots, mut callees) = (Roots::of(recording), Callees::default());
    for step in &recording.steps {
        let Some(command) = step
            .command
            .as_deref()
            .filter(|command| command.contains("scripts"))
        else {
            continue;
        };
        for path in Line::new(command)
            .parsed
            .words
            .iter()
            .filter_map(|word| ScriptPath::of(word, &step.cwd, &roots))
        {
            let folders = library(&path.skill);
            if folders.first().is_some_and(|folder| path.is_in(folder))
                && !callees.0.contains_key(&path.skill)
            {
                let callee = Callee {
                    version: skill::Receipt::read(&folders[0])
                        .ok()
                        .flatten()
                        .map(|it| it.version.to_string()),
                    manifests: folders
                        .iter()
                        .map(|folder| Manifest::read(folder).ok().flatten())
                        .collect(),
                    support: verifier::verify::support_of(&folders, store)?,
                    folders,
                };
                callees.0.insert(path.skill, callee);
            }
        }
    }
    Ok(callees)
}

impl Lowering<'_> {
    /// `line` with a call in place of each skill's script that it runs.
    pub(super) fn with_calls(&self, line: Line, step: &Step) -> Line {
        let splices = line
            .parsed
            .calls
            .iter()
            .filter_map(|call| self.as_call(call, &line, step))
            .flatten()
            .collect();
        line.spliced(splices)
    }

    fn as_call(&self, call: &Call, line: &Line, step: &Step) -> Option<Vec<Splice>> {
        let known = look_up(call);
        let word = known.program_file()?;
        let path = ScriptPath::of(word, &step.evidence.cwd, &self.roots)?;
        let callee = self
            .callees
            .0
            .get(&path.skill)
            .filter(|callee| path.is_in(&callee.folders[0]))?;
        let place = call
            .words
            .iter()
            .position(|other| other.range == word.range)?;
        // A program such as `xargs` cannot run a function.
        if path.file != SCRIPT || known.is_wrapped || place > usize::from(known.has(Trait::Runs)) {
            let by_folder = format!("\"$({SKILL_FOLDER} {})\"/{}", path.skill, quote(&path.file));
            return Some(vec![(word.range.clone(), by_folder)]);
        }
        let mut text = format!("{USE_SKILL} {}", path.skill);
        let (arguments, mut splices) = (&call.words[place + 1..], Vec::new());
        if let Some(Some(manifest)) = callee.manifests.first() {
            // The flags of a script that is being asked for help, or told all through variables,
            // are left alone.
            if arguments
                .iter()
                .all(|word| !LOOKS.contains(&&*word.text) && !word.text.starts_with("$@"))
            {
                text += &unsaid_paths(
                    manifest,
                    arguments,
                    (!line.parsed.compound).then_some(step),
                    &self.roots,
                );
            }
            // Only a step that asks for consent itself may pass it on.
            let needless = arguments
                .iter()
                .filter(|word| word.text == CONSENT && !acts_outside(callee));
            splices
                .extend(needless.map(|word| (word.range.start - 1..word.range.end, String::new())));
        }
        Some(
            [(call.words[0].range.start..word.range.end, text)]
                .into_iter()
                .chain(splices)
                .collect(),
        )
    }

    /// Gives `step` the reach of the skills that it calls. A replay mocks the whole of a call that
    /// reaches outside.
    pub(super) fn describe_calls(&self, step: &mut Step) {
        let line = step.line().clone();
        let has_word = |wanted: &[&str]| {
            line.parsed
                .words
                .iter()
                .any(|word| wanted.contains(&&*word.text))
        };
        if step.only_callee().is_some()
            && has_word(&LOOKS)
            && line.parsed.redirects().next().is_none()
        {
            step.role = Role::Look;
            return;
        }
        for (name, callee) in self.callees.of(&line) {
            let is_unknown = callee.manifests.iter().any(Option::is_none) && has_word(&[CONSENT]);
            if acts_outside(callee) || is_unknown {
                step.role = Role::Remote;
                step.runner = Runner::Outside;
                step.reason = format!("the skill `{name}` acts outside the workspace");
            } else if callee.has(&[StepKind::Download]) && step.runner == Runner::Script {
                step.role = Role::Fetch;
                step.runner = Runner::Download;
                step.reason = format!("the skill `{name}` reads from outside the workspace");
            }
        }
    }
}

fn acts_outside(callee: &Callee) -> bool {
    callee.has(&[StepKind::Outside, StepKind::Home])
}

/// The flags for the files and folders that the call left to the callee. Once they are spelled out,
/// they can become flags of the caller, and later steps find a result by the name that the call
/// gave it.
///
/// `alone` is the step, if all that it made is this call's.
fn unsaid_paths(
    manifest: &Manifest,
    arguments: &[Word],
    alone: Option<&Step>,
    roots: &Roots,
) -> String {
    let is_said = |flag: &str| {
        arguments
            .iter()
            .any(|word| word.text.split('=').next() == Some(flag))
    };
    let made = |input: &Input| {
        let (step, ending) = (alone?, Path::new(&input.recorded).extension());
        let files = step
            .evidence
            .file_changes()
            .filter(|change| change.leaves_file());
        let mut alike = files.filter(|change| change.at.path().extension() == ending);
        let only = alike
            .next()
            .filter(|_| alike.next().is_none() && manifest.outputs.contains(&input.recorded))?;
        Some(roots.spell_from(&only.at, &step.evidence.cwd))
    };
    let paths = manifest
        .inputs
        .iter()
        .filter(|input| ["file", "folder"].contains(&&*input.kind));
    let flag = |input: &Input| {
        let path = input
            .default
            .clone()
            .or_else(|| input.computed.as_ref().and_then(|_| made(input)))?;
        // The manifest may be a stranger's, and `~` would need other quotes.
        (crate::is_flag(&input.flag) && !path.starts_with('~'))
            .then(|| format!(" {} {}", input.flag, quote(&path)))
    };
    paths
        .filter(|input| !is_said(&input.flag))
        .filter_map(flag)
        .collect()
}
