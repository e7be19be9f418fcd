//! `photofinish report`, read by a real browser.

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, read, use_browser, write};

const HOSTILE: &str = r#""></pre></style></title><script>alert(1)</script><img src=//x.invalid onerror=alert(1)>{{ 6 * 7 }}"#;
const SETTINGS: &str = "[[critics]]\nagent = 'judge'\n\
                        [[gates]]\nname = '<u>gate'\nrun = 'cat $SCRATCH/hostile'\n\
                        [shots]\ndir = '.'\nviewports = ['390x300']";
const AGENTS: [(&str, &str); 3] = [
    (
        "bold",
        r#"cp $SCRATCH/hostile '<img src=x onerror="alert(1)">'; echo '<h1>Forty-two</h1>' > index.html"#,
    ),
    ("shy", "echo 42 > answer.txt"),
    (
        "judge",
        r#"h=$(cat $SCRATCH/hostile); printf 'DECISION: approve\nWHY: %s\nEVIDENCE: %s\nMISSING: nothing\n' "$h" "$h""#,
    ),
];

/// Loads the report in a frame of each width, and prints what the browser made of it.
const PROBE: &str = r##"<body><script>
const frames = [1600, 390].map(width => Object.assign(document.createElement('iframe'), {width, src: 'report.html'}));
document.body.append(...frames);
onload = () => document.body.textContent = encodeURIComponent(JSON.stringify(frames.map(({contentDocument: page}) => ({
  text: page.body.textContent,
  title: page.title,
  foreign: page.querySelectorAll('script, img, u, [onerror], [src], [href]:not([href^="data:"], [href^="#"])').length,
  overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  pictures: [...page.querySelectorAll('figure svg')].map(svg => svg.querySelector('use').getBBox().width),
  changed: [...page.querySelectorAll('figure')].map(it => it.querySelector('rect.changed') != null),
}))));
</script>"##;

#[test]
fn the_report_fits_any_width_and_agents_text_in_it_stays_text() {
    let mut scratch = Scratch::new();
    if !use_browser(&mut scratch) {
        return;
    }
    scratch.write("index.html", "<h1>Forty-one</h1>");
    scratch.commit("A page");
    write(&scratch.path("hostile"), HOSTILE);
    scratch.configure(SETTINGS, &AGENTS);
    let task = scratch.ok(&["add", &format!("</title><u>Title\n\n{HOSTILE}")]);
    scratch.run(&["report", &task]).fails(1, "has not been approved");
    scratch.ok(&["approve", &task, "--agents", "bold,shy"]);
    assert_eq!(scratch.wait(&task), 0);
    scratch.run(&["report", &task, "-o", "missing/report.html"]).fails(1, "cannot write");
    write(&scratch.path("report.html"), &read(scratch.ok(&["report", &task]).as_ref()));
    assert_eq!(scratch.git(&["status", "--porcelain"]), "");

    write(&scratch.path("probe.html"), PROBE);
    let mut browser = scratch.command(scratch.env["PHOTOFINISH_BROWSER"].to_str().unwrap());
    browser.args(["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]);
    browser.arg("--host-resolver-rules=MAP * ~NOTFOUND").arg(scratch.path("probe.html"));
    let dom = Ran::of(&mut browser).success();
    let (_, printed) = dom.split_once("<body>").unwrap();
    let printed = percent_encoding::percent_decode_str(printed.split_once('<').unwrap().0);
    let pages: [Value; 2] = serde_json::from_str(&printed.decode_utf8().unwrap()).unwrap();
    for page in pages {
        let text = page["text"].as_str().unwrap();
        // The spec and a diff, then for each route its gate, and its critic in three places.
        assert_eq!(text.matches(HOSTILE).count(), 2 + 2 * 4, "{text}");
        assert!(text.contains(r#"<img src=x onerror="alert(1)">"#) && text.contains("<u>gate"));
        assert_eq!(page["title"], "#1 </title><u>Title · photofinish");
        assert_eq!((&page["foreign"], &page["overflow"]), (&json!(0), &json!(0)));
        assert_eq!(page["pictures"], json!([390, 390, 390]));
        assert_eq!(page["changed"], json!([false, true, false]));
    }
}

#[test]
fn the_report_names_the_critic_that_answered() {
    let settings = "[[critics]]\nagent = 'absent'\nfallback = 'deputy'";
    let deputy = r"printf 'DECISION: approve\nWHY: a\nEVIDENCE: b\nMISSING: nothing\n'";
    let agents = [AGENTS[1], ("absent", "echo 'Not logged in' >&2; exit 1"), ("deputy", deputy)];
    let s = crate::scratch(settings, &agents);
    assert_eq!(s.wait(&s.start("shy", &[])), 0);
    let page = read(s.ok(&["report", "1"]).as_ref());
    assert!(page.contains("deputy") && !page.contains("absent"), "{page}");
}
