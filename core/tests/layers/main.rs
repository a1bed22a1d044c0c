//! Imports point one way, as `docs/architecture.md` says.

mod imports;

use std::collections::BTreeSet;

use imports::{Graph, graph};

/// Holds the `parts` of a folder to exactly these imports of each other. They may all import the rest of the folder.
#[track_caller]
fn assert_layers(folder: &str, parts: &[(&str, &[&str])]) {
    let graph = graph("src");
    let is_part = |name: &&str| parts.iter().any(|(part, _)| part == name);
    let found = graph.iter().filter_map(|(module, imports)| {
        let module = module.strip_prefix(folder).filter(|rest| !rest.contains("::"))?;
        let imports = imports.iter().map(|name| &name[folder.len()..]).filter(is_part);
        Some(imports.map(move |name| (module, name)))
    });
    let found = BTreeSet::from_iter(found.flatten());
    let stated = parts.iter().flat_map(|&(part, imports)| imports.iter().map(move |&name| (part, name)));
    let stated = BTreeSet::from_iter(stated);
    let (new, gone) = (Vec::from_iter(&found - &stated), Vec::from_iter(&stated - &found));
    assert!(new.is_empty() && gone.is_empty(), "imports that are new: {new:?}; that are gone: {gone:?}");
}

#[test]
fn the_modules_of_the_core_keep_to_their_layers() {
    assert_layers(
        "",
        &[
            ("math", &[]),
            ("auth", &[]),
            ("codec", &[]),
            ("heap", &[]),
            ("time", &[]),
            ("serial", &[]),
            ("schedule", &["heap", "time"]),
            ("pomelo", &["codec", "math", "time"]),
            ("net", &["auth", "codec", "time"]),
            ("frame_sync", &["auth", "codec", "math", "net", "time"]),
            ("state_sync", &["auth", "codec", "heap", "math", "net", "time"]),
            ("hal", &["serial", "time"]),
            ("radio", &["auth", "codec", "frame_sync", "math", "net", "time"]),
            ("sim", &["frame_sync", "math", "radio", "time"]),
        ],
    );
    assert_layers(
        "state_sync::",
        &[
            ("reckon", &[]),
            ("action", &[]),
            ("contact", &["reckon"]),
            ("replication", &["action", "contact", "reckon"]),
        ],
    );
}

#[test]
fn the_parts_of_frame_sync_keep_to_their_layers() {
    assert_layers(
        "frame_sync::",
        &[
            ("wire", &[]),
            ("log", &["wire"]),
            ("applicant", &["wire"]),
            ("gate", &["applicant", "relay", "wire"]),
            ("replay", &["wire"]),
            ("sync_test", &["log"]),
            ("session", &["wire", "log"]),
            ("relay", &["wire", "log", "applicant"]),
            ("node", &["session", "relay", "applicant"]),
        ],
    );
}

/// Takes away the modules that nothing imports, or that import nothing, until there are none.
fn cycles(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.values_mut().for_each(|imports| imports.retain(|name| before.contains_key(name)));
        graph.retain(|module, imports| !imports.is_empty() && before.values().any(|it| it.contains(module)));
        if graph == before {
            return graph;
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for folder in ["src", "../ffi/src", "../host/src", "../host/src/bin/tickwire"] {
        let graph = graph(folder);
        assert!(graph.len() > 10, "too little was read of {folder}: {graph:?}");
        assert_eq!(cycles(graph), Graph::new(), "in {folder}");
    }
}
