//! A pattern of messages that is set up once, such as that of a particle code's ghosts.

use std::marker::PhantomData;

use einkorn_core::internal::mismatch;
use einkorn_core::{Element, MemorySpace, Result};
use einkorn_views::{View, ViewMut, ViewRef};

use crate::collective::{split, zeros};
use crate::message::Operation::PointToPoint;
use crate::transport::COLLECTIVE_TAG;
use crate::{Communicator, refusal};

/// A communication pattern that is set up once and used many times, such as that of a particle code's ghosts.
///
/// It records how many elements each rank sends to each other rank, like the counts of `MPI_Alltoallv`. Using it
/// involves only the ranks that have elements to exchange. A vector holds the elements for rank 0 first, then those for
/// rank 1, and so on.
///
/// # Examples
/// ```
/// # use einkorn::prelude::*;
/// # let space = Serial::new();
/// # let world = &einkorn::distributed::Communicator::solo();
/// // Each rank sends one element to every rank.
/// let routes = einkorn::distributed::Routes::new(world, &vec![1; world.size()])?;
/// let sent = View::from_elem(&space, "sent", [world.size()], world.rank() + 1)?;
/// let mut received = View::zeros(&space, "received", [world.size()])?;
/// routes.forward(&sent, received.view_mut())?;
/// assert_eq!(received.to_vec()?, Vec::from_iter(1..=world.size()));
/// # einkorn::Result::<()>::Ok(())
/// ```
#[derive(Debug)]
pub struct Routes<T> {
    world: Communicator,
    tag: i32,
    sent: Vec<usize>,
    received: Vec<usize>,
    element: PhantomData<fn(T)>,
}

impl<T: Element> Routes<T> {
    /// Sets up routes on which this rank sends `counts[r]` elements to each rank `r`. It is collective.
    pub fn new(world: &Communicator, counts: &[usize]) -> Result<Self> {
        let size = world.size();
        let most = isize::MAX as usize / size_of::<T>() / world.size();
        let ready = match counts.len() == size && counts.iter().all(|&count| count <= most) {
            true => Ok(()),
            false => Err(refusal(format!(
                "routes need a count of at most {most} for each of {size} ranks, but were given {counts:?}"
            ))),
        };
        world.begin_collective(
            ("routes", typeid::of::<T>()),
            &|| format!("makes routes for {}", std::any::type_name::<T>()),
            ready,
        )?;
        let tag = world.new_tag::<T>()?;
        let received = world.channel()?.all_to_all(counts)?;
        Ok(Self { world: world.clone(), tag, sent: counts.to_vec(), received, element: PhantomData })
    }

    /// Returns the number of elements that go to each rank.
    pub fn sent(&self) -> &[usize] {
        &self.sent
    }

    /// Returns the number of elements that come from each rank.
    pub fn received(&self) -> &[usize] {
        &self.received
    }

    /// Sends one vector's elements along the routes, and fills the other with those that come.
    pub fn forward<M: MemorySpace, N: MemorySpace>(
        &self,
        sent: &View<T, 1, M>,
        received: ViewMut<'_, T, 1, N>,
    ) -> Result<()> {
        self.world.all_to_all_v(self.tag, (sent, &self.sent), (received, &self.received))
    }

    /// Uses the routes in reverse. Each element of `answers` goes back to where the element in its place came from.
    pub fn backward<M: MemorySpace, N: MemorySpace>(
        &self,
        answers: &View<T, 1, M>,
        returned: ViewMut<'_, T, 1, N>,
    ) -> Result<()> {
        self.world.all_to_all_v(self.tag, (answers, &self.received), (returned, &self.sent))
    }
}

impl Communicator {
    /// Sends `items[r]` to each rank `r`, and returns what each rank has sent to this one. It is collective.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// let items = Vec::from_iter((0..world.size()).map(|to| vec![world.rank(), to]));
    /// assert_eq!(world.all_to_all(&items)?[0], [0, world.rank()]);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn all_to_all<T: Element>(&self, items: &[Vec<T>]) -> Result<Vec<Vec<T>>> {
        let routes = Routes::new(self, &items.iter().map(Vec::len).collect::<Vec<_>>())?;
        let sent = items.concat();
        let mut all = zeros(routes.received.iter().sum());
        routes.forward(
            &*ViewRef::new("items", [sent.len()], &sent)?,
            ViewMut::new("items", [all.len()], &mut all)?,
        )?;
        Ok(split(&all, &routes.received))
    }

    /// Under the collective tag the ranks first compare their calls, and so share a failure.
    pub(crate) fn all_to_all_v<T: Element, M: MemorySpace, N: MemorySpace>(
        &self,
        tag: i32,
        (sent, to_each): (&View<T, 1, M>, &[usize]),
        (received, from_each): (ViewMut<'_, T, 1, N>, &[usize]),
    ) -> Result<()> {
        for (label, len, counts) in
            [(sent.label(), sent.len(), to_each), (received.label(), received.len(), from_each)]
        {
            let routed: usize = counts.iter().sum();
            if len != routed {
                return Err(mismatch(label, format!("it has {len} elements, but the routes carry {routed}")));
            }
        }
        let ready = self
            .outgoing(sent, PointToPoint)
            .and_then(|outgoing| Ok((outgoing, self.incoming(received, PointToPoint)?)));
        let (outgoing, incoming) = if tag == COLLECTIVE_TAG {
            self.begin_collective(
                ("carry", typeid::of::<T>()),
                &|| format!("divides `{}`", sent.label()),
                ready,
            )
        } else {
            ready
        }?;
        let sends = outgoing.bytes.divide(to_each.iter().map(|count| count * size_of::<T>()));
        let receives = incoming.bytes.divide(from_each.iter().map(|count| count * size_of::<T>()));
        // SAFETY: the parts lie within the messages. Only elements of this type have the tag, and each message filled
        // its room.
        unsafe {
            self.channel()?.exchange(tag, &sends, &receives, &mut || ())?;
            incoming.deliver()
        }
    }
}
