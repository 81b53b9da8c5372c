//! `skillrec import`.

mod commits;
mod files;
mod shells;
mod start;

use serde_json::{Value, json};

use crate::support::World;

fn commands(world: &World, name: &str) -> Vec<String> {
    world
        .recording(name)
        .steps
        .into_iter()
        .map(|step| step.command.unwrap_or_else(|| "(edit)".to_owned()))
        .collect()
}

/// A transcript of Claude Code in `/home/user/shop`.
#[derive(Default)]
struct Session(String);

impl Session {
    fn record(mut self, role: &str, content: Value) -> Self {
        self.0 += &format!(
            "{}\n",
            json!({"type": role, "cwd": "/home/user/shop", "message": {"content": content}})
        );
        self
    }

    fn ask(self, request: &str) -> Self {
        self.record("user", request.into())
    }

    fn call(self, tool: &str, input: Value, result: &str, is_error: bool) -> Self {
        self.record("assistant", json!([{"type": "tool_use", "id": "1", "name": tool, "input": input}])).record(
            "user",
            json!([{"type": "tool_result", "tool_use_id": "1", "content": result, "is_error": is_error}]),
        )
    }

    fn run(self, command: &str, output: &str) -> Self {
        self.call("Bash", json!({"command": command}), output, false)
    }
}
