//! Finds a project's dev server and its pages, for a repository that has no `[shots]`.

use std::path::PathBuf;

use crate::model::ShotSource;

/// Each is shot at two viewports, for every round of every route.
const MAX_PAGES: usize = 4;

/// How a script that starts each tool begins, the flags that give it its port, and its pages.
const TOOLS: [(&str, &str, Routing); 9] = [
    ("vite", "--port $PORT --strictPort", Routing::Html("")),
    ("next dev", "--port $PORT", Routing::Next),
    ("astro dev", "--port $PORT", Routing::Files("src/pages/")),
    ("nuxt dev", "--port $PORT", Routing::Files("pages/")),
    ("nuxi dev", "--port $PORT", Routing::Files("pages/")),
    ("ng serve", "--port $PORT", Routing::Unknown),
    ("webpack serve", "--port $PORT", Routing::Unknown),
    ("vue-cli-service serve", "--port $PORT", Routing::Unknown),
    // It reads the variable.
    ("react-scripts start", "", Routing::Unknown),
];
const STATIC_FOLDERS: [&str; 4] = ["", "public/", "site/", "www/"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    pub source: ShotSource,
    routing: Routing,
}

/// How files become addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Routing {
    /// Each HTML file in this folder, or `index.html` one below it. Or else SvelteKit's routes.
    Html(&'static str),
    /// Each file under this folder.
    Files(&'static str),
    Next,
    Unknown,
}

impl Site {
    /// The first script that is one plain command of a known tool, and so takes flags at its end.
    pub fn of_scripts<'a>(manager: &str, script: impl Fn(&str) -> Option<&'a str>) -> Option<Self> {
        ["dev", "start", "serve"].into_iter().find_map(|name| {
            let text = script(name).filter(|text| !text.contains(['&', '|', ';']))?;
            let (_, flags, routing) = TOOLS.into_iter().find(|(tool, ..)| {
                let rest = text.strip_prefix(tool).map(|rest| rest.trim_prefix(" dev"));
                rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" -"))
            })?;
            let dashes = if manager == "npm" && !flags.is_empty() { " --" } else { "" };
            let command = format!("{manager} run {name}{dashes} {flags}").trim_end().into();
            Some(Self { source: ShotSource::Serve(command), routing })
        })
    }

    /// For a project that installs Vite, and has no script for it.
    pub fn vite() -> Self {
        let (_, flags, routing) = TOOLS[0];
        Self { source: ShotSource::Serve(format!("node_modules/.bin/vite {flags}")), routing }
    }

    /// Pages that need no build.
    pub fn of_files(has: impl Fn(&str) -> bool) -> Option<Self> {
        let folder = STATIC_FOLDERS.into_iter().find(|it| has(&format!("{it}index.html")))?;
        let dir = folder.strip_suffix('/').unwrap_or(".");
        Some(Self { source: ShotSource::Dir(dir.into()), routing: Routing::Html(folder) })
    }

    /// The front page, and the shallowest of those that take no parameter.
    pub fn pages(&self, files: &[PathBuf]) -> Vec<String> {
        let is_plain = |page: &String| {
            let is_safe = |c: char| c.is_ascii_alphanumeric() || "/-_.".contains(c);
            let is_special = |part: &str| {
                part.starts_with(['_', '.']) || matches!(part, "api" | "404" | "404.html" | "500")
            };
            page.chars().all(is_safe) && !page.split('/').any(is_special)
        };
        let pages = files.iter().filter_map(|file| self.routing.page(file.to_str()?));
        let mut pages = Vec::from_iter(pages.filter(is_plain).chain(["/".into()]));
        pages.sort_by_key(|page| (page.trim_end_matches('/').matches('/').count(), page.clone()));
        pages.dedup();
        pages.truncate(MAX_PAGES);
        pages
    }
}

impl Routing {
    fn page(self, file: &str) -> Option<String> {
        let route = match self {
            Self::Html(folder) if file.ends_with(".html") => {
                return match file.strip_prefix(folder)?.split_once('/') {
                    None if &file[folder.len()..] == "index.html" => None,
                    None => Some(format!("/{}", &file[folder.len()..])),
                    Some((name, "index.html")) if !NOT_PAGES.contains(&name) => {
                        Some(format!("/{name}/"))
                    }
                    Some(_) => None,
                };
            }
            Self::Html(_) => file.strip_circumfix("src/routes/", "+page.svelte")?,
            Self::Files(folder) => {
                let (route, ending) = file.strip_prefix(folder)?.split_once('.')?;
                let is_page = ["js", "jsx", "tsx", "vue", "astro", "md", "mdx"].contains(&ending);
                is_page.then_some(route)?
            }
            Self::Next => {
                let file = file.trim_prefix("src/");
                match file.strip_prefix("app/") {
                    Some(file) => file.rsplit_once("/page.")?.0,
                    None => return Self::Files("pages/").page(file),
                }
            }
            Self::Unknown => return None,
        };
        // A folder in brackets groups pages, and is no part of their address.
        let parts =
            route.split('/').filter(|it| !matches!(*it, "" | "index") && !it.starts_with('('));
        Some(format!("/{}", Vec::from_iter(parts).join("/")))
    }
}

/// Folders whose `index.html` is a template, a build or a report.
const NOT_PAGES: [&str; 7] = ["src", "public", "dist", "build", "coverage", "test", "tests"];

#[cfg(test)]
mod tests {
    use super::*;

    fn served(manager: &str, dev: &'static str) -> Option<Site> {
        Site::of_scripts(manager, |name| (name == "dev").then_some(dev))
    }

    fn pages(site: Option<Site>, files: &str) -> Vec<String> {
        site.unwrap().pages(&Vec::from_iter(files.split(' ').map(PathBuf::from)))
    }

    #[test]
    fn only_a_script_that_takes_a_port_at_its_end_is_a_dev_server() {
        let command = |manager, dev| served(manager, dev).map(|site| site.source);
        let serve = |command: &str| Some(ShotSource::Serve(command.into()));
        assert_eq!(command("npm", "vite"), serve("npm run dev -- --port $PORT --strictPort"));
        assert_eq!(command("pnpm", "next dev --turbo"), serve("pnpm run dev --port $PORT"));
        assert_eq!(command("npm", "react-scripts start"), serve("npm run dev"));
        for other in ["vitest", "vite build --watch", "vite --open & node api.js", "nodemon"] {
            assert_eq!(command("npm", other), None, "{other}");
        }
    }

    #[test]
    fn pages_follow_the_tool_s_own_routing() {
        let files =
            "index.html about.html reindex.html blog/index.html src/index.html src/pages/Cart.jsx";
        assert_eq!(
            pages(served("npm", "vite"), files),
            ["/", "/about.html", "/blog/", "/reindex.html"]
        );
        let files = "app/page.tsx app/(shop)/cart/page.tsx app/[id]/page.tsx pages/_app.js \
                     pages/api/x.js pages/help/index.js";
        assert_eq!(pages(served("npm", "next dev"), files), ["/", "/cart", "/help"]);
        let files = "src/routes/+page.svelte src/routes/about/+page.svelte src/app.html";
        assert_eq!(pages(served("npm", "vite dev"), files), ["/", "/about"]);
        let files = "public/index.html public/a.html public/b.html public/c.html public/d.html";
        let site = Site::of_files(|file| files.split(' ').any(|own| own == file));
        assert_eq!(pages(site, files), ["/", "/a.html", "/b.html", "/c.html"]);
    }
}
