//! The HIP backend of einkorn.
