from tests.cli.test_reproduce import reproduce, write_dataset


def test_a_cluster_gives_the_same_results_as_local_threads(dask, tmp_path):
    dataset, options = write_dataset(tmp_path / "dataset"), ["--feature", "lbp-basic", "--json"]
    remote = reproduce(dataset, tmp_path / "remote", *options, "--dask", dask.scheduler.address)
    assert '"agreement"' in remote
    assert remote == reproduce(dataset, tmp_path / "local", *options)
