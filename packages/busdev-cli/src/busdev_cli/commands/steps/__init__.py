"""Commands that run, define and list steps."""
