"""Install Playwright's Chromium if none is on the PATH. The browser tests report a failed install."""

import shutil
import subprocess
import sys

if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
    subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=False)
