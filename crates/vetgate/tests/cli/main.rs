//! The real binary, driven as a user and an MCP client would drive it.
//!
//! `official` and `eras` install published servers, and need `scripts/setup` and the registries.
//! The rest stay on loopback.
#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, clippy::panic, clippy::indexing_slicing, reason = "these are tests")]

mod attach;
mod attest;
mod audit;
mod changes;
mod check;
mod clients;
mod command_line;
mod confined;
mod confirmation;
mod conformance;
mod desk;
mod docs;
mod eras;
mod faults;
mod flow;
mod formats;
mod gateway;
mod grants;
mod hardening;
mod harness;
mod instant;
mod layers;
mod limits;
mod login;
mod login_conformance;
mod login_setup;
mod official;
mod official_tools;
mod packaged;
mod packages;
mod pending;
mod poisoning;
mod policy;
mod portable;
mod processes;
mod reference;
mod refusals;
mod relay;
mod remedies;
mod remote;
mod remote_faults;
mod remote_official;
mod remote_site;
mod results;
mod review;
mod revocation;
mod risk;
mod scan;
mod sharing;
mod signing;
mod sources;
mod supply;
mod translation;
mod trust;
mod upkeep;
