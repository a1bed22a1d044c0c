//! tickwire's side of each comparison.

mod action;
mod frame_sync;
mod pomelo;
mod reckon;
mod relay;
mod replicas;
mod replication;
mod schedule;
mod seek;
mod sim;
mod sweep;
mod tracer;

use tickwire::net::Security;
use tickwire_bench::arguments::{Arguments, refuse};

fn main() {
    let mut arguments = Arguments::of_process();
    match arguments.required::<String>("WORK").as_str() {
        "action" => action::run(&mut arguments),
        "frame-sync" => frame_sync::run(&mut arguments, Security::Plain),
        "frame-sync-encrypted" => frame_sync::run(&mut arguments, Security::Encrypted),
        "pomelo" => pomelo::run(&mut arguments),
        "reckon" => reckon::run(&mut arguments),
        "relay" => relay::run(&mut arguments),
        "replicas" => replicas::run(&mut arguments),
        "replication" => replication::run(&mut arguments),
        "seek" => seek::run(&mut arguments),
        "schedule" => schedule::run(&mut arguments),
        "binary-heap" => schedule::run_binary_heap(&mut arguments),
        "sim" => sim::run(&mut arguments),
        "sweep" => tickwire_bench::sweep::run(&mut arguments, sweep::play),
        "tracer" => tracer::run(&mut arguments),
        "pile" => tracer::run_pile(&mut arguments),
        other => refuse(&format!("there is no work called {other:?}")),
    }
}
