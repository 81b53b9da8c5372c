//! What `connect` and `disconnect` change in a project: the agent's hooks, skillrec's own skill,
//! and git's list of files to leave alone. All of it is planned first, so that the user can be
//! asked.

use std::fs;
use std::path::{Path, PathBuf};

use common::atomic::{self, Access};
use common::shell::quote;
use common::text::{self, BOM};
use serde_json::json;

use super::project::Connection;
use super::{Agent, Project, settings_file};
use crate::git::Detached;
use crate::{Error, Result};

pub const SKILL: &str = include_str!("../../plugin/skills/skillrec/SKILL.md");
const OPENCODE_PLUGIN: &str = include_str!("opencode.js");
/// Stands in each whole file that is ours.
const OWN_FILE: &str = "installed-by: skillrec connect";
/// Around a project's part of git's list. The first is followed by the project's path.
const BEGIN: &str = "# Added by `skillrec connect` in ";
const END: &str = "# End of what `skillrec connect` added\n";
const EMPTY_SETTINGS: &str = "{\n}\n";

struct Layout {
    settings: &'static str,
    skill: &'static str,
    /// Each event's name, and whether it is about a tool.
    events: &'static [(&'static str, bool)],
    /// The tools that run commands, change files or load skills.
    tools: &'static str,
}

impl Agent {
    fn layout(self) -> Layout {
        let skill = ".agents/skills/skillrec/SKILL.md";
        match self {
            Self::Claude => Layout {
                settings: ".claude/settings.local.json",
                skill: ".claude/skills/skillrec/SKILL.md",
                events: &[
                    ("SessionStart", false),
                    ("UserPromptSubmit", false),
                    ("UserPromptExpansion", false),
                    ("PreToolUse", true),
                    ("PostToolUse", true),
                    ("PostToolUseFailure", true),
                    ("Stop", false),
                ],
                tools: "Bash|Write|Edit|MultiEdit|NotebookEdit|Skill",
            },
            Self::Codex => Layout {
                settings: ".codex/hooks.json",
                skill,
                events: &[
                    ("SessionStart", false),
                    ("UserPromptSubmit", false),
                    ("PreToolUse", true),
                    ("PostToolUse", true),
                    ("Stop", false),
                ],
                tools: "Bash|apply_patch",
            },
            Self::Gemini => Layout {
                settings: ".gemini/settings.json",
                skill,
                events: &[
                    ("SessionStart", false),
                    ("BeforeAgent", false),
                    ("BeforeTool", true),
                    ("AfterTool", true),
                    ("AfterAgent", false),
                ],
                tools: "run_shell_command|write_file|replace|activate_skill",
            },
            Self::OpenCode => Layout {
                settings: ".opencode/plugins/skillrec.js",
                skill,
                events: &[],
                tools: "",
            },
        }
    }
}

/// One file before and after; `None` where it does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Changes that have not been made yet.
pub struct Plan {
    pub changes: Vec<FileChange>,
    project: Project,
}

/// The shell command that a hook runs. It is silent and succeeds whatever happens, even once
/// skillrec is gone.
pub fn hook_command(agent: Agent, program: &Path, skillrec_home: Option<&Path>) -> String {
    let home = skillrec_home
        .map(|home| format!("SKILLREC_HOME={} ", quote(&home.to_string_lossy())))
        .unwrap_or_default();
    format!(
        "{home}{}{}",
        quote(&program.to_string_lossy()),
        marker(agent)
    )
}

fn marker(agent: Agent) -> String {
    format!(" hook {} >/dev/null 2>&1 || true", agent.name())
}

