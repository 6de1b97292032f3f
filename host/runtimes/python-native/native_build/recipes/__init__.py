"""One recipe for each package or library."""
