"""`jit`: record a step's commands once, and replay them without running its Python."""
