//! What a run is given and what it yields.

use snapshot::Change;
use verifier::replay::{End, Job, Pins, Reach, Stage};
use verifier::sandbox::{Choice, Error, Kind};

use crate::support::{World, clean, reaches, rel, text, under_both};

#[test]
fn a_run_yields_its_changes_output_notes_and_status() {
    under_both(|world| {
        world.bash("echo a >a; echo b >b; echo c >c; mkdir d; echo e >d/e");
        let before = world.fingerprint("work");
        let stage = world.stage();
        let script = "echo A >a; rm b; chmod 755 c; mv d f; ln -s a l; cat; basename $PWD; echo err >&2
            echo noted >$SKILLREC_NOTES/n; ln -s $ROOT/work/a $SKILLREC_NOTES/link; mkfifo $SKILLREC_NOTES/pipe; exit 7";
        let run = stage.run(&world.job(script)).unwrap();
        let wanted = [
            "a: 644 A",
            "b: gone",
            "c: 755 c",
            "d: gone",
            "d/e: gone",
            "f: folder 755",
            "f/e: 644 e",
            "l: -> a",
        ];
        assert_eq!(world.changes(&run), wanted);
        assert_eq!(
            (run.end, text(&run.stdout), text(&run.stderr)),
            (End::Exited(7), "work\n".into(), "err\n".into())
        );
        assert_eq!(run.notes, [("n".into(), b"noted\n".to_vec())].into());
        assert_eq!(
            run.places.workspace == world.path("work"),
            world.has_mounts()
        );
        assert_eq!(clean(&stage.run(&world.job("cat a b")).unwrap()), "a\nb\n");
        assert_eq!(world.fingerprint("work"), before);
    });
}

#[test]
fn a_job_brings_files_variables_and_pins() {
    under_both(|world| {
        world.bash("echo old >a");
        let script = "cat a $SKILLREC_SUPPORT/s ~/Downloads/h $TMPDIR/t; echo $LANG $TZ $(umask) ${CARGO_MANIFEST_DIR-clean}";
        let job = Job {
            before: vec![Change {
                path: rel("a"),
                before: None,
                after: world.store.file(b"new ", 0o644).ok(),
            }],
            support: world.tree(&[("s", "support ")]),
            home: world.tree(&[("Downloads/h", "home ")]),
            temp: world.tree(&[("t", "temp ")]),
            pins: Pins {
                locale: "C".into(),
                time_zone: "Asia/Tokyo".into(),
                umask: 0o027,
                clock: None,
            },
            ..world.job(script)
        };
        let run = world.stage().run(&job).unwrap();
        assert_eq!(
            clean(&run),
            "new support home temp C Asia/Tokyo 0027 clean\n"
        );
        assert_eq!(run.changes, []);
    });
}

#[test]
fn a_missing_tool_is_missing_and_the_others_are_not() {
    under_both(|world| {
        let job = Job {
            without_tools: vec!["sort".into()],
            ..world.job("command -v sort || env sort || echo a | tr a b")
        };
        assert_eq!(clean(&world.stage().run(&job).unwrap()), "b\n");
    });
}

#[test]
fn a_terminal_has_its_width_and_takes_both_streams() {
    under_both(|world| {
        let job = Job {
            terminal: Some(57),
            ..world.job("stty size <&1; echo a >/dev/stdout; echo b >/dev/stderr")
        };
        assert_eq!(
            clean(&world.stage().run(&job).unwrap()),
            "24 57\r\na\r\nb\r\n"
        );
    });
}

#[test]
fn modes_times_owners_and_attributes_change_inside_the_copy() {
    under_both(|world| {
        let script = r#"set -e; echo x >f; chmod 640 f; touch -d 2001-02-03 f; chown $(id -u) f; cp -a f g
            ln -s f l; touch -h -d 2002-02-02 l; mkdir d; (cd d; chmod u+x ../l); stat -c '%a %y' g; date -r f +%F
            python3 -c 'if 1:
                import os, tempfile
                os.setxattr("f", "user.k", b"v"); print(os.getxattr("f", "user.k")); os.removexattr("f", "user.k")
                os.truncate("g", 1); t = tempfile.TemporaryFile(); os.fchmod(t.fileno(), 0o400)'; chmod 0 d; chmod 0 ."#;
        let run = world.run(script);
        assert_eq!(
            clean(&run),
            "640 2001-02-03 00:00:00.000000000 +0000\n2001-02-03\nb'v'\n"
        );
        assert_eq!(
            world.changes(&run),
            ["d: folder 0", "f: 740 x", "g: 640 x", "l: -> f"]
        );
    });
}

