//! Skills on disk for the tests of this module.
