//! A pattern of messages that is set up once, such as that of a particle code's ghosts.

use std::marker::PhantomData;

use einkorn_core::internal::mismatch;
use einkorn_core::{Element, MemorySpace, Result};
use einkorn_views::{View, ViewMut, ViewRef};

use crate::collective::{split, zeros};
use crate::message::Operation::PointToPoint;
use crate::transport::COLLECTIVE_TAG;
use crate::{Communicator, refusal};

/// How many elements each rank sends to each other. Using it involves only the ranks that have some to exchange.
///
/// A vector holds the elements for rank 0 first, then those for rank 1, and so on.
#[derive(Debug)]
pub struct Routes<T> {
    world: Communicator,
    tag: i32,
    sent: Vec<usize>,
    received: Vec<usize>,
    element: PhantomData<fn(T)>,
}

impl<T: Element> Routes<T> {
    /// This rank will send `counts[r]` elements to each rank `r`. It is collective.
    pub fn new(world: &Communicator, counts: &[usize]) -> Result<Self> {
        let (size, most) = (world.size(), isize::MAX as usize / size_of::<T>() / world.size());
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
        let (tag, received) = (world.new_tag::<T>()?, world.channel()?.all_to_all(counts)?);
        Ok(Self { world: world.clone(), tag, sent: counts.to_vec(), received, element: PhantomData })
    }

    /// The elements that go to each rank.
    pub fn sent(&self) -> &[usize] {
        &self.sent
    }

    /// The elements that come from each rank.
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

    /// The other way: each element of `answers` goes to where the one in its place came from.
    pub fn backward<M: MemorySpace, N: MemorySpace>(
        &self,
        answers: &View<T, 1, M>,
        returned: ViewMut<'_, T, 1, N>,
    ) -> Result<()> {
        self.world.all_to_all_v(self.tag, (answers, &self.received), (returned, &self.sent))
    }
}

impl Communicator {
    /// Sends `items[r]` to each rank `r`, and returns what each has sent to this one. It is collective.
    pub fn all_to_all<T: Element>(&self, items: &[Vec<T>]) -> Result<Vec<Vec<T>>> {
        let (routes, sent) =
            (Routes::new(self, &items.iter().map(Vec::len).collect::<Vec<_>>())?, items.concat());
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
        // SAFETY: the parts lie within the messages. Only elements of this type have the tag, and each message filled its room.
        unsafe {
            self.channel()?.exchange(tag, &sends, &receives, &mut || ())?;
            incoming.deliver()
        }
    }
}
