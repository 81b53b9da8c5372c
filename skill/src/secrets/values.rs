//! What a value's own characters say.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::built_in;
use super::names::{Name, STEMS};

/// The stand-in for a secret: one plain word to a shell, a URL, JSON and YAML. No dummy is the start of another.
pub fn dummy(variable: &str) -> String {
    format!("dummy-{variable}-value")
}

/// Whether `stored` is `real` with dummies in place of some of its text.
pub fn is_redacted(stored: &[u8], real: &[u8]) -> bool {
    static DUMMY: LazyLock<Regex> = LazyLock::new(|| built_in(r"dummy-\w+-value"));
    let pieces = Vec::from_iter(DUMMY.split(stored));
    let [first, middle @ .., last] = &pieces[..] else {
        return false;
    };
    let inner = real
        .strip_prefix(*first)
        .and_then(|rest| rest.strip_suffix(*last));
    let after =
        |rest: &'_ [u8], piece: &[u8]| memchr::memmem::find(rest, piece).map(|at| at + piece.len());
    inner.is_some_and(|inner| {
        middle
            .iter()
            .try_fold(0, |done, piece| Some(done + after(&inner[done..], piece)?))
            .is_some()
    })
}

/// Also true of the start of a dummy, which is all that fits in a binary file.
pub(super) fn holds_dummy(value: &[u8]) -> bool {
    // The second form is the start of a dummy in base64.
    static DUMMY: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r"^(?:\w+ )?(?:dummy-[A-Za-z_]|ZHVtbXkt|(?i:dummyx*)\d+$)|dummy-\w+-value$")
    });
    DUMMY.is_match(value)
}

/// False for a reference to the real value, a path to it, a switch, or a hint of what to fill in.
pub(super) fn is_literal(value: &str) -> bool {
    static NOT_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        built_in(concat!(
            r"(?i)^(?:$|\s|[<{\[(`]|#$|\$(?-i:[A-Z_][A-Z0-9_]*|[A-Za-z_]+)(?:$|[^\w$])|\$\d$|\\?\$[{(]|%[sv(]|%\w+%$|\\\(|\.[*+]|\.\.|[~.]/|--?[a-z-]*$",
            r"|/(?:home|root|users|etc|run|var|tmp|opt|usr|dev|mnt|srv|path|work\w*)/|[a-z]+://|(?:env|file|fd):",
            r"|your|my[-_](?:api|secret|token|pass)\D*$|change[-_]?(?:me|this|it)|replace[-_]?(?:me|with)|insert[-_])",
            r"|^(?:true|false|yes|no|on|off|none|null|nil|0|1|0x[0-9a-f]{1,8},?|x+|\*+|todo|tbd|redacted|required|optional|string)$",
            r"|^(?-i:(?:[a-z][a-zA-Z]+/[a-z][a-z0-9-]*/){2,})",
            r"|\$\{|\$\(|\{\{|\*\*\*|\.\.\.|[-_]here$|\.(?:pem|key|json|txt|ya?ml|p12|crt|pub)$",
        ))
    });
    // A generated password may start with a bracket, but seldom closes it.
    let unclosed = value
        .strip_prefix(['<', '{', '[', '('])
        .filter(|rest| !rest.contains(['>', '}', ']', ')', '{']));
    !NOT_LITERAL.is_match(
        unclosed
            .filter(|rest| rest.len() >= 9 && is_mixed(rest))
            .unwrap_or(value)
            .as_bytes(),
    )
}

/// What manuals put in place of a real secret.
pub(super) fn is_sample(value: &[u8]) -> bool {
    static SAMPLE: LazyLock<Regex> = LazyLock::new(|| built_in("(?i)example|placeholder|x{8}"));
    SAMPLE.is_match(value)
}

/// Plain words that say what belongs in their place, such as `email-server-password`.
pub(super) fn describes_secret(value: &[u8]) -> bool {
    static DESCRIPTION: LazyLock<Regex> =
        LazyLock::new(|| built_in("^[-_a-z]*(?:password|secret|token|sample)[-_a-z]*$"));
    DESCRIPTION.is_match(value)
}

