"""A pytest plugin that keeps a seeded share of the tests."""

import random


def pytest_addoption(parser):
    parser.addoption("--share", type=float, default=1.0, help="the fraction of tests to run")
    parser.addoption("--share-seed", default="0")


def pytest_collection_modifyitems(config, items):
    share, seed = config.getoption("--share"), config.getoption("--share-seed")
    items[:] = [item for item in items if random.Random(seed + item.nodeid).random() < share]
