//! The firmware, and what its ELF file tells a debugger.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use defmt_decoder::Table;
use object::read::elf::ElfFile32;
use object::{Endianness, Object, ObjectSymbol};

/// The v1 firmware.
pub struct Image {
    /// The file that is flashed: the ELF file, unless a `.hex` made from it is put here.
    pub file: PathBuf,
    pub(crate) messages: Table,
    pub(crate) rtt: u32,
    pub(crate) picture: u32,
    pub(crate) statics_end: u32,
}

impl Image {
    /// The firmware's source folder.
    pub fn folder() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("microbit")
    }

    /// Runs `cargo build --release` in the firmware's folder.
    pub fn build() -> Result<Self> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--target-dir", "target"]).current_dir(Self::folder());
        ensure!(
            cargo.status().context("cannot run cargo")?.success(),
            "the firmware does not build; it needs `rustup target add thumbv6m-none-eabi`"
        );
        let file = Self::folder().join("target/thumbv6m-none-eabi/release/microbit-planes");
        Self::read(&file).with_context(|| format!("cannot use {file:?}"))
    }

    /// The same, and then `make-hex`, whose file it flashes.
    pub fn build_hex() -> Result<Self> {
        let image = Self::build()?;
        let status = Command::new(Self::folder().join("make-hex")).arg("v1").status();
        ensure!(status.context("cannot run make-hex")?.success(), "make-hex failed");
        Ok(Self { file: Self::folder().join("target/planes-v1.hex"), ..image })
    }

    fn read(file: &Path) -> Result<Self> {
        let bytes = std::fs::read(file)?;
        let elf = ElfFile32::<Endianness>::parse(&*bytes)?;
        let address = |name: &str| {
            let symbol = elf.symbol_by_name(name).with_context(|| format!("it has no symbol {name}"))?;
            anyhow::Ok(symbol.address().try_into()?)
        };
        Ok(Self {
            file: file.into(),
            messages: Table::parse(&bytes)?.context("it has no defmt messages")?,
            rtt: address("_SEGGER_RTT")?,
            picture: address("PICTURE")?,
            statics_end: address("_stack_end")?,
        })
    }
}
