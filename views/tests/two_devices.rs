//! Copies between two queues of one device, and between two devices. PoCL provides both.

use einkorn::prelude::*;
use einkorn::{Error, Result};

/// This must stay the only test in the file, since it changes the environment.
#[test]
fn copies_cross_queues_and_devices() -> Result<()> {
    // SAFETY: no other thread of this process reads the environment yet.
    unsafe { std::env::set_var("POCL_DEVICES", "pthread pthread") };
    let first = einkorn::open("opencl:0")?;
    let again = einkorn::open("opencl:0")?;
    let second = einkorn::open("opencl:1")?;
    for other in [&again, &second] {
        for from in [Shape::left([3, 3]), Shape::right([3, 3])] {
            // The kernel is still queued when the copy starts.
            let mut source = View::<u32, 2, _>::zeros(&first, "source", from)?;
            first.parallel_for(
                "ramp",
                [0..3, 0..3],
                kernel!(|[i, j]| source[[i, j]] = (10 * i + j) as u32),
            )?;
            assert_eq!(source.to_space(other)?.to_vec()?, [0, 1, 2, 10, 11, 12, 20, 21, 22]);

            let mut target = View::from_elem(other, "target", [2, 3], 7)?;
            target.subview_mut((.., 1..))?.copy_from(&source.subview((1.., ..2))?)?;
            drop(source);
            assert_eq!(target.to_vec()?, [7, 10, 11, 7, 20, 21]);
        }
    }

    // Pinned memory is one device's, and plain host memory to the other.
    let mut staging = View::pinned(&first, "staging", [2])?;
    let mut near = View::<u32, 1, _>::zeros(&first, "near", [2])?;
    first.parallel_for("count", 0..2, kernel!(|i| near[i] = i as u32 + 1))?;
    staging.copy_on(&again, &near)?;
    let mut far = View::zeros(&second, "far", [2])?;
    far.copy_on(&again, &staging)?;
    assert_eq!(far.to_vec()?, [1, 2]);
    let event = first.record()?;
    second.wait_for(&event)?;
    assert!(event.is_complete()?);
    let staging = staging.into_any();
    let launch = first.parallel_reduce("peek", 0..1, Sum, kernel!(|i| staging[i]));
    assert_eq!(
        launch.unwrap_err().to_string(),
        "view `staging` is in opencl:0 pinned memory, which a kernel cannot reach: copy it there first"
    );

    let mut foreign = View::<u32, 1, _>::zeros(&first, "foreign", [1])?;
    let launch = second.parallel_for("touch", 0..1, kernel!(|i| foreign[i] = 1));
    assert!(
        matches!(launch, Err(Error::Unreachable { .. })),
        "the devices share memory, so nothing was staged"
    );
    Ok(())
}
