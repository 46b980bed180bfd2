"""What a model can call. A tool's fields are its schema, and its docstring is its description."""