#[test]
fn an_attempt_has_its_phase_and_caches_are_none() {
    under_both(|world| {
        let script = "echo 1 >$SKILLREC_NOTES/phase; mkdir -p ~/.cache/t; touch ~/.cache/t/a ~/.lesshst $(mktemp); id
            echo 2 >$SKILLREC_NOTES/phase; echo a >>~/outbox; echo b >>~/outbox; rm -f ~/old
            echo 3 >$SKILLREC_NOTES/phase; echo a >../beside; true";
        let seen: Vec<_> = world
            .run(script)
            .attempts
            .into_iter()
            .map(|attempt| (attempt.phase, attempt.what))
            .collect();
        let wanted = [
            ("2", "~/outbox".into()),
            ("2", "~/old".into()),
            ("3", world.path("beside")),
        ];
        assert_eq!(
            seen,
            wanted.map(|(phase, path)| (phase.into(), Reach::Write(path)))
        );
        assert!(!world.path("beside").exists());
    });
}

#[test]
fn a_literal_tmp_path_is_the_runs_own() {
    under_both(|world| {
        let dir = format!("/tmp/literal{}", world.root.file_name().unwrap().display());
        let script = format!(
            "set -e; mkdir -p {dir}/a; echo hi >{dir}/a/f; (cd {dir}/a; cat f); echo {dir} | tee log"
        );
        let run = world.run(&script);
        assert_eq!(clean(&run), format!("hi\n{dir}\n"));
        assert_eq!(world.changes(&run), [format!("log: 644 {dir}")]);
        assert!(!std::path::Path::new(&dir).exists());

        let supplied = format!("echo hi >$TMPDIR/{}; cat {dir}", &dir["/tmp/".len()..]);
        assert_eq!(clean(&world.run(&supplied)), "hi\n");

        world.bash(&format!("echo 'echo a >{dir}' >tool.sh"));
        let needs =
            (!world.has_mounts()).then(|| Reach::NeedsBubblewrap(format!("writes to {dir}")));
        assert_eq!(reaches(&world.run("bash tool.sh")), Vec::from_iter(needs));
        assert!(!std::path::Path::new(&dir).exists());
    });
}

#[test]
fn threads_share_a_stage() {
    under_both(|world| {
        let stage = world.stage();
        std::thread::scope(|scope| {
            for n in 0..6 {
                let stage = &stage;
                scope.spawn(move || {
                    let run = stage
                        .run(&world.job(&format!("echo {n} >>f; cat f")))
                        .unwrap();
                    assert_eq!(clean(&run), format!("{n}\n"));
                });
            }
        });
    });
}

#[test]
fn odd_start_states_stay_in_their_place() {
    under_both(|world| {
        for (folder, recorded) in [
            ("../up", "/"),
            ("", "/tmp"),
            ("a b", "/usr/no/such/folder"),
            ("x", "relative"),
        ] {
            let mut start = world.start();
            (start.folder, start.recorded_path) = (folder.into(), Some(recorded.into()));
            let run = Stage::new(&world.sandbox, start)
                .unwrap()
                .run(&world.job("echo a >f"))
                .unwrap();
            assert_eq!(
                (clean(&run), world.changes(&run)),
                (String::new(), vec!["f: 644 a".into()])
            );
        }
    });
}

#[test]
fn none_still_works_on_a_copy_and_is_never_chosen_for_the_user() {
    let world = World::new(Choice::None);
    assert_eq!(
        world.changes(&world.run("echo a >f; echo b >$ROOT/outside/f")),
        ["f: 644 a"]
    );
    assert!(world.path("outside/f").exists() && !world.path("work/f").exists());
    assert_eq!(World::new(Choice::Auto).sandbox.kind(), Kind::Bubblewrap);
    assert_eq!(" Landlock\r".parse::<Choice>().unwrap(), Choice::Landlock);
    assert!(matches!(
        "docker".parse::<Choice>(),
        Err(Error::UnknownChoice(_))
    ));
}
