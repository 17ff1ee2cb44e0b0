"""The texsim server. `texsim_server.server.Server` starts one."""
