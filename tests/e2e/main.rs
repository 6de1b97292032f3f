//! End-to-end tests: the real binary and library, with real guests. They share one test binary, as each takes long
//! to link.

#![allow(clippy::disallowed_methods, reason = "tests start the binary and their own tools")]

mod agent;
mod agents;
mod audit;
mod authoring;
mod commands;
mod compiling;
mod confined;
mod control;
mod data;
mod dialects;
mod discovery;
mod doctor;
mod embedding;
mod engine;
mod exceptions;
mod files;
mod functions;
mod grants;
mod install;
mod javascript;
mod layout;
mod library;
mod limits;
mod links;
mod load;
#[cfg(target_os = "linux")]
mod locks;
mod markdown;
mod mcp;
mod network;
mod pdf;
mod processes;
mod programs;
mod protected;
mod python;
mod releases;
mod scratch;
mod sdk;
mod shell;
mod standard;
mod support;
mod tools;
mod trust;
mod undo;
