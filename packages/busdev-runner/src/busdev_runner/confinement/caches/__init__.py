"""The sandbox's own caches. Tools run what is in a cache without verifying it, so the user's are never writable."""
