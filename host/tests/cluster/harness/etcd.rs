//! A real etcd of three members on loopback, and a way to it that can be cut.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::TIMEOUT;

/// A port that was free a moment ago. It is below the range that the system picks from, so no client takes it meanwhile.
pub fn free_port() -> u16 {
    static NEXT: Mutex<u32> = Mutex::new(0);
    let mut next = NEXT.lock().unwrap();
    loop {
        *next += 1;
        let port = (10_000 + (std::process::id() * 200 + *next) % 20_000) as u16;
        if TcpListener::bind(("127.0.0.1", port)).is_ok()
            && std::net::UdpSocket::bind(("127.0.0.1", port)).is_ok()
        {
            return port;
        }
    }
}

/// The whole response, or nothing if nobody answers.
pub fn http(address: &str, request: &str, body: &str) -> String {
    let mut response = String::new();
    _ = TcpStream::connect(address).and_then(|mut stream| {
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        let head = format!(
            "{request} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\nContent-Length: {}",
            body.len()
        );
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        stream.read_to_string(&mut response)
    });
    response
}

pub struct Etcd {
    /// Each member's `IP:PORT` for clients.
    pub addresses: [String; 3],
    commands: Vec<Command>,
    members: Vec<Child>,
    _folder: tempfile::TempDir,
}

impl Etcd {
    pub fn start() -> Self {
        Self::start_with(|_| (String::new(), Vec::new()))
    }

    /// `more` gives a member a further URL for clients, after a comma, and further flags.
    pub fn start_with(more: impl Fn(usize) -> (String, Vec<String>)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [addresses, peers] = [(); 2].map(|()| [(); 3].map(|()| format!("127.0.0.1:{}", free_port())));
        let all = Vec::from_iter((0..3).map(|index| format!("n{index}=http://{}", peers[index]))).join(",");
        let command = |index: usize| {
            let (more_urls, flags) = more(index);
            let (client, peer) =
                (format!("http://{}{more_urls}", addresses[index]), format!("http://{}", peers[index]));
            let mut command = Command::new("etcd");
            command.args(["--name", &format!("n{index}"), "--initial-cluster", &all]).args(flags);
            command.args(["--listen-client-urls", &client, "--advertise-client-urls", &client]);
            command.args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer]);
            command.arg("--data-dir").arg(folder.path().join(index.to_string()));
            command.stdout(Stdio::null()).stderr(Stdio::null());
            command
        };
        let commands = (0..3).map(command).collect();
        let mut etcd = Self { addresses, commands, members: Vec::new(), _folder: folder };
        etcd.resume();
        let start = Instant::now();
        while !etcd.addresses.iter().all(|address| http(address, "GET /health", "").contains("\"true\"")) {
            assert!(start.elapsed() < TIMEOUT, "etcd is not healthy");
            thread::sleep(Duration::from_millis(50));
        }
        etcd
    }

    pub fn urls(&self) -> String {
        self.addresses.each_ref().map(|address| format!("http://{address}")).join(",")
    }

    /// Starts the members, with the data that they had.
    pub fn resume(&mut self) {
        let spawn = |command: &mut Command| {
            command.spawn().expect("`etcd` must be on the path; `.ci/cluster` puts it there")
        };
        self.members = self.commands.iter_mut().map(spawn).collect();
    }

    pub fn kill_member(&mut self, index: usize) {
        _ = self.members[index].kill();
        _ = self.members[index].wait();
    }

    pub fn kill(&mut self) {
        (0..self.members.len()).for_each(|index| self.kill_member(index));
    }
}

impl Drop for Etcd {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Passes connections on to one member.
pub struct Cable {
    pub url: String,
    /// `None` while it is cut.
    streams: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Cable {
    pub fn to(member: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let cable = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            streams: Arc::new(Some(Vec::new()).into()),
        };
        let (streams, member) = (cable.streams.clone(), member.to_owned());
        let pass_on = move |node: TcpStream| -> io::Result<()> {
            let (mut streams, etcd) = (streams.lock().unwrap(), TcpStream::connect(&member)?);
            streams.as_mut().ok_or(io::ErrorKind::NotConnected)?.push(node.try_clone()?);
            for (from, to) in [(&node, &etcd), (&etcd, &node)] {
                let (mut from, mut to) = (from.try_clone()?, to.try_clone()?);
                to.set_nodelay(true)?;
                thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
            }
            Ok(())
        };
        thread::spawn(move || listener.incoming().for_each(|node| _ = node.and_then(&pass_on)));
        cable
    }

    pub fn cut(&self) {
        self.streams
            .lock()
            .unwrap()
            .take()
            .into_iter()
            .flatten()
            .for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }

    pub fn mend(&self) {
        *self.streams.lock().unwrap() = Some(Vec::new());
    }
}