/// A password that everybody knows, and that is also an everyday word in code.
pub fn is_default_password(value: &[u8]) -> bool {
    const DEFAULTS: &[&str] = &[
        "password",
        "passwd",
        "pass",
        "secret",
        "token",
        "admin",
        "root",
        "test",
        "testing",
        "guest",
        "user",
        "default",
        "postgres",
        "mysql",
        "redis",
        "docker",
        "development",
        "dev",
        "local",
        "localhost",
        "dummy",
        "foobar",
        "example",
        "placeholder",
    ];
    DEFAULTS
        .iter()
        .any(|default| value.eq_ignore_ascii_case(default.as_bytes()))
}

/// Whether a value that the user gave this name on purpose is a secret.
pub(super) fn suits(name: Name, value: &str) -> bool {
    match name {
        Name::Secret => true,
        Name::Doubtful => (is_mixed(value) && !value.starts_with('/')) || is_generated(value),
        Name::Key => is_generated(value) && !is_hash_or_uuid(value) && value.len() >= 20,
        Name::Ordinary => false,
    }
}

/// Letters and digits, as in a password that a person made up.
pub(super) fn is_mixed(value: &str) -> bool {
    value.len() >= 7
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
        && !value.contains(char::is_whitespace)
}

/// Words in small letters, each with at most a short number: `base64-encoded`, `hunter22`, `rand-hex-32`.
pub(crate) fn is_words(value: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r"^(?:[A-Z]?[a-z]*\d{0,3}(?:[-_./:,]+|$))+$|^[A-Z_]+-?\d{0,4}\.?$")
    });
    WORDS.is_match(value.as_bytes())
}

pub(super) fn is_version(value: &str) -> bool {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| built_in(r"^[v^~>=]*\d+\.\d+"));
    VERSION.is_match(value.as_bytes())
}

/// Several words that are no sentence, and do not speak of a secret as a label or a comment would.
pub(super) fn is_passphrase(value: &str) -> bool {
    static WORDS: LazyLock<Regex> =
        LazyLock::new(|| built_in(r"^[a-z0-9]{3,}(?: [a-z0-9]{3,}){2,}$"));
    static PROSE: LazyLock<Regex> = LazyLock::new(|| {
        let grammar = "the|for|and|not|you|your|with|that|this|from|are|was|must|when|used?|user|none|str|string|optional";
        built_in(&format!(r"\b(?:{grammar})\b|{STEMS}"))
    });
    WORDS.is_match(value.as_bytes()) && !PROSE.is_match(value.as_bytes())
}

/// Whether it changes between digits, capitals and small letters as often as only a random string does.
pub(super) fn is_generated(value: &str) -> bool {
    if value.len() < 16 || !value.bytes().all(|byte| byte.is_ascii_graphic()) {
        return false;
    }
    let (mut digit_changes, mut case_changes) = (0, 0);
    for pair in value
        .as_bytes()
        .windows(2)
        .filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
    {
        digit_changes += usize::from(pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        case_changes += usize::from(pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    }
    let longest_word = value
        .split(|c: char| !c.is_ascii_lowercase())
        .map(str::len)
        .max()
        .unwrap_or(0);
    let changes = digit_changes + case_changes;
    changes * if digit_changes == 0 { 4 } else { 5 } >= value.len()
        && (digit_changes >= 3 || longest_word <= 6)
}

pub(super) fn is_hash_or_uuid(value: &str) -> bool {
    static HASH: LazyLock<Regex> = LazyLock::new(|| {
        built_in(r"^(?:0x)?[0-9a-fA-F-]+$|^(?i:sha\d*|md5|blake\w*|h1)[-:=]|[0-9a-f]{32}")
    });
    HASH.is_match(value.as_bytes())
}

/// Whether an unquoted value reads as a name in a program: `args.token`, `Uint8Array`, `base64_secret`.
pub(super) fn is_code(value: &str) -> bool {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        built_in(
            r"^[&*]?[A-Za-z_]+(?:\d+[A-Z_][A-Za-z_]+|\w*(?:(?:\.|::|->)[A-Za-z_]\w*)+)$|[(\[]|^\$\w+$",
        )
    });
    CODE.is_match(value.as_bytes())
        && !is_generated(value.split(['(', '[']).next().unwrap_or(value))
}
