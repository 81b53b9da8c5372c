use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use snapshot::{Change, RelPath, Store};

use super::*;
use crate::{Recording, Step};

const VALUE: &str = "q7w2Er9t4y5uIo8p3a6s";
const DUMMY: &str = "dummy-API_TOKEN-value";

fn knowing(value: &str) -> Redactor {
    Redactor::new([("API_TOKEN".to_owned(), value.to_owned())], &[]).unwrap()
}

fn typed(redactor: &Redactor, command: &str) -> String {
    redactor.learn(command);
    redactor.text(command)
}

fn stored(redactor: &Redactor, name: &str, content: &str) -> String {
    let filtered = redactor.filter()(&RelPath::new(name).unwrap(), content.as_bytes());
    filtered.map_or_else(
        || content.to_owned(),
        |bytes| String::from_utf8(bytes).unwrap(),
    )
}

fn variables(redactor: &Redactor) -> Vec<String> {
    redactor
        .secrets()
        .into_iter()
        .map(|secret| secret.variable)
        .collect()
}

#[test]
fn a_value_has_one_dummy_in_commands_output_and_files() {
    let redactor = Redactor::default();
    assert_eq!(
        typed(&redactor, &format!("export API_TOKEN={VALUE}")),
        format!("export API_TOKEN={DUMMY}")
    );
    assert_eq!(
        redactor.text(&format!("x{VALUE}y\n")),
        format!("x{DUMMY}y\n")
    );
    assert_eq!(
        stored(&redactor, "out.txt", &format!("key {VALUE}\n")),
        format!("key {DUMMY}\n")
    );
    assert_eq!(
        typed(&redactor, "API_TOKEN=another1 run"),
        "API_TOKEN=dummy-API_TOKEN_2-value run"
    );
    assert_eq!(variables(&redactor), ["API_TOKEN", "API_TOKEN_2"]);
}

#[test]
fn a_quoted_value_is_known_as_programs_get_it() {
    let redactor = Redactor::default();
    assert_eq!(
        typed(&redactor, r"API_TOKEN=pa\$\$word run"),
        format!("API_TOKEN={DUMMY} run")
    );
    assert_eq!(redactor.text("got pa$$word."), format!("got {DUMMY}."));
    assert_eq!(
        typed(&redactor, r"DB_PASS='back\slash' run"),
        "DB_PASS='dummy-DB_PASS-value' run"
    );
    assert_eq!(redactor.text("a backslash"), "a backslash");
}

#[test]
fn an_everyday_word_goes_only_where_it_is_the_password() {
    let redactor = Redactor::default();
    let command = "API_TOKEN=postgres psql -U postgres";
    assert_eq!(
        typed(&redactor, command),
        format!("API_TOKEN={DUMMY} psql -U postgres")
    );
    assert_eq!(
        typed(&redactor, "mysql -ppostgres postgres"),
        format!("mysql -p{DUMMY} postgres")
    );
    assert_eq!(redactor.text("postgres\n"), format!("{DUMMY}\n"));
    assert_eq!(
        stored(&redactor, "a.ini", "user=postgres\npassword=postgres\n"),
        format!("user=postgres\npassword={DUMMY}\n")
    );
    assert_eq!(
        stored(&redactor, ".env", "DB_PASSWORD=shopapp\n"),
        "DB_PASSWORD=dummy-DB_PASSWORD-value\n"
    );
    assert_eq!(
        stored(&redactor, "a.py", "import shopapp\n"),
        "import shopapp\n"
    );
    assert_eq!(
        redactor.text("PORT=1\nDB_PASSWORD=shopapp\n"),
        "PORT=1\nDB_PASSWORD=dummy-DB_PASSWORD-value\n"
    );
}

#[test]
fn a_dummy_is_never_redacted_again() {
    let redactor = knowing("API_TOKEN");
    let once = typed(
        &redactor,
        "curl -H 'Authorization: Bearer abc' https://me:value1@host --password=API_TOKEN",
    );
    assert_eq!(once.matches("dummy-").count(), 3, "{once}");
    assert_eq!(typed(&redactor, &once), once);
    assert_eq!(skill::secrets::find(&once), []);
}

