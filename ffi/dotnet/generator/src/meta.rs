//! Unity ignores an asset of an installed package unless it has a `.meta` file.

use std::fs;
use std::path::Path;

use crate::{Result, walk};

const WEBGL_ONLY: &str = "  serializedVersion: 2
  platformData:
  - first:
      Any: 
    second:
      enabled: 0
      settings: {}
  - first:
      WebGL: WebGL
    second:
      enabled: 1
      settings: {}
";

/// Adds the missing files, and removes those whose asset is gone. Scenes refer to a GUID, so none is ever changed.
pub fn complete(package: &Path) -> Result {
    for path in walk(package)? {
        let name = path.strip_prefix(package)?.to_string_lossy().replace('\\', "/");
        let meta = package.join(format!("{name}.meta"));
        if let Some(asset) = name.strip_suffix(".meta") {
            if !package.join(asset).exists() {
                fs::remove_file(path)?;
            }
        } else if !name.ends_with('~') && !name.starts_with("Plugins") && !meta.exists() {
            let guid = fnv1a(&format!("tickwire/{name}"));
            fs::write(meta, format!("fileFormatVersion: 2\nguid: {guid:032x}\n{}", importer(&path)))?;
        }
    }
    Ok(())
}

fn importer(asset: &Path) -> String {
    let (name, settings) = match asset.extension().and_then(|it| it.to_str()) {
        _ if asset.is_dir() => ("folderAsset: yes\nDefaultImporter", ""),
        _ if asset.ends_with("package.json") => ("PackageManifestImporter", ""),
        Some("cs") => (
            "MonoImporter",
            "  serializedVersion: 2\n  defaultReferences: []\n  executionOrder: 0\n  icon: {instanceID: 0}\n",
        ),
        Some("asmdef") => ("AssemblyDefinitionImporter", ""),
        Some("jslib") => ("PluginImporter", WEBGL_ONLY),
        Some("md") => ("TextScriptImporter", ""),
        _ => ("DefaultImporter", ""),
    };
    format!(
        "{name}:\n  externalObjects: {{}}\n{settings}  userData:\n  assetBundleName:\n  assetBundleVariant:\n"
    )
}

fn fnv1a(text: &str) -> u128 {
    const OFFSET: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
    const PRIME: u128 = 1 << 88 | 0x13b;
    text.bytes().fold(OFFSET, |hash, byte| (hash ^ u128::from(byte)).wrapping_mul(PRIME))
}
