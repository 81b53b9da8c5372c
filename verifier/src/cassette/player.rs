//! Puts a stand-in for each client on a replay's `PATH`, and reads what those wrote down.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;

use common::shell::quote_bytes as quote;
use recorder::cassette::{File, HTTP, Place, Request, client};
use sandbox::spec::Spec;
use snapshot::{Entry, RelPath, Store, Tree};

use super::proxy::Proxy;
use super::{Cassette, Made, Reads, Recorded, request};
use crate::replay::{Job, Result};

/// In the replay's read-only folder.
const FOLDER: &str = "cassette";
/// The note that names each call's own note, in order.
pub(super) const LOG: &str = "calls";

/// What answers the calls of one run.
pub(crate) struct Player {
    proxy: Option<Proxy>,
}

impl Player {
    /// The variables of `spec` must be set already.
    pub fn install(job: &Job, store: &Store, spec: &mut Spec) -> Result<Self> {
        let (cassette, seen) = (&job.cassette, spec.read_only.seen.join(FOLDER));
        let programs: BTreeSet<_> = cassette
            .calls
            .iter()
            .map(|call| &call.program)
            .chain(&job.clients)
            .map(String::as_str)
            .collect();
        let mut files = Tree::new();
        for program in programs
            .iter()
            .filter(|name| **name != HTTP && !job.without_tools.iter().any(|tool| tool == *name))
        {
            let script = stand_in(cassette, program, &seen, spec);
            files.insert(
                RelPath::new("bin")?.join(program)?,
                store.file(script.as_bytes(), 0o755)?,
            );
        }
        for (index, call) in cassette
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.program != HTTP)
        {
            let script = reply(call, &mut files)?;
            files.insert(
                RelPath::new(format!("{index}.sh"))?,
                store.file(script.as_bytes(), 0o644)?,
            );
        }
        if !files.is_empty() {
            snapshot::restore(&files, store, &spec.read_only.host.join(FOLDER))?;
            let path = spec.env.entry("PATH".into()).or_default();
            *path = [seen.join("bin").as_os_str(), path].join(OsStr::new(":"));
        }
        let proxy = programs
            .contains(HTTP)
            .then(|| Proxy::start(cassette, store, spec))
            .transpose()?;
        Ok(Self { proxy })
    }

    /// Bash that must run before the job's script, on the same line.
    pub fn prelude(&self) -> String {
        self.proxy.as_ref().map(Proxy::prelude).unwrap_or_default()
    }

    /// The calls of the run, in order. Their notes are taken out of `notes`.
    pub fn finish(self, notes: &mut BTreeMap<String, Vec<u8>>) -> Vec<Made> {
        let mut proxied = self.proxy.map(Proxy::finish).unwrap_or_default();
        let log = notes.remove(LOG).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let mut calls: Vec<_> = log
            .lines()
            .filter_map(|name| proxied.remove(name).or_else(|| parse(name, notes)))
            .collect();
        calls.extend(proxied.into_values());
        notes.retain(|name, _| {
            calls.is_empty() || !(name.starts_with("call-") || name.starts_with("taken-"))
        });
        calls
    }
}

fn stand_in(cassette: &Cassette, program: &str, data: &Path, spec: &Spec) -> String {
    let (client, mut script) = (client(program), format!("#!{}\n", spec.bash.display()));
    let option = |pattern: &Option<String>| pattern.clone().unwrap_or_default();
    let settings = [
        ("program", program.to_owned()),
        ("data", data.to_string_lossy().into()),
        ("notes", spec.notes.seen.to_string_lossy().into()),
        ("ignored", option(&client.ignored)),
        ("ignored_pairs", option(&client.ignored_pairs)),
        ("strict", option(&client.strict)),
        ("error_status", client.error_status.to_string()),
        (
            "is_local",
            if cassette.local.iter().any(|local| local == program) {
                "1"
            } else {
                ""
            }
            .into(),
        ),
    ];
    script.extend(settings.map(|(name, value)| format!("{name}={}\n", quote(value))));
    let own = cassette.calls.iter().filter(|call| call.program == program);
    let own: Vec<Vec<&str>> = own
        .map(|call| request::arguments(&call.request).collect())
        .collect();
    let added: Vec<String> = client.added_to(&own).map(quote).collect();
    script += &format!("added=({})\n", added.join(" "));
    script += &format!("target=({})\n", client.target.join(" "));
    for (index, call) in cassette
        .calls
        .iter()
        .enumerate()
        .filter(|(_, call)| call.program == program)
    {
        let (count, mut glob) = (request::arguments(&call.request).count(), Vec::new());
        for argument in request::arguments(&call.request) {
            let literal = |piece: Vec<u8>| -> Vec<u8> {
                piece
                    .into_iter()
                    .flat_map(|byte| {
                        byte.is_ascii_punctuation()
                            .then_some(b'\\')
                            .into_iter()
                            .chain([byte])
                    })
                    .collect()
            };
            glob.extend(
                request::fixed_pieces(argument)
                    .into_iter()
                    .map(literal)
                    .collect::<Vec<_>>()
                    .join(&b'*'),
            );
            glob.push(0x1f);
        }
        script += &format!("pattern[{index}]={} count[{index}]={count}\n", quote(glob));
    }
    script + include_str!("player.sh")
}

