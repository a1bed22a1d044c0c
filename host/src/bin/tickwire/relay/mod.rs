//! `tickwire relay`.

#[cfg(feature = "cluster")]
mod cluster;
mod container;
mod events;
mod lines;
mod printer;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use clap::value_parser;
use tickwire::auth::Key;
use tickwire::frame_sync::MAX_STATE_BYTES;
use tickwire::time::Duration;
use tickwire_host::relay::{Hub, HubConfig, Server};

use self::lines::Line;
use self::printer::Printer;
use crate::failure::{Failure, Result};
use crate::{secrets, security};

const DEFAULT_UDP: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 7777);

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_long_help = events::help())]
pub struct Args {
    /// Where to take UDP. 0.0.0.0:7777 is open to other machines; port 0 picks a free one [default: 127.0.0.1:7777,
    /// unless --tcp is given]
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    udp: Option<SocketAddr>,
    /// Where to take pomelo connections, over both TCP and WebSocket
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    tcp: Option<SocketAddr>,
    /// Whether TCP clients may ask for the rooms [default: yes, unless there is a room key or a token key]
    #[arg(long, value_name = "yes|no", requires = "tcp", hide_possible_values = true)]
    #[arg(value_parser = BoolishValueParser::new())]
    list_rooms: Option<bool>,
    /// Let only pages from this origin, such as `https://example.com`, open a WebSocket; * allows all. May be
    /// repeated [default: pages from localhost or a loopback address]
    #[arg(long, value_name = "ORIGIN", requires = "tcp")]
    allow_origin: Vec<String>,
    /// Answer GET /health, GET /ready and GET /metrics (Prometheus) over HTTP here
    #[arg(long, value_name = "ADDR", value_parser = socket_address)]
    metrics: Option<SocketAddr>,
    /// Also serve a client on this serial port, such as /dev/ttyACM0 or COM3. May be repeated
    #[arg(long, value_name = "PORT", value_parser = NonEmptyStringValueParser::new())]
    serial: Vec<String>,
    /// The speed of the serial ports
    #[arg(long, value_name = "N", default_value_t = 115_200, requires = "serial")]
    #[arg(value_parser = value_parser!(u32).range(4800..=12_000_000))]
    baud: u32,
    /// Print each event as a JSON object
    #[arg(long)]
    json: bool,
    /// Let in only clients with the key of this phrase
    #[arg(long, value_name = "PHRASE", value_parser = NonEmptyStringValueParser::new())]
    key: Option<String>,
    /// Read the phrase from a file, which keeps it out of the process list
    #[arg(long, value_name = "FILE", conflicts_with = "key")]
    key_file: Option<PathBuf>,
    /// Let in only clients with a connect token under this key, from `tickwire token new-key`. May be given twice, while
    /// one key replaces another
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "key_file"])]
    token_key_file: Vec<PathBuf>,
    /// Keep the relay's private key here, so that clients can pin its public key. The file is made if it is missing
    /// [default: a new key for each run]
    #[arg(long, value_name = "FILE")]
    private_key_file: Option<PathBuf>,
    /// The weakest mode that is taken over UDP, TCP and WebSocket. Serial ports take any
    #[arg(long, value_name = "MODE", default_value = "encrypted")]
    socket_security: security::Mode,
    /// Only for the error that names its replacement.
    #[arg(long, hide = true)]
    tickets: Option<PathBuf>,
    /// Write a replay of each room into this folder
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[cfg(feature = "cluster")]
    #[command(flatten)]
    cluster: cluster::Args,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct Limits {
    /// The most rooms at once
    #[arg(long, value_name = "N", default_value_t = HubConfig::new().max_rooms)]
    #[arg(value_parser = value_parser!(u32).range(1..=1_000_000))]
    max_rooms: u32,
    /// The most memory for all rooms together. The default is lower in a container of under 2 GiB [default: 1024]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 20))]
    max_memory_mib: Option<u32>,
    /// The most memory for the rooms that one IP address has made; its only room may take more [default: an eighth of
    /// the memory, and no limit for loopback]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1 << 20))]
    max_memory_per_ip_mib: Option<u32>,
    /// The largest saved state of a game
    #[arg(long, value_name = "N", default_value_t = HubConfig::new().max_state_bytes)]
    #[arg(value_parser = value_parser!(u32).range(1..=MAX_STATE_BYTES.into()))]
    max_state_bytes: u32,
    /// The most spectators in a room
    #[arg(long, value_name = "N", default_value_t = HubConfig::new().max_spectators)]
    #[arg(value_parser = value_parser!(u8).range(0..=HubConfig::MAX_SPECTATORS.into()))]
    max_spectators: u8,
    /// The most connections from one IP address, and rooms made by it [default: 256, and no limit for loopback]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    max_per_ip: Option<u32>,
    /// The most TCP and WebSocket connections. The default is lower in a container of under 4 GiB [default: 8192]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    max_tcp_connections: Option<u32>,
    /// The most packets a second from one client
    #[arg(long, value_name = "N", default_value_t = HubConfig::new().max_packet_rate)]
    #[arg(value_parser = value_parser!(u32).range(50..=1_000_000))]
    max_packet_rate: u32,
    /// The size at which a room's recording stops
    #[arg(long, value_name = "N", default_value_t = HubConfig::new().max_recording_bytes >> 20)]
    #[arg(value_parser = value_parser!(u64).range(1..=1 << 30))]
    max_recording_mib: u64,
    /// The size of all recordings in the folder, old ones included, at which recording stops
    #[arg(long, value_name = "N", default_value_t = HubConfig::new().max_record_folder_bytes >> 20)]
    #[arg(value_parser = value_parser!(u64).range(1..=1 << 30))]
    max_record_folder_mib: u64,
    /// How many seconds an empty arena is kept, unless a new room needs its place
    #[arg(long, value_name = "N", default_value_t = (HubConfig::new().idle_timeout.as_millis() / 1000) as u32)]
    #[arg(value_parser = value_parser!(u32).range(0..=365 * 86_400))]
    idle_timeout_s: u32,
}

