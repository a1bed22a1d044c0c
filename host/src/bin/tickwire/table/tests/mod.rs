//! Trace and input files, as people save them and as they spoil them.

mod track;

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::NamedTempFile;

use crate::table::{Source, TableError, read_inputs, read_trace};

/// Reads `content` from a file, whose path appears in messages as `FILE`.
fn read_named<T>(
    reader: impl Fn(Source<'_>) -> Result<T, TableError>,
    columns: &str,
    content: impl AsRef<[u8]>,
) -> Result<T, String> {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    let columns: Vec<_> = columns.split_terminator(',').map(String::from).collect();
    reader(Source { path: file.path(), columns: &columns })
        .map_err(|error| error.to_string().replace(file.path().to_str().unwrap(), "FILE"))
}

fn read<T>(reader: fn(Source<'_>) -> Result<T, TableError>, content: impl AsRef<[u8]>) -> Result<T, String> {
    read_named(reader, "", content)
}

fn trace_micros(content: impl AsRef<[u8]>) -> Result<Vec<(u128, u128)>, String> {
    Ok(read(read_trace, content)?.iter().map(|(sent, rtt)| (sent.as_micros(), rtt.as_micros())).collect())
}

#[track_caller]
fn assert_refused(result: Result<impl Debug, String>, expected: &str) {
    let message = result.unwrap_err();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn traces_read_the_same_however_they_are_saved() {
    let plain = "send_ms,rtt_ms\n0,34.5\n1250,20\n";
    let texts = [
        plain,
        "\u{feff}send_ms,rtt_ms\r\n0,34.5\r\n1250,20",
        "send_ms,rtt_ms\r0,34.5\r1250,20\r\x1a",
        "send_ms;rtt_ms\n0;34,5\n1.250;20\n",
        "send_ms\trtt_ms\n0\t34,500\n1 250,0\t20\n",
        "send_ms,rtt_ms\r\r\n0,34.5\r\r\n1250,20\r\r\n",
        "send_ms,rtt_ms\n1700000000000.25,34.5\n1700000001250.25,20\n",
        "# send_ms and rtt_ms of a phone\n# on a train\n# send_ms rtt_ms\n    0  34.500\n# lost\n 1250\t20 \n",
        "#send_ms rtt_ms\n0 34.5\n1250 20\n",
        "#\tsend_ms\trtt_ms\n0\t34.5\n1250\t20\n",
        "#,send_ms,rtt_ms\n1,0,34.5\n2,1250,20\n",
        "# send_ms,rtt_ms\n0.0e+00 3.45e+01\n1.25e+03 2.0e+01\n",
        "The send_ms and rtt_ms of a phone\nsend_ms,rtt_ms\n0,34.5\n1250,20\n",
        "sep=:\nsend_ms:rtt_ms\n0:34.5\n1250:20\n",
        " \"Send ms\" , RTT (ms)\n 0 , \"34.5\" \n\"1,250\",2e1\n",
        "Ping \"log; send_ms\nsend_ms, by hand\n\nsend_ms,rtt_ms,,\n,,,\n0,34.5,,\n\n \n1250,20\n",
        "rtt_ms,note,send_ms\n34.500,\"two,\nlines\",0\n20,5\" mast,1250\n",
    ];
    let mut files: Vec<Vec<u8>> = texts.map(Vec::from).into();
    files.push(b"Z\xfcrich\nsend_ms;rtt_ms\n0;34,5\n1250;20\n".into());
    files.push(format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect());
    files.push(format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_be_bytes).collect());
    for file in files {
        assert_eq!(
            trace_micros(&file),
            Ok(vec![(0, 34_500), (1_250_000, 20_000)]),
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn a_message_names_the_file_the_line_the_value_and_the_fix() {
    assert_eq!(
        trace_micros("Title\r\n\r\nsend_ms,rtt_ms,note\r\n9,1,\"a\r\nb\"\r\n\r\n\r\n8,1\r\n").unwrap_err(),
        r#"FILE, line 8: "8" in column "send_ms" is earlier than the time on line 4; sort the rows by send time"#
    );
}

#[test]
fn bad_trace_rows_are_refused() {
    for (rows, expected) in [
        ("", "line 1: no data rows"),
        ("0,12 ms", r#"line 2: "12 ms" in column "rtt_ms" is not a number"#),
        ("0,NaN", "is not a number"),
        ("0,1e999", "is not a number"),
        ("0,1.2.3", "is not a number"),
        ("0", r#""" in column "rtt_ms" is not a number"#),
        ("0,-1", "is negative"),
        ("0,600000\n0,600001", r#"line 3: "600001" in column "rtt_ms" is over the limit of 10 minutes"#),
        ("1,1\n2592000001,1\n2592000002,1", r#"line 4: "2592000002" in column "send_ms" is over the limit"#),
        ("1.7E+12,20\n1.7E+12,30", "the same send time"),
        ("0,1\r\r#N/A,1", r##"line 4: "#N/A""##),
        ("0,34,5", r#"line 2: "0,34,5" has more cells"#),
        ("0,\"1\n5,2\n", r#"line 2: "0,\"1\n5,2" opens a quote"#),
        ("0,\"1,234\"", "could mean 1.234 or 1234"),
        ("0,\x1b[2J", r#""\u{1b}[2J""#),
        (&format!("0,{}", "é".repeat(999)), &format!(": \"{}\"... in", "é".repeat(40))),
        (&"0".repeat(70_000), "line 2: the line is over the limit"),
    ] {
        assert_refused(trace_micros(format!("send_ms,rtt_ms\n{rows}")), expected);
    }
}

#[test]
fn bad_trace_files_are_refused() {
    for (file, expected) in [
        ("\n \n", "FILE: the file is empty"),
        ("0,34\n", r#"line 1: no column send_ms in "0,34""#),
        ("Title\nsend_ms,rtt_us\n0,1\n", "line 2: no column rtt_ms"),
        ("send_ms,rtt_ms,RTT_MS\n0,1,2\n", "two columns are named rtt_ms"),
        ("send_ms;rtt_ms\n0;1.234\n", "could mean 1.234 or 1234"),
        ("send_ms;rtt_ms\n0;1,5\n1;1.5\n2;1,234\n", "line 4: \"1,234\""),
        ("PK\x03\x04\x14\0", "not text"),
        ("send_ms n rtt_ms n2\n0 20 1\n", "one cell for each word"),
    ] {
        assert_refused(trace_micros(file), expected);
    }
}

#[test]
fn missing_and_huge_files_are_refused() {
    let file = NamedTempFile::new().unwrap();
    file.as_file().set_len((256 << 20) + 1).unwrap();
    let read = |path| read_trace(Source { path, columns: &[] }).map_err(|error| error.to_string());
    let missing = file.path().with_extension("missing");
    assert_refused(read(file.path()), "limit of 256 MiB");
    assert_refused(read(&missing), ".missing: cannot read");
}

#[test]
fn columns_with_other_names_are_read_once_the_user_names_them() {
    let expected = read(read_trace, "send_ms,rtt_ms\n0,34.5\n1250,20\n");
    for (columns, file) in [
        ("sent,delay(ms)", "delay(ms),sent\n34.5,0\n20,1250\n"),
        ("stamp_s,RTT [us]", "stamp_s,RTT [us]\n1700000000,34500\n1700000001.25,20000\n"),
    ] {
        assert_refused(read(read_trace, file), "--trace-columns");
        assert_eq!(read_named(read_trace, columns, file), expected, "{file}");
    }
    assert_refused(read_named(read_trace, "a", "a,b\n0,1\n"), "too few");
    assert_refused(read_named(read_trace, "a,c", "a,b\n0,1\n"), "no column c");

    let file = "frame,Ann,Bob\n0,0a,0b\n";
    assert_refused(read(read_inputs, file), "--input-columns");
    assert_eq!(read_named(read_inputs, "bob,ann", file), Ok(vec![vec![vec![0x0b], vec![0x0a]]]));
}

#[test]
fn inputs_read_the_same_however_they_are_saved() {
    let expected = vec![vec![vec![0x00, 0xff], vec![0x1e, 0x05]], vec![vec![0x00, 0x01], vec![0xab, 0xcd]]];
    for file in [
        "p0,p1\n00ff,1e05\n0001,abcd\n",
        "Match 3\nframe;P1;P0;ping;\n0;1E05;00FF;20;\n;;;;\n1;ABCD;0001;21;\n",
        "# p0 p1\n00ff 1e05\n0001 abcd\n",
        "p0,p1\n0x00ff,1e 05\n=\"0001\",'abcd\n",
    ] {
        assert_eq!(read(read_inputs, file).as_ref(), Ok(&expected), "{file}");
    }
    assert_eq!(read(read_inputs, "p0;\n07;\n"), Ok(vec![vec![vec![7]]]));
}

#[test]
fn bad_inputs_are_refused() {
    for (file, expected) in [
        ("p1,p2\n00,00", "no column p0"),
        ("p0,p2\n00,00", "no column p1"),
        ("p0,p1,p1\n00,00,00", "two columns are named p1"),
        ("p0,p1\n00ff,0", r#"line 2: "0" in column "p1" has an odd number"#),
        (
            "p0\n0010\n10",
            r#"line 3: "10" in column "p0" has 2 digits, but the first input, on line 2, has 4"#,
        ),
        ("p0;p1\n00;1,00E+05", "is scientific notation"),
        ("p0\n+1", "is not hex"),
        ("p0,p1\n00,", "is empty"),
    ] {
        assert_refused(read(read_inputs, file), expected);
    }
}

#[test]
fn input_limits_are_exact() {
    let file = |players, bytes| {
        let header: Vec<_> = (0..players).map(|player| format!("p{player}")).collect();
        format!("{}\n{}", header.join(","), vec!["5a".repeat(bytes); players].join(","))
    };
    assert_eq!(read(read_inputs, file(32, 64)), Ok(vec![vec![vec![0x5a; 64]; 32]]));
    assert_refused(read(read_inputs, file(33, 1)), "limit of 32");
    assert_refused(read(read_inputs, file(1, 65)), "limit of 64 bytes");
}

fn seeded() -> Config {
    Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_data_or_one_printable_line(
        file in "(sep=.\n)?(# )?(send_ms,rtt_ms,p0|p0;rtt_ms;send_ms|p0 send_ms rtt_ms)?\n[-#01e.,,;\" \n\r\t\0é\u{feff}]{0,30}",
    ) {
        for message in [read(read_trace, &file).err(), read(read_inputs, &file).err()].into_iter().flatten() {
            assert!(message.starts_with("FILE") && !message.contains(char::is_control), "{message:?}");
        }
    }
}
