"""What the scripts in tools/ share. Standard library only: it runs before anything is installed."""
