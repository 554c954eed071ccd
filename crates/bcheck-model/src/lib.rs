//! B trees to one flat, typed model. Internal to bcheck.
