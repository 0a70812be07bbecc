#![allow(unused)]
use einkorn::prelude::*;

type Vector = View<f64, 1, HostMemory>;
type Matrix = View<f64, 2, HostMemory>;

#[device]
fn first(x: &Vector) -> f64 {
    x[0]
}

fn ranges(y: &mut Vector, m: &mut Matrix, map: &View<usize, 1, HostMemory>, mut sum: f64) {
    kernel!(|i| y[i] = y[i + 1]); // refused
    kernel!(|i| y[0] += 1.0); // refused
    kernel!(|i| y[map[i]] = 1.0); // refused
    kernel!(|i| { let i = i / 2; y[i] = 1.0 }); // refused
    kernel!(|i| for i in 0..4 { y[i] = 1.0 }); // refused
    kernel!(|i| match 0 { i => y[i] = 1.0 }); // refused
    kernel!(|mut i| { i = 0; y[i] = 1.0 }); // refused
    kernel!(|i| { let mut k = i; k = 0; y[k] = 1.0 }); // refused
    kernel!(|[i, j]| y[i] = 1.0); // refused
    kernel!(|[i, _]| y[i] = 1.0); // refused
    kernel!(|[i, j]| m[[i, j]] = m[[j, i]]); // refused
    kernel!(|i| { m[[i, 0]] = 1.0; m[[0, i]] = 2.0 }); // refused
    kernel!(|at: [usize; 2]| y[at[0]] = 1.0); // refused
    kernel!(|i| { let element = &mut y[0]; }); // refused
    kernel!(|i| y[i] = first(&y)); // refused
    kernel!(|i| y[i] = (&y)[0]); // refused
    kernel!(|i| { let whole = &mut y; }); // refused
    kernel!(|i| sum += 1.0); // refused
}

fn scans(y: &mut Vector, count: Atomic<'_, u32, 1, HostMemory>) {
    kernel!(|i| y[i + 1], |i, before| y[i] = before); // refused
    kernel!(|i| { y[i] = 0.0; 1.0 }, |i, before| ()); // refused
    kernel!(|i| count.fetch_add(0, 1), |i, before| ()); // refused
}

fn teams(y: &mut Vector, m: &mut Matrix, count: Atomic<'_, u32, 1, HostMemory>) {
    kernel!(|team: Team| y[team.league_rank()] = 1.0); // refused
    kernel!(|team: Team| { count.fetch_add(0, 1); }); // refused
    kernel!(|team: Team| team.single(|| y[0] = 1.0)); // refused
    kernel!(|team: Team| team.single(|| y[team.league_size()] = 1.0)); // refused
    kernel!(|team: Team| team.parallel_for(0..4, |k| y[k] = 1.0)); // refused
    kernel!(|team: Team| team.parallel_for(0..4, |k| y[team.league_rank()] += 1.0)); // refused
    kernel!(|team: Team| { let r = team.league_rank(); team.parallel_for(0..4, |k| m[[r, k]] = m[[r, 0]]) }); // refused
    kernel!(|team: Team| { let other = y[0]; team.single(|| y[team.league_rank()] = other) }); // refused
    kernel!(|team: Team| { let mut sum = 0; team.parallel_for(0..4, |k| sum += k) }); // refused
    kernel!(|team: Team| team.parallel_for(0..4, |k| team.single(|| ()))); // refused
    kernel!(|team: Team| team.single(|| first(&team))); // refused
    kernel!(|team: Team| { let alias = &team; }); // refused
}

#[device]
fn shared_total(team: &Team, total: &mut usize) {
    team.parallel_for(0..4, |k| *total += k); // refused
}

fn main() {}
