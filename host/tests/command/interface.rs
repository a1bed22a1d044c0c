//! Holds every name that a script may depend on to `interface.txt`.

#[path = "../../src/bin/tickwire/names.rs"]
mod names;

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;
use tickwire::frame_sync::{EndReason, LeaveReason, Mode, Refusal, Setting};
use tickwire_host::relay::{CloseReason, Limit};

use crate::{Relay, Shell};

const PINNED: &str = include_str!("interface.txt");

/// The indented lines under a heading of `--help`.
fn section<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    let lines = help.lines().skip_while(move |line| !line.starts_with(heading)).skip(1);
    lines.map_while(|line| line.strip_prefix("  "))
}

/// Each flag and argument, with its default and its choices.
fn flags(command: &str, help: &str) -> Vec<String> {
    let mut entries = Vec::<String>::new();
    for line in help.lines().filter(|line| line.starts_with("  ")) {
        match entries.last_mut().filter(|_| line.starts_with("       ")) {
            Some(entry) => *entry += &format!("  {}", line.trim()),
            None => entries.push(line.trim().into()),
        }
    }
    let mut items = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.starts_with("-h,")) {
        let (usage, text) = entry.split_once("  ").unwrap();
        let (flag, text) = (usage.split(' ').next().unwrap(), text.replace("  ", " "));
        let note = |label| Some(text.split_once(label)?.1.split_once(']')?.0);
        items.push(format!("{command} flag {usage}"));
        // A default of several words is an explanation.
        items.extend(
            note("[default: ")
                .filter(|it| !it.contains(' '))
                .map(|it| format!("{command} default {flag} {it}")),
        );
        let choices = note("[possible values: ").into_iter().flat_map(|list| list.split(", "));
        items.extend(choices.map(|choice| format!("{command} choice {flag} {choice}")));
    }
    items
}

fn commands(help: &str) -> impl Iterator<Item = &str> {
    let names = section(help, "Commands").filter_map(|line| line.split(' ').next());
    names.filter(|name| !["", "help"].contains(name))
}

/// The flags of a command, or those of its subcommands, which are named as `token/mint`.
fn flags_below(command: &str, help: &dyn Fn(&str) -> String) -> Vec<String> {
    let own = help(&format!("{} -h", command.replace('/', " ")));
    let below: Vec<_> =
        commands(&own).flat_map(|name| flags_below(&format!("{command}/{name}"), help)).collect();
    if below.is_empty() { flags(command, &own) } else { below }
}

/// The path and the type of each value that is not null.
fn keys(path: &str, value: &Value) -> Vec<String> {
    let kind = match value {
        _ if path.ends_with(".json") => "any",
        Value::Null => return Vec::new(),
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(items) => {
            return items.iter().flat_map(|item| keys(&format!("{path}[]"), item)).collect();
        }
        Value::Object(fields) => {
            return fields.iter().flat_map(|(key, field)| keys(&format!("{path}.{key}"), field)).collect();
        }
    };
    vec![format!("{path} {kind}")]
}

/// From runs that leave no key null between them.
fn reports(shell: &Shell) -> Vec<String> {
    shell.write("track.csv", "t_ms,x,y\n0,0,0\n1000,3,4\n");
    // A handshake, a request by name, a notify by code, and a message that is cut short.
    shell.write("packages", "01000002 7b7d  04000009 0001 04 70696e67 7b7d  04000003 03 0001  04000001 00");
    let mut inspect = shell.command("inspect --json");
    let inspected = inspect.stdin(std::fs::File::open(shell.path("packages")).unwrap()).output().unwrap();
    let sim = shell.json("sim --frames 50 --radio --kill-host 20 --record whole.tkw");
    shell.write("cut.tkw", shell.read("whole.tkw").split_last().unwrap().1);
    shell.run("token new-key key").exits(0, "");
    let reports = [
        ("token/mint", shell.json("token mint --token-key-file key --room a --player b")),
        ("sim", sim),
        ("replay", shell.json("replay whole.tkw")),
        ("replay", shell.json("replay cut.tkw")),
        ("reckon", shell.json("reckon track.csv")),
        ("cron", shell.json("cron *\t*\t*\t*\t*\t*")),
        ("inspect", serde_json::from_slice(&inspected.stdout).unwrap()),
    ];
    reports.iter().flat_map(|(command, report)| keys(&format!("{command} key "), report)).collect()
}

fn events(help: &str) -> Vec<String> {
    let mut items = Vec::new();
    for row in section(help, "Events") {
        let mut words = row.split_whitespace();
        let event = words.next().unwrap();
        items.push(format!("relay event {event}"));
        items.extend(words.map(|key| format!("relay event {event} .{key}")));
    }
    items
}

