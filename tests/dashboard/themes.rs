//! Themes: their contrast, how one is chosen and kept, and terminals with fewer colours.

use photofinish::app::picture::Graphics;
use photofinish::app::theme::{Depth, Wardrobe, rgb};
use photofinish::app::{Taste, Theme};
use photofinish::config::Preferences;
use photofinish::model::Problem;
use photofinish::protocol::screen::{Colour, DefaultColours, Input};
use ratatui::style::{Color, Modifier};
use ratatui_image::picker::ProtocolType;

use crate::rig::Rig;
use crate::screens::{LARGE, SMALL};
use crate::story::Story;
use crate::support::{Scratch, read, write};
use crate::window::Window;

const CONFIG: &str = "home/.config/photofinish/config.toml";

fn built_in(name: &str) -> Theme {
    let outfit = Wardrobe::default().outfits.into_iter().find(|outfit| outfit.name == name);
    outfit.unwrap().theme.unwrap()
}

fn linear(colour: Color) -> [f64; 3] {
    rgb(colour).map(|part| match f64::from(part) / 255.0 {
        dark @ ..=0.04045 => dark / 12.92,
        part => ((part + 0.055) / 1.055).powf(2.4),
    })
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// As WCAG 2 defines it, from 1 to 21.
fn contrast(a: Color, b: Color) -> f64 {
    let [a, b] = [a, b].map(|colour| dot(linear(colour), [0.2126, 0.7152, 0.0722]) + 0.05);
    a.max(b) / a.min(b)
}

#[test]
fn text_stands_out_from_all_that_can_be_behind_it() {
    let mut faults = Vec::new();
    for outfit in Wardrobe::default().outfits.into_iter().filter(|it| it.name != "terminal") {
        let (name, t) = (outfit.name, outfit.theme.unwrap());
        let least = if name.starts_with("high-contrast") { 7.0 } else { 4.5 };
        let words = [
            t.muted, t.text, t.strong, t.accent, t.good, t.bad, t.warning, t.asking, t.busy,
            t.leader,
        ];
        let code =
            [t.text, t.good, t.bad, t.comment, t.string, t.constant, t.keyword, t.function, t.name];
        let cases: [(&[Color], &[Color], Depth, f64); 6] = [
            (&words, &[t.background, t.dialog, t.selection], Depth::True, least),
            (&code, &[t.background, t.added_line, t.removed_line], Depth::True, least),
            (&code, &[t.added_word, t.removed_word], Depth::True, least * 2.0 / 3.0),
            (&t.ansi[1..], &[t.background], Depth::True, 3.0),
            (&words, &[t.background, t.dialog, t.selection], Depth::Indexed, least * 2.0 / 3.0),
            (&[t.selection], &[t.background, t.dialog], Depth::Indexed, 1.05),
        ];
        for (fronts, backs, depth, least) in cases {
            for (front, back) in fronts.iter().flat_map(|f| backs.iter().map(move |b| (*f, *b))) {
                let ratio = contrast(depth.nearest(front), depth.nearest(back));
                if ratio < least {
                    faults.push(format!("{name}, {depth:?}: {front} on {back} has {ratio:.2}"));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn the_colour_blind_themes_keep_states_apart_where_the_default_does_not() {
    // Viénot, Brettel and Mollon's projections for protanopia and deuteranopia, in linear RGB.
    let least_apart = |name| {
        let t = built_in(name);
        let eyes = [[0.112, 0.888, 0.0], [0.293, 0.707, 0.0]].map(|weights| {
            let seen = |c| [dot(linear(c), weights), linear(c)[2]].map(|it| it.powf(1.0 / 2.2));
            let pairs = [(t.good, t.bad), (t.good, t.warning), (t.bad, t.warning)];
            pairs.map(|(a, b)| (seen(a)[0] - seen(b)[0]).hypot(seen(a)[1] - seen(b)[1]))
        });
        eyes.into_iter().flatten().fold(f64::MAX, f64::min)
    };
    let apart = ["colour-blind", "colour-blind-light", "dark", "light"].map(least_apart);
    assert!(apart[0].min(apart[1]) > 0.25 && apart[2].max(apart[3]) < 0.25, "{apart:?}");
}

#[test]
fn the_palette_previews_a_theme_on_the_whole_screen_and_escape_takes_it_back() {
    let mut rig = Rig::on(LARGE, &Story::decided());
    let (x, y) = rig.find("white-space: normal");
    let shown = |rig: &Rig| (rig.cells[(x, y)].fg, rig.cells[(x, y)].bg);
    let (before, light) = (shown(&rig), built_in("light"));
    assert_eq!(shown(rig.press(":theme light")), (light.name, light.added_line));
    assert_eq!(shown(rig.press("\x1b")), before);
    assert!(rig.calls.is_empty());
}

#[test]
fn a_terminal_gets_no_colour_that_it_lacks_and_still_sees_what_is_selected() {
    for depth in [Depth::None, Depth::Sixteen, Depth::Indexed] {
        let mut rig = Rig::on(LARGE, &Story::decided());
        rig.app.themes = Wardrobe::new(&Preferences::default(), depth).unwrap();
        rig.print(0, "\x1b[38;2;200;10;10;48;5;99mgaudy\r\n");
        let is_had = |colour| match colour {
            Color::Indexed(index) => {
                depth == Depth::Indexed || depth == Depth::Sixteen && index < 16
            }
            other => other == Color::Reset,
        };
        let (x, y) = rig.press("\t").find(" diff ");
        assert!(rig.cells[(x + 1, y)].modifier.contains(Modifier::REVERSED));
        rig.find("gaudy");
        let changed = rig.find("normal;");
        assert!(rig.cells[changed].modifier.contains(Modifier::UNDERLINED));
        assert_eq!(rig.text().contains(['█', '▓', '▒']), depth == Depth::None);
        for keys in ["", "?", "\x1bc", "\t", ":"] {
            rig.press(keys);
            assert!(rig.cells.content.iter().all(|it| is_had(it.fg) && is_had(it.bg)), "{depth:?}");
        }
    }
}

fn worn(s: &Scratch, settings: &str, files: &[(&str, &str)]) -> Result<Theme, Problem> {
    s.configure(settings, &[]);
    for (name, text) in files {
        write(&s.path(&format!("home/.config/photofinish/themes/{name}.toml")), text);
    }
    let project = s.project();
    let env = project.env.with("COLORTERM", "truecolor");
    Ok(Taste::read(&project.user_file, &env)?.themes.worn().clone())
}

#[test]
fn a_kitty_picture_keeps_the_colour_that_names_it() {
    let mut rig = Rig::on(LARGE, &Story::decided());
    rig.app.graphics = Graphics { protocol: ProtocolType::Kitty, cell: (4, 8) };
    rig.app.themes = Wardrobe::new(&Preferences::default(), Depth::None).unwrap();
    rig.settle();
    let cell = rig.cells.content.iter().find(|cell| cell.symbol().contains('\u{10EEEE}'));
    std::assert_matches!(cell.unwrap().fg, Color::Rgb(..));
}

#[test]
fn a_user_s_theme_extends_its_parent_and_its_mistakes_are_named() {
    let s = Scratch::new();
    let manual = include_str!("../../docs/themes.md");
    let example = manual.rsplit_once("```toml\n").unwrap().1.split_once("```").unwrap().0;
    let plum =
        worn(&s, "theme = 'heir'", &[("plum", example), ("heir", "parent = 'plum'")]).unwrap();
    let expected = ([0x1a, 0x12, 0x20], [0xd9, 0xa0, 0xff], built_in("dark").good);
    assert_eq!((rgb(plum.background), rgb(plum.accent), plum.good), expected);
    let own_dark = worn(&s, "", &[("dark", "parent = 'dark'\npalette.green = '2'")]).unwrap();
    assert_eq!((own_dark.good, own_dark.string), (Color::Indexed(2), Color::Indexed(2)));

    for (text, cause) in [
        ("parent = 'bad'", "descends from itself"),
        ("parent = 'nobody'", "its parent `nobody`: there is no such theme"),
        ("roles.acent = 'red'", "did you mean `accent`?"),
        ("roles.accent = 'mauve'", "`mauve` is not in the palette"),
        ("palette.red = '#12'", "`red` is `#12`"),
        ("\nansi = ['red']", "line 2"),
    ] {
        let what = worn(&s, "theme = 'bad'", &[("bad", text)]).unwrap_err().what;
        assert!(what.contains("bad.toml: ") && what.contains(cause), "{what}");
    }
    assert!(worn(&s, "theme = 'ember'", &[]).is_ok());
    let unknown = worn(&s, "theme = { dark = 'dark', light = 'ligth' }", &[]).unwrap_err();
    assert_eq!(unknown.hint.unwrap(), "did you mean `light`?");
}

#[test]
fn the_theme_follows_the_terminal_until_one_is_kept() {
    let mut s = Scratch::new();
    s.env.insert("COLORTERM".into(), "truecolor".into());
    let settings = "# Mine.\nstrategy = 'race' # quicker\n\n[limits]\nagents = 2\n";
    write(&s.path("dotfiles/config.toml"), settings);
    std::fs::create_dir_all(s.path(CONFIG).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(s.path("dotfiles/config.toml"), s.path(CONFIG)).unwrap();
    let wears = |window: &Window, name: &str| {
        let [red, green, blue] = rgb(built_in(name).dialog);
        window.until(name, |window| {
            let header = window.terminal.screen(None).rows[0].runs.first().map(|run| run.bg);
            header == Some(Colour::Rgb(red, green, blue))
        });
    };
    let terminal = |level| DefaultColours { foreground: [255 - level; 3], background: [level; 3] };

    let mut window = Window::open(&s, SMALL, &[]);
    window.terminal.set_colours(terminal(250));
    wears(&window, "light");
    window.terminal.set_colours(terminal(10));
    wears(window.send(&Input::FocusGained), "dark");
    window.press("Tember\r");
    window.until("it is kept", |_| read(&s.path("dotfiles/config.toml")) != settings).press("q");
    assert!(window.exits());
    let kept = settings.replace("quicker\n", "quicker\ntheme = \"ember\"\n");
    assert_eq!(read(&s.path("dotfiles/config.toml")), kept);
    wears(&Window::open(&s, SMALL, &[]), "ember");

    s.env.insert("NO_COLOR".into(), "1".into());
    let window = Window::open(&s, SMALL, &[]);
    let screen = window.sees("no agent").terminal.screen(None);
    let mut runs = screen.rows.iter().flat_map(|row| &row.runs);
    assert!(runs.all(|run| (run.fg, run.bg) == (Colour::Default, Colour::Default)));
}
