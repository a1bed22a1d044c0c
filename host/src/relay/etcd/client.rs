//! etcd's v3 API, through the JSON gateway that every member has on its client port. All calls block.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use super::config::{ClusterConfig, ClusterError, Endpoint};

/// One member gets this long for a call, and a second more for each so many bytes.
const TIMEOUT: Duration = Duration::from_millis(1500);
const BYTES_PER_SECOND: f64 = 500_000.0;
/// Short enough that another member can be tried within a lease.
const RENEWAL_TIMEOUT: Duration = Duration::from_millis(600);
const MAX_ANSWER_BYTES: u64 = 64 << 20;

pub(super) struct Pair {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    /// When it was last changed.
    pub revision: i64,
}

pub(super) struct Range {
    pub pairs: Vec<Pair>,
    pub has_more: bool,
    /// That of the whole store.
    pub revision: i64,
}

/// The keys that a call is about.
pub(super) struct Keys(Value);

impl Keys {
    pub fn one(key: &str) -> Self {
        Self(json!({ "key": encode(key) }))
    }

    /// All that begin with `prefix`, which ends in `/`.
    pub fn under(prefix: &str) -> Self {
        Self::from(prefix, prefix)
    }

    /// Those of them from `first` on.
    pub fn from(first: &str, prefix: &str) -> Self {
        let end = format!("{}0", prefix.strip_suffix('/').unwrap_or(prefix));
        Self(json!({ "key": encode(first), "range_end": encode(end) }))
    }

    fn with(mut self, name: &str, value: impl ToString) -> Self {
        self.0[name] = value.to_string().into();
        self
    }

    /// Holds if none has changed after `revision`, or been made. Revision 0 says that there is none.
    pub fn unchanged_since(self, revision: i64) -> Value {
        self.with("target", "MOD").with("result", "LESS").with("mod_revision", revision + 1).0
    }

    /// Holds if the key is still as it was at `revision`. Revision 0 says that it is missing.
    pub fn still_at(self, revision: i64) -> Value {
        self.with("target", "MOD").with("result", "EQUAL").with("mod_revision", revision).0
    }

    pub fn exist(self) -> Value {
        self.with("target", "MOD").with("result", "GREATER").with("mod_revision", 0).0
    }

    pub fn delete(self) -> Value {
        json!({ "request_delete_range": self.0 })
    }
}

/// With a `lease` other than 0, the key goes when that ends.
pub(super) fn put(key: &str, value: impl AsRef<[u8]>, lease: i64) -> Value {
    json!({ "request_put": { "key": encode(key), "value": encode(value), "lease": lease.to_string() } })
}

