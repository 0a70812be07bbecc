//! Fault injection: what the wrapped driver can be made to do wrong.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// The compiler reads the first text as the second.
    Rewrites(&'static str, &'static str),
    /// The compiler refuses source with this word.
    Refuses(&'static str),
    CachesByName,
    FenceDoesNotWait,
    ReadDoesNotWait,
    WriteOvertakes,
    FreesUnderQueuedWork,
    /// Queued launches of a kernel all get the last one's arguments.
    SharesArguments,
    ZeroesWholeWords,
    CopyDropsAnOffset,
    Has32BitOffsets,
    AtLaunch(Misbehaviour),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misbehaviour {
    Prints,
    Panics,
    Dies,
    Hangs,
}

impl Misbehaviour {
    pub fn happen(self) {
        match self {
            Self::Prints => print!("{{\"failed\": <\0\nno newline"),
            Self::Panics => panic!("the driver gives up"),
            Self::Dies => std::process::exit(77),
            Self::Hangs => loop {
                std::thread::park();
            },
        }
    }
}
