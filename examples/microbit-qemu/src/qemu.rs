//! The QEMU process. QMP starts and resets it, and the qtest protocol reaches its memory and pins.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use crate::Memory;

pub const TIMEOUT: Duration = Duration::from_secs(120);

pub struct Qemu {
    _process: Process,
    qmp: Channel,
    qtest: Channel,
    pub uart: TcpStream,
}

impl Qemu {
    /// A `microbit` with `file` in its flash, halted before its first instruction.
    pub fn start(file: &Path) -> Result<Self> {
        let mut command = Command::new("qemu-system-arm");
        command.args("-machine microbit -accel tcg -S -display none -qtest-log none".split(' '));
        command.arg("-device").arg(format!("loader,file={}", file.to_string_lossy().replace(',', ",,")));
        let mut listen = |flag: &str| {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            command.arg(flag).arg(format!("tcp:{},nodelay=on", listener.local_addr()?));
            anyhow::Ok(listener)
        };
        let (qmp, qtest, uart) = (listen("-qmp")?, listen("-qtest")?, listen("-serial")?);
        let child = command.stdin(Stdio::null()).spawn();
        let mut process = Process(child.context("cannot run qemu-system-arm; is QEMU installed?")?);
        let mut qemu = Self {
            qmp: Channel::new(process.accept(&qmp)?)?,
            qtest: Channel::new(process.accept(&qtest)?)?,
            uart: process.accept(&uart)?,
            _process: process,
        };
        qemu.execute("qmp_capabilities", &[])?;
        Ok(qemu)
    }

    pub fn halt_and_reset(&mut self) -> Result<()> {
        self.execute("stop", &[])?;
        self.execute("system_reset", &["\"RESET\""])
    }

    pub fn run(&mut self) -> Result<()> {
        self.execute("cont", &[])
    }

    pub fn set_pin(&mut self, pin: u8, is_high: bool) -> Result<()> {
        self.ask(&format!("set_irq_in /machine/nrf51 unnamed-gpio-in {pin} {}", u8::from(is_high))).map(drop)
    }

    pub fn fill(&mut self, address: u32, len: u32, byte: u8) -> Result<()> {
        self.ask(&format!("memset {address} {len} {byte}")).map(drop)
    }

    /// Gives the hex digits of the answer, if it has any.
    fn ask(&mut self, request: &str) -> Result<String> {
        self.qtest.send(request)?;
        let answer = self.qtest.receive()?;
        let value =
            answer.strip_prefix("OK").with_context(|| format!("QEMU refused {request:?}: {answer:?}"))?;
        Ok(value.trim().trim_start_matches("0x").into())
    }

    /// Waits for the answer and for `events`, which come in any order.
    fn execute(&mut self, command: &str, events: &[&str]) -> Result<()> {
        self.qmp.send(&format!(r#"{{"execute": "{command}"}}"#))?;
        let mut awaited = [events, &["\"return\""]].concat();
        while !awaited.is_empty() {
            let line = self.qmp.receive()?;
            ensure!(!line.contains("\"error\""), "QEMU refused {command}: {line}");
            awaited.retain(|word| !line.contains(word));
        }
        Ok(())
    }
}

impl Memory for Qemu {
    fn read_word(&mut self, address: u32) -> Result<u32> {
        Ok(u32::from_str_radix(&self.ask(&format!("readl {address}"))?, 16)?)
    }

    fn write_word(&mut self, address: u32, word: u32) -> Result<()> {
        self.ask(&format!("writel {address} {word}")).map(drop)
    }

    fn read_bytes(&mut self, address: u32, len: u32) -> Result<Vec<u8>> {
        let hex = self.ask(&format!("read {address} {len}"))?;
        hex.as_bytes().chunks(2).map(|pair| Ok(u8::from_str_radix(str::from_utf8(pair)?, 16)?)).collect()
    }
}

struct Process(Child);

impl Process {
    fn accept(&mut self, listener: &TcpListener) -> Result<TcpStream> {
        listener.set_nonblocking(true)?;
        loop {
            match listener.accept() {
                Ok((stream, _)) => {
                    stream.set_nonblocking(false)?;
                    stream.set_nodelay(true)?;
                    return Ok(stream);
                }
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error.into()),
                Err(_) => match self.0.try_wait()? {
                    Some(status) => bail!("QEMU did not start ({status})"),
                    None => std::thread::sleep(Duration::from_millis(10)),
                },
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It may have ended by itself.
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Lines of text, both ways.
struct Channel(BufReader<TcpStream>);

impl Channel {
    fn new(stream: TcpStream) -> Result<Self> {
        stream.set_read_timeout(Some(TIMEOUT))?;
        Ok(Self(BufReader::new(stream)))
    }

    fn send(&mut self, line: &str) -> Result<()> {
        self.0.get_mut().write_all(format!("{line}\n").as_bytes()).context("QEMU has ended")
    }

    fn receive(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.0.read_line(&mut line).context("QEMU does not answer")? > 0, "QEMU has ended");
        Ok(line)
    }
}
