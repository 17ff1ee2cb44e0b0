"""A package, so that its one browser closes before other tests need an event loop."""
