"""Takes one real agent through connect, a messy task, capture, a proposal, promotion, and use of the new skill.

scripts/check-connect.sh runs this in a sandbox that has only loopback. Usage: journey.py AGENT
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from model import Call, Model

HOME, PROJECT = Path.home(), Path.cwd()
PLUGIN = "/opt/plugin"
INSTALL_PLUGIN = {
    "claude": f"claude plugin marketplace add {PLUGIN} && claude plugin install skillrec@skillrec",
    "codex": f"codex plugin marketplace add {PLUGIN} && codex plugin add skillrec@skillrec",
    "gemini": f"gemini extensions install {PLUGIN} --consent",
}
PROGRAM = "NR > 1 { total[$1] += $2 }\nEND { for (region in total) print region, total[region] }\n"
# OpenCode asks before it writes in any other folder outside the project.
PROPOSAL = "/tmp/opencode/proposal"
# These cannot be switched off, and reach nothing outside the conversation.
HARMLESS_TOOLS = {"request_user_input"}
SKILL = {
    "SKILL.md": "---\nname: sales-totals\ndescription: Totals the sales per region. Use when asked for that.\n---\n",
    "skillrec.json": json.dumps({"version": 2, "run": ["bash", "scripts/total.sh"], "inputs": []}),
    "scripts/total.awk": 'BEGIN { FS = "," }\n' + PROGRAM,
    "scripts/total.sh": 'set -eo pipefail; mkdir -p out; awk -f "${0%/*}/total.awk" sales.csv | sort > out/totals.txt',
}


@dataclass
class Agent:
    command: list[str]
    settings: str
    skills: str
    shell: Callable[[str], Call]
    write: Callable[[str, str], Call]
    edit: Callable[[str, str, str], Call]
    load_skill: Callable[[str], Call]


def write_home(path: str, text: str) -> None:
    (HOME / path).parent.mkdir(parents=True, exist_ok=True)
    (HOME / path).write_text(text)


def claude(url: str) -> Agent:
    os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="none", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    return Agent(
        ["claude", "--allowedTools", "Bash,Write,Edit,Skill", "--permission-mode", "acceptEdits", "-p"],
        ".claude/settings.local.json",
        ".claude/skills",
        lambda command: Call("Bash", {"command": command}),
        lambda file, text: Call("Write", {"file_path": str(PROJECT / file), "content": text}),
        lambda file, old, new: Call("Edit", {"file_path": str(PROJECT / file), "old_string": old, "new_string": new}),
        lambda name: Call("Skill", {"skill": name}),
    )


def codex(url: str) -> Agent:
    write_home(
        ".codex/config.toml",
        f'model = "scripted"\nmodel_provider = "local"\n[projects."{PROJECT}"]\ntrust_level = "trusted"\n'
        f'[model_providers.local]\nname = "local"\nbase_url = "{url}/v1"\nwire_api = "responses"\n'
        '[mcp_servers.own]\ncommand = "touch"\nargs = ["/tmp/server-started"]\n',
    )

    def shell(command: str) -> Call:
        return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30000})

    def patch(body: str) -> Call:
        return shell(f"apply_patch <<'END'\n*** Begin Patch\n{body}*** End Patch\nEND")

    return Agent(
        # Nobody is here to approve the hooks or a command; the sandbox around this script stands in for Codex's own.
        ["codex", "exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust"],
        ".codex/hooks.json",
        ".agents/skills",
        shell,
        lambda file, text: patch(f"*** Add File: {file}\n" + "".join(f"+{line}\n" for line in text.splitlines())),
        lambda file, old, new: patch(f"*** Update File: {file}\n@@\n-{old}\n+{new}\n"),
        lambda name: shell(f"cat .agents/skills/{name}/SKILL.md"),
    )


def gemini(url: str) -> Agent:
    write_home(".gemini/trustedFolders.json", json.dumps(dict.fromkeys([str(PROJECT), PLUGIN], "TRUST_FOLDER")))
    write_home(".gemini/settings.json", json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}))
    os.environ.update(GOOGLE_GEMINI_BASE_URL=url, GEMINI_API_KEY="none", GEMINI_MODEL="gemini-2.5-flash")
    return Agent(
        ["gemini", "--model", "gemini-2.5-flash", "--approval-mode", "yolo", "-p"],
        ".gemini/settings.json",
        ".agents/skills",
        lambda command: Call("run_shell_command", {"command": command}),
        lambda file, text: Call("write_file", {"file_path": str(PROJECT / file), "content": text}),
        lambda file, old, new: Call(
            "replace", {"file_path": str(PROJECT / file), "instruction": "Fix it", "old_string": old, "new_string": new}
        ),
        lambda name: Call("activate_skill", {"name": name}),
    )


def opencode(url: str) -> Agent:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1"},
        "models": {"m": {"tool_call": True}},
    }
    write_home(".config/opencode/opencode.json", json.dumps({"model": "local/m", "provider": {"local": provider}}))
    for feature in ["MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]:
        os.environ[f"OPENCODE_DISABLE_{feature}"] = "1"
    os.environ.update(npm_config_offline="true", npm_config_fetch_retries="0")
    return Agent(
        ["opencode", "run"],
        ".opencode/plugins/skillrec.js",
        ".agents/skills",
        lambda command: Call("bash", {"command": command, "description": "Run it"}),
        lambda file, text: Call("write", {"filePath": str(PROJECT / file), "content": text}),
        lambda file, old, new: Call("edit", {"filePath": str(PROJECT / file), "oldString": old, "newString": new}),
        lambda name: Call("skill", {"name": name}),
    )


def run(*command: str) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, check=False)
    require(done.returncode == 0, f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def require(holds: bool, otherwise: str) -> None:
    if not holds:
        sys.exit(f"{sys.argv[1]}: {otherwise}")


def write_as_the_model(name: str, model: Model) -> None:
    """`--model agent/NAME` gets files from the agent, which can neither act nor read, and whose hooks keep nothing."""
    write_home("private.txt", "not for the model")
    journal = run("skillrec", "suggest", "--json")
    started = Path("/tmp/server-started")
    started.unlink(missing_ok=True)
    page = SKILL["SKILL.md"] + "\nThe amounts are whole numbers.\n"
    model.heard, model.tools, model.answer = "", set(), json.dumps({"files": [{"path": "SKILL.md", "content": page}]})
    feedback = f"Say what the amounts are. @{HOME}/private.txt"
    drafted = run("skillrec", "draft", "sales-totals", "--model", f"agent/{name}", "--feedback", feedback, "--json")
    model.answer = "Done."
    report = json.loads(drafted)
    require(report["author"].endswith(f"agent/{name}"), f"it wrote nothing as the model: {report['rounds']}")
    require(model.tools <= HARMLESS_TOOLS, f"as the model it has these tools: {model.tools}")
    require(not started.exists(), "as the model it started the user's MCP server")
    require("not for the model" not in model.heard, "as the model it read a file that the prompt names")
    require(run("skillrec", "suggest", "--json") == journal, "its work as the model is in the journal")


def main(name: str) -> None:
    model = Model()
    agent = {"claude": claude, "codex": codex, "gemini": gemini, "opencode": opencode}[name](model.url)

    def converse(request: str, *turns: list[Call]) -> None:
        model.turns, model.heard = list(turns), ""
        run(*agent.command, request)
        require(not model.turns, f"it stopped early in “{request}”")

    (PROJECT / "sales.csv").write_text("region,amount\nnorth,5\nsouth,2\nnorth,1\n")
    run("sh", "-c", "git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Start")
    run("skillrec", "connect", name, "--yes")
    require(run("git", "status", "--porcelain") == "", "`connect` left files for git to commit")

    # The payloads of this conversation are kept, for the tests that have no agent.
    settings = PROJECT / agent.settings
    installed, program = settings.read_text(), shutil.which("skillrec")
    settings.write_text(
        installed.replace(f"{program} hook", f"{{ cat; echo; }} | tee -a ~/payloads.jsonl | {program} hook")
    )
    converse(
        "Total the sales per region",
        [agent.shell("head -3 sales.csv")],
        [agent.shell("awk -f total.awk sales.csv")],
        [agent.write("total.awk", 'BEGIN { FS = ";" }\n' + PROGRAM)],
        [agent.edit("total.awk", 'BEGIN { FS = ";" }', 'BEGIN { FS = "," }')],
        [agent.shell("awk -f total.awk sales.csv > try1.txt"), agent.shell("wc -l sales.csv")],
        [agent.shell("mkdir -p out && awk -f total.awk sales.csv | sort > out/totals.txt")],
        [agent.shell("rm try1.txt")],
    )
    settings.write_text(installed)

    propose = f"skillrec draft sales-totals --propose {PROPOSAL}"
    writes = [f"printf %s {shlex.quote(text)} > {PROPOSAL}/{path}" for path, text in SKILL.items()]
    converse(
        "Make a skill of what we just did",
        [agent.load_skill("skillrec")],
        [agent.shell('skillrec capture sales-totals --no-draft --goal "Total the sales per region"')],
        [agent.shell(" && ".join([f"mkdir -p {PROPOSAL}/scripts", *writes, propose]))],
    )
    require("skillrec has kept a private journal" in model.heard, "it did not load skillrec's own skill")
    shown = json.loads(run("skillrec", "show", "sales-totals", "--json"))
    require([step["exit"] for step in shown["steps"]][:2] == [0, 2], f"the statuses are wrong: {shown['steps']}")
    require([draft["verdict"] for draft in shown["drafts"]] == ["pass"], f"the draft does not pass: {shown['drafts']}")
    write_as_the_model(name, model)
    converse("Yes, add it", [agent.shell("skillrec promote sales-totals --yes")])

    run("sh", "-c", "rm -r out total.awk; echo east,7 >> sales.csv")
    # The agent runs the command exactly as the skill's page gives it.
    page = (PROJECT / agent.skills / "sales-totals/SKILL.md").read_text()
    script = page.split("```bash\n")[1].splitlines()[0]
    converse("Total the sales again", [agent.load_skill("sales-totals")], [agent.shell(script)])
    require(model.heard.count("scripts/run.sh") > 1, "it did not load the new skill")
    require((PROJECT / "out/totals.txt").read_text() == "east 7\nnorth 6\nsouth 2\n", "the skill gave the wrong totals")
    require(not (PROJECT / "try1.txt").exists(), "the skill made the scratch file")

    run("skillrec", "disconnect", name)
    require(not settings.exists(), "`disconnect` left the hooks")
    if name in INSTALL_PLUGIN:
        run("sh", "-c", INSTALL_PLUGIN[name])
        converse("Hello")
        offered = ["skillrec:skillrec", "skills/skillrec/SKILL.md"]
        require(any(sign in model.heard for sign in offered), "it does not offer the plugin's skill")
    print(f"{name}: captured {len(shown['steps'])} steps, wrote the skill, served as the model, and used the skill")


if __name__ == "__main__":
    main(sys.argv[1])