fn words() -> Vec<String> {
    use {EndReason as E, LeaveReason as L, Limit as M, Refusal as R};
    let (setting, limit) = (Setting::Seats, 1);
    let with_values = [R::Differs { setting, room: limit }, R::OverLimit { setting, limit }, R::Ticket(1)];
    let plain = [R::Key, R::RoomFull, R::RelayFull, R::Started, R::Ended, R::Expired, R::NoSuchRoom];
    let of_security = [R::Security, R::Token, R::TokenExpired, R::TokenRoom];
    let of_clusters = [R::Elsewhere, R::Unavailable];
    let lists: [(_, &[_]); _] = [
        ("open .mode", &[Mode::Arena, Mode::Match].map(names::mode)),
        (
            "leave .reason",
            &[L::Quit, L::TimedOut, L::Kicked, L::Replaced, L::TooSlow, L::Misbehaved].map(names::leave),
        ),
        ("end .reason", &[E::Finished, E::Abandoned, E::LogFull, E::Desync].map(names::end)),
        ("refuse .reason", &with_values.map(names::refusal)),
        ("refuse .reason", &of_security.map(names::refusal)),
        ("refuse .reason", &plain.map(names::refusal)),
        ("refuse .reason", &of_clusters.map(names::refusal)),
        ("close .reason", &[names::close(CloseReason::Moved)]),
        (
            "refuse .limit",
            &[M::Rooms, M::Memory, M::StateBytes, M::Spectators, M::PerIp, M::SystemMemory].map(names::limit),
        ),
        ("refuse .limit", &[names::limit(M::MemoryPerIp)]),
        (
            "close .reason",
            &[CloseReason::Finished, CloseReason::Idle, CloseReason::Stopped, CloseReason::Evicted]
                .map(names::close),
        ),
    ];
    lists
        .iter()
        .flat_map(|(key, words)| words.iter().map(move |word| format!("relay word {key} {word}")))
        .collect()
}

/// Each metric with its type and its labels, and the keys that every event has.
fn from_a_relay(shell: &Shell) -> Vec<String> {
    let relay = Relay::start(shell.command("relay --udp 127.0.0.1:0 --metrics 127.0.0.1:0 --json"));
    let listening: Value = serde_json::from_str(&relay.first_line).unwrap();
    let (mut stream, mut page) =
        (TcpStream::connect(listening["metrics"].as_str().unwrap()).unwrap(), String::new());
    stream.write_all(b"GET /metrics HTTP/1.1\r\n\r\n").unwrap();
    stream.read_to_string(&mut page).unwrap();
    let labelled =
        page.lines().filter(|line| line.contains("{reason=")).filter_map(|line| line.split(' ').next());
    let metrics = page.lines().filter_map(|line| line.strip_prefix("# TYPE ")).chain(labelled);
    metrics.map(|metric| format!("relay metric {metric}")).chain(keys("relay key ", &listening)).collect()
}

fn todays_names() -> BTreeSet<String> {
    let shell = Shell::new();
    let help = |line: &str| shell.run(line).exits(0, "").text().to_owned();
    let overview = help("--help");
    let statuses = overview.lines().filter(|line| line.starts_with("Exit status")).map(String::from);
    let flags = commands(&overview).flat_map(|command| flags_below(command, &help));
    let others = [reports(&shell), events(&help("relay --help")), words(), from_a_relay(&shell)];
    statuses.chain(flags).chain(others.into_iter().flatten()).collect()
}

fn pinned() -> impl Iterator<Item = &'static str> {
    PINNED.lines().filter(|line| !line.starts_with('#'))
}

#[test]
fn no_name_has_gone_or_changed_and_each_new_one_is_pinned() {
    let (today, pinned) = (todays_names(), pinned().map(String::from).collect::<BTreeSet<_>>());
    let lines =
        |these: &BTreeSet<_>, but| these.difference(but).map(|it| format!("{it}\n")).collect::<String>();
    let (gone, new) = (lines(&pinned, &today), lines(&today, &pinned));
    assert!(
        gone.is_empty(),
        "These are gone or changed. Put them back, or give the upgrade step in CHANGELOG.md:\n{gone}"
    );
    assert!(new.is_empty(), "These are new. Add them to host/tests/command/interface.txt:\n{new}");
}

#[test]
fn the_manual_has_every_name() {
    let manual = crate::page("command-line.md") + &crate::page("hosting.md") + &crate::page("cluster.md");
    let words = |text: &'_ str| {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it));
        words.map(|word| word.trim_start_matches("tickwire_").to_owned()).collect::<BTreeSet<_>>()
    };
    let known = words(&manual);
    for item in pinned().filter(|item| !item.contains(" default ") && !item.starts_with("Exit")) {
        let name = item.split(' ').skip(2).filter(|part| !part.contains('<'));
        let name =
            name.filter(|part| !["any", "boolean", "number", "string", "counter", "gauge"].contains(part));
        for word in words(&name.collect::<Vec<_>>().join(" ")) {
            assert!(known.contains(&word), "the manual does not have {word:?}, of: {item}");
        }
    }
}
