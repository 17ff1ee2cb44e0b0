import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.servers import pattern
from texsim_features import extract
from texsim_features.spare_core import side_by_side, using_spare_core


def test_bulk_work_stays_on_its_own_thread():
    assert set(side_by_side(threading.get_ident, threading.get_ident)) == {threading.get_ident()}


def test_both_parts_run_at_once():
    meeting = threading.Barrier(2, timeout=30)
    with using_spare_core():
        assert set(side_by_side(meeting.wait, meeting.wait)) == {0, 1}


def test_an_image_does_not_queue_for_a_spare_core_that_is_busy():
    started, released = threading.Event(), threading.Event()

    def occupy():
        with using_spare_core():
            side_by_side(started.wait, lambda: started.set() or released.wait(30))

    with ThreadPoolExecutor(1) as other, using_spare_core():
        other.submit(occupy)
        started.wait(30)
        threads = side_by_side(threading.get_ident, threading.get_ident)
        released.set()
    assert set(threads) == {threading.get_ident()}


def test_an_error_on_the_spare_core_reaches_the_caller():
    started = threading.Event()
    with using_spare_core(), pytest.raises(ZeroDivisionError):
        side_by_side(started.wait, lambda: started.set() or 1 / 0)


def test_look_is_the_same_with_a_spare_core():
    with using_spare_core():
        hurried = extract(pattern(1), "look")
    assert np.array_equal(hurried, extract(pattern(1), "look"))
