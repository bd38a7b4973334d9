"""Takes a picture of a local page in headless Chromium: screenshot.py PAGE PICTURE WIDTH,HEIGHT"""

import os
import subprocess
import sys
import tempfile

page, picture, size = sys.argv[1:]
with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
    command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
               "--disable-background-networking", "--disable-component-update", "--disable-sync", "--hide-scrollbars",
               f"--user-data-dir={profile}", f"--screenshot={os.path.abspath(picture)}", f"--window-size={size}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")  # Chromium does not start as root without it.
    subprocess.run([*command, f"file://{os.path.abspath(page)}"], check=True, capture_output=True, timeout=120)
