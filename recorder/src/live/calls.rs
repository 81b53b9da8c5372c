//! Gathers the calls that the shims and the proxy see, in memory, until their step is over.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, fs, thread};

use portable_pty::CommandBuilder;
use tempfile::TempDir;

use super::marks::{self, Output};
use crate::cassette::wire::{self, Greeting, SHIMS, SOCKET};
use crate::cassette::{Call, client_names, shim};
use crate::proxy::upstream::Upstream;
use crate::proxy::{self, Audience, Authority, Server};

/// The hooks find the shims' folder, and the values that they are asked to adopt, in variables with
/// this prefix.
pub(super) const OWN: &str = "SKILLREC_OWN_";
/// What the calls of one step may hold, together.
const MOST_BYTES: usize = 256 << 20;
const MOST_CALLS: usize = 10_000;
/// A program can have its whole reply, and end, just before the proxy has noted it.
const PROXY_LAG: Duration = Duration::from_millis(200);
const SYSTEM_BUNDLES: [&str; 3] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
];

/// Which calls to services a recording keeps.
#[derive(Debug, Clone, Default)]
pub struct Services {
    /// The program that calls [`shim::run`] when it is started through a link. With none, no client
    /// is recorded.
    pub shim: Option<PathBuf>,
    /// Programs to record beside the built-in clients.
    pub clients: Vec<String>,
    pub proxy: bool,
    /// Files of private certificate authorities, which the proxy trusts too.
    pub authorities: Vec<PathBuf>,
}

pub(super) struct Calls {
    services: Services,
    folder: TempDir,
    shared: Arc<Shared>,
    /// The proxy's port, until the shell has told its variables.
    listener: Option<TcpListener>,
    proxy_variables: Vec<(&'static str, String)>,
    _proxy: Option<Server>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<CallLog>,
    delivered: Condvar,
}

#[derive(Default)]
struct CallLog {
    greeting: Greeting,
    is_closed: bool,
    /// Calls are numbered as they begin. Those from `first` on belong to the running step.
    next: u64,
    first: u64,
    /// The numbers of the proxy's exchanges that are under way.
    proxied: Vec<u64>,
    /// Each call, and whether its output is on the terminal.
    done: BTreeMap<u64, (Call<Vec<u8>>, bool)>,
    bytes: usize,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, CallLog> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn deliver(&self, number: u64, mut call: Call<Vec<u8>>, on_terminal: bool) {
        let mut state = self.state();
        state.proxied.retain(|other| *other != number);
        if number >= state.first && state.done.len() < MOST_CALLS {
            state.bytes += call
                .contents_mut()
                .map(|content| content.len())
                .sum::<usize>();
            if state.bytes > MOST_BYTES || state.done.len() + 1 == MOST_CALLS {
                call.give_up(format!(
                    "its step made over {MOST_CALLS} calls, or carried over {} MiB",
                    MOST_BYTES >> 20
                ));
            }
            state.done.insert(number, (call, on_terminal));
        }
        self.delivered.notify_all();
    }

    fn serve_shim(&self, mut socket: UnixStream, nonce: &str) -> io::Result<()> {
        let (number, greeting) = {
            let mut state = self.state();
            (state.begin(), state.greeting.clone())
        };
        let mark = marks::mark(nonce, &marks::call_ticket(number));
        wire::send_line(&mut socket, &Greeting { mark, ..greeting })?;
        let (call, on_terminal) = wire::receive_call(&mut BufReader::new(&socket))?;
        self.deliver(number, call, on_terminal);
        Ok(())
    }
}

impl CallLog {
    fn begin(&mut self) -> u64 {
        self.next += 1;
        self.next - 1
    }
}

impl Calls {
    /// Listens for the shims of the shell that `shell` will start. Files may be stored from
    /// `workspace` and `home`.
    pub(super) fn start(
        services: &Services,
        [workspace, home]: [&Path; 2],
        nonce: &str,
        shell: &mut CommandBuilder,
    ) -> io::Result<Self> {
        let private = fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix("skillrec-calls-")
            .permissions(private)
            .tempdir()?;
        fs::create_dir(folder.path().join(SHIMS))?;
        let socket = UnixListener::bind(folder.path().join(SOCKET))?;
        let shared = Arc::<Shared>::default();
        let temporary = [env::temp_dir(), "/tmp".into()]
            .into_iter()
            .filter_map(|folder| folder.canonicalize().ok());
        let roots = [workspace.to_owned(), home.to_owned()]
            .into_iter()
            .chain(temporary);
        shared.state().greeting.roots = roots.filter(|root| root.to_str().is_some()).collect();
        let (served, nonce) = (shared.clone(), nonce.to_owned());
        thread::spawn(move || {
            for shim in socket
                .incoming()
                .take_while(|_| !served.state().is_closed)
                .flatten()
            {
                let (served, nonce) = (served.clone(), nonce.clone());
                let _ = thread::Builder::new().spawn(move || served.serve_shim(shim, &nonce));
            }
        });

        let listener = services
            .proxy
            .then(|| TcpListener::bind("127.0.0.1:0"))
            .transpose()?;
        let port = listener
            .as_ref()
            .map(TcpListener::local_addr)
            .transpose()?
            .map(|address| address.port());
        let [bundle, wgetrc] = ["ca.pem", "wgetrc"]
            .map(|name| folder.path().join(name).to_string_lossy().into_owned());
        let proxy_variables = port
            .map(|port| proxy::variables(port, &bundle, &wgetrc))
            .unwrap_or_default();
        proxy_variables
            .iter()
            .for_each(|(name, value)| shell.env(format!("{OWN}{name}"), value));
        shell.env(format!("{OWN}SHIMS"), folder.path().join(SHIMS));
        Ok(Self {
            services: services.clone(),
            folder,
            shared,
            listener,
            proxy_variables,
            _proxy: None,
        })
    }

