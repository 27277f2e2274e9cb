""".NET. `bin` and `obj` hold the checkout's own path, so each checkout restores and builds for itself."""

from busdev_toolchains.checkouts import CheckoutNeeds


class _Needs(CheckoutNeeds):
    MANIFESTS = (
        "*.csproj",
        "*.fsproj",
        "*.vbproj",
        "Directory.Build.props",
        "Directory.Packages.props",
        "packages.lock.json",
    )


checkout = _Needs()
