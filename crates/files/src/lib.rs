//! Reading files as people save them, and writing them so that nothing is lost.
//!
//! Start with [`read_text`] and [`write_atomic`]. A stored format goes through [`read_versioned`].

mod comments;
mod error;
mod git;
mod identity;
mod meter;
mod partial;
mod path;
mod read;
mod rename;
mod scratch;
mod search;
mod versioned;
mod write;
mod zip_count;

pub use comments::without_comments;
pub use error::{FileError, MAKE_ROOM};
pub use git::{git_in, is_tracked, work_tree_of};
pub use identity::Identity;
pub use meter::HeaderMeter;
pub use partial::partial_for;
pub use path::{RealPath, inside, with_slashes, without_dots};
pub use read::{check_size, decode, is_absent, list_folder, read_bytes, read_text};
pub use rename::{persist, rename};
pub use scratch::Scratch;
pub use search::{SYSTEM_PATH, find_program, program_at, search_path};
pub use versioned::{check_version, parse_versioned, read_versioned, to_pretty_json};
pub use write::{Access, FileLock, create_folder, remove_file, write_atomic, write_for_owner};
pub use zip_count::{zip_claims_more, zip_lists_just};
