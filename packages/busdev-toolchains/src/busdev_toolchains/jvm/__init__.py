"""What Maven and Gradle have in common. It is no toolchain of its own."""
