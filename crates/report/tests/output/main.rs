//! What people see.
#![cfg(test)]

mod changes;
mod html;
mod inertness;
mod layout;
mod samples;
mod sheet;
