//! The HTTP client, and the chat call of OpenAI-compatible endpoints.
//!
//! A [`Client`] sends a [`Request`] to an [`Address`]. Calls block, and all but those of a [`Lane`]
//! are bounded in time and size. No redirect is followed. Certificates are read at the first
//! connection that needs them.

mod address;
pub mod chat;
mod client;
mod error;
mod fenced;
mod proxy;
mod request;
mod retry;
mod stream;
mod token;

pub use address::Address;
pub use client::{Client, Limits, Response};
pub use error::NetError;
pub use fenced::send_only_to;
pub use proxy::ProxyServer;
pub use request::{Request, is_header_name};
pub use stream::{Lane, Stream, Unanswered};
pub use token::{ClientLogin, TOKEN_ERRORS, TokenTrade, token_request};
