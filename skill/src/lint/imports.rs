//! Imports of packages that nothing in the skill says to install.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Finding, MOST_PER_FILE, Rule, Text, pattern};

static PYTHON_OWN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("python-modules.txt")
        .split_whitespace()
        .collect()
});
static NODE_OWN: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    include_str!("node-modules.txt")
        .split_whitespace()
        .collect()
});

/// Modules whose package has another name.
const PACKAGES: &[(&str, &str)] = &[
    ("PIL", "pillow"),
    ("bs4", "beautifulsoup4"),
    ("cv2", "opencv"),
    ("fitz", "pymupdf"),
    ("git", "gitpython"),
    ("jwt", "pyjwt"),
    ("serial", "pyserial"),
    ("skimage", "scikit-image"),
    ("sklearn", "scikit-learn"),
    ("yaml", "pyyaml"),
];

const MANIFESTS: &[&str] = &[
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "environment.yml",
    "package.json",
];

static NODE_IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?:require\(|from |import )['"]((?:@[-.0-9a-z]+/)?[a-z][-._0-9a-z]*)['"/]"#)
});

pub(super) fn check(main: &Text, others: &[Text]) -> Vec<Finding> {
    let is_manifest = |file: &&Text| {
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        MANIFESTS.contains(&&*name) || name.contains("requirements")
    };
    let declared = LazyCell::new(|| {
        let inline = others
            .iter()
            .filter_map(|file| inline_metadata(&file.content));
        let texts = [main]
            .into_iter()
            .chain(others.iter().filter(is_manifest))
            .map(|file| file.content.as_str());
        texts
            .chain(inline)
            .flat_map(words)
            .collect::<HashSet<String>>()
    });
    let local = LazyCell::new(|| {
        let parts = others
            .iter()
            .flat_map(|file| file.path.iter().chain(file.path.file_stem()));
        parts
            .filter_map(|part| part.to_str())
            .collect::<HashSet<&str>>()
    });
    let (mut findings, mut seen) = (Vec::new(), HashSet::new());
    // Templates and examples are for the user's project, whose requirements are its own.
    let runs = |file: &&Text| {
        let is_test = file
            .path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"test_"));
        !is_test && (file.path.starts_with("scripts") || file.path.components().count() == 1)
    };
    for file in others.iter().filter(runs) {
        let (imports, manifest) = match file.has_extension(&["py"]) {
            true => (python_imports(&file.content), "scripts/requirements.txt"),
            false if file.has_extension(&["js", "mjs", "cjs", "ts"]) => {
                (node_imports(&file.content), "package.json")
            }
            false => continue,
        };
        let is_declared = |module: &str| {
            let package = PACKAGES
                .iter()
                .find(|(name, _)| *name == module)
                .map_or(module, |(_, package)| package);
            [module, package]
                .iter()
                .any(|name| words(name).all(|word| declared.contains(&word)))
        };
        let undeclared = |(_, module): &(usize, &str)| {
            seen.insert(module.to_string()) && !local.contains(module) && !is_declared(module)
        };
        for (offset, module) in imports.into_iter().filter(undeclared).take(MOST_PER_FILE) {
            let message = format!("`{module}` is imported, but nothing says to install it");
            findings.push(file.finding(
                Rule::UNDECLARED_IMPORT,
                offset,
                message,
                format!("name its package in {manifest} or SKILL.md"),
            ));
        }
    }
    findings
}

/// Only those at the left margin: an indented import is usually optional, and guarded.
fn python_imports(source: &str) -> Vec<(usize, &str)> {
    let (mut imports, mut offset, mut in_string) = (Vec::new(), 0, false);
    for line in source.split_inclusive('\n') {
        let code = if in_string {
            ""
        } else {
            common::text::strip_bom(line)
                .split(['#', ';'])
                .next()
                .unwrap_or_default()
        };
        let from = || Some(code.strip_prefix("from ")?.split_once(" import ")?.0);
        for item in code
            .strip_prefix("import ")
            .or_else(from)
            .into_iter()
            .flat_map(|list| list.split(','))
        {
            let module = item.trim().split(['.', ' ']).next().unwrap_or_default();
            if module.starts_with(|c: char| c.is_ascii_alphabetic()) && !PYTHON_OWN.contains(module)
            {
                imports.push((offset, module));
            }
        }
        in_string ^= (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1;
        offset += line.len();
    }
    imports
}

fn node_imports(source: &str) -> Vec<(usize, &str)> {
    let is_statement = |at: usize| {
        let line = source[source.ceil_char_boundary(at.saturating_sub(200))..at]
            .rsplit('\n')
            .next()
            .unwrap_or_default();
        ["import ", "} from ", "const ", "let ", "var ", "require("]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let modules = NODE_IMPORT
        .captures_iter(source)
        .filter_map(|found| found.get(1));
    let foreign = modules
        .filter(|module| !NODE_OWN.contains(module.as_str()) && is_statement(module.start()));
    foreign
        .map(|module| (module.start(), module.as_str()))
        .collect()
}

/// The `# /// script` block, in which a Python file lists what it needs.
fn inline_metadata(source: &str) -> Option<&str> {
    Some(source.split_once("# /// script")?.1.split_once("# ///")?.0)
}

/// Packages and their modules differ in letter case and punctuation.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
}
