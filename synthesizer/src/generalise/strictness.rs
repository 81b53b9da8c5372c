//! Small changes that make a command do the same on the recording, and fail loudly or succeed quietly elsewhere.

use std::sync::LazyLock;

use globset::GlobBuilder;
use regex::Regex;
use snapshot::RelPath;

use super::{Harness, SAME_OUTCOME};
use crate::Result;
use crate::action::{Action, Doer, Line, Place};
use crate::prepare::{Editing, WORK_DIR};
use crate::programs::Role;
use crate::report::Reason;
use crate::shell::{Word, quote, splice};

static FAILS_ON_ERRORS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(-[a-zA-Z]*[fwI]|--fail|--write-out|--head)").expect("the pattern is valid"));
static OWN_CALLS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"must_change .*? -- |apply_(patch .+?) \d( <)").expect("the pattern is valid"));

/// One action's line made better, with the id and the words that the report gives it.
struct Rewrite {
    at: usize,
    id: &'static str,
    what: &'static str,
    change: fn(&Action, &Harness) -> Line,
}

/// A step as a person would type it, without the script's own functions.
pub(crate) fn by_hand(line: &Line) -> String {
    OWN_CALLS.replace_all(&line.text, "$1$2").into_owned()
}

/// Changes that later generalisations build on.
pub(super) fn tidy(bench: &mut Harness, editing: &Editing) -> Result<()> {
    join_edits(bench, editing)?;
    clean_up(bench)?;
    apply(
        bench,
        &[
            ("relative", "names the workspace by a relative path", relative),
            ("copy-name", "gives its copy the recorded name, whatever the input is called", named_copy),
            ("existing-folder", "accepts a folder that exists already", existing_folder),
        ],
    )
}

pub(super) fn tighten(bench: &mut Harness) -> Result<()> {
    apply(
        bench,
        &[
            ("must-match", "stops if its edit matches nothing", must_match),
            ("http-errors", "fails on an HTTP error, and does not save the error page", http_errors),
        ],
    )?;
    require_matches(bench);
    let calls = || bench.task.actions.iter().flat_map(|action| action.line.known());
    let is_risky = calls().any(|known| known.rule.stops || known.call.piped && known.rule.quiet.is_some())
        || bench.task.actions.iter().any(|action| action.line.text.contains("pipefail"));
    if calls().any(|known| known.call.piped) && !is_risky && bench.allows("pipefail") {
        bench.lab.prelude.pipefail = true;
        bench.lab.prelude.pipefail = bench.lab.proves(&bench.task.actions)?;
        if bench.lab.prelude.pipefail {
            bench.record(
                "pipefail".to_owned(),
                "a failure anywhere in a pipeline stops the script".to_owned(),
                SAME_OUTCOME,
            );
        }
    }
    Ok(())
}

/// A glob that matches nothing is passed on as a name, and the command may overwrite a good result before it fails.
fn require_matches(bench: &mut Harness) {
    let mut made = Vec::new();
    for action in bench.task.actions.iter().filter(|action| action.cwd == bench.lab.recording.workspace) {
        let deletes = action.line.known().any(|known| known.call.program() == "rm");
        let globs = action.line.parsed.words.iter().filter(|word| word.glob && word.literal && word.text.contains('*'));
        for word in globs.filter(|_| !deletes && !action.moves() && !action.line.text.contains("cd ")) {
            let Ok(glob) = GlobBuilder::new(word.text.trim_start_matches("./")).literal_separator(true).build() else {
                continue;
            };
            let glob = glob.compile_matcher();
            let fits =
                |path: &RelPath| glob.is_match(path.as_path()) && !path.name().as_encoded_bytes().starts_with(b".");
            let lead = if word.text.starts_with('*') { "./" } else { "" };
            let check = format!("need_files {lead}{}", &action.line.text[word.range.clone()]);
            if bench.lab.start().keys().any(fits)
                && !made.iter().any(fits)
                && !bench.task.checks.contains(&check)
                && !word.text.contains("**")
            {
                bench.task.checks.push(check);
            }
        }
        made.extend(action.changes.iter().filter(|change| change.before.is_none()).map(|change| change.path.clone()));
    }
}

type Rule = (&'static str, &'static str, fn(&Action, &Harness) -> Line);

