"""Each module adds its commands to its own `app`.

`texsim --help` imports them all, so they import anything heavy inside the command.
"""
