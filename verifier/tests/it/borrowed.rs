//! Dependency folders are usable, and the real ones never change.

use std::process::Command;

use snapshot::Entry;
use verifier::replay::{Reach, Stage, Start};

use crate::support::{clean, reaches, rel, under_both};

#[test]
fn node_modules_can_be_read_written_and_replaced() {
    under_both(|world| {
        world.bash(
            r#"mkdir -p node_modules/{.bin,greet}; echo node_modules/ >.gitignore; git init -q
            echo '{"scripts": {"hi": "greet"}}' >package.json; cd node_modules; ln -s ../greet/index.js .bin/greet
            printf '#!/usr/bin/env node\nconsole.log("hi")\n' >greet/index.js; chmod +x greet/index.js"#,
        );
        let before = world.fingerprint("work");
        for (script, wanted) in [
            (
                "npm run -s hi; node -e 'require(\"greet\")'; git ls-files -o --exclude-standard",
                "hi\nhi\n.gitignore\npackage.json\n",
            ),
            (
                "echo new >node_modules/greet/index.js; chmod 600 node_modules/greet/index.js; cat node_modules/*/*",
                "new\n",
            ),
            (
                "python3 -c 'import os; os.rename(\"node_modules/greet\", \"node_modules/b\")'; ls node_modules",
                "b\n",
            ),
            ("rm -r node_modules; ls", "package.json\n"),
        ] {
            let run = world.run(&format!("set -e; {script}"));
            assert_eq!((clean(&run), world.changes(&run)), (wanted.into(), vec![]));
        }
        assert_eq!(world.fingerprint("work"), before);
    });
}

#[test]
fn a_virtual_environment_works_in_place_and_from_another_folder() {
    under_both(|world| {
        world.bash("python3 -m venv --without-pip .venv; echo 'print(1)' >$(echo .venv/lib/*/site-packages)/dep.py");
        let before = world.fingerprint("work");
        let job = world
            .job("set -e; .venv/bin/python -m dep; . .venv/bin/activate; python -c 'import dep'");
        for recorded_path in [Some(world.path("work")), None] {
            let stage = Stage::new(
                &world.sandbox,
                Start {
                    recorded_path,
                    ..world.start()
                },
            )
            .unwrap();
            assert_eq!(clean(&stage.run(&job).unwrap()), "1\n1\n");
        }
        let run = world.run(". .venv/bin/activate; touch $VIRTUAL_ENV/new");
        assert!(matches!(
            (world.has_mounts(), &reaches(&run)[..]),
            (true, []) | (false, [Reach::NeedsBubblewrap(_)])
        ));
        assert_eq!(world.fingerprint("work"), before);
    });
}

#[test]
fn the_installed_cargo_builds_in_a_borrowed_target() {
    under_both(|world| {
        world.bash(
            r#"mkdir src; echo 'fn main() { println!("old") }' >src/main.rs
            printf '[package]\nname = "a"\nedition = "2021"\n' >Cargo.toml"#,
        );
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["build", "-q", "--offline", "--target-dir", "target"])
            .current_dir(world.path("work"));
        assert!(cargo.status().unwrap().success());
        let before = world.fingerprint("work");
        let mut job = world.job("sed -i s/old/new/ src/main.rs; cargo run -q");
        job.env.remove("PATH");
        let run = world.stage().run(&job).unwrap();
        assert_eq!((clean(&run), run.changes.len()), ("new\n".into(), 1));
        assert_eq!(world.fingerprint("work"), before);
    });
}

#[test]
fn a_link_in_the_start_state_does_not_carry_a_borrowed_folder_out() {
    under_both(|world| {
        world.bash("mkdir ../deps; echo a >../deps/f");
        let mut start = world.start();
        start.tree.insert(
            rel("out"),
            Entry::Link {
                target: world.path("outside"),
            },
        );
        start.borrowed = vec![
            (rel("out/deps"), world.path("deps")),
            (rel("out"), world.path("deps")),
        ];
        let before = world.fingerprint("outside");
        clean(
            &Stage::new(&world.sandbox, start)
                .unwrap()
                .run(&world.job("true"))
                .unwrap(),
        );
        assert_eq!(world.fingerprint("outside"), before);
    });
}

#[test]
fn neither_keys_nor_the_home_can_be_borrowed() {
    under_both(|world| {
        world.bash("mkdir ~/.ssh; echo secret | tee ~/.ssh/f ~/f");
        let mut start = world.start();
        start.borrowed = vec![
            (rel("keys"), world.path("home/.ssh")),
            (rel("home"), world.path("home")),
        ];
        let job = world.job("cat */f $ROOT/home/{.ssh/,}f; ls");
        assert_eq!(
            clean(
                &Stage::new(&world.sandbox, start)
                    .unwrap()
                    .run(&job)
                    .unwrap()
            ),
            ""
        );
    });
}
