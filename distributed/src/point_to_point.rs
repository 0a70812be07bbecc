//! A view from one rank to another. A header goes first, so that the receiver can refuse what does not fit.

use einkorn_core::internal::Location;
use einkorn_core::{Element, Error, HostMemory, MemorySpace, Result};
use einkorn_views::{View, ViewMut};

use crate::identify::{described, fingerprint};
use crate::message::Operation::PointToPoint;
use crate::transport::{Bytes, Message, POINT_TO_POINT_TAG};
use crate::{Communicator, refusal};

const TEXT: usize = 232;

#[derive(Clone, Copy)]
#[repr(C)]
struct Header {
    /// Of the element and the extents.
    key: u64,
    /// The bytes that follow.
    len: usize,
    /// If not 0, they are the message of the sender's failure.
    failed: u64,
    /// The view in words, filled up with spaces.
    text: [u8; TEXT],
}

impl Header {
    const BLANK: Self = Self { key: 0, len: 0, failed: 0, text: [b' '; TEXT] };

    fn of<T: Element, const R: usize, M: MemorySpace>(view: &View<T, R, M>) -> Self {
        let mut text = Self::BLANK.text;
        let extents = view.extents();
        text.iter_mut().zip(described::<T>(view.label(), &extents).bytes()).for_each(|(to, from)| *to = from);
        Self {
            key: fingerprint((typeid::of::<T>(), extents)),
            len: view.len() * size_of::<T>(),
            failed: 0,
            text,
        }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(self.text.trim_ascii_end()).into_owned()
    }
}

/// The side of a transfer that a plain send or receive lacks.
type Absent<'a> = ViewMut<'a, u8, 0, HostMemory>;

