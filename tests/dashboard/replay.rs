//! Recordings: what an export holds and hides, and a replay with no repository.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde_json::Value;

use crate::screens::{LARGE, SMALL};
use crate::support::{Scratch, read};
use crate::window::Window;

const SECRET: &str = "made-up-tulip-4711";
/// Prints the secret in two writes and two colours, and puts it into its change.
const LEAKY: &str = r#"printf 'the key is made-up-\033[1m'; sleep 0.1; printf 'tulip-4711\033[m, café\n'
echo "42 $API_KEY" > answer.txt"#;

fn recorded(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings").join(name)
}

fn unpacked(path: &Path) -> String {
    let mut text = String::new();
    GzDecoder::new(std::fs::File::open(path).unwrap()).read_to_string(&mut text).unwrap();
    text
}

fn pack(path: &Path, text: &str) {
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(text.as_bytes()).unwrap();
    std::fs::write(path, packed.finish().unwrap()).unwrap();
}

/// A scratch folder in which there is no repository.
fn elsewhere() -> Scratch {
    let scratch = Scratch::new();
    std::fs::remove_dir_all(scratch.repo.join(".git")).unwrap();
    scratch
}

#[test]
fn an_export_hides_secrets_and_its_replay_needs_no_repository_and_runs_nothing() {
    let mut s = Scratch::new();
    s.env.insert("API_KEY".into(), SECRET.into());
    let gate =
        "[[gates]]\nname = 'test'\nrun = 'echo >> $SCRATCH/gated; echo found $(cat answer.txt)'";
    s.configure(gate, &[("leaky", LEAKY)]);
    s.wait(&s.start("leaky", &[]));
    s.ok(&["stop"]);
    let file = PathBuf::from(s.ok(&["export", "1", "-o", s.path("task").to_str().unwrap()]));
    let text = unpacked(&file);
    assert!(
        !text.contains("tulip") && !text.contains(s.state_folder().to_str().unwrap()),
        "{text}"
    );

    let cast = s.ok(&["export", "1a", "-o", "-"]);
    let lines =
        Vec::from_iter(cast.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let printed =
        String::from_iter(lines.iter().filter(|it| it[1] == "o").map(|it| it[2].as_str().unwrap()));
    assert_eq!(lines[0]["version"], 2);
    assert!(printed.contains("the key is ********\x1b[1m**********\x1b[m, café"), "{printed:?}");

    let (gated, mut viewer) = (read(&s.path("gated")), elsewhere());
    viewer.env.insert("SCRATCH".into(), s.path("").into());
    viewer.env.insert("EDITOR".into(), "touch $SCRATCH/edited; :".into());
    let mut window = Window::open(&viewer, LARGE, &["replay", file.to_str().unwrap()]);
    window.sees("ended").sees("FLAGGED").sees("the key is ******").sees("42 [hidden $API_KEY]");
    window.press("gxpe!BRXo").sees("found 42 [hidden $API_KEY]").press("q");
    assert!(window.exits());
    assert_eq!(read(&s.path("gated")), gated);
    assert!(!s.path("edited").exists() && !viewer.path("home/.local").exists());
}

#[test]
fn the_recorded_demo_is_paused_sought_and_played_to_its_end() {
    let (s, demo) = (elsewhere(), recorded("demo.photofinish"));
    let window = Window::open(&s, LARGE, &["replay", demo.to_str().unwrap()]);
    window.sees("replay 1×").press(" }").sees("Landed 1a on main").sees("overflow-wrap: anywhere");
    window.sees("✓ approve").sees("▀").press("{").sees("paused 1× ").sees(" 0:00/");
    window.until("the start", |window| !window.text().contains("Landed"));
    window.press(".....").sees("WORKING").press(">>>>> ").sees("ended 32×").sees("Landed 1a");
}

#[test]
fn the_recorded_pipeline_plays_in_a_small_window() {
    let (s, pipeline) = (elsewhere(), recorded("pipeline.photofinish"));
    let window = Window::open(&s, SMALL, &["replay", pipeline.to_str().unwrap(), "--speed", "16"]);
    window.sees("ended 16×").sees("2a leads").sees("Writing the note").press("L").sees("on tree");
}

#[test]
fn a_file_that_is_no_whole_recording_of_this_format_is_refused() {
    let (s, demo) = (elsewhere(), recorded("demo.photofinish"));
    let (text, bytes) = (unpacked(&demo), std::fs::read(&demo).unwrap());
    pack(&s.repo.join("newer"), &text.replacen(r#""version":1"#, r#""version":2"#, 1));
    pack(&s.repo.join("odd"), &text.replace(r#""index":2"#, r#""index":9"#));
    std::fs::write(s.repo.join("cut"), &bytes[..bytes.len() / 2]).unwrap();
    for (file, cause) in [
        ("newer", "it has format 2"),
        ("odd", "its task is damaged"),
        ("cut", "cut short"),
        ("answer.txt", "it is no recording"),
        ("missing", "No such file"),
    ] {
        s.run(&["replay", file]).fails(2, cause);
    }
}
