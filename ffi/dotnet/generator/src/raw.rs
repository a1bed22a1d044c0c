//! The raw layer: every function, struct and constant of the C ABI.

use std::fs;
use std::path::Path;

use crate::{Result, walk};

const EXTERN: &str = "internal static extern ";

pub fn write(ffi: &Path, output: &Path) -> Result {
    let mut builder = csbindgen::Builder::new()
        .csharp_namespace("Tickwire.Native")
        .csharp_class_name("NativeMethods")
        .csharp_dll_name("tickwire_ffi")
        .csharp_dll_name_if(
            "(UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS || UNITY_WEBGL) && !UNITY_EDITOR",
            "__Internal",
        )
        .csharp_use_function_pointer(false)
        // csbindgen reads every number as an i64, which `TKW_NEVER` overflows.
        .csharp_generate_const_filter(|name| name.starts_with("TKW_") && name != "TKW_NEVER");
    // Unity's libraries lack the sockets, and one such import would fail the link of an iOS or WebGL player.
    let (source, sockets) = (ffi.join("src"), ffi.join("src/sockets"));
    let is_bound = |path: &Path| path.extension().is_some_and(|it| it == "rs") && !path.starts_with(&sockets);
    for file in walk(&source)?.iter().filter(|path| is_bound(path)) {
        builder = builder.input_extern_file(file);
    }
    builder.generate_csharp_file(output)?;

    // The header has these comments. Without them, rewording a function leaves this file alone.
    let text = fs::read_to_string(output)?;
    let lines = text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with("///"));
    let text: String =
        lines.map(|line| guard(line).unwrap_or_else(|| line.trim_end().into()) + "\n").collect();
    let version =
        version(&fs::read_to_string(ffi.join("../Cargo.toml"))?).ok_or("no version in Cargo.toml")?;
    let constant = format!("#endif\n        internal const string PackageVersion = {version};\n");
    Ok(fs::write(output, text.replacen("#endif\n", &constant, 1))?)
}

/// Renames an import, and gives its name to a method that first makes sure of the library.
fn guard(line: &str) -> Option<String> {
    let (indent, signature) = line.trim_end().strip_suffix(");")?.split_once(EXTERN)?;
    let (head, parameters) = signature.split_once('(')?;
    let (kind, name) = head.rsplit_once(' ')?;
    let arguments: Vec<_> = parameters.split(", ").filter_map(|it| it.rsplit(' ').next()).collect();
    let (arguments, give) = (arguments.join(", "), if kind == "void" { "" } else { "return " });
    Some(format!(
        "{indent}{EXTERN}{kind} unchecked_{name}({parameters});\n\
         {indent}internal static {signature}) {{ Loader.Require(); {give}unchecked_{name}({arguments}); }}"
    ))
}

/// With its quotes.
fn version(manifest: &str) -> Option<String> {
    manifest.lines().find_map(|line| line.strip_prefix("version = ")).map(String::from)
}
