"""Named pipelines, prompt actions and script actions of a repository: resolution, expansion and storage."""
