//! The proxy of a replay. It answers from the cassette, and opens no connection of its own.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};

use recorder::cassette::{HTTP, LARGEST_CALL, Request};
use recorder::proxy::http::{self, Framing};
use recorder::proxy::{self, Audience, Authority, Exchange, Handler, Server};
use sandbox::Context;
use sandbox::spec::{Service, Spec};
use snapshot::Store;

use super::player::LOG;
use super::{Cassette, Made, request};
use crate::replay::Result;

/// A script that asks without end is answered, but no longer noted.
const MOST_CALLS: usize = 20_000;

pub(super) struct Proxy {
    port: u16,
    has_own_network: bool,
    answers: Arc<Answers>,
    _servers: Arc<Mutex<Vec<Server>>>,
}

struct Answers {
    cassette: Cassette,
    store: Store,
    /// The stand-ins write here too, so it gives the order of all calls.
    log: File,
    made: Mutex<Vec<Made>>,
}

impl Proxy {
    pub fn start(cassette: &Cassette, store: &Store, spec: &mut Spec) -> Result<Self> {
        Ok(Self::try_start(cassette, store, spec).doing("start a replay's proxy")?)
    }

    fn try_start(cassette: &Cassette, store: &Store, spec: &mut Spec) -> io::Result<Self> {
        let (authority, listener) = (
            Arc::new(Authority::new()?),
            TcpListener::bind("127.0.0.1:0")?,
        );
        let port = listener.local_addr()?.port();
        let [bundle, wgetrc] = ["ca.pem", "wgetrc"].map(|name| {
            spec.read_only
                .seen
                .join(name)
                .to_string_lossy()
                .into_owned()
        });
        fs::write(spec.read_only.host.join("ca.pem"), authority.certificate())?;
        fs::write(
            spec.read_only.host.join("wgetrc"),
            format!("ca_certificate = {bundle}\n"),
        )?;
        spec.env.extend(
            proxy::variables(port, &bundle, &wgetrc)
                .into_iter()
                .map(|(name, value)| (name.into(), value.into())),
        );
        let own_hosts: Vec<_> = cassette
            .local
            .iter()
            .map(String::as_str)
            .filter(|local| local.contains(':'))
            .collect();
        spec.env
            .extend(["no_proxy", "NO_PROXY"].map(|name| (name.into(), own_hosts.join(",").into())));

        let log = File::options()
            .append(true)
            .create_new(true)
            .open(spec.notes.host.join(LOG))?;
        let answers = Arc::new(Answers {
            cassette: cassette.clone(),
            store: store.clone(),
            log,
            made: Mutex::default(),
        });
        let servers = Arc::new(Mutex::new(Vec::new()));
        let (handler, started) = (answers.clone(), servers.clone());
        let serve = move |listener, audience| {
            let server = Server::start(listener, audience, authority.clone(), handler.clone())?;
            started
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(server);
            Ok(())
        };
        let has_own_network = spec.kind.has_mounts();
        if !has_own_network {
            serve(listener, Audience::OwnUser)?;
        }
        spec.service = Some(Service {
            port,
            listen: Box::new(move |listener| serve(listener, Audience::Anyone)),
        });
        Ok(Self {
            port,
            has_own_network,
            answers,
            _servers: servers,
        })
    }

    /// In a network of its own, the first connection to the port is what opens it: see [`Service`].
    pub fn prelude(&self) -> String {
        if self.has_own_network {
            format!(
                "{{ true <>/dev/tcp/127.0.0.1/{}; }} 2>/dev/null; ",
                self.port
            )
        } else {
            String::new()
        }
    }

    /// Each call, by its name in the log.
    pub fn finish(self) -> BTreeMap<String, Made> {
        let made = std::mem::take(
            &mut *self
                .answers
                .made
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        );
        made.into_iter()
            .enumerate()
            .map(|(number, made)| (name(number), made))
            .collect()
    }
}

fn name(number: usize) -> String {
    format!("http-{number:05}")
}

impl Answers {
    /// Notes a request, and gives the index of the call that answers it.
    fn note(&self, sent: &Request<Vec<u8>>) -> Option<usize> {
        let (request, mut made) = (
            request::describe(sent),
            self.made.lock().unwrap_or_else(PoisonError::into_inner),
        );
        let (method, url) = sent.http()?;
        let calls = self
            .cassette
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.program == HTTP);
        let same_method =
            calls.filter(|(_, call)| request::arguments(&call.request).next() == Some(method));
        // As in `player.sh`: one with this address that is still unused, else the last with it, else any unused one.
        let ranked = same_method.filter_map(|(index, call)| {
            let is_unused = made.iter().all(|made| made.answer != Some(index));
            let fits = request::arguments(&call.request)
                .nth(1)
                .is_some_and(|pattern| roughly_fits(pattern, url));
            let place = if is_unused { index } else { usize::MAX - index };
            (fits || is_unused)
                .then_some(((!fits, !is_unused, call.request != request, place), index))
        });
        let answer = ranked.min().map(|(_, index)| index);
        if made.len() < MOST_CALLS {
            let _ = (&self.log).write_all(format!("{}\n", name(made.len())).as_bytes());
            made.push(Made {
                answer,
                program: HTTP.into(),
                request,
            });
        }
        answer
    }
}

impl Handler for Answers {
    fn answer(&self, exchange: &mut Exchange) -> io::Result<()> {
        let (framing, mut body) = (exchange.head.framing(Framing::Length(0))?, Vec::new());
        let keep =
            |piece: &[u8]| body.extend(&piece[..piece.len().min(LARGEST_CALL + 1 - body.len())]);
        http::copy_body(&mut exchange.client, framing, &mut io::sink(), keep)?;
        let answer = self.note(&exchange.request(Some(body).filter(|body| !body.is_empty())));
        let client = exchange.client.get_mut();
        let Some(reply) = answer.map(|index| &self.cassette.calls[index].reply) else {
            return http::refuse(client, 501, "this request is not on the cassette");
        };
        let body = reply
            .stdout
            .as_ref()
            .and_then(snapshot::Entry::hash)
            .map(|hash| self.store.read(hash))
            .transpose();
        let body = body.map_err(io::Error::other)?.unwrap_or_default();
        http::reply(
            client,
            reply.http_status.unwrap_or(200),
            reply.headers.clone(),
            &body,
        )
    }

    fn tunnel(&self, host: &str, _: TcpStream) -> io::Result<()> {
        self.note(&Request::new(HTTP, vec!["CONNECT".into(), host.into()]));
        Ok(())
    }
}

/// Whether `text` fits `pattern` if each mask may stand for anything.
fn roughly_fits(pattern: &str, text: &str) -> bool {
    let pieces: Vec<_> = request::fixed_pieces(pattern)
        .iter()
        .map(|piece| String::from_utf8_lossy(piece).into_owned())
        .collect();
    let [first, middle @ .., last] = &pieces[..] else {
        return pieces.concat() == text;
    };
    let inner = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle
                .iter()
                .try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1))
        })
        .is_some()
}
