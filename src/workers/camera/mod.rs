//! Screenshots, and the defects measured in them.
