//! Plays events straight into a journal. The tests of the command play real agents' payloads
//! through the real hook.

use std::collections::BTreeMap;
use std::fs;

use jiff::{SignedDuration, Timestamp};

use super::calls::Calls;
use super::event::{Action, CallResult, Event, EventKind};
use super::{Project, Selection, capture, requests};
use crate::{Recording, Recordings};

struct Agents {
    project: Project,
    calls: Option<Calls>,
    time: Timestamp,
    _folder: tempfile::TempDir,
}

impl Agents {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("work")).unwrap();
        let project = Project::at(
            &folder.path().join("store"),
            &folder.path().join("work"),
            "/nowhere".as_ref(),
        )
        .unwrap();
        Self {
            project,
            calls: None,
            time: Timestamp::now() + SignedDuration::from_hours(1),
            _folder: folder,
        }
    }

    fn send(&mut self, conversation: &str, kind: EventKind) -> &mut Self {
        let env = [
            ("HOME", "/nowhere"),
            ("OPENAI_API_KEY", "Mv82kQx01LpZe7"),
            ("REGION", "north"),
        ];
        let env: BTreeMap<_, _> = env
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into();
        let event = Event {
            answer: None,
            conversation: conversation.into(),
            cwd: self.project.root.clone(),
            time: self.time,
            env,
            transcript: None,
            kind,
        };
        self.calls
            .get_or_insert_with(|| Calls::open(&self.project, &[], &event).unwrap())
            .take(&event)
            .unwrap();
        self
    }

    fn ask(&mut self, conversation: &str, text: &str) -> &mut Self {
        self.send(conversation, EventKind::Request(text.into()))
    }

    fn begin(&mut self, conversation: &str, command: &str) -> &mut Self {
        self.send(
            conversation,
            EventKind::Before {
                id: command.into(),
                action: Action::Command(command.into()),
            },
        )
    }

    fn write(&mut self, file: &str, content: &str) -> &mut Self {
        fs::write(self.project.root.join(file), content).unwrap();
        self
    }

    fn end(&mut self, conversation: &str, command: &str) -> &mut Self {
        self.send(
            conversation,
            EventKind::After {
                id: command.into(),
                result: CallResult {
                    exit: Some(0),
                    ..CallResult::default()
                },
            },
        )
    }

    fn captured(&self, selection: Selection) -> Recording {
        let recordings = Recordings::open(&self.project.skillrec_home).unwrap();
        let name = format!("task-{}", recordings.names().unwrap().len());
        capture(&self.project, &recordings, &name, selection, None).unwrap();
        recordings.load(&name).unwrap()
    }
}

fn steps(recording: &Recording) -> Vec<String> {
    let paths = |step: &crate::Step| {
        step.changes
            .iter()
            .map(|change| format!(" [{}]", change.path))
            .collect::<String>()
    };
    recording
        .steps
        .iter()
        .map(|step| {
            format!(
                "{}{}",
                step.command.as_deref().unwrap_or("edit"),
                paths(step)
            )
        })
        .collect()
}

#[test]
fn overlapping_calls_and_two_conversations_keep_their_own_changes() {
    let mut agents = Agents::new();
    agents
        .ask("a", "Build it")
        .ask("b", "Take notes")
        .begin("a", "make")
        .begin("b", "git status");
    agents
        .write("built", "1")
        .end("b", "git status")
        .begin("b", "touch note")
        .write("note", "")
        .end("b", "touch note");
    agents
        .begin("a", "touch p")
        .write("p", "")
        .write("built", "2")
        .end("a", "make")
        .end("a", "touch p");

    let built = agents.captured(Selection::Latest(9));
    assert_eq!(steps(&built), ["make [built]", "touch p [p]"]);
    assert_eq!(
        (built.goal.as_deref(), built.start.unwrap().len()),
        (Some("Build it"), 0)
    );
    assert_eq!(
        steps(&agents.captured(Selection::Number(2))),
        ["git status", "touch note [note]"]
    );
}

