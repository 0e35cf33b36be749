"""Asks a Rankbook on this machine whether it is ready."""

from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit


def why_not_ready(base_url: str, probe: str = "/readyz") -> str | None:
    # urlopen would go through any proxy that the environment names.
    try:
        with closing(HTTPConnection(urlsplit(base_url).netloc, timeout=5)) as connection:
            connection.request("GET", probe)
            reply = connection.getresponse()
            body = " ".join(reply.read(300).decode(errors="replace").split())
    except (OSError, HTTPException) as error:
        return f"the web server does not answer ({error})"
    return None if reply.status == 200 else f"{probe} gives {reply.status} {body}"
