//! Call counts and durations, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

/// In seconds.
const BUCKETS: [f64; 14] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0];

/// A provider can have any number of definitions. Past this many, further names are counted as none.
const MOST_SERIES: usize = 4096;

#[derive(Default)]
struct Series {
    outcomes: BTreeMap<String, u64>,
    /// Each counts the calls that fit no smaller bucket.
    buckets: [u64; BUCKETS.len()],
    seconds: f64,
}

/// By their labels.
#[derive(Default)]
pub struct Metrics(BTreeMap<String, Series>);

fn labels(method: &str, name: &str) -> String {
    let escaped = |value: &str| value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
    format!("method=\"{}\",name=\"{}\"", escaped(method), escaped(name))
}

impl Metrics {
    pub fn count(&mut self, method: &str, name: &str, outcome: &str, duration: Duration) {
        let labels = Some(labels(method, name))
            .filter(|labels| self.0.len() < MOST_SERIES || self.0.contains_key(labels))
            .unwrap_or_else(|| labels(method, ""));
        let (series, seconds) = (self.0.entry(labels).or_default(), duration.as_secs_f64());
        *series.outcomes.entry(outcome.to_owned()).or_default() += 1;
        series.seconds += seconds;
        if let Some(bucket) = BUCKETS.iter().position(|&bound| seconds <= bound) {
            series.buckets[bucket] += 1;
        }
    }

    pub fn render(&self, in_flight: usize, workers: usize, streams: usize) -> Result<String, std::fmt::Error> {
        let mut text =
            String::from("# HELP roxy_calls_total Calls, by how they ended.\n# TYPE roxy_calls_total counter\n");
        for (labels, series) in &self.0 {
            series.outcomes.iter().try_for_each(|(outcome, count)| {
                writeln!(text, "roxy_calls_total{{{labels},outcome=\"{outcome}\"}} {count}")
            })?;
        }
        text += "# HELP roxy_call_duration_seconds Time in the worker.\n# TYPE roxy_call_duration_seconds histogram\n";
        for (labels, series) in &self.0 {
            let (mut so_far, count) = (0, series.outcomes.values().sum::<u64>());
            for (bound, calls) in BUCKETS.iter().zip(series.buckets) {
                so_far += calls;
                writeln!(text, "roxy_call_duration_seconds_bucket{{{labels},le=\"{bound}\"}} {so_far}")?;
            }
            writeln!(text, "roxy_call_duration_seconds_bucket{{{labels},le=\"+Inf\"}} {count}")?;
            writeln!(
                text,
                "roxy_call_duration_seconds_sum{{{labels}}} {}\nroxy_call_duration_seconds_count{{{labels}}} {count}",
                series.seconds
            )?;
        }
        for (name, help, value) in [
            ("requests_in_flight", "Running or queued.", in_flight),
            ("workers", "Ready for calls.", workers),
            ("streams", "Open and waiting.", streams),
        ] {
            writeln!(text, "# HELP roxy_{name} {help}\n# TYPE roxy_{name} gauge\nroxy_{name} {value}")?;
        }
        Ok(text)
    }
}
