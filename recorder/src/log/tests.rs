use std::time::Duration;

use super::*;
use crate::{Mode, Recordings, Shell};

const SAMPLE: &str = include_str!("samples/v1.jsonl");
const SAMPLE_2: &str = include_str!("samples/v2.jsonl");
const SAMPLE_3: &str = include_str!("samples/v3.jsonl");

fn read_text(text: &str) -> Result<Recording> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(LOG), text).unwrap();
    read(folder.path())
}

#[test]
fn version_1_stays_readable() {
    let recording = read_text(SAMPLE).unwrap();
    assert_eq!(
        (recording.shell, recording.goal.as_deref(), recording.umask),
        (Shell::Bash, Some("Sort it"), 0o22)
    );
    assert_eq!(
        (
            recording.secrets.len(),
            recording.borrowed.len(),
            recording.warnings.len()
        ),
        (1, 1, 1)
    );
    let [sort, edit, change] = &recording.steps[..] else {
        panic!("{recording:#?}")
    };
    assert_eq!(
        (sort.command.as_deref(), sort.duration),
        (Some("V=1; go ~/in.txt > out"), Duration::from_millis(4))
    );
    assert_eq!(
        (
            sort.changes.len(),
            sort.outside.len(),
            &*sort.definitions[0].text
        ),
        (1, 1, "sort")
    );
    assert!(
        edit.mode == Mode::FullScreen
            && edit.asked_password
            && edit.output_cut
            && edit.answers == ["y"]
    );
    assert_eq!((change.index, &change.command), (3, &None));
    assert_eq!(sort.ended_in.as_ref(), Some(&edit.cwd));
}

#[test]
fn version_2_stays_readable() {
    let recording = read_text(SAMPLE_2).unwrap();
    assert_eq!(recording.first_folder(), Path::new("/home/user/shop/api"));
    assert_eq!(
        (&*recording.git_settings[0].1, &*recording.git_ignore),
        ("commit", ".editor/\n")
    );
    assert!(recording.secrets[0].computed);
    let [jump, console] = &recording.steps[..] else {
        panic!("{recording:#?}")
    };
    assert_eq!(jump.ended_in.as_ref(), Some(&console.cwd));
    assert_eq!(
        (&jump.exported["OLD"], jump.exported["REGION"].as_deref()),
        (&None, Some("north"))
    );
    assert_eq!(jump.definitions[0].kind, crate::DefinitionKind::GlobalAlias);
    assert_eq!(
        (&*console.typed[0].line, &*console.typed[0].output),
        ("select 1;", "1\n")
    );
}

#[test]
fn version_3_stays_readable() {
    use crate::{Message, Speaker};
    assert_eq!(
        read_text(SAMPLE_3).unwrap().conversation,
        [
            Message::new(Speaker::Person, "Sort the list"),
            Message::new(Speaker::Agent, "It is sorted.")
        ]
    );
}

#[test]
fn what_is_saved_is_what_is_loaded() {
    [SAMPLE, SAMPLE_2, SAMPLE_3]
        .into_iter()
        .for_each(save_and_load);
}

fn save_and_load(sample: &str) {
    let home = tempfile::tempdir().unwrap();
    let recordings = Recordings::open(home.path()).unwrap();
    let mut recording = Recording {
        name: "task".into(),
        ..read_text(sample).unwrap()
    };
    recording.start = recording.end();
    recordings.save(&recording).unwrap();
    assert_eq!(recordings.load("task").unwrap(), recording);
    assert!(matches!(recordings.save(&recording), Err(Error::Taken(_))));
}

#[test]
fn a_log_cut_at_any_byte_keeps_its_whole_records() {
    let whole = read_text(SAMPLE_2).unwrap();
    let begun = SAMPLE_2.match_indices('\n').nth(1).unwrap().0 + 1;
    for length in begun..SAMPLE_2.len() {
        let text = &SAMPLE_2[..length];
        let steps = text
            .split_inclusive('\n')
            .filter(|line| line.starts_with("{\"step\"") && line.ends_with('\n'));
        assert_eq!(read_text(text).unwrap().steps, whole.steps[..steps.count()]);
    }
}

#[test]
fn a_log_that_an_editor_saved_reads_the_same() {
    let saved = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n\r\n"));
    assert_eq!(read_text(&saved).unwrap(), read_text(SAMPLE).unwrap());
}

#[test]
fn a_newer_or_damaged_log_is_refused() {
    let newer = read_text("{\"skillrec_recording\":4}\n{}\n").unwrap_err();
    assert!(
        common::sentence(&newer).contains("it has format version 4"),
        "{newer}"
    );
    assert!(matches!(
        read_text(&SAMPLE.replace("{\"goal\"", "{goal")),
        Err(Error::Damaged { line: 3, .. })
    ));
    assert!(matches!(read_text(""), Err(Error::Damaged { line: 1, .. })));
}
