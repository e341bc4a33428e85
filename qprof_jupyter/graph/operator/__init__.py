"""One operator as a model of its own: built from its schema, or lifted out of another model."""
