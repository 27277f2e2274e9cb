"""Files of our own: locking, copying and writing them so that a kill loses nothing."""
