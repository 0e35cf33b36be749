"""A real OpenID Connect provider on loopback."""

import os
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
from werkzeug import Request, Response
from werkzeug.serving import make_server

from tests.support.stack import free_port, wait_for

ITS_AUTHLIB = Path(sys.prefix, "provider-authlib")  # The Makefile installs it, and says why.
ROLES = {"helpdesk": "support", "live-ops": "operator", "leads": "administrator"}


class Provider:
    """A proxy in front of the program. `replies` maps a path to a `Response` that is sent in its place."""

    def __init__(self, program_url):
        self._program = httpx.Client(base_url=program_url, trust_env=False, timeout=60)
        self.replies = {}
        self.server = make_server("127.0.0.1", 0, self, threaded=True)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, timeout=60)
        self.settings = {
            "RANKBOOK_OIDC_ISSUER": self.url,
            "RANKBOOK_OIDC_CLIENT_ID": "rankbook",
            "RANKBOOK_OIDC_CLIENT_SECRET": "only for these tests",
            "RANKBOOK_OIDC_TIMEOUT_SECONDS": 60,
        }

    def __call__(self, environ, start_response):
        request = Request(environ)
        return (self.replies.get(request.path) or self._forward(request))(environ, start_response)

    def _forward(self, request):
        reply = self._program.request(
            request.method, request.full_path, headers=dict(request.headers), content=request.get_data()
        )
        headers = {name: reply.headers[name] for name in ("Content-Type", "Location") if name in reply.headers}
        return Response(reply.content, reply.status_code, headers)

    def close(self):
        self.server.shutdown()
        self.http.close()
        self._program.close()

    def set_claims(self, subject, **claims):
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()

    def answer(self, address, **form):
        """Send the provider's form. Gives the address to which it sends the browser back."""
        return self.http.post(address, data=form).headers["Location"]


def _answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success


@contextmanager
def running():
    assert ITS_AUTHLIB.is_dir(), "The provider's own Authlib is missing. Run `make provider`."
    port = free_port()
    command = [sys.executable, "-m", "oidc_provider_mock", "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(ITS_AUTHLIB)}) as program:
        try:
            wait_for(lambda: _answers(f"http://127.0.0.1:{port}"))
            with closing(Provider(f"http://127.0.0.1:{port}")) as provider:
                threading.Thread(target=provider.server.serve_forever, args=[0.05], daemon=True).start()
                yield provider
        finally:
            program.kill()
