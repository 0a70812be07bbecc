//! The procedural macros of einkorn.
