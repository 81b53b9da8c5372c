//! Calls to services: recorded through shims and the proxy, and replayed from a cassette.

mod database;
mod drafting;
mod recording;
mod replaying;

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use recorder::Recording;

use crate::support::World;

/// `service.py`, with a certificate that the world's programs trust.
struct Service {
    http: String,
    https: String,
    folder: PathBuf,
    process: Child,
}

impl Service {
    fn start(world: &mut World) -> Self {
        let folder = world.root.join("served");
        world.write(folder.join("prices"), "a 4\nb 15\n");
        world.bash(
            "cd ../served; make='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
            $make -subj /CN=test -keyout ca.key -out ca.pem
            $make -subj /CN=server -CA ca.pem -CAkey ca.key -keyout server.key -out server.pem \
                -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
            cat server.key >> server.pem",
        );
        world.set_env("SSL_CERT_FILE", folder.join("ca.pem"));
        let mut python = world.program("/usr/bin/python3");
        python
            .args(["-c", include_str!("service.py")])
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let (mut process, mut ports) = (python.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap())
            .read_line(&mut ports)
            .unwrap();
        let (plain, secure) = ports.trim().split_once(' ').unwrap();
        Self {
            http: format!("http://127.0.0.1:{plain}"),
            https: format!("https://127.0.0.1:{secure}"),
            folder,
            process,
        }
    }

    /// Puts the addresses in place of `HTTP/` and `HTTPS/`.
    fn fill(&self, text: &str) -> String {
        text.replace("HTTPS/", &format!("{}/", self.https))
            .replace("HTTP/", &format!("{}/", self.http))
    }

    fn requests(&self) -> String {
        std::fs::read_to_string(self.folder.join("requests")).unwrap_or_default()
    }

    /// Records `commands` as `task`, with more arguments for `record`.
    fn record(&self, world: &World, flags: &[&str], commands: &[&str]) -> Recording {
        let mut terminal = world.terminal(
            &[
                &["record", "task", "--goal", "Use the service", "--no-draft"],
                flags,
            ]
            .concat(),
        );
        terminal.prompt();
        commands
            .iter()
            .for_each(|command| _ = terminal.run(&self.fill(command)));
        terminal.exit();
        world.recording("task")
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

/// Puts a script on the `PATH` of the world's later commands.
fn install(world: &mut World, name: &str, script: &str) {
    let bin = world.root.join("bin");
    world.write(bin.join(name), format!("#!/bin/bash\n{script}\n"));
    world.bash("chmod +x ../bin/*");
    world.set_env(
        "PATH",
        format!("{}:/usr/local/bin:/usr/bin:/bin", bin.display()),
    );
}
