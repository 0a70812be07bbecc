//! The OpenCL backend of einkorn.
