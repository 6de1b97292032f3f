//! What a server has turned out not to take. A request that it refuses is sent again with less, and the user is told.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::wire::Protocol;
use super::{Request, schemas};
use crate::agent::Message;
use crate::tools::ToolDefinition;

/// As many as OpenAI takes.
const MAX_TOOLS: usize = 128;
const UNSEEN: &str = "[A picture is left out here, since this model cannot be shown it.]";

/// As in `tools.12.custom.input_schema`, `tools[12].function` and `function_declarations[12]`.
static TOOL_INDEX: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:tools\[0\]\.function_declarations|tools)[.\[]([0-9]+)").expect("the pattern is valid")
});

#[derive(Clone, Default, PartialEq)]
pub(super) struct Concessions {
    /// How many ways to ask for thinking were refused.
    pub thinking: usize,
    /// How many of the newest pictures are sent, if not all.
    pub pictures: Option<usize>,
    /// The tools whose schemas were refused.
    in_words: BTreeSet<String>,
    /// How many tools found no room.
    left_out: usize,
}

impl Concessions {
    /// The tools and the messages to send.
    pub fn apply(&mut self, request: Request<'_>, protocol: Protocol) -> (Vec<ToolDefinition>, Vec<Message>) {
        let room = if protocol == Protocol::Anthropic { usize::MAX } else { MAX_TOOLS };
        self.left_out = self.left_out.max(request.tools.len().saturating_sub(room));
        let offer = |tool: &ToolDefinition| match self.in_words.contains(&tool.name) {
            true => schemas::in_words(tool),
            false => schemas::mended(tool),
        };
        let (mut messages, mut room_for_pictures) = (request.messages.to_vec(), self.pictures.unwrap_or(usize::MAX));
        for message in messages.iter_mut().rev() {
            let (count, kept) = (message.pictures().len(), message.pictures().len().min(room_for_pictures));
            room_for_pictures -= kept;
            match message {
                _ if kept == count => {}
                Message::Tool(result) => {
                    result.pictures.drain(..count - kept);
                    result.text = format!("{}\n{UNSEEN}", result.text);
                }
                _ => *message = Message::User(UNSEEN.into()),
            }
        }
        (request.tools.iter().take(room).map(offer).collect(), messages)
    }

    /// Gives up what the server's `words` are about. Returns false if there is nothing to give up.
    ///
    /// `ways` counts the ways to ask for thinking. A refusal `is_of_request` if its status blames the request.
    pub fn concede(&mut self, words: &str, is_of_request: bool, request: Request<'_>, ways: usize) -> bool {
        let words = words.to_lowercase();
        let says = |phrases: &str| phrases.split(' ').any(|phrase| words.contains(phrase));
        let pictures = request.messages.iter().map(|message| message.pictures().len()).sum::<usize>();
        let pictures = pictures.min(self.pictures.unwrap_or(usize::MAX));
        let is_of_pictures = says("image multimodal multi-modal vision mmproj media");

        let is_of_thinking = says("thinking reasoning effort output_config") && !says("signature /v1/responses");
        if is_of_request && is_of_thinking && self.thinking < ways {
            self.thinking += 1;
        } else if is_of_request && says("schema parameters function_declarations") && self.blame_tools(&words, request)
        {
        } else if pictures > 0 && (is_of_pictures || is_of_request) {
            // Some models take one picture only.
            self.pictures = Some(usize::from(pictures > 1));
        } else {
            return false;
        }
        true
    }

    /// The tool that `words` name, or else all those of MCP servers.
    fn blame_tools(&mut self, words: &str, Request { tools, .. }: Request<'_>) -> bool {
        let is_quoted =
            |tool: &&ToolDefinition| words.split(['\'', '"', '`', '\\']).any(|it| it.eq_ignore_ascii_case(&tool.name));
        let by_index = TOOL_INDEX.captures_iter(words).filter_map(|found| tools.get(found[1].parse::<usize>().ok()?));
        let mut blamed = Vec::from_iter(by_index.chain(tools.iter().filter(is_quoted)));
        if blamed.is_empty() {
            blamed.extend(tools.iter().filter(|tool| tool.name.starts_with("mcp__")));
        }
        blamed.into_iter().filter(|tool| self.in_words.insert(tool.name.clone())).count() > 0
    }

    /// What the user is to be told of those that `earlier` did not have. `thinking` is what was sent for that.
    pub fn news(&self, earlier: &Self, thinking: Option<&serde_json::Value>) -> Vec<String> {
        let mut news = Vec::new();
        if self.thinking != earlier.thinking {
            let instead = thinking.map_or("nothing".into(), ToString::to_string);
            news.push(format!("the model refused the thinking that was asked for, and now gets {instead}"));
        }
        match self.pictures.filter(|_| self.pictures != earlier.pictures) {
            Some(0) => news.push("the model refused a picture, and gets a line of text for each".into()),
            Some(_) => news.push("the model refused several pictures, and gets only the newest".into()),
            None => {}
        }
        let tools = Vec::from_iter(self.in_words.difference(&earlier.in_words).take(5).map(String::as_str));
        if !tools.is_empty() {
            news.push(format!(
                "the server refused the schema of {}, which is now in the description",
                tools.join(", ")
            ));
        }
        if self.left_out != earlier.left_out {
            let count = self.left_out;
            news.push(format!(
                "a request holds {MAX_TOOLS} tools, so the last {count} are left out; choose with --mcp-tool"
            ));
        }
        news
    }
}
