"""The calls of the API, free of any transport.

The service Textures is the class `TexturesApi` of the module `textures`, and so on. It has a
method for each call, named as the call is, in snake case. That takes the request's fields by
name and returns a dataclass with the response's fields.
"""
