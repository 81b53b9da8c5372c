// installed-by: skillrec connect
// Tells skillrec of each request and tool call. `skillrec disconnect opencode` removes this file.
import { spawnSync } from "node:child_process"

const command = HOOK_COMMAND

export const Skillrec = async ({ directory }) => {
  // A subagent's calls belong to the conversation that started it.
  const parents = new Map()
  const top = (session) => (parents.has(session) ? top(parents.get(session)) : session)
  const send = (event, session, fields) => {
    try {
      const input = JSON.stringify({ hook_event_name: event, session_id: top(session), cwd: directory, ...fields })
      spawnSync("sh", ["-c", command], { input, cwd: directory, stdio: ["pipe", "ignore", "ignore"], timeout: 10000 })
    } catch {
      // Recording must never disturb the agent.
    }
  }
  const call = (input, args) => ({ tool_name: input.tool, tool_use_id: input.callID, tool_input: args })
  return {
    "chat.message": async (input, output) => {
      const texts = output.parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text)
      if (!parents.has(input.sessionID)) send("UserPromptSubmit", input.sessionID, { prompt: texts.join("\n") })
    },
    "tool.execute.before": async (input, output) => send("PreToolUse", input.sessionID, call(input, output.args)),
    "tool.execute.after": async (input, output) =>
      send("PostToolUse", input.sessionID, { ...call(input, input.args), tool_response: output?.metadata }),
    event: async ({ event }) => {
      const { info, sessionID } = event.properties ?? {}
      if (event.type === "session.created" && info?.parentID) parents.set(info.id, info.parentID)
      else if (event.type === "session.created") send("SessionStart", info?.id, {})
      else if (event.type === "session.idle" && !parents.has(sessionID)) send("Stop", sessionID, {})
    },
  }
}