/// The commands of `player.sh` that take what `call` sends and give its reply. `files` gains the reply's content.
fn reply(call: &Recorded, files: &mut Tree) -> Result<String> {
    let mut name = |content: &Entry| -> Result<String> {
        let Entry::File { hash, size, .. } = *content else {
            return Ok(String::new());
        };
        files.insert(
            RelPath::new(hash.to_string())?,
            Entry::File {
                hash,
                size,
                mode: 0o644,
                modified: 0,
            },
        );
        Ok(hash.to_string())
    };
    let mut lines = Vec::from_iter(match call.reads {
        Reads::Nothing => None,
        Reads::Bytes(count) => Some(format!("take_bytes {count}")),
        Reads::All => Some("take_all".into()),
    });
    lines.extend(call.uploads.iter().filter_map(|place| {
        Some(format!(
            "upload {} {}",
            place.argument?,
            quote(&place.prefix)
        ))
    }));
    lines.extend(
        call.reply
            .http_status
            .map(|status| format!("http_status {status}")),
    );
    for File {
        place,
        mode,
        content,
    } in &call.reply.files
    {
        let argument = place
            .argument
            .map(|index| index.to_string())
            .unwrap_or_default();
        let words = [&argument, &place.prefix, &place.below]
            .map(quote)
            .join(" ");
        lines.push(format!("download {} {mode:o} {words}", name(content)?));
    }
    for (content, redirect) in [(&call.reply.stderr, " >&2"), (&call.reply.stdout, "")] {
        lines.extend(
            content
                .as_ref()
                .map(&mut name)
                .transpose()?
                .map(|name| format!("show {name}{redirect}")),
        );
    }
    Ok(format!(
        "{}\nexit {}\n",
        lines.join("\n"),
        call.reply.status
    ))
}

/// The call whose note is `name`. The script under test could have written anything there.
fn parse(name: &str, notes: &BTreeMap<String, Vec<u8>>) -> Option<Made> {
    let fields = |name: &str| -> Vec<String> {
        String::from_utf8_lossy(notes.get(name).map_or(&[], Vec::as_slice))
            .split_terminator('\0')
            .map(String::from)
            .collect()
    };
    let own = fields(name);
    let [program, answer, count, rest @ ..] = &own[..] else {
        return None;
    };
    let (args, env) = rest.split_at_checked(count.parse().ok()?)?;
    let mut sent = Request::new(program, args.into());
    sent.env = env
        .as_chunks()
        .0
        .iter()
        .map(|[name, value]| (name.clone(), value.clone()))
        .collect();
    sent.input = notes
        .get(&format!("{name}.input"))
        .filter(|input| !input.is_empty())
        .cloned();
    for (number, [argument, below]) in fields(&format!("{name}.files"))
        .as_chunks()
        .0
        .iter()
        .enumerate()
    {
        let place = Place {
            argument: argument.parse::<u16>().ok().map(usize::from),
            below: below.clone(),
            ..Place::default()
        };
        sent.files.push(File {
            place,
            mode: 0,
            content: notes
                .get(&format!("{name}.{number}"))
                .cloned()
                .unwrap_or_default(),
        });
    }
    Some(Made {
        answer: answer.parse().ok(),
        program: program.clone(),
        request: request::describe(&sent),
    })
}
