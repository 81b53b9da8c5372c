//! The skill under test: its files as they are now, and the command that its SKILL.md gives.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::{NoExpand, Regex};
use snapshot::{Entry, Hash, RelPath, Store, Tree};

use crate::cases::{Case, Kind};
use crate::error::Context;
use crate::{Error, Result, hook};

pub(super) const SCRIPT: &str = "scripts/run.sh";
const DRY_RUN: &str = "--dry-run";

/// The word that names the script, with whatever stands for the skill's folder.
static SCRIPT_WORD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)(^|[ \t])["']?(\S+/)?scripts/run\.sh["']?([ \t]|$)"#)
        .expect("a valid pattern")
});

#[derive(Clone)]
pub(super) struct TestedSkill {
    /// The skill, less its tests, laid out for `$SKILLREC_SUPPORT`.
    pub(super) support: Tree,
    /// The script's path in the sandbox, as a word of bash.
    script: String,
    takes_yes: bool,
    /// The fenced block of SKILL.md that names the script.
    block: Option<String>,
    pub(super) has_script: bool,
    /// The other scripts that SKILL.md names: each one's path in the skill, and in `support`.
    pub(super) named_scripts: Vec<(RelPath, RelPath)>,
    /// The programs that its manifest names.
    pub(super) tools: Vec<String>,
}

/// Reads SKILL.md, and refuses one that no agent could load.
pub(super) fn document(folder: &Path) -> Result<skill::Document> {
    skill::Document::read(folder).map_err(|why| Error::NotASkill {
        folder: folder.to_owned(),
        why: common::sentence(&why),
    })
}

