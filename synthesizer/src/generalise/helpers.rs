//! A program that the person wrote in an editor and then ran goes into the skill, and not into the user's folder.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use snapshot::RelPath;

use super::Harness;
use crate::Result;
use crate::action::{Action, Line};
use crate::lab::Conditions;
use crate::prepare::text_of;
use crate::programs::Role;
use crate::report::Reason;
use crate::shell::{double_quoted, quote, splice};

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^\s*(?:import\s+([\w., ]+)|from\s+(\w+)[\w.]*\s+import\b)").expect("the pattern is valid")
});

/// Prints each module that is not Python's own, with its package and version.
const PACKAGES: &str = "import sys, importlib.metadata as m; d = m.packages_distributions(); \
    [print(n, *[p + '==' + m.version(p) for p in d.get(n, [])[:1]]) for n in sys.argv[1:] if n not in sys.stdlib_module_names]";

pub(super) fn bundle(bench: &mut Harness) -> Result<()> {
    let edited =
        bench.task.actions.iter().filter(|action| action.role == Role::Editor).flat_map(|action| &action.changes);
    let written: BTreeSet<RelPath> = edited
        .filter(|change| !bench.lab.start().contains_key(&change.path))
        .map(|change| change.path.clone())
        .collect();
    for path in written {
        let id = format!("helper:{path}");
        let is_goal = bench.task.goal.contains(&*path.name().to_string_lossy());
        let last = bench.task.actions.iter().flat_map(|action| &action.changes).rfind(|change| change.path == path);
        let Some(source) = text_of(last.and_then(|change| change.after.as_ref()), bench.lab.store())? else { continue };
        let has_secret = bench.lab.recording.secrets.iter().any(|secret| source.contains(&secret.dummy));
        if !bench.allows(&id) || is_goal || has_secret {
            continue;
        }
        let Some((actions, interpreter)) = bundled(bench, &path, &source) else { continue };
        let gone: Vec<usize> = bench
            .task
            .actions
            .iter()
            .filter(|action| only_changes(action, &path) && action.role != Role::Editor)
            .flat_map(|action| action.steps.clone())
            .collect();
        let edits: Vec<usize> = bench
            .task
            .actions
            .iter()
            .filter(|action| only_changes(action, &path) && action.role == Role::Editor)
            .flat_map(|action| action.steps.clone())
            .collect();
        if bench.take_altering(actions, &path.to_string())? {
            bench.rule(&gone, false, Reason::Superseded, "the helper is bundled in the skill");
            bench.rule(&edits, true, Reason::Needed, "it wrote a helper, which is bundled in the skill");
            bench.record(
                id,
                format!("{path} is bundled in scripts/, and is not left in the folder"),
                "the rest of the outcome is the same",
            );
            if interpreter.contains("python") {
                requirements(bench, &interpreter, &source)?;
            }
        }
    }
    Ok(())
}

fn only_changes(action: &Action, path: &RelPath) -> bool {
    !action.changes.is_empty() && action.changes.iter().all(|change| change.path == *path)
}

/// The actions with the helper run from the skill, and what runs it. None if no step runs it, or it is a test.
fn bundled(bench: &Harness, path: &RelPath, source: &str) -> Option<(Vec<Action>, String)> {
    let recording = bench.lab.recording;
    let absolute = recording.workspace.join(path.as_path());
    let name = path.name().to_string_lossy();
    let asset = format!("scripts/{}", if name == "run.sh" { "helper.sh" } else { &name });
    let word = format!("\"$skill_dir/{}\"", double_quoted(&asset));
    // Installers drop the run bit, so the interpreter is named.
    let shebang = source
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("#!"))
        .map_or("bash", |line| line.trim().trim_start_matches("/usr/bin/env "));
    let shebang = shebang.trim_start_matches("/usr").trim_start_matches("/bin/");
    let (mut actions, mut interpreter) = (Vec::new(), None);
    for mut action in bench.task.actions.iter().filter(|action| !only_changes(action, path)).cloned() {
        let mut edits = Vec::new();
        for known in action.line.known().filter(|known| known.rule.role != Role::Check) {
            if let Some(file) =
                known.program_file().filter(|file| action.resolve(file, recording).as_ref() == Some(&absolute))
            {
                let runner = if known.rule.runs { known.call.words[0].text.as_str() } else { shebang };
                edits.push((
                    file.range.clone(),
                    if known.rule.runs { word.clone() } else { format!("{runner} {word}") },
                ));
                interpreter = Some(runner.to_owned());
            }
        }
        if !edits.is_empty() {
            action.line = Line::new(splice(&action.line.text, edits));
            action.named.remove(&absolute);
            action.assets.insert(asset.clone(), source.as_bytes().to_vec());
        }
        actions.push(action);
    }
    // What no replay runs cannot show whether it still finds the file.
    let is_missed = actions.iter().any(|action| action.is_stood_in() && action.named.contains(&absolute));
    Some((actions, interpreter?)).filter(|_| !is_missed)
}

fn requirements(bench: &mut Harness, interpreter: &str, source: &str) -> Result<()> {
    let lists = IMPORT.captures_iter(source).filter_map(|found| found.get(1).or(found.get(2)));
    let modules =
        lists.flat_map(|list| list.as_str().split(',')).filter_map(|name| name.trim().split(['.', ' ']).next());
    let is_own = |module: &&str| {
        [module.to_string(), format!("{module}.py")]
            .iter()
            .any(|name| RelPath::new(name).is_ok_and(|path| bench.lab.start().contains_key(&path)))
    };
    let modules: BTreeSet<&str> = modules.filter(|module| !module.is_empty() && !is_own(module)).collect();
    // The steps that set the shell up, such as activating an environment, decide which Python this is.
    let settings = bench
        .task
        .actions
        .iter()
        .filter(|action| action.role == Role::Setting)
        .cloned()
        .map(|action| Action { answer: false, ..action });
    let ask = format!("{interpreter} -c {} {}", quote(PACKAGES), Vec::from_iter(modules).join(" "));
    let actions: Vec<Action> =
        settings.chain([Action { line: Line::new(ask), answer: true, ..Action::default() }]).collect();
    let answer = bench.lab.run(&actions, &Conditions::default())?.observed.outcome.answer.unwrap_or_default();
    let found: BTreeMap<&str, &str> = answer.lines().map(|line| line.split_once(' ').unwrap_or((line, line))).collect();
    let is_set_up = actions.iter().any(|action| action.line.key().is_some_and(|key| key.contains("activate")));
    for (module, package) in &found {
        bench.task.packages.push(package.replace("==", ">="));
        bench.task.checks.extend((!is_set_up).then(|| format!("need_module {} {module}", quote(interpreter))));
    }
    let list: String = bench.task.packages.iter().map(|package| format!("{package}\n")).collect();
    if let Some(action) = bench.task.actions.last_mut().filter(|_| !list.is_empty()) {
        action.assets.insert("scripts/requirements.txt".to_owned(), list.into_bytes());
    }
    Ok(())
}
