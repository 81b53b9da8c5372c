//! Takes the secrets out of a call, and only then stores its content.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use snapshot::{RelPath, Store};

use super::{Call, client};
use crate::redact::Redactor;

/// The headers whose values are stored. Others may carry a credential in a form that no rule knows.
pub(crate) const HARMLESS_HEADERS: &[&str] = &[
    "accept-ranges",
    "allow",
    "content-disposition",
    "content-language",
    "content-range",
    "content-type",
    "docker-content-digest",
    "etag",
    "last-modified",
    "link",
    "location",
    "retry-after",
    "x-next-page",
    "x-page",
    "x-per-page",
    "x-total",
    "x-total-count",
    "x-total-pages",
];

/// The head of a request or a reply, as `curl -i`, `-D` or `-v` prints it.
static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    built_in(r"(?m-u)^(?:(?:< )?HTTP/[0-9]|> [A-Z]+ ).*\n(?:(?:[<>] )?[\w-]+:.*\n)+")
});
static HEADER: LazyLock<Regex> =
    LazyLock::new(|| built_in(r"(?m-u)^(?:[<>] )?([\w-]+): *([^\r\n]+)"));
static COOKIE: LazyLock<Regex> = LazyLock::new(|| built_in(r"(?-u)^[^=;]*=([^;\s]{8,})"));
/// A run of characters that is too long for a word.
static OPAQUE: LazyLock<Regex> = LazyLock::new(|| built_in(r"(?-u)([\w+/%-]{20,})"));

fn built_in(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a built-in pattern")
}

/// Teaches `redactor` the secrets that `call` shows by where they stand. Do it before the step's
/// own text is redacted.
pub(crate) fn learn(call: &Call<Vec<u8>>, redactor: &Redactor) {
    let command = format!(
        "{} {}",
        call.request.program,
        common::shell::join(&call.request.args)
    );
    redactor.learn(&command);
    let printed = [&call.reply.stdout, &call.reply.stderr]
        .into_iter()
        .flatten();
    let written = call.reply.files.iter().map(|file| &file.content);
    let heads = printed
        .chain(written)
        .flat_map(|content| HEAD.find_iter(content));
    for (_, [name, value]) in heads
        .flat_map(|head| HEADER.captures_iter(head.as_bytes()))
        .map(|found| found.extract())
    {
        let name = String::from_utf8_lossy(name).to_lowercase();
        let cookie = COOKIE.captures(value).filter(|_| name.ends_with("cookie"));
        let opaque = OPAQUE
            .captures_iter(value)
            .filter(|found| found[1].iter().any(u8::is_ascii_digit));
        for found in cookie
            .into_iter()
            .chain(opaque)
            .filter(|_| !HARMLESS_HEADERS.contains(&name.as_str()))
        {
            let secret = String::from_utf8_lossy(&found[1]);
            if !command.contains(&*secret) {
                redactor.learn_variable(
                    &format!("{}_TOKEN", name.to_uppercase().replace('-', "_")),
                    &secret,
                );
            }
        }
    }
}

pub(crate) fn store(
    mut call: Call<Vec<u8>>,
    redactor: &Redactor,
    store: &Store,
) -> snapshot::Result<Call> {
    let reply = call.reply.stdout.as_deref().unwrap_or_default();
    if client(&call.request.program).gives_secret(&call.request.args, reply) {
        call.give_up("it carries a secret");
    }
    let filter = redactor.filter();
    let clean = |name: &str, content: &mut Vec<u8>| {
        let name = Path::new(name)
            .file_name()
            .and_then(|name| RelPath::new(name).ok());
        let name = name.unwrap_or_else(|| RelPath::new("call").expect("a plain name"));
        *content = filter(&name, content).unwrap_or_else(|| std::mem::take(content));
    };
    let (request, reply) = (&mut call.request, &mut call.reply);
    for file in request.files.iter_mut().chain(&mut reply.files) {
        let argument = file
            .place
            .argument
            .and_then(|index| request.args.get(index)?.strip_prefix(&file.place.prefix));
        clean(
            argument
                .filter(|_| file.place.below.is_empty())
                .unwrap_or(&file.place.below),
            &mut file.content,
        );
    }
    request
        .input
        .iter_mut()
        .chain(&mut reply.stdout)
        .chain(&mut reply.stderr)
        .for_each(|content| clean("", content));
    if call
        .contents_mut()
        .any(|content| hides_secret(content, redactor))
    {
        call.give_up("its compressed content holds a secret");
    }
    let mut stored = call.try_map(|content| store.file(&content, 0o644))?;
    texts(&mut stored, redactor);
    Ok(stored)
}

/// Redacts all of a call but its content.
pub(crate) fn texts(call: &mut Call, redactor: &Redactor) {
    let (request, reply) = (&mut call.request, &mut call.reply);
    let places = request
        .files
        .iter_mut()
        .chain(&mut reply.files)
        .map(|file| &mut file.place);
    let places = places.flat_map(|place| [&mut place.prefix, &mut place.below]);
    let headers = reply.headers.iter_mut().map(|(_, value)| value);
    for text in request
        .args
        .iter_mut()
        .chain(request.env.values_mut())
        .chain(headers)
        .chain(places)
    {
        *text = redactor.text(text);
    }
}

/// Whether a secret lies inside an archive or a compressed stream, where it cannot be replaced.
fn hides_secret(content: &[u8], redactor: &Redactor) -> bool {
    if common::text::is_text(content) {
        return false;
    }
    let (filter, mut found) = (redactor.filter(), false);
    skill::secrets::open("call", content, &mut |place, inner| {
        let name = RelPath::new(&place.path).ok().filter(|_| inner != content);
        found |= name
            .and_then(|name| filter(&name, inner))
            .is_some_and(|clean| clean != inner);
    });
    found
}