    /// Starts the proxy, if one is wanted, behind the user's own `variables`. Gives the requests
    /// for the shell's hook.
    pub(super) fn greet(
        &mut self,
        variables: &BTreeMap<String, String>,
    ) -> io::Result<Vec<String>> {
        if let Some(listener) = self.listener.take() {
            let authority = Authority::new()?;
            // Most programs take such a file in place of the system's roots.
            let bundles = variables
                .get("SSL_CERT_FILE")
                .map(String::as_str)
                .into_iter()
                .chain(SYSTEM_BUNDLES);
            let roots = bundles
                .into_iter()
                .find_map(|file| fs::read_to_string(file).ok())
                .unwrap_or_default();
            let bundle = self.folder.path().join("ca.pem");
            fs::write(&bundle, format!("{}{roots}", authority.certificate()))?;
            fs::write(
                self.folder.path().join("wgetrc"),
                format!("ca_certificate = {}\n", bundle.display()),
            )?;
            let replaced = |(name, own): &(&str, String)| {
                (
                    name.to_string(),
                    (own.clone(), variables.get(*name).cloned()),
                )
            };
            self.shared.state().greeting.replaced =
                self.proxy_variables.iter().map(replaced).collect();
            let shared = self.shared.clone();
            let authorities = self.services.authorities.clone();
            let upstream = Upstream::new(variables.clone(), authorities, move || {
                let (shared, mut state) = (shared.clone(), shared.state());
                let number = state.begin();
                state.proxied.push(number);
                Box::new(move |call| shared.deliver(number, call, false))
            });
            self._proxy = Some(Server::start(
                listener,
                Audience::OwnUser,
                authority.into(),
                Arc::new(upstream),
            )?);
        }
        Ok(self
            .proxy_variables
            .iter()
            .map(|(name, _)| format!("adopt:{name}"))
            .collect())
    }

    /// Forgets the calls so far, such as a prompt's, and gives each client on `path` a shim.
    pub(super) fn begin_step(&self, path: &str) {
        let mut state = self.shared.state();
        state.first = state.next;
        state.bytes = 0;
        state.done.clear();
        drop(state);
        let Some(program) = &self.services.shim else {
            return;
        };
        let folders: Vec<_> = env::split_paths(path).collect();
        let own = self
            .services
            .clients
            .iter()
            .map(String::as_str)
            .filter(|name| !name.contains('/'));
        for name in client_names().map(|name| -> &str { name }).chain(own) {
            // A shim for a program that is not installed would make it seem to be.
            let link = self.folder.path().join(SHIMS).join(name);
            let _ = if shim::find(name.as_ref(), &folders).is_some() {
                symlink(program, link)
            } else {
                fs::remove_file(link)
            };
        }
    }

    /// The calls of the step that printed `output`, in the order in which they began.
    pub(super) fn end_step(&self, output: &Output) -> Vec<Call<Vec<u8>>> {
        let is_under_way =
            |state: &mut CallLog| state.proxied.iter().any(|number| *number >= state.first);
        let waited =
            self.shared
                .delivered
                .wait_timeout_while(self.shared.state(), PROXY_LAG, is_under_way);
        let done = std::mem::take(&mut waited.unwrap_or_else(PoisonError::into_inner).0.done);
        let complete = |(number, (mut call, on_terminal)): (u64, (Call<Vec<u8>>, bool))| {
            match output
                .of_call(number)
                .filter(|_| on_terminal && call.not_stored.is_none())
            {
                Some(shown) => call.reply.stdout = Some(shown).filter(|shown| !shown.is_empty()),
                None if on_terminal => {
                    call.give_up("its output on the terminal was paged or too long")
                }
                None => {}
            }
            call
        };
        done.into_iter().map(complete).collect()
    }

    /// What the shims' folder adds to `PATH`, and to copies of it.
    pub(super) fn path_prefix(&self) -> String {
        format!("{}:", self.folder.path().join(SHIMS).display())
    }
}

impl Drop for Calls {
    fn drop(&mut self) {
        self.shared.state().is_closed = true;
        // This wakes the thread that waits for shims.
        let _ = UnixStream::connect(self.folder.path().join(SOCKET));
    }
}
