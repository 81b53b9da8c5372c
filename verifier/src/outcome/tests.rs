//! Which masks are learned, and what they then accept.

use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use snapshot::{RelPath, Store};

use super::{Expected, Inputs, Observed, Outcome, content};
use crate::replay::{Places, Start};

const RECORDED: &str = "2026-05-15T10:20:30Z";
const LATER: &str = "2027-01-03T23:59:58Z";

fn run(time: &str, answer: &str) -> Observed {
    let started: Timestamp = time.parse().unwrap();
    let workspace = if time == RECORDED {
        "/home/ana/shop"
    } else {
        "/elsewhere/shop"
    }
    .into();
    Observed {
        outcome: Outcome {
            answer: Some(answer.into()),
            ..Outcome::default()
        },
        places: Places {
            workspace,
            home: "/home/ana".into(),
            temp: "/tmp".into(),
        },
        started,
        ended: started + SignedDuration::from_secs(5),
    }
}

/// Learns from a recording that printed `answer`, given these commands and this input file.
fn learned(answer: &str, commands: &str, file: &str) -> Expected {
    let store = Store::temporary().unwrap();
    let tree = [(
        RelPath::new("in.csv").unwrap(),
        store.file(file.as_bytes(), 0o644).unwrap(),
    )]
    .into();
    let start = Start {
        tree,
        store,
        folder: "shop".into(),
        recorded_path: None,
        borrowed: Vec::new(),
    };
    let inputs = Inputs {
        start: Some(&start),
        before: &[],
        text: commands,
        time_zone: "Europe/Berlin",
    };
    Expected::learn_from(&run(RECORDED, answer), &[], &inputs)
}

fn accepts(expected: &Expected, later: &str) -> bool {
    expected.compare(&run(LATER, later)).is_empty()
}

#[test]
fn a_clock_mask_takes_only_the_replays_own_time_in_the_same_format() {
    for (commands, recorded, later) in [
        ("", "on 2026-05-15.", "on 2027-01-03."),
        (
            "",
            "2026-05-15T10:20:31.123456Z",
            "2027-01-04T00:00:01.000001Z",
        ),
        ("", "2026-05-15T12:20:31+02:00", "2027-01-04T00:59:59+01:00"),
        (
            "",
            "Fri May 15 12:20:30 CEST 2026",
            "Mon Jan  4 00:59:59 CET 2027",
        ),
        (
            "",
            "Fri May 15 12:20:30 2026 +0200",
            "Mon Jan 4 00:59:59 2027 +0100",
        ),
        (
            "",
            "Fri 15 May 2026 10:20:30 AM UTC",
            "Sun 03 Jan 2027 11:59:59 PM UTC",
        ),
        ("", "May 15, 2026", "January 3, 2027"),
        ("", "b-20260515102031.tgz", "b-20270103235959.tgz"),
        ("", "[10:20:33] 1778840431000", "[23:59:59] 1799020799123"),
        ("date +%G-W%V", "week 2026-W20", "week 2026-W53"),
        (
            "date -d '7 days ago' +%F",
            "since 2026-05-08",
            "since 2026-12-27",
        ),
    ] {
        let expected = learned(recorded, commands, "");
        assert!(accepts(&expected, later), "{expected:?}");
        assert!(!accepts(&expected, recorded), "{expected:?}");
    }
    assert!(!accepts(&learned("2026-05-15", "", ""), "2027/01/03"));
    assert!(!accepts(&learned("2026-05-15", "", ""), "2027-01-02"));
}

#[test]
fn a_date_that_is_data_is_not_masked() {
    for (answer, commands, file) in [
        ("due 2026-05-16, May 15 2019, 120260515", "", ""),
        ("2026-05-15 08:00:01 started", "", ""),
        ("## 2026-05-15", "echo '## 2026-05-15'", ""),
        (
            "2026-05-15: 7",
            "awk -F, '{s[$1]+=$2}' in.csv # by date",
            "date,n\n2026-05-15,7",
        ),
        ("2026-05-15,7", "sort in.csv > $(date +%F)", "2026-05-15,7"),
        ("/var/tmp/x /home/anatole ./tmp/y", "", ""),
    ] {
        assert_eq!(learned(answer, commands, file).masks(), [], "{answer}");
    }
}

#[test]
fn a_date_that_may_be_either_is_allowed_to_be_either() {
    let expected = learned("as of 2026-05-15", "echo as of $(date +%F)", "2026-05-15,7");
    assert!(accepts(&expected, "as of 2026-05-15") && accepts(&expected, "as of 2027-01-03"));
    assert!(!accepts(&expected, "as of 2026-05-16"));
}