/// Plans the hooks for an agent that is started in `folder`.
pub fn connect(project: &Project, agent: Agent, folder: &Path, command: &str) -> Result<Plan> {
    let layout = agent.layout();
    let mut plan = Plan {
        changes: Vec::new(),
        project: project.clone(),
    };
    let settings = folder.join(layout.settings);
    let is_ours =
        |connection: &Connection| connection.agent == agent && connection.folder == folder;
    let made_settings = project
        .connections
        .iter()
        .find(|known| is_ours(known))
        .map_or(!settings.exists(), |known| known.made_settings);
    if agent == Agent::OpenCode {
        plan.own_file(
            &settings,
            Some(OPENCODE_PLUGIN.replace("HOOK_COMMAND", &json!(command).to_string())),
        )?;
    } else {
        plan.edit(&settings, |text| {
            let text = settings_file::remove(
                text.filter(|text| !text.trim().is_empty())
                    .unwrap_or(EMPTY_SETTINGS),
                &marker(agent),
            )?;
            let add = |text: String, &(event, is_tool): &(&str, bool)| {
                let hooks = json!([{"type": "command", "command": command}]);
                settings_file::add(
                    &text,
                    event,
                    &if is_tool {
                        json!({"matcher": layout.tools, "hooks": hooks})
                    } else {
                        json!({"hooks": hooks})
                    },
                )
            };
            layout.events.iter().rev().try_fold(text, add).map(Some)
        })?;
    }
    plan.own_file(&folder.join(layout.skill), Some(SKILL.to_owned()))?;
    plan.project.connections.retain(|known| !is_ours(known));
    plan.project.connections.insert(Connection {
        agent,
        folder: folder.to_owned(),
        made_settings,
    });
    plan.update_exclusions()?;
    Ok(plan)
}

/// Plans the removal of all that [`connect`] added for `agent`.
pub fn disconnect(project: &Project, agent: Agent) -> Result<Plan> {
    let layout = agent.layout();
    let mut plan = Plan {
        changes: Vec::new(),
        project: project.clone(),
    };
    plan.project
        .connections
        .retain(|connection| connection.agent != agent);
    let skill_of = |connection: &Connection| {
        skill::places::resolve(&connection.folder.join(connection.agent.layout().skill))
    };
    let mut ended: Vec<_> = project.connections.iter().cloned().collect();
    ended.retain(|connection| connection.agent == agent);
    if ended.is_empty() {
        ended.extend(stray_hooks(project, agent));
    }
    for connection in &ended {
        let settings = connection.folder.join(layout.settings);
        if agent == Agent::OpenCode {
            plan.own_file(&settings, None)?;
        } else {
            plan.edit(&settings, |text| {
                let text = text
                    .map(|text| settings_file::remove(text, &marker(agent)))
                    .transpose()?;
                Ok(text.filter(|text| {
                    !(connection.made_settings
                        && text.split_whitespace().collect::<String>() == "{}")
                }))
            })?;
        }
        if !plan
            .project
            .connections
            .iter()
            .any(|other| skill_of(other) == skill_of(connection))
        {
            plan.own_file(&connection.folder.join(layout.skill), None)?;
        }
    }
    if !ended.is_empty() {
        plan.update_exclusions()?;
    }
    Ok(plan)
}

/// Hooks that belong to no known connection, as after a move to another disk.
fn stray_hooks(project: &Project, agent: Agent) -> Option<Connection> {
    let settings = fs::read_to_string(project.root.join(agent.layout().settings)).ok()?;
    settings.contains(&marker(agent)).then(|| Connection {
        agent,
        folder: project.root.clone(),
        made_settings: true,
    })
}

/// The paths from the project's top that are the hooks' and the skill's, and no part of any task.
pub(super) fn installed_paths(project: &Project) -> Vec<PathBuf> {
    let paths = project.connections.iter().flat_map(|connection| {
        let layout = connection.agent.layout();
        let folder = connection
            .folder
            .strip_prefix(&project.root)
            .unwrap_or(Path::new(""));
        [
            folder.join(layout.settings),
            folder.join(layout.skill.trim_end_matches("/SKILL.md")),
        ]
    });
    paths
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
}

