import os
import platform
import random
import time
from concurrent.futures import as_completed
from typing import NamedTuple

import pytest
from fixtures.cluster import DaskCluster, wait_until

from skipbo_agents.execution import in_worker, this_site
from skipbo_agents.execution.cluster import ClusterError, connect
from skipbo_env import Rules


@pytest.fixture
def own_cluster(tmp_path):
    """A scheduler with no workers, for a test to ruin."""
    cluster = DaskCluster(tmp_path)
    try:
        cluster.wait_for_workers()
        yield cluster
    finally:
        cluster.stop()


def test_tasks_run_on_both_workers(cluster):
    def slow_pid():
        time.sleep(0.1)
        return os.getpid()

    with connect(cluster.address) as pool:
        futures = [pool.submit(slow_pid) for _ in range(8)]
        assert len({future.result() for future in as_completed(futures)} - {os.getpid()}) == 2


def test_a_pool_grows_with_its_cluster(own_cluster, tmp_path):
    def meet(number):
        (tmp_path / f"{number}.begun").touch()
        while not (tmp_path / "7.begun").exists():  # a pool of one sends only four ahead
            time.sleep(0.02)
        return number

    own_cluster.add_worker()
    own_cluster.wait_for_workers()
    with connect(own_cluster.address) as pool:
        assert pool.size() == 1
        own_cluster.add_worker(threads=7)
        assert list(pool.in_order(meet, range(8))) == list(range(8))


def test_arguments_arrive_as_they_were_sent(cluster):
    class Pair(NamedTuple):
        left: object
        right: object

    with connect(cluster.address) as pool:
        sent = Pair((len, "abc"), Rules(players=3))  # Dask itself would call this len
        assert pool.submit(list, [sent]).result() == [sent]


def test_what_is_shared_arrives_once_and_goes_with_the_client(cluster):
    from distributed import Client

    def look(_):
        site = this_site()
        site.shared.append(os.getpid())
        site.notes.put("seen", str(os.getpid()), len(site.shared))
        return site.shared[0]

    def leftovers(dask_scheduler):
        kept = dask_scheduler.worker_plugins, dask_scheduler.plugins, dask_scheduler.task_metadata
        return [name for names in kept for name in names if name.startswith("skipbo")]

    with Client(cluster.address, set_as_default=False) as client:
        with connect(cluster.address, ["weights"]) as pool:
            assert list(pool.in_order(look, range(10))) == ["weights"] * 10
            assert sum(length - 1 for length in pool.notes.get("seen").values()) == 10
            assert client.run_on_scheduler(leftovers)
        wait_until(lambda: not client.run_on_scheduler(leftovers))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the nanny's setting is for glibc")
def test_a_task_reuses_freed_memory_whatever_the_nanny_has_set(cluster):
    from distributed import Client

    def page_faults():
        import resource

        before = resource.getrusage(resource.RUSAGE_THREAD).ru_minflt
        for _ in range(200):
            b"x" * random.randrange(4 << 20, 5 << 20)
        return resource.getrusage(resource.RUSAGE_THREAD).ru_minflt - before

    with connect(cluster.address) as pool:
        ours = pool.submit(in_worker, {}, page_faults).result()
    with Client(cluster.address, set_as_default=False) as client:
        assert ours * 10 < client.submit(page_faults).result()


def test_a_tasks_error_is_named(cluster):
    with connect(cluster.address) as pool, pytest.raises(ClusterError, match=r"ValueError.*five"):
        pool.submit(int, "five").result()


def test_the_task_of_a_killed_worker_runs_again(cluster, tmp_path):
    def hold(number):
        (tmp_path / str(os.getpid())).touch()
        while not (tmp_path / "go").exists():
            time.sleep(0.02)
        return number

    with connect(cluster.address) as pool:
        futures = [pool.submit(hold, number) for number in range(4)]
        wait_until(lambda: len(os.listdir(tmp_path)) == 2)
        cluster.kill_worker()
        (tmp_path / "go").touch()
        assert [future.result() for future in futures] == [0, 1, 2, 3]


def test_a_running_task_learns_that_its_client_has_left(cluster, tmp_path):
    def hold():
        (tmp_path / f"abandoned at first {this_site().closed}").touch()
        while not this_site().closed:
            time.sleep(0.02)
        (tmp_path / "ended").touch()

    with connect(cluster.address) as pool:
        pool.submit(hold)
        wait_until(lambda: os.listdir(tmp_path))
        assert os.listdir(tmp_path) == ["abandoned at first False"]
    wait_until((tmp_path / "ended").exists)


def test_an_unreachable_scheduler_is_named(closed_address):
    message = f"no Dask scheduler answers at '{closed_address}'"
    with pytest.raises(ClusterError, match=message), connect(closed_address, timeout=0.3):
        pass


def test_a_cluster_needs_a_worker_and_each_needs_our_version(own_cluster, tmp_path):
    older = tmp_path / "older" / "skipbo-0.0.1.dist-info"
    older.mkdir(parents=True)
    (older / "METADATA").write_text("Metadata-Version: 2.1\nName: skipbo\nVersion: 0.0.1\n")
    with (
        pytest.raises(ClusterError, match="has no workers"),
        connect(own_cluster.address, None, 2),
    ):
        pass
    own_cluster.add_worker()
    own_cluster.wait_for_workers()
    with connect(own_cluster.address) as pool:
        own_cluster.kill_worker()
        own_cluster.add_worker(PYTHONPATH=str(older.parent))
        with pytest.raises(ClusterError, match=r"joined later has skipbo 0\.0\.1"):
            pool.submit(int).result()
    message = r"the worker tcp://127\.0\.0\.1:\d+ has skipbo 0\.0\.1, and this machine"
    with pytest.raises(ClusterError, match=message), connect(own_cluster.address):
        pass


def test_a_scheduler_that_dies_is_one_message(own_cluster, caplog):
    own_cluster.add_worker()
    own_cluster.wait_for_workers()
    with connect(own_cluster.address) as pool:
        future = pool.submit(time.sleep, 1000)
        own_cluster.stop()
        with pytest.raises(ClusterError, match="connection to the Dask scheduler was lost"):
            future.result()
    assert not [record for record in caplog.records if record.exc_info]
