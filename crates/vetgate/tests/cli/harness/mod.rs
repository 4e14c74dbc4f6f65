//! A throw-away machine, an MCP client, and servers that do as a test tells them.

mod browser;
mod client;
mod danger;
mod fixture;
mod model;
mod outcome;
mod process;
mod published;
#[expect(dead_code, reason = "these tests need only part of it")]
#[path = "../../../../source/tests/registries/fixture/mod.rs"]
mod registry;
mod steps;
mod terminal;
mod tools;
mod world;

pub(crate) use client::{Client, ERAS, Era, STATUS, text_of};
pub(crate) use danger::{allow, dangerous_plan, refund, ticked};
pub(crate) use fixture::{PACKAGE, TOOLS, script, tool, tools_with};
pub(crate) use model::{lasting_model_endpoint, model_endpoint};
pub(crate) use outcome::{Outcome, Says};
pub(crate) use process::{Background, eventually, finish};
pub(crate) use published::{can_unshare, offline};
pub(crate) use registry::Release;
pub(crate) use tools::{client_program, conformance_tool, tools_after};
pub(crate) use world::{VETGATE, World, edit, files_under};
