//! Reads `clients.toml`, which holds what is known about particular clients.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

static CLIENTS: LazyLock<BTreeMap<String, Client>> = LazyLock::new(|| {
    toml::from_str(include_str!("clients.toml")).expect("the built-in table is valid")
});
static UNKNOWN: LazyLock<Client> = LazyLock::new(Client::default);

/// The table's header explains each field.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Client {
    pub target: Vec<String>,
    pub speaks_http: bool,
    pub(crate) unrecorded: Vec<String>,
    pub(crate) secret: Option<String>,
    pub(crate) secret_reply: Option<String>,
    pub ignored: Option<String>,
    pub ignored_pairs: Option<String>,
    pub added: Vec<String>,
    pub strict: Option<String>,
    pub error_status: i32,
    pub(crate) headers_to: Option<String>,
    pub first: Vec<String>,
}

pub fn client(program: &str) -> &'static Client {
    CLIENTS.get(program).unwrap_or(&UNKNOWN)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    CLIENTS.keys().map(String::as_str)
}

impl Client {
    /// The indexes of the arguments that bear on what is sent.
    pub fn significant(&self, args: &[String]) -> Vec<usize> {
        let (mut kept, mut rest) = (Vec::new(), args.iter().enumerate());
        let [ignored, pairs] = [&self.ignored, &self.ignored_pairs].map(matcher);
        while let Some((index, arg)) = rest.next() {
            if let Some(run) = self
                .added
                .iter()
                .find(|run| begins_with(&args[index..], run))
            {
                run.split(' ').skip(1).for_each(|_| _ = rest.next());
            } else if pairs(arg.as_bytes()) {
                rest.next();
            } else if !ignored(arg.as_bytes()) {
                kept.push(index);
            }
        }
        kept
    }

    /// Those of its `added` runs that none of `calls` has. A cassette of 0.1.0 holds them like any
    /// other argument.
    pub fn added_to(&self, calls: &[Vec<&str>]) -> impl Iterator<Item = &String> {
        let holds =
            |args: &[&str], run: &str| (0..args.len()).any(|at| begins_with(&args[at..], run));
        self.added
            .iter()
            .filter(move |run| !calls.iter().any(|args| holds(args, run)))
    }

    pub(crate) fn gives_secret(&self, args: &[String], reply: &[u8]) -> bool {
        matcher(&self.secret)(args.join(" ").as_bytes()) || matcher(&self.secret_reply)(reply)
    }
}

fn begins_with(args: &[impl AsRef<str>], run: &str) -> bool {
    let mut args = args.iter().map(AsRef::as_ref);
    run.split(' ').all(|word| args.next() == Some(word))
}

/// A missing pattern matches nothing.
fn matcher(pattern: &Option<String>) -> impl Fn(&[u8]) -> bool + use<> {
    static COMPILED: std::sync::Mutex<BTreeMap<String, regex::bytes::Regex>> =
        std::sync::Mutex::new(BTreeMap::new());
    let compiled = pattern.as_ref().map(|pattern| {
        let mut known = COMPILED
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        let compile = || regex::bytes::Regex::new(pattern).expect("a built-in pattern");
        known.entry(pattern.clone()).or_insert_with(compile).clone()
    });
    move |text| {
        compiled
            .as_ref()
            .is_some_and(|compiled| compiled.is_match(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn every_pattern_compiles_and_matches_no_plain_word() {
        for client in CLIENTS.values() {
            for pattern in [
                &client.secret,
                &client.secret_reply,
                &client.ignored,
                &client.ignored_pairs,
                &client.strict,
            ] {
                assert!(!matcher(pattern)(b"plain"));
            }
        }
        assert_eq!(
            client("curl").significant(&words("-fsS --retry 3 -d x --fail url")),
            [3, 4, 6]
        );
    }

    #[test]
    fn what_a_script_adds_is_not_compared_unless_an_old_cassette_holds_it() {
        let significant = |line| client("curl").significant(&words(line));
        assert_eq!(significant("--location --max-redirs 0 url"), [3]);
        assert_eq!(significant("--location url"), [0, 1]);
        let added = |args: Vec<&str>| client("redis-cli").added_to(&[args]).count();
        assert_eq!(
            [added(vec!["get", "a"]), added(vec!["-e", "get", "a"])],
            [1, 0]
        );
    }

    #[test]
    fn calls_that_fetch_a_secret_are_told_from_their_neighbours() {
        for (program, secret, plain) in [
            (
                "kubectl",
                "-n shop get secret db -o jsonpath={.data.word}",
                "get pods",
            ),
            (
                "kubectl",
                "get configmaps,secrets -o yaml",
                "logs secretary",
            ),
            (
                "aws",
                "secretsmanager get-secret-value --secret-id db",
                "secretsmanager list-secrets",
            ),
            (
                "aws",
                "ecr get-login-password",
                "s3api get-object --key a b",
            ),
            (
                "aws",
                "ssm get-parameter --name a --with-decryption",
                "ssm get-parameter --name a",
            ),
            ("gcloud", "auth print-access-token", "auth list"),
            ("az", "keyvault secret show --name a", "keyvault list"),
            ("gh", "auth token", "pr list --search auth"),
            ("docker", "login -u a", "logs login"),
            ("terraform", "output -raw word", "plan"),
            (
                "redis-cli",
                "CONFIG GET requirepass",
                "config get maxmemory",
            ),
            ("curl", "-c jar url", "-s url"),
        ] {
            let gives_secret = |line| client(program).gives_secret(&words(line), b"");
            assert!(
                gives_secret(secret) && !gives_secret(plain),
                "{program} {secret}"
            );
        }
        assert!(
            client("kubectl")
                .gives_secret(&words("get -f all.yaml -o json"), br#"{"kind": "Secret"}"#)
        );
    }
}