/// Tries all the rewrites at once, and each by itself only if that fails.
fn apply(bench: &mut Harness, rules: &[Rule]) -> Result<()> {
    let id =
        |bench: &Harness, rewrite: &Rewrite| format!("{}:{}", rewrite.id, bench.task.actions[rewrite.at].first_step());
    let all = (0..bench.task.actions.len())
        .flat_map(|at| rules.iter().map(move |&(id, what, change)| Rewrite { at, id, what, change }));
    let applies = |rewrite: &Rewrite| {
        let action = &bench.task.actions[rewrite.at];
        bench.allows(&id(bench, rewrite)) && (rewrite.change)(action, bench).text != action.line.text
    };
    let rewrites: Vec<Rewrite> = all.filter(applies).collect();
    let attempt = |bench: &mut Harness, rewrites: &[Rewrite]| -> Result<bool> {
        let mut actions = bench.task.actions.clone();
        for rewrite in rewrites {
            actions[rewrite.at].line = (rewrite.change)(&actions[rewrite.at], bench);
        }
        let proven = rewrites.is_empty() || bench.take(actions)?;
        for rewrite in rewrites.iter().filter(|_| proven) {
            let action = &bench.task.actions[rewrite.at];
            let proof = if action.is_stood_in() { "not proven, as no replay runs that step" } else { SAME_OUTCOME };
            bench.record(id(bench, rewrite), format!("step {} {}", action.first_step(), rewrite.what), proof);
        }
        Ok(proven)
    };
    if !attempt(bench, &rewrites)? && rewrites.len() > 1 {
        for rewrite in rewrites.chunks(1) {
            attempt(bench, rewrite)?;
        }
    }
    Ok(())
}

/// Deleting a temporary file is no part of the outcome, but a script that left one behind each time would litter.
fn clean_up(bench: &mut Harness) -> Result<()> {
    let (task, recording) = (&*bench.task, bench.lab.recording);
    let is_temporary = |action: &Action, word: &Word| match action.resolve(word, recording) {
        Some(path) => {
            matches!(Place::of(&path, recording), Place::Temporary(_))
                && task.actions.iter().any(|kept| kept.overwrites.contains(&path))
        }
        None => task.actions.iter().any(|kept| {
            kept.line.text.contains("mktemp")
                && kept.line.parsed.sets.iter().any(|name| word.text == format!("${name}"))
        }),
    };
    let is_last_use = |action: &&Action| {
        let removes = action
            .line
            .parsed
            .only_call()
            .is_some_and(|call| call.program() == "rm" && call.operands().all(|word| is_temporary(action, word)));
        removes
            && action.succeeded()
            && action.planned.is_none()
            && task.rulings.get(&action.first_step()).is_some_and(|ruling| !ruling.kept)
    };
    if let Some(last) = task.recorded.iter().rfind(is_last_use).cloned()
        && bench.take(super::merged(&bench.task.actions, [last.clone()]))?
    {
        bench.rule(&last.steps, true, Reason::Unsure, "it deletes a temporary file that a kept step makes");
    }
    Ok(())
}

/// Edits of one file, with no other step between them, become one.
fn join_edits(bench: &mut Harness, editing: &Editing) -> Result<()> {
    let mut joined: Vec<Action> = Vec::new();
    for action in &bench.task.actions {
        let mut edits =
            joined.iter_mut().rev().take_while(|earlier| earlier.role == Role::Editor && !earlier.is_stood_in());
        let same =
            edits.find(|earlier| action.role == Role::Editor && !action.is_stood_in() && earlier.named == action.named);
        match same.map(|earlier| (snapshot::net(earlier.changes.iter().chain(&action.changes)).pop(), earlier)) {
            Some((Some(change), earlier)) => {
                earlier.steps.extend(&action.steps);
                *earlier = editing.action(earlier, change)?;
            }
            _ => joined.push(action.clone()),
        }
    }
    if joined.len() < bench.task.actions.len() {
        bench.take(joined)?;
    }
    Ok(())
}

fn relative(action: &Action, bench: &Harness) -> Line {
    let line = &action.line;
    let Ok(depth) = action.cwd.strip_prefix(&bench.lab.recording.workspace).map(|rest| rest.iter().count()) else {
        return line.clone();
    };
    // A variable or a link outlives the folder in which it was made.
    let lasts = !line.parsed.sets.is_empty() || line.known().any(|known| known.call.program() == "ln");
    if lasts || action.moves() && line.parsed.only_call().is_none() {
        return line.clone();
    }
    let root = format!("${WORK_DIR}");
    let edits = line.parsed.words.iter().filter(|word| word.delimiter.is_none()).filter_map(|word| {
        let rest = word
            .text
            .strip_prefix(&root)
            .filter(|rest| (rest.is_empty() || rest.starts_with('/')) && !rest.contains(['$', '`']))?;
        let target = bench.lab.recording.workspace.join(rest.trim_start_matches('/'));
        let path = match target.strip_prefix(&action.cwd) {
            Ok(below) => below.to_string_lossy().into_owned(),
            Err(_) => format!("{}{rest}", vec![".."; depth].join("/")),
        };
        let path = if path.is_empty() {
            ".".to_owned()
        } else if path.starts_with('-') {
            format!("./{path}")
        } else {
            path
        };
        let ending = if rest.ends_with('/') && !path.ends_with('/') { "/" } else { "" };
        (!word.glob || !path.contains(' '))
            .then(|| (word.range.clone(), if word.glob { path } else { quote(&(path + ending)) }))
    });
    Line::new(splice(&line.text, edits.collect()))
}

