//! Compiles the library that offsets a replay's clock. It is embedded, and unpacked for each replay.

use std::path::{Path, PathBuf};
use std::{env, fs};

const SOURCE: &str = "src/replay/clock.c";

fn main() {
    println!("cargo::rerun-if-changed={SOURCE}");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return fs::write(out.join("clock.so"), "").expect("a writable build folder");
    }
    // Linking to an empty libdl in place of the C library leaves no symbol versions, so any system can load the result.
    let (empty, libdl) = (out.join("empty.c"), out.join("libdl.so"));
    fs::write(&empty, "typedef int nothing;\n").expect("a writable build folder");
    link(&[&empty, Path::new("-Wl,-soname,libdl.so.2")], &libdl);
    link(
        &[Path::new(SOURCE), Path::new("-Wl,--no-as-needed"), &libdl],
        &out.join("clock.so"),
    );
}

fn link(inputs: &[&Path], library: &Path) {
    let mut compiler = std::process::Command::new(cc::Build::new().get_compiler().path());
    compiler.args([
        "-shared",
        "-fPIC",
        "-nostdlib",
        "-O2",
        "-s",
        "-fno-stack-protector",
        "-fno-builtin",
    ]);
    let status = compiler
        .args(inputs)
        .arg("-o")
        .arg(library)
        .status()
        .expect("a C compiler");
    assert!(status.success(), "cannot compile {}", library.display());
}
