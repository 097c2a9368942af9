"""Tensors as the chunks of a Dask array, on a cluster.

Each worker computes on its own default device, and chunks travel between workers as pickles.

    pip install "dask[array,distributed]"
    python examples/dask_cluster.py                       # two workers on this machine
    python examples/dask_cluster.py tcp://scheduler:8786  # a cluster with weftcl installed
"""

import argparse

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import weftcl.tensor as xp

ROWS, COLUMNS, CHUNK_ROWS = 40_000, 16, 10_000


def covariance(samples):
    centred = samples - samples.mean(axis=0)
    return centred.T @ centred / (len(samples) - 1)


def run(client):
    on_host = da.random.default_rng(0).random((ROWS, COLUMNS), np.float32, chunks=(CHUNK_ROWS, -1))
    on_devices = on_host.map_blocks(xp.asarray)
    result = covariance(on_devices).compute()
    error = np.abs(result.numpy() - covariance(on_host).compute()).max()
    print(
        f"{len(client.nthreads())} workers gave a {type(result).__name__} of shape {result.shape}"
    )
    print(f"largest difference from NumPy: {error:.1e}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scheduler", nargs="?", help="its address (default: a local cluster)")
    scheduler = parser.parse_args().scheduler
    if scheduler:
        with Client(scheduler) as client:
            run(client)
    else:
        local = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0")
        with local, Client(local) as client:
            run(client)


if __name__ == "__main__":
    main()
