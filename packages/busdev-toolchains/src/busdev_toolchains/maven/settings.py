"""The user's settings.xml as a confined process sees it."""

from collections.abc import Collection
from xml.etree import ElementTree

from busdev_toolchains.jvm.network import is_harmless


def with_logins_for(text: str, ids: Collection[str]) -> bytes:
    """Leave out other servers, secret properties and comments; and proxies, as the sandbox has its own."""
    try:
        settings = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError:
        return b"<settings/>"
    for element in settings.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib.clear()
    for proxies in settings.findall("proxies"):
        settings.remove(proxies)
    for servers in settings.findall("servers"):
        servers[:] = [server for server in servers if server.findtext("id", "").strip() in ids]
    for each in settings.findall(".//properties/*"):
        if not is_harmless(each.tag, (each.text or "").strip()):
            each.text = ""
    for entry in settings.findall(".//url/.."):
        url = entry.findall("url")[0]
        scheme, slashes, rest = (url.text or "").partition("://")
        if "@" in rest.partition("/")[0] and entry.findtext("id", "").strip() not in ids:
            url.text = scheme + slashes + rest.partition("@")[2]
    return ElementTree.tostring(settings, encoding="unicode").encode()
