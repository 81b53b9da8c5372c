//! What the name of a variable, flag or setting says about its value.

use super::values;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    Ordinary,
    /// `CACHE_KEY` or `STRIPE_KEY`: only the value tells.
    Key,
    /// `token`, `pass`: words with everyday meanings too.
    Doubtful,
    Secret,
}

/// Part of every name that is not [`Name::Ordinary`].
pub(super) const STEMS: &str = "pass|pwd|secret|token|key|credential|auth|_pat|_pw|psk";

const SECRET_ENDINGS: &[&str] = &[
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "SECRET",
    "APIKEY",
    "AUTHTOKEN",
    "SSHPASS",
    "REQUIREPASS",
    "MASTERAUTH",
    "PSK",
];
/// Secret after another word (`DB_PASS`), doubtful alone.
const QUALIFIED: &[&str] = &["TOKEN", "PASS", "PWD", "PW"];
const DOUBTFUL: &[&str] = &["AUTH", "CREDENTIAL", "CREDENTIALS", "PAT"];
const SECRET_KEYS: &[&str] = &[
    "API",
    "SECRET",
    "ACCESS",
    "PRIVATE",
    "ENCRYPTION",
    "MASTER",
    "AUTH",
    "ACCOUNT",
    "LICENSE",
    "APP",
    "CLIENT",
    "PRESHARED",
    "SIGNING",
    "UNSEAL",
    "HMAC",
    "SUBSCRIPTION",
];
/// After the secret word, these make it a fact about the secret: `TOKEN_FILE`.
#[rustfmt::skip]
const ABOUT: &[&str] = &[
    "FILE", "FILES", "PATH", "DIR", "URL", "URI", "ENDPOINT", "HOST", "PORT", "SOCK", "ID", "IDS", "ARN", "NAME", "REF",
    "ENV", "VAR", "TYPE", "KIND", "MODE", "METHOD", "FORMAT", "COUNT", "LENGTH", "LEN", "SIZE", "LIMIT", "RATE", "TTL",
    "EXPIRY", "EXPIRES", "TIMEOUT", "STDIN", "FD", "COMMAND", "CMD", "HELPER", "PROMPT", "FIELD", "HEADER", "PREFIX",
    "PATTERN", "REGEX", "POLICY", "STORE", "HASH", "SHA", "SHA256", "DIGEST", "CHECKSUM", "FINGERPRINT", "VERSION",
    "USER", "USERNAME", "ENABLED", "REQUIRED", "AUTHENTICATION", "BUDGET", "INDEX", "LABEL", "MIN", "MAX", "DAYS",
    "ALIAS", "HINT",
];
/// Before it, these do the same, or give it another meaning: `NO_PASSWORD`, `EOS_TOKEN`.
#[rustfmt::skip]
const OTHER: &[&str] = &[
    "NO", "ASK", "USE", "HAS", "IS", "SKIP", "SHOW", "MAX", "MIN", "NUM", "NEXT", "PAGE", "CONTINUATION", "PUBLIC",
    "PUBLISHABLE", "EOS", "BOS", "PAD", "UNK", "SEP", "CLS", "MASK", "STOP", "FIRST", "SECOND", "LAST", "CACHE", "SORT",
    "PRIMARY", "FOREIGN", "PARTITION", "IDEMPOTENCY",
];

pub(super) fn classify(name: &str) -> Name {
    let variable = variable(name);
    let words: Vec<&str> = variable
        .split('_')
        .filter(|word| word.contains(char::is_alphabetic))
        .collect();
    let rate = |at: usize| {
        let (word, before) = (
            words[at].trim_end_matches(|c: char| c.is_ascii_digit()),
            words[..at].last(),
        );
        let is_last = at + 1 == words.len();
        if words[..at].contains(&"PUBLIC")
            || before.is_some_and(|word| OTHER.contains(word))
            || words[at + 1..].iter().any(|word| ABOUT.contains(word))
        {
            Name::Ordinary
        } else if SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
            || (word == "KEY" && before.is_some_and(|word| SECRET_KEYS.contains(word)))
            || (QUALIFIED.contains(&word) && before.is_some())
        {
            // `API_TOKEN_PROD` is one, `PASSWORD_RESET_DELAY` is not.
            if is_last {
                Name::Secret
            } else {
                Name::Doubtful
            }
        } else if word.ends_with("TOKEN")
            || (is_last && (QUALIFIED.contains(&word) || DOUBTFUL.contains(&word)))
        {
            Name::Doubtful
        } else if is_last && word == "KEY" {
            Name::Key
        } else {
            Name::Ordinary
        }
    };
    if name == "PWD" {
        Name::Ordinary
    } else {
        (0..words.len()).map(rate).max().unwrap_or(Name::Ordinary)
    }
}

/// `--api-key`, `apiKey` and `api.key` as `API_KEY`.
pub(super) fn variable(name: &str) -> String {
    let mut variable = String::new();
    let mut after_lower = false;
    for c in name
        .trim_start_matches(|c: char| !c.is_ascii_alphabetic())
        .chars()
    {
        if after_lower && c.is_ascii_uppercase() {
            variable.push('_');
        }
        variable.push(if c.is_ascii_alphanumeric() {
            c.to_ascii_uppercase()
        } else {
            '_'
        });
        after_lower = c.is_ascii_lowercase();
    }
    variable
}

/// Whether a variable of the environment holds a secret, going by its name.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    values::is_literal(value)
        && !values::holds_dummy(value.as_bytes())
        && values::suits(classify(name), value)
}
