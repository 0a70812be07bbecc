//! Events for profilers and other tools.
