import pytest


@pytest.fixture
def with_filter(tickets):
    """Give a server the dataset and the filter `shop`."""

    def prepare(server):
        server.api.upload("shop", tickets)
        server.api.result("/v1/filters/shop/train", {"dataset": "shop"})
        return server

    return prepare
