"""Folders of images -> a collection: walk them, plan the changes, apply and report them."""
