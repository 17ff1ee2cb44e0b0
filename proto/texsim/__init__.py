"""Protocol buffers of the texsim API."""
