//! A running gateway that meets a fault at one write to its database, on either engine.

use std::any::type_name;
use std::fs;
use std::thread::JoinHandle;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process};
use vetgate_files::MAKE_ROOM;

use super::faulty::{Fault, Trap};
use super::intake::Intake;
use super::lobby::Lobby;
use super::office::Office;
use super::round::{Round, Sql, Struck};
use super::snapshot::Snapshot;
use super::spread::{faults_among, spread, try_each};
use super::writes::world;
use crate::gateway::Postgres;
use crate::gateway::harness::Replica;
use crate::harness::{Says, eventually};

#[test]
fn calls_on_sqlite() {
    on_sqlite::<Office>();
}

#[test]
fn calls_on_postgresql() {
    on_postgresql::<Office>();
}

#[test]
fn sessions_logins_and_discoveries_on_sqlite() {
    on_sqlite::<Lobby>();
}

#[test]
fn sessions_logins_and_discoveries_on_postgresql() {
    on_postgresql::<Lobby>();
}

#[test]
fn a_review_on_sqlite() {
    on_sqlite::<Intake>();
}

#[test]
fn a_review_on_postgresql() {
    on_postgresql::<Intake>();
}

/// Starts the round, and returns once it has ended or the fault has struck.
fn until_struck<R: Round>(
    round: &R,
    replica: &Replica,
    has_struck: impl Fn() -> bool,
) -> JoinHandle<R::Told> {
    let struck = Struck::default();
    let work = std::thread::spawn(round.work(replica, struck.clone()));
    eventually("the round has ended or is struck", || work.is_finished() || has_struck());
    struck.get_or_init(Instant::now);
    work
}

fn check<R: Round>(round: &R, replica: &Replica, told: &mut R::Told, sql: Sql<'_>) {
    let anyone = replica.caller(None);
    eventually("it is ready", || anyone.send("GET", "/readyz", &[], None).status == 200);
    round.check(replica, told, sql);
}

/// Kills the gateway, starts another, and checks that one.
fn check_after_restart<R: Round>(
    round: &R,
    old: Option<Replica>,
    told: &mut R::Told,
    sql: Sql<'_>,
) {
    drop(old);
    check(round, &Replica::start(round.world(), 0), told, sql);
}

