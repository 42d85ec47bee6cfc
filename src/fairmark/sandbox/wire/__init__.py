"""Values as they leave a sandbox. `encode`, `decode`, `compare` and `show` follow the table in `kinds`."""
