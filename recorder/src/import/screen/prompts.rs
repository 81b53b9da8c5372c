//! What prompts look like.

use std::sync::LazyLock;

use regex::Regex;

/// How sure it is that a line which begins in some way is a shell's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    /// `# `, `> ` or `% `, which begin many lines of output too.
    Bare,
    /// It ends in `$ ` or the like.
    Usual,
    /// It names a user and a host, or is a well-known theme.
    Distinct,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static SHAPES: LazyLock<[(Shape, Regex); 3]> = LazyLock::new(|| {
    let user = r"^\s?(?:[(\[]\S+[)\]] ?)*\[?[\w.-]+@[\w.-]+";
    let distinct = [
        &format!(r"{user}(?:[: ]\S*?(?: \S+?){{0,3}}?)?? ?(?:[$#❯»]|[^\d\s]?%|➜ +\S+)(?: |$)"),
        &format!(r"{user}[: ][~/]\S*?(?: \S+?){{0,2}}? ?>(?: |$)"),
        r"^(?:\(\S+\) )*➜ +\S+(?: |$)(?:git:\(\S+\)(?: |$))?(?:✗(?: |$))?",
        r"^.*\x{e0b0}(?: |$)",
        r"^[└╰]\S*?[$#%>❯➤▶λ](?: |$)",
    ];
    let usual = [
        r"^(?:\(\S+\) )*(?:(?:ba|z)?sh-[\d.]+|[~/]\S*? ?|[a-z][\w.-]*[a-z])[$#%](?: |$)",
        r"^(?:\S+ +){0,4}?(?:\S*?[^\d\s])??[$❯»λ](?: |$)",
        r"^[~/]\S*? ?>(?: |$)",
    ];
    [
        (Shape::Distinct, pattern(&distinct.join("|"))),
        (Shape::Usual, pattern(&usual.join("|"))),
        (Shape::Bare, pattern(r"^[#>%](?: |$)")),
    ]
});
static SHELL_ENDING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[$❯»λ➜\x{e0b0}]|(?:^|[^#=\-])#|(?:^|[^\d\s]| )%) *$"));
static CONTINUATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:(?:[a-z]+ )*[a-z]*>|[∙·•…→›]+|\.{2,3})(?: |$)"));
static CONSOLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:>>>|\.\.\.|In \[\d+\]:|\s*\.{3,}[:>]|\(\w+\)|\w+[=(-]\*?[#>]|irb\S+|\w+(?: \[\S*\])?>|[\d.]+:\d+>|\s+->) *$",
    )
});
static HOST: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.-]+@([\w.-]+)"));

/// The shape of the prompt that `line` begins with, and its length.
pub(super) fn shape(line: &str) -> Option<(Shape, usize)> {
    SHAPES
        .iter()
        .find_map(|(shape, pattern)| Some((*shape, pattern.find(line)?.end())))
}

/// Whether a line of these bytes could have a [`shape`]. Most output is ruled out without a look at
/// the screen.
pub(super) fn may_hold_one(bytes: &[u8]) -> bool {
    memchr::memchr3(b'$', b'#', b'>', bytes).is_some()
        || memchr::memchr(b'%', bytes).is_some()
        || !bytes.is_ascii()
}

/// Whether text at which someone typed ends as only a shell's prompt does.
pub(super) fn ends_like_a_shell(prompt: &str) -> bool {
    ends_in_sign(prompt)
        || shape(prompt)
            .is_some_and(|(shape, end)| shape > Shape::Bare && end >= prompt.trim_end().len())
}

pub(super) fn ends_in_sign(prompt: &str) -> bool {
    SHELL_ENDING.is_match(prompt)
}

/// Whether text could be a whole prompt, with nothing typed yet.
pub(super) fn is_whole(prompt: &str) -> bool {
    prompt.ends_with([' ', '\u{a0}', '$', '#', '>', '%', '❯', '»', ':', '?'])
}

/// The length of the prompt for a command's next line, such as `> ` or `dquote> `.
pub(super) fn continuation(line: &str) -> Option<usize> {
    CONTINUATION.find(line).map(|found| found.end())
}

/// The prompt of an interpreter or a database client.
pub(super) fn is_console(prompt: &str) -> bool {
    CONSOLE.is_match(prompt)
}

pub(super) fn is_question(prompt: &str) -> bool {
    prompt.trim_end().ends_with([':', '?', '：', '？'])
        || prompt.contains("? ")
        || prompt.to_lowercase().contains("y/n")
}

pub(super) fn host(prompt: &str) -> Option<&str> {
    Some(HOST.captures(prompt)?.get(1)?.as_str())
}

/// Whether two prompts may be one shell's at different times, when only the folder or the branch
/// has changed.
pub(super) fn are_alike(one: &str, other: &str) -> bool {
    let (one, other) = (one.trim(), other.trim());
    let is_ornament = |c: &char| !c.is_ascii() && !c.is_alphanumeric();
    let first = |prompt: &str| prompt.chars().next().filter(is_ornament);
    let last = |prompt: &str| {
        prompt
            .chars()
            .next_back()
            .filter(|c| is_ornament(c) || "$#%]".contains(*c))
    };
    let word = |prompt: &str| {
        prompt
            .split_once([' ', ':'])
            .map(|(word, _)| word.to_owned())
            .filter(|word| word.len() > 2)
    };
    one == other
        || (!is_question(other)
            && ((first(one).is_some() && first(one) == first(other))
                || (last(one).is_some() && last(one) == last(other))
                || (word(one).is_some() && word(one) == word(other))))
}
