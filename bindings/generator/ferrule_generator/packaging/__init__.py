"""Turns wrappers and binaries into a wheel folder, a Maven repository and a NuGet feed."""
