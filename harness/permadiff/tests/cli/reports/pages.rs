//! The HTML, Markdown and XML show what they should, and a case's text stays text in them.

use crate::support::{Run, Sandbox};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};
use std::process::{Command, Stdio};

const HOSTILE: &str =
    "\"'></td><img src=x>]]> & ``` | [a](b)\n```\n# <b>\0\u{1b}[31m\u{8}\u{85}\u{202e}\u{ffff}";

/// A report of two versions with [`HOSTILE`] wherever a case, a provider or a person has a say.
fn hostile_report() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential --out plain").exits(1);
    sandbox.doctor("plain", "hostile", |report| {
        let mut finding = report["findings"][0].clone();
        finding["causes"][0]["place"] = HOSTILE.into();
        finding["sides"]["sent"][HOSTILE] = HOSTILE.repeat(5).into();
        finding["fix"][HOSTILE] = HOSTILE.into();
        finding["rules"].as_array_mut().expect("a list").push(HOSTILE.into());
        let variant = |id: &str, member: &str, value: Value| {
            let mut other = finding.clone();
            (other["id"], other[member]) = (id.into(), value);
            other
        };
        report["findings"] = json!([
            finding,
            variant("quiet-a", "known", json!({"reason": HOSTILE, "link": "javascript:alert(1)"})),
            variant("quiet-b", "evidence", "unsure".into()),
            variant("quiet-c", "resource_type", HOSTILE.into()),
        ]);
        for member in ["provider", "backend", "unfinished"] {
            report[member] = HOSTILE.into();
        }
    });
    sandbox.line("report plain hostile").exits(1);
    sandbox
}

#[test]
fn the_page_marks_the_cause_apart_from_the_noise_and_links_its_evidence() {
    let sandbox = Sandbox::new();
    sandbox.fuzz_reference("--without essential").exits(1);
    let page = sandbox.text_of("permadiff.out/report.html");
    let marked = |mark: &str| {
        let start = format!("<tr class=\"{mark}\">");
        Vec::from_iter(page.lines().filter(|line| line.contains(&start)))
    };
    assert!(matches!(marked("cause")[..], [only] if only.contains("essential&#34;: true")));
    assert!(marked("noise").iter().any(|line| line.contains("mountPoints")));
    assert_eq!(marked("other"), [""; 0]);
    let source = permadiff_ecs::twin::rule("essential-default-true").unwrap().sources[0];
    assert!(page.contains(&format!("href=\"{source}\"")));
}

#[test]
fn hostile_text_stays_text_in_every_file() {
    let sandbox = hostile_report();
    let [html, xml, markdown] = ["report.html", "junit.xml", "summary.md"].map(|name| {
        let text = sandbox.text_of(&format!("permadiff.out/{name}"));
        let is_raw = |c: char| c != '\n' && c.is_control() || "\u{202e}\u{ffff}".contains(c);
        assert!(!text.contains(is_raw) && text.contains("u{1b}"), "{name}: {text}");
        text
    });
    assert!(!html.contains("<img") && !html.contains("href=\"javascript") && !xml.contains("<img"));
    let junit = sandbox.junit_in("permadiff.out");
    assert_eq!((junit.failures, junit.skipped, junit.errors), (2, 2, 1));
    assert!(junit.test_suites[0].name.as_str().contains("<img src=x>]]> &"));

    let (mut headings, mut cells) = (0, 0);
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => {
                panic!("{event:?} in {markdown}")
            }
            Event::Start(Tag::Heading { .. }) => headings += 1,
            Event::Start(Tag::TableCell) => cells += 1,
            _ => {}
        }
    }
    assert_eq!((headings, cells), (5, 15), "{markdown}");
}

/// Opens the report at two widths, unfolds all of it, and writes down what the browser made of it.
const PROBE: &str = r#"<!doctype html><pre></pre><script>
for (const width of [1280, 360]) {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.width = width;
  frame.src = "permadiff.out/report.html";
  frame.onload = () => {
    const page = frame.contentDocument, one = (query) => page.querySelector(query);
    page.querySelectorAll("details").forEach((details) => (details.open = true));
    const shade = (query) => getComputedStyle(one(query)).backgroundColor;
    const top = (query) => one(query).getBoundingClientRect().top;
    const anchors = [...page.querySelectorAll("a[href^='#']")];
    document.querySelector("pre").append(JSON.stringify({
      width,
      overflows: page.documentElement.scrollWidth > width,
      injected: page.querySelectorAll("img, script, link, .body b").length,
      shows_text: page.body.innerText.includes("<img src=x>"),
      shades: new Set([".sides .same", ".sides .noise", ".sides .cause"].map(shade)).size,
      columns: one(".sides .same .right").offsetWidth > 0 && top(".same .left") == top(".same .right"),
      anchors_lead_somewhere: anchors.every((link) => page.getElementById(link.hash.slice(1))),
    }) + "\n");
  };
}
</script>"#;

#[test]
#[ignore = "needs chromium"]
fn in_a_browser_the_page_fits_wide_and_narrow_and_runs_nothing() {
    let sandbox = hostile_report();
    let probe = sandbox.write("probe.html", PROBE);
    let mut browser = Command::new("chromium");
    // Chromium's sandbox does not start as root, which CI is.
    browser.args(["--headless", "--no-sandbox", "--allow-file-access-from-files", "--dump-dom"]);
    browser.args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]);
    browser.args(["--no-proxy-server", "--disable-gpu"]);
    browser.arg(format!("--user-data-dir={}", sandbox.path("profile").display())).arg(probe);
    let dom = browser.stdout(Stdio::piped()).stderr(Stdio::piped()).run().exits(0);
    let written = dom.stdout.split("<pre>").nth(1).unwrap().split("</pre>").next().unwrap();
    let seen = Vec::from_iter(written.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
    for (width, columns) in [(1280, true), (360, false)] {
        let expected = json!({
            "width": width, "overflows": false, "injected": 0, "shows_text": true, "shades": 3,
            "columns": columns, "anchors_lead_somewhere": true,
        });
        assert!(seen.contains(&expected), "{written}");
    }
}
