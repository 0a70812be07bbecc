//! Ports over finite elements.

use einkorn::Result;
use einkorn::prelude::*;

use crate::data::{lattice, random, table, zeros};
use crate::measure::{Run, best_seconds, checksum};

#[device]
fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

/// The push of a gas in tetrahedra on their nodes: its pressure times the gradient of their volume.
pub fn nodal_force_scatter(space: &AnySpace, side: usize) -> Result<Run> {
    let nodes = side * side * side;
    let cubes = side - 1;
    let n = 6 * cubes * cubes * cubes;
    let x = table(space, [nodes, 3], |i| lattice(side, 1.0, i))?;
    // Each order of the three axes is a path across a cube, and so one tetrahedron.
    let corner = table(space, [n, 4], |i| {
        let cube = i / 24;
        let order = i / 4 % 6;
        let steps = [1, side, side * side];
        let path = [
            steps[order / 2],
            steps[(order / 2 + 1 + order % 2) % 3],
            steps[(order / 2 + 2 - order % 2) % 3],
        ];
        let first = (cube / cubes / cubes * side + cube / cubes % cubes) * side + cube % cubes;
        (first + path[..i % 4].iter().sum::<usize>()) as u32
    })?;
    let energy = random::<f64, 1>(space, [n], 1, 0.5, 1.5)?;
    let mut force = zeros::<f64, 2>(space, [nodes, 3])?;
    let seconds = best_seconds(space, || {
        force.fill(0.0)?;
        let sums = force.scatter(Sum);
        space.parallel_for(
            "nodal_force_scatter",
            0..n,
            kernel!(|e| {
                let apex = corner[[e, 0]] as usize;
                let mut edge = [[0.0; 3]; 3];
                for k in 0..3 {
                    for d in 0..3 {
                        edge[k][d] = x[[corner[[e, k + 1]] as usize, d]] - x[[apex, d]];
                    }
                }
                let face = [cross(edge[1], edge[2]), cross(edge[2], edge[0]), cross(edge[0], edge[1])];
                let scale =
                    energy[e] / (edge[0][0] * face[0][0] + edge[0][1] * face[0][1] + edge[0][2] * face[0][2]);
                for d in 0..3 {
                    for k in 0..3 {
                        sums.update([corner[[e, k + 1]] as usize, d], scale * face[k][d]);
                    }
                    sums.update([apex, d], -scale * (face[0][d] + face[1][d] + face[2][d]));
                }
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&force)?, seconds })
}

/// An element's nodes and its quadrature points, along one axis.
const P: usize = 4;
const Q: usize = 5;

/// The mass matrix of cubic hexahedra times a vector, by sum factorisation. A team takes an element.
pub fn mass_team(space: &AnySpace, n: usize) -> Result<Run> {
    let basis = random::<f64, 2>(space, [Q, P], 1, -0.3, 1.0)?;
    let weight = random::<f64, 4>(space, [n, Q, Q, Q], 2, 0.5, 1.5)?;
    let u = random::<f64, 4>(space, [n, P, P, P], 3, -1.0, 1.0)?;
    let mut v = zeros::<f64, 4>(space, [n, P, P, P])?;
    let seconds = best_seconds(space, || {
        space.parallel_for(
            "mass_team",
            Teams::new(n),
            kernel!(|team: Team| {
                let e = team.league_rank();
                let mut ppq = team.scratch::<f64>([P, P, Q]);
                let mut pqq = team.scratch::<f64>([P, Q, Q]);
                let mut qqq = team.scratch::<f64>([Q, Q, Q]);
                team.parallel_for([0..P, 0..P, 0..Q], |[k, j, i]| {
                    let mut sum = 0.0;
                    for m in 0..P {
                        sum += basis[[i, m]] * u[[e, k, j, m]];
                    }
                    ppq[[k, j, i]] = sum;
                });
                team.parallel_for([0..P, 0..Q, 0..Q], |[k, j, i]| {
                    let mut sum = 0.0;
                    for m in 0..P {
                        sum += basis[[j, m]] * ppq[[k, m, i]];
                    }
                    pqq[[k, j, i]] = sum;
                });
                team.parallel_for([0..Q, 0..Q, 0..Q], |[k, j, i]| {
                    let mut sum = 0.0;
                    for m in 0..P {
                        sum += basis[[k, m]] * pqq[[m, j, i]];
                    }
                    qqq[[k, j, i]] = sum * weight[[e, k, j, i]];
                });
                team.parallel_for([0..P, 0..Q, 0..Q], |[k, j, i]| {
                    let mut sum = 0.0;
                    for m in 0..Q {
                        sum += basis[[m, k]] * qqq[[m, j, i]];
                    }
                    pqq[[k, j, i]] = sum;
                });
                team.parallel_for([0..P, 0..P, 0..Q], |[k, j, i]| {
                    let mut sum = 0.0;
                    for m in 0..Q {
                        sum += basis[[m, j]] * pqq[[k, m, i]];
                    }
                    ppq[[k, j, i]] = sum;
                });
                team.parallel_for([0..P, 0..P, 0..P], |[k, j, i]| {
                    let mut sum = 0.0;
                    for m in 0..Q {
                        sum += basis[[m, i]] * ppq[[k, j, m]];
                    }
                    v[[e, k, j, i]] = sum;
                });
            }),
        )
    })?;
    Ok(Run { checksum: checksum(&v)?, seconds })
}
