//! Bots with no screen: a match on virtual time, or a server or a client on real time.

use std::io::{Write, stdout};

use serde_json::{Value, json};
use terminal_ui::error::Result;
use terminal_ui::signals::Signals;
use terminal_ui::timers::Timers;
use tickwire::state_sync::replication::Client;
use tickwire::time::Instant;
use tickwire_host::udp::resolve;

use crate::cli::Args;
use crate::party::{POLL_PERIOD, Party};
use crate::referee::Referee;
use crate::rules::{CARD, NAMES};
use crate::simulation::Simulation;

const LONGEST_ROUND_SECONDS: u64 = 600;

pub fn run(args: &Args) -> Result {
    let signals = Signals::watch()?;
    let result = if args.is_alone() { simulate(args, &signals) } else { play(args, &signals) }?;
    print(args, &result)
}

/// The match ends with its first round, unless it is told how long to last.
fn simulate(args: &Args, signals: &Signals) -> Result<Value> {
    let mut game = Simulation::new(args)?;
    (0..=args.bots()).try_for_each(|_| game.add_bot(args))?;
    let end = Instant::from_secs(args.seconds.unwrap_or(LONGEST_ROUND_SECONDS));
    while game.now < end
        && !signals.ask_to_quit()
        && (args.seconds.is_some() || game.referee.tally.winner.is_none())
    {
        game.step()?;
    }
    Ok(result(game.now, Some(&game.referee), Some(&game.players[0].0)))
}

fn play(args: &Args, signals: &Signals) -> Result<Value> {
    let mut party = Party::new(args, args.bots() + u8::from(args.listen.is_none()))?;
    if let Some((server, _)) = &party.server {
        let (address, key) = (resolve(&server.local_addr().to_string())?, server.actions().public_key());
        print(args, &json!({ "listening": address, "public_key": key.to_string() }))?;
    }
    let (timers, end) = (Timers::start()?, args.seconds.map_or(Instant::MAX, Instant::from_secs));
    while timers.now() < end && !signals.ask_to_quit() {
        party.update(timers.now())?;
        std::thread::sleep(POLL_PERIOD.into());
    }
    let (referee, client) = (party.server.as_ref().map(|it| &it.1), party.players.first().map(|it| &*it.0));
    let result = result(timers.now(), referee, client);
    party.leave();
    Ok(result)
}

/// The server's tally if it is here, and what the first player saw and spent.
fn result(now: Instant, referee: Option<&Referee>, client: Option<&Client<'_>>) -> Value {
    let mut result = json!({});
    if let Some(tally) = referee.map(|referee| referee.tally) {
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
    if let Some(client) = client {
        result["wizards"] = client.objects(now).filter(|it| it.kind == CARD).count().into();
        result["ping_ms"] = client.actions().clock().round_trip().as_millis().into();
        result["bytes_up"] = client.actions().traffic().bytes_sent.into();
        result["bytes_down"] = client.actions().traffic().bytes_received.into();
    }
    result["seconds"] = (now.as_millis() / 1000).into();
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