#[test]
fn a_token_that_was_never_named_is_found_across_lines() {
    let redactor = Redactor::default();
    let text = format!("before\nghp_{}\n{VALUE}\nafter\n", &VALUE[..16]);
    assert_eq!(
        redactor.text(&text),
        "before\ndummy-GITHUB_TOKEN-value\nafter\n"
    );
    let nearly_whole = format!("ghp_{}{VALUE}\nabc and more", &VALUE[..13]);
    assert_eq!(
        Redactor::default()
            .text(&nearly_whole)
            .split_once("-value")
            .unwrap()
            .1,
        " and more"
    );
}

#[test]
fn encoded_values_become_what_a_replay_would_make() {
    let redactor = knowing("a/b\"c d+0123456789");
    assert_eq!(
        redactor.text(r#"{"t":"a\/b\"c d+0123456789"} ?t=a%2Fb%22c%20d%2B0123456789"#),
        format!(r#"{{"t":"{DUMMY}"}} ?t={DUMMY}"#)
    );
    let redactor = knowing(VALUE);
    let encode = |text: String| STANDARD.encode(text);
    assert_eq!(
        stored(&redactor, "s.yaml", &encode(format!("{VALUE}\n"))),
        encode(format!("{DUMMY}\n"))
    );
    for user in ["a:", "ab:", "abc:"] {
        assert!(
            redactor
                .text(&encode(format!("{user}{VALUE}!")))
                .contains(DUMMY),
            "{user}"
        );
    }
    assert_eq!(
        typed(&redactor, &format!("send {}", encode(VALUE.into()))),
        "send dummy-API_TOKEN_BASE64-value"
    );
}

#[test]
fn a_binary_file_keeps_its_length() {
    let redactor = knowing(VALUE);
    assert_eq!(
        stored(&redactor, "a.db", &format!("\0{VALUE}\0")),
        format!("\0{}\0", &DUMMY[..VALUE.len()])
    );
}

#[test]
fn a_url_in_a_variable_loses_only_its_password() {
    let redactor = Redactor::default();
    let value = redactor.learn_variable("DATABASE_URL", "postgres://app:swordfish@db/app");
    assert_eq!(
        value,
        "postgres://app:dummy-DATABASE_URL_PASSWORD-value@db/app"
    );
    assert_eq!(
        redactor.learn_variable("PATH", "/usr/bin:/bin"),
        "/usr/bin:/bin"
    );
}

#[test]
fn the_users_name_replaces_a_made_up_one() {
    let redactor = Redactor::default();
    let dummy =
        typed(&redactor, &format!("login --password {VALUE}")).replace("login --password ", "");
    assert_eq!(redactor.learn_variable("DB_PASS", VALUE), dummy);
    assert_eq!(redactor.learn_variable("COPY_TOKEN", VALUE), dummy);
    assert_eq!(variables(&redactor), ["DB_PASS"]);
}

#[test]
fn a_file_of_many_tokens_loses_them_all_but_lists_few() {
    let redactor = Redactor::default();
    let log: String = (0..1000).map(|n| format!("ghp_{VALUE}{n:016}\n")).collect();
    let clean = stored(&redactor, "log", &log);
    assert!(!clean.contains(VALUE));
    assert_eq!(
        clean
            .lines()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        1000
    );
    assert_eq!(redactor.secrets().len(), 200);
}

#[test]
fn a_continued_recording_keeps_its_dummies() {
    let redactor = Redactor::default();
    redactor.resume(&knowing(VALUE).secrets());
    assert_eq!(redactor.learn_variable("API_TOKEN", VALUE), DUMMY);
    assert_eq!(variables(&redactor), ["API_TOKEN"]);
}

#[test]
fn a_secret_learned_late_leaves_what_was_stored() {
    let dir = tempfile::tempdir().unwrap();
    let redactor = Redactor::default();
    let store = Store::open(dir.path()).unwrap();
    let path = RelPath::new("a").unwrap();
    let file = store.file(format!("{VALUE}\n").as_bytes(), 0o600).unwrap();
    let changes = vec![Change {
        path: path.clone(),
        before: Some(file.clone()),
        after: None,
    }];
    let step = Step {
        command: Some(format!("login {VALUE}")),
        output: format!("hello {VALUE}"),
        changes,
        ..Step::default()
    };
    let mut recording = Recording {
        start: Some([(path.clone(), file)].into()),
        steps: vec![step],
        ..Recording::default()
    };
    assert!(!redactor.is_behind());

    redactor.learn(&format!("export API_TOKEN={VALUE}"));
    drop(redactor.scrub(&store).unwrap());
    assert!(redactor.is_behind());
    let scrub = redactor.scrub(&store).unwrap();
    scrub.apply(&mut recording);
    scrub.finish().unwrap();

    assert!(!redactor.is_behind() && !format!("{recording:?}").contains(VALUE));
    assert!(
        !std::fs::read_to_string(dir.path().join("content"))
            .unwrap()
            .contains(VALUE)
    );
    let clean = &recording.start.unwrap()[&path];
    assert_eq!(
        store.read(clean.hash().unwrap()).unwrap(),
        format!("{DUMMY}\n").as_bytes()
    );
    assert_eq!(recording.steps[0].changes[0].before.as_ref(), Some(clean));
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_wrapping_or_colouring_hides_a_value(gaps in prop::collection::vec((1..VALUE.len(), "\n|\r\n  | \\|\n\\| | │\n│ |\x1b\\[01;31m\x1b\\[K"), 0..4)) {
        let (mut text, mut gaps) = (VALUE.to_owned(), gaps);
        gaps.sort();
        gaps.iter().rev().for_each(|(at, gap)| text.insert_str(*at, gap));
        prop_assert_eq!(knowing(VALUE).text(&format!("é {text}\nend")), format!("é {DUMMY}\nend"));
    }
}

#[test]
fn a_later_sitting_knows_a_value_by_its_fingerprint_alone() {
    let (first, later) = (knowing(VALUE), Redactor::default());
    let fingerprints = first.fingerprints();
    assert!(!format!("{fingerprints:?}").contains(&VALUE[..6]));
    later.resume(&first.secrets());
    later.recognise(fingerprints);
    let other = VALUE.replace("q7", "7q");
    assert_eq!(
        stored(&later, "plain.txt", &format!("{other}\n{VALUE}")),
        format!("{other}\n{DUMMY}")
    );
    assert_eq!(variables(&later), ["API_TOKEN"]);
}

#[test]
fn a_password_that_a_request_gives_is_replaced_wherever_it_is_used() {
    let redactor = Redactor::default();
    assert_eq!(
        redactor.request("Pack it. The password is wet-paper-lantern."),
        "Pack it. The password is dummy-PASSWORD-value."
    );
    assert_eq!(
        typed(&redactor, "./pack wet-paper-lantern"),
        "./pack dummy-PASSWORD-value"
    );
}

#[test]
fn a_file_in_utf_16_is_redacted_and_stays_so() {
    let wide = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes));
    let content = wide("\u{feff}DB_PASSWORD=tulip88\r\n");
    assert_eq!(
        Redactor::default().filter()(&RelPath::new("windows.env").unwrap(), &content),
        Some(wide("\u{feff}DB_PASSWORD=dummy-DB_PASSWORD-value\r\n"))
    );
}

#[test]
fn a_sample_file_keeps_its_sample_values() {
    let (redactor, sample) = (Redactor::default(), "JWT_SECRET=thisisasamplesecret\n");
    assert_eq!(stored(&redactor, ".env.example", sample), sample);
    assert_ne!(stored(&redactor, ".env", sample), sample);
}
