"""What starts, confines and measures a sandbox."""
