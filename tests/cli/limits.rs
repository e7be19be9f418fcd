//! Past each limit comes a refusal or a marked cut, in bounded memory, and nobody holds others up.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use photofinish::model::TaskId;
use photofinish::protocol::screen::Input;
use photofinish::protocol::{Interest, Notice, Request, ToSupervisor, VERSION};
use photofinish::workers::process::socket;

use crate::support::{ONE_ROUND, Scratch, read, use_browser, write};
use crate::{GATE, RIGHT, framed, scratch};

const MAX_MEGABYTES: u64 = 200;

/// A client that has stated its version. It also keeps the supervisor from exiting.
fn connect(s: &Scratch) -> UnixStream {
    s.status();
    let mut line = socket::connect(&s.state_folder().join("socket")).unwrap();
    line.write_all(&VERSION.to_be_bytes()).unwrap();
    line.read_exact(&mut [0; 4]).unwrap();
    line
}

fn send(mut line: &UnixStream, message: &ToSupervisor) {
    line.write_all(&framed(message)).unwrap();
}

#[track_caller]
fn assert_small(s: &Scratch, after: &str) {
    let status = format!("/proc/{}/status", s.status()["supervisor"]["pid"]);
    let Ok(status) = std::fs::read_to_string(status) else { return };
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let megabytes = peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() * 1024 / 1_000_000;
    println!("the supervisor's peak after {after}: {megabytes} MB");
    assert!(megabytes < MAX_MEGABYTES);
}

/// The inputs are several times as large, and come from four routes at once.
fn is_thorough() -> bool {
    std::env::var_os("PHOTOFINISH_THOROUGH").is_some()
}

fn agents(name: &str) -> String {
    vec![name; if is_thorough() { 4 } else { 1 }].join(",")
}

#[test]
fn a_spec_and_a_message_are_refused() {
    let s = scratch(GATE, &[RIGHT]);
    let mut line = connect(&s);
    write(&s.path("spec.md"), &"a ".repeat(500_000));
    for _ in 0..if is_thorough() { 50 } else { 1 } {
        s.ok(&["add", "-f", "../spec.md"]);
    }
    write(&s.path("spec.md"), &"a ".repeat(500_001));
    s.run(&["add", "-f", "../spec.md"]).fails(2, "longer than 1000000 bytes");

    let _other = connect(&s);
    line.write_all(&((8_u32 << 20) + 1).to_be_bytes()).unwrap();
    assert_eq!(line.read(&mut [0]).unwrap(), 0, "it is dropped before any of it is read");
    assert_small(&s, "specs and a message");
}

#[test]
fn a_diff_is_cut_for_readers_and_refused_as_a_patch() {
    let files = if is_thorough() { 12 } else { 2 };
    let agent = format!(
        "echo 42 > answer.txt; for n in $(seq {files}); do yes \"$PHOTOFINISH_ROUTE $n $(seq -s ' ' 300)\" | head -c 17M > big$n; done
         printf %02097152d 0 > fits; printf %02097153d 0 > over
         dd if=/dev/zero of=huge bs=1 count=1 seek=600000000"
    );
    let critic = "cp $PHOTOFINISH_PROMPT_FILE $SCRATCH/prompt; printf 'DECISION: approve\nWHY: a\nEVIDENCE: b\nMISSING: c'";
    let s = scratch(
        &format!("{GATE}[[critics]]\nagent = 'critic'"),
        &[("big", &agent), ("critic", critic)],
    );
    let _line = connect(&s);
    s.wait(&s.start(&agents("big"), &[]));
    let prompt = read(&s.path("prompt"));
    assert!(prompt.len() < 500_000 && prompt.contains("[… the rest of the diff is cut …]"));
    s.run(&["diff", "1a"])
        .fails(1, "the patch is larger than 32 MiB\nhint: Write it with `git diff");
    let report = read(s.ok(&["report", "1"]).as_ref());
    let count = |words: &str| report.matches(words).count();
    // `fits` is drawn, with its one line cut, and `over` is not.
    let routes = agents("big").split(',').count();
    assert_eq!(count(&format!("{}…", "0".repeat(500))), routes);
    assert_eq!(count("too large to show, 2.0 MiB"), routes);
    assert!(report.contains("big1") && report.contains("huge"));
    assert_eq!(s.route("1a")["state"], "flagged");
    assert_small(&s, "a diff");
}

