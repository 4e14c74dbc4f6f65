//! Kills, full disks and wrong clocks. `docs/failures.md` says what holds after each.

mod asides;
mod clock;
mod databases;
mod dates;
mod decisions;
mod faulty;
mod installs;
mod intake;
mod launchers;
mod lobby;
mod logins;
mod office;
mod round;
mod snapshot;
mod spread;
mod sweep;
mod writes;