/// The skills in `folders`, as a replay has them in `$SKILLREC_SUPPORT`.
pub fn support_of(folders: &[std::path::PathBuf], store: &Store) -> Result<Tree> {
    let load = |folder: &std::path::PathBuf| {
        Ok(TestedSkill::load(folder, &document(folder)?, store)?.support)
    };
    Ok(folders
        .iter()
        .map(load)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

impl TestedSkill {
    pub(super) fn load(folder: &Path, document: &skill::Document, store: &Store) -> Result<Self> {
        let place = RelPath::new("skill")?.join(super::name_of(folder))?;
        let files = files_of(folder, store, |path| {
            !["tests", "evals", ".git"].map(Path::new).contains(&path)
        })?;
        let script = files
            .get(&RelPath::new(SCRIPT)?)
            .and_then(Entry::hash)
            .map(|hash| store.read(hash))
            .transpose()?;
        let mut support: Tree = place
            .parents()
            .chain([place.clone()])
            .map(|dir| (dir, Entry::Dir { mode: 0o755 }))
            .collect();
        let mut named_scripts = Vec::new();
        for (path, entry) in files {
            if super::unrun::is_named_script(&path, &entry, &document.body, store)? {
                named_scripts.push((path.clone(), place.join(&path)?));
            }
            support.insert(place.join(path)?, entry);
        }
        Ok(Self {
            support,
            named_scripts,
            script: format!(
                "\"$SKILLREC_SUPPORT\"/{}",
                common::shell::quote_bytes(place.join(SCRIPT)?.as_bytes())
            ),
            takes_yes: script.as_ref().is_some_and(|text| {
                ["--yes", "runtime.sh"]
                    .iter()
                    .any(|word| String::from_utf8_lossy(text).contains(word))
            }),
            block: first_block(&document.body),
            tools: skill::manifest::Manifest::read(folder)
                .ok()
                .flatten()
                .map(|manifest| manifest.needs.tools)
                .unwrap_or_default(),
            has_script: folder.join(SCRIPT).is_file(),
        })
    }

    /// Puts other skills beside this one.
    pub(super) fn with_callees(
        mut self,
        folders: &[std::path::PathBuf],
        store: &Store,
    ) -> Result<Self> {
        for folder in folders {
            let callee = Self::load(folder, &document(folder)?, store)?;
            self.support.extend(callee.support);
            self.tools.extend(callee.tools);
        }
        Ok(self)
    }

    /// The text of the skill's scripts.
    pub(super) fn text(&self, store: &Store) -> Result<String> {
        let scripts = self
            .support
            .iter()
            .filter(|(path, _)| path.parents().any(|folder| folder.name() == "scripts"));
        let read = |hash| Ok(String::from_utf8_lossy(&store.read(hash)?).into_owned());
        scripts
            .filter_map(|(_, entry)| entry.hash())
            .map(read)
            .collect()
    }

    /// The content of the files that the scripts may use.
    pub(super) fn assets(&self) -> impl Iterator<Item = &Hash> {
        let assets = self.support.iter().filter(|(path, _)| {
            path.as_path()
                .iter()
                .nth(2)
                .is_some_and(|top| top == "assets")
        });
        assets.filter_map(|(_, entry)| entry.hash())
    }

    /// The bash that runs the script as `case` asks.
    pub(super) fn call_for(&self, case: &Case) -> String {
        let flag =
            Some(DRY_RUN.to_owned()).filter(|flag| case.dry_run && !case.args.contains(flag));
        let args: Vec<_> = flag.into_iter().chain(case.args.iter().cloned()).collect();
        hook::with_agent(&self.call(&args, case.kind != Kind::Error), case)
    }

    /// The script's call with `args`. A script written by hand is not given a `--yes` that it does not know.
    pub(super) fn call(&self, args: &[String], confirm: bool) -> String {
        let confirm = self.takes_yes && (confirm || args.iter().any(|arg| arg == "--yes"));
        let words =
            args.iter()
                .filter(|arg| *arg != "--yes")
                .map(|arg| match arg.strip_prefix("~/") {
                    Some(rest) => format!(" \"$HOME\"/{}", common::shell::quote_bytes(rest)),
                    None => format!(" {}", common::shell::quote_bytes(arg)),
                });
        format!(
            "exec bash {}{}{}\n",
            self.script,
            if confirm { " --yes" } else { "" },
            words.collect::<String>()
        )
    }

    /// The command that SKILL.md gives, ready to run, with its placeholders filled from `normal`.
    pub(super) fn documented(&self, normal: &[String]) -> Option<Documented> {
        let block = self.block.as_ref()?.replace("\\\n", " ");
        let line = block
            .lines()
            .find(|line| SCRIPT_WORD.is_match(line) && !line.trim_start().starts_with('#'))?;
        let line = &filled(line.trim().trim_start_matches("$ "), normal);
        let call = format!(
            " {}{} ",
            self.script,
            if self.takes_yes { " --yes" } else { "" }
        );
        // What the shell would expand or redirect cannot be told equal to a case's arguments without running it.
        let words =
            shlex::split(line).filter(|_| !line.contains(['$', '`', '*', '|', ';', '&', '<', '>']));
        let args = words.filter(|words| words.first().is_some_and(|first| first == "bash"));
        Some(Documented {
            script: format!("{}\n", SCRIPT_WORD.replace(line, NoExpand(&call))),
            args: args
                .filter(|words| words.get(1).is_some_and(|word| word.ends_with(SCRIPT)))
                .map(|words| words[2..].into()),
        })
    }
}

pub(super) struct Documented {
    pub(super) script: String,
    args: Option<Vec<String>>,
}

impl Documented {
    /// Whether it has all of these arguments, in any order.
    pub(super) fn has_words_of(&self, args: &[String]) -> bool {
        let own = self.args.as_deref().unwrap_or_default();
        args.iter().all(|arg| arg == "--yes" || own.contains(arg))
    }

    pub(super) fn is_call_with(&self, args: &[String]) -> bool {
        let counts = |arg: &&String| *arg != "--yes";
        self.args
            .as_ref()
            .is_some_and(|own| own.iter().filter(counts).eq(args.iter().filter(counts)))
    }
}

/// A value that is its flag's name in capitals, as in `--old-version OLD_VERSION`, is for the caller to choose.
fn filled(line: &str, normal: &[String]) -> String {
    let pairs = normal.windows(2).map(|pair| (&*pair[0], &*pair[1]));
    let pairs = pairs.chain(normal.iter().filter_map(|arg| arg.split_once('=')));
    let line = pairs.fold(format!("{line} "), |line, (flag, value)| {
        let Some(name) = flag.strip_prefix("--") else {
            return line;
        };
        let value = common::shell::quote(value);
        line.replace(
            &format!(" {flag} {} ", name.to_uppercase().replace('-', "_")),
            &format!(" {flag} {value} "),
        )
    });
    line.trim_end().into()
}

fn first_block(markdown: &str) -> Option<String> {
    let mut block = None;
    for event in Parser::new(markdown) {
        match (event, &mut block) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))), _) => {
                block = Some(String::new())
            }
            (Event::Text(text), Some(block)) => block.push_str(&text),
            (Event::End(TagEnd::CodeBlock), Some(text)) if text.contains(SCRIPT) => return block,
            (Event::End(TagEnd::CodeBlock), _) => block = None,
            _ => {}
        }
    }
    None
}

/// The files below `folder` that are `wanted`, with the modes that git would give them anywhere.
pub(crate) fn files_of(
    folder: &Path,
    store: &Store,
    wanted: impl Fn(&Path) -> bool,
) -> Result<Tree> {
    let inner = |found: &walkdir::DirEntry| {
        found
            .path()
            .strip_prefix(folder)
            .unwrap_or(found.path())
            .to_owned()
    };
    let mut tree = Tree::new();
    for found in walkdir::WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(|found| wanted(&inner(found)))
    {
        let found = found.doing("read", folder)?;
        let (path, about) = (found.path(), found.metadata().doing("read", found.path())?);
        let entry = if about.is_dir() {
            Entry::Dir { mode: 0o755 }
        } else if about.is_symlink() {
            Entry::Link {
                target: fs::read_link(path).doing("read", path)?,
            }
        } else if about.is_file() {
            let mode = if fs::metadata(path).doing("read", path)?.permissions().mode() & 0o100 == 0
            {
                0o644
            } else {
                0o755
            };
            store.file(&fs::read(path).doing("read", path)?, mode)?
        } else {
            continue;
        };
        tree.insert(RelPath::new(inner(&found))?, entry);
    }
    Ok(tree)
}