#[test]
fn a_log_is_cut_in_the_middle() {
    let floods = [
        "yes $(seq -s ' ' 300) | head -c 20M",
        "yes 'ok 1' | head -c 1G",
        "head -c 200M /dev/urandom",
    ];
    for flood in &floods[..if is_thorough() { 3 } else { 1 }] {
        let run =
            format!("[ $PHOTOFINISH_ROUTE = base ] && exit; echo first; {flood}; echo last; false");
        let settings = format!(
            "[[gates]]\nname = 'test'\nrun = '''{run}'''\n[limits]\nchecks = 4\n{ONE_ROUND}"
        );
        let s = scratch(&settings, &[("own", "echo $PHOTOFINISH_ROUTE > answer.txt")]);
        let _line = connect(&s);
        assert_eq!(s.wait(&s.start(&agents("own"), &[])), 1);
        let log = read(s.route("1a")["gates"][0]["log"].as_str().unwrap().as_ref());
        assert!(log.len() < (8 << 20) + 200 && log.contains(" bytes cut …]"));
        assert!(log.starts_with("first\n") && log.ends_with("last\n"));
        assert_small(&s, flood);
    }
}

#[test]
fn an_overlong_report_approves_nothing() {
    let size = if is_thorough() { "500M" } else { "1100K" };
    let critic = format!(
        "printf 'DECISION: approve\nWHY: a\nEVIDENCE: b\nMISSING: c\n'; yes more words | head -c {size}"
    );
    let junit = "yes '<testcase/>' | head -c 17M > out.xml";
    let settings = format!(
        "[[gates]]\nname = 'test'\nrun = '''{junit}'''\njunit = 'out.xml'\n[[critics]]\nagent = 'critic'"
    );
    let s =
        scratch(&settings, &[("own", "echo $PHOTOFINISH_ROUTE > answer.txt"), ("critic", &critic)]);
    s.write(".gitignore", "out.xml");
    s.commit("Ignore the results");
    let _line = connect(&s);
    assert_eq!(s.wait(&s.start(&agents("own"), &[])), 1);
    let route = s.route("1a");
    assert_eq!(
        (&route["critics"][0]["decision"], &route["critics"][0]["why"]),
        (&"unreadable".into(), &"it is longer than 1 MiB".into())
    );
    assert!(
        read(route["gates"][0]["log"].as_str().unwrap().as_ref())
            .contains("out.xml has more than 16 MiB")
    );
    assert_small(&s, "reports");
}

