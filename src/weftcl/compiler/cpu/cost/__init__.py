"""What work-items cost in each form. `model.py` has the one cost model."""
