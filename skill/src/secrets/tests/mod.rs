mod corpus;
mod nested;

use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::commands::PLACES;
use super::shapes::SHAPES;
use super::*;

/// Capitals and digits, which every shape allows.
fn random(length: usize) -> String {
    "Q7W2ER9T4Y5UIO8P3A6SD"
        .chars()
        .cycle()
        .take(length)
        .collect()
}

fn token() -> String {
    format!("ghp_{}", random(36))
}

fn seeded() -> Config {
    Config {
        cases: 256,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// `VARIABLE=value` for each secret.
fn secrets(text: &str, source: Source) -> String {
    let found = Finder::default().find(text.as_bytes(), source);
    found
        .into_iter()
        .map(|found| format!("{}={}", found.variable, &text[found.range]))
        .collect::<Vec<_>>()
        .join(" ")
}

#[track_caller]
fn check(source: Source, table: &[(&str, &str)]) {
    let wrong: Vec<_> = table
        .iter()
        .map(|(text, expected)| (text, secrets(text, source), expected))
        .filter(|(_, got, expected)| got != *expected)
        .collect();
    assert!(wrong.is_empty(), "text, found, expected: {wrong:#?}");
}

#[test]
fn each_shape_finds_its_example() {
    for shape in SHAPES {
        let value = format!("{}{}", shape.example.0, random(shape.example.1));
        let found = find(&format!("first line\nsee \"{value}\"."));
        let found: Vec<_> = found
            .iter()
            .map(|found| (found.kind, found.line, found.range.len()))
            .collect();
        assert_eq!(
            found,
            [(shape.kind, 2, shape.length.unwrap_or(value.len()))],
            "{value}"
        );
    }
}

#[test]
fn each_place_finds_its_example() {
    for place in PLACES {
        let found = secrets(place.example, Source::Command);
        assert!(
            found.ends_with("=hunter") && !found.contains(' '),
            "{}: {found}",
            place.example
        );
    }
}

#[test]
fn a_private_key_is_found_whole_in_every_layout() {
    let (begin, end, line) = (
        "-----BEGIN EC PRIVATE KEY-----",
        "-----END EC PRIVATE KEY-----",
        random(64),
    );
    for key in [
        format!("{begin}\n{line}\nAB==\n{end}"),
        format!("{begin}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{line}\r\n{end}"),
        format!("{begin}\\n{line}\\n{line}\\n{end}"),
        format!("{begin}\n  {line}\n  {line}"),
    ] {
        assert_eq!(
            secrets(&format!("\"{key}\""), Source::Text),
            format!("PRIVATE_KEY={key}")
        );
    }
    assert_eq!(
        find(&format!("if line == \"{begin}\" {{ skip(\"{end}\") }}")),
        []
    );
}

#[test]
fn typed_secrets_are_found_by_name() {
    check(
        Source::Command,
        &[
            ("export API_TOKEN=abc; ls", "API_TOKEN=abc"),
            ("PGPASSWORD='a b$c' psql", "PGPASSWORD=a b$c"),
            (r"DB_PASS=pa\$\$word run", r"DB_PASS=pa\$\$word"),
            (r"DB_PASS='it'\''s' run", r"DB_PASS='it'\''s'"),
            ("export DB_PASSWORD='$ecretly1'", "DB_PASSWORD=$ecretly1"),
            ("export DB_PASSWORD=пароль", "DB_PASSWORD=пароль"),
            ("DB_PASSWORD='{k9#Lm2!xQ7z' run", "DB_PASSWORD={k9#Lm2!xQ7z"),
            (
                "login AKIAIOSFODNN7EXAMPLE",
                "AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE",
            ),
            (
                "cat > a.yml <<EOF\npassword: swordfish\nsecret: SecretStr\nEOF",
                "PASSWORD=swordfish",
            ),
            ("set -gx API_TOKEN abc", "API_TOKEN=abc"),
            (
                "deploy --password abc --api-key=\"def\" --token t0ken-123",
                "PASSWORD=abc API_KEY=def TOKEN=t0ken-123",
            ),
            ("echo \"STRIPE_SECRET=abc\" >> .env", "STRIPE_SECRET=abc"),
            (
                "sed -i 's/^DB_PASSWORD=.*/DB_PASSWORD=abc/' .env",
                "DB_PASSWORD=abc",
            ),
            (
                "curl -H 'Authorization: Bearer abc' localhost",
                "AUTH_TOKEN=abc",
            ),
            (
                "curl -H \"X-Api-Key: abcd1234\" localhost",
                "X_API_KEY=abcd1234",
            ),
            (
                "curl 'localhost/?access_token=abc&page=2'",
                "ACCESS_TOKEN=abc",
            ),
            (
                "curl -d '{\"user\":\"me\",\"password\":\"swordfish\"}' localhost",
                "PASSWORD=swordfish",
            ),
            ("git clone https://me:p@ss@host/repo", "URL_PASSWORD=p@ss"),
            ("lftp me:hunter22@host", "URL_PASSWORD=hunter22"),
            (
                "aws configure set aws_secret_access_key abc/def",
                "AWS_SECRET_ACCESS_KEY=abc/def",
            ),
            ("echo abc | docker login --password-stdin", "PASSWORD=abc"),
            (
                "cat > .env <<EOF\n# it's local\nDB_PASSWORD=abc\nEOF",
                "DB_PASSWORD=abc",
            ),
        ],
    );
}

#[test]
fn ordinary_commands_hold_no_secret() {
    let commands = [
        "export API_TOKEN=$(cat token.txt) B_TOKEN=\"$OTHER\" C_TOKEN=${X} D_TOKEN=`pass x` E_TOKEN= run",
        "curl -H \"Authorization: Bearer $API_TOKEN\" -u \"me:$PW\" https://me:${PW}@host:8080/a@b",
        "sort --key=2,2n --key 3 a; KEY=region PASS=2 TOKEN=ERROR MAX_TOKENS=4096 ./run",
        "tool --password-file pw --token-limit 20 --no-password db --password --verbose --secret db-login",
        "grep PASSWORD= .env; grep 'password: incorrect' auth.log; read -sp \"Password: \" PW",
        "grep -c 'password=' app.log; grep -E \"^API_TOKEN=\" .env | cut -d= -f2; grep 'token=[a-z0-9]*' a",
        "sed -E 's/password=[^&]+/password=REDACTED/; s/(api_key=)\\w+/\\1***/' a",
        "git commit -m \"auth: fix utf8 passwords\"; mkdir -p a; mysql -p shop; ssh -p 22 git@host:a/b",
        "docker pull app:v1.2.3-rc1@sha256:0123456789abcdef0123456789abcdef; git checkout 8d2f1c0e9b7a6d5c4f3e2a1b0c9d8e7f6a5b4c3d",
        "CACHE_KEY=8d2f1c0e9b7a6d5c4f3e2a1b0c9d8e7f SSH_PRIVATE_KEY=~/.ssh/id DB_SECRET=true make",
        "cat > a.py <<'EOF'\ndef f(self, password):\n    self.password=password\n    connect(user=u, password=pw)\n    token = lexer.next()\nEOF",
        "export API_TOKEN=dummy-API_TOKEN-value",
    ];
    check(Source::Command, &commands.map(|command| (command, "")));
}

#[test]
fn in_text_the_value_must_look_like_a_secret_too() {
    check(
        Source::Text,
        &[
            (
                "HOME=/home/me\nDB_PASSWORD=hunter22\r\n",
                "DB_PASSWORD=hunter22",
            ),
            (
                "export DB_PASSWORD=\"swordfish\"\n",
                "DB_PASSWORD=swordfish",
            ),
            (
                "db:\n  password: \"hunter22\"  # local\n",
                "PASSWORD=hunter22",
            ),
            (
                "{\"access_token\":\"a8Fk2LmQ9zXw4Rt7Yb\"}",
                "ACCESS_TOKEN=a8Fk2LmQ9zXw4Rt7Yb",
            ),
            (
                r#""{\"apiKey\":\"a8Fk2LmQ9zXw4Rt7Yb\"}""#,
                "API_KEY=a8Fk2LmQ9zXw4Rt7Yb",
            ),
            (
                "api_key = '0123456789abcdef0123456789abcdef'",
                "API_KEY=0123456789abcdef0123456789abcdef",
            ),
            (
                "> Authorization: Basic bWU6aHVudGVyMg==",
                "AUTH_TOKEN=bWU6aHVudGVyMg==",
            ),
            (
                "origin\thttps://me:hunter22@host/a.git (fetch)",
                "URL_PASSWORD=hunter22",
            ),
        ],
    );
}

#[test]
fn hashes_ids_and_source_code_are_no_secrets() {
    let texts = [
        "commit 8d2f1c0e9b7a6d5c4f3e2a1b0c9d8e7f6a5b4c3d",
        "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855  secret.txt",
        "secret.txt: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "{\"token\": \"550e8400-e29b-41d4-a716-446655440000\", \"key\": \"a8Fk2LmQ9zXw4Rt7YbQ2w3E4\"}",
        "\"integrity\": \"sha512-a8Fk2LmQ9zXw4Rt7YbAKIAQ7W2ER9T4Y5UIO8Pa8Fk2LmQ9zXw4Rt7Yb==\"",
        "\"js-tokens\": \"^4.0.0\",\n\"registry-auth-token\": \"5.0.2-beta1\"",
        "password = getpass()\nsecret: Uint8Array\napi_key = os.environ[\"API_KEY\"]\nself.token = args.token2",
        "let password = \"hunter22\";\nassert login(password=\"hunter22\")",
        "API_TOKEN=${API_TOKEN:?set it}\nDB_PASSWORD=your-password-1\necho \"API_TOKEN: not set\"",
        "postgres://user:password@localhost:5432/db and Authorization: Bearer <token> for a bearer token",
        "tests/test_secret.py:120:def test_v2\nsrc/password.rs:1234:abc123",
        "task-0123456789abcdef0123456789abcdef0123 AKIAIOSFODNN7EXAMPLE",
        "dummy-API_TOKEN-value: hunter22",
        "Culture=neutral, publicKeyToken=b03f5f7f11d50a3a",
        "pub on_token: ReadNextAuthTokenFn,\nBAD_TOKEN=0x10100,",
    ];
    check(Source::Text, &texts.map(|text| (text, "")));
}

#[test]
fn files_made_for_credentials_are_read_strictly() {
    for name in [
        ".env",
        "api/.env.production",
        "prod.ENV",
        ".git/config",
        ".netrc",
    ] {
        assert_eq!(
            Source::of_file(Path::new(name), b""),
            Source::Credentials,
            "{name}"
        );
    }
    check(
        Source::Credentials,
        &[
            (
                "\u{feff}DB_PASSWORD = plain # local\r\nPORT=80\r\nexport API_TOKEN='a b'\r\n",
                "DB_PASSWORD=plain API_TOKEN=a b",
            ),
            (
                "SALT=a8Fk2LmQ9zXw4Rt7YbQ2w3E4r5\nCOMMIT=8d2f1c0e9b7a6d5c4f3e2a1b0c9d8e7f",
                "SALT=a8Fk2LmQ9zXw4Rt7YbQ2w3E4r5",
            ),
            (
                "DB_PASSWORD=postgres\nAPI_TOKEN=changeme\nA_SECRET=\nPORT=1\nB_SECRET= # none\nC_SECRET=$B",
                "",
            ),
            (
                "[remote \"origin\"]\n\turl = https://me:plain@host/a.git\n[credential]\n\thelper = store",
                "URL_PASSWORD=plain",
            ),
            ("machine host login me password plain\n", "PASSWORD=plain"),
            ("host:5432:db:me:plain\n", "PASSWORD=plain"),
        ],
    );
}

#[test]
fn variables_are_judged_by_name_and_value() {
    for (name, value) in [
        ("GH_TOKEN", "abc"),
        ("PGPASSWORD", "x1"),
        ("MYSQL_PWD", "abc"),
        ("MAPS_KEY", "a8Fk2LmQ9zXw4Rt7YbQ2w3E4"),
    ] {
        assert!(is_secret_variable(name, value), "{name}");
    }
    for (name, value) in [
        ("PWD", "/data/project2"),
        ("OLDPWD", "/data/a1"),
        ("SSH_AUTH_SOCK", "/x/agent.123"),
        ("GIT_AUTHOR_NAME", "someone1"),
        ("GIT_ASKPASS", "helper1"),
        ("GPG_KEY", "A035C8C19219BA821ECEA86B64E628F8D684696D"),
        ("PASSWORD_STORE_DIR", "store"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("PASSWORD_RESET_DELAY", "30"),
        ("AUTH_DOMAIN", "app1.test"),
        ("API_TOKEN", ""),
    ] {
        assert!(!is_secret_variable(name, value), "{name}");
    }
}

#[test]
fn users_add_patterns() {
    let finder = Finder::new(&[r"acme-\d{4}".into(), r"pin (?<secret>\d+)".into()]).unwrap();
    let ranges: Vec<_> = finder
        .find(b"acme-1234, pin 99", Source::Text)
        .into_iter()
        .map(|found| found.range)
        .collect();
    assert_eq!(ranges, [0..9, 15..17]);
    for (bad, why) in [("(", "unclosed group"), ("x*", "matches empty text")] {
        assert!(
            Finder::new(&[bad.into()])
                .unwrap_err()
                .to_string()
                .contains(why)
        );
    }
}

#[test]
fn users_allow_values() {
    let finder = Finder::new(&["!hunter[0-9]+".into()]).unwrap();
    let found = finder.find(b"A_TOKEN=hunter22 B_TOKEN=hunter22x", Source::Command);
    assert_eq!(
        found
            .iter()
            .map(|found| &*found.variable)
            .collect::<Vec<_>>(),
        ["B_TOKEN"]
    );
}

#[test]
fn a_replay_s_fresh_secrets_become_the_recording_s_dummies() {
    let made = with_dummies(
        Path::new(".env"),
        b"PORT=1\nA_SECRET=one\nA_SECRET=two\nA_SECRET=one\n",
    );
    let expected = "PORT=1\nA_SECRET=dummy-A_SECRET-value\nA_SECRET=dummy-A_SECRET_2-value\nA_SECRET=dummy-A_SECRET-value\n";
    assert_eq!(String::from_utf8_lossy(&made), expected);
    assert_eq!(with_dummies(Path::new(".env"), &made), made);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_ordered_ranges_on_character_boundaries(text in r#"(API_TOKEN|password|--token|mysql -p|://|Bearer |set |name|value|Cookie: a|kind: Secret\n|data|---|INSERT INTO t|[=:@ '"\\$/\n<>,|(){}&!-]|é|a1b2c3d4){0,14}"#) {
        for source in [Source::Command, Source::Credentials, Source::KeyFile, Source::Text, Source::Binary] {
            let mut end = 0;
            for found in Finder::default().find(text.as_bytes(), source) {
                prop_assert!(end <= found.range.start && text.get(found.range.clone()).is_some_and(|value| !value.is_empty()));
                end = found.range.end;
            }
        }
    }
}

#[test]
fn a_large_text_gives_the_same_secrets_as_a_small_one() {
    let value = random(20);
    let small = format!(
        "API_KEY={value}\n{}\nhttps://app:{value}@host\n<password>{value}</password>",
        token()
    );
    let found = super::find(&small);
    assert_eq!(found.len(), 4);
    assert_eq!(
        super::find(&format!("{small}\n{}", "0123456789\n".repeat(400_000))),
        found
    );
}

#[test]
fn a_name_in_any_letter_case_is_found_however_far_into_a_text_it_stands() {
    for filler in [0, 65_520, 65_535, 200_000] {
        let text = format!("{}\nDB_Password=q8Zt3LmVxRb71KcYw94N\n", "0".repeat(filler));
        let found: Vec<&str> = super::find(&text)
            .into_iter()
            .map(|found| &text[found.range])
            .collect();
        assert_eq!(found, ["q8Zt3LmVxRb71KcYw94N"], "{filler}");
    }
}

#[test]
fn a_redacted_file_is_told_from_a_changed_one() {
    let stored = b"a=dummy-A-value\nport=1\nb=dummy-B_2-value\n";
    assert!(super::is_redacted(stored, b"a=tulip\nport=1\nb=rose\n"));
    assert!(!super::is_redacted(stored, b"a=tulip\nport=2\nb=rose\n"));
    assert!(!super::is_redacted(b"a=1", b"a=12"));
}
