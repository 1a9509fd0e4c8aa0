"""The link by which a hall joins a room."""

import ipaddress
import re
from urllib.parse import urlsplit

from digitviz.classroom.rooms import Room


def is_local(url: str) -> bool:
    """Whether an address means "this computer", and so would lead every phone to itself."""
    host = urlsplit(url).hostname or "localhost"
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return number.is_loopback or number.is_unspecified


def parse_host(text: str) -> str:
    if not re.fullmatch(r"[a-zA-Z0-9.-]{1,100}", text) or is_local(f"//{text}"):
        raise ValueError(text)
    return text


def join_link(page_url: str, room: Room, host: str) -> str | None:
    """`host` is this computer's name or number on the network. None if that is needed, and unknown."""
    parts = urlsplit(page_url.replace("/~/+", ""))  # Community Cloud shows the app in a frame under this path
    if is_local(page_url):
        if not host:
            return None
        parts = parts._replace(netloc=f"{host}:{parts.port}" if parts.port else host)
    return parts._replace(query=f"room={room.code}", fragment="").geturl()
