//! The CUDA backend of einkorn.
