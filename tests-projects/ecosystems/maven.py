"""Maven, with JUnit 4. Debian's repository stands in for the central one, as a mirror in the user's settings."""

import re
from pathlib import Path

from ecosystems import java
from ecosystems.sample import Sample

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>app</groupId>
  <artifactId>app</artifactId>
  <version>1</version>
  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin><artifactId>maven-resources-plugin</artifactId><version>{resources}</version></plugin>
      <plugin><artifactId>maven-compiler-plugin</artifactId><version>{compiler}</version></plugin>
      <plugin><artifactId>maven-surefire-plugin</artifactId><version>{surefire}</version></plugin>
    </plugins>
  </build>
</project>
"""
SETTINGS = "<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf><url>{}</url></mirror></mirrors></settings>"
REPOSITORY = Path("/usr/share/maven-repo")


def newest(plugin):
    versions = [path.name for path in REPOSITORY.glob(f"org/apache/maven/plugins/maven-{plugin}-plugin/[0-9]*")]
    return max(versions, key=lambda version: [int(part) for part in re.findall(r"\d+", version)], default="missing")


POM = POM.format(**{plugin: newest(plugin) for plugin in ("resources", "compiler", "surefire")})
# The JVM takes its home folder from the system, and not from HOME. The other options halve its start.
OPTIONS = "-Duser.home={folder}/home -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SAMPLES = [
    Sample(
        "maven",
        java.code,
        java.junit4,
        {"pom.xml": POM, ".gitignore": "target/\n"},
        programs=("java", "mvn", *java.SHELL_PROGRAMS),
        set_up=f"""mkdir ~/.m2
echo '{SETTINGS.format(REPOSITORY.as_uri())}' >~/.m2/settings.xml
mvn -B -q test -Dtest=KeepsOneTest""",
        env={"MAVEN_OPTS": OPTIONS},
    )
]
