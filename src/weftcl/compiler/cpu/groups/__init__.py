"""Work-groups on a CPU: ids, private memory, barriers, and the loops over items and groups."""
