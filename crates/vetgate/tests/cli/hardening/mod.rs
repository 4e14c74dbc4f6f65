//! Kills, full disks and wrong clocks. `docs/failures.md` says what holds after each.

mod asides;
mod clock;
mod databases;
mod dates;
mod decisions;
mod faulty;
mod installs;
mod launchers;
mod logins;
mod office;
mod snapshot;
mod spread;
mod sweep;
mod writes;