fn socket_address(text: &str) -> std::result::Result<SocketAddr, String> {
    let advice = "write a host and a port, such as 127.0.0.1:7777 or [::1]:7777";
    let found = text.to_socket_addrs().map_err(|cause| format!("{cause}; {advice}"))?;
    // `localhost` has an address of each family, and clients mostly try IPv4.
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| format!("the host has no address; {advice}"))
}

pub fn run(args: &Args) -> Result<()> {
    // Each TCP client and each recording takes a file, and the usual soft limit is 1024, or 256 on macOS.
    if let Err(cause) = rlimit::increase_nofile_limit(u64::MAX) {
        log::warn!("cannot raise the limit on open files: {cause}");
    }
    let hub = Hub::new(&config(args)?).map_err(Failure::input)?;
    let public_key = hub.public_key();
    let mut server = Server::new(hub).map_err(Failure::input)?;
    let ports = listen(&mut server, args)?;
    for port in &args.serial {
        server.open_serial(port, args.baud).map_err(|cause| unusable_port(port, &cause))?;
    }
    #[cfg(feature = "cluster")]
    let public_key = cluster::join(&mut server, &args.cluster, ports)?.unwrap_or(public_key);
    let stopper = server.stopper();
    ctrlc::set_handler(move || stopper.stop()).map_err(Failure::input)?;

    let mut printer = Printer::start(args.json);
    printer.print(Line::listening(ports, public_key));
    let result = server.run(|event| Line::of(&event).into_iter().for_each(|line| printer.print(line)));
    printer.finish(Line::stopped());
    result.map_err(|cause| Failure::Faults(vec![format!("cannot wait for the sockets: {cause}")]))
}

type Listen = fn(&mut Server, SocketAddr) -> io::Result<SocketAddr>;

fn listen(server: &mut Server, args: &Args) -> Result<[Option<SocketAddr>; 3]> {
    let mut open = |flag: &str, address: Option<SocketAddr>, listen: Listen| {
        let Some(address) = address else { return Ok(None) };
        listen(server, address).map(Some).map_err(|cause| {
            Failure::input(format!("cannot listen on {address}: {cause}; choose another address with {flag}"))
        })
    };
    Ok([
        open("--udp", args.udp.or(args.tcp.is_none().then_some(DEFAULT_UDP)), Server::listen_udp)?,
        open("--tcp", args.tcp, Server::listen_tcp)?,
        open("--metrics", args.metrics, Server::listen_metrics)?,
    ])
}

fn unusable_port(port: &str, cause: &io::Error) -> Failure {
    let advice = match cause.kind() {
        io::ErrorKind::NotFound => "; is it plugged in, and not in use by another program?",
        io::ErrorKind::PermissionDenied if cfg!(target_os = "linux") => {
            "; are you in its group, often dialout?"
        }
        _ => "",
    };
    Failure::input(format!("cannot open the serial port {port:?}: {cause}{advice}"))
}

fn config(args: &Args) -> Result<HubConfig> {
    if args.tickets.is_some() {
        return Err(Failure::input(
            "connect tokens have replaced --tickets; make a key with `tickwire token new-key FILE`, give it to \
             --token-key-file, and give each player a token from `tickwire token mint`",
        ));
    }
    let mut config = container::default_config();
    let key_in_file = args.key_file.as_deref().map(secrets::read_room_key).transpose()?;
    config.key = args.key.as_deref().map(Key::from_phrase).or(key_in_file);
    if args.token_key_file.len() > config.token_keys.len() {
        return Err(Failure::input("--token-key-file may be given at most twice"));
    }
    for (key, path) in config.token_keys.iter_mut().zip(&args.token_key_file) {
        *key = Some(secrets::read_token_key(path)?);
    }
    config.private_key = args.private_key_file.as_deref().map(secrets::keep_private_key).transpose()?;
    config.socket_security = args.socket_security.into();
    config.record_folder.clone_from(&args.record);
    config.max_recording_bytes = args.limits.max_recording_mib << 20;
    config.max_record_folder_bytes = args.limits.max_record_folder_mib << 20;
    config.max_rooms = args.limits.max_rooms;
    config.max_memory_bytes = args.limits.max_memory_mib.map_or(config.max_memory_bytes, mib_to_bytes);
    config.max_memory_per_ip_bytes = args.limits.max_memory_per_ip_mib.map(mib_to_bytes);
    config.max_state_bytes = args.limits.max_state_bytes;
    config.max_spectators = args.limits.max_spectators;
    config.max_per_ip = args.limits.max_per_ip;
    config.max_tcp_connections = args.limits.max_tcp_connections.unwrap_or(config.max_tcp_connections);
    config.allowed_origins = Some(args.allow_origin.clone()).filter(|origins| !origins.is_empty());
    config.list_rooms = args.list_rooms;
    config.max_packet_rate = args.limits.max_packet_rate;
    config.idle_timeout = Duration::from_secs(args.limits.idle_timeout_s.into());
    Ok(config)
}

fn mib_to_bytes(mib: u32) -> usize {
    (mib as usize).saturating_mul(1 << 20)
}
