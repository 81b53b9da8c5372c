//! What real shells draw while a command is edited, read back from a cast and from a typescript.

use serde_json::json;

use crate::support::{Terminal, World};

/// A session, with the places in its output where the shell waited for keys.
struct Film {
    terminal: Terminal,
    pauses: Vec<usize>,
    prompts: usize,
}

impl Film {
    /// Each prompt has two lines, and the first holds its number.
    fn start(world: &World, shell: &str) -> Self {
        let mut command = world.program(shell);
        command.env("TERM", "xterm-256color").arg("-i");
        let mut film = Self {
            terminal: Terminal::spawn(command),
            pauses: vec![0],
            prompts: 0,
        };
        film.next_prompt();
        film
    }

    fn pause(&mut self) -> &mut Self {
        self.pauses.push(self.terminal.raw().len());
        self
    }

    fn next_prompt(&mut self) -> &mut Self {
        self.prompts += 1;
        let top = format!("turn {}.", self.prompts);
        self.terminal.wait_for(&top, |terminal| {
            terminal
                .screen()
                .split_once(&top)
                .is_some_and(|(_, below)| below.contains("me@box"))
        });
        self.pause()
    }

    fn keys(&mut self, keys: &str, shown: &str) -> &mut Self {
        self.terminal.send(keys).expect_on_screen(shown);
        self.pause()
    }

    fn enter(&mut self) -> &mut Self {
        self.terminal.send("\r");
        self.next_prompt()
    }

    fn save(mut self, world: &World) {
        self.terminal.enter("exit").wait();
        self.pause();
        let raw = String::from_utf8_lossy(self.terminal.raw());
        let piece = |ends: &[usize]| {
            &raw[raw.floor_char_boundary(ends[0])..raw.floor_char_boundary(ends[1])]
        };
        let events: String = self
            .pauses
            .windows(2)
            .map(|ends| format!("{}\n", json!([0.5, "o", piece(ends)])))
            .collect();
        world.write(
            "cast",
            format!(
                "{}\n{events}",
                json!({"version": 3, "term": {"cols": 120, "rows": 40}})
            ),
        );
        world.write(
            "typescript",
            format!("Script started on Monday [COLUMNS=\"120\" LINES=\"40\"]\n{raw}\nScript done on Monday\n"),
        );
    }
}

fn edit_and_import(shell: &str, rc_file: &str, rc: &str) {
    let world = World::new();
    world.write(world.home.join(rc_file), rc);
    world.write("report-one.txt", "one\n");
    world.write("report-two.txt", "two\n");
    let long = format!("echo {} end", "語x".repeat(60));
    let mut film = Film::start(&world, shell);
    film.keys("cho helx", "cho helx")
        .keys("\x7flo\x01e", "echo hello")
        .enter();
    film.keys("cat report-", "cat report-")
        .keys("\t\t", "report-two.txt")
        .keys("\x05\x15cat report-t", "cat report-t")
        .keys("wo.txt ", "cat report-two.txt")
        .enter();
    film.keys(&long, " end").enter();
    film.keys("echo 'a", "echo 'a")
        .keys("\rbcd'", "bcd'")
        .enter();
    film.keys("printf half", "printf half").enter();
    film.enter();
    film.keys("echo h", "echo h").enter();
    film.save(&world);

    let wanted = [
        ("echo hello", "hello"),
        ("cat report-two.txt", "two"),
        (&long, &long[5..]),
        ("echo 'a\nbcd'", "a\nbcd"),
        ("printf half", "half"),
        ("echo h", "h"),
    ];
    for file in ["cast", "typescript"] {
        let report = world.json(&["import", file]);
        let steps = world
            .recording(report["recordings"][0]["name"].as_str().unwrap())
            .steps;
        let found: Vec<_> = steps
            .iter()
            .map(|step| (step.command.as_deref().unwrap(), step.output.trim_end()))
            .collect();
        assert_eq!(found, wanted, "from the {file}");
    }
}

const BASH_PROMPT: &str =
    "PROMPT_COMMAND='n=$((n + 1))'\nPS1='turn $n.\\n\\[\\e[32m\\]me@box\\[\\e[0m\\]:\\W$ '\n";

#[test]
fn bash() {
    edit_and_import("bash", ".bashrc", BASH_PROMPT);
}

#[test]
fn bash_without_bracketed_paste() {
    edit_and_import(
        "bash",
        ".bashrc",
        &format!("{BASH_PROMPT}bind 'set enable-bracketed-paste off'\n"),
    );
}

#[test]
fn zsh_with_a_right_hand_prompt() {
    let rc = "setopt prompt_subst\nbindkey -e\nprecmd() { ((++n)) }\nPS1=$'turn $n.\\n%F{green}me@box%f %1~ ~> '\nRPS1='[on  main]'\n";
    edit_and_import("zsh", ".zshrc", rc);
}

#[test]
fn a_line_that_zsh_may_have_abandoned_is_a_doubt() {
    let world = World::new();
    let rc = "setopt prompt_subst\nprecmd() { ((++n)) }\nPS1=$'turn $n.\\nme@box %1~ %# '\n";
    world.write(world.home.join(".zshrc"), rc);
    world.write("shop/names.txt", "b\na\n");
    world.write("shop/notes.txt", "keep me\n");
    let mut film = Film::start(&world, "zsh");
    film.keys("sort shop/names.txt | tee sorted.txt", "sorted.txt")
        .enter();
    film.keys("rm shop/notes.txt", "notes.txt");
    film.terminal.interrupt(film.terminal.pid());
    film.next_prompt();
    film.save(&world);
    world.bash("mkdir start; cp -R shop start; test -f start/shop/notes.txt");

    world
        .skillrec(&["import", "typescript", "--name", "sort", "--start", "start"])
        .exits(0);
    let draft = world.json(&["draft", "sort", "--offline"]);
    assert_eq!(draft["verdict"], "partial", "{draft:#}");
    assert_eq!(draft["doubts"][0]["id"], "step:2", "{draft:#}");
    let draft = world.json(&["draft", "sort", "--offline", "--force", "--drop", "2"]);
    assert_eq!(draft["verdict"], "pass", "{draft:#}");
}

#[test]
fn fish_with_suggestions_and_a_right_hand_prompt() {
    let rc = "set fish_greeting\nfunction count_turn --on-event fish_prompt; set -g n (math 0$n + 1); end\n\
              function fish_prompt; echo turn $n.; echo -n 'me@box ~/a> '; end\nfunction fish_right_prompt; echo '[on  main]'; end\n";
    edit_and_import("fish", ".config/fish/config.fish", rc);
}
