//! A web server on loopback that counts its visitors.

use std::sync::{Arc, Mutex};

use tiny_http::Response;

pub(crate) struct Server {
    pub(crate) url: String,
    seen: Arc<Mutex<Vec<String>>>,
    server: Arc<tiny_http::Server>,
}

impl Server {
    /// Serves `pages` by path. `/silent` is never answered, and any other path is not found.
    pub(crate) fn start(pages: &[(&'static str, &'static str)]) -> Self {
        let server = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (seen, pages) = (Arc::new(Mutex::new(Vec::new())), pages.to_vec());
        let (listener, log) = (server.clone(), seen.clone());
        std::thread::spawn(move || {
            let mut waiting = Vec::new();
            for request in listener.incoming_requests() {
                log.lock()
                    .unwrap()
                    .push(format!("{} {}", request.method(), request.url()));
                match pages.iter().find(|(path, _)| *path == request.url()) {
                    Some((_, body)) => drop(request.respond(Response::from_string(*body))),
                    None if request.url() == "/silent" => waiting.push(request),
                    None => drop(
                        request
                            .respond(Response::from_string("no such page").with_status_code(404)),
                    ),
                }
            }
        });
        Self {
            url: format!("http://{}", server.server_addr()),
            seen,
            server,
        }
    }

    /// The requests since this was last called.
    pub(crate) fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.server.unblock();
    }
}
