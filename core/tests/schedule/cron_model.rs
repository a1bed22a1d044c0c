//! Cron against a search of every day and second.

use tickwire::math::Rng;
use tickwire::schedule::Cron;

/// Every `[year, month, day, weekday]` from 1 January 1970 to the end of 2199.
fn calendar() -> Vec<[u32; 4]> {
    let mut dates = Vec::new();
    for year in 1970..2200 {
        let february = if year % 4 == 0 && year != 2100 { 29 } else { 28 };
        for (month, days) in (1..).zip([31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
            for day in 1..=days {
                dates.push([year, month, day, (dates.len() as u32 + 4) % 7]);
            }
        }
    }
    dates
}

/// A random field, and the values that it stands for.
fn field(rng: &mut Rng, least: u32, greatest: u32, stars: bool) -> (String, Vec<u32>) {
    let (mut items, mut values) = (Vec::new(), Vec::new());
    for _ in 0..=rng.below(3) {
        let a = least + rng.below(greatest - least + 1);
        let b = a + rng.below(greatest - a + 1);
        let step = 1 + rng.below(greatest - least);
        let (item, first, last, step) = match rng.below(if stars { 7 } else { 5 }) {
            0 | 1 => (format!("{a}"), a, a, 1),
            2 => (format!("{a}-{b}"), a, b, 1),
            3 => (format!("{a}/{step}"), a, greatest, step),
            4 => (format!("{a}-{b}/{step}"), a, b, step),
            5 => (format!("*/{step}"), least, greatest, step),
            _ => ("*".into(), least, greatest, 1),
        };
        items.push(item);
        values.extend((first..=last).step_by(step as usize));
    }
    (items.join(","), values)
}

#[test]
#[ignore = "long; run .ci/long"]
fn random_expressions_agree_with_brute_force() {
    let dates = calendar();
    let mut rng = Rng::new(1);
    for _ in 0..1500 {
        let [second, minute, hour, day, month, weekday] =
            [(0, 59), (0, 59), (0, 23), (1, 31), (1, 12), (0, 6)]
                .map(|(least, greatest)| field(&mut rng, least, greatest, true));
        let year = field(&mut rng, 1970, 2199, false);
        let year_first = rng.below(3) == 0;
        let fields = match year_first {
            true => [&year, &month, &day, &hour, &minute, &second],
            false => [&second, &minute, &hour, &day, &month, &weekday],
        };
        let expression = fields.map(|field| field.0.as_str()).join(" ");
        let offset = rng.range(-1439..1440);
        let cron = Cron::parse(&expression).unwrap().with_utc_offset(offset).unwrap();

        let days = (0..).zip(&dates).filter(|(_, [y, m, d, w])| {
            month.1.contains(m)
                && day.1.contains(d)
                && if year_first { year.1.contains(y) } else { weekday.1.contains(w) }
        });
        let unix_ms = |day: i64, time: u32| (day * 86_400 + i64::from(time) - i64::from(offset) * 60) * 1000;
        let times: Vec<u32> = (0..86_400)
            .filter(|t| {
                hour.1.contains(&(t / 3600))
                    && minute.1.contains(&(t / 60 % 60))
                    && second.1.contains(&(t % 60))
            })
            .collect();
        let mut from = 86_400_000 + i64::from(rng.next_u32()) * 1000 + i64::from(rng.below(1000));
        for _ in 0..6 {
            let expected = (days.clone().filter(|&(day, _)| unix_ms(day, 86_400) > from))
                .flat_map(|(day, _)| times.iter().map(move |&time| unix_ms(day, time)))
                .find(|&time| time > from);
            let found = cron.next_after(from as u64).map(|time| time as i64);
            let found = found.filter(|&time| time < unix_ms(dates.len() as i64, 0));
            assert_eq!(found, expected, "{expression} at {offset} from {from}");
            from = found.unwrap_or(from) + [-1, 0, 0, 59_000, 3_599_000, 40_000_000][rng.below(6) as usize];
        }
    }
}

#[test]
fn junk_is_refused_or_gives_a_later_time() {
    let pieces: Vec<_> =
        "*|*|*|*|1|2|7|0|31|2030|9999|99999999999|/|-|,|sun|FEB|?|é|😀|\0| ".split('|').collect();
    let mut rng = Rng::new(2);
    let mut accepted = 0;
    for _ in 0..100_000 {
        let mut fields = [(); 6].map(|()| String::from("*"));
        for _ in 0..=rng.below(3) {
            let junk = (0..=rng.below(4)).map(|_| pieces[rng.below(pieces.len() as u32) as usize]).collect();
            fields[rng.below(6) as usize] = junk;
        }
        let from = (u64::from(rng.next_u32()) << 32) >> rng.below(64);
        match Cron::parse(&fields.join(" ")) {
            Ok(cron) => {
                accepted += 1;
                assert!(
                    cron.next_after(from).is_none_or(|next| next > from && next % 1000 == 0),
                    "{fields:?}"
                );
            }
            Err(error) => assert!(error.to_string().contains("field"), "{fields:?}"),
        }
    }
    assert!((1000..99_000).contains(&accepted), "{accepted}");
}
