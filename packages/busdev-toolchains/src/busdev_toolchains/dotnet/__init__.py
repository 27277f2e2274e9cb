""".NET. Each part is loaded when it is first used."""

RANK = 26
PROJECT_FILES = ("*.sln", "*.slnx", "*.csproj", "*.fsproj")
