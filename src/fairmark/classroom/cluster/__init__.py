"""Grades on a Dask cluster: client -> station (one for each worker) -> host (one for each thread)."""
