//! The multidimensional views of einkorn.
