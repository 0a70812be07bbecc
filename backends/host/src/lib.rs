//! The Serial and Rayon backends of einkorn.
