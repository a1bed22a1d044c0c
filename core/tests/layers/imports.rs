//! Who imports whom, as read from a crate's source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A path from the crate's root, to a module or an item.
type Name = Vec<String>;

/// For each module, the others in its folder that it or anything inside it imports.
pub type Graph = BTreeMap<String, BTreeSet<String>>;

/// `folder` is relative to the core's. Tests and comments do not count. Nor does what a file takes from the `mod.rs` above it, since the methods of one
/// type may fill a folder; but a name that is only passed on there counts for the file that it comes from.
pub fn graph(folder: &str) -> Graph {
    let mut mentions = BTreeMap::new();
    read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder), &[], &mut mentions);
    let mut graph = Graph::new();
    for (module, names) in &mentions {
        for home in names.iter().map(|name| home_of(name, &mentions)) {
            if let Some(fork) = module.iter().zip(home).position(|(ours, theirs)| ours != theirs) {
                graph.entry(module[..=fork].join("::")).or_default().insert(home[..=fork].join("::"));
            }
        }
    }
    graph
}

/// The module that defines `name`.
fn home_of<'a>(name: &'a Name, mentions: &'a BTreeMap<Name, Vec<Name>>) -> &'a [String] {
    let len = (0..=name.len()).rfind(|&len| mentions.contains_key(&name[..len])).unwrap();
    let (module, item) = (&name[..len], name.get(len));
    let is_source =
        |other: &&Name| other.last() == item && other.len() > len + 1 && other.starts_with(module);
    mentions[module]
        .iter()
        .find(is_source)
        .filter(|&source| source != name)
        .map_or(module, |it| home_of(it, mentions))
}

fn read_folder(folder: &Path, parent: &[String], mentions: &mut BTreeMap<Name, Vec<Name>>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let module = match path.file_stem().unwrap().to_str().unwrap() {
            "tests" | "bin" => continue,
            "lib" | "main" | "mod" => parent.to_vec(),
            stem => [parent, &[stem.into()]].concat(),
        };
        if path.is_dir() {
            read_folder(&path, &module, mentions);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            mentions.insert(module.clone(), names_in(&fs::read_to_string(path).unwrap(), &module));
        }
    }
}

/// Every path that starts with `crate`, `super` or `self`, or follows `use`.
fn names_in(source: &str, module: &Name) -> Vec<Name> {
    let lines = source.lines().take_while(|line| *line != "mod tests {");
    let code = Vec::from_iter(lines.map(|line| line.split("//").next().unwrap())).join(" ");
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let spaced =
        String::from_iter(code.chars().map(|it| if is_word(it) { it.into() } else { format!(" {it} ") }));
    let tokens = Vec::from_iter(spaced.split_whitespace());
    let (mut rest, mut names) = (&tokens[..], Vec::new());
    loop {
        rest = match rest {
            ["use", tree @ ..] | tree @ ["crate" | "super" | "self", ":", ":", ..] => {
                read_tree(tree, module.clone(), &mut names)
            }
            [_, rest @ ..] => rest,
            [] => return names,
        };
    }
}

/// Reads the likes of `a::{b, c::d}` below `name`, and gives the tokens after it.
fn read_tree<'t>(tokens: &'t [&'t str], mut name: Name, names: &mut Vec<Name>) -> &'t [&'t str] {
    let (first, mut rest) = tokens.split_first().unwrap();
    match *first {
        "{" => loop {
            rest = match rest {
                ["}", rest @ ..] => return rest,
                [",", rest @ ..] | ["as", _, rest @ ..] => rest,
                branch => read_tree(branch, name.clone(), names),
            };
        },
        "crate" => name.clear(),
        "super" => _ = name.pop(),
        "self" => {}
        word => name.push(word.into()),
    }
    if let [":", ":", rest @ ..] = rest {
        return read_tree(rest, name, names);
    }
    names.push(name);
    rest
}