/// Black, so that the file is small however much memory its pixels take.
fn write_png(path: &Path, width: u32, height: u32) {
    let mut encoder = png::Encoder::new(std::fs::File::create(path).unwrap(), width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    let pixels = vec![0; width as usize * height as usize * 4];
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
}

#[test]
fn an_image_is_refused() {
    let run = "cp $SCRATCH/$(cat answer.txt).png $PHOTOFINISH_SHOTS_DIR";
    let choose =
        ["wide", "heavy", "41"].map(|name| (name, format!("echo {name} > answer.txt; touch new")));
    let agents = Vec::from_iter(choose.iter().map(|(name, script)| (*name, script.as_str())));
    let s = scratch(&format!("[shots]\nrun = '{run}'\n{ONE_ROUND}"), &agents);
    write_png(&s.path("41.png"), 8192, if is_thorough() { 8192 } else { 1 });
    write_png(&s.path("wide.png"), 8193, 1);
    std::fs::File::create(s.path("heavy.png")).unwrap().set_len((32 << 20) + 1).unwrap();
    let _line = connect(&s);
    assert_eq!(s.wait(&s.start("wide,heavy,41", &[])), 0);
    for (route, cause) in [("1a", "8193x1"), ("1b", "larger than 32 MiB")] {
        assert!(
            s.route(route)["camera_error"].as_str().unwrap().contains(cause),
            "{}",
            s.route(route)
        );
    }
    assert_small(&s, "images");
}

#[test]
fn a_report_leaves_out_the_image_that_would_overfill_it() {
    let s = scratch(
        "[shots]\nrun = 'cp $SCRATCH/$(cat answer.txt).png $PHOTOFINISH_SHOTS_DIR/page.png'",
        &[RIGHT],
    );
    // Padded, since so many real pixels are slow to decode in a debug build.
    for (name, bytes) in [("41.png", (16 << 20) + 1), ("42.png", 32 << 20)] {
        write_png(&s.path(name), 30, 20);
        std::fs::File::options().write(true).open(s.path(name)).unwrap().set_len(bytes).unwrap();
    }
    let _line = connect(&s);
    assert_eq!(s.wait(&s.start("right", &[])), 0);
    let report = read(s.ok(&["report", "1"]).as_ref());
    let counts = ["data:image/png", "left out, since the report is full"];
    assert_eq!(counts.map(|words| report.matches(words).count()), [1, 1]);

    // The same image twice takes its room once.
    std::fs::copy(s.path("42.png"), s.path("41.png")).unwrap();
    s.ok(&["check", "1a"]);
    assert_eq!(s.wait("1"), 0);
    let report = read(s.ok(&["report", "1"]).as_ref());
    assert_eq!(counts.map(|words| report.matches(words).count()), [1, 0]);
    assert_small(&s, "a full report");
}

#[test]
fn a_screenshot_of_noise_is_refused() {
    let page = "<body style='margin: 0'><canvas id=noise width=1600 height=8192></canvas><script>
        const pen = noise.getContext('2d'), band = pen.createImageData(1600, 8);
        for (let y = 0; y < 8192; y += 8) {
            crypto.getRandomValues(band.data);
            for (let at = 3; at < band.data.length; at += 4) band.data[at] = 255;
            pen.putImageData(band, 0, y);
        }</script>";
    let pages = if is_thorough() { "['/?1', '/?2', '/?3', '/?4']" } else { "['/']" };
    let shots =
        format!("[shots]\ndir = '.'\nviewports = ['1600x1000']\npages = {pages}\n{ONE_ROUND}");
    let mut s = scratch(&shots, &[("noisy", "cp $SCRATCH/noise.html index.html")]);
    if !use_browser(&mut s) {
        return;
    }
    write(&s.path("noise.html"), page);
    s.write("index.html", "<h1>Quiet</h1>");
    s.commit("Add a page");
    let _line = connect(&s);
    assert_eq!(s.wait(&s.start("noisy", &[])), 1);
    let route = s.route("1a");
    assert_small(&s, "screenshots");
    assert!(route["camera_error"].as_str().unwrap().contains("larger than 32 MiB"), "{route}");
}

#[test]
fn neither_a_client_nor_an_agent_that_stops_reading_holds_anybody_up() {
    // It asks its terminal question after question, and reads no answer.
    let deaf = r"stty raw -echo; seq 100000 > long.txt; yes | head -n 20000 | sed 's/.*/\x1b[6n\x1b[c/'; echo > $SCRATCH/asked; exec sleep 600";
    let s = scratch(GATE, &[("deaf", deaf), RIGHT]);
    let stalled = connect(&s);
    s.start("deaf", &[]);
    s.until_file("asked");
    let route = "1a".parse().unwrap();
    let terminals = [(route, None)].into();
    let interest = Interest {
        list: true,
        task: Some(TaskId(1)),
        terminals,
        diffs: vec![route],
        ..Interest::default()
    };
    let typist = connect(&s);
    for _ in 0..4 {
        send(
            &typist,
            &ToSupervisor::Notice(Notice::Input(route, Input::Paste("a".repeat(1 << 20)))),
        );
    }
    // Each needs the route's lock, and one answer is more than the socket holds.
    for number in 0..8 {
        send(&stalled, &ToSupervisor::Call(number, Box::new(Request::Patch(route, None))));
    }
    send(&stalled, &ToSupervisor::Notice(Notice::Watch(interest)));

    assert_eq!(s.wait(&s.start("right", &[])), 0);
    let killing = std::thread::scope(|scope| {
        let kill = scope.spawn(|| s.ok(&["kill", "1a"]));
        let began = std::time::Instant::now();
        while !kill.is_finished() && began.elapsed() < crate::support::DEADLINE {
            std::thread::sleep(std::time::Duration::from_millis(25));
        }
        let in_time = kill.is_finished();
        drop(stalled);
        in_time
    });
    assert!(killing && s.ok(&["diff", "1a"]).contains("+100000"));
    assert_small(&s, "a stalled client");
}

#[test]
fn an_export_that_fits_no_message_is_refused_and_writes_nothing() {
    use photofinish::workers::pty::{TapeEntry, TapeEvent};

    let s = scratch(GATE, &[RIGHT]);
    s.wait(&s.start("right", &[]));
    // Each of these bytes takes six in JSON.
    let output = vec![1; (6 << 20) + 1];
    let entry = TapeEntry { time: 0, event: TapeEvent::Output(output.as_slice().into()) };
    let entry = postcard::to_vec(&entry).unwrap();
    let length = u32::try_from(entry.len()).unwrap().to_le_bytes();
    let tape = s.state_folder().join("terminals/1a.previous");
    std::fs::write(&tape, [&b"photofinish tape 1\n"[..], &length, &entry].concat()).unwrap();
    s.run(&["export", "1a", "-o", "../cast"]).fails(1, "the recording is larger than 36 MiB");
    assert!(!s.path("cast").exists());
    std::fs::remove_file(tape).unwrap();
    s.ok(&["export", "1a", "-o", "../cast"]);
}