impl Communicator {
    /// Sends a view to another rank, like `MPI_Send`. It may wait until that rank receives.
    ///
    /// The view may have any layout, and be in any memory space.
    ///
    /// # Errors
    /// Returns an error on a deadlock, where ranks wait for each other in a cycle, here or in
    /// [`receive`](Self::receive). Each of those ranks gets the error. What it had not yet received from the rank
    /// before it is dropped.
    ///
    /// # Examples
    /// ```no_run
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// einkorn::distributed::run(|world| {
    ///     let mut x = View::from_elem(&space, "x", [2], world.rank())?;
    ///     if world.rank() == 1 {
    ///         world.send(&x, 0)?;
    ///     } else if world.rank() == 0 {
    ///         world.receive(x.view_mut(), 1)?;
    ///         assert_eq!(x.to_vec()?, [1, 1]);
    ///     }
    ///     einkorn::Result::Ok(())
    /// })?;
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn send<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: &View<T, R, M>,
        to: usize,
    ) -> Result<()> {
        self.transfer(Some((view, to)), None::<(Absent<'_>, _)>)
    }

    /// Fills a view with the next one that a rank sends, like `MPI_Recv`. [`send`](Self::send) has an example.
    ///
    /// The two views may differ in layout and memory space.
    ///
    /// # Errors
    /// Returns an error if their element types or extents differ. The message is then dropped, and the view is as it
    /// was.
    pub fn receive<T: Element, const R: usize, M: MemorySpace>(
        &self,
        view: ViewMut<'_, T, R, M>,
        from: usize,
    ) -> Result<()> {
        self.transfer(None::<(&View<u8, 0, HostMemory>, _)>, Some((view, from)))
    }

    /// Sends one view and receives another at the same time, like `MPI_Sendrecv`.
    ///
    /// A ring of ranks that all call this cannot deadlock. A rank may send to itself and receive from itself.
    ///
    /// # Examples
    /// ```
    /// # use einkorn::prelude::*;
    /// # let space = Serial::new();
    /// # let world = &einkorn::distributed::Communicator::solo();
    /// let next = (world.rank() + 1) % world.size();
    /// let previous = (world.rank() + world.size() - 1) % world.size();
    /// let sent = View::from_scalar(&space, "sent", world.rank())?;
    /// let mut received = View::from_scalar(&space, "received", usize::MAX)?;
    /// world.send_receive(&sent, next, received.view_mut(), previous)?;
    /// assert_eq!(received.to_scalar()?, previous);
    /// # einkorn::Result::<()>::Ok(())
    /// ```
    pub fn send_receive<T: Element, const R: usize, M: MemorySpace, N: MemorySpace>(
        &self,
        sent: &View<T, R, M>,
        to: usize,
        received: ViewMut<'_, T, R, N>,
        from: usize,
    ) -> Result<()> {
        self.transfer(Some((sent, to)), Some((received, from)))
    }

    fn transfer<T: Element, const R: usize, M: MemorySpace, U: Element, const Q: usize, N: MemorySpace>(
        &self,
        sent: Option<(&View<T, R, M>, usize)>,
        received: Option<(ViewMut<'_, U, Q, N>, usize)>,
    ) -> Result<()> {
        let (to, from) = (sent.map(|sent| sent.1), received.as_ref().map(|received| received.1));
        to.into_iter().chain(from).try_for_each(|rank| self.require_rank(rank))?;
        if (to == Some(self.rank())) != (from == Some(self.rank())) {
            return Err(refusal(format!(
                "rank {} would wait for itself: `send_receive` can do both at once",
                self.rank()
            )));
        }
        let header = sent.map_or(Header::BLANK, |sent| Header::of(sent.0));
        let expected = received.as_ref().map_or(Header::BLANK, |received| Header::of(&received.0));
        let outgoing = sent.map(|sent| self.outgoing(sent.0, PointToPoint)).transpose();
        let incoming = received.map(|received| self.incoming(received.0, PointToPoint)).transpose();

        let failure = outgoing.as_ref().err().map(Error::to_string);
        let nothing = Bytes::of::<u8>(&[]);
        let send = match (&outgoing, &failure) {
            (Ok(Some(outgoing)), _) => (header, outgoing.bytes),
            (_, Some(text)) => (Header { len: text.len(), failed: 1, ..header }, Bytes::of(text.as_bytes())),
            _ => (header, nothing),
        };
        let room = incoming.as_ref().ok().and_then(Option::as_ref).map(|incoming| incoming.bytes);
        // SAFETY: `outgoing` and `incoming` borrow their views, and the room has the length that is expected.
        let status = unsafe {
            self.exchange_with_header(to.map(|to| (to, send)), from.map(|from| (from, expected, room)))
        };
        let delivered = incoming.and_then(|incoming| {
            // SAFETY: with a good outcome, the bytes are those of a view with the same elements and extents.
            status.and_then(|()| incoming.map_or(Ok(()), |incoming| unsafe { incoming.deliver() }))
        });
        outgoing.and(delivered)
    }

    /// # Safety
    /// The bytes that are sent can be read, and the room can be written and has the expected length.
    unsafe fn exchange_with_header(
        &self,
        send: Option<(usize, (Header, Bytes))>,
        receive: Option<(usize, Header, Option<Bytes>)>,
    ) -> Result<()> {
        let channel = self.channel()?;
        let own = [send.map_or(Header::BLANK, |send| send.1.0)];
        let mut arrived = [Header::BLANK];
        let sends: Vec<Message> =
            send.into_iter().flat_map(|(to, (_, bytes))| [(to, Bytes::of(&own)), (to, bytes)]).collect();
        let Some((from, expected, room)) = receive else {
            // SAFETY: the caller's promise.
            return unsafe { channel.exchange(POINT_TO_POINT_TAG, &sends, &[], &mut || ()) };
        };
        let mut status = Ok(());
        let mut receive_both = |headers: &[Message], bodies: &[Message]| {
            // SAFETY: any bytes are a valid header.
            unsafe {
                channel.exchange(
                    POINT_TO_POINT_TAG,
                    headers,
                    &[(from, Bytes::of_mut(&mut arrived))],
                    &mut || (),
                )
            }?;
            let [arrived] = arrived;
            if let Some(room) = room.filter(|_| arrived.failed == 0 && arrived.key == expected.key) {
                // SAFETY: the caller's promise.
                return unsafe { channel.exchange(POINT_TO_POINT_TAG, bodies, &[(from, room)], &mut || ()) };
            }
            // The sender waits until its message is taken, wanted or not.
            let mut discarded = self.0.pool.lease(&Location::Host, arrived.len)?;
            let bytes = discarded.bytes()?;
            // SAFETY: the staging buffer is ours.
            unsafe { channel.exchange(POINT_TO_POINT_TAG, bodies, &[(from, bytes)], &mut || ()) }?;
            Err(if arrived.failed == 0 {
                refusal(format!(
                    "rank {from} sent {}, but rank {} receives {}",
                    arrived.text(),
                    self.rank(),
                    expected.text()
                ))
            } else {
                // SAFETY: the staging buffer has just been filled with text.
                let message = unsafe { std::slice::from_raw_parts(bytes.start, bytes.len) };
                Error::Rank { rank: from, message: String::from_utf8_lossy(message).into_owned() }
            })
        };
        if from == self.rank() {
            return receive_both(&sends[..1], &sends[1..]);
        }
        // SAFETY: the caller's promise. Both messages are under way while this rank receives, whatever the other does
        // first.
        unsafe { channel.exchange(POINT_TO_POINT_TAG, &sends, &[], &mut || status = receive_both(&[], &[])) }
            .and(status)
    }
}
