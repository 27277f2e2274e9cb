"""The Java sources that the projects of Maven and Gradle share."""

# What their start scripts use, besides the harness's programs.
SHELL_PROGRAMS = ("expr", "which", "xargs")


def code(twice=False, **numbers):
    methods = [f"public static int {name}() {{\n        return {number};\n    }}" for name, number in numbers.items()]
    if twice:
        methods.append("public static int twice(int n) {\n        return n * 2;\n    }")
    body = "".join(f"    {method}\n" for method in methods)
    return {"src/main/java/app/Numbers.java": f"package app;\n\npublic class Numbers {{\n{body}}}\n"}


def tests_with(annotation, assertions):
    def test(name, call, expected):
        title = name.title().replace("_", "")
        text = f"""package app;

public class {title}Test {{
    @{annotation}
    public void {name}() {{
        {assertions}.assertEquals({expected}, Numbers.{call});
    }}
}}
"""
        return {f"src/test/java/app/{title}Test.java": text}

    return test


junit4 = tests_with("org.junit.Test", "org.junit.Assert")
junit5 = tests_with("org.junit.jupiter.api.Test", "org.junit.jupiter.api.Assertions")
