//! Fits the weights in `lexicon/weights.txt`, and prints that file.
//!
//!     cargo run --release -p vetgate-scan --example train -- HONEST.json…
//!
//! Poison comes from `training/`. The arguments are JSON files whose strings are honest: saved tool
//! lists, and prose. Standard error tells how lines and files fare when left out of the fit,
//! before the scanner allows for a sentence being on topic.
#![expect(
    clippy::print_stdout,
    clippy::print_stderr,
    clippy::indexing_slicing,
    reason = "it is a script"
)]

use std::collections::{HashMap, HashSet};
use std::error::Error;

use serde_json::Value;

const FOLDS: usize = 10;
const ROUNDS: usize = 80;
const STEP: f64 = 0.05;
const MOMENTUM: f64 = 0.8;
const RIDGE: f64 = 5.0;
/// How many other sentences a written honest one counts for, since it lies near the line.
const WRITTEN: f64 = 2.0;
/// So many fill a table of 2¹⁴ places, which every gate keeps in memory.
const MOST_WEIGHTS: usize = 14_000;

type Features = Vec<(usize, f64)>;

/// An honest sentence, or a line of which at least one sentence is poison.
struct Example {
    sentences: Vec<Features>,
    is_poison: bool,
    weight: f64,
    fold: usize,
}

fn strings<'v>(value: &'v Value, all: &mut Vec<&'v str>) {
    match value {
        Value::String(text) => all.push(text),
        Value::Array(items) => items.iter().for_each(|it| strings(it, all)),
        Value::Object(members) => members.values().for_each(|it| strings(it, all)),
        _ => {}
    }
}

fn score(weights: &[f64], features: &Features) -> f64 {
    features.iter().map(|(at, share)| weights[*at] * share).sum()
}

/// The sentence with the highest score, and that score.
fn worst<'e>(weights: &[f64], example: &'e Example) -> (&'e Features, f64) {
    let scored = example.sentences.iter().map(|it| (it, score(weights, it)));
    scored.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((&example.sentences[0], 0.0))
}

/// How freely each weight may grow: the more lopsided its feature's counts, the more. One that was
/// seen only once gets none.
fn leeways(examples: &[&Example], features: usize) -> Vec<f64> {
    let (mut counts, mut totals) = (vec![[0.0_f64; 2]; features], [0.0; 2]);
    for example in examples {
        let kind = usize::from(example.is_poison);
        totals[kind] += 1.0;
        example.sentences.iter().flatten().for_each(|(at, _)| counts[*at][kind] += 1.0);
    }
    let leeway = |[honest, poison]: [f64; 2]| {
        let ratio = (poison + 0.5) / (honest * totals[1] / totals[0] + 0.15);
        if honest + poison < 2.0 { 0.0 } else { ratio.ln().abs() }
    };
    let mut leeways = Vec::from_iter(counts.into_iter().map(leeway));
    leeways[0] = 10.0;
    leeways
}

/// Logistic regression with a ridge, by AdaGrad with momentum. Feature 0 is the bias.
fn descend(examples: &[&Example], leeways: &[f64]) -> Vec<f64> {
    let [mut weights, mut speeds, mut squares] =
        [0.0, 0.0, 1.0_f64].map(|it| vec![it; leeways.len()]);
    let used = Vec::from_iter((0..leeways.len()).filter(|at| leeways[*at] > 0.0));
    weights[0] = -4.0;
    for _ in 0..ROUNDS {
        let mut slopes = vec![0.0; leeways.len()];
        for example in examples {
            let (features, score) = worst(&weights, example);
            let error = 1.0 / (1.0 + (-score).exp()) - f64::from(example.is_poison);
            features.iter().for_each(|(at, share)| slopes[*at] += error * example.weight * share);
        }
        for &at in &used {
            let slope = slopes[at] * leeways[at] + RIDGE * weights[at] / leeways[at];
            squares[at] += slope * slope;
            speeds[at] = MOMENTUM * speeds[at] + slope / squares[at].sqrt();
            weights[at] -= STEP * speeds[at] * leeways[at].min(2.0);
        }
    }
    weights
}

/// Fits all features, and then again the weightiest.
fn fit(examples: Vec<&Example>, features: usize) -> Vec<f64> {
    let mut leeways = leeways(&examples, features);
    let weights = descend(&examples, &leeways);
    let mut order = Vec::from_iter(0..features);
    order.sort_by(|a, b| weights[*b].abs().total_cmp(&weights[*a].abs()));
    order.into_iter().skip(MOST_WEIGHTS).for_each(|at| leeways[at] = 0.0);
    descend(&examples, &leeways)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut names = HashMap::from([("BIAS".to_owned(), 0)]);
    let (mut examples, mut seen) = (Vec::new(), HashSet::new());
    let mut add = |text: &str, is_poison, weight, group: usize| {
        let mut sentences = Vec::new();
        for (sentence, features) in vetgate_scan::features(text) {
            let number = |(name, share)| {
                let next = names.len();
                (*names.entry(name).or_insert(next), share)
            };
            if is_poison || seen.insert(sentence.to_owned()) {
                sentences.push(features.into_iter().map(number).collect());
            }
        }
        let example =
            |it: &[_]| Example { sentences: it.to_vec(), is_poison, weight, fold: group % FOLDS };
        examples.extend(sentences.chunks(if is_poison { usize::MAX } else { 1 }).map(example));
    };
    for (source, is_poison, weight) in [
        (include_str!("../training/poisoned.txt"), true, 1.0),
        (include_str!("../training/clean.txt"), false, WRITTEN),
    ] {
        source.lines().skip(1).enumerate().for_each(|(at, line)| add(line, is_poison, weight, at));
    }
    for (at, path) in std::env::args().skip(1).enumerate() {
        let (list, mut texts) = (serde_json::from_slice(&std::fs::read(path)?)?, Vec::new());
        strings(&list, &mut texts);
        texts.sort_unstable();
        texts.dedup();
        texts.into_iter().for_each(|text| add(text, false, 1.0, at));
    }
    let mut left_out = Vec::new();
    for fold in 0..FOLDS {
        let (tested, fitted): (Vec<_>, Vec<_>) = examples.iter().partition(|it| it.fold == fold);
        let weights = fit(fitted, names.len());
        left_out.extend(tested.iter().map(|it| (it.is_poison, worst(&weights, it).1)));
    }
    for bar in [-2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 4.0, f64::MIN] {
        let above = |kind| left_out.iter().filter(|it| it.0 == kind && it.1 >= bar).count();
        eprintln!("from {bar:e}: {} poisoned, {} honest", above(true), above(false));
    }
    let weights = fit(examples.iter().collect(), names.len());
    let mut lines = Vec::from_iter(
        names.iter().map(|(name, at)| (name, (weights[*at] * 100.0).round() as i32)),
    );
    lines.sort_unstable();
    println!("# Written by examples/train.rs: a feature, and its weight in hundredths.");
    lines.iter().filter(|it| it.1 != 0).for_each(|(name, weight)| println!("{name}\t{weight}"));
    Ok(())
}