/// `cp ~/Downloads/a.csv .` makes `a.csv` only as long as the input has that name.
fn named_copy(action: &Action, bench: &Harness) -> Line {
    let renamed = || {
        let call = action.line.parsed.only_call().filter(|call| call.program() == "cp")?;
        let [source, folder] = call.operands().collect::<Vec<_>>()[..] else { return None };
        let name = source.value()?.rsplit('/').next()?;
        let copy = action.resolve(folder, bench.lab.recording)?.join(name);
        let made = action.changes.iter().any(|change| {
            bench.lab.recording.workspace.join(change.path.as_path()) == copy
                && change.after.as_ref().is_some_and(|entry| entry.is_file())
        });
        let target = std::path::Path::new(folder.value()?).join(name);
        (made && source.text.starts_with('~')).then(|| vec![(folder.range.clone(), quote(&target.to_string_lossy()))])
    };
    Line::new(splice(&action.line.text, renamed().unwrap_or_default()))
}

fn existing_folder(action: &Action, _: &Harness) -> Line {
    let calls = action.line.parsed.calls.iter().filter(|call| call.program() == "mkdir" && !action.is_stood_in());
    let lacks =
        calls.filter(|call| !call.arguments().iter().any(|word| word.text.starts_with('-') && word.text.contains('p')));
    Line::new(splice(
        &action.line.text,
        lacks.map(|call| (call.words[0].range.end..call.words[0].range.end, " -p".to_owned())).collect(),
    ))
}

fn must_match(action: &Action, bench: &Harness) -> Line {
    let (line, recording) = (&action.line, bench.lab.recording);
    let changed: Vec<_> = action
        .changes
        .iter()
        .filter(|change| change.before.is_some())
        .map(|change| recording.workspace.join(change.path.as_path()))
        .collect();
    let calls = line.parsed.running().filter(|call| {
        !line.parsed.compound && !call.substituted && call.assignments.is_empty() && !changed.is_empty()
    });
    let edits = calls.filter_map(|call| {
        let known = crate::programs::look_up(call);
        let operands =
            known.call.operands().skip(1).filter(|_| known.rule.in_place && known.call.words.len() == call.words.len());
        let is_open = |word: &Word| word.glob || !word.literal && !word.text.starts_with(&format!("${WORK_DIR}"));
        let files: Vec<&Word> = operands
            .filter(|word| {
                action.resolve(word, recording).is_some_and(|path| changed.contains(&path))
                    || (word.glob || !word.literal) && Some(&word.range) == call.words.last().map(|last| &last.range)
            })
            .collect();
        let mode = if files.iter().any(|word| is_open(word)) { "--some " } else { "" };
        let files: Vec<&str> = files.iter().map(|word| &line.text[word.range.clone()]).collect();
        let start = call.words.first()?.range.start;
        (!files.is_empty()).then(|| (start..start, format!("must_change {mode}{} -- ", files.join(" "))))
    });
    Line::new(splice(&line.text, edits.collect()))
}

fn http_errors(action: &Action, _: &Harness) -> Line {
    let downloads = action.line.known().filter(|known| action.doer == Doer::Download && known.call.program() == "curl");
    let lenient =
        downloads.filter(|known| !known.call.arguments().iter().any(|word| FAILS_ON_ERRORS.is_match(&word.text)));
    let edits: Vec<_> = lenient
        .map(|known| known.call.words[0].range.end)
        .map(|end| (end..end, " --fail --show-error".to_owned()))
        .collect();
    let text = splice(&action.line.text, edits);
    // The step runs in a shell of its own, where a failed download must fail the pipeline that it feeds.
    let feeds = action.doer == Doer::Download
        && action.line.known().any(|known| known.call.piped && known.rule.role == Role::Fetch);
    let may_close = action.line.known().any(|known| known.rule.stops);
    Line::new(if feeds && !may_close { format!("set -o pipefail\n{text}") } else { text })
}
