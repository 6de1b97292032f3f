//! The state of a conversation, which changes only by records, so that replaying them gives it back.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::store::Log;
use super::{Message, Reply, StopReason, ToolCall, ToolResult, Usage};
use crate::tools::{Picture, Tools};

const INTERRUPTED_CALL: &str = "Cancelled before it finished. The sandbox rolls back a cancelled call's files, but a crash may have prevented that.";
const INTERRUPTED_TURN: &str = "(Stopped before the answer was finished.)";

/// One change, and one line of a saved conversation.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    /// The user's words, and what goes before them: notes, and skills that the user picked.
    Request {
        text: String,
        preface: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pictures: Vec<Picture>,
    },
    /// What the agent itself tells the model within a request.
    Reminder(String),
    Reply(Reply),
    Result(ToolResult),
    Skills(Vec<SkillMark>),
    /// One message takes the place of all.
    Compacted {
        text: String,
        usage: Usage,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pictures: Vec<Picture>,
    },
}

/// An active skill, and which edition of its instructions the model has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct SkillMark {
    pub(super) name: String,
    digest: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) arguments: String,
}

impl SkillMark {
    pub(super) fn new(name: &str, text: &str, arguments: &str) -> Self {
        let digest = blake3::hash(text.as_bytes()).to_hex()[..16].to_owned();
        Self { name: name.to_owned(), digest, arguments: arguments.to_owned() }
    }
}

#[derive(Default)]
pub(super) struct History {
    pub(super) messages: Vec<Message>,
    /// The one activated last comes last.
    pub(super) skills: Vec<SkillMark>,
    /// The user's latest words.
    pub(super) request: String,
    /// Those that came with them.
    pub(super) attached: Vec<Picture>,
    pub(super) usage: Usage,
    /// For the user, and not yet reported.
    pub(super) warnings: Vec<String>,
    call_ids: HashSet<String>,
    log: Option<Log>,
}

impl History {
    pub(super) fn restore(log: Log, records: Vec<Record>) -> Self {
        let mut history = Self { log: Some(log), ..Self::default() };
        records.into_iter().for_each(|record| history.apply(record));
        history.settle("");
        history
    }

    pub(super) fn id(&self) -> Option<&str> {
        self.log.as_ref().map(Log::id)
    }

    /// One message, with its pictures, is either a summary already or the user's own words.
    pub(super) fn can_shrink(&self) -> bool {
        self.messages.iter().skip(1).any(|message| !matches!(message, Message::Picture(_)))
    }

    pub(super) fn record(&mut self, record: Record) {
        // A full disk should not end the conversation too. Saving stops, so that the file has no gap.
        if let Some(Err(error)) = self.log.as_mut().map(|log| log.append(&record)) {
            self.warnings.push(format!("the conversation is no longer being saved: {error}"));
            self.log = None;
        }
        self.apply(record);
    }

    /// Notes which skills are active, for a resumed conversation to activate again.
    pub(super) fn track_skills(&mut self, tools: &Tools) {
        let skills: Vec<_> = tools
            .active()
            .iter()
            .map(|active| SkillMark::new(active.skill.name(), &active.text, &active.arguments))
            .collect();
        if skills != self.skills {
            self.record(Record::Skills(skills));
        }
    }

    /// Gives each call an id that no other in the conversation has.
    pub(super) fn assign_ids(&mut self, calls: &mut [ToolCall]) {
        for call in calls {
            let mut number = self.call_ids.len();
            while call.id.is_empty() || !self.call_ids.insert(call.id.clone()) {
                number += 1;
                // Nine letters and digits, the only form that Mistral's template takes.
                call.id = format!("call{number:05}");
            }
        }
    }

    /// Closes a request that got no answer. Providers need a result for each call, and many need roles to alternate.
    pub(super) fn settle(&mut self, unfinished_text: &str) {
        let (calls, results) = self.last_turn();
        let unanswered: Vec<_> = calls
            .iter()
            .filter(|call| {
                !results.iter().any(|result| matches!(result, Message::Tool(result) if result.id == call.id))
            })
            .map(|call| ToolResult {
                id: call.id.clone(),
                text: INTERRUPTED_CALL.into(),
                is_error: true,
                pictures: Vec::new(),
            })
            .collect();
        unanswered.into_iter().for_each(|result| self.record(Record::Result(result)));
        if !matches!(self.messages.last(), None | Some(Message::Assistant(_))) {
            let text = format!("{unfinished_text}\n\n{INTERRUPTED_TURN}");
            self.record(Record::Reply(Reply::new(text.trim_start(), Vec::new())));
        }
    }

    /// The calls of the model's last turn, and the messages after it.
    fn last_turn(&self) -> (&[ToolCall], &[Message]) {
        let found = self.messages.iter().enumerate().rev().find_map(|(position, message)| match message {
            Message::Assistant(reply) => Some((&reply.calls[..], &self.messages[position + 1..])),
            _ => None,
        });
        found.unwrap_or_default()
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Request { text, mut preface, pictures } => {
                preface.push(text.clone());
                self.messages.push(Message::User(preface.join("\n\n")));
                self.messages.extend(pictures.iter().cloned().map(Message::Picture));
                (self.request, self.attached) = (text, pictures);
            }
            Record::Reminder(text) => self.messages.push(Message::User(text)),
            Record::Reply(reply) => {
                self.usage += reply.usage;
                self.call_ids.extend(reply.calls.iter().map(|call| call.id.clone()));
                // Providers reject an empty turn.
                if !reply.text.trim().is_empty() || !reply.calls.is_empty() || reply.stop == StopReason::Paused {
                    self.messages.push(Message::Assistant(reply));
                }
            }
            Record::Result(result) => self.insert_result(result),
            Record::Skills(skills) => self.skills = skills,
            Record::Compacted { text, usage, pictures } => {
                self.usage += usage;
                self.messages = vec![Message::User(text)];
                self.messages.extend(pictures.into_iter().map(Message::Picture));
            }
        }
    }

    /// Results are saved as they come, but some servers match them to calls by position.
    fn insert_result(&mut self, result: ToolResult) {
        let (calls, results) = self.last_turn();
        let rank = |id: &str| calls.iter().position(|call| call.id == id);
        let later =
            results.iter().filter(|other| matches!(other, Message::Tool(other) if rank(&other.id) > rank(&result.id)));
        let position = self.messages.len() - later.count();
        self.messages.insert(position, Message::Tool(result));
    }
}
