"""bus-dev: run coding agents on real repositories, under rules that are checked."""
