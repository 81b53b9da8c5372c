//! What holds for every format.

mod agents;
mod histories;
mod screens;

use std::io::Cursor;

use proptest::prelude::*;

use super::{Fault, Format, Options, Range, Transcript};
use crate::Origin;
use crate::redact::Redactor;

/// Each holds `ls` and `wc a.csv`. The fuzzer starts from them too.
const SAMPLES: [(Format, &str); 9] = [
    (
        Format::Asciicast,
        include_str!("../samples/asciicast/v1.json"),
    ),
    (
        Format::Asciicast,
        include_str!("../samples/asciicast/v2.cast"),
    ),
    (
        Format::Asciicast,
        include_str!("../samples/asciicast/v3.cast"),
    ),
    (
        Format::Typescript,
        include_str!("../samples/typescript/bash"),
    ),
    (
        Format::BashHistory,
        include_str!("../samples/bash-history/history"),
    ),
    (
        Format::ZshHistory,
        include_str!("../samples/zsh-history/history"),
    ),
    (
        Format::FishHistory,
        include_str!("../samples/fish-history/history"),
    ),
    (
        Format::ClaudeCode,
        include_str!("../samples/claude-code/session.jsonl"),
    ),
    (
        Format::Codex,
        include_str!("../samples/codex/session.jsonl"),
    ),
];

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 48,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

fn try_read(file: impl AsRef<[u8]>, format: Option<Format>) -> Result<Transcript, Fault> {
    super::read(
        Cursor::new(file),
        "file",
        &Options {
            format,
            ..Options::default()
        },
    )
}

#[track_caller]
fn read(file: impl AsRef<[u8]>) -> Transcript {
    try_read(file, None).unwrap()
}

fn commands(transcript: &Transcript) -> Vec<&str> {
    transcript
        .items
        .iter()
        .filter_map(|item| item.step.command.as_deref())
        .collect()
}

fn outputs(transcript: &Transcript) -> Vec<&str> {
    transcript
        .items
        .iter()
        .map(|item| item.step.output.as_str())
        .collect()
}

fn origin(transcript: &Transcript) -> Origin {
    transcript.recording(&Redactor::default()).origin
}

#[test]
fn each_format_is_told_from_its_content_and_gives_the_same_steps() {
    for (format, sample) in SAMPLES {
        let transcript = read(sample);
        assert_eq!(
            (transcript.format, commands(&transcript)),
            (format, vec!["ls", "wc a.csv"]),
            "{sample}"
        );
        assert_eq!(
            outputs(&transcript),
            if format.has_output() {
                ["a.csv\n", "3 a.csv\n"]
            } else {
                ["", ""]
            },
            "{sample}"
        );
        assert_eq!(transcript.warnings, [""; 0], "{sample}");
        let has_status = format == Format::Codex || sample.contains("133;D");
        assert!(
            transcript
                .items
                .iter()
                .all(|item| item.step.exit == has_status.then_some(0)),
            "{sample}"
        );
    }
}

#[test]
fn line_endings_a_byte_order_mark_and_blank_lines_change_nothing() {
    for (format, sample) in SAMPLES {
        // Within a typescript, a blank line is output.
        let spaced = if format == Format::Typescript {
            sample.to_owned()
        } else {
            sample.replace('\n', "\n\n")
        };
        for variant in [
            sample.replace('\n', "\r\n"),
            format!("\u{feff}{sample}"),
            format!("\n\n{spaced}\n\n"),
            sample.trim_end().to_owned(),
        ] {
            assert_eq!(read(&variant), read(sample), "{variant}");
        }
    }
}

#[test]
fn a_file_that_cannot_be_imported_says_why() {
    let header = r#"{"version": 2, "width": 80, "height": 24}"#;
    for (file, why) in [
        (" \n".as_bytes(), "it is empty"),
        (
            b"Dear reader,\nthis is a letter.\n",
            "its format is unknown",
        ),
        (
            br#"{"name": "a package", "version": 2}"#,
            "its format is unknown",
        ),
        (b"\xff\xfel\0s\0", "it is UTF-16"),
        (b"#1700000000\rls\r#1700000005\rpwd", "carriage return"),
        (br#"{"version": 4, "term": {}}"#, "asciicast version 4"),
        (br#"{"version": 2, "width": 80, "hei"#, "cut off"),
        (
            format!("{header}\n[0.1, \"o\", \"just output\\r\\n\"]\n").as_bytes(),
            "it holds no shell commands",
        ),
        (
            format!("\n{header}\n[0.1, \"o\"\n[0.2, \"o\", \"x\"]\n").as_bytes(),
            "line 3 is damaged",
        ),
    ] {
        let said = try_read(file, None).unwrap_err().to_string();
        assert!(said.contains(why), "{said}");
    }
}

#[test]
fn a_file_that_is_cut_off_keeps_its_whole_steps_and_says_so() {
    for (_, sample) in SAMPLES.iter().filter(|(format, _)| format.has_output()) {
        let transcript = read(&sample[..sample.rfind("a.csv").unwrap()]);
        assert_eq!(commands(&transcript)[0], "ls", "{sample}");
        assert!(transcript.warnings[0].contains("cut off"), "{sample}");
    }
}

#[test]
fn ranges_count_from_one_and_include_both_ends() {
    for (range, wanted) in [
        ("2-3", "b c"),
        ("3-", "c d"),
        ("2", "b"),
        ("last:2", "c d"),
        ("last:9", "a b c d"),
        ("3..9", "c d"),
    ] {
        let mut transcript = read("#1700000000\na\nb\nc\nd\n");
        transcript
            .redact(Some(range.parse().unwrap()), &Redactor::default())
            .unwrap();
        assert_eq!(commands(&transcript).join(" "), wanted);
    }
    assert!(
        ["0", "3-2", "x", ""]
            .iter()
            .all(|range| range.parse::<Range>().is_err())
    );
    let beyond = read(SAMPLES[4].1).redact(Some(Range::Between(3, 4)), &Redactor::default());
    assert_eq!(
        beyond.unwrap_err().to_string(),
        "it has no step 3: its last is 2"
    );
}

#[test]
fn other_steps_make_another_recording() {
    assert_ne!(
        origin(&read(SAMPLES[4].1)),
        origin(&read(SAMPLES[4].1.replace("wc", "cat")))
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_damage_makes_an_importer_panic(cut in any::<prop::sample::Index>(), length in 0..40usize, junk in "(\x1b\\[[0-9;?]{0,5}[A-Za-z]|[\x00-\x7f]|語){0,12}") {
        for (format, sample) in SAMPLES {
            let (before, after) = sample.as_bytes().split_at(cut.index(sample.len()));
            let damaged = [before, junk.as_bytes(), &after[length.min(after.len())..]].concat();
            if let Ok(transcript) = try_read(damaged, Some(format)) {
                prop_assert!(commands(&transcript).iter().all(|command| !command.is_empty()));
                prop_assert!(!outputs(&transcript).concat().contains('\x1b'));
            }
        }
    }
}
