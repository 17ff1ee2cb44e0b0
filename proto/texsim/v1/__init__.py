"""Version 1 of the API. `make stubs` generates the Python files from the .proto files."""
