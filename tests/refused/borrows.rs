#![allow(unused)]
use einkorn::prelude::*;

type Vector = View<f64, 1, HostMemory>;

#[device]
fn both(a: &mut f64, b: &mut f64) {}

fn two_names_for_one_view(mut y: Vector) {
    let alias = &y;
    kernel!(|i| y[i] = alias[i + 1]); // refused
}

fn a_subview_of_a_written_view(mut y: Vector) {
    let tail = y.subview(1..).unwrap();
    kernel!(|i| y[i] = tail[i]); // refused
}

fn an_atomic_and_a_plain_read(mut y: Vector) {
    let shared = y.atomic();
    kernel!(|i| { shared.fetch_add(0, y[i]); }); // refused
}

fn one_element_twice(mut y: Vector) {
    kernel!(|i| both(&mut y[i], &mut y[i])); // refused
}

fn an_element_borrowed_across_its_write(mut y: Vector) {
    kernel!(|team: Team| { let old = &y[team.league_rank()]; team.single(|| y[team.league_rank()] = *old) }); // refused
}

fn a_mutable_reference_in_a_nested_closure() {
    kernel!(|team: Team| { let mut x = 0.0; let r = &mut x; team.parallel_for(0..2, |_| both(r, &mut 0.0)) }); // refused
}

fn a_view_dropped_under_its_kernel(space: &Serial, mut y: Vector) {
    let fill = kernel!(|i| y[i] = 1.0);
    drop(y); // refused
    space.parallel_for("fill", 0..1, fill);
}

fn one_kernel_on_two_threads(space: &Serial, mut y: Vector) {
    let mut fill = kernel!(|i| y[i] = 1.0);
    std::thread::scope(|scope| {
        scope.spawn(|| space.parallel_for("a", 0..1, &mut fill));
        scope.spawn(|| space.parallel_for("b", 0..1, &mut fill)); // refused
    });
}

fn both_sides_of_a_dual_view(mut x: einkorn::containers::DualView<f64, 1, HostMemory>) {
    let host = x.host_mut();
    let device = x.device_mut(); // refused
    drop((host, device));
}

fn a_map_read_under_its_inserter(mut map: einkorn::containers::HashMap<usize, u32, HostMemory>) {
    let inserter = map.inserter();
    let reader = &map; // refused
    kernel!(|i| { inserter.insert(i, reader.get(i).unwrap_or(0)); });
}

fn a_view_read_under_external_work(space: &Serial, mut y: Vector) {
    let target = y.view_mut();
    einkorn::interop::external(space, "work", |call| call.write(target).and_then(|_| y.read(0))); // refused
}

fn main() {}
