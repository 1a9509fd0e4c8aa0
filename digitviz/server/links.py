"""The link by which a hall joins a room."""

import ipaddress
import re
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from digitviz.errors import UserError
from digitviz.store.rooms import Room


def is_local(url: str) -> bool:
    """Whether an address means "this computer", and so would lead every phone to itself."""
    host = urlsplit(url).hostname or "localhost"
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return number.is_loopback or number.is_unspecified


def parse_host(text: str) -> str:
    """This computer's address as the presenter typed it. Blank means that it is to be found."""
    host = text.strip()
    if host and (not re.fullmatch(r"[a-zA-Z0-9.-]{1,100}", host) or is_local(f"//{host}")):
        raise UserError("This computer's address should look like 192.168.1.20: no http://, no port, not localhost.")
    return host


def own_host() -> str:
    """This computer's number on the network that it is on now, or "" if it is on none."""
    with suppress(OSError, UserError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(("192.0.2.1", 9))  # this only looks up a route: nothing is sent
        return parse_host(probe.getsockname()[0])
    return ""


def join_link(page_url: str, room: Room) -> str | None:
    """None if the page is on this computer, and that has no address by which a phone could reach it."""
    parts = urlsplit(page_url.replace("/~/+", ""))  # Community Cloud shows the app in a frame under this path
    if is_local(page_url):
        if not (host := room.host or own_host()):
            return None
        parts = parts._replace(netloc=f"{host}:{parts.port}" if parts.port else host)
    return parts._replace(query=f"room={room.code}", fragment="").geturl()
