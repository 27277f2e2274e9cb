"""The queue, which alone lands work on a branch of the user, and publishing."""
