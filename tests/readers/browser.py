"""Opens a local page in headless Chromium. As a program: browser.py PAGE PICTURE WIDTH,HEIGHT [flags]"""

import os
import subprocess
import sys
import tempfile


def chromium(page, *flags):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                   "--disable-background-networking", "--disable-component-update", "--disable-sync",
                   "--hide-scrollbars", f"--user-data-dir={profile}", *flags]
        if os.geteuid() == 0:
            command.append("--no-sandbox")  # Chromium does not start as root without it.
        command.append(f"file://{os.path.abspath(page)}")
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8", timeout=120).stdout


if __name__ == "__main__":
    page, picture, size, *more = sys.argv[1:]
    chromium(page, f"--screenshot={os.path.abspath(picture)}", f"--window-size={size}", *more)
