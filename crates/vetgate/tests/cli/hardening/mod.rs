//! Kills, full disks and wrong clocks. `docs/failures.md` says what holds after each.

mod clock;
mod faulty;
mod launchers;
mod snapshot;
mod sweep;
mod writes;
