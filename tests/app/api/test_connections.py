import socket
from urllib.parse import urlsplit

import pytest

BODY = b'{"documents": [{"text": "I was charged twice"}]}'
HEAD = b"POST /v1/filters/demo/score HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n" % len(
    BODY
)


@pytest.fixture
def connection(demo_server):
    address = urlsplit(demo_server.url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        yield connection


def test_a_small_reply_arrives_whole(connection):
    connection.sendall(HEAD + b"\r\n" + BODY)
    assert connection.recv(1 << 16).endswith(b'"relevant":true}]}]}')


def test_replies_keep_their_order_and_the_last_is_sent_before_closing(connection):
    last = b"GET /health/live HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    connection.sendall((HEAD + b"\r\n" + BODY) * 3 + last)
    replies = connection.makefile("rb").read()
    assert replies.count(b'"billing"') == 3
    assert replies.endswith(b'{"status":"ok"}')


def test_a_client_that_waits_for_leave_to_send_gets_it(connection):
    connection.sendall(HEAD + b"Expect: 100-continue\r\n\r\n")
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    connection.sendall(BODY)
    assert b'"billing"' in connection.recv(1 << 16)
