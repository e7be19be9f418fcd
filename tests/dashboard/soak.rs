//! 64 routes at once for 20 minutes, under an open dashboard, while tasks land, close and start.
//!
//! `cargo test --release --test dashboard -- --ignored --nocapture soak`

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::screens::LARGE;
use crate::support::Scratch;
use crate::support::processes::{descendants, holdings, parent};
use crate::window::Window;

const TASKS: usize = 16;
const FOUR_ROUTES: &str = "busy,busy,busy,busy";
/// One task ends in each, and another starts.
const CYCLE: Duration = Duration::from_secs(12);
/// Caches of a fixed size, such as the regex engine's for each thread, take this many tasks to fill.
const WARM_UP: usize = 48;
/// The allocator moves things about.
const MEMORY_SLACK_PERCENT: usize = 1;

/// It begins with enough output to have a history, which takes a descriptor.
/// Its diff changes without growing.
const AGENT: &str = r#"seq 1000; n=0; while :; do
    n=$((n + 1)); printf '\033[32mstep %s\033[m of a long piece of work\n' $n $n $n $n $n
    [ $((n % 8)) != 1 ] || echo $n > work-$PHOTOFINISH_ROUTE.txt
    [ ! -e $SCRATCH/finish-$PHOTOFINISH_ROUTE ] || exit
    sleep 3
done"#;
const SETTINGS: &str = "[limits]\nagents = 64\n[[gates]]\nname = 'test'\nrun = 'seq 1000'";

const FIGURES: [&str; 9] = [
    "supervisor KiB",
    "keeper KiB",
    "dashboard KiB",
    "supervisor descriptors",
    "keeper descriptors",
    "dashboard descriptors",
    "supervisor threads",
    "watches",
    "processes",
];

#[test]
#[ignore = "takes over 20 minutes"]
fn soak() {
    let minutes = std::env::var("PHOTOFINISH_SOAK_MINUTES").map_or(20, |it| it.parse().unwrap());
    let s = Scratch::new();
    s.configure(SETTINGS, &[("busy", AGENT)]);
    let mut open: VecDeque<_> = (0..TASKS).map(|_| s.start(FOUR_ROUTES, &[])).collect();
    // This one stays throughout.
    let window = Window::open(&s, LARGE, &["open", &open.pop_front().unwrap()]);
    let supervisor = s.supervisor();
    let mut turn_over = |count: usize| {
        let oldest = open.pop_front().unwrap();
        if count.is_multiple_of(2) {
            let winner = format!("{oldest}a");
            crate::support::write(&s.path(&format!("finish-{winner}")), "");
            s.until_state(&winner, "ready");
            s.ok(&["pick", &winner]);
        } else {
            s.ok(&["kill", &oldest]);
        }
        // Its row in the list of tasks would hide a leak of that size.
        s.ok(&["clean", &oldest, "--forget"]);
        let newest = s.start(FOUR_ROUTES, &[]);
        ('a'..='d').for_each(|route| drop(s.until_state(&format!("{newest}{route}"), "working")));
        open.push_back(newest);
    };
    (0..WARM_UP).for_each(&mut turn_over);

    let (keeper, began, mut samples) = (parent(supervisor), Instant::now(), Vec::new());
    while began.elapsed() < Duration::from_mins(minutes) {
        let cycle = Instant::now();
        turn_over(samples.len());
        let rested = Instant::now() + CYCLE / 6;
        window.until("the next cycle", |_| Instant::now() > rested.max(cycle + CYCLE));

        let all = [supervisor, keeper, window.pid()].map(holdings);
        let others = [all[0].threads, all[0].watches, descendants(keeper)];
        samples.push([all.map(|it| it.memory), all.map(|it| it.descriptors), others].concat());
        println!("{:>5} s {:?}", began.elapsed().as_secs(), samples[samples.len() - 1]);
    }
    assert_eq!(s.supervisor(), supervisor);

    // Commands come and go, so each figure is the median of its quarter.
    let quarter = samples.len() / 4;
    let (early, late) = (&samples[quarter..2 * quarter], &samples[samples.len() - quarter..]);
    println!("{} routes in all", 4 * (TASKS + WARM_UP + samples.len()));
    let grown = FIGURES.iter().enumerate().filter(|&(index, name)| {
        let [early, late] = [early, late].map(|part| median(part.iter().map(|it| it[index])));
        println!("{name}: {early} in the second quarter, {late} in the last");
        late > early + if name.ends_with("KiB") { early * MEMORY_SLACK_PERCENT / 100 } else { 0 }
    });
    assert_eq!(Vec::from_iter(grown), []);
}

fn median(figures: impl Iterator<Item = usize>) -> usize {
    let mut figures = Vec::from_iter(figures);
    figures.sort_unstable();
    figures[figures.len() / 2]
}
