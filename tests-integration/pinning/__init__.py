"""Records what a release promises, and compares today's code with that record.

It reaches bus-dev only through the command line and the packages' exports, so it runs on any release.
"""

from pathlib import Path

FOLDER = Path(__file__).parents[1] / "released"
RELEASES = sorted(folder for folder in FOLDER.glob("*") if folder.is_dir())