#[test]
fn a_call_with_no_end_and_a_killed_server_lose_nothing() {
    let mut agents = Agents::new();
    agents
        .ask("a", "Do it")
        .begin("a", "rm -r refused")
        .send("a", EventKind::Idle)
        .begin("a", "make")
        .write("half", "");
    agents.begin("a", "ls").end("a", "ls").calls = None;
    agents
        .write("rest", "")
        .begin("a", "touch last")
        .write("last", "")
        .end("a", "touch last");
    let recording = agents.captured(Selection::Latest(1));
    assert_eq!(
        steps(&recording),
        ["make [half]", "ls", "edit [rest]", "touch last [last]"]
    );
    assert!(
        recording.warnings[0].contains("rm -r refused")
            && recording.warnings[1].contains("no output or status")
    );
}

#[test]
fn the_request_to_make_a_skill_is_passed_over_and_the_models_key_is_never_stored() {
    let mut agents = Agents::new();
    agents
        .ask("a", "First")
        .begin("a", "touch one")
        .write("one", "")
        .end("a", "touch one");
    agents
        .ask("a", "Second")
        .begin("a", "export A=1; env > two")
        .write("two", "Mv82kQx01LpZe7")
        .end("a", "export A=1; env > two");
    agents
        .ask("a", "Thanks")
        .ask("a", "Make a skill")
        .begin("a", "cat SKILL.md")
        .end("a", "cat SKILL.md")
        .begin("a", "skillrec capture x");
    let latest = agents.captured(Selection::Latest(1));
    let both = agents.captured(Selection::Latest(2));
    assert_eq!(
        (steps(&latest), latest.start.unwrap().len()),
        (vec!["(export A=1; env > two) [two]".to_owned()], 1)
    );
    assert_eq!(
        (
            both.steps.len(),
            both.env.keys().map(String::as_str).collect::<Vec<_>>()
        ),
        (2, vec!["HOME", "REGION"])
    );
    let store = agents.project.store().unwrap();
    assert!(
        store
            .hashes()
            .unwrap()
            .iter()
            .all(|hash| !store.read(hash).unwrap().starts_with(b"Mv82"))
    );
    assert!(
        !fs::read_to_string(agents.project.journal_folder().join("log.jsonl"))
            .unwrap()
            .contains("Mv82")
    );
}

#[test]
fn old_requests_and_their_content_are_forgotten() {
    let mut agents = Agents::new();
    for version in ["one", "two"] {
        agents
            .ask("a", version)
            .begin("a", "make")
            .write("out", version)
            .end("a", "make");
    }
    agents.begin("a", "never ends").time += SignedDuration::from_hours(15 * 24);
    agents
        .ask("b", "three")
        .begin("b", "make")
        .write("out", "three")
        .end("b", "make")
        .end("a", "never ends");
    let kept: Vec<_> = requests(&agents.project.journal().unwrap().unwrap())
        .into_iter()
        .map(|request| (request.number, request.text))
        .collect();
    assert_eq!(kept, [(3, "three".to_owned())]);
    let store = agents.project.store().unwrap();
    assert_eq!(
        ["one", "two", "three"].map(|text| store.contains(&snapshot::Hash::of(text.as_bytes()))),
        [false, true, true]
    );
    assert_eq!(
        steps(&agents.captured(Selection::Latest(1))),
        ["make [out]"]
    );
}

#[test]
fn a_call_that_was_changed_between_its_hooks_is_stored_as_it_ran() {
    let mut agents = Agents::new();
    let result = CallResult {
        exit: Some(0),
        done: Some(Action::Command("sort -u a > b".into())),
        ..CallResult::default()
    };
    let id = "another".into();
    agents.ask("c", "Sort").begin("c", "sort a > b");
    agents
        .write("b", "1")
        .send("c", EventKind::After { id, result });
    let recording = agents.captured(Selection::Latest(1));
    assert_eq!(steps(&recording), ["sort -u a > b [b]"]);
    assert_eq!(recording.steps[0].exit, Some(0));
}
