//! Tells from a hook's payload that the agent has loaded a skill.

use serde_json::Value;

use super::Agent;
use crate::{tasks, words};

pub(super) fn loaded_skill(agent: Agent, payload: &Value) -> Option<String> {
    let input = &payload["tool_input"];
    let name = match (payload["hook_event_name"].as_str()?, &payload["tool_name"]) {
        // The user typed `/NAME`.
        ("UserPromptExpansion", _) => &payload["command_name"],
        ("PostToolUse" | "AfterTool", tool) => match tool.as_str()? {
            "Skill" => &input["skill"],
            "skill" | "activate_skill" => &input["name"],
            "Bash" if agent == Agent::Codex => return read_skill(input["command"].as_str()?),
            _ => return None,
        },
        _ => return None,
    };
    name.as_str().map(str::to_owned)
}

/// Codex has no tool for skills: it reads `skills/NAME/SKILL.md` with a command.
fn read_skill(command: &str) -> Option<String> {
    let commands = words::commands(words::without_here_document(command));
    let only_reads = |simple: &&words::Simple| match simple.program_name() {
        "sed" => simple.arguments.first().is_some_and(|first| first == "-n"),
        _ => tasks::is_look(command),
    };
    let readers = commands.iter().filter(only_reads);
    readers
        .flat_map(|simple| &simple.arguments)
        .find_map(|path| {
            let (library, name) = path.strip_suffix("/SKILL.md")?.rsplit_once('/')?;
            library.ends_with("skills").then(|| name.to_owned())
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_agents_load_is_known_once() {
        let load = |agent, event: &str, tool: &str, input: Value| {
            let payload = json!({"hook_event_name": event, "tool_name": tool, "tool_input": input});
            loaded_skill(agent, &payload)
        };
        let run = |command: &str| {
            let input = json!({"command": command});
            load(Agent::Codex, "PostToolUse", "Bash", input)
        };
        let typed = json!({"hook_event_name": "UserPromptExpansion", "command_name": "rank"});
        let (skill, name) = (json!({"skill": "rank"}), json!({"name": "rank"}));
        for found in [
            load(Agent::Claude, "PostToolUse", "Skill", skill.clone()),
            load(Agent::Gemini, "AfterTool", "activate_skill", name.clone()),
            load(Agent::OpenCode, "PostToolUse", "skill", name),
            loaded_skill(Agent::Claude, &typed),
            run("cat .agents/skills/rank/SKILL.md"),
            run("sed -n '1,200p' /w/.agents/skills/rank/SKILL.md"),
        ] {
            assert_eq!(found.as_deref(), Some("rank"));
        }
        assert_eq!(load(Agent::Claude, "PreToolUse", "Skill", skill), None);
        assert_eq!(run("sed -i s/a/b/ .agents/skills/rank/SKILL.md"), None);
    }
}
