//! The flags that make a relay a node of a cluster.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::value_parser;
use tickwire::net::PublicKey;
use tickwire::time::Duration;
use tickwire_host::relay::{ClusterConfig, ClusterError, Server};

use crate::failure::{Failure, Result};
use crate::secrets;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster")]
#[group(id = "cluster")]
pub struct Args {
    /// Join the cluster on these members of etcd, such as `http://127.0.0.1:2379`, with commas between them
    #[arg(long, value_name = "URL", value_delimiter = ',')]
    etcd: Vec<String>,
    /// Where clients reach this node: a host, or a host and the port for UDP [default: the addresses that it listens on]
    #[arg(long, value_name = "HOST[:PORT]", requires = "etcd", value_parser = NonEmptyStringValueParser::new())]
    advertise: Option<String>,
    /// The same for TCP and WebSocket, if that differs, as behind a proxy
    #[arg(long, value_name = "HOST[:PORT]", requires_all = ["etcd", "tcp"], value_parser = NonEmptyStringValueParser::new())]
    advertise_tcp: Option<String>,
    /// What the cluster's keys in etcd begin with
    #[arg(long, value_name = "TEXT", default_value_t = ClusterConfig::new(Vec::new()).prefix, requires = "etcd")]
    etcd_prefix: String,
    /// The certificate of the authority that vouches for etcd, in PEM. https:// needs it
    #[arg(long, value_name = "FILE", requires = "etcd")]
    etcd_ca_file: Option<PathBuf>,
    /// This node's certificate for etcd, in PEM
    #[arg(long, value_name = "FILE", requires_all = ["etcd_ca_file", "etcd_key_file"])]
    etcd_cert_file: Option<PathBuf>,
    /// That certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "etcd_cert_file")]
    etcd_key_file: Option<PathBuf>,
    /// Sign in to etcd as this user
    #[arg(long, value_name = "NAME", requires_all = ["etcd", "etcd_password_file"])]
    etcd_user: Option<String>,
    /// That user's password, as one line
    #[arg(long, value_name = "FILE", requires = "etcd_user")]
    etcd_password_file: Option<PathBuf>,
    /// How many seconds a signal waits for the rooms to be handed over
    #[arg(long, value_name = "N", requires = "etcd", value_parser = value_parser!(u64).range(0..=3600))]
    #[arg(default_value_t = ClusterConfig::new(Vec::new()).drain_timeout.as_millis() / 1000)]
    drain_timeout_s: u64,
}

/// Splits off the port, if there is one. An IPv6 address gets its brackets.
fn host_and_port(text: &str) -> (String, Option<&str>) {
    match (text.trim_matches(['[', ']']).parse(), text.rsplit_once(':')) {
        (Ok(IpAddr::V6(ip)), _) => (format!("[{ip}]"), None),
        (_, Some((host, port))) => (host.into(), Some(port)),
        (_, None) => (text.into(), None),
    }
}

fn with_port((host, port): (String, Option<&str>), bound: SocketAddr) -> String {
    format!("{host}:{}", port.map_or(bound.port().to_string(), String::from))
}

fn config(args: &Args, [udp, tcp, _]: [Option<SocketAddr>; 3]) -> Result<ClusterConfig> {
    let mut config = ClusterConfig::new(args.etcd.clone());
    let [both, for_tcp] =
        [&args.advertise, &args.advertise_tcp].map(|it| it.as_deref().map(str::trim).map(host_and_port));
    if let Some(address) = both.clone().zip(udp).map(|(given, bound)| with_port(given, bound)) {
        let found = tickwire_host::udp::resolve(&address);
        config.advertise_udp =
            Some(found.map_err(|cause| Failure::input(format!("cannot advertise {address:?}: {cause}")))?);
    }
    let for_tcp = for_tcp.or(both.map(|(host, port)| (host, port.filter(|_| udp.is_none()))));
    config.advertise_tcp = for_tcp.zip(tcp).map(|(given, bound)| with_port(given, bound));
    let read = |path: &Option<PathBuf>| path.as_deref().map(secrets::read_text).transpose();
    (config.ca_pem, config.identity_pem) =
        (read(&args.etcd_ca_file)?, read(&args.etcd_cert_file)?.zip(read(&args.etcd_key_file)?));
    config.login =
        args.etcd_user.clone().zip(args.etcd_password_file.as_deref().map(secrets::read_phrase).transpose()?);
    (config.prefix, config.drain_timeout) =
        (args.etcd_prefix.clone(), Duration::from_secs(args.drain_timeout_s));
    Ok(config)
}

/// Gives the cluster's public key, if the flags name a cluster. `ports` are those of `--udp`, `--tcp` and `--metrics`.
pub fn join(server: &mut Server, args: &Args, ports: [Option<SocketAddr>; 3]) -> Result<Option<PublicKey>> {
    if args.etcd.is_empty() {
        return Ok(None);
    }
    server.join_cluster(&config(args, ports)?).map(Some).map_err(|error| {
        let advice = match error {
            ClusterError::Advertise(_) => "; name one with --advertise",
            ClusterError::NoKey | ClusterError::OtherKey(_) => {
                "; give every node a copy of one --private-key-file"
            }
            ClusterError::Scheme => "; see --etcd-ca-file",
            _ => "",
        };
        Failure::input(format!("{error}{advice}"))
    })
}

#[test]
fn an_advertised_host_gets_the_bound_port_unless_it_has_one() {
    let bound = "0.0.0.0:7".parse().unwrap();
    let texts = ["a.example", "a.example:9", "192.0.2.1", "::1", "[::1]", "[::1]:9"];
    let addresses = ["a.example:7", "a.example:9", "192.0.2.1:7", "[::1]:7", "[::1]:7", "[::1]:9"];
    assert_eq!(texts.map(|text| with_port(host_and_port(text), bound)), addresses);
}
