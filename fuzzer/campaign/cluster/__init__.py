"""A campaign's workers on a Dask cluster."""
