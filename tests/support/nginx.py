"""A real nginx with docs/deploy/nginx.conf, of which only the addresses and the paths are changed."""

import grp
import os
import re
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from config.local.account import Account
from config.local.child import Child
from config.local.conda import conda_bin
from config.local.ports import LOOPBACK, free_port, is_free
from tests.support.stack import CHECKOUT, wait_for

MAIN = """
daemon off;
{user}
pid {folder}/pid;
worker_processes {workers};
events {{ worker_connections 4096; }}
http {{
    access_log off;
    {temporary}
    include {folder}/rankbook.conf;
}}
"""


def site(upstream, port, folder, certificate):
    text = (CHECKOUT / "docs/deploy/nginx.conf").read_text()
    changes = {
        r"127\.0\.0\.1:8000": urlsplit(upstream).netloc,
        "/var/cache/nginx-rankbook": f"{folder}/cache",
        "listen 443 ssl": f"listen {LOOPBACK}:{port}{' ssl' if certificate else ''}",
        **({r"/etc/ssl/rankbook/\w+\.pem": str(certificate)} if certificate else {r"ssl_certificate.*": ""}),
    }
    for pattern, replacement in changes.items():
        text, count = re.subn(pattern, replacement, text)
        assert count, pattern
    return text


def user_directive():
    """For root only. conda-forge's build would look for a group `nobody`, which Debian does not have."""
    account = Account.unprivileged().other
    return f"user {account.pw_name} {grp.getgrgid(account.pw_gid).gr_name};" if account else ""


@contextmanager
def running(upstream, *, workers=1, certificate=None):
    """Gives nginx's URL: plain HTTP, or HTTPS with `certificate`, a PEM file that holds the key too."""
    program = shutil.which("nginx") or conda_bin("nginx").parent / "sbin/nginx"
    with tempfile.TemporaryDirectory(prefix="rankbook-nginx-") as name:
        folder, port = Path(name), free_port()
        folder.chmod(0o755)  # Under root, its workers run as another user.
        kinds = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
        temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
        (folder / "rankbook.conf").write_text(site(upstream, port, folder, certificate))
        main = MAIN.format(user=user_directive(), folder=folder, workers=workers, temporary=temporary)
        (folder / "nginx.conf").write_text(main)
        command = [str(program), "-p", name, "-e", "stderr", "-c", f"{folder}/nginx.conf"]
        child = Child("nginx", command, environment={"PATH": os.defpath}, cwd=folder, log=folder / "log")
        try:
            child.start()
            wait_for(lambda: (folder / "pid").exists() or not child.running)
            assert child.running and not is_free(port)
            yield f"{'https' if certificate else 'http'}://{LOOPBACK}:{port}"
        finally:
            child.stop()
            print(child.log.read_text(errors="replace")[-5000:], end="", file=sys.stderr)
