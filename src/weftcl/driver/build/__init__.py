"""Build libweftcl.so from the C++ files of the driver and the tables in Python."""
