//! `vetgate log`.

pub(super) mod filter;
mod print;
mod verify;
pub(super) mod when;

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use vetgate_state::audit::{Record, Trail};

use crate::context::Context;
use crate::{Answer, console};
use filter::Filter;
use print::{Format, Printer};
use when::Period;

const USUAL_COUNT: usize = 50;
const POLL: Duration = Duration::from_millis(200);

#[derive(Args)]
pub(crate) struct Log {
    #[command(flatten)]
    filter: Filter,
    #[command(flatten)]
    period: Period,
    /// How many of the newest records to show [default: 50, but all as jsonl or csv]
    #[arg(long, short = 'n', value_name = "COUNT")]
    last: Option<usize>,
    /// Show every record that fits
    #[arg(long, conflicts_with = "last")]
    all: bool,
    /// Go on showing records as they are written
    #[arg(long, short, conflicts_with = "until")]
    follow: bool,
    /// Check the whole log for changed, shortened and missing files
    #[arg(long, conflicts_with_all = ["Filter", "Period", "last", "all", "follow"])]
    verify: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

impl Log {
    pub(super) fn run(self, context: &Context) -> Result<Answer> {
        let places = &context.workspace.places;
        if self.verify {
            return verify::run(places, self.format);
        }
        if self.follow && self.format == Format::Json {
            bail!("one JSON document cannot go on for ever; use --format jsonl with --follow");
        }
        let mut trail = places.read_audit(self.period.span()?)?;
        if let Err(error) = self.show(&mut trail) {
            match error.downcast_ref::<io::Error>() {
                // A reader that has left, such as `head`, is no error.
                Some(cause) if cause.kind() == ErrorKind::BrokenPipe => {}
                Some(cause) => bail!("cannot write the result: {cause}"),
                None => return Err(error),
            }
        }
        Ok(warn_of_breaks(&trail, 0))
    }

    fn show(&self, trail: &mut Trail) -> Result<()> {
        let is_export = matches!(self.format, Format::Jsonl | Format::Csv) && !self.follow;
        let most = self.last.or((!self.all && !is_export).then_some(USUAL_COUNT));
        let (newest, found) =
            most.map(|most| self.newest(trail, most)).transpose()?.unwrap_or_default();
        if self.last.is_none() && !self.follow && found > newest.len() {
            console::say(&format!(
                "The newest {} of {found} records; --all shows all.",
                newest.len()
            ));
        }
        if self.format == Format::Text && most.is_some() && !self.follow {
            return console::print(&print::fitted_table(newest.iter()));
        }
        let mut printer = Printer::start(self.format)?;
        newest.into_iter().try_for_each(|record| printer.print(&record))?;
        let mut warned = 0;
        loop {
            while let Some(record) = self.next(trail)? {
                printer.print(&record)?;
            }
            if !self.follow {
                return Ok(printer.end(&broken_places(trail))?);
            }
            printer.flush()?;
            warn_of_breaks(trail, std::mem::replace(&mut warned, trail.broken().len()));
            std::thread::sleep(POLL);
            trail.refresh()?;
        }
    }

    /// The last `most` records that fit, and how many fit in all.
    fn newest(&self, trail: &mut Trail, most: usize) -> Result<(VecDeque<Record>, usize)> {
        let (mut newest, mut found) = (VecDeque::new(), 0);
        while let Some(record) = self.next(trail)? {
            found += 1;
            newest.push_back(record);
            if newest.len() > most {
                newest.pop_front();
            }
        }
        Ok((newest, found))
    }

    fn next(&self, trail: &mut Trail) -> Result<Option<Record>> {
        while let Some(record) = trail.next_record()? {
            if self.filter.takes(&record) {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}

pub(super) fn broken_places(trail: &Trail) -> Vec<String> {
    trail.broken().iter().map(|(path, line)| format!("{}:{line}", path.display())).collect()
}

/// Leaves out the first `known` breaks.
pub(super) fn warn_of_breaks(trail: &Trail, known: usize) -> Answer {
    for (path, line) in trail.broken().iter().skip(known) {
        console::say(&format!("{}:{line}: {}", path.display(), verify::why_broken(path)));
    }
    Answer::from_yes(trail.broken().is_empty())
}
