//! Where pages and pictures come from: a folder, a dev server, or the user's own tool.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Duration;

use axum::Router;
use image::RgbImage;
use photofinish::workers::camera::{StaticSite, collect, wait_for_server};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::time::timeout;

use crate::rig::{DEADLINE, GREEN, Rig, SMALL, html};

fn write(root: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
}

async fn connect(site: &StaticSite) -> TcpStream {
    TcpStream::connect(site.origin().trim_start_matches("http://")).await.unwrap()
}

/// The status and the body. The path goes out as it is, which a browser would not allow.
async fn get(site: &StaticSite, path: &str) -> String {
    let mut stream = connect(site).await;
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).await.unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).await.unwrap();
    let (head, body) = answer.split_once("\r\n\r\n").unwrap();
    format!("{} {body}", head.split(' ').nth(1).unwrap())
}

#[tokio::test]
async fn a_folder_serves_its_pages_and_nothing_else() {
    let root = TempDir::new().unwrap();
    let dir = root.path().join("public");
    write(root.path(), &[("secret.txt", "secret"), ("public.html", "secret")]);
    write(&dir, &[("index.html", "home"), ("contact.html", "contact"), ("é 1.2.html", "notes")]);
    write(&dir, &[(".env", "secret")]);
    symlink("../secret.txt", dir.join("link.html")).unwrap();
    symlink("..", dir.join("up")).unwrap();
    symlink("contact.html", dir.join("alias.html")).unwrap();
    let site = StaticSite::serve(&dir).await.unwrap();

    assert_eq!(get(&site, "/").await, "200 home");
    assert_eq!(get(&site, "/%C3%A9%201.2").await, "200 notes");
    for path in ["/contact", "/contact/", "/contact.html?from=home", "/alias"] {
        assert_eq!(get(&site, path).await, "200 contact", "{path}");
    }
    for path in ["/none", "/link", "/up/secret.txt", "/../secret.txt", "/%2e%2e%2fpublic", "/.env"]
    {
        assert_eq!(get(&site, path).await, "404 ", "{path}");
    }
    let error = StaticSite::serve(&dir.join("dist")).await.err().unwrap();
    assert!(error.to_string().ends_with("public/dist"), "{error}");
}

#[tokio::test]
async fn a_folders_index_page_finds_the_files_beside_it() {
    let Some(mut rig) = Rig::serving(Router::new()).await else { return };
    let dir = TempDir::new().unwrap();
    let page = "<!doctype html><link rel=stylesheet href=team.css><p>Team";
    let style = "p { height: 100px; background: green }";
    write(dir.path(), &[("team/index.html", page), ("team/team.css", style)]);
    let site = StaticSite::serve(dir.path()).await.unwrap();
    rig.origin = site.origin();
    assert_eq!(rig.picture("/team").await.get_pixel(90, 90).0, GREEN);
}

#[tokio::test]
async fn a_dropped_site_closes_its_port_and_its_connections() {
    let dir = TempDir::new().unwrap();
    let site = StaticSite::serve(dir.path()).await.unwrap();
    let mut idle = connect(&site).await;
    let address = idle.peer_addr().unwrap();
    assert_eq!(get(&site, "/").await, "404 ");
    drop(site);
    assert_eq!(timeout(DEADLINE, idle.read(&mut [0])).await.unwrap().unwrap(), 0);
    assert!(TcpStream::connect(address).await.is_err());
}

#[tokio::test]
async fn a_dev_server_is_waited_for() {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let port = socket.local_addr().unwrap().port();
    let error = wait_for_server(port, Duration::from_millis(150)).await.unwrap_err();
    assert_eq!(error.to_string(), format!("nothing listened on port {port} within 150ms"));
    let (origin, _listener) = tokio::join!(wait_for_server(port, DEADLINE), async {
        tokio::task::yield_now().await;
        socket.listen(8).unwrap()
    });
    assert_eq!(origin.unwrap(), format!("http://localhost:{port}"));
}

#[tokio::test]
async fn a_dev_server_is_shot_on_either_loopback_address() {
    let Some(mut rig) = Rig::serving(Router::new()).await else { return };
    for address in ["127.0.0.1:0", "[::1]:0"] {
        let Ok(listener) = TcpListener::bind(address).await else {
            eprintln!("skipped: this machine cannot listen on {address}");
            continue;
        };
        let port = listener.local_addr().unwrap().port();
        tokio::spawn(axum::serve(listener, Router::new().route("/", html("Up"))).into_future());
        rig.origin = wait_for_server(port, DEADLINE).await.unwrap();
        assert!(rig.shoot("/", SMALL).await.unwrap().file.is_file());
    }
}

#[test]
fn a_tools_pictures_are_collected_by_name() {
    let dir = TempDir::new().unwrap();
    write(dir.path(), &[("dark/report.txt", ""), (".ignore", "*.png")]);
    RgbImage::new(4, 3).save(dir.path().join("home.png")).unwrap();
    RgbImage::new(2, 5).save(dir.path().join("dark/menu.PNG")).unwrap();
    symlink("home.png", dir.path().join("link.png")).unwrap();
    let shots = collect(dir.path()).unwrap();
    let found: Vec<_> = shots.iter().map(|s| format!("{} {}", s.page, s.viewport)).collect();
    assert_eq!(found, ["dark/menu.PNG 2x5", "home.png 4x3"]);
    assert_eq!(shots[1].file, dir.path().join("home.png"));
}

#[test]
fn missing_broken_huge_and_countless_pictures_are_errors() {
    let dir = TempDir::new().unwrap();
    let fails_with = |cause: &str| {
        let error = format!("{:#}", collect(dir.path()).unwrap_err());
        assert!(error.contains(cause), "{error}");
    };
    fails_with("wrote no PNG");
    let path = dir.path().join("home.png");
    RgbImage::new(1, 9000).save(&path).unwrap();
    fails_with("sides up to 8192");
    let file = fs::File::options().write(true).open(&path).unwrap();
    file.set_len(60).unwrap();
    fails_with("cannot use the picture home.png");
    file.set_len(1 << 30).unwrap();
    fails_with("larger than 32 MiB");
    for n in 0..=200 {
        RgbImage::new(1, 1).save(dir.path().join(format!("{n}.png"))).unwrap();
    }
    fails_with("more than 200 pictures");
}