pub(super) fn encode(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

/// etcd leaves out what is empty.
pub(super) fn decode(text: &Value) -> Option<Vec<u8>> {
    STANDARD.decode(text.as_str().unwrap_or_default()).ok()
}

/// etcd writes 64 bits as text, and leaves out a zero.
fn number(text: &Value) -> i64 {
    text.as_str().and_then(|text| text.parse().ok()).unwrap_or(0)
}

pub(super) struct Etcd {
    agent: Agent,
    endpoints: Vec<Endpoint>,
    /// The member that is called until it fails.
    current: AtomicUsize,
    login: Option<(String, String)>,
    token: Mutex<Option<String>>,
}

impl Etcd {
    /// It keeps up to `connections` open.
    pub fn new(config: &ClusterConfig, connections: usize) -> Result<Self, ClusterError> {
        let endpoints = config.endpoints()?;
        let agent = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections(connections)
            .max_idle_connections_per_host(connections)
            .tls_config(tls(config).map_err(ClusterError::Certificate)?);
        Ok(Self {
            agent: agent.build().into(),
            current: AtomicUsize::new(getrandom::u32().map_err(io::Error::from)? as usize % endpoints.len()),
            endpoints,
            login: config.login.clone(),
            token: Mutex::new(None),
        })
    }

    pub fn is_on_loopback(&self) -> bool {
        self.endpoints.iter().all(|endpoint| endpoint.is_loopback)
    }

    /// Tries one member. After a failure the next call tries another.
    fn call(&self, path: &str, body: &Value, timeout: Duration) -> io::Result<Value> {
        let index = self.current.load(Relaxed);
        let url = &self.endpoints[index].url;
        let result = self.token(url).and_then(|token| self.post(url, path, (body, token), timeout));
        result.map_err(|cause| {
            _ = self.current.compare_exchange(index, (index + 1) % self.endpoints.len(), Relaxed, Relaxed);
            io::Error::other(format!("etcd at {url}: {cause}"))
        })
    }

    fn token(&self, url: &str) -> io::Result<Option<String>> {
        let Some((name, password)) = &self.login else { return Ok(None) };
        let cached = || self.token.lock().unwrap_or_else(PoisonError::into_inner);
        if cached().is_none() {
            let answer = self.post(
                url,
                "auth/authenticate",
                (&json!({ "name": name, "password": password }), None),
                TIMEOUT,
            )?;
            *cached() = answer["token"].as_str().map(String::from);
        }
        Ok(cached().clone())
    }

    fn post(
        &self,
        url: &str,
        path: &str,
        (body, token): (&Value, Option<String>),
        timeout: Duration,
    ) -> io::Result<Value> {
        let (body, mut request) = (body.to_string(), self.agent.post(format!("{url}/v3/{path}")));
        if let Some(token) = token {
            request = request.header("Authorization", token);
        }
        let timeout = timeout + Duration::from_secs_f64(body.len() as f64 / BYTES_PER_SECOND);
        let request = request.config().timeout_global(Some(timeout)).build();
        let mut response = request.send(body).map_err(ureq::Error::into_io)?;
        let bytes = response
            .body_mut()
            .with_config()
            .limit(MAX_ANSWER_BYTES)
            .read_to_vec()
            .map_err(ureq::Error::into_io)?;
        let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if response.status().is_success() && answer.is_object() && answer["error"].is_null() {
            return Ok(answer);
        }
        // The token may have expired.
        *self.token.lock().unwrap_or_else(PoisonError::into_inner) = None;
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
        let message =
            answer["message"].as_str().or(answer["error"]["message"].as_str()).unwrap_or(text.trim());
        Err(io::Error::other(format!("{}: {message:?}", response.status())))
    }

    /// Reads up to `limit` keys in the order of their bytes, or with 0, all.
    pub fn range(&self, keys: Keys, limit: usize) -> io::Result<Range> {
        let answer = self.call("kv/range", &keys.with("limit", limit).0, TIMEOUT)?;
        let pair = |it: &Value| {
            Some(Pair {
                key: decode(&it["key"])?,
                value: decode(&it["value"])?,
                revision: number(&it["mod_revision"]),
            })
        };
        let pairs = answer["kvs"].as_array().into_iter().flatten().map(pair).collect::<Option<_>>();
        let pairs = pairs.ok_or_else(|| io::Error::other("etcd's answer is not in base64"))?;
        Ok(Range { pairs, has_more: answer["more"] == true, revision: number(&answer["header"]["revision"]) })
    }

    pub fn get(&self, key: &str) -> io::Result<Option<Pair>> {
        Ok(self.range(Keys::one(key), 0)?.pairs.pop())
    }

    /// Makes all `changes` at once if all `conditions` hold, and says whether they did.
    pub fn change(&self, conditions: &[Value], changes: &[Value]) -> io::Result<bool> {
        Ok(self.call("kv/txn", &json!({ "compare": conditions, "success": changes }), TIMEOUT)?["succeeded"]
            == true)
    }

    /// Gives a new lease, and the seconds that it lasts, which may be more than was asked for.
    pub fn grant(&self, seconds: u64) -> io::Result<(i64, u64)> {
        let answer = self.call("lease/grant", &json!({ "TTL": seconds }), TIMEOUT)?;
        Ok((number(&answer["ID"]), number(&answer["TTL"]).unsigned_abs()))
    }

    /// Gives the seconds that the lease now lasts. `None` if it had ended.
    pub fn renew(&self, lease: i64) -> io::Result<Option<u64>> {
        let answer = self.call("lease/keepalive", &json!({ "ID": lease.to_string() }), RENEWAL_TIMEOUT)?;
        Ok(u64::try_from(number(&answer["result"]["TTL"])).ok().filter(|&seconds| seconds > 0))
    }

    pub fn revoke(&self, lease: i64) -> io::Result<()> {
        self.call("lease/revoke", &json!({ "ID": lease.to_string() }), RENEWAL_TIMEOUT).map(drop)
    }
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const PROVIDER: Option<fn() -> CryptoProvider> = Some(rustls_graviola::default_provider);
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const PROVIDER: Option<fn() -> CryptoProvider> = None;

fn tls(config: &ClusterConfig) -> Result<TlsConfig, String> {
    let Some(ca_pem) = &config.ca_pem else { return Ok(TlsConfig::default()) };
    let provider = Arc::new(PROVIDER.ok_or("TLS to etcd needs an x86-64 or ARM64 processor")?());
    let read = |pem: &str, whose: &str| {
        let chain = CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<Vec<_>, _>>().ok();
        chain.filter(|chain| !chain.is_empty()).ok_or(format!("{whose} certificate is not in PEM"))
    };
    let for_ureq = |chain: &[CertificateDer<'_>]| {
        Vec::from_iter(chain.iter().map(|der| Certificate::from_der(der).to_owned()))
    };
    let roots = read(ca_pem, "the authority's")?;
    let mut tls = TlsConfig::builder().root_certs(RootCerts::new_with_certs(&for_ureq(&roots)));
    if let Some((chain, key)) = &config.identity_pem {
        let (chain, not_pem) =
            (read(chain, "the node's")?, "the key of the node's certificate is not in PEM, or is encrypted");
        // ureq would panic on a pair that does not match.
        let der = PrivateKeyDer::from_pem_slice(key.as_bytes()).map_err(|_| not_pem)?;
        rustls::sign::CertifiedKey::from_der(chain.clone(), der, &provider)
            .map_err(|cause| format!("the node's certificate does not go with its key: {cause}"))?;
        let key = PrivateKey::from_pem(key.as_bytes()).map_err(|_| not_pem)?;
        tls = tls.client_cert(Some(ClientCert::new_with_certs(&for_ureq(&chain), key)));
    }
    Ok(tls.unversioned_rustls_crypto_provider(provider).build())
}
