//! The editing engine and the forms of a value, with each awk.

use crate::project::{ALL_TOOLS, Project};

#[test]
fn edits_keep_a_file_s_bytes_and_land_only_in_their_section() {
    let setup = r#"printf '\357\273\277[a]\r\nv = "1.2.3"\r\n\r\n[b]\r\n# caf\351\r\nv = "1.2.3"\r\nl = [1, 3]' > f
        printf '{\n  "l": [\n    "a",\n    "c"\n  ]\n}\n' > g"#;
    let step = r#"in_file f; under '[b]'; set_token '^v = "' version '*' '2&\1'
        add_item '^l = [' text ']*' ', ' 2 ascending
        in_file g; under '"l": ['; add_entry '^    "' text '"*' ascending 0 '    "d",'
        write_edits none"#;
    for tools in ALL_TOOLS {
        let project = Project::with(tools, setup).skill(&[], &[step]);
        project.run("").exits(0);
        assert_eq!(
            std::fs::read(project.work.join("f")).unwrap(),
            b"\xef\xbb\xbf[a]\r\nv = \"1.2.3\"\r\n\r\n[b]\r\n# caf\xe9\r\nv = \"2&\\1\"\r\nl = [1, 2, 3]"
        );
        assert_eq!(project.bash("tr -d ' \n' <g"), r#"{"l":["a","c","d"]}"#);
    }
}

#[test]
fn a_file_is_written_only_if_all_its_edits_fit_and_done_is_said_only_if_it_is_true() {
    let step =
        "in_file a b; set_token '^x=' number '*' 2; set_token '^y=' =on '*' off; write_edits none";
    let project =
        Project::new(r"printf 'x=1\ny=on\n' > a; printf 'x=1\ny=maybe\n' > b").skill(&[], &[step]);
    project.run("").exits(4).says("does not fit b.");
    assert_eq!(project.bash("cat a b"), "x=2\ny=off\nx=1\ny=maybe\n");
    project.bash(r"printf 'x=2\ny=on\n' > b");
    project.run("").exits(0);
    project.run("").exits(1).says("a, b has this edit already");
}

#[test]
fn files_like_the_recorded_ones_are_found_and_an_old_value_that_is_left_is_named() {
    let setup = "mkdir a b c; for m in a b; do echo 'v = 1.0' > $m/m.toml; done; echo other > c/m.toml; echo 'See 1.0' > README";
    let step = "in_files_like . m.toml; set_tokens '^v = ' version '*' 1.1; write_edits none";
    for (tools, repository) in ALL_TOOLS.into_iter().zip(["git init -q", ":", ":"]) {
        let project = Project::with(tools, &format!("{setup}; {repository}")).skill(&[], &[step]);
        project
            .run("")
            .exits(0)
            .says("1.0 is left in")
            .says("README");
        assert_eq!(project.bash("cat */m.toml"), "v = 1.1\nv = 1.1\nother\n");
        project.bash("echo 'v = 1.0' > a/m.toml; echo 'v = 7.0' > b/m.toml");
        project.run("").exits(4);
        assert_eq!(project.bash("cat */m.toml"), "v = 1.0\nv = 7.0\nother\n");
    }
}

#[test]
fn a_period_and_a_name_have_their_other_spellings() {
    let step = "{ form_of 2026-12 date next %Y%m%d %Y-%m; form_of 'February 2028' date last '%K月%-d日' '%B %Y'
        form_of 2026-13 date first %Y %Y-%m; form_of userCard case upper; form_of 1.4.8-rc1 parts 1 2 _; } > out";
    for tools in ALL_TOOLS {
        let project = Project::with(tools, "").skill(&[], &[step]);
        project.run("").exits(0);
        assert_eq!(
            project.bash("cat out"),
            "20270101\n二月29日\n\nUSER_CARD\n1_4\n"
        );
    }
}

#[test]
fn a_header_may_be_saved_otherwise_and_gain_columns_but_not_change_their_order() {
    let project = Project::new("").skill(&["need_header t.csv name,phone"], &[":"]);
    project.bash(r#"printf '\357\273\277"Name","Phone",City\r\n' > t.csv"#);
    project.run("").exits(0);
    project.bash("echo phone,name > t.csv");
    project
        .run("")
        .exits(2)
        .says("expect name,phone, not phone,name");
}
