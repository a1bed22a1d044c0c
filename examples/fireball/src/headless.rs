//! Bots with no screen: a match on virtual time, or a server or a client on real time.

use std::io::{Write, stdout};

use kit::error::Result;
use kit::signals::Signals;
use kit::timers::Timers;
use serde_json::{Value, json};
use tickwire::time::Instant;

use crate::cli::Args;
use crate::party::Party;
use crate::rules::NAMES;
use crate::wires::POLL_PERIOD;

const LONGEST_ROUND_SECONDS: u64 = 600;

pub fn run(args: &Args) -> Result {
    let signals = Signals::watch()?;
    let mut party = if args.is_alone() { Party::imaginary(args)? } else { Party::real(args)? };
    for _ in 0..args.bots() + u8::from(args.listen.is_none()) {
        party.add_player(args, true)?;
    }
    if args.listen.is_some() {
        let key = party.server_key.map(|key| key.to_string());
        print(args, &json!({ "listening": party.server_address(), "public_key": key }))?;
    }
    let timers = if args.is_alone() { None } else { Some(Timers::start()?) };
    let mut now = Instant::ZERO;
    let mut step = |party: &mut Party| {
        now += POLL_PERIOD;
        if let Some(timers) = &timers {
            std::thread::sleep((now - timers.now()).into());
            now = timers.now();
        }
        party.update(now).map(|()| now)
    };

    // The bot match ends with its first round, unless it is told how long to last.
    let is_one_round = args.is_alone() && args.seconds.is_none();
    let end = args
        .seconds
        .or(is_one_round.then_some(LONGEST_ROUND_SECONDS))
        .map_or(Instant::MAX, Instant::from_secs);
    let has_winner =
        |party: &Party| party.server().is_some_and(|server| server.referee.tally.winner.is_some());
    while step(&mut party)? < end && !signals.ask_to_quit() && !(is_one_round && has_winner(&party)) {
        party.check()?;
    }
    let mut result = result(&party);
    result["seconds"] = (step(&mut party)?.as_millis() / 1000).into();
    party.leave();
    while !party.has_left() {
        step(&mut party)?;
    }
    print(args, &result)
}

/// The server's tally if it is here, and what the first player saw and spent.
fn result(party: &Party) -> Value {
    let mut result = json!({});
    if let Some(tally) = party.server().map(|server| server.referee.tally) {
        let points: Value = NAMES.into_iter().zip(tally.points).filter(|&(_, points)| points > 0).collect();
        result = json!({
            "casts": tally.casts,
            "clashes": tally.clashes,
            "falls": tally.falls,
            "hits": tally.hits,
            "points": points,
            "refusals": tally.refusals,
            "winner": tally.winner.map(|winner| NAMES[winner.index()]),
        });
    }
    if let Some(client) = party.players.first().map(|player| &player.client) {
        result["wizards"] = client.figures().count().into();
        result["ping_ms"] = client.actions.clock().round_trip().as_millis().into();
        result["bytes_up"] = client.actions.traffic().bytes_sent.into();
        result["bytes_down"] = client.actions.traffic().bytes_received.into();
    }
    result
}

fn print(args: &Args, object: &Value) -> Result {
    if args.json {
        return Ok(writeln!(stdout(), "{object}")?);
    }
    for (name, value) in object.as_object().into_iter().flatten() {
        let text = value.to_string().replace(['"', '{', '}'], "").replace(',', ", ").replace("null", "none");
        let text = if value.is_object() { text.replace(':', " ") } else { text };
        writeln!(stdout(), "{:<11}{text}", name.replace('_', " "))?;
    }
    Ok(())
}
