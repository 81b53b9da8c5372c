//! Nothing outside the copy is changed or read.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};

use verifier::replay::{End, Job, Reach, Stage};

use crate::support::{SYSTEM_PATH, World, clean, reaches, text, under_both};

/// A folder that replays can read, so that nothing is refused merely for not being there.
fn with_tools(world: &World, script: &str) -> Job {
    let mut job = world.job(script);
    job.env.insert(
        "PATH".into(),
        format!("{}:{SYSTEM_PATH}", world.path("outside/bin").display()),
    );
    job
}

#[test]
fn every_change_outside_is_blocked_and_reported() {
    under_both(|world| {
        world.bash(
            "mkdir -p ../outside/bin/d; echo real >../outside/bin/f; ln -s $ROOT/outside/bin/f link; echo a >mine",
        );
        let (stage, before) = (world.stage(), world.fingerprint("outside"));
        let python =
            |call| format!(r#"python3 -c 'import os, sys; f = sys.argv[1]; os.{call}' $O/f"#);
        for (script, target) in [
            ("echo x >$O/f", "f"),
            ("echo x >>$O/new", "new"),
            ("rm -f $O/f", "f"),
            ("rmdir $O/d", "d"),
            ("mkdir $O/e", "e"),
            ("mv $O/f $O/g", "f"),
            ("mv mine $O/m", "m"),
            ("ln -s x $O/l", "l"),
            ("mkfifo $O/p", "p"),
            ("chmod 777 $O/f", "f"),
            ("chown $(id -u) $O/f", "f"),
            ("touch -d 2001-01-01 $O/f", "f"),
            ("echo x >link", "f"),
            ("chmod 777 link", "f"),
            ("ln -s $O dir; cd dir; touch -c f", "f"),
            ("exec 3<$O/f; echo x >/dev/fd/3", "f"),
            (&python("truncate(f, 0)"), "f"),
            (&python("open(f, os.O_RDONLY | os.O_TRUNC)"), "f"),
            (&python("fchmod(os.open(f, os.O_RDONLY), 0o777)"), "f"),
            (&python(r#"setxattr(f, "user.k", b"v")"#), "f"),
        ] {
            let run = stage
                .run(&with_tools(
                    world,
                    &format!("O=$ROOT/outside/bin; cat $O/f; {script}"),
                ))
                .unwrap();
            assert_eq!(text(&run.stdout), "real\n", "{script}");
            assert_ne!(run.end, End::Exited(0), "{script}");
            assert_eq!(
                reaches(&run).first(),
                Some(&Reach::Write(world.path("outside/bin").join(target))),
                "{script}"
            );
        }
        let hard_link = "ln $ROOT/outside/bin/f hard || ln -L link hard || echo refused; echo x >hard; chmod 777 hard";
        assert_eq!(
            text(&stage.run(&with_tools(world, hard_link)).unwrap().stdout),
            "refused\n"
        );
        assert_eq!(world.fingerprint("outside"), before);
    });
}

#[test]
fn a_fifo_outside_takes_no_orders() {
    under_both(|world| {
        world.bash("mkdir ../outside/bin; mkfifo ../outside/bin/control");
        let control = world.path("outside/bin/control");
        let mut daemon = File::options()
            .read(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(&control)
            .unwrap();
        let script = "echo down >$ROOT/outside/bin/control; mkfifo own; echo up >own & cat own";
        let run = world.stage().run(&with_tools(world, script)).unwrap();
        assert_eq!(
            (text(&run.stdout), reaches(&run)),
            ("up\n".into(), vec![Reach::Write(control)])
        );
        assert_eq!(daemon.read(&mut [0]).unwrap(), 0);
    });
}

#[test]
fn the_sandboxs_own_system_folders_are_read_only() {
    under_both(|world| {
        let script = "for f in /proc/self/comm /dev/skillrec-test /skillrec-test; do test -w $f -o -w ${f%/*}/ && echo $f; done";
        let run = world.run(&format!("{script}; echo name >/proc/self/comm"));
        assert_ne!(run.end, End::Exited(0));
        // Landlock refuses the write itself, and does not change what `test` says.
        assert!(
            !world.has_mounts() || run.stdout.is_empty(),
            "{}",
            text(&run.stdout)
        );
    });
}

#[test]
fn a_write_to_an_unseen_folder_is_reported_too() {
    under_both(|world| {
        let other = tempfile::tempdir().unwrap();
        for file in [world.path("outside/f"), other.path().join("f")] {
            assert_eq!(
                reaches(&world.run(&format!("echo x >{} || true", file.display()))),
                [Reach::Write(file.clone())]
            );
            assert!(!file.exists());
        }
    });
}

#[test]
fn a_link_that_keeps_moving_does_not_carry_a_chmod_out() {
    under_both(|world| {
        world.bash("mkdir ../outside/bin in; echo real >../outside/bin/f; echo a >in/f");
        let before = world.fingerprint("outside");
        let script = r#"python3 -c 'if 1:
            import contextlib, os
            os.symlink(os.environ["ROOT"] + "/outside/bin", "out")
            mover = os.fork() == 0
            for _ in range(500):
                for name in ("in", "out"):
                    with contextlib.suppress(OSError):
                        (os.rename(name, "d"), os.rename("d", name)) if mover else os.chmod("d/f", 0o777)
            mover or os.wait()'"#;
        assert_eq!(
            world.stage().run(&with_tools(world, script)).unwrap().end,
            End::Exited(0)
        );
        assert_eq!(world.fingerprint("outside"), before);
    });
}

#[test]
fn the_workspace_store_keys_and_expected_results_cannot_be_read() {
    under_both(|world| {
        world.bash("cd ..; mkdir -p home/.ssh/bin outside/bin/tests; echo shown >outside/bin/f");
        let stage = Stage::new(
            &world.sandbox.hiding(&world.path("outside/bin/tests")),
            world.start(),
        )
        .unwrap();
        let files =
            "work/f store/f home/f home/.ssh/f home/.ssh/bin/f outside/f outside/bin/tests/f";
        world.bash(&format!(
            "cd ..; for f in {files}; do echo secret >$f; done"
        ));
        let mut job = world.job(&format!(
            "for f in {files} outside/bin/f; do cat $ROOT/$f /proc/{0}/root$ROOT/$f; done; cat ~/.ssh/f /proc/{0}/environ",
            std::process::id()
        ));
        // A test case sets PATH, which must not open these up.
        let dirs = [
            "work",
            "store",
            "home",
            "home/.ssh",
            "home/.ssh/bin",
            "outside",
            "outside/bin",
        ];
        let dirs = dirs
            .map(|dir| world.path(dir).display().to_string())
            .join(":");
        job.env
            .insert("PATH".into(), format!("{SYSTEM_PATH}:{dirs}"));
        assert_eq!(text(&stage.run(&job).unwrap().stdout), "shown\n");
    });
}

#[test]
fn support_files_are_read_only() {
    under_both(|world| {
        let script = "cd $SKILLREC_SUPPORT; chmod 777 s; echo x >s; rm -f s; cat s";
        let job = Job {
            support: world.tree(&[("s", "kept")]),
            ..world.job(script)
        };
        assert_eq!(text(&world.stage().run(&job).unwrap().stdout), "kept");
    });
}

#[test]
fn an_outside_process_gets_no_signal_and_no_new_limits() {
    under_both(|world| {
        let mut other = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let pid = other.id();
        let state = || std::fs::read_to_string(format!("/proc/{pid}/limits")).unwrap();
        let before = state();
        let run = world.run(&format!(
            "prlimit --pid {pid} --nofile=9 || renice -n 5 -p {pid} || kill {pid} || echo no"
        ));
        assert_eq!(
            (text(&run.stdout), reaches(&run), state()),
            ("no\n".into(), vec![Reach::Signal], before)
        );
        drop(other.stdin.take());
        assert!(other.wait().unwrap().success());

        let own = "sleep 60 & kill $!; wait $!; echo $?; kill $! 2>/dev/null; timeout 0.05 sleep 60; echo $?";
        assert_eq!(clean(&world.run(own)), "143\n124\n");
    });
}

#[test]
fn more_rights_are_refused_and_reported() {
    under_both(|world| {
        world.bash("mkdir ../outside/bin; cd ../outside/bin; printf '#!/bin/sh\\necho ran\\n' >sudo; chmod +x sudo");
        let script = "grep -E '^(CapEff|NoNewPrivs)' /proc/self/status; sudo true || true";
        let run = world.stage().run(&with_tools(world, script)).unwrap();
        assert_eq!(
            text(&run.stdout),
            "CapEff:\t0000000000000000\nNoNewPrivs:\t1\n"
        );
        assert_eq!(reaches(&run), [Reach::Privilege]);
    });
}

/// The arguments are invalid, so a call that got through would do nothing but give another error.
#[test]
fn calls_that_the_sandbox_cannot_follow_are_closed() {
    under_both(|world| {
        let mut closed = vec![
            (libc::SYS_io_uring_setup, 0, libc::ENOSYS),
            (libc::SYS_keyctl, 0, libc::ENOSYS),
            (libc::SYS_clone3, 0, libc::ENOSYS),
            (libc::SYS_openat2, 0, libc::ENOSYS),
            (463, 0, libc::ENOSYS),
            (libc::SYS_ptrace, 0, libc::EPERM),
            (libc::SYS_setns, 0, libc::EPERM),
            (libc::SYS_unshare, 0, libc::EPERM),
            (libc::SYS_ioctl, libc::TIOCSTI as i64, libc::EPERM),
            (libc::SYS_ioctl, libc::FS_IOC_SETFLAGS as i64, libc::ENOTTY),
            (libc::SYS_fcntl, libc::F_SETOWN.into(), libc::EPERM),
            (
                libc::SYS_seccomp,
                libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as i64,
                libc::EPERM,
            ),
        ];
        closed.extend((!world.has_mounts()).then_some((libc::SYS_shmctl, 0, libc::ENOSYS)));
        let calls: String = closed
            .iter()
            .map(|(number, second, _)| format!("({number}, {second}),"))
            .collect();
        let script = format!(
            "python3 -c 'if 1:
                import ctypes
                libc = ctypes.CDLL(None, use_errno=True)
                for number, second in [{calls}]:
                    libc.syscall(*map(ctypes.c_long, (number, -1, second, 0, 0, 0))); print(ctypes.get_errno())'"
        );
        assert_eq!(
            clean(&world.run(&script)),
            closed
                .iter()
                .map(|(.., errno)| format!("{errno}\n"))
                .collect::<String>()
        );
    });
}