impl Plan {
    fn edit(
        &mut self,
        path: &Path,
        edit: impl FnOnce(Option<&str>) -> std::result::Result<Option<String>, String>,
    ) -> Result<()> {
        let before = match fs::read_to_string(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            read => Some(read.map_err(Error::io("read", path))?),
        };
        let mark = if before.as_ref().is_some_and(|text| text.starts_with(BOM)) {
            BOM
        } else {
            ""
        };
        let after =
            edit(before.as_deref().map(text::strip_bom)).map_err(|why| Error::CannotEdit {
                path: path.to_owned(),
                why,
            })?;
        let change = FileChange {
            path: path.to_owned(),
            before,
            after: after.map(|after| format!("{mark}{after}")),
        };
        self.changes
            .extend(Some(change).filter(|change| change.before != change.after));
        Ok(())
    }

    /// Writes or deletes a file that is wholly ours. One that is not is never replaced.
    fn own_file(&mut self, path: &Path, content: Option<String>) -> Result<()> {
        self.edit(path, |before| match before {
            Some(theirs) if !theirs.contains(OWN_FILE) && content.is_none() => {
                Ok(Some(theirs.to_owned()))
            }
            Some(theirs) if !theirs.contains(OWN_FILE) => {
                Err("skillrec did not write it, and so never replaces it".into())
            }
            _ => Ok(content),
        })
    }

    /// Keeps the installed files out of commits, by git's own list for this clone.
    fn update_exclusions(&mut self) -> Result<()> {
        let root = &self.project.root;
        let git_folder = Detached::of(root).map_or_else(
            || root.join(".git"),
            |found| found.shared.unwrap_or(found.own),
        );
        if !git_folder.is_dir() {
            return Ok(());
        }
        let root = root.clone();
        let escaped = |path: &PathBuf| {
            path.to_string_lossy()
                .replace('\\', "\\\\")
                .replace('[', "\\[")
                .replace('*', "\\*")
        };
        let lines: String = installed_paths(&self.project)
            .iter()
            .map(|path| format!("/{}\n", escaped(path)))
            .collect();
        self.edit(&git_folder.join("info/exclude"), |text| {
            let others = other_parts(text.unwrap_or_default(), &root);
            let own = if lines.is_empty() {
                String::new()
            } else {
                format!("{BEGIN}{}\n{lines}{END}", root.display())
            };
            Ok(Some(own + &others).filter(|all| !all.is_empty() || text == Some("")))
        })
    }

    /// Makes the changes. A settings file that is a link is written where it leads.
    pub fn apply(self) -> Result<Project> {
        let _stopped = super::server::stop(&self.project)?;
        for FileChange { path, after, .. } in &self.changes {
            let target = skill::places::resolve(path);
            let written = match after {
                Some(text) => replace_keeping_mode(&target, text),
                None => {
                    fs::remove_file(path).map(|()| remove_empty_folders(path, &self.project.root))
                }
            };
            written.map_err(Error::io("write", path))?;
        }
        let _ = fs::remove_file(self.project.failure_file());
        self.project.save()?;
        Ok(self.project)
    }
}

/// Git's list without the part of `root`, or of a folder that is gone. Each worktree has its own
/// part.
fn other_parts(mut list: &str, root: &Path) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = list.split_once(BEGIN)
        && let Some((part, after)) = rest.split_once(END)
    {
        kept += before;
        let owner = Path::new(part.lines().next().unwrap_or_default());
        if owner != root && owner.is_dir() {
            kept.extend([BEGIN, part, END]);
        }
        list = after;
    }
    kept + list
}

fn replace_keeping_mode(path: &Path, text: &str) -> std::io::Result<()> {
    let permissions = path.metadata().ok().map(|found| found.permissions());
    path.parent().map(fs::create_dir_all).transpose()?;
    atomic::write(
        path,
        text,
        if permissions.is_some() {
            Access::Private
        } else {
            Access::Shared
        },
    )?;
    permissions.map_or(Ok(()), |permissions| fs::set_permissions(path, permissions))
}

/// No installed file lies deeper than three folders below the one that was connected.
fn remove_empty_folders(file: &Path, root: &Path) {
    let folders = file
        .ancestors()
        .skip(1)
        .take(3)
        .take_while(|folder| *folder != root);
    for folder in folders {
        let is_agents_top = folder
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if fs::remove_dir(folder).is_err() || is_agents_top {
            break;
        }
    }
}
