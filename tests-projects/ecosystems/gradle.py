"""Gradle, with JUnit 5 from Debian. It runs through `./gradlew`, whose download is only in the user's home."""

from ecosystems import java
from ecosystems.sample import Sample

BUILD = """plugins { id 'java' }

dependencies {
    testImplementation fileTree('/usr/share/java') {
        include 'junit-jupiter-api.jar', 'junit-jupiter-engine.jar', 'opentest4j.jar', 'apiguardian-api.jar'
        include 'junit-platform-commons.jar', 'junit-platform-engine.jar', 'junit-platform-launcher.jar'
    }
}

test { useJUnitPlatform() }
"""
# The wrapper gets the installed Gradle as an archive, which is gone afterwards.
SET_UP = """installed=$(dirname "$(dirname "$(readlink -f "$(command -v gradle)")")")
jar -c -M -0 -f "$HOME/gradle-bin.zip" -C "$installed/.." "${installed##*/}"
gradle --no-daemon -q wrapper --gradle-distribution-url "file://$HOME/gradle-bin.zip" --no-validate-url
./gradlew --version
rm -f "$HOME/gradle-bin.zip" "$GRADLE_USER_HOME"/wrapper/dists/*/*/*.zip"""
SAMPLES = [
    Sample(
        "gradle",
        java.code,
        java.junit5,
        {
            "build.gradle": BUILD,
            "settings.gradle": "rootProject.name = 'app'\n",
            "gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
            ".gitignore": "build/\n.gradle/\n",
        },
        conda=("gradle", "openjdk=21"),
        programs=java.SHELL_PROGRAMS,
        set_up=SET_UP,
        # The JVM takes its home folder from the system, and not from HOME.
        env={"GRADLE_USER_HOME": "{folder}/home/.gradle"},
    )
]
