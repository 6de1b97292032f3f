//! A web page's text and links. Pages are untrusted and this runs natively, so it is one pass and builds no tree.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser};
use regex::{Captures, Regex};

const BLOCKS: &str = "article blockquote br dd div dl dt footer h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre \
                      section table title tr ul";

/// Whatever opens also ends with the text, so no search fails after a long way and starts again.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let unseen = ["script", "style", "svg"].map(|name| format!(r"<{name}[\s>].*?(?:</{name}\s*>|$)")).join("|");
    let tag = r#"<(/?[a-z][a-z0-9-]*)((?:=\s*"[^"]*"?|=\s*'[^']*'?|[^>])*)(?:>|$)"#;
    pattern(&format!(r"(?is){unseen}|<!--.*?(?:-->|$)|<[!?][^>]*(?:>|$)|{tag}"))
});
static HREF: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)\shref\s*=\s*["']?([^"'\s]+)"#));
static ENTITY: LazyLock<Regex> = LazyLock::new(|| pattern("&#?[0-9A-Za-z]{1,32};"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a constant")
}

pub(super) fn text(html: &str) -> String {
    let (mut page, mut done) = (Page::default(), 0);
    for markup in MARKUP.captures_iter(html) {
        page.words(&html[done..markup.get_match().start()]);
        done = markup.get_match().end();
        if let (Some(name), Some(attributes)) = (markup.get(1), markup.get(2)) {
            page.tag(&name.as_str().to_lowercase(), attributes.as_str());
        }
    }
    page.words(&html[done..]);
    page.text.trim_end().into()
}

#[derive(Default)]
struct Page {
    text: String,
    link: Option<String>,
    preformatted: bool,
}

impl Page {
    fn words(&mut self, html: &str) {
        for c in unescape(html).chars() {
            if self.preformatted || !c.is_whitespace() {
                self.text.push(c);
            } else if self.text.ends_with(|last: char| !last.is_whitespace()) {
                self.text.push(' ');
            }
        }
    }

    fn tag(&mut self, name: &str, attributes: &str) {
        if BLOCKS.split(' ').any(|block| block == name.trim_start_matches('/')) {
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.extend(self.text.ends_with(|last| last != '\n').then_some('\n'));
        }
        match name {
            "a" => self.link = HREF.captures(attributes).map(|href| unescape(&href[1])),
            "/a" => self.text.extend(self.link.take().filter(|to| !to.starts_with('#')).map(|to| format!(" <{to}>"))),
            "li" => self.text += "- ",
            "td" | "th" => self.words(" | "),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.text += "# ",
            "pre" | "/pre" => self.preformatted = name == "pre",
            _ => {}
        }
    }
}

/// Markdown has the same entities as HTML.
fn unescape(html: &str) -> String {
    let character = |entity: &Captures| -> String {
        let text = |event| if let Event::Text(text) = event { Some(text.into_string()) } else { None };
        Parser::new(&entity[0]).filter_map(text).collect()
    };
    ENTITY.replace_all(html, character).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_keeps_its_words_links_and_code() {
        let html = "<!doctype html><title>Caf&eacute;</title><style>p { }</style><SCRIPT>if (a<b) c()</SCRIPT>\n\
                    <h1 title='a > b'>Menu</h1><!-- <p>no</p> --><ul>\n <li>1 < 2 &amp;\n  <b>more</b>&#33; &nope;\n\
                    <li><a class=x href=\"/a?b&amp;c\">Next</a></ul><pre>if a:\n    b</pre><tr><td>x<td>y";
        assert_eq!(text(html), "Café\n# Menu\n- 1 < 2 & more! &nope;\n- Next </a?b&c>\nif a:\n    b\n| x | y");
    }

    #[test]
    fn markup_that_never_closes_ends_with_the_page() {
        for opening in ["<script>", "<!--", "<a href=\"", "<a>", "<p "] {
            assert_eq!(text(&format!("start{}", opening.repeat(20_000))), "start");
        }
    }

    #[test]
    fn fuzzed_pages_give_text_of_a_bounded_size() {
        let samples = [
            "<!doctype html><h1 a='>'>A &amp; &#x4e2d;</h1><script>b</script><!-- c --><a href=\"d\">e</a><pre> f</pre>",
        ];
        crate::fuzz::text(5_000, &samples, |html| assert!(text(html).len() <= 4 * html.len()));
    }
}
