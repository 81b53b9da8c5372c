//! Takes the person's own folders and secrets out of a command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use recorder::{Outside, Recording};
use snapshot::{Change, Entry, RelPath, Tree};
use verifier::replay::{Location, with_portable_links};

use crate::evidence::Roots;
use crate::program::{Step, TOP_DIR, WORK_DIR};
use crate::shell::{Edge, Insert, Line, double_quoted, filled, quote, sites, variable};
use crate::table::{Trait, known};

/// The folder of a replay's home that holds the inputs from elsewhere on the machine.
const INPUTS: &str = "inputs";

pub(super) fn rewrite(step: &mut Step, recording: &Recording) {
    step.command = global_declarations(&impersonal(step.line().clone(), recording));
    for line in step
        .functions
        .iter_mut()
        .chain(step.fallback.as_mut().map(|(line, _)| line))
    {
        *line = impersonal(line.clone(), recording);
    }
}

/// The person's folders, the innermost first, each with the script's variable for it.
fn folders(roots: &Roots) -> impl Iterator<Item = (&PathBuf, &'static str)> {
    let all = [
        (&roots.first_folder, WORK_DIR),
        (&roots.workspace, TOP_DIR),
        (&roots.home, "HOME"),
    ];
    all.into_iter()
        .filter(|(folder, _)| folder.parent().is_some())
}

/// `line` with variables for those folders and for each secret.
pub(super) fn impersonal(mut line: Line, recording: &Recording) -> Line {
    let roots = Roots::of(recording);
    for (folder, name) in folders(&roots) {
        line = substituted(&line, &folder.to_string_lossy(), Edge::Folder, name);
        if let Some(rest) = folder
            .strip_prefix(&roots.home)
            .ok()
            .filter(|_| *folder != roots.home)
        {
            line = from_home(&line, &format!("~/{}", rest.display()), name);
        }
    }
    recording.secrets.iter().fold(line, |line, secret| {
        substituted(&line, &secret.dummy, Edge::Anywhere, &secret.variable)
    })
}

/// `text` as it is written between double quotes, or in `${NAME:-…}` there, with variables for the
/// person's folders.
pub fn double_quoted_portably(text: &str, roots: &Roots) -> String {
    let text = double_quoted(text).replace('}', "\\}");
    folders(roots).fold(text, |text, (folder, name)| {
        let found = Edge::Folder
            .matches(&text, &folder.to_string_lossy())
            .map(|range| (range, format!("${name}")))
            .collect();
        crate::shell::splice(&text, found)
    })
}

fn substituted(line: &Line, value: &str, edge: Edge, name: &str) -> Line {
    let inserts = sites(line, value, edge)
        .into_iter()
        .filter(|site| !site.escaped)
        .map(|site| (site, Insert::Variable(name.to_owned())));
    line.spliced(filled(line, inserts.collect()))
}

/// The same for a `folder` that is spelled with `~`.
fn from_home(line: &Line, folder: &str, name: &str) -> Line {
    let splices = line.parsed.words.iter().filter_map(|word| {
        let rest = word
            .text
            .strip_prefix(folder)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        let rest = if word.value().is_some() && !rest.is_empty() {
            quote(rest)
        } else {
            rest.to_owned()
        };
        Some((word.range.clone(), format!("{}{rest}", variable(name))))
    });
    line.spliced(splices.collect())
}

/// In a function, `declare` makes a variable that the next step cannot see.
fn global_declarations(line: &Line) -> Line {
    let splices = known(line)
        .filter(|known| known.has(Trait::Declares))
        .filter_map(|known| {
            let call = &known.call;
            let (name, first) = (&call.words[0].range, call.operands().next()?);
            let options: Vec<&str> = call
                .arguments()
                .iter()
                .map(|word| &*word.text)
                .filter(|text| text.starts_with('-'))
                .collect();
            // Bash 3.2 has no `-g`, so it is used only where nothing else will do.
            Some(match options[..] {
                [] | ["-a"] if call.operands().all(|word| word.text.contains('=')) => {
                    (name.start..first.range.start, String::new())
                }
                ["-x"] => (name.start..first.range.start, "export ".to_owned()),
                _ => (name.clone(), "declare -g".to_owned()),
            })
        });
    line.spliced(splices.collect())
}

/// Whether a step wrote `file`, even if with the bytes that it had.
pub(super) fn was_written(file: &Outside) -> bool {
    let modified = |entry: &Option<Entry>| {
        if let Some(Entry::File { modified, .. }) = entry {
            *modified
        } else {
            0
        }
    };
    file.before != file.after || modified(&file.before) != modified(&file.after)
}

/// The files from outside the workspace and the home that steps only read, by their place in a
/// replay's home.
pub fn captured_inputs(recording: &Recording) -> BTreeMap<Location, &Outside> {
    let roots = Roots::of(recording);
    let files = || recording.steps.iter().flat_map(|step| &step.outside);
    let is_input = |file: &&Outside| {
        matches!(
            roots.locate(&file.path),
            Location::Temp(_) | Location::Elsewhere(_)
        ) && file.before.as_ref().is_some_and(Entry::is_file)
            && !files().any(|other| other.path == file.path && was_written(other))
    };
    let mut inputs: BTreeMap<Location, &Outside> = BTreeMap::new();
    for file in files().filter(is_input) {
        let name = file.path.file_name().unwrap_or_default();
        let places = [Path::new(INPUTS).join(name)]
            .into_iter()
            .chain((2..).map(|number| Path::new(INPUTS).join(number.to_string()).join(name)));
        let free = places.map(Location::Home).find(|place| {
            inputs
                .get(place)
                .is_none_or(|other| other.path == file.path)
        });
        inputs.extend(free.map(|place| (place, file)));
    }
    inputs
}

/// What the recording shows of the home folder before the task, with the captured inputs in it.
pub fn home_at_start(recording: &Recording) -> Tree {
    let roots = Roots::of(recording);
    let mut first: BTreeMap<Location, &Outside> = captured_inputs(recording);
    for file in recording.steps.iter().flat_map(|step| &step.outside) {
        let at = roots.locate(&file.path);
        // What lies in a folder that a step made was not there at the start.
        let is_made = |above: Location| {
            first
                .get(&above)
                .is_some_and(|folder| folder.before.is_none())
        };
        if matches!(at, Location::Home(_)) && !crate::evidence::parents(&at).any(is_made) {
            first.entry(at).or_insert(file);
        }
    }
    let changes = first.iter().filter_map(|(at, file)| {
        Some(Change {
            path: RelPath::new(at.path()).ok()?,
            before: None,
            after: Some(file.before.clone()?),
        })
    });
    let mut tree = Tree::new();
    snapshot::apply(&mut tree, &changes.collect::<Vec<_>>());
    with_portable_links(&tree, &recording.workspace, &recording.home)
}

/// Names each captured input by its place in a replay's home, however it was spelled.
pub(super) fn with_captured_inputs(line: Line, cwd: &Path, recording: &Recording) -> Line {
    let roots = Roots::of(recording);
    let leaves = |word: &&crate::shell::Word| {
        word.text.starts_with(['/', '~'])
            || word.text.contains("..")
            || !cwd.starts_with(&roots.workspace)
    };
    let splices = line.parsed.words.iter().filter(leaves).filter_map(|word| {
        let named = roots.absolute(&roots.resolve_word(word, cwd)?);
        let (place, _) = captured_inputs(recording)
            .into_iter()
            .find(|(_, file)| file.path == named)?;
        Some((word.range.clone(), quote(&place.to_string())))
    });
    line.spliced(splices.collect())
}
