"""A Composer package, whose script `test` runs the system's PHPUnit with the autoloader in `vendor`."""

import json

from .sample import Sample

MANIFEST = {
    "name": "example/app",
    "autoload": {"psr-4": {"App\\": "src/"}},
    "scripts": {"test": "phpunit --stop-on-failure"},
}
FILES = {
    "composer.json": json.dumps(MANIFEST, indent=4) + "\n",
    "phpunit.xml.dist": """\
<phpunit bootstrap="vendor/autoload.php">
  <testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites>
</phpunit>
""",
    ".gitignore": "/vendor/\ncomposer.lock\n.phpunit.result.cache\n",
}


def method(start, statement):
    return f"    public {start}\n    {{\n        {statement};\n    }}\n"


def code(twice=False, **numbers):
    methods = [method(f"static function {name}(): int", f"return {number}") for name, number in numbers.items()]
    methods += [method("static function twice(int $n): int", "return $n * 2")] if twice else []
    return {"src/Numbers.php": f"<?php\nnamespace App;\n\nclass Numbers\n{{\n{''.join(methods)}}}\n"}


def phpunit(name, call, number):
    title = name.title().replace("_", "")
    body = method(f"function test{title}(): void", f"$this->assertSame({number}, App\\Numbers::{call})")
    return {f"tests/{title}Test.php": f"<?php\nclass {title}Test extends PHPUnit\\Framework\\TestCase\n{{\n{body}}}\n"}


SAMPLES = [
    Sample("php", code, phpunit, FILES, programs=("php", "composer", "phpunit"), set_up="composer install -n"),
]
