"""The addresses at which workers meet."""

import fcntl
import socket
import struct
from contextlib import suppress

LOOPBACK = "127.0.0.1"
SIOCGIFADDR = 0x8915


def free_port(address: str) -> int:
    with socket.socket() as probe:
        probe.bind((address, 0))
        return int(probe.getsockname()[1])


def own_address(toward: str) -> str:
    """This node's address as `toward` sees it. A node's own name often resolves to loopback instead."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((toward, 1))  # This only looks up the route, and sends nothing.
        return str(probe.getsockname()[0])


def interface_of(address: str) -> str | None:
    """On Linux. None if no interface has it as its first address."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        for _, name in socket.if_nameindex():
            with suppress(OSError):
                answer = fcntl.ioctl(probe, SIOCGIFADDR, struct.pack("40s", name.encode()))
                if socket.inet_ntoa(answer[20:24]) == address:
                    return name
    return None
