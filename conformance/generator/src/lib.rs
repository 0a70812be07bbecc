//! Writes seeded programs in the kernel language.
