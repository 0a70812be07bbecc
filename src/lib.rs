//! einkorn.
