//! Updates that any index may make to any element.
