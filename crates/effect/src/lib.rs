//! What a query or a command in a tool call's arguments would do.
//!
//! Every function here is pure and offline. What cannot be parsed, is unknown or is past a limit
//! comes back as destructive and not understood.
//!
//! Each language has one function, such as [`of_sql`], and each gives an [`Effect`].

mod cypher;
mod effect;
mod graphql;
mod http;
mod names;
mod redis;
mod shell;
mod sql;

pub use cypher::of_cypher;
pub use effect::{Effect, MAX_BYTES};
pub use graphql::of_graphql;
pub use http::of_http_method;
pub use redis::of_redis;
pub use shell::{of_argv, of_shell};
pub use sql::of_sql;
