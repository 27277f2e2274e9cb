"""What a module defines, and what it needs installed."""
