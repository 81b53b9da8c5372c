//! What a program needs of the machine: tools, packages, variables and files. Most of it is read
//! off the effects.

mod environment;
mod packages;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use recorder::Recording;
use regex::Regex;
use snapshot::RelPath;
use verifier::cases::Borrowed;
use verifier::replay::{IN_HOME, Job, Location};

pub use environment::{recorded_environment, used_variables};

use crate::Result;
use crate::example::Example;
use crate::lower::double_quoted_portably;
use crate::mentions::Mentions;
use crate::program::{Needs, Program, Runner, Tool};
use crate::shell::{Line, quote};
use crate::table::{TABLE, Trait, known};

const PATH: &str = "PATH";
/// The files that the script checks for before it begins.
const MOST_FILES: usize = 12;

static VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d+(\.\d+)+").expect("the pattern is valid"));

/// The installations in the home whose programs the steps put on `PATH`, or name: `~/venv` for
/// `~/venv/bin/python`.
pub fn toolchains(program: &Program, recording: &Recording) -> Vec<RelPath> {
    let paths = recording
        .steps
        .iter()
        .filter_map(|step| step.exported.get(PATH)?.as_ref());
    let added = paths
        .flat_map(std::env::split_paths)
        .map(|folder| program.roots.locate(&folder));
    let named = program.steps.iter().flat_map(|step| {
        let files = step.known().filter_map(|known| {
            program
                .roots
                .resolve_word(known.call.words.first()?, &step.evidence.cwd)
        });
        files
            .filter_map(|file| crate::evidence::parents(&file).next())
            .collect::<Vec<_>>()
    });
    let installation = |folder: Location| {
        let is_usual = recording.env.get(PATH).is_some_and(|path| {
            std::env::split_paths(path).any(|usual| usual == program.roots.absolute(&folder))
        });
        let Location::Home(path) = folder else {
            return None;
        };
        RelPath::new(
            path.parent()
                .filter(|_| path.ends_with("bin") && !is_usual)?,
        )
        .ok()
    };
    Vec::from_iter(
        added
            .chain(named)
            .filter_map(installation)
            .collect::<BTreeSet<_>>(),
    )
}

/// `example` is None without a start state.
pub fn find(program: &Program, recording: &Recording, example: Option<&Example>) -> Result<Needs> {
    let mentions = example
        .map(|example| Mentions::read(&program.steps, example))
        .transpose()?
        .unwrap_or_default();
    let whole = || {
        used_variables(
            program,
            recording,
            &recorded_environment(recording),
            &mentions,
        )
    };
    let environment = example.map_or_else(whole, |example| example.suite.env.clone());
    let is_secret = |value: &String| {
        recording
            .secrets
            .iter()
            .any(|secret| value.contains(&secret.dummy))
    };
    let (secrets, plain): (Vec<_>, Vec<_>) = environment
        .iter()
        .filter(|(name, _)| *name != PATH)
        .partition(|(_, value)| is_secret(value));
    let defaults = plain
        .into_iter()
        .filter(|(name, _)| !TABLE.personal_variables.contains(name));
    let mut tools = tools(program, &mentions);
    let own_folders = own_folders(recording, &tools);
    // The project's own programs come with its files.
    tools.retain(|tool| {
        !own_folders
            .iter()
            .any(|folder| has_program(recording, folder, &tool.name))
    });
    // After `nvm use`, the version that counts is that of the installation in the home.
    let mut chosen = toolchains(program, recording);
    chosen.retain(|folder| {
        program
            .steps
            .iter()
            .any(|step| step.line().text.contains(&folder.to_string()))
    });
    example
        .map(|example| ask_versions(&mut tools, &chosen, example))
        .transpose()?;
    let (packages, requirements): (Vec<_>, Vec<_>) =
        packages::loaded(program, &mentions).into_iter().unzip();
    Ok(Needs {
        packages,
        requirements: requirements.into_iter().flatten().collect(),
        borrowed: borrowed(program, recording, example),
        secrets: secrets.into_iter().map(|(name, _)| name.clone()).collect(),
        defaults: defaults
            .map(|(name, value)| {
                (
                    name.clone(),
                    double_quoted_portably(
                        &value.replace(IN_HOME, &recording.home.to_string_lossy()),
                        &program.roots,
                    ),
                )
            })
            .collect(),
        path: own_folders
            .iter()
            .map(|folder| double_quoted_portably(&folder.to_string_lossy(), &program.roots))
            .collect(),
        files: example
            .map(|example| files(program, example))
            .unwrap_or_default(),
        dependency_folders: recording
            .borrowed
            .iter()
            .map(|path| path.name().to_string_lossy().into_owned())
            .collect(),
        start: example
            .map(|example| crate::start::Start::of(program, example))
            .transpose()?,
        tools,
    })
}

/// The folders on the recorded `PATH` that lie in the workspace. A relative one counts if it has
/// one of `tools`.
fn own_folders(recording: &Recording, tools: &[Tool]) -> Vec<PathBuf> {
    let path = recording.env.get(PATH).map_or("", String::as_str);
    let is_own = |folder: &PathBuf| {
        let supplies = |tool: &Tool| has_program(recording, folder, &tool.name);
        folder.starts_with(&recording.workspace)
            || folder.is_relative() && tools.iter().any(supplies)
    };
    std::env::split_paths(path).filter(is_own).collect()
}

