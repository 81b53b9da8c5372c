//! Makes the user's toolchains work from a private home.

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use snapshot::RelPath;

use sandbox::spec::Spec;
use sandbox::view::{self, TOOLCHAINS};

/// Links each toolchain to where its tools look for it, below `$HOME`.
pub(super) fn link(spec: &mut Spec, path: &OsStr, named: &[RelPath]) -> io::Result<()> {
    let mut links: Vec<(PathBuf, PathBuf)> = Vec::new();
    // rustup's programs are stubs, and may come from another home than this user's, as in Rust's Docker images.
    let rustup =
        env::split_paths(path).find(|dir| dir.is_absolute() && dir.join("rustup").is_file());
    let from_env = |name: &str| env::var_os(name).map(PathBuf::from);
    let beside_rustup = rustup
        .as_deref()
        .and_then(Path::parent)
        .filter(|dir| dir.ends_with(".cargo"));
    let cargo = from_env("CARGO_HOME").or(beside_rustup.map(Path::to_owned));
    let toolchains =
        from_env("RUSTUP_HOME").or(beside_rustup.map(|cargo| cargo.with_file_name(".rustup")));
    links.extend(toolchains.map(|real| (".rustup".into(), real)));
    for name in ["bin", "env", "git", "registry"] {
        links.extend(
            cargo
                .iter()
                .map(|cargo| (Path::new(".cargo").join(name), cargo.join(name))),
        );
    }
    links.extend(
        spec.real_home
            .iter()
            .flat_map(|home| TOOLCHAINS.iter().map(|name| (name.into(), home.join(name)))),
    );
    links
        .iter()
        .for_each(|(_, real)| spec.view.offer(&view::real(real)));
    for (name, real) in spec
        .real_home
        .iter()
        .flat_map(|home| named.iter().map(|name| (name, home.join(name))))
    {
        spec.view.show_toolchain(&real);
        links.push((name.as_path().into(), real));
    }

    for (name, real) in links.into_iter().filter(|(_, real)| real.exists()) {
        let (place, real) = (spec.home.host.join(&name), view::real(&real));
        // A captured input may have taken the place, or it lies inside a toolchain that is linked already.
        if spec.view.shows(&real)
            && !name
                .ancestors()
                .any(|above| spec.home.host.join(above).is_symlink())
            && place
                .parent()
                .is_some_and(|dir| fs::create_dir_all(dir).is_ok())
            && !place.exists()
        {
            symlink(real, place)?;
        }
    }
    copy_cargo_settings(
        spec,
        cargo.or(spec.real_home.as_ref().map(|home| home.join(".cargo"))),
    )?;
    // cargo takes a lock in its home, so that has to be the private one.
    for name in ["CARGO_HOME", "RUSTUP_HOME"] {
        spec.env.remove(OsStr::new(name));
    }
    Ok(())
}

/// A mirror set there names the folder that holds the downloaded crates. Settings that may hold a credential stay out.
fn copy_cargo_settings(spec: &Spec, cargo: Option<PathBuf>) -> io::Result<()> {
    let settings = cargo.and_then(|cargo| fs::read_to_string(cargo.join("config.toml")).ok());
    let place = spec.home.host.join(".cargo/config.toml");
    match settings.filter(|text| {
        !["token", "@", "[env]"]
            .iter()
            .any(|sign| text.contains(sign))
    }) {
        Some(text) if place.parent().is_some_and(Path::is_dir) && !place.exists() => {
            fs::write(place, text)
        }
        _ => Ok(()),
    }
}
