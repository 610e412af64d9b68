//! The operations, as a client sees them.
