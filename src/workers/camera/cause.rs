//! Takes out of a message or a URL all that differs between two builds of the same defect.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::pattern;

/// Parts of the URLs by which dev servers reload a page and talk to their tools.
const DEV_TRAFFIC: [&str; 11] = [
    "/@vite/",
    "/__vite_ping",
    "/@react-refresh",
    "/_next/webpack-hmr",
    "/__nextjs",
    "/__webpack_hmr",
    ".hot-update.",
    "/sockjs-node",
    "/browser-sync/",
    "/livereload.js",
    "/.well-known/appspecific/",
];

static LOOPBACK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(https?|wss?)://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"));
static FILE_HASH: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[.-]([\w-]{8}|[[:xdigit:]]{6,})((?:\.chunk)?\.\w{2,5}\b)"));
static VARYING: LazyLock<[(Regex, &str); 7]> = LazyLock::new(|| {
    [
        // Cache busters, then line and column numbers.
        (r"[?&](t|v|_|ts|_rsc)=[\w.-]*", ""),
        (r"(\.[a-z]{2,6}|/)(:\d+){1,2}\b", "$1"),
        (r"\b(line|column|position) \d+", "$1"),
        // Ids, digests and times. A number as short as an HTTP status stays.
        (r"\b[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b|\b[[:xdigit:]]{8,}\b", "#"),
        (r"\d+([-:.T/]\d+)+( ?[AP]M)?|\d{4,}|\d+ ?ms\b", "#"),
        (r"'(sha\d+|nonce)-[^']*'", "#"),
        // A minifier's names.
        (r"(^|\s)[A-Za-z_$][\w$]?((\.[\w$]+)* is not )", "${1}#$2"),
    ]
    .map(|(varying, stand_in)| (pattern(varying), stand_in))
});

pub fn is_dev_traffic(url: &str) -> bool {
    DEV_TRAFFIC.iter().any(|part| url.contains(part))
}

/// URLs of the site become paths, since its port is gone by the time anybody reads them.
pub fn without_origin(text: &str) -> String {
    LOOPBACK.replace_all(text, "").into_owned()
}

pub fn lasting(text: &str) -> String {
    let text = FILE_HASH.replace_all(&without_origin(text), unhashed).into_owned();
    VARYING
        .iter()
        .fold(text, |text, (varying, stand_in)| varying.replace_all(&text, *stand_in).into())
}

/// A word of eight letters is no hash: that has a digit, or a capital within.
fn unhashed(found: &Captures) -> String {
    let is_hash = found[1].contains(|c: char| c.is_ascii_digit())
        || found[1].chars().skip(1).any(|c| c.is_ascii_uppercase());
    found[if is_hash { 2 } else { 0 }].to_owned()
}

#[cfg(test)]
mod tests {
    use super::lasting;

    #[test]
    fn builds_of_one_defect_agree() {
        for (base, route) in [
            ("http://localhost:4001/src/App.jsx?t=17:12:5", "http://127.0.0.1:39/src/App.jsx:40:1"),
            ("GET /assets/index-DiwrgTda.js", "GET /assets/index-B_x-3a9Z.js"),
            ("/main.3f2a1b9c0d.chunk.css", "/main.77aa01e2ff.chunk.css"),
            ("TypeError: t.map is not a function", "TypeError: Qe.map is not a function"),
            ("2027-01-02T10:00:01.5Z gave up in 31ms", "2027-01-03T09:12:44.25Z gave up in 102ms"),
            (
                "job 0b9c1f6e-1a2b-4c3d-8e9f-a1b2c3d4e5f6",
                "job aaaa1f6e-ffff-4c3d-8e9f-0002c3d4e5f6",
            ),
        ] {
            assert_eq!(lasting(base), lasting(route));
        }
    }

    #[test]
    fn different_defects_stay_apart() {
        for (base, route) in [
            ("/team-portrait.png", "/team-overview.png"),
            ("/photo-1.png", "/photo-2.png"),
            ("/image?name=cat", "/image?name=dog"),
            ("orders: HTTP 404", "orders: HTTP 500"),
            ("total is not defined", "price is not defined"),
        ] {
            assert_ne!(lasting(base), lasting(route));
        }
    }
}
