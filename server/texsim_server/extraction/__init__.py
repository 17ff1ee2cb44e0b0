"""Running features on images, on this machine's threads or on Dask."""