#[test]
fn only_what_replays_disagree_on_is_random() {
    let learn = |texts: &[&str]| {
        let replays: Vec<_> = texts[1..].iter().map(|text| run(LATER, text)).collect();
        Expected::learn(&run(RECORDED, texts[0]), &replays)
    };
    let expected = learn(&[
        "id 3fa9c1d2 of 5, 12ms",
        "id 0b77e4aa of 5, 9ms",
        "id 91c0ffee of 5, 130ms",
    ]);
    assert!(accepts(&expected, "id 12345678 of 5, 1ms"));
    assert!(
        !accepts(&expected, "id 12345678 of 6, 1ms") && !accepts(&expected, "id 1234567 of 5, 1ms")
    );
    for wrong in [
        &["5 rows", "0 rows"][..],
        &["5 rows", "0 rows", "0 rows"],
        &["a b", "c d", "c e"],
        &["a\nb", "c\nb", "c\nd\nb"],
    ] {
        assert_eq!(learn(wrong).masks(), [], "{wrong:?}");
    }
    assert_eq!(learn(&["at 2026-05-15", "at 2026-05-15"]).masks(), []);
    let unordered = learn(&["a\nb\nb", "b\na\nb", "b\nb\na"]);
    assert!(accepts(&unordered, "b\nb\na") && !accepts(&unordered, "a\na\nb"));
}

#[test]
fn what_replays_disagree_on_is_masked_whatever_its_shape_and_no_more() {
    for (samples, right, wrong) in [
        (
            [
                "Sum=AB:0C:9F of 5",
                "Sum=11:0C:E2 of 5",
                "Sum=7D:0C:30 of 5",
            ],
            "Sum=F0:44:1A of 5",
            "Sum=F0:44:1A of 6",
        ),
        (
            [
                r#"{"id":"x-7","n":5}"#,
                r#"{"id":"a.b_c","n":5}"#,
                r#"{"id":"q","n":5}"#,
            ],
            r#"{"id":"z~","n":5}"#,
            r#"{"id":"z","n":6}"#,
        ),
        (
            ["cov.ab.1x.json", "cov.c.q.22.json", "cov.d-e.json"],
            "cov.f.json",
            "cov.f.xml",
        ),
        (
            ["key a/b+= ok", "key c== ok", "key /d/e ok"],
            "key f/ ok",
            "key f/ bad",
        ),
        (
            ["|  .o+ . | 2", "| o  = E.| 2", "|+ .     | 2"],
            "|..  o o | 2",
            "|..  o o | 3",
        ),
        (
            ["go\ntry\nsum 5", "go\ntry\ntry\ntry\nsum 5", "go\nsum 5"],
            "go\ntry\ntry\nsum 5",
            "go\ntry\nsum 6",
        ),
    ] {
        let expected = Expected::learn(
            &run(RECORDED, samples[0]),
            &[run(LATER, samples[1]), run(LATER, samples[2])],
        );
        assert!(
            samples
                .iter()
                .chain([&right])
                .all(|text| accepts(&expected, text)),
            "{expected:?}"
        );
        assert!(!accepts(&expected, wrong), "{expected:?}");
    }
}

#[test]
fn the_workspaces_path_is_masked_even_where_an_input_has_the_same_line() {
    let expected = learned(
        "root=/home/ana/shop",
        "echo root=$PWD",
        "root=/home/ana/shop",
    );
    assert!(
        accepts(&expected, "root=/elsewhere/shop") && accepts(&expected, "root=/home/ana/shop")
    );
    assert!(!accepts(&expected, "root=/elsewhere"));
}

#[test]
fn the_users_name_is_masked_only_where_the_commands_ask_for_it() {
    assert!(accepts(
        &learned("by ana, for banana", "echo by $(whoami)", ""),
        "by ci-runner, for banana"
    ));
    assert_eq!(learned("by ana", "cat in.csv", "").masks(), []);
}

#[test]
fn an_order_that_replays_agree_on_is_masked_only_if_it_is_the_file_systems() {
    let masks = |text| {
        let inputs = Inputs {
            text,
            ..Inputs::default()
        };
        Expected::learn_from(
            &run(RECORDED, "B\na"),
            &[run(LATER, "a\nB"), run(LATER, "a\nB")],
            &inputs,
        )
        .masks()
        .len()
    };
    assert_eq!(
        ["find . -type f", "find . | sort", "sort names"].map(masks),
        [1, 0, 0]
    );
}

