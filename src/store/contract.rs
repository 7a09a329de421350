//! What every [`Store`] must do. Each test runs on the embedded store and on a real Redis.

use std::io::ErrorKind;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Barrier};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Allowance, Embedded, Inbox, RateLimit, Redis, RedisAddress, SharedStore, StateDir};

const MINUTE: Duration = Duration::from_secs(60);

/// Where stores are kept. Each store that it opens has a state of its own, as in another process.
struct Place {
    directory: tempfile::TempDir,
    redis: Option<Child>,
}

impl Place {
    fn embedded() -> Self {
        Self { directory: tempfile::tempdir().unwrap(), redis: None }
    }

    fn redis() -> Self {
        let mut place = Self::embedded();
        place.start_redis();
        place
    }

    fn start_redis(&mut self) {
        let server = Command::new(std::env::var("ROXY_REDIS_SERVER").unwrap_or("redis-server".into()))
            .args(["--port", "0", "--save", "", "--requirepass", "open sesame", "--unixsocket"])
            .arg(self.directory.path().join("socket"))
            .current_dir(self.directory.path())
            .stdout(Stdio::null())
            .spawn();
        self.redis = Some(server.expect("redis-server is installed"));
        eventually(|| self.open("a").check().is_ok());
    }

    fn signal_redis(&self, signal: Signal) {
        kill(Pid::from_raw(self.redis.as_ref().unwrap().id() as i32), signal).unwrap();
    }

    fn stop_redis(&mut self) {
        self.redis.iter_mut().for_each(|server| _ = server.kill().and_then(|()| server.wait()));
    }

    fn open(&self, server: &str) -> SharedStore {
        let directory = self.directory.path();
        if self.redis.is_none() {
            return Arc::new(Embedded::new(StateDir::Given(directory.join("state")), server));
        }
        let url = format!("unix://{}/socket?pass=open%20sesame", directory.display());
        Arc::new(Redis::new(RedisAddress::parse(&url).unwrap(), server))
    }

    /// What eight processes get from doing the same at once.
    fn race<T: Send>(&self, work: impl Fn(usize, SharedStore) -> T + Sync) -> Vec<T> {
        let (barrier, work) = (&Barrier::new(8), &work);
        let start = |racer| {
            let store = self.open("a");
            move || (barrier.wait(), work(racer, store)).1
        };
        scope(|scope| {
            let racers: Vec<_> = (0..8).map(|racer| scope.spawn(start(racer))).collect();
            racers.into_iter().map(|racer| racer.join().unwrap()).collect()
        })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.stop_redis();
    }
}

fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(30), "it did not happen in time");
        sleep(Duration::from_millis(10));
    }
}

/// The next news, once the descriptor says that there is some.
fn receive(inbox: &mut dyn Inbox) -> Vec<Result<Vec<u8>, ErrorKind>> {
    loop {
        assert_eq!(poll(&mut [PollFd::new(inbox.as_fd(), PollFlags::POLLIN)], 30_000u16), Ok(1));
        let news = inbox.read();
        if !news.is_empty() {
            return news.into_iter().map(|item| item.map_err(|error| error.kind())).collect();
        }
    }
}

macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {
        mod embedded { $(#[test] fn $test() { super::$test(&super::Place::embedded()) })* }
        mod redis { $(#[test] fn $test() { super::$test(&super::Place::redis()) })* }
    };
}

on_both_stores!(
    entries_and_tasks_belong_to_their_server_and_expire,
    racers_agree_on_a_secret_and_one_takes_each_entry,
    one_racer_gets_each_claim_until_that_expires,
    an_inbox_gets_each_later_event_once,
    racers_get_exactly_the_calls_that_a_limit_allows,
    a_refused_call_uses_up_no_other_allowance_and_a_window_ends,
    one_racer_changes_a_task_and_the_last_change_drops_its_call,
    a_full_store_refuses_new_tasks_but_keeps_results,
);

fn entries_and_tasks_belong_to_their_server_and_expire(place: &Place) {
    let (store, other, second) = (place.open("a"), place.open("b"), Duration::from_secs(1));
    store.put(&["x", "y"], b"1", MINUTE).unwrap();
    store.put(&["brief"], b"", second).unwrap();
    store.add_task("t", b"state", b"call", MINUTE).unwrap();
    store.add_task("brief", b"state", b"call", second).unwrap();

    assert_eq!(
        [store.get(&["xy"]), other.get(&["x", "y"]), other.task_state("t")].map(Result::unwrap),
        [None, None, None]
    );
    eventually(|| store.get(&["brief"]).unwrap().or(store.task_state("brief").unwrap()).is_none());
    assert_eq!(store.task_state_and_call("brief").unwrap(), [None, None]);
    assert!(!store.swap_task("brief", b"state", b"other", false).unwrap());
    assert_eq!(store.get(&["x", "y"]).unwrap().unwrap(), b"1");
    assert_eq!(store.task_state("t").unwrap().unwrap(), b"state");
}

fn racers_agree_on_a_secret_and_one_takes_each_entry(place: &Place) {
    let secrets = place.race(|racer, store| {
        (0..10).for_each(|n| store.put(&[&(racer * 10 + n).to_string()], b"", MINUTE).unwrap());
        store.default_secret().unwrap()
    });
    let taken = place.race(|_, store| (0..80).filter(|n| store.take(&[&n.to_string()]).unwrap().is_some()).count());

    assert!(secrets.iter().all(|secret| secret.len() == 32 && *secret == secrets[0]));
    assert_eq!(taken.iter().sum::<usize>(), 80);
}

fn one_racer_gets_each_claim_until_that_expires(place: &Place) {
    let won = place.race(|_, store| (0..40).filter(|n| store.claim(&[&n.to_string()], MINUTE).unwrap()).count());
    let (store, other) = (place.open("a"), place.open("b"));

    assert_eq!(won.iter().sum::<usize>(), 40);
    assert_eq!(
        [store.is_claimed(&["0"]), store.is_claimed(&["40"]), other.is_claimed(&["0"])].map(Result::unwrap),
        [true, false, false]
    );
    assert!(store.claim(&["brief"], Duration::from_secs(1)).unwrap());
    eventually(|| store.claim(&["brief"], MINUTE).unwrap());
}

fn an_inbox_gets_each_later_event_once(place: &Place) {
    let publisher = place.open("a");
    publisher.check().and_then(|()| publisher.publish(b"before")).unwrap();
    let mut inbox = place.open("a").inbox().unwrap();
    for event in [&b"first"[..], b"\0\xff"] {
        place.open("b").publish(b"foreign").unwrap();
        publisher.wake_inboxes();
        publisher.publish(event).unwrap();
        assert_eq!(receive(&mut *inbox), [Ok(event.to_vec())]);
    }
    assert!(inbox.read().is_empty());
}

fn racers_get_exactly_the_calls_that_a_limit_allows(place: &Place) {
    let allowance = [Allowance::new(RateLimit { calls: 100, seconds: 600 }, &[b"ada"])];
    let admitted = place.race(|_, store| (0..50).filter(|_| store.charge(&allowance).unwrap().is_ok()).count());
    assert_eq!(admitted.iter().sum::<usize>(), 100);
}

fn a_refused_call_uses_up_no_other_allowance_and_a_window_ends(place: &Place) {
    let allowance = |calls, seconds| Allowance::new(RateLimit { calls, seconds }, &[b"ada"]);
    let (store, wide, narrow, brief) = (place.open("a"), allowance(2, 600), allowance(1, 300), allowance(1, 1));
    assert!(store.charge(&[wide, narrow]).unwrap().is_ok());
    let (limit, wait) = store.charge(&[wide, narrow]).unwrap().unwrap_err();
    assert!(limit.seconds == 300 && (250..=300).contains(&wait.as_secs()));
    assert!(store.charge(&[wide]).unwrap().is_ok());
    assert_eq!(store.charge(&[narrow, wide]).unwrap().unwrap_err().0.seconds, 600);

    assert!(store.charge(&[brief]).unwrap().is_ok());
    eventually(|| store.charge(&[brief]).unwrap().is_ok());
}

fn one_racer_changes_a_task_and_the_last_change_drops_its_call(place: &Place) {
    let store = place.open("a");
    store.add_task("t", b"new", b"\0call\xff", MINUTE).unwrap();
    let won = place.race(|racer, store| store.swap_task("t", b"new", &[racer as u8], false).unwrap());
    let state = store.task_state("t").unwrap().unwrap();

    assert_eq!(won, Vec::from_iter((0..8).map(|racer| state == [racer])));
    assert!(!store.swap_task("t", b"new", b"done", true).unwrap());
    assert_eq!(store.task_state_and_call("t").unwrap(), [Some(state.clone()), Some(b"\0call\xff".to_vec())]);
    assert!(store.swap_task("t", &state, b"done", true).unwrap());
    assert_eq!(store.task_state_and_call("t").unwrap(), [Some(b"done".to_vec()), None]);
}

fn a_full_store_refuses_new_tasks_but_keeps_results(place: &Place) {
    let (store, large) = (place.open("a"), vec![7; 1 << 20]);
    let add = |n: usize| store.add_task(&n.to_string(), b"new", &large, MINUTE).map_err(|error| error.kind());
    assert_eq!((0..20).map(add).enumerate().find(|(_, added)| added.is_err()), Some((8, Err(ErrorKind::StorageFull))));

    assert!(store.swap_task("0", b"new", &large, true).unwrap());
    assert!(store.swap_task("1", b"new", b"small", true).unwrap());
    assert_eq!(add(20), Ok(()));
    assert_eq!(store.task_state("0").unwrap().unwrap(), large);
}

#[test]
fn redis_that_is_killed_is_reported_and_used_again_once_restarted() {
    let mut place = Place::redis();
    let store = place.open("a");
    let mut inbox = store.inbox().unwrap();
    place.stop_redis();
    let error = store.get(&["x"]).unwrap_err();

    assert_eq!(error.kind(), ErrorKind::NotConnected);
    assert!(!error.to_string().contains("sesame"));
    assert_eq!(receive(&mut *inbox), [Err(ErrorKind::NotConnected)]);

    place.start_redis();
    store.publish(b"back").unwrap();
    assert_eq!(receive(&mut *inbox), [Ok(b"back".to_vec())]);
}

#[test]
fn redis_that_hangs_is_waited_for_once() {
    let place = Place::redis();
    let store = place.open("a");
    place.signal_redis(Signal::SIGSTOP);
    assert!(store.publish(b"").unwrap_err().to_string().ends_with("it did not answer within 2 seconds"));
    assert!(store.check().unwrap_err().to_string().ends_with("it is not answering"));

    place.signal_redis(Signal::SIGCONT);
    eventually(|| store.check().is_ok());
}
