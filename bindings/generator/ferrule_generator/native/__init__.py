"""Builds, reads and bundles native libraries, for this machine or another."""