fn has_program(recording: &Recording, folder: &Path, name: &str) -> bool {
    let file = recording.first_folder().join(folder).join(name);
    let Ok(Ok(path)) = file.strip_prefix(&recording.workspace).map(RelPath::new) else {
        return false;
    };
    let is_borrowed = recording.borrowed.iter().any(|it| path.starts_with(it));
    (is_borrowed && file.exists()) || recording.start.iter().any(|it| it.contains_key(&path))
}

/// The programs that the steps name, or that a script of the user's ran by name. Those of every
/// system are left out.
fn tools(program: &Program, mentions: &Mentions) -> Vec<Tool> {
    let lines = || {
        program
            .steps
            .iter()
            .flat_map(|step| step.functions.iter().chain([step.line()]))
    };
    let functions: BTreeSet<&String> = lines().flat_map(|line| &line.parsed.sets).collect();
    let mut found: BTreeMap<String, bool> = BTreeMap::new();
    for step in program
        .steps
        .iter()
        .filter(|step| !matches!(step.runner, Runner::Agent | Runner::Person))
    {
        let named = step.line().parsed.calls.iter().filter_map(|call| {
            Some(
                crate::table::look_up(call)
                    .call
                    .words
                    .first()?
                    .value()?
                    .to_owned(),
            )
        });
        let run = step
            .effects
            .programs
            .iter()
            .filter(|at| !matches!(at, Location::Workspace(_) | Location::Temp(_)));
        let run = run
            .filter_map(|at| at.path().file_name()?.to_str())
            .filter(|name| mentions.has(step, name));
        let of_callees = program
            .callees
            .of(step.line())
            .flat_map(|(_, callee)| callee.known());
        let of_callees = of_callees.flat_map(|manifest| manifest.needs.tools.clone());
        for name in named
            .chain(run.chain(step.calls.programs()).map(str::to_owned))
            .chain(of_callees)
        {
            let is_name = name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_.+-".contains(c));
            if is_name
                && !functions.contains(&name)
                && !known(&Line::new(&name))
                    .any(|known| known.has(Trait::Base) || known.is_wrapper())
            {
                let is_run =
                    (!step.is_mocked() || step.works_offline) && step.calls.need_real(&name);
                *found.entry(name).or_default() |= is_run;
            }
        }
    }
    found
        .into_iter()
        .map(|(name, replayed)| Tool {
            name,
            version: None,
            replayed,
        })
        .collect()
}

/// Asks each tool for its version. One that is not there before the first step comes with a step,
/// and is left out.
fn ask_versions(tools: &mut Vec<Tool>, toolchains: &[RelPath], example: &Example) -> Result<()> {
    if tools.is_empty() {
        return Ok(());
    }
    let names = tools
        .iter()
        .map(|tool| quote(&tool.name))
        .collect::<Vec<_>>()
        .join(" ");
    let chosen = toolchains
        .iter()
        .map(|folder| format!("PATH=~/{}/bin:$PATH\n", quote(&folder.to_string())));
    let ask = |first: String| {
        let script = format!("{first}set -- {names}\n{}", prompts::draft::ASK_VERSIONS);
        example.stage.run(&Job {
            script,
            toolchains: toolchains.to_vec(),
            ..example.suite.job()
        })
    };
    let at_start = ask(String::new())?;
    let switched = (!toolchains.is_empty())
        .then(|| ask(chosen.collect()))
        .transpose()?;
    let run = switched.as_ref().unwrap_or(&at_start);
    tools.retain_mut(|tool| {
        let said = run
            .notes
            .get(&tool.name)
            .map(|said| String::from_utf8_lossy(said));
        tool.version = said
            .as_deref()
            .and_then(|said| VERSION.find(said.lines().next()?))
            .map(|version| version.as_str().to_owned());
        at_start.notes.contains_key(&tool.name) || !tool.replayed
    });
    Ok(())
}

/// The dependency folders that the steps use.
fn borrowed(program: &Program, recording: &Recording, example: Option<&Example>) -> Vec<Borrowed> {
    let changes = crate::evidence::below(Location::Workspace, &program.changes());
    let lent = example
        .iter()
        .flat_map(|example| &example.stage.start().borrowed);
    lent.filter_map(|(path, _)| {
        Some(Borrowed::describe(
            path,
            recording.start.as_ref()?,
            &changes,
        ))
    })
    .collect()
}

/// What the steps name and read, of what was there at the start. A guard is left to say by itself
/// what is missing.
fn files(program: &Program, example: &Example) -> BTreeSet<Location> {
    let mut made = BTreeSet::new();
    let mut files = BTreeSet::new();
    for step in &program.steps {
        let is_read = |at: &&Location| match step.is_stood_in() {
            true => {
                !step.evidence.targets.contains(at)
                    && example.at_start(at).is_some_and(|entry| entry.is_file())
            }
            false => {
                (step.effects.read.contains(at) || step.effects.listed.contains(at))
                    && !step.effects.removed.contains(at)
            }
        };
        let is_appended =
            |at: &&Location| step.line().parsed.appends() && step.evidence.targets.contains(at);
        let named =
            step.evidence.named.iter().filter(|at| {
                example.at_start(at).is_some() && !made.contains(at) && !is_appended(at)
            });
        files.extend(
            named
                .filter(is_read)
                .filter(|_| {
                    step.role != crate::table::Role::Guard && step.worked() && !step.is_edit()
                })
                .cloned(),
        );
        made.extend(step.evidence.changes.iter().map(|change| &change.at));
    }
    files.into_iter().take(MOST_FILES).collect()
}