fn on_sqlite<R: Round>() {
    let round = R::open(world());
    let world = round.world();
    // `writes` sweeps the making of a database.
    world.ok("gateway migrate");
    let (start, mut disturbed) = (Snapshot::of(world), 0);
    let sql: Sql<'_> = &|statement| world.run_sql(&world.state.join("gateway.db"), statement);
    let launch = |fault, at| {
        let mut command = round.serve();
        let trap = Trap::set(&mut command, &world.state.join(R::FILES), fault, at);
        (trap, Replica::try_start(world, command))
    };

    let (trap, replica) = launch(Fault::Kill, 0);
    let replica = replica.unwrap_or_else(|ended| panic!("{}", ended.text()));
    let (mut told, points) = (round.work(&replica, Struck::default())(), trap.points());
    assert!(R::is_everything(&told));
    check_after_restart(&round, Some(replica), &mut told, sql);

    let what = format!("{} on SQLite", type_name::<R>());
    try_each(&what, faults_among(&points, &[], Fault::Full), |(fault, point)| {
        start.restore(world);
        let (trap, replica) = launch(fault, point.number);
        let replica = replica.map_err(|ended| match fault {
            Fault::Kill => assert_eq!(ended.code, None, "{}", ended.text()),
            _ => {
                ended.exits(2).says(MAKE_ROOM);
            }
        });
        let work = |replica| until_struck(&round, replica, || trap.points().len() >= point.number);
        let mut told = replica.as_ref().map(|it| work(it).join().unwrap()).unwrap_or_default();
        disturbed += usize::from(!R::is_everything(&told));
        drop(trap);
        if let (Fault::Full, Ok(replica)) = (fault, &replica) {
            check(&round, replica, &mut told, sql);
        }
        check_after_restart(&round, replica.ok(), &mut told, sql);
    });
    assert!(disturbed > 0, "no fault met the round");
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Blow {
    GatewayKilled,
    DatabaseKilled,
    WritesRefused,
}

const TABLES: [&str; 5] = ["audit", "approvals", "shared", "quotas", "documents"];
const TRAPPED: &str = "a write is trapped";

/// Counts the rows that are written. From row `at` on they are refused as on a full disk, or else
/// that one waits, uncommitted, until the trap is gone.
fn trap_writes(database: &Postgres) {
    let watch = |table| {
        format!(
            "CREATE TRIGGER meet AFTER INSERT OR UPDATE OR DELETE ON {table}
             FOR EACH ROW EXECUTE FUNCTION meet();"
        )
    };
    database.run(&format!(
        "CREATE SEQUENCE writes; CREATE TABLE trap (at BIGINT, refuses BOOLEAN);
         CREATE FUNCTION meet() RETURNS trigger LANGUAGE plpgsql AS $$
         DECLARE number BIGINT := nextval('writes');
         BEGIN
             IF EXISTS (SELECT FROM trap WHERE at = number) THEN RAISE LOG '{TRAPPED}'; END IF;
             IF EXISTS (SELECT FROM trap WHERE refuses AND at <= number) THEN RAISE disk_full; END IF;
             WHILE EXISTS (SELECT FROM trap WHERE at = number) LOOP PERFORM pg_sleep(0.01); END LOOP;
             RETURN NULL;
         END $$; {}",
        TABLES.map(watch).concat()
    ));
}

/// The state and the parent of a process.
fn standing_of(id: i32) -> Option<(String, i32)> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

/// SIGKILL for the test's own server and its children, so that none of them writes another byte.
fn kill(database: &Postgres) {
    let pid_file = fs::read_to_string(database.pid_file()).unwrap();
    let first: i32 = pid_file.lines().next().unwrap().parse().unwrap();
    let send = |id, signal| kill_process(Pid::from_raw(id).unwrap(), signal).unwrap();
    // While it is stopped, it neither starts a child nor frees a child's id for another process.
    send(first, Signal::STOP);
    eventually("it has stopped", || standing_of(first).is_some_and(|it| it.0 == "T"));
    let all = fs::read_dir("/proc").unwrap().flatten();
    let ids = all.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let children = ids.filter(|id| standing_of(*id).is_some_and(|it| it.1 == first));
    let own = Vec::from_iter(children.chain([first]));
    own.iter().for_each(|id| send(*id, Signal::KILL));
    let has_ended = |id: &i32| standing_of(*id).is_none_or(|it| it.0 == "Z");
    eventually("all have ended", || own.iter().all(has_ended));
    // In a container nothing may reap it, and PostgreSQL takes a zombie for a running server.
    fs::remove_file(database.pid_file()).unwrap();
}

fn on_postgresql<R: Round>() {
    let (mut world, database) = (world(), Postgres::start());
    world.set("VETGATE_DATABASE", database.url());
    world.set("VETGATE_SECRET_KEY", "only for tests, and long enough for a key");
    world.ok("gateway migrate");
    trap_writes(&database);
    let (round, mut disturbed) = (R::open(world), 0);
    let sql: Sql<'_> = &|statement| database.run(statement);
    let launch = |at: usize, refuses: bool| {
        let emptied = TABLES.map(|table| format!("DELETE FROM {table};")).concat();
        database.run(&format!(
            "{emptied} SELECT setval('writes', 1, false); INSERT INTO trap VALUES ({at}, {refuses})"
        ));
        let started = Replica::try_start(round.world(), round.serve());
        started.unwrap_or_else(|ended| panic!("{}", ended.text()))
    };
    let release = || database.run("DELETE FROM trap");

    let replica = launch(0, false);
    assert!(R::is_everything(&round.work(&replica, Struck::default())()));
    let writes: usize = database.ask("SELECT last_value FROM writes").trim().parse().unwrap();
    drop(replica);
    release();

    let numbers = spread(&Vec::from_iter(1..=writes));
    let blows = [Blow::GatewayKilled, Blow::DatabaseKilled, Blow::WritesRefused].into_iter();
    let faults = blows.flat_map(|blow| numbers.iter().map(move |at| (blow, *at)));
    try_each(&format!("{} on PostgreSQL", type_name::<R>()), faults.collect(), |(blow, at)| {
        let trapped = || database.log().matches(&format!("LOG:  {TRAPPED}")).count();
        let (before, mut replica) = (trapped(), launch(at, blow == Blow::WritesRefused));
        let work = until_struck(&round, &replica, || trapped() > before);
        match blow {
            Blow::GatewayKilled => replica.process.0.kill().unwrap(),
            Blow::DatabaseKilled => {
                kill(&database);
                database.start_again();
            }
            Blow::WritesRefused => eventually("the round ends", || work.is_finished()),
        }
        release();
        let mut told = work.join().unwrap();
        disturbed += usize::from(!R::is_everything(&told));
        match blow {
            Blow::GatewayKilled => check_after_restart(&round, Some(replica), &mut told, sql),
            _ => check(&round, &replica, &mut told, sql),
        }
    });
    assert!(disturbed > 0, "no fault met the round");
}
