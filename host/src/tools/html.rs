//! A web page's text and links. Pages are untrusted and this runs natively, so it is one pass and builds no tree.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

const BLOCKS: &str = "article blockquote br dd div dl dt footer h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre \
                      section table title tr ul";
const UNSEEN: [&str; 3] = ["script", "style", "svg"];

pub(super) fn text(html: &str) -> String {
    let mut page = Page::default();
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| page.take(event));
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    while let Some(Ok(state)) = tokenizer.next() {
        tokenizer.set_state(state);
    }
    drop(tokenizer);
    page.text.trim_end().into()
}

#[derive(Default)]
struct Page {
    text: String,
    /// The start tag that is being read, its `href`, and whether the next value is that.
    opening: String,
    href: Option<String>,
    at_href: bool,
    /// The element whose end is awaited before anything is shown again.
    unseen: Option<String>,
    link: Option<String>,
    preformatted: bool,
}

impl Page {
    /// Returns the state in which to go on, after a tag whose content is not markup.
    fn take(&mut self, event: CallbackEvent) -> Option<State> {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => (self.opening, self.href) = (text(name).into(), None),
            CallbackEvent::AttributeName { name } => self.at_href = name == b"href" && self.href.is_none(),
            CallbackEvent::AttributeValue { value } if self.at_href => {
                self.href = text(value).split_whitespace().next().map(str::to_owned);
            }
            CallbackEvent::CloseStartTag { self_closing } if self.unseen.is_none() => {
                let name = std::mem::take(&mut self.opening);
                self.tag(&name);
                if UNSEEN.contains(&&*name) && !(self_closing && name == "svg") {
                    let state = html5gum::naive_next_state(name.as_bytes());
                    self.unseen = Some(name);
                    return state;
                }
            }
            CallbackEvent::EndTag { name } => {
                self.unseen.take_if(|unseen| unseen.as_bytes() == name);
                if self.unseen.is_none() {
                    self.tag(&format!("/{}", text(name)));
                }
            }
            CallbackEvent::String { value } if self.unseen.is_none() => self.words(&text(value)),
            _ => {}
        }
        None
    }

    fn words(&mut self, text: &str) {
        for c in text.chars() {
            if self.preformatted || !c.is_whitespace() {
                self.text.push(c);
            } else if self.text.ends_with(|last: char| !last.is_whitespace()) {
                self.text.push(' ');
            }
        }
    }

    fn tag(&mut self, name: &str) {
        if BLOCKS.split(' ').any(|block| block == name.trim_start_matches('/')) {
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.extend(self.text.ends_with(|last| last != '\n').then_some('\n'));
        }
        match name {
            "a" => self.link = self.href.take(),
            "/a" => self.text.extend(self.link.take().filter(|to| !to.starts_with('#')).map(|to| format!(" <{to}>"))),
            "li" => self.text += "- ",
            "td" | "th" => self.words(" | "),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.text += "# ",
            "pre" | "/pre" => self.preformatted = name == "pre",
            _ => {}
        }
    }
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
    fn only_what_a_browser_hides_is_left_out() {
        let html = "<script>a = '<!--'</script>a<svg/>b<svg><title>no</title><p></svg>c<noscript><p>d</p></noscript>\
                    <a title=' href=no' href=yes>e</a> &copy 1";
        assert_eq!(text(html), "abc\nd\ne <yes> © 1");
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