#[test]
fn output_cannot_pose_as_a_mask() {
    let expected = learned("{{@number}}", "", "");
    assert!(accepts(&expected, "{{@number}}") && !accepts(&expected, "1"));
    assert!(!accepts(
        &learned("2026-05-15", "date +%F", ""),
        "{{@clock %F}}"
    ));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..ProptestConfig::default() })]

    #[test]
    fn a_run_always_matches_what_was_learned_from_it(pieces in prop::collection::vec(prop::sample::select(vec![
        "2026-05-15", "T", " ", "10:20:31", "102031", ".", "123", "5", "May 15", "/tmp", "/tmp.aB3dEf9hIj", "/home/ana",
        "/shop", "{{@", "}}", "\n", "\r", "é", "+02:00", " CEST", "2026", "in 0.5s", "|", "%",
    ]), 0..10)) {
        let text = pieces.concat();
        let expected = learned(&text, "date +%Y", "2026-05-15");
        prop_assert_eq!(expected.compare(&run(RECORDED, &text)), [], "{:?}", expected);
    }

    #[test]
    fn the_recording_always_matches_what_its_replays_taught(texts in prop::array::uniform3("[ab1é.:/ \n]{0,9}")) {
        let expected = Expected::learn(&run(RECORDED, &texts[0]), &[run(LATER, &texts[1]), run(LATER, &texts[2])]);
        prop_assert_eq!(expected.compare(&run(RECORDED, &texts[0])), [], "{:?}", expected);
    }

    #[test]
    fn a_damaged_file_of_any_format_is_still_told_from_another(
        magic in prop::sample::select(vec![
            &b"PK\x03\x04"[..], b"\x1f\x8b\x08", b"BZh9", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"!<arch>\n", b"\x7fELF\x02\x01\x01",
            b"\x89PNG\r\n\x1a\n", b"SQLite format 3\0",
        ]),
        rest in prop::collection::vec(any::<u8>(), 0..700),
    ) {
        let [one, other] = [b"\0a", b"\0b"].map(|end| content::describe(&[magic, &rest, end].concat()));
        prop_assert_ne!(one, other);
    }
}

/// A run that wrote one file.
fn wrote(content: &[u8]) -> Observed {
    let (mut run, (form, text)) = (run(RECORDED, ""), content::describe(content));
    let (path, store) = (RelPath::new("out").unwrap(), Store::temporary().unwrap());
    run.outcome.insert(&path, form, None, text);
    run.outcome
        .contents
        .hashes
        .insert(path, store.put(content).unwrap());
    run.outcome.contents.store = Some(store);
    run
}

#[test]
fn a_cipher_is_not_compared_whether_or_not_it_has_a_zero_byte() {
    let cipher = |seed: u8, length: usize| {
        let mut noise = vec![0; length];
        blake3::Hasher::new()
            .update(&[seed])
            .finalize_xof()
            .fill(&mut noise);
        wrote(&[b"Salted__", &noise[..]].concat())
    };
    for seed in (0..60).step_by(4) {
        let expected = Expected::learn(
            &cipher(seed, 136),
            &[cipher(seed + 1, 136), cipher(seed + 2, 136)],
        );
        assert!(expected.masks()[0].what.contains("not compared"));
        assert_eq!(expected.compare(&cipher(seed + 3, 136)), []);
        for wrong in [cipher(seed, 24), wrote(b""), wrote(&[b'a'; 144])] {
            assert_eq!(expected.compare(&wrong).len(), 1);
        }
    }
    let gbk = |total: &str, id: &str| {
        wrote(
            &[
                b"\xba\xcf\xbc\xc6 of all the regions ",
                total.as_bytes(),
                id.as_bytes(),
            ]
            .concat(),
        )
    };
    let expected = Expected::learn(&gbk("12", "\n17"), &[gbk("12", "\n29"), gbk("12", "\n31")]);
    assert_eq!(expected.compare(&gbk("13", "\n44")).len(), 1);
}

#[test]
fn a_result_that_holds_a_document_as_plain_text_still_matches() {
    let pdf = |word: &str| {
        format!(
            "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n\
             3 0 obj<</Type/Page/Parent 2 0 R/Tabs/{word}>>endobj\ntrailer<</Root 1 0 R>>\n%%EOF\n"
        )
    };
    let (now, mut old) = (
        wrote(pdf("S").as_bytes()),
        Expected::learn(&wrote(b"text"), &[]),
    );
    assert!(
        now.outcome
            .items
            .values()
            .all(|item| item.form == super::Form::Document)
    );
    old.items[0].text = pdf("S");
    assert_eq!(old.compare(&now), []);
    assert_eq!(old.compare(&wrote(pdf("R").as_bytes())).len(), 1);
}
