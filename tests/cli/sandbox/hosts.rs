//! Machines that get in the sandbox's way, simulated: WSL2, Docker, and a full temporary folder.

use std::os::unix::process::CommandExt;

use crate::support::{Ran, World};

/// Runs skillrec under a seccomp filter that gives `action` for pidfd_getfd and allows every other call.
pub(super) fn filtered(world: &World, action: u32, flags: libc::c_ulong, args: &[&str]) -> Ran {
    let step = |code: u32, jf, k| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(
            libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K,
            1,
            libc::SYS_pidfd_getfd as u32,
        ),
        step(libc::BPF_RET, 0, action),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        let program = libc::sock_fprog {
            len: filter.len() as u16,
            filter: filter.as_mut_ptr(),
        };
        // SAFETY: the kernel only reads the program. A listener stays taken for as long as its descriptor is open.
        unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            match libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &program,
            ) {
                -1 => return Err(std::io::Error::last_os_error()),
                0 => {}
                listener => _ = libc::fcntl(listener as i32, libc::F_SETFD, 0),
            }
        }
        Ok(())
    };
    let mut command = world.command(args);
    // SAFETY: `install` only makes system calls.
    Ran::of(unsafe { command.pre_exec(install) })
}

fn with_skill(script: &str) -> World {
    let world = World::new();
    world.write(
        "it/SKILL.md",
        "---\nname: it\ndescription: Use to test.\n---\n```\nbash scripts/run.sh\n```\n",
    );
    world.write("it/scripts/run.sh", script);
    world.write(
        "it/tests/cases.yaml",
        "version: 2\ncases: [{name: normal, expect: {answer: done}}]",
    );
    world
}

#[test]
fn a_taken_seccomp_listener_is_named_with_its_cure() {
    let ran = filtered(
        &World::new(),
        libc::SECCOMP_RET_ALLOW,
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER,
        &["doctor"],
    );
    ran.exits(1)
        .says("another program holds the one seccomp listener")
        .says("networkingMode=nat");
}

#[test]
fn where_pidfd_getfd_is_refused_only_a_step_with_its_own_server_is_unverified() {
    let refused = libc::SECCOMP_RET_ERRNO | libc::EPERM as u32;
    let world = with_skill("echo done");
    filtered(&world, refused, 0, &["doctor"])
        .exits(0)
        .says("pidfd_getfd is refused")
        .says("--cap-add SYS_PTRACE");
    filtered(&world, refused, 0, &["verify", "it"]).exits(0);
    let serve = "import socket; own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())";
    let world = with_skill(&format!("python3 -c \"{serve}\" && echo done"));
    world.skillrec(&["verify", "it"]).exits(0);
    filtered(&world, refused, 0, &["verify", "it"])
        .exits(3)
        .says("pidfd_getfd");
}

#[test]
fn a_bubblewrap_without_overlays_copies_a_large_project() {
    let mut world = with_skill("rm 1 && ls | wc -l");
    // Like one from before version 0.11, this copy does not know the option.
    super::replace_bubblewrap(&mut world, "");
    world.bash("LC_ALL=C sed s/--overlay-src/--unknown-src/g /usr/bin/bwrap > ../bin/bwrap");
    world.bash("mkdir it/tests/start; cd it/tests/start; touch {1..600}");
    let expect = "expect: {answer: '599', changes: [{path: '1', is: deleted}]}";
    world.write(
        "it/tests/cases.yaml",
        format!("version: 2\nstart: start\ncases: [{{name: normal, {expect}}}]"),
    );
    world.set_env("SKILLREC_SANDBOX", "bubblewrap");
    world
        .skillrec(&["doctor"])
        .exits(0)
        .says("it has no overlays here");
    world.skillrec(&["verify", "it", "--repeat", "3"]).exits(0);
}

#[test]
fn a_full_temporary_folder_is_reported_as_that() {
    for (before, script) in [
        ("cat /dev/zero > small/all", "echo done"),
        (":", "cat /dev/zero > all && echo done"),
    ] {
        let world = with_skill(script);
        world.bash("mkdir small");
        let small = world.work.join("small");
        let mut inside = world.program("bwrap");
        inside
            .args(["--dev-bind", "/", "/", "--size", "1000000", "--tmpfs"])
            .arg(&small)
            .env("TMPDIR", &small);
        inside
            .args(["sh", "-c", &format!("{before}; exec \"$0\" verify it")])
            .arg(&world.binary);
        Ran::of(&mut inside)
            .exits(2)
            .says("small is full")
            .says("set TMPDIR");
    }
}
