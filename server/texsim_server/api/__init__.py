"""The calls of the API, free of any transport.

Each class has a method for each call of one service, named as the call is, in snake case. It
takes the request's fields by name and returns a dataclass with the response's fields.
"""
